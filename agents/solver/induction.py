"""The exact optimum against reference buyers, by backward induction over what the seller believes about each.

There is one table of values for each way of spreading messages over the buyers, with an axis of beliefs per buyer.
Buyers are interchangeable, so only sorted spreads are kept. The last turn's tables are the largest and the
simplest, so they are worked out on demand.

Under budget bands, news about one buyer is news about the others. Weighting each value by the chance that the
buyers' bands all differ keeps the recursion linear, with each belief updated on that buyer's evidence alone.
Uniform budgets are the case where that weight is 1.
"""

import math
from collections import OrderedDict
from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from haggler.agents.solver.beliefs import NO_LIMIT, BeliefStage, Floats, Ints, TooLargeError, belief_graph
from haggler.envs.catalog.products import Product
from haggler.envs.market.moves import Move, SellerView
from haggler.envs.market.play import violation
from haggler.envs.market.rules import Market
from haggler.rewards.surplus import NO_DEAL, VIOLATION, deal_rewards, delay_factor

MAX_WORK = 300_000_000  # table cells touched; a few seconds
MAX_TABLE_CELLS = 40_000_000
MAX_SPREADS = 2_000
CACHE_BYTES = 512 * 2**20
CACHE_ENTRIES = 1024
TIE = 1e-9

Spread = tuple[int, ...]  # messages sent to each buyer
Picks = tuple[slice, ...]  # which beliefs about each buyer
EVERY = slice(None)


class _Choices(NamedTuple):
    """A stage's legal offers for one product, grouped by belief."""

    first: Ints  # [belief]
    sales: Floats  # [offer, band]: the chance of a sale times its reward
    refusals: Floats  # [offer, next belief]
    takes: Floats  # [belief, band]: the same for accepting the bid, and 0 where quitting is better


