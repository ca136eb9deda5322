"""The scripted buyers by name. Each is a function from a buyer's view to its move."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from haggler.envs.market.buyers import terms as terms_buyers
from haggler.envs.market.buyers.awkward import LEAVING_CHANCE, bluffer, leaver, reciprocator
from haggler.envs.market.buyers.reference import reference_buyer
from haggler.envs.market.moves import BuyerView, Move
from haggler.envs.market.rules import Strategy


class Script(NamedTuple):
    move: Callable[[BuyerView], Move]
    habit: str  # for a seller who is told how buyers behave; it completes "A buyer ..."


_BY_CHANCE = (
    "opens at a random share of its budget, accepts an offer within its budget more readily the lower and later it "
    "is, concedes less when you concede fast, and is likely to leave if asked for more than its budget late on"
)
SCRIPTS: dict[Strategy, Script] = {
    "reference": Script(reference_buyer, "follows the standard rule"),
    "leaver": Script(
        leaver, f"follows the standard rule, but leaves {LEAVING_CHANCE:.0%} of the times it is asked above its budget"
    ),
    "bluffer": Script(
        bluffer, "follows the standard rule, but its shade is 10% if its budget is in the upper half, and else 100%"
    ),
    "reciprocator": Script(
        reciprocator,
        "starts with the standard rule's first limit, and raises it, up to its budget, only by as much as you have "
        "come down from your first offer to it",
    ),
    "candid": Script(terms_buyers.CANDID.move, _BY_CHANCE),
    "taciturn": Script(terms_buyers.TACITURN.move, _BY_CHANCE),
    "expressive": Script(terms_buyers.EXPRESSIVE.move, _BY_CHANCE),
    "strategic": Script(terms_buyers.STRATEGIC.move, _BY_CHANCE),
    "stochastic": Script(terms_buyers.STOCHASTIC.move, _BY_CHANCE),
    "adversarial": Script(terms_buyers.ADVERSARIAL.move, _BY_CHANCE),
}


class ScriptedBuyers:
    """Each buyer follows the strategy that it drew from the market's `counterpart`."""

    def act(self, views: Sequence[BuyerView]) -> list[Move]:
        return [SCRIPTS[view.draw.strategy].move(view) for view in views]
