"""What a seat in the market may do, and what it may see."""

import random
from typing import TYPE_CHECKING, Literal, NamedTuple

from haggler.envs.catalog.products import Product
from haggler.envs.engine.dialect import MAX_REPLY_CHARACTERS
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.keys import RECORDED
from haggler.envs.market.scenario import SELLER, BuyerType

if TYPE_CHECKING:
    from haggler.envs.market.rules import Market

LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"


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

    market: "Market"
    product: Product
    openings: tuple[Move, ...]
    exchanges: tuple[Exchange, ...]
    bids: tuple[int | None, ...]  # each buyer's standing bid; None for a buyer who is out
    messages: tuple[int, ...]  # how many each buyer has had

    @property
    def seat(self) -> int:
        return SELLER

    @property
    def strategy(self) -> str:
        """Who plays the seller, where that is not the learner."""
        return self.market.against

    @property
    def luck(self) -> int:
        """The seller has no draw of its own, so the game's public start stands for one."""
        return derive_seed(self.product.sku, *(opening.price or 0 for opening in self.openings))

    def chance(self, purpose: str | int) -> random.Random:
        return random.Random(derive_seed(self.luck, purpose))

    @property
    def turns_left(self) -> int:
        return self.market.turns - len(self.exchanges)

    @property
    def standing_bids(self) -> dict[int, int]:
        """The buyers still in, with their bids."""
        return {buyer: bid for buyer, bid in enumerate(self.bids) if bid is not None}

    def own_turns(self) -> list[tuple["SellerView", Move]]:
        market, turns = self.market, []
        bids = [standing_bid(market, opening, 0) for opening in self.openings]
        messages = [0] * len(bids)
        for turn, (move, answer) in enumerate(self.exchanges):
            view = SellerView(market, self.product, self.openings, self.exchanges[:turn], tuple(bids), tuple(messages))
            turns.append((view, move))
            if answer and move.buyer is not None:
                messages[move.buyer] += 1
                bids[move.buyer] = standing_bid(market, answer, messages[move.buyer])
        return turns


class BuyerView(NamedTuple):
    """All that one buyer knows: its own draw and its own channel, and not the cost."""

    market: "Market"
    title: str
    description: str
    list_price: int
    draw: BuyerType
    heard: tuple[Move, ...]  # the seller's offers; none yet when the opening bid is due
    said: tuple[Move, ...]
    seat: int = 1
    currency: str = ""

    @property
    def budget(self) -> int:
        """The most that it will pay, in cents."""
        if self.draw.strategy == RECORDED:
            return max(self.draw.pace)  # its highest logged bid
        return self.market.price_of(self.draw.budget, self.list_price)

    @property
    def strategy(self) -> str:
        return self.draw.strategy

    @property
    def luck(self) -> int:
        return self.draw.luck

    def chance(self, purpose: str | int) -> random.Random:
        """The buyer's own random numbers, which are the same whichever seller it meets."""
        return random.Random(derive_seed(self.draw.luck, purpose))

    def own_turns(self) -> list[tuple["BuyerView", Move]]:
        turns = enumerate(self.said)
        return [(self._replace(heard=self.heard[:turn], said=self.said[:turn]), move) for turn, move in turns]


def unreadable(reply: str, problem: str) -> Move:
    return Move("unreadable", reply=reply[:MAX_REPLY_CHARACTERS], problem=problem)


def standing_bid(market: "Market", answer: Move, messages: int) -> int | None:
    """What a buyer's answer leaves on the table, once it has heard so many messages. None if it is out."""
    return answer.price if answer.kind == "offer" and messages < market.turns_per_buyer else None
