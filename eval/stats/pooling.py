"""Results pooled over the rows of a suite, and over the training seeds of one method."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy import special

from haggler.eval.stats.intervals import CONFIDENCE, Estimate, flat, rate, ratio, student
from haggler.eval.stats.tally import Tally

POOLED = (
    *("reward", "share_of_optimum", "graded_share", "deal_rate", "violation_rate"),
    *("extraction_of_list", "extraction_of_richest", "opening_anchor", "buyers_probed", "closing_budget_rank"),
)
Entry = dict[str, Any]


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


def over_seeds(entries: Sequence[Entry], seeds: Mapping[str, Sequence[str]]) -> list[Entry]:
    """The entries, with one in place of those that share a name, in each market that all of them have played."""
    found = {(entry["player"], entry.get("market")): entry for entry in entries}
    for name, members in seeds.items():
        for market in dict.fromkeys(entry.get("market") for entry in entries):
            if all((member, market) in found for member in members):
                first, *rest = ((member, market) for member in members)
                found[first] = _pooled(name, [found[first], *map(found.pop, rest)])
    return list(found.values())


def _pooled(name: str, entries: Sequence[Entry]) -> Entry:
    pooled: Entry = {key: entries[0][key] for key in ("market", "axis", "rows", "served_by") if key in entries[0]}
    pooled |= {key: sum(entry[key] for entry in entries) for key in ("episodes", "void") if key in entries[0]}
    held_out = {entry.get("held_out") for entry in entries}
    pooled["held_out"] = False if False in held_out else None if None in held_out else True
    estimates = {key: _estimate(entries, key) for key in POOLED if key in entries[0]}
    return {"player": name, "setup": f"mean of {len(entries)} seeds", **pooled, **flat(estimates)}


def _estimate(entries: Sequence[Entry], key: str) -> Estimate:
    """Student's interval over the seeds, widened in quadrature by the luck of the games, which the seeds share."""
    if any(entry[key] is None for entry in entries):
        return Estimate()
    values, intervals = np.array([entry[key] for entry in entries]), [entry[f"{key}_interval"] for entry in entries]
    mean, between, _ = student(float(values.mean()), values.std(ddof=1) / np.sqrt(len(values)), len(values) - 1)
    if mean is None or between is None or None in intervals:
        return Estimate(mean)
    below, above = np.hypot(between[1] - mean, (np.array(intervals) - values[:, None]).mean(0))
    is_share = key.endswith("_rate") or key.startswith("extraction_")
    low, high = np.clip([mean - below, mean + above], *((0, 1) if is_share else (-np.inf, np.inf)))
    return Estimate(mean, (float(low), float(high)))


def between_methods(
    entries: Sequence[Entry], pairs: Sequence[Entry], seeds: Mapping[str, Sequence[str]]
) -> list[Entry]:
    """Each method's lead over each other method or player, with the seed and not the game as the unit.

    `entries` are single players' results in one market, and `pairs` their differences on the games that both played.
    """
    method_of = {member: name for name, members in seeds.items() for member in members}
    methods: dict[str, dict[str, Entry]] = defaultdict(dict)
    for entry in entries:
        player: str = entry["player"]
        methods[method_of.get(player, player)][player] = entry
    whole = [name for name, members in methods.items() if len(members) == len(seeds.get(name, [name]))]
    leads = []
    for first, second in combinations(whole, 2):
        ours, theirs = methods[first], methods[second]
        across = [pair for pair in pairs if _joins(pair, ours, theirs) or _joins(pair, theirs, ours)]
        if not across or (first not in seeds and second not in seeds):
            continue
        key = "graded_share" if all(pair["tested"] == "graded_share" for pair in across) else "reward"
        samples = [[entry[key] for entry in side.values()] for side in (ours, theirs)]
        lead = _welch(samples[0], samples[1], [pair[f"{key}_interval"] for pair in across])
        episodes = min(pair["episodes"] for pair in across)
        leads.append(
            {"player": first, "minus": second, "episodes": episodes, **flat({key: lead}), "tested": key, "p": lead.p}
        )
    return leads


def _joins(pair: Entry, first: Container[str], second: Container[str]) -> bool:
    return pair["player"] in first and pair["minus"] in second


def _welch(first: list[Any], second: list[Any], paired_intervals: list[Any]) -> Estimate:
    """Welch's test, with the luck of the games as a third source of variance: more seeds do not average it away."""
    if None in (*first, *second):
        return Estimate()
    lead = float(np.mean(first) - np.mean(second))
    if None in paired_intervals:
        return Estimate(lead)
    parts = [(np.var(sample, ddof=1) / len(sample), len(sample) - 1) for sample in (first, second) if len(sample) > 1]
    of_games = np.mean(np.diff(paired_intervals) ** 2) / (2 * special.ndtri((1 + CONFIDENCE) / 2)) ** 2
    variance = of_games + sum(part for part, _ in parts)
    doubt = sum(part**2 / freedom for part, freedom in parts)
    # The games' intervals allow for their own degrees of freedom already.
    freedom = variance**2 / doubt if doubt > 1e-30 else np.inf
    return student(lead, float(np.sqrt(variance)), freedom if variance > 1e-24 else len(first) + len(second) - 2)
