"""Loads an offer log, whatever its format, with the catalogue that goes with it."""

import csv
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Literal, NamedTuple

from dateutil import parser as dates

from haggler.configs.errors import InputError, suggest
from haggler.configs.saving import replacing
from haggler.envs.catalog import money
from haggler.envs.catalog.columns import IS_TOTAL, NO_COLUMN, SPELLINGS, in_cents, key_of, parse_choices, split_flag
from haggler.envs.catalog.formats import as_text, sheets_in
from haggler.envs.catalog.load import CatalogSource, load_catalog
from haggler.envs.catalog.products import Product
from haggler.envs.catalog.rows import (
    MAX_ROWS_ABOVE_HEADER,
    RowProblem,
    Sheet,
    SheetCell,
    SheetLine,
    Unreadable,
    report,
    skipped,
    text_of,
)
from haggler.envs.market.offers import LoggedOffer, OfferLog, Thread
from haggler.envs.market.offers.database import is_database, read_database

# Each field's usual headers, the likeliest first.
HEADERS = {
    "negotiation": "negotiation, negotiation id, thread, thread id, anon thread id, conversation, conversation id",
    "sku": ", ".join(["sku", *SPELLINGS["sku"][:2], "product id, item id, anon item id, item"]),
    "side": "side, role, party, from, sender, offr type id",
    "price": "price, offer price, offr price, offer amount, amount, offer, price cents, amount cents, price amount",
    "event": "event, type, action",
    "status": "status, offer status, status id, outcome, result",
    "date": "timestamp, datetime, created at, sent at, date, offer date, created, src cre date",
    "list_price": "list price, regular price, asking price, list price cents",
    "currency": "currency, currency code, price currency",
}
# What a side, an event or a status can mean, and the words that say so. A flag such as accepted=1,9 adds others.
SIDES = {"buyer": "buyer, customer", "seller": "seller, shop, store, merchant"}
EVENTS = {
    "offer": "offer, bid, ask, counter, counter offer",
    "message": "message",
    "deal": "deal, sold, sale, accept",
    "no_deal": "no deal, left, expired, withdrawn, retracted",
    "closed": "closed, pending, open",
    "accepted": "accepted, auto accepted",
    "countered": "countered",
    "declined": "declined, auto declined, rejected",
    "cancelled": "cancelled, canceled, refunded",
}
SETTINGS = {"order": ("oldest-first", "newest-first"), "dates": ("day-first", "month-first")}
_IN_BOTH = ("sku", "list_price", "currency")  # a flag for one of these may be for the catalogue, the log or both
_SAY_THE_ORDER = "name the dates with --column date=HEADER, or add --column order=newest-first if that is the order"
_DAY_AND_MONTH = re.compile(r"([0-9]{1,2})[-./]([0-9]{1,2})[-./][0-9]{2}")


class _Row(NamedTuple):
    place: str
    sku: str
    side: Literal["buyer", "seller"] | None
    events: set[str]  # what its event and its status mean
    price: int | None
    list_price: int | None
    times: list[float]  # under each reading of the dates that the file leaves open


def load_log(
    source: str | Path, catalog: CatalogSource | None = None, columns: Sequence[str] | None = None
) -> tuple[OfferLog, Sequence[Product]]:
    """The buyers who named a price, and the products. `columns` holds the `--column` flags for both files."""
    path, flags = Path(source).expanduser(), list(columns or ())
    if not path.is_file():
        raise InputError(f"{source}: no such offer log; give a file of offers or the service's database")
    products, taken = ((), []) if catalog is None else _catalog(catalog, flags)
    reader = _Reader(path, flags, taken, {product.sku: product for product in products})
    log = reader.read_database() if is_database(path) else reader.read_sheets()
    if not (threads := [thread for thread in log.threads if thread.bids]):
        raise InputError(f"{path}: no buyer in it names a price")
    usual = median(thread.bids[0] / thread.list_price for thread in threads)
    if not (log.from_service or 0.02 < usual < 5):
        raise InputError(
            f"{path}: buyers open at {usual:.3g} times the list price, so the two are on different scales; "
            "if the offers are in cents, head their column price_cents"
        )
    silent = len(log.threads) - len(threads)
    notes = [f"Left out {silent:,} negotiations in which the buyer named no price."] if silent else []
    return log._replace(threads=threads, notes=[*log.notes, *notes]), products


