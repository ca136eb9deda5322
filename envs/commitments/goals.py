"""Goals, and what commitments make of them.

A commitment is numbered `player * actions + action`, and a state is a row of 0 and 1 with a place for each.
"""

import json
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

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
