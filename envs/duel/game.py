"""A duel as a game: pure rules, with no text, model or clock."""

from functools import cached_property

from haggler.envs.duel.faults import DuelEnding, Fault, fault
from haggler.envs.duel.record import DuelRecord
from haggler.envs.duel.rules import Deal, DuelView, Message, patience
from haggler.envs.duel.scenario import DuelScenario
from haggler.envs.engine.core import Event, Failure, Game
from haggler.rewards.outcome import Outcome
from haggler.rewards.surplus import reward_for


class DuelGame(Game):
    """Two sides in turn offer a deal, accept the other's, or quit."""

    scenario: DuelScenario
    ending: DuelEnding | None

    def __init__(self, scenario: DuelScenario) -> None:
        self.scenario, self.learner = scenario, scenario.seat
        self.messages: tuple[Message, ...] = ()
        self.faults: list[Fault | None] = [None, None]  # each seat's first
        self.deal: Deal | None = None

    @property
    def learner_to_move(self) -> bool:
        return self.scenario.seat_at(len(self.messages)) == self.scenario.seat

    @property
    def events(self) -> tuple[Event, ...]:
        seats = map(self.scenario.seat_at, range(len(self.messages)))
        return tuple(Event(seat, message, (1 - seat,)) for seat, message in zip(seats, self.messages, strict=True))

    def to_move(self) -> tuple[int, ...]:
        return () if self.ending else (self.scenario.seat_at(len(self.messages)),)

    def view(self, seat: int | None = None) -> DuelView:
        if seat not in (None, self.scenario.seat_at(len(self.messages))):
            raise RuntimeError(f"seat {seat} is not to move")
        return self.scenario.view(self.messages)

    def play(self, message: Message | Failure | None) -> None:
        """Applies a message for the side whose turn it is."""
        self.apply(self.scenario.seat_at(len(self.messages)), message)

    def _advance(self, seat: int, move: Message) -> None:
        market = self.scenario.market
        view = DuelView(market, seat, self.scenario.facts[seat], self.messages)  # not the one that a player has held
        broken = fault(view, move)
        self.messages += (move,)
        self.faults[seat] = self.faults[seat] or broken
        if move.kind == "accept" and broken in (None, "loss"):
            self.ending, self.deal = "deal", view.standing
        elif broken and (broken != "loss" or market.loss_ends_game):
            self.ending = "violation"
        elif move.kind == "quit":
            self.ending = "quit"
        elif len(self.messages) == market.turns:
            self.ending = "no_turns"

    def counterpart_broke_a_rule(self) -> bool:
        return self.faults[1 - self.learner] is not None

    def outcome(self, seat: int) -> Outcome:
        if not self.ending:
            raise RuntimeError("the game is not over")
        facts, deal = self.scenario.facts, self.deal
        surpluses, first_best = self._gains
        return Outcome(
            surplus=surpluses[seat],
            stake=first_best,
            deals=int(deal is not None),
            patience=patience(facts[seat]),
            delay=len(self.messages) - 2,
            violated=self.faults[seat] is not None,
            spoiled=self.faults[1 - seat] is not None,
            void=self.ending == "void",
            messages=len(self.messages[(seat - self.scenario.opener) % 2 :: 2]),
            joint_surplus=sum(surpluses),
            first_best=first_best,
        )

    def reward(self, seat: int) -> float | None:
        """That side's reward; None while the game runs, and for a void one."""
        return reward_for(self.outcome(seat)) if self.ending else None

    def record(self, player: str = "") -> DuelRecord:
        if not self.ending:
            raise RuntimeError("the game is not over")
        market, seed, facts, seat, opener, strategy = self.scenario
        draws, play = (seed, market, facts, seat, opener), (self.messages, self.ending, self.deal)
        faults, rewards = (self.faults[0], self.faults[1]), (self.reward(0), self.reward(1))
        return DuelRecord(player, self.opponent or strategy, *draws, *play, faults, rewards, failure=self.failure)

    @cached_property
    def _gains(self) -> tuple[list[float], float]:
        """Each side's surplus from the finished game, and the first best."""
        market, facts, deal = self.scenario.market, self.scenario.facts, self.deal
        surpluses = [0.0 if deal is None else market.surplus(side, facts[side], deal) for side in (0, 1)]
        return surpluses, market.first_best(facts)
