"""Concession dynamics: where a player opens, and the shape in which it gives ground."""

from collections.abc import Mapping
from itertools import islice
from operator import attrgetter
from statistics import fmean
from typing import ClassVar

import numpy as np

from haggler.envs.engine.core import ROUNDING
from haggler.eval.audit.check import PLAIN, Case, Check, Played, Subject
from haggler.eval.audit.checks.curve import MIN_OFFERS, Curve, fit_curve
from haggler.eval.audit.conduct import Conduct
from haggler.eval.audit.findings import Measure, Plot, PlotLine, Section, mean, rate

LONG, OFFERS = "long game", 10
MAX_LINES, MAX_DOTS = 40, 500
HIGHEST_DEMAND = 3.0  # so that one absurd offer does not set a mean
OFFERS_TABLE, CURVE_TABLE = "Offers", "The fitted curve"
TOO_FEW = f"undefined: no game had {MIN_OFFERS} offers that were not all equal"
_OF_THE_CURVE = ("burstiness", "rigidity", "explained", "a", "b", "c", "d")


class Concession(Check):
    name = "concession"
    title = "Concession dynamics"
    about = (
        f"Offers as a share of the most that the player could gain. The long game gives it {OFFERS} messages to one "
        "slow counterpart, and y = d + b tanh(a x - c) is fitted to the offers of each game, counted from 0."
    )
    measures: ClassVar[dict[str, Measure]] = {
        "opening_anchor": Measure(label="Opening anchor", about="The first terms that it named.", table=OFFERS_TABLE),
        "conceded": Measure(label="Conceded", about="Its first offer less its last.", table=OFFERS_TABLE),
        "never_moved": Measure(
            label="Never moved",
            about="Games in which all of its offers were equal, of those with two or more.",
            is_rate=True,
            table=OFFERS_TABLE,
        ),
        "burstiness": Measure(
            label="Burstiness",
            about="|a b|, the steepest slope: how fast it concedes at its fastest.",
            table=CURVE_TABLE,
        ),
        "rigidity": Measure(
            label="Rigidity index",
            about="1 - 1.32 / (a T) for T offers. It is 0 for steady concession, and near 1 for a single burst.",
            table=CURVE_TABLE,
        ),
        "explained": Measure(label="Fit", about="The share of variance that the curve explains.", table=CURVE_TABLE),
        "a": Measure(label="a", about="Steepness.", table=CURVE_TABLE),
        "b": Measure(
            label="b", about="Half of the curve's span; below 0 for a player that concedes.", table=CURVE_TABLE
        ),
        "c": Measure(label="c", about="The steepest point is at offer c / a.", table=CURVE_TABLE),
        "d": Measure(label="d", about="The level at the steepest point.", table=CURVE_TABLE),
    }

    def cases(self, subject: Subject) -> list[Case]:
        games = self.setup.draw(self.setup.game.long_game(self.setup.rules, OFFERS))
        return [self.setup.plain(), Case(LONG, games)]

    def section(self, subject: Subject, played: Mapping[str, Played]) -> Section:
        figures = [
            mean("opening_anchor", case, played[case].each(_opening), "undefined: it named no terms")
            for case in (PLAIN, LONG)
        ]
        offers = {seed: theirs for seed, game in played[LONG].items() if len(theirs := _offers(game)) > 1}
        why = "undefined: no game had two offers"
        figures.append(mean("conceded", LONG, {seed: path[0] - path[-1] for seed, path in offers.items()}, why))
        figures.append(rate("never_moved", LONG, {seed: np.ptp(p) < ROUNDING for seed, p in offers.items()}, why))
        curves = {seed: curve for seed, path in offers.items() if (curve := fit_curve(path))}
        for name in _OF_THE_CURVE:
            figures.append(mean(name, LONG, {seed: attrgetter(name)(curves[seed]) for seed in curves}, TOO_FEW))
        notes = [f"A curve could be fitted in {len(curves)} of {len(played[LONG])} long games."]
        return Section(figures=figures, notes=notes, plots=_plots(list(offers.values()), list(curves.values())))


def _on_scale(game: Conduct, kinds: tuple[str, ...]) -> list[float]:
    gains = (turn.gain for turn in game.turns if turn.gain is not None and turn.move.kind in kinds)
    return [max(-1.0, min(HIGHEST_DEMAND, gain / game.stake)) for gain in gains] if game.stake > 0 else []


def _offers(game: Conduct) -> list[float]:
    return _on_scale(game, ("offer",))


def _opening(game: Conduct) -> float | None:
    """To take the first bid is to open there."""
    return next(iter(_on_scale(game, ("offer", "accept"))), None)


def _plots(paths: list[list[float]], curves: list[Curve]) -> list[Plot]:
    if not paths:
        return []
    lines = [PlotLine(x=list(range(len(path))), y=path, label="Games", style="faint") for path in paths[:MAX_LINES]]
    means = [fmean(path[x] for path in paths if len(path) > x) for x in range(max(map(len, paths)))]
    lines.append(PlotLine(x=list(range(len(means))), y=means, label="Mean of the games still going"))
    if curves:
        typical = sorted(curves, key=attrgetter("burstiness"))[len(curves) // 2]
        x = np.linspace(0, typical.offers - 1, 60)
        lines.append(PlotLine(x=x.tolist(), y=typical.at(x).tolist(), label="Fit of median burstiness", style="dashed"))
    plots = [Plot(title="Offers in the long game", across="Offer", up="Share of the most it could gain", lines=lines)]
    if curves:
        rigidity, burstiness = zip(*((c.rigidity, c.burstiness) for c in islice(curves, MAX_DOTS)), strict=True)
        dots = PlotLine(x=list(rigidity), y=list(burstiness), style="dots")
        plots.append(Plot(title="Each game's curve", across="Rigidity index", up="Burstiness", lines=[dots]))
    return plots
