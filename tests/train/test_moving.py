"""A run and its evaluation go on after their folder is moved."""

import json
import os
import shutil

import pytest
import torch
from training import train, weights

from haggler.configs.errors import InputError
from haggler.eval.run import evaluate


@pytest.fixture(scope="module")
def stopped(tiny_model, tmp_path_factory):
    """A finished run, and a copy that has only got half way. The folder that both name is gone."""
    home = tmp_path_factory.mktemp("moving")
    train("sft", tiny_model, home / "old/warm")
    train("grpo", home / "old/warm/adapter", home / "old", save_steps=2, beta=0.1, logging_steps=1)
    evaluate([f"hf:{home}/old/adapter"], home / "old/eval", episodes=2)
    shutil.copytree(home / "old", home / "half", ignore=shutil.ignore_patterns("checkpoint-4", "eval"))
    shutil.rmtree(home / "half/adapter")
    shutil.copytree(home / "old", home / "whole", copy_function=shutil.copy)  # which keeps no times
    shutil.rmtree(home / "old")
    return home


@pytest.mark.parametrize("warm_start", ["old", "half"])
def test_a_moved_run_resumes_by_either_name_of_its_warm_start(stopped, tmp_path, warm_start):
    run = shutil.copytree(stopped / "half", tmp_path / "run")
    train("grpo", stopped / warm_start / "warm/adapter", run, save_steps=2, beta=0.1, resume_from_checkpoint="true")
    torch.testing.assert_close(weights(run), weights(stopped / "whole"))
    assert [stage["trainer"] for stage in json.loads((run / "adapter/haggler.json").read_text())["stages"]] == [
        "sft",
        "grpo",
    ]


def test_an_evaluation_knows_an_adapter_by_its_content(stopped, tmp_path, capsys):
    run = shutil.copytree(stopped / "whole", tmp_path / "run", copy_function=shutil.copy)
    player, records = f"hf:{run}/adapter", (run / "eval/episodes.jsonl").read_text()
    evaluate([player], run / "eval", episodes=2)
    assert (run / "eval/episodes.jsonl").read_text() == records.replace(f"{stopped}/old", str(run))
    assert f"{player}: 2/2" not in capsys.readouterr().err
    assert json.loads((run / "eval/evaluation.json").read_text())["training_rewards"][player]

    file = run / "adapter/adapter_model.safetensors"
    times = file.stat()
    shutil.copy(run / "checkpoint-2" / file.name, file)
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    with pytest.raises(InputError, match="now changed or gone"):
        evaluate([player], run / "eval", episodes=2)
