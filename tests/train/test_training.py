import dataclasses
import json
import os
import subprocess
import sys

import pytest
import torch
import yaml
from games import haggler
from peft import AutoPeftModelForCausalLM, LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from training import finish, flags, launch, logged, train, weights
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import GRPOConfig

from haggler import api
from haggler.agents.manifest import read_manifest, whole_checkpoints
from haggler.configs.errors import InputError
from haggler.envs.catalog.products import split_of
from haggler.envs.engine.records import read_records
from haggler.eval.run import evaluate
from haggler.train.config import library_keys
from haggler.train.monitor import validation
from haggler.train.monitor.collapse import PATIENCE, CollapseWatch

BRIEF = {
    "market": {"max_steps": 12, "learning_rate": 5e-3},
    "dialogue": {"max_steps": 6, "learning_rate": 1e-2, "per_device_train_batch_size": 1},
}


def test_the_launch_command_fills_a_run_folder_and_logs_to_wandb_when_asked(tiny_model, tmp_path):
    run = tmp_path / "run"
    offline = os.environ | {"WANDB_MODE": "offline", "WANDB_DIR": str(tmp_path), "WANDB_API_KEY": "c0ffee" * 6 + "abcd"}
    words = flags("grpo", tiny_model, run, eval_episodes=8, report_to="wandb", bf16=True)
    status, output = finish(launch("grpo", *words, env=offline))
    assert status == 0, output
    assert "step 4/4" in output
    assert b"games/violation_rate" in next(tmp_path.glob("wandb/offline-run-*/*.wandb")).read_bytes()
    assert not any(b"c0ffee" in path.read_bytes() for path in run.rglob("*") if path.is_file())

    config = yaml.safe_load((run / "config.yaml").read_text())
    assert (config["format"], config["max_steps"], config["market"]) == (1, 4, "market")
    assert json.loads((run / "versions.json").read_text())["trl"].startswith("1.20.")
    for figure in (
        "violation_rate",
        "deal_rate",
        "buyers_probed",
        "closing_budget_rank",
        "entropy",
        "zero_variance_groups",
    ):
        assert logged(run, f"games/{figure}")
    assert {split_of(episode.product.sku) for episode in read_records(run / "samples.jsonl")} == {"train"}

    assert all("trained with Haggler" in (run / name / "README.md").read_text() for name in ("", "checkpoint-4"))

    model = AutoPeftModelForCausalLM.from_pretrained(run / "adapter")
    messages = [{"role": "user", "content": "Cost 40"}]
    ids = AutoTokenizer.from_pretrained(run / "adapter").apply_chat_template(messages, return_tensors="pt")
    tuned = model(**ids).logits
    with model.disable_adapter():
        assert not torch.equal(tuned, model(**ids).logits)


def test_bad_input_to_the_launch_command_gets_one_message():
    status, output = finish(launch("grpo", "--learning_rat", "1e-4", launcher=("--num_processes", "1", "--quiet")))
    assert status == 1  # and not 143, which a scheduler takes for pre-emption
    assert output.count("unknown key 'learning_rat'; did you mean 'learning_rate'?") == 1
    assert "Traceback" not in output


@pytest.mark.parametrize("words", [["--learning_rat", "1"], ["--market", "bandz"], ["--lora_r", "many"]])
def test_a_mistyped_key_or_market_is_refused_before_torch_is_imported(words):
    code = "import atexit, sys; atexit.register(lambda: print('torch' in sys.modules)); import haggler.scripts.cli as c"
    run = subprocess.run([sys.executable, "-c", f"{code}; c.main()", "train", "ppo", *words], capture_output=True)
    assert (run.returncode, run.stdout, run.stderr.count(b"\n")) == (2, b"False\n", 1)


def test_the_quick_check_knows_every_key_of_the_libraries():
    assert {field.name for field in dataclasses.fields(GRPOConfig) if field.init} <= library_keys()


def test_two_processes_stay_in_step_with_a_batch_that_they_could_not_share(tiny_model, tmp_path):
    launcher = ["--config_file", "configs/accelerate/ddp.yaml", "--num_processes", "2", "--main_process_port", "0"]
    words = flags("ppo", tiny_model, tmp_path, eval_episodes=4, generation_batch_size=12)
    status, output = finish(launch("ppo", *words, launcher=launcher))
    assert status == 0, output
    assert read_manifest(tmp_path / "adapter").stages[0].steps == 4


