"""Whether a row of games is really new to a player, by the record of its training."""

from collections.abc import Sequence
from typing import Any, Literal, cast

from haggler.agents.manifest import Exposure, Stage
from haggler.envs.catalog.products import Product, Split
from haggler.envs.engine.core import Rules
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import MarketScenario

Axis = Literal["products", "categories", "strategies", "budgets", "size", "prices", "wording", "talk", "conditions"]
SAMPLE_DRAWS = 200  # to tell a game with few situations
_SAME_BUT_FOR_TALK = {"taciturn": "candid", "strategic": "expressive"}


def is_held_out(
    axis: Axis, scenarios: Sequence[Any], products: Sequence[Product], split: Split, stages: Sequence[Stage]
) -> bool | None:
    """Whether a row is new on its axis. None where there is no record of training to tell by."""
    if isinstance(scenarios[0].market, Market):
        return _is_held_out_in_market(axis, scenarios, stages)
    if axis in ("products", "categories", "prices"):
        return are_draws_held_out(scenarios[:100], products, split, stages)
    return is_change_held_out(axis, scenarios[0].market, stages)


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
    fresh = all(product.split == "held-out" for product in products)
    return fresh and not any(seen.may_include(product) for seen in trained_on for product in products)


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
    return market.draw_scenario(products, seed).facts


def _is_held_out_in_market(axis: Axis, scenarios: Sequence[MarketScenario], stages: Sequence[Stage]) -> bool | None:
    """One known game makes it False."""
    if axis == "products" and any(scenario.product.split != "held-out" for scenario in scenarios):
        return False
    if not stages:
        return None
    # The compact dialect shows neither the product, nor money, nor talk, so changing those shows it nothing new.
    compact = stages[-1].trained_on[0].market.dialect == "compact"
    if compact and axis in ("categories", "prices", "talk"):
        return False
    return not any(_covers(seen, axis, scenarios, compact) for seen in exposures_to(scenarios[0].market, stages))


def _covers(seen: Exposure, axis: Axis, scenarios: Sequence[MarketScenario], compact: bool) -> bool:
    then, now = cast(Market, seen.market), scenarios[0].market
    products = {scenario.product for scenario in scenarios}
    match axis:
        case "products":
            return any(map(seen.may_include, products))
        case "categories":
            return bool({name.casefold() for name in seen.categories} & {p.category.casefold() for p in products})
        case "strategies":
            alike = _SAME_BUT_FOR_TALK if compact else {}
            met = {alike.get(name, name) for name in seen.counterparts}
            return any(alike.get(name, name) in met for name, _ in now.counterpart)
        case "budgets":
            if "budgets" in seen.ranges:
                return seen.could_draw(now, ["budgets"])
            return sorted(then.budgets.ranges) == sorted(now.budgets.ranges)
        case "size":
            return seen.could_draw(now, ["buyers", "turns", "turns_per_buyer"])
        case "prices":
            return any(seen.list_prices[0] <= product.list_price <= seen.list_prices[1] for product in products)
        case "wording":
            return then.wording == now.wording
        case "talk":
            return then.talk == now.talk
        case "conditions":
            return seen.could_draw(now)
