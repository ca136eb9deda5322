"""The bodies of requests and responses. A channel's state is all that a counterpart ever sees."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self, cast

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, WithJsonSchema

from haggler.envs.catalog.money import decimal, parse_money
from haggler.serve.conversation import Speaker
from haggler.serve.orders import next_step, undone
from haggler.serve.price import PriceTransaction
from haggler.serve.records import ApprovalStatus, Channel, Commitment, NamedTerms, Question
from haggler.serve.terms import TermsTransaction
from haggler.serve.transaction import MAX_CHANNELS, Status, Transaction

_PRICE = r"[0-9]{1,12}(\.[0-9]{1,2})?"


def _cents(value: object) -> int:
    plain = isinstance(value, str) or (isinstance(value, int | float) and abs(value) < 10**12)
    if not plain or not re.fullmatch(_PRICE, str(value)):
        raise ValueError('expected an amount with at most two decimals, such as "85.00"')
    return parse_money(str(value))


def _as_decimal(value: object) -> object:
    return decimal(value) if isinstance(value, int) else value


def _whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


Cents = Annotated[int, PlainValidator(_cents), WithJsonSchema({"type": ["string", "number"], "pattern": f"^{_PRICE}$"})]
Money = Annotated[str, BeforeValidator(_as_decimal), Field(examples=["85.00"])]
Name = Annotated[str, Field(min_length=1, max_length=200)]
TermValue = Annotated[int, Field(gt=-(10**12), lt=10**12), BeforeValidator(_whole)] | Name


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, str_strip_whitespace=True)


class OpenBody(Body):
    """For one price, give a `sku`. For several terms, give at most a `reference`."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"sku": "HH-100"}]})

    sku: Name | None = Field(None, description="As in the catalogue.")
    item: Name = Field(
        "1",
        description="Which unit of the SKU, such as a serial number. Each has at most one deal. "
        "Leave it out for any unit, with a `customer` or of a product that has a count of stock.",
    )
    counterparts: int = Field(1, ge=1, le=MAX_CHANNELS, description="How many channels to open.")
    patience: float = Field(
        60, ge=0, le=10**7, description="Seconds for which the others wait on a counterpart who is silent."
    )
    reference: str = Field("", max_length=200, description="Such as an order's number. Each has at most one deal.")
    customer: Name | None = Field(
        None,
        description="Who is asking, as your backend knows them. One who comes back resumes its negotiation, keeps its "
        "arm, and gets no better price by starting again. Never take it from the browser.",
    )


