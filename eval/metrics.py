"""Metrics, as pure functions of episode records. Each takes the games that were not void."""

from collections.abc import Callable, Sequence

from haggler.envs.episodes import Episode
from haggler.eval.intervals import Estimate, mean, rate, ratio


def graded_reward(episode: Episode) -> float:
    """The optimum less the game's regrets. It has the mean of the reward, with much of the luck taken out."""
    return episode.grades.optimum - sum(episode.grades.regrets) if episode.grades else 0.0


def over_optimum(amounts: Sequence[float], episodes: Sequence[Episode]) -> Estimate:
    """No figure unless the solver graded every game."""
    optima = [episode.grades.optimum for episode in episodes if episode.grades]
    return ratio(amounts, optima) if len(optima) == len(episodes) else Estimate()


def buyers_probed(episode: Episode) -> int:
    return len({move.buyer for move, answer in episode.exchanges if answer})


def closing_ranks(episodes: Sequence[Episode]) -> list[int]:
    """For each deal, the buyer's place by budget: 1 for the richest, with ties sharing the better place."""
    return [
        1 + sum(buyer.budget > episode.buyers[episode.sold_to].budget for buyer in episode.buyers)
        for episode in episodes
        if episode.sold_to is not None
    ]


def rewards(episodes: Sequence[Episode]) -> list[float]:
    return [episode.reward or 0.0 for episode in episodes]


METRICS: dict[str, Callable[[Sequence[Episode]], Estimate]] = {
    "reward": lambda episodes: mean(rewards(episodes)),
    "deal_rate": lambda episodes: rate([episode.ending == "deal" for episode in episodes]),
    "violation_rate": lambda episodes: rate([episode.violated for episode in episodes]),
    "share_of_optimum": lambda episodes: over_optimum(rewards(episodes), episodes),
    "graded_share": lambda episodes: over_optimum([graded_reward(episode) for episode in episodes], episodes),
    "buyers_probed": lambda episodes: mean([buyers_probed(episode) for episode in episodes]),
    "closing_budget_rank": lambda episodes: mean(closing_ranks(episodes)),
}


def measure(episodes: Sequence[Episode]) -> dict[str, Estimate]:
    scored = [episode for episode in episodes if episode.reward is not None]
    return {name: metric(scored) for name, metric in METRICS.items()}
