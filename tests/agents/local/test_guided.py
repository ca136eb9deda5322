"""Guided decoding with a tiny random model, which unguided writes nothing that can be read."""

import random
import re
from functools import partial

import pytest
import torch
from games import game_after, offer
from llguidance import LLMatcher
from llguidance.hf import from_tokenizer
from sampling import BARGAIN
from training import logged, train

from haggler import api
from haggler.agents.counterparts import Prompt
from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.local.guide import Guide, allowed_ids
from haggler.agents.local.model_files import chat_tokens, load_model
from haggler.agents.local.player import LocalBackend
from haggler.agents.local.sampler import Sampler
from haggler.agents.manifest import read_manifest
from haggler.envs.adapters.env import GameVectorEnv
from haggler.envs.engine.core import Failure
from haggler.envs.engine.dialect import FREE_TEXT
from haggler.envs.market.dialects.reworded import DIALECTS
from haggler.envs.market.keys import BuyerModel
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


@pytest.mark.parametrize("cap", [100, 220])
def test_masks_that_are_remembered_are_those_that_llguidance_computes(model_and_tokens, cap):
    """Random tokens meet the caps, and stop halfway through characters. vLLM follows `grammar` in this plain way."""
    _, tokens = model_and_tokens
    vocabulary, rng = from_tokenizer(tokens.tokenizer), random.Random(0)
    views = [game_after(*[offer(1, 9900)] * turns).view(0) for turns in range(4)]
    for view in views * 10:
        guide = Guide(DIALECTS["dialogue"].form(view), tokens, cap)
        matcher, forced, token = LLMatcher(vocabulary, guide.grammar), [], None
        while token != tokens.end_of_turn:
            options = tuple(token for token in allowed_ids(matcher.compute_bitmask()) if token not in guide.banned)
            token = rng.choice(options)
            if forced:
                assert options == (forced.pop(0),)
            else:
                assert options == allowed_ids(guide.mask)
                forced = guide.advance(token)
            assert matcher.consume_token(token)


@pytest.mark.parametrize(("words", "cut_short"), [(3, False), (4, True)])
def test_a_text_that_meets_its_cap_is_counted(model_and_tokens, words, cut_short):
    _, tokens = model_and_tokens
    guide = Guide((f"x{FREE_TEXT}</a>",), tokens, 20)  # a quarter is for the text and the token before it
    forced = [guide.advance(tokens.reply("x")[0]) for _ in range(1 + words)]
    assert (guide.cut_short, bool(forced[-1])) == (cut_short, cut_short)


def test_a_less_than_sign_cannot_end_a_thought(tiny_model):
    _, tokenizer = load_model(tiny_model, torch.float32, on_gpu=False)
    tokenizer.add_tokens([" <"])
    tokens, sign = ChatTokens(tokenizer), tokenizer.convert_tokens_to_ids(" <")
    guide = Guide((f"x{FREE_TEXT}</a>",), tokens, 400)
    guide.advance(tokens.reply("x")[0])
    assert guide.banned == (sign,) and not guide.allows(sign)
    assert guide.allows(tokens.reply("<")[0])


def test_buyers_with_equal_prompts_and_luck_are_sampled_once(model_and_tokens, tiny_model):
    model, asked = model_and_tokens[0], []

    class Counting(Sampler):
        def write(self, requests):
            asked.extend(requests)
            return super().write(requests)

    chat = [{"role": "system", "content": "Buy."}, {"role": "user", "content": "Bid."}]
    prompts = [Prompt(chat, seed) for seed in (1, 2, 1, 1, 2)]
    texts = LocalBackend(tiny_model, partial(Counting, model))(prompts, BuyerModel(player="base", max_tokens=6))
    assert len(asked) == 2
    assert texts[0] == texts[2] == texts[3] != texts[1] == texts[4]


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
