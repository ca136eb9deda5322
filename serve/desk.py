"""The service without its HTTP: short transactions, with the player thinking between them."""

import asyncio
import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from weakref import WeakValueDictionary

from haggler.agents.guard.gate import Guard
from haggler.envs.catalog.money import same_currency
from haggler.envs.catalog.products import Product
from haggler.envs.market.moves import SellerView
from haggler.envs.market.roles import check_role
from haggler.envs.market.rules import MarketRules
from haggler.serve.batcher import Batcher
from haggler.serve.commits import Commits
from haggler.serve.negotiation import Channel, Negotiation, new_id
from haggler.serve.sitting import CLOSED, Proposal, Refusal, Sitting
from haggler.serve.store import Store, digest

MAX_CHANNELS = 100
MAX_ROUNDS = 3  # of thinking for one request, when bids keep changing meanwhile
Turns = list[tuple[str, SellerView]]


def check_setup(market: MarketRules, catalog: Sequence[Product], guard: Guard) -> None:
    check_role(market, catalog)
    guard.check_fit(market, catalog)


def once(store: Store, scope: str, key: str | None, body: str, work: Callable[[], str | None]) -> str:
    """Does the work unless this idempotency key has done it, and returns the name of what it made."""
    if key is None:
        return work() or ""
    if earlier := store.request(f"{scope} {key}"):
        if earlier[0] != digest(body):
            raise Refusal(409, "This Idempotency-Key was used for a different request.")
        return earlier[1]
    result = work() or ""
    store.add_request(f"{scope} {key}", digest(body), result)
    return result


class Desk:
    def __init__(
        self,
        store: Store,
        market: MarketRules,
        catalog: Sequence[Product],
        guard: Guard,
        batcher: Batcher,
        player: str,
        clock: Callable[[], float] = time.time,
        other_arms: Mapping[str, Batcher] | None = None,
        read_catalog: Callable[[], Sequence[Product]] | None = None,
    ) -> None:
        """`player` is the name of the batcher's. With `other_arms`, each negotiation draws one of them all by lot."""
        self.store, self.market, self.guard = store, market, guard
        self.batcher, self.player, self.clock = batcher, player, clock
        self.arms = {player: batcher, **(other_arms or {})}
        self.read_catalog = read_catalog or (lambda: catalog)
        with store.transaction():
            self.sell_from(catalog)
        self.expiry = float(guard.rules.offer_expiry) if guard.rules.offer_expiry else None
        self._commits = Commits(store)
        self.transact = self._commits.transact
        self._thinking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def close(self) -> None:
        for batcher in self.arms.values():
            batcher.close()
        self._commits.close()
        self.store.close()

    def sell_from(self, catalog: Sequence[Product]) -> None:
        check_setup(self.market, catalog, self.guard)
        self.store.count_stock({product.sku: product.stock for product in catalog if product.stock is not None})
        self.products = {product.sku: product for product in catalog}

    async def attend(self, find: Callable[[], str], act: Callable[[Sitting], object] = lambda _: None) -> Sitting:
        """Acts on the negotiation that `find` names, makes the moves then due, and returns how it stands."""
        sitting, turns = await self.transact(lambda: self.sit(find(), act))
        if not turns:
            return sitting
        name = sitting.negotiation.id
        # Requests that find the same turn due wait for one answer, instead of each asking the player.
        lock = self._thinking.setdefault(name, asyncio.Lock())
        stale = lock.locked()
        async with lock:
            if stale:
                sitting, turns = await self.transact(lambda: self.sit(name, lambda _: None))
            for _ in range(MAX_ROUNDS):
                if turns:
                    sitting, turns = await self._move(name, sitting.negotiation.arm or self.player, turns)
        return sitting

    async def _move(self, name: str, arm: str, turns: Turns) -> tuple[Sitting, Turns]:
        if batcher := self.arms.get(arm):
            proposals = await asyncio.gather(*(batcher.propose(view) for _, view in turns))
        else:
            proposals = [Proposal(None, "this player is no longer served")] * len(turns)

        def act(sitting: Sitting) -> None:
            for (first, view), proposal in zip(turns, proposals, strict=True):
                sitting.propose(first, view, proposal, arm)

        return await self.transact(lambda: self.sit(name, act))

    def sit(self, name: str, act: Callable[[Sitting], object]) -> tuple[Sitting, Turns]:
        negotiation = self.store.negotiation(name)
        if negotiation is None:
            raise Refusal(404, "No such negotiation.")
        before, sitting = negotiation.model_dump_json(), self._sitting(negotiation)
        try:
            sitting.follow_list_price()
            act(sitting)
            return sitting, sitting.turns_due()
        finally:  # a refused acceptance has withdrawn its offer
            if negotiation.model_dump_json() != before:
                self.store.save(negotiation)

    def open(self, sku: str, item: str | None, counterparts: int, patience: float) -> str:
        """With no `item`, a product that has a count of stock sells any unit, and any other its item "1"."""
        if not (product := self.products.get(sku)):
            raise Refusal(404, f"The catalogue has no SKU {sku!r}.")
        if self._is_sold_out(product):
            raise Refusal(409, f"{sku!r} is out of stock.")
        name = new_id("ng")
        item = item or ("1" if product.stock is None else name)
        if self.store.is_sold(sku, item):
            raise Refusal(409, f"Item {item!r} of {sku!r} already has a deal. For another unit, give another `item`.")
        negotiation = Negotiation(
            id=name,
            sku=sku,
            item=item,
            role=self.market.role,
            title=product.title,
            list_price=product.list_price,
            currency=product.currency,
            patience=patience,
            arm=secrets.choice(list(self.arms)),
        )
        sitting = self._sitting(negotiation)
        sitting.log("opened", sku=sku, item=item, role=self.market.role, player=negotiation.arm, guard=self.guard.name)
        for _ in range(counterparts):
            self.invite(sitting)
        self.store.save(negotiation)
        return negotiation.id

    def invite(self, sitting: Sitting) -> str:
        if sitting.negotiation.closed:
            raise Refusal(409, CLOSED)
        if len(sitting.negotiation.channels) >= MAX_CHANNELS:
            raise Refusal(409, f"A negotiation has at most {MAX_CHANNELS} channels. Open another for the same item.")
        channel = Channel(id=new_id("ch"))
        sitting.negotiation.channels.append(channel)
        sitting.log("invited", channel)
        return channel.id

    def issue_token(self, negotiation: str, channel: str) -> str:
        token = secrets.token_urlsafe(32)
        self.store.add_token(negotiation, channel, token)
        return token

    def once(self, scope: str, key: str | None, body: str, work: Callable[[], str | None]) -> str:
        return once(self.store, scope, key, body, work)

    def _is_sold_out(self, product: Product) -> bool:
        return product.stock is not None and self.store.stock_left(product.sku) <= 0

    def _sitting(self, negotiation: Negotiation) -> Sitting:
        product = self.products.get(negotiation.sku)
        currencies = (product.currency if product else "", negotiation.currency)
        if self.market.role != negotiation.role or (all(currencies) and not same_currency(*currencies)):
            product = None
        if product and not negotiation.closed:
            negotiation.title, negotiation.list_price = product.title, product.list_price
            product = None if self._is_sold_out(product) else product
        return Sitting(negotiation, self.market, self.expiry, self.clock(), self.store, self.guard, product)
