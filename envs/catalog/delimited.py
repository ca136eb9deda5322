"""Reads text with any usual separator, and writes the clean catalogue."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from haggler.configs.errors import InputError
from haggler.configs.files import read_text
from haggler.configs.saving import replacing
from haggler.envs.catalog.columns import MAX_ROWS_ABOVE_HEADER, SELLING, Choices, find_header, fitness, parse_choices
from haggler.envs.catalog.money import decimal
from haggler.envs.catalog.products import Product
from haggler.envs.catalog.rows import MAX_CATALOG_BYTES, MAX_ROWS, Sheet, SheetCell, SheetLine, check_size
from haggler.envs.catalog.table import FREE, read_sheets

REQUIRED = ("sku", "title", *SELLING)
OPTIONAL = ("category", "description")
SEPARATORS = ",;\t|"

# What a spreadsheet would take for a formula, a number or a date. An apostrophe before it keeps it text.
_NOT_TEXT = re.compile(r"'*(?:[-=+@\uff1d\uff0b\uff0d\uff20].*|[0-9][-0-9.,/:Ee+]*)", re.DOTALL)
_TEXT_FORMULA = re.compile(r'="([^"]*)"')


def read_csv(path: Path, columns: Sequence[str] | None = None) -> list[Product]:
    choices = parse_choices(columns)
    return list(read_sheets(path, [csv_sheet(path, read_text(path, MAX_CATALOG_BYTES), choices)], choices).products)


def csv_sheet(path: Path, text: str, choices: Choices) -> Sheet:
    """Splits at whichever separator gives the best header of a catalogue."""
    return split_text(path, text, lambda top: fitness(find_header(top, choices)))


def split_text(path: Path, text: str, fit: Callable[[Sheet], tuple[int, int]]) -> Sheet:
    """Splits at the separator under which the top rows `fit` best."""
    declared = re.match(r'"?sep=([^\w\s"])', text, re.IGNORECASE)
    tops = [
        Sheet(list(islice(_lines(path, text[:100_000], mark, False), MAX_ROWS_ABOVE_HEADER + 1)), separator=mark)
        for mark in (declared[1] if declared else "") + SEPARATORS
    ]
    if not (tops := [top for top in tops if top.lines]):
        return Sheet([])
    separator = max(tops, key=fit).separator
    if '"' not in text and text.count("\n") > MAX_ROWS:  # each line is then a row, and counting beats parsing
        check_size(path, len(re.findall(r"\n\w", text)) - MAX_ROWS_ABOVE_HEADER)
    # Strict, because an unclosed quotation mark would otherwise swallow the rows below it.
    lines = list(islice(_lines(path, text, separator, True), MAX_ROWS + MAX_ROWS_ABOVE_HEADER + 2))
    check_size(path, len(lines) - MAX_ROWS_ABOVE_HEADER - 1)
    return Sheet(lines, separator=separator)


def _lines(path: Path, text: str, separator: str, strict: bool) -> Iterator[SheetLine]:
    source = io.StringIO(text, newline="")
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)
    while True:
        number, start = reader.line_num + 1, source.tell()
        try:
            row = next(reader, None)
        except csv.Error as error:
            line = text[start : source.tell()]
            if reader.line_num > number or line.count('"') % 2 or len(line) > csv.field_size_limit():
                raise InputError(f"{path}, line {number}: {error}; check the quotation marks") from None
            row = _split_loosely(line.rstrip("\r\n"), re.escape(separator))
        if row is None:
            return
        cells: list[SheetCell] = [_unguarded(cell) if cell[:1] in ("'", "=") else cell for cell in map(str.strip, row)]
        if any(cells):
            yield number, cells


def _split_loosely(line: str, separator: str) -> list[str]:
    """For exports that quote nothing, where a title such as `"Oslo" chair` only looks quoted."""
    cells = re.findall(rf'(?:^|{separator})(?: *"((?:[^"]|"")*)" *(?={separator}|$)|([^{separator}]*))', line)
    return [quoted.replace('""', '"') or bare for quoted, bare in cells]


def _unguarded(cell: str) -> str:
    """Exports write '007 or ="007" to keep a spreadsheet from making it 7."""
    if formula := _TEXT_FORMULA.fullmatch(cell):
        return formula[1].strip()
    return cell[1:] if cell[0] == "'" and _NOT_TEXT.fullmatch(cell) else cell


def prices_of(product: Product) -> dict[str, int]:
    """Its two amounts, as its catalogue states them."""
    if product.to_buy:
        return {"best_price": product.list_price, "budget": 2 * product.list_price - product.cost}
    return {"list_price": product.list_price, "cost": product.cost}


def write_csv(path: Path, products: Sequence[Product]) -> None:
    """Writes a clean catalogue. The byte-order mark tells Excel that the text is UTF-8."""
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8-sig", errors="replace") as file:
        limits = [name for name in ("floor", "stock") if any(getattr(p, name) is not None for p in products)]
        csv.writer(file).writerow(["sku", "title", *prices_of(products[0]), "currency", *OPTIONAL, *limits])
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        for p in products:
            texts = (p.sku, p.title, p.currency, p.category, p.description)
            sku, title, *rest = map(as_text, texts)
            prices = (decimal(cents) if cents else FREE for cents in prices_of(p).values())
            own = {"floor": None if p.floor is None else decimal(p.floor), "stock": p.stock}
            writer.writerow([sku, title, *prices, *rest, *(own[name] for name in limits)])


def as_text(text: str) -> str:
    """The cell that a spreadsheet, and our own reader, take for this text."""
    return f"'{text}" if _NOT_TEXT.fullmatch(text) else text
