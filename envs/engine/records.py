"""Reads files of records, of any game: one line of JSON each."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from haggler.configs.errors import InputError, describe
from haggler.envs.engine.game import Labels, Record, validated
from haggler.envs.engine.registry import stored_rules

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
    if "market" not in values:
        raise InputError(f"{place}: market: Field required")
    try:
        market = stored_rules(values["market"])
        kind = market.record_class
        if version != kind.FORMAT:
            raise InputError(f"this game's records are of format {kind.FORMAT} (its format is {version!r})")
        record = kind.from_stored(market, values, vars(validated(Labels, values)))
        _check_whole(record)
        return record
    except ValidationError as error:
        raise InputError(f"{place}: {describe(error)}") from None
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{place}: a damaged record, whose parts do not fit together ({error})") from None


def _check_whole(record: Record) -> None:
    seats = range(len(record.market.seats))
    if {len(record.facts), len(record.outcomes), len(record.scenario.strategies)} != {len(seats)}:
        raise ValueError(f"its game has {len(seats)} seats")
    if record.seat not in seats or any(event.seat not in seats for event in record.events):
        raise ValueError("it names a seat that its game lacks")
    record.market.hidden(record.scenario)  # which reads every seat's facts


def records_of(kind: type[AnyRecord], path: Path, whole_lines: bool = False) -> Iterator[AnyRecord]:
    """The records in a file that holds one kind of game alone."""
    for record in read_records(path, whole_lines):
        if not isinstance(record, kind):
            raise InputError(f"{path}: holds a game of {record.market.name!r}, which does not belong there")
        yield record
