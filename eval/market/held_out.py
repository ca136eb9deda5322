"""Whether a row of the market's games is really new to a player, by the record of its training."""

from collections.abc import Sequence
from typing import cast

from haggler.agents.manifest import Exposure, Stage, sku_digest
from haggler.envs.catalog.products import split_of
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import MarketScenario
from haggler.eval.play.held_out import Axis, exposures_to

_SAME_BUT_FOR_TALK = {"taciturn": "candid", "strategic": "expressive"}


def is_held_out(axis: Axis, scenarios: Sequence[MarketScenario], stages: Sequence[Stage]) -> bool | None:
    """Whether the row is new on its axis; None where there is no record to tell by. One known game makes it False."""
    if axis == "products" and any(split_of(scenario.product.sku) != "held-out" for scenario in scenarios):
        return False
    if not stages:
        return None
    # The compact dialect shows neither the product, nor money, nor talk, so changing those shows it nothing new.
    compact = stages[-1].trained_on[0].market.dialect == "compact"
    if compact and axis in ("categories", "prices", "talk"):
        return False
    return not any(_covers(seen, axis, scenarios, compact) for seen in exposures_to(scenarios[0].market, stages))


def _covers(seen: Exposure, axis: Axis, scenarios: Sequence[MarketScenario], compact: bool) -> bool:
    then, now, products = (
        cast(Market, seen.market),
        scenarios[0].market,
        {scenario.product for scenario in scenarios},
    )
    match axis:
        case "products":
            return any(sku_digest(product.sku) in seen.held_out_skus for product in products)
        case "categories":
            return bool({name.casefold() for name in seen.categories} & {p.category.casefold() for p in products})
        case "strategies":
            alike = _SAME_BUT_FOR_TALK if compact else {}
            met, meets = (
                {alike.get(name, name) for name in names} for names in (seen.counterparts, dict(now.counterpart))
            )
            return bool(met & meets)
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
