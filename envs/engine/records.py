"""Reads files of records, of any game: one line of JSON each."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from haggler.configs.errors import InputError, describe
from haggler.envs.engine.core import Record
from haggler.envs.engine.registry import game_class

FORMATS = (1, 2)
AnyRecord = TypeVar("AnyRecord", bound=Record)


def read_records(path: str | Path, whole_lines: bool = False) -> Iterator[Record]:
    """The records in a file. With `whole_lines`, a last line that a kill cut short is passed over."""
    with Path(path).open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.strip() and not (whole_lines and _is_torn(line)):
                yield parse_record(line, f"{path}, line {number}")


def _is_torn(line: bytes) -> bool:
    try:
        return not (line.endswith(b"\n") or json.loads(line))
    except (ValueError, RecursionError):
        return line.startswith(b'{"format"'[: len(line)])


def parse_record(line: bytes, place: str) -> Record:
    try:
        values = json.loads(line)
    except (ValueError, RecursionError):
        raise InputError(f"{place}: not a line of JSON") from None
    version = values.pop("format", None) if isinstance(values, dict) else None
    if version not in FORMATS:
        known = " or ".join(map(str, FORMATS))
        raise InputError(f"{place}: not an episode record of format {known} (its format is {version!r})")
    rules = values.get("market")
    try:
        kind = game_class(rules.get("game", "market") if isinstance(rules, dict) else "market").record_class
        if version != kind.FORMAT:
            raise InputError(f"this game's records are of format {kind.FORMAT} (its format is {version!r})")
        return _validator(kind).validate_python(values)
    except ValidationError as error:
        raise InputError(f"{place}: {describe(error)}") from None
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def records_of(kind: type[AnyRecord], path: Path, whole_lines: bool = False) -> Iterator[AnyRecord]:
    """The records in a file that holds one kind of game alone."""
    for record in read_records(path, whole_lines):
        if not isinstance(record, kind):
            raise InputError(f"{path}: holds a game of {record.market.name!r}, which does not belong there")
        yield record


@cache
def _validator(kind: type[Record]) -> TypeAdapter[Record]:
    return TypeAdapter(kind)
