"""Collects a catalogue's rows into products, and reports every bad row in one message."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from haggler.configs.errors import InputError
from haggler.envs.products import Product

MAX_CATALOG_BYTES = 256 * 2**20
MAX_PROBLEMS_SHOWN = 20

Row = TypeVar("Row")


def collect_products(path: Path, rows: Iterable[tuple[str, Row]], read: Callable[[Row], Product]) -> list[Product]:
    """`rows` pairs each row with its place in the file. `read` raises ValueError on a bad one."""
    products, problems = [], []
    first_seen: dict[str, str] = {}
    for place, row in rows:
        try:
            product = read(row)
            if first_seen.setdefault(product.sku, place) != place:
                raise ValueError(f"the SKU {product.sku!r} is already used at {first_seen[product.sku]}")
            products.append(product)
        except ValueError as error:
            problems.append(f"{place}: {error}")
    if len(problems) == 1:
        raise InputError(f"{path}, {problems[0]}")
    if problems:
        more = ["..."] if len(problems) > MAX_PROBLEMS_SHOWN else []
        raise InputError("\n  ".join([f"{path} has {len(problems)} bad rows:", *problems[:MAX_PROBLEMS_SHOWN], *more]))
    return products
