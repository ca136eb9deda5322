// The token stays in this script's memory, so a reload signs out.
import { acting, button, call, find, keepRunning, make, money, newKey, pause } from "./page.js";

const PRODUCTS_SHOWN = 6;
let token, person;
let listed = 25;
const service = (route, body) => call(token, route, body);

async function change(route, body) {
  await service(route, body).finally(refresh);
}

// Redraws only the cards whose data changed, so that a half-typed price or an open transcript survives.
// Returns whether any card has moved or changed.
function redraw(selector, entries) {
  const parent = find(selector);
  const before = new Map([...parent.children].map((card) => [card.id, card]));
  const cards = entries.map(([id, data, draw]) => {
    const old = before.get(id);
    const state = JSON.stringify(data);
    return old?.state === state ? old : Object.assign(draw(data), { id, state, open: old?.open ?? false });
  });
  const hasShifted = [...before.values()].some((card, place) => cards[place] !== card);
  for (const card of before.values()) if (!cards.includes(card)) card.remove();
  cards.forEach((card, place) => parent.children[place] === card || parent.insertBefore(card, parent.children[place] ?? null));
  return hasShifted;
}

// What a deal, a held move or a log entry names: one price, or several terms.
const named = ({ price, terms }, currency) =>
  terms ? Object.entries(terms).map((term) => term.join(" ")).join(", ") : price && money(price, currency);

// An amount as people type it, such as "$1,200". The service refuses whatever is still not a plain one, such as "12,50".
const typedAmount = (text) => text.replace(/^[^\d.,-]+|\s*(?:\p{Sc}|[A-Z]{3})?\s*$/gu, "").replace(/,(?=\d{3}(?:[,.]|$))/g, "");

// A transcript that is read when it is opened.
function withTranscript(details, id) {
  const talk = details.querySelector(".transcript");
  details.ontoggle = async () => details.open && talk.replaceChildren(...(await transcript(id)));
  return details;
}

const conversation = (id) =>
  withTranscript(make("details", {}, make("summary", {}, "The conversation"), make("div", { className: "transcript" })), id);

function approvalCard(held) {
  const { currency, list_price, bid } = held;
  const decide = (keys) => change(`approvals/${held.id}`, { approver: person, ...keys });
  const price = make("input", { inputMode: "decimal", required: true, size: 9 });
  const facts = [held.title && held.sku, list_price && `listed at ${money(list_price, currency)}`, bid && `their bid is ${money(bid, currency)}`];
  return make("div", { className: "card" },
    make("b", {}, `${held.kind === "offer" ? "Offer" : "Accept"} ${named(held, currency)} for ${held.title || held.sku || held.item}?`),
    make("p", {}, [...facts, held.customer, new Date(held.at).toLocaleString()].filter(Boolean).join(" · ")),
    make("p", { className: "quiet" }, `Held because ${held.reason}. Reject repeats our last offer if that needs no approval, and otherwise ends the negotiation.`),
    make("form", { className: "row", onsubmit: acting(() => decide({ approve: false, price: typedAmount(price.value) })) },
      button("Approve", () => decide({ approve: true })),
      button("Reject", () => decide({ approve: false }), "plain"),
      held.price && make("label", {}, "Counter-price", price),
      held.price && make("button", { className: "plain" }, "Counter")),
    conversation(held.negotiation));
}

function questionCard({ negotiation, channel, title, id, question }) {
  const answer = make("input", { required: true, maxLength: 2000 });
  const reply = () => change(`negotiations/${negotiation}/replies`, { channel, question: id, message: answer.value, name: person });
  return make("div", { className: "card" },
    make("b", {}, `A question about ${title}`),
    make("p", { className: "theirs" }, question),
    make("form", { className: "row", onsubmit: acting(reply) }, make("label", { className: "wide" }, "Your answer", answer), make("button", {}, "Reply")),
    conversation(negotiation));
}

const chatLink = ({ id, token }) =>
  make("a", { href: `chat#${new URLSearchParams({ channel: id, token })}`, target: "_blank" }, "Open the customer's chat");

function productCard({ sku, title, list_price, currency, stock }) {
  const count = make("input", { inputMode: "numeric", pattern: "[0-9]{1,9}", required: true, size: 3, defaultValue: stock ?? "" });
  async function open() {
    const [channel] = (await service("negotiations", { sku, item: newKey() })).channels;
    find("#notice").replaceChildren(chatLink(channel), ` for ${title}. A deal made there is real until you cancel it.`);
    await refresh();
  }
  return make("div", { className: "card product" },
    make("div", {}, make("b", {}, title), make("small", {}, `${sku} · ${money(list_price, currency)}`)),
    make("form", { className: "row", onsubmit: acting(() => change("stock", { sku, stock: Number(count.value) })) },
      make("label", {}, "Stock", count),
      make("button", { className: "plain" }, "Set"),
      button("Try as a customer", open)));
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
    approval: ["aside", `Held move ${details.status === "countered" ? details.reason : details.status}${by}${details.status === "void" ? `: ${details.reason}` : ""}`],
    retracted: ["aside", "The bid was withdrawn"],
    checkout: ["aside", "The shop gave a checkout link"],
    paid: ["aside", `Paid${details.order ? `: order ${details.order}` : ""}`],
    deal: ["aside", `Deal at ${price}`],
    closed: ["aside", `Closed: ${details.reason}`],
    cancelled: ["aside", `Deal undone${by}${details.reason && `: ${details.reason}`}`],
  }[event];
}

