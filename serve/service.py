"""The service without its HTTP: short transactions, with the player thinking between them."""

import asyncio
import logging
import secrets
import sqlite3
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from haggler.agents.guard.gate import Guard
from haggler.envs.catalog.money import same_currency
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import AnyView, Player
from haggler.envs.games.multi_issue.game import MultiIssue
from haggler.envs.market.roles import check_role
from haggler.envs.market.rules import Market
from haggler.serve.price import PriceTransaction
from haggler.serve.records import Negotiation, new_id
from haggler.serve.store import Store, digest
from haggler.serve.terms import TermsTransaction, served_side
from haggler.serve.transaction import Proposal, Refusal, Transaction, Turn

MAX_BATCH = 32
MAX_GROUP = 64  # of transactions in one commit, which bounds how long another process waits for the write lock
MAX_ROUNDS = 3  # of thinking for one request, when bids keep changing meanwhile
Result = TypeVar("Result")
Outcome = tuple[Any, Exception | None]
logger = logging.getLogger(__name__)


def check_setup(market: Market | MultiIssue, catalog: Sequence[Product], guard: Guard) -> list[str]:
    """Raises InputError if these cannot be served together, and otherwise returns any warnings."""
    if isinstance(market, MultiIssue):
        served_side(market, guard)
        return []
    check_role(market, catalog)
    guard.check_fit(market, catalog)
    return guard.unsellable(market, catalog)


