"""The layout of AmazonHistoryPrice (Xia et al. 2024, arXiv 2402.15813): a JSON list of products per category."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from haggler.configs.errors import InputError
from haggler.configs.files import read_text
from haggler.envs.catalog.money import parse_money
from haggler.envs.catalog.products import Product
from haggler.envs.catalog.rows import MAX_CATALOG_BYTES, collect_products


def read_amazon(path: Path) -> list[Product]:
    files = sorted(path.glob("[!.]*.json")) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path}: a catalogue folder holds a .json file per category, and this one has none")
    return collect_products(path, (entry for file in files for entry in _entries(file)), _product)


def _entries(file: Path) -> Iterator[tuple[str, Any]]:
    try:
        entries = json.loads(read_text(file, MAX_CATALOG_BYTES))
    except json.JSONDecodeError as error:
        raise InputError(f"{file}, line {error.lineno}: not JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{file}: nested far deeper than a list of products") from None
    if not isinstance(entries, list):
        raise InputError(f"{file}: expected a JSON list of products")
    return ((f"{file.name} product {number}", entry) for number, entry in enumerate(entries, 1))


def _product(entry: Any) -> Product:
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
