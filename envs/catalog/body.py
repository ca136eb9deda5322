"""Tells a sheet's products from its headings, totals and footnotes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from haggler.envs.catalog.columns import Header, key_of
from haggler.envs.catalog.rows import SheetCell, SheetLine, text_of

_TOTAL = r"(grand |sub[ -]?)?total(s|e|es)?|totaal|sum|average|count|(gesamt|zwischen)?summe|gesamt|somme|合計|合计"
_IS_TOTAL = re.compile(rf"({_TOTAL})\W*([0-9].*)?", re.IGNORECASE)
_SAYS_TOTAL = re.compile(rf"\b({_TOTAL})( |:|$)", re.IGNORECASE)
_SKU_LIKE = re.compile(r"\S*[0-9]\S*")


class SheetBody(NamedTuple):
    lines: list[SheetLine]  # each at least as wide as the header
    skipped: list[int]
    units: dict[int, str]  # from a row such as ",,EUR,EUR" under the header


def body_of(header: Header) -> SheetBody:
    width = len(header.names)
    lines: list[SheetLine] = [
        (number, cells if len(cells) >= width else cells + [""] * (width - len(cells)))
        for number, cells in header.sheet.lines
        if number > header.number
    ]
    sku, title, price, other = (header.column(name) or 0 for name in ("sku", "title", *header.prices))
    lines = list(_with_variants_named(header, lines, title))
    body = SheetBody([], [], {})
    keys = [key_of(name) for name in header.names]
    kind = keys.index("type") if "type" in keys else sku
    footer, sku_header = _footer_start(lines, price, other), header.names[sku].lower()
    last_priced = next((number for number, cells in reversed(lines) if cells[price] or cells[other]), 0)
    for number, cells in lines:
        code, name, amounts = cells[sku], cells[title], (cells[price], cells[other])
        if not header.sheet.lettered:
            skip = False
        elif isinstance(code, str) and code.lower() == sku_header:
            # The header again, on a new page. One that differs would change what the columns mean, so it is reported.
            skip = all(key_of(text_of(cells[column])) == keys[column] for column in (title, price, other))
        elif not any(amounts):
            lone_sku = code and not (isinstance(code, str) and not _SKU_LIKE.fullmatch(code))
            # WooCommerce lists the parent of some variants without a price.
            parent = cells[kind] in ("variable", "grouped")
            skip = parent or not (lone_sku or (code and name and number < footer))
        elif number == lines[0][0] and _is_units(code, name, amounts):
            body.units.update({price: str(amounts[0]), other: str(amounts[1])})
            skip = True
        else:
            skip = _is_total(code, name, cells, number == last_priced)
        if skip:
            body.skipped.append(number)
        else:
            body.lines.append((number, cells))
    return body


def _footer_start(lines: list[SheetLine], price: int, other: int) -> float:
    """The line after the first blank row below the last price."""
    start = float("inf")
    for index in range(len(lines) - 1, 0, -1):
        number, cells = lines[index]
        if cells[price] or cells[other]:
            break
        if number > lines[index - 1][0] + 1:
            start = number
    return start


def _is_units(code: SheetCell, name: SheetCell, amounts: tuple[SheetCell, SheetCell]) -> bool:
    wordy = all(isinstance(cell, str) and not re.search("[0-9]", cell) for cell in amounts)
    return wordy and all(cell in ("", "-") for cell in (code, name))


def _is_total(code: SheetCell, name: SheetCell, cells: list[SheetCell], last: bool) -> bool:
    """Wary of a real "Total Gym", with or without its SKU."""
    if code and name:
        bare_word = _IS_TOTAL.fullmatch(str(code)) and not _SKU_LIKE.fullmatch(str(code))
        return bool(bare_word and re.fullmatch(r"[0-9]+ \w+", str(name)))
    if code:
        return bool(_SAYS_TOTAL.search(str(code)))
    if name:
        return bool(_IS_TOTAL.fullmatch(str(name)))
    return last or any(_SAYS_TOTAL.search(cell) for cell in cells if isinstance(cell, str))


def _with_variants_named(header: Header, lines: list[SheetLine], title: int) -> Iterator[SheetLine]:
    """Shopify names a product on its first row only. Each variant's row has the same handle, and its own options.

    Square repeats the product's name, beside the variation's.
    """
    keys = [key_of(name) for name in header.names]
    handle = next((column for column, key in enumerate(keys) if key in ("handle", "urlhandle")), None)
    options = [column for column, key in enumerate(keys) if re.fullmatch("option[1-3]value", key)]
    only_variant = "Default Title"
    if "variationname" in keys and keys[title] != "variationname":
        handle, options, only_variant = title, [keys.index("variationname")], "Regular"
    if handle is None or not options:
        yield from lines
        return
    shared = [
        column for column in (title, header.column("category"), header.column("description")) if column is not None
    ]
    first_rows: dict[SheetCell, list[SheetCell]] = {}
    for number, original in lines:
        first, cells = first_rows.setdefault(original[handle], original), list(original)
        for column in shared if cells[handle] else ():
            cells[column] = cells[column] or first[column]
        values = [text_of(cells[column]) for column in options if cells[column] not in ("", only_variant)]
        if values and cells[title]:
            cells[title] = f"{text_of(cells[title])} ({', '.join(values)})"
        yield number, cells
