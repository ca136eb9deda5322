"""Proposals, the exact solution of a small game by backward induction, and the paper's three estimates of it."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from haggler.envs.commitments.goals import Array, Goals
from haggler.envs.engine.core import ROUNDING

MAX_EXACT_COMMITMENTS = 14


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
