"""What a game of any number of seats says, and what a seat in it may see and send."""

import random
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import ClassVar, NamedTuple, Self

from pydantic import ConfigDict, Field, field_serializer, field_validator, model_validator

from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Rules, Script
from haggler.envs.engine.keys import EITHER, DialectName, Facts, LanguageName, StrictReplies, Weight, as_mix
from haggler.envs.engine.scripts import check_scripts
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.language import ENGLISH

MAX_LISTED_MOVES = 30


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

    market: "MultipartyRules"
    seat: int
    facts: Facts
    rounds: tuple[Round, ...]
    luck: int = 0
    strategy: str = ""  # the script that a scripted counterpart follows

    def own_turns(self) -> list[tuple["PartyView", Action]]:
        played = ((number, past.moves.get(self.seat)) for number, past in enumerate(self.rounds))
        return [(self._replace(rounds=self.rounds[:number]), move) for number, move in played if move]

    def chance(self, purpose: str | int) -> random.Random:
        """This seat's own luck, which is the same whomever it meets."""
        return random.Random(derive_seed(self.luck, purpose))


class MultipartyRules(Rules):
    """The keys and the rules of a game that is played in rounds. `Multiparty` joins them to the engine."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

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

    def checked_seats(self, seats: Iterable[int], source: str) -> tuple[int, ...]:
        """What the method `source` gave, which must be seats by number."""
        numbers = range(len(self.seats))
        found = tuple(seats) if isinstance(seats, Iterable) else None
        if found is None or any(seat not in numbers for seat in found):
            given = repr(seats if found is None else found)[:60]
            raise InputError(
                f"{self.game}: {source} must give a list of seats by number, 0 to {numbers[-1]}, not {given}"
            )
        return tuple(map(int, found))

    def script(self, name: str) -> Script | None:
        return self.scripts().get(name)

    def script_names(self) -> list[str]:
        return list(self.scripts())

    _as_mix = field_validator("counterpart", mode="before")(as_mix)

    @field_serializer("counterpart")
    def _as_written(self, mix: tuple[tuple[str, float], ...]) -> dict[str, float]:
        return dict(mix)

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        if self.role not in (*self.seats, EITHER):
            raise ValueError(f"role: expected {', '.join(self.seats)} or {EITHER}, not {self.role!r}")
        if not all(isinstance(move, str) for move in self.moves()):
            raise ValueError("moves() must give each move as text")
        check_scripts(self, self.teacher)
        return self


@lru_cache(maxsize=64)
def _moves(market: MultipartyRules) -> frozenset[str]:
    return frozenset(market.moves())


@lru_cache(maxsize=64)
def _listed(market: MultipartyRules) -> dict[str, str]:
    return {move.casefold(): move for move in market.moves()}


def _random(view: PartyView) -> Action:
    legal = [move for move in view.market.moves() if view.market.is_legal(view, move)]
    return Action(legal[int(view.chance(len(view.rounds)).random() * len(legal))])
