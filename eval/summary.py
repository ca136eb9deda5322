"""`summary.json`: each player's figures, and the differences between players on the same games."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any

from haggler.envs.episodes import Episode
from haggler.eval.intervals import Estimate, mean
from haggler.eval.metrics import graded_reward, measure, over_optimum, rewards

SUMMARY_FORMAT = 1


def summarise(episodes: Iterable[Episode]) -> dict[str, Any]:
    groups: dict[tuple[str, str], list[Episode]] = defaultdict(list)
    for episode in episodes:
        groups[episode.player, episode.market.name].append(episode)
    results = []
    for (player, market), games in groups.items():
        void = sum(game.reward is None for game in games)
        counts = {"episodes": len(games) - void, "void": void}
        results.append({"player": player, "market": market, "setup": games[0].setup, **counts, **_flat(measure(games))})
    differences = [
        {"player": first[0], "minus": second[0], "market": first[1], **_flat(_paired(groups[first], groups[second]))}
        for first, second in combinations(groups, 2)
        if first[1] == second[1]
    ]
    return {"format": SUMMARY_FORMAT, "results": results, "differences": differences}


def _paired(first: Sequence[Episode], second: Sequence[Episode]) -> dict[str, Estimate]:
    """Differences game by game, so that the luck of the draw, which both players shared, drops out."""
    by_seed = {game.seed: game for game in second if game.reward is not None}
    ours = [game for game in first if game.reward is not None and game.seed in by_seed]
    theirs = [by_seed[game.seed] for game in ours]
    gains = [a - b for a, b in zip(rewards(ours), rewards(theirs), strict=True)]
    graded_gains = [graded_reward(a) - graded_reward(b) for a, b in zip(ours, theirs, strict=True)]
    return {
        "reward": mean(gains),
        "share_of_optimum": over_optimum(gains, ours),
        "graded_share": over_optimum(graded_gains, ours),
    }


def _flat(estimates: dict[str, Estimate]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, estimate in estimates.items():
        flat[name], flat[f"{name}_interval"] = estimate
    return flat
