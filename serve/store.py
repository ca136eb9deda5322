"""The service's SQLite file. Several processes may share one, and a commit is on the disk before it returns."""

import hashlib
import json
import sqlite3
import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product
from haggler.envs.market.offers.database import APPLICATION_ID, DATABASE_FORMAT
from haggler.serve.records import Approval, ApprovalStatus, Deal, Negotiation, from_terms_format_1
from haggler.serve.tables import ACCESS_AND_LOG, FORMAT_1, HAS_QUESTION, TO_FORMAT_2, TO_FORMAT_3

BUSY_SECONDS = 10
# The tables are the same for several terms. The id keeps such a file from being read as a log of prices.
TERMS_APPLICATION_ID = 0x48414754  # "HAGT"


class Announcement(NamedTuple):
    id: str
    body: str
    attempts: int
    failure: str  # of the last attempt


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
            self._run(f"PRAGMA application_id = {application_id}", *ACCESS_AND_LOG)
            self._run(*FORMAT_1, *TO_FORMAT_2, *TO_FORMAT_3)
        if self._one("PRAGMA application_id") != application_id:
            kind = "one price" if application_id == APPLICATION_ID else "several terms"
            raise InputError(f"{self.path}: a database of something else than deals of {kind}; choose another")
        version = self._one("PRAGMA user_version")
        if version == 1 and application_id == TERMS_APPLICATION_ID:
            self._migrate_terms()
        elif version == 1:
            self._run(*TO_FORMAT_2, *TO_FORMAT_3)
        elif version == 2:
            self._run(*TO_FORMAT_3)
        elif version != DATABASE_FORMAT:
            raise InputError(f"{self.path}: format {version} is unknown; this release reads up to {DATABASE_FORMAT}")

    def _migrate_terms(self) -> None:
        states = {name: json.loads(state) for name, state in self._all("SELECT * FROM negotiations ORDER BY rowid")}
        agreed = [name for (name,) in self._all("SELECT negotiation FROM deals ORDER BY seq")]
        self._run("DROP TABLE negotiations", "DROP TABLE deals", *FORMAT_1, *TO_FORMAT_2, *TO_FORMAT_3)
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
        which = f"INDEXED BY with_questions WHERE {HAS_QUESTION} AND" if with_questions else "WHERE"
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
        if deal.pay_by is not None:
            self._all("INSERT INTO unpaid VALUES (?, ?)", deal.negotiation, deal.pay_by)

    def cancel_deal(self, deal: Deal) -> None:
        self._all(
            "INSERT INTO cancellations SELECT seq FROM standing_deals WHERE sku = ? AND item = ?", deal.sku, deal.item
        )
        self.stop_waiting_for_payment(deal)

    def stop_waiting_for_payment(self, deal: Deal) -> None:
        self._all("DELETE FROM unpaid WHERE negotiation = ?", deal.negotiation)

    def overdue(self, now: float) -> list[str]:
        """Some of the negotiations whose deals have not been paid in time."""
        return [name for (name,) in self._all("SELECT negotiation FROM unpaid WHERE pay_by <= ? LIMIT 100", now)]

    def add_visit(self, negotiation: Negotiation) -> None:
        self._all("INSERT INTO visits VALUES (?, ?, ?)", negotiation.customer, negotiation.sku, negotiation.id)

    def visits(self, customer: str, sku: str) -> list[tuple[str, float]]:
        """A customer's negotiations for a product, oldest first, each with the time of its last event."""
        last = "SELECT at FROM log WHERE log.negotiation = visits.negotiation ORDER BY seq DESC LIMIT 1"
        query = f"SELECT negotiation, ({last}) FROM visits WHERE customer = ? AND sku = ? ORDER BY rowid"
        return self._all(query, customer, sku)

    def arm_of(self, customer: str) -> str | None:
        latest = "SELECT negotiation FROM visits WHERE customer = ? ORDER BY rowid DESC LIMIT 1"
        return self._text(f"SELECT json_extract(state, '$.arm') FROM negotiations WHERE id = ({latest})", customer)

    def add_announcement(self, name: str, body: str, at: float) -> None:
        self._all("INSERT INTO outbox VALUES (?, ?, ?, 0, '')", name, body, at)

    def announcements(self, due_by: float, limit: int) -> list[Announcement]:
        """Those that the shop has not taken yet."""
        query = "SELECT id, body, attempts, failure FROM outbox WHERE due <= ? ORDER BY due, rowid LIMIT ?"
        return [Announcement(*row) for row in self._all(query, due_by, limit)]

    def note_attempt(self, name: str, again_at: float) -> None:
        self._all("UPDATE outbox SET attempts = attempts + 1, due = ? WHERE id = ?", again_at, name)

    def note_outcome(self, name: str, failure: str) -> None:
        if failure:
            self._all("UPDATE outbox SET failure = ? WHERE id = ?", failure, name)
        else:
            self._all("DELETE FROM outbox WHERE id = ?", name)

    def set_catalog(self, products: Sequence[Product]) -> list[str]:
        """Replaces the catalogue, and returns the SKUs whose floor or stock is blank and so stays as it was.

        A count of stock that has changed is what is on hand now. One that has not goes on being used up.
        """
        self._run("UPDATE products SET state = NULL")
        self._database.executemany(
            "INSERT INTO products VALUES (?, ?, ?) "
            "ON CONFLICT DO UPDATE SET floor = coalesce(excluded.floor, floor), state = excluded.state",
            ((product.sku, product.floor, json.dumps(vars(product))) for product in products),
        )
        since = self._one("SELECT coalesce(max(seq), 0) FROM deals")
        held = self._held_units()
        self._database.executemany(
            "INSERT INTO stock VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE "
            "SET count = excluded.count, since = excluded.since, sold = excluded.sold WHERE count != excluded.count",
            ((one.sku, one.stock, since, held[one.sku]) for one in products if one.stock is not None),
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

    def products(self, search: str, limit: int) -> list[Product]:
        """Those whose SKU or title holds the text, in any case."""
        holds = "instr(lower(sku || ' ' || json_extract(state, '$.title')), lower(?))"
        query = f"SELECT state, floor FROM products WHERE state IS NOT NULL AND {holds} ORDER BY sku LIMIT ?"
        return [_product(*row) for row in self._all(query, search, limit)]

    def set_stock(self, sku: str, on_hand: int) -> None:
        """The catalogue's own count is kept, so that reading the same file again does not undo this."""
        self._all(
            "INSERT INTO stock VALUES (?, ?, (SELECT coalesce(max(seq), 0) FROM deals), ?) "
            "ON CONFLICT DO UPDATE SET sold = count - excluded.count + excluded.sold, since = excluded.since",
            sku,
            on_hand,
            self._held_units()[sku],
        )

    def _held_units(self) -> Counter[str]:
        """By SKU, the deals that wait for payment. Their units are still on the shelf, but are not for sale."""
        query = "SELECT json_extract(state, '$.sku') FROM unpaid JOIN negotiations ON id = negotiation"
        return Counter(sku for (sku,) in self._all(query))

    def sold_out(self) -> list[str]:
        """The SKUs that have no stock left, though the catalogue gives them some."""
        query = "SELECT sku FROM stock JOIN products USING (sku) WHERE sold >= count AND json_extract(state, '$.stock')"
        return [sku for (sku,) in self._all(query)]

    def stock_left(self, sku: str) -> int | None:
        """None for a product whose units are not counted."""
        left: int | None = self._one("SELECT max(0, count - sold) FROM stock WHERE sku = ?", sku)
        return left

    def deals(self, after: int, limit: int) -> list[tuple[int, Deal]]:
        query = (
            "SELECT seq, deals.state, seq IN cancellations, json_extract(negotiations.state, '$.deal'), "
            "EXISTS (SELECT 1 FROM log WHERE negotiation = id AND event = 'paid') FROM deals "
            "LEFT JOIN negotiations ON id = json_extract(deals.state, '$.negotiation') "
            "WHERE seq > ? ORDER BY seq LIMIT ?"
        )
        return [
            (
                seq,
                Deal.model_validate_json(today or made).model_copy(
                    update={"cancelled": bool(undone), "paid": bool(paid)}
                ),
            )
            for seq, made, undone, today, paid in self._all(query, after, limit)
        ]

    def append(self, at: float, negotiation: str, channel: str | None, event: str, details: dict[str, Any]) -> None:
        self._all("INSERT INTO log VALUES (NULL, ?, ?, ?, ?, ?)", at, negotiation, channel, event, json.dumps(details))

    def log(self, negotiation: str | None, after: int, limit: int) -> list[dict[str, Any]]:
        which = "negotiation = ?" if negotiation else "? IS NULL"
        query = f"SELECT * FROM log WHERE {which} AND seq > ? ORDER BY seq LIMIT ?"
        names = ("seq", "at", "negotiation", "channel", "event")
        rows = self._all(query, negotiation or None, after, limit)
        return [dict(zip(names, row, strict=True), details=json.loads(details)) for *row, details in rows]

    def events(self, negotiation: str, channel: str, kinds: Collection[str]) -> list[tuple[float, str, Any]]:
        """One channel's entries of these kinds: time, kind and details."""
        marks = ", ".join("?" * len(kinds))
        query = f"SELECT at, event, details FROM log WHERE negotiation = ? AND channel = ? AND event IN ({marks})"
        rows = self._all(f"{query} ORDER BY seq", negotiation, channel, *kinds)
        return [(at, event, json.loads(details)) for at, event, details in rows]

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
