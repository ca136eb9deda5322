"""The report's plots, each as a data URL."""

import base64
import io
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from haggler.agents.manifest import Stage
from haggler.eval.report.tables import LOSSES, headline, labels

TRAINERS = {"sft": "Warm start", "grpo": "GRPO", "ppo": "PPO"}
MAX_LABEL = 44
MAX_FIGURES_ACROSS = 9


def leaderboard(results: Sequence[dict[str, Any]]) -> str:
    figure = Figure(figsize=(9, 0.9 + 0.36 * len(results)), layout="constrained")
    models = {result["player"] for result in results if not result["setup"].startswith("scripted")}
    draw_scores(figure.subplots(), results, models)
    return data_url(figure)


def losses(results: Sequence[dict[str, Any]], role: str = "seller") -> str:
    scored = sorted((result for result in results if result["episodes"]), key=lambda result: result["reward"])
    figure = Figure(figsize=(9, 1.3 + 0.36 * len(scored)), layout="constrained")
    axes, ends = figure.subplots(), np.zeros(len(scored))
    for (key, label), colour in zip(labels(LOSSES, role).items(), ("0.6", "C4", "C1", "C9", "C3"), strict=True):
        widths = [result[key] for result in scored]
        axes.barh(range(len(scored)), widths, height=0.6, left=ends, color=colour, label=label)
        ends += widths
    axes.set_xlim(0, 1.03 * max([0.01, *ends]))
    _name_bars(axes, scored)
    figure.legend(loc="outside upper right", ncols=len(LOSSES), frameon=False)
    tidy(axes, "Reward lost in a game, on average", "")
    return data_url(figure)


def draw_scores(axes: Axes, results: Sequence[dict[str, Any]], highlighted: set[str]) -> None:
    key, label = _headline(results)
    ranked = sorted((result for result in results if result[key] is not None), key=lambda result: result[key])
    for place, result in enumerate(ranked):
        axes.barh(place, result[key], height=0.6, color="C0" if result["player"] in highlighted else "0.7")
        axes.plot(result[f"{key}_interval"] or [result[key]] * 2, [place, place], color="black", marker="|")
    _name_bars(axes, ranked)
    tidy(axes, f"{label}, with its 95% interval", "")


def _name_bars(axes: Axes, results: Sequence[dict[str, Any]]) -> None:
    axes.set_yticks(range(len(results)), [_short(result["player"]) for result in results], parse_math=False)


def _short(name: str) -> str:
    return name if len(name) <= MAX_LABEL else f"{name[: MAX_LABEL // 2]}...{name[-(MAX_LABEL // 2) :]}"


def share_map(players: Sequence[str], pairs: Sequence[Sequence[dict[str, Any] | None]]) -> str:
    """Each row's share against each column. The columns are numbered, as names can be long."""
    count, shares = len(players), np.array([[pair and pair["share"] for pair in row] for row in pairs], float)
    figure = Figure(figsize=(9, min(12, 1.2 + 0.6 * count)), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(shares, cmap="RdBu", vmin=0, vmax=1, aspect="auto")
    for (row, column), share in np.ndenumerate(shares):
        if (pair := pairs[row][column]) and count <= MAX_FIGURES_ACROSS:
            text = f"{'n/a' if np.isnan(share) else format(share, 'z.0%')}\n{pair['deals']}/{pair['episodes']}"
            axes.text(column, row, text, ha="center", va="center", color="white" if abs(share - 0.5) > 0.3 else "black")
    axes.set_yticks(range(count), [f"{_short(name)} ({n})" for n, name in enumerate(players, 1)], parse_math=False)
    axes.set_xticks(range(count), [f"({n})" for n in range(1, count + 1)])
    axes.set(facecolor="0.85", xlabel="Against")
    figure.colorbar(image, format=PercentFormatter(1), label="Share of the pie")
    return data_url(figure)


def learning_curves(training: dict[str, list[Stage]]) -> dict[str, str]:
    validated = {
        name: stages for name, stages in training.items() if any(s.curve and s.trainer in TRAINERS for s in stages)
    }
    return {name: learning_curve(stages) for name, stages in validated.items()}


def learning_curve(stages: Sequence[Stage]) -> str:
    key, label = _headline([point for stage in stages for point in stage.curve])
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    score, violations = figure.subplots(1, 2, width_ratios=[3, 2])
    start = 0.0
    for stage in stages:
        minutes = [start + (point["minutes"] or 0) for point in stage.curve]
        for axes, name in ((score, key), (violations, "violation_rate")):
            axes.plot(minutes, [point[name] for point in stage.curve], marker="o", label=TRAINERS.get(stage.trainer))
        start += stage.minutes
    score.legend(loc="lower right")
    violations.yaxis.set_major_formatter(PercentFormatter(1))
    tidy(score, "Minutes of training", label)
    tidy(violations, "Minutes of training", "Violations")
    return data_url(figure)


def _headline(entries: Sequence[dict[str, Any]]) -> tuple[str, str]:
    key = headline(entries)
    return key, "Reward" if key == "reward" else "Graded share of the optimum"


def tidy(axes: Axes, across: str, up: str) -> None:
    axes.set(xlabel=across, ylabel=up, axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")


def data_url(figure: Figure) -> str:
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a name in another script; the table beside the plot shows it
        figure.savefig(image, format="png", dpi=130)
    return f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