@pytest.mark.parametrize("market", ["market", "dialogue"])
def test_a_warm_start_learns_from_the_solver_and_feeds_both_trainers(tiny_model, tmp_path, market):
    warm = train("sft", tiny_model, tmp_path / "sft", market=market, **BRIEF[market])
    losses = logged(warm, "loss")
    assert losses[-1] < 0.9 * losses[0]
    for trainer in ("grpo", "ppo"):
        keys = {"market": market, "max_completion_length": 8, "max_steps": 2, "learning_rate": 0}
        run = train(trainer, warm / "adapter", tmp_path / trainer, **keys)
        assert weights(run) == weights(warm)
        assert [stage.trainer for stage in read_manifest(run / "adapter").stages] == ["sft", trainer]


@pytest.mark.parametrize("market", ["market", "dialogue"])
def test_a_warm_start_learns_from_any_players_records(tiny_model, tmp_path, market, capsys):
    evaluate(["probe", "fixed:120", "accept-first"], tmp_path / "train", episodes=6, split="train")
    evaluate(["probe"], tmp_path / "held-out", episodes=4)
    keys = {"market": market, "teacher": tmp_path / "train/episodes.jsonl"}
    run = train("sft", tiny_model, tmp_path / "probe", teacher_player="probe", **keys | BRIEF[market])
    assert logged(run, "loss")[-1] < 0.9 * logged(run, "loss")[0]
    train("sft", tiny_model, tmp_path / "above-list", teacher_player="fixed:120", max_steps=1, **keys)
    assert capsys.readouterr().out.count("Imitating 6 of 6") == 2
    with pytest.raises(InputError, match="choose --teacher_player"):
        train("sft", tiny_model, tmp_path / "x", **keys)
    with pytest.raises(InputError, match="6 are void or violations"):
        train("sft", tiny_model, tmp_path / "x", teacher_player="accept-first", **keys)
    with pytest.raises(InputError, match="4 are on held-out"):
        train("sft", tiny_model, tmp_path / "x", teacher=tmp_path / "held-out/episodes.jsonl")


def test_validation_uses_its_own_products_and_the_best_checkpoint_is_kept(tiny_model, tmp_path, monkeypatch):
    seen, scores, measure = [], iter([0.0, 0.2, 0.9, 0.1, 0.3]), validation.scores

    def peaks_early(episodes):
        seen.extend(episodes)
        real = measure(episodes)
        return real | {"graded_share": real["graded_share"]._replace(value=next(scores))}

    monkeypatch.setattr(validation, "scores", peaks_early)
    train("sft", tiny_model, tmp_path, eval_steps=1, eval_episodes=3, save_total_limit=1, load_best_model_at_end=True)
    assert {split_of(episode.product.sku) for episode in seen} == {"validation"}
    assert [checkpoint.name for checkpoint in whole_checkpoints(tmp_path)] == ["checkpoint-2", "checkpoint-4"]
    exported, best = (tmp_path / name / "adapter_model.safetensors" for name in ("adapter", "checkpoint-2"))
    assert exported.read_bytes() == best.read_bytes()


def test_a_long_run_of_tied_groups_warns(tiny_model, tmp_path, capsys):
    train("grpo", tiny_model, tmp_path, restrict_moves=False, max_completion_length=2, max_steps=2 * PATIENCE + 2)
    assert capsys.readouterr().err.count("nearly every group ties") == 1


def test_a_passing_dip_does_not_warn():
    watch = CollapseWatch()
    entropies = [0.0] * (PATIENCE - 1) + [1.0] + [0.0] * PATIENCE
    assert [bool(watch.warnings({"entropy": entropy})) for entropy in entropies] == [False] * (2 * PATIENCE - 1) + [
        True
    ]


def test_the_time_limit_ends_a_run_with_an_adapter_and_says_how_much_ran(tiny_model, tmp_path, capsys):
    critic = {"critic": "qnet", "grade_weight": 1, "critic_config": "{max_steps: 50, max_minutes: 1.0e-9, width: 8}"}
    train("grpo", tiny_model, tmp_path, max_steps=1000, max_minutes=1e-9, **critic)
    assert read_manifest(tmp_path / "adapter").stages[0].steps == 2  # one batch of games
    assert "max_minutes ended the run after 2 of 1000 steps" in capsys.readouterr().err
    card = (tmp_path / "README.md").read_text()
    assert "| 2 of 1000 |" in card and "a learned critic that took 1 of 50 steps" in card


