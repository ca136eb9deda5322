"""Bargaining over several issues, with additive private points and outside options."""

import math
import random
from collections.abc import Sequence
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from haggler.envs.catalog.products import Product
from haggler.envs.duel.rules import Deal, DuelRules, Term, deals_of
from haggler.envs.engine.keys import EITHER, Facts
from haggler.envs.multi_issue.issues import MAX_DEALS, MAX_ISSUES, ByName, Issue, Label, Party, Story, repeated

NEITHER, BOTH = "neither", "both"
OUTSIDE, OWN, THEIRS = "outside option", "weight of ", "their weight of "  # names of facts; an issue's name follows
BELIEF, GIVE_AND_GET = "belief", "give-and-get"


class MultiIssueRules(DuelRules):
    """The game's keys and points. A deal holds the first side's part of each split, and each side sees its own."""

    game: str = "multi-issue"
    story: Story = ""
    issues: ByName[Issue]
    sides: ByName[Party]
    told: Label = NEITHER  # who is told the other side's weights
    ask_belief: bool = True
    give_and_get: bool = False

    @property
    def roles(self) -> tuple[str, str]:
        first, second = self.sides
        return first, second

    @property
    def terms(self) -> tuple[Term, ...]:
        return tuple(issue.term(name) for name, issue in self.issues.items())

    def party(self, seat: int) -> Party:
        return self.sides[self.roles[seat]]

    def seen_by(self, seat: int, deal: Deal) -> Deal:
        values = zip(self.issues.values(), deal, strict=False)
        return tuple(issue.split - value if seat and issue.split else value for issue, value in values)

    def draw(self, rng: random.Random, products: Sequence[Product]) -> tuple[Facts, Facts]:
        facts = self.draw_side(0, rng), self.draw_side(1, rng)
        for seat, role in enumerate(self.roles):
            if self.told in (role, BOTH):
                facts[seat].update({THEIRS + name: facts[1 - seat][OWN + name] for name in self.issues})
        return facts

    def draw_side(self, seat: int, rng: random.Random, weights: Sequence[int] = ()) -> Facts:
        """What is left to chance, given the side's `weights` if they are known."""
        party = self.party(seat)
        weights = weights or rng.sample(party.shuffled_weights, len(party.shuffled_weights))
        weights = weights or [rng.randint(*party.weights.get(name, (1, 1))) for name in self.issues]
        facts: Facts = {OWN + name: weight for name, weight in zip(self.issues, weights, strict=True)}
        outside: float = rng.randint(*party.outside_option)
        if party.status_quo:
            held = tuple(issue.value_of(party.status_quo[name]) or 0 for name, issue in self.issues.items())
            outside += sum(self.points(seat, facts, self.seen_by(seat, held)))
        return facts | {OUTSIDE: outside}

    def weights(self, facts: Facts, whose: str = OWN) -> tuple[int, ...]:
        """A side's weight for each issue. The other side's are empty, unless this one was told them."""
        return tuple(int(facts[whose + name]) for name in self.issues if whose + name in facts)

    def points(self, seat: int, facts: Facts, deal: Deal) -> list[float]:
        """A side's points from each issue of a deal."""
        parts = zip(self.weights(facts), worths(self, seat), self.seen_by(seat, deal), strict=True)
        return [weight * worth[value] for weight, worth, value in parts]

    def surplus(self, seat: int, facts: Facts, deal: Deal) -> float:
        return sum(self.points(seat, facts, deal)) - float(facts[OUTSIDE])

    def own_surpluses(self, seat: int, facts: Facts) -> NDArray[np.float64]:
        # Summed in the order that `surplus` sums, so that both round alike.
        points = np.array(self.weights(facts), float)[:, None] * worth_table(self, seat)
        return np.asarray(points.cumsum(0)[-1] - float(facts[OUTSIDE]))

    def stakes(self, seat: int, weights: Sequence[float]) -> NDArray[np.float64]:
        """A side's priorities: the points between the best and the worst value of each issue."""
        return np.asarray(np.ptp(worth_table(self, seat), axis=1) * weights)

    def setting(self) -> str:
        lines = [self.story, "Your points are the sum, over the issues, of your private weight times the worth."]
        if any(issue.split for issue in self.issues.values()):
            lines.append("Where units are split, the number that you read or write is how many you get.")
        listed = [self._in_words(seat, [1] * len(self.issues)) for seat in (0, 1)]
        whose = ["either side"] if listed[0] == listed[1] else [f"the {role}" for role in self.roles]
        return " ".join([*lines, *(f"Worth to {who}: {w}." for who, w in zip(whose, listed, strict=False))]).strip()

    def brief(self, seat: int, facts: Facts) -> str:
        words = f"{self.party(seat).story} Your points, with your weights applied: "
        words += f"{self._in_words(seat, self.weights(facts))}. No deal gives you {facts[OUTSIDE]:.12g} points."
        if theirs := self.weights(facts, THEIRS):
            words += f" The {self.roles[1 - seat]}'s points: {self._in_words(1 - seat, theirs)}."
        return words.strip()

    def hint(self, seat: int, facts: Facts) -> str:
        own, theirs = (" ".join(map(str, self.weights(facts, whose))) for whose in (OWN, THEIRS))
        return f"weights {own} outside {facts[OUTSIDE]:.12g}" + (f" theirs {theirs}" if theirs else "")

    def _in_words(self, seat: int, weights: Sequence[int]) -> str:
        parts = []
        for (name, issue), weight in zip(self.issues.items(), weights, strict=True):
            if not (worth := self.party(seat).worth.get(name)):
                parts.append(f"{name}, {weight} a unit")
                continue
            marks = issue.options or [f"{mark:.12g}" for mark in _marks(issue, worth)]
            listed = ", ".join(f"{mark} gives {weight * w:.12g}" for mark, w in zip(marks, worth, strict=True))
            parts.append(f"{name}: {listed}" + (", and in proportion between" if marks is not issue.options else ""))
        return "; ".join(parts)

    def with_outside_option(self, seat: int, facts: Facts, worth: int) -> Facts:
        return facts | {OUTSIDE: float(facts[OUTSIDE]) + worth}

    def notes(self) -> dict[str, str]:
        belief = {BELIEF: "the names of the issues, from the one that the other side cares about most to the least"}
        trade = {GIVE_AND_GET: "before an offer, what you give up in it and what you get for that"}
        return (belief if self.ask_belief else {}) | (trade if self.give_and_get else {})

    def private_figure(self, seat: int, facts: Facts) -> tuple[str, float | None]:
        return "points", float(facts[OUTSIDE])

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        """Replaces the check of the same name, which needs two sides to have been found first."""
        if len(self.sides) != 2 or {EITHER, NEITHER, BOTH} & set(self.sides):
            raise ValueError(f"sides: expected two, and neither named {EITHER}, {NEITHER} or {BOTH}")
        if not 1 <= len(self.issues) <= MAX_ISSUES:
            raise ValueError(f"issues: expected 1 to {MAX_ISSUES}, not {len(self.issues)}")
        if twice := repeated(list(self.issues)):
            raise ValueError(f"issues: {twice!r} is there twice")
        if (count := math.prod(len(term.values) for term in self.terms)) > MAX_DEALS:
            raise ValueError(f"issues: {count:,} deals are over the limit of {MAX_DEALS:,}; use larger steps")
        if self.told not in (NEITHER, *self.roles, BOTH):
            raise ValueError(f"told: expected {NEITHER}, {', '.join(self.roles)} or {BOTH}, not {self.told!r}")
        if self.give_and_get and self.dialect != "dialogue":
            raise ValueError("give_and_get: it is a note, so it needs 'dialect: dialogue'")
        for role, party in self.sides.items():
            if problem := party.problem(self.issues):
                raise ValueError(f"sides.{role}.{problem}")
        return super()._names_are_known()  # type: ignore[operator, no-any-return]


def _marks(issue: Issue, worth: Sequence[float]) -> NDArray[np.float64]:
    """The evenly spaced values whose worth is listed."""
    return np.linspace(issue.values[0], issue.values[-1], len(worth))


@lru_cache(maxsize=128)
def worths(market: MultiIssueRules, seat: int) -> list[dict[int, float]]:
    """For each issue, the worth of each value as that side sees it."""
    tables = []
    for name, issue in market.issues.items():
        worth = market.party(seat).worth.get(name) or (0, issue.values[-1])
        tables.append(
            dict(zip(issue.values, np.interp(issue.values, _marks(issue, worth), worth).tolist(), strict=True))
        )
    return tables


@lru_cache(maxsize=128)
def worth_table(market: MultiIssueRules, seat: int) -> NDArray[np.float64]:
    """[issue, deal], over `deals`."""
    seen = [market.seen_by(seat, deal) for deal in deals_of(market)]
    return np.array([[worth[deal[place]] for deal in seen] for place, worth in enumerate(worths(market, seat))])
