"""An evaluation's work, as matches: one player, with or without the guard, over a list of games."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, cast

from haggler.agents.guard.gate import Guard
from haggler.agents.roster import GUARDED, Entrant, Roster, is_api, model_source
from haggler.envs.engine.core import Player
from haggler.envs.engine.game import Record
from haggler.eval.identity import fingerprint, unplayed
from haggler.eval.play.batches import BATCH_SIZE, Draws, play_games
from haggler.eval.play.progress import counted
from haggler.eval.play.records import RecordFile, RecordKey
from haggler.eval.play.suite import Row


@dataclass(frozen=True)
class Match:
    """One player against the market's counterpart, in some rows of a suite."""

    player: str
    guard: Guard | None
    rows: Sequence[Row]

    @property
    def name(self) -> str:
        """What its records are filed under."""
        return self.player + GUARDED if self.guard else self.player

    @property
    def players(self) -> list[str]:
        """The player, and then any other that takes the counterpart's place."""
        return [self.player]

    @property
    def title(self) -> str:
        return f"{self.name} in {self.rows[0].market.name}"

    @property
    def is_scored(self) -> bool:
        """Whether the solver's grades would be true of its games."""
        return True

    @cached_property
    def scenarios(self) -> Sequence[Any]:
        return self.rows[0].scenarios if len(self.rows) == 1 else [game for row in self.rows for game in row.scenarios]

    def record_keys(self) -> list[RecordKey]:
        return [(self.name, game.market.name, game.seed) for game in self.scenarios]

    def fingerprint(self, roster: Roster) -> str:
        """A text that changes when its players would play differently. A guard counts by its rules alone."""
        players = ", ".join(fingerprint(name, roster) for name in self.players)
        if not self.guard:
            return players
        rules = self.guard.rules
        stated = [(key, getattr(rules, key)) for key in sorted(rules.model_fields_set)]
        return f"{players}, guard {hashlib.sha256(repr(stated).encode()).hexdigest()}"

    def planned(self) -> dict[RecordKey, Callable[[], Record]]:
        """For each game, what makes the record that it would have if nobody moved."""

        def record(place: int) -> Record:
            return self.filed(unplayed(self.scenarios[place]))

        return {key: partial(record, place) for place, key in enumerate(self.record_keys())}

    def filed(self, record: Any) -> Record:
        """A record of this match, as it is stored."""
        return cast(Record, record)


class Work(NamedTuple):
    """A file of records, the matches that belong in it, and those of them that are to be played now."""

    records: RecordFile
    matches: Sequence[Match]
    wanted: Sequence[Match]


def play_missing(
    match: Match,
    records: RecordFile,
    entrants: Callable[[list[str]], Sequence[Entrant]],
    counterpart: Player,
    labels: Callable[[str, Row], dict[str, Any]],
) -> None:
    """Plays and stores the games of a match that the file lacks. Its players are made only if there are any."""
    keys, one_by_one = (
        match.record_keys(),
        any(map(is_api, match.players)) and not any(map(model_source, match.players)),
    )
    if not (places := records.missing(keys, 1 if one_by_one else BATCH_SIZE)):
        return
    entrant, *opponents = entrants(match.players)
    missing = Draws(len(places), lambda number: match.scenarios[places[number]])
    by_market = {row.market.name: labels(match.player, row) for row in match.rows}
    other_side = opponents[0].player if opponents else counterpart
    with closing(play_games(match.name, entrant, missing, other_side, match.guard, match.is_scored)) as played:
        for record in counted(played, match.title, len(keys), done=len(keys) - len(places)):
            records.add(match.filed(replace(record, **by_market[record.market.name])))
