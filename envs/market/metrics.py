"""Metrics, as pure functions of episode records.

Each is a ratio of totals: a game that is not void gives it a numerator and a denominator, or nothing. That lets any
number of games be scored in one pass, and two players be compared game by game.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from haggler.envs.market.losses import Losses, available, losses
from haggler.envs.market.record import Episode

Terms = tuple[float, float]


class Metric(NamedTuple):
    terms: Callable[[Episode], Terms]
    is_rate: bool = False


def mean_of(figure: Callable[[Episode], float | None], is_rate: bool = False) -> Metric:
    """Over the games that have the figure."""
    return Metric(lambda episode: (0, 0) if (value := figure(episode)) is None else (value, 1), is_rate)


def plain_share(episode: Episode) -> Terms:
    return (episode.reward or 0.0, episode.grades.optimum) if episode.grades else (math.nan, 0)


def graded_share(episode: Episode) -> Terms:
    """The optimum less the game's regrets has the mean of the reward, with much of the luck taken out."""
    grades = episode.grades
    return (grades.optimum - sum(grades.regrets), grades.optimum) if grades else (math.nan, 0)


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


METRICS: dict[str, Metric] = {
    "reward": mean_of(lambda episode: episode.reward),
    "deal_rate": mean_of(lambda episode: episode.ending == "deal", is_rate=True),
    "violation_rate": mean_of(lambda episode: episode.violated, is_rate=True),
    "share_of_optimum": Metric(plain_share),
    "graded_share": Metric(graded_share),
    "extraction_of_list": mean_of(lambda episode: extraction(episode, episode.product.list_price)),
    "extraction_of_richest": mean_of(lambda episode: extraction(episode, max(episode.scenario.budgets))),
    "richest_buyer_rate": mean_of(lambda episode: (rank := budget_rank(episode)) and rank == 1, is_rate=True),
    "closing_budget_rank": mean_of(budget_rank),
    "opening_anchor": mean_of(opening_anchor),
    "buyers_probed": mean_of(lambda episode: len({move.buyer for move, answer in episode.exchanges if answer})),
    "available": mean_of(available),
    **{f"lost_to_{cause}": mean_of(partial(_lost, cause)) for cause in Losses._fields},
}
