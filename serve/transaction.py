"""Everything that can happen to one negotiation within one transaction. Only `_carry_out` and `_take_up` bind us.

`price.py` and `terms.py` say whose turn it is in their games, and translate between stored terms and moves.
"""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from haggler.agents.guard.games import REJECTED
from haggler.agents.guard.gate import Guard, Verdict
from haggler.agents.guard.words import encodable
from haggler.envs.engine.core import Stakes
from haggler.envs.market.offers.database import BUYER_LEFT
from haggler.serve.records import (
    Approval,
    ApprovalStatus,
    Bid,
    Channel,
    Deal,
    Negotiation,
    Offer,
    Settings,
    Terms,
    new_id,
)
from haggler.serve.store import Store

MAX_CHANNELS = 100  # in one negotiation
MAX_BIDS = 100  # in one channel
MAX_LOGGED_CHARACTERS = 4000
GONE = "This offer no longer stands."  # whatever the cause, which might tell of the floor or of a rival
EXPIRED = "Our offer has expired."
CLOSED = "This negotiation is closed."
SOLD = "This item has been sold, or is out of stock."
LEFT = "You have left this negotiation. Goodbye."
DECLINED = "The seller has declined your offer, and ended this negotiation."
CLOSED_BY_US = "The seller has closed this negotiation."
NOT_SERVED = "This item is not on offer at present."
Status = Literal["your_turn", "waiting", "final_offer", "deal", "closed"]
Turn = tuple[str, Any]  # the first channel of a game in which we are to move, and our view of it


class Refusal(Exception):
    """A request that cannot be met, with its HTTP status. What the transaction did before it is kept."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Proposal(NamedTuple):
    """A player's answer to one view."""

    move: Any
    failure: str = ""  # why there is no move
    batch: int = 0  # how many views were answered together
    spoken: tuple[Any, str] | None = None  # the move that was expected to pass the gate, and a voice's words for it


