"""Loads a catalogue, whatever its format."""

import gc
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from haggler.configs.errors import InputError
from haggler.configs.files import decode, read_bytes
from haggler.envs.catalog.amazon import read_amazon
from haggler.envs.catalog.columns import SKIP_BAD_ROWS, parse_choices
from haggler.envs.catalog.delimited import csv_sheet
from haggler.envs.catalog.demo import demo_catalog
from haggler.envs.catalog.json_rows import json_sheets
from haggler.envs.catalog.products import Product
from haggler.envs.catalog.rows import MAX_CATALOG_BYTES, Reading
from haggler.envs.catalog.table import read_sheets
from haggler.envs.catalog.workbook import OLE, ZIP, workbook_sheets

CatalogSource = str | Path | Sequence[Product] | Sequence[Mapping[str, Any]]


def load_catalog(source: CatalogSource = "demo", columns: Sequence[str] | None = None) -> Sequence[Product]:
    """The products of `demo`, a file, a folder in the Amazon layout, or a list of dicts. Products pass through.

    `columns` holds what the `--column` flags say, such as "cost=EK netto".
    """
    return read_catalog(source, columns).products


def read_catalog(source: CatalogSource = "demo", columns: Sequence[str] | None = None) -> Reading:
    """The same products, with notes on how they were read."""
    if not isinstance(source, str | Path):
        if not source:
            raise InputError("the catalogue holds no products")
        if all(isinstance(product, Product) for product in source):
            return Reading(cast(Sequence[Product], source))
        place = Path("catalog")
        choices = replace(parse_choices(columns), zero_cost_is_real=True)  # a program's 0 is meant
        return read_sheets(place, json_sheets(place, json.dumps(source, default=str)), choices)
    path = Path(source).expanduser()
    if columns and columns != [SKIP_BAD_ROWS] and (source == "demo" or path.is_dir()):
        raise InputError(f"--column is for a catalogue in one file, which {source} is not")
    if source == "demo":
        return Reading(demo_catalog())
    if not path.exists():
        raise InputError(f"{source}: no such catalogue; give a file, a folder in the Amazon layout, or 'demo'")
    with _collector_paused():
        reading = Reading(read_amazon(path)) if path.is_dir() else _read_file(path, columns)
    if not reading.products:
        raise InputError(f"{source}: the catalogue holds no products")
    return reading


@contextmanager
def _collector_paused() -> Iterator[None]:
    """It would go over the growing rows again and again, for a third of the time, and find no cycle."""
    running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if running:
            gc.enable()


def _read_file(path: Path, columns: Sequence[str] | None) -> Reading:
    """Goes by the content, since many an ".xls" export is text."""
    choices, data = parse_choices(columns), read_bytes(path, MAX_CATALOG_BYTES)
    if data.startswith((ZIP, OLE)):
        return read_sheets(path, workbook_sheets(path, data), choices)
    text = decode(data, path)
    if path.suffix.lower() not in (".json", ".jsonl", ".ndjson") and not re.match(r'\s*(\[\s*)?\{\s*"', text):
        return read_sheets(path, [csv_sheet(path, text, choices)], choices)
    sheets = json_sheets(path, text)
    if not choices.columns and text.lstrip().startswith("[") and {"link", "lowest_price"} <= set(sheets[0].lines[0][1]):
        return Reading(read_amazon(path))
    return read_sheets(path, sheets, choices)
