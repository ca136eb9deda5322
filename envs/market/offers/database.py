"""The service's database as an offer log. Each channel in which Haggler sold is one buyer's thread."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from haggler.configs.errors import InputError
from haggler.envs.catalog.money import parse_money
from haggler.envs.market.offers import LoggedOffer, Thread

DATABASE_FORMAT = 3
APPLICATION_ID = 0x48414747  # "HAGG"
BUYER_LEFT = "the counterpart left"  # as the log gives the reason
_SQLITE = b"SQLite format 3\0"


def is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def format_of(database: sqlite3.Connection, path: Path) -> int:
    """Raises InputError unless it is the service's, in a format that this release reads."""
    if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(f"{path}: a database of something else than Haggler's service for one price; choose another")
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if not 1 <= version <= DATABASE_FORMAT:
        raise InputError(f"{path}: format {version} is unknown; this release reads up to format {DATABASE_FORMAT}")
    return version


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One moment of a database, which a server may be using. Nothing is written."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.execute("BEGIN")
            format_of(database, path)
            yield database
    except sqlite3.Error as error:
        raise InputError(f"{path}: {error}") from None


def read_database(path: Path) -> list[Thread]:
    with reading(path) as database:
        states = {name: json.loads(state) for name, state in database.execute("SELECT id, state FROM negotiations")}
        events = defaultdict(list)
        for negotiation, channel, event, details in database.execute(
            "SELECT negotiation, channel, event, details FROM log "
            "WHERE event IN ('bid', 'offer', 'deal', 'closed', 'cancelled') ORDER BY seq"
        ):
            events[negotiation, channel].append((event, json.loads(details)))
    threads = []
    for (negotiation, channel), theirs in events.items():
        if (state := states[negotiation])["role"] == "seller":
            offers = tuple(
                LoggedOffer("buyer" if event == "bid" else "seller", parse_money(details["price"]))
                for event, details in theirs
                if event in ("bid", "offer")
            )
            deal = next((parse_money(details["price"]) for event, details in theirs if event == "deal"), None)
            cut_short = any(event == "closed" and details["reason"] != BUYER_LEFT for event, details in theirs)
            if any(event == "cancelled" for event, _ in theirs):
                deal, cut_short = None, True
            threads.append(Thread(channel, state["sku"], state["list_price"], offers, deal, cut_short))
    return threads
