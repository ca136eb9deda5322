"""The routes: the operator's, and then a counterpart's."""

import asyncio
import math
from functools import partial
from typing import Annotated, Any

from anyio import to_process
from fastapi import APIRouter, Header, Query

from haggler.configs.errors import InputError
from haggler.eval.report.arms import compare_arms
from haggler.serve import orders, schemas
from haggler.serve.access import AsCounterpart, AsOperator
from haggler.serve.conversation import hear_bid, hear_message
from haggler.serve.price import PriceTransaction
from haggler.serve.prose.reading import Reading
from haggler.serve.records import Approval, ApprovalStatus, Channel
from haggler.serve.service import Service, check_setup
from haggler.serve.store import Store
from haggler.serve.transaction import CLOSED_BY_US, Refusal, Transaction

_REFUSALS: dict[int | str, Any] = {"4XX": {"model": schemas.Problem, "description": "Refused; `detail` says why."}}
Key = Annotated[
    str | None,
    Header(alias="Idempotency-Key", min_length=1, max_length=200, description="A retry with the same key acts once."),
]
After = Annotated[int, Query(ge=0, lt=2**63, description="The last `seq` already read.")]
Limit = Annotated[int, Query(ge=1, le=1000)]
operator = APIRouter(tags=["Operator"], responses=_REFUSALS)
counterpart = APIRouter(prefix="/channels/{channel}", tags=["Counterpart"], responses=_REFUSALS)


def _needs_one_price(service: Service, feature: str) -> None:
    if service.side:
        raise Refusal(409, f"{feature} needs a market of one price, and this service negotiates several terms.")


@operator.post("/negotiations", status_code=201)
async def open_a_negotiation(
    service: AsOperator, body: schemas.OpenBody | None = None, key: Key = None
) -> schemas.Opened:
    """Opens a sealed channel for each counterpart. Hand each its channel's id and token.

    A `customer` who has a negotiation for this SKU that is still open, or a deal to pay, gets that with a new token.
    """
    body = body or schemas.OpenBody.model_validate({})
    if service.side and (extra := sorted(body.model_fields_set - {"reference"})):
        raise Refusal(422, f"{extra[0]}: this service negotiates several terms, and takes only a `reference`")
    if not service.side and (body.reference or not body.sku):
        raise Refusal(422, "sku: this service negotiates one price, and takes a `sku` and no `reference`")
    if body.customer and (body.counterparts > 1 or service.market.role != "seller"):
        raise Refusal(422, "customer: only a seller has one, and only in a negotiation of one counterpart")

    def create() -> str:
        if not body.sku:
            return service.open_terms(body.reference)
        item = body.item if "item" in body.model_fields_set else None
        return service.open(body.sku, item, body.counterparts, body.patience, body.customer or "")

    def work() -> schemas.Opened:
        request = body.model_dump_json(exclude={"reference"}, exclude_none=True) if body.sku else body.reference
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

    def listed(store: Store) -> list[schemas.ListedNegotiation]:
        rows = store.negotiations(with_questions, before, limit)
        return [schemas.ListedNegotiation.of(service.transaction(stored, store), seq=seq) for seq, stored in rows]

    return await service.read(listed)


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


@operator.post("/negotiations/{negotiation}/tokens", status_code=201)
async def issue_another_token(service: AsOperator, negotiation: str, body: schemas.TokenBody) -> schemas.Invitation:
    """For a counterpart who has lost its link. Its earlier tokens still work."""

    def issue() -> schemas.Invitation:
        transaction, _ = service.update(negotiation)
        return _invitation(service, negotiation, transaction.channel(body.channel).id)

    return await service.transact(issue)


@operator.post("/negotiations/{negotiation}/close")
async def close_a_negotiation(service: AsOperator, negotiation: str) -> schemas.NegotiationState:
    """Withdraws its offers, as when the item has gone elsewhere. A deal that was already made stands."""
    transaction = await service.attend(lambda: negotiation, lambda it: it.close("the operator closed it", CLOSED_BY_US))
    return schemas.NegotiationState.of(transaction)


@operator.post("/negotiations/{negotiation}/checkout")
async def give_a_checkout_link(
    service: AsOperator, negotiation: str, body: schemas.CheckoutBody
) -> schemas.NegotiationState:
    """Shows the customer where to pay for its deal. Safe to retry."""
    transaction = await service.attend(lambda: negotiation, lambda it: orders.give_checkout(it, body.url))
    return schemas.NegotiationState.of(transaction)


