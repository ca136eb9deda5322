"""The bilateral game's own scripts: TERMS-Bench's six families and its fixed-concession baselines."""

import math
import re
from functools import partial

from haggler.envs.duel.rules import DuelView, Message
from haggler.envs.engine.core import ROUNDING, Script
from haggler.envs.market.buyers import terms as terms_buyers
from haggler.envs.market.buyers.terms import Family, Position, Traits

SELLER, BUYER = range(2)
FAMILIES = {
    "candid": terms_buyers.CANDID,
    "taciturn": terms_buyers.TACITURN,
    "expressive": terms_buyers.EXPRESSIVE,
    "strategic": terms_buyers.STRATEGIC,
    "stochastic": terms_buyers.STOCHASTIC,
    "adversarial": terms_buyers.ADVERSARIAL,
}
BILATERAL_NAMES = ("concede:PERCENT", *FAMILIES)


def bilateral_script(name: str) -> Script | None:
    if name in FAMILIES:
        return partial(_as_family, FAMILIES[name])
    share = re.fullmatch("concede:(100|[0-9]{1,2})%?", name)
    return partial(_conceding, int(share[1]) / 100) if share else None


def price_range(view: DuelView) -> int:
    return view.market.terms[0].values[-1]


def traits_of(family: Family, view: DuelView) -> Traits:
    """Its hidden type in this game. Where there are regimes, they set the urgency."""
    stance, urgency = family.traits(view.chance("traits"))
    return Traits(stance, float(view.facts.get("urgency", urgency)))


def as_bid(view: DuelView, price: int) -> int:
    """A seller's prices in a mirror, so that one rule serves both seats. Twice gives the price back."""
    return price if view.seat == BUYER else price_range(view) - price


def _as_family(family: Family, view: DuelView) -> Message:
    offers, bids = ([as_bid(view, m.deal[0]) for m in messages if m.deal] for messages in (view.heard, view.said))
    limit, rounds = as_bid(view, int(view.facts["limit"])), view.market.turns // 2
    position = Position(price_range(view), limit, offers, bids[-1] if bids else None, rounds, view.seat == SELLER)
    kind, bid, talk = family.answer(position, traits_of(family, view), view.chance(len(offers)))
    return Message(kind, (as_bid(view, bid),), talk) if kind == "offer" else Message(kind)


def _conceding(share: float, view: DuelView) -> Message:
    """Opens at its own end of the range, gives up a share of what is left each turn, and takes any offer but a loss."""
    if view.standing is not None and view.surplus(view.standing) >= 0:
        return Message("accept")
    # From the count of its offers, since small steps from the last whole price would round to nothing.
    bid = as_bid(view, int(view.facts["limit"])) * (1 - (1 - share) ** len(view.said))
    return Message("offer", (as_bid(view, math.floor(bid + ROUNDING)),))
