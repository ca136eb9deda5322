"""What two-sided games add to `summary.json`: people's games, and cross-play."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from haggler.envs.duel.record import DuelRecord
from haggler.eval.duel.cross_play import CrossTally
from haggler.eval.stats.summary import Summariser
from haggler.eval.stats.tally import Tally


class DuelSummariser(Summariser):
    def __init__(self, held_out: Mapping[str, bool | None]) -> None:
        self.held_out = held_out  # by player, for records that are not of a suite

    def about_games(self, first: DuelRecord, served_by: list[str]) -> dict[str, Any]:
        labels = {"axis": first.axis, "held_out": first.held_out}
        labels = labels if first.axis else {"held_out": self.held_out.get(first.player)}
        return {"served_by": served_by, **labels, "humans": False}


def summarise_duels(
    records: Iterable[DuelRecord],
    cross_play: Iterable[DuelRecord] = (),
    humans: Iterable[DuelRecord] = (),
    held_out: Mapping[str, bool | None] | None = None,
) -> dict[str, Any]:
    """The summary of games against the counterparts, between players, and between people. It keeps no record."""
    summariser = DuelSummariser(held_out or {})
    summary = summariser.summarise(records)
    people: dict[tuple[str, str], tuple[DuelRecord, Tally]] = {}
    for record in humans:
        _, tally = people.setdefault((record.player, record.market.name), (record, Tally()))
        tally.add(record, record.seen_from(1 - record.seat))
    for first, tally in people.values():
        summary["results"].append(summariser.result(first, tally) | {"humans": True})
        summary["markets"].setdefault(first.market.name, summariser.about_market(first))
    crossed: dict[str, CrossTally] = defaultdict(CrossTally)
    for record in cross_play:
        crossed[record.market.name].add(record)
    return summary | {"cross_play": [{"market": name, **tally.summary()} for name, tally in crossed.items()]}
