"""The markets and the products that a recipe names."""

from collections.abc import Sequence

from haggler.agents.roster import model_source
from haggler.configs.errors import InputError, suggest
from haggler.envs.adapters.seat import SELF
from haggler.envs.catalog.columns import with_skipping
from haggler.envs.catalog.load import load_catalog
from haggler.envs.catalog.products import Product
from haggler.envs.engine.mix import Mix, load_mix
from haggler.envs.engine.registry import changed_rules, with_counterpart
from haggler.eval.lineup import line_up
from haggler.train.prepare.recipe import GameRecipe


def mix_of(recipe: GameRecipe) -> Mix:
    """In self-play the markets keep their own counterparts, to validate against. A run's folder is a pool."""
    mix, counterpart = load_mix(recipe.market), recipe.counterpart
    if counterpart in (None, SELF):
        return mix
    if model_source(counterpart) and (pool := line_up([counterpart], "no")) != [counterpart]:
        return mix.with_each(lambda market: changed_rules(market, market.pool_keys(pool), "--counterpart"))
    return mix.with_each(lambda market: with_counterpart(market, counterpart))


def catalog_of(recipe: GameRecipe, mix: Mix) -> Sequence[Product]:
    """Without the categories that are held out."""
    catalog = load_catalog(recipe.catalog, with_skipping(recipe.column, recipe.skip_bad_rows))
    categories = {product.category for product in catalog}
    if unknown := [name for name in recipe.hold_out_categories if name not in categories]:
        hint = suggest(unknown[0], categories)
        raise InputError(f"hold_out_categories: {recipe.catalog} has no category {unknown[0]!r}{hint}")
    catalog = load_catalog([product for product in catalog if not recipe.holds_out(product.category)])
    for market in mix.markets:
        market.check_catalog(catalog)
    return catalog
