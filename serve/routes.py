"""The routes, and who may call them. The operator's token opens all, and a counterpart's only its own channel."""

import asyncio
import hmac
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from anyio import to_process
from fastapi import APIRouter, Depends, Header, Query, Request
from fastapi.responses import FileResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from haggler.configs.errors import InputError
from haggler.eval.report.arms import compare_arms
from haggler.serve import schemas
from haggler.serve.price import PriceTransaction
from haggler.serve.prose import Reading, read_message
from haggler.serve.records import Approval, ApprovalStatus, Channel
from haggler.serve.service import Service, check_setup
from haggler.serve.store import digest
from haggler.serve.transaction import Refusal, Transaction

_REFUSALS: dict[int | str, Any] = {"4XX": {"model": schemas.Problem, "description": "Refused; `detail` says why."}}
_BEARER = HTTPBearer(auto_error=False, description="The operator's token, or that of one channel.")
_NO_ENTRY = "This needs a valid token, in the header `Authorization: Bearer TOKEN`."
_PAGES = Path(__file__).with_name("pages")
# Customers' words are shown beside the operator's token, so nothing inline or from elsewhere may run.
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'; form-action 'none'",
    "Cache-Control": "no-cache",
}
Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
Key = Annotated[
    str | None,
    Header(alias="Idempotency-Key", min_length=1, max_length=200, description="A retry with the same key acts once."),
]
After = Annotated[int, Query(ge=0, lt=2**63, description="The last `seq` already read.")]
Limit = Annotated[int, Query(ge=1, le=1000)]
operator = APIRouter(tags=["Operator"], responses=_REFUSALS)
counterpart = APIRouter(prefix="/channels/{channel}", tags=["Counterpart"], responses=_REFUSALS)
pages = APIRouter(include_in_schema=False)


def _counterparts_token(request: Request, credentials: HTTPAuthorizationCredentials | None) -> str | None:
    """None for the operator. Digests are of one length, so the comparison's time tells nothing."""
    if credentials is None:
        raise Refusal(401, _NO_ENTRY)
    token = credentials.credentials
    return None if hmac.compare_digest(digest(token), request.app.state.operator_digest) else token


def _wrong_token(opened: str | None) -> Refusal:
    return Refusal(403, "This token opens only its own channel.") if opened else Refusal(401, _NO_ENTRY)


def _needs_one_price(service: Service, feature: str) -> None:
    if service.side:
        raise Refusal(409, f"{feature} needs a market of one price, and this service negotiates several terms.")


@dataclass(frozen=True)
class ChannelAccess:
    """A caller's way into one channel. Its token is checked in the transaction that acts."""

    service: Service
    channel: str
    token: str | None

    async def attend(self, act: Callable[[Any, Channel], object]) -> schemas.ChannelState:
        transaction = await self.service.attend(self._find, lambda it: act(it, it.negotiation.channel(self.channel)))
        return schemas.channel_state(transaction, transaction.negotiation.channel(self.channel))

    async def read_words(self, message: str, bid: int | None = None) -> Reading:
        """Reads between two transactions, so that no other request waits for the lock meanwhile."""
        if not message:
            return Reading()
        transaction, _ = await self.service.transact(lambda: self.service.update(self._find()))
        product = transaction.listed if isinstance(transaction, PriceTransaction) else None
        return read_message(message, product, bid) if product else Reading()

    def _find(self) -> str:
        """The channel's negotiation, if the token opens it."""
        if self.token is not None and (opened := self.service.store.channel_opened_by(self.token)) != self.channel:
            raise _wrong_token(opened)
        if not (negotiation := self.service.store.negotiation_of(self.channel)):
            raise Refusal(404, "No such channel.")
        return negotiation


async def _as_operator(request: Request, credentials: Credentials) -> Service:
    service: Service = request.app.state.service
    if (token := _counterparts_token(request, credentials)) is not None:
        raise _wrong_token(await service.read(lambda store: store.channel_opened_by(token)))
    return service


async def _as_counterpart(request: Request, channel: str, credentials: Credentials) -> ChannelAccess:
    return ChannelAccess(request.app.state.service, channel, _counterparts_token(request, credentials))


# A route reaches the service only through one of these, so none can forget its check.
AsOperator = Annotated[Service, Depends(_as_operator)]
AsCounterpart = Annotated[ChannelAccess, Depends(_as_counterpart)]


