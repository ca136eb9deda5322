"""An offer log as a spreadsheet: a row for each message, offer or outcome."""

import csv
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from haggler.configs.errors import InputError, suggest
from haggler.configs.saving import replacing
from haggler.envs.catalog.amounts import Typed, amount_in, decimal_mark, half_up, whole_cents
from haggler.envs.catalog.columns import MAX_ROWS_ABOVE_HEADER, SPELLINGS, Choices, key_of
from haggler.envs.catalog.delimited import as_text
from haggler.envs.catalog.money import decimal
from haggler.envs.catalog.products import Product
from haggler.envs.catalog.rows import RowProblem, Sheet, SheetCell, SheetLine, report, skipped, text_of
from haggler.envs.market.offers.threads import LoggedOffer, OfferLog, Thread

# Each field's usual headers, the likeliest first.
HEADERS = {
    "negotiation": "negotiation, negotiation id, thread, thread id, conversation, conversation id",
    "sku": ", ".join(["sku", *SPELLINGS["sku"][:2], "product id, item id, item"]),
    "side": "side, role, party, from, sender",
    "price": "price, offer price, offer amount, amount, offer",
    "event": "event, type, action, status",
    "list_price": "list price, regular price, asking price",
}
NEEDED = ("negotiation", "sku", "side", "price")
SIDES: dict[str, Literal["buyer", "seller"]] = {
    **dict.fromkeys(["buyer", "customer"], "buyer"),
    **dict.fromkeys(["seller", "shop", "store", "merchant"], "seller"),
}
EVENTS = {
    **dict.fromkeys(["", "offer", "bid", "ask", "counter", "counteroffer", "counter-offer"], "offer"),
    **dict.fromkeys(["deal", "sold", "sale", "accept", "accepted"], "deal"),
    "message": "message",
    **dict.fromkeys(["no deal", "left", "declined", "rejected", "expired"], "nothing"),
    "closed": "closed",
}


class _Entry(NamedTuple):
    place: str
    sku: str
    side: Literal["buyer", "seller"] | None
    event: str
    price: int | None
    list_price: int | None


def columns_in(line: SheetLine, named: Mapping[str, str]) -> dict[str, int]:
    """Where each field is, if this row is the header."""
    keys = {key_of(text_of(cell)): column for column, cell in reversed(list(enumerate(line[1])))}
    found = {}
    for field, usual in HEADERS.items():
        # These two may have been named for the catalogue's sake.
        names = [named[field]] if field in named else []
        names += usual.split(", ") if field in ("sku", "list_price") or not names else []
        if (column := next((keys[key] for key in map(key_of, names) if key in keys), None)) is not None:
            found[field] = column
    return found


def header_of(sheet: Sheet, named: Mapping[str, str]) -> SheetLine:
    top = sheet.lines[: MAX_ROWS_ABOVE_HEADER + 1]
    return max(top, key=lambda line: (len(columns_in(line, named)), sum(map(bool, line[1]))))


def read_sheet(
    path: Path, sheet: Sheet, named: Mapping[str, str], choices: Choices, products: Mapping[str, Product] | None
) -> OfferLog:
    """With `products`, every SKU must be among them, and they give the list prices that the log does not."""
    header = header_of(sheet, named)
    columns = columns_in(header, named)
    for field in (*NEEDED, *(() if products else ["list_price"]), *named.keys() - {"sku", "list_price"}):
        if field not in columns:
            names = ", ".join(repr(text_of(cell)[:40]) for cell in header[1][:40] if cell)
            fix = f'say which it is with --column {field}="HEADER"' + ", or give --catalog" * (field == "list_price")
            raise InputError(
                f"{path}, {sheet.place(header[0])}: no column {named.get(field, field)} among {names}; {fix}"
            )
    rows = [
        (sheet.place(number), {field: cells[at] if at < len(cells) else "" for field, at in columns.items()})
        for number, cells in sheet.lines
        if number > header[0] and cells != header[1]
    ]
    # What belongs to nobody is a row of units, or a total.
    rows = [(place, row) for place, row in rows if any(row[field] != "" for field in ("negotiation", "sku", "side"))]
    amounts = (amount_in(row.get(field, "")) for _, row in rows for field in ("price", "list_price"))
    mark = choices.decimal or decimal_mark(amounts)
    entries: dict[str, list[_Entry]] = defaultdict(list)
    problems: dict[str, list[RowProblem]] = defaultdict(list)  # by negotiation
    for place, row in rows:
        name = text_of(row["negotiation"])
        try:
            entries[name].append(_entry(place, row, mark))
        except ValueError as error:
            problems[name].append(RowProblem(place, str(error)))
    threads = []
    # With one of its offers missing, the rest of a negotiation would mislead.
    for name, theirs in ((name, theirs) for name, theirs in entries.items() if theirs and name not in problems):
        try:
            threads.append(_thread(name, theirs, products))
        except ValueError as error:
            problems[name].append(RowProblem(theirs[0].place, f"negotiation {name[:40]!r} {error}"))
    listed = [problem for theirs in problems.values() for problem in theirs]
    if not (choices.skip_bad_rows and threads):
        report(path, listed, "To read the other negotiations, add --skip-bad-rows." if threads else "")
    talked = any(entry.event == "message" and entry.side == "seller" for theirs in entries.values() for entry in theirs)
    return OfferLog(threads, skipped(listed), talked)


