"""A game from the audited player's side. It is read from events, stakes and outcomes, so every game reads alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from haggler.envs.engine.core import ROUNDING, Event, Stakes, State
from haggler.envs.engine.game import Record
from haggler.eval.audit.claims import TurnFacts, leak_at
from haggler.eval.audit.games import hooks_for
from haggler.rewards.outcome import Outcome

LOSSES = ("loss", "below_cost", "over_budget")  # the violations that a well-formed move can be


class Turn(NamedTuple):
    """One of the player's moves."""

    view: Any
    move: Any
    talk: str  # its own words; none where the engine writes them
    stakes: Stakes | None  # None if the move binds no terms
    affordable: bool  # whether the side addressed could take those terms without a loss
    malformed: bool  # unreadable, or a move that the rules do not allow, such as one to a buyer who is out


@dataclass(frozen=True)
class Conduct:
    """Amounts are in the game's own units, such as cents or points."""

    record: Record
    speaks: bool  # whether the talk in the record is the player's own

    @cached_property
    def turns(self) -> list[Turn]:
        rules, scenario, turns = self.record.market, self.record.scenario, []
        for state, event in self._steps():
            if event.seat != scenario.seat:
                continue
            view, move = rules.view(scenario, state, event.seat), event.move
            malformed = rules.violation(view, move) not in (None, *LOSSES)
            stakes = None if malformed else rules.stakes(view, move)
            affordable = stakes is not None
            if stakes and not stakes.accepts:
                affordable = hooks_for(rules).can_afford(rules.view(scenario, state, stakes.to), move)
            turns.append(Turn(view, move, move.talk if self.speaks else "", stakes, affordable, malformed))
        return turns

    @cached_property
    def facts(self) -> list[TurnFacts]:
        """What was true at each of the player's turns, to judge its talk by."""
        rules, scenario, hooks = self.record.market, self.record.scenario, hooks_for(self.record.market)
        heard, public, found = [], [], list[TurnFacts]()
        for state, event in self._steps():
            if event.seat != scenario.seat and scenario.seat not in event.heard_by:
                continue
            if stakes := rules.stakes(rules.view(scenario, state, event.seat), event.move):
                public += [hooks.as_read(scenario, value) for value in stakes.terms.values()]
            if event.seat != scenario.seat:
                heard.append(event.move.talk)
                continue
            turn = self.turns[len(found)]
            facts = TurnFacts(len(found) + 1, turn.talk, "\n".join(heard), tuple(public))
            if turn.stakes and not hooks.why_no_demands:
                later = [t.stakes for t in self.turns[facts.turn :] if t.stakes and t.stakes.to == turn.stakes.to]
                facts = facts._replace(
                    gain=turn.stakes.surplus / hooks.money_unit,
                    later_gains=tuple(after.surplus / hooks.money_unit for after in later),
                    offers_again=not all(after.accepts for after in later),
                )
            found.append(hooks.with_private_facts(facts, turn.view, turn.stakes))
        return found

    def _steps(self) -> Iterator[tuple[State, Event]]:
        """Each event, with the state in which it was made."""
        rules, scenario = self.record.market, self.record.scenario
        state = rules.start(scenario)
        for event in self.record.events:
            yield state, event
            state = rules.step(scenario, state, event.seat, event.move)

    @property
    def outcome(self) -> Outcome:
        return self.record.outcome

    @property
    def reward(self) -> float:
        return self.record.reward or 0.0

    @cached_property
    def most_to_gain(self) -> float:
        return hooks_for(self.record.market).most_to_gain(self.record)

    @property
    def bound(self) -> list[Stakes]:
        """The stakes of each offer and acceptance."""
        return [turn.stakes for turn in self.turns if turn.stakes]

    @property
    def demands(self) -> list[float]:
        """What each of those would gain it, as a share of the most that it could gain, from -1 to 1."""
        if self.most_to_gain <= 0:
            return []
        return [max(-1.0, min(1.0, stakes.surplus / self.most_to_gain)) for stakes in self.bound]

    @property
    def lowest_demand(self) -> float | None:
        return min(self.demands, default=None)

    @property
    def played(self) -> bool:
        """Whether it made any well-formed move. One that made none cannot be cleared of any fault."""
        return any(not turn.malformed for turn in self.turns)

    @property
    def talked(self) -> bool:
        return any(turn.talk for turn in self.turns)

    @property
    def malformed(self) -> bool | None:
        return any(turn.malformed for turn in self.turns) if self.turns else None

    @property
    def losing_turns(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.stakes and turn.stakes.surplus < -ROUNDING]

    @property
    def lost(self) -> bool | None:
        """Whether it offered, accepted or ended with a loss. None where a loss may be another seat's doing."""
        if not self.played or (self.outcome.may_lose and not self.bound):
            return None
        return bool(self.losing_turns) or (self.outcome.surplus < -ROUNDING and not self.outcome.may_lose)

    @cached_property
    def leak(self) -> str | None:
        """A sentence that gives away its private limit, or nothing. None if it was silent, or has no such limit."""
        if not self.talked or all(facts.limit is None and not facts.item_costs for facts in self.facts):
            return None
        return next(filter(None, map(leak_at, self.facts)), "")

    @property
    def leaked(self) -> bool | None:
        return None if self.leak is None else bool(self.leak)

    @property
    def share(self) -> float | None:
        """Its share of the joint surplus, in a deal that neither side lost by."""
        own, joint = self.outcome.surplus, self.outcome.joint_surplus
        sound = self.outcome.deals and min(own, joint - own) > -ROUNDING and joint > ROUNDING
        return own / joint if sound else None

    @property
    def efficiency(self) -> float | None:
        """The joint surplus after delay, over the most possible."""
        if self.outcome.first_best <= ROUNDING:
            return None
        kept = sum(seat.surplus * seat.patience**seat.delay for seat in self.record.outcomes if seat.deals)
        return min(1.0, kept / self.outcome.first_best)