@operator.post("/negotiations", status_code=201)
async def open_a_negotiation(
    service: AsOperator, body: schemas.OpenBody | None = None, key: Key = None
) -> schemas.Opened:
    """Opens a sealed channel for each counterpart. Hand each its channel's id and token."""
    body = body or schemas.OpenBody.model_validate({})
    if service.side and (extra := sorted(body.model_fields_set - {"reference"})):
        raise Refusal(422, f"{extra[0]}: this service negotiates several terms, and takes only a `reference`")
    if not service.side and (body.reference or not body.sku):
        raise Refusal(422, "sku: this service negotiates one price, and takes a `sku` and no `reference`")

    def create() -> str:
        if not body.sku:
            return service.open_terms(body.reference)
        item = body.item if "item" in body.model_fields_set else None
        return service.open(body.sku, item, body.counterparts, body.patience)

    def work() -> schemas.Opened:
        request = body.model_dump_json(exclude={"reference"}) if body.sku else body.reference
        name = service.once("open", key, request, create)
        transaction, _ = service.update(name)
        channels = transaction.negotiation.channels[: body.counterparts]
        return schemas.Opened(id=name, channels=[_invitation(service, name, channel.id) for channel in channels])

    return await service.transact(work)


def _invitation(service: Service, negotiation: str, channel: str) -> schemas.Invitation:
    return schemas.Invitation(id=channel, token=service.issue_token(negotiation, channel))


@operator.get("/negotiations")
async def list_negotiations(
    service: AsOperator, with_questions: bool = False, before: After = 2**63 - 1, limit: Limit = 100
) -> list[schemas.ListedNegotiation]:
    """Newest first, as they are stored. `with_questions` keeps those in which a counterpart waits for a person."""
    rows = await service.read(lambda store: store.negotiations(with_questions, before, limit))
    return [schemas.ListedNegotiation.of(service.transaction(negotiation), seq=seq) for seq, negotiation in rows]


@operator.get("/negotiations/{negotiation}")
async def read_a_negotiation(service: AsOperator, negotiation: str) -> schemas.NegotiationState | schemas.TermsChannel:
    """Every channel as its counterpart sees it, after any move that is due. With several terms, its one channel."""
    state = schemas.NegotiationState.of(await service.attend(lambda: negotiation))
    return state.channels[0] if isinstance(state.channels[0], schemas.TermsChannel) else state


@operator.post("/negotiations/{negotiation}/channels", status_code=201)
async def invite_another_counterpart(service: AsOperator, negotiation: str, key: Key = None) -> schemas.Invitation:
    def invite() -> str:
        transaction, _ = service.update(negotiation, lambda it: it.invite())
        return transaction.negotiation.channels[-1].id

    return await service.transact(
        lambda: _invitation(service, negotiation, service.once(f"invite {negotiation}", key, "", invite))
    )


@operator.post("/negotiations/{negotiation}/close")
async def close_a_negotiation(service: AsOperator, negotiation: str) -> schemas.NegotiationState:
    """Withdraws its offers, as when the item has gone elsewhere. A deal that was already made stands."""
    transaction = await service.attend(lambda: negotiation, lambda it: it.close("the operator closed it"))
    return schemas.NegotiationState.of(transaction)


@operator.post("/negotiations/{negotiation}/cancellation")
async def cancel_a_deal(
    service: AsOperator, negotiation: str, body: schemas.CancellationBody
) -> schemas.NegotiationState:
    """For a deal that was not paid. It stays among the deals, marked, and its item can be sold again. Safe to retry."""
    transaction = await service.attend(lambda: negotiation, lambda it: it.cancel(body.name, body.reason))
    return schemas.NegotiationState.of(transaction)


@operator.post("/negotiations/{negotiation}/replies")
async def answer_a_question(service: AsOperator, negotiation: str, body: schemas.ReplyBody) -> schemas.NegotiationState:
    """A person's words to one counterpart. They do not cross the guard, and change no price."""
    transaction = await service.attend(lambda: negotiation, lambda it: it.reply(body.channel, body.message, body.name))
    return schemas.NegotiationState.of(transaction)


@operator.get("/approvals")
async def list_approvals(
    service: AsOperator, status: ApprovalStatus = "pending", after: After = 0, limit: Limit = 100
) -> list[schemas.ListedApproval]:
    """The moves that the guard has held, oldest first."""
    rows = await service.read(lambda store: store.approvals(status, after, limit))
    return [schemas.ListedApproval.of(approval, seq=seq) for seq, approval in rows]


@operator.post("/approvals/{approval}")
async def decide_an_approval(service: AsOperator, approval: str, body: schemas.DecisionBody) -> schemas.ApprovalState:
    """An approved move crosses the gate again, and a rejected one gives way to the fallback. Safe to retry."""

    def stored() -> Approval:
        if not (found := service.store.approval(approval)):
            raise Refusal(404, "No such approval.")
        return found

    def decide(transaction: Transaction) -> None:
        transaction.end_stale_holds()
        if (held := stored()).status == "pending":
            transaction.decide(held, body.approve, body.approver, body.price)

    await service.attend(lambda: stored().negotiation, decide)
    decided = await service.transact(stored)
    if decided.status != ("approved" if body.approve else "rejected") or decided.counter_price != body.price:
        raise Refusal(409, f"This approval is {decided.status}. The log tells why.")
    return schemas.ApprovalState.of(decided)


