"""Runs the commands of docs/start/guide.md, in order. tests/serve/test_example_shop.py follows its last section."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from games import ROOT
from serving import logged, running
from training import BATCHES, SMALL
from typer.testing import CliRunner

from haggler.scripts.cli import app


def shrunk(words, model):
    """The same command, with the tiny model, and a few steps."""
    keys = {}
    if words[0] == "train":
        # The guide needs a seller that makes an offer, which imitation teaches soonest.
        keys = SMALL | BATCHES[words[1]] | {"max_steps": 12, "lora_top_layers": 1, "grade_weight": 0}
        keys |= {} if "--model_name_or_path" in words else {"model_name_or_path": model}
    return [*words, *(word for key, value in keys.items() for word in (f"--{key}", str(value)))]


def bash(script):
    run = subprocess.run(["bash", "-euo", "pipefail", "-c", script], capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def test_the_guide_leads_from_a_spreadsheet_and_a_log_to_an_ab_test(tmp_path, tiny_model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    blocks = iter(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/start/guide.md").read_text(), re.DOTALL)[:-1])
    while "haggler serve" not in (block := next(blocks)):
        if not block.startswith("haggler"):
            bash(block)
            continue
        # In this process, so that torch is imported once.
        for line in block.splitlines():
            result = CliRunner().invoke(app, shrunk(shlex.split(line)[1:], tiny_model), catch_exceptions=False)
            assert result.exit_code == 0, result.output
    assert "A replayed buyer" in (tmp_path / "runs/shop/eval/report.html").read_text()

    export, serve = block.splitlines()
    token = bash(f"{export}; printf $HAGGLER_TOKEN")
    monkeypatch.setenv("HAGGLER_TOKEN", token)
    with running(tmp_path, *shlex.split(serve.removesuffix("&"))[2:], token=token) as (_, client):
        shown = bash("".join(blocks).replace("http://127.0.0.1:8000", str(client.base_url).rstrip("/")))
        assert '"waiting"' in shown and '["verdict",{"decision":"hold","rule":"approval_above"' in shown
        assert logged(client, "proposal")[0]["by"] in ("hf:runs/shop/adapter", "threshold:85")
        assert not logged(client, "failure")
        assert [deal["sku"] for deal in client.get("/deals").json()] == ["HH-100", "HH-110"]
    assert sum(arm["negotiations"] for arm in json.loads((tmp_path / "results/summary.json").read_text())["arms"]) == 2
