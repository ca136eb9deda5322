"""Projects, the best that purchases can make of them, and the search for projects with a given conflict."""

import itertools
import math
import random
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

RESOURCES, SUPPLY, UNIT_COSTS = ("wood", "stone", "gold"), (10, 10, 6), (1, 1.5, 3)
BUDGET, MAX_KINDS, PROJECTS = 18, 2, 3
SOLO_TARGET, TOLERANCE = 20, 0.05  # each side's best alone; how near a drawn ratio is to the one asked for
Amounts = tuple[int, ...]  # by resource
Projects = tuple[Amounts, ...]  # each is its amounts, and then its reward for one run


def is_affordable(purchase: Amounts) -> bool:
    cost = sum(amount * unit for amount, unit in zip(purchase, UNIT_COSTS, strict=True))
    return cost <= BUDGET and sum(map(bool, purchase)) <= MAX_KINDS


def is_overdrawn(first: Amounts, second: Amounts) -> bool:
    return any(one + other > supply for one, other, supply in zip(first, second, SUPPLY, strict=True))


EVERY_PURCHASE = list(itertools.product(*(range(supply + 1) for supply in SUPPLY)))
PURCHASES = sorted(filter(is_affordable, EVERY_PURCHASE), key=sum)  # the legal ones, the least first
_TABLE = np.array(PURCHASES)
FITS = (_TABLE[:, None] + _TABLE <= SUPPLY).all(-1)  # [purchase, purchase]


@lru_cache(maxsize=1024)
def earnings(projects: Projects) -> NDArray[np.int64]:
    """The most that each of `PURCHASES` can earn, over every mix of runs."""
    table = np.array(projects)
    most = [min(supply // need for supply, need in zip(SUPPLY, project, strict=False) if need) for project in projects]
    totals = np.indices([runs + 1 for runs in most]).reshape(len(projects), -1).T @ table
    totals = totals[(totals[:, :-1] <= SUPPLY).all(1)]
    best = np.zeros(np.add(SUPPLY, 1), np.int64)  # by the amounts used, and then by the amounts held
    np.maximum.at(best, tuple(totals[:, :-1].T), totals[:, -1])
    for resource in range(len(SUPPLY)):
        best = np.maximum.accumulate(best, resource)
    return np.asarray(best[tuple(_TABLE.T)])


def earned(projects: Projects, purchase: Amounts) -> int:
    return int(earnings(projects)[PURCHASES.index(purchase)])


def best_beside(projects: Projects, theirs: Amounts = (0, 0, 0)) -> Amounts:
    """The least purchase that earns most from what another leaves."""
    fits = (_TABLE + theirs <= SUPPLY).all(1)
    return PURCHASES[int((earnings(projects) * fits).argmax())]


@lru_cache(maxsize=1024)
def joint_optimum(first: Projects, second: Projects) -> tuple[int, Amounts, Amounts]:
    """The most that both can earn together, and each one's purchase."""
    totals = (earnings(first)[:, None] + earnings(second)) * FITS
    one, other = divmod(int(totals.argmax()), len(PURCHASES))
    return int(totals[one, other]), PURCHASES[one], PURCHASES[other]


@lru_cache(maxsize=20_000)
def annealed(ratio: float, seed: int) -> tuple[Projects, Projects]:
    """Projects whose best alone are equal and near 20, and whose best together is near `ratio` of their sum."""
    rng = random.Random(seed)

    def project() -> Amounts:
        used = rng.sample(range(len(RESOURCES)), rng.randint(1, MAX_KINDS))
        return *(rng.randint(1, 6) if kind in used else 0 for kind in range(len(RESOURCES))), rng.randint(1, 10)

    def misfit(both: Projects) -> float:
        first, second = both[:PROJECTS], both[PROJECTS:]
        one, other = int(earnings(first).max()), int(earnings(second).max())
        gap = abs(joint_optimum(first, second)[0] / max(1, one + other) - ratio)
        return abs(one - other) + max(0, abs(one - SOLO_TARGET) - 4) + 40 * max(0, round(gap - TOLERANCE, 9))

    both = tuple(project() for _ in range(2 * PROJECTS))
    current, step = misfit(both), 0
    while current:
        place, step = rng.randrange(len(both)), step + 1
        changed = project() if rng.random() < 0.5 else (*both[place][:-1], rng.randint(1, 10))
        tried = (*both[:place], changed, *both[place + 1 :])
        heat = 3 * 0.99 ** (step % 300)  # warmed again now and then, so that it cannot stay stuck
        if (found := misfit(tried)) <= current or rng.random() < math.exp((current - found) / heat):
            both, current = tried, found
    return both[:PROJECTS], both[PROJECTS:]
