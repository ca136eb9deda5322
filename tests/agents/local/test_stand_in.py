"""The vLLM paths against a stand-in. test_vllm.py has those that need the real one."""

import random

import pytest
import stand_in_vllm
import torch
from games import game_after, offer
from training import logged, make_trainer, train

from haggler import api
from haggler.agents.local.guide import reply_trie
from haggler.agents.local.model_files import load_model
from haggler.agents.local.sampler import Request, Sampler
from haggler.agents.local.vllm_engine import Written, load_in_vllm
from haggler.configs.errors import InputError
from haggler.envs.market.dialects.reworded import DIALECTS
from haggler.scripts.random_model import TINY, save_random_model
from haggler.train.rollout import Trajectory
from haggler.train.scoring import score

GAP = "sampling/sampling_logp_difference/max"


@pytest.fixture(autouse=True)
def counts(monkeypatch):
    stand_in_vllm.install(monkeypatch)
    return stand_in_vllm.counts


@pytest.mark.parametrize("digits", [1, 3])
def test_one_call_writes_every_kind_of_reply_from_the_distribution_that_the_trainer_scores(digits, tmp_path, counts):
    folder = save_random_model(tmp_path, TINY, digits=digits)
    (make_sampler, tokens), (model, _) = load_in_vllm(folder), load_model(folder, torch.float32, on_gpu=False)
    views = [game_after(*[offer(1, 9900)] * turns).view(0) for turns in range(4)]
    trie = reply_trie(DIALECTS["compact"].grammar(views[0].market), tokens)
    kinds = [(None, DIALECTS["dialogue"].form(view)) for view in views] + [(trie, None), (None, ("1|12",))] * 4
    requests = [Request([1], trie, random.Random(seed), form) for seed, (trie, form) in enumerate(kinds)]
    replies = make_sampler(tokens, 0.8, 180).write(requests)
    assert counts["calls for None"] == 1
    for reply in replies:
        row = Trajectory([1], 1)
        row.add_reply(reply, tokens)
        assert reply.ids.index(tokens.end_of_turn) == len(reply.ids) - 1
        sampled = [choice.logprob for choice in reply.choices]
        assert score(model, [row], 0.8).logprobs.tolist() == pytest.approx(sampled, abs=1e-4)
    for reply, view in zip(replies, views, strict=False):
        assert not DIALECTS["dialogue"].read(tokens.text_of(reply.ids), view).problem


def test_a_server_that_ignores_the_grammar_is_named(tiny_model):
    make_sampler, tokens = load_in_vllm(tiny_model)
    sampler = make_sampler(tokens, 1.0, 180)
    sampler.generate = lambda _: [Written(tokens.reply("Hi"), [0.0] * len(tokens.reply("Hi")))]
    with pytest.raises(InputError, match="left a reply's form"):
        sampler.write([Request([1], None, random.Random(0), ("1|2",))])


@pytest.mark.parametrize("sleeps", [False, True])
def test_the_base_buyers_share_the_engine_and_stay_the_base_model(sleeps, tiny_model, tmp_path, counts):
    market = "{buyer_models: {player: base, max_tokens: 4, temperature: 0}, talk: true, turns: 2}"
    keys = {"use_vllm": True, "vllm_enable_sleep_mode": sleeps, "learning_rate": 0.05, "max_steps": 3}
    trainer = make_trainer("grpo", tiny_model, tmp_path, market=market, generation_batch_size=4, **keys)
    trainer.train()
    assert max(entry.get(GAP, 0) for entry in trainer.state.log_history) < 1e-3
    assert counts["calls for base"] >= 3 <= counts["calls for policy"]
    # Only sleep, which discards them, has the weights that never change sent again.
    assert counts["loads of model.embed_tokens.weight"] == (3 if sleeps else 1)

    policy, request = trainer.policy, [Request([1, 50, 60], None, random.Random(0))]
    base = Sampler(load_model(tiny_model, torch.float32, on_gpu=False)[0], policy.tokens, 0.0, 8).write(request)[0]
    policy.vllm.sync()
    assert policy.base_sampler(policy.tokens, 0.0, 8).write(request)[0].ids == base.ids
    assert policy.vllm.sampler(policy.tokens, 0.0, 8).write(request)[0].ids != base.ids


def test_the_player_makes_the_moves_of_an_adapter_of_the_first_layers(tmp_path):
    model = save_random_model(tmp_path / "model", TINY | {"model_type": "qwen3", "head_dim": 16})
    run = train("grpo", model, tmp_path / "run", keep_layers=1, learning_rate=0.05, max_steps=2)
    assert len(logged(run, "loss")) == 2

    def openings(player):
        return [record.exchanges[0].move for record in api.play(player, market={"turns": 1}, episodes=8)]

    merged, adapter, base = map(openings, (f"vllm:{run}/adapter", f"hf:{run}/adapter", f"hf:{model}"))
    assert sum(a == b for a, b in zip(merged, adapter, strict=True)) >= 7  # bfloat16 may turn a near tie
    assert sum(a == b for a, b in zip(merged, base, strict=True)) < 7
