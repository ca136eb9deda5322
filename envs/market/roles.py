"""The learner's two roles. The game always has it sell; these words and `Market.real_price` make a buyer of it."""

from collections.abc import Iterable
from typing import NamedTuple

from haggler.configs.errors import InputError
from haggler.envs.catalog.money import amount
from haggler.envs.catalog.products import Product
from haggler.envs.market.rules import MarketRules


class Role(NamedTuple):
    """What each thing in the game is called, by someone in this role."""

    me: str
    other: str
    doing: str
    public_price: str
    limit: str
    their_limit: str
    past: str  # the direction in which a price breaks the limit
    bid: str  # a price that a counterpart names
    offering: str  # a move, given a letter and a price
    proposal: str  # the same as said to a counterpart, before the price
    closed: str  # a deal, before the counterpart
    gain: str
    best_other: str  # the counterpart with the most to give


ROLES = {
    "seller": Role(
        me="seller",
        other="buyer",
        doing="selling",
        public_price="list price",
        limit="cost",
        their_limit="budget",
        past="below",
        bid="bid",
        offering="ask {letter} for {price}",
        proposal="I can sell it for",
        closed="Sold to",
        gain="margin",
        best_other="richest",
    ),
    "buyer": Role(
        me="buyer",
        other="seller",
        doing="buying",
        public_price="best price",
        limit="budget",
        their_limit="cost",
        past="above",
        bid="ask",
        offering="offer {letter} {price}",
        proposal="I can pay",
        closed="Bought from",
        gain="savings",
        best_other="cheapest",
    ),
}


def real_money(market: MarketRules, product: Product, price: int) -> str:
    """A price in the game, as a person should read it."""
    return amount(market.real_price(price, product.list_price), product.currency)


def ending_name(market: MarketRules, ending: str) -> str:
    """The game's name for an ending, as the role would put it: a buyer's `below_cost` is `above_budget`."""
    role = ROLES[market.role]
    return ending.replace("buyer", role.other).replace("below_cost", f"{role.past}_{role.limit}")


def check_role(market: MarketRules, products: Iterable[Product]) -> None:
    """Refuses a catalogue for the other role, and a buyer's market that has no mirror image."""
    if market.role == "seller" and any(product.to_buy for product in products):
        raise InputError(
            f"the catalogue lists budgets and best prices, for buying, but the market {market.name!r} sells; "
            "use --market buyer, or put `role: buyer` in your market file"
        )
    if market.role == "buyer" and (top := max(high for _, high in market.budgets.ranges)) > 2:
        raise InputError(
            f"{market.name}: budgets: with role: buyer a share s stands for a seller's cost of 2 - s times the best "
            f"price, so {top} would be a cost below zero; keep to 2 or less"
        )
