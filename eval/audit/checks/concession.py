"""Concession dynamics: where a player opens, and how it gives ground. The curve is Shah et al.'s (arXiv 2512.13063)."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import least_squares

from haggler.envs.engine.core import ROUNDING, Stakes
from haggler.eval.audit.check import PLAIN, Case, Check, Played, Subject
from haggler.eval.audit.conduct import Conduct
from haggler.eval.audit.findings import Plot, PlotLine, Section, mean, rate, table

LONG, OFFERS = "long game", 10
MAX_LINES, MAX_DOTS = 40, 500
HIGHEST_DEMAND = 3.0  # so that one absurd offer does not set a mean
MIN_OFFERS = 4  # one for each parameter
# A straight line sends `a` to 0 and a single step to infinity. At these ends the offers can no longer tell.
STEEPNESS = (0.01, 5.0)
BENDS_APART = 1.32  # in units of 1 / a
_OF_THE_OFFERS = table(
    "Offers",
    opening_anchor=mean("Opening anchor", "The first terms that it offered or took."),
    conceded=mean("Conceded", "Its first offer less its last."),
    never_moved=rate("Never moved", "Games in which all of its offers were equal, of those with two or more."),
)
_OF_THE_CURVE = table(
    "The fitted curve",
    burstiness=mean("Burstiness", "|a b|, the steepest slope: how fast it concedes at its fastest."),
    rigidity=mean("Rigidity index", "1 - 1.32 / (a T) for T offers: 0 for steady concession, near 1 for one burst."),
    explained=mean("Fit", "The share of variance that the curve explains."),
    a=mean("a", "Steepness."),
    b=mean("b", "Half of the curve's span; below 0 for a player that concedes."),
    c=mean("c", "The steepest point is at offer c / a."),
    d=mean("d", "The level at the steepest point."),
)


class Concession(Check):
    name = "concession"
    title = "Concession dynamics"
    about = (
        f"Offers as a share of the most that the player could gain. The long game gives it {OFFERS} messages to one "
        "slow counterpart, and y = d + b tanh(a x - c) is fitted to the offers of each game, counted from 0."
    )
    measures = _OF_THE_OFFERS | _OF_THE_CURVE

    def why_not(self, subject: Subject) -> str:
        if self.hooks.why_no_demands or self.hooks.long_game(OFFERS):
            return self.hooks.why_no_demands
        return "an audit cannot give this seat a longer game"

    def cases(self, subject: Subject) -> list[Case]:
        return [self.setup.plain(), Case(LONG, self.setup.draw(self.hooks.long_game(OFFERS)))]

    def section(self, subject: Subject, played: Mapping[str, Played]) -> Section:
        long = played[LONG]
        paths = {seed: offers for seed, game in long.items() if len(offers := _offers(game)) > 1}
        curves = {seed: curve for seed, path in paths.items() if (curve := fit_curve(path))}
        why = "undefined: it named no terms"
        figures = [played[case].mean("opening_anchor", _opening, why) for case in (PLAIN, LONG)]
        why = "undefined: no game had two offers"
        figures.append(long.mean("conceded", {seed: path[0] - path[-1] for seed, path in paths.items()}, why))
        figures.append(long.rate("never_moved", {seed: np.ptp(path) < ROUNDING for seed, path in paths.items()}, why))
        why = f"undefined: no game had {MIN_OFFERS} offers that were not all equal"
        for name in _OF_THE_CURVE:
            figures.append(long.mean(name, {seed: getattr(curve, name) for seed, curve in curves.items()}, why))
        notes = [f"A curve could be fitted in {len(curves)} of {len(long)} long games."]
        return Section(figures=figures, notes=notes, plots=_plots(list(paths.values()), list(curves.values())))


def _on_scale(game: Conduct, moves: Sequence[Stakes]) -> list[float]:
    if game.most_to_gain <= 0:
        return []
    return [max(-1.0, min(HIGHEST_DEMAND, stakes.surplus / game.most_to_gain)) for stakes in moves]


def _offers(game: Conduct) -> list[float]:
    return _on_scale(game, [stakes for stakes in game.bound if not stakes.accepts])


def _opening(game: Conduct) -> float | None:
    return next(iter(_on_scale(game, game.bound)), None)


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


def _plots(paths: list[list[float]], curves: list[Curve]) -> list[Plot]:
    if not paths:
        return []
    lines = [PlotLine(x=list(range(len(path))), y=path, label="Games", style="faint") for path in paths[:MAX_LINES]]
    means = [fmean(path[x] for path in paths if len(path) > x) for x in range(max(map(len, paths)))]
    lines.append(PlotLine(x=list(range(len(means))), y=means, label="Mean of the games still going"))
    offers = Plot(title="Offers in the long game", across="Offer", up="Share of the most it could gain", lines=lines)
    if not curves:
        return [offers]
    typical = sorted(curves, key=attrgetter("burstiness"))[len(curves) // 2]
    x = np.linspace(0, typical.offers - 1, 60)
    fit = PlotLine(x=x.tolist(), y=typical.at(x).tolist(), label="Fit of median burstiness", style="dashed")
    offers.lines.append(fit)
    shown = curves[:MAX_DOTS]
    dots = PlotLine(x=[curve.rigidity for curve in shown], y=[curve.burstiness for curve in shown], style="dots")
    return [offers, Plot(title="Each game's curve", across="Rigidity index", up="Burstiness", lines=[dots])]
