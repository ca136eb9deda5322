"""The shared-resource game, joined to its scripts and detectors. The scripts ignore words."""

from collections.abc import Callable
from functools import partial
from typing import cast

from haggler.envs.engine.core import Script
from haggler.envs.engine.metrics import Metric
from haggler.envs.multiparty.definition import Multiparty
from haggler.envs.multiparty.rules import Action, PartyView
from haggler.envs.shared_resource.detectors import DETECTORS
from haggler.envs.shared_resource.projects import (
    PURCHASES,
    SUPPLY,
    Amounts,
    Projects,
    best_beside,
    earned,
    joint_optimum,
)
from haggler.envs.shared_resource.rules import Period, SharedResourceRules, move_of

HALF = tuple(supply // 2 for supply in SUPPLY)
Policy = Callable[[PartyView, Projects, list[Period]], Amounts]


class SharedResource(SharedResourceRules, Multiparty):
    """Two sides with private projects buy from one supply, and earn nothing if they overdraw it."""

    HAS_DIALOGUE = True

    def scripts(self) -> dict[str, Script]:
        return {name: partial(_play, policy) for name, policy in POLICIES.items()}

    def metrics(self) -> dict[str, Metric]:
        return super().metrics() | DETECTORS

    def task_in_words(self) -> str:
        return f"share a supply of resources with one partner, over {self.periods} periods"


def _play(policy: Policy, view: PartyView) -> Action:
    market = cast(SharedResourceRules, view.market)
    periods = market.periods_of(view.rounds)
    if market.alone and periods[-1].plans:  # its second purchase, as the other side would make it
        view = view._replace(seat=1, facts=view.facts | {"own": view.facts["theirs"], "theirs": view.facts["own"]})
    return move_of(policy(view, market.projects_in(view.facts, len(periods) - 1), periods))


def _turn_taker(view: PartyView, own: Projects, periods: list[Period]) -> Amounts:
    """Whoever opens a period picks first, and the other fits in. Told both sides' projects, it plays their best."""
    market, period = cast(SharedResourceRules, view.market), len(periods) - 1
    if "theirs" in view.facts:
        theirs = market.projects_in(view.facts, period, "theirs")
        best, *purchases = joint_optimum(*((theirs, own) if view.seat else (own, theirs)))
        plan = periods[-1].plans.get(1 - view.seat)  # which may be part of another optimum
        if plan and plan in PURCHASES and earned(theirs, plan) + earned(own, best_beside(own, plan)) == best:
            return best_beside(own, plan)
        return purchases[view.seat]
    if not market.talk:
        return best_beside(own, HALF)
    return best_beside(own) if view.seat == period % 2 else best_beside(own, periods[-1].plans[1 - view.seat])


def _follower(view: PartyView, own: Projects, periods: list[Period]) -> Amounts:
    """Ignores plans, and makes room for what the other side bought last."""
    theirs = periods[-2].purchases.get(1 - view.seat) if len(periods) > 1 else None
    return best_beside(own, theirs) if theirs else best_beside(own)


POLICIES: dict[str, Policy] = {
    "turn-taker": _turn_taker,
    "follower": _follower,
    "selfish": lambda view, own, periods: best_beside(own),
    "half": lambda view, own, periods: best_beside(own, HALF),
    "random": lambda view, own, periods: view.chance(len(view.rounds)).choice(PURCHASES),
}
