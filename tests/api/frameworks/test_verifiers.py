"""Run by `make test-frameworks`."""

import json
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from games import AUCTION, ROOT
from providers import KEY, Provider, Response, error
from replaying import own_games

pytest.importorskip("verifiers")


def evaluated(market, server, folder):
    """Each episode's rewards, from verifiers' own command."""
    words = f"haggler-games --env.taskset.market {market} --select.limit 3 --model mock --no-push --no-rich".split()
    words += ["--client.base-url", server.url, "--client.api-key-var", "MOCK_KEY", "--output-dir", folder]
    env = os.environ | {"PYTHONPATH": str(ROOT / "examples/frameworks"), "MOCK_KEY": KEY}
    run = subprocess.run([Path(sys.executable).with_name("vf-eval"), *words], env=env, capture_output=True, text=True)
    files = list(folder.rglob("traces.jsonl"))
    assert files, run.stdout + run.stderr
    traces = [trace for line in files[0].read_text().splitlines() for trace in json.loads(line)["traces"]]
    return [reward["score"] for trace in traces for reward in trace.get("rewards", {}).values()]


def answer(text):
    """As a stream of one chunk."""
    choice = {"index": 0, "delta": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    chunk = {"id": "0", "object": "chat.completion.chunk", "created": 0, "model": "mock", "choices": [choice]}
    return Response(body=f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())


@pytest.mark.parametrize("market", ["dialogue", "procurement", AUCTION])
def test_the_model_is_told_and_paid_what_it_is_in_our_own_loop(market, tmp_path):
    games = list(own_games(market))
    replies = {tuple(chat[:end]): chat[end] for _, chat in games for end in range(2, len(chat), 2)}
    # A chat that our own loop never sent has no reply.
    with Provider(lambda _, body: answer(replies[tuple(m["content"] for m in body["messages"])])) as server:
        assert sorted(evaluated(market, server, tmp_path)) == sorted(record.reward for record, _ in games)


def test_a_fault_of_the_server_is_not_scored(tmp_path):
    with Provider(lambda *_: error(401, "No such key")) as server:
        assert (evaluated("dialogue", server, tmp_path), bool(server.calls)) == ([], True)


@pytest.mark.parametrize(
    ("keys", "mode"),
    [
        ({}, "online"),
        ({"catalog": "shop.csv"}, "disabled"),
        ({"market": AUCTION}, "disabled"),
        ({"catalog": "shop.csv", "upload_private": True}, "online"),
    ],
)
def test_games_of_a_private_catalogue_or_market_are_uploaded_only_if_asked(keys, mode, tmp_path, monkeypatch):
    from verifiers.v1.utils import platform

    from haggler.api.frameworks.verifiers import GameConfig, GameTaskset

    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.csv").write_text("sku,title,list_price,cost\nA,Desk,200.00,80.00\n")
    monkeypatch.setenv(platform.pr.MODE_ENV, "")
    monkeypatch.setattr(platform.pr, "init", Mock())  # so that nothing is sent
    next(GameTaskset(GameConfig(**keys)).load())
    platform.open_run(Mock(push=True, **{"run.attach": None}), platform.PushState(), num_examples=1)
    assert platform.pr.init.call_args.kwargs["mode"] == mode
