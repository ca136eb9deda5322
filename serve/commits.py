"""One thread for the database. The work that arrives during a commit shares the next, and so its wait for the disk."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from haggler.serve.sitting import Refusal
from haggler.serve.store import Store

MAX_GROUP = 64  # bounds how long another process waits for the write lock
Result = TypeVar("Result")
Outcome = tuple[Any, Exception | None]


class Commits:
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
