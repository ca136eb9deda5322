"""A sheet's layout: its header, which column holds which field, and which rows are products."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from haggler.configs.errors import InputError, suggest
from haggler.envs.catalog.money import MARK_NAMES, currency_named
from haggler.envs.catalog.rows import MAX_ROWS_ABOVE_HEADER, RowProblem, Sheet, SheetCell, SheetLine, text_of

SELLING = ("list_price", "cost")
BUYING = ("best_price", "budget")
PRIVATE = ("cost", "budget", "floor", "stock")

# A field's own name comes first, then each of these lists in turn. Two matches in one list are ambiguous.
SPELLINGS = {
    "sku": [
        "variant sku, product sku, item sku, seller sku, sku code, sku id, sku number, sku no, stock keeping unit, "
        "product code per sku, default code",
        "item number, item no, item code, product code, product number, product no, article number, article no, "
        "part number, part no, stock code, internal reference, artikelnummer, artikelnr, art nr, code article",
        "product id, item id, code, reference, ref, referencia, codigo, codice",
        "id",
        "ean, upc, gtin, barcode, isbn, asin",
        "item",
    ],
    "title": [
        "product name, product title, item name, item title, article name, part name, produktname, artikelname, "
        "bezeichnung, artikelbezeichnung, designation, libelle, nom du produit",
        "name, titel, titre, nom, nombre, nome, naam",
        "product, item, article, produkt, artikel, produit, producto, prodotto",
        "description, item description, product description, descripcion, descrizione, omschrijving",
    ],
    "list_price": [
        "regular price, unit list price",
        "price, list, unit price, variant price, selling price, sell price, sales price, sale price, retail price, "
        "retail, asking price, msrp, rrp, preis, listenpreis, verkaufspreis, vk, vk preis, uvp, prix, prix de vente, "
        "precio, precio de venta, pvp, prezzo, preco, prijs, verkoopprijs, standard selling rate",
    ],
    "cost": [
        "unit cost, cost price, cost per item, item cost, product cost, variant cost, our cost, cogs, cost of goods, "
        "cost of goods sold, meta wc cog cost, purchase price, purchase cost, buy price, buying price, landed cost, "
        "wholesale cost, standard cost, average cost, avg cost, kosten, einkaufspreis, ek, ek preis, cout, "
        "default unit cost, prix d achat, coste, costo, custo, inkoopprijs, kostprijs, supply price, valuation rate",
        "standard price",
    ],
    "best_price": ["best case, best case price, target, target price, ideal price, goal price, zielpreis"],
    "budget": [
        "unit budget, max budget, budget price, max price, maximum price, max unit price, price limit, ceiling, "
        "price ceiling, ceiling price, walk away, walk away price, not to exceed, maximalpreis, hochstpreis"
    ],
    "category": [
        "product category, item category, item group, categories, kategorie, categorie, categoria, warengruppe"
    ],
    "description": ["product description, item description, long description, body html, beschreibung, details"],
    "floor": ["floor price, price floor, min price, minimum price"],
    "stock": [],  # a shop's own column of quantities may be stale, so it counts only when it is named
}
_RANKS = {
    name: [{spelling.replace(" ", "") for spelling in names.split(",")} for names in lists]
    for name, lists in SPELLINGS.items()
}
# Words that leave a column's meaning alone. "Incl. VAT", "per case" and "%" do not, so they need a --column.
_QUALIFIER = re.compile(
    r"\b(in|each|per (unit|each|ea|piece|pc)|net|amount|value|cents|(ex|excl|excluding) (vat|tax|gst))\b"
)
_CURRENCY_COLUMN = re.compile(r"(list|unit)?(price|cost|budget)?(currency(code)?|ccy|wahrung|devise|moneda|valuta)")
_TOTAL = r"(grand |sub[ -]?)?total(s|e|es)?|totaal|sum|average|count|(gesamt|zwischen)?summe|gesamt|somme|合計|合计"
IS_TOTAL = re.compile(rf"({_TOTAL})\W*([0-9].*)?", re.IGNORECASE)
_SAYS_TOTAL = re.compile(rf"\b({_TOTAL})( |:|$)", re.IGNORECASE)
_SKU_LIKE = re.compile(r"\S*[0-9]\S*")
_OPTION_COLUMN = re.compile("option[1-3]value|variantoption(one|two|three)value|variationname")
_OPTION_VALUE = re.compile(r"\[[A-Z]{1,2}\][^=]{1,100}=([^,:]+)")  # BigCommerce's "[RB]Colour=Grey"


@dataclass
class Choices:
    """What the `--column` flags say."""

    columns: dict[str, str] = field(default_factory=dict)
    sheets: list[str] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)  # public columns, which are added to the description
    decimal: str = ""
    currency: str = ""
    skip_bad_rows: bool = False
    zero_cost_is_real: bool = False
    cost_file: Path | None = None
    cost_share: Fraction | None = None  # of the list price, for products that have no cost
    only_costs: bool = False  # the sheet is that of `cost_file`


SKIP_BAD_ROWS, ZERO_COST_IS_REAL = "bad_rows=skip", "zero_cost=real"
NO_COLUMN = "none"  # as in --column stock=none


def with_skipping(flags: Sequence[str] | None, skip_bad_rows: bool) -> list[str]:
    """The `--column` flags, with the one that `--skip-bad-rows` stands for."""
    return [*(flags or ()), SKIP_BAD_ROWS] if skip_bad_rows else list(flags or ())


def split_flag(flag: str) -> tuple[str, str]:
    """The field and the header in `FIELD=HEADER`."""
    key, _, value = flag.partition("=")
    return "_".join(_words(key)), value.strip().strip("\"'“”")


def parse_choices(flags: Sequence[str] | None) -> Choices:
    choices, keys = Choices(), [*SPELLINGS, "currency", "sheet", "decimal", "cost_from", "facts"]
    flags = [flags] if isinstance(flags, str) else flags or ()
    choices.skip_bad_rows, choices.zero_cost_is_real = SKIP_BAD_ROWS in flags, ZERO_COST_IS_REAL in flags
    for flag in (flag for flag in flags if flag not in (SKIP_BAD_ROWS, ZERO_COST_IS_REAL)):
        key, value = split_flag(flag)
        if key not in keys or not value:
            hint = suggest(key, keys) if value else ""
            raise InputError(f"--column {flag!r}: expected FIELD=HEADER, with one of {', '.join(keys)}{hint}")
        if key == "sheet":
            choices.sheets.append(value)
        elif key == "facts":
            choices.facts.append(value)
        elif key == "decimal":
            choices.decimal = next((mark for mark, name in MARK_NAMES.items() if value in (mark, name)), "")
            if not choices.decimal:
                raise InputError(f"--column {flag!r}: the decimal mark is point or comma")
        elif key == "cost_from" and (percent := re.fullmatch(r"([0-9]{1,2}(?:[.,][0-9]{1,6})?) ?%", value)):
            choices.cost_share = Fraction(percent[1].replace(",", ".")) / 100
        elif key == "cost_from":
            if choices.cost_file or not Path(value).expanduser().is_file():
                raise InputError(f"--column {flag!r}: give one file of SKUs and costs, or a share of list such as 60%")
            choices.cost_file = Path(value).expanduser()
        elif key == "currency" and (currency := currency_named(value)):
            choices.currency = currency
        elif choices.columns.setdefault(key, value) != value:
            raise InputError(f"--column: {key} is given twice")
    if choices.columns.keys() & SELLING and choices.columns.keys() & BUYING:
        raise InputError(
            "--column: give list_price and cost to sell, or best_price and budget to buy, not some of each"
        )
    return choices


def _words(name: str) -> list[str]:
    """Lower case and without accents. Signs are words of their own."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name[:200]) if not unicodedata.combining(c))
    plain = plain.replace("#", " no ").replace("/", " per ")
    return re.findall(r"[^\W_]+|[^\w\s()\[\].,:*'\u2019\ufeff-]", re.sub("(?<=[a-z])(?=[A-Z])", " ", plain).lower())


