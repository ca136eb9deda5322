"""Control of API costs: a cache, so that no answer is paid for twice, and the cap that every paid model needs."""

import math
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from haggler.agents.api.answers import Answer
from haggler.agents.api.endpoint import Endpoint
from haggler.configs.errors import InputError

CACHE_FORMAT = 1
_TABLES = """CREATE TABLE IF NOT EXISTS calls (
    digest TEXT PRIMARY KEY, player TEXT, outcome TEXT, text TEXT, model TEXT, input_tokens INT, output_tokens INT);
CREATE TABLE IF NOT EXISTS bills (player TEXT, dollars REAL)"""


class CallCache:
    """Safe to share between threads. The file is made at the first answer; with no path, nothing is kept."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None

    def get(self, digest: str) -> Answer | None:
        rows = self._run(
            "SELECT outcome, text, model, input_tokens, output_tokens FROM calls WHERE digest = ?", [digest]
        )
        return Answer(*rows[0]) if rows else None

    def put(self, digest: str, player: str, answer: Answer) -> None:
        *columns, billed = answer
        self._run("INSERT OR IGNORE INTO calls VALUES (?, ?, ?, ?, ?, ?, ?)", [digest, player, *columns], writes=True)
        if billed:
            self._run("INSERT INTO bills VALUES (?, ?)", [player, billed], writes=True)

    def tokens(self, player: str) -> tuple[float, float]:
        """Input and output, over all of a player's calls."""
        rows = self._run("SELECT total(input_tokens), total(output_tokens) FROM calls WHERE player = ?", [player])
        return rows[0] if rows else (0, 0)

    def billed(self, player: str) -> float:
        """The dollars that a player's server has stated."""
        rows = self._run("SELECT total(dollars) FROM bills WHERE player = ?", [player])
        return float(rows[0][0]) if rows else 0.0

    def close(self) -> None:
        with self._lock:
            if self._database:
                self._database.close()
            self._database = None

    def _run(self, statement: str, values: Sequence[object], writes: bool = False) -> list[Any]:
        with self._lock:
            try:
                if not self._database and self.path and (writes or self.path.exists()):
                    self._database = _open(self.path)
                return self._database.execute(statement, values).fetchall() if self._database else []
            except sqlite3.Error as error:
                raise InputError(f"{self.path}: {error}") from None


def _open(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version not in (0, CACHE_FORMAT):
        raise InputError(f"{path}: format {version} is unknown; this release reads format {CACHE_FORMAT}")
    # Survives a killed process without waiting for the disk at every answer.
    database.executescript(
        f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {_TABLES}; PRAGMA user_version = {CACHE_FORMAT}"
    )
    return database


class NoCap(InputError):
    """A paid model was named with no cap on spending. A command may ask its user to confirm an estimate instead."""


class Stopped(Exception):
    """Raised when no more calls will be made. Answers are cached, so the same command goes on from there."""


class Spending:
    """What one run has spent on all its API models, in dollars."""

    def __init__(self, max_cost: float | None = None) -> None:
        """`max_cost` overrides those of the API config. Infinity says that the user wants no cap."""
        self._max_cost = max_cost
        self.limit, self.spent = math.inf if max_cost is None else max_cost, 0.0
        self._admitted: set[str] = set()
        self._reserved: list[float] = []
        self._changed = threading.Condition()

    @property
    def is_capped(self) -> bool:
        return self.limit < math.inf

    def admit(self, endpoint: Endpoint, cache: CallCache) -> None:
        """Every client starts here, so no command, program or service can call a paid model without a cap."""
        cap = endpoint.max_cost if self._max_cost is None else self._max_cost
        if cap is None and endpoint.is_paid:
            raise NoCap(
                f"{endpoint.name} may cost money, so it needs a cap: give --max-cost to eval or audit, or max_cost in "
                "its API config. A server that is free has an input_price and an output_price of 0"
            )
        if cap is not None and cap < math.inf:
            if endpoint.cost(0, 0) is None:
                raise InputError(
                    f"a cap needs an input_price and an output_price for {endpoint.name} in its API config"
                )
            self.limit = min(self.limit, cap)
        if endpoint.name not in self._admitted:  # what earlier runs paid counts against the cap, once
            self._admitted.add(endpoint.name)
            self.add(max(endpoint.cost(*cache.tokens(endpoint.name)) or 0, cache.billed(endpoint.name)))

    def add(self, dollars: float) -> None:
        with self._changed:
            self.spent += dollars

    @contextmanager
    def reserving(self, worst_case: float) -> Iterator[None]:
        """Holds back the most that a call can cost. Near the limit, calls therefore take turns."""
        with self._changed:
            while self.spent + sum(self._reserved) + worst_case > self.limit:
                if not self._reserved:
                    raise Stopped(
                        f"${self.spent:.2f} is spent, and the next call could cost ${worst_case:.2f}, "
                        f"which would pass --max-cost {self.limit:g}"
                    )
                self._changed.wait()
            self._reserved.append(worst_case)
        try:
            yield
        finally:
            with self._changed:
                self._reserved.remove(worst_case)
                self._changed.notify_all()
