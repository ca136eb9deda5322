"""What every game is made of: `Rules` draw a scenario, a `Game` plays it, and a `Record` keeps it.

A game is pure rules, with no text, model or clock. docs/reference/architecture.md shows how the parts meet.
"""

import inspect
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

from pydantic import BaseModel, ConfigDict

from haggler.configs import user_code
from haggler.configs.errors import InputError, suggest
from haggler.envs.catalog.products import Product
from haggler.envs.engine.dialect import MAX_REPLY_CHARACTERS, Dialect
from haggler.envs.engine.keys import DialectName, is_model
from haggler.envs.engine.metrics import Metric
from haggler.envs.engine.seeds import derive_seed
from haggler.rewards.outcome import Outcome

ROUNDING = 1e-9  # a surplus this near to 0 is no loss


class Failure(StrEnum):
    """Why a seat gave no move. It is nobody's violation: the game is void, and is never scored."""

    OUTAGE = "outage"  # a server could not be reached
    OVERFLOW = "overflow"  # the game no longer fits in a model's context
    TIMEOUT = "timeout"
    NO_ANSWER = "no_answer"  # a player answered None
    BROKEN_RULE = "broken_rule"  # a counterpart made a move that its rules forbid
    GARBLED = "garbled"  # a counterpart's model gave no reply that could be read


class Event(NamedTuple):
    """One move in a game: who made it, and who heard it."""

    seat: int
    move: Any
    heard_by: tuple[int, ...]  # the other seats


class AnyScenario(Protocol):
    """The hidden draws behind one game. Each game's is a named tuple."""

    @property
    def market(self) -> "Rules": ...
    @property
    def seed(self) -> int: ...
    @property
    def seat(self) -> int:
        """The learner's: that of the player who is being trained or scored."""


class AnyView(Protocol):
    """All that one seat knows. It is not the game's state, so a hidden fact cannot reach a prompt."""

    @property
    def market(self) -> "Rules": ...

    def own_turns(self) -> Sequence[tuple["AnyView", Any]]:
        """What this seat saw before each of its moves so far, and the move."""


class Player(Protocol):
    """Whatever takes a seat."""

    def act(self, views: Sequence[Any]) -> Sequence[Any]:
        """One move for each view, in order. A `Failure`, or None, voids that game."""


Script = Callable[[Any], Any]  # a player as a function from one view to its move


