"""The rows of a catalogue or an offer log, their limits, and the one message that reports every bad row."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from haggler.configs.errors import InputError
from haggler.envs.catalog.money import CellNumber

MAX_CATALOG_BYTES = 256 * 2**20
MAX_ROWS = 1_000_000
MAX_ROWS_ABOVE_HEADER = 50
MAX_CELLS = 50_000_000
MAX_PROBLEMS_SHOWN = 50  # for each column, so that one bad column cannot hide the others
_PARTICULARS = re.compile(r"""'[^']*'|"[^"]*"|[0-9][0-9.,]*""")


class Unreadable(NamedTuple):
    """A cell that is a problem only if its column is needed."""

    cause: str
    date: str = ""  # if it is a workbook's date, which an offer log can use


SheetCell = str | CellNumber | Unreadable
SheetLine = tuple[int, list[SheetCell]]


class Sheet(NamedTuple):
    """A CSV file, a worksheet or a JSON list. Text is stripped, and blank rows are left out."""

    lines: list[SheetLine]
    name: str = ""
    unit: str = "line"  # what the numbers of its lines count
    separator: str = ""
    lettered: bool = True  # whether people know its columns as A, B, C

    def place(self, number: int) -> str:
        sheet, line = f"sheet {self.name!r}" if self.name else "", f"{self.unit} {number}" if number else ""
        return ", ".join(filter(None, [sheet, line]))

    def note(self, what: str, numbers: Sequence[int]) -> list[str]:
        """A sentence that says what was done with these lines, if there are any."""
        if not numbers:
            return []
        places = ", ".join([self.place(numbers[0]), *map(str, numbers[1:10])])
        return [f"{what}: {places} and {len(numbers) - 10:,} more." if len(numbers) > 10 else f"{what}: {places}."]


class RowProblem(NamedTuple):
    place: str
    cause: str
    column: str = ""

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}" + (f" [{self.column}]" if self.column else "")


def text_of(cell: SheetCell) -> str:
    """A number reads as a spreadsheet shows it, so the SKU 1003 is not "1003.0"."""
    if isinstance(cell, str):
        return cell if cell.isascii() else normalize("NFC", cell).replace("\xa0", " ").strip("\u200b\ufeff ")
    return repr(cell.value).removesuffix(".0") if isinstance(cell, CellNumber) else ""


def check_size(path: Path, rows: int, columns: int = 1) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{path}: more than the limit of {MAX_ROWS:,} rows")
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"{path}: {rows:,} rows of {columns:,} columns is more than the limit of {MAX_CELLS:,} cells; "
            "delete stray cells and unused columns"
        )


def check_padding(path: Path, sheet: Sheet, width: int) -> None:
    """Short rows are filled out to the header's width, which stray separators can make enormous."""
    if sum(max(0, width - len(cells)) for _, cells in sheet.lines) > MAX_CELLS:
        check_size(path, len(sheet.lines), width)


def report(path: Path, problems: Sequence[RowProblem], advice: str = "") -> None:
    if len(problems) == 1:
        raise InputError(f"{path}, {problems[0]}")
    if not problems:
        return
    rows = len({problem.place for problem in problems})
    lines = [f"{path} has {rows:,} bad {'row' if rows == 1 else 'rows'}:"]
    counts: Counter[str] = Counter()
    for problem in problems:
        counts[problem.column] += 1
        if counts[problem.column] <= MAX_PROBLEMS_SHOWN:
            lines.append(str(problem))
    for column, count in counts.items():
        if count > MAX_PROBLEMS_SHOWN:
            lines.append(f"... and {count - MAX_PROBLEMS_SHOWN:,} more" + (f" [{column}]" if column else ""))
    raise InputError("\n  ".join([*lines, advice] if advice else lines))


def skipped(problems: Sequence[RowProblem]) -> list[str]:
    """Notes that count the bad rows by cause. A row counts once, for its first fault."""
    first = {problem.place: problem for problem in reversed(problems)}
    causes: dict[str, list[RowProblem]] = {}
    for problem in reversed(first.values()):
        causes.setdefault(_PARTICULARS.sub("", problem.cause), []).append(problem)
    counts = [f"  {len(alike):,} like {alike[0]}" for alike in sorted(causes.values(), key=len, reverse=True)]
    return [f"Skipped {len(first):,} bad {'row' if len(first) == 1 else 'rows'}:", *counts] if first else []
