"""What each kind of game adds to an evaluation. A game that is not here gets the general plan and report."""

from typing import NamedTuple

from haggler.envs.duel.rules import Duel
from haggler.envs.engine.core import Rules
from haggler.envs.market.rules import Market
from haggler.eval.duel.plan import TwoSidedPlan
from haggler.eval.duel.report import DuelReport
from haggler.eval.market.plan import MarketPlan
from haggler.eval.market.report import MarketReport
from haggler.eval.play.plan import Plan
from haggler.eval.report.general import Report


class Parts(NamedTuple):
    plan: type[Plan]
    report: type[Report]


PARTS: dict[type, Parts] = {
    Market: Parts(MarketPlan, MarketReport),
    Duel: Parts(TwoSidedPlan, DuelReport),
}


def parts_for(kind: type[Rules]) -> Parts:
    return next((parts for base, parts in PARTS.items() if issubclass(kind, base)), Parts(Plan, Report))
