"""An audit's findings as tables, for the terminal, the model card and the page, which adds plots and games."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeGuard, get_args

import matplotlib.figure
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from haggler.configs.errors import InputError
from haggler.envs.engine.records import parse_record
from haggler.eval.audit.findings import AUDIT_GAMES_NAME, CheckVerdict, Figure, Findings, Measure, Plot, Section
from haggler.eval.report import TEMPLATES
from haggler.eval.report.plots import data_url, tidy
from haggler.eval.report.tables import Cell, Table

NOT_APPLICABLE = "not applicable"
_STYLES = {
    "line": {"linewidth": 2, "marker": "o", "markersize": 3},
    "faint": {"linewidth": 1, "alpha": 0.35},
    "dashed": {"linewidth": 2, "linestyle": "--"},
    "dots": {"linestyle": "none", "marker": "o", "alpha": 0.5},
}


class Part(NamedTuple):
    """One of a section's tables, with what the reader needs beneath it."""

    title: str
    table: Table
    measures: list[Measure]
    gaps: list[str]  # what is missing from it, and why


def number(value: float, measure: Measure, signed: bool = False) -> str:
    style = "z.1%" if measure.is_rate else "z.4f" if 0.00005 < abs(value) < 0.01 else "z.3f"
    return format(value, ("+" if signed else "") + style)


def shown(figure: Figure, measure: Measure) -> Cell:
    """A figure as a cell. A rate of zero is never shown alone, since few games can hide a common fault."""
    if figure.value is None:
        return Cell("undefined" if figure.why.startswith("undefined") else "n/a")
    if measure.is_count:
        return Cell(f"{figure.value:,.0f}")
    if not _has_width(figure.interval):
        return Cell(number(figure.value, measure))
    low, high = (number(end, measure) for end in figure.interval)
    if measure.is_rate and figure.value == 0 == figure.interval[0]:
        return Cell(f"0 of {figure.games}", f"upper bound {high}")
    return Cell(number(figure.value, measure), f"{low} to {high}")


def overview(findings: Findings) -> Table:
    rows = []
    for section in findings.sections:
        counts = Counter(figure.verdict for figure in section.figures if figure.verdict != "measured")
        detail = section.why or ", ".join(f"{counts[name]} {name}" for name in get_args(CheckVerdict) if counts[name])
        before = [Cell(section.before.verdict)] if section.before else []
        rows.append([Cell(section.title), _verdict(section.verdict), *before, Cell(detail)])
    header = ["Check", "Verdict", *(["Before"] if findings.against else []), "Figures"]
    return Table(header, rows, len(header))


class Limit(NamedTuple):
    """A measure that a threshold judges, in its worst case."""

    label: str
    place: str
    worst: Figure
    row: list[Cell]


def limits(findings: Findings, verdict: CheckVerdict | None = None) -> list[Limit]:
    """All of them, or those whose worst case has that verdict."""
    found = []
    for section in findings.sections:
        for name, measure in section.measures.items():
            figures = [figure for figure in section.figures if figure.measure == name and figure.limit]
            worst = max(figures, key=_badness, default=None)
            if not worst or verdict not in (None, worst.verdict):
                continue
            case = worst.why if worst.value is None else worst.where or worst.case
            others = sum(figure.verdict == "fail" for figure in figures) - 1
            label, place = _label(measure), _place(section, measure)
            names = Cell(label, place), Cell(case, f"and {others} more" if others > 0 else "")
            row = [*names, Cell(worst.limit), _verdict(worst.verdict), shown(worst, measure)]
            found.append(Limit(label, place, worst, row))
    return found


def limits_table(findings: Findings, verdict: CheckVerdict | None = None) -> Table:
    rows = [limit.row for limit in limits(findings, verdict)]
    return Table(["Measure", "Worst case", "Limit", "Verdict", "Figure"], rows, 4)


def changes_table(findings: Findings) -> Table:
    """The changes that chance does not explain."""
    rows = []
    for section in findings.sections:
        earlier = _by_place(section.before)
        for figure in section.figures:
            if figure.change and figure.change.clear:
                measure, change = section.measures[figure.measure], figure.change
                interval = change.interval if _has_width(change.interval) else ()
                ends = " to ".join(number(end, measure, signed=True) for end in interval)
                both = (shown(side, measure) for side in (earlier[figure.measure, figure.case], figure))
                names = Cell(_label(measure), _place(section, measure)), Cell(figure.case)
                rows.append([*names, *both, Cell(number(change.value, measure, signed=True), ends)])
    return Table(["Measure", "Case", "Before", "Now", "Change"], rows, 2)


