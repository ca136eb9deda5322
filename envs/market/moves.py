"""What a seat may do, what it may see, and the protocol of whatever takes a seat."""

import random
from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol, TypeVar

from haggler.envs.catalog.products import Product
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import BuyerType, derive_seed

LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
# Two problems of an unreadable move that are counted apart from a bad format.
CUT_OFF, REFUSED = "cut off at the token limit", "the model refused"


class Move(NamedTuple):
    """One message. Only `kind`, `buyer` and `price` bind. From a buyer, an offer is a bid and to quit is to leave."""

    kind: Literal["offer", "accept", "quit", "unreadable"]
    buyer: int | None = None  # whom the seller addresses
    price: int | None = None  # cents; only an offer has one
    talk: str = ""  # words for the other side
    reply: str = ""  # the text that the move was read from, private thoughts included
    problem: str = ""  # why that text was unreadable

    def public(self, with_talk: bool = True) -> "Move":
        """The move as the other side hears it."""
        kind, buyer, price, talk, reply, problem = self
        if buyer is None and not (talk or reply or problem):
            return self
        return Move(kind, None, price, talk if with_talk else "")


class Exchange(NamedTuple):
    """A seller's message and the answer to it. A message that ends the game gets none."""

    move: Move
    answer: Move | None


class SellerView(NamedTuple):
    """All that the seller knows. The buyers' draws are no part of it."""

    market: Market
    product: Product
    openings: tuple[Move, ...]
    exchanges: tuple[Exchange, ...]
    bids: tuple[int | None, ...]  # each buyer's standing bid; None for a buyer who is out
    messages: tuple[int, ...]  # how many each buyer has had

    @property
    def turns_left(self) -> int:
        return self.market.turns - len(self.exchanges)

    @property
    def standing_bids(self) -> dict[int, int]:
        """The buyers still in, with their bids."""
        return {buyer: bid for buyer, bid in enumerate(self.bids) if bid is not None}


class BuyerView(NamedTuple):
    """All that one buyer knows: its own draw and its own channel, and not the cost."""

    market: Market
    title: str
    description: str
    list_price: int
    draw: BuyerType
    heard: tuple[Move, ...]  # the seller's offers; none yet when the opening bid is due
    said: tuple[Move, ...]

    @property
    def budget(self) -> int:
        """In cents."""
        return self.market.price_of(self.draw.budget, self.list_price)

    def chance(self, purpose: str | int) -> random.Random:
        """The buyer's own luck, which is the same whichever seller it meets."""
        return random.Random(derive_seed(self.draw.luck, purpose))


View = TypeVar("View", contravariant=True)


class Player(Protocol[View]):
    def act(self, views: Sequence[View]) -> Sequence[Move | None]:
        """One move for each view, in order. None reports a failure such as an outage, and voids that game."""
