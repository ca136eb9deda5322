"""A game in play, and its record. One of each serves every kind of rules."""

import json
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, fields, is_dataclass, replace
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from pydantic import TypeAdapter

from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Event, Failure, Rules, Scenario, State
from haggler.envs.engine.tagged import count_forgiven
from haggler.rewards.outcome import Outcome
from haggler.rewards.surplus import reward_for

Shape = TypeVar("Shape")


class Game:
    """One game in play. Seats are numbers, in the order of its rules' `seats`. `copy.copy` branches it."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.market, self.learner = scenario, scenario.market, scenario.seat
        self.state = self.market.start(scenario)
        # Looking a method up on a pydantic model is slow, and these two are called at every move.
        self._step, self._view = self.market.step, self.market.view
        self.opponent = ""  # who plays the other seats, if not the counterparts that the scenario drew
        self.failed_seat: int | None = None

    def __copy__(self) -> Self:
        """Searches branch at every move, and the default copy is several times slower."""
        branch = object.__new__(type(self))
        vars(branch).update(vars(self))
        return branch

    @property
    def ending(self) -> str | None:
        return self.state.ending

    @property
    def events(self) -> tuple[Event, ...]:
        return self.state.events

    def to_move(self) -> tuple[int, ...]:
        return self.state.due

    def view(self, seat: int) -> Any:
        return self._view(self.scenario, self.state, seat)

    def outcome(self, seat: int) -> Outcome:
        return self.market.outcomes(self.scenario, self._final_state())[seat]

    def apply(self, seat: int, move: Any) -> None:
        """Plays a move, or a `Failure`, for a seat that is to move."""
        if seat not in self.state.due:
            raise RuntimeError("the game is over" if self.ending else f"seat {seat} is not to move")
        if move is None or type(move) is Failure:
            self.failed_seat = seat if len(self.state.due) > 1 else None
            self.void(move or Failure.NO_ANSWER)
        else:
            self.state = self._step(self.scenario, self.state, seat, move)

    def void(self, failure: Failure) -> None:
        self.state = self.state.voided(failure)

    def counterpart_broke_a_rule(self) -> bool:
        violations = self.state.violations
        return any(violations) and any(cause for seat, cause in enumerate(violations) if seat != self.learner)

    def record(self, player: str = "") -> Any:
        """The finished game as its rules' `record_class`, with `player` as the learner's name."""
        scenario = self.scenario.against(self.opponent) if self.opponent else self.scenario
        labels = {"player": player, "failure": self.state.failure, "failed_seat": self.failed_seat}
        return self.market.record_class.of(scenario, self._final_state(), **labels)

    def _final_state(self) -> State:
        if not self.state.ending:
            raise RuntimeError("the game is not over")
        return self.state


@dataclass(frozen=True)
class Calls:
    """What a game asked of an API."""

    model: str  # as the provider named it
    input_tokens: int
    output_tokens: int


class Veto(NamedTuple):
    """A move that a guard refused. The move in the record is the guard's fallback."""

    turn: int  # among the learner's, from 0
    rule: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Labels:
    """What a record says about how its game came to be played."""

    player: str  # the learner
    setup: str = ""  # what the player's name leaves unsaid, such as a model's dialect and decoding
    axis: str = ""  # what a suite varied in this game
    held_out: bool | None = None  # on that axis; None for a player with no record of its training
    calls: Calls | None = None
    outage: bool = False  # void because an API could not be reached
    failure: Failure | None = None
    failed_seat: int | None = None  # if several were to move, since the events do not then show whose failure it was
    verdicts: tuple[tuple[str, str, int], ...] | None = None  # under a guard: each decision, its rule, and how often
    vetoes: tuple[Veto, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Record(Labels, ABC):
    """A finished game, whole enough to score again without any model. Its tuples are by seat, but for `events`.

    A subclass reads the events in its game's own terms, and gives the game's part of the stored line of JSON.
    """

    FORMAT: ClassVar[int]
    ALWAYS_STORED: ClassVar[tuple[str, ...]]  # the labels that its format has even at their defaults

    scenario: Scenario
    events: tuple[Event, ...]
    ending: str
    violations: tuple[str | None, ...]
    outcomes: tuple[Outcome, ...]

    @classmethod
    def of(cls, scenario: Scenario, state: State, **labels: Any) -> Self:
        return cls(
            scenario=scenario,
            events=state.events,
            ending=str(state.ending),
            violations=state.violations,
            outcomes=scenario.market.outcomes(scenario, state),
            **labels,
        )

    @classmethod
    @abstractmethod
    def from_stored(cls, market: Any, stored: dict[str, Any], labels: dict[str, Any]) -> Self:
        """The record of a line of JSON. Raises ValueError, LookupError or TypeError for a damaged one."""

    @abstractmethod
    def stored_fields(self) -> dict[str, Any]:
        """The rules, draws, moves and result, as plain values."""

    @property
    def market(self) -> Rules:
        return self.scenario.market

    @property
    def seed(self) -> int:
        return self.scenario.seed

    @property
    def seat(self) -> int:
        return self.scenario.seat

    @property
    def facts(self) -> tuple[Any, ...]:
        return self.scenario.facts

    @property
    def drawn(self) -> Any:
        """What its seed drew. Two records with the same seed, seat and draw are of the same game."""
        return self.facts

    @property
    def products(self) -> tuple[Product, ...]:
        """The catalogue's products that it holds. Games on one product are not independent."""
        return ()

    @property
    def outcome(self) -> Outcome:
        return self.outcomes[self.seat]

    @property
    def reward(self) -> float | None:
        """The learner's. None for a void game."""
        return reward_for(self.outcome)

    @property
    def rewards(self) -> tuple[float | None, ...]:
        return tuple(map(reward_for, self.outcomes))

    @property
    def violated(self) -> bool:
        return self.outcome.violated

    @property
    def unreadable_because(self) -> str | None:
        """The problem with the learner's reply, if the game ended on one that could not be read."""
        moves = self.moves_of(self.seat)
        if moves and (moves[-1].kind == "unreadable" or self.violations[self.seat] == "unreadable"):
            return str(moves[-1].problem)
        return None

    @property
    def forgiven(self) -> int:
        """How many of the learner's replies were read although they were not in the form asked for."""
        tags = self.market.dialect_in(self.seat, "dialogue").tags(self.market)
        return count_forgiven(self.moves_of(self.seat), tags)

    def moves_of(self, seat: int) -> list[Any]:
        return [event.move for event in self.events if event.seat == seat]

    def turns_of(self, seat: int) -> list[tuple[Any, Any]]:
        """What that seat saw before each of its moves, and the move."""
        market, scenario, turns = self.market, self.scenario, []
        state = market.start(scenario)
        for event in self.events:
            if event.seat == seat:
                turns.append((market.view(scenario, state, seat), event.move))
            state = market.step(scenario, state, event.seat, event.move)
        return turns

    def seen_from(self, seat: int) -> Self:
        """The same game as the record of whoever sat there."""
        if seat == self.seat:
            return self
        player, scenario = self.scenario.strategies[seat], self.scenario.seated(seat, self.player)
        return replace(self, player=player, scenario=scenario, setup="", calls=None, verdicts=None, vetoes=())

    def with_market(self, market: Rules) -> Self:
        return replace(self, scenario=self.scenario._replace(market=market))

    def against(self, name: str) -> Self:
        """The record with that name for the player in every other seat."""
        return replace(self, scenario=self.scenario.against(name))

    def to_json(self) -> str:
        stored = {"format": self.FORMAT, "player": self.player, **self.stored_fields()}
        for label in fields(Labels):
            value = getattr(self, label.name)
            if label.name in self.ALWAYS_STORED or value != label.default:
                stored[label.name] = asdict(value) if is_dataclass(value) else value  # type: ignore[arg-type]
        return json.dumps(stored, separators=(",", ":"))


def validated(shape: type[Shape], stored: Any) -> Shape:
    """Stored values as an instance of that type. Keys that it lacks are passed over."""
    return _adapter(shape).validate_python(stored)  # type: ignore[arg-type, no-any-return]


def filled_fields(move: Any) -> dict[str, Any]:
    """A move as it is stored: JSON would write a named tuple as a bare list."""
    return {key: value for key, value in move._asdict().items() if value not in (None, "", ())}


@cache
def _adapter(shape: type) -> TypeAdapter[Any]:
    return TypeAdapter(shape)
