"""The report's plots, each as a data URL."""

import base64
import io
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from haggler.configs.errors import printable
from haggler.eval.report.tables import LOSSES, headline, labels, short_names

MAX_LABEL = 44
MAX_FIGURES_ACROSS = 9


def leaderboard(results: Sequence[dict[str, Any]]) -> str:
    return data_url(leaderboard_figure(results))


def leaderboard_figure(results: Sequence[dict[str, Any]]) -> Figure:
    """The first player stands out."""
    figure = Figure(figsize=(7, 0.8 + 0.32 * len(results)), layout="constrained")
    draw_scores(figure.subplots(), results, {result["player"] for result in results[:1]})
    return figure


def losses(results: Sequence[dict[str, Any]], role: str = "seller") -> str:
    scored = sorted((result for result in results if result["episodes"]), key=lambda result: result["reward"])
    figure = Figure(figsize=(9, 1.3 + 0.36 * len(scored)), layout="constrained")
    axes, ends = figure.subplots(), np.zeros(len(scored))
    for (key, label), colour in zip(labels(LOSSES, role).items(), ("0.6", "C4", "C1", "C9", "C3"), strict=True):
        widths = [result[key] for result in scored]
        axes.barh(range(len(scored)), widths, height=0.6, left=ends, color=colour, label=label)
        ends += widths
    # A player that mostly breaks rules would squeeze the others' bars to nothing.
    sound = [end for end, result in zip(ends, scored, strict=True) if result["violation_rate"] < 0.5]
    axes.set_xlim(0, edge := 1.15 * max([0.01, *(sound or ends)]))
    for place in np.flatnonzero(ends > edge).tolist():
        axes.text(edge, place, f"{ends[place]:.2f} in all \u2192 ", ha="right", va="center", backgroundcolor="white")
    _name_bars(axes, scored)
    figure.legend(loc="outside upper right", ncols=len(LOSSES), frameon=False)
    tidy(axes, "Reward lost in a game, on average", "")
    return data_url(figure)


def draw_scores(axes: Axes, results: Sequence[dict[str, Any]], highlighted: set[str]) -> None:
    key, label = headline_axis(results)
    ranked = sorted((result for result in results if result[key] is not None), key=lambda result: result[key])
    for place, result in enumerate(ranked):
        axes.barh(place, result[key], height=0.6, color="C0" if result["player"] in highlighted else "0.7")
        axes.plot(result[f"{key}_interval"] or [result[key]] * 2, [place, place], color="black", marker="|")
        end = max(0, result[key], *(result[f"{key}_interval"] or ()))
        axes.annotate(f"{result[key]:z.3f}", (end, place), (5, 0), textcoords="offset points", va="center")
    low, high = axes.get_xlim()
    if ranked and ranked[-1][key] > 0:  # a bar far below 0 is cut short, and its figure says the rest
        low = max(low, -0.15 * high)
    axes.set_xlim(low, high + 0.06 * (high - low))
    _name_bars(axes, ranked)
    tidy(axes, f"{label}, with its 95% interval", "")


def _name_bars(axes: Axes, results: Sequence[dict[str, Any]]) -> None:
    axes.set_yticks(range(len(results)), axis_names([result["player"] for result in results]), parse_math=False)


def axis_names(players: Sequence[str]) -> list[str]:
    names, half = short_names(players), MAX_LABEL // 2
    shown = (printable(names[player]) for player in players)
    return [name if len(name) <= MAX_LABEL else f"{name[:half]}...{name[-half:]}" for name in shown]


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
    axes.set_yticks(range(count), [f"{name} ({n})" for n, name in enumerate(axis_names(players), 1)], parse_math=False)
    axes.set_xticks(range(count), [f"({n})" for n in range(1, count + 1)])
    axes.set(facecolor="0.85", xlabel="Against")
    figure.colorbar(image, format=PercentFormatter(1), label="Share of the pie")
    return data_url(figure)


def headline_axis(entries: Sequence[dict[str, Any]]) -> tuple[str, str]:
    key = headline(entries)
    return key, "Reward" if key == "reward" else "Graded share of the optimum"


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