@dataclass(frozen=True)
class Transaction(ABC):
    negotiation: Negotiation
    store: Store
    guard: Guard
    now: float
    settings: Settings

    @abstractmethod
    def status(self, channel: Channel) -> Status:
        """As its counterpart sees it: a held move looks like any other wait."""

    @abstractmethod
    def catch_up(self) -> None:
        """Applies what has changed outside this negotiation since it was stored."""

    @abstractmethod
    def turns_due(self) -> list[Turn]: ...

    @abstractmethod
    def _is_our_turn(self, channel: Channel) -> bool: ...

    @abstractmethod
    def _held_move(self, channel: Channel, approval: Approval) -> tuple[Any, Any]:
        """Our view, and the move that waits for this approval."""

    @abstractmethod
    def _bound_by(self, seats: list[Channel], stakes: Stakes) -> tuple[Channel, Terms]:
        """To whom a move binds us, and to which terms as they are stored."""

    @abstractmethod
    def _as_acceptance(self, channel: Channel, offer: Offer) -> tuple[Any, Any]:
        """A view in which the counterpart has just bid the terms of our offer, and the move that accepts them."""

    @abstractmethod
    def _for_log(self, terms: Terms) -> dict[str, Any]: ...

    def _counter_offer(self, view: Any, move: Any, price: int) -> Any:
        raise Refusal(409, "A counter-price needs a market of one price. Approve or reject the move.")

    def _cost(self) -> int | None:
        return None

    def _bounded(self, view: Any, move: Any) -> Any:
        """The player's move, brought within what this counterpart may be offered."""
        return move

    def _hold_finding(self, channel: Channel, verdict: Verdict) -> tuple[str, str] | None:
        """The rule and reason for which a move waits for a person."""
        return (verdict.rule, verdict.reason) if verdict.decision == "hold" else None

    def _shown_to_approver(self, channel: Channel) -> dict[str, Any]:
        return {}

    def notice(self, channel: Channel) -> str:
        """Why nothing can be accepted or answered at present, where no message has said so."""
        if channel.ended or (channel.bid and not self.expired(channel.bid)) or self.open_offer(channel):
            return ""
        if channel.bid:
            return "Your offer expired before we could answer it."
        return EXPIRED if channel.offers and self.expired(channel.offers[-1]) else ""

    @property
    def expiry(self) -> float | None:
        return float(self.guard.rules.offer_expiry) if self.guard.rules.offer_expiry else None

    def expired(self, made: Bid | Offer) -> bool:
        return self.expiry is not None and self.now - made.at >= self.expiry

    def seats(self, channel: Channel) -> list[Channel]:
        """Everyone in this channel's game; nobody before it has one."""
        game = next((game for game in self.negotiation.games if channel.id in game), [])
        return [self.negotiation.channel(name) for name in game]

    def open_offer(self, channel: Channel) -> Offer | None:
        offer = channel.offers[-1] if channel.offers and not channel.ended else None
        return offer if offer and not offer.withdrawn and not self.expired(offer) else None

    def words(self, channel: Channel) -> str:
        """Our answer to the counterpart's words, and those of the offer or of the ending."""
        if channel.to_confirm is not None:  # beside our offer, a "yes" could mean either price
            return channel.note
        offer = self.open_offer(channel)
        return f"{channel.note} {offer.text if offer else channel.last_words or self.notice(channel)}".strip()

    def log(self, event: str, channel: Channel | None = None, **details: Any) -> None:
        self.store.append(self.now, self.negotiation.id, channel.id if channel else None, event, details)

    def announce(self, event: str, channel: Channel, **data: Any) -> None:
        """Tells the shop, by a row that is committed together with what it tells of."""
        if self.settings.announces:
            ours, at = self.negotiation, datetime.fromtimestamp(self.now, UTC).isoformat()
            data |= {"negotiation": ours.id, "channel": channel.id}
            data |= ours.model_dump(include={"sku", "item", "title", "currency", "customer", "reference"})
            self.store.add_announcement(
                new_id("msg"), json.dumps({"type": event, "timestamp": at, "data": data}), self.now
            )

    def say(self, channel: Channel, words: str, by: str = "") -> None:
        """Words that bind nobody. `by` names the person whose they are."""
        channel.note = words
        if words:
            self.log("reply", channel, text=words, by=by)

    # What a counterpart does.

    def accept(self, channel: Channel, name: str) -> None:
        offer = next((offer for offer in channel.offers if offer.id == name), None)
        if offer is None:
            raise Refusal(404, "No such offer was made in this channel.")
        if self.negotiation.deal and self.negotiation.deal.offer == name:
            return  # a retry
        if channel.ended or offer.withdrawn or offer is not channel.offers[-1] or not self._take_up(channel, offer):
            raise Refusal(409, GONE)
        channel.note = ""

    def leave(self, channel: Channel) -> None:
        if channel.ended == "deal":
            raise Refusal(409, "A deal has been made.")
        if not channel.ended:
            self._end(channel, BUYER_LEFT, LEFT)

    def _hear(self, channel: Channel, is_bid: bool = True) -> None:
        """Counts a message of the counterpart's. After a deal it may still write, but not bid."""
        if (status := self.status(channel)) == "closed" or (status == "deal" and is_bid):
            raise Refusal(409, (channel.last_words or self.notice(channel) or CLOSED) if status == "closed" else CLOSED)
        if channel.bids_made >= MAX_BIDS:
            raise Refusal(429, f"A channel takes at most {MAX_BIDS} bids and messages.")
        channel.bids_made += 1
        channel.note, channel.to_confirm, channel.argument = "", None, ""

    # What the operator does.

    def invite(self) -> str:
        if self.negotiation.closed:
            raise Refusal(409, CLOSED)
        if self.negotiation.customer and self.negotiation.channels:
            raise Refusal(409, "A negotiation with a `customer` has one channel.")
        if len(self.negotiation.channels) >= MAX_CHANNELS:
            raise Refusal(409, f"A negotiation has at most {MAX_CHANNELS} channels. Open another for the same item.")
        channel = Channel(id=new_id("ch"))
        self.negotiation.channels.append(channel)
        self.log("invited", channel)
        return channel.id

    def channel(self, name: str) -> Channel:
        if not any(channel.id == name for channel in self.negotiation.channels):
            raise Refusal(404, "No such channel in this negotiation.")
        return self.negotiation.channel(name)

    def reply(self, name: str, message: str, by: str, question: str | None) -> None:
        """Answers one question, or with None all that wait."""
        channel = self.channel(name)
        channel.questions = [waiting for waiting in channel.questions if question not in (None, waiting.id)]
        channel.to_confirm = None  # a "yes" would now answer the person, and not our earlier question
        self.say(channel, message, by or "the operator")

    def close(self, why: str, words: str = CLOSED) -> None:
        for channel in self.negotiation.channels:
            if not channel.ended:
                self._end(channel, why, words)
        self.negotiation.closed = True

    def end_stale_holds(self) -> None:
        """A held move answers a bid, and expires with it."""
        for channel in self.negotiation.channels:
            if channel.held and channel.bid and self.expired(channel.bid):
                self._end_hold(channel, "void", "it expired")

    def decide(self, approval: Approval, approve: bool, approver: str, counter_price: int | None) -> None:
        """With `counter_price`, that offer goes out in the held move's place, if it passes the gate."""
        channel = self.negotiation.channel(approval.channel)
        seats, (view, move) = self.seats(channel), self._held_move(channel, approval)
        if counter_price is not None:
            countered = self._judge(view, self._counter_offer(view, move, counter_price), channel)
            if not countered.move:
                raise Refusal(409, f"The guard refuses that price: {countered.reason}.")
        self.store.save_approval(approval.model_copy(update={"approver": approver, "counter_price": counter_price}))
        if counter_price is not None:
            why = f"countered at {self._for_log((counter_price,))['price']}"
            self._end_hold(channel, "approved" if approve else "rejected", why)
            self._carry_out(seats, view, countered, approved=True)
        elif not approve:
            self._reject(channel, view, move)
        else:
            verdict = self._judge(view, move, channel, age=self.now - approval.at)
            self._end_hold(channel, "approved" if verdict.move else "void", "" if verdict.move else verdict.reason)
            self._carry_out(seats, view, verdict, approved=True)

    def _reject(self, channel: Channel, view: Any, move: Any) -> None:
        """The approver has said no, and is not asked again about the move that takes its place."""
        self._end_hold(channel, "rejected")
        channel.held_bid = None
        seats = self.seats(channel)
        verdict = self._fallback(seats, view, move, REJECTED, may_hold=False)
        is_no_answer = self.guard.stakes(view, verdict.move) in (None, self.guard.stakes(view, move))
        if is_no_answer or not self._is_our_turn(channel):
            self._end(channel, "the only move left was rejected", DECLINED)
        else:
            self._carry_out(seats, view, verdict)

    # What the player does.

    def propose(self, turn: Turn, proposal: Proposal, player: str) -> None:
        """Carries out the player's move or else the fallback, unless the game has moved on while it thought."""
        if turn not in self.turns_due():
            return
        seats, view = self.seats(self.negotiation.channel(turn[0])), turn[1]
        if proposal.move is None:
            self.log("failure", by=player, reason=proposal.failure)
            verdict = Verdict("veto", None)
        else:
            self._log_proposal(seats, view, proposal.move, by=player, batch=proposal.batch)
            verdict = self._judge(view, self._bounded(view, proposal.move))
        if not verdict.move:
            verdict = self._fallback(seats, view, self._bounded(view, proposal.move), verdict.rule)
        if proposal.spoken and proposal.spoken[0] == verdict.move:
            verdict = verdict._replace(move=verdict.move._replace(talk=proposal.spoken[1]))
        self._carry_out(seats, view, verdict)

    def foresee(self, view: Any, move: Any) -> Verdict:
        """What `propose` would carry out. It touches no database, so a voice can be asked between transactions."""
        verdict = self.guard.judge(view, self._bounded(view, move))
        return verdict if verdict.move else self.guard.fallback(view, self._bounded(view, move), verdict.rule)

    def _judge(self, view: Any, move: Any, channel: Channel | None = None, age: float = 0) -> Verdict:
        return self._logged(self.guard.judge(view, move, age), channel)

    def _fallback(self, seats: list[Channel], view: Any, failed: object, rule: str, may_hold: bool = True) -> Verdict:
        verdict = self.guard.fallback(view, failed, rule, may_hold)
        self._log_proposal(seats, view, verdict.move, by="fallback")
        return self._logged(verdict)

    def _carry_out(self, seats: list[Channel], view: Any, verdict: Verdict, approved: bool = False) -> None:
        if (move := verdict.move) is None:
            return
        if (stakes := self.guard.stakes(view, move)) is None:
            for channel in filter(self._is_our_turn, seats):
                self._end(channel, "we quit", move.talk)
            return
        (channel, terms), reply = self._bound_by(seats, stakes), encodable(move.reply)
        # Nobody should be asked twice about the same terms for one counterpart.
        approved |= any(offer.approved and offer.terms == terms for offer in channel.offers[-1:])
        if not approved and (finding := self._hold_finding(channel, verdict)):
            held = self.negotiation.commitment(channel, terms, self.now) | self._shown_to_approver(channel)
            held |= {"kind": move.kind, "text": move.talk, "reply": reply}
            channel.held = new_id("ap")
            self.store.save_approval(Approval(id=channel.held, rule=finding[0], reason=finding[1], **held))
            self.log("held", channel, approval=channel.held)
            self.announce("approval.requested", channel, approval=channel.held, kind=move.kind, **self._for_log(terms))
        elif stakes.accepts:
            self._deal(channel, terms, None, move.talk)
        else:
            channel.held_bid = None
            if channel.to_confirm is not None:  # a "yes" would now answer this offer, and not our earlier question
                channel.to_confirm, channel.note = None, ""
            name, turn = new_id("of"), sum(len(seat.offers) for seat in seats)
            channel.offers.append(
                Offer(id=name, terms=terms, text=move.talk, reply=reply, at=self.now, turn=turn, approved=approved)
            )
            self.log("offer", channel, offer=name, **self._for_log(terms), text=move.talk)

    def _take_up(self, channel: Channel, offer: Offer) -> bool:
        """The offer crosses the gate again, with its age and today's rules, and becomes a deal or is withdrawn."""
        view, move = self._as_acceptance(channel, offer)
        verdict = self._judge(view, move, channel, age=self.now - offer.at)
        if verdict.move and (verdict.decision == "allow" or offer.approved):
            self._deal(channel, offer.terms, offer.id, verdict.move.talk)
        else:
            offer.withdrawn = True
            self.log("withdrawn", channel, offer=offer.id)
        return not offer.withdrawn

    def _deal(self, channel: Channel, terms: Terms, offer: str | None, words: str) -> None:
        ours, within = self.negotiation, self.settings.pay_within
        agreed, pay_by = ours.commitment(channel, terms, self.now), self.now + within if within else None
        ours.deal = Deal(**agreed, offer=offer, arm=ours.arm, cost=self._cost(), pay_by=pay_by)
        self.store.add_deal(ours.deal)  # the table itself refuses a second deal for one item
        self._end_hold(channel, "void", "the counterpart accepted an earlier offer")
        channel.ended, channel.last_words, channel.to_confirm = "deal", words, None
        self.log("deal", channel, sku=ours.sku, item=ours.item, **self._for_log(terms), offer=offer, text=words)
        deadline = pay_by and datetime.fromtimestamp(pay_by, UTC).isoformat()
        self.announce("deal.made", channel, **self._for_log(terms), pay_by=deadline)
        gone = SOLD if ours.role == "seller" else "We have agreed with someone else."
        self.close("another counterpart has the deal", gone)
        sold_out = self.store.stock_left(ours.sku) == 0
        for other in self.store.open_negotiations(ours.sku, None if sold_out else ours.item):
            if other.id != ours.id:
                replace(self, negotiation=other).close(f"{ours.id} has the deal", gone)
                self.store.save(other)

    def _end(self, channel: Channel, why: str, words: str = CLOSED) -> None:
        self._end_hold(channel, "void", why)
        offer = self.open_offer(channel)
        channel.ended, channel.last_words, channel.note, channel.to_confirm = "closed", words, "", None
        self.log("closed", channel, reason=why, withdrawn=offer.id if offer else None, text=words)

    def _end_hold(self, channel: Channel, status: ApprovalStatus, why: str = "") -> None:
        if channel.held and (approval := self.store.approval(channel.held)):
            approval.status, channel.held = status, None
            self.store.save_approval(approval)
            outcome = status if approval.counter_price is None else "countered"
            self.log("approval", channel, approval=approval.id, status=outcome, reason=why, by=approval.approver)

    def _log_proposal(self, seats: list[Channel], view: Any, move: object, **details: Any) -> None:
        """The gate has not seen the move yet, so any field may hold anything."""
        channel = None
        if stakes := self.guard.stakes(view, move):
            channel, terms = self._bound_by(seats, stakes)
            details |= self._for_log(terms)
        for name in ("kind", "talk", "reply"):
            text = getattr(move, name, "")
            details[name] = encodable(text[:MAX_LOGGED_CHARACTERS]) if isinstance(text, str) else ""
        self.log("proposal", channel, **details)

    def _logged(self, verdict: Verdict, channel: Channel | None = None) -> Verdict:
        self.log("verdict", channel, decision=verdict.decision, rule=verdict.rule, reason=verdict.reason)
        return verdict