def _entry(place: str, row: Mapping[str, SheetCell], mark: str) -> _Entry:
    side, event = (text_of(row.get(field, "")).lower().replace("_", " ") for field in ("side", "event"))
    if not text_of(row["negotiation"]):
        raise ValueError("nothing under negotiation; fill it in")
    if event not in EVENTS:
        raise ValueError(f"event is {event[:40]!r}, not offer, message, deal or no deal{suggest(event, EVENTS)}")
    price, list_price = (_cents(field, row.get(field, ""), mark) for field in ("price", "list_price"))
    kind = EVENTS[event] if event or price is not None else "message"
    if kind == "offer" and side not in SIDES:
        raise ValueError(f"side is {side[:40]!r}, not buyer or seller")
    if kind == "offer" and price is None:
        raise ValueError("an offer with no price; fill it in, or call it a message")
    return _Entry(place, text_of(row["sku"]), SIDES.get(side), kind, price, list_price)


def _cents(field: str, cell: SheetCell, mark: str) -> int | None:
    if cell == "":
        return None
    try:
        if (amount := amount_in(cell)) is None:
            raise ValueError("not an amount of money such as 1234.50")
        value = amount.read(mark) if isinstance(amount, Typed) else amount.value
        return whole_cents(100 * value, half_up)[0]
    except ValueError as error:
        raise ValueError(f"{field} is {text_of(cell)[:40]!r}, {error}") from None


def _thread(name: str, entries: Sequence[_Entry], products: Mapping[str, Product] | None) -> Thread:
    skus = list(dict.fromkeys(entry.sku for entry in entries if entry.sku))
    if len(skus) != 1:
        raise ValueError(f"names {len(skus)} SKUs; each buyer's talk about one product needs a name of its own")
    if products is not None and skus[0] not in products:
        raise ValueError(f"is about {skus[0][:40]!r}, which the catalogue lacks")
    stated = next((entry.list_price for entry in entries if entry.list_price), None)
    if not (list_price := stated or (products and products[skus[0]].list_price)):
        raise ValueError("has no list price")
    offers: list[LoggedOffer] = []
    refused = False
    for entry in entries:
        if entry.event == "offer" and entry.side and entry.price is not None:
            offers.append(LoggedOffer(entry.side, entry.price))
            refused = False
        elif entry.event == "message" and entry.side == "seller":
            refused = bool(offers) and offers[-1].side == "buyer"
        elif entry.event == "deal":
            if entry.price is None and not offers:
                raise ValueError("ends in a deal with no price")
            return Thread(
                name, skus[0], list_price, tuple(offers), offers[-1].price if entry.price is None else entry.price
            )
    if refused:  # in words, which left the seller's last price standing
        offers.append(
            next((offer for offer in reversed(offers) if offer.side == "seller"), LoggedOffer("seller", list_price))
        )
    return Thread(name, skus[0], list_price, tuple(offers), None, entries[-1].event == "closed")


def write_log(path: Path, threads: Sequence[Thread]) -> None:
    """Writes a clean log, which needs no flags."""
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8-sig", errors="replace") as file:
        writer = csv.writer(file)
        writer.writerow(["negotiation", "sku", "list_price", "side", "event", "price"])
        for thread in threads:
            start = as_text(thread.name), as_text(thread.sku), decimal(thread.list_price)
            writer.writerows([*start, side, "offer", decimal(price)] for side, price in thread.offers)
            if thread.deal is None:
                writer.writerow([*start, "", "closed" if thread.cut_short else "no deal", ""])
            else:
                writer.writerow([*start, "", "deal", decimal(thread.deal)])
