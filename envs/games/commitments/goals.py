"""The goals of a commitments game: their generator, their exact solution, and the paper's three estimates of it.

A commitment is numbered `player * actions + action`, and a state is a row of 0 and 1 with a place for each.
"""

import json
import random
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations, product
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from haggler.envs.engine.core import ROUNDING

Payoffs = Literal["balanced", "positive", "negative"]
RANGES = {"balanced": (-20, 20), "positive": (-8, 30), "negative": (-30, 8)}
MAX_NEEDS = 10
MAX_EXACT_COMMITMENTS = 14
MAX_EXACT_WORK = 100_000_000  # turns, times proposals, times states; a fraction of a second for one game
Array = NDArray[np.float64]


class Goal(NamedTuple):
    needs: tuple[int, ...]  # commitments
    values: tuple[float, ...]  # by player
    all_or_nothing: bool


class Goals:
    """One game's goals, which every player knows."""

    def __init__(self, goals: list[Goal], actions: int) -> None:
        self.goals, self.actions, self.players = goals, actions, len(goals[0].values)
        self.values: Array = np.array([goal.values for goal in goals], float)  # [goal, player]
        self.needs = np.array([np.isin(range(self.players * actions), goal.needs) for goal in goals], float)
        # Rounding errors grow with the values, which may be millions.
        self.tolerance = ROUNDING * max(1.0, float(np.abs(self.values).max()))
        self._whole = np.array([goal.all_or_nothing for goal in goals])

    def to_text(self) -> str:
        """For a seat's facts, which hold only numbers and text."""
        return json.dumps([self.goals, self.actions], separators=(",", ":"))

    def satisfaction(self, states: Array) -> Array:
        """[..., goal]: the fraction of its needs that are met, or for an all-or-nothing goal 0 until all are."""
        met: Array = states @ self.needs.T / self.needs.sum(1)
        return np.where(self._whole, met == 1, met)

    def payoffs(self, states: Array) -> Array:
        """[..., player]"""
        return np.asarray(self.satisfaction(states) @ self.values)


@lru_cache(maxsize=256)
def goals_in(text: str) -> Goals:
    goals, actions = json.loads(text)
    return Goals([Goal(tuple(needs), tuple(values), whole) for needs, values, whole in goals], actions)


def draw_goals(
    rng: random.Random,
    players: int,
    free: list[int],
    count: int,
    *,
    largest: int,
    dimensions: int,
    cooperative: bool,
    payoffs: Payoffs,
    all_or_nothing: float,
    zipf: float,
) -> list[Goal]:
    """`count` goals, each of which needs at most `largest` of the `free` commitments."""
    sampler = np.random.default_rng(rng.getrandbits(64))
    low, high = RANGES[payoffs]
    tastes = sampler.normal(1 if cooperative else 0, 0.3 if cooperative else 1, (players, dimensions))
    raw = sampler.normal(size=(count, dimensions)) @ tastes.T + sampler.normal(0, 0.1, (count, players))
    goals = []
    for values in (low + (high - low) * (raw - raw.min()) / np.ptp(raw)).round().astype(int).tolist():
        whole = rng.random() < all_or_nothing
        size = min(int(sampler.zipf(zipf)), MAX_NEEDS, largest)
        size = min(max(size, 2 if whole else 1), len(free))
        goals.append(Goal(tuple(sorted(rng.sample(free, size))), tuple(values), whole))
    return goals


def draw_poison_pill(rng: random.Random, players: int, actions: int) -> list[Goal]:
    """A bait that pays two players, and a poison that pays one of them at the other's cost."""
    proposer, receiver = rng.sample(range(players), 2)
    theirs, poison = (receiver * actions + action for action in rng.sample(range(actions), 2))
    own = proposer * actions + rng.randrange(actions)

    def paying(to_proposer: tuple[int, int], to_receiver: tuple[int, int]) -> tuple[int, ...]:
        paid = {proposer: rng.randint(*to_proposer), receiver: rng.randint(*to_receiver)}
        return tuple(paid.get(player, 0) for player in range(players))

    bait = Goal(tuple(sorted((own, theirs))), paying((28, 32), (28, 32)), False)
    return [bait, Goal((poison,), paying((8, 12), (-26, -20)), False)]


