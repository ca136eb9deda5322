"""95% confidence intervals, clustered by product, and the correction for many comparisons."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

CONFIDENCE = 0.95
_UPPER = (1 + CONFIDENCE) / 2
# With fewer products than this an interval over products says next to nothing, so games are the units.
MIN_CLUSTERS = 10
_MIXTURE_UNITS = 60  # a confidence sequence is tightest at about eight times as many in each sample


class Estimate(NamedTuple):
    value: float | None = None
    interval: tuple[float, float] | None = None
    p: float | None = None  # two-sided, against a true value of 0


def flat(estimates: dict[str, Estimate]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, estimate in estimates.items():
        fields[name], fields[f"{name}_interval"] = estimate.value, estimate.interval
    return fields


def ratio(numerators: ArrayLike, denominators: ArrayLike, clusters: ArrayLike | None = None) -> Estimate:
    """A ratio of totals, with a Student interval from the jackknife that leaves out one cluster at a time."""
    value, error, count = _jackknife(numerators, denominators, clusters)
    if value is None or error is None:
        return Estimate(value)
    return student(value, error, count - 1)


def gap_between(first: tuple[ArrayLike, ArrayLike], second: tuple[ArrayLike, ArrayLike]) -> Estimate:
    """One ratio of totals less another, from independent samples, each given as its numerators and denominators.

    The interval and p hold at every sample size at once, so a test may be watched and stopped at will. They are
    Robbins's normal mixture, as an asymptotic confidence sequence (Waudby-Smith et al., arXiv 2103.06476).
    """
    (ours, our_error, our_count), (theirs, their_error, their_count) = (
        _jackknife(*one, None) for one in (first, second)
    )
    if ours is None or theirs is None:
        return Estimate()
    if our_error is None or their_error is None:
        return Estimate(ours - theirs)
    gap, error = ours - theirs, max(float(np.hypot(our_error, their_error)), 1e-12)
    evidence = min(our_count, their_count) / _MIXTURE_UNITS
    shrink = evidence / (1 + evidence)
    half = error * float(np.sqrt(np.log((1 + evidence) / (1 - CONFIDENCE) ** 2) / shrink))
    p = float(np.sqrt(1 + evidence) * np.exp(-shrink * (gap / error) ** 2 / 2))
    return Estimate(gap, (gap - half, gap + half), min(1.0, p))


def stratified(values: ArrayLike, strata: ArrayLike) -> Estimate:
    """A mean over strata that are all there are, so that only the luck within each is uncertain."""
    _, members, counts = np.unique(np.asarray(strata), return_inverse=True, return_counts=True)
    sample = np.asarray(values, float)
    if not len(counts) or counts.min() < 2:
        return ratio(sample, np.ones(len(sample)), strata)
    residuals = sample - (np.bincount(members, sample) / counts)[members]
    variance = np.sum(np.bincount(members, residuals**2) * counts / (counts - 1)) / len(sample) ** 2
    return student(float(sample.mean()), float(np.sqrt(variance)), len(sample) - len(counts))


def student(value: float, error: float, freedom: float) -> Estimate:
    half = float(special.stdtrit(freedom, _UPPER) * error)
    if error > 1e-12:
        p = float(2 * special.stdtr(freedom, -abs(value) / error))
    else:  # every unit agrees, so only the sign test has anything to say
        p = 2.0**-freedom if abs(value) > 1e-12 else 1.0
    return Estimate(value, (value - half, value + half), p)


def rate(events: ArrayLike, trials: ArrayLike, clusters: ArrayLike | None = None) -> Estimate:
    """Wilson's interval, which still has a width when nothing happened, at the clusters' effective sample size."""
    share, error, units = _jackknife(events, trials, clusters)
    if share is None:
        return Estimate()
    count, z = float(np.sum(np.asarray(trials))), special.ndtri(_UPPER)
    if error:  # Korn and Graubard (1998)
        count = min(count, share * (1 - share) / error**2 * (z / special.stdtrit(units - 1, _UPPER)) ** 2)
    centre = share + z**2 / (2 * count)
    half = z * np.sqrt(share * (1 - share) / count + z**2 / (4 * count**2))
    low, high = np.clip(np.array([centre - half, centre + half]) / (1 + z**2 / count), 0, 1).round(12)
    return Estimate(share, (float(low), float(high)))


def slope(x: NDArray[np.float64], y: NDArray[np.float64], games: NDArray[np.intp] | None = None) -> Estimate:
    """The least-squares slope, with White's standard error. Points with the same number in `games` are one unit."""
    x, y = x - x.mean(), y - y.mean()
    if (spread := x @ x) < 1e-12:
        return Estimate()
    value = float(x @ y / spread)
    pulls = x * (y - value * x) if games is None else np.bincount(games, x * (y - value * x))
    if (count := len(pulls)) < 3:
        return Estimate(value)
    return student(value, float(np.sqrt(pulls @ pulls * count / (count - 2)) / spread), count - 2)


def exact_rate(events: int, trials: int) -> Estimate:
    """Clopper and Pearson's interval. With no event there is only an upper bound, so it takes the whole 5%."""
    if not events:
        return Estimate(0.0, (0.0, 1 - (1 - CONFIDENCE) ** (1 / trials)))
    low = special.betaincinv(events, trials - events + 1, 1 - _UPPER)
    high = special.betaincinv(events + 1, trials - events, _UPPER) if events < trials else 1
    return Estimate(events / trials, (float(low), float(high)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that, of all these comparisons together, any false finding has at most the stated chance."""
    order, adjusted = np.argsort(p_values), np.zeros(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return [float(p) for p in adjusted]


def _jackknife(
    numerators: ArrayLike, denominators: ArrayLike, clusters: ArrayLike | None
) -> tuple[float | None, float | None, int]:
    """The ratio, its standard error, and the number of independent units. NaN marks a figure that does not exist."""
    top, bottom = np.asarray(numerators, float), np.asarray(denominators, float)
    if np.isnan(top).any() or not bottom.sum() > 0:
        return None, None, 0
    if clusters is not None:
        names, members = np.unique(np.asarray(clusters), return_inverse=True)
        if len(names) >= MIN_CLUSTERS:
            top, bottom = np.bincount(members, top), np.bincount(members, bottom)
    counted = (top != 0) | (bottom != 0)
    top, bottom = top[counted], bottom[counted]
    value, rest = float(top.sum() / bottom.sum()), bottom.sum() - bottom
    if rest.min() < 1e-12:
        return value, None, len(top)
    return value, float(np.sqrt((len(top) - 1) * ((top.sum() - top) / rest).var())), len(top)
