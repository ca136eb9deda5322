// The token stays in this script's memory, so a reload signs out.
import { acting, button, call, find, keepRunning, make, money } from "./page.js";

const STATUSES = { open: "Open", deal: "Deal", closed: "No deal" };
let token, person;
let listed = 25;
const service = (route, body) => call(token, route, body);

async function change(route, body) {
  await service(route, body);
  await refresh();
}

// Redraws only the cards whose data changed, so that a half-typed price or an open transcript survives.
function redraw(selector, entries) {
  const parent = find(selector);
  const before = new Map([...parent.children].map((card) => [card.id, card]));
  const cards = entries.map(([id, data, draw]) => {
    const old = before.get(id);
    const state = JSON.stringify(data);
    return old?.state === state ? old : Object.assign(draw(data), { id, state, open: old?.open ?? false });
  });
  for (const card of before.values()) if (!cards.includes(card)) card.remove();
  cards.forEach((card, place) => parent.children[place] === card || parent.insertBefore(card, parent.children[place] ?? null));
}

// What a deal, a held move or a log entry names: one price, or several terms.
const named = ({ price, terms }, currency) =>
  terms ? Object.entries(terms).map((term) => term.join(" ")).join(", ") : price && money(price, currency);

function approvalCard(held) {
  const decide = (keys) => change(`approvals/${held.id}`, { approver: person, ...keys });
  const price = make("input", { inputMode: "decimal", required: true, size: 9 });
  return make("div", { className: "card" },
    make("b", {}, `${held.kind === "offer" ? "Offer" : "Accept"} ${named(held, held.currency)} for ${held.sku || held.item}?`),
    make("p", { className: "quiet" }, `Held because ${held.reason}.`),
    make("form", { className: "row", onsubmit: acting(() => decide({ approve: false, price: price.value })) },
      button("Approve", () => decide({ approve: true })),
      button("Reject", () => decide({ approve: false }), "plain"),
      held.price && make("label", {}, "Counter-price", price),
      held.price && make("button", { className: "plain" }, "Counter")));
}

function questionCard({ negotiation, channel, title, question }) {
  const answer = make("input", { required: true, maxLength: 2000 });
  const reply = () => change(`negotiations/${negotiation}/replies`, { channel, message: answer.value, name: person });
  return make("div", { className: "card" },
    make("b", {}, `A question about ${title}`),
    make("p", { className: "theirs" }, question),
    make("form", { className: "row", onsubmit: acting(reply) }, make("label", { className: "wide" }, "Your answer", answer), make("button", {}, "Reply")));
}

function armCard([arm, currency]) {
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  const figure = (label, key, show) =>
    make("div", {}, make("small", {}, label), show(arm[key]), make("small", {}, arm[`${key}_interval`]?.map(show).join(" to ")));
  return make("div", { className: "card" },
    make("b", {}, arm.arm),
    make("div", { className: "figures" },
      figure("Negotiations", "negotiations", String),
      figure("Deals", "deal_rate", percent),
      figure("Margin for each", "margin", (amount) => money(amount, currency)),
      figure("As a share of list", "margin_share", percent)));
}

// A log entry's place and words in a transcript, if it has any.
function spoken({ event, details }, currency) {
  const price = named(details, currency);
  const by = details.by ? ` by ${details.by}` : "";
  return {
    bid: ["theirs", `Bids ${price}. ${details.message}`],
    message: ["theirs", price ? `${price}: ${details.message}` : details.message],
    offer: [details.by === "counterpart" ? "theirs" : "ours", details.text ?? price],
    repriced: ["ours", details.text],
    reply: ["ours", details.by ? `${details.by}: ${details.text}` : details.text],
    verdict: details.decision === "veto" && ["aside", `The guard vetoed a move: ${details.reason}`],
    held: ["aside", "Held for approval"],
    failure: ["aside", `The player failed: ${details.reason}`],
    approval: ["aside", `Held move ${details.status}${by}${details.reason && `: ${details.reason}`}`],
    deal: ["aside", `Deal at ${price}`],
    closed: ["aside", `Closed: ${details.reason}`],
    cancelled: ["aside", `Cancelled${by}`],
  }[event];
}