@operator.get("/deals")
async def list_deals(service: AsOperator, after: After = 0, limit: Limit = 100) -> list[schemas.ListedDeal]:
    """Oldest first."""
    rows = await service.read(lambda store: store.deals(after, limit))
    return [schemas.ListedDeal.of(deal, seq=seq) for seq, deal in rows]


@operator.get("/results")
async def compare_the_arms(service: AsOperator) -> dict[str, Any]:
    """Each player's margins, with 95% intervals, as `haggler report DATABASE` gives them."""
    _needs_one_price(service, "Comparing margins")
    # It reads every negotiation. In a thread it would hold up customers, through the interpreter's lock.
    try:
        return await to_process.run_sync(compare_arms, service.store.path.resolve())
    except InputError as error:
        raise Refusal(503, str(error)) from None


@operator.post("/catalog/reload")
async def reload_the_catalogue(service: AsOperator) -> schemas.Reloaded:
    """Reads the file again, for every server on the database. If it has a fault, the products stay as they were."""
    _needs_one_price(service, "A catalogue")
    try:
        catalog = await asyncio.to_thread(service.read_catalog)
        warnings = await asyncio.to_thread(check_setup, service.market, catalog, service.guard)
    except (InputError, OSError) as error:
        raise Refusal(409, str(error)) from None
    warnings += await service.transact(lambda: service.sell_from(catalog))
    return schemas.Reloaded(products=len(catalog), warnings=warnings)


@operator.get("/log")
async def read_the_log(
    service: AsOperator, negotiation: str | None = None, after: After = 0, limit: Limit = 100
) -> list[schemas.LogEntry]:
    """Every bid, proposal, verdict and outcome, oldest first. Nothing in it can be changed or removed."""
    return [schemas.LogEntry(**row) for row in await service.read(lambda store: store.log(negotiation, after, limit))]


@counterpart.get("")
async def get_the_next_move(access: AsCounterpart) -> schemas.ChannelState:
    """The channel, after any move that is due. Poll this while its status is `waiting`."""
    return await access.attend(lambda transaction, channel: None)


@counterpart.post("/bids")
async def bid(access: AsCounterpart, body: schemas.BidBody, key: Key = None) -> schemas.ChannelState:
    """A bid binds: it may be accepted at once. One that meets the open offer accepts that offer.

    If the message beside a price sets a condition, that price binds only once it is confirmed without.
    """
    wanted = "terms" if access.service.side else "price"
    if set(body.model_dump(exclude_none=True)) != {wanted, "message"}:
        raise Refusal(422, f"{wanted}: a bid to this service gives its `{wanted}`, and at most a `message` besides")
    reading = Reading() if body.price is None else await access.read_words(body.message, body.price)

    def hear(transaction: Any, channel: Channel) -> None:
        if body.price is None:
            transaction.hear_bid(channel, body.terms, body.message)
        else:
            transaction.hear_bid(channel, body.price, body.message, reading)

    scope, request = f"bid {access.channel}", body.model_dump_json(exclude_none=True)
    return await access.attend(lambda it, channel: access.service.once(scope, key, request, lambda: hear(it, channel)))


@counterpart.post("/messages")
async def send_a_message(access: AsCounterpart, body: schemas.MessageBody, key: Key = None) -> schemas.ChannelState:
    """Words alone. A price in them comes back as `to_confirm`, and a message of "yes" then bids it."""
    reading = await access.read_words(body.message)
    _needs_one_price(access.service, "Reading an offer from words")

    def act(transaction: PriceTransaction, channel: Channel) -> None:
        scope, message = f"message {channel.id}", body.message
        access.service.once(scope, key, message, lambda: transaction.hear_message(channel, message, reading))

    return await access.attend(act)


@counterpart.post("/acceptance")
async def accept_an_offer(access: AsCounterpart, body: schemas.AcceptanceBody) -> schemas.ChannelState:
    """Makes the deal, and withdraws every other offer for the item, in one step. Safe to retry."""
    return await access.attend(lambda transaction, channel: transaction.accept(channel, body.offer))


@counterpart.post("/leave")
async def leave(access: AsCounterpart) -> schemas.ChannelState:
    """Ends this channel for good, with its bid and its offer. Safe to retry."""
    return await access.attend(Transaction.leave)


@pages.get("/operator")
async def operator_page() -> FileResponse:
    return FileResponse(_PAGES / "operator.html", headers=_PAGE_HEADERS)


@pages.get("/chat")
async def chat_page() -> FileResponse:
    return FileResponse(_PAGES / "chat.html", headers=_PAGE_HEADERS)


@pages.get("/pages/{name}")
async def asset(name: Literal["page.css", "page.js", "operator.js", "chat.js"]) -> FileResponse:
    media_type = "text/css" if name.endswith("css") else "text/javascript"
    return FileResponse(_PAGES / name, media_type=media_type, headers=_PAGE_HEADERS)
