"""Run by `make test-frameworks`."""

import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from runpy import run_path

import pytest
import uvicorn
from games import ROOT
from replaying import MARKETS, own_games

openenv = pytest.importorskip("openenv")
EXAMPLE = ROOT / "examples/frameworks/openenv"


@contextmanager
def serving_example(market, monkeypatch):
    monkeypatch.setenv("HAGGLER_MARKET", market)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = uvicorn.Server(uvicorn.Config(run_path(EXAMPLE / "server.py")["app"], log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def test_openenv_accepts_the_package_and_the_server(monkeypatch):
    with serving_example("dialogue", monkeypatch) as url:
        for words in ([EXAMPLE, "--level", "static", "--skip-build"], ["--url", url]):
            run = subprocess.run([Path(sys.executable).with_name("openenv"), "validate", *words], capture_output=True)
            assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.parametrize("market", MARKETS)
def test_sessions_side_by_side_are_told_and_paid_what_our_own_loop_is(market, monkeypatch):
    games = list(own_games(market))
    with serving_example(market, monkeypatch) as url:
        clients = [openenv.GenericEnvClient(base_url=url).sync() for _ in games]
        firsts = [client.reset(seed=record.seed) for client, (record, _) in zip(clients, games, strict=True)]
        for client, first, (record, (instructions, *chat)) in zip(clients, firsts, games, strict=True):
            assert first.observation == {"instructions": instructions, "text": chat[0], "metadata": {}}
            steps = [client.step({"text": reply}) for reply in chat[1::2]]
            told = [{"instructions": "", "text": text, "metadata": {}} for text in chat[2::2]]
            assert [step.observation for step in steps[:-1]] == told
            assert (sum(step.reward for step in steps), steps[-1].done) == (record.reward, True)
            assert set(client.state()) == {"episode_id", "step_count"}
            client.close()
