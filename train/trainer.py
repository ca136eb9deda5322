"""TRL's GRPOTrainer, playing whole games. Only this and vllm_rollouts.py touch TRL's private methods.

TRL keeps the batching, the group advantages and the clipped loss. This swaps in Haggler's rollouts, and scores
them with the very distribution that was sampled. test_trl_contract.py holds what it assumes of TRL.
"""

import logging
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest import mock

import torch
from datasets import Dataset
from peft import load_peft_weights, set_peft_model_state_dict
from torch import Tensor
from trl import GRPOTrainer
from trl.trainer import grpo_trainer

from haggler.envs.engine.seeds import derive_seed
from haggler.rewards.weighting import RewardPart
from haggler.train.advantages import with_regrets
from haggler.train.model import Policy, in_lockstep
from haggler.train.monitor.callback import Monitor
from haggler.train.rollout import Env, GenerationBackend, Trajectory, reward_values, roll_out, shaped_turn_rewards
from haggler.train.run import Run
from haggler.train.scoring import score
from haggler.train.teacher import CriticTeacher
from haggler.train.vllm_rollouts import VllmRollouts, starting_vllm

os.environ.setdefault("TRL_EXPERIMENTAL_SILENCE", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
# TRL warns of each batch with a void game, which the log counts anyway.
logging.getLogger(GRPOTrainer.__module__).addFilter(lambda line: "returned None" not in line.getMessage())


def rollout_output(rows: Sequence[Trajectory], filler: int) -> dict[str, Any]:
    """Rows in the form that TRL asks of a rollout function."""
    # TRL needs at least one token in a completion. A void game's are all masked, and so leave the loss alone.
    completions = [row.ids[row.prompt_length :] or [filler] for row in rows]
    masks, logprobs = [[0] * len(ids) for ids in completions], [[0.0] * len(ids) for ids in completions]
    for row, mask, sampled in zip(rows, masks, logprobs, strict=True):
        if row.void:
            continue
        for decision in row.decisions:
            mask[decision.position - row.prompt_length] = 1
            sampled[decision.position - row.prompt_length] = decision.logprob
    return {
        "prompt_ids": [row.ids[: row.prompt_length] for row in rows],
        "completion_ids": completions,
        "env_mask": masks,
        "logprobs": logprobs,
        "game_reward": [row.reward for row in rows],
    }


class GameTrainer(GRPOTrainer, ABC):
    """A subclass says which games are played, what each move's advantage is, and what else is in the loss."""

    def __init__(
        self, run: Run[Any], policy: Policy, env: Env, rewards: Sequence[RewardPart], monitor: Monitor
    ) -> None:
        args = run.args
        self.run, self.policy, self.env, self.rewards, self.monitor = run, policy, env, rewards, monitor
        self.rows: list[Trajectory] = []  # the current batch of games
        self._paid: dict[str, list[float | None]] = {}  # their rewards, by the label of each reward function
        self._scoring: list[Trajectory | None] = []  # the rows that TRL is asking about; None where one can be skipped
        self._option_loss: Tensor | float = 0.0  # theirs
        self._form_loss: Tensor | float = 0.0
        args.max_completion_length = run.max_reply_tokens
        args.reward_weights = [part.weight for part in rewards]
        args.router_aux_loss_coef = 0.0
        args.shuffle_dataset = False
        # A prompt only numbers a group. TRL repeats it for each member, and skips ahead when it resumes.
        groups = math.ceil(args.max_steps / run.steps_per_batch) * args.generation_batch_size // args.num_generations
        with starting_vllm(args, policy.model), _keeping_precision(policy.model):
            super().__init__(
                model=policy.model,
                reward_funcs=[self._reward_func(part.label) for part in rewards],
                args=args,
                train_dataset=Dataset.from_dict({"prompt": [str(group) for group in range(groups)]}),
                processing_class=policy.tokens.tokenizer,
                rollout_func=lambda prompts, _: self._roll_out([int(prompt) for prompt in prompts]),
            )
        # `dr_grpo` divides a row's loss by this, and a row is a whole game.
        self.max_completion_length = run.max_reply_tokens * len(run.market.longest_game(run.catalog[0]))
        if args.use_vllm:
            policy.vllm = VllmRollouts(self.vllm_generation, args.vllm_max_model_length)

    @abstractmethod
    def seeds(self, groups: Sequence[int]) -> list[int]:
        """The seed of each game, given the number of its group."""

    @abstractmethod
    def advantages(self, rows: Sequence[Trajectory], group_advantages: list[float]) -> list[list[float]]:
        """One for each decision of each game in the batch."""

    @abstractmethod
    def option_loss(self, rows: Sequence[Trajectory], option_logprobs: Tensor) -> Tensor:
        """Summed over the decisions. It is asked for only if the recipe `weighs_options`."""

    @property
    def warming_up(self) -> bool:
        """Whether the critic still plays the games. Those need no sampling, so they cost half as much."""
        return bool(self.monitor.progress < self.run.recipe.warm_start_share)

    def turn_rewards(self) -> list[list[float]]:
        """The weighted reward for each turn of each game in the batch."""
        return shaped_turn_rewards(self.rewards, self._paid, self.rows)

    def log_metric(self, name: str, value: float) -> None:
        self._metrics["train"][name].append(value)

    def play(self, groups: Sequence[int], write: GenerationBackend) -> list[Trajectory]:
        recipe, args = self.run.recipe, self.args
        self.policy.model.eval()
        rows = roll_out(
            self.env,
            self.seeds(groups),
            self.policy.tokens,
            write,
            product_seeds=self.run.product_seeds(group * args.num_generations for group in groups),
            sampling_seed=derive_seed("sampling", args.seed, self.state.global_step, args.process_index),
            restrict=recipe.restrict_moves,
            guided=recipe.guides,
            empty_tags=recipe.empty_tags,
            branch_turns=recipe.branch_turns,
        )
        self.policy.model.train()
        return rows

    def _reward_func(self, label: str) -> Callable[..., list[float | None]]:
        """Hands TRL one part of the reward, which it weighs and logs. It leaves a None out of its group's baseline."""

        def reward_func(**_: Any) -> list[float | None]:
            return self._paid[label]

        reward_func.__name__ = label
        return reward_func

    def _roll_out(self, groups: Sequence[int]) -> dict[str, Any]:
        if self.warming_up:
            with self.policy.sampler(self.args.temperature):  # which the `base` buyers may need
                self.rows = self.play(groups, CriticTeacher(self.policy.tokens, self.run.recipe.teacher_temperature))
        else:
            with self.policy.sampler(self.args.temperature) as sampler:
                self.rows = self.play(groups, lambda requests, _: sampler.write(requests))
            self.monitor.observe(self.rows)
        loggers = {"log_metric": self._log_metric, "log_extra": self._log_completion_extra}
        self._paid = reward_values(self.rewards, self.rows, self.policy.tokens, trainer_state=self.state, **loggers)
        self._scoring = list(self.rows)
        return rollout_output(self.rows, self.policy.tokens.end_of_turn)

    def _prepare_inputs(self, generation_batch: Any) -> Any:
        # TRL would scatter a group over the steps of a batch. Together its games share most of their tokens, and the
        # advantages of the moves that they share cancel.
        with mock.patch.object(grpo_trainer, "shuffle_sequence_dict", lambda batch: batch):
            return super()._prepare_inputs(generation_batch)

    def _generate_and_score_completions(self, inputs: list[dict[str, Any]]) -> dict[str, Any]:
        # When a batch serves several steps, TRL runs the model over it again for the old log-probabilities. Our
        # own sampler is this same model and already has them, so TRL is told for now that the batch serves one step.
        # vLLM's differ a little, and TRL needs both sets to correct for that.
        accumulation = self.args.gradient_accumulation_steps
        if not self.use_vllm:
            self.args.gradient_accumulation_steps = self.args.steps_per_generation * self.num_iterations
        try:
            batch: dict[str, Any] = super()._generate_and_score_completions(inputs)
        finally:
            self.args.gradient_accumulation_steps = accumulation
        # TRL looks at a row's last token, which always closes a turn.
        cut_off = [reply[-1] not in self.policy.tokens.stop_ids for row in self.rows for reply in row.replies]
        self._metrics["train"]["completions/clipped_ratio"][-1] = fmean(cut_off or [0])
        if self.run.steps_per_batch > 1 and not self.use_vllm:
            batch["old_per_token_logps"] = batch["sampling_per_token_logps"]
        if self.warming_up:  # these outcomes are not the model's
            advantages = [[0.0] * len(row.decisions) for row in self.rows]
        else:
            advantages = self.advantages(self.rows, batch["advantages"].tolist())
        if regrets := [regret for row in self.rows for regret in row.regrets]:
            advantages = with_regrets(advantages, self.rows, self.run.recipe.grade_weight)
            self.log_metric("expected_regret", sum(regrets) / len(self.rows))
        flat = batch["advantages"].new_tensor([value for values in advantages for value in values])
        batch["advantages"] = _spread(flat, self.rows, batch["completion_ids"].size(1))
        batch["row"] = torch.arange(len(self.rows))  # TRL sorts and splits the batch, and this follows along
        return batch

    def compute_loss(self, model: Any, inputs: dict[str, Any], *_: Any, **__: Any) -> Tensor:
        # TRL trims the padding of the tensors that it knows to be per token, and these are not among them.
        advantages = inputs["advantages"][:, : inputs["completion_ids"].size(1)]
        uses_entropy = self.args.entropy_coef or self.args.use_adaptive_entropy
        # Under vLLM a skipped game would show as a gap between the sampler and the trainer.
        scores_all = self.run.recipe.weighs_options or self.beta or uses_entropy or self.use_vllm
        signal = [True] * len(advantages) if scores_all else advantages.any(1).tolist()
        rows = [self.rows[index] for index in inputs["row"].tolist()]
        self._scoring = [row if useful else None for row, useful in zip(rows, signal, strict=True)]
        loss: Tensor = self._compute_loss(model, inputs | {"advantages": advantages})
        form = self.run.recipe.form_weight * self._form_loss / self.current_gradient_accumulation_steps
        decisions_per_step = inputs["num_items_in_batch"].clamp(min=1) / self.accelerator.num_processes
        decisions_per_step = (
            decisions_per_step * self.current_gradient_accumulation_steps / self.args.steps_per_generation
        )
        return loss + form + self._option_loss / decisions_per_step  # type: ignore[no-any-return]

    def _get_per_token_logps_and_entropies(
        self, model: Any, input_ids: Tensor, attention_mask: Tensor, logits_to_keep: int, **_: Any
    ) -> tuple[Tensor, Tensor, None]:
        wanted = [row if row and not row.void else None for row in self._scoring]
        rows = [row for row in wanted if row]
        if len(wanted) != len(input_ids):
            raise RuntimeError("TRL asks for the scores of other rows than those that were set aside for it")
        self._option_loss = self._form_loss = 0.0
        # With no rows there is no gradient, but every process must run a backward pass for the others to average with.
        scored = rows or [Trajectory.blank(self.policy.tokens.end_of_turn)]
        # Old and reference log-probabilities are asked for a whole batch of games, which would not fit at once.
        size, learning = self.args.per_device_train_batch_size, torch.is_grad_enabled()
        with_form = learning and bool(self.run.recipe.form_weight)
        with nullcontext() if learning else in_lockstep(model):
            parts = [
                score(model, scored[at : at + size], self.args.temperature, with_form)
                for at in range(0, len(scored), size)
            ]
        if not rows:
            nothing = (parts[0].logprobs.sum() * 0).expand(len(wanted), logits_to_keep)
            return nothing, nothing, None
        if self.run.recipe.weighs_options and parts[0].option_logprobs is not None and learning:
            self._option_loss = self.option_loss(rows, parts[0].option_logprobs)
        if isinstance(parts[0].form_loss, Tensor):
            self._form_loss = parts[0].form_loss
            self.log_metric("form_loss", self._form_loss.item())
        logprobs, entropies = torch.cat([p.logprobs for p in parts]), torch.cat([p.entropies for p in parts])
        return _spread(logprobs, wanted, logits_to_keep), _spread(entropies, wanted, logits_to_keep), None

    def log(self, logs: dict[str, Any], start_time: float | None = None) -> None:
        if self.model.training:
            logs |= self.monitor.take_metrics()
            # TRL's own entropy would count the rows that were skipped as zeros.
            self._metrics["train"].pop("entropy", None)
        super().log(logs, start_time)

    def create_model_card(self, *_: Any, **__: Any) -> None:
        """The monitor writes Haggler's own."""

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        """transformers before 5.23 loads only the frozen reference adapter when there is one."""
        for name in self.model.peft_config:
            folder = Path(resume_from_checkpoint, "" if name == "default" else name)
            if folder.exists():
                set_peft_model_state_dict(self.model, load_peft_weights(str(folder)), adapter_name=name)


@contextmanager
def _keeping_precision(model: Any) -> Iterator[None]:
    """Under QLoRA TRL casts the adapter to bfloat16, in which a step of 1e-5 cannot move LoRA's A."""
    learning = [(weight, weight.data) for weight in model.parameters() if weight.requires_grad]
    yield
    for weight, before in learning:
        if weight.dtype != before.dtype:
            weight.data = before.to(weight.device)


def _spread(values: Tensor, rows: Sequence[Trajectory | None], width: int) -> Tensor:
    """[row, completion token], from one value for each decision; 0 everywhere else."""
    places = [
        index * width + decision.position - row.prompt_length
        for index, row in enumerate(rows)
        if row
        for decision in row.decisions
    ]
    index = torch.tensor(places, dtype=torch.long, device=values.device)
    return values.new_zeros(len(rows) * width).index_put((index,), values).view(len(rows), width)
