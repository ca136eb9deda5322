"""The GPU recipes as they ship, but for their sizes. test_gpu.py runs this file in a process of its own."""

import json
import math
from functools import partial

import pytest
import second_device
import stand_in_vllm
import torch
from providers import Provider, completion
from training import logged, weights

from haggler import api
from haggler.configs.errors import InputError
from haggler.configs.files import read_config
from haggler.scripts.bench import gpu
from haggler.scripts.random_model import TINY, save_random_model
from haggler.train import grpo

SHAPE = TINY | {"model_type": "qwen3", "head_dim": 16, "num_hidden_layers": 1, "max_position_embeddings": 16384}
MIXTURE = SHAPE | {"model_type": "qwen3_moe", "num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16}
QWEN, LLAMA = 1, 3  # digits in a token
SIZES = {"max_steps": 2, "per_device_train_batch_size": 2, "gradient_accumulation_steps": 2, "num_generations": 2}
SIZES |= {"generation_batch_size": 4, "eval_episodes": 1, "logging_steps": 1, "warmup_steps": 0, "cpu_threads": 1}
SIZES |= {"critic_config": {"max_steps": 1}}
GAP = "sampling/sampling_logp_difference/max"


@pytest.fixture(autouse=True)
def with_a_card(monkeypatch):
    second_device.install(monkeypatch)
    stand_in_vllm.install(monkeypatch)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)  # or a run would take every core


def two_steps(recipe, folder, shape, digits, **keys):
    model = stand_in_vllm.Client.model = save_random_model(folder / "model", shape, digits=digits)
    run = grpo.train(SIZES | {"config": recipe, "model_name_or_path": model, "output_dir": str(folder / "run")} | keys)
    norms = logged(run, "grad_norm")
    assert len(norms) == 2 and all(map(math.isfinite, [*norms, *logged(run, "loss")]))
    assert read_config(run / "config.yaml")["bf16"]
    assert any(any(map(any, rows)) for name, rows in weights(run).items() if "lora_B" in name)
    return run


def test_the_device_refuses_what_cuda_does():
    with pytest.raises(RuntimeError, match="on the same device"):
        torch.ones(2, device=second_device.DEVICE) + torch.ones(2)


@pytest.mark.parametrize("digits", [QWEN, LLAMA])
def test_gpu_24gb(digits, tmp_path, capfd):
    run = two_steps("gpu-24gb", tmp_path, SHAPE, digits)
    assert "on second:0" in capfd.readouterr().err
    assert api.play(f"hf:{run}/adapter", episodes=1)[0].exchanges


@pytest.mark.parametrize("digits", [QWEN, LLAMA])
def test_gpu_80gb(digits, tmp_path):
    run = two_steps("gpu-80gb", tmp_path, SHAPE, digits, max_completion_length=100, entropy_coef=0.1)
    assert 0 < max(logged(run, GAP)) < 0.1
    assert logged(run, "completions/clipped_ratio") == [0, 0]
    assert bool(stand_in_vllm.counts["wide choices of a number"]) == (digits == LLAMA)


def test_paper(tmp_path):
    with Provider(lambda *_: completion("Hello.")) as buyers:
        keys = {"base_buyer": f"api:m@{buyers.url}", "max_completion_length": 100, "entropy_coef": 0.1}
        run = two_steps("paper", tmp_path, MIXTURE, QWEN, **keys)
    assert buyers.calls
    assert "the cispo loss" in (run / "README.md").read_text()


def test_the_acceptance_run_writes_each_result_though_a_check_fails(tmp_path):
    def out_of_memory(_):
        raise torch.OutOfMemoryError("no room")

    with pytest.raises(InputError, match=r"failed: large$"):
        gpu.accept(tmp_path, {"large": out_of_memory, "learning": partial(gpu.learning, steps=6, games=32)})
    result = json.loads((tmp_path / "result.json").read_text())
    assert result["large"]["error"] == "no room"
    assert result["learning"]["last_reward"] > result["learning"]["first_reward"] + 0.2
