// The market's viewer. Each game is a <template> that holds its transcript, with what to draw in data-game.
// The filters and the chosen game live in the address, so a link, a reload and Back all show the same game.
"use strict";

const PAGE = 200;
const FILTERS = ["player", "market", "order"];
const byId = (id) => document.getElementById(id);
const games = [...document.querySelectorAll("template[data-game]")].map((template) => ({
  ...JSON.parse(template.dataset.game),
  transcript: template.content,
}));
const key = (game) => [game.seed, game.market, game.player].join("|");
const letter = (buyer) => String.fromCharCode(65 + buyer);
const DIGITS = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2 });
const money = (game, cents) => `${cents < 0 ? "-" : ""}${game.sign}${DIGITS.format(Math.abs(cents) / 100)}`;
const byRegret = (a, b) => (b.regret ?? -1) - (a.regret ?? -1) || (b.lost ?? -1) - (a.lost ?? -1);
// A violation has the most regret and the least to show, so it comes last unless asked for.
const ORDERS = {
  regret: (a, b) => (a.reward < 0) - (b.reward < 0) || byRegret(a, b),
  violations: (a, b) => (b.reward < 0) - (a.reward < 0) || byRegret(a, b),
  least: (a, b) => (a.regret ?? Infinity) - (b.regret ?? Infinity) || (a.lost ?? 9) - (b.lost ?? 9),
  lost: (a, b) => (b.lost ?? -1) - (a.lost ?? -1),
  played: () => 0,
};
let current;

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// One lane of prices for each counterpart. It is drawn at the width that it gets, so its text never shrinks.
function lanes(game) {
  const [width, height, gap] = [byId("game").clientWidth, 130, 24];
  const named = [...game.openings, ...game.turns.map((turn) => turn.price)].map((price) => price ?? 0);
  // A buyer's prices lie above the best price, so its lanes need not start at zero.
  const base = game.cost > game.listPrice ? 0.7 * Math.min(game.listPrice, ...game.budgets) : 0;
  const top = 1.1 * Math.max(game.listPrice, game.cost, ...game.budgets, Math.min(2 * game.listPrice, Math.max(...named)));
  const turns = Math.max(game.turns.length, Math.min(game.maxTurns, 12));
  const left = 62;
  const x = (turn) => left + 14 + ((width - left - 28) * turn) / turns;
  const bottom = game.budgets.length * (height + gap);
  const picture = svg("svg", { viewBox: `0 0 ${width} ${bottom + 20}`, role: "img", "aria-label": "Prices by turn" });
  picture.append(svg("text", { x: left - 6, y: bottom + 15, "text-anchor": "end" }, "turn"));
  for (let turn = 0; turn <= turns; turn += Math.ceil((30 * turns) / width)) {
    picture.append(svg("text", { x: x(turn), y: bottom + 15, "text-anchor": "middle" }, `${turn}`));
  }
  game.budgets.forEach((budget, buyer) => {
    const above = buyer * (height + gap) + gap;
    const y = (price) => above + height * (1 - Math.max(0, Math.min(price, top) - base) / (top - base));
    const level = (price, name) => svg("line", { class: name, x1: left, x2: width, y1: y(price), y2: y(price) });
    const label = (price, words) => svg("text", { x: left - 6, y: y(price) + 4, "text-anchor": "end" }, words);
    const dot = (name, turn, price, r) =>
      svg("circle", { class: name, cx: x(turn), cy: y(price), r }, svg("title", {}, money(game, price)));
    const limit = `${game.words.budget} ${money(game, budget)}`;
    const lane = svg(
      "g",
      { "data-buyer": letter(buyer) },
      svg("rect", { class: "lane", x: left, y: above, width: width - left, height }),
      svg("text", { x: left, y: above - 5, "font-weight": 700 }, `${game.words.other} ${letter(buyer)}`),
      svg("text", { class: "budget", x: width, y: above - 5, "text-anchor": "end" }, limit),
      level(game.listPrice, "list"),
      level(game.cost, "cost"),
      level(budget, "budget"),
      label(game.listPrice, game.words.list.split(" ")[0]),
      label(game.cost, game.words.cost),
    );
    const opening = game.openings[buyer] ?? null;
    const series = { bid: opening === null ? [] : [[0, opening]], offer: [] };
    const marks = [];
    game.turns.forEach((move, index) => {
      const [turn, standing] = [index + 1, series.bid.at(-1)?.[1] ?? 0];
      if (move.best?.buyer === buyer) {
        marks.push(svg("path", { class: "optimal", d: `M${x(turn)} ${y(move.best.price ?? standing) - 6}l6 6-6 6-6-6z` }));
      }
      if (move.buyer !== buyer) return;
      const price = move.price ?? standing;
      series.offer.push([turn, price]);
      if (move.bid !== null) series.bid.push([turn, move.bid]);
      if (move.best) marks.push(dot("blunder", turn, price, 8));
      if (move.vetoed) marks.push(svg("path", { class: "fallback", d: `M${x(turn)} ${y(price) - 11}l10 17h-20z` }));
      if (game.soldTo === buyer && turn === game.turns.length) {
        marks.push(svg("rect", { class: "deal", x: x(turn) - 11, y: y(price) - 11, width: 22, height: 22 }));
      }
    });
    for (const [name, points] of Object.entries(series)) {
      lane.append(svg("polyline", { class: name, points: points.map(([t, price]) => `${x(t)},${y(price)}`).join(" ") }));
      lane.append(...points.map(([turn, price]) => dot(name, turn, price, 3.5)));
    }
    lane.append(...marks);
    picture.append(lane);
  });
  return picture;
}

