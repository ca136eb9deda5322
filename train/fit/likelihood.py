"""Fits a `population` to logged buyers, by maximum likelihood.

A budget is never seen. Accepting an ask puts a buyer's limit at or above it, and refusing puts the limit below, unless
the buyer was hesitating. Each answer is weighed given the ask that it met, so the logged seller's habits drop out.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from haggler.envs.engine.core import ROUNDING
from haggler.envs.market.offers import Thread

Floats = NDArray[Any]

TRAIT_LEVELS = (np.arange(10) + 0.5) / 10  # of pace and shade
RICHEST = 1.5  # of list
HESITATING = (0.0, 0.05, 0.1, 0.2, 0.3, 0.45, 0.6)
SLIPS = 0.02  # the share of logged answers that no buyer of the population explains
BLUR = 0.02  # of list: how far a bid may lie from the one that its traits give
START = (0.6, 1.1, 0.5, 0.9, 0.2, 0.8, 0.2, 0.8)  # the ends of the budget, the opening, the pace and the shade


class Evidence:
    """How likely each buyer's answers are, for each budget, pace and shade on a grid."""

    def __init__(self, threads: Sequence[Thread], messages: int, price_steps: int) -> None:
        """`messages` is the market's `turns_per_buyer`."""
        self.messages, self.steps = messages, price_steps
        self.answers = [thread.answers() for thread in threads]
        self.openings = np.array([round(thread.opening * price_steps) for thread in threads])
        self.stride = max(1, price_steps // 50)
        self.budgets = np.arange(1, RICHEST * price_steps + 1, self.stride)
        self.one_opening = bool(np.ptp(self.openings) == 0)

    def table(self, hesitating: float) -> Floats:
        """[buyer, budget, pace and shade]"""
        budget, pace, shade = np.meshgrid(self.budgets, TRAIT_LEVELS, TRAIT_LEVELS, indexing="ij", sparse=True)
        table = np.ones((len(self.answers), len(self.budgets), len(TRAIT_LEVELS), len(TRAIT_LEVELS)), np.float32)
        blur, last = BLUR * self.steps, self.messages - 1
        for row, opening, answers in zip(table, self.openings, self.answers, strict=True):
            for message, answer in enumerate(answers):
                progress = pace + (1 - pace) * min(1, message / last) if last else 1
                limit = np.floor(opening + (budget - opening) * progress + ROUNDING)
                within = special.expit((limit + 0.5 - np.ceil(answer.ask * self.steps - 0.05)) / (blur / 3))
                accepts = (1 - hesitating) * within
                chance = accepts if answer.kind == "accept" else 1 - accepts
                if answer.kind == "bid":
                    bid = opening + np.floor((limit - opening) * shade + ROUNDING)
                    near = np.exp(-np.abs(bid - answer.bid * self.steps) / blur) * np.tanh(0.5 / blur)
                    row *= (1 - SLIPS) * chance * near + SLIPS / self.steps
                else:
                    row *= (1 - SLIPS) * chance + SLIPS / 2
        return table.reshape(*table.shape[:2], -1)

    def log_likelihood(self, table: Floats, ends: Floats) -> float:
        budgets, openings, paces, shades = np.sort(ends.reshape(4, 2))
        traits = np.outer(_within(TRAIT_LEVELS, 0.1, paces), _within(TRAIT_LEVELS, 0.1, shades)).ravel()
        by_budget = (table.reshape(-1, len(traits)) @ traits.astype(np.float32)).reshape(table.shape[:2])
        opens = self.openings[:, None] <= self.budgets
        if not self.one_opening:
            opens = _within((self.openings[:, None] + 0.5) / self.budgets, 1 / self.budgets, openings)
        # The ends are budgets too, so the range reaches half a step past each.
        weights = _within(self.budgets, self.stride, budgets * self.steps + [-0.5, 0.5])
        return float(np.log((by_budget * (opens + SLIPS / self.steps)) @ weights + 1e-30).sum())

    def leaving(self) -> float:
        """The share of refusals on which the buyer left. After the last message, leaving would not show."""
        kinds = [answer.kind for answers in self.answers for answer in answers[: max(1, self.messages - 1)]]
        return kinds.count("leave") / max(1, kinds.count("leave") + kinds.count("bid"))


def _within(centres: Floats, width: Any, ends: Floats) -> Floats:
    """The share of a uniform draw between `ends` that falls in each cell."""
    low, high = ends[0] - 1e-3, ends[1] + 1e-3
    overlap = np.minimum(centres + width / 2, high) - np.maximum(centres - width / 2, low)
    return np.asarray(overlap.clip(min=0) / (high - low))


def fit_population(threads: Sequence[Thread], messages: int, price_steps: int) -> dict[str, Any]:
    """The keys of a market whose buyers explain these best."""
    evidence = Evidence(threads, messages, price_steps)
    bounds = [(1 / price_steps, RICHEST)] * 2 + [(0.0, 1.0)] * 6
    best, ends = (-np.inf, 0.0, np.array(START)), np.array(START)
    for hesitating in HESITATING:
        table = evidence.table(hesitating)
        found = optimize.minimize(
            lambda ends, table=table: -evidence.log_likelihood(table, ends),
            ends,
            method="Nelder-Mead",
            bounds=bounds,
            options={"xatol": 0.005, "fatol": 0.05, "adaptive": True, "initial_simplex": _simplex(ends)},
        )
        if -found.fun < best[0] - 2:  # past the peak
            break
        ends, best = found.x, max(best, (-found.fun, hesitating, found.x), key=lambda entry: entry[0])
    budgets, opening, pace, shade = np.sort(best[2].reshape(4, 2))
    poorest, richest = (round(round(end * price_steps) / price_steps, 2) for end in budgets)
    traits = {"opening": opening, "pace": pace, "shade": shade}
    population: dict[str, Any] = {name: [round(float(end), 2) for end in ends] for name, ends in traits.items()}
    population |= {"leaving": round(evidence.leaving(), 2), "hesitating": best[1]}
    keys = {"price_steps": price_steps, "budgets": {"uniform": [poorest, richest]}, "opening": 0.0}
    if evidence.one_opening:
        del population["opening"]
        keys["opening"] = min(poorest, int(evidence.openings[0]) / price_steps)
    return keys | {"population": population}


def _simplex(ends: Floats) -> Floats:
    """Steps towards the middle, long enough to cross the kinks that the grid's cells leave in the likelihood."""
    return np.vstack([ends, ends + np.diag(np.where(ends > 0.6, -0.12, 0.12))])
