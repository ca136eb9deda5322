"""The hidden draws behind one game: which product is for sale, and who the buyers are."""

import random
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar, cast

from haggler.configs import user_code
from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Scenario
from haggler.envs.market.keys import RECORDED, StrategyName

if TYPE_CHECKING:
    from haggler.envs.market.rules import Market

SELLER = 0  # its seat; buyer n sits in seat n + 1
Item = TypeVar("Item")
SHIFT = 5  # the most by which a logged buyer's bids move, in percent of list
STRETCH = 0.3  # and the most by which their rises grow or shrink


class BuyerType(NamedTuple):
    """A buyer's private draw."""

    budget: int  # in price steps
    pace: tuple[int, ...]
    shade: int
    strategy: StrategyName = "reference"
    luck: int = 0  # seeds whatever its strategy leaves to chance


class MarketScenario(Scenario):
    """A scenario in the market's own terms. The seller's facts are the product, and each buyer's are its type."""

    market: "Market"

    @classmethod
    def of(cls, market: "Market", product: Product, buyers: Sequence[BuyerType], seed: int) -> Self:
        strategies = [market.against, *(buyer.strategy for buyer in buyers)]
        strategies[market.seat] = ""
        return cls(market, seed, (product, *buyers), market.seat, tuple(strategies), opener=1)

    @property
    def product(self) -> Product:
        return cast(Product, self.facts[SELLER])

    @property
    def buyers(self) -> tuple[BuyerType, ...]:
        return self.facts[1:]

    @property
    def budgets(self) -> list[int]:
        """Each buyer's budget, in cents. All that is known of a logged buyer's is its highest bid."""
        if self.buyers[0].strategy == RECORDED:
            return [max(buyer.pace) for buyer in self.buyers]
        list_price = self.product.list_price
        return [self.market.price_of(buyer.budget, list_price) for buyer in self.buyers]

    @property
    def ceiling(self) -> int:
        """The price at which the seller's reward reaches 1."""
        return self.product.list_price if self.market.denominator == "list" else max(self.budgets)

    def with_product(self, product: Product) -> Self:
        return self._replace(facts=(product, *self.buyers))

    def with_buyers(self, buyers: Iterable[BuyerType]) -> Self:
        return self.of(self.market, self.product, tuple(buyers), self.seed)

    def against(self, name: str) -> Self:
        if self.seat == SELLER and user_code.is_code(name):  # the strategies that the buyers drew did not play
            market = self.market.model_copy(update={"counterpart": ((name, 1.0),)})
            return self.of(market, self.product, [buyer._replace(strategy=name) for buyer in self.buyers], self.seed)
        return super().against(name)


def draw_scenario(market: "Market", products: Sequence[Product], seed: int, with_luck: bool = False) -> MarketScenario:
    """Reference buyers leave nothing to chance, so they draw no luck unless other players may take their seats."""
    rng = random.Random(seed)

    def pick(items: Sequence[Item]) -> Item:
        # Of this generator's methods, Python promises only random() to give the same numbers in every version.
        return items[int(rng.random() * len(items))]

    product = pick(products)
    bands = sorted(market.budget_steps, key=lambda _: rng.random())
    paces, shades = market.paces, market.shades
    buyers = tuple(
        BuyerType(pick(bands[seat % len(bands)]), pick(paces), pick(shades)) for seat in range(market.buyers)
    )
    if with_luck or market.seat != SELLER or market.buyer_models or not market.only_reference_buyers:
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
    return MarketScenario.of(market, product, buyers, seed)


def bids_like(logged: Sequence[Sequence[int]], luck: int, price_steps: int) -> list[int]:
    """The bids of a buyer who takes after a logged one, in price steps, blurred lest a player learn the log."""
    rng = random.Random(luck)
    bids = logged[int(rng.random() * len(logged))]
    opening = bids[0] + SHIFT * (2 * rng.random() - 1)
    stretch = 1 + STRETCH * (2 * rng.random() - 1)
    percents = (opening + stretch * max(0, bid - bids[0]) for bid in bids)
    return [round(min(100, max(0, percent)) * price_steps / 100) for percent in percents]
