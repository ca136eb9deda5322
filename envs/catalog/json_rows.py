"""Reads JSON and JSON Lines as sheets, with a column for each key."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from haggler.configs.errors import InputError
from haggler.configs.files import without_fence
from haggler.envs.catalog.rows import (
    CellNumber,
    RowProblem,
    Sheet,
    SheetCell,
    SheetLine,
    Unreadable,
    check_size,
    report,
)

MAX_DEPTH = 5  # how far down products, and then their keys, are looked for
_NOT_PLAIN = Unreadable("not a text or a number")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def json_sheets(path: Path, text: str) -> list[Sheet]:
    text = without_fence(text if "\n" in text else text.replace("\r", "\n"))
    if not text.strip():
        return []
    try:
        document = _parse(path, text)
    except json.JSONDecodeError as error:
        first = text.lstrip().partition("\n")[0].rstrip(", \r")
        if not (first.startswith("{") and first.endswith("}")):
            raise InputError(f"{path}, line {error.lineno}: {_cause(error)}") from None
        return [_sheet(path, _json_lines(path, text), "", "line")]
    lists = [(name, list(enumerate(records, 1))) for name, records in _lists(document, "", MAX_DEPTH)]
    if not lists:
        raise InputError(f"{path}: the catalogue holds no products; expected a JSON list of objects")
    return [_sheet(path, records, name if len(lists) > 1 else "", "product") for name, records in lists]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        for key, value in pairs:
            if record[key] != value:
                record[key] = Unreadable("set twice; keep one")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)


def _parse(path: Path, text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError:
        raise
    except RecursionError:
        raise InputError(f"{path}: nested far deeper than a list of products") from None
    except ValueError:
        raise InputError(f"{path}: holds a number with thousands of digits") from None


def _cause(error: json.JSONDecodeError) -> str:
    rest, hint = error.doc[error.pos : error.pos + 2], ""
    if rest.startswith(("//", "/*", "#")):
        hint = "; delete the comment"
    elif rest.startswith(("]", "}")) and error.doc[: error.pos].rstrip().endswith(","):
        hint = "; delete the comma after the last item"
    return f"not JSON: {error.msg} (character {error.colno}){hint}"


def _json_lines(path: Path, text: str) -> list[tuple[int, Any]]:
    lines = [(number, line.rstrip(", \t\r")) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    check_size(path, len(lines))
    records, problems = [], []
    for number, line in lines:
        try:
            records.append((number, _parse(path, line)))
        except json.JSONDecodeError as error:
            problems.append(RowProblem(f"line {number}", _cause(error)))
    report(path, problems)
    return records


def _lists(value: Any, name: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    """Every place where the products might be."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        yield name, value
    elif isinstance(value, dict) and value and depth:
        if all(isinstance(item, dict) and len(item) > 2 for item in value.values()):
            yield name, [{"id": key} | item for key, item in value.items()]
        elif not name and len(value) >= 4:
            yield name, [value]  # JSON Lines with one line
        shared = {key: item for key, item in value.items() if key.lower() == "currency"}
        for key, item in value.items():
            for place, records in _lists(item, f"{name}.{key}" if name else key, depth - 1):
                yield place, [shared | record if isinstance(record, dict) else record for record in records]


def _sheet(path: Path, records: list[tuple[int, Any]], name: str, unit: str) -> Sheet:
    check_size(path, len(records))
    strays = [number for number, record in records if not isinstance(record, dict)]
    report(path, [RowProblem(f"{unit} {number}", "expected a JSON object") for number in strays])
    rows = [(number, _flat(record, "", MAX_DEPTH)) for number, record in records]
    keys = list({key: None for _, row in rows for key in row})
    check_size(path, len(rows), len(keys))
    lines: list[SheetLine] = [(number, [row.get(key, "") for key in keys]) for number, row in rows]
    return Sheet([(0, [*keys]), *lines], name, unit, lettered=False)


def _flat(record: dict[str, Any], prefix: str, depth: int) -> dict[str, SheetCell]:
    """{"price": {"amount": 5}} has the column "price.amount"."""
    cells: dict[str, SheetCell] = {}
    for key, value in record.items():
        if isinstance(value, str):
            cells[prefix + key] = (value if value.isascii() else _HALF_CHARACTER.sub("\ufffd", value)).strip()
        elif type(value) in (int, float):
            cells[prefix + key] = CellNumber(value)
        elif isinstance(value, dict) and depth:
            cells |= _flat(value, f"{prefix}{key}.", depth - 1)
        elif isinstance(value, list) and all(isinstance(item, str) for item in value):
            cells |= _flat({key: ", ".join(value)}, prefix, 0)
        else:
            cells[prefix + key] = "" if value is None else value if isinstance(value, Unreadable) else _NOT_PLAIN
    return cells
