"""The service's threads: one for each player or voice, and one that writes."""

import asyncio
import logging
import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any, TypeVar

from haggler.envs.engine.core import Player
from haggler.serve.store import Store
from haggler.serve.transaction import Proposal, Refusal

MAX_BATCH = 32
MAX_GROUP = 64  # of transactions in one commit, which bounds how long another process waits for the write lock
Result = TypeVar("Result")
Outcome = tuple[Any, Exception | None]
logger = logging.getLogger(__name__)


class Batcher:
    """One thread for the player. The views that arrive while it thinks become its next batch."""

    def __init__(
        self, player: Player, timeout: float, renew: Callable[[], Player] | None = None, role: str = "player"
    ) -> None:
        """`renew` replaces a player that has raised, for one that would otherwise stay failed."""
        self.player, self.timeout, self.renew, self.role = player, timeout, renew, role
        self._waiting: dict[Future[Proposal], Any] = {}
        self._changed, self._closed = threading.Condition(), False
        # A daemon, so that a model which hangs cannot keep the process from ending.
        self._thread = threading.Thread(target=self._work, name=role, daemon=True)
        self._thread.start()

    async def propose(self, view: Any) -> Proposal:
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

    def _answers(self, views: list[Any]) -> list[Proposal]:
        try:
            moves = zip(self.player.act(views) if views else [], views, strict=True)
            return [Proposal(move, "no answer" if move is None else "", len(views)) for move, _ in moves]
        except Exception as error:
            logger.warning("The %s failed, so its fallback is used: %s: %s", self.role, type(error).__name__, error)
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
