"""Against llama.cpp's real server. docs/how-to/development.md says how to run these."""

import os
import shutil
import socket
import subprocess
import time
import urllib.request

import pytest
from games import FEW
from providers import KEY

from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product
from haggler.envs.engine.records import read_records
from haggler.eval.run import evaluate

pytestmark = pytest.mark.skipif(
    not (shutil.which("llama-server") and os.environ.get("HAGGLER_GGUF")),
    reason="needs llama-server on the path, and a chat model's file in HAGGLER_GGUF",
)


@pytest.fixture(scope="module")
def player():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} -c 1024 -t 1 -np 1 --api-key {KEY} --alias smol --offline".split()
    with subprocess.Popen(
        ["llama-server", "-m", os.environ["HAGGLER_GGUF"], *flags], stderr=subprocess.DEVNULL
    ) as server:
        for _ in range(600):
            try:
                urllib.request.urlopen(f"http://127.0.0.1:{port}/health").close()
                break
            except OSError:
                time.sleep(0.1)
        yield f"api:smol@http://127.0.0.1:{port}/v1"
        server.terminate()


def play(player, folder, settings, **flags):
    (folder / "apis.yaml").write_text(f"api: {settings}")
    flags = {"catalog": FEW, "episodes": 2, "told": "no", "api_config": folder / "apis.yaml"} | flags
    return evaluate([player], folder / "out", **flags)["results"][0]


def test_real_replies_are_recorded_with_their_tokens_and_cut_offs(player, tmp_path, monkeypatch):
    monkeypatch.setenv("HAGGLER_API_KEY", KEY)
    result = play(player, tmp_path, "{max_output_tokens: 5, request: {ignore_eos: true}}")
    assert (result["served_by"], result["cut_offs"], result["output_tokens"]) == (["smol"], 2, 10)
    assert 400 < result["input_tokens"] < 1200
    assert all(episode.exchanges[0].move.reply for episode in read_records(tmp_path / "out/episodes.jsonl"))


def test_a_prompt_beyond_the_context_is_recognised(player, tmp_path, monkeypatch):
    monkeypatch.setenv("HAGGLER_API_KEY", KEY)
    with pytest.raises(InputError, match="its context cannot hold"):
        play(player, tmp_path, "{}", catalog=[Product("a", "A", 100, 50, description="7" * 1000)])


def test_a_wrong_key_is_named(player, tmp_path):
    with pytest.raises(InputError, match=r"HTTP 401.*check HAGGLER_API_KEY"):
        play(player, tmp_path, "{}")
