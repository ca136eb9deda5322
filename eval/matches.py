"""An evaluation's work, as matches: one player over one row of games, with or without a guard or an opponent."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

from haggler.agents.guard.gate import Guard
from haggler.agents.roster import GUARDED, Entrant, Roster, is_api, model_source
from haggler.envs.duel.rules import Duel
from haggler.envs.engine.core import Player, Scenario
from haggler.envs.engine.game import Record
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.scenario import draw_scenario
from haggler.eval.cross_play import SEATINGS
from haggler.eval.identity import fingerprint, guard_fingerprint, sources, unplayed
from haggler.eval.playing import BATCH_SIZE, Draws, counted, play_games
from haggler.eval.store import Planned, RecordFile, RecordKey
from haggler.eval.suite import Row


@dataclass(frozen=True)
class Match:
    """A player in the learner's seat. The other seats go to `opponent`, or else to the market's counterpart."""

    player: str
    row: Row
    guard: Guard | None = None
    opponent: str = ""
    # Keys of the market that its records change, where the games are not what the player was told.
    stored_as: Mapping[str, Any] = field(default_factory=dict)

    @property
    def players(self) -> list[str]:
        return [self.player, self.opponent] if self.opponent else [self.player]

    @property
    def name(self) -> str:
        """What its records are filed under."""
        return " against ".join(self.players) + (GUARDED if self.guard else "")

    @property
    def market_name(self) -> str:
        return str(self.stored_as.get("name", self.row.market.name))

    @property
    def title(self) -> str:
        return f"{self.name} in {self.market_name}"

    @property
    def is_graded(self) -> bool:
        """Whether the solver's grades would be true of its games. They are for the buyers that the market states."""
        return not (self.opponent or self.stored_as)

    def record_keys(self) -> list[RecordKey]:
        name, market, games = self.name, self.market_name, self.row.scenarios
        if self.opponent:
            return [(name, market, derive_seed(game.seed, game.seat, game.opener)) for game in games]
        return [(name, market, game.seed) for game in games]

    def fingerprint(self, roster: Roster) -> str:
        """A text that changes when its players would play differently."""
        text = ", ".join(fingerprint(name, roster) for name in self.players) + guard_fingerprint(self.guard)
        if self.guard and not isinstance(roster.market, Duel):
            floors = [(product.sku, product.floor) for product in roster.catalog if product.floor]
            text += f", floors {derive_seed(repr(floors))}" if floors else ""
        return text + sources(self.players)

    def planned(self) -> Planned:
        def record(place: int) -> Record:
            return self.filed(unplayed(self.row.scenarios[place]))

        return {key: partial(record, place) for place, key in enumerate(self.record_keys())}

    def filed(self, record: Record) -> Record:
        """A record of this match, as it is stored."""
        if self.opponent:
            return replace(record.against(self.opponent), player=self.player)
        return record.with_market(record.market.model_copy(update=self.stored_as)) if self.stored_as else record


class Work(NamedTuple):
    """A file of records, the matches that belong in it, and those of them that are to be played now."""

    records: RecordFile
    matches: Sequence[Match]
    wanted: Sequence[Match]


def in_every_seating(row: Row) -> Row:
    """Each draw of a two-sided game four times: in both roles, and both speaking orders."""

    def seated(place: int) -> Scenario:
        draw, seating = divmod(place, len(SEATINGS))
        seat, opener = SEATINGS[seating]
        scenario: Scenario = row.scenarios[draw]
        return scenario.seated(seat)._replace(opener=opener)

    return row._replace(scenarios=Draws(len(row.scenarios) * len(SEATINGS), seated))


def with_buyers_luck(row: Row) -> Row:
    """The market's games with the luck that an opponent in the buyers' seats would draw as their `counterpart`."""
    games = [draw_scenario(row.market, row.products, game.seed, with_luck=True) for game in row.scenarios]
    return row._replace(scenarios=games)


def play_missing(
    match: Match,
    records: RecordFile,
    entrants: Callable[[Match], Sequence[Entrant]],
    counterpart: Player,
    labels_of: Callable[[str, Row], dict[str, Any]],
) -> None:
    """Plays and stores the games of a match that the file lacks. Its players are made only if there are any."""
    keys = match.record_keys()
    one_by_one = any(map(is_api, match.players)) and not any(map(model_source, match.players))
    if not (places := records.missing(keys, 1 if one_by_one else BATCH_SIZE)):
        return
    entrant, *opponents = entrants(match)
    missing = Draws(len(places), lambda number: match.row.scenarios[places[number]])
    labels = labels_of(match.player, match.row)
    other_side = opponents[0].player if opponents else counterpart
    with closing(play_games(match.name, entrant, missing, other_side, match.guard, match.is_graded)) as played:
        for record in counted(played, match.title, len(keys), done=len(keys) - len(places)):
            records.add(match.filed(replace(record, **labels)))
