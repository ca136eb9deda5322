"""Training in bfloat16 at Qwen3-4B's size, on a GPU: `make test-gpu`. Without one, the same steps on a tiny model."""

import math
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from training import logged, make_trainer, train, weights
from trl import GRPOConfig

from haggler.agents.local import sampler
from haggler.agents.local.model_files import load_model
from haggler.scripts.bench.gpu import update_played
from haggler.scripts.bench.long_games import long_games
from haggler.scripts.bench.training import compare
from haggler.scripts.random_model import QWEN3_4B, TINY, save_random_model
from haggler.train import grpo, scoring
from haggler.train.checks.memory import peak_memory
from haggler.train.recipe import GrpoRecipe
from haggler.train.run import read_run
from haggler.train.scoring import score

ON_GPU = bool(os.environ.get("HAGGLER_GPU"))
on_a_cpu = pytest.mark.skipif(ON_GPU, reason="it needs no card, or make bench-gpu runs it on one")
SHAPE = QWEN3_4B if ON_GPU else QWEN3_4B | TINY | {"model_type": "qwen3", "vocab_size": 512, "head_dim": 16}
# Checkpointing is what a GPU run has by default.
RECOMPUTING = (
    "activation_checkpointing" if hasattr(GRPOConfig, "activation_checkpointing") else "gradient_checkpointing"
)
KEYS = {"use_cpu": not ON_GPU, "bf16": True, RECOMPUTING: True, "lora_top_layers": "null"}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    assert torch.cuda.is_available() or not ON_GPU, "torch sees no GPU"
    return save_random_model(tmp_path_factory.mktemp("qwen"), SHAPE, "cuda" if ON_GPU else "cpu")


@pytest.mark.parametrize("trainer", ["sft", "grpo", "ppo"])
def test_each_trainer_takes_finite_steps(model, tmp_path, trainer):
    run = train(trainer, model, tmp_path, **KEYS, max_steps=2, eval_episodes=2)
    assert all(math.isfinite(norm) for norm in logged(run, "grad_norm"))
    assert any(any(map(any, rows)) for name, rows in weights(run).items() if "lora_B" in name)


@pytest.mark.parametrize("restrict", [True, False])
def test_the_trainer_scores_what_was_sampled(model, tmp_path, restrict):
    trainer = make_trainer("grpo", model, tmp_path, **KEYS, restrict_moves=restrict, max_completion_length=8)
    with trainer.accelerator.autocast(), trainer.policy.sampler(1.0) as writer:
        rows = trainer.play(range(8), lambda requests, _: writer.write(requests))
        scored = score(trainer.model, rows).logprobs.cpu()
    sampled = torch.tensor([decision.logprob for row in rows for decision in row.decisions])
    assert (scored - sampled).abs().mean() < 0.05


def test_and_so_it_does_in_games_of_2000_tokens_with_a_row_each(model, tmp_path, monkeypatch):
    for module in (sampler, scoring):  # as a GPU chooses
        monkeypatch.setattr(module, "suits_tree", lambda *_, **__: False)
    trainer = make_trainer("grpo", model, tmp_path, **KEYS)
    with trainer.accelerator.autocast(), torch.no_grad():
        rows = long_games(trainer.model.eval(), trainer.policy.tokens.tokenizer, 2)
        scored = score(trainer.model, rows).logprobs.cpu()
    sampled = torch.tensor([decision.logprob for row in rows for decision in row.decisions])
    assert len(rows[0].ids) >= 2000 and (scored - sampled).abs().mean() < 0.05


def test_no_kernel_is_fetched_from_the_hub(model):
    assert not load_model(model, torch.bfloat16, ON_GPU)[0].use_kernels


@on_a_cpu
def test_every_gpu_recipe_takes_two_steps_on_a_simulated_device():
    file = Path(__file__).with_name("on_second_device.py")
    run = subprocess.run([sys.executable, "-m", "pytest", "-x", file], capture_output=True, text=True, timeout=900)
    assert run.returncode == 0, run.stdout + run.stderr


@on_a_cpu
def test_in_bfloat16_an_adapter_plays_what_it_learned_at_the_recipes_rate_and_so_does_its_merged_model(tmp_path):
    shares = update_played(tmp_path, width=512, rows=128, bf16=False, cpu_threads=1)
    assert 0.95 <= shares["hf"] <= 1.05 and 0.95 <= shares["merged"] <= 1.05
    assert shares["plain_peft"] < 0.7


@on_a_cpu
def test_the_benchmark_reports_both_loops(model, capsys):
    sizes = ["--per_device_train_batch_size", "8", "--generation_batch_size", "8", "--max_steps", "2"]
    compare([*sizes, "--model_name_or_path", model, "--bf16", "false", "--cpu_threads", "1"])
    assert capsys.readouterr().out.count("% of the time in rollouts") == 2


@on_a_cpu
def test_a_dry_run_reads_no_weights_and_grows_with_what_a_step_holds(tmp_path, capsys):
    model = save_random_model(tmp_path / "model", SHAPE | {"max_position_embeddings": 8192})
    frozen = sum(tensor.numel() for tensor in load_file(f"{model}/model.safetensors").values())
    Path(model, "model.safetensors").unlink()
    keys = {"config": "gpu-80gb", "model_name_or_path": model, "output_dir": str(tmp_path / "run"), "dry_run": True}
    grpo.train(keys)
    assert "52.0 GB  vLLM" in capsys.readouterr().out and not (tmp_path / "run").exists()

    def parts(**changes):
        return list(peak_memory(read_run(GrpoRecipe, GRPOConfig, keys | changes)).values())

    four, eight, stored = parts(), parts(per_device_train_batch_size=8), parts(**{RECOMPUTING: False})
    assert four[0] == pytest.approx(2 * frozen / 1e9)
    assert eight[2] == pytest.approx(2 * four[2], rel=0.1)
    assert stored[2] > 1.2 * four[2]
