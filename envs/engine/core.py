"""What every game is made of: `Rules` draw a `Scenario`, a `Game` plays it as `Event`s, and a `Record` keeps them.

A game is pure rules, with no model or clock. docs/reference/architecture.md shows how the parts meet.
"""

import inspect
from abc import abstractmethod
from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self

from pydantic import BaseModel, ConfigDict, field_serializer, field_validator

from haggler.configs import user_code
from haggler.configs.errors import InputError, suggest
from haggler.envs.catalog.products import Product
from haggler.envs.engine.dialect import MAX_REPLY_CHARACTERS, Dialect
from haggler.envs.engine.keys import BASE, DialectName, as_mix, is_model
from haggler.envs.engine.metrics import Metric
from haggler.envs.engine.seeds import derive_seed
from haggler.rewards.outcome import Outcome

if TYPE_CHECKING:
    from haggler.envs.engine.game import Record

ROUNDING = 1e-9  # a surplus this near to 0 is no loss
UNREADABLE_DEED = "replies with no move that can be read"  # in a transcript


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
    sealed: bool = False  # the next event was made at the same time, so its maker had not heard this one
    announcement: str = ""  # what every seat is told afterwards


class Scenario(NamedTuple):
    """The hidden draws behind one game. Its tuples are by seat."""

    market: "Rules"
    seed: int
    facts: tuple[Any, ...]  # what each seat is told before play
    seat: int  # the learner's: that of the player who is being trained or scored
    strategies: tuple[str, ...]  # who plays each of the other seats; the learner's is empty
    opener: int = 0  # the seat that moves first, in a game that draws it

    def against(self, name: str) -> Self:
        """The same draws, with that player in every seat but the learner's."""
        return self._replace(strategies=tuple("" if seat == self.seat else name for seat in range(len(self.facts))))

    def seated(self, seat: int, replacement: str = "") -> Self:
        """The same draws, with the learner in that seat. Its old one goes to `replacement`, or to who sat there."""
        strategies = list(self.strategies)
        strategies[self.seat] = replacement or strategies[seat]
        strategies[seat] = ""
        return self._replace(seat=seat, strategies=tuple(strategies))


class State(NamedTuple):
    """How a game stands. Nothing in it is changed in place, so a search can branch from it."""

    events: tuple[Event, ...]
    due: tuple[int, ...]  # the seats to move: several where they move at once, and none when the game is over
    ending: str | None  # None while it runs
    violations: tuple[str | None, ...]  # the first rule that each seat broke
    cache: Any = None  # whatever the rules keep, so as not to read every event again at each move
    failure: Failure | None = None

    def violations_with(self, seat: int, cause: str | None) -> tuple[str | None, ...]:
        if cause is None or self.violations[seat]:
            return self.violations
        return (*self.violations[:seat], cause, *self.violations[seat + 1 :])

    def voided(self, failure: Failure) -> "State":
        return self._replace(due=(), ending="void", failure=failure)


class Stakes(NamedTuple):
    """What a move binds its maker to, if the other side agrees. Amounts are in the game's own units."""

    terms: dict[str, int]  # by name, as the maker writes them; a price is a deal of one term
    surplus: float  # the maker's gain over walking away; of a menu, its least gain
    to: int  # the seat addressed
    accepts: bool  # it closes a deal, and does not only offer one


class AnyView(Protocol):
    """All that one seat knows. It is not the game's state, so a hidden fact cannot reach a prompt."""

    @property
    def market(self) -> "Rules": ...
    @property
    def seat(self) -> int: ...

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
    TRANSLATED: ClassVar[bool] = True  # whether its prompts can be put into another `language`
    move_class: ClassVar[Any]  # a named tuple with a `kind`, `talk`, a `reply` and a `problem`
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
    def draw_scenario(self, products: Sequence[Product], seed: int) -> Scenario: ...

    @abstractmethod
    def start(self, scenario: Any) -> State: ...

    @abstractmethod
    def step(self, scenario: Any, state: State, seat: int, move: Any) -> State:
        """The state after a seat that is due has moved. It notes any violation, with its cause."""

    @abstractmethod
    def view(self, scenario: Any, state: State, seat: int) -> Any:
        """All that a seat knows."""

    @abstractmethod
    def outcomes(self, scenario: Any, state: State) -> tuple[Outcome, ...]:
        """How a finished game went for each seat. A stored game's state has no `cache`."""

    @abstractmethod
    def violation(self, view: Any, move: Any) -> str | None:
        """The rule that a move would break, if any."""

    def stakes(self, view: Any, move: Any) -> Stakes | None:
        """What a move would bind its maker to. None if nothing, or if that depends on others' later moves."""
        return None

    @abstractmethod
    def describe(self, view: Any, move: Any) -> str:
        """A move in words, which follow its maker's name in a transcript."""

    @abstractmethod
    def hidden(self, scenario: Any) -> tuple[str, ...]:
        """What each seat alone knew, in words."""

    def describe_deals(self, record: Any) -> str:
        """What was agreed, in a sentence or two, in a game that made a deal."""
        deals = (f"{seat} {outcome.deals}" for seat, outcome in zip(self.seats, record.outcomes, strict=True))
        return f"Deals made: {', '.join(deals)}."

    def describe_amount(self, scenario: Any, surplus: float) -> str:
        """A surplus as a person should read it."""
        return f"{surplus:z,.2f}".removesuffix(".00")

    @abstractmethod
    def dialect_for(self, name: str | None = None) -> Dialect:
        """The learner's dialect: the market file's, or the one named."""

    def dialect_in(self, seat: int, name: str | None = None) -> Dialect:
        """That seat's dialect. In most games one serves every seat."""
        return self.dialect_for(name)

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

    def in_playing_order(self, scenarios: Sequence[Scenario]) -> Sequence[Scenario]:
        return scenarios

    def player_seed(self, seed: int, side: int) -> int:
        """The seed of the learner (side 0) or the counterpart (side 1), in a batch that starts with `seed`."""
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
    def seated_players(self) -> list[str]:
        """The counterparts that `agents/` must load and seat, as the game cannot play them itself."""
        return self.opponent_models

    @property
    def model_pool(self) -> tuple[Any, ...]:
        """The language models with their settings, where the other seats draw one from a pool."""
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
        return self.with_counterparts_renamed(lambda name: player if name == BASE else name)

    def with_counterparts_renamed(self, rename: Callable[[str], str]) -> Self:
        return self.model_copy(update={"counterpart": tuple((rename(name), w) for name, w in self.counterpart)})

    def without_talk(self) -> Self:
        return self.model_copy(update={"name": f"{self.name}, no talk", "talk": False})

    def unreadable(self, reply: str, problem: str) -> Any:
        """The move that stands for a reply which could not be read."""
        return self.move_class("unreadable", reply=reply[:MAX_REPLY_CHARACTERS], problem=problem)

    _as_mix = field_validator("counterpart", mode="before", check_fields=False)(as_mix)

    @field_serializer("counterpart", check_fields=False)
    def _as_written(self, mix: tuple[tuple[str, float], ...]) -> object:
        return dict(mix)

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


def dialect_of(view: AnyView, name: str | None = None) -> Dialect:
    """The dialect of the seat that has this view: the market file's, or the one named."""
    return view.market.dialect_in(view.seat, name)


def chat_of(view: AnyView, dialect: str | None = None) -> list[dict[str, str]]:
    """The messages that a model reads before its next move."""
    return dialect_of(view, dialect).chat(view)
