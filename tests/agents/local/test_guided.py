"""Guided decoding with a tiny random model, which unguided writes nothing that can be read."""

import random
import re

import pytest
import torch
from games import game_after, offer
from sampling import BARGAIN
from training import logged, train

from haggler import api
from haggler.agents.local.guide import allowed_ids
from haggler.agents.local.model_files import chat_tokens, load_model
from haggler.agents.local.sampler import Request, Sampler
from haggler.agents.local.vllm_engine import VllmSampler
from haggler.agents.manifest import read_manifest
from haggler.envs.adapters.env import GameVectorEnv
from haggler.envs.engine.core import Failure
from haggler.envs.market.dialects.reworded import DIALECTS
from haggler.train.rollout import roll_out
from haggler.train.scoring import score


@pytest.fixture(scope="module")
def model_and_tokens(tiny_model):
    model, tokenizer = load_model(tiny_model, torch.float32, on_gpu=False)
    return model, chat_tokens(model, tokenizer)


def guided_rows(model, tokens, market, games=6, cap=180):
    sampler = Sampler(model, tokens, 0.8, cap)
    env = GameVectorEnv(games, market, [BARGAIN])
    return roll_out(env, range(games), tokens, lambda asks, _: sampler.write(asks), guided=True)


@pytest.mark.parametrize("in_tree", [True, False])
def test_the_trainer_scores_the_masked_distribution_that_was_sampled(model_and_tokens, in_tree, monkeypatch):
    for module in ("agents.local.sampler", "train.scoring"):
        monkeypatch.setattr(f"haggler.{module}.suits_tree", lambda *_, **__: in_tree)
    model, tokens = model_and_tokens
    rows = guided_rows(model, tokens, {"dialect": "dialogue", "turns": 2})
    plain = []
    for row in rows:
        logits = model(torch.tensor([row.ids])).logits[0] / 0.8
        for decision in row.decisions:
            ids = allowed_ids(decision.mask)
            plain.append(
                logits[decision.position - 1, ids].log_softmax(0)[ids.index(row.ids[decision.position])].item()
            )
    assert [decision.logprob for row in rows for decision in row.decisions] == pytest.approx(plain, abs=1e-4)
    assert score(model, rows, 0.8).logprobs.tolist() == pytest.approx(plain, abs=1e-4)
    assert len(plain) < 0.7 * sum(len(reply) for row in rows for reply in row.replies)  # tags are no choice


@pytest.mark.parametrize(
    "market",
    [
        {"dialect": "dialogue", "turns": 2},
        {"dialect": "dialogue", "turns": 2, "role": "buyer"},
        api.load_rules("procurement").model_copy(update={"dialect": "dialogue", "turns": 3}),
    ],
    ids=["seller", "buyer", "procurement"],
)
def test_every_reply_can_be_read(model_and_tokens, market):
    for row in guided_rows(*model_and_tokens, market, cap=220):
        assert row.record.unreadable_because is None


def test_economics_is_not_enforced_but_a_deal_names_its_bid():
    view = game_after(*[offer(1, 9900)] * 3).view(0)

    def allowed(target, action):
        reply = f"<thought>So.</thought>\n<target>Buyer {target}</target>\n<talk>Hi</talk>\n<action>{action}</action>"
        return any(re.fullmatch(pattern, reply) for pattern in DIALECTS["dialogue"].form(view))

    assert allowed("A", "[SELL] $0.01") and allowed("A", "[DEAL] $25.00")  # both are losses
    assert allowed("B", "[SELL] $1,200")  # B is out
    assert not (allowed("A", "[DEAL] $26.00") or allowed("D", "[QUIT]") or allowed("A", "[SELL] 50"))


def test_an_untrained_model_plays_and_is_a_buyer_only_when_guided(tiny_model):
    market = {"dialect": "dialogue", "turns": 1}
    guided, free = (api.load_player(f"hf:{tiny_model}", market=market, restrict=restrict) for restrict in (True, False))
    for player, unreadable in ((guided, 0), (free, 2)):
        records = api.play(player, market=market, episodes=2)
        assert sum(record.unreadable_because is not None for record in records) == unreadable
    for cap, failures in ((180, {None}), (8, {Failure.GARBLED})):
        buyers = {"player": f"hf:{tiny_model}", "decides": True, "max_tokens": cap}
        records = api.play("probe", market=market | {"buyer_models": buyers, "buyers": 1, "talk": False}, episodes=2)
        assert {record.failure for record in records} == failures


def test_vllm_is_asked_once_for_the_free_text_of_games_that_differ(model_and_tokens):
    """The stand-in follows the grammar that it is sent with llguidance, as vLLM does."""
    from llguidance import LLMatcher
    from llguidance.hf import from_tokenizer

    _, tokens = model_and_tokens
    vocabulary, calls = from_tokenizer(tokens.tokenizer), []

    def written(rng, settings):
        if "allowed_token_ids" in settings:
            options = settings["allowed_token_ids"]
            return [rng.choice(options)], [len(options)]
        matcher, ids, counts = LLMatcher(vocabulary, settings["structured_outputs"]["grammar"]), [], []
        while tokens.end_of_turn not in ids:
            options = allowed_ids(matcher.compute_bitmask())
            ids, counts = [*ids, rng.choice(options)], [*counts, len(options)]
            matcher.consume_token(ids[-1])
        return ids, counts

    def generate(call):
        calls.append(call.settings)
        return [written(rng, call.settings) for rng in call.rngs]

    dialect = DIALECTS["dialogue"]
    views = [game_after(*[offer(1, 9900)] * turns).view(0) for turns in range(4)] * 5
    requests = [Request([1], None, random.Random(seed), dialect.form(view)) for seed, view in enumerate(views)]
    replies = VllmSampler(generate, 4096, tokens, 1.0, 180).write(requests)
    assert sum("structured_outputs" in settings for settings in calls) == 1
    for reply, view in zip(replies, views, strict=True):
        assert reply.ids[-1] == tokens.end_of_turn
        assert not dialect.read(tokens.text_of(reply.ids), view).problem
        # In place of a log-probability the stand-in gave its number of options, so its masks were the trainer's.
        assert [choice.logprob for choice in reply.choices] == [len(allowed_ids(mask)) for mask in reply.masks]


def test_a_run_from_before_guidance_resumes_without_it(tiny_model, tmp_path):
    keys = {"market": "{dialect: dialogue, turns: 1}", "max_completion_length": 120, "generation_batch_size": 4}
    run = train("grpo", tiny_model, tmp_path, max_steps=1, **keys)
    assert read_manifest(run / "adapter").guided
    stored = run / "checkpoint-1/config.yaml"
    stored.write_text(stored.read_text().replace("guided: true\n", ""))
    train("grpo", tiny_model, run, max_steps=2, resume_from_checkpoint="true", **keys)
    assert not read_manifest(run / "adapter").guided
    guided, free = logged(run, "completions/clipped_ratio")
    assert guided == 0 < free
