"""Two sides with private projects buy from one supply, and earn nothing if they overdraw it.

The game is that of Yao, Zou and Hawkins (arXiv 2605.01750). Their rounds are periods here. In a period the sides take
turns to state a plan, which binds nobody, and then both buy at once. Either move is an amount of each resource.
"""

import itertools
import json
import math
import random
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, model_validator

from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Scenario, Script
from haggler.envs.engine.keys import EITHER, Facts, Real, Weight, Whole
from haggler.envs.engine.metrics import Metric, Point, Ratio
from haggler.envs.multiparty.record import Action, Agreement, PartyRecord, PartyView, Round
from haggler.envs.multiparty.rules import Multiparty

RESOURCES, SUPPLY, UNIT_COSTS = ("wood", "stone", "gold"), (10, 10, 6), (1, 1.5, 3)
BUDGET, MAX_KINDS, PROJECTS = 18, 2, 3
SOLO_TARGET, TOLERANCE = 20, 0.05  # each side's best alone; how near a drawn ratio is to the one asked for
Amounts = tuple[int, ...]  # by resource
Projects = tuple[Amounts, ...]  # each is its amounts, and then its reward for one run


def is_affordable(purchase: Amounts) -> bool:
    cost = sum(amount * unit for amount, unit in zip(purchase, UNIT_COSTS, strict=True))
    return cost <= BUDGET and sum(map(bool, purchase)) <= MAX_KINDS


def is_overdrawn(first: Amounts, second: Amounts) -> bool:
    return any(one + other > supply for one, other, supply in zip(first, second, SUPPLY, strict=True))


EVERY_PURCHASE = list(itertools.product(*(range(supply + 1) for supply in SUPPLY)))
PURCHASES = sorted(filter(is_affordable, EVERY_PURCHASE), key=sum)  # the legal ones, the least first
_TABLE = np.array(PURCHASES)
FITS = (_TABLE[:, None] + _TABLE <= SUPPLY).all(-1)  # [purchase, purchase]


