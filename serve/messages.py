"""The bodies of requests and responses. `ChannelState` is all that a counterpart ever sees."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, WithJsonSchema

from haggler.envs.catalog.money import decimal, parse_money
from haggler.serve.desk import MAX_CHANNELS
from haggler.serve.negotiation import Channel, Moment, Status
from haggler.serve.store import ApprovalStatus

_PRICE = r"[0-9]{1,12}(\.[0-9]{1,2})?"


def _cents(value: object) -> int:
    plain = isinstance(value, str) or (isinstance(value, int | float) and abs(value) < 10**12)
    if not plain or not re.fullmatch(_PRICE, str(value)):
        raise ValueError('expected an amount with at most two decimals, such as "85.00"')
    return parse_money(str(value))


def _as_decimal(value: object) -> object:
    return decimal(value) if isinstance(value, int) else value


Cents = Annotated[int, PlainValidator(_cents), WithJsonSchema({"type": ["string", "number"], "pattern": f"^{_PRICE}$"})]
Money = Annotated[str, BeforeValidator(_as_decimal), Field(examples=["85.00"])]
Name = Annotated[str, Field(min_length=1, max_length=200)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, str_strip_whitespace=True)


class OpenBody(Body):
    sku: Name = Field(description="As in the catalogue.", examples=["HH-100"])
    item: Name = Field(
        "1",
        description="Which unit of the SKU, such as a serial number. Each has at most one deal. "
        "Leave it out for any unit of a product that has a count of stock.",
    )
    counterparts: int = Field(1, ge=1, le=MAX_CHANNELS, description="How many channels to open.")
    patience: float = Field(
        60, ge=0, le=10**7, description="Seconds for which the others wait on a counterpart who is silent."
    )


class BidBody(Body):
    price: Cents = Field(examples=["60.00"])
    message: str = Field("", max_length=2000, description="Binds nobody.", examples=["Would you take 60?"])


class MessageBody(Body):
    message: str = Field(min_length=1, max_length=2000, examples=["Would you do 120 if I pick it up today?"])


class ReplyBody(MessageBody):
    channel: Name
    name: str = Field("", max_length=200, description="Who answers, for the log.")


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


class OfferState(BaseModel):
    id: str
    price: Money
    expires_at: datetime | None


class DealState(BaseModel):
    price: Money
    offer: str | None = Field(description="Null where it was the counterpart's bid that was accepted.")
    at: datetime


class ChannelState(BaseModel):
    id: str
    sku: str
    title: str
    list_price: Money
    currency: str
    status: Status
    bid: Money | None = Field(description="The counterpart's bid, until it is answered.")
    offer: OfferState | None = Field(description="The offer that can be accepted now.")
    message: str = Field(description="Our answer to its words, and those of the offer or of the ending.")
    deal: DealState | None
    to_confirm: Money | None = Field(None, description='A price that binds once the counterpart answers "yes".')
    question: str | None = Field(None, description="The counterpart's words that wait for a person's answer.")

    @classmethod
    def of(cls, moment: Moment, channel: Channel) -> Self:
        negotiation, offer = moment.negotiation, moment.open_offer(channel)
        expires_at = datetime.fromtimestamp(offer.at + moment.expiry, UTC) if offer and moment.expiry else None
        said = offer.text if offer else channel.last_words
        state = {
            "id": channel.id,
            "status": moment.status(channel),
            "bid": channel.bid and channel.bid.price,
            "offer": offer and {"id": offer.id, "price": offer.price, "expires_at": expires_at},
            # Beside our offer, a "yes" could mean either price.
            "message": channel.note if channel.to_confirm is not None else f"{channel.note} {said}".strip(),
            "to_confirm": channel.to_confirm,
            "question": channel.question,
            "deal": vars(negotiation.deal) if negotiation.deal and channel.ended == "deal" else None,
        }
        return cls.model_validate(vars(negotiation) | state)


class DealRecord(DealState):
    negotiation: str
    channel: str
    sku: str
    item: str
    currency: str
    arm: str = Field("", description="The player that made it.")
    cost: Money | None = Field(None, description="The cost at the time, or a buyer's budget.")
    cancelled: bool = False


class ListedDeal(DealRecord):
    seq: int


class NegotiationState(BaseModel):
    id: str
    sku: str
    item: str
    role: Literal["seller", "buyer"]
    status: Literal["open", "deal", "closed"]
    channels: list[ChannelState]
    approvals: list[str] = Field(description="Those that it waits for.")
    deal: DealRecord | None
    arm: str = Field("", description="The player that it keeps for life.")

    @classmethod
    def of(cls, moment: Moment) -> Self:
        negotiation = moment.negotiation
        state = {
            "status": "deal" if negotiation.deal else "closed" if negotiation.closed else "open",
            "channels": [ChannelState.of(moment, channel) for channel in negotiation.channels],
            "approvals": [channel.held for channel in negotiation.channels if channel.held],
            "deal": negotiation.deal and vars(negotiation.deal),
        }
        return cls.model_validate(vars(negotiation) | state)


class ListedNegotiation(NegotiationState):
    seq: int


class Reloaded(BaseModel):
    products: int
    warnings: list[str]


class Invitation(BaseModel):
    id: str
    token: str = Field(description="For this counterpart alone. It is stored hashed, and cannot be read again.")


class Opened(BaseModel):
    id: str
    channels: list[Invitation]


class ApprovalState(BaseModel):
    id: str
    status: ApprovalStatus
    negotiation: str
    channel: str
    sku: str
    item: str
    kind: Literal["offer", "accept"]
    price: Money
    currency: str
    text: str
    rule: str
    reason: str
    at: datetime
    approver: str = ""
    counter_price: Money | None = None


class ListedApproval(ApprovalState):
    seq: int


class LogEntry(BaseModel):
    seq: int
    at: datetime
    negotiation: str
    channel: str | None
    event: str = Field(examples=["verdict"])
    details: dict[str, Any] = Field(examples=[{"decision": "allow", "rule": "", "reason": ""}])
