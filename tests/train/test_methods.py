"""The ways to learn: a critic, a mix of markets, outcomes by state, other optimisers, and self-play."""

import json
import math
import shutil

import pytest
import torch
from peft import AutoPeftModelForCausalLM
from providers import Provider, completion
from training import logged, train, weights
from transformers import AutoConfig
from trl import GRPOConfig

from haggler import api
from haggler.agents.api.spending import Stopped
from haggler.agents.manifest import read_manifest
from haggler.agents.qnet.network import read_network_manifest
from haggler.configs.errors import InputError
from haggler.envs.adapters.env import SeatVectorEnv
from haggler.envs.adapters.seat import BothSeats
from haggler.envs.engine.records import read_records
from haggler.train import grpo
from haggler.train.recipe import GrpoRecipe
from haggler.train.run import read_run

LORA = {"lora_r": 2, "lora_target_modules": "q_proj"}
SMALL_MARKET = "{buyers: 2, turns: 3}"
SHORT_DUEL = json.dumps({"game": "bilateral", "cost": 40, "value": 60, "turns": 4, "counterpart": "linear"})


def stage_of(run):
    return read_manifest(run / "adapter").stages[-1]


def test_the_bare_command_learns_a_critic_and_mixes_repeated_markets(tiny_model, tmp_path, capsys):
    markets = "--market", "{name: one, buyers: 1}", "--market", "{name: two, buyers: 2, counterpart: leaver}"
    words = "--model_name_or_path", tiny_model, "--output_dir", tmp_path, "--max_steps", 2, "--eval_episodes", 4
    grpo.train([*map(str, words), *markets, "--cpu_threads", "1", "--critic_config", "{games: 8, width: 8}"])
    stage = stage_of(tmp_path)
    assert [(seen.market.name, seen.weight) for seen in stage.trained_on] == [("one", 1), ("two", 1)]
    assert "a learned critic (expected regret, weight 5)" in stage.taught_by and "solver" not in stage.taught_by
    assert read_network_manifest(tmp_path / "critic").stage.steps == 40
    assert len(logged(tmp_path, "eval_one/reward")) == len(logged(tmp_path, "eval_two/reward")) == 2
    assert "reward by part: one" in capsys.readouterr().err


def test_a_critic_may_learn_a_wider_market_which_is_then_not_held_out(tiny_model, tmp_path):
    critic = "{market: {name: wider, buyers: 4}, max_steps: 2, games: 8, width: 8}"
    train("sft", tiny_model, tmp_path, market=SMALL_MARKET, critic="qnet", critic_config=critic, max_steps=1)
    assert [seen.market.buyers for seen in stage_of(tmp_path).trained_on] == [2, 4]


def test_a_critic_teaches_in_dialogue_where_a_model_only_words_the_buyers_moves(tiny_model, tmp_path):
    keys = {"market": "worded-short", "critic_config": "{max_steps: 2, games: 8, width: 8}", "max_steps": 1}
    warm = train("sft", tiny_model, tmp_path / "warm", config="dialogue-warm-start", **keys)
    keys |= {"critic": f"qnet:{warm}/critic", "generation_batch_size": 4}
    run = train("grpo", warm / "adapter", tmp_path / "run", config="dialogue", **keys)
    assert all("a learned critic" in stage.taught_by for stage in read_manifest(run / "adapter").stages)
    assert logged(run, "expected_regret")[0] > 0 and logged(run, "form_loss")[0] > 0


def recipe_for(**flags):
    return read_run(GrpoRecipe, GRPOConfig, {"output_dir": "unused", "cpu_threads": 1, **flags}).recipe


@pytest.mark.parametrize(
    "flag", [{}, {"optim": "sgd"}, {"reward_funcs": "length"}, {"use_vllm": False}, {"grade_weight": 2}]
)
def test_no_training_flag_chooses_the_method(flag):
    assert recipe_for(**flag) == recipe_for(config="critic", **flag)
    assert recipe_for(**flag).critic == "qnet"
    assert recipe_for(**flag).optimizer == (None if "optim" in flag else "soap")
    assert not recipe_for(market="dialogue").uses_grades


@pytest.mark.parametrize("config", ["critic", "varied", "demo", "outcomes"])
def test_a_model_that_the_user_names_stays_whole(config, tiny_model):
    default, named = recipe_for(config=config), recipe_for(config=config, model_name_or_path=tiny_model)
    assert default.keep_layers == 4 and default.lora_alpha >= 800 and default.max_minutes
    assert (named.keep_layers, named.lora_alpha, named.max_minutes) == (None, 32, None)
    assert recipe_for(config=config, model_name_or_path=tiny_model, keep_layers=1).keep_layers == 1
    assert recipe_for(config=config, keep_layers=None).keep_layers is None


