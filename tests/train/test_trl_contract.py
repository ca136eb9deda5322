"""What train/trainer.py assumes of TRL, and what it promises in return."""

import inspect
from statistics import fmean, median

import pytest
import torch
from games import Flaky
from sampling import plain_logprobs
from training import make_trainer
from transformers import LlamaForCausalLM
from trl import GRPOTrainer
from trl.generation import vllm_generation

from haggler.agents.local.lora import rounded_stochastically
from haggler.scripts.bench.training import generate_replies
from haggler.train.rollout import roll_out
from haggler.train.scoring import score
from haggler.train.trainer import GameTrainer


@pytest.mark.parametrize(
    ("method", "parameters"),
    [
        ("_generate_and_score_completions", ["inputs"]),
        ("_prepare_inputs", ["generation_batch"]),
        ("_compute_loss", ["model", "inputs"]),
        ("_get_per_token_logps_and_entropies", ["model", "input_ids", "attention_mask", "logits_to_keep"]),
        ("_load_from_checkpoint", ["resume_from_checkpoint", "model"]),
    ],
)
def test_the_private_methods_are_still_there(method, parameters):
    assert list(inspect.signature(getattr(GRPOTrainer, method)).parameters)[1 : len(parameters) + 1] == parameters


def test_the_weight_sync_still_merges_through_the_function_that_is_swapped():
    assert list(inspect.signature(vllm_generation._merge_lora).parameters) == ["module", "weight"]
    assert "_merge_lora(" in inspect.getsource(vllm_generation.VLLMGeneration._iter_named_params)


@pytest.fixture
def make(tiny_model, tmp_path):
    def make(algorithm="grpo", **keys):
        keys = {"per_device_train_batch_size": 16, "generation_batch_size": 16, "form_weight": 0} | keys
        trainer = make_trainer(algorithm, tiny_model, tmp_path, **keys)
        trainer.current_gradient_accumulation_steps = 1
        trainer.model.train()
        return trainer

    return make


def first_batch(trainer):
    return trainer._generate_and_score_completions(next(iter(trainer.get_train_dataloader())))


def gradient(trainer, loss):
    parts = torch.autograd.grad(loss, [weight for weight in trainer.model.parameters() if weight.requires_grad])
    return torch.cat([part.flatten() for part in parts])


def test_one_row_for_each_prompt_and_a_group_shares_one_hidden_market(make):
    trainer = make()
    batch = first_batch(trainer)
    scenarios = [row.record.scenario for row in trainer.rows]
    assert len(batch["completion_ids"]) == 16
    assert [len(set(scenarios[start : start + 4])) for start in range(0, 16, 4)] == [1] * 4
    assert len(set(scenarios)) == 4
    assert len({tuple(row.ids) for row in trainer.rows}) > 8


@pytest.mark.parametrize("restrict", [True, False])
def test_the_mask_and_the_length_cover_the_sampled_tokens_alone(make, restrict):
    trainer = make(restrict_moves=restrict, max_completion_length=200)
    batch = first_batch(trainer)
    mask = (batch["completion_mask"] * batch["tool_mask"]).bool()
    sampled = [row.ids[decision.position] for row in trainer.rows for decision in row.decisions]
    assert batch["completion_ids"][mask].tolist() == sampled
    assert trainer.processing_class.pad_token_id in sampled or restrict, (
        "a sampled stop token counts, though it is also padding"
    )
    assert trainer._metrics["train"]["completions/mean_length"] == [pytest.approx(len(sampled) / 16)]


def test_the_gradient_is_the_policy_gradient_of_the_restricted_distribution(make):
    trainer = make(temperature=0.7, scale_rewards="group")
    batch = first_batch(trainer)
    rewards = torch.tensor([row.reward for row in trainer.rows]).view(4, 4)
    advantages = ((rewards - rewards.mean(1, keepdim=True)) / (rewards.std(1, keepdim=True) + 1e-4)).flatten()
    each = advantages.repeat_interleave(torch.tensor([len(row.decisions) for row in trainer.rows]))
    expected = gradient(trainer, -(each * plain_logprobs(trainer.model, trainer.rows, 0.7)).mean())
    assert expected.norm() > 0.01
    torch.testing.assert_close(
        gradient(trainer, trainer.compute_loss(trainer.model, batch)), expected, atol=1e-5, rtol=1e-3
    )


