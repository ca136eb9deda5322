"""The service without its HTTP: short transactions, with the player thinking between them."""

import asyncio
import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from haggler.agents.guard.gate import Guard
from haggler.envs.catalog.money import same_currency
from haggler.envs.catalog.products import Product
from haggler.envs.games.multi_issue.game import MultiIssue
from haggler.envs.market.roles import check_role
from haggler.envs.market.rules import Market
from haggler.serve.customers import MEMORY_DAYS, is_live, least_price, used_a_try
from haggler.serve.orders import expire_if_unpaid
from haggler.serve.price import PriceTransaction
from haggler.serve.records import Negotiation, Settings, new_id
from haggler.serve.speaking import Speaker
from haggler.serve.store import Store, digest
from haggler.serve.terms import TermsTransaction, served_side
from haggler.serve.transaction import Proposal, Refusal, Transaction, Turn
from haggler.serve.workers import Batcher, Commits

MAX_ROUNDS = 3  # of thinking for one request, when bids keep changing meanwhile
Result = TypeVar("Result")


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
        arms: Mapping[str, Batcher],
        read_catalog: Callable[[], Sequence[Product]] = tuple,
        clock: Callable[[], float] = time.time,
        settings: Settings | None = None,
        speakers: Mapping[str, Speaker] | None = None,
    ) -> None:
        """`arms` are the players by name. Each negotiation draws one by lot. `speakers` are their voices."""
        self.speakers = speakers or {}
        self.store, self.market, self.guard, self.arms = store, market, guard, arms
        self.read_catalog, self.clock, self.settings = read_catalog, clock, settings or Settings()
        self.side = served_side(market, guard) if isinstance(market, MultiIssue) else None
        self._commits = Commits(store)
        self.transact = self._commits.transact
        self._reader, self._reading = Store(store.path), ThreadPoolExecutor(1, "reader")
        self._thinking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def close(self) -> None:
        for batcher in self.arms.values():
            batcher.close()
        for speaker in self.speakers.values():
            speaker.close()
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
        warnings = [f"The floor or stock of {sku!r} is blank, so it keeps its last one." for sku in blank]
        return warnings + [
            f"{sku!r} is sold out, and its count has not changed. To restock it, set its stock at /operator."
            for sku in self.store.sold_out()
        ]

    def expire_deals(self) -> None:
        """Within a transaction: frees the units of the deals that were not paid in time."""
        for name in self.store.overdue(self.clock()):
            self.update(name)

    def open(self, sku: str, item: str | None, counterparts: int, patience: float, customer: str = "") -> str:
        """With no `item`, it sells any unit to a customer or from a count of stock, and otherwise the item "1"."""
        self.expire_deals()
        visits = self.store.visits(customer, sku) if customer else []
        if visits and is_live(latest := self.update(visits[-1][0])[0]):
            if item not in (None, latest.negotiation.item):
                raise Refusal(409, f"This customer has {latest.negotiation.id} for another item of {sku!r}.")
            return latest.negotiation.id
        if not (product := self.store.product(sku)):
            raise Refusal(404, f"The catalogue has no SKU {sku!r}.")
        if (left := self.store.stock_left(sku)) == 0:
            raise Refusal(409, f"{sku!r} is out of stock.")
        if counterparts < (fewest := self.settings.min_counterparts):
            raise Refusal(409, f"This service takes negotiations of {fewest} or more `counterparts`.")
        name = new_id("ng")
        item = item or ("1" if left is None and not customer else name)
        if self.store.is_sold(sku, item):
            raise Refusal(409, f"Item {item!r} of {sku!r} already has a deal. For another unit, give another `item`.")
        listing = {"title": product.title, "list_price": product.list_price, "currency": product.currency}
        returning = {"customer": customer, "least": self._least(visits)}
        return self._open(counterparts, id=name, sku=sku, item=item, patience=patience, **listing, **returning)

    def _least(self, visits: list[tuple[str, float]]) -> int:
        """The bound that a customer's earlier negotiations set. Refuses one who has started again too often."""
        since = self.clock() - MEMORY_DAYS * 86400
        names = [name for name, last_active in visits if last_active > since]
        earlier = [negotiation for name in names if (negotiation := self.store.negotiation(name))]
        if sum(map(used_a_try, earlier)) > self.settings.retries:
            raise Refusal(429, "You have made as many tries for this product as the shop allows for now.")
        return max(map(least_price, earlier), default=0)

    def open_terms(self, reference: str) -> str:
        if self.store.is_sold("", reference):
            raise Refusal(409, f"The reference {reference!r} already has a deal.")
        name = new_id("ng")
        return self._open(1, id=name, item=reference or name, reference=reference, side=self.side)

    def _open(self, counterparts: int, **fields: Any) -> str:
        negotiation = Negotiation(role=self.market.role, **fields)
        kept = self.store.arm_of(negotiation.customer) if negotiation.customer else None
        negotiation.arm = kept if kept and kept in self.arms else secrets.choice(list(self.arms))
        transaction = self.transaction(negotiation)
        details = negotiation.model_dump(include={"sku", "item", "role", "reference", "customer"})
        transaction.log("opened", **details, player=negotiation.arm, guard=self.guard.name)
        for _ in range(counterparts):
            transaction.invite()
        self.store.save(negotiation)
        if negotiation.customer:
            self.store.add_visit(negotiation)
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
                    transaction, turns = await self._move(transaction, turns)
        return transaction

    async def _move(self, before: Transaction, turns: list[Turn]) -> tuple[Transaction, list[Turn]]:
        negotiation = before.negotiation
        arm = negotiation.arm or next(iter(self.arms))
        if batcher := self.arms.get(arm):
            proposals = await asyncio.gather(*(batcher.propose(self.guard.shown(view)) for _, view in turns))
        else:
            proposals = [Proposal(None, "this player is no longer served")] * len(turns)
        if speaker := self.speakers.get(arm):
            for place, (_, view) in enumerate(turns):
                verdict = before.foresee(view, proposals[place].move)
                if verdict.decision == "allow" and (words := await speaker.words_for(view, verdict.move)):
                    proposals[place] = proposals[place]._replace(spoken=(verdict.move, words))

        def act(transaction: Transaction) -> None:
            for turn, proposal in zip(turns, proposals, strict=True):
                transaction.propose(turn, proposal, arm)

        return await self.transact(lambda: self.update(negotiation.id, act))

    def update(self, name: str, act: Callable[[Any], object] | None = None) -> tuple[Transaction, list[Turn]]:
        """Within a transaction: loads a negotiation, acts on it and saves it. Also returns our turns that are due."""
        if (negotiation := self.store.negotiation(name)) is None:
            raise Refusal(404, "No such negotiation.")
        before, transaction = negotiation.model_dump_json(), self.transaction(negotiation)
        try:
            expire_if_unpaid(transaction)
            transaction.catch_up()
            if act:
                act(transaction)
            return transaction, transaction.turns_due()
        finally:  # a refused acceptance has withdrawn its offer
            if negotiation.model_dump_json() != before:
                self.store.save(negotiation)

    def transaction(self, negotiation: Negotiation, store: Store | None = None) -> Transaction:
        """`store` is that of a query which only reads."""
        store = store or self.store
        shared = negotiation, store, self.guard, self.clock(), self.settings
        if isinstance(self.market, MultiIssue):
            return TermsTransaction(*shared, self.market)
        return PriceTransaction(*shared, self.market, self._listed(negotiation, store))

    def _listed(self, negotiation: Negotiation, store: Store) -> Product | None:
        """Its product, if that can still be traded in the role and the currency that it was opened with."""
        product = store.product(negotiation.sku)
        if product is None or self.market.role != negotiation.role or (product.to_buy and negotiation.role == "seller"):
            return None
        if product.currency and negotiation.currency and not same_currency(product.currency, negotiation.currency):
            return None
        if negotiation.least:  # so that the guard holds every move to it, the fallback's too
            return replace(product, floor=max(product.floor or 0, min(negotiation.least, product.list_price)))
        return product
