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
    luck, (low, high) = np.random.default_rng(rng.getrandbits(64)), RANGES[payoffs]
    tastes = luck.normal(1 if cooperative else 0, 0.3 if cooperative else 1, (players, dimensions))
    raw = luck.normal(size=(count, dimensions)) @ tastes.T + luck.normal(0, 0.1, (count, players))
    goals = []
    for values in (low + (high - low) * (raw - raw.min()) / np.ptp(raw)).round().astype(int).tolist():
        whole = rng.random() < all_or_nothing
        size = min(max(min(int(luck.zipf(zipf)), MAX_NEEDS, largest), 1 + whole), len(free))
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


@lru_cache(maxsize=16)
def exact_values(goals: Goals, order: tuple[int, ...], most: int) -> Array:
    """[turn, state, player]: the payoffs under perfect play, where a state's number has a bit for each commitment."""
    size = goals.players * goals.actions
    states = np.arange(2**size)
    values = [goals.payoffs((states[:, None] >> np.arange(size) & 1).astype(float))]
    for proposer in reversed(order):
        refused, best = values[-1], values[-1].copy()
        for partner, commitments in proposals(proposer, goals.players, goals.actions, most)[0]:
            bits = sum(1 << commitment for commitment in commitments)
            agreed = refused[states | bits]
            accepted = (states & bits == 0) & (agreed[:, partner] >= refused[:, partner] - ROUNDING)
            better = accepted & (agreed[:, proposer] > best[:, proposer] + ROUNDING)
            best[better] = agreed[better]
        values.append(best)
    return np.array(values[::-1])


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
