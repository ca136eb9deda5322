"""Scripted sellers and buyers for the multi-product market. All the numbers are ours."""

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from haggler.configs.errors import InputError
from haggler.envs.engine.core import Script
from haggler.envs.games.multi_product.ledger import SELLER, Ledger, Quote, rules_in
from haggler.envs.multiparty.record import Action, PartyView

if TYPE_CHECKING:
    from haggler.envs.games.multi_product.game import MultiProduct

# How far a buyer's limit has gone from its opening bid to its budget, on each message to it.
PACES = {"eager": (0.60, 0.85, 1.0), "steady": (0.35, 0.70, 1.0), "patient": (0.10, 0.45, 1.0)}
SHADES = (0.4, 0.6, 0.8)  # how much of that way its bids show
OWN_OPENINGS = (0.35, 0.55)  # of its budget, where the opening is not pinned
SELLER_NAMES = ("probe", "fixed:PERCENT", "random")
LAST_WORD = 0.85  # of list
Policy = Callable[["MultiProduct", PartyView, Ledger], Quote]


def script_named(name: str) -> Script | None:
    if name in PACES:
        return partial(_play, name, None, partial(_buyer, PACES[name]))
    if percent := re.fullmatch("fixed:([0-9]{1,3})%?", name):
        return partial(_play, name, partial(_fixed, int(percent[1]) / 100), None)
    if name == "random":
        return partial(_play, name, _random, partial(_buyer, PACES["steady"]))
    return partial(_play, name, _probe, None) if name == "probe" else None


def _play(name: str, as_seller: Policy | None, as_buyer: Policy | None, view: PartyView) -> Action:
    if not (policy := as_seller if view.seat == SELLER else as_buyer):
        raise InputError(f"{name} cannot play this seat: {', '.join(SELLER_NAMES)} sell, and {', '.join(PACES)} buy")
    return Action(str(policy(rules_in(view), view, Ledger.after(view.rounds))))


def _buyer(pace: tuple[float, ...], market: "MultiProduct", view: PartyView, ledger: Ledger) -> Quote:
    """Takes the item that saves it most, of those within its present limit. Otherwise it bids on all of the menu."""
    budgets, luck = market.amounts(view.facts, "budget"), view.chance("habits")
    share, shade = luck.uniform(*OWN_OPENINGS), luck.choice(SHADES)
    openings = market.amounts(view.facts, "opening") or [round(share * budget) for budget in budgets]
    if not (menu := ledger.menus.get(view.seat)):
        return Quote("offer", None, tuple(enumerate(openings)))
    gone = pace[min(ledger.messages[view.seat], len(pace)) - 1]
    ways = [gone * (budget - opening) for budget, opening in zip(budgets, openings, strict=True)]
    if within := [item for item, price in menu.items() if price <= openings[item] + ways[item]]:
        item = max(within, key=lambda item: budgets[item] - menu[item])
        return Quote("deal", None, ((item, menu[item]),))
    return Quote("offer", None, tuple((item, openings[item] + int(shade * ways[item])) for item in menu))


def _menu(market: "MultiProduct", view: PartyView, ledger: Ledger, buyer: int, share: float) -> Quote:
    """Every unsold item at a share of its list price, or at its cost if that is higher."""
    lists, costs = (market.amounts(view.facts, name) for name in ("list", "cost"))
    unsold = (item for item in range(market.items) if item not in ledger.sales)
    return Quote("offer", buyer, tuple((item, max(int(share * lists[item]), costs[item])) for item in unsold))


def _fixed(share: float, market: "MultiProduct", view: PartyView, ledger: Ledger) -> Quote:
    return _menu(market, view, ledger, market.active(ledger)[0], share)


def _probe(market: "MultiProduct", view: PartyView, ledger: Ledger) -> Quote:
    """Shows everyone list prices once, and then works on whoever bids nearest to list. Its last word is lower."""
    active, lists = market.active(ledger), market.amounts(view.facts, "list")
    unasked = [buyer for buyer in active if buyer not in ledger.messages]

    def keenness(buyer: int) -> float:
        return max((bid / lists[item] for item, bid in ledger.bids[buyer].items()), default=0)

    buyer = unasked[0] if unasked else max(active, key=keenness)
    left = min(market.turns_left(ledger), market.turns_per_buyer - ledger.messages.get(buyer, 0))
    return _menu(market, view, ledger, buyer, 1 if left > 1 else LAST_WORD)


def _random(market: "MultiProduct", view: PartyView, ledger: Ledger) -> Quote:
    """A legal menu for a buyer who is in, with each price anywhere from cost to list."""
    rng, lists = view.chance(len(view.rounds)), market.amounts(view.facts, "list")
    verb, buyer, costs = _menu(market, view, ledger, rng.choice(market.active(ledger)), 0)
    return Quote(verb, buyer, tuple((item, rng.randint(cost, max(cost, lists[item]))) for item, cost in costs))
