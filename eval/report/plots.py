"""The report's plots. The page draws its bars in HTML, where they fit any width, and the rest as images."""

import base64
import io
import math
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from haggler.agents.manifest import Stage
from haggler.configs.errors import printable
from haggler.eval.report.tables import Entries, Entry, headline, leading, ranked, short_names

MAX_LABEL = 44
MAX_POINTS = 40  # of a run's training reward; more are averaged
AXES = {"reward": "Reward", "graded_share": "Graded share of the optimum", "margin": "Margin for each buyer"}
STRATEGY = {
    "reward": "Reward",
    "deal_rate": "Deal rate",
    "violation_rate": "Violation rate",
    "opening_anchor": "Opening anchor, of list",
    "buyers_probed": "Buyers probed",
    "closing_budget_rank": "Closing buyer's rank\n(1 is the richest)",
}
Run = tuple[list[Entry], list[tuple[float, float]]]  # its validations, and its training reward by the minute


def scores_to_plot(summary: Entry) -> tuple[Entries, str]:
    """The entries that a report leads with, and the key of their score. A replay's is money."""
    if "replay" in summary:
        return summary["replay"]["players"], "margin"
    entries = [entry for entry in leading(summary) if not entry.get("humans")]
    return entries, headline(entries)


def score_range(entries: Entries, key: str) -> tuple[float, float]:
    """A bar far below 0 is cut short, and its figure says the rest."""
    spans = [(entry[key], entry[f"{key}_interval"] or (entry[key],) * 2) for entry in entries if entry[key] is not None]
    high = max([0, *(end for _, (_, end) in spans)])
    far = -0.15 * high if any(score > 0 for score, _ in spans) else -np.inf
    low = min([0, *(far if score < far else start for score, (start, _) in spans)])
    return low, high if high > low else 1


def leaderboard_figure(entries: Entries, key: str) -> Figure:
    """The first player stands out."""
    figure = Figure(figsize=(7, 0.8 + 0.32 * len(entries)), layout="constrained")
    draw_scores(figure.subplots(), entries, {entry["player"] for entry in entries[:1]}, key)
    return figure


def draw_scores(axes: Axes, entries: Entries, highlighted: set[str], key: str = "") -> None:
    key = key or headline(entries)
    scored = [entry for entry in reversed(ranked(entries, key)) if entry[key] is not None]
    for place, entry in enumerate(scored):
        interval = entry[f"{key}_interval"] or [entry[key]] * 2
        axes.barh(place, entry[key], height=0.6, color="C0" if entry["player"] in highlighted else "0.7")
        axes.plot(interval, [place, place], color="black", marker="|")
        axes.annotate(f"{entry[key]:z.3f}", (max(0, *interval), place), (5, 0), textcoords="offset points", va="center")
    low, high = score_range(scored, key)
    axes.set_xlim(low, high + 0.12 * (high - low))
    axes.set_yticks(range(len(scored)), axis_names([entry["player"] for entry in scored]), parse_math=False)
    tidy(axes, f"{AXES[key]}, with its 95% interval", "")


def axis_names(players: Sequence[str]) -> list[str]:
    names, half = short_names(players), MAX_LABEL // 2
    shown = (printable(names[player]) for player in players)
    return [name if len(name) <= MAX_LABEL else f"{name[:half]}...{name[-half:]}" for name in shown]


def curves_figure(
    training: Mapping[str, Sequence[Stage]],
    rewards: Mapping[str, Sequence[tuple[float, float]]],
    seeds: Mapping[str, Sequence[str]],
) -> Figure | None:
    """Every trained player on the same axes. The seeds of one name share a colour. None where none has a curve."""
    runs = {player: (validations(stages), list(rewards.get(player, []))) for player, stages in training.items()}
    runs = {player: run for player, run in runs.items() if any(run) and not _is_continued(run, list(runs.values()))}
    if not runs:
        return None
    key = headline([point for points, _ in runs.values() for point in points])
    group_of = {player: player for player in runs} | {one: name for name, members in seeds.items() for one in members}
    groups = list(dict.fromkeys(group_of[player] for player in runs))
    panels = {}
    if any(earned for _, earned in runs.values()):
        panels["sampled"] = "Reward in training"
    if any(points for points, _ in runs.values()):
        panels |= {key: f"{AXES[key]}\nin validation", "violation_rate": "Violations in validation"}
    figure = Figure(figsize=(3 * len(panels) + 0.5, 3.1), layout="constrained")
    axes = dict(zip(panels, figure.subplots(1, len(panels), sharex=True, squeeze=False)[0], strict=True))
    lines = {}
    for player, (points, earned) in runs.items():
        series: dict[str, Any] = {}
        if earned:
            series["sampled"] = [
                part.mean(0) for part in np.array_split(np.array(earned), min(len(earned), MAX_POINTS))
            ]
        if points:
            series |= {
                name: [(point["minutes"], point.get(name)) for point in points] for name in (key, "violation_rate")
            }
        for panel, pairs in series.items():
            colour = f"C{groups.index(group_of[player])}"
            (lines[group_of[player]],) = axes[panel].plot(*np.array(pairs, float).T, color=colour, marker=".")
    _add_legend(figure, lines, len(panels))
    if "violation_rate" in axes:
        axes["violation_rate"].yaxis.set_major_formatter(PercentFormatter(1))
    for panel, label in panels.items():
        tidy(axes[panel], "Minutes of training", label)
    return figure


