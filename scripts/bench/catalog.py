"""Times the loading of a catalogue in each format: python -m haggler.scripts.bench.catalog [ROWS]

Writing the workbooks needs openpyxl, from the `dev` extra.
"""

import csv
import json
import random
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from haggler.envs.catalog.demo import demo_catalog
from haggler.envs.catalog.load import load_catalog
from haggler.envs.catalog.money import amount
from haggler.envs.catalog.products import Product

HEADER = ["SKU", "Product name", "List Price", "Unit cost", "Category", "Description"]


def generate(count: int) -> list[Product]:
    rng, products = random.Random(0), []
    for number in range(count):
        kind, price = rng.choice(demo_catalog()), rng.randrange(500, 500_000)
        title, cost = f"{kind.title} n° {number}", rng.randrange(price // 4, price * 3 // 4)
        products.append(Product(f"P-{number:07}", title, price, cost, kind.category, kind.description))
    return products


def write_files(folder: Path, products: Sequence[Product]) -> None:
    numbers = [[p.sku, p.title, p.list_price / 100, p.cost / 100, p.category, p.description] for p in products]
    swap = str.maketrans(",.", ".,")
    german = [
        [p.sku, p.title, *(amount(cents, "€").translate(swap) for cents in (p.list_price, p.cost)), *row[4:]]
        for p, row in zip(products, numbers, strict=True)
    ]
    for name, rows, separator, encoding in [
        ("plain.csv", numbers, ",", "utf-8"),
        ("euros-cp1252.csv", german, ";", "cp1252"),
        ("utf-16.tsv", numbers, "\t", "utf-16"),
    ]:
        with (folder / name).open("w", newline="", encoding=encoding) as file:
            csv.writer(file, delimiter=separator).writerows([HEADER, *rows])
    records = [dict(zip(HEADER, row, strict=True)) for row in numbers]
    (folder / "plain.json").write_text(json.dumps(records, indent=1))
    (folder / "plain.jsonl").write_text("\n".join(map(json.dumps, records)))
    write_workbook(folder / "plain.xlsx", numbers, "General")
    write_workbook(folder / "euros.xlsx", numbers, "#,##0.00 [$€-407]")


def write_workbook(path: Path, rows: list[list[object]], price_format: str) -> None:
    from openpyxl import Workbook  # type: ignore[import-untyped]

    book = Workbook()
    for row in [HEADER, *rows]:
        book.active.append(row)
    for cell in (*book.active["C"], *book.active["D"]):
        cell.number_format = price_format
    book.save(path)


def main() -> None:
    products = generate(int(sys.argv[1]) if sys.argv[1:] else 100_000)
    with tempfile.TemporaryDirectory() as folder:
        print(f"Writing {len(products):,} products in each format...", flush=True)
        write_files(Path(folder), products)
        for path in sorted(Path(folder).iterdir()):
            start, cpu = time.perf_counter(), time.process_time()
            loaded = load_catalog(path)
            seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
            if loaded != products:
                raise SystemExit(f"{path.name} was misread")
            print(f"{path.name:18} {path.stat().st_size / 2**20:5.1f} MiB  {seconds:5.2f} s  ({cpu:.2f} s of CPU)")


if __name__ == "__main__":
    main()