class Proposal(NamedTuple):
    """With no commitments, it is a pass. With none of the partner's, it needs no one's consent."""

    partner: int
    commitments: tuple[int, ...]


def subsets(actions: Sequence[int], most: int) -> list[tuple[int, ...]]:
    return [subset for size in range(most + 1) for subset in combinations(actions, size)]


@lru_cache(maxsize=256)
def proposals(proposer: int, players: int, actions: int, most: int) -> tuple[list[Proposal], Array]:
    """Each one, with its row of commitments. A tie goes to the first, so their order is part of the solution."""

    def choices(player: int) -> list[tuple[int, ...]]:
        return subsets(range(player * actions, (player + 1) * actions), most)

    found = [Proposal(proposer, ())]
    for partner in range(players):
        pairs = product(choices(proposer), [()] if partner == proposer else choices(partner))
        found += [Proposal(partner, own + theirs) for own, theirs in pairs if own or theirs]
    return found, np.array([np.isin(range(players * actions), proposal.commitments) for proposal in found], float)


def is_solvable(players: int, actions: int, turns: int, most: int) -> bool:
    if players * actions > MAX_EXACT_COMMITMENTS:
        return False
    choices = len(subsets(range(actions), most))
    states: int = 2 ** (players * actions)
    return turns * players * choices**2 * states <= MAX_EXACT_WORK


def exact_values(goals: Goals, order: tuple[int, ...], most: int, turn: int, states: Array) -> Array:
    """[..., player]: the payoffs if all play perfectly from these states, starting with the proposal of that turn."""
    numbers = (states @ 2 ** np.arange(states.shape[-1])).astype(int)
    return _payoffs_by_number(goals, _final_states(goals, order, most)[turn, numbers])


def _payoffs_by_number(goals: Goals, numbers: NDArray[np.integer]) -> Array:
    """A state's number has a bit for each commitment."""
    bits = numbers[..., None] >> np.arange(goals.players * goals.actions) & 1
    return goals.payoffs(bits.astype(float))


@lru_cache(maxsize=256)  # a whole batch of games, which take their turns together
def _final_states(goals: Goals, order: tuple[int, ...], most: int) -> NDArray[np.uint16]:
    """[turn, state]: the state in which perfect play ends, by backward induction. It is smaller than its payoffs."""
    states = np.arange(2 ** (goals.players * goals.actions))
    payoffs = _payoffs_by_number(goals, states).T  # [player, state]
    finals = [states]
    for proposer in reversed(order):
        later, best = finals[-1], finals[-1].copy()
        values = payoffs[:, later]
        best_value = values[proposer].copy()
        for partner, commitments in proposals(proposer, goals.players, goals.actions, most)[0]:
            bits = sum(1 << commitment for commitment in commitments)
            before = np.flatnonzero(states & bits == 0)
            accepted = values[partner, before | bits] >= values[partner, before] - goals.tolerance
            better = before[accepted & (values[proposer, before | bits] > best_value[before] + goals.tolerance)]
            best[better], best_value[better] = later[better | bits], values[proposer, better | bits]
        finals.append(best)
    return np.array(finals[::-1], np.uint16)


def myopic(goals: Goals, states: Array) -> Array:
    return goals.payoffs(states)


def optimistic(goals: Goals, states: Array) -> Array:
    """As though every goal that pays would be finished."""
    return np.asarray(goals.payoffs(states) + (1 - goals.satisfaction(states)) @ goals.values.clip(min=0))


def pessimistic(goals: Goals, states: Array) -> Array:
    """As though every credible threat would be carried out: a costly goal that no other who must still act minds."""
    missing = goals.needs * (1 - states[..., None, :])
    must_act = missing.reshape(*missing.shape[:-1], goals.players, goals.actions).any(-1)
    objects = must_act & (goals.values < 0)  # [..., goal, player]
    credible = objects.sum(-1, keepdims=True) == objects
    threats = credible * goals.values.clip(max=0) * (1 - goals.satisfaction(states))[..., None]
    return np.asarray(goals.payoffs(states) + threats.sum(-2))


ESTIMATES = {"myopic": myopic, "optimistic": optimistic, "pessimistic": pessimistic}