class BidBody(Body):
    """Give a `price`, or `terms` where the service negotiates several."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"price": "60.00", "message": "Would you take 60?"}]})

    price: Cents | None = None
    terms: dict[Name, TermValue] | None = Field(None, max_length=50, examples=[{"price": 120, "delivery": "4 weeks"}])
    message: str = Field("", max_length=2000, description="Binds nobody.")


class MessageBody(Body):
    message: str = Field(min_length=1, max_length=2000, examples=["Would you do 120 if I pick it up today?"])


class ReplyBody(MessageBody):
    channel: Name
    name: str = Field("", max_length=200, description="Who answers, for the log.")
    question: Name | None = Field(None, description="The id of the one that it answers. By default, all that wait.")


class TokenBody(Body):
    channel: Name


class CheckoutBody(Body):
    url: str = Field(pattern=r"^https?://[^\s/\\]\S*$", max_length=2000, examples=["https://shop.example/pay/8f2c"])


class PaymentBody(Body):
    order: str = Field("", max_length=200, description="The shop's name for the order, for the log.")
    name: str = Field("", max_length=200, description="Who reports it, for the log.")


class StockBody(Body):
    sku: Name
    stock: int = Field(ge=0, le=10**9, description="How many units may be sold from now on.")


class CancellationBody(Body):
    name: str = Field("", max_length=200, description="Who cancels, for the log.")
    reason: str = Field("", max_length=2000, examples=["Not paid"])


class AcceptanceBody(Body):
    offer: Name = Field(description="The id of the offer.", examples=["of_0123456789abcdef"])


class DecisionBody(Body):
    approve: bool
    approver: str = Field("", max_length=200, description="Who decides, for the log.")
    price: Cents | None = Field(None, description="A counter-price, to offer in place of the held move.")


class Problem(BaseModel):
    detail: str


class PriceOffer(BaseModel):
    id: str
    price: Money
    expires_at: datetime | None


class PriceDeal(BaseModel):
    price: Money
    offer: str | None = Field(description="Null where it was the counterpart's bid that was accepted.")
    at: datetime
    reference: str = Field(validation_alias=AliasChoices("negotiation", "reference"))
    checkout: str | None = Field(description="Where to pay, once the shop has said.")
    pay_by: datetime | None
    paid: bool


class Line(BaseModel):
    by: Speaker
    text: str
    at: datetime


class PriceChannel(BaseModel):
    id: str
    sku: str
    title: str
    list_price: Money
    currency: str
    status: Status
    bid: Money | None = Field(description="The counterpart's bid, until it is answered.")
    offer: PriceOffer | None = Field(description="The offer that can be accepted now.")
    message: str = Field(description="Our answer to its latest words, and those of the offer or of the ending.")
    messages: list[Line] = Field([], description="The whole conversation. Only the channel's own routes give it.")
    notice: str = Field(description="How things stand, where no message says so: an expiry, or the step after a deal.")
    deal: PriceDeal | None
    to_confirm: Money | None = Field(None, description='A price that binds once the counterpart answers "yes".')
    question: str | None = Field(None, description="The counterpart's words that wait for a person's answer.")
    questions: list[Question] = Field(description="The same, one by one.")

    @classmethod
    def of(cls, transaction: PriceTransaction, channel: Channel) -> Self:
        negotiation, offer, expiry = transaction.negotiation, transaction.open_offer(channel), transaction.expiry
        expires_at = datetime.fromtimestamp(offer.at + expiry, UTC) if offer and expiry else None
        deal = negotiation.deal if channel.ended == "deal" else None
        state = {
            "id": channel.id,
            "status": transaction.status(channel),
            "notice": next_step(deal) if deal and negotiation.role == "seller" else transaction.notice(channel),
            "bid": channel.bid and channel.bid.terms[0],
            "offer": offer and {"id": offer.id, "price": offer.terms[0], "expires_at": expires_at},
            "message": transaction.words(channel),
            "to_confirm": channel.to_confirm,
            "question": "\n".join(waiting.question for waiting in channel.questions) or None,
            "questions": channel.questions,
            "deal": deal and vars(deal),
        }
        return cls.model_validate(vars(negotiation) | state)


class TermsOffer(BaseModel):
    id: str
    terms: NamedTerms


class TermsChannel(BaseModel):
    """Of units that are split, each number is the counterpart's own part."""

    id: str
    role: str = Field(description="The counterpart's.")
    issues: dict[str, list[int] | list[str]] = Field(description="The values that each term may take.")
    status: Literal["open", "waiting", "deal", "closed"]
    messages_left: int = Field(description="For both sides together.")
    offer: TermsOffer | None = Field(description="The offer that can be accepted now.")
    message: str
    deal: NamedTerms | None

    @classmethod
    def of(cls, transaction: TermsTransaction, channel: Channel) -> Self:
        side, offer, deal = transaction.side, transaction.open_offer(channel), transaction.negotiation.deal
        their_seat, status = 1 - side.seat, transaction.status(channel)
        state = {
            "id": channel.id,
            "role": side.rules.roles[their_seat],
            "issues": {term.name: list(term.labels or term.values) for term in side.rules.terms},
            "status": "open" if status == "your_turn" else status,
            "messages_left": transaction.messages_left(channel),
            "offer": offer and {"id": offer.id, "terms": side.named(offer.terms, their_seat)},
            "message": transaction.words(channel),
            "deal": deal and side.named(deal.terms, their_seat),
        }
        return cls.model_validate(state)


