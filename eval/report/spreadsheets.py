"""`results.csv` and `games.csv`, written so that a spreadsheet takes no cell for a formula."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from haggler.configs.saving import replacing


@contextmanager
def sheet(path: Path, header: Sequence[str]) -> Iterator[Callable[[Iterable[object]], object]]:
    """Gives a function that adds a line. The byte-order mark tells Excel that the text is UTF-8."""
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8-sig", errors="replace") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        yield lambda cells: writer.writerow(map(_inert, cells))


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    # Some spreadsheets split on semicolons and tabs, which would start a cell in the middle of a text.
    text = " ".join(cell.split()).replace(";", ",")
    return f"'{text}" if text.startswith(tuple("=+-@\uff1d\uff0b\uff0d\uff20")) else text


def write_results(path: Path, results: Sequence[dict[str, Any]]) -> None:
    lines = [dict(_flat(result)) for result in results]
    columns = list(dict.fromkeys(key for line in lines for key in line))
    with sheet(path, columns) as add:
        for line in lines:
            add(map(line.get, columns))


def _flat(result: dict[str, Any]) -> Iterator[tuple[str, object]]:
    for key, value in result.items():
        if key.endswith("_interval"):
            ends = (key.replace("interval", end) for end in ("low", "high"))
            yield from zip(ends, value or (None, None), strict=True)
        elif key not in ("by_price_quintile", "by_role"):
            yield key, " ".join(value) if key == "served_by" else value
