"""The service's SQLite file. Several processes may share one, and a commit is on the disk before it returns."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product
from haggler.envs.market.offers.database import APPLICATION_ID, DATABASE_FORMAT
from haggler.serve.records import Approval, ApprovalStatus, Deal, Negotiation, from_terms_format_1

BUSY_SECONDS = 10
# The tables are the same for several terms. The id keeps such a file from being read as a log of prices.
TERMS_APPLICATION_ID = 0x48414754  # "HAGT"
# Within a JSON string these quotation marks would be escaped, so no message can pass for the key.
_HAS_QUESTION = """instr(state, '"question":"')"""


def _append_only(table: str, same_row: str = "seq = NEW.seq") -> list[str]:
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


# A new database is made as format 1 and then migrated, so that every start of one tests the migrations.
_ACCESS_AND_LOG = [
    "CREATE TABLE channels (id TEXT PRIMARY KEY, negotiation TEXT) WITHOUT ROWID",
    "CREATE TABLE tokens (digest TEXT PRIMARY KEY, channel TEXT) WITHOUT ROWID",
    "CREATE TABLE requests (key TEXT PRIMARY KEY, digest TEXT, result TEXT) WITHOUT ROWID",
    "CREATE TABLE log (seq INTEGER PRIMARY KEY, at REAL, negotiation TEXT, channel TEXT, event TEXT, details TEXT)",
    "CREATE INDEX log_by_negotiation ON log (negotiation)",
    *_append_only("log"),
]
_FORMAT_1 = [
    "CREATE TABLE negotiations (id TEXT PRIMARY KEY, sku TEXT, item TEXT, closed INT, state TEXT)",
    "CREATE INDEX open_negotiations ON negotiations (sku, item) WHERE NOT closed",
    "CREATE TABLE approvals (seq INTEGER PRIMARY KEY, id TEXT UNIQUE, status TEXT, state TEXT)",
    "CREATE INDEX approvals_by_status ON approvals (status)",
    "CREATE TABLE deals (seq INTEGER PRIMARY KEY, sku TEXT, item TEXT, state TEXT, UNIQUE (sku, item))",
]
_TO_FORMAT_2 = [
    # `sale` counts an item's cancelled deals, so the table itself still refuses a second deal that stands.
    "CREATE TABLE sales (seq INTEGER PRIMARY KEY, sku TEXT, item TEXT, state TEXT, sale INT, UNIQUE (sku, item, sale))",
    "INSERT INTO sales SELECT seq, sku, item, state, 0 FROM deals",
    "DROP TABLE deals",
    "ALTER TABLE sales RENAME TO deals",
    *_append_only("deals", "seq = NEW.seq OR sku = NEW.sku AND item = NEW.item AND sale = NEW.sale"),
    "CREATE TABLE cancellations (seq INTEGER PRIMARY KEY)",  # that of the deal
    *_append_only("cancellations"),
    "CREATE VIEW standing_deals AS SELECT * FROM deals WHERE seq NOT IN cancellations",
    "CREATE TABLE stock (sku TEXT PRIMARY KEY, count INT, since INT) WITHOUT ROWID",
]
_TO_FORMAT_3 = [
    # Every server on the file sells from this catalogue. A product that has left it has no state.
    "CREATE TABLE products (sku TEXT PRIMARY KEY, floor INT, state TEXT)",
    # A running count, so that no request has to count a product's deals.
    "ALTER TABLE stock ADD COLUMN sold INT DEFAULT 0",
    "UPDATE stock SET sold = (SELECT count(*) FROM standing_deals WHERE sku = stock.sku AND seq > stock.since)",
    "CREATE TRIGGER count_sale AFTER INSERT ON deals BEGIN UPDATE stock SET sold = sold + 1 WHERE sku = NEW.sku; END",
    "CREATE TRIGGER count_cancellation AFTER INSERT ON cancellations BEGIN UPDATE stock SET sold = sold - 1 "
    "WHERE sku = (SELECT sku FROM deals WHERE seq = NEW.seq) AND since < NEW.seq; END",
    f"CREATE INDEX with_questions ON negotiations (closed) WHERE {_HAS_QUESTION}",
    f"PRAGMA user_version = {DATABASE_FORMAT}",
]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


@lru_cache(maxsize=4096)
def _product(state: str, floor: int | None) -> Product:
    return Product(**json.loads(state) | {"floor": floor})


class Store:
    """One connection, for one thread at a time. It writes only inside `transaction`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._database = sqlite3.connect(path, BUSY_SECONDS, isolation_level=None, check_same_thread=False)

    @classmethod
    def open(cls, path: Path, several_terms: bool = False) -> "Store":
        """Creates the file, or checks it and brings it to today's format."""
        if not path.exists():
            path.touch(0o600)  # the log tells the costs
        try:
            store = cls(path)
            if store._one("PRAGMA quick_check(1)") != "ok":
                raise InputError(f"{path}: the database is damaged; restore it from a backup")
            with store.transaction():
                store._migrate(TERMS_APPLICATION_ID if several_terms else APPLICATION_ID)
            store._use_write_ahead_log()
        except sqlite3.Error as error:
            raise InputError(f"{path}: {error}") from None
        return store

    def _migrate(self, application_id: int) -> None:
        if not self._one("SELECT count(*) FROM sqlite_master"):
            self._run(f"PRAGMA application_id = {application_id}", *_ACCESS_AND_LOG)
            self._run(*_FORMAT_1, *_TO_FORMAT_2, *_TO_FORMAT_3)
        if self._one("PRAGMA application_id") != application_id:
            kind = "one price" if application_id == APPLICATION_ID else "several terms"
            raise InputError(f"{self.path}: a database of something else than deals of {kind}; choose another")
        version = self._one("PRAGMA user_version")
        if version == 1 and application_id == TERMS_APPLICATION_ID:
            self._migrate_terms()
        elif version == 1:
            self._run(*_TO_FORMAT_2, *_TO_FORMAT_3)
        elif version == 2:
            self._run(*_TO_FORMAT_3)
        elif version != DATABASE_FORMAT:
            raise InputError(f"{self.path}: format {version} is unknown; this release reads up to {DATABASE_FORMAT}")

    def _migrate_terms(self) -> None:
        states = {name: json.loads(state) for name, state in self._all("SELECT * FROM negotiations ORDER BY rowid")}
        agreed = [name for (name,) in self._all("SELECT negotiation FROM deals ORDER BY seq")]
        self._run("DROP TABLE negotiations", "DROP TABLE deals", *_FORMAT_1, *_TO_FORMAT_2, *_TO_FORMAT_3)
        items = {name: state["reference"] or name for name, state in states.items()}
        for name in agreed:
            if self.is_sold("", items[name]):  # that format let one reference have several deals, and they all stand
                items[name] = name
            if deal := from_terms_format_1(states[name], items[name]).deal:
                self.add_deal(deal)
        for name, state in states.items():
            self.save(from_terms_format_1(state, items[name]))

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
        which = f"INDEXED BY with_questions WHERE {_HAS_QUESTION} AND" if with_questions else "WHERE"
        query = f"SELECT rowid, state FROM negotiations {which} rowid < ? ORDER BY rowid DESC LIMIT ?"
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

    def set_catalog(self, products: Sequence[Product]) -> list[str]:
        """Replaces the catalogue, and returns the SKUs whose floor or stock is blank and so stays as it was.

        A count of stock that has changed is taken as true now. One that has not goes on being used up.
        """
        self._run("UPDATE products SET state = NULL")
        self._database.executemany(
            "INSERT INTO products VALUES (?, ?, ?) "
            "ON CONFLICT DO UPDATE SET floor = coalesce(excluded.floor, floor), state = excluded.state",
            ((product.sku, product.floor, json.dumps(vars(product))) for product in products),
        )
        since = self._one("SELECT coalesce(max(seq), 0) FROM deals")
        self._database.executemany(
            "INSERT INTO stock VALUES (?, ?, ?, 0) ON CONFLICT DO UPDATE "
            "SET count = excluded.count, since = excluded.since, sold = 0 WHERE count != excluded.count",
            ((product.sku, product.stock, since) for product in products if product.stock is not None),
        )
        floored = {sku for (sku,) in self._all("SELECT sku FROM products WHERE floor")}
        counted = {sku for (sku,) in self._all("SELECT sku FROM stock")}
        return [
            product.sku
            for product in products
            if (product.floor is None and product.sku in floored) or (product.stock is None and product.sku in counted)
        ]

    def product(self, sku: str) -> Product | None:
        rows = self._all("SELECT state, floor FROM products WHERE sku = ? AND state IS NOT NULL", sku)
        return _product(*rows[0]) if rows else None

    def stock_left(self, sku: str) -> int | None:
        """None for a product whose units are not counted."""
        left: int | None = self._one("SELECT max(0, count - sold) FROM stock WHERE sku = ?", sku)
        return left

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

    def _run(self, *statements: str) -> None:
        for statement in statements:
            self._database.execute(statement)

    def _all(self, statement: str, *values: object) -> list[Any]:
        return self._database.execute(statement, values).fetchall()

    def _one(self, statement: str, *values: object) -> Any:
        return next((row[0] for row in self._all(statement, *values)), None)

    def _text(self, statement: str, *values: object) -> str | None:
        value: str | None = self._one(statement, *values)
        return value