@operator.post("/negotiations/{negotiation}/payment")
async def mark_a_deal_paid(
    service: AsOperator, negotiation: str, body: schemas.PaymentBody | None = None
) -> schemas.NegotiationState:
    """It then cannot expire. One that has expired or was cancelled is refused. Safe to retry."""
    order, name = (body.order, body.name) if body else ("", "")
    transaction = await service.attend(lambda: negotiation, lambda it: orders.mark_paid(it, order, name))
    return schemas.NegotiationState.of(transaction)


@operator.post("/negotiations/{negotiation}/cancellation")
async def cancel_a_deal(
    service: AsOperator, negotiation: str, body: schemas.CancellationBody
) -> schemas.NegotiationState:
    """The deal stays among the deals, marked, and its item can be sold again. Safe to retry."""
    transaction = await service.attend(lambda: negotiation, lambda it: orders.cancel(it, body.name, body.reason))
    return schemas.NegotiationState.of(transaction)


@operator.post("/negotiations/{negotiation}/replies")
async def answer_a_question(service: AsOperator, negotiation: str, body: schemas.ReplyBody) -> schemas.NegotiationState:
    """A person's words to one counterpart. They do not cross the guard, and change no price."""
    transaction = await service.attend(
        lambda: negotiation, lambda it: it.reply(body.channel, body.message, body.name, body.question)
    )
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
    await _renew_approvals(service)
    return schemas.Reloaded(products=len(catalog), warnings=warnings)


@operator.get("/products")
async def list_products(
    service: AsOperator, search: Annotated[str, Query(max_length=200)] = "", limit: Limit = 100
) -> list[schemas.ListedProduct]:
    """Those whose SKU or title holds `search`, in any case."""

    def listed(store: Store) -> list[schemas.ListedProduct]:
        products = store.products(search, limit)
        return [
            schemas.ListedProduct.model_validate(vars(one) | {"stock": store.stock_left(one.sku)}) for one in products
        ]

    return await service.read(listed)


@operator.post("/stock")
async def set_a_products_stock(service: AsOperator, body: schemas.StockBody) -> schemas.StockBody:
    """It holds until the catalogue's own count changes."""

    def restock() -> None:
        if not service.store.product(body.sku):
            raise Refusal(404, f"The catalogue has no SKU {body.sku!r}.")
        service.store.set_stock(body.sku, body.stock)

    await service.transact(restock)
    await _renew_approvals(service)
    return body


async def _renew_approvals(service: Service) -> None:
    """So that no approval which a change has outdated is still listed."""
    held = await service.read(lambda store: store.approvals("pending", 0, 1000))
    await asyncio.gather(*(service.attend(partial(str, approval.negotiation)) for _, approval in held))


@operator.get("/announcements")
async def list_undelivered_announcements(service: AsOperator, limit: Limit = 100) -> list[schemas.Undelivered]:
    """Those that the webhook has not taken yet."""
    waiting = await service.read(lambda store: store.announcements(math.inf, limit))
    return [schemas.Undelivered(**announcement._asdict()) for announcement in waiting]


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
            hear_bid(transaction, channel, body.price, body.message, reading)

    scope, request = f"bid {access.channel}", body.model_dump_json(exclude_none=True)
    return await access.attend(lambda it, channel: access.service.once(scope, key, request, lambda: hear(it, channel)))


@counterpart.post("/messages")
async def send_a_message(access: AsCounterpart, body: schemas.MessageBody, key: Key = None) -> schemas.ChannelState:
    """Words alone. A price in them comes back as `to_confirm`, and a message of "yes" then bids it."""
    reading = await access.read_words(body.message)
    _needs_one_price(access.service, "Reading an offer from words")

    def act(transaction: PriceTransaction, channel: Channel) -> None:
        scope, message = f"message {channel.id}", body.message
        access.service.once(scope, key, message, lambda: hear_message(transaction, channel, message, reading))

    return await access.attend(act)


@counterpart.post("/acceptance")
async def accept_an_offer(access: AsCounterpart, body: schemas.AcceptanceBody) -> schemas.ChannelState:
    """Makes the deal, and withdraws every other offer for the item, in one step. Safe to retry."""
    return await access.attend(lambda transaction, channel: transaction.accept(channel, body.offer))


@counterpart.post("/withdrawal")
async def withdraw_a_bid(access: AsCounterpart) -> schemas.ChannelState:
    """Takes back the bid that we have not answered, and leaves the channel open. Safe to retry."""

    def act(transaction: PriceTransaction, channel: Channel) -> None:
        _needs_one_price(access.service, "Withdrawing a bid")
        transaction.withdraw(channel)

    return await access.attend(act)


@counterpart.post("/leave")
async def leave(access: AsCounterpart) -> schemas.ChannelState:
    """Ends this channel for good, with its bid and its offer. Safe to retry."""
    return await access.attend(Transaction.leave)
