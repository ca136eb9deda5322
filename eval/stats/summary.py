"""`summary.json`: each player's metrics, and the differences between players on the same games."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from itertools import combinations, permutations
from typing import Any, TypeGuard

from haggler.agents.roster import GUARDED
from haggler.envs.duel.record import DuelRecord
from haggler.envs.engine.core import Rules
from haggler.envs.engine.game import Record
from haggler.envs.market.record import Episode
from haggler.envs.market.scenario import SELLER
from haggler.eval.stats.intervals import CONFIDENCE, Estimate, flat, holm
from haggler.eval.stats.pooling import Entry, suite_means
from haggler.eval.stats.tally import Tally

SUMMARY_FORMAT = 1
SCORES = ("reward", "share_of_optimum", "graded_share")
Group = tuple[str, str]  # a player, and a market's name


def is_sellers_game(record: Record) -> TypeGuard[Episode]:
    """Whether the player had the market's first seat, which alone has a solver, a business view and a viewer."""
    return isinstance(record, Episode) and record.seat == SELLER


def summarise(records: Iterable[Record], humans: Iterable[Record] = ()) -> dict[str, Any]:
    """The summary of these games, in one pass that keeps no record. People's games are scored, and in no test."""
    tallies: dict[Group, Tally] = defaultdict(Tally)
    firsts: dict[Group, Record] = {}
    for record in records:
        group = record.player, record.market.name
        tallies[group].add(record)
        firsts.setdefault(group, record)

    rules = {group: first.market for group, first in firsts.items()}
    differences, talk_effects = _compare(tallies, rules)
    guard_effects = [
        {"player": guarded[0], "market": guarded[1], "minus": bare[0], **_difference(tally, tallies[bare])}
        | _verdict_counts(tally)
        for guarded, tally in tallies.items()
        if firsts[guarded].verdicts is not None and (bare := _unguarded(guarded, tallies))
    ]
    add_verdicts([*differences, *talk_effects, *guard_effects])
    suite = suite_means({group: tally for group, tally in tallies.items() if firsts[group].axis not in ("", "talk")})
    add_verdicts(suite["differences"])
    results = {group: _result(firsts[group], tally) for group, tally in tallies.items()}
    for effect in talk_effects:
        loud, quiet = (effect["player"], effect["market"]), (effect["player"], effect["minus"])
        names = [name for name, metric in tallies[loud].metrics.items() if metric.of_talk]
        results[loud] |= flat(tallies[loud].minus(tallies[quiet], names)[1])
    people: dict[Group, Tally] = defaultdict(Tally)
    for record in humans:
        group = record.player, record.market.name
        people[group].add(record, record.seen_from(1 - record.seat))
        firsts.setdefault(group, record)
    results |= {group: _result(firsts[group], tally) | {"humans": True} for group, tally in people.items()}
    return {
        "format": SUMMARY_FORMAT,
        "results": list(results.values()),
        "differences": differences,
        "talk_effects": talk_effects,
        "guard_effects": guard_effects,
        "business": None,
        "markets": {name: _about_market(first) for (_, name), first in firsts.items()},
        **({"suite": suite} if suite["means"] else {}),
    }


def _result(first: Record, tally: Tally) -> dict[str, Any]:
    """One player's entry for one market, given its first game there."""
    estimates = tally.estimates()
    result: dict[str, Any] = {"player": first.player, "market": first.market.name, "setup": first.setup}
    if isinstance(first, Episode):
        result["buyers"] = first.market.counterpart_kind
    if isinstance(first, DuelRecord):
        result["humans"] = False
    result |= {"served_by": sorted(tally.served_by), "axis": first.axis, "held_out": first.held_out}
    result |= {"episodes": len(tally), **tally.counts}
    result |= flat({name: Estimate() for name in SCORES if name not in estimates} | estimates)
    if is_sellers_game(first):
        return result | {"by_price_quintile": [part | flat(scores) for part, scores in tally.by_price_quintile(SCORES)]}
    by_role = {
        role: {"episodes": count, **flat(tally.estimates(seat))}
        for seat, role in enumerate(first.market.seats)
        if (count := tally.games_in(seat))
    }
    return result | {"by_role": by_role}


def _about_market(first: Record) -> dict[str, Any]:
    about: dict[str, Any] = {"game": first.market.game, "roles": list(first.market.seats)}
    if is_sellers_game(first):
        return about | {"role": first.market.role, "currency": first.product.currency}
    measures = {
        name: {"label": metric.label, "about": metric.about, "is_rate": metric.is_rate}
        for name, metric in first.market.metrics().items()
    }
    return about | {"measures": measures}


def _compare(tallies: Mapping[Group, Tally], rules: Mapping[Group, Rules]) -> tuple[list[Entry], list[Entry]]:
    """Each player against each other one in a market, and against itself with the talk removed."""
    differences = [
        {"player": first[0], "minus": second[0], "market": first[1], **_difference(tallies[first], tallies[second])}
        for first, second in combinations(tallies, 2)
        if first[1] == second[1]
    ]
    talk_effects = [
        {"player": loud[0], "market": loud[1], "minus": quiet[1], **_difference(tallies[loud], tallies[quiet])}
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


def _difference(first: Tally, second: Tally) -> dict[str, Any]:
    count, estimates = first.minus(second, [name for name in SCORES if name in first.metrics])
    tested = "reward" if estimates.get("graded_share", Estimate()).value is None else "graded_share"
    return {"episodes": count, **flat(estimates), "tested": tested, "p": estimates[tested].p}


def add_verdicts(comparisons: list[dict[str, Any]]) -> None:
    """Gives each comparison a verdict, corrected for all of them as one family."""
    adjusted = holm([1.0 if pair["p"] is None else pair["p"] for pair in comparisons])
    for pair, p in zip(comparisons, adjusted, strict=True):
        pair["p_adjusted"], pair["verdict"] = p, "too close to call" if pair["episodes"] else "no games in common"
        if p < 1 - CONFIDENCE:
            pair["verdict"] = "better" if pair[pair["tested"]] > 0 else "worse"
