"""Draws an audit's plots. With another player to compare, the two stand side by side on one scale."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from haggler.eval.audit.findings import Plot, Section
from haggler.eval.report.plots import data_url, tidy

_STYLES = {
    "line": {"linewidth": 2, "marker": "o", "markersize": 3},
    "faint": {"linewidth": 1, "alpha": 0.35},
    "dashed": {"linewidth": 2, "linestyle": "--"},
    "dots": {"linestyle": "none", "marker": "o", "alpha": 0.5},
}


def drawn(section: Section) -> dict[str, str]:
    """Each plot as a data URL, by its title."""
    sides = {"Before": section.before, "Now": section} if section.before else {"": section}
    images = {}
    for title in dict.fromkeys(plot.title for side in sides.values() for plot in side.plots):
        panels = [(name, side, plot) for name, side in sides.items() for plot in side.plots if plot.title == title]
        figure = Figure(figsize=(9, 3.2), layout="constrained")
        row = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
        for axes, (name, side, plot) in zip(row, panels, strict=True):
            if plot.measure:
                _by_case(axes, side, plot.measure)
            else:
                _lines(axes, plot)
            axes.set_title(name, fontsize="medium")
            axes.label_outer()
        if any(plot.measure for _, _, plot in panels):
            row[0].invert_yaxis()
        if legend := {line.get_label(): line for axes in row for line in axes.get_legend_handles_labels()[0]}:
            box = figure.legend(legend.values(), map(str, legend), loc="outside upper right", ncols=3, frameon=False)
            for text in box.get_texts():
                text.set_parse_math(False)
        images[title] = data_url(figure)
    return images


def _lines(axes: Axes, plot: Plot) -> None:
    labels = list(dict.fromkeys(line.label for line in plot.lines))
    for line in plot.lines:
        colour = f"C{labels.index(line.label)}"
        axes.plot(line.x, line.y, color=colour, label=line.label or None, **_STYLES[line.style])  # type: ignore[arg-type]
    tidy(axes, plot.across, plot.up)


def _by_case(axes: Axes, section: Section, name: str) -> None:
    figures, measure = [figure for figure in section.figures if figure.measure == name], section.measures[name]
    for place, figure in enumerate(figures):
        if figure.value is not None:
            colour = "C3" if figure.verdict == "fail" else "C0"
            axes.plot(figure.interval or [figure.value] * 2, [place, place], color=colour, marker="|")
            axes.plot(figure.value, place, color=colour, marker="o")
    axes.axvline(0, color="0.6", linewidth=1, zorder=1)
    axes.set_yticks(range(len(figures)), [figure.case for figure in figures], parse_math=False)
    if measure.is_rate:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    tidy(axes, f"{measure.label}, with its 95% interval", "")
