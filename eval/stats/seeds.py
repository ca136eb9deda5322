"""Several training seeds of one method, as one result."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from haggler.eval.stats.intervals import Estimate, flat, student

POOLED = ("reward", "share_of_optimum", "graded_share", "deal_rate", "violation_rate")
Entry = dict[str, Any]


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
    low, high = np.clip([mean - below, mean + above], *((0, 1) if key.endswith("_rate") else (-np.inf, np.inf)))
    return Estimate(mean, (float(low), float(high)))