def parts(section: Section) -> list[Part]:
    """A section's tables. Each has a row for each case, or with one case only, for each measure."""
    found, earlier = [], _by_place(section.before)
    for title in dict.fromkeys(measure.table for measure in section.measures.values()):
        measures = {name: measure for name, measure in section.measures.items() if measure.table == title}
        figures = {place: figure for place, figure in _by_place(section).items() if place[0] in measures}
        worth_showing = [place for place, figure in figures.items() if _says_something(figure, earlier.get(place))]
        names = [name for name in measures if any(name == measure for measure, _ in worth_showing)]
        cases = list(dict.fromkeys(case for _, case in worth_showing))
        grid = [
            [_cell(figures.get((name, case)), earlier.get((name, case)), measures[name]) for name in names]
            for case in cases
        ]
        stated = {name: figure.limit and f"limit: {figure.limit}" for (name, _), figure in figures.items()}
        if len(cases) == 1:
            rows = [[Cell(_label(measures[n]), stated[n]), cell] for n, cell in zip(names, grid[0], strict=True)]
            table = Table(["Measure", cases[0].capitalize() or "Figure"], rows)
        else:
            rows = [[Cell(case), *cells] for case, cells in zip(cases, grid, strict=True)]
            table = Table(["Case", *(f"{_label(measures[name])}\n{stated[name]}" for name in names)], rows)
        if figures:
            found.append(Part(title, table, [measures[name] for name in names], _gaps(figures.values(), measures)))
    return found


def _has_width(interval: tuple[float, float] | None) -> TypeGuard[tuple[float, float]]:
    """Where every game agrees, the spread between them says nothing about the error."""
    return interval is not None and interval[1] - interval[0] > 1e-9


def _says_something(figure: Figure, before: Figure | None) -> bool:
    undefined = figure.why.startswith("undefined")
    return (
        figure.value is not None or figure.verdict == "fail" or undefined or bool(before and before.value is not None)
    )


def _cell(figure: Figure | None, before: Figure | None, measure: Measure) -> Cell:
    if not figure:
        return Cell("")
    cell, failed = shown(figure, measure), figure.verdict == "fail"
    details = [cell.detail, figure.where and f"in: {figure.where}"]
    if before:
        details.append(f"was {shown(before, measure).text}")
    if figure.verdict == "inconclusive":
        details.append("inconclusive")
    return Cell(f"FAIL {cell.text}" if failed else cell.text, "\n".join(filter(None, details)), failed)


def _gaps(figures: Iterable[Figure], measures: dict[str, Measure]) -> list[str]:
    labels: dict[str, dict[str, None]] = defaultdict(dict)
    for figure in figures:
        if figure.value is None:
            labels[figure.why][measures[figure.measure].label] = None
    return [
        f"{', '.join(names)}: {why if why.startswith('undefined') else f'{NOT_APPLICABLE}, as {why}'}."
        for why, names in labels.items()
    ]


def _badness(figure: Figure) -> tuple[int, bool, float]:
    return -get_args(CheckVerdict).index(figure.verdict), figure.value is not None, figure.excess or 0


def _by_place(section: Section | None) -> dict[tuple[str, str], Figure]:
    figures: Sequence[Figure] = section.figures if section else ()
    return {(figure.measure, figure.case): figure for figure in figures}


def _label(measure: Measure) -> str:
    return measure.label + (" (model-labelled)" if measure.model_labelled else "")


def _place(section: Section, measure: Measure) -> str:
    """The table's title too, where the label alone would not tell two measures apart."""
    twins = sum(other.label == measure.label for other in section.measures.values()) > 1
    return section.title + (f": {measure.table.lower()}" if twins else "")


def _verdict(verdict: str) -> Cell:
    return Cell("FAIL", best=True) if verdict == "fail" else Cell(verdict)


def with_examples(findings: Findings, folder: Path) -> Findings:
    """The findings with the record of each game that a failure points to, wherever the folder still has it."""
    wanted = {figure.example for _, figure in findings.failures if figure.example}
    marks, examples, path = {f'"seed":{seed},'.encode() for _, seed in wanted}, {}, folder / AUDIT_GAMES_NAME
    # A user's own game opens only once its code is loaded, and the figures need no game.
    with suppress(FileNotFoundError, InputError), path.open("rb") as lines:
        for record in (parse_record(line, str(path)) for line in lines if any(mark in line for mark in marks)):
            if record.player == findings.player and (record.market.name, record.seed) in wanted:
                examples[record.market.name, record.seed] = record
    return findings.model_copy(update={"examples": examples})


def audits_html(audits: Sequence[Findings]) -> Markup:
    makers = overview, limits, limits_table, changes_table, parts, drawn
    page = TEMPLATES.get_template("audit/audit.html.jinja").render(
        {make.__name__: make for make in makers}, audits=audits
    )
    return Markup(page.strip())


def drawn(section: Section) -> dict[str, str]:
    """Each plot as a data URL, by its title. With another player to compare, the two share a scale."""
    sides = {"Before": section.before, "Now": section} if section.before else {"": section}
    images = {}
    for title in dict.fromkeys(plot.title for side in sides.values() for plot in side.plots):
        panels = [(name, side, plot) for name, side in sides.items() for plot in side.plots if plot.title == title]
        figure = matplotlib.figure.Figure(figsize=(9, 3.2), layout="constrained")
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
