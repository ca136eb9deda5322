"""The moves and views of a game in rounds, and its record."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self, cast

from haggler.envs.engine.core import Event, Scenario, State
from haggler.envs.engine.game import Record, validated
from haggler.envs.engine.keys import Facts
from haggler.envs.engine.seeds import derive_seed
from haggler.rewards.outcome import Outcome

if TYPE_CHECKING:
    from haggler.envs.multiparty.rules import Multiparty


class Action(NamedTuple):
    """One move. Only `kind` binds, and only it and `talk` reach the seats that hear it."""

    kind: str  # in the game's own notation, such as "bid 7"; or "unreadable"
    talk: str = ""
    reply: str = ""  # the text that it was read from
    problem: str = ""  # why that text was unreadable


class Round(NamedTuple):
    """Moves that were made at the same time, so that none of their makers saw another's."""

    moves: dict[int, Action]  # by seat
    announcement: str = ""  # what every seat is told afterwards


class Agreement(NamedTuple):
    """One deal. A game may have any number."""

    surpluses: dict[int, float]  # by seat, for each party to it


class PartyView(NamedTuple):
    """All that one seat knows: its own facts, and of each finished round what it heard."""

    market: "Multiparty"
    seat: int
    facts: Facts
    rounds: tuple[Round, ...]
    luck: int = 0
    strategy: str = ""  # the script that a scripted counterpart follows

    def own_turns(self) -> list[tuple["PartyView", Action]]:
        played = ((number, past.moves.get(self.seat)) for number, past in enumerate(self.rounds))
        return [(self._replace(rounds=self.rounds[:number]), move) for number, move in played if move]

    def chance(self, purpose: str | int) -> random.Random:
        """This seat's own random numbers, which are the same whomever it meets."""
        return random.Random(derive_seed(self.luck, purpose))


@dataclass
class _Stored:
    opponents: tuple[str, ...]
    seed: int
    facts: tuple[Facts, ...]
    seat: int
    rounds: tuple[Round, ...]
    ending: str
    outcomes: tuple[Outcome, ...]


class PartyRecord(Record):
    """A finished multiparty game, from the side of `player`, who sat in `seat`."""

    FORMAT = 2
    ALWAYS_STORED = ("setup", "calls", "outage", "axis", "held_out", "failure")

    @property
    def market(self) -> "Multiparty":
        return cast("Multiparty", self.scenario.market)

    @property
    def opponents(self) -> tuple[str, ...]:
        """By seat, and empty in the player's own."""
        return self.scenario.strategies

    @property
    def rounds(self) -> tuple[Round, ...]:
        return rounds_of(self.events)

    @classmethod
    def of(cls, scenario: Scenario, state: State, **labels: Any) -> Self:
        record = super().of(scenario, state, **labels)
        return replace(record, violations=_with_losses(record.violations, record.outcomes))

    @classmethod
    def from_stored(cls, market: "Multiparty", stored: dict[str, Any], labels: dict[str, Any]) -> Self:
        game = validated(_Stored, stored)
        scenario = Scenario(market, game.seed, game.facts, game.seat, game.opponents)
        events = tuple(event for past in game.rounds for event in market.events_of(past))
        causes: list[str | None] = [None] * len(game.outcomes)
        last_moves = game.rounds[-1].moves if game.rounds else {}  # an illegal move ends the game
        for seat, move in last_moves.items():
            if game.outcomes[seat].violated:
                causes[seat] = market.violation(market.view_after(scenario, game.rounds[:-1], seat), move)
        violations = _with_losses(causes, game.outcomes)
        return cls(
            scenario=scenario,
            events=events,
            ending=game.ending,
            violations=violations,
            outcomes=game.outcomes,
            **labels,
        )

    def stored_fields(self) -> dict[str, Any]:
        return {
            "opponents": self.opponents,
            "seed": self.seed,
            "market": self.market.model_dump(mode="json"),
            "facts": self.facts,
            "seat": self.seat,
            "rounds": [
                {"moves": {seat: move._asdict() for seat, move in moves.items()}, "announcement": announcement}
                for moves, announcement in self.rounds
            ],
            "ending": self.ending,
            "outcomes": [
                {key: value for key, value in outcome._asdict().items() if value or key != "may_lose"}
                for outcome in self.outcomes
            ],
            "rewards": self.rewards,
        }


def rounds_of(events: Sequence[Event]) -> tuple[Round, ...]:
    rounds, moves = [], {}
    for event in events:
        moves[event.seat] = event.move
        if not event.sealed:
            rounds.append(Round(moves, event.announcement))
            moves = {}
    return tuple(rounds)


def _with_losses(causes: Sequence[str | None], outcomes: Sequence[Outcome]) -> tuple[str | None, ...]:
    """A seat can also break the rules with no illegal move, by ending up worse than by walking away."""
    pairs = zip(causes, outcomes, strict=True)
    return tuple(cause or ("loss" if outcome.violated else None) for cause, outcome in pairs)
