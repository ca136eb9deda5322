"""What every dialect does: turn a seller's view into text, and text into a move."""

from abc import ABC, abstractmethod

from haggler.envs.moves import Move, SellerView
from haggler.envs.rules import Market

MAX_REPLY_CHARACTERS = 100_000


def unreadable(reply: str, problem: str) -> Move:
    return Move("unreadable", reply=reply[:MAX_REPLY_CHARACTERS], problem=problem)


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
