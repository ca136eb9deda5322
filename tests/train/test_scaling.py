"""The recipes, the preflight check, and several processes, with tiny models on a CPU."""

import json
import math
import os
import re
import socket
from importlib.util import find_spec

import pytest
import torch
from games import ROOT
from training import finish, flags, launch, logged, train, weights

from haggler.agents.manifest import read_manifest
from haggler.configs.errors import InputError
from haggler.scripts.random_model import TINY, save_random_model
from haggler.train import grpo
from haggler.train.checks.preflight import version_clashes

LAUNCHERS = ROOT / "configs/accelerate"
ELSEWHERE = {"qnet", "speaker", "gpu-24gb", "gpu-80gb", "paper"}  # on_second_device.py has those for GPUs
TRAINERS = {"demo-solver-ppo": "ppo", "ppo": "ppo"}
TRAINERS |= dict.fromkeys(["sft", "talking", "demo-solver-warm-start", "dialogue-warm-start"], "sft")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


@pytest.mark.parametrize("recipe", sorted({path.stem for path in (ROOT / "configs/recipes").iterdir()} - ELSEWHERE))
def test_every_recipe_takes_a_step(recipe, tmp_path):
    trainer, shape = TRAINERS.get(recipe, "grpo"), {"model_type": "qwen3"}
    model = save_random_model(tmp_path / "model", TINY | {"head_dim": 16, "max_position_embeddings": 16384} | shape)
    keys = {"config": recipe, "max_steps": 1, "gradient_accumulation_steps": 1, "max_completion_length": 8}
    keys |= {"critic_config": "{max_steps: 1}"}
    run = train(trainer, model, tmp_path / "run", **keys)
    assert read_manifest(run / "adapter").stages[0].steps == 1
    assert all(map(math.isfinite, [*logged(run, "loss"), *logged(run, "grad_norm")]))


@pytest.fixture
def no_weights(monkeypatch):
    monkeypatch.setattr("haggler.train.model.load_model", lambda *_, **__: pytest.fail("the weights were read first"))


@pytest.mark.skipif(torch.cuda.is_available() or bool(find_spec("vllm")), reason="this machine lacks less")
def test_the_preflight_names_a_missing_gpu_and_vllm_together(no_weights, tmp_path):
    with pytest.raises(InputError, match=r"(?s)needs a GPU with 80 GB.*needs vLLM"):
        grpo.train(["--config", "gpu-80gb", "--output_dir", str(tmp_path / "run")])
    assert not (tmp_path / "run").exists()


def test_the_preflight_names_a_short_context_and_sharding(no_weights, tmp_path, monkeypatch):
    short = save_random_model(tmp_path / "model", TINY | {"max_position_embeddings": 1200})
    with pytest.raises(InputError, match="1200 tokens cannot hold a whole game"):
        train("grpo", short, tmp_path / "run", market="dialogue")
    monkeypatch.setenv("ACCELERATE_DEEPSPEED_ZERO_STAGE", "3")
    with pytest.raises(InputError, match="ZeRO stage 3 is not supported"):
        train("grpo", short, tmp_path / "run")


def test_the_preflight_names_a_version_clash(no_weights, tiny_model, tmp_path, monkeypatch):
    assert version_clashes(["torch", "transformers", "trl", "peft"]) == []
    (tmp_path / "vllm-0.10.0.dist-info").mkdir()
    about = "Metadata-Version: 2.1\nName: vllm\nVersion: 0.10.0\nRequires-Dist: torch==2.7.1\n"
    (tmp_path / "vllm-0.10.0.dist-info/METADATA").write_text(about)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(
        InputError, match=r"(?s)trl 1\.20\S* needs vllm.*not 0\.10\.0.*vllm 0\.10\.0 needs torch==2\.7\.1"
    ):
        train("grpo", tiny_model, tmp_path / "run", use_vllm=True)


def test_two_machines_share_a_vllm_server_though_their_games_end_on_different_turns(tiny_model, tmp_path):
    """The model is sharded too, so the server has true weights only if they were gathered."""
    keys = {"use_vllm": True, "vllm_mode": "server", "learning_rate": 1e-2, "max_steps": 6, "eval_episodes": 3}
    words = flags("grpo", tiny_model, tmp_path / "run", per_device_train_batch_size=2, fsdp=True, **keys)
    cluster = [
        "--config_file",
        LAUNCHERS / "multi-node.yaml",
        "--num_processes",
        "2",
        "--main_process_port",
        free_port(),
    ]
    machines = [
        launch(
            "../tests/support/served_grpo",
            *words,
            launcher=[*cluster, "--machine_rank", rank],
            env=os.environ | {"NOTES": str(tmp_path)},
        )
        for rank in "01"
    ]
    for status, output in list(map(finish, machines)):
        assert status == 0, output
    first, second = ([json.loads(line) for line in (tmp_path / f"rank-{rank}.jsonl").open()] for rank in "01")
    assert first[0][0] == "http://127.0.0.1:8000"
    assert len(first) == len(second) == 3
    assert [turns for _, turns in first] != [turns for _, turns in second]
    # Only a server with the latest weights, whose every reply reached the game that asked, can be this close.
    gaps = logged(tmp_path / "run", "sampling/sampling_logp_difference/max")
    assert len(gaps) == 6
    assert max(gaps) < 1e-3


def test_two_ranks_under_fsdp_hold_half_of_each_layer_and_learn_what_ddp_does(tiny_model, tmp_path):
    """Free text, a reference model and model buyers give the ranks unequal numbers of forward passes."""
    keys = {"market": "{dialect: dialogue, turns: 2, buyer_models: {player: base, max_tokens: 3}}", "beta": 0.1}
    keys |= {
        "generation_batch_size": 4,
        "num_generations": 2,
        "max_completion_length": 80,
        "per_device_train_batch_size": 2,
        "max_steps": 2,
        "eval_episodes": 1,
    }
    keys |= {"entropy_coef": 0.1, "optim": "sgd", "learning_rate": 0.1, "activation_checkpointing": True}
    shares = {}
    for way in ("fsdp", "ddp"):
        cluster = [
            "--config_file",
            LAUNCHERS / f"{way}.yaml",
            "--num_processes",
            "2",
            "--main_process_port",
            free_port(),
        ]
        words = flags("grpo", tiny_model, tmp_path / way, **keys)
        status, output = finish(launch("../tests/support/weighed_grpo", *words, launcher=cluster))
        assert status == 0, output
        shares[way] = re.findall(r"holds ([0-9.]+) of", output)
    assert shares == {"fsdp": ["0.50", "0.50"], "ddp": ["1.00", "1.00"]}
    sharded, plain = weights(tmp_path / "fsdp"), weights(tmp_path / "ddp")
    assert any(torch.tensor(rows).abs().max() > 1e-3 for name, rows in plain.items() if "lora_B" in name)
    torch.testing.assert_close(sharded, plain, atol=1e-5, rtol=1e-3)
