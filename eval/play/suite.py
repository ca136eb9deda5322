"""A suite: rows that each change one thing about a market or its products, with the same draws in all of them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from haggler.configs.errors import InputError, describe, suggest
from haggler.configs.files import locate, read_config
from haggler.envs.catalog.demo import other_trades
from haggler.envs.catalog.products import Product, Split, products_in
from haggler.envs.market.roles import check_role
from haggler.envs.market.rules import Market, checked_market
from haggler.envs.market.scenario import Scenario, derive_seed
from haggler.eval.play.batches import draw_games
from haggler.eval.play.held_out import Axis


class Change(BaseModel):
    """One row of a suite file."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    axis: Axis
    name: str = ""
    market: dict[str, Any] = {}
    categories: list[str] = []
    other_trades: bool = False
    price_scale: float = Field(default=1, gt=0, le=10**6)
    cost: float | None = Field(default=None, ge=0, lt=1)
    without_talk: bool = False

    def applied_to(self, product: Product) -> Product:
        """Keeps the SKU, and unless told otherwise the ratio of cost to list price."""
        kind = other_trades()[derive_seed(product.sku) % len(other_trades())] if self.other_trades else product
        list_price = max(1, round(kind.list_price * self.price_scale))
        cost = product.cost * list_price // product.list_price
        cost = cost if self.cost is None else math.ceil(self.cost * list_price)
        return replace(
            kind, sku=product.sku, list_price=list_price, cost=min(cost, list_price - 1), currency=product.currency
        )


class SuiteFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    rows: list[Change] = Field(min_length=1, max_length=200)


class Row(NamedTuple):
    axis: Axis
    scenarios: list[Scenario]

    @property
    def market(self) -> Market:
        """Its name is the row's."""
        return self.scenarios[0].market

    def without_talk(self) -> "Row":
        silent = self.market.without_talk()
        return Row("talk", [scenario._replace(market=silent) for scenario in self.scenarios])


def draw_rows(
    suite: str | Path | None,
    market: Market,
    catalog: Sequence[Product],
    split: Split,
    count: int,
    seed: int,
    without_talk: bool = False,
) -> tuple[list[Row], list[str]]:
    """The rows, and a note on each that does not fit `market`. With no suite, the one row is `market` itself."""
    path = locate("suites", suite) if suite else None
    rows: list[Row] = []
    notes = []
    changes = _read(path) if path else [Change(axis="products")]
    own_name = market.name + " (yours)" * any(change.name == market.name for change in changes)
    for number, change in enumerate(changes, 1):
        place, name = f"{path}, row {number}", change.name or own_name
        try:
            rules = checked_market(market.model_dump() | change.market | {"name": name}, name)
            check_role(rules, catalog)
        except InputError as clash:
            checked_market(change.market, place)  # a row that fits the default market is no mistake in the file
            notes.append(f"Left out, as it does not fit this market: {clash}.")
            continue
        products = _in_categories(catalog, change.categories, place) or products_in(catalog, split)
        changed = [change.applied_to(product) for product in products]
        rows.append(Row(change.axis, draw_games(rules, changed, split, count, seed)))
        if (without_talk or change.without_talk) and rules.talk:
            rows.append(rows[-1].without_talk())
    names = [row.market.name for row in rows]
    if not rows or len(set(names)) < len(names):
        raise InputError(f"{path}: {' '.join(notes) if not rows else 'each row needs a name of its own'}")
    return rows, notes


def _read(path: Path) -> list[Change]:
    try:
        return SuiteFile.model_validate(read_config(path)).rows
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error, ['rows', *Change.model_fields])}") from None


def _in_categories(catalog: Sequence[Product], names: list[str], place: str) -> list[Product]:
    known = {product.category for product in catalog}
    for name in set(names) - known:
        raise InputError(f"{place}: the catalogue has no category {name!r}{suggest(name, known)}")
    return sorted((product for product in catalog if product.category in names), key=lambda product: product.sku)