def strategy_figure(
    training: Mapping[str, Sequence[Stage]], seeds: Mapping[str, Sequence[str]], across: Literal["step", "minutes"]
) -> Figure | None:
    """The curves of arXiv 2607.05863, from validations. A method's line is its seeds' mean, at the steps they share."""
    group_of = {member: name for name, members in seeds.items() for member in members}
    methods: dict[str, list[list[Entry]]] = defaultdict(list)
    for player, stages in training.items():
        if points := validations(stages):
            methods[group_of.get(player, player)].append(points)
    if not methods:
        return None
    first_points = [runs[0][0] for runs in methods.values()]
    keys = [key for key in STRATEGY if any(key in point for point in first_points)]
    rows = math.ceil(len(keys) / 3)
    figure = Figure(figsize=(9.5, 0.5 + 2.5 * rows), layout="constrained")
    lines = {}
    for place, key in enumerate(keys, 1):
        axes = figure.add_subplot(rows, 3, place)
        for number, (name, runs) in enumerate(methods.items()):
            by_step = [{point["step"]: (point[across], point.get(key)) for point in points} for points in runs]
            for run in by_step if len(runs) > 1 else ():
                axes.plot(*np.array(list(run.values()), float).T, color=f"C{number}", linewidth=0.7, alpha=0.45)
            shared = [step for step in by_step[0] if all(step in run for run in by_step)]
            # A seed that closed no deal has no rank, and is left out of that mean.
            values = np.ma.masked_invalid(np.array([[run[step] for step in shared] for run in by_step], float))
            (lines[name],) = axes.plot(*values.mean(0).reshape(-1, 2).T, color=f"C{number}", linewidth=2, marker=".")
        if key.endswith("_rate"):
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        tidy(axes, "Steps" if across == "step" else "Minutes of training", STRATEGY[key])
    _add_legend(figure, lines, 3)
    return figure


def _add_legend(figure: Figure, lines: Mapping[str, Any], columns: int) -> None:
    names = axis_names(list(lines))
    legend = figure.legend(lines.values(), names, loc="outside upper center", ncols=columns, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)


def validations(stages: Sequence[Stage]) -> list[Entry]:
    """Each stage's steps and minutes go on from the one before. A value network is not validated."""
    points, steps, minutes = [], 0, 0.0
    for stage in stages:
        for point in stage.curve:
            if "reward" in point:
                when = {"step": steps + int(point["step"] or 0), "minutes": minutes + (point["minutes"] or 0)}
                points.append(point | when)
        steps, minutes = steps + stage.steps, minutes + stage.minutes
    return points


def _is_continued(run: Run, runs: Sequence[Run]) -> bool:
    """A checkpoint's or a warm start's curve is the start of a later player's."""
    points, earned = run
    return any(other != run and (other[0][: len(points)], other[1][: len(earned)]) == run for other in runs)


def tidy(axes: Axes, across: str, up: str) -> None:
    axes.set(xlabel=across, ylabel=up, axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")


def data_url(figure: Figure) -> str:
    return f"data:image/png;base64,{base64.b64encode(rendered(figure, 'png')).decode()}"


def rendered(figure: Figure, kind: str) -> bytes:
    image = io.BytesIO()
    # Publishers refuse the Type 3 fonts that a PDF would otherwise get.
    with warnings.catch_warnings(), rc_context({"pdf.fonttype": 42}):
        warnings.filterwarnings("ignore", "Glyph")  # a name in another script; the table beside the plot shows it
        figure.savefig(image, format=kind, dpi=130)
    return image.getvalue()
