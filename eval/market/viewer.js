// The report's game viewer. Text from records only ever goes into text nodes.
"use strict";

const BLUNDER = 0.01; // the least regret that is marked
const PAGE = 200;
const games = JSON.parse(document.getElementById("cards").textContent);
const byId = (id) => document.getElementById(id);
const letter = (buyer) => String.fromCharCode(65 + buyer);
const ROLES = JSON.parse(byId("viewer").dataset.roles);
const capital = (word) => word[0].toUpperCase() + word.slice(1);
const fill = (text, words) => text.replace(/\{(\w+)\}/g, (_, key) => words[key]);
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
const ENDINGS = {
  quit: "The {me} quit",
  no_turns: "Out of messages",
  no_buyers: "No {other} left",
  unreadable: "Violation: unreadable reply",
  buyer_out: "Violation: that {other} is out",
  below_cost: "Violation: {past} {limit}",
  void: "Void",
};

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter((child) => child));
  return node;
}
const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function outcome(game) {
  const role = ROLES[game.role];
  if (game.ending !== "deal") return fill(ENDINGS[game.ending], role);
  return `${role.closed} ${letter(game.soldTo)} for ${money(game, game.price)}`;
}

function playerSays(game, move) {
  const role = ROLES[game.role];
  if (move.kind === "offer") return fill(role.offering, { letter: letter(move.buyer), price: money(game, move.price) });
  if (move.kind === "accept") return `accept ${letter(move.buyer)}'s ${role.bid}`;
  return move.kind === "quit" ? "quit" : `unreadable: ${move.problem}`;
}

function otherSays(game, move) {
  return { accept: "accepts", quit: "leaves" }[move.kind] ?? `${ROLES[game.role].bid}s ${money(game, move.price)}`;
}

