"""Everything that can happen to one negotiation, within one transaction. Only `_carry_out` and `accept` bind us."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from haggler.agents.guard.gate import MAX_PRICE, Guard, Verdict
from haggler.envs.catalog.money import decimal
from haggler.envs.catalog.products import Product
from haggler.envs.market.moves import Move, SellerView
from haggler.serve.negotiation import Bid, Channel, Deal, Moment, Offer, new_id
from haggler.serve.store import Approval, ApprovalStatus, Store

MAX_BIDS = 100  # in one channel
MAX_LOGGED_CHARACTERS = 4000
GONE = "This offer no longer stands."  # whatever the cause, which might tell of the floor or of a rival
CLOSED = "This negotiation is closed."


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

    def bid(self, channel: Channel, price: int, message: str) -> None:
        if self.status(channel) in ("deal", "closed"):
            raise Refusal(409, CLOSED)
        if channel.bids_made >= MAX_BIDS:
            raise Refusal(429, f"A channel takes at most {MAX_BIDS} bids.")
        product, offer = self.product, self.open_offer(channel)
        channel.bids_made += 1
        self.log("bid", channel, price=decimal(price), message=message)
        # A hold outlasts a new bid. Otherwise falling bids would find the floor, as the first that is not held.
        meets_offer = offer and self.mirror(price, product) >= self.mirror(offer.price, product)
        if offer and meets_offer and self._take_up(channel, offer):
            return
        if channel.offers:
            channel.offers[-1].answer = Bid(price=price, message=message, at=self.now)
        else:
            channel.opening = Bid(price=price, message=message, at=self.now)

    def accept(self, channel: Channel, name: str) -> None:
        offer = next((offer for offer in channel.offers if offer.id == name), None)
        if offer is None:
            raise Refusal(404, "No such offer was made in this channel.")
        if self.negotiation.deal and self.negotiation.deal.offer == name:
            return
        if channel.ended or offer.withdrawn or offer is not channel.offers[-1] or not self._take_up(channel, offer):
            raise Refusal(409, GONE)

    def leave(self, channel: Channel) -> None:
        if channel.ended == "deal":
            raise Refusal(409, "A deal has been made.")
        if not channel.ended:
            self._end(channel, "the counterpart left")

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
            verdict = self._logged(self.guard.judge(view, proposal.move))
        self._carry_out(seats, view, verdict if verdict.move else self._fallback(seats, view, proposal.move, verdict))

    def decide(self, approval: Approval, approve: bool) -> None:
        channel = self.negotiation.channel(approval.channel)
        seats = self.seats(channel)
        view = self.view(seats, self.product)
        price = self.mirror(approval.price, self.product) if approval.kind == "offer" else None
        move = Move(approval.kind, seats.index(channel), price, approval.text, approval.reply)
        if not approve:
            self._end_hold(channel, "rejected")
            verdict = self._fallback(seats, view, move, Verdict("veto", None))
            if verdict.move and verdict.move[:3] == move[:3]:
                self._end(channel, "the only move left was rejected")
            else:
                self._carry_out(seats, view, verdict)
            return
        if approval.kind == "accept" and channel.bid and channel.bid.price != approval.price:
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
        ours = self.negotiation
        ours.deal = Deal(**self._particulars(channel, price), offer=offer)
        self.store.add_deal(ours.deal)  # the table itself refuses a second deal for one item
        self._end_hold(channel, "void", "the counterpart accepted an earlier offer")
        channel.ended, channel.last_words = "deal", words
        self.log("deal", channel, sku=ours.sku, item=ours.item, price=decimal(price), offer=offer)
        self.close("another counterpart has the deal")
        for other in self.store.open_negotiations(ours.sku, ours.item):
            if other.id != ours.id:
                replace(self, negotiation=other).close(f"{ours.id} has the deal")
                self.store.save(other)

    def _end(self, channel: Channel, why: str, words: str = CLOSED) -> None:
        self._end_hold(channel, "void", why)
        offer = self.open_offer(channel)
        channel.ended, channel.last_words = "closed", words
        self.log("closed", channel, reason=why, withdrawn=offer.id if offer else None)

    def _end_hold(self, channel: Channel, status: ApprovalStatus, why: str = "") -> None:
        if channel.held and (approval := self.store.approval(channel.held)):
            approval.status, channel.held = status, None
            self.store.save_approval(approval)
            self.log("approval", channel, approval=approval.id, status=status, reason=why)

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
