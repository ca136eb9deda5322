"""An evaluation's work, as runs: one player, with or without the guard, over a list of games."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from haggler.agents.guard.gate import Guard
from haggler.agents.players import Roster, Seller, is_api, model_source
from haggler.envs.market.moves import BuyerView, Player
from haggler.envs.market.rules import Market
from haggler.eval.market.business.games import SHIFTS, case_name, in_sample, shifted
from haggler.eval.play.batches import BATCH_SIZE, play_games
from haggler.eval.play.held_out import is_held_out
from haggler.eval.play.lineup import stamp, training_record
from haggler.eval.play.progress import counted
from haggler.eval.play.records import Key, Records
from haggler.eval.play.suite import Row
from haggler.eval.report.tables import GUARDED


class Run(NamedTuple):
    player: str
    guard: Guard | None
    rows: Sequence[Row]
    shift: int | None = None  # in a game for the business view: of the counterparts' limits, in percent

    @property
    def name(self) -> str:
        return self.player + GUARDED * bool(self.guard)

    @property
    def free(self) -> bool:
        """Whether it calls no model, in either seat."""
        return not (is_api(self.player) or model_source(self.player) or self.rows[0].market.buyer_models)

    def stamp(self, roster: Roster) -> str:
        """A guard counts by its rules, so a new comment or file name is no change."""
        if not self.guard:
            return stamp(self.player, roster)
        rules = self.guard.rules
        stated = [(key, getattr(rules, key)) for key in sorted(rules.model_fields_set)]
        return f"{stamp(self.player, roster)}, guard {hashlib.sha256(repr(stated).encode()).hexdigest()}"

    def record_keys(self) -> list[Key]:
        return [(self.name, self._name_of(row.market), game.seed) for row in self.rows for game in row.scenarios]

    def play_missing(self, make: Callable[[], Seller], buyers: Player[BuyerView], records: Records) -> None:
        games = [game for row in self.rows for game in row.scenarios]
        places = records.missing(self.record_keys(), 1 if is_api(self.player) else BATCH_SIZE)
        missing = [shifted(games[place], self.shift or 0) for place in places]
        if not missing:
            return
        stages = training_record(self.player)
        labels = {row.market.name: (row.axis, is_held_out(row.axis, row.scenarios, stages)) for row in self.rows}
        title = self.name if self.shift is None else f"{self.name} in {self._name_of(games[0].market)}"
        # The solver's grades are for the budgets that it assumes.
        with closing(play_games(self.name, make(), missing, buyers, self.guard, self.shift is None)) as episodes:
            for episode in counted(episodes, title, len(games), done=len(games) - len(missing)):
                axis, held_out = labels[episode.market.name]
                market = episode.market
                if self.shift is not None:
                    market = market.model_copy(update={"name": self._name_of(market)})
                records.add(replace(episode, market=market, axis=axis, held_out=held_out))

    def _name_of(self, market: Market) -> str:
        return market.name if self.shift is None else case_name(market, self.shift)


def scored_runs(rows: dict[str, list[Row]], guard: Guard | None) -> list[Run]:
    return [Run(player, gate, theirs) for player, theirs in rows.items() for gate in [None, guard][: 1 + bool(guard)]]


def business_runs(rows: dict[str, list[Row]], guard: Guard | None, fixed_percent: int) -> list[Run]:
    """In the first market alone. The report replays the simple rules itself, unless models would have to answer."""
    axis, games = next(iter(rows.values()))[0]
    market, row = games[0].market, Row(axis, [game for game in games if in_sample(game.seed, len(games))])
    runs = [run for run in scored_runs(rows, guard) if run.rows[0].market.name == market.name]
    cases = [(run.player, run.guard, shift) for run in runs for shift in SHIFTS if shift]
    if market.models_decide:
        cases += [(f"fixed:{percent}", None, shift) for percent in (100, fixed_percent) for shift in SHIFTS]
    return [Run(player, gate, [row], shift) for player, gate, shift in dict.fromkeys(cases)]