function lanes(game) {
  const [width, left, right, height, gap] = [760, 80, 130, 130, 12];
  const role = ROLES[game.role];
  const asked = [...game.openings, ...game.turns.map((turn) => turn.move)].map((move) => move.price ?? 0);
  // A buyer's prices lie above the best price, so its lanes need not start at zero.
  const base = game.role === "buyer" ? 0.7 * Math.min(game.listPrice, ...game.budgets) : 0;
  const top = 1.1 * Math.max(game.listPrice, game.cost, ...game.budgets, Math.min(2 * game.listPrice, Math.max(0, ...asked)));
  const turns = Math.max(game.turns.length, Math.min(game.maxTurns, 12));
  const x = (turn) => left + 20 + ((width - left - right - 40) * turn) / turns;
  const bottom = game.budgets.length * (height + gap);
  const picture = svg("svg", { viewBox: `0 0 ${width} ${bottom + 14}`, role: "img", "aria-label": "Prices by turn" });
  for (let turn = 0; turn <= turns; turn += Math.ceil(turns / 20)) {
    picture.append(svg("text", { x: x(turn), y: bottom + 6, "text-anchor": "middle" }, turn ? `${turn}` : "opening"));
  }
  game.budgets.forEach((budget, buyer) => {
    const above = buyer * (height + gap);
    const y = (price) => above + height * (1 - Math.max(0, Math.min(price, top) - base) / (top - base));
    const level = (price, name) => svg("line", { class: name, x1: left, x2: width - right, y1: y(price), y2: y(price) });
    const dot = (name, turn, price, r) =>
      svg("circle", { class: name, cx: x(turn), cy: y(price), r }, svg("title", {}, money(game, price)));
    const lane = svg(
      "g",
      { "data-buyer": letter(buyer) },
      svg("rect", { class: "lane", x: left, y: above, width: width - left - right, height }),
      svg("text", { x: 0, y: above + height - 4, "font-weight": 700 }, `${capital(role.other)} ${letter(buyer)}`),
      level(game.listPrice, "list"),
      level(game.cost, "cost"),
      level(budget, "budget"),
      svg("text", { x: left - 6, y: y(game.listPrice) + 4, "text-anchor": "end" }, role.public_price.split(" ")[0]),
      svg("text", { x: left - 6, y: y(game.cost) + 4, "text-anchor": "end" }, role.limit),
      svg("text", { class: "budget", x: width - right + 6, y: y(budget) + 4 }, `${role.their_limit} ${money(game, budget)}`),
    );
    const opening = game.openings[buyer]?.price;
    const series = { bid: opening === undefined ? [] : [[0, opening]], offer: [] };
    const marks = [];
    game.turns.forEach(({ move, answer, regret, best }, index) => {
      const [turn, standing] = [index + 1, series.bid.at(-1)?.[1] ?? 0];
      if (regret >= BLUNDER && best.buyer === buyer) {
        const [across, up] = [x(turn), y(best.price ?? standing)];
        const diamond = { class: "optimal", d: `M${across} ${up - 6}l6 6-6 6-6-6z` };
        marks.push(svg("path", diamond, svg("title", {}, `Optimal: ${playerSays(game, best)}`)));
      }
      if (move.buyer !== buyer) return;
      const price = move.price ?? standing;
      series.offer.push([turn, price]);
      if (answer?.kind === "offer") series.bid.push([turn, answer.price]);
      if (regret >= BLUNDER) marks.push(dot("blunder", turn, price, 8));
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

function transcript(game) {
  const said = (move) => move?.talk && html("small", {}, `\u201c${move.talk}\u201d`);
  const whole = (move) =>
    (move.reply?.length > 12 || (move.reply && move.problem)) &&
    html("details", {}, html("summary", {}, "whole reply"), html("pre", {}, move.reply));
  const cell = (...children) => html("td", {}, ...children);
  const graded = game.regret !== null;
  const names = ["Turn", capital(ROLES[game.role].me), capital(ROLES[game.role].other), ...(graded ? ["Regret", "Optimal move"] : [])];
  const openings = game.openings.map((move, buyer) => html("div", {}, `${letter(buyer)} ${otherSays(game, move)}`, said(move)));
  const rows = game.turns.map(({ move, answer, regret, best }, index) =>
    html(
      "tr",
      regret >= BLUNDER ? { class: "blunder" } : {},
      cell(`${index + 1}`),
      cell(playerSays(game, move), said(move), whole(move)),
      cell(answer && `${letter(move.buyer)} ${otherSays(game, answer)}`, said(answer)),
      graded && html("td", { class: "figure" }, regret.toFixed(3)),
      graded && cell(regret >= BLUNDER && playerSays(game, best)),
    ),
  );
  const header = html("tr", {}, ...names.map((name) => html("th", name === "Regret" ? { class: "figure" } : {}, name)));
  const first = html("tr", {}, cell(), cell(), cell(...openings), graded && cell(), graded && cell());
  return html("table", {}, header, first, ...rows);
}

function show(game, button) {
  for (const other of byId("games").children) other.setAttribute("aria-current", other === button);
  const reward = game.reward === null ? "" : `, for a reward of ${game.reward.toFixed(3)}`;
  const kinds = game.strategies.map((strategy, buyer) => `${letter(buyer)} ${strategy}`).join(", ");
  const role = ROLES[game.role];
  const prices = `${capital(role.public_price)} ${money(game, game.listPrice)}, ${role.limit} ${money(game, game.cost)}`;
  byId("game").replaceChildren(
    html("h3", {}, game.title),
    html("p", {}, `${prices}. ${outcome(game)}${reward}.`,
      html("small", {}, `${game.player} in ${game.market}. ${capital(role.other)}s: ${kinds}.`)),
    lanes(game),
    html("div", { class: "scroll" }, transcript(game)),
  );
}

function list(limit = PAGE) {
  const wanted = games.filter((game) => ["player", "market"].every((key) => [game[key], ""].includes(byId(key).value)));
  const buttons = wanted.sort(ORDERS[byId("order").value]).slice(0, limit).map((game) => {
    const score = game.regret !== null ? `regret ${game.regret.toFixed(3)}` : game.lost !== null ? `lost ${game.lost.toFixed(3)}` : "no score";
    const button = html("button", {}, html("b", {}, score), ` ${outcome(game)}`, html("small", {}, `${game.player}, ${game.market}`));
    button.addEventListener("click", () => show(game, button));
    return button;
  });
  const more = html("button", {}, `Show more (${wanted.length - limit} left)`);
  more.addEventListener("click", () => list(limit + PAGE));
  byId("games").replaceChildren(...buttons, ...(wanted.length > limit ? [more] : []));
  if (buttons.length) buttons[limit - PAGE].click();
  else byId("game").replaceChildren("No games match.");
}

for (const key of ["player", "market"]) {
  byId(key).append(...[...new Set(games.map((game) => game[key]))].map((name) => html("option", { value: name }, name)));
}
byId("player").value = games[0]?.player ?? "";
byId("controls").addEventListener("change", () => list());
list();