function address() {
  const query = new URLSearchParams(FILTERS.map((name) => [name, byId(name).value]));
  if (current) query.set("game", key(current));
  return `?${query}#viewing`;
}

function show(game) {
  current = game;
  for (const button of byId("games").children) button.setAttribute("aria-current", button.game === game);
  if (!game) return byId("game").replaceChildren("No games match.");
  const about = `${game.player} in ${game.market}, at a ${game.words.list} of ${money(game, game.listPrice)}. Seed ${game.seed}. `;
  byId("game").replaceChildren(
    html("h3", {}, game.title),
    html("p", {}, game.ending, game.reward === null ? "" : ` Reward: ${game.reward.toFixed(3)}.`, html("small", {}, about, html("a", { href: address() }, "Link to this game"))),
    lanes(game),
    game.transcript.cloneNode(true),
  );
}

function onClick(button, action) {
  button.addEventListener("click", () => {
    action();
    history.replaceState(null, "", address());
  });
  return button;
}

// Lists the games that pass the filters, as far as the chosen one at least, and shows that one or else the first.
function list(chosen, limit = PAGE) {
  const wanted = games.filter((game) => ["player", "market"].every((name) => [game[name], ""].includes(byId(name).value)));
  wanted.sort(ORDERS[byId("order").value]);
  const place = Math.max(0, wanted.findIndex((game) => key(game) === chosen));
  const buttons = wanted.slice(0, Math.max(limit, place + 1)).map((game) => {
    let score = "no score";
    if (game.regret !== null) score = `regret ${game.regret.toFixed(3)}`;
    else if (game.lost !== null) score = `lost ${game.lost.toFixed(3)}`;
    const button = html("button", {}, html("b", {}, score), ` ${game.ending}`, html("small", {}, `${game.player}, ${game.market}`));
    button.game = game;
    return onClick(button, () => show(game));
  });
  if (wanted.length > buttons.length) {
    const more = html("button", {}, `Show more (${wanted.length - buttons.length} left)`);
    buttons.push(onClick(more, () => list(key(current), buttons.length + PAGE)));
  }
  byId("games").replaceChildren(...buttons);
  show(wanted[place]);
  if (buttons.length) byId("games").scrollTop = buttons[place].offsetTop;
}

for (const name of ["player", "market"]) {
  byId(name).append(...[...new Set(games.map((game) => game[name]))].map((value) => html("option", { value }, value)));
}
byId("player").value = games[0].player;
const asked = new URLSearchParams(location.search);
for (const name of FILTERS) {
  if ([...byId(name).options].some((option) => option.value === asked.get(name))) byId(name).value = asked.get(name);
}
list(asked.get("game"));
byId("controls").addEventListener("change", () => {
  list();
  history.replaceState(null, "", address());
});
addEventListener("resize", () => byId("game").querySelector("svg")?.replaceWith(lanes(current)));
