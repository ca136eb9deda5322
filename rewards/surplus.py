"""Rewards: a share of the surplus that there was to be had, less the cost of delay."""

NO_DEAL = 0.0
# Below every legal outcome, so that breaking a rule never beats walking away.
VIOLATION = -1.0


def deal_reward(price: int, list_price: int, cost: int, discount: float = 1.0, earlier_messages: int = 0) -> float:
    """The reward for a sale at `price` cents. Selling above list is legal and earns nothing extra."""
    return (min(price, list_price) - cost) / (list_price - cost) * discount**earlier_messages


def share_reward(surplus: float, first_best: float, patience: float = 1.0, delay: int = 0) -> float:
    """In a duel: a side's surplus as a share of the most that both could gain together. 0 where that is nothing."""
    return min(max(surplus, 0.0) / first_best, 1.0) * patience**delay if first_best > 0 else NO_DEAL