class Rules(BaseModel):
    """A game's public rules, as a market file states them. A subclass is known by the default of its `game` key."""

    model_config = ConfigDict(frozen=True, extra="forbid")
    GAMES: ClassVar[dict[str, type["Rules"]]] = {}
    KIND: ClassVar[str] = "a game of its own kind"  # for messages
    move_class: ClassVar[Any]  # a named tuple with a `kind`, a `reply` and a `problem`
    record_class: ClassVar[type["Record"]]

    name: str
    game: str
    if TYPE_CHECKING:
        # Every game has these keys too. Each declares them itself, since the order of its keys is a stored format.
        counterpart: tuple[tuple[str, float], ...]
        dialect: DialectName
        talk: bool
        language: str

    @property
    @abstractmethod
    def seats(self) -> tuple[str, ...]:
        """Their names, by number."""

    @abstractmethod
    def draw_scenario(self, products: Sequence[Product], seed: int) -> AnyScenario: ...

    @abstractmethod
    def new_game(self, scenario: Any) -> "Game": ...

    @abstractmethod
    def dialect_for(self, name: str | None = None) -> Dialect:
        """The learner's dialect: the market file's, or the one named."""

    @abstractmethod
    def scripted_counterpart(self) -> Player:
        """Plays every seat but the learner's, by the strategy that each drew from `counterpart`."""

    @abstractmethod
    def metrics(self) -> dict[str, Metric]:
        """What evaluation and training report. There is always a `reward`, a `deal_rate` and a `violation_rate`."""

    @abstractmethod
    def longest_game(self, product: Product) -> Sequence[AnyView]:
        """The learner's views in a made-up game that uses every turn, to size a model's context by."""

    @abstractmethod
    def task_in_words(self) -> str:
        """What the learner does, for a model card. It completes "trained to ..."."""

    @property
    @abstractmethod
    def sound_script(self) -> str:
        """A script for the learner's seat that breaks no rule. It stands in for a model in a dry run."""

    @property
    def sound_counterpart(self) -> str:
        """The same for the other seats."""
        return self.sound_script

    def script(self, name: str) -> Script | None:
        """A scripted player by name, or None if the game has no such script."""
        return None

    def script_names(self) -> list[str]:
        return []

    def checked_script(self, name: str) -> Script:
        if script := self.script(name):
            return script
        names = self.script_names()
        raise InputError(
            f"{name!r} is not a script of {self.name}{suggest(name, names) or '.'} It has {', '.join(names)}"
        )

    def check_catalog(self, products: Sequence[Product]) -> None:
        """Raises InputError if the game cannot be played with these products."""

    def products_in_a_game(self) -> int:
        """How many different products one game draws, at most."""
        return 1

    def products_for_seed(self, products: Sequence[Product], product_seed: int) -> Sequence[Product]:
        """What to draw from, where games with one `product_seed` should share a product. Most games have no need."""
        return products

    def in_playing_order(self, scenarios: Sequence[AnyScenario]) -> Sequence[AnyScenario]:
        return scenarios

    def player_seed(self, seed: int, side: int) -> int:
        """Seeds the luck of the learner (side 0) or the counterpart (side 1), in a batch that starts with `seed`."""
        return derive_seed(seed, side)

    def ending_name(self, ending: str) -> str:
        """An ending as the learner would put it."""
        return ending

    def verbatim_names(self) -> tuple[str, ...]:
        """What a reply must spell as the prompt does, and so a language must leave alone."""
        return ()

    def translated_names(self) -> tuple[str, ...]:
        """The names of seats that prompts use as words."""
        return ()

    def counterpart_briefing(self) -> str:
        """How the counterparts are drawn, in words, for a model that is told. Empty where no model ever is."""
        return ""

    @property
    def opponent_models(self) -> list[str]:
        """The language models among the counterparts."""
        return [name for name, _ in self.counterpart if is_model(name)]

    @property
    def model_pool(self) -> tuple[Any, ...]:
        """Those models with their settings, where the other seats have a dialect of their own for models to speak."""
        return ()

    @property
    def opponent_code(self) -> list[str]:
        """The users' own players among the counterparts."""
        return [name for name, _ in self.counterpart if user_code.is_code(name)]

    @property
    def counterpart_kind(self) -> str:
        """Who plays the other seats, in a few words."""
        return ", ".join([*self.opponent_models, *self.opponent_code]) or "scripts"

    def counterpart_keys(self, player: str) -> dict[str, Any]:
        """The keys of a market file that give every other seat to that player."""
        return {"counterpart": player}

    def pool_keys(self, models: Sequence[str]) -> dict[str, Any]:
        """The same for several language models, of which each seat draws one."""
        return {"counterpart": list(models)}

    def with_base_buyer(self, player: str) -> Self:
        """The rules with `player` as the model that the market file calls `base`."""
        return self

    def with_counterparts_renamed(self, rename: Callable[[str], str]) -> Self:
        return self.model_copy(update={"counterpart": tuple((rename(name), w) for name, w in self.counterpart)})

    def without_talk(self) -> Self:
        return self.model_copy(update={"name": f"{self.name}, no talk", "talk": False})

    def unreadable(self, reply: str, problem: str) -> Any:
        """The move that stands for a reply which could not be read."""
        return self.move_class("unreadable", reply=reply[:MAX_REPLY_CHARACTERS], problem=problem)

    @classmethod
    def __pydantic_init_subclass__(cls, **keywords: Any) -> None:
        name = cls.model_fields["game"].default
        if isinstance(name, str) and not inspect.isabstract(cls):
            known = Rules.GAMES.setdefault(name, cls)
            if (known.__module__, known.__name__) == (cls.__module__, cls.__name__):
                Rules.GAMES[name] = cls  # defined again, as in a notebook
            elif not issubclass(cls, known):
                raise InputError(
                    f"{cls.__name__}: there is already a game called {name!r}; give `game` another default"
                )


