"""Each player's mean reward over all the rows of a suite, and the paired differences between those means."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np

from haggler.eval.stats.intervals import Estimate, flat, rate, ratio
from haggler.eval.stats.tally import Tally


def suite_means(tallies: Mapping[tuple[str, str], Tally]) -> dict[str, list[dict[str, Any]]]:
    """From the tallies by player and row. A player that lacks a row has no mean."""
    rows = list(dict.fromkeys(row for _, row in tallies))
    by_player: dict[str, list[Tally]] = defaultdict(list)
    for row in rows:
        for (player, theirs), tally in tallies.items():
            if theirs == row and len(tally):
                by_player[player].append(tally)
    whole = {player: theirs for player, theirs in by_player.items() if len(theirs) == len(rows) > 1}
    return {
        "means": [{"player": player, "rows": len(rows), **_mean(theirs)} for player, theirs in whole.items()],
        "differences": [
            {"player": first, "minus": second, **_difference(whole[first], whole[second])}
            for first, second in combinations(whole, 2)
        ],
    }


def _mean(rows: list[Tally]) -> dict[str, Any]:
    rewards = [tally.by_game("reward") for tally in rows]
    violations, units = np.concatenate([tally.by_game("violation_rate") for tally in rows], axis=1)
    estimates = {"reward": _over_rows(rewards), "violation_rate": rate(violations, np.ones(len(units)), units)}
    return {"episodes": len(units), **flat(estimates)}


def _difference(first: list[Tally], second: list[Tally]) -> dict[str, Any]:
    gaps = [ours.by_game("reward", minus=theirs) for ours, theirs in zip(first, second, strict=True)]
    estimate = _over_rows(gaps) if all(gap.size for gap in gaps) else Estimate()
    episodes = sum(gap.shape[1] for gap in gaps) if estimate.value is not None else 0
    return {"episodes": episodes, **flat({"reward": estimate}), "tested": "reward", "p": estimate.p}


def _over_rows(rows: list[Any]) -> Estimate:
    """Each row weighs the same. The rows share their draws, so one product's games in all of them are one unit."""
    values, units = np.concatenate(rows, axis=1)
    weights = np.concatenate([np.full(row.shape[1], 1 / row.shape[1]) for row in rows])
    return ratio(values * weights, weights, units)
