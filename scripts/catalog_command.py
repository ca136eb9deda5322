"""`haggler catalog`."""

import json
from collections import Counter
from typing import Annotated

from typer import Argument

from haggler.envs.catalog import load_catalog
from haggler.envs.money import decimal, dollars
from haggler.envs.products import SPLITS, can_split, split_of
from haggler.eval.tables import Cell, Table
from haggler.scripts.options import CATALOG_HELP, JsonOption
from haggler.scripts.terminal import make_console, print_table


def catalog_command(catalog: Annotated[str, Argument(help=CATALOG_HELP)], as_json: JsonOption = False) -> None:
    """Check a catalogue, and show how it was read."""
    products = load_catalog(catalog)
    if as_json:
        rows = [
            {"sku": p.sku, "title": p.title, "list_price": decimal(p.list_price), "cost": decimal(p.cost)}
            for p in products
        ]
        print(json.dumps(rows, indent=1))
        return
    console = make_console()
    first = [
        [Cell(p.sku), Cell(p.title[:44]), Cell(dollars(p.list_price)), Cell(dollars(p.cost))] for p in products[:5]
    ]
    print_table(console, Table(["SKU", "Title", "List price", "Cost"], first, 2))
    ratios, sizes = [p.cost / p.list_price for p in products], Counter(split_of(p.sku) for p in products)
    parts = ", ".join(f"{sizes[split]} {split}" for split in SPLITS) if can_split(products) else "too few to split"
    console.print(f"\nProducts: {len(products)} ({parts}). Cost is {min(ratios):.1%} to {max(ratios):.1%} of list.")
