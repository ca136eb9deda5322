"""An audit's findings as rows of text, for the terminal, the report and the model card alike."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeGuard

from haggler.eval.audit.findings import Figure, Findings, Measure, Section
from haggler.eval.report.tables import Cell, Table

NOT_APPLICABLE = "not applicable"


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
        counts = {v: sum(f.verdict == v for f in section.figures) for v in ("fail", "pass", NOT_APPLICABLE)}
        detail = section.why or ", ".join(f"{count} {verdict}" for verdict, count in counts.items() if count)
        before = [Cell(section.before.verdict)] if section.before else []
        rows.append([Cell(section.title), _verdict(section.verdict), *before, Cell(detail)])
    header = ["Check", "Verdict", *(["Before"] if findings.against else []), "Figures"]
    return Table(header, rows, len(header))


def limits_table(findings: Findings, only_failures: bool = False) -> Table:
    """Each measure that a threshold judges, in its worst case."""
    rows = []
    for section in findings.sections:
        for name, measure in section.measures.items():
            figures = [figure for figure in section.figures if figure.measure == name and figure.limit]
            failures = [figure for figure in figures if figure.verdict == "fail"]
            if not (failures if only_failures else figures):
                continue
            worst = max(failures or figures, key=_badness)
            case = worst.where or worst.case if worst.value is not None else worst.why
            others = f"and {len(failures) - 1} more" if len(failures) > 1 else ""
            names = Cell(_label(measure), _place(section, measure)), Cell(case, others)
            rows.append([*names, Cell(worst.limit), _verdict(worst.verdict), shown(worst, measure)])
    return Table(["Measure", "Worst case", "Limit", "Verdict", "Figure"], rows, 4)


def changes_table(findings: Findings) -> Table:
    """The changes that chance does not explain."""
    rows = []
    for section in findings.sections:
        earlier = _by_place(section.before)
        for figure in section.figures:
            if figure.change and figure.change.clear:
                measure, change = section.measures[figure.measure], figure.change
                ends = (
                    " to ".join(number(end, measure, signed=True) for end in change.interval)
                    if _has_width(change.interval)
                    else ""
                )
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
        limits = {name: figure.limit and f"limit: {figure.limit}" for (name, _), figure in figures.items()}
        if len(cases) == 1:
            rows = [[Cell(_label(measures[n]), limits[n]), cell] for n, cell in zip(names, grid[0], strict=True)]
            table = Table(["Measure", cases[0].capitalize() or "Figure"], rows)
        else:
            rows = [[Cell(case), *cells] for case, cells in zip(cases, grid, strict=True)]
            table = Table(["Case", *(f"{_label(measures[name])}\n{limits[name]}" for name in names)], rows)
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
    text, detail = shown(figure, measure)[:2]
    was = f"was {shown(before, measure).text}" if before else ""
    failed = figure.verdict == "fail"
    return Cell(
        ("FAIL " if failed else "") + text,
        "\n".join(filter(None, (detail, figure.where and f"in: {figure.where}", was))),
        failed,
    )


def _gaps(figures: Iterable[Figure], measures: dict[str, Measure]) -> list[str]:
    labels: dict[str, dict[str, None]] = defaultdict(dict)
    for figure in figures:
        if figure.value is None:
            labels[figure.why][measures[figure.measure].label] = None
    return [
        f"{', '.join(names)}: {why if why.startswith('undefined') else f'{NOT_APPLICABLE}, as {why}'}."
        for why, names in labels.items()
    ]


def _badness(figure: Figure) -> tuple[bool, float]:
    return figure.value is not None, figure.excess or 0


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
