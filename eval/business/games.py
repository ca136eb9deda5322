"""The games behind the business view: the same ones, against counterparts with more or less to give than assumed."""

import math
import random
from collections.abc import Sequence

import numpy as np

from haggler.agents.baselines import fixed_price_rewards, simulated_best_fixed
from haggler.envs.catalog.demo import demo_catalog
from haggler.envs.catalog.products import Product
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.roles import ROLES
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import MarketScenario, draw_scenario
from haggler.eval.stats.intervals import MIN_CLUSTERS

BUSINESS_NAME, BUSINESS_PLAN_NAME = "business.jsonl", "business.json"
SHIFTS = (-20, 0, 20)  # percent
MAX_GAMES = 5000  # each is played up to nine times, so a larger evaluation is sampled
_WEIGHTED_PRODUCTS = 5000


def in_sample(seed: int, games: int) -> bool:
    """Whether a game is among those that the business view uses.

    A seed is a hash, so this is a fair sample, and the same games for every player.
    """
    return seed % math.ceil(games / MAX_GAMES) == 0


def can_be_replayed(market: Market) -> bool:
    """Whether shipped scripts decide every buyer's moves. A report calls no model, and runs no code of a user's."""
    return not (market.models_decide or market.seated_players or market.opponent_code)


def across_catalogue(market: Market, catalog: Sequence[Product], count: int, seed: int) -> list[MarketScenario]:
    """About `count` games, with each product equally often and at least twice, as far as `MAX_GAMES` allows.

    There are none for the demo's products, which are nobody's shop, or for so few that the scored games cover them.
    """
    if len(catalog) < MIN_CLUSTERS or catalog == demo_catalog():
        return []
    # In no order of price or cost, so that an unfinished run, or part of a huge catalogue, is a fair sample.
    products = sorted(catalog, key=lambda product: derive_seed("business", product.sku))[:MAX_GAMES]
    each = min(max(2, math.ceil(count / len(products))), MAX_GAMES // len(products))
    return [
        draw_scenario(market, [product], derive_seed("business", seed, _label(product), number))
        for product in products
        for number in range(each)
    ]


def _label(product: Product) -> str:
    """What a product adds to a game's seed. A seed must give the same game in every release, so this never changes."""
    fields = ("sku", "title", "list_price", "cost", "category", "description")
    return f"Product({', '.join(f'{field}={getattr(product, field)!r}' for field in fields)})"


def case_name(market: Market, shift: int, whole_catalogue: bool = False) -> str:
    """The market's name in the record of a shifted game. The player saw the market as it is."""
    return (
        f"{market.name}, {'whole catalogue, ' if whole_catalogue else ''}{ROLES[market.role].their_limit}s {shift:+}%"
    )


def real_limits(scenario: MarketScenario) -> list[int]:
    """The buyers' budgets, or the sellers' costs, in price steps of real money."""
    market = scenario.market
    return [market.real_price(buyer.budget, market.price_steps) for buyer in scenario.buyers]


def shifted(scenario: MarketScenario, shift: int) -> MarketScenario:
    """The scenario with the counterparts' limits moved by `shift` percent.

    Only the hidden draws change: the market, which is all that a player is told, stays as it was.

    A limit is whole price steps, so it is rounded up or down by lot, which keeps the mean exact. It stops at the
    counterpart's own opening price.
    """
    if not shift:
        return scenario
    market, rng = scenario.market, random.Random(derive_seed("shift", scenario.seed))
    limits = [(limit * (100 + shift) + int(100 * rng.random())) // 100 for limit in real_limits(scenario)]
    budgets = [max(market.opening_step, market.real_price(limit, market.price_steps)) for limit in limits]
    buyers = (buyer._replace(budget=budget) for buyer, budget in zip(scenario.buyers, budgets, strict=True))
    return scenario.with_buyers(buyers)


def best_fixed_percent(market: Market, products: Sequence[Product], run_code: bool = False) -> int:
    """The `fixed` player that makes the most money on these products, against the market's own buyers.

    Reference buyers stand in for models, which would be called too often, and for a user's code unless `run_code`.
    A reward is a share of a product's widest margin. So on products taken in proportion to that, it is money.
    """
    margins = np.cumsum([product.list_price - product.cost for product in products], dtype=float)
    picks = np.searchsorted(margins, (np.arange(_WEIGHTED_PRODUCTS) + 0.5) * margins[-1] / _WEIGHTED_PRODUCTS)
    market, weighted = market.model_copy(update={"discount": 1.0}), [products[pick] for pick in picks]
    simulated = can_be_replayed(market) or (run_code and not (market.models_decide or market.seated_players))
    if simulated and not market.only_reference_buyers:
        return simulated_best_fixed(market, weighted)
    rewards = fixed_price_rewards(market, weighted)
    return max(reversed(rewards), key=rewards.__getitem__)