def _catalog(catalog: CatalogSource, flags: Sequence[str]) -> tuple[Sequence[Product], list[str]]:
    """The products, and the flags that they were read with."""
    own = [flag for flag in flags if split_flag(flag)[0] not in HEADERS | SIDES | EVENTS | SETTINGS]
    shared = [flag for flag in flags if split_flag(flag)[0] in _IN_BOTH]
    try:
        return load_catalog(catalog, own + shared), own + shared
    except InputError:
        if not shared:
            raise
        return load_catalog(catalog, own), own


class _Reader:
    """With `products`, every SKU must be among them, and they give the list prices that the log does not."""

    def __init__(self, path: Path, flags: Sequence[str], taken: Sequence[str], products: Mapping[str, Product]) -> None:
        """`taken` are the flags that have found their column in the catalogue."""
        self.path, self.products, self.flags = path, products, dict(map(split_flag, flags))
        own = (HEADERS | SIDES | EVENTS | SETTINGS).keys() - {"currency"}
        self.choices = parse_choices([flag for flag in flags if split_flag(flag)[0] not in own])
        self.currency = next((product.currency for product in products.values()), self.choices.currency)
        if self.choices.currency:
            del self.flags["currency"]
        self.optional = {split_flag(flag)[0] for flag in taken}
        self.sides, self.events = self._meanings(SIDES), self._meanings(EVENTS)
        self.notes: list[str] = []
        for key, values in SETTINGS.items():
            if self.flags.get(key, values[0]) not in values:
                raise InputError(f"--column {key}: expected {' or '.join(values)}")

    def _meanings(self, usual: Mapping[str, str]) -> dict[str, str]:
        pairs = [*usual.items(), *(pair for pair in self.flags.items() if pair[0] in usual)]
        return {key_of(word): meaning for meaning, words in pairs for word in words.split(",")}

    def read_database(self) -> OfferLog:
        threads = read_database(self.path)
        if not (gone := {thread.sku for thread in threads if self.products and thread.sku not in self.products}):
            return OfferLog(threads, from_service=True)
        known = [thread for thread in threads if thread.sku not in gone]
        told = f"{len(threads) - len(known):,} negotiations about products that the catalogue lacks"
        told += f", such as {min(gone)[:40]!r}"
        if not self.choices.skip_bad_rows:
            raise InputError(f"{self.path}: holds {told}; to leave them out, add --skip-bad-rows")
        return OfferLog(known, [f"Left out {told}."], from_service=True)

    def read_sheets(self) -> OfferLog:
        sheets, self.notes = sheets_in(self.path, self._fit)
        best = set(self._columns(self._header(max(sheets, key=self._fit))))
        rows: dict[str, list[_Row]] = defaultdict(list)
        problems: dict[str, list[RowProblem]] = defaultdict(list)  # by negotiation
        for sheet in sheets:
            if best & {"negotiation", "sku", "price"} <= set(self._columns(self._header(sheet))):
                self._read_rows(sheet, rows, problems)
            else:
                self.notes.append(f"Left out {sheet.name!r}, which lacks the columns.")
        threads = []
        # With one of its offers missing, the rest of a negotiation would mislead.
        for name, theirs in self._in_order({name: theirs for name, theirs in rows.items() if name not in problems}):
            try:
                threads.append(_thread(name, theirs, self.products))
            except ValueError as error:
                problems[name].append(RowProblem(theirs[0].place, f"negotiation {name[:40]!r} {error}"))
        listed = [problem for theirs in problems.values() for problem in theirs]
        if not (self.choices.skip_bad_rows and threads):
            report(self.path, listed, "To read the other negotiations, add --skip-bad-rows." if threads else "")
        rises = [thread.bids[-1] - thread.bids[0] for thread in threads if thread.bids]
        falling, rising = sum(rise < 0 for rise in rises), sum(rise > 0 for rise in rises)
        if falling > max(rising, 2) and "date" not in best and "order" not in self.flags:
            raise InputError(f"{self.path}: most buyers' bids fall; {_SAY_THE_ORDER}, and else order=oldest-first")
        return OfferLog(threads, self.notes + skipped(listed))

    def _columns(self, line: SheetLine) -> dict[str, int]:
        """Where each field is, if this row is the header."""
        keys = {key_of(text_of(cell)): column for column, cell in reversed(list(enumerate(line[1])))}
        found = {}
        for field, usual in HEADERS.items():
            names = [self.flags[field]] if field in self.flags else []
            if not names or field in self.optional:
                names += usual.split(", ")
            if matches := [keys[key] for key in map(key_of, names) if key in keys]:
                found[field] = matches[0]
        return found

    def _header(self, sheet: Sheet) -> SheetLine:
        top = sheet.lines[: MAX_ROWS_ABOVE_HEADER + 1]
        return max(top, key=lambda line: (len(self._columns(line)), sum(map(bool, line[1]))))

    def _fit(self, sheet: Sheet) -> tuple[int, int]:
        header = self._header(sheet)
        return len(self._columns(header)), len(header[1])

    def _checked_columns(self, sheet: Sheet, header: SheetLine) -> dict[str, int]:
        columns = self._columns(header)
        needed = ["negotiation", "sku", "price"] if self.products else ["negotiation", "sku", "price", "list_price"]
        needed += [key for key in HEADERS if self.flags.get(key, NO_COLUMN) not in (NO_COLUMN, *SIDES)]
        if "side" not in columns and self.flags.get("side") != "buyer":
            # A table of offers and their fates is the buyers' alone, unless some column speaks of a seller.
            words = {text_of(cell).lower() for number, cells in sheet.lines if number > header[0] for cell in cells}
            if "status" not in columns or words & set(SIDES["seller"].split(", ")):
                needed.append("side")
            self.notes.append("No column says who made each offer, so all are taken as the buyers'.")
        for field in needed:
            if field not in columns and field not in self.optional - {"sku"}:
                names = ", ".join(repr(text_of(cell)[:40]) for cell in header[1][:40] if cell)
                other = {"list_price": ", or give --catalog", "side": ", or add --column side=buyer if all are buyers"}
                raise InputError(
                    f"{self.path}, {sheet.place(header[0]) or 'its keys'}: no column {self.flags.get(field, field)} "
                    f'among {names}; say which it is with --column {field}="HEADER"{other.get(field, "")}'
                )
        return columns

    def _read_rows(self, sheet: Sheet, rows: dict[str, list[_Row]], problems: dict[str, list[RowProblem]]) -> None:
        top, names = header = self._header(sheet)
        columns = self._checked_columns(sheet, header)
        lines = [
            (number, {field: cells[at] if at < len(cells) else "" for field, at in columns.items()}, cells)
            for number, cells in sheet.lines
            if number > top and cells != names
        ]
        in_hundredths = {field for field, at in columns.items() if in_cents(text_of(names[at]))}
        amounts = (money.amount_in(row.get(field)) for _, row, _ in lines for field in ("price", "list_price"))
        mark = self.choices.decimal or money.decimal_mark(amounts)
        day_first = self._date_readings([text_of(row["date"]) for _, row, _ in lines if "date" in row])
        nobodys = []
        for number, row, cells in lines:
            name, place = text_of(row["negotiation"]), sheet.place(number)
            if not (row["sku"] or row.get("side")) and (not name or IS_TOTAL.fullmatch(name)):
                nobodys.append(number)
                continue
            try:
                if any(cells[len(names) :]):
                    raise ValueError(f"{len(cells)} cells under {len(names)} columns; quote any that holds a separator")
                if not name:
                    raise ValueError("nothing under negotiation; fill it in")
                price, list_price = (
                    self._cents(row, key, mark, key in in_hundredths) for key in ("price", "list_price")
                )
                side, events = self._side_and_events(row, price)
                times = [_time(row["date"], reading) for reading in day_first]
                rows[name].append(_Row(place, text_of(row["sku"]), side, events, price, list_price, times))
            except ValueError as error:
                problems[name].append(RowProblem(place, str(error)))
        self.notes += sheet.note("Skipped as units, totals or notes", nobodys)

    def _side_and_events(
        self, row: Mapping[str, SheetCell], price: int | None
    ) -> tuple[Literal["buyer", "seller"] | None, set[str]]:
        events = set()
        for field in ("event", "status"):
            if not (word := text_of(row.get(field, ""))):
                continue
            if key_of(word) not in self.events:
                raise ValueError(
                    f"{field} is {word[:40]!r}; say what it means with --column MEANING={word[:40]!r}, where MEANING "
                    f"is one of {', '.join(EVENTS)}{suggest(word.lower(), self.events)}"
                )
            events.add(self.events[key_of(word)])
        word = text_of(row.get("side", "buyer"))
        side = self.sides.get(key_of(word))
        if "offer" in events and price is None:
            raise ValueError("an offer with no price; fill it in, or call it a message")
        if side is None and price is not None and (word or events <= {"offer", "message", "declined"}):
            raise ValueError(f"side is {word[:40]!r}; say who that is with --column buyer=CODE or --column seller=CODE")
        return "buyer" if side == "buyer" else "seller" if side else None, events

    def _cents(self, row: Mapping[str, SheetCell], field: str, mark: str, in_hundredths: bool) -> int | None:
        if (cell := row.get(field, "")) == "":
            return None
        try:
            cents, sign = money.read_amount(cell, mark)
        except ValueError as error:
            fault = cell.cause if isinstance(cell, Unreadable) else f"{text_of(cell)[:40]!r}, {error}"
            raise ValueError(f"{field} is {fault}") from None
        stated = text_of(row.get("currency", ""))
        if currency := money.currency_named(stated) or stated.upper() or sign:
            self.currency = self.currency or currency
            if not money.same_currency(currency, self.currency):
                raise ValueError(f"mixed currencies: {currency[:20]} here and {self.currency} elsewhere; convert it")
        return money.half_up(cents / 100) if in_hundredths else cents

    def _date_readings(self, texts: Sequence[str]) -> list[bool]:
        """Whether the day comes first in 01/02/2026: both answers if nothing tells, and none if there are no dates."""
        if not texts:
            return []
        if "dates" in self.flags:
            return [self.flags["dates"] == "day-first"]
        pairs = [(int(found[1]), int(found[2])) for found in map(_DAY_AND_MONTH.match, texts) if found]
        if any(first > 12 for first, _ in pairs):
            return [True]
        return [False, True] if pairs and all(second <= 12 for _, second in pairs) else [False]

    def _in_order(self, rows: dict[str, list[_Row]]) -> list[tuple[str, list[_Row]]]:
        """The negotiations and their rows, oldest first. Rows of the same date follow the direction of the file."""
        dated = all(row.times for theirs in rows.values() for row in theirs)
        newest_first = self.flags.get("order") == "newest-first"
        if dated and "order" not in self.flags:
            within = [pair for theirs in rows.values() for pair in pairwise(theirs)]
            between = pairwise(theirs[0] for theirs in rows.values())
            steps = _time_steps(within) or _time_steps(list(between))
            newest_first = 2 * sum(step < 0 for step in steps) > len(steps)
        listed = [(name, theirs[::-1]) for name, theirs in reversed(rows.items())] if newest_first else [*rows.items()]
        if not dated:
            return listed
        for _, theirs in listed:
            other_reading = sorted(theirs, key=lambda row: row.times[-1])
            theirs.sort(key=lambda row: row.times[0])
            if theirs != other_reading:
                raise InputError(
                    f"{self.path}, {theirs[0].place}: its dates read in two ways; "
                    "add --column dates=day-first or --column dates=month-first"
                )
        return sorted(listed, key=lambda named: named[1][0].times[0])