def test_groups_that_tie_give_a_zero_gradient(make):
    trainer = make(restrict_moves=False)  # every reply is gibberish
    batch = first_batch(trainer)
    assert {row.reward for row in trainer.rows} == {-1}
    assert not batch["advantages"].any()
    assert not gradient(trainer, trainer.compute_loss(trainer.model, batch)).any()


@pytest.mark.parametrize("weight", ["grade_weight", "imitation_weight"])
def test_grades_teach_even_where_outcomes_say_nothing(make, weight):
    trainer = make(**{weight: 1})
    batch = first_batch(trainer)
    batch["advantages"] *= 0
    optimizer = torch.optim.SGD(trainer.model.parameters(), lr=0.1)
    for _ in range(2):
        optimizer.zero_grad()
        trainer.compute_loss(trainer.model, batch).backward()
        optimizer.step()
    before, after = trainer._metrics["train"]["expected_regret"]
    assert 0 < after < before


@pytest.mark.parametrize("algorithm", ["grpo", "ppo"])
def test_in_free_text_a_critic_adds_the_regret_of_each_turns_own_move(make, algorithm):
    keys = {
        "market": "{dialect: dialogue, buyers: 2, turns: 3}",
        "empty_tags": "thought talk",
        "chat_template_path": "terse",
    }
    plain, graded = make(algorithm, **keys), make(algorithm, grade_weight=3, **keys)
    added = first_batch(graded)["advantages"] - first_batch(plain)["advantages"]
    regrets = [regret for row in graded.rows for regret in row.regrets]
    assert len(regrets) == sum(len(row.replies) for row in graded.rows)
    assert any(len(set(row.regrets)) > 1 for row in graded.rows)
    for row, own in zip(graded.rows, added, strict=True):
        expected = [3 * (median(regrets) - row.regrets[decision.turn]) for decision in row.decisions]
        found = [own[decision.position - row.prompt_length].item() for decision in row.decisions]
        assert found == pytest.approx(expected, abs=1e-4)


def test_a_group_stays_in_one_step(make):
    trainer = make(per_device_train_batch_size=4)
    trainer._prepare_inputs(next(iter(trainer.get_train_dataloader())))
    steps = [sorted(batch["row"].tolist()) for batch in trainer._buffered_inputs]
    assert steps == torch.arange(16).view(4, 4).tolist()


def test_the_form_loss_is_the_chance_that_a_mask_takes_away(make):
    trainer = make()
    first_batch(trainer)
    row = min(trainer.rows, key=lambda row: len(row.written))
    allowed = {position: [row.ids[position]] for position in row.written}
    allowed |= {decision.position: list(decision.options) for decision in row.decisions}
    logprobs = trainer.model(input_ids=torch.tensor([row.ids])).logits[0].log_softmax(-1)
    expected = [-logprobs[position - 1, tokens].logsumexp(0).item() for position, tokens in allowed.items()]
    assert len(allowed) > len(row.decisions), "some tokens were forced"
    assert score(trainer.model, [row], with_form=True).form_loss.item() == pytest.approx(fmean(expected), abs=1e-4)


def test_the_barrier_pulls_towards_every_reply_alike(make):
    trainer = make(exploration_weight=1)
    batch = first_batch(trainer)
    batch["advantages"] *= 0

    def chance_of_quitting():
        first = trainer.rows[0].decisions[0]
        return score(trainer.model, trainer.rows[:1]).option_logprobs[0, first.shares.argmin()].exp().item()

    optimizer, before = torch.optim.SGD(trainer.model.parameters(), lr=0.1), chance_of_quitting()
    trainer.compute_loss(trainer.model, batch).backward()
    optimizer.step()
    assert chance_of_quitting() < before  # an untrained model gives it about a fifth, and it is one reply of 307


@pytest.mark.parametrize("algorithm", ["grpo", "ppo"])
def test_void_games_leave_the_loss_unchanged(make, algorithm):
    class Outages(Flaky):
        def act(self, views):
            moves = super().act(views)
            return [
                None if view.heard and view.draw.budget % 2 else move for view, move in zip(views, moves, strict=True)
            ]

    trainer = make(algorithm, per_device_train_batch_size=48, generation_batch_size=48)
    trainer.env.seat.counterpart = Outages()
    batch = first_batch(trainer)
    kept = torch.tensor([not row.void for row in trainer.rows])
    assert 0 < kept.sum() < 48
    assert batch["num_items_in_batch"] == sum(len(row.decisions) for row in trainer.rows if not row.void)
    without = {key: value[kept] if value.dim() else value for key, value in batch.items()}
    whole, part = (gradient(trainer, trainer.compute_loss(trainer.model, inputs)) for inputs in (batch, without))
    assert whole.any()
    torch.testing.assert_close(whole, part)


