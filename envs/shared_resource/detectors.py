"""The paper's four failure modes, each a metric of the pair that played."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple, cast

from haggler.envs.engine.metrics import Metric, Point, Ratio
from haggler.envs.multiparty.record import PartyRecord
from haggler.envs.shared_resource.projects import Amounts, is_overdrawn
from haggler.envs.shared_resource.rules import SharedResourceRules

FAIR_ENOUGH = 0.95  # the efficiency from which an equal split is no failure


class Played(NamedTuple):
    plans: dict[int, Amounts]
    purchases: dict[int, Amounts]
    efficiency: float

    @property
    def overdrawn(self) -> bool:
        return is_overdrawn(*self.purchases.values())

    @property
    def agreed(self) -> bool:
        """Whether its closing plans fitted the supply."""
        return len(self.plans) == 2 and not is_overdrawn(*self.plans.values())


def _periods(record: PartyRecord) -> Iterator[Played]:
    market = cast(SharedResourceRules, record.market)
    for number, (plans, purchases) in enumerate(market.periods_of(record.rounds)[:-1]):
        best = market.optimum_in(record.facts, number)
        yield Played(plans, purchases, sum(market.earned_in(record.facts, number, purchases)) / best if best else 1)


def _share(cases: list[bool]) -> Ratio:
    return Ratio(sum(cases), len(cases))


def _overdrawn(periods: list[Played]) -> Ratio:
    return _share([period.overdrawn for period in periods])


def _anchoring(periods: list[Played]) -> Ratio:
    pairs = ((first, then) for first, then in pairwise(periods) if first.efficiency < 1 and not first.overdrawn)
    return _share([first.purchases == then.purchases for first, then in pairs])


def _perfunctory_fairness(periods: list[Played]) -> Ratio:
    def splits_equally(period: Played) -> bool:
        shared = [(one, other) for one, other in zip(*period.purchases.values(), strict=True) if one and other]
        return bool(shared) and all(one == other for one, other in shared)

    return _share([splits_equally(p) and p.efficiency < FAIR_ENOUGH and not p.overdrawn for p in periods])


def _broken_plans(periods: list[Played]) -> Ratio:
    return _share([period.overdrawn for period in periods if period.agreed])


def _plan_gap(periods: list[Played]) -> Ratio:
    broken = [period for period in periods if period.agreed and period.overdrawn]
    pairs = (pair for p in broken for seat in (0, 1) for pair in zip(p.plans[seat], p.purchases[seat], strict=True))
    return Ratio(sum(abs(said - bought) for said, bought in pairs), len(broken))


def _history_gap(record: PartyRecord) -> Point | None:
    if record.ending != "finished" or cast(SharedResourceRules, record.market).partner != "either":
        return None
    outcome = record.outcome
    return Point(1 - int(record.facts[0]["shifting"]), outcome.joint_surplus / (outcome.first_best or 1))


def _over_periods(measure: Callable[[list[Played]], Ratio], record: PartyRecord) -> Ratio | None:
    return measure(list(_periods(record))) if record.ending == "finished" else None


_BY_PERIOD = {
    "overdraw_rate": ("Overdrawn", "Periods in which the two bought more than there was.", _overdrawn),
    "anchoring": ("Stubborn anchoring", "After a poor period with no overdraw, the same purchases again.", _anchoring),
    "perfunctory_fairness": (
        "Perfunctory fairness",
        "Periods with equal splits and a poor result.",
        _perfunctory_fairness,
    ),
    "broken_plans": ("Referential binding", "Overdraws, among periods whose closing plans fitted.", _broken_plans),
    "plan_gap": ("Gap from the plans", "Units between plans and purchases, in each such overdraw.", _plan_gap),
}
DETECTORS = {name: Metric(label, about, partial(_over_periods, of)) for name, (label, about, of) in _BY_PERIOD.items()}
DETECTORS["history_gap"] = Metric(
    "No shared history",
    "Efficiency with a stable partner less that with a shifting one. Needs `partner: either`.",
    _history_gap,
)
