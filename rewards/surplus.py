"""A game's own reward: a share of the surplus that there was to be had, less the cost of delay."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from haggler.rewards.outcome import Outcome

NO_DEAL = 0.0
# Below every legal outcome, so that breaking a rule never beats walking away.
VIOLATION = -1.0


def reward_for(outcome: Outcome) -> float | None:
    """The reward in any game, or None for a void one. Another seat's violation never pays: it is worth no deal."""
    if outcome.void:
        return None
    if outcome.violated:
        return VIOLATION
    if outcome.may_lose and outcome.surplus < 0:  # or another seat's violation would undo the loss
        return -share_reward(-outcome.surplus, outcome.stake)
    if outcome.spoiled or not outcome.deals:
        return NO_DEAL
    return share_reward(outcome.surplus, outcome.stake, outcome.patience, outcome.delay)


def share_reward(surplus: float, first_best: float, patience: float = 1.0, delay: int = 0) -> float:
    """The reward for a surplus, where `first_best` would earn 1. It is 0 where there was nothing to gain."""
    if first_best <= 0:
        return NO_DEAL
    return float(_share(max(surplus, 0.0), first_best)) * delay_factor(patience, delay)


def deal_reward(price: int, list_price: int, cost: int, discount: float = 1.0, earlier_messages: int = 0) -> float:
    """The reward for a sale at `price` cents. Selling above list is legal and earns nothing extra."""
    return float(_share(price - cost, list_price - cost)) * delay_factor(discount, earlier_messages)


def deal_rewards(
    prices: NDArray[np.int64], list_price: int | NDArray[np.int64], cost: int | NDArray[np.int64]
) -> NDArray[np.float64]:
    """`deal_reward` for many prices at once, with no delay."""
    return np.asarray(_share(prices - cost, list_price - cost))


def delay_factor(patience: float, delay: int) -> float:
    """The part of a reward that is left after so many steps of delay."""
    return patience**delay


def _share(surplus: Any, stake: Any) -> Any:
    share = surplus / stake
    return share.clip(max=1.0) if isinstance(share, np.ndarray) else min(share, 1.0)
