"""`rewards/` decides every payment, and a recipe can weigh further rewards."""

import json

import pytest
from games import LAMP, game_after, offer
from hypothesis import given
from hypothesis import strategies as st
from training import logged, train, weights

from haggler import api
from haggler.agents.solver.induction import Solution
from haggler.rewards import surplus
from haggler.rewards.shaping import joint_surplus, length, per_message
from haggler.rewards.weighting import reward_parts

MINE = """
def quits(records, **_):
    return [float(record.ending == "quit") for record in records]

def echo(completions, completion_ids, outcomes, prompts, trainer_state, log_metric, **_):
    log_metric("echoed", len(completions))
    assert all(text.count("\\n") + 1 == outcome.messages for text, outcome in zip(completions, outcomes))
    assert all("Cost" in prompt for prompt in prompts)
    return [None for _ in completions]

def short(**_):
    return [1.0]

def infinite(records, **_):
    return [float("inf") for _ in records]

def narrow(records):
    return []
"""


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    return tmp_path / "mine.py"


@given(st.floats(-99, 99), st.floats(0, 99), st.integers(0, 3), st.floats(0.1, 1), st.integers(0, 9))
def test_a_reward_lies_between_no_deal_and_one_unless_a_rule_was_broken(gain, stake, deals, patience, delay):
    outcome = api.Outcome(gain, stake, deals, patience, delay)
    assert 0 <= surplus.reward_for(outcome) <= 1
    assert surplus.reward_for(outcome._replace(spoiled=True)) == 0
    assert surplus.reward_for(outcome._replace(violated=True, spoiled=True)) == -1
    assert surplus.reward_for(outcome._replace(violated=True, void=True)) is None


def test_the_game_and_the_solver_both_follow_a_change_in_rewards(monkeypatch):
    def paid():
        market = api.Market(buyers=2, turns=3)
        return game_after(offer(0, 6000)).record().reward, Solution(market, LAMP.list_price, LAMP.cost).value

    before, share = paid(), surplus._share
    monkeypatch.setattr(surplus, "_share", lambda *amounts: share(*amounts) / 2)
    assert min(before) > 0 and paid() == pytest.approx([value / 2 for value in before])


def test_the_shipped_rewards():
    to_second = game_after(offer(0, 10000), offer(1, 10000), offer(1, 4500)).outcome(0)
    broken = game_after(offer(0, 100)).outcome(0)
    assert per_message([to_second, broken]) == [-3, -1]
    assert joint_surplus([to_second, broken]) == [pytest.approx((60 - 40) / (100 - 40)), 0]
    assert length([[5, 6, 7], []]) == [-3, 0]


def test_the_games_own_reward_counts_once_unless_it_is_weighed_out():
    def parts(*given):
        return [(part.label, part.weight) for part in reward_parts(*given)]

    assert parts(["length"], [0.1]) == [("surplus", 1), ("length", 0.1)]
    assert parts(["length", "surplus"], [0.1, 0]) == [("length", 0.1), ("surplus", 0)]
    assert parts(["haggler.rewards.shaping.length"]) == [("surplus", 1), ("length", 0.0001)]
    assert parts(["per_message", "joint_surplus"]) == [("surplus", 1), ("per_message", 0.01), ("joint_surplus", 1)]


@pytest.mark.parametrize(
    ("names", "weighed", "message"),
    [
        (["lenght"], None, "did you mean 'length'"),
        (["length"], [1, 2], "expected one for each of length"),
        (["length", "length"], None, "two are called length"),
        (["{mine}:short"], None, "returned 1 rewards for 2 games"),
        (["{mine}:infinite"], None, "not finite"),
        (["{mine}:narrow"], None, "narrow: TypeError: .*unexpected keyword argument 'outcomes'"),
    ],
)
def test_a_mistake_is_named(mine, names, weighed, message):
    with pytest.raises(api.InputError, match=message):
        reward_parts([name.format(mine=mine) for name in names], weighed)[-1].values(2, records=[0, 0], outcomes=[])


def test_logs_show_each_part_and_records_keep_the_games_own_reward(mine, tiny_model, tmp_path):
    funcs = [f"{mine}:quits", "per_message", f"{mine}:echo"]
    keys = {"reward_funcs": json.dumps(funcs), "reward_weights": "[3, 0.5, 1]", "max_steps": 2}
    run = train("grpo", tiny_model, tmp_path / "run", **keys)
    own, quits, messages = (logged(run, f"rewards/{name}/mean")[0] for name in ("surplus", "quits", "per_message"))
    assert logged(run, "echoed")[0] == 8
    assert messages <= -1 and own == pytest.approx(logged(run, "games/reward")[0])
    assert logged(run, "reward")[0] == pytest.approx(own + 3 * quits + 0.5 * messages)
    assert all(record.reward in (-1, 0) or record.ending == "deal" for record in api.read_records(run))
    stage = json.loads((run / "adapter/haggler.json").read_text())["stages"][0]
    assert stage["rewards"] == {"surplus": 1, funcs[0]: 3, "per_message": 0.5, funcs[2]: 1}
    for change in ({"reward_funcs": "length", "reward_weights": 1}, {"reward_weights": "[1, 1, 1]"}):
        with pytest.raises(api.InputError, match="was trained with reward_"):
            train("grpo", tiny_model, run, resume_from_checkpoint="true", max_steps=4, **change)


@pytest.mark.parametrize("trainer", ["grpo", "ppo"])
def test_a_further_reward_is_learned_and_a_weight_of_zero_changes_nothing(trainer, mine, tiny_model, tmp_path):
    def run(name, **keys):
        return train(trainer, tiny_model, tmp_path / name, learning_rate=0.02, **keys)

    quits = f"{mine}:quits"
    assert weights(run("plain", max_steps=2)) == weights(run("idle", max_steps=2, reward_funcs=quits, reward_weights=0))
    rates = logged(
        run("shaped", max_steps=24, reward_funcs=f"[surplus, '{quits}']", reward_weights="[0, 1]"), "rewards/quits/mean"
    )
    assert sum(rates[-3:]) / 3 > max(0.6, sum(rates[:3]) / 3 + 0.2)
