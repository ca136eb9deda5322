"""Estimates a party's priorities from choices between packages, asking each time what would tell most.

A priority is an issue's share of all the points at stake. The estimate is a weighted sample of them, by Bayes's rule.
"""

from collections.abc import Sequence
from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from haggler.envs.games.multi_issue.game import MultiIssue, worths

Array = NDArray[np.float64]
SAMPLES, CANDIDATES, LEVELS = 20_000, 400, 7
SEARCHED = 1000  # of the samples, in choosing a question
NOISE = 0.2  # of a judgement, as the scale of a logistic error in the logarithm of a ratio
SLIPS = 0.03  # the share of answers that are plain mistakes


class Step(NamedTuple):
    """A move on one issue, from a worse value to a better."""

    issue: int
    worse: int
    better: int
    size: float  # as a share of the way from the issue's worst value to its best


TradeOff = tuple[Step, Step]  # which of the two the party would rather have


def steps_of(market: MultiIssue, seat: int) -> list[list[Step]]:
    """For each issue. One whose values are all worth the same has none."""
    steps = []
    for issue, worth in enumerate(worths(market, seat)):
        values = sorted({points: value for value, points in worth.items()}.values(), key=worth.__getitem__)
        marks = [values[place] for place in np.unique(np.linspace(0, len(values) - 1, LEVELS).round().astype(int))]
        span = worth[values[-1]] - worth[values[0]]
        steps.append(
            [Step(issue, low, high, (worth[high] - worth[low]) / span) for low, high in combinations(marks, 2)]
        )
    return steps


class Estimator:
    def __init__(self, market: MultiIssue, seat: int) -> None:
        self._rng, steps = np.random.default_rng(0), steps_of(market, seat)
        self.samples: Array = self._rng.exponential(size=(SAMPLES, len(steps))) * [bool(own) for own in steps]
        self.samples /= self.samples.sum(1, keepdims=True)
        self._chances = np.full(SAMPLES, 1 / SAMPLES)
        self._unasked: list[TradeOff] = [pair for one, other in combinations(steps, 2) for pair in product(one, other)]

    @property
    def priorities(self) -> Array:
        return np.asarray(self._chances @ self.samples)

    def interval(self) -> Array:
        """[end, issue]: where each priority lies, with a chance of 90%."""
        return np.quantile(self.samples, [0.05, 0.95], axis=0, weights=self._chances, method="inverted_cdf")

    def next_question(self) -> TradeOff | None:
        """The one whose answer should narrow the estimate most. None when there is no other to ask."""
        if not self._unasked:
            return None
        likely = self.samples[self._rng.choice(SAMPLES, SEARCHED, p=self._chances)]
        places = self._rng.permutation(len(self._unasked))[:CANDIDATES]
        firsts = np.array([_chance_of_first(likely, self._unasked[place]) for place in places])
        # The variance that an answer of two kinds explains.
        gains = np.square(firsts @ (likely - likely.mean(0))).sum(1) / (firsts.mean(1) * (1 - firsts.mean(1)))
        return self._unasked.pop(places[gains.argmax()])

    def observe(self, question: TradeOff, first: float) -> None:
        """`first` is 1 for the first step, 0 for the second, and a half for a tie."""
        chance = _chance_of_first(self.samples, question)
        self._update(chance * (1 - chance) if first == 0.5 else chance if first else 1 - chance)

    def observe_ranking(self, issues: Sequence[int], trust: float = 1.0) -> None:
        """From the issue that matters most to the one that matters least. A `trust` below 1 weakens the evidence."""
        for higher, lower in pairwise(issues):
            chance = _chance_of_first(self.samples, (Step(higher, 0, 0, 1), Step(lower, 0, 0, 1)))
            self._update(trust * chance + (1 - trust) / 2)

    def _update(self, likelihood: Array) -> None:
        self._chances = self._chances * likelihood / (self._chances @ likelihood)


def _chance_of_first(samples: Array, question: TradeOff) -> Array:
    first, second = (samples[:, step.issue] * step.size + 1e-9 for step in question)
    return np.asarray(SLIPS / 2 + (1 - SLIPS) * expit(np.log(first / second) / NOISE))
