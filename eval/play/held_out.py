"""Whether a row of games is really new to a player, by the record of its training."""

from collections.abc import Sequence
from typing import Any, Literal, cast

from haggler.agents.manifest import Exposure, Stage, sku_digest
from haggler.envs.catalog.products import Product, Split, split_of
from haggler.envs.engine.core import Rules

Axis = Literal["products", "categories", "strategies", "budgets", "size", "prices", "wording", "talk", "conditions"]
SAMPLE_DRAWS = 200  # to tell a game with few situations


def are_draws_held_out(
    draws: Sequence[Any], products: Sequence[Product], split: Split, stages: Sequence[Stage]
) -> bool | None:
    """Whether fresh draws of facts are new: not where they mostly repeat, or where their products were trained on."""
    if split != "held-out" or not stages:
        return None if split == "held-out" else False
    market, trained_on = draws[0].market, [seen for stage in stages for seen in stage.trained_on]
    situations = {repr(_facts(market, products, seed)) for seed in range(SAMPLE_DRAWS)}
    uses_products = depends_on_products(draws, products)
    if len(situations) < SAMPLE_DRAWS / 2 and not uses_products:
        games = [seen.market for seen in exposures_to(market, stages)]
        met = {repr(_facts(rules, products, seed)) for rules in games for seed in range(SAMPLE_DRAWS)}
        return not situations & met
    if not uses_products and len(products) > 1:
        return True
    skus = {sku_digest(product.sku) for product in products}
    fresh = all(split_of(product.sku) == "held-out" for product in products)
    return fresh and not any(skus.intersection(seen.held_out_skus) for seen in trained_on)


def is_change_held_out(axis: Axis, market: Rules, stages: Sequence[Stage]) -> bool | None:
    """Whether training never met what a suite's row changes; None where there is no record to tell by."""
    met = [seen for seen in exposures_to(market, stages) if seen.market.game == market.game]
    if not stages:
        return None
    if axis == "strategies":
        return all(dict(market.counterpart).keys().isdisjoint(seen.counterparts) for seen in met)
    if axis == "talk":
        return market.dialect != "compact" and all(seen.market.talk != market.talk for seen in met)
    return not any(seen.could_draw(market) for seen in met)


def exposures_to(market: Rules, stages: Sequence[Stage]) -> list[Exposure]:
    """What training showed of this kind of game."""
    return [seen for stage in stages for seen in stage.trained_on if seen.market.record_class is market.record_class]


def depends_on_products(draws: Sequence[Any], products: Sequence[Product]) -> bool:
    """Whether a game's facts come from the catalogue at all."""
    return any(_facts(draw.market, products[:1], draw.seed) != draw.facts for draw in draws)


def _facts(market: Rules, products: Sequence[Product], seed: int) -> Any:
    return cast(Any, market.draw_scenario(products, seed)).facts
