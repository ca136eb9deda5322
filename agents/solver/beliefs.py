"""Everything that a seller can come to believe about one reference buyer, and how each offer moves that belief.

A belief is the buyer's standing bid and the types still possible. The graph of beliefs does not depend on the
product, so it is built once for a market and shared by every solve.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from haggler.configs.errors import InputError
from haggler.envs.market.buyers.scripted import limit_and_bid
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import BuyerType

# Bounds on the graph, chosen so that a market which exceeds them is refused within about a second.
MAX_TYPES = 20_000
MAX_TYPE_VISITS = 2_000_000
MAX_TRANSITIONS = 20_000_000

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


class UnsolvableError(InputError):
    """No solver applies to the market."""


class TooLargeError(UnsolvableError):
    def __init__(self, market: Market) -> None:
        super().__init__(
            f"the market {market.name!r} is too large to solve exactly; "
            "fewer buyers, turns per buyer or price steps would bring it within reach"
        )


@dataclass(frozen=True)
class BeliefStage:
    """The beliefs about a buyer who has had a given number of messages, and the offers that differ in each.

    Offers that the same types accept differ only in price, so a belief has one offer for each limit still possible,
    in rising order, and a last one that no type accepts. Belief `b` owns offers `first_offer[b]:first_offer[b + 1]`.
    """

    bids: Ints  # [belief], in price steps
    bands: Floats  # [belief, band]: the chance of each budget band, on this buyer's evidence alone
    first_offer: Ints  # [belief + 1]
    limits: Ints  # [offer], in price steps
    accepts: Floats  # [offer, band]: the chance that the buyer is of that band and accepts
    refusals: Floats  # [offer, next belief]: the chance that it refuses, leaving that belief
    next_belief: list[dict[int, int]]  # [offer][bid]

    def belief_after(self, offer: int, bid: int) -> int:
        """Where a refusal leads. One that no reference buyer would give counts as the nearest that some would."""
        while not self.next_belief[offer]:  # ends at the belief's last offer, which every type refuses
            offer += 1
        following = self.next_belief[offer]
        return following[bid if bid in following else min(following, key=lambda known: abs(known - bid))]


@dataclass(frozen=True)
class BeliefGraph:
    stages: list[BeliefStage]
    final_bands: Floats  # [belief, band] for a buyer who can hear no more: only its band still matters, to the others


@lru_cache(maxsize=16)
def _graph_or_none(market: Market, reads_bids: bool, same_price: tuple[int, ...]) -> BeliefGraph | None:
    """None for a market that is too large, so that the refusal is cached too."""
    if sum(map(len, market.budget_steps)) * len(market.paces) * len(market.shades) > MAX_TYPES:
        return None
    types = [
        (band, 1 / len(budgets), BuyerType(budget, pace, shade))
        for band, budgets in enumerate(market.budget_steps)
        for budget in budgets
        for pace in market.paces
        for shade in market.shades
    ]
    weights = np.zeros((len(types), len(market.budget_steps)))
    for index, (band, weight, _) in enumerate(types):
        weights[index, band] = weight

    beliefs = [(same_price[market.opening_step], tuple(range(len(types))))]
    stages, visits = [], 0
    messages = min(market.turns_per_buyer, market.turns)
    for message in range(messages):
        answers = [
            [same_price[step] for step in limit_and_bid(draw, market.opening_step, message)] for *_, draw in types
        ]
        visits += sum((20 + len(possible)) * (1 + len({answers[t][0] for t in possible})) for _, possible in beliefs)
        if visits > MAX_TYPE_VISITS:
            return None
        built = _stage(beliefs, answers, weights, reads_bids, final=message == messages - 1)
        if built is None:
            return None
        stage, beliefs = built
        stages.append(stage)
    return BeliefGraph(stages, _bands(beliefs, weights))


def belief_graph(market: Market, list_price: int, reads_bids: bool) -> BeliefGraph:
    if not market.only_reference_buyers:
        raise UnsolvableError(f"the solver knows only reference buyers, and the market {market.name!r} has others")
    if market.denominator != "list":
        raise UnsolvableError(f"the solver knows what a price pays, and in {market.name!r} a hidden budget sets that")
    # When a step is worth under a cent, several steps share a price and the seller cannot tell them apart.
    steps = range(max(budgets[-1] for budgets in market.budget_steps) + 1)
    lowest_step: dict[int, int] = {}
    same_price = tuple(lowest_step.setdefault(market.price_of(step, list_price), step) for step in steps)
    # One buyer's graph is the same however many others there are.
    alone = market.model_copy(update={"buyers": 1, "turns": min(market.turns, market.turns_per_buyer)})
    graph = _graph_or_none(alone, reads_bids, same_price)
    if graph is None:
        raise TooLargeError(market)
    return graph


BuyerBelief = tuple[int, tuple[int, ...]]
NO_LIMIT = -1  # marks the offer that no type accepts


def _bands(beliefs: list[BuyerBelief], weights: Floats) -> Floats:
    totals = np.array([weights[list(possible)].sum(0) for _, possible in beliefs])
    return np.asarray(totals / totals.sum(1, keepdims=True))


def _stage(
    beliefs: list[BuyerBelief], answers: list[list[int]], weights: Floats, reads_bids: bool, final: bool
) -> tuple[BeliefStage, list[BuyerBelief]] | None:
    limits: list[int] = []
    first_offer, accepts, next_belief = [0], [], []
    chances: dict[tuple[int, int], float] = defaultdict(float)
    successors: list[BuyerBelief] = []
    numbers: dict[object, int] = {}
    for _, possible in beliefs:
        total = weights[list(possible)].sum()
        for limit in [*sorted({answers[t][0] for t in possible}), NO_LIMIT]:
            accepting, refusing = [], defaultdict(list)
            for t in possible:
                if limit != NO_LIMIT and answers[t][0] >= limit:
                    accepting.append(t)
                else:
                    refusing[answers[t][1] if reads_bids else 0].append(t)
            following = {}
            for bid, remaining in refusing.items():
                weight = weights[remaining].sum(0)
                key = (weight / weight.sum()).round(12).tobytes() if final else (bid, tuple(remaining))
                following[bid] = numbers.setdefault(key, len(numbers))
                if len(numbers) > len(successors):
                    successors.append((bid, tuple(remaining)))
                chances[len(limits), following[bid]] += weight.sum() / total
            limits.append(limit)
            accepts.append(weights[accepting].sum(0) / total)
            next_belief.append(following)
        first_offer.append(len(limits))

    if len(limits) * len(successors) > MAX_TRANSITIONS:
        return None
    refusals = np.zeros((len(limits), len(successors)))
    for place, chance in chances.items():
        refusals[place] = chance
    bids = np.array([bid for bid, _ in beliefs])
    bands = _bands(beliefs, weights)
    stage = BeliefStage(bids, bands, np.array(first_offer), np.array(limits), np.array(accepts), refusals, next_belief)
    return stage, successors
