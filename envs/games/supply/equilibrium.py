"""The supply contract's money, its full-information benchmarks, and a separating Perfect Bayesian Equilibrium.

docs/reference/supply.md derives the last.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from haggler.envs.duel.moves import Deal
from haggler.envs.engine.core import ROUNDING

SELLER, BUYER = 0, 1
LOW, HIGH = 0, 1
Wholes = int | NDArray[np.int64]
Amounts = NDArray[np.float64]
Pair = tuple[float, float]  # by seat


class Chain(NamedTuple):
    """What both sides know of prices and demand.

    For one quantity a payment only moves profit between the sides, so only the quantities need to be searched.
    """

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


class Signals(NamedTuple):
    """One of the buyer's turns."""

    offers: tuple[Deal, Deal]  # by type
    seller_needs: Pair  # by the type that it takes the buyer for


class Equilibrium:
    """Strategies and beliefs for every history. `turn` is that of the offer being made or answered, from 0.

    The seller reads each of the buyer's offers afresh. So what a type can get by refusing never depends on what the
    seller believed before, and one pass from the last offer to the first settles everything, with no mixed strategy.
    """

    def __init__(self, chain: Chain, patience: Pair, opener: int, offers: int) -> None:
        self.chain, self.patience, self.opener, self.offers = chain, patience, opener, offers
        self._signals: dict[int, Signals] = {}
        self._screens: dict[tuple[int, float], Deal] = {}

    def buyer_offer(self, turn: int, kind: int) -> Deal | None:
        """What a buyer of that kind offers at a turn, or None once the offers have run out."""
        return self._signals[turn].offers[kind] if turn < self.offers else None

    def belief(self, turn: int, quantity: Wholes, payment: Wholes) -> Amounts:
        """The chance of the high type: 0 after an offer that only the low type could want and the seller would take."""
        chain, (offers, needs) = self.chain, self._signals[turn]
        high_gets = chain.profits(chain.means[HIGH], offers[HIGH])[BUYER]
        tempts_high = chain.revenue(chain.means[HIGH], quantity) - payment >= high_gets - ROUNDING
        return np.where(tempts_high | (payment - chain.unit_cost * quantity < needs[LOW] - ROUNDING), 1.0, 0.0)

    def seller_accepts(self, turn: int, quantity: Wholes, payment: Wholes) -> NDArray[np.bool_]:
        if_low, if_high = self._signals[turn].seller_needs
        needs = np.where(self.belief(turn, quantity, payment), if_high, if_low)
        return np.asarray(payment - self.chain.unit_cost * quantity >= needs - ROUNDING)

    def buyer_accepts(self, turn: int, kind: int, quantity: Wholes, payment: Wholes) -> NDArray[np.bool_]:
        profit = self.chain.revenue(self.chain.means[kind], quantity) - payment
        return np.asarray(profit >= self._if_refused(turn, kind)[BUYER] - ROUNDING)

    def seller_offer(self, turn: int, belief: float) -> Deal | None:
        if turn < self.offers and (turn, belief) not in self._screens:
            self._screens[turn, belief] = self._screen(turn, belief)
        return self._screens.get((turn, belief))

    def outcome(self, kind: int) -> Pair:
        """Each side's profit from that type's game, after delay."""
        if self.opener == SELLER:
            return self._after_screening(0, self.chain.high_chance, kind)
        return self.chain.profits(self.chain.means[kind], self._signals[0].offers[kind])

    def _if_refused(self, turn: int, kind: int) -> Pair:
        """What each side gets if that type turns down the seller's offer for its own."""
        offer = self.buyer_offer(turn + 1, kind)
        return self._delayed(self.chain.profits(self.chain.means[kind], offer)) if offer else (0.0, 0.0)

    def _delayed(self, profits: Pair) -> Pair:
        return self.patience[SELLER] * profits[SELLER], self.patience[BUYER] * profits[BUYER]

    def _screen(self, turn: int, belief: float) -> Deal:
        """A best offer leaves one type barely willing, or else is one that neither takes."""
        chain, refused = self.chain, [self._if_refused(turn, kind) for kind in (LOW, HIGH)]
        limits = [chain.most_payments(mean, refused[kind][BUYER]) for kind, mean in enumerate(chain.means)]
        quantities = np.concatenate([chain.quantities, chain.quantities, [1]])
        payments = np.concatenate([*limits, [chain.largest[1]]]).astype(int)
        profits = payments - chain.unit_cost * quantities
        low, high = (
            np.where(self.buyer_accepts(turn, kind, quantities, payments), profits, refused[kind][SELLER])
            for kind in (LOW, HIGH)
        )
        best = np.where(profits < 0, -1, (1 - belief) * low + belief * high).round(9).argmax()
        return int(quantities[best]), int(payments[best])

    def _after_screening(self, turn: int, belief: float, kind: int) -> Pair:
        if not (offer := self.seller_offer(turn, belief)):
            return 0.0, 0.0
        taken = self.buyer_accepts(turn, kind, *offer)
        return self.chain.profits(self.chain.means[kind], offer) if taken else self._if_refused(turn, kind)

    def settle(self, turn: int) -> bool:
        """Works out one of the buyer's turns from the later ones. False if the types would not separate there."""
        chain, (low, high) = self.chain, self.chain.means
        if_low, if_high = (self._delayed(self._after_screening(turn + 1, kind, kind))[SELLER] for kind in (LOW, HIGH))
        if if_low > if_high or not (order := chain.best_offer(BUYER, high, (if_high, 0))):
            return False
        # The low type's cheapest proof: it pays what the seller needs, and more than the high type would.
        too_dear = chain.most_payments(high, chain.profits(high, order)[BUYER]) + 1
        payments = np.maximum(chain.least_payments(if_low), too_dear)
        best = (chain.revenue(low, chain.quantities) - payments).round(9).argmax()
        offers = ((int(chain.quantities[best]), int(payments[best])), order)
        self._signals[turn] = Signals(offers, (if_low, if_high))
        for kind, mean in enumerate(chain.means):
            # Any other offer is taken for the high type's: it pays that price, or it is refused.
            paying = float((chain.revenue(mean, chain.quantities) - chain.least_payments(if_high)).max())
            waiting = self._delayed(self._after_screening(turn + 1, HIGH, kind))[BUYER]
            if chain.profits(mean, offers[kind])[BUYER] < max(paying, waiting) - ROUNDING:
                return False
        return True


@lru_cache(maxsize=256)
def bayesian_equilibrium(chain: Chain, patience: Pair, opener: int, offers: int) -> Equilibrium | None:
    """The separating equilibrium, or None where these rules have none of this form."""
    found = Equilibrium(chain, patience, opener, offers)
    turns = (turn for turn in reversed(range(offers)) if (opener + turn) % 2 == BUYER)
    return found if all(map(found.settle, turns)) else None
