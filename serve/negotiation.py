"""A negotiation as it is stored, and how counterparts who write when they like become the game's turns.

Prices here are real money, in cents, so that they keep their meaning when the catalogue changes.
"""

import secrets
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from haggler.agents.solver.real_bids import market_of
from haggler.envs.catalog.products import Product
from haggler.envs.market.moves import Exchange, Move, SellerView
from haggler.envs.market.rules import MarketRules

Status = Literal["your_turn", "waiting", "final_offer", "deal", "closed"]


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(8)}"


class Bid(BaseModel):
    price: int
    message: str
    at: float


class Offer(BaseModel):
    id: str
    price: int
    text: str
    reply: str  # what the model wrote, for its later context
    at: float
    turn: int  # within its game
    approved: bool
    withdrawn: bool = False
    answer: Bid | None = None


class Deal(BaseModel):
    negotiation: str
    channel: str
    sku: str
    item: str
    price: int
    currency: str
    offer: str | None  # None where we accepted their bid
    at: float
    arm: str = ""  # format 1 stored neither this nor the cost
    cost: int | None = None  # or a buyer's budget
    cancelled: bool = False  # kept in a table of its own, as a deal is never changed


class Channel(BaseModel):
    """One counterpart's sealed line."""

    id: str
    opening: Bid | None = None
    offers: list[Offer] = []
    bids_made: int = 0
    held: str | None = None  # the approval that our next move here waits for
    ended: Literal["deal", "closed"] | None = None
    last_words: str = ""
    note: str = ""  # our answer to the words of its latest message
    to_confirm: int | None = None  # a price that does not bind yet
    question: str | None = None  # its words that wait for a person

    @property
    def bid(self) -> Bid | None:
        """The bid that we have not answered yet."""
        return self.offers[-1].answer if self.offers else self.opening


class Negotiation(BaseModel):
    id: str
    sku: str
    item: str
    role: Literal["seller", "buyer"]
    title: str
    list_price: int
    currency: str
    patience: float
    channels: list[Channel] = []
    games: list[list[str]] = []  # the channels in each, by seat
    closed: bool = False
    deal: Deal | None = None
    arm: str = ""  # the player that it keeps for life; format 1 stored none

    def channel(self, name: str) -> Channel:
        return next(channel for channel in self.channels if channel.id == name)


@dataclass(frozen=True)
class Moment:
    """A negotiation at one moment, under the rules that the server now has."""

    negotiation: Negotiation
    market: MarketRules
    expiry: float | None
    now: float

    def expired(self, made: Bid | Offer) -> bool:
        return self.expiry is not None and self.now - made.at >= self.expiry

    def seats(self, channel: Channel) -> list[Channel]:
        """Everyone in this channel's game; nobody before it has one."""
        game = next((game for game in self.negotiation.games if channel.id in game), [])
        return [self.negotiation.channel(name) for name in game]

    def open_offer(self, channel: Channel) -> Offer | None:
        offer = channel.offers[-1] if channel.offers and not channel.ended else None
        return offer if offer and not offer.withdrawn and not self.expired(offer) else None

    def status(self, channel: Channel) -> Status:
        """As its counterpart sees it: a held move looks like any other wait."""
        if channel.ended:
            return "deal" if channel.ended == "deal" else "closed"
        if not self._has_turns(channel, self.seats(channel)):
            return "final_offer" if self.open_offer(channel) else "closed"
        return "waiting" if channel.bid and not self.expired(channel.bid) else "your_turn"

    def start_games(self) -> None:
        """Seats those who have bid, once there are enough for a game or no one else is worth waiting for."""
        seated = {name for game in self.negotiation.games for name in game}
        lobby = [channel for channel in self.negotiation.channels if channel.id not in seated and not channel.ended]
        ready, size = [channel for channel in lobby if channel.opening], self.market.buyers
        first_bid = min((channel.opening.at for channel in ready if channel.opening), default=self.now)
        if len(ready) < len(lobby) and self.now - first_bid < self.negotiation.patience:
            ready = ready[: len(ready) - len(ready) % size]
        names = [channel.id for channel in ready]
        self.negotiation.games += [names[start : start + size] for start in range(0, len(names), size)]

    def games_due(self) -> list[list[Channel]]:
        """The games in which it is our turn."""
        games = ([self.negotiation.channel(name) for name in game] for game in self.negotiation.games)
        return [
            seats
            for seats in games
            if any(self._standing_bid(channel, seats) for channel in seats)
            and not any(channel.held or self._awaited(channel) for channel in seats)
        ]

    def with_last_bids(self, view: SellerView, seats: list[Channel]) -> SellerView:
        """Also the bids of those who can hear no more offers. A player never sees them, yet they bind."""
        live = (channel.bid if not channel.ended else None for channel in seats)
        bids = (self.mirror(bid.price, view.product) if bid and not self.expired(bid) else None for bid in live)
        return view._replace(bids=tuple(bids))

    def view(self, seats: list[Channel], product: Product) -> SellerView:
        """What a seller in training would see. One who has not answered our offer is out until it does."""

        def heard(bid: Bid | None) -> Move | None:
            if bid is None:
                return None
            return Move("offer", None, self.mirror(bid.price, product), bid.message).public(self.market.talk)

        offers = sorted((offer.turn, seat, offer) for seat, channel in enumerate(seats) for offer in channel.offers)
        exchanges = tuple(
            Exchange(
                Move("offer", seat, self.mirror(offer.price, product), offer.text, offer.reply), heard(offer.answer)
            )
            for _, seat, offer in offers
        )
        bids = (self._standing_bid(channel, seats) for channel in seats)
        return SellerView(
            self._market_for(seats),
            product,
            tuple(heard(channel.opening) or Move("quit") for channel in seats),
            exchanges,
            tuple(self.mirror(bid.price, product) if bid else None for bid in bids),
            tuple(len(channel.offers) for channel in seats),
        )

    def mirror(self, price: int, product: Product) -> int:
        """From real money to the game's price, and back."""
        return self.market.real_price(price, product.list_price)

    def _market_for(self, seats: list[Channel]) -> MarketRules:
        market = self.market
        return market if len(seats) == market.buyers else market_of(market, len(seats), market.turns)

    def _has_turns(self, channel: Channel, seats: list[Channel]) -> bool:
        used = sum(len(seat.offers) for seat in seats)
        return len(channel.offers) < self.market.turns_per_buyer and used < self.market.turns

    def _standing_bid(self, channel: Channel, seats: list[Channel]) -> Bid | None:
        bid = channel.bid
        return bid if bid and not channel.ended and not self.expired(bid) and self._has_turns(channel, seats) else None

    def _awaited(self, channel: Channel) -> bool:
        offer = self.open_offer(channel)
        return offer is not None and not offer.answer and self.now - offer.at < self.negotiation.patience