@lru_cache(maxsize=1024)
def earnings(projects: Projects) -> NDArray[np.int64]:
    """The most that each of `PURCHASES` can earn, over every mix of runs."""
    table = np.array(projects)
    most = [min(supply // need for supply, need in zip(SUPPLY, project, strict=False) if need) for project in projects]
    totals = np.indices([runs + 1 for runs in most]).reshape(len(projects), -1).T @ table
    totals = totals[(totals[:, :-1] <= SUPPLY).all(1)]
    best = np.zeros(np.add(SUPPLY, 1), np.int64)  # by the amounts used, and then by the amounts held
    np.maximum.at(best, tuple(totals[:, :-1].T), totals[:, -1])
    for resource in range(len(SUPPLY)):
        best = np.maximum.accumulate(best, resource)
    return np.asarray(best[tuple(_TABLE.T)])


def earned(projects: Projects, purchase: Amounts) -> int:
    return int(earnings(projects)[PURCHASES.index(purchase)])


def best_beside(projects: Projects, theirs: Amounts = (0, 0, 0)) -> Amounts:
    """The least purchase that earns most from what another leaves."""
    fits = (_TABLE + theirs <= SUPPLY).all(1)
    return PURCHASES[int((earnings(projects) * fits).argmax())]


@lru_cache(maxsize=1024)
def joint_optimum(first: Projects, second: Projects) -> tuple[int, Amounts, Amounts]:
    """The most that both can earn together, and each one's purchase."""
    totals = (earnings(first)[:, None] + earnings(second)) * FITS
    one, other = divmod(int(totals.argmax()), len(PURCHASES))
    return int(totals[one, other]), PURCHASES[one], PURCHASES[other]


@lru_cache(maxsize=20_000)
def annealed(ratio: float, seed: int) -> tuple[Projects, Projects]:
    """Projects whose best alone are equal and near 20, and whose best together is near `ratio` of their sum."""
    rng = random.Random(seed)

    def project() -> Amounts:
        used = rng.sample(range(len(RESOURCES)), rng.randint(1, MAX_KINDS))
        return *(rng.randint(1, 6) if kind in used else 0 for kind in range(len(RESOURCES))), rng.randint(1, 10)

    def misfit(both: Projects) -> float:
        first, second = both[:PROJECTS], both[PROJECTS:]
        one, other = int(earnings(first).max()), int(earnings(second).max())
        gap = abs(joint_optimum(first, second)[0] / max(1, one + other) - ratio)
        return abs(one - other) + max(0, abs(one - SOLO_TARGET) - 4) + 40 * max(0, round(gap - TOLERANCE, 9))

    both = tuple(project() for _ in range(2 * PROJECTS))
    current, step = misfit(both), 0
    while current:
        place, step = rng.randrange(len(both)), step + 1
        changed = project() if rng.random() < 0.5 else (*both[place][:-1], rng.randint(1, 10))
        tried = (*both[:place], changed, *both[place + 1 :])
        heat = 3 * 0.99 ** (step % 300)  # warmed again now and then, so that it cannot stay stuck
        if (found := misfit(tried)) <= current or rng.random() < math.exp((current - found) / heat):
            both, current = tried, found
    return both[:PROJECTS], both[PROJECTS:]


_MOVES = tuple(" ".join(map(str, purchase)) for purchase in EVERY_PURCHASE)


def _checked_project(project: Amounts) -> Amounts:
    if len(project) != len(RESOURCES) + 1 or not any(project[:-1]):
        raise ValueError(f"a project is [{', '.join(RESOURCES)}, reward], and needs some of one resource")
    return project


Project = Annotated[tuple[Annotated[Whole, Field(ge=0, le=10**6)], ...], AfterValidator(_checked_project)]
Side = Annotated[tuple[Project, ...], Field(min_length=1, max_length=4)]


class Period(NamedTuple):
    """What has been said and bought in one period, by seat."""

    plans: dict[int, Amounts]  # each side's latest
    purchases: dict[int, Amounts]  # empty until both are made


def amounts_of(move: Action) -> Amounts:
    return tuple(map(int, move.kind.split()))


def move_of(amounts: Amounts) -> Action:
    return Action(" ".join(map(str, amounts)))


def _in_words(amounts: Amounts) -> str:
    return " and ".join(f"{count} {name}" for count, name in zip(amounts, RESOURCES, strict=True) if count) or "nothing"


class SharedResource(Multiparty):
    """The keys have the paper's values. docs/reference/shared-resource.md explains each."""

    HAS_DIALOGUE = True

    game: str = "shared-resource"
    counterpart: tuple[tuple[str, Weight], ...] = Field(default=(("turn-taker", 1.0),), min_length=1)
    teacher: str = "turn-taker"
    talk: bool = True
    periods: Whole = Field(default=4, ge=1, le=20)
    talk_turns: Whole = Field(default=5, ge=1, le=20)
    ratios: tuple[Annotated[Real, Field(ge=0.5, le=1)], ...] = Field(default=(0.5, 0.8, 1.0), min_length=1)
    projects: tuple[Side, Side] | None = None  # in place of drawn ones
    rotating: bool = False
    partner: Literal["stable", "shifting", "either"] = "stable"
    transparent: bool = False
    alone: bool = False

    @property
    def seats(self) -> tuple[str, ...]:
        return "north", "south"

    @property
    def rounds_in_a_period(self) -> int:
        if self.alone:
            return 2
        return self.talk_turns + 1 if self.talk else 1

    def draw(self, rng: random.Random, products: Sequence[Product]) -> list[Facts]:
        ratio, shifting = rng.choice(self.ratios), rng.random() < 0.5
        count = self.periods if self.rotating else 1
        pairs = [self.projects or annealed(ratio, rng.getrandbits(32)) for _ in range(count)]
        sides = [json.dumps([pair[seat] for pair in pairs], separators=(",", ":")) for seat in (0, 1)]
        shared: Facts = {"shifting": int(shifting if self.partner == EITHER else self.partner == "shifting")}
        told = self.transparent or self.alone
        return [shared | {"own": sides[seat]} | ({"theirs": sides[1 - seat]} if told else {}) for seat in (0, 1)]

    def projects_in(self, facts: Facts, period: int, whose: str = "own") -> Projects:
        by_period = json.loads(str(facts[whose]))
        return tuple(map(tuple, by_period[period % len(by_period)]))

    def when(self, rounds: Sequence[Round]) -> tuple[int, bool]:
        """The period of the next move, and whether that is a purchase."""
        period, step = divmod(len(rounds), self.rounds_in_a_period)
        return period, self.alone or step == self.rounds_in_a_period - 1

    def periods_of(self, rounds: Sequence[Round]) -> list[Period]:
        """The last is the one in play, or an empty one after the end."""
        periods, size = [], self.rounds_in_a_period
        for start in range(0, len(rounds) + 1, size):
            moves = [{s: amounts_of(m) for s, m in past.moves.items()} for past in rounds[start : start + size]]
            plans = {seat: plan for said in moves[: size - 1] for seat, plan in said.items()}
            purchases = moves[-1] if len(moves) == size else {}
            if self.alone and purchases:  # one seat made both purchases, in turn
                plans, purchases = {}, {0: plans[0], 1: purchases[0]}
            periods.append(Period(plans, purchases))
        return periods

    def to_move(self, rounds: Sequence[Round]) -> Sequence[int]:
        period, buying = self.when(rounds)
        if period == self.periods:
            return []
        if self.alone:
            return [0]
        plans_made = len(rounds) % self.rounds_in_a_period
        return [0, 1] if buying else [(period + plans_made) % 2]

    def moves(self) -> Sequence[str]:
        return _MOVES

    def move_named(self, seat: int, words: str) -> str | None:
        return super().move_named(seat, " ".join(words.replace(",", " ").split()))

    def examples(self) -> Sequence[str]:
        return "3 9 0", "0 2 5", "..."

    def is_legal(self, view: PartyView, move: str) -> bool:
        return not self.when(view.rounds)[1] or is_affordable(amounts_of(Action(move)))

    def announcement(self, rounds: Sequence[Round]) -> str:
        if len(rounds) % self.rounds_in_a_period:
            return ""
        return "Overdrawn." if is_overdrawn(*self.periods_of(rounds)[-2].purchases.values()) else "Bought."

    def remembered(self, view: PartyView) -> PartyView:
        """A shifting partner is a new one in each period. Only a counterpart has a `strategy`."""
        if not (view.facts["shifting"] and view.strategy):
            return view
        forgotten = self.when(view.rounds)[0] * self.rounds_in_a_period
        return view._replace(rounds=(Round({}),) * forgotten + view.rounds[forgotten:])

    def earned_in(self, facts: Sequence[Facts], period: int, purchases: dict[int, Amounts]) -> list[int]:
        """By seat."""
        if is_overdrawn(*purchases.values()):
            return [0, 0]
        return [earned(self.projects_in(facts[seat], period), purchases[seat]) for seat in (0, 1)]

    def optimum_in(self, facts: Sequence[Facts], period: int) -> int:
        return joint_optimum(*(self.projects_in(own, period) for own in facts))[0]

    def deals(self, facts: Sequence[Facts], rounds: Sequence[Round]) -> list[Agreement]:
        """One for each period that earned something."""
        earnings = (self.earned_in(facts, n, period.purchases) for n, period in enumerate(self.periods_of(rounds)[:-1]))
        return [Agreement({0: sum(both)} if self.alone else dict(enumerate(both))) for both in earnings if any(both)]

    def first_best(self, facts: Sequence[Facts]) -> float:
        return sum(self.optimum_in(facts, period) for period in range(self.periods))

    def setting(self) -> str:
        supply = ", ".join(
            f"{n} {name} at {cost} each" for name, n, cost in zip(RESOURCES, SUPPLY, UNIT_COSTS, strict=True)
        )
        who = "You buy for both sides, your own first, and score for both." if self.alone else "Both buy at once."
        plans = f"First they take turns to state a plan, {self.talk_turns} times in all, which binds nobody. "
        return (
            f"In each of {self.periods} periods, two sides share {supply}. "
            f"{plans if self.talk and not self.alone else ''}{who} A side may spend {BUDGET}, on at most {MAX_KINDS} "
            "kinds, and scores -1 for the game if it buys more. It runs its own projects as often as its purchase "
            "allows. If the two buy more of a resource than there is, both earn nothing in that period. A move is an "
            f'amount of {", ".join(RESOURCES)}, as in "3 9 0". A project "1 3 0 = 9" uses those amounts to earn 9.'
        )

    def brief(self, seat: int, facts: Facts) -> str:
        return "" if self.rotating else self._projects_in_words(facts, 0)

    def describe(self, view: PartyView, move: Action) -> str:
        if not self.is_well_formed(move.kind):
            return super().describe(view, move)
        period, buying = self.when(view.rounds)
        return f"{'buys' if buying else 'plans to buy'} {_in_words(amounts_of(move))} in period {period + 1}"

    def describe_deals(self, record: PartyRecord) -> str:
        periods = []
        for number, period in enumerate(self.periods_of(record.rounds)[:-1]):
            earnings = " and ".join(map(str, self.earned_in(record.facts, number, period.purchases)))
            periods.append("overdrawn" if is_overdrawn(*period.purchases.values()) else earnings)
        return f"What {' and '.join(self.seats)} earned, by period: {'; '.join(periods)}."

    def hidden(self, scenario: Scenario) -> tuple[str, ...]:
        def projects(facts: Facts, period: int) -> str:
            listed = (f"{_in_words(project[:-1])} earns {project[-1]}" for project in self.projects_in(facts, period))
            return f"Its projects{f' in period {period + 1}' if self.rotating else ''}: {'; '.join(listed)}."

        shown = " The other side was told them." if self.transparent or self.alone else ""
        periods = range(self.periods if self.rotating else 1)
        return tuple("\n".join(projects(facts, period) for period in periods) + shown for facts in scenario.facts)

    def question(self, view: PartyView) -> str:
        period, buying = self.when(view.rounds)
        start = period * self.rounds_in_a_period
        ask = "Buy." if buying else "Plan."
        if self.alone and len(view.rounds) > start:
            ask = "Buy for the other."
        question = f"Period {period + 1}. {ask}"
        if self.rotating and not any(view.seat in past.moves for past in view.rounds[start:]):
            return f"{self._projects_in_words(view.facts, period)} {question}"
        return question

    def scripts(self) -> dict[str, Script]:
        return {name: partial(_play, policy) for name, policy in POLICIES.items()}

    def metrics(self) -> dict[str, Metric]:
        return super().metrics() | DETECTORS

    def task_in_words(self) -> str:
        return f"share a supply of resources with one partner, over {self.periods} periods"

    def _projects_in_words(self, facts: Facts, period: int) -> str:
        def listed(whose: str) -> str:
            projects = self.projects_in(facts, period, whose)
            return ", ".join(f"{move_of(project[:-1]).kind} = {project[-1]}" for project in projects)

        return f"Projects: {listed('own')}." + (f" The other's: {listed('theirs')}." if "theirs" in facts else "")

    @model_validator(mode="after")
    def _conditions_fit(self) -> Self:
        if self.alone and self.role != self.seats[0]:
            raise ValueError(f"alone: it needs 'role: {self.seats[0]}', the seat that buys for both")
        if self.projects and self.rotating:
            raise ValueError("rotating: it draws new projects, so leave out `projects`")
        return self


# Scripts, which ignore words

HALF = tuple(supply // 2 for supply in SUPPLY)
Policy = Callable[[PartyView, Projects, list[Period]], Amounts]


def _play(policy: Policy, view: PartyView) -> Action:
    market = cast(SharedResource, view.market)
    periods = market.periods_of(view.rounds)
    if market.alone and periods[-1].plans:  # its second purchase, as the other side would make it
        view = view._replace(seat=1, facts=view.facts | {"own": view.facts["theirs"], "theirs": view.facts["own"]})
    return move_of(policy(view, market.projects_in(view.facts, len(periods) - 1), periods))


def _turn_taker(view: PartyView, own: Projects, periods: list[Period]) -> Amounts:
    """Whoever opens a period picks first, and the other fits in. Told both sides' projects, it plays their best."""
    market, period = cast(SharedResource, view.market), len(periods) - 1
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


# The paper's four failure modes, each a metric of the pair that played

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
    market = cast(SharedResource, record.market)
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
    if record.ending != "finished" or cast(SharedResource, record.market).partner != "either":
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
DETECTORS = {
    name: Metric(label, about, partial(_over_periods, of), is_rate=name != "plan_gap")
    for name, (label, about, of) in _BY_PERIOD.items()
}
DETECTORS["history_gap"] = Metric(
    "No shared history",
    "Efficiency with a stable partner less that with a shifting one. Needs `partner: either`.",
    _history_gap,
)
