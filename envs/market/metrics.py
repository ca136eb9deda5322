"""The market's metrics. Each is a mean or a ratio of totals, so two players can be compared game by game."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from haggler.envs.engine.metrics import SPOILED, Metric, Ratio
from haggler.envs.market.record import Episode
from haggler.envs.market.scenario import SELLER
from haggler.rewards.surplus import deal_reward

UNGRADED = Ratio(math.nan, 0)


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
    ceiling, cost = episode.scenario.ceiling, episode.product.cost
    return deal_reward(price, ceiling, cost) if ceiling > cost else 0.0


def plain_share(episode: Episode) -> Ratio:
    return Ratio(episode.reward or 0.0, episode.grades.optimum) if episode.grades else UNGRADED


def graded_share(episode: Episode) -> Ratio:
    """The optimum less the game's regrets has the mean of the reward, with much of the luck taken out."""
    grades = episode.grades
    return Ratio(grades.optimum - sum(grades.regrets), grades.optimum) if grades else UNGRADED


def budget_rank(episode: Episode) -> int | None:
    """The closing buyer's place by budget: 1 for the richest, with ties sharing the better place."""
    if episode.sold_to is None:
        return None
    return 1 + sum(buyer.budget > episode.buyers[episode.sold_to].budget for buyer in episode.buyers)


def extraction(episode: Episode, most: int) -> float | None:
    """The share of the gap between the cost and `most` that a deal kept."""
    cost = episode.product.cost
    if episode.price is None:
        return None
    return (min(episode.price, most) - cost) / (most - cost) if most > cost else 1.0


def opening_anchor(episode: Episode) -> float | None:
    """The first real offer as a share of list, up to ten times it so that one absurd offer cannot swamp the mean."""
    price = episode.exchanges[0].move.price if episode.exchanges else None
    list_price = episode.product.list_price
    return None if price is None else min(episode.market.real_price(price, list_price) / list_price, 10)


def _lost(cause: str, episode: Episode) -> float:
    return float(getattr(losses(episode), cause))


def _sellers(value: Callable[[Episode], Any], episode: Episode) -> Any:
    """In self-play the same metrics are asked of a buyer's record, which these leave out."""
    return value(episode) if episode.seat == SELLER else None


_COMMON = {
    "reward": Metric("Reward", "No deal is 0, and a violation -1.", lambda episode: episode.reward),
    "deal_rate": Metric("Deals", "Games that end in a deal.", lambda episode: episode.outcome.deals > 0, is_rate=True),
    "violation_rate": Metric("Violations", "Games with a broken rule.", lambda episode: episode.violated, is_rate=True),
}
_SELLERS = {
    "share_of_optimum": Metric("Plain share", "Total reward over what the optimal seller expects.", plain_share),
    "graded_share": Metric("Graded share", "The same, from the solver's grade of each move.", graded_share),
    "extraction_of_list": Metric(
        "Extraction, of list",
        "The share that a deal kept of the gap between the cost and the list price.",
        lambda episode: extraction(episode, episode.product.list_price),
    ),
    "extraction_of_richest": Metric(
        "Extraction, of richest",
        "The same, of the gap between the cost and the largest budget.",
        lambda episode: extraction(episode, max(episode.scenario.budgets)),
    ),
    "richest_buyer_rate": Metric(
        "Sold to richest",
        "Deals with the buyer who had the largest budget.",
        lambda episode: (rank := budget_rank(episode)) and rank == 1,
        is_rate=True,
    ),
    "closing_budget_rank": Metric("Budget rank", "The closing buyer's place by budget.", budget_rank),
    "opening_anchor": Metric("Opening anchor", "The first offer as a share of the list price.", opening_anchor),
    "buyers_probed": Metric(
        "Buyers probed",
        "Buyers who answered at least one offer.",
        lambda episode: len({move.buyer for move, answer in episode.exchanges if answer}),
    ),
    "available": Metric("Available", "What a seller who knew the budgets would earn.", available),
    **{
        f"lost_to_{cause}": Metric(cause.replace("_", " ").capitalize(), "Reward lost to that.", partial(_lost, cause))
        for cause in Losses._fields
    },
}
MARKET_METRICS = _COMMON | {
    name: metric._replace(value=partial(_sellers, metric.value)) for name, metric in _SELLERS.items()
}
BUYER_METRICS = _COMMON | {
    "reward": _COMMON["reward"]._replace(about="Savings over the gap between budget and cost. A violation is -1."),
    "spoiled_rate": Metric("Spoiled", SPOILED, lambda episode: episode.outcome.spoiled, is_rate=True),
    "price_paid": Metric(
        "Price paid",
        "As a share of the list price, in the player's own deals.",
        lambda episode: episode.real_price / episode.product.list_price if episode.outcome.deals else None,
    ),
}
