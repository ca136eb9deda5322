"""What an evaluation found, in a few sentences about the first player named."""

from collections import defaultdict

from haggler.agents.roster import GUARDED
from haggler.eval.business.words import replay_findings
from haggler.eval.report import tables
from haggler.eval.report.tables import Entries, Entry

_LEADS = {"better": "It beats", "worse": "It loses to", "too close to call": "It is too close to call against"}
# The parts of a model's `setup` that need explaining. Any other in which two models differ is named as it stands.
_SETUPS = {
    "compact": "the compact dialect",
    "dialogue": "the dialogue dialect",
    "restricted": "replies restricted to well-formed moves",
    "guided": "replies held to their form",
    "unrestricted": "free replies",
    "told how buyers are drawn": "a briefing on how buyers are drawn",
}


def answer(summary: Entry) -> list[str]:
    if not (entries := tables.leading(summary)) or entries[0]["reward"] is None:
        return []
    first, names = entries[0], tables.short_names([entry["player"] for entry in entries])
    who, seeds = names[first["player"]], tables.seeds_of(summary, first["player"])
    if len(seeds) > 1:
        who += f", over {len(seeds)} seeds,"
    count = tables.violations(first)
    broken = f"breaks {f'a rule in {count:,} of' if count else 'no rule in'} {first['episodes']:,} games"
    guarded = [f"{seed}{GUARDED}" for seed in seeds]
    if "replay" in summary and (findings := replay_findings(summary["replay"], [*seeds, *guarded])):
        return [*findings, f"{who} {broken}.", *_unequal_games(summary, entries, names)]
    score = tables.figure(first, key := tables.headline([first]))
    shown = f"{score.text} ({score.detail})" if score.detail else score.text
    earns = f"reaches {shown} of the optimum" if key == "graded_share" else f"earns a mean reward of {shown}"
    where = f"over {first['rows']} rows" if "rows" in first else f"in {first['market']}"
    sentences = [f"{who} {earns} {where}, and {broken}.", *_comparisons(summary, entries, names)]
    if weak := tables.weak_rows(summary):
        sentences.append(f"Its weak rows are: {'; '.join(weak)}.")
    return [*sentences, *_unequal_games(summary, entries, names)]


def _comparisons(summary: Entry, entries: Entries, names: dict[str, str]) -> list[str]:
    first, rivals, of_methods = entries[0], defaultdict(list), summary.get("seeds", {})
    if "rows" in first:
        pairs = [*summary["suite"]["differences"], *of_methods.get("mean_differences", ())]
    else:
        pairs = [*tables.by_market(summary["differences"]).get(first["market"], ()), *of_methods.get("differences", ())]
    for rival in (entry["player"] for entry in entries[1:]):
        for verdict, gap in tables.leads(pairs, [first["player"]], [rival]):
            rivals[verdict].append(f"{names[rival]} ({gap:+z.3f})")
    return [f"{lead} {', '.join(rivals[verdict])}." for verdict, lead in _LEADS.items() if rivals[verdict]]


def _unequal_games(summary: Entry, entries: Entries, names: dict[str, str]) -> list[str]:
    """A sentence for each language model whose game was not the first player's, if that is a language model too."""
    setups, slips = {}, {}
    for player in (entry["player"] for entry in entries):
        results = [result for result in summary["results"] if result["player"] in tables.seeds_of(summary, player)]
        parts = results[0]["setup"].split(", ")
        if parts[0] in ("compact", "dialogue"):
            setups[player] = [part for part in parts if not part.startswith(("greedy", "temperature", "not told"))]
            slips[player] = sum(result["bad_format"] + result["cut_offs"] for result in results)

    def had(player: str, other: str) -> str:
        own = [_SETUPS.get(part, part) for part in setups[player] if part not in setups[other]]
        lost = f", and lost {slips[player]:,} of its games to a reply's form" if slips[player] else ""
        return f"{names[player]} played {'with ' + ' and '.join(own) if own else 'with no such help'}{lost}"

    first = entries[0]["player"]
    unequal = [rival for rival in setups if first in setups and setups[rival] != setups[first]]
    return [f"Not like for like: {had(rival, first)}; {had(first, rival)}." for rival in unequal]
