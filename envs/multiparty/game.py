"""A game of any number of seats, in rounds of sealed moves: pure rules, with no text, model or clock."""

import math

from haggler.configs.errors import InputError
from haggler.envs.engine.core import ROUNDING, Event, Game
from haggler.envs.multiparty.record import PartyRecord
from haggler.envs.multiparty.rules import Action, PartyView, Round
from haggler.envs.multiparty.scenario import PartyScenario
from haggler.rewards.outcome import Outcome
from haggler.rewards.surplus import reward_for

MAX_ROUNDS = 1000


class PartyGame(Game):
    """A move stays sealed until every seat of its round has moved."""

    scenario: PartyScenario

    def __init__(self, scenario: PartyScenario) -> None:
        self.scenario, self.learner = scenario, scenario.seat
        self.rounds: tuple[Round, ...] = ()
        self.violators: set[int] = set()
        self._start_round()

    @property
    def events(self) -> tuple[Event, ...]:
        moves = (pair for past in self.rounds for pair in past.moves.items())
        return tuple(Event(seat, move, self.scenario.hearers(seat, move)) for seat, move in moves)

    def to_move(self) -> tuple[int, ...]:
        return () if self.ending else tuple(seat for seat in self._due if seat not in self._sealed)

    def view(self, seat: int) -> PartyView:
        return self.scenario.view(seat, self.rounds)

    def counterpart_broke_a_rule(self) -> bool:
        return bool(self.violators - {self.learner})

    def outcome(self, seat: int) -> Outcome:
        market, facts = self.scenario.market, self.scenario.facts
        deals = tuple(market.deals(facts, self.rounds)) if self.ending == "finished" else ()
        if self.ending == "violation" and market.MAY_LOSE:  # losses up to then stand
            deals = tuple(market.deals(facts, self.rounds[:-1]))
        market.checked_seats([party for deal in deals for party in deal.surpluses], "deals")
        own, first_best = [deal.surpluses[seat] for deal in deals if seat in deal.surpluses], market.first_best(facts)
        if not math.isfinite(first_best + sum(own)):
            raise InputError(f"{market.game}: first_best and the surpluses of deals must be finite numbers")
        return Outcome(
            surplus=float(sum(own)),
            stake=float(market.stake(seat, facts)),
            deals=len(own),
            # As in every game, ending up worse than by walking away is a violation.
            violated=seat in self.violators or bool(sum(own) < -ROUNDING and not market.MAY_LOSE),
            spoiled=bool(self.violators - {seat}),
            void=self.ending == "void",
            messages=sum(seat in past.moves for past in self.rounds),
            joint_surplus=float(sum(sum(deal.surpluses.values()) for deal in deals)),
            first_best=float(first_best),
            may_lose=market.MAY_LOSE,
        )

    def record(self, player: str = "") -> PartyRecord:
        if not self.ending:
            raise RuntimeError("the game is not over")
        market, seed, facts, seat, strategies = self.scenario
        opponents = tuple(strategy and (self.opponent or strategy) for strategy in strategies)
        outcomes = tuple(map(self.outcome, range(len(facts))))
        results = self.rounds, self.ending, outcomes, tuple(map(reward_for, outcomes))
        return PartyRecord(player, opponents, seed, market, facts, seat, *results, failure=self.failure)

    def _advance(self, seat: int, move: Action) -> None:
        market = self.scenario.market
        if not market.is_well_formed(move.kind) or not market.is_legal(self.view(seat), move.kind):
            self.violators.add(seat)
        self._sealed[seat] = move
        if self.to_move():
            return
        finished = Round(dict(sorted(self._sealed.items())))
        if self.violators:
            self.rounds, self.ending = (*self.rounds, finished), "violation"
            return
        self.rounds += (finished._replace(announcement=market.announcement((*self.rounds, finished))),)
        self._start_round()

    def _start_round(self) -> None:
        market = self.scenario.market
        self._due = market.checked_seats(market.to_move(self.rounds), "to_move")
        self._sealed: dict[int, Action] = {}
        if not self._due:
            self.ending = "finished"
        elif len(self.rounds) == MAX_ROUNDS:
            raise InputError(f"{market.name}: to_move has not ended a game in {MAX_ROUNDS} rounds")