@lru_cache(maxsize=4096)
def key_of(name: str) -> str:
    return "".join(_words(name))


@lru_cache(maxsize=4096)
def _stem(name: str) -> str:
    words = [word for word in _words(name) if not currency_named(word) and word != "us"]
    return _QUALIFIER.sub("", " ".join(words)).replace(" ", "")


def currency_in(name: str) -> str:
    """The currency of a header such as "Price (EUR)". A code says more than a sign."""
    found = [currency_named(word) or "" for word in re.split(r"[\s_()\[\]/,]+", name) + _words(name) if word != "r"]
    return max(found, key=len, default="")


def in_cents(name: str) -> bool:
    return "cents" in _words(name)


class Header:
    """One row of a sheet, taken as its header."""

    def __init__(self, sheet: Sheet, line: SheetLine, choices: Choices) -> None:
        self.sheet, self.number, self.choices = sheet, line[0], choices
        self.names = [cell if isinstance(cell, str) else "" for cell in line[1]]
        self.keys = [key_of(name) for name in self.names]
        self.found = {name: self._chosen(wanted) for name, wanted in choices.columns.items()}
        if choices.only_costs and not self.found.get("sku"):  # the flag may be for the catalogue alone
            self.found.pop("sku", None)
        # A sheet without SKUs can use its titles for both.
        taken = {column for name, columns in self.found.items() if name != "sku" for column in columns}
        for name in SPELLINGS:
            if name not in self.found:
                self.found[name] = self._usual(name, taken)
                taken.update(self.found[name])
        self.prices = max(SELLING, BUYING, key=lambda pair: (self._named(pair), self._count(pair)))
        self.needed: tuple[str, ...] = ("sku", "title", *self.prices)
        if choices.only_costs:
            self.needed = ("sku", "cost")
        elif choices.cost_file or choices.cost_share:
            self.prices, self.needed = SELLING, ("sku", "title", "list_price")
        self.missing = [name for name in self.needed if not self.found[name]]

    def _count(self, names: Sequence[str]) -> int:
        return sum(bool(self.found[name]) for name in names)

    def _named(self, names: Sequence[str]) -> bool:
        return any(name in self.choices.columns for name in names)

    def _chosen(self, wanted: str) -> list[int]:
        if wanted == NO_COLUMN:
            return []
        columns = range(len(self.names))
        return (
            [column for column in columns if self.names[column] == wanted]
            or [column for column in columns if key_of(self.names[column]) == key_of(wanted) != ""]
            or [column for column in columns if self.sheet.lettered and f"column {letters(column)}" == wanted]
        )

    def _usual(self, name: str, taken: set[int]) -> list[int]:
        free = [(column, text) for column, text in enumerate(self.names) if text and column not in taken]
        if exact := [column for column, text in free if key_of(text) == key_of(name)]:
            return exact
        ranks = [{key_of(name)}, *_RANKS[name]]
        # "Cost (EUR)" is no surer than "Unit cost (EUR)".
        ranks = [ranks[0] | ranks[1], *ranks[2:]] if name == "cost" else ranks
        stem = _stem if name in (*SELLING, *BUYING, "floor") else key_of
        return next(filter(None, ([column for column, text in free if stem(text) in rank] for rank in ranks)), [])

    def column(self, name: str) -> int | None:
        """The column that holds a field, or None. Of several candidates, it is the first that is not empty."""
        return next(iter(self._filled(self.found[name])), None)

    def _filled(self, columns: list[int]) -> list[int]:
        if len(columns) < 2:
            return columns
        body = [cells for number, cells in self.sheet.lines if number > self.number]
        return [column for column in columns if any(any(cells[column : column + 1]) for cells in body)] or columns

    def fact_columns(self) -> list[int]:
        return [column for wanted in self.choices.facts for column in self._chosen(wanted)[:1]]

    def _is_private(self, column: int) -> bool:
        """Whether it is read as a limit or the stock, or would be if no other column were."""
        others = set(range(len(self.names))) - {column}
        return any(column in self.found[name] or self._usual(name, others) for name in PRIVATE)

    def currency_columns(self) -> list[int]:
        usual = [column for column, name in enumerate(self.names) if _CURRENCY_COLUMN.fullmatch(key_of(name))]
        return self.found.get("currency", usual)

    def label(self, column: int) -> str:
        name = repr(self.names[column][:60])
        return f"column {letters(column)}, {name}" if self.sheet.lettered else f"key {name}"

    def problems(self) -> list[RowProblem]:
        causes = []
        listed = ", ".join(repr(name[:40]) for name in self.names[:40] if name)
        for name, wanted in self.choices.columns.items():
            if not self.found[name] and wanted != NO_COLUMN and not (name == "sku" and self.choices.only_costs):
                causes.append(f"no column {wanted!r} for {name} among {listed}{suggest(wanted, self.names)}")
        for wanted in self.choices.facts:
            if not (columns := self._chosen(wanted)):
                causes.append(f"no column {wanted!r} for facts among {listed}{suggest(wanted, self.names)}")
            elif self._is_private(columns[0]):
                causes.append(f"facts are told to customers, and {wanted!r} may hold a cost, a limit or the stock")
        if missing := [name for name in self.missing if self.choices.columns.get(name, NO_COLUMN) == NO_COLUMN]:
            flags = " ".join(f'--column {name}="HEADER"' for name in missing)
            if "cost" in missing and not self.choices.only_costs:
                flags += ", or give the costs with --column cost_from=FILE or --column cost_from=60%"
            causes.append(f"no column {', '.join(missing)} among {listed}; say which it is with {flags}")
        binding = self.needed if self.choices.only_costs else ("sku", "title", *self.prices, "floor", "stock")
        for name in (*binding, "category", "description"):
            columns = self._filled(self.found[name])
            twice = len({self.names[column] for column in columns}) < len(columns)
            own_name = all(key_of(self.names[column]) == key_of(name) for column in columns)
            if (twice and own_name) or (len(columns) > 1 and name in binding):
                example = f"column {letters(columns[0])}" if twice else self.names[columns[0]]
                options = " or ".join(f"[{self.label(column)}]" for column in columns[:10])
                doubt = f"the column {name} appears twice:" if twice else f"{name} could be"
                causes.append(f'{doubt} {options}; choose one, as in --column {name}="{example}"')
        plainly_selling = {key_of(name) for name in SELLING} <= {key_of(name) for name in self.names}
        if self._count(SELLING + BUYING) == 4 and not self._named(self.prices) and not plainly_selling:
            cost, budget = (self.names[self.found[name][0]] for name in ("cost", "budget"))
            causes.append(f'to sell, add --column cost="{cost}"; to buy, add --column budget="{budget}"')
        return [RowProblem(self.sheet.place(self.number) or "its keys", cause) for cause in causes]


