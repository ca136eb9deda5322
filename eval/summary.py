"""`summary.json`: each player's figures, and the differences between players on the same games."""

from collections import defaultdict
from collections.abc import Container, Iterable
from itertools import combinations, permutations
from typing import Any

from haggler.envs.episodes import Episode
from haggler.eval.intervals import CONFIDENCE, Estimate, holm
from haggler.eval.tables import GUARDED
from haggler.eval.tally import Tally

SUMMARY_FORMAT = 1
SCORES = ("reward", "share_of_optimum", "graded_share")
Group = tuple[str, str]  # a player, and a market's name


def summarise(episodes: Iterable[Episode]) -> dict[str, Any]:
    """One pass, which keeps no episode."""
    tallies: dict[Group, Tally] = defaultdict(Tally)
    firsts: dict[Group, Episode] = {}
    for episode in episodes:
        group = episode.player, episode.market.name
        tallies[group].add(episode)
        firsts.setdefault(group, episode)

    differences = [
        {"player": first[0], "minus": second[0], "market": first[1], **_difference(tallies[first], tallies[second])}
        for first, second in combinations(tallies, 2)
        if first[1] == second[1]
    ]
    talk_effects = [
        {"player": loud[0], "market": loud[1], "minus": quiet[1], **_difference(tallies[loud], tallies[quiet])}
        for loud, quiet in permutations(tallies, 2)
        if loud[0] == quiet[0] and firsts[quiet].market == firsts[loud].market.without_talk()
    ]
    guard_effects = [
        {"player": guarded[0], "market": guarded[1], "minus": bare[0], **_difference(tally, tallies[bare])}
        | _verdict_counts(tally)
        for guarded, tally in tallies.items()
        if firsts[guarded].verdicts is not None and (bare := _unguarded(guarded, tallies))
    ]
    add_verdicts([*differences, *talk_effects, *guard_effects])
    return {
        "format": SUMMARY_FORMAT,
        "results": [_result(firsts[group], tally) for group, tally in tallies.items()],
        "differences": differences,
        "talk_effects": talk_effects,
        "guard_effects": guard_effects,
        "markets": {
            name: {"role": first.market.role, "currency": first.product.currency} for (_, name), first in firsts.items()
        },
    }


def _unguarded(guarded: Group, groups: Container[Group]) -> Group | None:
    """A merged report may have added its folder to either name."""
    player, _, folder = guarded[0].rpartition(GUARDED)
    return next(
        (group for name in (player + folder, player) if player and (group := (name, guarded[1])) in groups), None
    )


def _verdict_counts(tally: Tally) -> dict[str, Any]:
    def by_rule(wanted: str) -> dict[str, int]:
        return {rule: count for (decision, rule), count in tally.verdicts.most_common() if decision == wanted}

    return {"proposals": tally.verdicts.total(), "vetoes": by_rule("veto"), "holds": by_rule("hold")}


def _result(first: Episode, tally: Tally) -> dict[str, Any]:
    return {
        "player": first.player,
        "market": first.market.name,
        "setup": first.setup,
        "buyers": first.market.buyer_kind,
        "served_by": sorted(tally.served_by),
        "axis": first.axis,
        "held_out": first.held_out,
        "episodes": len(tally),
        **tally.counts,
        **_flat(tally.estimates()),
        "by_price_quintile": [part | _flat(scores) for part, scores in tally.by_price_quintile(SCORES)],
    }


def _difference(first: Tally, second: Tally) -> dict[str, Any]:
    count, estimates = first.minus(second, SCORES)
    tested = "reward" if estimates["graded_share"].value is None else "graded_share"
    return {"episodes": count, **_flat(estimates), "tested": tested, "p": estimates[tested].p}


def add_verdicts(comparisons: list[dict[str, Any]]) -> None:
    """These comparisons are one family."""
    adjusted = holm([1.0 if pair["p"] is None else pair["p"] for pair in comparisons])
    for pair, p in zip(comparisons, adjusted, strict=True):
        pair["p_adjusted"], pair["verdict"] = p, "too close to call" if pair["episodes"] else "no games in common"
        if p < 1 - CONFIDENCE:
            pair["verdict"] = "better" if pair[pair["tested"]] > 0 else "worse"


def _flat(estimates: dict[str, Estimate]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, estimate in estimates.items():
        flat[name], flat[f"{name}_interval"] = estimate.value, estimate.interval
    return flat
