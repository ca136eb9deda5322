"""A suite: rows that each change one thing about a market or its products, with the same draws in all of them."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from haggler.configs.errors import InputError, describe, suggest
from haggler.configs.files import ConfigSource, load_config
from haggler.envs.catalog.demo import other_trades
from haggler.envs.catalog.products import Product, Split, products_in
from haggler.envs.engine.core import Rules
from haggler.envs.engine.registry import changed_rules, checked_rules
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import SELLER
from haggler.eval.held_out import Axis
from haggler.eval.playing import Draws, draw_games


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

    def in_words(self) -> str:
        """What it changes, as its file says it."""
        keys = self.market | self.model_dump(exclude_defaults=True, exclude={"axis", "name", "market", "without_talk"})
        return json.dumps(keys, default=str, ensure_ascii=False)[1:-1].replace('"', "") or "nothing"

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
    """One row of a suite: the games that every player meets under one set of rules."""

    axis: Axis
    scenarios: Sequence[Any]
    products: Sequence[Product] = ()  # that they were drawn from
    change: str = ""  # in words

    @property
    def market(self) -> Any:
        """Its rules, whose name is the row's."""
        return self.scenarios[0].market

    def without_talk(self) -> "Row":
        silent, scenarios = self.market.without_talk(), self.scenarios
        return Row("talk", Draws(len(scenarios), lambda place: scenarios[place]._replace(market=silent)), self.products)


def draw_rows(
    suite: ConfigSource | None,
    market: Rules,
    catalog: Sequence[Product],
    split: Split,
    count: int,
    seed: int,
    without_talk: bool = False,
) -> tuple[list[Row], list[str]]:
    """The rows, and a note on each that does not fit `market`. With no suite, the one row is `market` itself."""
    changes, path = _read(suite) if suite else ([Change(axis="products")], Path())
    file = path if isinstance(suite, str | Path) else None
    rows: list[Row] = []
    notes = []
    own_name = f"{market.name} (yours)" if any(change.name == market.name for change in changes) else market.name
    for number, change in enumerate(changes, 1):
        place, name = f"{path}, row {number}", change.name or own_name
        try:
            rules = _changed(market, change.market, name, file)
            rules.check_catalog(catalog)
        except InputError as clash:
            _refuse_mistake(change, market, place, file)
            notes.append(f"Left out, as it does not fit this market: {clash}.")
            continue
        if "counterpart" in change.market and (reason := _why_no_scripted_buyers(rules)):
            notes.append(f"Left out, as {reason}: {name}.")
            continue
        products = _in_categories(catalog, change.categories, place) or products_in(catalog, split)
        changed = [change.applied_to(product) for product in products]
        if not change.market and changed != products_in(catalog, split) and _ignores_products(rules):
            notes.append(f"Left out, as this market draws nothing from the products: {name}.")
            continue
        rows.append(Row(change.axis, draw_games(rules, changed, split, count, seed), changed, change.in_words()))
        if (without_talk or change.without_talk) and rules.talk:
            rows.append(rows[-1].without_talk())
    names = [row.market.name for row in rows]
    if not rows or len(set(names)) < len(names):
        raise InputError(f"{path}: {' '.join(notes) if not rows else 'each row needs a name of its own'}")
    return rows, notes


def _changed(market: Rules, keys: dict[str, Any], name: str, file: Path | None) -> Rules:
    return (changed_rules(market, keys, name, file) if keys else market).model_copy(update={"name": name})


def _refuse_mistake(change: Change, market: Rules, place: str, file: Path | None) -> None:
    """A row that does not fit is no mistake in the file if it fits the default market, or this game's defaults."""
    needed = {key: value for key, value in market.model_dump().items() if type(market).model_fields[key].is_required()}
    errors = []
    for defaults in ({"game": market.game, **needed}, {}):
        try:
            changed_rules(checked_rules(defaults, place), change.market, place, file)
            return
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _why_no_scripted_buyers(rules: Rules) -> str:
    """Why the strategies that a market's `counterpart` names would never play. It is empty if they would."""
    if not isinstance(rules, Market):
        return ""
    if rules.seat != SELLER and rules.buyers == 1:
        return "the player has the only seat that its counterpart could take"
    return "this market's buyer_models would decide in the place of its buyers" if rules.models_decide else ""


def _ignores_products(rules: Rules) -> bool:
    first, second = (rules.draw_scenario([product], seed=0) for product in other_trades()[:2])
    return first == second


def _read(suite: ConfigSource) -> tuple[list[Change], Path]:
    keys, path = load_config("suites", suite)
    try:
        return SuiteFile.model_validate(keys).rows, path
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error, ['rows', *Change.model_fields])}") from None


def _in_categories(catalog: Sequence[Product], names: list[str], place: str) -> list[Product]:
    known = {product.category for product in catalog}
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"{place}: the catalogue has no category {unknown[0]!r}{suggest(unknown[0], known)}")
    return sorted((product for product in catalog if product.category in names), key=lambda product: product.sku)
