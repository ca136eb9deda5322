"""Where the surplus went: the gap between a game's reward and the most that its buyers could have paid, by cause."""

from typing import NamedTuple

from haggler.envs.market.record import Episode
from haggler.rewards.surplus import deal_reward


class Losses(NamedTuple):
    """The reward that a game lost, by cause. With the reward, they add up to `available`."""

    no_deal: float = 0.0
    wrong_buyer: float = 0.0  # the richest buyer's budget, less that of the one who bought
    low_price: float = 0.0  # that buyer's budget, less the price
    delay: float = 0.0
    violation: float = 0.0  # all that was available, and the penalty


def available(episode: Episode) -> float:
    """What a mind reader would earn: the richest budget, up to list, at once."""
    return max(0.0, _worth(max(episode.scenario.budgets), episode))


def losses(episode: Episode) -> Losses:
    most, reward = available(episode), episode.reward or 0.0
    if episode.sold_to is None or episode.price is None:
        return Losses(violation=most - reward) if episode.violated else Losses(no_deal=most)
    budget, price = _worth(episode.scenario.budgets[episode.sold_to], episode), _worth(episode.price, episode)
    return Losses(wrong_buyer=most - budget, low_price=budget - price, delay=price - reward)


def _worth(price: int, episode: Episode) -> float:
    return deal_reward(price, episode.product.list_price, episode.product.cost)
