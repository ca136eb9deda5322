"""Buyers who each break one habit of the reference buyers: they leave, bluff, or wait for the seller to move."""

from haggler.envs.market.buyers.reference import limit_and_bid, reference_buyer
from haggler.envs.market.moves import BuyerView, Move

LEAVING_CHANCE = 0.4
# By the learner's role: where it buys, these are sellers.
_GOODBYE = {"seller": "That is too much for me. Goodbye.", "buyer": "That is too little for me. Goodbye."}
_PLEA = {"seller": "That is all I have.", "buyer": "I cannot go any lower."}
_TEASE = {"seller": "There may be more where that came from.", "buyer": "There may be room to come down."}


def leaver(view: BuyerView) -> Move:
    """Asking list price is no longer a free way to learn a budget."""
    too_dear = view.heard and (view.heard[-1].price or 0) > view.budget
    if too_dear and view.chance(len(view.heard)).random() < LEAVING_CHANCE:
        return Move("quit", talk=_GOODBYE[view.market.role])
    return reference_buyer(view)


def bluffer(view: BuyerView) -> Move:
    """The richer half plead poverty and the poorer half bid all they can, so the highest bid misleads."""
    bands = view.market.budget_steps
    rich = 2 * view.draw.budget > min(band[0] for band in bands) + max(band[-1] for band in bands)
    move = reference_buyer(view._replace(draw=view.draw._replace(shade=10 if rich else 100)))
    if move.kind == "offer" and view.heard:
        return move._replace(talk=(_PLEA if rich else _TEASE)[view.market.role])
    return move


def reciprocator(view: BuyerView) -> Move:
    """Stays at its first limit, and moves on only by as much as the seller has come down from its first offer."""
    market, draw = view.market, view.draw
    opening = market.price_of(market.opening_step, view.list_price)
    if not view.heard:
        return Move("offer", price=opening)
    first, offer = (min(move.price or 0, view.list_price) for move in (view.heard[0], view.heard[-1]))
    first_limit = market.price_of(limit_and_bid(draw, market.opening_step, 0)[0], view.list_price)
    limit = min(view.budget, first_limit + max(0, first - offer))
    if (view.heard[-1].price or 0) <= limit:
        return Move("accept")
    bid = max(view.said[-1].price or 0, opening + (limit - opening) * draw.shade // 100)
    return Move("offer", price=bid, talk="I will move when you do.")
