"""Prints to the terminal. Names and titles come from users, so nothing is read as markup or as an escape code."""

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from haggler.configs.errors import printable as printable
from haggler.eval.report.tables import Table

PIPED_WIDTH = 140


def make_console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = PIPED_WIDTH
    return console


def print_table(console: Console, table: Table) -> None:
    shown = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for index, name in enumerate(table.header):
        shown.add_column(
            Text(printable(name)), justify="left" if index < table.text_columns else "right", overflow="fold"
        )
    for row in table.rows:
        cells = (
            Text.assemble(printable(cell.text), (f"\n{printable(cell.detail)}" if cell.detail else "", "dim"))
            for cell in row
        )
        shown.add_row(*cells)
    console.print(shown)
