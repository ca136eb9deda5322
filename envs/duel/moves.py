"""What a side in a duel may send, and what it may see."""

import random
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from haggler.envs.engine.keys import Facts
from haggler.envs.engine.seeds import derive_seed

if TYPE_CHECKING:
    from haggler.envs.duel.rules import Duel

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

    market: "Duel"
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
        """This side's own random numbers, which are the same whomever it meets."""
        return random.Random(derive_seed(self.luck, purpose))


def patience(facts: Facts) -> float:
    return float(facts.get("patience", 1))


@lru_cache(maxsize=64)
def deals_of(market: "Duel") -> list[Deal]:
    return list(market.deals())
