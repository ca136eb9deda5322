"""The SQLite file of a service for several terms."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from haggler.configs.errors import InputError
from haggler.envs.duel.rules import Message
from haggler.envs.engine.keys import Facts
from haggler.serve.store import Store, append_only

APPLICATION_ID, FORMAT = 0x48414754, 1  # "HAGT"
_TABLES = [
    "CREATE TABLE negotiations (id TEXT PRIMARY KEY, state TEXT)",
    "CREATE TABLE channels (id TEXT PRIMARY KEY, negotiation TEXT) WITHOUT ROWID",
    "CREATE TABLE tokens (digest TEXT PRIMARY KEY, channel TEXT) WITHOUT ROWID",
    "CREATE TABLE requests (key TEXT PRIMARY KEY, digest TEXT, result TEXT) WITHOUT ROWID",
    "CREATE TABLE deals (seq INTEGER PRIMARY KEY, negotiation TEXT UNIQUE)",
    "CREATE TABLE log (seq INTEGER PRIMARY KEY, at REAL, negotiation TEXT, channel TEXT, event TEXT, details TEXT)",
    "CREATE INDEX log_by_negotiation ON log (negotiation)",
    *append_only("deals"),
    *append_only("log"),
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
]


class Talks(BaseModel):
    """One negotiation. It keeps its own rules, so it reads the same after the market file has changed."""

    id: str
    channel: str
    reference: str
    market: dict[str, object]
    seat: int  # ours
    facts: Facts
    we_open: bool
    messages: list[Message] = []
    moved_at: float
    ending: Literal["deal", "closed"] | None = None


class TermsStore(Store):
    """Tokens, idempotency keys and the log are as in the service for one price."""

    def _check_or_create(self, path: Path) -> None:
        if not self._one("SELECT count(*) FROM sqlite_master"):
            for statement in _TABLES:
                self._database.execute(statement)
        if self._one("PRAGMA application_id") != APPLICATION_ID:
            raise InputError(f"{path}: not a database of deals of several terms; choose another --database")
        if (version := self._one("PRAGMA user_version")) != FORMAT:
            raise InputError(f"{path}: format {version} is unknown; this release reads format {FORMAT}")

    def talks(self, name: str) -> Talks | None:
        state = self._one("SELECT state FROM negotiations WHERE id = ?", name)
        return Talks.model_validate_json(state) if state else None

    def keep(self, talks: Talks) -> None:
        """A deal goes into `deals`, and is never saved again."""
        update = "ON CONFLICT (id) DO UPDATE SET state = excluded.state"
        self._all(f"INSERT INTO negotiations VALUES (?, ?) {update}", talks.id, talks.model_dump_json())
        if talks.ending == "deal":
            self._all("INSERT INTO deals VALUES (NULL, ?)", talks.id)

    def agreed(self, after: int, limit: int) -> list[tuple[int, Talks]]:
        query = "SELECT seq, state FROM deals JOIN negotiations ON id = negotiation WHERE seq > ? ORDER BY seq LIMIT ?"
        return [(seq, Talks.model_validate_json(state)) for seq, state in self._all(query, after, limit)]
