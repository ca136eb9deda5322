"""Negotiations, deals and approvals as they are stored.

A deal is a whole number for each term, and a price is a deal of one term. That price is real money, in cents, so that
it keeps its meaning when the catalogue changes.
"""

import json
import secrets
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, field_validator

from haggler.envs.engine.keys import Facts
from haggler.envs.games.multi_issue.game import MultiIssue

Terms = tuple[int, ...]
NamedTerms = dict[str, int | str]
ApprovalStatus = Literal["pending", "approved", "rejected", "void"]
# Formats 1 and 2 stored a `price`.
StoredTerms = Annotated[
    Terms,
    BeforeValidator(lambda value: (value,) if isinstance(value, int) else value),
    Field(validation_alias=AliasChoices("terms", "price")),
]


@dataclass(frozen=True)
class Settings:
    """What the operator chose at the start, besides the players and the guard."""

    min_counterparts: int = 1
    retries: int = 2  # how often a customer may start again on one product
    pay_within: float | None = None  # seconds, after which an unpaid deal expires
    announces: bool = False  # whether there is a webhook


def new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(8)}"


class Bid(BaseModel):
    terms: StoredTerms
    message: str
    at: float
    withdrawn: bool = False


class Offer(BaseModel):
    id: str
    terms: StoredTerms
    text: str
    reply: str  # what the model wrote, for its later context
    at: float
    turn: int  # within its game
    approved: bool = False
    withdrawn: bool = False
    answer: Bid | None = None


class Commitment(BaseModel):
    """What a deal or a held move binds us to. Its `price` or `named_terms` can be read without the game's rules."""

    negotiation: str
    channel: str
    sku: str
    item: str
    currency: str
    at: float
    terms: StoredTerms
    price: int | None = None
    named_terms: NamedTerms | None = None
    reference: str = ""
    customer: str = ""


class Deal(Commitment):
    offer: str | None  # None where we accepted their bid
    arm: str = ""  # format 1 stored neither this nor the cost
    cost: int | None = None  # or a buyer's budget
    points: float | None = None  # what several terms are worth to us
    pay_by: float | None = None  # None where the service does not wait for a payment
    # A stored deal is never changed, so the table of deals takes these from elsewhere.
    cancelled: bool = False
    paid: bool = False
    checkout: str | None = None  # the shop's link


class Approval(Commitment):
    """A move that the guard has held for a person."""

    id: str
    kind: Literal["offer", "accept"]
    text: str
    reply: str
    rule: str
    reason: str
    status: ApprovalStatus = "pending"
    approver: str = ""
    counter_price: int | None = None  # that the approver offered in its place
    title: str = ""
    list_price: int | None = None
    bid: int | None = None  # the price that it answers


class Question(BaseModel):
    """A counterpart's words that wait for a person."""

    id: str
    question: str  # the store finds waiting questions by this key, which format 2 had too


class Channel(BaseModel):
    """One counterpart's part of a negotiation, which no other can see."""

    id: str
    opening: Bid | None = None
    offers: list[Offer] = []
    bids_made: int = 0
    voice_readings: int = 0  # counted apart, since a message that is refused or repeated costs one too
    held: str | None = None  # the approval that our next move here waits for
    ended: Literal["deal", "closed"] | None = None
    last_words: str = ""
    note: str = ""  # our answer to the words of its latest message
    to_confirm: int | None = None  # a price that does not bind yet
    argument: str = ""  # the words that came with that price, for the player to hear once it binds
    questions: list[Question] = Field(default=[], validation_alias=AliasChoices("questions", "question"))
    held_bid: Terms | None = None  # the best bid that it changed or withdrew while our answer was held

    @field_validator("questions", mode="before")
    @classmethod
    def _from_format_2(cls, stored: object) -> object:
        return [{"id": "qu_stored", "question": stored}] if isinstance(stored, str) else stored or []

    @property
    def bid(self) -> Bid | None:
        """The bid that we have not answered yet."""
        bid = self.offers[-1].answer if self.offers else self.opening
        return bid if bid and not bid.withdrawn else None

    def add_bid(self, bid: Bid) -> None:
        """It replaces any that we have not answered."""
        if self.offers:
            self.offers[-1].answer = bid
        else:
            self.opening = bid


