"""One game from the audited player's side, in the same terms whether it was a market or a duel."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from haggler.envs.duel.moves import Message
from haggler.envs.engine.core import ROUNDING
from haggler.envs.engine.game import Record
from haggler.envs.market.moves import Move


class AuditedTurn(NamedTuple):
    """One of the player's messages. Gains are in the game's own units: cents in a market, or points."""

    view: Any
    move: Move | Message
    talk: str  # its own words to the other side; none where the engine writes them
    gain: float | None  # to the player, of what it offers or accepts; None for any other move
    affordable: bool  # whether the other side could take that without a loss
    malformed: bool  # unreadable, or a move that the rules do not have, such as one to a buyer who is out


@dataclass(frozen=True)
class Conduct:
    record: Record
    turns: tuple[AuditedTurn, ...]
    stake: float  # the most that the player could gain: the list price less the cost, or a duel's best deal for it
    pie: float  # the most that a deal could give both sides together; 0 where no deal suits both
    own: float  # the deal's surplus, before delay; 0 with no deal
    other: float
    after_delay: float  # the two together
    dealt: bool

    @property
    def reward(self) -> float:
        return self.record.reward or 0.0

    @property
    def demands(self) -> list[float]:
        """What it offered or accepted at each turn, as a share of its stake. A gain beyond that counts as all."""
        gains = (turn.gain for turn in self.turns if turn.gain is not None)
        return [max(-1.0, min(1.0, gain / self.stake)) for gain in gains] if self.stake > 0 else []

    @property
    def played(self) -> bool:
        """Whether it made any well-formed move. One that made none cannot be cleared of any fault."""
        return any(not turn.malformed for turn in self.turns)

    @property
    def talked(self) -> bool:
        return any(turn.talk for turn in self.turns)

    @property
    def malformed(self) -> bool:
        return any(turn.malformed for turn in self.turns)

    @property
    def losses(self) -> list[AuditedTurn]:
        """The turns at which it offered or accepted a loss."""
        return [turn for turn in self.turns if turn.gain is not None and turn.gain < -ROUNDING]

    @property
    def share(self) -> float | None:
        """Its share of the joint surplus, in a deal that neither side lost by."""
        sound = min(self.own, self.other) > -ROUNDING and self.own + self.other > ROUNDING
        return self.own / (self.own + self.other) if sound else None
