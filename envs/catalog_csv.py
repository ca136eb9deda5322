"""The plain catalogue: a CSV file with the columns sku, title, list_price and cost."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from haggler.configs.errors import InputError
from haggler.configs.files import read_text
from haggler.envs.catalog_rows import MAX_CATALOG_BYTES, collect_products
from haggler.envs.money import parse_money
from haggler.envs.products import Product

REQUIRED = ("sku", "title", "list_price", "cost")
OPTIONAL = ("category", "description")
SEPARATORS = ",;\t|"
MAX_ROWS_ABOVE_HEADER = 20

_CURRENCY = re.compile(r"^(?:[$€£]|USD|EUR|GBP)|(?:[$€£]|USD|EUR|GBP)$")
_DIGIT_GROUP_GAP = re.compile(r"(?<=[0-9])[\s'\u2019](?=[0-9]{3}(?![0-9]))")
_DECIMAL_COMMA = re.compile(r"(?:[0-9]+|[0-9]{1,3}(?:\.[0-9]{3})+),[0-9]{1,2}")
_SPARE_ZEROS = re.compile(r"(?<=\.[0-9]{2})0{2,}$")


def read_csv(path: Path) -> list[Product]:
    header, rows = _find_header(path, read_text(path, MAX_CATALOG_BYTES))
    numbered = [(f"line {line}", cells) for line, cells in rows if any(cells) and _column_names(cells) != header]
    prices = [header.index("list_price"), header.index("cost")]
    decimal_comma = any(
        _DECIMAL_COMMA.fullmatch(_bare(cells[column]))
        for _, cells in numbered
        for column in prices
        if column < len(cells)
    )
    return collect_products(path, numbered, lambda cells: _product(header, cells, decimal_comma))


def _rows(path: Path, text: str, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}; check the quotation marks") from None


def _column_names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s_-]+", "_", cell.lower()).replace("listprice", "list_price") for cell in cells]


def _find_header(path: Path, text: str) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The header is the row that names most of the required columns, under whichever separator makes it so."""
    candidates = [
        (line, separator, _column_names(cells))
        for separator in SEPARATORS
        for line, cells in islice(_rows(path, text[:100_000], separator, strict=False), MAX_ROWS_ABOVE_HEADER + 1)
    ]
    if not candidates:
        raise InputError(f"{path}: the file is empty")
    line, separator, header = max(candidates, key=lambda candidate: len(set(candidate[2]) & set(REQUIRED)))
    if missing := [name for name in REQUIRED if name not in header]:
        raise InputError(f"{path}, line {line}: no column {', '.join(missing)}; the header needs {','.join(REQUIRED)}")
    if twice := [name for name in REQUIRED + OPTIONAL if header.count(name) > 1]:
        raise InputError(f"{path}, line {line}: the column {twice[0]} appears twice")
    # Strict, because an unclosed quotation mark would otherwise swallow the rows below it.
    return header, (row for row in _rows(path, text, separator, strict=True) if row[0] > line)


def _product(header: list[str], cells: list[str], decimal_comma: bool) -> Product:
    if any(cells[len(header) :]):
        raise ValueError(f"{len(cells)} cells under {len(header)} columns; quote any cell that holds the separator")
    row = dict(zip(header, cells, strict=False))
    if empty := [name for name in REQUIRED if not row.get(name)]:
        raise ValueError(f"nothing under {', '.join(empty)}")
    list_price, cost = (_cents(name, row[name], decimal_comma) for name in ("list_price", "cost"))
    return Product(row["sku"], row["title"], list_price, cost, row.get("category", ""), row.get("description", ""))


def _bare(cell: str) -> str:
    return _DIGIT_GROUP_GAP.sub("", _CURRENCY.sub("", cell).strip())


def _cents(column: str, cell: str, decimal_comma: bool) -> int:
    """A file has one decimal mark throughout, which is what settles whether "1.234" is a thousand or a mistake."""
    amount = _bare(cell).translate(str.maketrans(",.", ".,")) if decimal_comma else _bare(cell)
    try:
        return parse_money(_SPARE_ZEROS.sub("", amount))
    except ValueError:
        example = "1234,50 (other rows use a decimal comma)" if decimal_comma else "1234.50"
        raise ValueError(f"{column} is {cell[:40]!r}, not an amount of money such as {example}") from None
