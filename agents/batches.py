"""Plays one batch of games side by side, with or without a guard, and gives their records."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from haggler.agents.guard.gate import Guard, Guarded, approve_all
from haggler.envs.engine.core import Player
from haggler.envs.engine.game import Game, Record
from haggler.envs.engine.turns import Agent, Ask, answers_of, play_out


def play_batch(
    games: Sequence[Game], player: Player, counterpart: Player, guard: Guard | None = None, name: str = ""
) -> list[Record]:
    """The records of these games, with `player` in the learner's seat under that name."""
    learner = GuardedSeats(player, guard) if guard else player
    play_out(games, learner, counterpart)
    records = [game.record(name) for game in games]
    for side in (learner, counterpart):
        if isinstance(side, Agent):
            records = [side.annotated(record, place) for place, record in enumerate(records)]
    return records


class GuardedSeats(Agent):
    """A player behind a guard. It still answers all games in one batch, and each game counts its own verdicts."""

    def __init__(self, player: Player, guard: Guard) -> None:
        self.player, self.guard = player, guard
        self.gates: dict[int, Guarded] = defaultdict(lambda: Guarded(player, guard, approve_all))

    def answer(self, asks: Sequence[Ask]) -> list[Any]:
        self.gates[asks[0].game].check_fit([ask.view for ask in asks])
        proposals = zip(asks, answers_of(self.player, asks), strict=True)
        return [self.gates[ask.game].checked(ask.view, proposal) for ask, proposal in proposals]

    def annotated(self, record: Record, game: int) -> Record:
        if isinstance(self.player, Agent):
            record = self.player.annotated(record, game)
        gate = self.gates[game]
        verdicts = tuple((*verdict, count) for verdict, count in sorted(gate.verdicts.items()))
        return replace(record, verdicts=verdicts, vetoes=tuple(gate.vetoes))
