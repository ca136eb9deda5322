"""The routes of the service for several terms. They have the paths and tokens of those for one price."""

import secrets
from collections.abc import Callable
from typing import Annotated, Literal, Self, cast

from fastapi import APIRouter, Depends
from pydantic import BaseModel, BeforeValidator, Field

from haggler.serve.access import REFUSALS, DeskOf, Key, LineOf
from haggler.serve.desk import once
from haggler.serve.messages import AcceptanceBody, Body, Invitation, LogEntry, Name, Opened
from haggler.serve.operator_routes import After, Limit
from haggler.serve.terms.desk import TermsDesk, is_our_turn, market_of, offer_id, terms_of
from haggler.serve.terms.store import Talks

router = APIRouter(responses=REFUSALS)
Terms = dict[str, int | str]
DESCRIPTION = """A player proposes each move, and a guard decides.

1. **Authorize** with the operator's token, and open a negotiation.
2. Read its channel for the issues, and post a bid with a value for each. The answer holds the next move.
3. Bid again, or accept the offer by its id."""


def _whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


class OpenTalksBody(Body):
    reference: str = Field("", max_length=200, description="Your own name for it, such as an order's number.")


class TermsBidBody(Body):
    terms: dict[Name, Annotated[int, Field(gt=-(10**12), lt=10**12), BeforeValidator(_whole)] | Name] = Field(
        max_length=50, examples=[{"price": 120, "delivery": "4 weeks", "warranty": "1 year", "payment": "net 30"}]
    )
    message: str = Field("", max_length=2000, description="Binds nobody.")


class TermsOffer(BaseModel):
    id: str
    terms: Terms


class TermsChannel(BaseModel):
    """All that the counterpart may see. Of units that are split, each number is its own part."""

    id: str
    role: str = Field(description="The counterpart's.")
    issues: dict[str, list[int] | list[str]] = Field(description="The values that each term may take.")
    status: Literal["open", "waiting", "deal", "closed"]
    messages_left: int = Field(description="For both sides together.")
    offer: TermsOffer | None = Field(description="The offer that can be accepted now.")
    message: str
    deal: Terms | None

    @classmethod
    def of(cls, desk: TermsDesk, talks: Talks) -> Self:
        market, seat, said = market_of(talks), 1 - talks.seat, talks.messages
        offered = said[-1].deal if desk.stands(talks) else None
        agreed = said[-2].deal if talks.ending == "deal" else None
        left = talks.ending == "closed" and bool(said) and said[-1].kind == "offer"
        return cls(
            id=talks.channel,
            role=market.roles[seat],
            issues={term.name: list(term.labels) or list(term.values) for term in market.terms},
            status=talks.ending or ("waiting" if is_our_turn(talks) else "open"),
            messages_left=market.turns - len(said),
            offer=TermsOffer(id=offer_id(talks), terms=terms_of(talks, offered, seat)) if offered else None,
            message=said[-1].talk if said and not is_our_turn(talks) and not left else "",
            deal=terms_of(talks, agreed, seat) if agreed else None,
        )


class TermsDeal(BaseModel):
    seq: int
    negotiation: str
    reference: str
    terms: Terms = Field(description="Of units that are split, each number is our part.")
    points: float = Field(description="What it is worth to us.")
    at: float


async def _desk(desk: DeskOf) -> TermsDesk:
    return cast(TermsDesk, desk)


Desk = Annotated[TermsDesk, Depends(_desk)]


async def _attend(line: LineOf, act: Callable[[TermsDesk, Talks], object]) -> TermsChannel:
    desk = cast(TermsDesk, line.desk)
    return TermsChannel.of(desk, await desk.attend(lambda: desk.find(line.find()), lambda talks: act(desk, talks)))


@router.post("/negotiations", status_code=201, tags=["Operator"])
async def open_a_negotiation(desk: Desk, body: OpenTalksBody | None = None, key: Key = None) -> Opened:
    """Opens one channel. Hand the counterpart its id and token."""

    def work() -> Opened:
        reference, token = body.reference if body else "", secrets.token_urlsafe(32)
        talks = desk.find(once(desk.store, "open", key, reference, lambda: desk.open(reference)))
        desk.store.add_token(talks.id, talks.channel, token)
        return Opened(id=talks.id, channels=[Invitation(id=talks.channel, token=token)])

    return await desk.transact(work)


@router.get("/negotiations/{negotiation}", tags=["Operator"])
async def read_a_negotiation(desk: Desk, negotiation: str) -> TermsChannel:
    """Its channel as the counterpart sees it, after any move that is due."""
    return TermsChannel.of(desk, await desk.attend(lambda: desk.find(negotiation)))


@router.get("/deals", tags=["Operator"])
async def list_deals(desk: Desk, after: After = 0, limit: Limit = 100) -> list[TermsDeal]:
    deals = []
    for seq, talks in await desk.transact(lambda: desk.store.agreed(after, limit)):
        deal = talks.messages[-2].deal or ()
        ours, points = terms_of(talks, deal, talks.seat), sum(market_of(talks).points(talks.seat, talks.facts, deal))
        deals.append(
            TermsDeal(
                seq=seq, negotiation=talks.id, reference=talks.reference, terms=ours, points=points, at=talks.moved_at
            )
        )
    return deals


@router.get("/log", tags=["Operator"])
async def read_the_log(
    desk: Desk, negotiation: str | None = None, after: After = 0, limit: Limit = 100
) -> list[LogEntry]:
    """Every move and every verdict, oldest first."""
    return list(map(LogEntry.model_validate, await desk.transact(lambda: desk.store.log(negotiation, after, limit))))


@router.get("/channels/{channel}", tags=["Counterpart"])
async def get_the_next_move(line: LineOf) -> TermsChannel:
    return await _attend(line, lambda desk, talks: None)


@router.post("/channels/{channel}/bids", tags=["Counterpart"])
async def bid(line: LineOf, body: TermsBidBody, key: Key = None) -> TermsChannel:
    """A bid binds: it may be accepted at once. One that repeats the open offer accepts that offer."""

    def act(desk: TermsDesk, talks: Talks) -> None:
        scope, request = f"bid {talks.channel}", body.model_dump_json()
        once(desk.store, scope, key, request, lambda: desk.bid(talks, body.terms, body.message))

    return await _attend(line, act)


@router.post("/channels/{channel}/acceptance", tags=["Counterpart"])
async def accept_an_offer(line: LineOf, body: AcceptanceBody) -> TermsChannel:
    """Makes the deal. Safe to retry."""
    return await _attend(line, lambda desk, talks: desk.accept(talks, body.offer))


@router.post("/channels/{channel}/leave", tags=["Counterpart"])
async def leave(line: LineOf) -> TermsChannel:
    """Ends the negotiation for good. Safe to retry."""
    return await _attend(line, TermsDesk.leave)
