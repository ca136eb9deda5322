"""Training in bfloat16 at Qwen3-4B's size, on a GPU: `make test-gpu`. Without one, the same steps on a tiny model."""

import math
import os

import pytest
import torch
from training import logged, make_trainer, train, weights
from trl import GRPOConfig

from haggler.agents.local import sampler
from haggler.scripts.bench.gpu import bench
from haggler.scripts.bench.long_games import long_games
from haggler.scripts.random_model import QWEN3_4B, TINY, save_random_model
from haggler.train import scoring
from haggler.train.scoring import score

ON_GPU = bool(os.environ.get("HAGGLER_GPU"))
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


@pytest.mark.skipif(ON_GPU, reason="make bench-gpu runs it at full size")
def test_the_benchmark_reports_both_loops(capsys, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)  # or it would take the other worker's core
    sizes = ["--per_device_train_batch_size", "8", "--generation_batch_size", "8", "--max_steps", "2"]
    bench(SHAPE, "cpu", 1, [*sizes, "--use_cpu", "true", "--bf16", "false", "--chat_template_path", "terse"])
    assert capsys.readouterr().out.count("% of the time in rollouts") == 2