class Solution:
    """Optimal play for one market and product. With `reads_bids` off, the best that offers alone can do."""

    def __init__(self, market: Market, list_price: int, cost: int, reads_bids: bool = True) -> None:
        self.market, self.list_price, self.cost, self.reads_bids = market, list_price, cost, reads_bids
        graph = belief_graph(market, list_price, reads_bids)
        self._stages = graph.stages
        self._bands = [*(stage.bands for stage in graph.stages), graph.final_bands]
        spreads = _spreads(market, tuple(map(len, self._bands)), tuple(len(stage.limits) for stage in graph.stages))
        if spreads is None:
            raise TooLargeError(market)
        self._choices = [self._legal_choices(stage) for stage in graph.stages]
        # [messages sent][belief]: the worth of one last message to a buyer, where that is independent of the others.
        self._last_words: list[Floats] = []
        if graph.final_bands.shape[1] == 1:
            self._last_words = [np.maximum(_best_of_each(c.sales, c.first), c.takes)[:, 0] for c in self._choices]
            self._last_words.append(np.zeros(1))
        self._tables: dict[Spread, Floats] = {}
        everything = (EVERY,) * market.buyers
        for spread in spreads:
            self._tables[spread] = self._induce(spread, everything)
        start = (0,) * market.buyers
        self.value: float = self._values(start, everything).item() / self._weight(start, everything)

    @property
    def nbytes(self) -> int:
        return sum(table.nbytes for table in self._tables.values()) + sum(c.refusals.nbytes for c in self._choices)

    def move_values(self, view: SellerView, moves: Sequence[Move]) -> Floats:
        """Q(state, move): the expected reward of each move followed by optimal play, discount so far included."""
        values = np.full(len(moves), NO_DEAL)
        offers: dict[int, list[int]] = {}
        for index, move in enumerate(moves):
            if violation(view, move):
                values[index] = VIOLATION
            elif move.kind == "accept" and move.buyer is not None:
                values[index] = self._rewards(np.array(view.bids[move.buyer])) * self._discount(view)
            elif move.kind == "offer" and move.buyer is not None:
                offers.setdefault(move.buyer, []).append(index)
        picks = self._beliefs(view)
        for buyer, indices in offers.items():
            # Any price above every budget is the same offer, and this keeps a huge one inside 64 bits.
            prices = np.array([min(moves[index].price or 0, 11 * self.list_price) for index in indices])
            values[indices] = self._offer_values(view.messages, picks, buyer, prices) * self._discount(view)
        return values

    def best_move(self, view: SellerView) -> tuple[Move, float]:
        """The optimal move and V(state). Of equal moves it prefers accepting, then the highest price."""
        steps = range(self.market.price_steps, -1, -1)
        prices = [price for step in steps if (price := self.market.price_of(step, self.list_price)) >= self.cost]
        moves = [Move("accept", buyer) for buyer in view.standing_bids if self.reads_bids]
        moves += [Move("offer", buyer, price) for price in prices for buyer in view.standing_bids]
        values = self.move_values(view, moves)
        return moves[int(np.argmax(values >= values.max() - TIE))], float(values.max())

    def _discount(self, view: SellerView) -> float:
        return delay_factor(self.market.discount, len(view.exchanges))

    def _prices(self, steps: Ints) -> Ints:
        return self.list_price * steps // self.market.price_steps

    def _rewards(self, prices: Ints) -> Floats:
        return deal_rewards(prices, self.list_price, self.cost)

    def _legal_choices(self, stage: BeliefStage) -> _Choices:
        # Of the offers that the same types accept, the best is the highest: their limit itself.
        prices = self._prices(stage.limits)
        legal = (prices >= self.cost) | (stage.limits == NO_LIMIT)
        # Nothing pays more than list, so once an offer reaches it the higher ones only lose buyers.
        legal[1:] &= prices[:-1] < self.list_price
        takes = self._rewards(self._prices(stage.bids)).clip(min=0) * self.reads_bids
        return _Choices(
            first=np.concatenate([[0], legal.cumsum()])[stage.first_offer[:-1]],
            sales=(stage.accepts * self._rewards(prices)[:, None])[legal],
            refusals=stage.refusals[legal],
            takes=stage.bands * takes[:, None],
        )

    def _values(self, spread: Spread, picks: Picks) -> Floats:
        if sum(spread) == self.market.turns - 1:
            return self._induce(spread, picks)
        order = sorted(range(len(spread)), key=spread.__getitem__)
        return self._tables[tuple(sorted(spread))].transpose(np.argsort(order))[picks]

    def _induce(self, spread: Spread, picks: Picks) -> Floats:
        best = np.zeros([len(self._bands[sent][pick]) for sent, pick in zip(spread, picks, strict=True)])
        for buyer, sent in enumerate(spread):
            if sent < len(self._choices):
                # A buyer just like the one before has the same table, along its own axis.
                if not buyer or (sent, picks[buyer]) != (spread[buyer - 1], picks[buyer - 1]):
                    value = self._best_message(spread, picks, buyer)
                np.maximum(best, np.moveaxis(value, 0, buyer), out=best)
        return best

    def _best_message(self, spread: Spread, picks: Picks, buyer: int) -> Floats:
        """[this buyer's beliefs, the others'...]: the value of the best message to this buyer."""
        choices, others = self._choices[spread[buyer]], self._others(spread, picks, buyer)
        offers = sales = _contract(choices.sales, others)
        if sum(spread) + 1 < self.market.turns:
            offers = self._after_refusal(choices.refusals, spread, picks, buyer)
            offers += sales
        return np.maximum(_best_of_each(offers, choices.first), _contract(choices.takes, others))[picks[buyer]]

    def _after_refusal(self, refusals: Floats, spread: Spread, picks: Picks, buyer: int) -> Floats:
        later = (*spread[:buyer], spread[buyer] + 1, *spread[buyer + 1 :])
        refusals = delay_factor(self.market.discount, 1) * refusals
        if self._last_words and sum(later) == self.market.turns - 1:
            # The last turn goes to the best prospect, so the other buyers matter only through the best of them.
            rivals = [self._last_words[sent][pick] for sent, pick in zip(later, picks, strict=True)]
            del rivals[buyer]
            rival = reduce(np.maximum.outer, rivals, np.zeros(()))
            levels, level_of = np.unique(rival, return_inverse=True)
            by_level = refusals @ np.maximum.outer(self._last_words[later[buyer]], levels)
            return by_level.take(level_of.reshape(rival.shape), axis=1)
        values = self._values(later, (*picks[:buyer], EVERY, *picks[buyer + 1 :]))
        return _contract(refusals, np.moveaxis(values, buyer, 0))

    def _others(self, spread: Spread, picks: Picks, buyer: int) -> Floats:
        """[band, other buyers' beliefs...]: the chance that the others hold one each of all bands but this."""
        bands = self._bands[0].shape[1]
        if bands == 1:
            return np.ones((1,) * len(spread))
        ways: dict[int, Floats] = {0: np.ones(())}  # by the set of bands taken, as bits
        for other in (other for other in range(bands) if other != buyer):
            chances, before, ways = self._bands[spread[other]][picks[other]], ways, {}
            for taken, weight in before.items():
                for band in (band for band in range(bands) if not taken >> band & 1):
                    ways[taken | 1 << band] = ways.get(taken | 1 << band, 0) + weight[..., None] * chances[:, band]
        return np.stack([ways[2**bands - 1 - 2**band] for band in range(bands)])

    def _weight(self, spread: Spread, picks: Picks) -> float:
        return _contract(self._bands[spread[0]][picks[0]], self._others(spread, picks, 0)).item()

    def _offer_numbers(self, sent: int, belief: int, prices: Ints) -> Ints:
        stage = self._stages[sent]
        first, end = stage.first_offer[belief : belief + 2]
        return np.asarray(first + np.searchsorted(self._prices(stage.limits[first : end - 1]), prices))

    def _offer_values(self, spread: Spread, picks: Picks, buyer: int, prices: Ints) -> Floats:
        stage = self._stages[spread[buyer]]
        offers = self._offer_numbers(spread[buyer], picks[buyer].start, prices)
        values = _contract(stage.accepts[offers], self._others(spread, picks, buyer)).ravel() * self._rewards(prices)
        if sum(spread) + 1 < self.market.turns:
            values += self._after_refusal(stage.refusals[offers], spread, picks, buyer).ravel()
        return values / self._weight(spread, picks)

    def _beliefs(self, view: SellerView) -> Picks:
        beliefs, sent = [0] * self.market.buyers, [0] * self.market.buyers
        for move, answer in view.exchanges:
            if move.buyer is None or move.price is None or answer is None or answer.price is None:
                raise ValueError("the solver knows only reference buyers, who never leave")
            price = np.array(min(move.price, 11 * self.list_price))
            offer = int(self._offer_numbers(sent[move.buyer], beliefs[move.buyer], price))
            bid = math.ceil(answer.price * self.market.price_steps / self.list_price) if self.reads_bids else 0
            beliefs[move.buyer] = self._stages[sent[move.buyer]].belief_after(offer, bid)
            sent[move.buyer] += 1
        return tuple(slice(belief, belief + 1) for belief in beliefs)


