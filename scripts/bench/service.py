"""Benchmarks `haggler serve` over loopback: python -m haggler.scripts.bench.service [hf:ADAPTER | --large]

The load comes from this process, on the same cores. Each client opens a negotiation for a new item, bids up to three
times and accepts, with no pause. So every request writes, and waits for the disk.
`--large` shows what the operator's page costs the customers, in a database of 100,000 negotiations.
"""

import http.client
import json
import os
import random
import re
import secrets
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from haggler.envs.catalog.load import load_catalog
from haggler.envs.catalog.money import decimal
from haggler.eval.report.tables import Cell, Table
from haggler.scripts.commands.terminal import make_console, print_table

SECONDS = 10
LARGE = 100_000
# As the operator's page polls.
POLL = ("/approvals", "/negotiations?with_questions=true", "/negotiations?limit=25", "/products?limit=7")
TOKEN = secrets.token_hex(16)


class Client:
    """On the standard library, which leaves more of the processor to the server than httpx would."""

    def __init__(self, port: int) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port)
        self.latencies: list[tuple[str, float]] = []

    def close(self) -> None:
        self.connection.close()

    def call(self, route: str, body: object = None, token: str = TOKEN) -> Any:
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        start = time.perf_counter()
        self.connection.request("POST" if body else "GET", route, json.dumps(body).encode() if body else None, headers)
        response = self.connection.getresponse()
        answer = json.load(response)
        if response.status >= 300:
            raise RuntimeError(f"{route}: {response.status} {answer}")
        self.latencies.append((route.rpartition("/")[2], time.perf_counter() - start))
        return answer

    def negotiate(self, rng: random.Random) -> None:
        product = rng.choice(load_catalog())
        (channel,) = self.call("/negotiations", {"sku": product.sku, "item": secrets.token_hex(8)})["channels"]
        route, token = f"/channels/{channel['id']}", channel["token"]
        for percent in sorted(rng.sample(range(20, 70), 3)):
            state = self.call(f"{route}/bids", {"price": decimal(product.list_price * percent // 100)}, token)
            if not state["offer"]:
                return
        self.call(f"{route}/acceptance", {"offer": state["offer"]["id"]}, token)


@contextmanager
def server(player: str, *flags: str, negotiations: int = 0) -> Iterator[int]:
    """Yields the port. With `negotiations`, the database holds that many."""
    # The database lies here, because the usual temporary folder may be in memory.
    with TemporaryDirectory(dir=".") as folder:
        guard, database = Path(folder, "guard.yaml"), Path(folder, "bench.sqlite")
        guard.write_text("min_margin: 5%\nmax_concession: 60%\noffer_expiry: 48h\n")
        command = [str(Path(sys.executable).with_name("haggler")), "serve", player, "--port", "0", *flags]
        command += ["--guard", str(guard), "--database", str(database)]
        environment = os.environ | {"HAGGLER_TOKEN": TOKEN}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
            try:
                ports = (re.match(r"Serving on \S+:([0-9]+)", line) for line in process.stdout or ())
                if not (port := next(filter(None, ports), None)):
                    raise SystemExit("The server did not start.")
                if negotiations:
                    fill(int(port[1]), database, negotiations)
                yield int(port[1])
            finally:
                process.terminate()


def fill(port: int, path: Path, negotiations: int) -> None:
    """Plays ten negotiations, and copies them and their deals until there are so many."""
    with closing(Client(port)) as client:
        for seed in range(10):
            client.negotiate(random.Random(seed))
    with closing(sqlite3.connect(path)) as database, database:
        for copy in range(1, negotiations // 10):
            database.execute(
                "INSERT INTO negotiations SELECT id || :copy, sku, item || :copy, closed, state "
                "FROM negotiations WHERE rowid <= 10",
                {"copy": f"-{copy}"},
            )
        database.execute(
            "INSERT INTO deals SELECT NULL, sku, item, json_extract(state, '$.deal'), 0 FROM negotiations "
            "WHERE rowid > 10 AND json_extract(state, '$.deal') IS NOT NULL"
        )


def load(port: int, clients: int, seconds: float) -> tuple[list[tuple[str, float]], float]:
    """Each request's kind and latency, and how long they took in all."""

    def keep_buying(number: int) -> list[tuple[str, float]]:
        rng = random.Random(f"{clients} {number}")
        with closing(Client(port)) as client:
            while time.perf_counter() < start + seconds:
                client.negotiate(rng)
        return client.latencies

    start = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        latencies = [entry for entries in pool.map(keep_buying, range(clients)) for entry in entries]
    return latencies, time.perf_counter() - start


def log_after(port: int, seq: int) -> list[dict[str, Any]]:
    entries: list[dict[str, Any]] = []
    with closing(Client(port)) as client:
        while page := client.call(f"/log?limit=1000&after={entries[-1]['seq'] if entries else seq}"):
            entries += page
    return entries


def report(player: str, concurrencies: tuple[int, ...]) -> None:
    rows = []
    with server(player) as port:
        load(port, 1, 1)  # warms up
        entries = log_after(port, 0)
        for clients in concurrencies:
            latencies, seconds = load(port, clients, SECONDS)
            entries = log_after(port, entries[-1]["seq"])
            batches = [entry["details"]["batch"] for entry in entries if "batch" in entry["details"]]
            mean_batch = len(batches) / sum(1 / size for size in batches)  # the log has one entry for each member
            every, bids = ([1000 * t for kind, t in latencies if only in kind] for only in ("", "bids"))
            spreads = [" / ".join(f"{t:.0f}" for t in np.percentile(times, [50, 95, 99])) for times in (every, bids)]
            failed = sum(entry["event"] == "failure" for entry in entries)
            rates = f"{len(every) / seconds:.0f}", f"{len(batches) / seconds:.1f}"
            rows.append([Cell(str(x)) for x in (clients, *rates, *spreads, f"{mean_batch:.1f}", max(batches), failed)])
    header = ["Clients", "Requests/s", "Moves/s", "Any request", "A bid and its move"]
    print(f"\n{player}, with latencies as p50 / p95 / p99 in ms:")
    print_table(make_console(), Table([*header, "Mean batch", "Largest", "Failed moves"], rows, 0))


def report_large() -> None:
    rows = []
    with server("probe", negotiations=LARGE) as port, ThreadPoolExecutor(1) as pool:
        for label, routes in [("Nothing", ()), ("Polls", POLL), ("Asks for /results", ("/results",))]:
            customer = pool.submit(load, port, 1, SECONDS / 2)
            with closing(Client(port)) as operator:
                while not customer.done():
                    for route in routes:
                        operator.call(route)
                    time.sleep(0.1)
            waits = np.percentile([1000 * seconds for _, seconds in customer.result()[0]], [50, 99, 100])
            own = f"{1000 * np.median([seconds for _, seconds in operator.latencies]):.0f}" if routes else ""
            rows.append([Cell(label), Cell(own), Cell(" / ".join(f"{wait:.0f}" for wait in waits))])
    print(f"\n{LARGE:,} negotiations, with the operator's median and a customer's p50 / p99 / longest in ms:")
    print_table(make_console(), Table(["The operator", "Its request", "A customer's request"], rows))


def main() -> None:
    if sys.argv[1:] == ["--large"]:
        report_large()
        return
    report("probe", (1, 8, 32))
    for player in sys.argv[1:]:
        report(player, (1, 4, 16, 64))


if __name__ == "__main__":
    main()
