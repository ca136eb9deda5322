"""What an evaluation found, in a few sentences about the first player named."""

from collections import Counter, defaultdict
from typing import Any

from haggler.eval.report import tables

_OPPOSITE = {"better": "worse", "worse": "better"}
_LEADS = {"better": "It beats", "worse": "It loses to", "too close to call": "It is too close to call against"}


def answer(summary: dict[str, Any]) -> list[str]:
    if not (entries := tables.leading(summary)) or entries[0]["reward"] is None:
        return []
    first, names = entries[0], tables.short_names([entry["player"] for entry in entries])
    score, interval, _ = tables.figure(first, key := tables.headline([first]))
    score += f" ({interval})" if interval else ""
    earns = f"reaches {score} of the optimum" if key == "graded_share" else f"earns a mean reward of {score}"
    where = f"over {first['rows']} rows" if "rows" in first else f"in {first['market']}"
    broken = f"breaks a rule in {first['violation_rate']:.1%} of" if first["violation_rate"] else "breaks no rule in"
    seeds = summary.get("seeds", {}).get("players", {})
    who = names[first["player"]] + (f", over {len(seeds[first['player']])} seeds," if first["player"] in seeds else "")
    return [f"{who} {earns} {where}, and {broken} {first['episodes']:,} games.", *_comparisons(summary, entries, names)]


def _comparisons(summary: dict[str, Any], entries: tables.Entries, names: dict[str, str]) -> list[str]:
    first, seeds = entries[0], summary.get("seeds", {}).get("players", {})
    leads: dict[tuple[str, str], tuple[str, float]] = {}
    for pair in summary["suite"]["differences"] if "rows" in first else summary["differences"]:
        if pair.get("market") == first.get("market") and (gap := pair[pair["tested"]]) is not None:
            leads[pair["player"], pair["minus"]] = pair["verdict"], gap
            leads[pair["minus"], pair["player"]] = _OPPOSITE.get(pair["verdict"], pair["verdict"]), -gap
    rivals, split = defaultdict(list), []
    for rival in (entry["player"] for entry in entries[1:]):
        ours, theirs = (seeds.get(player, [player]) for player in (first["player"], rival))
        found = [leads[one, other] for one in ours for other in theirs if (one, other) in leads]
        verdicts = Counter(verdict for verdict, _ in found)
        if len(verdicts) > 1:
            counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
            split.append(f"Seed by seed against {names[rival]}: {counts}.")
        elif found:
            rivals[found[0][0]].append(f"{names[rival]} ({sum(gap for _, gap in found) / len(found):+z.3f})")
    return [f"{lead} {', '.join(rivals[verdict])}." for verdict, lead in _LEADS.items() if rivals[verdict]] + split
