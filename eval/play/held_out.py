"""Whether a row of games is really new to a player, by the record of its training."""

from collections.abc import Sequence
from typing import Literal

from haggler.agents.manifest import Exposure, Stage, sku_digest
from haggler.envs.catalog.products import Product, Split, split_of
from haggler.envs.duel.game import DuelScenario, draw_duel
from haggler.envs.duel.rules import Duel
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import Scenario

Axis = Literal["products", "categories", "strategies", "budgets", "size", "prices", "wording", "talk"]
SAMPLE_DRAWS = 200  # to tell a game with few situations
_SAME_BUT_FOR_TALK = {"taciturn": "candid", "strategic": "expressive"}


def is_held_out(axis: Axis, scenarios: Sequence[Scenario], stages: Sequence[Stage]) -> bool | None:
    """None where there is no record to tell by. One game that training could have held is enough for False."""
    if axis == "products" and any(split_of(scenario.product.sku) != "held-out" for scenario in scenarios):
        return False
    if not stages:
        return None
    # The compact dialect shows neither the product, nor money, nor talk, so changing those shows it nothing new.
    compact = stages[-1].trained_on[0].market.dialect == "compact"
    if compact and axis in ("categories", "prices", "talk"):
        return False
    return not any(_covers(seen, axis, scenarios, compact) for stage in stages for seen in stage.trained_on)


def _covers(seen: Exposure, axis: Axis, scenarios: Sequence[Scenario], compact: bool) -> bool:
    then, now, products = seen.market, scenarios[0].market, {scenario.product for scenario in scenarios}
    if not isinstance(then, Market):
        return False
    match axis:
        case "products":
            return any(sku_digest(product.sku) in seen.held_out_skus for product in products)
        case "categories":
            return bool({name.casefold() for name in seen.categories} & {p.category.casefold() for p in products})
        case "strategies":
            alike = _SAME_BUT_FOR_TALK if compact else {}
            met, meets = ({alike.get(name, name) for name, _ in market.counterpart} for market in (then, now))
            return bool(met & meets)
        case "budgets":
            return sorted(then.budgets.ranges) == sorted(now.budgets.ranges)
        case "size":
            return (then.buyers, then.turns, then.turns_per_buyer) == (now.buyers, now.turns, now.turns_per_buyer)
        case "prices":
            return any(seen.list_prices[0] <= product.list_price <= seen.list_prices[1] for product in products)
        case "wording":
            return then.wording == now.wording
        case "talk":
            return then.talk == now.talk


def are_draws_held_out(
    draws: Sequence[DuelScenario], products: Sequence[Product], split: Split, stages: Sequence[Stage]
) -> bool | None:
    """A duel's draws are fresh, but that is nothing new where they mostly repeat, or where their products are not."""
    if split != "held-out" or not stages:
        return None if split == "held-out" else False
    market, trained_on = draws[0].market, [seen for stage in stages for seen in stage.trained_on]
    situations = {repr(draw_duel(market, products, seed).facts) for seed in range(SAMPLE_DRAWS)}
    uses_products = any(draw_duel(market, products[:1], draw.seed).facts != draw.facts for draw in draws)
    if len(situations) < SAMPLE_DRAWS / 2 and not uses_products:
        games = [seen.market for seen in trained_on if isinstance(seen.market, Duel)]
        met = {repr(draw_duel(rules, products, seed).facts) for rules in games for seed in range(SAMPLE_DRAWS)}
        return not situations & met
    if not uses_products and len(products) > 1:
        return True
    skus = {sku_digest(product.sku) for product in products}
    fresh = all(split_of(product.sku) == "held-out" for product in products)
    return fresh and not any(skus.intersection(seen.held_out_skus) for seen in trained_on)
