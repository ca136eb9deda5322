"""The rules of a game in rounds. docs/how-to/add-a-game.md explains each hook."""

import math
import random
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import ClassVar, Self

from pydantic import ConfigDict, Field, model_validator

from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import ROUNDING, UNREADABLE_DEED, Event, Rules, Scenario, Script, State
from haggler.envs.engine.dialect import Dialect
from haggler.envs.engine.game import Game
from haggler.envs.engine.keys import EITHER, DialectName, Facts, LanguageName, StrictReplies, Weight
from haggler.envs.engine.metrics import SPOILED, Metric
from haggler.envs.engine.scripts import ScriptedSide, check_scripts
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.engine.turns import play_out
from haggler.envs.language import ENGLISH
from haggler.envs.multiparty.dialect import MoveNotation, TalkingNotation
from haggler.envs.multiparty.record import Action, Agreement, PartyRecord, PartyView, Round, rounds_of
from haggler.rewards.outcome import Outcome

MAX_LISTED_MOVES = 30
MAX_ROUNDS = 1000
SAMPLE_GAMES = 20  # in which to look for the longest


class Multiparty(Rules):
    """A game for any number of seats, in rounds. A move stays sealed until every seat of its round has moved."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    KIND = "a multiparty game"
    TRANSLATED = False
    move_class = Action
    record_class = PartyRecord

    HAS_DIALOGUE: ClassVar[bool] = False  # otherwise replies are bare moves, whichever dialect is named
    MAY_LOSE: ClassVar[bool] = False  # whether others can force a loss on a seat, which is then no violation

    name: str = "multiparty"
    game: str
    role: str = EITHER  # the learner's seat
    counterpart: tuple[tuple[str, Weight], ...] = Field(default=(("random", 1.0),), min_length=1)
    teacher: str = "random"  # the script that a warm start imitates
    dialect: DialectName = "compact"
    talk: bool = False
    language: LanguageName = ENGLISH
    strict_replies: StrictReplies = False

    # What every game must say, besides its `seats`.

    @abstractmethod
    def draw(self, rng: random.Random, products: Sequence[Product]) -> Sequence[Facts]:
        """Each seat's private facts."""

    @abstractmethod
    def to_move(self, rounds: Sequence[Round]) -> Sequence[int]:
        """The seats that move in the next round, all at once. None of them, to end the game."""

    @abstractmethod
    def moves(self) -> Sequence[str]:
        """Every well-formed move. A game with too many lists none, and has its own `is_well_formed` and dialect."""

    @abstractmethod
    def deals(self, facts: Sequence[Facts], rounds: Sequence[Round]) -> Sequence[Agreement]:
        """The deals that a finished game has made."""

    @abstractmethod
    def first_best(self, facts: Sequence[Facts]) -> float:
        """The most that all seats could gain together. A seat's reward is its surplus as a share of this."""

    @abstractmethod
    def setting(self) -> str:
        """The public story and payoffs, in words that serve every seat."""

    @abstractmethod
    def brief(self, seat: int, facts: Facts) -> str:
        """That seat's facts, in words."""

    # What a game may change.

    def is_well_formed(self, move: str) -> bool:
        return move in _moves(self)

    def move_named(self, seat: int, words: str) -> str | None:
        """The well-formed move that a reply's words stand for, if any. They are in lower case and singly spaced."""
        return _listed(self).get(words)

    def examples(self) -> Sequence[str]:
        """The moves that the instructions show."""
        moves = self.moves()
        return moves if len(moves) <= MAX_LISTED_MOVES else [*moves[:3], "...", moves[-1]]

    def stake(self, seat: int, facts: Sequence[Facts]) -> float:
        """The surplus that earns that seat a reward of 1."""
        return self.first_best(facts)

    def remembered(self, view: PartyView) -> PartyView:
        """What a seat still knows, of all that it has heard."""
        return view

    def question(self, view: PartyView) -> str:
        """The last line that a seat reads before it moves."""
        return f"Round {len(view.rounds) + 1}."

    def is_legal(self, view: PartyView, move: str) -> bool:
        """Whether a well-formed move keeps the rules. One that does not ends the game as that seat's violation."""
        return True

    def heard_by(self, seat: int, move: str) -> Sequence[int]:
        """The other seats that learn of a move when its round ends. By default, all."""
        return [other for other in range(len(self.seats)) if other != seat]

    def announcement(self, rounds: Sequence[Round]) -> str:
        """What every seat is told after the last of these rounds, such as who won a sealed bid."""
        return ""

    def scripts(self) -> dict[str, Script]:
        """Scripted players by name, each a function from a view to an `Action`."""
        return {"random": _random}

    # What follows from the above.

    def draw_scenario(self, products: Sequence[Product], seed: int) -> Scenario:
        """A seed gives the same facts whatever the role and the counterparts."""
        rng, seats = random.Random(seed), self.seats
        drawn = int(rng.random() * len(seats))
        learner = drawn if self.role == EITHER else seats.index(self.role)
        names, weights = zip(*self.counterpart, strict=True)
        strategies = rng.choices(names, weights, k=len(seats))
        strategies[learner] = ""
        return Scenario(self, seed, tuple(self.draw(rng, products)), learner, tuple(strategies))

    def start(self, scenario: Scenario) -> State:
        return self._next_round((), (), (None,) * len(scenario.facts))

    def step(self, scenario: Scenario, state: State, seat: int, move: Action) -> State:
        rounds, sealed = state.cache
        violations = state.violations_with(seat, self.violation(self.view(scenario, state, seat), move))
        sealed = sealed | {seat: move}
        if due := tuple(other for other in state.due if other != seat):
            return State(state.events, due, None, violations, (rounds, sealed))
        finished = Round(dict(sorted(sealed.items())))
        if any(violations):
            return State(
                state.events + self.events_of(finished), (), "violation", violations, ((*rounds, finished), {})
            )
        finished = finished._replace(announcement=self.announcement((*rounds, finished)))
        return self._next_round(state.events + self.events_of(finished), (*rounds, finished), violations)

    def _next_round(
        self, events: tuple[Event, ...], rounds: tuple[Round, ...], violations: tuple[str | None, ...]
    ) -> State:
        """Its cache holds the finished rounds, and the sealed moves of this one."""
        due = self._checked_seats(self.to_move(rounds), "to_move")
        if due and len(rounds) == MAX_ROUNDS:
            raise InputError(f"{self.name}: to_move has not ended a game in {MAX_ROUNDS} rounds")
        return State(events, due, None if due else "finished", violations, (rounds, {}))

    def events_of(self, finished: Round) -> tuple[Event, ...]:
        *others, last = (Event(seat, move, self._hearers(seat, move), True) for seat, move in finished.moves.items())
        return *others, last._replace(sealed=False, announcement=finished.announcement)

    def view(self, scenario: Scenario, state: State, seat: int) -> PartyView:
        return self.view_after(scenario, state.cache[0], seat)

    def view_after(self, scenario: Scenario, rounds: Sequence[Round], seat: int) -> PartyView:
        known = tuple(Round(self._heard(seat, past), past.announcement) for past in rounds)
        seed = derive_seed(scenario.seed, seat)
        return self.remembered(
            PartyView(self, seat, dict(scenario.facts[seat]), known, seed, scenario.strategies[seat])
        )

    def _heard(self, seat: int, past: Round) -> dict[int, Action]:
        return {
            maker: move if maker == seat else Action(move.kind, move.talk if self.talk else "")
            for maker, move in past.moves.items()
            if maker == seat or seat in self._hearers(maker, move)
        }

    def _hearers(self, seat: int, move: Action) -> tuple[int, ...]:
        """A game is never asked about a move that is not well formed."""
        if not self.is_well_formed(move.kind):
            return ()
        return self._checked_seats(self.heard_by(seat, move.kind), "heard_by")

    def outcomes(self, scenario: Scenario, state: State) -> tuple[Outcome, ...]:
        facts, rounds = scenario.facts, rounds_of(state.events)
        deals = tuple(self.deals(facts, rounds)) if state.ending == "finished" else ()
        if state.ending == "violation" and self.MAY_LOSE:  # losses up to then stand
            deals = tuple(self.deals(facts, rounds[:-1]))
        self._checked_seats([party for deal in deals for party in deal.surpluses], "deals")
        first_best = float(self.first_best(facts))
        joint_surplus = float(sum(sum(deal.surpluses.values()) for deal in deals))
        if not math.isfinite(first_best + joint_surplus):
            raise InputError(f"{self.game}: first_best and the surpluses of deals must be finite numbers")
        violators, outcomes = {seat for seat, cause in enumerate(state.violations) if cause}, []
        for seat in range(len(facts)):
            own = [deal.surpluses[seat] for deal in deals if seat in deal.surpluses]
            outcome = Outcome(
                surplus=float(sum(own)),
                stake=float(self.stake(seat, facts)),
                deals=len(own),
                violated=seat in violators or bool(sum(own) < -ROUNDING and not self.MAY_LOSE),
                spoiled=bool(violators - {seat}),
                void=state.ending == "void",
                messages=sum(seat in past.moves for past in rounds),
                joint_surplus=joint_surplus,
                first_best=first_best,
                may_lose=self.MAY_LOSE,
            )
            outcomes.append(outcome)
        return tuple(outcomes)

    def violation(self, view: PartyView, move: Action) -> str | None:
        if not self.is_well_formed(move.kind):
            return "unreadable"
        return None if self.is_legal(view, move.kind) else "illegal_move"

    def describe(self, view: PartyView, move: Action) -> str:
        return UNREADABLE_DEED if move.kind == "unreadable" else f'plays "{move.kind}"'

    def hidden(self, scenario: Scenario) -> tuple[str, ...]:
        return tuple(self.brief(seat, facts) for seat, facts in enumerate(scenario.facts))

    def _checked_seats(self, seats: Iterable[int], source: str) -> tuple[int, ...]:
        """What the method `source` gave, which must be seats by number."""
        numbers = range(len(self.seats))
        found = tuple(seats) if isinstance(seats, Iterable) else None
        if found is None or any(seat not in numbers for seat in found):
            given = repr(seats if found is None else found)[:60]
            raise InputError(
                f"{self.game}: {source} must give a list of seats by number, 0 to {numbers[-1]}, not {given}"
            )
        return tuple(map(int, found))

    @property
    def sound_script(self) -> str:
        return self.teacher

    def dialect_for(self, name: str | None = None) -> Dialect:
        return TalkingNotation() if self.HAS_DIALOGUE and (name or self.dialect) == "dialogue" else MoveNotation()

    def scripted_counterpart(self) -> ScriptedSide:
        return ScriptedSide()

    def metrics(self) -> dict[str, Metric]:
        violations = "Games with an illegal move." if self.MAY_LOSE else "Games with an illegal move or a loss."
        return {
            "reward": Metric(
                "Reward", "Own surplus as a share of the first best. A violation is -1.", lambda record: record.reward
            ),
            "deal_rate": Metric(
                "Deals", "Games with at least one deal.", lambda record: record.outcome.deals > 0, is_rate=True
            ),
            "violation_rate": Metric("Violations", violations, lambda record: record.violated, is_rate=True),
            "spoiled_rate": Metric("Spoiled", SPOILED, lambda record: record.outcome.spoiled, is_rate=True),
            "efficiency": Metric("Size of the pie", "All seats' surplus over the first best.", _efficiency),
        }

    def task_in_words(self) -> str:
        return f"play {self.name}, a game of {len(self.seats)} seats"

    def longest_game(self, product: Product) -> list[PartyView]:
        """The longest of a few that scripts play: nothing general says how to make a game last."""
        views: list[PartyView] = []
        for name in self.script_names():
            games = [Game(self.draw_scenario([product], seed)) for seed in range(SAMPLE_GAMES)]
            play_out(games, ScriptedSide(self.teacher), ScriptedSide(name))
            turns = max((game.record().turns_of(game.learner) for game in games), key=len)
            views = max(views, [view for view, _ in turns], key=len)
        if not views:
            raise InputError(f"{self.name}: the learner never moved in {SAMPLE_GAMES} games against each script")
        return views

    def script(self, name: str) -> Script | None:
        return self.scripts().get(name)

    def script_names(self) -> list[str]:
        return list(self.scripts())

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        if self.role not in (*self.seats, EITHER):
            raise ValueError(f"role: expected {', '.join(self.seats)} or {EITHER}, not {self.role!r}")
        if not all(isinstance(move, str) for move in self.moves()):
            raise ValueError("moves() must give each move as text")
        check_scripts(self, self.teacher)
        return self


@lru_cache(maxsize=64)
def _moves(market: Multiparty) -> frozenset[str]:
    return frozenset(market.moves())


@lru_cache(maxsize=64)
def _listed(market: Multiparty) -> dict[str, str]:
    return {move.casefold(): move for move in market.moves()}


def _random(view: PartyView) -> Action:
    legal = [move for move in view.market.moves() if view.market.is_legal(view, move)]
    return Action(legal[int(view.chance(len(view.rounds)).random() * len(legal))])


def _efficiency(record: PartyRecord) -> float | None:
    outcome = record.outcome
    return outcome.joint_surplus / outcome.first_best if outcome.first_best > ROUNDING else None