def _time_steps(pairs: Sequence[tuple[_Row, _Row]]) -> list[float]:
    return [later.times[0] - row.times[0] for row, later in pairs if later.times[0] != row.times[0]]


def _time(cell: SheetCell, day_first: bool) -> float:
    """Seconds, or whatever a plain number counts."""
    text = cell.date if isinstance(cell, Unreadable) else text_of(cell)
    if re.fullmatch(r"[0-9]{1,19}(\.[0-9]+)?", text):
        return float(text)
    try:
        if re.match("[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9]{2}:[-+0-9:.Z]*)?$", text):
            moment = datetime.fromisoformat(text)  # which is many times quicker
        else:
            moment = dates.parse(text[:60], dayfirst=day_first and bool(_DAY_AND_MONTH.match(text)))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, ArithmeticError):
        raise ValueError(f"date is {text[:40]!r}; write it as 2026-05-01 10:15, or add --column date=none") from None


def _thread(name: str, rows: Sequence[_Row], products: Mapping[str, Product]) -> Thread:
    skus = list(dict.fromkeys(row.sku for row in rows if row.sku))
    if len(skus) != 1:
        raise ValueError(f"names {len(skus)} SKUs; each buyer's talk about one product needs a name of its own")
    if products and skus[0] not in products:
        raise ValueError(f"is about {skus[0][:40]!r}, which the catalogue lacks")
    list_price = next((row.list_price for row in rows if row.list_price), None)
    if not list_price and not products:
        raise ValueError("has no list price")
    list_price = list_price or products[skus[0]].list_price
    offers: list[LoggedOffer] = []
    deal, refused, awaits_answer = None, False, False
    for row in rows:
        # A row with a status is an offer and its fate, unless it only repeats the price of the offer that it answers.
        is_plain = row.events <= {"offer", "message"}
        repeats = not is_plain and (row.price == deal or (awaits_answer and row.price == offers[-1].price))
        is_offer = "offer" in row.events or not (repeats or "deal" in row.events)
        if is_offer and row.side and row.price is not None:
            if deal is not None:
                raise ValueError(f"goes on after its deal; {_SAY_THE_ORDER}")
            offers.append(LoggedOffer(row.side, row.price))
            refused, awaits_answer = False, is_plain
        if row.price is None and row.events & {"accepted", "declined", "countered"} and not awaits_answer:
            raise ValueError(f"has a status with no offer at {row.place}; fill in the price")
        if "cancelled" in row.events:
            deal = None
        elif row.events & {"deal", "accepted"}:
            if row.price is None and not offers:
                raise ValueError("has a deal with no price and no offer before it")
            agreed = offers[-1].price if row.price is None else row.price
            if deal is not None and row.price not in (None, deal):
                raise ValueError("has two deals; each buyer's talk about one product needs a name of its own")
            deal = agreed if deal is None else deal
        elif "declined" in row.events or (row.side == "seller" and row.price is None and is_plain):
            refused = bool(offers) and offers[-1].side == "buyer"
    if offers and rows[0].price is None and rows[0].events & {"no_deal", "closed"}:
        raise ValueError(f"ends before its first offer; {_SAY_THE_ORDER}")
    if refused and deal is None:  # with no counter-offer, which left the seller's last price standing
        asks = [offer for offer in offers if offer.side == "seller"]
        offers.append(asks[-1] if asks else LoggedOffer("seller", list_price))
    cut_short = deal is None and bool(rows[-1].events & {"closed", "cancelled"})
    return Thread(name, skus[0], list_price, tuple(offers), deal, cut_short)


def write_log(path: Path, threads: Sequence[Thread]) -> None:
    """Writes a clean log, which needs no flags."""
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8-sig", errors="replace") as file:
        writer = csv.writer(file)
        writer.writerow(["negotiation", "sku", "list_price", "side", "event", "price"])
        for thread in threads:
            start = as_text(thread.name), as_text(thread.sku), money.decimal(thread.list_price)
            writer.writerows([*start, side, "offer", money.decimal(price)] for side, price in thread.offers)
            if thread.deal is None:
                writer.writerow([*start, "", "closed" if thread.cut_short else "no deal", ""])
            else:
                writer.writerow([*start, "", "deal", money.decimal(thread.deal)])
