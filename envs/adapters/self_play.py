"""Self-play: the learner takes both seats of a two-sided game."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from haggler.configs.errors import InputError
from haggler.envs.adapters.seat import LearnerSeat, Step
from haggler.envs.catalog.load import CatalogSource
from haggler.envs.catalog.products import Split
from haggler.envs.duel.game import DuelGame
from haggler.envs.duel.rules import DuelRules
from haggler.envs.engine.mix import MixSource

SELF = "self"  # the counterpart's name
_WAITING = Step("", 0.0, False, False, {})


class Side(NamedTuple):
    game: DuelGame
    seat: int


class BothSeats(LearnerSeat):
    """Each pair of places in a vector environment is one game. A side has a `view` only when its move is due."""

    def __init__(self, market: MixSource, catalog: CatalogSource, split: Split) -> None:
        super().__init__(market, catalog, split, None)
        if not isinstance(self.market, DuelRules):
            raise InputError(
                f"counterpart: {SELF} is for two-sided games, and {self.market.name!r} is {self.market.KIND}"
            )

    def start(self, seeds: Sequence[int], product_seeds: Sequence[int] | None = None) -> tuple[list[Any], list[Step]]:
        games = cast(list[DuelGame], self.new_games(seeds[::2], product_seeds and product_seeds[::2]))
        for game in games:
            game.opponent = SELF
        sides = [Side(game, seat) for game in games for seat in (0, 1)]
        return sides, [self.briefed(self._side_step(side), side.game) for side in sides]

    def reply(self, games: Sequence[Any], replies: Sequence[str]) -> list[Step]:
        due = [(side, reply) for side, reply in zip(games, replies, strict=True) if side.seat in side.game.to_move()]
        for (game, seat), reply in due:
            game.apply(seat, self.speech(game).dialect.read(reply, game.view(seat)))
        return [self._side_step(side) for side in games]

    def _side_step(self, side: Side) -> Step:
        game, seat = side
        if not game.ending:
            return self.turn_of(game, seat) if seat in game.to_move() else _WAITING
        record, outcome = game.record(SELF), game.outcome(seat)
        record = record if seat == record.seat else record.from_other_side()
        # A side that broke a rule has its own penalty. The game says nothing about the other, which is left out.
        void = outcome.spoiled and not outcome.violated
        return Step(
            "Game over.", record.reward or 0.0, not void, void, {"void": void, "record": record, "outcome": outcome}
        )
