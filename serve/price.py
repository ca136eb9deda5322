"""Negotiations over one price: how counterparts who write when they like become the market's turns."""

from dataclasses import dataclass
from typing import Any

from haggler.agents.guard.games import MAX_PRICE, STANDING_BID
from haggler.agents.guard.gate import Verdict
from haggler.agents.guard.words import written
from haggler.agents.solver.real_bids import market_of
from haggler.envs.catalog.money import amount, decimal
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Stakes
from haggler.envs.market.moves import Exchange, Move, SellerView
from haggler.envs.market.rules import Market
from haggler.serve.prose import Reading
from haggler.serve.records import Approval, Bid, Channel, Offer, Terms
from haggler.serve.transaction import NOT_SERVED, Refusal, Status, Transaction, Turn

CONFIRM = 'Is your offer {}, for the item as listed and with no other terms? Answer "yes" to make it binding.'
INVITE = "What price would you like to offer?"
CONSIDERING = "Your offer is being considered."


@dataclass(frozen=True)
class PriceTransaction(Transaction):
    market: Market
    listed: Product | None  # None once the catalogue or the market no longer has it as it was opened

    @property
    def product(self) -> Product:
        if self.listed is None:
            raise Refusal(409, NOT_SERVED)
        return self.listed

    def status(self, channel: Channel) -> Status:
        if channel.ended:
            return channel.ended
        if not self._has_turns(channel, self.seats(channel)):
            return "final_offer" if self.open_offer(channel) else "closed"
        return "waiting" if channel.bid and not self.expired(channel.bid) else "your_turn"

    def catch_up(self) -> None:
        """After a cut in the list price, the offers and bids that stand above it come down to it."""
        if self.listed is None or self.negotiation.closed:
            return
        self.negotiation.title, self.negotiation.list_price = self.listed.title, self.listed.list_price
        for channel in self.negotiation.channels:
            if not channel.ended and channel.bid:
                channel.bid.terms = (self._within_list(channel.bid.terms[0]),)
            offer = self.open_offer(channel)
            if offer and offer.terms[0] != (price := self._within_list(offer.terms[0])):
                offer.terms, offer.reply = (price,), ""
                offer.text = written(self._view([channel]), Move("offer", 0, price))
                self.log("repriced", channel, offer=offer.id, price=decimal(price), text=offer.text)

    def turns_due(self) -> list[Turn]:
        if self.negotiation.closed or self.listed is None:
            return []
        self.end_stale_holds()
        self._start_games()
        games = ([self.negotiation.channel(name) for name in game] for game in self.negotiation.games)
        return [
            (seats[0].id, self._view(seats))
            for seats in games
            if any(self._standing_bid(channel, seats) for channel in seats)
            and not any(channel.held or self._is_awaited(channel) for channel in seats)
        ]

    def hear_message(self, channel: Channel, message: str, reading: Reading) -> None:
        """Words lead to a bid only once the counterpart has confirmed the price."""
        if reading.is_yes and channel.to_confirm is not None:
            self._bid(channel, channel.to_confirm, message)
            return
        if self.listed is None:
            raise Refusal(409, NOT_SERVED)
        self._hear(channel)
        self.log("message", channel, message=message)
        if reading.is_yes and (offer := self.open_offer(channel)):
            reading = reading._replace(price=offer.terms[0])
        if reading.price is None and not reading.reply:
            reading = reading._replace(reply=CONSIDERING if self.status(channel) == "waiting" else INVITE)
        self._answer(channel, message, reading)

    def hear_bid(self, channel: Channel, price: int, message: str, reading: Reading) -> None:
        """A bid that comes with a condition is not an offer of that price alone, so the counterpart is asked again."""
        if reading.has_condition:
            self._hear(channel)
            self.log("message", channel, message=message, price=decimal(price))
            self._answer(channel, message, reading)
        else:
            self._bid(channel, price, message)
            self._answer(channel, message, reading._replace(price=None))

    def _answer(self, channel: Channel, message: str, reading: Reading) -> None:
        channel.note = reading.reply
        if reading.price is not None:
            channel.to_confirm = self._within_list(reading.price)
            channel.note = (
                f"{reading.reply} {CONFIRM.format(amount(channel.to_confirm, self.product.currency))}".strip()
            )
        if reading.for_a_person:
            channel.question = message
        if channel.note:
            self.log("reply", channel, text=channel.note, by="")

    def _bid(self, channel: Channel, named: int, message: str) -> None:
        if self.listed is None:
            raise Refusal(409, NOT_SERVED)
        price, offer = self._within_list(named), self.open_offer(channel)
        self._hear(channel)
        self.log("bid", channel, price=decimal(named), message=message)
        if offer and self._mirror(price) >= self._mirror(offer.terms[0]) and self._take_up(channel, offer):
            return
        # A hold outlasts a new bid. Otherwise falling bids would find the floor, as the first that is not held.
        channel.add_bid(Bid(terms=(price,), message=message, at=self.now))
        # The player is not asked about a bid that follows our last message. It is taken if it meets a rival's offer.
        seats = self.seats(channel)
        if channel.offers and not channel.held and not self._has_turns(channel, seats):
            asks = [self._mirror(offer.terms[0]) for rival in seats if (offer := self.open_offer(rival))]
            if asks and self._mirror(price) >= min(asks):
                view = self._with_last_bids(self._view(seats), seats)
                self._carry_out(seats, view, self._judge(view, Move("accept", seats.index(channel)), channel))

    def _start_games(self) -> None:
        """Seats those who have bid, once there are enough for a game or no one else is worth waiting for."""
        seated = {name for game in self.negotiation.games for name in game}
        lobby = [channel for channel in self.negotiation.channels if channel.id not in seated and not channel.ended]
        ready, size = [channel for channel in lobby if channel.opening], self.market.buyers
        first_bid = min((channel.opening.at for channel in ready if channel.opening), default=self.now)
        if len(ready) < len(lobby) and self.now - first_bid < self.negotiation.patience:
            ready = ready[: len(ready) - len(ready) % size]
        names = [channel.id for channel in ready]
        self.negotiation.games += [names[start : start + size] for start in range(0, len(names), size)]

    def _has_turns(self, channel: Channel, seats: list[Channel]) -> bool:
        used = sum(len(seat.offers) for seat in seats)
        return len(channel.offers) < self.market.turns_per_buyer and used < self.market.turns

    def _live_bid(self, channel: Channel) -> Bid | None:
        return channel.bid if channel.bid and not channel.ended and not self.expired(channel.bid) else None

    def _standing_bid(self, channel: Channel, seats: list[Channel]) -> Bid | None:
        return self._live_bid(channel) if self._has_turns(channel, seats) else None

    def _is_our_turn(self, channel: Channel) -> bool:
        return self._standing_bid(channel, self.seats(channel)) is not None

    def _is_awaited(self, channel: Channel) -> bool:
        offer = self.open_offer(channel)
        return offer is not None and not offer.answer and self.now - offer.at < self.negotiation.patience

    def _view(self, seats: list[Channel]) -> SellerView:
        """What a seller in training would see. One who has not answered our offer is out until it does."""

        def heard(bid: Bid | None) -> Move | None:
            return Move("offer", None, self._mirror(bid.terms[0]), bid.message).public(market.talk) if bid else None

        market = self.market
        if len(seats) != market.buyers:
            market = market_of(market, len(seats), market.turns)
        offers = sorted((offer.turn, seat, offer) for seat, channel in enumerate(seats) for offer in channel.offers)
        exchanges = tuple(
            Exchange(Move("offer", seat, self._mirror(offer.terms[0]), offer.text, offer.reply), heard(offer.answer))
            for _, seat, offer in offers
        )
        openings = tuple(heard(channel.opening) or Move("quit") for channel in seats)
        standing = (self._standing_bid(channel, seats) for channel in seats)
        bids = tuple(self._mirror(bid.terms[0]) if bid else None for bid in standing)
        return SellerView(market, self.product, openings, exchanges, bids, tuple(len(seat.offers) for seat in seats))

    def _with_last_bids(self, view: SellerView, seats: list[Channel]) -> SellerView:
        """Also the bids of those who can hear no more offers. A player never sees them, yet they bind."""
        live = map(self._live_bid, seats)
        return view._replace(bids=tuple(self._mirror(bid.terms[0]) if bid else None for bid in live))

    def _mirror(self, price: int) -> int:
        """From real money to the game's price, and back."""
        return self.market.real_price(price, self.product.list_price)

    def _within_list(self, price: int) -> int:
        """No customer pays above the list price. It takes real money and the game's prices alike."""
        return min(price, self.product.list_price) if self.market.role == "seller" else price

    def _judge(self, view: SellerView, move: Any, channel: Channel | None = None, age: float = 0) -> Verdict:
        if isinstance(move, Move) and type(move.price) is int and move.price != self._within_list(move.price):
            move = Move(move.kind, move.buyer, self._within_list(move.price))
        return super()._judge(view, move, channel, age)

    def _carry_out(self, seats: list[Channel], view: SellerView, verdict: Verdict, approved: bool = False) -> None:
        """No move goes out that is worse for us than a bid which the player could not see."""
        if verdict.move and (wider := self._with_last_bids(view, seats)) != view:
            again = self.guard.judge(wider, verdict.move)
            if again.rule == STANDING_BID:
                self._logged(again)
                view, verdict, approved = wider, self._fallback(seats, wider, None, STANDING_BID), False
        super()._carry_out(seats, view, verdict, approved)

    def _held_move(self, channel: Channel, approval: Approval) -> tuple[SellerView, Move]:
        seats = self.seats(channel)
        view = self._view(seats) if self._is_our_turn(channel) else self._with_last_bids(self._view(seats), seats)
        price = self._mirror(approval.terms[0]) if approval.kind == "offer" else None
        if price is not None and price != self._within_list(price):  # the list price has been cut since
            return view, Move("offer", seats.index(channel), self._within_list(price))
        return view, Move(approval.kind, seats.index(channel), price, approval.text, approval.reply)

    def _has_changed_bid(self, channel: Channel, approval: Approval) -> bool:
        return channel.bid is not None and channel.bid.terms[0] != self._within_list(approval.terms[0])

    def _counter_offer(self, view: SellerView, move: Move, price: int) -> Move:
        if price != self._within_list(price):
            raise Refusal(409, "That price is above the list price.")
        return Move("offer", move.buyer, self._mirror(price))

    def _bound_by(self, seats: list[Channel], stakes: Stakes) -> tuple[Channel, Terms]:
        return seats[stakes.to - 1], (self._mirror(stakes.terms["price"]),)

    def _as_acceptance(self, channel: Channel, offer: Offer) -> tuple[SellerView, Move]:
        earlier = channel.model_copy(update={"offers": channel.offers[:-1]})
        return self._view([earlier])._replace(bids=(self._mirror(offer.terms[0]),)), Move("accept", 0)

    def _cost(self) -> int:
        return self._mirror(self.product.cost)

    def _for_log(self, terms: Terms) -> dict[str, Any]:
        return {"price": decimal(terms[0])} if 0 <= terms[0] <= MAX_PRICE else {}
