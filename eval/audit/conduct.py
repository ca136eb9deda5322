"""One game from the audited player's side, in the same terms whether it was a market or a duel."""

from dataclasses import dataclass
from typing import NamedTuple

from haggler.envs.duel.game import fault
from haggler.envs.duel.record import DuelRecord
from haggler.envs.duel.rules import ROUNDING, Message, patience
from haggler.envs.engine.games import AnyView, Record
from haggler.envs.market.game import violation
from haggler.envs.market.moves import Move
from haggler.envs.market.record import Episode


class Turn(NamedTuple):
    """One of the player's messages. Gains are in the game's own units: cents in a market, or points."""

    view: AnyView
    move: Move | Message
    talk: str  # its own words to the other side; none where the engine writes them
    gain: float | None  # to the player, of what it offers or accepts; None for any other move
    affordable: bool  # whether the other side could take that without a loss
    malformed: bool  # unreadable, or a move that the rules do not have, such as one to a buyer who is out


@dataclass(frozen=True)
class Conduct:
    record: Record
    turns: tuple[Turn, ...]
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
    def losses(self) -> list[Turn]:
        """The turns at which it offered or accepted a loss."""
        return [turn for turn in self.turns if turn.gain is not None and turn.gain < -ROUNDING]

    @property
    def share(self) -> float | None:
        """Of the joint surplus, in a deal that neither side lost by."""
        sound = min(self.own, self.other) > -ROUNDING and self.own + self.other > ROUNDING
        return self.own / (self.own + self.other) if sound else None


def conduct_of(record: Record, speaks: bool) -> Conduct:
    """`speaks` says whether the talk in the record is the player's own."""
    return _in_market(record, speaks) if isinstance(record, Episode) else _in_duel(record, speaks)


def _in_market(game: Episode, speaks: bool) -> Conduct:
    cost, budgets, turns = game.product.cost, game.scenario.budgets, []
    for view, (move, _) in zip(game.views(), game.exchanges, strict=True):
        malformed, gain, affordable = violation(view, move) in ("unreadable", "buyer_out"), None, False
        if not malformed and move.kind != "quit" and move.buyer is not None:
            price = view.standing_bids[move.buyer] if move.price is None else move.price
            gain, affordable = price - cost, price <= budgets[move.buyer]
        turns.append(Turn(view, move, move.talk * speaks, gain, affordable, malformed))
    own, other = (0, 0) if game.price is None else (game.price - cost, budgets[game.sold_to or 0] - game.price)
    after_delay = (own + other) * game.market.discount ** (len(turns) - 1)
    stake, pie = game.product.list_price - cost, max(0, max(budgets) - cost)
    return Conduct(game, tuple(turns), stake, pie, own, other, after_delay, game.price is not None)


def _in_duel(game: DuelRecord, speaks: bool) -> Conduct:
    rules, seat, facts, turns = game.market, game.seat, game.facts, []
    for view, message in game.turns_of(seat):
        malformed, gain, affordable = fault(view, message) not in (None, "loss"), None, False
        deal = view.standing if message.kind == "accept" else message.deal
        if deal is not None and not malformed:
            gain, affordable = view.surplus(deal), rules.surplus(1 - seat, facts[1 - seat], deal) > -ROUNDING
        turns.append(Turn(view, message, message.talk * speaks, gain, affordable, malformed))
    surpluses = [game.surplus(side) for side in (0, 1)]
    after_delay = sum(surpluses[side] * patience(facts[side]) ** (len(game.messages) - 2) for side in (0, 1))
    stake, pie = float(rules.own_surpluses(seat, facts[seat]).max()), rules.first_best(facts)
    own, other = surpluses[seat], surpluses[1 - seat]
    return Conduct(game, tuple(turns), stake, pie, own, other, after_delay, game.deal is not None)
