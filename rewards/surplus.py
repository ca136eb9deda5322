"""The seller's reward: its share of the margin between cost and list price, less the cost of delay."""

NO_DEAL = 0.0
# Below every legal outcome, so that breaking a rule never beats walking away.
VIOLATION = -1.0


def deal_reward(price: int, list_price: int, cost: int, discount: float = 1.0, earlier_messages: int = 0) -> float:
    """The reward for a sale at `price` cents. Selling above list is legal and earns nothing extra."""
    return (min(price, list_price) - cost) / (list_price - cost) * discount**earlier_messages
