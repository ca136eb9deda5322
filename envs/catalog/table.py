"""Turns sheets into products, and finds everything that is wrong with them in one pass."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from markupsafe import Markup

from haggler.configs.errors import InputError
from haggler.envs.catalog.amounts import Amount, Typed, amount_in, decimal_mark, half_up, whole_cents
from haggler.envs.catalog.body import body_of
from haggler.envs.catalog.columns import (
    BUYING,
    ZERO_COST_IS_REAL,
    Choices,
    Header,
    currency_in,
    find_header,
    fitness,
    in_cents,
)
from haggler.envs.catalog.currencies import currency_named, is_vague, same_currency
from haggler.envs.catalog.money import decimal
from haggler.envs.catalog.products import Product
from haggler.envs.catalog.rows import (
    Reading,
    RowProblem,
    Sheet,
    SheetCell,
    Unreadable,
    check_padding,
    check_size,
    report,
    skipped,
    text_of,
)

# A fraction of a cent never loosens the limit that a deal must respect.
ROUNDING_RULES: dict[str, tuple[Callable[[float], int], str]] = {
    "cost": (math.ceil, "up"),
    "floor": (math.ceil, "up"),
    "budget": (math.floor, "down"),
}
_NEAREST = (half_up, "to the nearest cent")
_STATED_CURRENCY = re.compile(r"\b(?:in|[Cc]urrency:?) +([A-Z]{3}\b|[$€£¥₹])")  # a title such as "Prices in EUR"
_SHORTENED = re.compile(r"[0-9](\.|,)[0-9]+[Ee]\+[0-9]+")
_HTML = re.compile(r"</[a-z][a-z0-9]*>|<(br|p|div|img)\b[^<>]*>", re.IGNORECASE)
_UNSEEN = re.compile(r"<(script|style)\b.*?(</\1>|$)", re.IGNORECASE | re.DOTALL)
_BLOCK = re.compile(r"(?=</?(br|p|div|li|t[dh]|h[1-6])\b)", re.IGNORECASE)
FREE = "free"  # as a cost: it really is nothing


def read_sheets(path: Path, sheets: Sequence[Sheet], choices: Choices) -> Reading:
    """The products of every sheet that has the columns."""
    names = [sheet.name for sheet in sheets]
    if unknown := [name for name in choices.sheets if name not in names]:
        raise InputError(f"{path}: no sheet {unknown[0]!r}" + (f" among {names}" if any(names) else ""))
    chosen = [sheet for sheet in sheets if sheet.lines and (sheet.name in choices.sheets or not choices.sheets)]
    if not chosen:
        raise InputError(f"{path}: the file is empty")
    headers = [find_header(sheet, choices) for sheet in chosen]
    used = [header for header in headers if header.score == 4 or choices.sheets] or [max(headers, key=fitness)]
    report(path, [problem for header in used for problem in header.problems()])
    if len({header.prices for header in used}) > 1:
        raise InputError(f"{path}: some sheets are for selling and some for buying; choose with --column sheet=NAME")
    for header in used:
        check_padding(path, header.sheet, len(header.names))
    tables = [_Table(header) for header in used]
    check_size(path, sum(len(table.lines) for table in tables))
    currency = _main_currency(tables, choices)
    first_seen: dict[str, tuple[Sheet, int]] = {}
    products = [product for table in tables for product in table.products(currency, first_seen)]
    problems = [problem for table in tables for _, problem in sorted(table.problems, key=lambda found: found[0])]
    if not (choices.skip_bad_rows and products):
        report(path, problems, "To load the other rows, add --skip-bad-rows." if products else "")
    notes = [note for table in tables for note in table.notes] + skipped(problems)
    notes += [f"Left out {h.sheet.name!r}, which lacks the columns." for h in headers if h not in used and h.sheet.name]
    return Reading(products, notes)


def _main_currency(tables: list["_Table"], choices: Choices) -> str:
    counts = Counter(currency for table in tables for _, _, currency in table.currencies)
    main = choices.currency or max(counts, key=counts.__getitem__, default="")
    exact = (other for other, _ in counts.most_common() if same_currency(main, other) and not is_vague(other))
    return next(exact, main) if is_vague(main) else main


class _Table:
    """The products' rows of one sheet, read a column at a time."""

    def __init__(self, header: Header) -> None:
        self.header, self.sheet = header, header.sheet
        self.lines, passed_over, self.units = body_of(header)
        self.problems: list[tuple[int, RowProblem]] = []
        self.currencies: list[tuple[int, int, str]] = []  # line, column, currency
        fields = ("sku", "title", *header.prices, "category", "description")
        self.columns = {name: column for name in fields if (column := header.column(name)) is not None}
        self.columns |= {name: column for name in ("floor", "stock") if (column := self._numbers(name)) is not None}
        read = ", ".join(f"{name} from {header.names[column]!r}" for name, column in self.columns.items())
        self.notes = [f"Read {read}{f' in {self.sheet.name!r}' if self.sheet.name else ''}."]
        self._note("Skipped as headings, totals or notes", passed_over)
        self.usual_width = min((len(cells) for _, cells in self.lines), default=0)
        self.lines = [(number, cells) for number, cells in self.lines if self._fits(number, cells)]
        self.texts = [self._texts(name) for name in ("sku", "title", "category", "description")]
        amounts = [name for name in (*header.prices, "floor") if name in self.columns]
        typed = {name: [amount_in(cells[self.columns[name]]) for _, cells in self.lines] for name in amounts}
        self._find_currencies(typed)
        marks = {name: decimal_mark(amounts) for name, amounts in typed.items()}
        self.cents = [self._cents(name, typed[name], marks[name] or max(marks.values())) for name in amounts]
        if "floor" not in amounts:
            self.cents.append([None] * len(self.lines))
        self.stocks = self._stocks()

    def _numbers(self, name: str) -> int | None:
        """An optional column of numbers. "Floor" and "Stock" may also head "oak" and "yes", and are then not it."""
        column = self.header.column(name)
        if column is None or self.header.prices == BUYING:
            return None
        named = name in self.header.choices.columns
        return column if named or any(amount_in(cells[column]) for _, cells in self.lines) else None

    def _stocks(self) -> list[int | None]:
        if (column := self.columns.get("stock")) is None:
            return [None] * len(self.lines)
        stocks: list[int | None] = []
        for number, cells in self.lines:
            count = re.fullmatch(r"(-?[0-9]{1,9})([.,]00?)?", text := text_of(cells[column]))
            if text and not count:
                self._blame(number, column, f"stock is {text[:40]!r}, not a whole number such as 1200")
            stocks.append(max(0, int(count[1])) if count else None)  # shops count back orders as negative
        return stocks

    def _note(self, what: str, numbers: list[int]) -> None:
        if numbers:
            more = f" and {len(numbers) - 10:,} more" if len(numbers) > 10 else ""
            self.notes.append(f"{what}: {', '.join([self.sheet.place(numbers[0]), *map(str, numbers[1:10])])}{more}.")

    def _blame(self, number: int, column: int | None, cause: str) -> None:
        label = "" if column is None else self.header.label(column)
        self.problems.append((number, RowProblem(self.sheet.place(number) or "its keys", cause, label)))

    def _blame_empty(self, number: int, name: str, cell: SheetCell) -> None:
        cause = f"{name} is {cell.cause}" if isinstance(cell, Unreadable) else f"nothing under {name}; fill it in"
        self._blame(number, self.columns[name], cause)

    def _fits(self, number: int, cells: list[SheetCell]) -> bool:
        """An unquoted 1,200 pushes the cells after it along, even where the last of them is empty."""
        width = len(self.header.names)
        if len(cells) == width:
            return True
        limit = self.columns[self.header.prices[1]]
        split = re.fullmatch(r"[0-9]{1,3},[0-9]{3}(\.[0-9]+)?", self.sheet.separator.join(map(str, cells[limit:][:2])))
        if any(cells[width:]) or (split and len(cells) > self.usual_width):
            self._blame(number, None, f"{len(cells)} cells under {width} columns; quote any that holds the separator")
            return False
        return True

    def _texts(self, name: str) -> list[str]:
        if name not in self.columns:
            return [""] * len(self.lines)
        column = self.columns[name]
        texts = [text_of(cells[column]) for _, cells in self.lines]
        for (number, cells), text in zip(self.lines, texts, strict=True) if name in ("sku", "title") else ():
            if not text:
                self._blame_empty(number, name, cells[column])
            elif name == "sku" and _SHORTENED.fullmatch(text):
                self._blame(number, column, f"the SKU {text!r} has lost digits; format the column as text")
        return list(map(_words_of, texts)) if name == "description" else texts

    def _find_currencies(self, typed: dict[str, list[Amount | None]]) -> None:
        for name, amounts in typed.items():
            column = self.columns[name]
            if currency := currency_in(f"{self.header.names[column]} {self.units.get(column, '')}"):
                self.currencies.append((self.header.number, column, currency))
            signed = zip(self.lines, amounts, strict=True)
            self.currencies += [
                (line[0], column, amount.currency) for line, amount in signed if amount and amount.currency
            ]
        for column in self.header.currency_columns():
            for number, cells in self.lines:
                if text := text_of(cells[column]):
                    self.currencies.append((number, column, currency_named(text) or text[:20].upper()))
        above = takewhile(lambda line: line[0] < self.header.number, [] if self.currencies else self.sheet.lines)
        for number, cells in above:
            stated = _STATED_CURRENCY.search(" ".join(map(text_of, cells)))
            if stated and (named := currency_named(stated[1])):
                self.currencies.append((number, 0, named))

    def _cents(self, name: str, amounts: list[Amount | None], mark: str) -> list[int | None]:
        column, (rounding, direction) = self.columns[name], ROUNDING_RULES.get(name, _NEAREST)
        scale, mark = 1 if in_cents(self.header.names[column]) else 100, self.header.choices.decimal or mark
        # With nothing else to go on "1,234" is a thousand, except where a semicolon or a euro hints at decimal commas.
        commas_group = (
            not mark and self.sheet.separator != ";" and not any(c in ("€", "EUR") for _, _, c in self.currencies)
        )
        results: list[int | None] = []
        rounded, assumed = [], []
        for (number, cells), amount in zip(self.lines, amounts, strict=True):
            cell, cents = cells[column], None
            if amount is None and ((name == "floor" and cell == "") or (name, text_of(cell).lower()) == ("cost", FREE)):
                results.append(0 if name == "cost" else None)
                continue
            try:
                if amount is None:
                    raise ValueError("not an amount of money such as 1234.50")
                if not isinstance(amount, Typed):
                    value = amount.value
                elif commas_group and "," in amount.number:
                    value = amount.read(".")
                    assumed.append(number)
                else:
                    value = amount.read(mark)
                cents, lost = whole_cents(value * scale, rounding)
                if lost:
                    rounded.append(number)
                if name == "cost" and not cents and not self.header.choices.zero_cost_is_real:
                    # Shops export an unset cost as 0, and the guard would then sell at any price.
                    self._blame(number, column, f"cost is 0, so unset; fill it in, or add --column {ZERO_COST_IS_REAL}")
            except ValueError as error:
                if text := text_of(cell):
                    self._blame(number, column, f"{name} is {text[:40]!r}, {error}")
                else:
                    self._blame_empty(number, name, cell)
            results.append(cents)
        self._note(f"Rounded {name} {direction}", rounded)
        self._note(f"Took the comma in {name} for thousands (if not, add --column decimal=comma)", assumed)
        return results

    def products(self, currency: str, first_seen: dict[str, tuple[Sheet, int]]) -> Iterator[Product]:
        foreign = {other for other in {found[2] for found in self.currencies} if not same_currency(currency, other)}
        for number, column, other in self.currencies:
            if other in foreign:
                self._blame(number, column, f"mixed currencies: {other} here and {currency} elsewhere; convert it")
        to_buy, limit_column = self.header.prices == BUYING, self.columns[self.header.prices[1]]
        bad = {number for number, _ in self.problems}
        for (number, _), sku, title, category, about, price, limit, floor, stock in zip(
            self.lines, *self.texts, *self.cents, self.stocks, strict=True
        ):
            sheet, first = first_seen.setdefault(sku, (self.sheet, number))
            if sku and (first != number or sheet is not self.sheet):
                fix = "give each product its own" if sheet is self.sheet else "choose with --column sheet=NAME"
                cause = f"the SKU {sku[:60]!r} is already used at {sheet.place(first)}; {fix}"
                self._blame(number, self.columns["sku"], cause)
                bad.add(number)
            if price is None or limit is None:
                continue
            try:
                cost = _mirrored(price, limit) if to_buy else limit
                product = Product(sku, title, price, cost, category, about, currency, to_buy, floor, stock)
                if number not in bad:
                    yield product
            except InputError as error:
                self._blame(number, limit_column, f"{error}; correct one of them, or delete the row")


def _words_of(description: str) -> str:
    """Shops keep descriptions as HTML."""
    if "<" not in description or not _HTML.search(description):
        return description
    return " ".join(Markup(_BLOCK.sub(" ", _UNSEEN.sub(" ", description))).striptags().split())


def _mirrored(best_price: int, budget: int) -> int:
    """The cost that stands for a budget, in the game that a buyer plays: see `Market.real_price`."""
    if not best_price < budget <= 2 * best_price:
        fault = "is not above" if budget <= best_price else "is more than twice"
        raise InputError(f"the budget, {decimal(budget)}, {fault} the best price, {decimal(best_price)}")
    return 2 * best_price - budget