class Game(ABC):
    """One game in play. Seats are numbers, in the order of its rules' `seats`."""

    scenario: Any
    learner: int  # its scenario's `seat`
    ending: str | None = None  # None while it runs
    failure: Failure | None = None
    opponent: str = ""  # who plays the other seats, if not the counterparts that the scenario drew

    @property
    @abstractmethod
    def events(self) -> tuple[Event, ...]:
        """Every move so far, in order."""

    @abstractmethod
    def to_move(self) -> tuple[int, ...]:
        """The seats whose move is due: several where they move at once, and none when the game is over."""

    @abstractmethod
    def view(self, seat: int) -> Any:
        """All that a seat knows, when it is to move."""

    @abstractmethod
    def outcome(self, seat: int) -> Outcome:
        """How the finished game went for a seat."""

    @abstractmethod
    def record(self, player: str = "") -> "Record":
        """The finished game, with `player` as the learner's name."""

    @abstractmethod
    def _advance(self, seat: int, move: Any) -> None: ...

    def apply(self, seat: int, move: Any) -> None:
        """Plays a move, or a `Failure`, for a seat that is to move."""
        if seat not in self.to_move():
            raise RuntimeError("the game is over" if self.ending else f"seat {seat} is not to move")
        if move is None or type(move) is Failure:
            self.void(move or Failure.NO_ANSWER)
        else:
            self._advance(seat, move)

    def void(self, failure: Failure) -> None:
        self.ending, self.failure = "void", failure

    def counterpart_broke_a_rule(self) -> bool:
        return False


@dataclass(frozen=True)
class Calls:
    """What a game asked of an API."""

    model: str  # as the provider named it
    input_tokens: int
    output_tokens: int


class Record(ABC):
    """A finished game, whole enough to score again without any model. It is stored as one line of JSON.

    Each game's is a frozen dataclass, which declares its fields itself, since their order is a stored format.
    """

    FORMAT: ClassVar[int]
    if TYPE_CHECKING:
        __dataclass_fields__: ClassVar[dict[str, Any]]
        player: str  # the learner
        seed: int
        ending: str
        setup: str  # what the player's name leaves unsaid, such as a model's dialect and decoding
        axis: str  # what a suite varied in this game
        held_out: bool | None  # on that axis; None for a player with no record of its training
        calls: Calls | None
        outage: bool  # void because an API could not be reached
        failure: Failure | None

        @property
        def market(self) -> Rules: ...
        @property
        def seat(self) -> int: ...
        @property
        def reward(self) -> float | None:
            """The learner's, as the game pays it. None for a void game."""

    verdicts: tuple[tuple[str, str, int], ...] | None = None  # under a guard: each decision, its rule, and how often

    @property
    @abstractmethod
    def scenario(self) -> AnyScenario: ...

    @property
    @abstractmethod
    def violated(self) -> bool:
        """Whether the learner broke a rule."""

    @property
    @abstractmethod
    def drawn(self) -> Any:
        """What its seed drew. Two records with the same seed, seat and draw are of the same game."""

    @property
    @abstractmethod
    def moves(self) -> Any:
        """Every seat's moves, in the game's own form."""

    @property
    @abstractmethod
    def unreadable_because(self) -> str | None:
        """The problem with the learner's reply, if the game ended on one that could not be read."""

    @abstractmethod
    def turns_of(self, seat: int) -> Sequence[tuple[Any, Any]]:
        """What that seat saw before each of its moves, and the move."""

    @abstractmethod
    def stored_fields(self) -> dict[str, Any]:
        """Its fields as plain values."""

    @property
    def forgiven(self) -> int:
        """How many of the learner's replies were read although they were not in the form asked for."""
        return 0

    @property
    def products(self) -> tuple[Product, ...]:
        """The catalogue's products that it holds. Games on one product are not independent."""
        return ()

    def to_json(self) -> str:
        return json.dumps({"format": self.FORMAT, **self.stored_fields()}, separators=(",", ":"))


def chat_of(view: AnyView, dialect: str | None = None) -> list[dict[str, str]]:
    """The messages that a model reads before its next move."""
    return view.market.dialect_for(dialect).chat(view)
