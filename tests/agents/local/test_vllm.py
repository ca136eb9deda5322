"""Real vLLM, on a GPU or built for a CPU. `make test-vllm` runs these; each run of vLLM gets a process of its own."""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch
from games import haggler
from safetensors.torch import load_file, save_file
from training import finish, flags, launch, logged

from haggler.configs.files import locate, read_config
from haggler.envs.engine.records import read_records
from haggler.scripts.random_model import TINY, save_random_model

pytestmark = pytest.mark.skipif(not find_spec("vllm"), reason="make test-vllm, in an environment that has vLLM")
GAP = "sampling/sampling_logp_difference/max"
# Large enough that one step changes the policy beyond any rounding.
BOLD = {"use_vllm": True, "use_cpu": not torch.cuda.is_available(), "learning_rate": 2e-2}
NEVER_SYNCING = """
import sys
from trl.generation.vllm_generation import VLLMGeneration
from haggler.train.config import launch
from haggler.train.grpo import train
VLLMGeneration.sync_weights = lambda self: None
launch(train, sys.argv[1:])
"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """vLLM has no kernel for the tiny model's narrow heads."""
    wider = {"hidden_size": 128, "num_attention_heads": 2, "num_key_value_heads": 1}
    return save_random_model(tmp_path_factory.mktemp("wider"), TINY | wider)


@pytest.fixture(scope="module")
def synced(model, tmp_path_factory):
    run = tmp_path_factory.mktemp("synced")
    status, output = finish(launch("grpo", *flags("grpo", model, run, max_steps=8, eval_episodes=4, **BOLD)))
    assert status == 0, output
    return run


def test_sampler_and_trainer_agree_after_large_updates_and_only_because_of_syncing(model, synced, tmp_path):
    words = flags("grpo", model, tmp_path, max_steps=8, **BOLD)
    subprocess.run([sys.executable, "-c", NEVER_SYNCING, *words], check=True, timeout=600)
    fresh, stale = logged(synced, GAP), logged(tmp_path, GAP)
    print(f"Largest gap in log-probability at each step. Synced: {fresh}. Never synced: {stale}.")
    assert len(fresh) == 8
    assert max(fresh) < 0.15
    assert stale[0] < 0.15 < 0.5 < stale[-1]


def test_in_bfloat16_at_the_recipes_rate_an_update_reaches_vllm_only_if_rounded_at_random(tmp_path):
    """`kept` is the slope of vLLM's change in log-probabilities on the adapter's true change."""
    wide = {"hidden_size": 1024, "intermediate_size": 1024, "num_attention_heads": 16, "initializer_range": 0.02}
    model = save_random_model(tmp_path / "model", TINY | wide | {"num_hidden_layers": 1})
    recipe = read_config(locate("recipes", "gpu-80gb"))
    keys = {key: recipe[key] for key in ("learning_rate", "lora_r", "lora_alpha")}
    keys |= {"max_steps": 7, "lora_top_layers": "null"}
    kept = {}
    for way in ("random", "nearest"):
        words = flags("grpo", model, tmp_path / way, **BOLD | keys, dtype="bfloat16")
        script = Path(__file__).with_name("update_kept.py")
        run = subprocess.run([sys.executable, script, way, *words], capture_output=True, text=True, timeout=900)
        assert run.returncode == 0, run.stderr
        print(way, run.stdout.rpartition("kept ")[2].partition("\n")[0])
        kept[way] = float(run.stdout.rpartition("kept ")[2].split()[0])
    print(f"Share of the update that vLLM plays: {kept}")
    assert kept["nearest"] < 0.5 and 0.6 < kept["random"] < 1.4  # each has a standard error near 0.13


def test_the_published_files_play_their_update_in_vllm(tmp_path):
    script = Path(__file__).with_name("merged_played.py")
    run = subprocess.run([sys.executable, script, tmp_path], capture_output=True, text=True, timeout=900)
    assert run.returncode == 0, run.stderr
    figures = run.stdout.rpartition("kept ")[2].partition("\n")[0]
    print(f"Share of the update that vLLM plays from the merged files: {figures}")
    assert 0.95 <= float(figures.split()[0]) <= 1.05


def test_ppo_in_guided_text_against_the_frozen_model(model, tmp_path):
    keys = BOLD | {"market": "worded", "max_completion_length": 120, "generation_batch_size": 4, "num_generations": 2}
    status, output = finish(launch("ppo", *flags("ppo", model, tmp_path, max_steps=3, **keys)))
    assert status == 0, output
    assert len(logged(tmp_path, "value_loss")) == 3
    assert 0 < max(logged(tmp_path, GAP)) < 0.15  # so vLLM's masks are the trainer's
    assert logged(tmp_path, "completions/clipped_ratio") == [0, 0, 0]


def test_the_player_is_guided_as_the_plain_one_is(model, tmp_path, monkeypatch):
    # vLLM would halve the precision, and a random model's long reply always meets a near tie.
    monkeypatch.setenv("HAGGLER_VLLM", "{dtype: float32}")
    (market := tmp_path / "market.yaml").write_text("{dialect: dialogue, turns: 1}")
    run = haggler("eval", f"vllm:{model}", f"hf:{model}", "--market", market, "--episodes", 4, "--out", tmp_path)
    assert run.returncode == 0, run.stderr
    records = list(read_records(tmp_path / "episodes.jsonl"))
    assert {(record.setup, record.unreadable_because) for record in records} == {("dialogue, greedy, guided", None)}
    theirs, ours = ([record.exchanges[0].move.reply for record in half] for half in (records[:4], records[4:]))
    assert sum(a == b for a, b in zip(theirs, ours, strict=True)) >= 2  # a near tie may round either way


def test_the_player_makes_each_adapters_own_moves(model, synced, tmp_path):
    sources = [shutil.copytree(synced / "adapter", tmp_path / "contrary"), synced / "adapter"]
    weights = load_file(sources[1] / "adapter_model.safetensors")
    negated = {name: -tensor if "lora_B" in name else tensor for name, tensor in weights.items()}
    save_file(negated, sources[0] / "adapter_model.safetensors")
    players = [f"{kind}:{source}" for kind in ("vllm", "hf") for source in sources]
    (market := tmp_path / "market.yaml").write_text("buyer_models: {player: base, max_tokens: 2}")
    run = haggler(
        "eval", *players, f"vllm:{model}", f"hf:{model}", "--market", market, "--episodes", 12, "--out", tmp_path
    )
    assert run.returncode == 0, run.stderr
    openings = {}
    for episode in read_records(tmp_path / "episodes.jsonl"):
        openings.setdefault(episode.player, []).append(episode.exchanges[0].move)

    def agreement(first, second):
        return sum(a == b for a, b in zip(openings[first], openings[second], strict=True))

    for source in (*sources, model):
        assert agreement(f"vllm:{source}", f"hf:{source}") >= 10  # a near tie may round either way
    assert agreement(players[0], players[1]) < 10
    assert agreement(players[1], f"vllm:{model}") < 10