async function transcript(id) {
  const [log, { channels = [{}] }] = await Promise.all([service(`log?negotiation=${id}&limit=1000`), service(`negotiations/${id}`)]);
  return log.flatMap((entry) => {
    const [className, words] = spoken(entry, channels[0].currency) || [];
    const place = channels.findIndex((channel) => channel.id === entry.channel);
    const whose = channels.length > 1 && entry.channel && make("small", {}, `Customer ${place + 1}\n`);
    return className ? [make("p", { className }, whose, words)] : [];
  });
}

function standing({ status, deal, undone }, currency) {
  if (!deal) return undone ? `Deal ${undone}` : { open: "Open", closed: "No deal" }[status];
  return `Deal at ${named(deal, currency)}${deal.paid ? ", paid" : deal.pay_by ? ", not paid yet" : ""}`;
}

function negotiationCard(negotiation) {
  const { id, sku, item, status, deal, arm, customer, channels } = negotiation;
  const [{ title = item, list_price, currency }] = channels;
  const links = make("p");
  const cancel = () => confirm(`Cancel the deal for ${title}?`) && change(`negotiations/${id}/cancellation`, { name: person });
  async function giveLinks() {
    const invitations = await Promise.all(channels.map((channel) => service(`negotiations/${id}/tokens`, { channel: channel.id })));
    links.replaceChildren(...invitations.map((invitation) => make("p", {}, chatLink(invitation))));
  }
  const card = make("details", { className: "card" },
    make("summary", {},
      make("b", {}, title), ` · ${standing(negotiation, currency)}`,
      make("small", {}, [id, sku, list_price && `listed at ${money(list_price, currency)}`, customer, arm].filter(Boolean).join(" · "))),
    make("div", { className: "transcript" }),
    make("div", { className: "row" },
      sku && button("Get the chat's link", giveLinks, "plain"),
      deal && !deal.paid && button("Mark as paid", () => change(`negotiations/${id}/payment`, { name: person }), "plain"),
      deal && button("Cancel the deal", cancel, "plain"),
      status === "open" && button("Close", () => change(`negotiations/${id}/close`, {}), "plain")),
    links);
  return withTranscript(card, id);
}

async function refreshProducts() {
  const search = find("#search").value;
  const products = await service(`products?${new URLSearchParams({ search: search.trim(), limit: PRODUCTS_SHOWN + 1 })}`);
  if (search !== find("#search").value) return; // a later search is on its way
  redraw("#products", products.slice(0, PRODUCTS_SHOWN).map((product) => [`product ${product.sku}`, product, productCard]));
  find("#unlisted").hidden = products.length <= PRODUCTS_SHOWN;
}

async function refresh() {
  const routes = ["approvals", "negotiations?with_questions=true", `negotiations?limit=${listed}`, "announcements"];
  const [approvals, asking, negotiations, announcements] = await Promise.all([...routes.map((route) => service(route)), refreshProducts()]);
  const questions = asking.reverse().flatMap(({ id: negotiation, channels }) =>
    channels.flatMap(({ id: channel, title, questions }) =>
      questions.map((question) => [`${channel} ${question.id}`, { negotiation, channel, title, ...question }, questionCard])));
  if (redraw("#waiting", [...approvals.map((held) => [held.id, held, approvalCard]), ...questions])) pause(find("#waiting"), 1);
  if (redraw("#negotiations", negotiations.map((negotiation) => [negotiation.id, negotiation, negotiationCard]))) pause(find("#negotiations"), 0.5);
  find("#more").hidden = negotiations.length < listed || listed >= 1000;
  const failed = announcements.filter((announcement) => announcement.failure);
  find("#undelivered").textContent = failed.length ? `The shop's webhook is failing (${failed[0].failure}). Announcements that wait: ${failed.length}.` : "";
}

// Seldom, as it reads every negotiation.
async function refreshResults() {
  const { arms, findings, currency } = await service("results").catch((error) => ({ findings: [error.message] }));
  find("#findings").replaceChildren(...findings.map((finding) => make("p", {}, finding)));
  find("#arms").hidden = !arms;
  find("#arms").replaceChildren(...(arms ?? []).map((arm) => armCard([arm, currency])));
}

find("#entry").onsubmit = acting(async ({ target }) => {
  [token, person] = [target.token.value.trim(), target.person.value.trim()];
  if (!person) throw new Error("Give your name, for the log.");
  const wrong = new Error("That is not the operator's token.");
  if (!/^[ -~]+$/.test(token)) throw wrong; // it could not be sent in a header
  await refresh().catch((error) => Promise.reject([401, 403].includes(error.status) ? wrong : error));
  refreshResults();
  target.remove();
  find("main").hidden = false;
  keepRunning(refresh, 2);
  keepRunning(refreshResults, 15);
});

find("#search").oninput = refreshProducts;

find("#reload").onclick = acting(async () => {
  const { products, warnings } = await service("catalog/reload", {});
  find("#notice").replaceChildren(...[`Products: ${products}.`, ...warnings].map((line) => make("p", {}, line)));
  await refresh();
});

find("#more").onclick = acting(() => {
  listed = Math.min(1000, 2 * listed);
  return refresh();
});