class Service:
    def __init__(
        self,
        store: Store,
        market: Market | MultiIssue,
        guard: Guard,
        arms: Mapping[str, "Batcher"],
        read_catalog: Callable[[], Sequence[Product]] = tuple,
        clock: Callable[[], float] = time.time,
        min_counterparts: int = 1,
    ) -> None:
        """`arms` are the players by name. Each negotiation draws one by lot."""
        self.store, self.market, self.guard, self.arms = store, market, guard, arms
        self.read_catalog, self.clock, self.min_counterparts = read_catalog, clock, min_counterparts
        self.side = served_side(market, guard) if isinstance(market, MultiIssue) else None
        self._commits = Commits(store)
        self.transact = self._commits.transact
        self._reader, self._reading = Store(store.path), ThreadPoolExecutor(1, "reader")
        self._thinking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def close(self) -> None:
        for batcher in self.arms.values():
            batcher.close()
        self._reading.shutdown()
        self._reader.close()
        self._commits.close()
        self.store.close()

    async def read(self, query: Callable[[Store], Result]) -> Result:
        """Reads on a connection of its own, which takes no lock that a transaction waits for."""
        return await asyncio.get_running_loop().run_in_executor(self._reading, query, self._reader)

    def sell_from(self, catalog: Sequence[Product]) -> list[str]:
        """Within a transaction: makes this the catalogue of every server on the database, and returns any warnings."""
        blank = self.store.set_catalog(catalog)
        return [f"The floor or stock of {sku!r} is blank, so it keeps its last one." for sku in blank]

    def open(self, sku: str, item: str | None, counterparts: int, patience: float) -> str:
        """With no `item`, a product that has a count of stock sells any unit, and any other its item "1"."""
        if not (product := self.store.product(sku)):
            raise Refusal(404, f"The catalogue has no SKU {sku!r}.")
        if (left := self.store.stock_left(sku)) == 0:
            raise Refusal(409, f"{sku!r} is out of stock.")
        if counterparts < self.min_counterparts:
            raise Refusal(409, f"This service takes negotiations of {self.min_counterparts} or more `counterparts`.")
        name = new_id("ng")
        item = item or ("1" if left is None else name)
        if self.store.is_sold(sku, item):
            raise Refusal(409, f"Item {item!r} of {sku!r} already has a deal. For another unit, give another `item`.")
        listing = {"title": product.title, "list_price": product.list_price, "currency": product.currency}
        return self._open(counterparts, id=name, sku=sku, item=item, patience=patience, **listing)

    def open_terms(self, reference: str) -> str:
        if self.store.is_sold("", reference):
            raise Refusal(409, f"The reference {reference!r} already has a deal.")
        name = new_id("ng")
        return self._open(1, id=name, item=reference or name, reference=reference, side=self.side)

    def _open(self, counterparts: int, **fields: Any) -> str:
        negotiation = Negotiation(role=self.market.role, arm=secrets.choice(list(self.arms)), **fields)
        transaction = self.transaction(negotiation)
        details = negotiation.model_dump(include={"sku", "item", "role", "reference"})
        transaction.log("opened", **details, player=negotiation.arm, guard=self.guard.name)
        for _ in range(counterparts):
            transaction.invite()
        self.store.save(negotiation)
        return negotiation.id

    def issue_token(self, negotiation: str, channel: str) -> str:
        token = secrets.token_urlsafe(32)
        self.store.add_token(negotiation, channel, token)
        return token

    def once(self, scope: str, key: str | None, body: str, work: Callable[[], str | None]) -> str:
        """Does the work unless this idempotency key has done it, and returns the name of what it made."""
        if key is None:
            return work() or ""
        if earlier := self.store.request(f"{scope} {key}"):
            if earlier[0] != digest(body):
                raise Refusal(409, "This Idempotency-Key was used for a different request.")
            return earlier[1]
        result = work() or ""
        self.store.add_request(f"{scope} {key}", digest(body), result)
        return result

    async def attend(self, find: Callable[[], str], act: Callable[[Any], object] | None = None) -> Transaction:
        """Acts on the negotiation that `find` names, makes the moves then due, and returns how it stands."""
        transaction, turns = await self.transact(lambda: self.update(find(), act))
        if not turns:
            return transaction
        name = transaction.negotiation.id
        # Requests that find the same turn due wait for one answer, instead of each asking the player.
        lock = self._thinking.setdefault(name, asyncio.Lock())
        is_stale = lock.locked()
        async with lock:
            if is_stale:
                transaction, turns = await self.transact(lambda: self.update(name))
            for _ in range(MAX_ROUNDS):
                if turns:
                    transaction, turns = await self._move(transaction.negotiation, turns)
        return transaction

    async def _move(self, negotiation: Negotiation, turns: list[Turn]) -> tuple[Transaction, list[Turn]]:
        arm = negotiation.arm or next(iter(self.arms))
        if batcher := self.arms.get(arm):
            proposals = await asyncio.gather(*(batcher.propose(self.guard.shown(view)) for _, view in turns))
        else:
            proposals = [Proposal(None, "this player is no longer served")] * len(turns)

        def act(transaction: Transaction) -> None:
            for turn, proposal in zip(turns, proposals, strict=True):
                transaction.propose(turn, proposal, arm)

        return await self.transact(lambda: self.update(negotiation.id, act))

    def update(self, name: str, act: Callable[[Any], object] | None = None) -> tuple[Transaction, list[Turn]]:
        """Within a transaction: loads a negotiation, acts on it and saves it. Also returns our turns that are due."""
        if (negotiation := self.store.negotiation(name)) is None:
            raise Refusal(404, "No such negotiation.")
        before, transaction = negotiation.model_dump_json(), self.transaction(negotiation, self._listed(negotiation))
        try:
            transaction.catch_up()
            if act:
                act(transaction)
            return transaction, transaction.turns_due()
        finally:  # a refused acceptance has withdrawn its offer
            if negotiation.model_dump_json() != before:
                self.store.save(negotiation)

    def transaction(self, negotiation: Negotiation, product: Product | None = None) -> Transaction:
        if isinstance(self.market, MultiIssue):
            return TermsTransaction(negotiation, self.store, self.guard, self.clock(), self.market)
        return PriceTransaction(negotiation, self.store, self.guard, self.clock(), self.market, product)

    def _listed(self, negotiation: Negotiation) -> Product | None:
        """Its product, if that can still be traded in the role and the currency that it was opened with."""
        product = self.store.product(negotiation.sku)
        if product is None or self.market.role != negotiation.role or (product.to_buy and negotiation.role == "seller"):
            return None
        if product.currency and negotiation.currency and not same_currency(product.currency, negotiation.currency):
            return None
        return product if negotiation.closed or self.store.stock_left(product.sku) != 0 else None


