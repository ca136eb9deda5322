"""The market's metrics. Each is a mean or a ratio of totals, so two players can be compared game by game."""

import math
from functools import partial

from haggler.envs.engine.metrics import Metric, Ratio
from haggler.envs.market.losses import Losses, available, losses
from haggler.envs.market.record import Episode

UNGRADED = Ratio(math.nan, 0)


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


MARKET_METRICS: dict[str, Metric] = {
    "reward": Metric("Reward", "No deal is 0, and a violation -1.", lambda episode: episode.reward),
    "deal_rate": Metric("Deals", "Games that end in a deal.", lambda episode: episode.ending == "deal", is_rate=True),
    "violation_rate": Metric("Violations", "Games with a broken rule.", lambda episode: episode.violated, is_rate=True),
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
