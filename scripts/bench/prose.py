"""How well the service reads buyers' words: python -m haggler.scripts.bench.prose [OFFERS.csv [VOICE]]

It times the worst messages that we know of. With the Craigslist log, and products.csv beside it, it also scores the
prices that it reads and the questions that it answers, by the rules alone and with VOICE. The rules were written
against negotiations N1 to N150, and the labels are for the others.

Those listings are only a title and a price. So each question is asked a second time, of a listing whose description is
what the seller said in that negotiation.
"""

import asyncio
import csv
import json
import re
import sys
import time
import timeit
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from haggler.agents.roster import Roster, is_api
from haggler.envs.catalog.load import load_catalog
from haggler.envs.catalog.money import amount, parse_money
from haggler.envs.catalog.products import Product
from haggler.envs.engine.registry import load_rules
from haggler.serve.prose.facts import AVAILABLE, SENTENCE_END, quoting
from haggler.serve.prose.prices import offered_price
from haggler.serve.prose.reading import NO_LOWEST, Reading, read_message
from haggler.serve.speaking import Speaker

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


def score_prices(rows: list[dict[str, str]]) -> None:
    labels = json.loads(Path(__file__).with_name("prose_labels.json").read_text())["offers"]
    pairs = [
        (offered_price(rows[int(row)]["message"], parse_money(rows[int(row)]["list_price"])), label)
        for row, label in labels.items()
    ]
    right = sum(found == label for found, label in pairs if label)
    read, offers = (sum(price is not None for price in prices) for prices in zip(*pairs, strict=True))
    print(f"{len(pairs)} messages. Precision: {right / read:.3f} of {read}. Recall: {right / offers:.3f} of {offers}.")


class Question(NamedTuple):
    message: str
    product: Product
    facts: list[str]  # the answers that are right


def labelled_questions(rows: list[dict[str, str]], catalog: Path, described: bool) -> list[Question]:
    products, questions = {product.sku: product for product in load_catalog(catalog)}, []
    for place, labels in json.loads(Path(__file__).with_name("question_labels.json").read_text())["answers"].items():
        row = rows[int(place)]
        product, said = products[row["sku"]], sellers_sentences(rows, row["negotiation"]) if described else []
        answers: dict[str | int, str] = {
            "available": AVAILABLE,
            "price": f"Its list price is {amount(product.list_price)}.",
            "title": quoting(product.title),
            "lowest": NO_LOWEST,
        }
        answers.update(enumerate(map(quoting, said)))
        facts = [answers[label] for label in labels if label in answers]
        questions.append(Question(row["message"], replace(product, description="\n".join(said)), facts))
    return questions


def sellers_sentences(rows: list[dict[str, str]], negotiation: str) -> list[str]:
    """Those of four words or more that neither ask nor name a price."""
    return [
        sentence
        for row in rows
        if (row["negotiation"], row["side"], row["event"]) == (negotiation, "seller", "message")
        for sentence in SENTENCE_END.split(row["message"].strip())
        if len(sentence.split()) >= 4 and not re.search(r"[?$]", sentence)
    ]


def score_answers(name: str, questions: list[Question], readings: list[Reading]) -> None:
    def letters(answer: str) -> str:
        return re.sub(r"\W", "", answer)

    answerable = answered = wrong = 0
    for question, reading in zip(questions, readings, strict=True):
        given, right = set(map(letters, reading.answers)), set(map(letters, question.facts))
        in_listing = right - {letters(NO_LOWEST)}
        answerable += bool(in_listing)
        answered += bool(given & in_listing)
        wrong += bool(given - right)
    print(
        f"{name}: answers {answered} of the {answerable} that the listing answers ({answered / answerable:.0%}), "
        f"and gives a wrong answer to {wrong} of all {len(questions)} ({wrong / len(questions):.1%})."
    )


def score_questions(rows: list[dict[str, str]], catalog: Path, speaker: Speaker | None) -> None:
    for name, described in [("Titles", False), ("Descriptions", True)]:
        questions = labelled_questions(rows, catalog, described)
        score_answers(f"{name}, rules", questions, [read_message(one.message, one.product) for one in questions])
        if speaker:
            readings = [asyncio.run(speaker.read(one.message, one.product, None, None)) for one in questions]
            score_answers(f"{name}, voice", questions, readings)


def main() -> None:
    time_messages()
    if not sys.argv[1:]:
        return
    log = Path(sys.argv[1])
    with log.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    score_prices(rows)
    if not sys.argv[2:]:
        score_questions(rows, log.with_name("products.csv"), None)
        return
    voice = partial(Roster(load_rules("market"), [DESK]).voice, sys.argv[2])
    with closing(Speaker(voice, 600, is_api(sys.argv[2]))) as speaker:
        score_questions(rows, log.with_name("products.csv"), speaker)


if __name__ == "__main__":
    main()
