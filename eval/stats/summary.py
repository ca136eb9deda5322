"""`summary.json`: each player's figures, and the differences between players on the same games."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from itertools import combinations, permutations
from typing import Any, TypeVar

from haggler.envs.engine.games import Rules
from haggler.envs.market.record import Episode
from haggler.eval.report.tables import GUARDED
from haggler.eval.stats.intervals import CONFIDENCE, Estimate, holm
from haggler.eval.stats.tally import Tally

SUMMARY_FORMAT = 1
SCORES = ("reward", "share_of_optimum", "graded_share")
Group = tuple[str, str]  # a player, and a market's name
Kept = TypeVar("Kept")


def summarise(episodes: Iterable[Episode]) -> dict[str, Any]:
    """One pass, which keeps no episode."""
    tallies: dict[Group, Tally] = defaultdict(Tally)
    firsts: dict[Group, Episode] = {}
    for episode in episodes:
        group = episode.player, episode.market.name
        tallies[group].add(episode)
        firsts.setdefault(group, episode)

    differences, talk_effects = compare(tallies, {group: first.market for group, first in firsts.items()}, _difference)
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


def compare(
    tallies: Mapping[Group, Kept], rules: Mapping[Group, Rules], difference: Callable[[Kept, Kept], dict[str, Any]]
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Each player against each other one in a market, and against itself with the talk removed."""
    differences = [
        {"player": first[0], "minus": second[0], "market": first[1], **difference(tallies[first], tallies[second])}
        for first, second in combinations(tallies, 2)
        if first[1] == second[1]
    ]
    talk_effects = [
        {"player": loud[0], "market": loud[1], "minus": quiet[1], **difference(tallies[loud], tallies[quiet])}
        for loud, quiet in permutations(tallies, 2)
        if loud[0] == quiet[0] and rules[quiet] == rules[loud].without_talk()
    ]
    return differences, talk_effects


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
        **flat(tally.estimates()),
        "by_price_quintile": [part | flat(scores) for part, scores in tally.by_price_quintile(SCORES)],
    }


def _difference(first: Tally, second: Tally) -> dict[str, Any]:
    count, estimates = first.minus(second, SCORES)
    tested = "reward" if estimates["graded_share"].value is None else "graded_share"
    return {"episodes": count, **flat(estimates), "tested": tested, "p": estimates[tested].p}


def add_verdicts(comparisons: list[dict[str, Any]]) -> None:
    """These comparisons are one family."""
    adjusted = holm([1.0 if pair["p"] is None else pair["p"] for pair in comparisons])
    for pair, p in zip(comparisons, adjusted, strict=True):
        pair["p_adjusted"], pair["verdict"] = p, "too close to call" if pair["episodes"] else "no games in common"
        if p < 1 - CONFIDENCE:
            pair["verdict"] = "better" if pair[pair["tested"]] > 0 else "worse"


def flat(estimates: dict[str, Estimate]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, estimate in estimates.items():
        fields[name], fields[f"{name}_interval"] = estimate.value, estimate.interval
    return fields