def test_a_run_that_diverges_fails_and_saves_no_weights(tiny_model, tmp_path):
    with pytest.raises(InputError, match="training diverged"):
        train("sft", tiny_model, tmp_path, learning_rate=1e30, save_steps=1)
    assert not (tmp_path / "adapter").exists()
    for checkpoint in whole_checkpoints(tmp_path):
        assert all(weight.isfinite().all() for weight in load_file(checkpoint / "adapter_model.safetensors").values())


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"learning_rate": "fast"}, "command line: learning_rate: .*number"),
        ({"learning_rate": -1}, "learning_rate: must not be negative"),
        ({"max_steps": 0}, "max_steps: must be above 0"),
        ({"lora_r": 0}, "lora_r: .*greater than or equal to 1"),
        ({"loss_type": "ppo"}, "loss_type: must be one of"),
        ({"lr_scheduler_type": "wavy"}, "wavy"),
        ({"report_to": "nowhere"}, "nowhere"),
        ({"num_generations": 3}, "divisible by num_generations"),
        ({"top_p": 0.9}, "top_p cannot be set"),
        ({"top_k": 50}, "top_k cannot be set"),
        ({"hub_token": "secret"}, "set HF_TOKEN instead"),
        ({"market": "bazaar"}, "bazaar: no such file"),
        ({"catalog": "none.csv"}, "none.csv: no such catalogue"),
        ({"config": "none.yaml"}, "none.yaml: no such file"),
        ({"model_name_or_path": "./nowhere"}, "nowhere: no such model folder"),
        ({"lora_target_modules": "nothing"}, "lora_target_modules"),
        ({"max_completion_length": 5000}, "cannot hold even the first turn"),
        ({"market": "dialogue", "imitation_weight": 1}, "imitation_weight needs the compact dialect"),
        ({"market": "multi-product", "grade_weight": 1}, "needs the game's moves listed"),
        ({"empty_tags": "talk", "guided": False}, "only in guided replies"),
        ({"resume_from_checkpoint": "nowhere"}, "not a whole checkpoint"),
    ],
)
def test_bad_settings_are_refused_before_training(tiny_model, tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        train("grpo", tiny_model, tmp_path, **keys)
    assert {path.name for path in tmp_path.iterdir()} <= {".lock"}


def test_a_recipes_mistake_names_the_recipe(tiny_model, tmp_path):
    (tmp_path / "mine.yaml").write_text("save_strategy: no\nlearning_rate: 1e-4\nbeta: lots\n")
    with pytest.raises(InputError, match=r"mine\.yaml: beta"):
        train("grpo", tiny_model, tmp_path, config=tmp_path / "mine.yaml")


def test_help_lists_the_keys():
    assert "--grade_weight" in haggler("train", "grpo", "--help").stdout


@pytest.mark.parametrize(
    "line", ["reward_funcs: os.getcwd", "counterpart: py:mine.py:buyer", "trust_remote_code: true"]
)
def test_a_recipe_that_came_with_an_adapter_runs_no_code(tiny_model, tmp_path, line):
    (tmp_path / "haggler.json").write_text("{}")
    (tmp_path / "recipe.yaml").write_text(line)
    with pytest.raises(InputError, match="came with an adapter and names code"):
        train("grpo", tiny_model, tmp_path / "run", config=tmp_path / "recipe.yaml")


def test_an_adapter_that_does_not_fit_its_base_model_is_refused(tiny_model, tmp_path):
    for name in ("renamed", "resized"):
        model = AutoModelForCausalLM.from_pretrained(tiny_model)
        if name == "resized":
            model.resize_token_embeddings(model.config.vocab_size + 1, mean_resizing=False)
        get_peft_model(model, LoraConfig(r=2, target_modules=["v_proj"])).save_pretrained(tmp_path / name)
    file = tmp_path / "renamed/adapter_model.safetensors"
    save_file({key.replace(".layers.", ".blocks."): value for key, value in load_file(file).items()}, file)
    for name, cause in (("renamed", "would be ignored"), ("resized", "has another size than in its base model")):
        with pytest.raises(InputError, match=cause):
            api.play(f"hf:{tmp_path / name}", episodes=1)
