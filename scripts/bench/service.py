"""Benchmarks `haggler serve` over loopback: python -m haggler.scripts.bench.service [hf:ADAPTER]

The load comes from this process, on the same cores. Each client opens a negotiation for a new item, bids up to three
times and accepts, with no pause. So every request writes, and waits for the disk.
"""

import http.client
import json
import os
import random
import re
import secrets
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
def server(player: str, *flags: str) -> Iterator[int]:
    # The database lies here, because the usual temporary folder may be in memory.
    with TemporaryDirectory(dir=".") as folder:
        guard = Path(folder, "guard.yaml")
        guard.write_text("min_margin: 5%\nmax_concession: 60%\noffer_expiry: 48h\n")
        command = [str(Path(sys.executable).with_name("haggler")), "serve", player, "--port", "0", *flags]
        command += ["--guard", str(guard), "--database", f"{folder}/bench.sqlite"]
        environment = os.environ | {"HAGGLER_TOKEN": TOKEN}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
            try:
                ports = (re.match(r"Serving on \S+:([0-9]+)", line) for line in process.stdout or ())
                if not (port := next(filter(None, ports), None)):
                    raise SystemExit("The server did not start.")
                yield int(port[1])
            finally:
                process.terminate()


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


def main() -> None:
    report("probe", (1, 8, 32))
    for player in sys.argv[1:]:
        report(player, (1, 4, 16, 64))


if __name__ == "__main__":
    main()
