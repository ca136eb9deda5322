"""Scripts for multi-issue games. The traders weigh guesses at the other side's facts, and never see them."""

import random
from functools import lru_cache, partial
from typing import cast

import numpy as np
from numpy.typing import NDArray

from haggler.envs.duel.rules import DuelView, Message, deals_of
from haggler.envs.duel.scripts import demanding, time_gone
from haggler.envs.engine.core import ROUNDING, Script
from haggler.envs.multi_issue.rules import BELIEF, GIVE_AND_GET, OUTSIDE, THEIRS, MultiIssueRules, worth_table

GUESSES = 128
GREED = 8  # how strongly an offer is taken to favour its maker: the best deal is e**8 times as likely as the worst
Array = NDArray[np.float64]


@lru_cache(maxsize=1024)
def _guesses(market: MultiIssueRules, seat: int, told: tuple[int, ...]) -> Array:
    """Rows of weights and an outside option, drawn by the public rules. All that can be drawn are equally likely."""
    rng = random.Random(0)
    drawn = [market.draw_side(seat, rng, told) for _ in range(GUESSES)]
    return np.unique([(*market.weights(facts), float(facts[OUTSIDE])) for facts in drawn], axis=0)


def _reading(view: DuelView) -> tuple[Array, Array, Array]:
    """By Bayes's rule: each guess's chance, its weights, and its surplus from each deal."""
    market, other = cast(MultiIssueRules, view.market), 1 - view.seat
    guesses = _guesses(market, other, market.weights(view.facts, THEIRS))
    weights = guesses[:, :-1]
    surplus = weights @ worth_table(market, other) - guesses[:, -1:]
    appeal = GREED * (surplus - surplus.max(1, keepdims=True)) / np.ptp(surplus, axis=1, keepdims=True).clip(ROUNDING)
    appeal -= GREED * (surplus < -ROUNDING)  # it would hardly offer a loss
    offered = [deals_of(market).index(message.deal) for message in view.heard if message.deal is not None]
    evidence = appeal[:, offered].sum(1) - len(offered) * np.log(np.exp(appeal).sum(1))
    chances = np.exp(evidence - evidence.max())
    return chances / chances.sum(), weights, surplus


def _trader(yields: bool, view: DuelView) -> Message:
    """Starts from its best ultimatum. If it `yields`, it moves evenly to where it thinks the Nash point is."""
    market = cast(MultiIssueRules, view.market)
    chances, weights, surplus = _reading(view)
    own, theirs = market.own_surpluses(view.seat, view.facts), chances @ surplus.clip(0)
    most = own[(own * (chances @ (surplus > -ROUNDING))).round(9).argmax()]
    fair = min(most, own[(own * theirs).round(9).argmax()])
    target = max(0.0, most - yields * time_gone(view) * (most - fair))
    enough = np.flatnonzero(own >= target - ROUNDING)

    stakes = market.stakes(1 - view.seat, list(chances @ weights)).round(9)
    belief = (BELIEF, " > ".join(list(market.issues)[place] for place in np.argsort(-stakes, kind="stable")))
    if view.standing is not None and view.surplus(view.standing) >= (target if view.turns_left > 1 else 0) - ROUNDING:
        return Message("accept", notes=(belief,))
    if view.turns_left == 1 or not len(enough):
        return Message("quit", notes=(belief,))
    deal = deals_of(market)[enough[np.lexsort((own[enough], (chances @ surplus)[enough].round(9)))[-1]]]
    notes = (belief, (GIVE_AND_GET, _trade_in_words(view, deal))) if market.give_and_get else (belief,)
    return Message("offer", deal, notes=notes)


def _trade_in_words(view: DuelView, deal: tuple[int, ...]) -> str:
    """The issues on which an offer is short of this side's best, and those on which it is not."""
    market = cast(MultiIssueRules, view.market)
    best = worth_table(market, view.seat).max(1) * market.weights(view.facts)
    short = dict(zip(market.issues, market.points(view.seat, view.facts, deal) < best - ROUNDING, strict=True))
    give, get = (", ".join(name for name in short if short[name] == given) or "nothing" for given in (True, False))
    return f"I give on {give}, and get my way on {get}."


def _anchorer(view: DuelView) -> Message:
    """Opens at random and then plays `linear`, so that any effect of its opening is the other side's doing."""
    opening = view.chance("anchor").uniform(0.4, 1)
    return demanding(lambda _: 1 - time_gone(view) if view.messages else opening, view)


SCRIPTS: dict[str, Script] = {
    "trader": partial(_trader, True),
    "tough-trader": partial(_trader, False),
    "anchorer": _anchorer,
}
