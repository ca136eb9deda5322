"""`haggler catalog`."""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from haggler.configs.errors import InputError
from haggler.envs.catalog.columns import with_skipping
from haggler.envs.catalog.load import prices_of, read_catalog, write_csv
from haggler.envs.catalog.money import amount, decimal
from haggler.envs.catalog.products import SPLITS, can_split
from haggler.envs.catalog.table import Reading
from haggler.eval.report.tables import Cell, Table
from haggler.scripts.commands.options import CATALOG_HELP, ColumnsOption, JsonOption, SkipOption
from haggler.scripts.commands.terminal import make_console, print_table, printable


def catalog_command(
    catalog: Annotated[str, Argument(help=CATALOG_HELP)],
    as_json: JsonOption = False,
    columns: ColumnsOption = None,
    out: Annotated[Path | None, Option(help="Write the clean catalogue to this CSV file.")] = None,
    skip_bad_rows: SkipOption = False,
) -> None:
    """Check a catalogue, and show how it was read."""
    reading = read_catalog(catalog, with_skipping(columns, skip_bad_rows))
    if out:
        source = Path(catalog).expanduser()
        if out.suffix.lower() != ".csv" or (out.exists() and source.exists() and out.samefile(source)):
            raise InputError(f"--out {out}: give a .csv file other than the catalogue itself")
        write_csv(out, reading.products)
    if as_json:
        rows = [
            {"sku": p.sku, "title": p.title} | {name: decimal(cents) for name, cents in prices_of(p).items()}
            for p in reading.products
        ]
        print(json.dumps(rows, indent=1))
        for note in reading.notes:
            print(printable(note), file=sys.stderr)
    else:
        _show(reading)


def _show(reading: Reading) -> None:
    console, products = make_console(), reading.products
    first = [
        [Cell(p.sku), Cell(p.title[:44]), *(Cell(amount(cents, p.currency)) for cents in prices_of(p).values())]
        for p in products[:5]
    ]
    prices = [name.replace("_", " ").capitalize() for name in prices_of(products[0])]
    print_table(console, Table(["SKU", "Title", *prices], first, 2))
    ratios = [limit / price for price, limit in (prices_of(p).values() for p in products)]
    sizes = Counter(p.split for p in products)
    parts = ", ".join(f"{sizes[split]} {split}" for split in SPLITS) if can_split(products) else "too few to split"
    base = "the best price; use a market with role: buyer" if products[0].to_buy else "list"
    console.print(
        f"\nProducts: {len(products)} ({parts}). {prices[1]} is {min(ratios):.1%} to {max(ratios):.1%} of {base}."
    )
    for note in (*reading.columns, *reading.notes):
        console.print(printable(note))
