"""`summary.json` for two-sided games."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from haggler.envs.duel.record import DuelRecord
from haggler.eval.duel.cross_play import CrossTally
from haggler.eval.duel.tally import DuelTally
from haggler.eval.stats.intervals import Estimate
from haggler.eval.stats.summary import SUMMARY_FORMAT, Group, add_verdicts, compare, flat

_NO_SOLVER = {"share_of_optimum": Estimate(), "graded_share": Estimate()}


def summarise_duels(
    records: Iterable[DuelRecord],
    cross_play: Iterable[DuelRecord] = (),
    humans: Iterable[DuelRecord] = (),
    held_out: Mapping[str, bool | None] | None = None,
) -> dict[str, Any]:
    """One pass over each, which keeps no record."""
    (tallies, firsts), (people, their_firsts) = _tally(records), _tally(humans, both_sides=True)
    differences, talk_effects = compare(tallies, {group: first.market for group, first in firsts.items()}, _difference)
    add_verdicts([*differences, *talk_effects])
    crossed: dict[str, CrossTally] = defaultdict(CrossTally)
    for record in cross_play:
        crossed[record.market.name].add(record)
    return {
        "format": SUMMARY_FORMAT,
        "results": [_result(firsts[g], tally, (held_out or {}).get(g[0]), False) for g, tally in tallies.items()]
        + [_result(their_firsts[group], tally, None, True) for group, tally in people.items()],
        "differences": differences,
        "talk_effects": talk_effects,
        "guard_effects": [],
        "business": None,
        "cross_play": [{"market": name, **tally.summary()} for name, tally in crossed.items()],
        "markets": {
            name: {
                "game": first.market.game,
                "roles": list(first.market.roles),
                "measures": {
                    key: {"label": measure.label, "about": measure.about, "is_rate": measure.is_rate}
                    for key, measure in first.market.measures().items()
                },
            }
            for (_, name), first in (their_firsts | firsts).items()
        },
    }


def _tally(
    records: Iterable[DuelRecord], both_sides: bool = False
) -> tuple[dict[Group, DuelTally], dict[Group, DuelRecord]]:
    tallies, firsts = {}, {}
    for record in records:
        if (group := (record.player, record.market.name)) not in firsts:
            tallies[group], firsts[group] = DuelTally(record.market), record
        tallies[group].add(record, both_sides)
    return tallies, firsts


def _result(first: DuelRecord, tally: DuelTally, held_out: bool | None, humans: bool) -> dict[str, Any]:
    return {
        "player": first.player,
        "market": first.market.name,
        "setup": first.setup,
        "served_by": sorted(tally.served_by),
        "held_out": held_out,
        "humans": humans,
        "episodes": tally.games,
        **tally.counts,
        **flat(_NO_SOLVER | tally.estimates()),
        "by_role": {
            role: {"episodes": count, **flat(tally.estimates(seat))}
            for seat, role in enumerate(first.market.roles)
            if (count := tally.games_in(seat))
        },
    }


def _difference(first: DuelTally, second: DuelTally) -> dict[str, Any]:
    count, reward = first.minus(second)
    return {"episodes": count, **flat({"reward": reward}), "tested": "reward", "p": reward.p}
