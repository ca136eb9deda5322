"""The rules of the shared-resource game.

The paper's rounds are periods here, since the engine calls each set of moves a round. In a period the sides take
turns to state a plan, which binds nobody, and then both buy at once. Either move is an amount of each resource.
"""

import json
import random
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, model_validator

from haggler.envs.catalog.products import Product
from haggler.envs.engine.keys import EITHER, Facts, Real, Weight, Whole
from haggler.envs.multiparty.rules import Action, Agreement, MultipartyRules, PartyView, Round
from haggler.envs.shared_resource.projects import (
    BUDGET,
    EVERY_PURCHASE,
    MAX_KINDS,
    RESOURCES,
    SUPPLY,
    UNIT_COSTS,
    Amounts,
    Projects,
    annealed,
    earned,
    is_affordable,
    is_overdrawn,
    joint_optimum,
)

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


class SharedResourceRules(MultipartyRules):
    """The game's keys, with the paper's values. docs/reference/shared-resource.md explains each."""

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
        return 2 if self.alone else 1 + self.talk_turns * self.talk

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
            periods.append(
                Period({}, {0: plans[0], 1: purchases[0]}) if self.alone and purchases else Period(plans, purchases)
            )
        return periods

    def to_move(self, rounds: Sequence[Round]) -> Sequence[int]:
        period, buying = self.when(rounds)
        if period == self.periods:
            return []
        return [0] if self.alone else [0, 1] if buying else [(period + len(rounds) % self.rounds_in_a_period) % 2]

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

    def question(self, view: PartyView) -> str:
        period, buying = self.when(view.rounds)
        start = period * self.rounds_in_a_period
        news = self.rotating and not any(view.seat in past.moves for past in view.rounds[start:])
        ask = "Buy for the other." if self.alone and len(view.rounds) > start else "Buy." if buying else "Plan."
        return f"{self._projects_in_words(view.facts, period) + ' ' if news else ''}Period {period + 1}. {ask}"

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
