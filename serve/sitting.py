"""Everything that can happen to one negotiation, within one transaction. Only `_carry_out` and `accept` bind us."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from haggler.agents.guard.gate import MAX_PRICE, STANDING_BID, Guard, Verdict
from haggler.agents.guard.words import written
from haggler.envs.catalog.money import decimal
from haggler.envs.catalog.products import Product
from haggler.envs.market.moves import Move, SellerView
from haggler.envs.market.offers.database import BUYER_LEFT
from haggler.serve.negotiation import Bid, Channel, Deal, Moment, Offer, new_id
from haggler.serve.store import Approval, ApprovalStatus, Store

MAX_BIDS = 100  # in one channel
MAX_LOGGED_CHARACTERS = 4000
GONE = "This offer no longer stands."  # whatever the cause, which might tell of the floor or of a rival
CLOSED = "This negotiation is closed."
CANCELLED = "This deal has been cancelled."


class Refusal(Exception):
    """A request that cannot be met, with its HTTP status. What the transaction did before it is kept."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Proposal(NamedTuple):
    """A player's answer to one view."""

    move: Move | None
    failure: str = ""  # why there is no move
    batch: int = 0  # how many views were answered together


@dataclass(frozen=True)
class Sitting(Moment):
    store: Store
    guard: Guard
    listed: Product | None  # None once the catalogue or the market no longer has it as it was opened

    @property
    def product(self) -> Product:
        if self.listed is None:
            raise Refusal(409, "This item is not on offer at present.")
        return self.listed

    def log(self, event: str, channel: Channel | None = None, **details: Any) -> None:
        self.store.append(self.now, self.negotiation.id, channel.id if channel else None, event, details)

    def turns_due(self) -> list[tuple[str, SellerView]]:
        """Our turns, each with the first channel of its game. Time may have ended a hold or a wait."""
        if self.negotiation.closed or self.listed is None:
            return []
        self.end_stale_holds()
        self.start_games()
        return [(seats[0].id, self.view(seats, self.product)) for seats in self.games_due()]

    def end_stale_holds(self) -> None:
        """A held move answers a bid, and expires with it."""
        for channel in self.negotiation.channels:
            if channel.held and channel.bid and self.expired(channel.bid):
                self._end_hold(channel, "void", "it expired")

    def within_list(self, price: int) -> int:
        """No customer pays above the list price. It takes real money and the game's prices alike."""
        return min(price, self.product.list_price) if self.market.role == "seller" else price

    def follow_list_price(self) -> None:
        """After a cut in the list price, the offers and bids that stand above it come down to it."""
        for channel in self.negotiation.channels if self.listed else ():
            if not channel.ended and channel.bid:
                channel.bid.price = self.within_list(channel.bid.price)
            if (offer := self.open_offer(channel)) and offer.price != (price := self.within_list(offer.price)):
                offer.price, offer.reply = price, ""
                offer.text = written(self.view([channel], self.product), Move("offer", 0, price))
                self.log("repriced", channel, offer=offer.id, price=decimal(price), text=offer.text)

    def hear(self, channel: Channel) -> None:
        """Counts a message of the counterpart's, which replaces whatever we said about its last."""
        if self.status(channel) in ("deal", "closed"):
            raise Refusal(409, CLOSED)
        if channel.bids_made >= MAX_BIDS:
            raise Refusal(429, f"A channel takes at most {MAX_BIDS} bids and messages.")
        channel.bids_made += 1
        channel.note, channel.to_confirm = "", None

    def bid(self, channel: Channel, price: int, message: str) -> None:
        product, offer = self.product, self.open_offer(channel)
        self.hear(channel)
        self.log("bid", channel, price=decimal(price), message=message)
        price = self.within_list(price)
        # A hold outlasts a new bid. Otherwise falling bids would find the floor, as the first that is not held.
        meets_offer = offer and self.mirror(price, product) >= self.mirror(offer.price, product)
        if offer and meets_offer and self._take_up(channel, offer):
            return
        if channel.offers:
            channel.offers[-1].answer = Bid(price=price, message=message, at=self.now)
        else:
            channel.opening = Bid(price=price, message=message, at=self.now)
        self._take_last_bid(channel)

    def _take_last_bid(self, channel: Channel) -> None:
        """Nobody is asked about a bid that follows our last message. It is taken if it meets our offer to a rival."""
        seats = self.seats(channel)
        if not channel.offers or channel.held or self._has_turns(channel, seats):
            return
        view, seat = self.with_last_bids(self.view(seats, self.product), seats), seats.index(channel)
        asks = [self.mirror(offer.price, self.product) for rival in seats if (offer := self.open_offer(rival))]
        if asks and view.standing_bids[seat] >= min(asks):
            self._carry_out(seats, view, self._logged(self.guard.judge(view, Move("accept", seat)), channel))

    def accept(self, channel: Channel, name: str) -> None:
        offer = next((offer for offer in channel.offers if offer.id == name), None)
        if offer is None:
            raise Refusal(404, "No such offer was made in this channel.")
        if self.negotiation.deal and self.negotiation.deal.offer == name:
            return
        if channel.ended or offer.withdrawn or offer is not channel.offers[-1] or not self._take_up(channel, offer):
            raise Refusal(409, GONE)
        channel.note, channel.to_confirm = "", None

    def cancel(self, by: str, reason: str) -> None:
        """Undoes the deal, as when it is not paid for. The item can then be sold again."""
        if (deal := self.negotiation.deal) is None:
            if not any(channel.last_words == CANCELLED for channel in self.negotiation.channels):
                raise Refusal(409, "This negotiation has no deal.")
            return
        self.store.cancel_deal(deal)
        channel, self.negotiation.deal = self.negotiation.channel(deal.channel), None
        channel.ended, channel.last_words, channel.note = "closed", CANCELLED, ""
        self.log("cancelled", channel, by=by, reason=reason)

    def leave(self, channel: Channel) -> None:
        if channel.ended == "deal":
            raise Refusal(409, "A deal has been made.")
        if not channel.ended:
            self._end(channel, BUYER_LEFT)

    def close(self, why: str) -> None:
        for channel in self.negotiation.channels:
            if not channel.ended:
                self._end(channel, why)
        self.negotiation.closed = True

    def propose(self, first: str, view: SellerView, proposal: Proposal, player: str) -> None:
        """Carries out the player's move or else the fallback, unless the game has moved on while it thought."""
        if (first, view) not in self.turns_due():
            return
        seats = self.seats(self.negotiation.channel(first))
        if proposal.move is None:
            self.log("failure", by=player, reason=proposal.failure)
            verdict = Verdict("veto", None)
        else:
            self._log_proposal(seats, proposal.move, by=player, batch=proposal.batch)
            verdict = self._logged(self.guard.judge(view, self._not_above_list(proposal.move)))
        self._carry_out(seats, view, verdict if verdict.move else self._fallback(seats, view, proposal.move, verdict))

    def _not_above_list(self, move: Move) -> Move:
        if isinstance(move, Move) and type(move.price) is int and move.price != self.within_list(move.price):
            return Move(move.kind, move.buyer, self.within_list(move.price))
        return move

    def decide(self, approval: Approval, approve: bool, approver: str = "", counter_price: int | None = None) -> None:
        """With `counter_price`, that offer goes out in the held move's place, if it passes the gate."""
        channel = self.negotiation.channel(approval.channel)
        seats = self.seats(channel)
        view, seat = self.view(seats, self.product), seats.index(channel)
        if out_of_turns := seat not in view.standing_bids:
            view = self.with_last_bids(view, seats)
        price = self.mirror(approval.price, self.product) if approval.kind == "offer" else None
        move = self._not_above_list(Move(approval.kind, seat, price, approval.text, approval.reply))
        if counter_price is not None:
            offer = Move("offer", seat, self.mirror(counter_price, self.product))
            if offer != self._not_above_list(offer):
                raise Refusal(409, "That price is above the list price.")
            if not (verdict := self._logged(self.guard.judge(view, offer), channel)).move:
                raise Refusal(409, f"The guard refuses that price: {verdict.reason}.")
        self.store.save_approval(approval.model_copy(update={"approver": approver, "counter_price": counter_price}))
        if counter_price is not None:
            self._end_hold(channel, "approved" if approve else "rejected", f"countered at {decimal(counter_price)}")
            self._carry_out(seats, view, verdict, approved=True)
            return
        if not approve:
            self._end_hold(channel, "rejected")
            # Without its price, or the fallback would take a bid that meets what was just rejected.
            verdict = self._fallback(seats, view, move._replace(price=None), Verdict("veto", None))
            if out_of_turns or (verdict.move and verdict.move[:3] == move[:3]):
                self._end(channel, "the only move left was rejected")
            else:
                self._carry_out(seats, view, verdict)
            return
        if approval.kind == "accept" and channel.bid and channel.bid.price != self.within_list(approval.price):
            self._end_hold(channel, "void", "the counterpart has changed its bid")
            return
        verdict = self._logged(self.guard.judge(view, move, self.now - approval.at), channel)
        self._end_hold(channel, "approved" if verdict.move else "void", "" if verdict.move else verdict.reason)
        self._carry_out(seats, view, verdict, approved=True)

    def _fallback(self, seats: list[Channel], view: SellerView, failed: Move | None, veto: Verdict) -> Verdict:
        verdict = self.guard.fallback(view, failed, veto.rule)
        self._log_proposal(seats, verdict.move, by="fallback")
        return self._logged(verdict)

    def _carry_out(self, seats: list[Channel], view: SellerView, verdict: Verdict, approved: bool = False) -> None:
        if verdict.move and (wider := self.with_last_bids(view, seats)) != view:
            again = self.guard.judge(wider, verdict.move)
            if again.rule == STANDING_BID:
                view, verdict, approved = wider, self._fallback(seats, wider, None, self._logged(again)), False
        if (move := verdict.move) is None:
            return
        if move.buyer is None:
            for seat in view.standing_bids:
                self._end(seats[seat], "we quit", move.talk)
            return
        channel, reply = seats[move.buyer], _encodable(move.reply)
        price = self.mirror(view.standing_bids[move.buyer] if move.price is None else move.price, self.product)
        # Nobody should be asked twice about one price for one counterpart.
        approved |= any(offer.approved and offer.price == price for offer in channel.offers[-1:])
        if verdict.decision == "hold" and not approved:
            approval = Approval(
                id=new_id("ap"),
                **self._particulars(channel, price),
                kind="accept" if move.price is None else "offer",
                text=move.talk,
                reply=reply,
                rule=verdict.rule,
                reason=verdict.reason,
            )
            channel.held = approval.id
            self.store.save_approval(approval)
            self.log("held", channel, approval=approval.id)
        elif move.price is None:
            self._deal(channel, price, None, move.talk)
        else:
            name, turn = new_id("of"), len(view.exchanges)
            channel.offers.append(
                Offer(id=name, price=price, text=move.talk, reply=reply, at=self.now, turn=turn, approved=approved)
            )
            self.log("offer", channel, offer=name, price=decimal(price), text=move.talk)

    def _take_up(self, channel: Channel, offer: Offer) -> bool:
        """The offer crosses the gate again, with its age and today's rules, and becomes a deal or is withdrawn."""
        price = self.mirror(offer.price, self.product)
        # As if the counterpart had bid this price, just before we offered it.
        earlier = channel.model_copy(update={"offers": channel.offers[:-1]})
        view = self.view([earlier], self.product)._replace(bids=(price,))
        verdict = self._logged(self.guard.judge(view, Move("accept", 0), self.now - offer.at), channel)
        if verdict.move and (verdict.decision == "allow" or offer.approved):
            self._deal(channel, offer.price, offer.id, verdict.move.talk)
        else:
            offer.withdrawn = True
            self.log("withdrawn", channel, offer=offer.id)
        return not offer.withdrawn

    def _deal(self, channel: Channel, price: int, offer: str | None, words: str) -> None:
        ours, product = self.negotiation, self.product
        cost = self.mirror(product.cost, product)
        ours.deal = Deal(**self._particulars(channel, price), offer=offer, arm=ours.arm, cost=cost)
        self.store.add_deal(ours.deal)  # the table itself refuses a second deal for one item
        self._end_hold(channel, "void", "the counterpart accepted an earlier offer")
        channel.ended, channel.last_words, channel.to_confirm = "deal", words, None
        self.log("deal", channel, sku=ours.sku, item=ours.item, price=decimal(price), offer=offer)
        self.close("another counterpart has the deal")
        sold_out = product.stock is not None and self.store.stock_left(ours.sku) <= 0
        for other in self.store.open_negotiations(ours.sku, None if sold_out else ours.item):
            if other.id != ours.id:
                replace(self, negotiation=other).close(f"{ours.id} has the deal")
                self.store.save(other)

    def _end(self, channel: Channel, why: str, words: str = CLOSED) -> None:
        self._end_hold(channel, "void", why)
        offer = self.open_offer(channel)
        channel.ended, channel.last_words, channel.note, channel.to_confirm = "closed", words, "", None
        self.log("closed", channel, reason=why, withdrawn=offer.id if offer else None)

    def _end_hold(self, channel: Channel, status: ApprovalStatus, why: str = "") -> None:
        if channel.held and (approval := self.store.approval(channel.held)):
            approval.status, channel.held = status, None
            self.store.save_approval(approval)
            self.log("approval", channel, approval=approval.id, status=status, reason=why, by=approval.approver)

    def _particulars(self, channel: Channel, price: int) -> dict[str, Any]:
        shared = self.negotiation.model_dump(include={"sku", "item", "currency"})
        return shared | {"negotiation": self.negotiation.id, "channel": channel.id, "price": price, "at": self.now}

    def _log_proposal(self, seats: list[Channel], move: object, **details: Any) -> None:
        """The gate has not seen the move yet, so any field may hold anything."""
        channel = None
        if isinstance(move, Move):
            channel = seats[move.buyer] if type(move.buyer) is int and 0 <= move.buyer < len(seats) else None
            if type(move.price) is int and 0 <= (price := self.mirror(move.price, self.product)) <= MAX_PRICE:
                details["price"] = decimal(price)
            for name, text in [("kind", move.kind), ("talk", move.talk), ("reply", move.reply)]:
                details[name] = _encodable(text[:MAX_LOGGED_CHARACTERS]) if isinstance(text, str) else ""
        self.log("proposal", channel, **details)

    def _logged(self, verdict: Verdict, channel: Channel | None = None) -> Verdict:
        self.log("verdict", channel, decision=verdict.decision, rule=verdict.rule, reason=_encodable(verdict.reason))
        return verdict


def _encodable(text: str) -> str:
    """A model behind an API can send half of a surrogate pair."""
    return text.encode(errors="replace").decode()
