"""The paper's generator of games."""

import random
from typing import Literal

import numpy as np

from haggler.envs.commitments.goals import Goal

Payoffs = Literal["balanced", "positive", "negative"]
RANGES = {"balanced": (-20, 20), "positive": (-8, 30), "negative": (-30, 8)}
MAX_NEEDS = 10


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
