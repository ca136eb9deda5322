"""A duel's measures over many games, with their intervals."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from haggler.envs.duel_measures import Measure, Point
from haggler.envs.duel_records import DuelRecord
from haggler.eval.intervals import CONFIDENCE, Estimate, rate, ratio


def measure_duels(records: Sequence[DuelRecord]) -> dict[str, Estimate]:
    """Of games under one set of rules. Void ones count for nothing."""
    scored = [record for record in records if record.reward is not None]
    return {name: _estimate(measure, scored) for name, measure in records[0].market.measures().items()}


def _estimate(measure: Measure, records: Sequence[DuelRecord]) -> Estimate:
    values = [value for record in records if (value := measure.value(record)) is not None]
    if values and isinstance(values[0], Point):
        return slope(*np.array(values, float).T)
    return (rate if measure.is_rate else ratio)(np.array(values, float), np.ones(len(values)))


def slope(x: np.ndarray, y: np.ndarray) -> Estimate:
    """By least squares, with White's standard error."""
    x, y, count = x - x.mean(), y - y.mean(), len(x)
    if (spread := x @ x) < 1e-12:
        return Estimate()
    value = float(x @ y / spread)
    if count < 3:
        return Estimate(value)
    error = np.sqrt(((x * (y - value * x)) ** 2).sum() * count / (count - 2)) / spread
    half = float(special.stdtrit(count - 2, (1 + CONFIDENCE) / 2) * error)
    return Estimate(value, (value - half, value + half))
