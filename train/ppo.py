"""Multi-turn PPO with LoRA: accelerate launch train/ppo.py [--config FILE] [--KEY VALUE ...]

TRL has no PPO trainer, so this keeps GRPO's rollouts and clipped loss, and replaces the advantages. One turn is one
action. A value head reads the hidden state before each turn, and GAE runs over the turns.
"""

import sys

from haggler.train.config import check_command_line, launch
from haggler.train.recipe import Keys, PpoRecipe

if __name__ == "__main__":
    check_command_line(PpoRecipe, sys.argv[1:])  # --help and a typo need not wait for the slow imports

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import torch
from peft import LoraConfig, PeftModel
from torch import Tensor
from transformers import set_seed
from trl import GRPOConfig

from haggler.envs.engine.seeds import derive_seed
from haggler.rewards.weighting import reward_parts
from haggler.train.advantages import ValueHead, ended_in_violation, gae, gae_until_violation
from haggler.train.checks.memory import report_memory
from haggler.train.environment import load_counterpart, make_env, with_critic
from haggler.train.grpo import GrpoTrainer
from haggler.train.model import Policy, add_adapter, in_lockstep, load_weights, lora_layers, optimizer_for
from haggler.train.monitor.callback import Monitor
from haggler.train.rollout import Trajectory
from haggler.train.run import Run, read_run
from haggler.train.scoring import turn_states


class PpoTrainer(GrpoTrainer):
    value_head: ValueHead

    def seeds(self, groups: Sequence[int]) -> list[int]:
        """The value head is the baseline, so every game can meet a hidden market of its own."""
        seeds = super().seeds(groups)
        return [derive_seed(seed, self.args.process_index, index) for index, seed in enumerate(seeds)]

    def advantages(self, rows: Sequence[Trajectory], group_advantages: list[float]) -> list[list[float]]:
        """Every decision of a turn gets that turn's advantage. The value head then learns from these games."""
        recipe = self.run.recipe
        states = self._states_before_turns([row for row in rows if not row.void])
        with torch.no_grad():
            values = self.value_head(states)

        remaining = iter(values.tolist())
        by_turn, sound = [], []
        for row, rewards in zip(rows, self.turn_rewards(), strict=True):
            if row.void:
                continue
            violated = ended_in_violation(row)
            estimate = gae_until_violation if violated else gae
            by_turn += estimate(rewards, list(islice(remaining, len(rewards))), recipe.gamma, recipe.lam)
            sound += [True] * (len(rewards) - 1) + [not violated]  # a penalty is no measure of a state's value
        advantages = values.new_tensor(by_turn)
        returns = advantages + values
        loss = self.value_head.fit(states[sound], returns[sound], recipe.critic_steps, self.accelerator)
        self.monitor.note("value_loss", loss)

        remaining = iter(self._whitened(advantages).tolist())
        by_decision = []
        for row in rows:
            if row.void:
                by_decision.append([0.0] * len(row.decisions))
            else:
                turns = list(islice(remaining, len(row.rewards)))
                by_decision.append([turns[decision.turn] for decision in row.decisions])
        return by_decision

    def _states_before_turns(self, rows: Sequence[Trajectory]) -> Tensor:
        """[turn, width], game after game. Haggler's own sampler keeps them, and after vLLM they are computed."""
        if self.use_vllm:
            size, model = self.args.per_device_train_batch_size, self.policy.model
            with in_lockstep(model):
                parts = [turn_states(model, rows[start : start + size]) for start in range(0, len(rows), size)]
            states = [state for part in parts for game in part for state in game]
        else:
            states = [state for row in rows for state in row.states]
        return torch.stack(states) if states else torch.zeros(0, self.value_head.width, device=self.args.device)

    def _whitened(self, advantages: Tensor) -> Tensor:
        """To mean 0 and, unless `scale_rewards` is none, deviation 1, over the turns of all processes."""
        sums = torch.stack([torch.ones_like(advantages).sum(), advantages.sum(), advantages.square().sum()])
        count, total, squares = self.accelerator.reduce(sums, "sum")
        mean = total / count.clamp(min=1)
        deviation = (squares / count.clamp(min=1) - mean**2).clamp(min=0).sqrt()
        return torch.as_tensor((advantages - mean) / (1 if self.args.scale_rewards == "none" else deviation + 1e-4))


def make_trainer(run: Run[PpoRecipe]) -> PpoTrainer:
    recipe, args = run.recipe, run.args

    # Model, LoRA and value head. Every process draws the same first weights.
    set_seed(args.seed)
    model = load_weights(run)
    if not isinstance(model, PeftModel):
        layers = lora_layers(model, recipe)
        model = add_adapter(model, LoraConfig(r=recipe.lora_r, lora_alpha=recipe.lora_alpha, **layers))
    policy = Policy(model, run)
    value_head = ValueHead(model.get_output_embeddings().in_features, recipe.critic_learning_rate, args.device)
    if run.resume_from:
        value_head.load(run.resume_from)

    # Environment: a Gymnasium vector environment, with text in and text out.
    counterpart = load_counterpart(run, policy)
    env = make_env(run, args.generation_batch_size // args.world_size, counterpart)
    if recipe.uses_grades:
        env = with_critic(env, run)

    # Rewards: the game's own, from rewards/surplus.py, and any others that the recipe names.
    rewards = reward_parts(recipe.reward_funcs, args.reward_weights)

    # Trainer. The monitor logs, validates, saves and stops the run.
    monitor = Monitor(run, policy, counterpart, rewards, also_save=value_head.save)
    trainer = PpoTrainer(run, policy, env, rewards, monitor)
    trainer.value_head = value_head
    trainer.optimizer_cls_and_kwargs = optimizer_for(recipe, args)
    return trainer


def train(argv: Keys) -> Path:
    """Trains to the end, and returns the run's folder."""
    # Settings: Haggler's keys become run.recipe, and TRL's become run.args.
    run = read_run(PpoRecipe, GRPOConfig, argv)
    if run.recipe.dry_run:
        report_memory(run)
        return run.folder
    with run.claimed():
        trainer = make_trainer(run)
        if not trainer.monitor.finished:
            with trainer.monitor.watching(trainer):
                trainer.train(resume_from_checkpoint=run.resume_from)
        trainer.monitor.export_adapter()
    return run.folder


if __name__ == "__main__":
    launch(train, sys.argv[1:])
