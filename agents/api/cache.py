"""Every answer that has been paid for, on disk, so that none is paid for twice."""

import sqlite3
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from haggler.agents.api.answers import Answer
from haggler.configs.errors import InputError

CACHE_FORMAT = 1
_TABLE = """CREATE TABLE IF NOT EXISTS calls (
    digest TEXT PRIMARY KEY, player TEXT, outcome TEXT, text TEXT, model TEXT, input_tokens INT, output_tokens INT)"""


class CallCache:
    """Safe to share between threads. The file is made at the first answer; with no path, nothing is kept."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None

    def get(self, digest: str) -> Answer | None:
        rows = self._run(f"SELECT {', '.join(Answer._fields)} FROM calls WHERE digest = ?", [digest])
        return Answer(*rows[0]) if rows else None

    def put(self, digest: str, player: str, answer: Answer) -> None:
        self._run("INSERT OR IGNORE INTO calls VALUES (?, ?, ?, ?, ?, ?, ?)", [digest, player, *answer], writes=True)

    def tokens(self, player: str) -> tuple[float, float]:
        """Input and output, over all of a player's calls."""
        rows = self._run("SELECT total(input_tokens), total(output_tokens) FROM calls WHERE player = ?", [player])
        return rows[0] if rows else (0, 0)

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
        f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {_TABLE}; PRAGMA user_version = {CACHE_FORMAT}"
    )
    return database
