"""Negotiations over several terms: one counterpart, and the strict turns of the multi-issue game."""

import random
from dataclasses import dataclass
from typing import Any, cast

from haggler.agents.guard.gate import Guard
from haggler.configs.errors import InputError
from haggler.envs.duel.dialects import read_deal
from haggler.envs.duel.moves import DuelView, Message
from haggler.envs.engine.core import Stakes
from haggler.envs.engine.keys import EITHER
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.games.multi_issue.game import MultiIssue
from haggler.serve.records import Approval, Bid, Channel, NamedTerms, Offer, Side, Terms
from haggler.serve.transaction import NOT_SERVED, Refusal, Status, Transaction, Turn


def served_side(market: MultiIssue, guard: Guard) -> Side:
    """Raises InputError if anything about it is left to chance, since it is a real party, or if it could not deal."""
    advice = "`haggler brief` writes such a file"
    if market.role == EITHER:
        raise InputError(f"{market.name}: role: say which side to serve, {' or '.join(market.roles)}; {advice}")
    seat, party = market.roles.index(market.role), market.sides[market.role]
    if party.shuffled_weights or any(low != high for low, high in (*party.weights.values(), party.outside_option)):
        raise InputError(
            f"{market.name}: sides.{market.role}: give one number for each weight and the outside option; {advice}"
        )
    guard.check_fit(market, [])
    facts = market.draw_side(seat, random.Random(0))
    if guard.fallback(DuelView(market, seat, facts, ())).move.kind == "quit":
        raise InputError(f"{guard.name}: no deal passes its limits and beats the {market.role}'s outside option")
    return Side(market=market.model_dump_json(), facts=facts)


@dataclass(frozen=True)
class TermsTransaction(Transaction):
    market: MultiIssue  # the one that is served now

    @property
    def side(self) -> Side:
        return cast(Side, self.negotiation.side)

    def status(self, channel: Channel) -> Status:
        return channel.ended or ("waiting" if self._is_our_turn(channel) else "your_turn")

    def messages_left(self, channel: Channel) -> int:
        return self.side.rules.turns - len(self._messages(channel)) - (channel.ended == "deal")

    def open_offer(self, channel: Channel) -> Offer | None:
        """A bid in answer to an offer turns it down."""
        return None if channel.bid else super().open_offer(channel)

    def catch_up(self) -> None:
        if not self.negotiation.closed and self.store.is_sold("", self.negotiation.item):
            self.close("its reference has a deal", "We have agreed with someone else.")

    def turns_due(self) -> list[Turn]:
        (channel,) = self.negotiation.channels
        if channel.ended or not self.messages_left(channel):
            self.close("the messages have run out", "The messages have run out, with no deal.")
        elif channel.bid and self.expired(channel.bid):
            self.close("the bid expired before we could answer", self.notice(channel))
        if self._is_our_turn(channel) and not channel.held and self._is_served():
            return [(channel.id, self._view(self._messages(channel)))]
        return []

    def invite(self) -> str:
        if self.negotiation.channels:
            raise Refusal(409, "A negotiation of several terms has one channel. Open another with the same reference.")
        name = super().invite()
        self.negotiation.games = [[name]]
        return name

    def accept(self, channel: Channel, name: str) -> None:
        if channel.bid and channel.offers and not channel.ended:
            channel.offers[-1].withdrawn = True  # the bid has turned it down
        super().accept(channel, name)

    def hear_bid(self, channel: Channel, named: NamedTerms, message: str) -> None:
        if self._is_our_turn(channel):
            raise Refusal(409, "It is our turn. Read the channel for our move.")
        if not self._is_served():
            raise Refusal(409, NOT_SERVED)
        terms, offer = self._read(named), self.open_offer(channel)
        meets_offer = offer is not None and offer.terms == terms
        if self.messages_left(channel) == 1 and not meets_offer and not channel.ended:
            raise Refusal(409, "This is the last message, so accept the offer or leave.")
        self._hear(channel)
        self.log("bid", channel, **self._for_log(terms), message=message)
        if not (offer and meets_offer and self._take_up(channel, offer)):
            channel.add_bid(Bid(terms=terms, message=message, at=self.now))

    def _read(self, named: NamedTerms) -> Terms:
        if any(mark in f"{name}{value}" for name, value in named.items() for mark in ";="):
            raise Refusal(422, "terms: no name or value holds ; or =")
        rules, text = self.side.rules, "; ".join(f"{name}={value}" for name, value in named.items())
        try:
            terms = read_deal(rules, 1 - self.side.seat, text)
        except ValueError as advice:
            raise Refusal(422, f"terms: {advice}") from None
        for term, value in zip(rules.terms, terms, strict=True):
            if value not in term.values:
                raise Refusal(422, f"terms: {term.name} must be one of the values that the channel lists")
        return terms

    def _is_served(self) -> bool:
        """Whether it was opened for the side that is served now. The guard's points mean nothing for another."""
        own, now = self.side.rules, self.market
        return (own.role, own.issues, own.sides[own.role]) == (now.role, now.issues, now.sides[now.role])

    def _is_our_turn(self, channel: Channel) -> bool:
        we_open = self.side.rules.opener == self.side.rules.role
        return not channel.ended and (channel.bid is not None or (we_open and not channel.offers))

    def _messages(self, channel: Channel) -> list[Message]:
        def heard(bid: Bid | None) -> list[Message]:
            return [Message("offer", bid.terms, bid.message).public(self.side.rules.talk)] if bid else []

        messages = heard(channel.opening)
        for offer in channel.offers:
            messages += [Message("offer", offer.terms, offer.text, reply=offer.reply), *heard(offer.answer)]
        return messages

    def _view(self, messages: list[Message]) -> DuelView:
        if not self._is_served():
            raise Refusal(409, NOT_SERVED)
        side = self.side
        return DuelView(side.rules, side.seat, dict(side.facts), tuple(messages), derive_seed(self.negotiation.id))

    def _held_move(self, channel: Channel, approval: Approval) -> tuple[DuelView, Message]:
        terms = approval.terms if approval.kind == "offer" else None
        return self._view(self._messages(channel)), Message(approval.kind, terms, approval.text, reply=approval.reply)

    def _bound_by(self, seats: list[Channel], stakes: Stakes) -> tuple[Channel, Terms]:
        return seats[0], self.side.rules.seen_by(self.side.seat, tuple(stakes.terms.values()))

    def _as_acceptance(self, channel: Channel, offer: Offer) -> tuple[DuelView, Message]:
        return self._view([*self._messages(channel), Message("offer", offer.terms)]), Message("accept")

    def _for_log(self, terms: Terms) -> dict[str, Any]:
        return {"terms": self.side.named(terms, self.side.seat)}