async function transcript(negotiation) {
  const channels = negotiation.channels.map((channel) => channel.id);
  const log = await service(`log?negotiation=${negotiation.id}&limit=1000`);
  return log.flatMap((entry) => {
    const [className, words] = spoken(entry, negotiation.channels[0].currency) || [];
    const whose = channels.length > 1 && entry.channel && make("small", {}, `Customer ${channels.indexOf(entry.channel) + 1}\n`);
    return className ? [make("p", { className }, whose, words)] : [];
  });
}

function negotiationCard(negotiation) {
  const { id, sku, item, status, deal, arm, channels: [{ title = item, list_price, currency }] } = negotiation;
  const talk = make("div");
  const cancel = () => confirm(`Cancel the deal for ${title}?`) && change(`negotiations/${id}/cancellation`, { name: person, reason: "not paid" });
  const card = make("details", { className: "card" },
    make("summary", {},
      make("b", {}, title), ` · ${STATUSES[status]}`, deal && ` at ${named(deal, currency)}`,
      make("small", {}, [sku, list_price && `listed at ${money(list_price, currency)}`, arm].filter(Boolean).join(" · "))),
    talk,
    deal && button("Cancel unpaid deal", cancel, "plain"),
    status === "open" && button("Close", () => change(`negotiations/${id}/close`, {}), "plain"));
  card.ontoggle = async () => card.open && talk.replaceChildren(...(await transcript(negotiation)));
  return card;
}

async function refresh() {
  const routes = ["approvals", "negotiations?with_questions=true", `negotiations?limit=${listed}`];
  const [approvals, asking, negotiations] = await Promise.all(routes.map((route) => service(route)));
  const questions = asking.flatMap(({ id: negotiation, channels }) =>
    channels.filter((channel) => channel.question).map(({ id, title, question }) => [id, { negotiation, channel: id, title, question }, questionCard]));
  redraw("#waiting", [...approvals.map((held) => [held.id, held, approvalCard]), ...questions]);
  redraw("#negotiations", negotiations.map((negotiation) => [negotiation.id, negotiation, negotiationCard]));
  find("#more").hidden = negotiations.length < listed || listed >= 1000;
}

// Seldom, as it reads every negotiation.
async function refreshResults() {
  const { arms, findings, currency } = await service("results").catch((error) => ({ findings: [error.message] }));
  find("#findings").replaceChildren(...findings.map((finding) => make("p", {}, finding)));
  find("#arms").hidden = !arms;
  find("#arms").replaceChildren(...(arms ?? []).map((arm) => armCard([arm, currency])));
}

find("#entry").onsubmit = acting(async ({ target }) => {
  [token, person] = [target.token.value.trim(), target.person.value];
  await refresh();
  refreshResults();
  target.remove();
  find("main").hidden = false;
  keepRunning(refresh, 2);
  keepRunning(refreshResults, 15);
});

find("#try").onsubmit = acting(async ({ target }) => {
  const [{ id, token }] = (await service("negotiations", { sku: target.sku.value })).channels;
  const href = `chat#${new URLSearchParams({ channel: id, token })}`;
  find("#notice").replaceChildren(make("a", { href, target: "_blank" }, "Open the customer's chat"), ". A deal made there is real until you cancel it.");
  await refresh();
});

find("#reload").onclick = acting(async () => {
  const { products, warnings } = await service("catalog/reload", {});
  find("#notice").replaceChildren(...[`Products: ${products}.`, ...warnings].map((line) => make("p", {}, line)));
});

find("#more").onclick = acting(() => {
  listed = Math.min(1000, 2 * listed);
  return refresh();
});