def find_header(sheet: Sheet, choices: Choices) -> Header:
    """The first of the top rows that names the most fields; failing that, the fullest."""
    top = sheet.lines[: MAX_ROWS_ABOVE_HEADER + 1 if sheet.lettered else 1]
    return max((Header(sheet, line, choices) for line in top), key=fitness)


def fitness(header: Header) -> tuple[int, int]:
    return -len(header.missing), sum(map(bool, header.names)) if header.missing else 0


def letters(column: int) -> str:
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


class SheetBody(NamedTuple):
    lines: list[SheetLine]  # each at least as wide as the header
    skipped: list[int]
    units: dict[int, str]  # from a row such as ",,EUR,EUR" under the header


def body_of(header: Header) -> SheetBody:
    """Tells a sheet's products from its headings, totals and footnotes."""
    width = len(header.names)
    lines: list[SheetLine] = [
        (number, cells if len(cells) >= width else cells + [""] * (width - len(cells)))
        for number, cells in header.sheet.lines
        if number > header.number
    ]
    sku, title, price = (header.column(name) or 0 for name in ("sku", "title", header.prices[0]))
    if (other := header.column(header.prices[1])) is None:
        other = price
    lines = list(_with_variants_named(header, lines, title))
    body, keys = SheetBody([], [], {}), header.keys
    kind = keys.index("type") if "type" in keys else sku
    footer, sku_header = _footer_start(lines, price, other), header.names[sku].lower()
    last_priced = next((number for number, cells in reversed(lines) if cells[price] or cells[other]), 0)
    for number, cells in lines:
        code, name, amounts = cells[sku], cells[title], (cells[price], cells[other])
        if not header.sheet.lettered:
            skip = False
        elif isinstance(code, str) and code.lower() == sku_header:
            # The header again, on a new page. One that differs would change what the columns mean, so it is reported.
            skip = all(key_of(text_of(cells[column])) == keys[column] for column in (title, price, other))
        elif not any(amounts):
            lone_sku = code and not (isinstance(code, str) and not _SKU_LIKE.fullmatch(code))
            # WooCommerce lists the parent of some variants without a price.
            parent = cells[kind] in ("variable", "grouped")
            skip = parent or not (lone_sku or (code and name and number < footer))
        elif number == lines[0][0] and _is_units(code, name, amounts):
            body.units.update({price: str(amounts[0]), other: str(amounts[1])})
            skip = True
        else:
            skip = _is_total(code, name, cells, number == last_priced)
        if skip:
            body.skipped.append(number)
        else:
            body.lines.append((number, cells))
    return body


