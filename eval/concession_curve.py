"""The curve that Shah et al. (arXiv 2512.13063) fit to one side's offers, and the two figures read from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import least_squares

MIN_OFFERS = 4  # one for each parameter
# A straight line sends `a` to 0 and a single step to infinity. At these ends the offers can no longer tell.
STEEPNESS = (0.01, 5.0)
BENDS_APART = 1.32  # in units of 1 / a


class Curve(NamedTuple):
    """y = d + b tanh(a x - c), where x counts offers from 0. The sign is all in `b`."""

    a: float
    b: float
    c: float
    d: float
    offers: int
    explained: float  # the share of the offers' variance

    def at(self, x: ArrayLike) -> NDArray[np.float64]:
        return np.asarray(self.d + self.b * np.tanh(self.a * np.asarray(x) - self.c))

    @property
    def burstiness(self) -> float:
        """The fastest change from one offer to the next, on the curve."""
        return abs(self.a * self.b)

    @property
    def rigidity(self) -> float:
        """Near 1 where all of the change falls in a short part of the game."""
        return max(0.0, 1 - BENDS_APART / (self.a * self.offers))


def fit_curve(offers: Sequence[float]) -> Curve | None:
    """By least squares. None with too few offers, or with equal ones, which fit any `a`."""
    y, x = np.asarray(offers, float), np.arange(len(offers))
    if len(y) < MIN_OFFERS or np.ptp(y) < 1e-9:
        return None
    centred = (y - y.mean()) / y.std()

    def misses(a: ArrayLike, middle: ArrayLike) -> NDArray[np.float64]:
        """`b` and `d` are linear, so only the other two are searched."""
        shape = np.tanh(np.asarray(a)[..., None] * (x - np.asarray(middle)[..., None]))
        shape -= shape.mean(-1, keepdims=True)
        return np.asarray(centred - shape * ((shape @ centred) / (shape**2).sum(-1))[..., None])

    # The steepest point stays within one offer of the game. Further out, a gentle tail would imply a huge burst.
    low, high = (STEEPNESS[0], -1), (STEEPNESS[1], len(y))
    grid = np.meshgrid(np.geomspace(*STEEPNESS, 25), np.linspace(low[1], high[1], 2 * len(y) + 3))
    best = np.argmin((misses(*grid) ** 2).sum(-1))
    start = np.clip([axis.flat[best] for axis in grid], low, high)
    fit = least_squares(lambda point: misses(*point), start, bounds=(low, high))
    a, middle = map(float, fit.x)
    b, d = map(float, np.polyfit(np.tanh(a * (x - middle)), y, 1))
    return Curve(a, b, a * middle, d, len(y), float(1 - np.mean(fit.fun**2)))
