"""The supply contract's money, and its full-information benchmarks over every legal deal.

For one quantity a payment only moves profit between the sides, so the best one is known at once. That leaves only the
quantities to search.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from haggler.envs.duel.rules import Deal
from haggler.envs.engine.core import ROUNDING

SELLER, BUYER = 0, 1
Amounts = NDArray[np.float64]
Pair = tuple[float, float]  # by seat


class Chain(NamedTuple):
    """What both sides know of prices and demand."""

    retail_price: int
    unit_cost: int
    means: tuple[int, int]  # of the low type's demand, and the high type's
    spread: int
    high_chance: float

    @property
    def largest(self) -> Deal:
        quantity = self.means[1] + self.spread
        return quantity, quantity * self.retail_price

    @property
    def quantities(self) -> NDArray[np.int64]:
        return np.arange(1, self.largest[0] + 1)

    def revenue(self, mean: int, quantity: ArrayLike) -> Amounts:
        """Expected, for demand uniform within `spread` of `mean`. It divides once, so whole amounts are exact."""
        stocked = np.minimum(quantity, mean + self.spread)
        at_risk = np.maximum(stocked - (mean - self.spread), 0)
        return np.asarray(self.retail_price * (4 * self.spread * stocked - at_risk**2) / (4 * self.spread))

    def profits(self, mean: int, deal: Deal) -> Pair:
        quantity, payment = deal
        return float(payment - self.unit_cost * quantity), float(self.revenue(mean, quantity)) - payment

    def least_payments(self, seller_needs: float) -> Amounts:
        """For each quantity, the least that leaves the seller so much."""
        return np.ceil(self.unit_cost * self.quantities + seller_needs - ROUNDING)

    def most_payments(self, mean: int, buyer_needs: float) -> Amounts:
        """For each quantity, the most that leaves the buyer so much."""
        return np.floor(self.revenue(mean, self.quantities) - buyer_needs + ROUNDING)

    def best_offer(self, seat: int, mean: int, needs: Pair) -> Deal | None:
        """That side's favourite among the deals that meet both sides' needs; of equals, the other's favourite."""
        least, most = self.least_payments(needs[SELLER]), self.most_payments(mean, needs[BUYER])
        payments = most if seat == SELLER else least
        both = np.stack([payments - self.unit_cost * self.quantities, self.revenue(mean, self.quantities) - payments])
        if not len(possible := np.flatnonzero(least <= most)):
            return None
        ranks = both[:, possible].round(9)
        best = possible[np.lexsort((-ranks[1 - seat], -ranks[seat]))[0]]
        return int(self.quantities[best]), int(payments[best])


@lru_cache(maxsize=256)
def first_best_deal(chain: Chain, mean: int) -> Deal:
    """The deal that makes the joint surplus largest.

    At cost, which the buyer can afford whenever it can afford anything: costs are whole.
    """
    return chain.best_offer(BUYER, mean, (0, 0)) or (0, 0)


@lru_cache(maxsize=256)
def first_best(chain: Chain, mean: int) -> float:
    return sum(chain.profits(mean, first_best_deal(chain, mean)))


@lru_cache(maxsize=1024)
def full_information(chain: Chain, mean: int, patience: Pair, opener: int, offers: int) -> Pair:
    """Each side's profit under perfect play when the seller knows the demand too. By backward induction."""
    profits = (0.0, 0.0)
    for turn in reversed(range(offers)):
        waiting = (patience[SELLER] * profits[SELLER], patience[BUYER] * profits[BUYER])
        deal = chain.best_offer((opener + turn) % 2, mean, waiting)
        profits = chain.profits(mean, deal) if deal else waiting
    return profits
