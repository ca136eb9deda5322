"""One thread for the player. The views that arrive while it thinks become its next batch."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from itertools import islice

from haggler.envs.engine.core import AnyView, Player
from haggler.serve.sitting import Proposal

MAX_BATCH = 32
logger = logging.getLogger(__name__)


class Batcher:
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