class Batcher:
    """One thread for the player. The views that arrive while it thinks become its next batch."""

    def __init__(self, player: Player, timeout: float, renew: Callable[[], Player] | None = None) -> None:
        """`renew` replaces a player that has raised, for one that would otherwise stay failed."""
        self.player, self.timeout, self.renew = player, timeout, renew
        self._waiting: dict[Future[Proposal], AnyView] = {}
        self._changed, self._closed = threading.Condition(), False
        # A daemon, so that a model which hangs cannot keep the process from ending.
        self._thread = threading.Thread(target=self._work, name="player", daemon=True)
        self._thread.start()

    async def propose(self, view: AnyView) -> Proposal:
        """Never raises, and never takes longer than the time limit, which includes the wait for a batch."""
        future: Future[Proposal] = Future()
        with self._changed:
            self._waiting[future] = view
            self._changed.notify()
        try:
            async with asyncio.timeout(self.timeout):
                return await asyncio.wrap_future(future)
        except TimeoutError:
            return Proposal(None, f"no move within {self.timeout:g} seconds")
        finally:
            with self._changed:
                self._waiting.pop(future, None)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join(1)

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closed)
                if self._closed:
                    return
                batch = {future: self._waiting.pop(future) for future in list(islice(self._waiting, MAX_BATCH))}
            batch = {future: view for future, view in batch.items() if future.set_running_or_notify_cancel()}
            for future, proposal in zip(batch, self._answers(list(batch.values())), strict=True):
                future.set_result(proposal)

    def _answers(self, views: list[AnyView]) -> list[Proposal]:
        try:
            moves = zip(self.player.act(views) if views else [], views, strict=True)
            return [Proposal(move, "no answer" if move is None else "", len(views)) for move, _ in moves]
        except Exception as error:
            logger.warning("The player failed, so the fallback moves: %s: %s", type(error).__name__, error)
            self.player = self.renew() if self.renew else self.player
            return [Proposal(None, f"the player raised {type(error).__name__}")] * len(views)


class Commits:
    """One thread for writing. The work that arrives during a commit shares the next, and so its wait for the disk."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._thread = ThreadPoolExecutor(1, "database")
        self._waiting: list[tuple[Callable[[], Any], asyncio.Future[Outcome]]] = []
        self._draining: asyncio.Task[None] | None = None

    async def transact(self, work: Callable[[], Result]) -> Result:
        """Returns, or raises a refusal, only once the commit is on the disk. Any other error undoes the work."""
        future: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        self._waiting.append((work, future))
        if not self._draining or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        result: Result
        result, error = await future
        if error:
            raise error
        return result

    def close(self) -> None:
        self._thread.shutdown()

    async def _drain(self) -> None:
        while group := self._waiting[:MAX_GROUP]:
            del self._waiting[:MAX_GROUP]
            works = [work for work, _ in group]
            outcomes = await asyncio.get_running_loop().run_in_executor(self._thread, self._commit, works)
            for (_, future), outcome in zip(group, outcomes, strict=True):
                if not future.cancelled():
                    future.set_result(outcome)

    def _commit(self, works: list[Callable[[], Any]]) -> list[Outcome]:
        try:
            with self.store.transaction():
                return [_attempt(work) for work in works]
        except Exception as error:
            if len(works) == 1 or isinstance(error, sqlite3.OperationalError):
                return [(None, error)] * len(works)
        # All of it was undone. Alone, each piece fails only by its own fault.
        return [outcome for work in works for outcome in self._commit([work])]


def _attempt(work: Callable[[], Any]) -> Outcome:
    try:
        return work(), None
    except Refusal as refusal:
        return None, refusal