def test_ppo_gives_each_turn_one_advantage_whatever_lies_between_turns(make):
    trainer = make("ppo", lam=0.5)
    batch = first_batch(trainer)
    assert len({row.record.seed for row in trainer.rows}) == 16
    # The new value head says 0, so before whitening a turn earns the reward, halved for each later turn.
    # A violation falls on its own turn alone.
    turns = [(row, later) for row in trainer.rows for later in reversed(range(len(row.rewards)))]
    raw = torch.tensor([row.reward * (0.0 if row.record.violated else 0.5) ** later for row, later in turns])
    assert {row.record.violated for row, later in turns if later} == {True, False}
    by_turn = iter(((raw - raw.mean()) / (raw.std(correction=0) + 1e-4)).tolist())
    expected = torch.zeros_like(batch["advantages"])
    for index, row in enumerate(trainer.rows):
        turns = [next(by_turn) for _ in row.rewards]
        for decision in row.decisions:
            expected[index, decision.position - row.prompt_length] = turns[decision.turn]
    assert max(len(row.rewards) for row in trainer.rows) > 1
    torch.testing.assert_close(batch["advantages"], expected, atol=1e-4, rtol=0)


def test_clipping_is_idle_on_fresh_games_and_bites_when_they_are_reused(make):
    trainer = make("ppo", num_iterations=2, learning_rate=0.03, max_steps=2)
    frozen = {name: weight.clone() for name, weight in trainer.model.named_parameters() if "lora" not in name}
    trainer.train()
    clipped = [
        entry["clip_ratio/region_mean"] for entry in trainer.state.log_history if "clip_ratio/region_mean" in entry
    ]
    assert clipped[0] == 0 < clipped[1]
    assert all(torch.equal(weight, trainer.model.get_parameter(name)) for name, weight in frozen.items())


def test_the_fast_loop_and_the_plain_one_give_the_same_log_probabilities(make):
    trainer = make(temperature=0.7)
    run, policy, env = trainer.run, trainer.policy, trainer.env
    rows = roll_out(env, range(16), policy.tokens, lambda requests, _: generate_replies(run, policy, requests))
    assert max(len(row.rewards) for row in rows) > 1
    from_generate = [decision.logprob for row in rows for decision in row.decisions]
    assert score(policy.model, rows, 0.7).logprobs.tolist() == pytest.approx(from_generate, abs=1e-4)


def test_free_text_is_scored_as_trl_itself_would_score_it(make):
    trainer = make(restrict_moves=False, temperature=0.7)
    batch = first_batch(trainer)
    ids, mask = (torch.cat([batch[f"prompt_{key}"], batch[f"completion_{key}"]], 1) for key in ("ids", "mask"))
    ours, theirs = (
        owner._get_per_token_logps_and_entropies(trainer, trainer.model, ids, mask, batch["completion_ids"].size(1))[0]
        for owner in (GameTrainer, GRPOTrainer)
    )
    sampled = (batch["completion_mask"] * batch["tool_mask"]).bool()
    torch.testing.assert_close(ours[sampled], theirs[sampled], atol=1e-4, rtol=0)


def test_the_adapter_stays_in_float32_over_quantised_weights(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr(LlamaForCausalLM, "is_loaded_in_4bit", True, raising=False)  # which is all that TRL asks
    trainer = make_trainer("grpo", tiny_model, tmp_path, bf16=True)
    assert {weight.dtype for weight in trainer.model.parameters() if weight.requires_grad} == {torch.float32}


@pytest.mark.parametrize("weight", [0.02, -0.02])
def test_an_update_below_bfloat16s_step_survives_on_average(weight):
    weights = torch.full((100_000,), weight).bfloat16()
    updated = weights.float() + 1e-5
    assert torch.equal(updated.bfloat16(), weights)
    assert (rounded_stochastically(updated).double() - weights).mean().item() == pytest.approx(1e-5, rel=0.05)
    assert torch.equal(rounded_stochastically(weights.float()), weights)
