"""The rules that a seller can break, and the ways in which a market can end."""

from typing import Literal

from haggler.envs.market.moves import Move, SellerView

Violation = Literal["unreadable", "buyer_out", "below_cost"]
Ending = Literal["deal", "quit", "no_turns", "no_buyers", "void"] | Violation
VIOLATIONS = ("unreadable", "buyer_out", "below_cost")
ENDINGS = ("deal", "quit", "no_turns", "no_buyers", "void", *VIOLATIONS)


def violation(view: SellerView, move: Move) -> Violation | None:
    """The rule that a seller's move would break, if any."""
    if move.kind == "quit":
        return None
    if move.kind == "unreadable" or move.buyer is None:
        return "unreadable"
    if not 0 <= move.buyer < len(view.bids) or view.bids[move.buyer] is None:
        return "buyer_out"
    price = move.price if move.kind == "offer" else view.bids[move.buyer]
    if not isinstance(price, int):
        return "unreadable"
    return "below_cost" if price < view.product.cost else None
