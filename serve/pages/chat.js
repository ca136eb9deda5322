// One customer's channel. Its id and token are in the address's fragment, which browsers send to no server.
import { acting, button, call, find, keepRunning, make, money } from "./page.js";

const link = new URLSearchParams(location.hash.slice(1));
const channel = (route, body) => call(link.get("token"), `channels/${encodeURIComponent(link.get("channel"))}${route}`, body);
let shown = "";
let sent = 0;

function add(className, text) {
  find("#talk").append(make("p", { className }, text));
  find("#say").scrollIntoView({ block: "nearest" });
}

function show(state) {
  const { message, offer, to_confirm, status, currency } = state;
  const now = JSON.stringify([message, offer?.id, status]);
  if (now === shown) return;
  shown = now;
  find("#title").textContent = state.title;
  find("#listed").textContent = `Listed at ${money(state.list_price, currency)}`;
  find("#say").hidden = status === "deal" || status === "closed";
  // While a bid waits, the message is still that of the offer which it answered.
  if (message && !(status === "waiting" && offer && !to_confirm && !state.question)) add("theirs", message);
  const asides = { waiting: "Your offer is being considered.", final_offer: "This is the final offer.", closed: "Closed." };
  if (asides[status] && !to_confirm) add("aside", asides[status]);
  const choices = [];
  if (to_confirm) choices.push(button(`Yes, I offer ${money(to_confirm, currency)}`, () => send("Yes", "/messages", { message: "yes" })));
  else if (offer) choices.push(button(`Accept ${money(offer.price, currency)}`, () => send("I accept.", "/acceptance", { offer: offer.id })));
  find("#choices").replaceChildren(...choices);
}

async function send(words, route, body) {
  sent += 1;
  const state = await channel(route, body).finally(() => (sent += 1));
  add("ours", words);
  shown = "";
  show(state);
}

async function refresh() {
  const before = sent;
  const state = await channel("");
  if (sent === before && sent % 2 === 0) show(state); // or a message has overtaken this answer
}

find("#say").onsubmit = acting(async ({ target }) => {
  await send(target.message.value, "/messages", { message: target.message.value });
  target.reset();
});
addEventListener("hashchange", () => location.reload());
acting(async () => {
  if (!link.has("token")) throw new Error("This page needs the link that the operator's page gives.");
  await refresh();
  keepRunning(refresh, 2);
})();
