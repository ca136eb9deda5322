// One customer's channel. Its id and token are in the address's fragment, which browsers send to no server.
import { acting, button, call, find, keepRunning, make, money, newKey, pause } from "./page.js";

const link = new URLSearchParams(location.hash.slice(1));
const channel = (route, body, key) => call(link.get("token"), `channels/${encodeURIComponent(link.get("channel"))}${route}`, body, key);
const ASIDES = { waiting: "Your offer is being considered.", final_offer: "This is the final offer." };
let shownChoices = "";
let sends = 0;
let unanswered = {}; // the last request that got no answer, whose key makes a second try act once

function line({ by, text }) {
  return make("p", { className: by === "you" ? "ours" : "theirs" }, by === "person" && make("small", {}, "A person at the shop\n"), text);
}

function choices({ offer, to_confirm, bid, deal, status, currency }) {
  if (deal) {
    const pay = { href: deal.checkout, target: "_blank", rel: "noopener noreferrer", className: "button" };
    return deal.checkout && !deal.paid ? [make("a", pay, `Pay ${money(deal.price, currency)}`)] : [];
  }
  if (status === "closed") return [];
  // The button names its own price, so what binds is what the customer saw.
  if (to_confirm) return [button(`Yes, I offer ${money(to_confirm, currency)}`, () => send("/bids", { price: to_confirm }))];
  return [
    offer && button(`Accept ${money(offer.price, currency)}`, () => send("/acceptance", { offer: offer.id })),
    bid && button(`Withdraw my ${money(bid, currency)}`, () => send("/withdrawal", {}), "plain"),
  ].filter(Boolean);
}

function show(state) {
  const { messages, status, notice, deal, currency } = state;
  const talk = find("#talk");
  const unseen = messages.slice(talk.children.length);
  talk.append(...unseen.map(line));
  find("#title").textContent = state.title;
  find("#listed").textContent = `Listed at ${money(state.list_price, currency)}`;
  const deadline = deal?.pay_by && !deal.paid && ` The deal holds until ${new Date(deal.pay_by).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}.`;
  find("#notice").textContent = (notice || ASIDES[status] || "") + (deadline || "");
  find("#say").hidden = status === "closed";
  find("#leave").hidden = status === "closed" || status === "deal";
  const offered = choices(state);
  const labels = JSON.stringify([offered.map((choice) => choice.textContent), state.offer?.id, deal?.checkout]);
  if (labels !== shownChoices) {
    shownChoices = labels;
    find("#choices").replaceChildren(...offered);
    pause(find("#choices"), 0.4);
  }
  if (unseen.length) talk.scrollTop = talk.scrollHeight;
}

async function send(route, body) {
  const request = JSON.stringify([route, body]);
  if (unanswered.request !== request) unanswered = { request, key: newKey() };
  sends += 1;
  const state = await channel(route, body, unanswered.key).finally(() => (sends += 1));
  unanswered = {};
  show(state);
}

async function refresh() {
  const before = sends;
  const state = await channel("");
  if (sends === before && sends % 2 === 0) show(state); // or a message has overtaken this answer
}

find("#say").onsubmit = acting(async ({ target }) => {
  const message = target.message.value;
  if (message.trim()) await send("/messages", { message });
  if (target.message.value === message) target.reset(); // the customer may have begun the next one
});
// Browsers may block a dialog that a frame of another site opens, so the button itself asks again.
find("#leave").onclick = acting(async ({ target, detail }) => {
  if (target.textContent === "Leave") target.textContent = "Leave for good?";
  else if (detail < 2) await send("/leave", {});
});
find("#leave").onblur = ({ target }) => (target.textContent = "Leave");
addEventListener("hashchange", () => location.reload());
acting(async () => {
  if (!link.has("token")) throw new Error("This page needs the link that the shop gives.");
  await refresh().catch((error) => Promise.reject([401, 403].includes(error.status) ? new Error("This link is not valid.") : error));
  keepRunning(refresh, 2);
})();
