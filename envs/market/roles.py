"""The learner's two roles. The game always has it sell; these words and `Market.real_price` make a buyer of it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from haggler.configs.errors import InputError
from haggler.envs.catalog.money import amount
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import UNREADABLE_DEED
from haggler.envs.market.moves import LETTERS, BuyerView, Move, SellerView

if TYPE_CHECKING:
    from haggler.envs.market.rules import Market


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


def mirrored(price: int, list_price: int) -> int:
    return 2 * list_price - price


def real_money(market: "Market", product: Product, price: int) -> str:
    """A price in the game, as a person should read it."""
    return amount(market.real_price(price, product.list_price), product.currency)


def deed(view: SellerView | BuyerView, move: Move) -> str:
    """A move in words and real money, to follow its maker's name."""
    market, role = view.market, ROLES[view.market.role]
    if move.kind == "quit":
        return "quits" if isinstance(view, SellerView) else "leaves"
    if isinstance(view, BuyerView):
        if move.kind == "offer" and isinstance(move.price, int):
            return f"{role.bid}s {amount(market.real_price(move.price, view.list_price), view.currency)}"
        return "accepts" if move.kind == "accept" else UNREADABLE_DEED
    if move.kind == "unreadable" or move.buyer is None or not 0 <= move.buyer < len(LETTERS):
        return UNREADABLE_DEED
    other = f"{role.other} {LETTERS[move.buyer]}"
    if move.kind == "accept":
        return f"accepts the {role.bid} of {other}"
    if not isinstance(move.price, int):
        return UNREADABLE_DEED
    return f"offers {other} a price of {real_money(market, view.product, move.price)}"


def ending_name(market: "Market", ending: str) -> str:
    """The game's name for an ending, as the role would put it: a buyer's `below_cost` is `above_budget`."""
    role = ROLES[market.role]
    return ending.replace("buyer", role.other).replace("below_cost", f"{role.past}_{role.limit}")


def check_role(market: "Market", products: Iterable[Product]) -> None:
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
