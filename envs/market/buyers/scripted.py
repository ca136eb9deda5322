"""The scripted buyers by name. Each is a function from a buyer's view to its move."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from haggler.envs.engine.scripts import user_player
from haggler.envs.engine.turns import in_groups
from haggler.envs.market.buyers import terms as terms_buyers
from haggler.envs.market.buyers.population import population_buyer
from haggler.envs.market.keys import RECORDED
from haggler.envs.market.moves import BuyerView, Move
from haggler.envs.market.scenario import BuyerType

LEAVING_CHANCE = 0.4
# By the learner's role: where it buys, these are sellers.
_GOODBYE = {"seller": "That is too much for me. Goodbye.", "buyer": "That is too little for me. Goodbye."}
_PLEA = {"seller": "That is all I have.", "buyer": "I cannot go any lower."}
_TEASE = {"seller": "There may be more where that came from.", "buyer": "There may be room to come down."}
_ACCEPT = Move("accept")


def limit_and_bid(draw: BuyerType, opening: int, message: int) -> tuple[int, int]:
    """The most a buyer pays on the seller's `message`-th message to it, and its bid otherwise, in price steps."""
    pace = draw.pace[min(message, len(draw.pace) - 1)]
    concession = (draw.budget - opening) * pace // 100
    return opening + concession, opening + concession * draw.shade // 100


def reference_buyer(view: BuyerView) -> Move:
    """It ignores words, so the market can be solved exactly and no prompt can trick it."""
    market, heard, list_price = view.market, view.heard, view.list_price
    bid, steps = market.opening_step, market.price_steps
    if heard:
        limit, bid = limit_and_bid(view.draw, bid, len(heard) - 1)
        offer = heard[-1].price
        if offer is not None and offer <= list_price * limit // steps:
            return _ACCEPT
    return _bid(list_price * bid // steps)


@lru_cache(maxsize=1024)  # finding a move is quicker than making one
def _bid(price: int) -> Move:
    return Move("offer", None, price)


def leaver(view: BuyerView) -> Move:
    """It may leave when asked too much, so asking list price is not a free way to learn its budget."""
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


def recorded_buyer(view: BuyerView) -> Move:
    """A real buyer, replayed from an offer log. Its draw's `pace` holds its bids, in cents.

    It makes them in order and then leaves, and accepts any ask up to the highest of them.
    """
    bids = view.draw.pace
    if view.heard and (view.heard[-1].price or 0) <= max(bids):
        return Move("accept")
    return Move("offer", price=bids[len(view.heard)]) if len(view.heard) < len(bids) else Move("quit")


class BuyerScript(NamedTuple):
    """A strategy for a buyer, and its description."""

    move: Callable[[BuyerView], Move]
    habit: str  # for a seller who is told how buyers behave; it completes "A buyer ..."


_BY_CHANCE = (
    "opens at a random share of its budget, accepts an offer within its budget more readily the lower and later it "
    "is, concedes less when you concede fast, and is likely to leave if asked for more than its budget late on"
)
SCRIPTS: dict[str, BuyerScript] = {
    "reference": BuyerScript(reference_buyer, "follows the standard rule"),
    "leaver": BuyerScript(
        leaver, f"follows the standard rule, but leaves {LEAVING_CHANCE:.0%} of the times it is asked above its budget"
    ),
    "bluffer": BuyerScript(
        bluffer, "follows the standard rule, but its shade is 10% if its budget is in the upper half, and else 100%"
    ),
    "reciprocator": BuyerScript(
        reciprocator,
        "starts with the standard rule's first limit, and raises it, up to its budget, only by as much as you have "
        "come down from your first offer to it",
    ),
    "candid": BuyerScript(terms_buyers.CANDID.move, _BY_CHANCE),
    "taciturn": BuyerScript(terms_buyers.TACITURN.move, _BY_CHANCE),
    "expressive": BuyerScript(terms_buyers.EXPRESSIVE.move, _BY_CHANCE),
    "strategic": BuyerScript(terms_buyers.STRATEGIC.move, _BY_CHANCE),
    "stochastic": BuyerScript(terms_buyers.STOCHASTIC.move, _BY_CHANCE),
    "adversarial": BuyerScript(terms_buyers.ADVERSARIAL.move, _BY_CHANCE),
    "population": BuyerScript(
        population_buyer, "has drawn traits of its own: how it opens and concedes, and whether it hesitates or leaves"
    ),
}


class ScriptedBuyers:
    """Each buyer follows the strategy that it drew from the market's `counterpart`."""

    name = ""
    thread_safe = True

    def act(self, views: Sequence[BuyerView]) -> list[Any]:
        moves = []
        for view in views:
            if view.draw.strategy not in SCRIPTS:  # replayed, or a user's, which answers its views together
                return in_groups(views, lambda view: view.draw.strategy, _follow)
            moves.append(SCRIPTS[view.draw.strategy].move(view))
        return moves


def _follow(strategy: str, views: list[BuyerView]) -> Sequence[Any]:
    if strategy == RECORDED:
        return list(map(recorded_buyer, views))
    return [SCRIPTS[strategy].move(view) for view in views] if strategy in SCRIPTS else user_player(strategy).act(views)


def habit_of(strategy: str) -> str:
    """A strategy in words, which complete "A buyer ..."."""
    if strategy == RECORDED:
        return "repeats a real customer's bids, and leaves when they run out"
    return SCRIPTS[strategy].habit if strategy in SCRIPTS else "follows a rule that you are not told"