def _footer_start(lines: list[SheetLine], price: int, other: int) -> float:
    """The line after the first blank row below the last price."""
    start = float("inf")
    for index in range(len(lines) - 1, 0, -1):
        number, cells = lines[index]
        if cells[price] or cells[other]:
            break
        if number > lines[index - 1][0] + 1:
            start = number
    return start


def _is_units(code: SheetCell, name: SheetCell, amounts: tuple[SheetCell, SheetCell]) -> bool:
    wordy = all(isinstance(cell, str) and not re.search("[0-9]", cell) for cell in amounts)
    return wordy and all(cell in ("", "-") for cell in (code, name))


def _is_total(code: SheetCell, name: SheetCell, cells: list[SheetCell], last: bool) -> bool:
    """Wary of a real "Total Gym", with or without its SKU."""
    if code and name:
        bare_word = IS_TOTAL.fullmatch(str(code)) and not _SKU_LIKE.fullmatch(str(code))
        return bool(bare_word and re.fullmatch(r"[0-9]+ \w+", str(name)))
    if code:
        return bool(_SAYS_TOTAL.search(str(code)))
    if name:
        return bool(IS_TOTAL.fullmatch(str(name)))
    return last or any(_SAYS_TOTAL.search(cell) for cell in cells if isinstance(cell, str))


