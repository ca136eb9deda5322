"""Cross-play: one player's duels against another, with each draw played in every seating."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, cast

from haggler.envs.duel.record import DuelRecord
from haggler.envs.engine.game import Record
from haggler.envs.engine.seeds import derive_seed
from haggler.eval.play.batches import Draws
from haggler.eval.play.matches import Match
from haggler.eval.play.records import RecordKey

SEATINGS = tuple(product((0, 1), (0, 1)))  # the player's seat, and the opener's


@dataclass(frozen=True)
class CrossMatch(Match):
    """Two players against each other, on the draws of one row."""

    opponent: str

    @property
    def players(self) -> list[str]:
        return [self.player, self.opponent]

    @property
    def name(self) -> str:
        return " against ".join(self.players)

    @cached_property
    def scenarios(self) -> Sequence[Any]:
        return Draws(len(self.rows[0].scenarios) * len(SEATINGS), self._scenario)

    def record_keys(self) -> list[RecordKey]:
        draws = self.rows[0].scenarios
        return [
            (self.name, draw.market.name, derive_seed(draw.seed, *seating)) for draw in draws for seating in SEATINGS
        ]

    def filed(self, record: Any) -> Record:
        return cast(Record, replace(record.against(self.opponent), player=self.player))

    def _scenario(self, place: int) -> Any:
        draw, seating = divmod(place, len(SEATINGS))
        seat, opener = SEATINGS[seating]
        return self.rows[0].scenarios[draw]._replace(seat=seat, opener=opener).against(self.opponent)


def cross_key(record: DuelRecord) -> RecordKey:
    game = derive_seed(record.seed, record.seat, record.opener)
    return f"{record.player} against {record.opponent}", record.market.name, game