def test_paid_buyers_need_a_cap_and_no_answer_is_paid_for_twice(tiny_model, tmp_path):
    answer = completion("Hello.")
    answer.body["usage"]["completion_tokens"], answer.body["usage"]["total_tokens"] = 2, 302
    with Provider(lambda *_: answer) as server:

        def run(cap, **keys):
            prices = {"input_price": 1, "output_price": 1} | ({"max_cost": cap} if cap else {})
            api_config = json.dumps({"api": prices})
            keys |= {"market": "worded", "base_buyer": f"api:m@{server.url}", "api_config": api_config}
            return train("sft", tiny_model, tmp_path, max_steps=1, per_device_train_batch_size=1, **keys)

        with pytest.raises(InputError, match="needs a cap"):
            run(None)
        with pytest.raises(Stopped):
            run(1e-9)
        assert not server.calls
        run(5)
        paid = len(server.calls)
        for folder in ("adapter", "checkpoint-1"):  # as if it had died before its first save
            shutil.rmtree(tmp_path / folder)
        run(5)
        assert len(server.calls) == paid > 0


@pytest.mark.parametrize("trainer", ["grpo", "ppo", "sft"])
def test_a_given_critic_teaches_and_what_it_met_is_not_held_out(trainer, tiny_model, tmp_path):
    critic = api.train("qnet", counterpart="leaver", output_dir=tmp_path / "q", max_steps=2, games=8, width=8).player
    keys = {} if trainer == "sft" else {"grade_weight": 25}
    run = train(trainer, tiny_model, tmp_path / "run", critic=critic, market=SMALL_MARKET, max_steps=1, **keys)
    assert "a learned critic" in stage_of(run).taught_by
    # A network of two steps is far from the solver, so the same run under the solver has another loss.
    by_solver = train(trainer, tiny_model, tmp_path / "solver", market=SMALL_MARKET, max_steps=1, **keys)
    taught = "loss" if trainer == "sft" else "expected_regret"
    assert abs(logged(run, taught)[0] - logged(by_solver, taught)[0]) > 0.01
    rows = [{"axis": "strategies", "name": name, "market": {"counterpart": name}} for name in ("leaver", "bluffer")]
    results = api.evaluate(f"hf:{run}/adapter", tmp_path / "eval", suite={"rows": rows}, episodes=1).results
    assert [result["held_out"] for result in results] == [False, True]


@pytest.mark.parametrize("trainer", ["grpo", "ppo"])
def test_the_critic_plays_the_first_share_of_a_run(trainer, tiny_model, tmp_path):
    run = train(trainer, tiny_model, tmp_path, grade_weight=25, warm_start_share=0.5)
    assert len(logged(run, "expected_regret")) == 4 and len(logged(run, "games/reward")) == 1
    assert {record.player for record in read_records(run / "samples.jsonl")} == {"step 2"}
    assert "the critic's games for the first 50%" in stage_of(run).taught_by


def test_the_solver_is_named_as_a_teacher(tiny_model, tmp_path):
    run = train("grpo", tiny_model, tmp_path, grade_weight=100, max_steps=2, learning_rate=2e-4)
    assert "the solver (expected regret, weight 100)" in stage_of(run).taught_by
    assert stage_of(run).taught_by.endswith("at a rate of 0.0002")


@pytest.mark.parametrize("optimizer", ["soap", "muon"])
def test_another_optimiser_resumes_exactly(optimizer, tiny_model, tmp_path):
    keys = {"optimizer": optimizer, "advantages": "state", "exploration_weight": 0.1, "save_steps": 2, **LORA}
    whole = train("grpo", tiny_model, tmp_path / "whole", **keys)
    resumed = train("grpo", tiny_model, tmp_path / "resumed", resume_from_checkpoint=whole / "checkpoint-2", **keys)
    assert weights(resumed) == weights(whole)
    assert weights(whole) != weights(train("grpo", tiny_model, tmp_path / "adam", **keys | {"optimizer": "null"}))


def test_an_adapter_of_the_first_layers_loads_with_them_alone(tiny_model, tmp_path):
    first = train("grpo", tiny_model, tmp_path / "first", keep_layers=1, beta=0.1, max_steps=2)
    run = train("sft", first / "adapter", tmp_path / "second", max_steps=1)
    assert stage_of(run).taught_by.endswith("on the model's first 1 layers alone")
    model = AutoPeftModelForCausalLM.from_pretrained(run / "adapter")
    assert len(model.get_decoder().layers) == 1 < AutoConfig.from_pretrained(tiny_model).num_hidden_layers
    assert model.generate(input_ids=torch.tensor([[1, 2]]), min_new_tokens=2, max_new_tokens=2).shape == (1, 4)
    assert api.evaluate(f"hf:{run}/adapter", tmp_path / "eval", episodes=2).results[0]["episodes"] == 2


def test_in_self_play_the_side_that_breaks_a_rule_pays_for_it():
    env = SeatVectorEnv(4, BothSeats("buy-sell", "demo", "train", None))
    observations, _ = env.reset(seed=[1, 1, 2, 2])
    assert [bool(text) for text in observations] == [True, False] * 2
    observations, *_ = env.step(["55", "", "55", ""])
    assert [bool(text) for text in observations] == [False, True] * 2
    _, rewards, terminated, truncated, info = env.step(["", "accept", "", "61"])
    assert rewards[[0, 1, 3]].tolist() == [0.75, 0.25, -1]
    assert truncated.tolist() == [False, False, True, False] and terminated.sum() == 3
    assert [record.seat for record in info["record"]] == [0, 1, 0, 1]


