"""The routes that only the operator's token opens."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Query

from haggler.configs.errors import InputError
from haggler.eval.market.arms import compare_arms
from haggler.serve.access import REFUSALS, DeskOf, Key
from haggler.serve.messages import (
    ApprovalState,
    CancellationBody,
    DecisionBody,
    Invitation,
    ListedApproval,
    ListedDeal,
    ListedNegotiation,
    LogEntry,
    NegotiationState,
    OpenBody,
    Opened,
    Reloaded,
    ReplyBody,
)
from haggler.serve.negotiation import Moment
from haggler.serve.prose.talk import answer_in_person
from haggler.serve.sitting import Refusal, Sitting
from haggler.serve.store import Approval, ApprovalStatus

router = APIRouter(tags=["Operator"], responses=REFUSALS)
After = Annotated[int, Query(ge=0, lt=2**63, description="The last `seq` already read.")]
Limit = Annotated[int, Query(ge=1, le=1000)]


@router.post("/negotiations", status_code=201)
async def open_a_negotiation(desk: DeskOf, body: OpenBody, key: Key = None) -> Opened:
    """Opens a sealed channel for each counterpart. Hand each its channel's id and token."""

    def work() -> Opened:
        keys: dict[str, Any] = vars(body) | {"item": body.item if "item" in body.model_fields_set else None}
        name = desk.once("open", key, body.model_dump_json(), lambda: desk.open(**keys))
        channels = desk.sit(name, lambda _: None)[0].negotiation.channels[: body.counterparts]
        return Opened(id=name, channels=[Invitation(id=c.id, token=desk.issue_token(name, c.id)) for c in channels])

    return await desk.transact(work)


@router.get("/negotiations")
async def list_negotiations(
    desk: DeskOf, with_questions: bool = False, before: After = 2**63 - 1, limit: Limit = 100
) -> list[ListedNegotiation]:
    """Newest first, as they are stored. `with_questions` keeps those in which a counterpart waits for a person."""
    rows = await desk.transact(lambda: desk.store.negotiations(with_questions, before, limit))
    states = ((seq, NegotiationState.of(Moment(one, desk.market, desk.expiry, desk.clock()))) for seq, one in rows)
    return [ListedNegotiation(seq=seq, **vars(state)) for seq, state in states]


@router.get("/negotiations/{negotiation}")
async def read_a_negotiation(desk: DeskOf, negotiation: str) -> NegotiationState:
    """Every channel as its counterpart sees it, after any move that is due."""
    return NegotiationState.of(await desk.attend(lambda: negotiation))


@router.post("/negotiations/{negotiation}/channels", status_code=201)
async def invite_another_counterpart(desk: DeskOf, negotiation: str, key: Key = None) -> Invitation:
    def work() -> Invitation:
        def invite() -> str:
            return desk.sit(negotiation, desk.invite)[0].negotiation.channels[-1].id

        channel = desk.once(f"invite {negotiation}", key, "", invite)
        return Invitation(id=channel, token=desk.issue_token(negotiation, channel))

    return await desk.transact(work)


@router.post("/negotiations/{negotiation}/close")
async def close_a_negotiation(desk: DeskOf, negotiation: str) -> NegotiationState:
    """Withdraws its offers, as when the item has gone elsewhere. A deal that was already made stands."""
    sitting = await desk.attend(lambda: negotiation, lambda sitting: sitting.close("the operator closed it"))
    return NegotiationState.of(sitting)


@router.post("/negotiations/{negotiation}/cancellation")
async def cancel_a_deal(desk: DeskOf, negotiation: str, body: CancellationBody) -> NegotiationState:
    """For a deal that was not paid. It stays among the deals, marked, and its item can be sold again. Safe to retry."""
    return NegotiationState.of(await desk.attend(lambda: negotiation, lambda it: it.cancel(body.name, body.reason)))


@router.post("/negotiations/{negotiation}/replies")
async def answer_a_question(desk: DeskOf, negotiation: str, body: ReplyBody) -> NegotiationState:
    """A person's words to one counterpart. They do not cross the guard, and change no price."""

    def reply(sitting: Sitting) -> None:
        if not (channel := next((it for it in sitting.negotiation.channels if it.id == body.channel), None)):
            raise Refusal(404, "No such channel in this negotiation.")
        answer_in_person(sitting, channel, body.message, body.name)

    return NegotiationState.of(await desk.attend(lambda: negotiation, reply))


@router.get("/approvals")
async def list_approvals(
    desk: DeskOf, status: ApprovalStatus = "pending", after: After = 0, limit: Limit = 100
) -> list[ListedApproval]:
    """The moves that the guard has held, oldest first."""
    rows = await desk.transact(lambda: desk.store.approvals(status, after, limit))
    return [ListedApproval(seq=seq, **vars(approval)) for seq, approval in rows]


@router.post("/approvals/{approval}")
async def decide_an_approval(desk: DeskOf, approval: str, body: DecisionBody) -> ApprovalState:
    """An approved move crosses the gate again, and a rejected one gives way to the fallback. Safe to retry."""

    def stored() -> Approval:
        if not (found := desk.store.approval(approval)):
            raise Refusal(404, "No such approval.")
        return found

    def decide(sitting: Sitting) -> None:
        sitting.end_stale_holds()
        if (held := stored()).status == "pending":
            sitting.decide(held, body.approve, body.approver, body.price)

    await desk.attend(lambda: stored().negotiation, decide)
    decided = await desk.transact(stored)
    if decided.status != ("approved" if body.approve else "rejected") or decided.counter_price != body.price:
        raise Refusal(409, f"This approval is {decided.status}. The log tells why.")
    return ApprovalState(**vars(decided))


@router.get("/deals")
async def list_deals(desk: DeskOf, after: After = 0, limit: Limit = 100) -> list[ListedDeal]:
    """Oldest first."""
    rows = await desk.transact(lambda: desk.store.deals(after, limit))
    return [ListedDeal(seq=seq, **vars(deal)) for seq, deal in rows]


@router.get("/results")
async def compare_the_arms(desk: DeskOf) -> dict[str, Any]:
    """Each player's margins, with 95% intervals, as `haggler report DATABASE` gives them."""
    return await asyncio.to_thread(compare_arms, desk.store.path)


@router.post("/catalog/reload")
async def reload_the_catalogue(desk: DeskOf) -> Reloaded:
    """Reads the file again. If it has a fault, the answer names it and the products stay as they were."""
    try:
        catalog = await asyncio.to_thread(desk.read_catalog)
        await desk.transact(lambda: desk.sell_from(catalog))
    except (InputError, OSError) as error:
        raise Refusal(409, str(error)) from None
    return Reloaded(
        products=len(catalog), warnings=await asyncio.to_thread(desk.guard.unsellable, desk.market, catalog)
    )


@router.get("/log")
async def read_the_log(
    desk: DeskOf, negotiation: str | None = None, after: After = 0, limit: Limit = 100
) -> list[LogEntry]:
    """Every bid, proposal, verdict and outcome, oldest first. Nothing in it can be changed or removed."""
    return [LogEntry(**row) for row in await desk.transact(lambda: desk.store.log(negotiation, after, limit))]
