"""What a two-sided game says: its keys, terms and payoffs, and what a side may see and send."""

import itertools
import random
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import ConfigDict, Field, field_serializer, field_validator, model_validator

from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import ROUNDING, Rules
from haggler.envs.engine.keys import EITHER, DialectName, Facts, LanguageName, StrictReplies, Weight, Whole, as_mix
from haggler.envs.engine.scripts import check_scripts
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.language import ENGLISH

EXTRA_INSTRUCTIONS = "extra instructions"  # a fact that the dialogue dialect adds to a side's brief
Deal = tuple[int, ...]  # a value for each term


class Term(NamedTuple):
    """One thing that a deal settles: a whole number, or with `labels` the place of an option among them."""

    name: str
    values: range
    labels: tuple[str, ...] = ()


class Message(NamedTuple):
    """One move in a duel. Only `kind` and `deal` bind, and only they and `talk` reach the other side."""

    kind: Literal["offer", "accept", "quit", "unreadable"]
    deal: Deal | None = None  # only an offer has one
    talk: str = ""
    notes: tuple[tuple[str, str], ...] = ()  # private answers to the game's `notes`, by tag
    reply: str = ""  # the text that it was read from
    problem: str = ""  # why that text was unreadable

    def public(self, with_talk: bool = True) -> "Message":
        return Message(self.kind, self.deal, self.talk if with_talk else "")


class DuelView(NamedTuple):
    """All that one side knows. The other's facts, notes and thoughts are no part of it."""

    market: "DuelRules"
    seat: int  # its place in `roles`
    facts: Facts
    messages: tuple[Message, ...]  # both sides', in order
    luck: int = 0
    strategy: str = ""  # the script that a scripted counterpart follows

    @property
    def turns_left(self) -> int:
        """The messages left for both sides, this one included."""
        return self.market.turns - len(self.messages)

    @property
    def said(self) -> tuple[Message, ...]:
        """This side's messages. Sides take turns, and this one is to move."""
        return self.messages[len(self.messages) % 2 :: 2]

    @property
    def heard(self) -> tuple[Message, ...]:
        return self.messages[1 - len(self.messages) % 2 :: 2]

    @property
    def standing(self) -> Deal | None:
        return self.messages[-1].deal if self.messages else None

    def own_turns(self) -> list[tuple["DuelView", Message]]:
        turns = range(len(self.messages) % 2, len(self.messages), 2)
        return [(self._replace(messages=self.messages[:turn]), self.messages[turn]) for turn in turns]

    def surplus(self, deal: Deal) -> float:
        return self.market.surplus(self.seat, self.facts, deal)

    def chance(self, purpose: str | int) -> random.Random:
        """This side's own luck, which is the same whomever it meets."""
        return random.Random(derive_seed(self.luck, purpose))


