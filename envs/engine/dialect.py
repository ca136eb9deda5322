"""What every dialect does: turn a seller's view into text, and text into a move."""

import html
from abc import ABC, abstractmethod

from haggler.envs.market.moves import Move, SellerView
from haggler.envs.market.rules import Market

MAX_REPLY_CHARACTERS = 100_000


def unreadable(reply: str, problem: str) -> Move:
    return Move("unreadable", reply=reply[:MAX_REPLY_CHARACTERS], problem=problem)


def as_text(words: str) -> str:
    """Keeps someone else's words on one line and free of tags, so that they cannot pass for the engine's."""
    return html.escape(" ".join(words.split()), quote=False)


def quoted(talk: str) -> str:
    """Square brackets go too: they mark actions, and some models' control tokens, such as [INST]."""
    return as_text(talk).replace("[", "(").replace("]", ")")


def after_thinking(reply: str) -> str:
    """A reasoning model thinks first, and may draft whole replies there. Some templates open the thought for it."""
    opened = reply.lstrip().startswith("<think>")
    closed = "</think>" in reply and not reply.lstrip().startswith("<thought>")
    return reply.partition("</think>")[2] if opened or closed else reply


class Dialect(ABC):
    @abstractmethod
    def instructions(self, market: Market) -> str:
        """The system prompt: rules and the form of a reply, with no advice on strategy."""

    @abstractmethod
    def observation(self, view: SellerView) -> str:
        """What the seller is told before its next move: the scene at first, and then the latest answer."""

    @abstractmethod
    def read(self, reply: str, view: SellerView) -> Move:
        """The move that a reply makes. Never raises: a reply of any other form is an unreadable move."""

    @abstractmethod
    def write(self, move: Move, view: SellerView) -> str:
        """A reply that reads as this move, or as the nearest one that the dialect can say."""

    def grammar(self, market: Market) -> tuple[str, ...] | None:
        """The well-formed replies to sample among, where they can be listed. Form only: many are illegal moves."""
        return None