class Side(BaseModel):
    """Our side in a negotiation of several terms. It keeps its own rules, so a change to the market file loses none."""

    market: str  # as JSON
    facts: Facts

    @property
    def rules(self) -> MultiIssue:
        return _rules(self.market)

    @property
    def seat(self) -> int:
        return self.rules.roles.index(self.rules.role)

    def named(self, terms: Terms, seat: int) -> NamedTerms:
        """A deal as that seat sees it."""
        values = zip(self.rules.terms, self.rules.seen_by(seat, terms), strict=True)
        return {term.name: term.labels[value] if term.labels else value for term, value in values}

    def valued(self, terms: Terms) -> dict[str, Any]:
        """The fields of a `Deal` that say what these terms mean to us."""
        points = sum(self.rules.points(self.seat, self.facts, terms))
        return {"named_terms": self.named(terms, self.seat), "points": points}


@lru_cache(maxsize=16)
def _rules(text: str) -> MultiIssue:
    return MultiIssue.model_validate(json.loads(text))


class Negotiation(BaseModel):
    id: str
    sku: str = ""
    item: str  # each has at most one deal; with several terms it is the reference
    role: str
    title: str = ""
    list_price: int = 0
    currency: str = ""
    patience: float = 0
    channels: list[Channel] = []
    games: list[list[str]] = []  # the channels in each, by seat
    closed: bool = False
    deal: Deal | None = None
    arm: str = ""  # the player that it keeps for life; format 1 stored none
    reference: str = ""
    side: Side | None = None  # only with several terms
    customer: str = ""  # as the shop knows them
    least: int = 0  # the price below which a customer who has started again gets no deal

    def channel(self, name: str) -> Channel:
        return next(channel for channel in self.channels if channel.id == name)

    def commitment(self, channel: Channel, terms: Terms, at: float) -> dict[str, Any]:
        """The fields of a `Commitment`."""
        shared = self.model_dump(include={"sku", "item", "currency", "reference", "customer"})
        meaning = self.side.valued(terms) if self.side else {"price": terms[0]}
        return shared | meaning | {"negotiation": self.id, "channel": channel.id, "terms": terms, "at": at}


def from_terms_format_1(old: dict[str, Any], item: str) -> Negotiation:
    """Format 1 of several terms stored a list of both sides' messages, and the time of the last."""
    side, at = Side(market=json.dumps(old["market"]), facts=old["facts"]), old["moved_at"]
    channel = Channel(id=old["channel"], ended=old["ending"])
    negotiation = Negotiation(
        id=old["id"],
        item=item,
        role=side.rules.role,
        channels=[channel],
        games=[[channel.id]],
        closed=bool(old["ending"]),
        reference=old["reference"],
        side=side,
    )
    for turn, (kind, terms, talk, _, reply, _) in enumerate(old["messages"]):
        is_ours = turn % 2 != old["we_open"]
        if kind == "offer" and is_ours:
            name = f"of_{negotiation.id.removeprefix('ng_')}_{turn + 1}"
            channel.offers.append(Offer(id=name, terms=terms, text=talk, reply=reply, at=at, turn=len(channel.offers)))
        elif kind == "offer":
            channel.add_bid(Bid(terms=terms, message=talk, at=at))
        elif is_ours:
            channel.last_words = talk
        if kind == "accept":
            agreed = negotiation.commitment(channel, tuple(old["messages"][turn - 1][1]), at)
            negotiation.deal = Deal(**agreed, offer=None if is_ours else channel.offers[-1].id)
    return negotiation
