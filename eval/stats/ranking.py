"""Bradley-Terry strengths from shares of a pie, allowing for who spoke first and for the role.

    logit(expected share of i against j) = strength[i] - strength[j] + first_mover * x + role * r

x is 1 if i spoke first and r is 1 if it had the first role; otherwise they are -1. Only the mean is modelled (Papke and
Wooldridge's fractional logit), so shares of exactly 0 or 1 are ordinary data.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize, special

from haggler.eval.stats.intervals import Estimate, student

Numbers = NDArray[np.float64]
Wholes = NDArray[np.intp]


class Ranking(NamedTuple):
    values: Numbers  # each player's strength, which add up to 0; then the two advantages
    covariance: Numbers
    draws: int

    def strength(self, player: int) -> Estimate:
        return self._estimate({player: 1})

    def lead(self, player: int, other: int) -> Estimate:
        return self._estimate({player: 1, other: -1})

    @property
    def first_mover(self) -> Estimate:
        return self._estimate({-2: 1})

    @property
    def role(self) -> Estimate:
        return self._estimate({-1: 1})

    def _estimate(self, parts: dict[int, int]) -> Estimate:
        weights = np.zeros(len(self.values))
        weights[list(parts)] = list(parts.values())
        value = round(float(weights @ self.values), 6)  # finer than that is the optimiser's noise
        if self.draws < 2:
            return Estimate(value)
        return student(value, round(float(np.sqrt(abs(weights @ self.covariance @ weights))), 6), self.draws - 1)


def fit_ranking(players: Wholes, opponents: Wholes, shares: Numbers, x: Numbers, r: Numbers, draws: Numbers) -> Ranking:
    """Fits each player's strength.

    One entry a game. Players are numbered from 0, and games must link them all. `draws` tells which share a draw.
    """
    count, games = max(players.max(), opponents.max()) + 1, len(shares)
    centred = linalg.null_space(np.ones((1, count)))
    design = np.column_stack([centred[players] - centred[opponents], x, r])
    # As in PieArena. It keeps finite the strength of a player that always takes everything.
    y = (shares * (games - 1) + 0.5) / games

    def loss(values: Numbers) -> tuple[float, Numbers]:
        logits = design @ values
        return float(np.mean(np.logaddexp(0, logits) - y * logits)), design.T @ (special.expit(logits) - y) / games

    def curvature(values: Numbers) -> Numbers:
        expected = special.expit(design @ values)
        return np.asarray(design.T * (expected * (1 - expected)) @ design / games)

    start = np.zeros(design.shape[1])
    best = optimize.minimize(loss, start, jac=True, hess=curvature, method="trust-ncg", options={"gtol": 1e-10}).x
    # The sandwich estimate, with the games of one draw as one unit.
    names, members = np.unique(draws, return_inverse=True)
    pulls = np.zeros((len(names), len(best)))
    np.add.at(pulls, members, design * (y - special.expit(design @ best))[:, None] / games)
    to_players = linalg.block_diag(centred, np.eye(2))
    moves = pulls @ linalg.pinvh(curvature(best)) @ to_players.T
    return Ranking(to_players @ best, moves.T @ moves * len(names) / max(1, len(names) - 1), len(names))