@pytest.mark.parametrize("trainer", ["grpo", "ppo"])
def test_self_play_learns_from_both_seats_and_meets_no_script(trainer, tiny_model, tmp_path):
    run = train(trainer, tiny_model, tmp_path, market=SHORT_DUEL, counterpart="self", eval_episodes=2)
    assert {(record.seat, record.opponent) for record in read_records(run / "samples.jsonl")} >= {(0, "self")}
    assert stage_of(run).trained_on[0].counterparts == ["self"]
    assert any(logged(run, "grad_norm"))


def test_a_run_folder_as_the_counterpart_is_a_pool_of_its_checkpoints(tiny_model, tmp_path):
    past = train("sft", tiny_model, tmp_path / "past", market=SHORT_DUEL, max_steps=2, save_steps=1)
    run = train("grpo", tiny_model, tmp_path / "run", market=SHORT_DUEL, counterpart=f"hf:{past}", max_steps=2)
    assert stage_of(run).trained_on[0].counterparts == [f"hf:{past}/checkpoint-{step}" for step in (1, 2)]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"counterpart": "self", "grade_weight": 1}, "no critic for the buyer's seat"),
        ({"counterpart": "self", "market": "buy-sell", "num_generations": 2}, "counts both sides"),
        ({"keep_layers": 1, "market": "worded-short"}, "the `base` buyer need the whole model"),
        ({"counterpart": "self", "market": "multi-product"}, "needs `dialect: dialogue`"),
        ({"critic": "oracle"}, "critic"),
        ({"critic": "qnet"}, "grade_weight or imitation_weight"),
        ({"warm_start_share": 0.5}, "grade_weight or imitation_weight"),
        ({"critic": "qnet", "grade_weight": 1, "critic_config": "{gmes: 3}"}, "did you mean 'games'"),
        ({"exploration_weight": 0.1, "market": "dialogue"}, "exploration_weight needs the compact dialect"),
    ],
)
def test_a_method_that_cannot_work_is_refused(keys, message, tiny_model, tmp_path):
    with pytest.raises(InputError, match=message):
        train("grpo", tiny_model, tmp_path, **keys)


SHORT_GAMES = {
    "market": "{buyers: 2, turns: 2}",
    "multi-product": "{game: multi-product, dialect: dialogue, turns: 1, buyers: 1, items: 1}",
    "commitments": "{game: commitments, passes: 1}",
    "shared-resource": "{game: shared-resource, periods: 1, projects: [[[1, 0, 0, 1]], [[0, 1, 0, 1]]]}",
}


@pytest.mark.parametrize("game", SHORT_GAMES)
def test_every_game_trains_against_itself_and_then_against_that_adapter(game, tiny_model, tmp_path):
    # An untrained model's games often all tie. The entropy bonus still gives a gradient, if its moves reach the loss.
    keys = {"market": SHORT_GAMES[game], "max_steps": 2, "eval_episodes": 1, "entropy_coef": 0.1}
    keys |= (
        {"max_completion_length": 170, "max_steps": 1, "generation_batch_size": 4}
        if "dialogue" in keys["market"]
        else {}
    )
    first = train("grpo", tiny_model, tmp_path / "self", counterpart="self", **keys)
    seats = [record.seat for record in read_records(first / "samples.jsonl")]
    assert seats[0] == 0 < seats[1]
    assert stage_of(first).trained_on[0].counterparts == ["self"]
    second = train("ppo", tiny_model, tmp_path / "next", counterpart=f"hf:{first}/adapter", **keys)
    assert all(f"hf:{first}/adapter" in record.scenario.strategies for record in read_records(second / "samples.jsonl"))
    for run in (first, second):
        assert all(map(math.isfinite, logged(run, "loss"))) and any(logged(run, "grad_norm"))


def test_a_buyer_in_the_market_learns_from_its_script_and_then_against_a_runs_seller(tiny_model, tmp_path):
    seller = train("sft", tiny_model, tmp_path / "seller", market=SMALL_MARKET, max_steps=2, save_steps=1)
    keys = {"market": "{buyers: 2, turns: 3, seat: 1}", "max_steps": 2, "eval_episodes": 1}
    warm = train("sft", tiny_model, tmp_path / "warm", **keys)
    assert "the script reference" in stage_of(warm).taught_by
    run = train("grpo", warm / "adapter", tmp_path / "buyer", counterpart=f"hf:{seller}", **keys)
    seatings = {(record.seat, record.scenario.strategies[0]) for record in read_records(run / "samples.jsonl")}
    assert seatings == {(1, f"hf:{seller}/checkpoint-2")}


def test_a_model_in_a_seat_with_no_compact_dialect_has_room_to_speak(tiny_model):
    market = {"game": "multi-product", "turns": 1, "buyers": 1, "items": 1, "counterpart": f"hf:{tiny_model}"}
    (record,) = api.play("probe", market=market, episodes=1)
    assert record.moves_of(1)[0].kind != "unreadable"
