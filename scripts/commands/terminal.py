"""Prints to the terminal. Names and titles come from users, so nothing is read as markup or as an escape code."""

import os
from collections.abc import Iterable, Iterator

from rich import box
from rich.cells import cell_len
from rich.console import Console, JustifyMethod
from rich.segment import Segments
from rich.table import Table as RichTable
from rich.text import Text

from haggler.configs.errors import printable as printable
from haggler.eval.report.tables import Cell, Table

PIPED_WIDTH = 80
# A text up to this length is never wrapped, and a longer one only between its words.
UNBROKEN_NAME, UNBROKEN = 24, 14
GAP = 2  # between columns


def make_console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal and "COLUMNS" not in os.environ:
        console.width = PIPED_WIDTH
    return console


def print_lines(console: Console, lines: Iterable[str]) -> None:
    """Wraps sentences between words at a terminal, and leaves them whole in a log."""
    for line in map(printable, lines):
        whole = not console.is_terminal or any(cell_len(word) > console.width for word in line.split())
        console.print(line, soft_wrap=whole)


def print_table(console: Console, table: Table) -> None:
    """No name or figure is split. A table that is too wide goes on below, with its first column again."""
    widths = [_least_width(table, column) for column in range(len(table.header))]
    for number, columns in enumerate(_parts(widths, console.width)):
        shown = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
        spare = console.width - sum(widths[column] + GAP for column in columns) + GAP
        for column in columns:
            texts = [table.header[column], *(text for row in table.rows for text in row[column][:2])]
            wanted = max((cell_len(line) for text in texts for line in str(text).splitlines()), default=0)
            spare -= (extra := max(0, min(spare, wanted - widths[column])))
            side: JustifyMethod = "left" if column < table.text_columns else "right"
            shown.add_column(Text(printable(table.header[column])), justify=side, width=widths[column] + extra)
        for row in table.rows:
            shown.add_row(*(_cell(row[column], brief=bool(number and not column)) for column in columns))
        if number:
            console.print()
        options = console.options.update_width(console.width - min(0, spare))
        console.print(Segments(console.render(shown, options)), crop=False)


def _cell(cell: Cell, brief: bool) -> Text:
    return Text.assemble(
        printable(cell.text), ("" if brief or not cell.detail else f"\n{printable(cell.detail)}", "dim")
    )


def _least_width(table: Table, column: int) -> int:
    lines = [line for row in table.rows for text in row[column][:2] for line in str(text).splitlines()]
    pieces, unbroken = table.header[column].split(), UNBROKEN if column else UNBROKEN_NAME
    for line in lines:
        is_figure = column >= table.text_columns and sum(map(str.isdigit, line)) > sum(map(str.isalpha, line))
        pieces += [line] if is_figure or cell_len(line) <= unbroken else [*line.split(), " " * unbroken]
    return max(map(cell_len, pieces), default=0)


def _parts(widths: list[int], room: int) -> Iterator[list[int]]:
    columns = [0]
    for column in range(1, len(widths)):
        if len(columns) > 1 and sum(widths[place] + GAP for place in columns) + widths[column] > room:
            yield columns
            columns = [0]
        columns.append(column)
    yield columns
