"""How fast and how well the service reads buyers' words: python -m haggler.scripts.bench.prose [OFFERS.csv]

It times the worst messages that we know of. With the Craigslist log it also scores the prices that it reads: the rules
were written against negotiations N1 to N150, and the labels are for the others.
"""

import csv
import json
import sys
import time
import timeit
from functools import partial
from pathlib import Path

from haggler.envs.catalog.money import parse_money
from haggler.envs.catalog.products import Product
from haggler.serve.prose.prices import offered_price
from haggler.serve.prose.reading import read_message

LONGEST = 2000  # characters in a legal message
DESK = Product("desk", "Oak desk", 10_000, 4_000, description="It has three drawers. The top is solid oak. " * 20)
# Each is repeated to the length wanted.
HARD = ["not i ", "$1 ", "i $90 ", "90? ", "is it oak? ", "one hundred and ", "1,", "9", "no up down !", "yes, ", "a"]
HARD += ["not " + "i " * 46 + "$90 ", "can't saw my what " * 5 + "for $90 ", "would you take $90 or so, " + "you " * 18]
HARD += ["if you ", " can", "hi, ", "9% off ", "2 for ", "9 with ", "and is it ", "sorry no ", "how old is it? ", "!"]


def time_messages() -> None:
    def milliseconds(unit: str, length: int) -> float:
        read = partial(read_message, (unit * length)[: length - 1] + "?", DESK)
        return 1000 * min(timeit.repeat(read, timer=time.process_time, repeat=3, number=3)) / 3

    short, long = (max(milliseconds(unit, length) for unit in HARD) for length in (LONGEST // 10, LONGEST))
    print(f"The slowest message takes {short:.2f} ms at {LONGEST // 10} characters, and {long:.2f} ms at {LONGEST:,}.")


def score_prices(log: Path) -> None:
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
    time_messages()
    if sys.argv[1:]:
        score_prices(Path(sys.argv[1]))
