"""How well the service reads prices in real buyers' words: python -m haggler.scripts.bench.prose OFFERS.csv

The rules were written against negotiations N1 to N150, and the labels are for the others.
"""

import csv
import json
import sys
from pathlib import Path

from haggler.envs.catalog.money import parse_money
from haggler.serve.prose.prices import offered_price


def main(log: Path) -> None:
    with log.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    labels = json.loads(Path(__file__).with_name("prose_labels.json").read_text())["offers"]
    pairs = [
        (offered_price(rows[int(row)]["message"], parse_money(rows[int(row)]["list_price"])), label)
        for row, label in labels.items()
    ]
    right = sum(found == label for found, label in pairs if label)
    read, offers = (sum(price is not None for price in prices) for prices in zip(*pairs, strict=True))
    print(f"{len(pairs)} messages. Precision: {right / read:.3f} of {read}. Recall: {right / offers:.3f} of {offers}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__))
