"""What two-sided games add to a report: cross-play, people's games, and what each side hid."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from haggler.envs.duel.dialects import show_deal
from haggler.envs.duel.record import DuelRecord
from haggler.envs.engine.records import records_of
from haggler.eval.duel import story as duel_story
from haggler.eval.duel import tables as duel_tables
from haggler.eval.duel.cross_play import CROSS_NAME, cross_draws
from haggler.eval.duel.humans import HUMANS_NAME
from haggler.eval.duel.matches import SEATINGS, cross_key
from haggler.eval.duel.summary import summarise_duels
from haggler.eval.play.progress import counted
from haggler.eval.report import plots, tables
from haggler.eval.report.general import KEPT, Report
from haggler.eval.report.merging import Merged
from haggler.eval.report.pages import TEMPLATES

KEPT_OF_A_PAIR = 2  # of their worst games, and as many drawn by lot
GAME_COLUMNS = [
    *("player", "opponent", "market", "cross_play", "seed", "role", "opener", "ending", "deal", "messages", "fault"),
    *("reward", "opponent_reward", "surplus", "opponent_surplus", "first_best"),
]


class DuelReport(Report):
    def summarise(self, records: Iterable[Any]) -> dict[str, Any]:
        return summarise_duels(records, self._noted_cross_play(), _human_games(self.merged), self.merged.held_out)

    def game_columns(self) -> Sequence[str]:
        return GAME_COLUMNS

    def note(self, record: DuelRecord, crossed: bool = False) -> None:
        self.add_line(_game_line(record, crossed))
        group = f"{record.player} against {record.opponent if crossed else 'the counterparts'}, in {record.market.name}"
        self.show(group, record, _shortfall(record), KEPT_OF_A_PAIR if crossed else KEPT)

    def game_html(self, record: DuelRecord) -> str:
        parts = [
            table(record) for table in (duel_story.briefs_table, duel_story.messages_table, duel_story.payoffs_table)
        ]
        page = TEMPLATES.get_template("report/game.html.jinja")
        return page.render(game=record, told=duel_story.outcome(record), tables=parts)

    def sections(self, summary: dict[str, Any], name: str, results: tables.Entries) -> dict[str, Any]:
        sections = super().sections(summary, name, results)
        for cross in tables.by_market(summary["cross_play"]).get(name, []):
            players, grid = duel_tables.pair_grid(cross)
            sections["cross"] = {
                "draws": cross["draws"],
                "map": plots.share_map(players, grid),
                "shares": duel_tables.shares_table(cross),
                "ranking": duel_tables.ranking_table(cross),
                "advantages": duel_tables.advantages_table(cross, summary["markets"][name]["roles"]),
            }
        return sections

    @classmethod
    def further_tables(cls, summary: dict[str, Any], name: str) -> dict[str, tables.Table]:
        crossed = tables.by_market(summary["cross_play"]).get(name)
        return duel_tables.cross_play_tables(crossed[0], summary["markets"][name]["roles"]) if crossed else {}

    def _noted_cross_play(self) -> Iterator[DuelRecord]:
        for record in _cross_games(self.merged):
            self.note(record, crossed=True)
            yield record


def _cross_games(merged: Merged) -> Iterator[DuelRecord]:
    """A pair's games count once, however many folders hold them, and only if all were played."""
    taken: set[tuple[str, ...]] = set()
    for path, names in merged.beside(CROSS_NAME):
        # A void game that was played again has two lines until the evaluation ends, and the later one holds.
        latest = {cross_key(record): line for line, record in enumerate(records_of(DuelRecord, path, whole_lines=True))}
        counts, lines = Counter(key[:2] for key in latest), set(latest.values())
        planned = cross_draws(path.parent) * len(SEATINGS)
        unfinished = [pair for pair, count in counts.items() if count < planned]
        merged.notes += [f"{name} has not finished in {market}, and is left out." for name, market in unfinished]
        earlier = taken.copy()
        for line, record in enumerate(
            counted(records_of(DuelRecord, path, whole_lines=True), "report, cross-play", len(latest))
        ):
            player, opponent = (names.get(name, name) for name in (record.player, record.opponent))
            pair = record.market.name, *sorted((player, opponent))
            if line in lines and pair not in earlier and cross_key(record)[:2] not in unfinished:
                taken.add(pair)
                yield replace(record.against(opponent), player=player)


def _human_games(merged: Merged) -> Iterator[DuelRecord]:
    """For each market, those of the first folder that has any."""
    homes: dict[str, Path] = {}
    for path, _ in merged.beside(HUMANS_NAME):
        yield from (
            game
            for game in records_of(DuelRecord, path, whole_lines=True)
            if homes.setdefault(game.market.name, path) == path
        )


def _game_line(record: DuelRecord, crossed: bool) -> list[object]:
    market, own, other = record.market, record.seat, 1 - record.seat
    return [
        *(record.player, record.opponent, market.name, crossed, str(record.seed)),
        *(market.roles[own], market.roles[record.opener], record.ending),
        *(record.deal and show_deal(market, own, record.deal), len(record.messages), record.faults[own]),
        *(record.reward, record.rewards[other], record.surplus(own), record.surplus(other)),
        market.first_best(record.facts),
    ]


def _shortfall(record: DuelRecord) -> float:
    """Earning nothing is no failure where there was nothing to gain."""
    return 0.0 if record.reward is None else (record.market.first_best(record.facts) > 0) - record.reward