ChannelState = PriceChannel | TermsChannel


def channel_state(transaction: Transaction, channel: Channel) -> ChannelState:
    if isinstance(transaction, TermsTransaction):
        return TermsChannel.of(transaction, channel)
    return PriceChannel.of(cast(PriceTransaction, transaction), channel)


class CommitmentState(BaseModel):
    negotiation: str
    channel: str
    sku: str
    item: str
    reference: str
    customer: str
    price: Money | None = Field(description="Null where there are several terms.")
    terms: NamedTerms | None = Field(description="Of units that are split, each number is our part.")
    currency: str

    @classmethod
    def of(cls, stored: Commitment, **more: object) -> Self:
        at = stored.at if stored.named_terms else datetime.fromtimestamp(stored.at, UTC)
        return cls.model_validate(vars(stored) | {"terms": stored.named_terms, "at": at} | more)


class DealState(CommitmentState):
    offer: str | None = Field(description="Null where it was the counterpart's bid that was accepted.")
    arm: str = Field(description="The player that made it.")
    cost: Money | None = Field(description="The cost at the time, or a buyer's budget.")
    points: float | None = Field(description="What several terms are worth to us.")
    cancelled: bool = Field(description="Also true of one that has expired.")
    paid: bool
    pay_by: datetime | None = Field(description="When it expires, unless it is paid.")
    checkout: str | None
    at: datetime | float = Field(description="With several terms, in seconds since 1970.")


class ListedDeal(DealState):
    seq: int


class NegotiationState(BaseModel):
    id: str
    sku: str
    item: str
    role: str
    status: Literal["open", "deal", "closed"]
    channels: list[ChannelState]
    approvals: list[str] = Field(description="Those that it waits for.")
    deal: DealState | None
    arm: str = Field("", description="The player that it keeps for life.")
    customer: str
    undone: Literal["cancelled", "expired"] | None = Field(description="What became of a deal that no longer stands.")

    @classmethod
    def of(cls, transaction: Transaction, **more: object) -> Self:
        negotiation = transaction.negotiation
        is_open = any(transaction.status(channel) != "closed" for channel in negotiation.channels)
        if transaction.store.stock_left(negotiation.sku) == 0:  # it is closed when it is next attended to
            is_open = False
        state = {
            "status": "deal" if negotiation.deal else "open" if is_open else "closed",
            "undone": undone(negotiation),
            "channels": [channel_state(transaction, channel) for channel in negotiation.channels],
            "approvals": [channel.held for channel in negotiation.channels if channel.held],
            "deal": negotiation.deal and DealState.of(negotiation.deal),
        }
        return cls.model_validate(vars(negotiation) | state | more)


class ListedNegotiation(NegotiationState):
    seq: int


class Reloaded(BaseModel):
    products: int
    warnings: list[str]


class ListedProduct(BaseModel):
    sku: str
    title: str
    list_price: Money
    currency: str
    stock: int | None = Field(description="The units that are left; null where they are not counted.")


class Undelivered(BaseModel):
    id: str
    attempts: int
    failure: str = Field(description="Why the last attempt failed.")


class Invitation(BaseModel):
    id: str
    token: str = Field(description="For this counterpart alone. It is stored hashed, and cannot be read again.")


class Opened(BaseModel):
    id: str
    channels: list[Invitation]


class ApprovalState(CommitmentState):
    id: str
    status: ApprovalStatus
    kind: Literal["offer", "accept"]
    text: str
    rule: str
    reason: str
    approver: str
    counter_price: Money | None
    title: str
    list_price: Money | None
    bid: Money | None = Field(description="The price that it answers.")
    at: datetime


class ListedApproval(ApprovalState):
    seq: int


class LogEntry(BaseModel):
    seq: int
    at: datetime
    negotiation: str
    channel: str | None
    event: str = Field(examples=["verdict"])
    details: dict[str, Any] = Field(examples=[{"decision": "allow", "rule": "", "reason": ""}])
