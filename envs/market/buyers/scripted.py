"""The scripted buyers by name. Each is a function from a buyer's view to its move."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from haggler.envs.engine.scripts import user_player
from haggler.envs.engine.turns import in_groups
from haggler.envs.market.buyers import terms as terms_buyers
from haggler.envs.market.buyers.awkward import LEAVING_CHANCE, bluffer, leaver, reciprocator
from haggler.envs.market.buyers.population import population_buyer
from haggler.envs.market.buyers.recorded import recorded_buyer
from haggler.envs.market.buyers.reference import reference_buyer
from haggler.envs.market.moves import BuyerView, Move
from haggler.envs.market.rules import RECORDED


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
