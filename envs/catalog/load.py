"""Loads a catalogue, whatever its format, and writes a clean one."""

import csv
import gc
import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from haggler.configs.errors import InputError, printable
from haggler.configs.files import read_text
from haggler.configs.saving import replacing
from haggler.envs.catalog.columns import SKIP_BAD_ROWS, find_header, fitness, parse_choices
from haggler.envs.catalog.demo import demo_catalog
from haggler.envs.catalog.formats import as_text, json_sheets, sheets_in
from haggler.envs.catalog.money import decimal, parse_money
from haggler.envs.catalog.products import PAPER_SPLIT, Product, with_paper_split
from haggler.envs.catalog.rows import MAX_CATALOG_BYTES, RowProblem, check_size, report
from haggler.envs.catalog.table import FREE, Reading, read_sheets

CatalogSource = str | Path | Sequence[Product] | Sequence[Mapping[str, Any]]


def load_catalog(source: CatalogSource = "demo", columns: Sequence[str] | None = None) -> Sequence[Product]:
    """The products of `demo`, a file, a folder in the Amazon layout, or a list of dicts. Products pass through.

    `columns` holds what the `--column` flags say, such as "cost=EK netto". What was guessed or left out is logged as
    a warning.
    """
    reading = read_catalog(source, columns)
    name = source if isinstance(source, str | Path) else "catalog"
    for note in reading.notes:
        logging.getLogger(__name__).warning("%s", printable(f"{name}: {note}"))
    return reading.products


def read_catalog(source: CatalogSource = "demo", columns: Sequence[str] | None = None) -> Reading:
    """The same products, with notes on how they were read."""
    if columns and PAPER_SPLIT in columns:
        reading = read_catalog(source, [flag for flag in columns if flag != PAPER_SPLIT])
        return reading._replace(products=with_paper_split(reading.products))
    if not isinstance(source, str | Path):
        if not source:
            raise InputError("the catalogue holds no products")
        if all(isinstance(product, Product) for product in source):
            return Reading(cast(Sequence[Product], source))
        place = Path("catalog")
        choices = replace(parse_choices(columns), zero_cost_is_real=True)  # a program's 0 is meant
        return read_sheets(place, json_sheets(place, json.dumps(source, default=str)), choices)
    path = Path(source).expanduser()
    if columns and list(columns) != [SKIP_BAD_ROWS] and (source == "demo" or path.is_dir()):
        raise InputError(f"--column is for a catalogue in one file, which {source} is not")
    if source == "demo":
        return Reading(demo_catalog())
    if not path.exists():
        raise InputError(f"{source}: no such catalogue; give a file, a folder in the Amazon layout, or 'demo'")
    with _collector_paused():
        reading = _read_amazon(path) if path.is_dir() else _read_file(path, columns)
    if not reading.products:
        raise InputError(" ".join([f"{source}: the catalogue holds no products.", *reading.notes]))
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
    choices = parse_choices(columns)
    sheets, notes = sheets_in(path, lambda top: fitness(find_header(top, choices)))
    first = sheets[0]
    if not choices.columns and first.unit == "item" and {"link", "lowest_price"} <= set(first.lines[0][1]):
        return _read_amazon(path)
    reading = read_sheets(path, sheets, choices)
    return reading._replace(notes=[*notes, *reading.notes])


def _read_amazon(path: Path) -> Reading:
    """The layout of AmazonHistoryPrice (Xia et al. 2024, arXiv 2402.15813): a JSON list of products per category."""
    files = sorted(path.glob("[!.]*.json")) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path}: a catalogue folder holds a .json file per category, and this one has none")
    products, problems = [], []
    first_seen: dict[str, str] = {}
    for place, entry in (found for file in files for found in _amazon_entries(file)):
        try:
            product = _amazon_product(entry)
            if first_seen.setdefault(product.sku, place) != place:
                raise ValueError(f"the SKU {product.sku!r} is already used at {first_seen[product.sku]}")
            products.append(product)
        except ValueError as error:
            problems.append(RowProblem(place, str(error)))
        check_size(path, len(products) + len(problems))
    report(path, problems)
    return Reading(products)


def _amazon_entries(file: Path) -> Iterator[tuple[str, Any]]:
    try:
        entries = json.loads(read_text(file, MAX_CATALOG_BYTES))
    except json.JSONDecodeError as error:
        raise InputError(f"{file}, line {error.lineno}: not JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{file}: nested far deeper than a list of products") from None
    if not isinstance(entries, list):
        raise InputError(f"{file}: expected a JSON list of products")
    return ((f"{file.name} product {number}", entry) for number, entry in enumerate(entries, 1))


def _amazon_product(entry: Any) -> Product:
    if not isinstance(entry, dict):
        raise ValueError("expected a JSON object")
    needed = ("title", "link", "list_price", "highest_price", "lowest_price")
    if missing := [key for key in needed if entry.get(key) in (None, "")]:
        raise ValueError(f"no {', '.join(missing)}")
    asin = re.search(r"/product/(\w+)", str(entry["link"]))
    return Product(
        sku=asin[1] if asin else str(entry["link"]),
        title=str(entry["title"]).strip(),
        # The stated list price alone would leave some products with no margin.
        list_price=max(_cents(entry, "list_price"), _cents(entry, "highest_price")),
        cost=_cents(entry, "lowest_price"),
        category=str(entry.get("category") or ""),
        description=str(entry.get("description") or entry.get("features") or "").strip(),
    )


def _cents(entry: dict[str, Any], key: str) -> int:
    try:
        return parse_money(str(entry[key]))
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from None


def prices_of(product: Product) -> dict[str, int]:
    """Its two amounts, as its catalogue states them."""
    if product.to_buy:
        return {"best_price": product.list_price, "budget": 2 * product.list_price - product.cost}
    return {"list_price": product.list_price, "cost": product.cost}


def write_csv(path: Path, products: Sequence[Product]) -> None:
    """Writes a clean catalogue. The byte-order mark tells Excel that the text is UTF-8."""
    if products[0].paper_split:
        raise InputError(f"a copy of a catalogue would lose {PAPER_SPLIT}; give that as a column wherever it is read")
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8-sig", errors="replace") as file:
        limits = [name for name in ("floor", "stock") if any(getattr(p, name) is not None for p in products)]
        csv.writer(file).writerow(
            ["sku", "title", *prices_of(products[0]), "currency", "category", "description", *limits]
        )
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        for p in products:
            texts = (p.sku, p.title, p.currency, p.category, p.description)
            sku, title, *rest = map(as_text, texts)
            prices = (decimal(cents) if cents else FREE for cents in prices_of(p).values())
            own = {"floor": None if p.floor is None else decimal(p.floor), "stock": p.stock}
            writer.writerow([sku, title, *prices, *rest, *(own[name] for name in limits)])
