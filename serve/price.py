"""Negotiations over one price: how counterparts who write when they like become the market's turns."""

from dataclasses import dataclass
from typing import Any

from haggler.agents.guard.games import MAX_PRICE, STANDING_BID
from haggler.agents.guard.gate import Verdict
from haggler.agents.guard.words import written
from haggler.agents.solver.real_bids import market_of
from haggler.envs.catalog.money import decimal
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Stakes
from haggler.envs.market.moves import Exchange, Move, SellerView
from haggler.envs.market.rules import Market
from haggler.serve.records import Approval, Bid, Channel, Offer, Terms
from haggler.serve.transaction import EXPIRED, GONE, NOT_SERVED, SOLD, Refusal, Status, Transaction, Turn

WITHDRAWN = "Your offer is withdrawn."
FINAL = "I cannot make another offer, but my last one still stands."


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
        if self.listed is None:
            return "closed"
        if not self._has_turns(channel, self.seats(channel)):
            return "final_offer" if self.open_offer(channel) else "closed"
        return "waiting" if channel.bid and not self.expired(channel.bid) else "your_turn"

    def open_offer(self, channel: Channel) -> Offer | None:
        return super().open_offer(channel) if self.listed else None

    def notice(self, channel: Channel) -> str:
        if not (self.listed or channel.ended):
            return NOT_SERVED
        if channel.offers and not channel.ended and self.status(channel) == "closed":  # whatever it has bid since
            return EXPIRED if self.expired(channel.offers[-1]) else GONE
        return super().notice(channel)

    def words(self, channel: Channel) -> str:
        if channel.note == FINAL and not self.open_offer(channel):
            return channel.last_words or self.notice(channel)
        return super().words(channel)

    def catch_up(self) -> None:
        """After a cut in the list price, the offers and bids that stand above it come down to it."""
        if self.negotiation.closed:
            return
        if self.store.stock_left(self.negotiation.sku) == 0:
            self.close("it is out of stock", SOLD)
            return
        self.end_stale_holds()
        if self.listed is None:  # nothing ends, since the next catalogue may have it again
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

    def end_stale_holds(self) -> None:
        """Nobody should approve one price, and so agree to another."""
        super().end_stale_holds()
        for channel in self.negotiation.channels:
            if not (channel.held and (approval := self.store.approval(channel.held))):
                continue
            answered = approval.terms[0] if approval.kind == "accept" else approval.bid
            if self.listed is None:
                self._end_hold(channel, "void", "the catalogue does not have the product")
            elif approval.terms[0] != self._within_list(approval.terms[0]):
                self._end_hold(channel, "void", "the list price has been cut")
            elif channel.bid is None or answered not in (None, channel.bid.terms[0]):
                self._end_hold(channel, "void", "the counterpart has changed or withdrawn its bid")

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

    def accept(self, channel: Channel, name: str) -> None:
        if self.listed is None and not channel.ended:
            raise Refusal(409, NOT_SERVED)
        super().accept(channel, name)

    def hear(self, channel: Channel, message: str, **details: str) -> None:
        """Words that bind nobody."""
        self._hear(channel, is_bid="price" in details)
        self.log("message", channel, message=message, **details)

    def ask_to_confirm(self, channel: Channel, price: int, argument: str) -> int:
        channel.to_confirm, channel.argument = self._within_list(price), argument
        return channel.to_confirm

    def withdraw(self, channel: Channel) -> bool:
        """Takes back the bid that we have not answered, and says whether there was one."""
        if channel.ended == "deal":
            raise Refusal(409, "A deal has been made.")
        channel.to_confirm = None
        if channel.ended or not channel.bid:
            return False
        self._note_held_bid(channel)
        channel.bid.withdrawn, channel.note = True, WITHDRAWN
        self.log("retracted", channel, text=WITHDRAWN)
        return True

    def _note_held_bid(self, channel: Channel) -> None:
        if channel.held and channel.bid:
            bids = (channel.bid.terms, channel.held_bid or channel.bid.terms)
            channel.held_bid = max(bids, key=lambda terms: self._mirror(terms[0]))

    def _hold_finding(self, channel: Channel, verdict: Verdict) -> tuple[str, str] | None:
        """Otherwise falling bids would find the floor, as the first that is not held."""
        if finding := super()._hold_finding(channel, verdict):
            return finding
        if channel.bid and channel.held_bid and self._mirror(channel.bid.terms[0]) < self._mirror(channel.held_bid[0]):
            return "held_bid", f"the counterpart went back on a bid of {decimal(channel.held_bid[0])}, which was held"
        return None

    def _shown_to_approver(self, channel: Channel) -> dict[str, Any]:
        bid = channel.bid and channel.bid.terms[0]
        return {"title": self.product.title, "list_price": self.product.list_price, "bid": bid}

    def bid(self, channel: Channel, named: int, message: str) -> None:
        heard = channel.argument if named == channel.to_confirm and channel.argument else message
        self._hear(channel)
        price, offer = self._within_list(named), self.open_offer(channel)
        self.log("bid", channel, price=decimal(named), message=message)
        if offer and self._mirror(price) >= self._mirror(offer.terms[0]) and self._take_up(channel, offer):
            return
        self._note_held_bid(channel)
        channel.add_bid(Bid(terms=(price,), message=heard, at=self.now))
        self.end_stale_holds()
        # The player is not asked about a bid that follows our last message. It is taken if it meets a rival's offer.
        seats = self.seats(channel)
        if channel.offers and not channel.held and not self._has_turns(channel, seats):
            asks = [self._mirror(offer.terms[0]) for rival in seats if (offer := self.open_offer(rival))]
            if asks and self._mirror(price) >= min(asks):
                view = self._with_last_bids(self._view(seats), seats)
                self._carry_out(seats, view, self._judge(view, Move("accept", seats.index(channel)), channel))
        if self.status(channel) == "final_offer":
            self.say(channel, FINAL)

    def _start_games(self) -> None:
        """Seats those who have bid, once there are enough for a game or no one else is worth waiting for."""
        seated = {name for game in self.negotiation.games for name in game}
        lobby = [channel for channel in self.negotiation.channels if channel.id not in seated and not channel.ended]
        ready, size = [channel for channel in lobby if channel.bid], self.market.buyers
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

    def _bounded(self, view: SellerView, move: Any) -> Any:
        """One who has started again is asked the price that it has heard before, in place of any lower one."""
        if not (stakes := self.guard.stakes(view, move)):
            return move
        price = self._within_list(max(stakes.terms["price"], self.negotiation.least or stakes.terms["price"]))
        return move if price == stakes.terms["price"] else Move("offer", move.buyer, price)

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
        return view, Move(approval.kind, seats.index(channel), price, approval.text, approval.reply)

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
