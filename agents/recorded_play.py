"""Plays games side by side, with or without a guard, and gives their records."""

from collections.abc import Sequence
from dataclasses import replace

from haggler.agents.guard.gate import Guard, Guarded
from haggler.envs.market.game import MarketGame, play_out
from haggler.envs.market.moves import BuyerView, Move, Player, SellerView
from haggler.envs.market.record import Episode, record


def play_recorded(
    games: Sequence[MarketGame], player: Player[SellerView], buyers: Player[BuyerView], guard: Guard | None = None
) -> list[Episode]:
    if not guard:
        play_out(games, player, buyers)
        return [record(game) for game in games]
    seat = _GuardedSeat(games, player, guard)
    play_out(games, seat, buyers)
    return [
        replace(record(game), verdicts=tuple((*verdict, count) for verdict, count in sorted(gate.verdicts.items())))
        for game, gate in seat.gates.items()
    ]


class _Proposal:
    """Stands in for a player that has already answered."""

    move: Move | None = None

    def act(self, views: Sequence[SellerView]) -> list[Move | None]:
        return [self.move]


class _GuardedSeat:
    """The player still answers all games in one batch, but each has a gate of its own, to count its verdicts."""

    def __init__(self, games: Sequence[MarketGame], player: Player[SellerView], guard: Guard) -> None:
        self.player, self.proposal = player, _Proposal()
        self.gates = {game: Guarded(self.proposal, guard) for game in games}

    def act(self, views: Sequence[SellerView]) -> list[Move | None]:
        running, moves = (gate for game, gate in self.gates.items() if not game.ending), []
        for gate, view, proposal in zip(running, views, self.player.act(views), strict=True):
            self.proposal.move = proposal
            moves += gate.act([view])
        return moves
