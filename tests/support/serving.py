"""The service, in this process or through the real command."""

import json
import os
import re
import socket
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, contextmanager, suppress

import httpx2
import uvicorn
from fastapi.testclient import TestClient
from games import BIN, LAMP, ROOT

from haggler.agents.guard.gate import Guard
from haggler.agents.guard.rules import GuardRules
from haggler.envs.market.rules import Market
from haggler.serve.app import create_app
from haggler.serve.service import Service, check_setup
from haggler.serve.store import Store
from haggler.serve.workers import Batcher

TOKEN = "the-operator-of-these-tests"
SECRET = "whsec_" + "c2Vj" * 8


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


class Clock:
    now = 1_800_000_000.0

    def __call__(self):
        return self.now


class Counterpart:
    """Speaks with its own token."""

    def __init__(self, client, invitation):
        self.client, self.id, self.token = client, invitation["id"], invitation["token"]

    def send(self, method, route="", body=None, **headers):
        headers |= bearer(self.token)
        return self.client.request(method, f"/channels/{self.id}{route}", json=body, headers=headers)

    def read(self):
        return self.send("GET").raise_for_status().json()

    def bid(self, price, message="", **headers):
        return self.send("POST", "/bids", {"price": price, "message": message}, **headers).raise_for_status().json()

    def say(self, message):
        return self.send("POST", "/messages", {"message": message}).raise_for_status().json()

    def accept(self, state):
        return self.send("POST", "/acceptance", {"offer": state["offer"]["id"]})


def invite(client, counterparts=1, sku="lamp", **keys):
    opened = client.post("/negotiations", json={"sku": sku, "counterparts": counterparts, **keys})
    return [Counterpart(client, invitation) for invitation in opened.raise_for_status().json()["channels"]]


def logged(client, event):
    return [entry["details"] for entry in client.get("/log?limit=1000").json() if entry["event"] == event]


def restored(name, path):
    """Makes a database from a stored dump, and returns what its release answered, by route, and its log."""
    with closing(sqlite3.connect(path)) as database:
        database.executescript((ROOT / f"tests/formats/{name}.sql").read_text())
        log = [json.loads(details) for (details,) in database.execute("SELECT details FROM log ORDER BY seq")]
    return json.loads((ROOT / f"tests/formats/{name}.json").read_text()), log


def holds(new, old):
    """Whether `new` has all that `old` has. It may have more keys."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@contextmanager
def in_process(
    folder,
    player,
    *,
    market=None,
    products=(LAMP,),
    clock=None,
    timeout=20,
    arms=None,
    settings=None,
    announcer=None,
    speaker=None,
    **rules,
):
    guard, store = Guard(GuardRules.model_validate(rules)), Store.open(folder / "haggler.sqlite")
    batchers = {name: Batcher(arm, timeout) for name, arm in {"player": player, **(arms or {})}.items()}
    service = Service(
        store,
        market or Market(),
        guard,
        batchers,
        lambda: products,
        clock or Clock(),
        settings,
        speaker and {"player": speaker},
    )
    with closing(service), TestClient(create_app(service, TOKEN, announcer=announcer), headers=bearer(TOKEN)) as client:
        check_setup(service.market, products, guard)
        with store.transaction():
            service.sell_from(products)
        yield client


@contextmanager
def running(folder, *words, token=TOKEN, port=0):
    """`haggler serve` on a free port, and a client of it."""
    command, environment = (
        [BIN / "haggler", "serve", *words, "--port", str(port)],
        os.environ | {"HAGGLER_TOKEN": token},
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=folder, env=environment, **pipes) as process:
        try:
            output = ""
            while not (address := re.search(r"Serving on (\S+)", output)):
                line = process.stdout.readline()
                assert line, output
                output += line
            with httpx2.Client(base_url=address[1], headers=bearer(token), timeout=60, trust_env=False) as client:
                yield process, client
        finally:
            process.kill()


def free_ports(count):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def eventually(check, seconds=120):
    """The first true value that `check` returns. A server that is not up yet counts as false."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx2.TransportError):
            if value := check():
                return value
        time.sleep(0.1)
    raise TimeoutError


@contextmanager
def in_a_thread(app, port):
    server = uvicorn.Server(uvicorn.Config(app, port=port, log_level="critical"))
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        eventually(lambda: server.started)
        yield
    finally:
        server.should_exit = True
        thread.join()