class DuelRules(Rules):
    """A two-sided game's keys and payoffs. `Duel` joins them to the engine."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str = "duel"
    game: str
    role: str = EITHER  # the learner's
    opener: str = EITHER
    turns: Whole = Field(default=10, ge=2, le=200)  # messages, from both sides together
    counterpart: tuple[tuple[str, Weight], ...] = Field(
        default=(("boulware", 1.0), ("linear", 1.0), ("conceder", 1.0)), min_length=1
    )
    teacher: str = "linear"  # the script that a warm start imitates
    dialect: DialectName = "compact"
    talk: bool = True
    loss_ends_game: bool = True  # otherwise an offer at a loss may still be taken; it scores -1 either way
    language: LanguageName = ENGLISH
    strict_replies: StrictReplies = False

    # What every game must say.

    @property
    @abstractmethod
    def roles(self) -> tuple[str, str]: ...

    @property
    @abstractmethod
    def terms(self) -> tuple[Term, ...]: ...

    @abstractmethod
    def draw(self, rng: random.Random, products: Sequence[Product]) -> tuple[Facts, Facts]:
        """Each side's facts. A fact called `patience` multiplies its surplus for each offer that is passed over."""

    @abstractmethod
    def surplus(self, seat: int, facts: Facts, deal: Deal) -> float:
        """What a deal gives that side over walking away, before any cost of delay."""

    @abstractmethod
    def setting(self) -> str:
        """The public story and payoffs, in words that serve both roles."""

    @abstractmethod
    def brief(self, seat: int, facts: Facts) -> str:
        """That side's facts, in words."""

    # What a game may change.

    def hint(self, seat: int, facts: Facts) -> str:
        """That side's facts in as few tokens as will do, for the compact dialect."""
        return " ".join(f"{name} {value}" for name, value in facts.items())

    def hint_key(self) -> str:
        """A sentence for the compact dialect's instructions, if the hint needs explaining."""
        return ""

    def deals(self) -> Sequence[Deal]:
        """Those that scripts, benchmarks and the compact grammar choose among. Any value of a term is legal."""
        return list(itertools.product(*(term.values for term in self.terms)))

    def seen_by(self, seat: int, deal: Deal) -> Deal:
        """A deal as that side reads and writes it, such as "what you get". Twice must give the deal back."""
        return deal

    def notes(self) -> dict[str, str]:
        """Private notes that the dialogue dialect asks for before each move: a tag, and what to write in it."""
        return {}

    def first_best(self, facts: tuple[Facts, Facts]) -> float:
        """The largest joint surplus of a deal that neither side loses by; 0 if there is none."""
        both = self.surpluses(facts)
        return float(both[:, (both > -ROUNDING).all(0)].sum(0).max(initial=0))

    def equilibrium(self, facts: tuple[Facts, Facts], opener: int) -> tuple[float, float]:
        """Each side's surplus, after delay, if both knew all the facts and played perfectly. By backward induction."""
        both, waiting = self.surpluses(facts), np.zeros(2)
        for turn in reversed(range(self.turns - 1)):  # the last message can only answer
            proposer = (opener + turn) % 2
            now = both * np.array([[patience(side) ** turn] for side in facts])
            taken = now[:, (now >= waiting[:, None] - ROUNDING).all(0)]
            if taken.size:
                best = taken[:, taken[proposer] >= taken[proposer].max() - ROUNDING]
                waiting = best[:, best[1 - proposer].argmax()]
        return float(waiting[0]), float(waiting[1])

    def private_figure(self, seat: int, facts: Facts) -> tuple[str, float | None]:
        """For an audit: the voice that a side's claims are read in, and the number that it should keep to itself."""
        return "other", None

    def with_outside_option(self, seat: int, facts: Facts, worth: int) -> Facts | None:
        """That side's facts if walking away were worth this much more. An audit needs it to vary power."""
        return None

    def with_patience(self, patience: float) -> Self | None:
        """The same game with this patience on both sides, for an audit."""
        return None

    # What follows from the above.

    def surpluses(self, facts: tuple[Facts, Facts]) -> NDArray[np.float64]:
        """[seat, deal], over `deals`."""
        return np.stack([self.own_surpluses(seat, side) for seat, side in enumerate(facts)])

    def own_surpluses(self, seat: int, facts: Facts) -> NDArray[np.float64]:
        return _surplus_table(self, seat, tuple(facts.items()))

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        return (pair for pair in super().__repr_args__() if pair != ("language", ENGLISH))

    _as_mix = field_validator("counterpart", mode="before")(as_mix)

    @field_serializer("counterpart")
    def _as_written(self, mix: tuple[tuple[str, float], ...]) -> dict[str, float]:
        return dict(mix)

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        for key in ("role", "opener"):
            if getattr(self, key) not in (*self.roles, EITHER):
                raise ValueError(f"{key}: expected {', '.join(self.roles)} or {EITHER}, not {getattr(self, key)!r}")
        check_scripts(self, self.teacher)
        return self


def patience(facts: Facts) -> float:
    return float(facts.get("patience", 1))


@lru_cache(maxsize=64)
def deals_of(market: DuelRules) -> list[Deal]:
    return list(market.deals())


@lru_cache(maxsize=512)
def _surplus_table(market: DuelRules, seat: int, facts: tuple[tuple[str, Any], ...]) -> NDArray[np.float64]:
    known = dict(facts)
    return np.array([market.surplus(seat, known, deal) for deal in deals_of(market)], float)
