"""Finds a sheet's header, and which column holds which field, by the usual names and by `--column`."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from pathlib import Path

from haggler.configs.errors import InputError, suggest
from haggler.envs.catalog.money import MARK_NAMES, currency_named
from haggler.envs.catalog.rows import MAX_ROWS_ABOVE_HEADER, RowProblem, Sheet, SheetLine

SELLING = ("list_price", "cost")
BUYING = ("best_price", "budget")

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


@dataclass
class Choices:
    """What the `--column` flags say."""

    columns: dict[str, str] = field(default_factory=dict)
    sheets: list[str] = field(default_factory=list)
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
    choices, keys = Choices(), [*SPELLINGS, "currency", "sheet", "decimal", "cost_from"]
    flags = [flags] if isinstance(flags, str) else flags or ()
    choices.skip_bad_rows, choices.zero_cost_is_real = SKIP_BAD_ROWS in flags, ZERO_COST_IS_REAL in flags
    for flag in (flag for flag in flags if flag not in (SKIP_BAD_ROWS, ZERO_COST_IS_REAL)):
        key, value = split_flag(flag)
        if key not in keys or not value:
            hint = suggest(key, keys) if value else ""
            raise InputError(f"--column {flag!r}: expected FIELD=HEADER, with one of {', '.join(keys)}{hint}")
        if key == "sheet":
            choices.sheets.append(value)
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
