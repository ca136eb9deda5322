"""The service's SQLite file. Several processes may share one, and a commit is on the disk before it returns."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from haggler.configs.errors import InputError
from haggler.envs.market.offers.database import APPLICATION_ID, format_of
from haggler.envs.market.offers.database import DATABASE_FORMAT as DATABASE_FORMAT
from haggler.serve.negotiation import Deal, Negotiation

BUSY_SECONDS = 10
ApprovalStatus = Literal["pending", "approved", "rejected", "void"]


def append_only(table: str, same_row: str = "seq = NEW.seq") -> list[str]:
    """`same_row` must be answered by indexes, or every insert reads the whole table."""
    # INSERT OR REPLACE deletes a row without firing the trigger on deletes.
    replaces = f"WHEN EXISTS (SELECT 1 FROM {table} WHERE {same_row})"
    return [
        f"CREATE TRIGGER {table}_no_{name} BEFORE {action} ON {table} {condition} "
        f"BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END"
        for name, action, condition in [
            ("update", "UPDATE", ""),
            ("delete", "DELETE", ""),
            ("replace", "INSERT", replaces),
        ]
    ]


# A new database is made as format 1 and then migrated, so that every start of one tests the migration.
_FORMAT_1 = [
    "CREATE TABLE negotiations (id TEXT PRIMARY KEY, sku TEXT, item TEXT, closed INT, state TEXT)",
    "CREATE INDEX open_negotiations ON negotiations (sku, item) WHERE NOT closed",
    "CREATE TABLE channels (id TEXT PRIMARY KEY, negotiation TEXT) WITHOUT ROWID",
    "CREATE TABLE tokens (digest TEXT PRIMARY KEY, channel TEXT) WITHOUT ROWID",
    "CREATE TABLE requests (key TEXT PRIMARY KEY, digest TEXT, result TEXT) WITHOUT ROWID",
    "CREATE TABLE approvals (seq INTEGER PRIMARY KEY, id TEXT UNIQUE, status TEXT, state TEXT)",
    "CREATE INDEX approvals_by_status ON approvals (status)",
    "CREATE TABLE deals (seq INTEGER PRIMARY KEY, sku TEXT, item TEXT, state TEXT, UNIQUE (sku, item))",
    "CREATE TABLE log (seq INTEGER PRIMARY KEY, at REAL, negotiation TEXT, channel TEXT, event TEXT, details TEXT)",
    "CREATE INDEX log_by_negotiation ON log (negotiation)",
    *append_only("log"),
    f"PRAGMA application_id = {APPLICATION_ID}",
    "PRAGMA user_version = 1",
]
_TO_FORMAT_2 = [
    # `sale` counts an item's cancelled deals, so the table itself still refuses a second deal that stands.
    "CREATE TABLE sales (seq INTEGER PRIMARY KEY, sku TEXT, item TEXT, state TEXT, sale INT, UNIQUE (sku, item, sale))",
    "INSERT INTO sales SELECT seq, sku, item, state, 0 FROM deals",
    "DROP TABLE deals",
    "ALTER TABLE sales RENAME TO deals",
    *append_only("deals", "seq = NEW.seq OR sku = NEW.sku AND item = NEW.item AND sale = NEW.sale"),
    "CREATE TABLE cancellations (seq INTEGER PRIMARY KEY)",  # that of the deal
    *append_only("cancellations"),
    "CREATE VIEW standing_deals AS SELECT * FROM deals WHERE seq NOT IN cancellations",
    "CREATE TABLE stock (sku TEXT PRIMARY KEY, count INT, since INT) WITHOUT ROWID",
    "PRAGMA user_version = 2",
]


class Approval(BaseModel):
    """A move that the guard has held for a person."""

    id: str
    negotiation: str
    channel: str
    sku: str
    item: str
    kind: Literal["offer", "accept"]
    price: int
    currency: str
    text: str
    reply: str
    rule: str
    reason: str
    at: float
    status: ApprovalStatus = "pending"
    approver: str = ""
    counter_price: int | None = None  # that the approver offered in its place


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


class Store:
    """For one thread at a time, inside `transaction`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.exists():
            path.touch(0o600)  # the log tells the costs
        try:
            self._database = sqlite3.connect(path, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
            with self.transaction():
                self._check_or_create(path)
            self._use_write_ahead_log()
        except sqlite3.Error as error:
            raise InputError(f"{path}: {error}") from None

    def _check_or_create(self, path: Path) -> None:
        if not self._one("SELECT count(*) FROM sqlite_master"):
            for statement in _FORMAT_1:
                self._database.execute(statement)
        if format_of(self._database, path) == 1:
            for statement in _TO_FORMAT_2:
                self._database.execute(statement)

    def _use_write_ahead_log(self) -> None:
        """Two servers may start on a new file at once, and for this one lock SQLite does not wait by itself."""
        pragmas = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON"
        for _ in range(20):
            with suppress(sqlite3.OperationalError):
                self._database.executescript(pragmas)
                return
            time.sleep(0.05)
        self._database.executescript(pragmas)

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Takes the write lock at once, so that what is read inside stays true in every process until the commit."""
        self._database.execute("BEGIN IMMEDIATE")
        with self._database:
            yield

    def negotiation(self, name: str) -> Negotiation | None:
        state = self._one("SELECT state FROM negotiations WHERE id = ?", name)
        return Negotiation.model_validate_json(state) if state else None

    def negotiation_of(self, channel: str) -> str | None:
        return self._text("SELECT negotiation FROM channels WHERE id = ?", channel)

    def open_negotiations(self, sku: str, item: str | None) -> list[Negotiation]:
        """Of one item, or with None of all the SKU's."""
        which = "? IS NULL" if item is None else "item = ?"
        rows = self._all(f"SELECT state FROM negotiations WHERE sku = ? AND {which} AND NOT closed", sku, item)
        return [Negotiation.model_validate_json(state) for (state,) in rows]

    def negotiations(self, with_questions: bool, before: int, limit: int) -> list[tuple[int, Negotiation]]:
        """Newest first."""
        # Within a JSON string these quotation marks would be escaped, so no message can pass for the key.
        which = """AND instr(state, '"question":"')""" if with_questions else ""
        query = f"SELECT rowid, state FROM negotiations WHERE rowid < ? {which} ORDER BY rowid DESC LIMIT ?"
        return [(seq, Negotiation.model_validate_json(state)) for seq, state in self._all(query, before, limit)]

    def open_by_arm(self) -> dict[str, int]:
        query = "SELECT json_extract(state, '$.arm') AS arm, count(*) FROM negotiations WHERE NOT closed GROUP BY arm"
        return {arm: count for arm, count in self._all(query) if arm}

    def save(self, negotiation: Negotiation) -> None:
        row = (negotiation.id, negotiation.sku, negotiation.item, negotiation.closed, negotiation.model_dump_json())
        update = "ON CONFLICT (id) DO UPDATE SET closed = excluded.closed, state = excluded.state"
        self._all(f"INSERT INTO negotiations VALUES (?, ?, ?, ?, ?) {update}", *row)

    def add_token(self, negotiation: str, channel: str, token: str) -> None:
        self._all("INSERT OR IGNORE INTO channels VALUES (?, ?)", channel, negotiation)
        self._all("INSERT INTO tokens VALUES (?, ?)", digest(token), channel)

    def channel_opened_by(self, token: str) -> str | None:
        return self._text("SELECT channel FROM tokens WHERE digest = ?", digest(token))

    def request(self, key: str) -> tuple[str, str] | None:
        """The digest of the request that first used an idempotency key, and what it made."""
        return next(iter(self._all("SELECT digest, result FROM requests WHERE key = ?", key)), None)

    def add_request(self, key: str, body_digest: str, result: str) -> None:
        self._all("INSERT INTO requests VALUES (?, ?, ?)", key, body_digest, result)

    def approval(self, name: str) -> Approval | None:
        state = self._one("SELECT state FROM approvals WHERE id = ?", name)
        return Approval.model_validate_json(state) if state else None

    def approvals(self, status: ApprovalStatus, after: int, limit: int) -> list[tuple[int, Approval]]:
        query = "SELECT seq, state FROM approvals WHERE status = ? AND seq > ? ORDER BY seq LIMIT ?"
        return [(seq, Approval.model_validate_json(state)) for seq, state in self._all(query, status, after, limit)]

    def save_approval(self, approval: Approval) -> None:
        update = "ON CONFLICT (id) DO UPDATE SET status = excluded.status, state = excluded.state"
        row = (approval.id, approval.status, approval.model_dump_json())
        self._all(f"INSERT INTO approvals VALUES (NULL, ?, ?, ?) {update}", *row)

    def is_sold(self, sku: str, item: str) -> bool:
        return bool(self._one("SELECT count(*) FROM standing_deals WHERE sku = ? AND item = ?", sku, item))

    def add_deal(self, deal: Deal) -> None:
        sale = self._one(
            "SELECT count(*) FROM deals WHERE sku = ? AND item = ? AND seq IN cancellations", deal.sku, deal.item
        )
        self._all("INSERT INTO deals VALUES (NULL, ?, ?, ?, ?)", deal.sku, deal.item, deal.model_dump_json(), sale)

    def cancel_deal(self, deal: Deal) -> None:
        self._all(
            "INSERT INTO cancellations SELECT seq FROM standing_deals WHERE sku = ? AND item = ?", deal.sku, deal.item
        )

    def count_stock(self, counts: Mapping[str, int]) -> None:
        """A count that has changed is taken as true now. One that has not goes on being used up."""
        since = self._one("SELECT coalesce(max(seq), 0) FROM deals")
        update = (
            "ON CONFLICT DO UPDATE SET count = excluded.count, since = excluded.since WHERE count != excluded.count"
        )
        self._database.executemany(f"INSERT INTO stock VALUES (?, ?, {since}) {update}", counts.items())

    def stock_left(self, sku: str) -> int:
        sold = "SELECT count(*) FROM standing_deals WHERE sku = stock.sku AND seq > stock.since"
        return int(self._one(f"SELECT count - ({sold}) FROM stock WHERE sku = ?", sku) or 0)

    def deals(self, after: int, limit: int) -> list[tuple[int, Deal]]:
        query = "SELECT seq, state, seq IN cancellations FROM deals WHERE seq > ? ORDER BY seq LIMIT ?"
        return [
            (seq, Deal.model_validate_json(state).model_copy(update={"cancelled": bool(cancelled)}))
            for seq, state, cancelled in self._all(query, after, limit)
        ]

    def append(self, at: float, negotiation: str, channel: str | None, event: str, details: dict[str, Any]) -> None:
        self._all("INSERT INTO log VALUES (NULL, ?, ?, ?, ?, ?)", at, negotiation, channel, event, json.dumps(details))

    def log(self, negotiation: str | None, after: int, limit: int) -> list[dict[str, Any]]:
        which = "negotiation = ?" if negotiation else "? IS NULL"
        query = f"SELECT * FROM log WHERE {which} AND seq > ? ORDER BY seq LIMIT ?"
        names = ("seq", "at", "negotiation", "channel", "event")
        rows = self._all(query, negotiation or None, after, limit)
        return [dict(zip(names, row, strict=True), details=json.loads(details)) for *row, details in rows]

    def _all(self, statement: str, *values: object) -> list[Any]:
        return self._database.execute(statement, values).fetchall()

    def _one(self, statement: str, *values: object) -> Any:
        return next((row[0] for row in self._all(statement, *values)), None)

    def _text(self, statement: str, *values: object) -> str | None:
        value: str | None = self._one(statement, *values)
        return value
