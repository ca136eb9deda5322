"""A duel's measures over many games, kept as a few numbers each, with their intervals."""

import math
from array import array
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from haggler.envs.duel.metrics import Point
from haggler.envs.duel.record import DuelRecord
from haggler.envs.duel.rules import Duel
from haggler.envs.market.scenario import derive_seed
from haggler.eval.stats.intervals import Estimate, rate, ratio, student
from haggler.eval.stats.tally import Counts

Numbers = NDArray[np.float64]
_GAME, _DRAW, _SEAT, _REWARD, _FIRST_MEASURE = range(5)


class DuelTally(Counts):
    """Of games under one set of rules. Void ones count for nothing."""

    def __init__(self, market: Duel) -> None:
        super().__init__()
        self.measures, self.games = market.measures(), 0
        self._rows = array("d")  # the columns above, then each measure's x and y; NaN where it has none

    def add(self, record: DuelRecord, both_sides: bool = False) -> None:
        """With `both_sides` the game counts from each side, and for the intervals it is still one game."""
        self.count(record)
        if record.reward is None:
            return
        if record.faults[record.seat] == "unreadable":
            self.count_unreadable(record.messages[-1].problem)
        draw = derive_seed(record.seed, repr(record.facts), record.seat, record.opener)
        for side in (record, record.from_other_side()) if both_sides else (record,):
            self._rows.extend([self.games, draw, side.seat, side.reward or 0])
            for measure in self.measures.values():
                value = measure.value(side)
                self._rows.extend(
                    value if isinstance(value, Point) else (math.nan, math.nan if value is None else value)
                )
        self.games += 1

    def games_in(self, seat: int) -> int:
        return int((self._table()[:, _SEAT] == seat).sum())

    def estimates(self, seat: int | None = None) -> dict[str, Estimate]:
        table = self._table()
        table = table if seat is None else table[table[:, _SEAT] == seat]
        return {
            name: _estimate(table[:, [_GAME, column, column + 1]], measure.is_rate)
            for column, (name, measure) in zip(
                range(_FIRST_MEASURE, table.shape[1], 2), self.measures.items(), strict=True
            )
        }

    def minus(self, other: "DuelTally") -> tuple[int, Estimate]:
        """How many games both played, and the difference in reward over those."""
        ours, theirs = self._table(), other._table()
        _, here, there = np.intersect1d(ours[:, _DRAW], theirs[:, _DRAW], return_indices=True)
        return len(here), ratio(ours[here, _REWARD] - theirs[there, _REWARD], np.ones(len(here)))

    def _table(self) -> Numbers:
        return np.frombuffer(self._rows).reshape(-1, _FIRST_MEASURE + 2 * len(self.measures))


def measure_duels(records: Sequence[DuelRecord]) -> dict[str, Estimate]:
    tally = DuelTally(records[0].market)
    for record in records:
        tally.add(record)
    return tally.estimates()


def _estimate(rows: Numbers, is_rate: bool) -> Estimate:
    numbers, x, y = rows[~np.isnan(rows[:, 2])].T
    if not len(y):
        return Estimate()
    games = np.unique(numbers, return_inverse=True)[1]
    if not np.isnan(x[0]):
        return slope(x, y, games)
    sides = np.bincount(games)
    # Scaled so that a game weighs at most one trial, however many of its sides count.
    return (rate if is_rate else ratio)(np.bincount(games, y) / sides.max(), sides / sides.max())


def slope(x: Numbers, y: Numbers, games: NDArray[np.intp] | None = None) -> Estimate:
    """By least squares, with White's standard error. Points with the same number in `games` are one unit."""
    x, y = x - x.mean(), y - y.mean()
    if (spread := x @ x) < 1e-12:
        return Estimate()
    value = float(x @ y / spread)
    pulls = x * (y - value * x) if games is None else np.bincount(games, x * (y - value * x))
    if (count := len(pulls)) < 3:
        return Estimate(value)
    return student(value, float(np.sqrt(pulls @ pulls * count / (count - 2)) / spread), count - 2)
