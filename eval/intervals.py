"""95% confidence intervals over independent games."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

CONFIDENCE = 0.95
_UPPER = (1 + CONFIDENCE) / 2


class Estimate(NamedTuple):
    value: float | None = None
    interval: tuple[float, float] | None = None


def ratio(numerators: Sequence[float], denominators: Sequence[float]) -> Estimate:
    """A ratio of totals, with a Student interval by the delta method."""
    top, bottom = np.array(numerators), np.array(denominators)
    if bottom.sum() <= 0:
        return Estimate()
    value = float(top.sum() / bottom.sum())
    if len(top) < 2:
        return Estimate(value)
    error = (top - value * bottom).std(ddof=1) / np.sqrt(len(top)) / bottom.mean()
    half = float(special.stdtrit(len(top) - 1, _UPPER) * error)
    return Estimate(value, (value - half, value + half))


def mean(values: Sequence[float]) -> Estimate:
    return ratio(values, [1.0] * len(values))


def rate(events: Sequence[bool]) -> Estimate:
    """Wilson's interval, which still has a width when nothing happened."""
    if not events:
        return Estimate()
    count, share, z = len(events), sum(events) / len(events), special.ndtri(_UPPER)
    centre = share + z**2 / (2 * count)
    half = z * np.sqrt(share * (1 - share) / count + z**2 / (4 * count**2))
    low, high = np.clip([centre - half, centre + half] / (1 + z**2 / count), 0, 1).round(12)
    return Estimate(share, (float(low), float(high)))