def _contract(matrix: Floats, table: Floats) -> Floats:
    return (matrix @ table.reshape(len(table), -1)).reshape(len(matrix), *table.shape[1:])


def _best_of_each(offers: Floats, first: Ints) -> Floats:
    if offers[0].size < 100:  # reduceat walks down columns, which is slow once rows are long
        return np.asarray(np.maximum.reduceat(offers, first))
    return np.stack([group.max(0) for group in np.split(offers, first[1:])])


@lru_cache(maxsize=32)
def _spreads(market: Market, beliefs: tuple[int, ...], offers: tuple[int, ...]) -> list[Spread] | None:
    """The spreads that need a table, the latest first; or None where they would take too long or not fit."""
    spreads: list[Spread] = []
    level = {(0,) * market.buyers}
    work = 0
    for turn in range(market.turns):
        later = set()
        for spread in level:
            cells = math.prod(beliefs[sent] for sent in spread)
            for buyer, sent in enumerate(spread):
                if sent < len(offers):
                    later.add(tuple(sorted((*spread[:buyer], sent + 1, *spread[buyer + 1 :]))))
                    plain = turn == market.turns - 1 and not market.budgets.bands
                    touched = cells if plain else cells // beliefs[sent] * offers[sent]
                    work += touched * (1 + beliefs[sent + 1] // 100)
                    if work > MAX_WORK or touched > MAX_TABLE_CELLS or len(spreads) > MAX_SPREADS:
                        return None
        if turn < market.turns - 1:
            spreads += level
        level = later
    return spreads[::-1]


_solutions: OrderedDict[tuple[Market, int, int, bool], Solution] = OrderedDict()


def solve(market: Market, product: Product, reads_bids: bool = True) -> Solution:
    """The solution for a product, from a cache that drops the least recently used. May raise UnsolvableError."""
    key = (market, product.list_price, product.cost, reads_bids)
    if key not in _solutions:
        _solutions[key] = Solution(*key)
        held = sum(solution.nbytes for solution in _solutions.values())
        while len(_solutions) > 1 and (held > CACHE_BYTES or len(_solutions) > CACHE_ENTRIES):
            held -= _solutions.popitem(last=False)[1].nbytes
    _solutions.move_to_end(key)
    return _solutions[key]
