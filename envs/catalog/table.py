"""Turns sheets into products, and finds everything that is wrong with them in one pass."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

from haggler.configs.errors import InputError
from haggler.envs.catalog import money
from haggler.envs.catalog.columns import (
    BUYING,
    ZERO_COST_IS_REAL,
    Choices,
    Header,
    body_of,
    currency_in,
    find_header,
    fitness,
    in_cents,
)
from haggler.envs.catalog.formats import sheets_in
from haggler.envs.catalog.money import Amount, Typed, currency_named, decimal, is_vague, same_currency
from haggler.envs.catalog.products import Product
from haggler.envs.catalog.rows import (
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
_NEAREST = (money.half_up, "to the nearest cent")
_STATED_CURRENCY = re.compile(r"\b(?:in|[Cc]urrency:?) +([A-Z]{3}\b|[$€£¥₹])")  # a title such as "Prices in EUR"
_SHORTENED = re.compile(r"[0-9](\.|,)[0-9]+[Ee]\+[0-9]+")
_HTML = re.compile(r"</[a-z][a-z0-9]*>|<(br|p|div|img)\b[^<>]*>", re.IGNORECASE)
_UNSEEN = re.compile(r"<(script|style)\b.*?(</\1>|$)", re.IGNORECASE | re.DOTALL)
_BLOCK = re.compile(r"(?=</?(br|p|div|li|t[dh]|h[1-6])\b)", re.IGNORECASE)
_COST_ATTRIBUTE = re.compile(r"(?:^|,)cost=([^,]*)")  # among Magento's additional_attributes
_COUNT = re.compile(r"(-?(?:[0-9]{1,9}|[1-9][0-9]{0,2}(?:[, '][0-9]{3}){1,2}))(,00?|\.0+)?")
NOT_FOR_SALE = {"draft", "archived", "inactive", "disabled", "discontinued", "deleted"}
STOCK_WORDS = {"": None, "yes": None, "instock": None, "no": 0, "none": 0, "outofstock": 0, "soldout": 0}
FREE = "free"  # as a cost: it really is nothing


class Reading(NamedTuple):
    products: Sequence[Product]
    notes: Sequence[str] = ()  # what was guessed, rounded or left out, which every command says
    columns: Sequence[str] = ()  # for each sheet, a sentence on which column gave which field


def read_sheets(path: Path, sheets: Sequence[Sheet], choices: Choices) -> Reading:
    """The products of every sheet that has the columns."""
    costs = None
    notes: list[str] = []
    if choices.cost_file:
        costs, notes = _cost_header(choices.cost_file, choices)
        choices = replace(choices, columns={key: name for key, name in choices.columns.items() if key != "cost"})
    used, left_out = _usable_headers(path, [_with_cost_attribute(sheet, choices) for sheet in sheets], choices)
    if len({header.prices for header in used}) > 1:
        raise InputError(f"{path}: some sheets are for selling and some for buying; choose with --column sheet=NAME")
    tables = [_Table(header, costs) for header in used]
    check_size(path, sum(len(table.lines) for table in tables))
    currency = _main_currency(tables, choices)
    first_seen: dict[str, tuple[Sheet, int]] = {}
    products = [product for table in tables for product in table.products(currency, first_seen)]
    problems = [problem for table in tables for _, problem in sorted(table.problems, key=lambda found: found[0])]
    if not (choices.skip_bad_rows and products):
        report(path, problems, "To load the other rows, add --skip-bad-rows." if products else "")
    notes += [note for table in tables for note in table.notes] + skipped(problems) + left_out
    return Reading(products, notes, [table.columns_read() for table in tables])


def _usable_headers(path: Path, sheets: Sequence[Sheet], choices: Choices) -> tuple[list[Header], list[str]]:
    """Also a note for each sheet that is left out."""
    names = [sheet.name for sheet in sheets]
    if unknown := [name for name in choices.sheets if name not in names]:
        raise InputError(f"{path}: no sheet {unknown[0]!r}" + (f" among {names}" if any(names) else ""))
    headers = [find_header(sheet, choices) for sheet in sheets if sheet.name in choices.sheets or not choices.sheets]
    used = [header for header in headers if not header.missing or choices.sheets] or [max(headers, key=fitness)]
    report(path, [problem for header in used for problem in header.problems()])
    for header in used:
        check_padding(path, header.sheet, len(header.names))
    unused = [header.sheet.name for header in headers if header not in used]
    return used, [f"Left out {name!r}, which lacks the columns." for name in unused if name]


def _cost_header(path: Path, choices: Choices) -> tuple[Header, list[str]]:
    """The header of a second file, which gives a cost for each SKU."""
    own = Choices({key: name for key, name in choices.columns.items() if key in ("sku", "cost")}, only_costs=True)
    sheets, notes = sheets_in(path, lambda top: fitness(find_header(top, own)))
    headers, left_out = _usable_headers(path, sheets, own)
    if len(headers) > 1:
        raise InputError(f"{path}: several sheets hold costs; keep one")
    return headers[0], [f"{path.name}: {note}" for note in notes + left_out]


def _main_currency(tables: list["_Table"], choices: Choices) -> str:
    counts = Counter(currency for table in tables for _, _, currency in table.currencies)
    main = choices.currency or max(counts, key=counts.__getitem__, default="")
    exact = (other for other, _ in counts.most_common() if same_currency(main, other) and not is_vague(other))
    return next(exact, main) if is_vague(main) else main


class _Table:
    """The products' rows of one sheet, read a column at a time."""

    def __init__(self, header: Header, costs: Header | None) -> None:
        self.header, self.sheet, self.choices = header, header.sheet, header.choices
        self.problems: list[tuple[int, RowProblem]] = []
        self.currencies: list[tuple[int, int, str]] = []  # line, column, currency
        fields = ["sku", "title", *header.prices, "category", "description"]
        if header.prices != BUYING:
            fields += ["floor", "stock"]
        self.columns = {name: column for name in fields if (column := header.column(name)) is not None}
        self.lines, passed_over, self.units = body_of(header)
        self.notes = self.sheet.note("Skipped as headings, totals or notes", passed_over)
        self._drop_unsold()
        self.usual_width = min((len(cells) for _, cells in self.lines), default=0)
        self.lines = [(number, cells) for number, cells in self.lines if self._fits(number, cells)]
        if costs:
            self._join(costs)
        self.texts = [self._texts(name) for name in ("sku", "title", "category", "description")]
        for column in header.fact_columns():
            self._add_to_descriptions(column)
        amounts = [name for name in (*header.prices, "floor") if name in self.columns]
        typed = {name: [money.amount_in(cells[self.columns[name]]) for _, cells in self.lines] for name in amounts}
        self._find_currencies(typed)
        marks = {name: money.decimal_mark(amounts) for name, amounts in typed.items()}
        cents = {name: self._cents(name, typed[name], marks[name] or max(marks.values())) for name in amounts}
        self.cents = [cents.get(name, [None] * len(self.lines)) for name in (*header.prices, "floor")]
        self.stocks = self._stocks(self.sheet.separator == ";" or "," in (self.choices.decimal, *marks.values()))

    def columns_read(self) -> str:
        read = ", ".join(f"{name} from {self.header.names[column]!r}" for name, column in self.columns.items())
        return f"Read {read} in {self.sheet.name!r}." if self.sheet.name else f"Read {read}."

    def _drop_unsold(self) -> None:
        if "status" in self.header.keys and self.header.prices != BUYING:
            status = self.header.keys.index("status")
            unsold = {number for number, cells in self.lines if text_of(cells[status]).lower() in NOT_FOR_SALE}
            self.lines = [line for line in self.lines if line[0] not in unsold]
            self.notes += self.sheet.note(f"Left out {len(unsold):,} as drafts, archived or inactive", sorted(unsold))

    def _join(self, costs: Header) -> None:
        """Adds the second file's costs and currencies as columns, so that they meet the same checks."""
        width, sku = len(costs.names), costs.column("sku") or 0
        wanted = [costs.column("cost") or 0, *costs.currency_columns()]
        blanks: list[SheetCell] = [""] * (len(wanted) - 1)
        by_sku: dict[str, list[SheetCell]] = {}
        for number, cells in costs.sheet.lines:
            cells = cells + [""] * (width - len(cells))
            code, given = text_of(cells[sku]), [cells[column] for column in wanted]
            if any(cells[width:]) or by_sku.setdefault(code, given) != given:
                cause = f"unclear at {costs.sheet.place(number)} of {self.choices.cost_file}; give each SKU one cost"
                by_sku[code] = [Unreadable(cause), *blanks]
        by_sku.pop("", None)
        missing = "" if self.choices.cost_share else Unreadable(f"missing from {self.choices.cost_file}")
        self.columns["cost"] = start = len(self.header.names)
        self.header.names += [costs.names[column] for column in wanted]
        self.lines = [
            (number, cells[:start] + by_sku.get(text_of(cells[self.columns["sku"]]), [missing, *blanks]))
            for number, cells in self.lines
        ]

    def _stocks(self, decimal_commas: bool) -> list[int | None]:
        if (column := self.columns.get("stock")) is None:
            return [None] * len(self.lines)
        stocks: list[int | None] = []
        for number, cells in self.lines:
            cell, text = cells[column], text_of(cells[column])
            # Beside decimal commas, "5,000" may well be five.
            if (count := _COUNT.fullmatch(text)) and not (decimal_commas and "," in count[1]):
                stocks.append(max(0, int(re.sub("[, ']", "", count[1]))))  # shops count back orders as negative
                continue
            word = re.sub("[ _-]", "", text.lower()) or text
            stocks.append(STOCK_WORDS.get(word))
            if word not in STOCK_WORDS or isinstance(cell, Unreadable):
                self._blame_cell(number, "stock", cell, "not a whole number such as 1200")
        return stocks

    def _blame(self, number: int, column: int | None, cause: str) -> None:
        label = "" if column is None else self.header.label(column)
        self.problems.append((number, RowProblem(self.sheet.place(number) or "its keys", cause, label)))

    def _blame_cell(self, number: int, name: str, cell: SheetCell, fault: str = "") -> None:
        if isinstance(cell, Unreadable):
            cause = f"{name} is {cell.cause}"
        elif text := text_of(cell):
            cause = f"{name} is {text[:40]!r}, {fault}"
        else:
            cause = f"nothing under {name}; fill it in"
        if name in ("floor", "stock"):
            cause += f"; if the column means something else, add --column {name}=none"
        self._blame(number, self.columns[name], cause)

    def _fits(self, number: int, cells: list[SheetCell]) -> bool:
        """An unquoted 1,200 pushes the cells after it along, even where the last of them is empty."""
        width = len(self.header.names)
        if len(cells) == width:
            return True
        limit = self.columns.get(self.header.prices[1], self.columns[self.header.prices[0]])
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
                self._blame_cell(number, name, cells[column])
            elif name == "sku" and _SHORTENED.fullmatch(text):
                self._blame(number, column, f"the SKU {text!r} has lost digits; format the column as text")
        return list(map(_words_of, texts)) if name == "description" else texts

    def _add_to_descriptions(self, column: int) -> None:
        """As a line of its own, such as "Material: oak."."""
        descriptions = self.texts[-1]
        for place, (_, cells) in enumerate(self.lines):
            if value := " ".join(_words_of(text_of(cells[column])).split()).removesuffix("."):
                descriptions[place] = f"{descriptions[place]}\n{self.header.names[column]}: {value}.".lstrip()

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
        scale, mark = 1 if in_cents(self.header.names[column]) else 100, self.choices.decimal or mark
        # With nothing else to go on "1,234" is a thousand, except where a semicolon or a euro hints at decimal commas.
        commas_group = (
            not mark and self.sheet.separator != ";" and not any(c in ("€", "EUR") for _, _, c in self.currencies)
        )
        results: list[int | None] = []
        rounded, assumed = [], []
        for (number, cells), amount in zip(self.lines, amounts, strict=True):
            cell, cents = cells[column], None
            if cell == "" and (name == "floor" or (name == "cost" and self.choices.cost_share)):
                results.append(None)
                continue
            if amount is None and name == "cost" and text_of(cell).lower() == FREE:
                results.append(0)
                continue
            try:
                if amount is None:
                    raise ValueError(money.NOT_AN_AMOUNT)
                if not isinstance(amount, Typed):
                    value = amount.value
                elif commas_group and "," in amount.number:
                    value = amount.read(".")
                    assumed.append(number)
                else:
                    value = amount.read(mark)
                cents, lost = money.whole_cents(value * scale, rounding)
                if lost:
                    rounded.append(number)
                if name == "cost" and not cents and not self.choices.zero_cost_is_real:
                    # Shops export an unset cost as 0, and the guard would then sell at any price.
                    cents = None
                    if not self.choices.cost_share:
                        fix = f"fill it in, or add --column {ZERO_COST_IS_REAL}"
                        self._blame(number, column, f"cost is 0, so unset; {fix}")
            except ValueError as error:
                self._blame_cell(number, name, cell, str(error))
            results.append(cents)
        self.notes += self.sheet.note(f"Rounded {name} {direction}", rounded)
        self.notes += self.sheet.note(
            f"Took the comma in {name} for thousands (or add --column decimal=comma)", assumed
        )
        return results

    def products(self, currency: str, first_seen: dict[str, tuple[Sheet, int]]) -> Iterator[Product]:
        foreign = {other for other in {found[2] for found in self.currencies} if not same_currency(currency, other)}
        for number, column, other in self.currencies:
            if other in foreign:
                self._blame(number, column, f"mixed currencies: {other} here and {currency} elsewhere; convert it")
        to_buy, limit_column = self.header.prices == BUYING, self.columns.get(self.header.prices[1])
        bad = {number for number, _ in self.problems}
        header_is_sound = min(bad, default=math.inf) > self.header.number  # its currency is that of every row
        share, estimated = self.choices.cost_share, []
        for (number, _), sku, title, category, about, price, limit, floor, stock in zip(
            self.lines, *self.texts, *self.cents, self.stocks, strict=True
        ):
            sheet, first = first_seen.setdefault(sku, (self.sheet, number))
            if sku and (first != number or sheet is not self.sheet):
                fix = "give each product its own" if sheet is self.sheet else "choose with --column sheet=NAME"
                cause = f"the SKU {sku[:60]!r} is already used at {sheet.place(first)}; {fix}"
                self._blame(number, self.columns["sku"], cause)
                bad.add(number)
            if share and price and limit is None and number not in bad:
                limit = math.ceil(price * share)
                estimated.append(number)
            if price is None or limit is None:
                continue
            try:
                cost = _mirrored(price, limit) if to_buy else limit
                product = Product(sku, title, price, cost, category, about, currency, to_buy, floor, stock)
                if number not in bad and header_is_sound:
                    yield product
            except InputError as error:
                self._blame(number, limit_column, f"{error}; correct one of them, or delete the row")
        self.notes += self.sheet.note("Took the given share of list for the cost", estimated)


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


def _with_cost_attribute(sheet: Sheet, choices: Choices) -> Sheet:
    """Magento keeps the cost among the `key=value` pairs of one column, which then serves as the cost's."""
    names = sheet.lines[0][1]
    if "additional_attributes" not in names or find_header(sheet, choices).found["cost"]:
        return sheet
    at, lines = names.index("additional_attributes"), []
    for number, cells in sheet.lines:
        cost = "".join(_COST_ATTRIBUTE.findall("".join(map(text_of, cells[at : at + 1])))[:1])
        lines.append((number, [*cells[:at], "cost" if cells is names else cost, *cells[at + 1 :]]))
    return sheet._replace(lines=lines)
