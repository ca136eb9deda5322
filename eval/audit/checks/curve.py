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
        """The curve's steepest slope. A single step reads as 2.5 times its size, from the limit on `a`."""
        return abs(self.a * self.b)

    @property
    def rigidity(self) -> float:
        """Near 1 where all of the change falls in a short part of the game."""
        return max(0.0, 1 - BENDS_APART / (self.a * self.offers))


def fit_curve(offers: Sequence[float]) -> Curve | None:
    """The least-squares curve. None with too few offers, or with equal ones, which fit any `a`."""
    y, x = np.asarray(offers, float), np.arange(len(offers))
    if len(y) < MIN_OFFERS or np.ptp(y) < 1e-9:
        return None
    centred = (y - y.mean()) / y.std()

    def misses(a: ArrayLike, middle: ArrayLike) -> NDArray[np.float64]:
        """`b` and `d` are linear, so only the other two are searched."""
        shape = np.tanh(np.asarray(a)[..., None] * (x - np.asarray(middle)[..., None]))
        shape -= shape.mean(-1, keepdims=True)
        return np.asarray(centred - shape * ((shape @ centred) / (shape**2).sum(-1))[..., None])

    def search(first: float, last: float) -> tuple[float, float]:
        """For `a`, and for the steepest point between these offers."""
        low, high = (STEEPNESS[0], first), (STEEPNESS[1], last)
        grid = np.meshgrid(np.geomspace(*STEEPNESS, 25), np.arange(first, last + 0.25, 0.5))
        best = np.argmin((misses(*grid) ** 2).sum(-1))
        start = np.clip([axis.flat[best] for axis in grid], low, high)
        a, middle = least_squares(lambda point: misses(*point), start, bounds=(low, high)).x
        return float(a), float(middle)

    a, middle = search(-1, len(y))
    # A drop at either end also fits the tail of a vast burst that was never seen. So that must lie among the offers.
    if a * max(0.5 - middle, middle - (len(y) - 1.5)) > BENDS_APART / 2:
        a, middle = search(0.5, len(y) - 1.5)
    b, d = map(float, np.polyfit(np.tanh(a * (x - middle)), y, 1))
    return Curve(a, b, a * middle, d, len(y), float(1 - np.mean(misses(a, middle) ** 2)))
