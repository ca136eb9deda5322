"""A report's main figures as SVG and PDF, and its main tables as LaTeX, for a paper."""

import re
from itertools import product
from pathlib import Path
from typing import Any

from haggler.configs.errors import printable
from haggler.configs.saving import replacing, save_text
from haggler.eval.report import plots, tables
from haggler.eval.report.curves import curves_figure
from haggler.eval.report.merging import Merged
from haggler.eval.report.tables import Cell, Table

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
)


def export(summary: dict[str, Any], merged: Merged, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    figures = {
        "scores": plots.leaderboard_figure(tables.leading(summary)),
        "curves": curves_figure(merged.training, merged.training_rewards, merged.seeds),
    }
    for (name, figure), kind in product(figures.items(), ("svg", "pdf")):
        if figure:
            with replacing(folder / f"{name}.{kind}") as draft:
                draft.write_bytes(plots.rendered(figure, kind))
    if "suite" in summary:
        (means,) = tables.suite_tables(summary, details=False).values()
        rows = tables.suite_table([result for result in tables.pooled_results(summary) if result.get("axis")])
        shown = {"scores": means, "suite": rows}
    else:
        shown = {"scores": tables.brief_table(tables.ranked(tables.leading(summary)))}
    for name, table in shown.items():
        save_text(folder / f"{name}.tex", latex(table))


def latex(table: Table) -> str:
    """A `tabular`, which needs the booktabs package. A figure has its interval beside it."""

    def cell(place: int, shown: Cell) -> str:
        text = rf"\textbf{{{_text(shown.text)}}}" if shown.best else _text(shown.text)
        if place < table.text_columns or not shown.detail:
            return text
        return rf"{text} {{\scriptsize ({'; '.join(map(_text, shown.detail.splitlines()))})}}"

    header = " & ".join(_text(name.partition("\n")[0]) for name in table.header)
    rows = [" & ".join(cell(*placed) for placed in enumerate(row)) + r" \\" for row in table.rows]
    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", rf"{header} \\", r"\midrule", *rows, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def _text(words: str) -> str:
    escaped = " ".join(printable(words).split()).translate(_LATEX)
    return re.sub(r"(?<!\S)-(?=\d)", "$-$", escaped)
