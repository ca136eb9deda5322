"""Buyers who each take after a logged one. They are blurred, so that a player cannot learn the log by heart."""

import random
from collections.abc import Sequence

SHIFT, STRETCH = 5, 0.3  # the most by which bids move, in percent of list, and by which their rises grow or shrink


def bids_like(logged: Sequence[Sequence[int]], luck: int, price_steps: int) -> list[int]:
    """One buyer's bids, in price steps."""
    rng = random.Random(luck)
    bids = logged[int(rng.random() * len(logged))]
    opening = bids[0] + SHIFT * (2 * rng.random() - 1)
    stretch = 1 + STRETCH * (2 * rng.random() - 1)
    percents = (opening + stretch * max(0, bid - bids[0]) for bid in bids)
    return [round(min(100, max(0, percent)) * price_steps / 100) for percent in percents]