def _with_variants_named(header: Header, lines: list[SheetLine], title: int) -> Iterator[SheetLine]:
    """A variant's row takes what it leaves blank from its product's first row, and its options join its title.

    Shopify and Lightspeed tie the rows by a handle, Square by the name, and BigCommerce by their order.
    """
    keys = header.keys
    options = [column for column, key in enumerate(keys) if _OPTION_COLUMN.fullmatch(key) and column != title]
    handle = next((column for column, key in enumerate(keys) if key in ("handle", "urlhandle")), None)
    only_variant = "Default Title"
    if "variationname" in keys:
        handle, only_variant = title, "Regular"
    if "itemtype" not in keys and (handle is None or not options):
        yield from lines
        return
    status = keys.index("status") if "status" in keys else None
    shared = [at for at in (title, status, header.column("category"), header.column("description")) if at is not None]
    first_rows: dict[SheetCell, list[SheetCell]] = {}
    product: list[SheetCell] = []
    for number, original in lines:
        cells = list(original)
        values = [text_of(cells[column]) for column in options if cells[column] not in ("", only_variant)]
        if product and (in_title := _OPTION_VALUE.findall(text_of(cells[title]))):
            values, cells[title] = in_title, ""
        elif handle is not None and cells[handle]:
            product = first_rows.setdefault(cells[handle], original)
        else:
            product = original
        for column in shared:
            cells[column] = cells[column] or product[column]
        if values and cells[title]:
            cells[title] = f"{text_of(cells[title])} ({', '.join(values)})"
        yield number, cells
