"""The hidden draws behind one game: which product is for sale, and who the buyers are."""

import random
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product
from haggler.envs.market.buyers.logged import bids_like
from haggler.envs.market.rules import RECORDED, MarketRules, StrategyName

SELLER = 0  # its seat; buyer n sits in seat n + 1
Item = TypeVar("Item")


class BuyerType(NamedTuple):
    """A buyer's private draw."""

    budget: int  # in price steps
    pace: tuple[int, ...]
    shade: int
    strategy: StrategyName = "reference"
    luck: int = 0  # seeds whatever its strategy leaves to chance


class Scenario(NamedTuple):
    """The draws behind one game of a market."""

    market: MarketRules
    product: Product
    buyers: tuple[BuyerType, ...]
    seed: int

    @property
    def seat(self) -> int:
        return SELLER

    @property
    def budgets(self) -> list[int]:
        """Each buyer's budget, in cents."""
        return [self.market.price_of(buyer.budget, self.product.list_price) for buyer in self.buyers]


def draw_scenario(market: MarketRules, products: Sequence[Product], seed: int) -> Scenario:
    rng = random.Random(seed)

    def pick(items: Sequence[Item]) -> Item:
        # Of this generator's methods, Python promises only random() to give the same numbers in every version.
        return items[int(rng.random() * len(items))]

    product = pick(products)
    bands = sorted(market.budget_steps, key=lambda _: rng.random())
    buyers = tuple(
        BuyerType(pick(bands[seat % len(bands)]), pick(market.paces), pick(market.shades))
        for seat in range(market.buyers)
    )
    if market.buyer_models or not market.only_reference_buyers:
        # Drawn last, so that a seed gives the same product and budgets whatever the strategies.
        strategies, weights = zip(*market.counterpart, strict=True)
        if RECORDED in strategies:
            raise InputError(f"counterpart: {RECORDED} buyers come from an offer log; use haggler eval --replay LOG")
        buyers = tuple(
            buyer._replace(strategy=rng.choices(strategies, weights)[0], luck=int(rng.random() * 2**48))
            for buyer in buyers
        )
    if market.population and (logged := market.population.logged):
        buyers = tuple(
            buyer._replace(budget=max(bids_like(logged, buyer.luck, market.price_steps))) for buyer in buyers
        )
    return Scenario(market, product, buyers, seed)
