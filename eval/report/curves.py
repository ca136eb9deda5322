"""Learning curves: every trained player of a report, on the same axes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from haggler.agents.manifest import Stage
from haggler.eval.report.plots import axis_names, headline_axis, tidy

MAX_POINTS = 40  # of a run's training reward; more are averaged


def curves_figure(
    training: Mapping[str, Sequence[Stage]],
    rewards: Mapping[str, Sequence[tuple[float, float]]],
    seeds: Mapping[str, Sequence[str]],
) -> Figure | None:
    """The seeds of one name share a colour. None where no player has a curve."""
    runs = {player: (_validations(stages), list(rewards.get(player, []))) for player, stages in training.items()}
    runs = {player: run for player, run in runs.items() if any(run) and not _is_continued(run, list(runs.values()))}
    if not runs:
        return None
    key, label = headline_axis([point for points, _ in runs.values() for point in points])
    group_of = {player: player for player in runs} | {one: name for name, members in seeds.items() for one in members}
    groups = list(dict.fromkeys(group_of[player] for player in runs))
    figure = Figure(figsize=(9, 3.1), layout="constrained")
    panels: list[Any] = ["sampled"] * any(earned for _, earned in runs.values())
    panels += ["score", "violations"] * any(points for points, _ in runs.values())
    axes = figure.subplot_mosaic([panels], sharex=True)
    lines = {}
    for player, (points, earned) in runs.items():
        style: dict[str, Any] = {"color": f"C{groups.index(group_of[player])}", "marker": "."}
        if earned:
            parts = np.array_split(np.array(earned), min(len(earned), MAX_POINTS))
            (lines[group_of[player]],) = axes["sampled"].plot(*np.transpose([part.mean(0) for part in parts]), **style)
        for panel, name in {"score": key, "violations": "violation_rate"}.items() if points else ():
            across, up = np.array([(point["minutes"], point.get(name)) for point in points], float).T
            (lines[group_of[player]],) = axes[panel].plot(across, up, **style)
    legend = figure.legend(lines.values(), axis_names(groups), loc="outside upper center", ncols=4, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    if "violations" in axes:
        axes["violations"].yaxis.set_major_formatter(PercentFormatter(1))
    labels = {
        "sampled": "Reward in training",
        "score": f"{label}\nin validation",
        "violations": "Violations in validation",
    }
    for panel in panels:
        tidy(axes[panel], "Minutes of training", labels[panel])
    return figure


def _validations(stages: Sequence[Stage]) -> list[dict[str, Any]]:
    """Each stage's minutes go on from the one before. A value network is not validated."""
    points, start = [], 0.0
    for stage in stages:
        points += [point | {"minutes": start + (point["minutes"] or 0)} for point in stage.curve if "reward" in point]
        start += stage.minutes
    return points


def _is_continued(run: tuple[list[Any], list[Any]], runs: Sequence[tuple[list[Any], list[Any]]]) -> bool:
    """A checkpoint's or a warm start's curve is the start of a later player's."""
    return any(
        other != run and all(theirs[: len(ours)] == ours for ours, theirs in zip(run, other, strict=True))
        for other in runs
    )
