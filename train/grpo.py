"""GRPO with LoRA on whole games: accelerate launch train/grpo.py [--config FILE] [--KEY VALUE ...]

The model plays a batch of games, and the games of one group meet the same hidden market. TRL's loss then favours the
moves of those that earned more than their group. A critic, if the recipe has one, also grades every possible move.
"""

import sys

from haggler.train.config import check_command_line, launch
from haggler.train.recipe import GrpoRecipe, Keys

if __name__ == "__main__":
    check_command_line(GrpoRecipe, sys.argv[1:])  # --help and a typo need not wait for the slow imports

from collections.abc import Sequence
from pathlib import Path

from peft import LoraConfig, PeftModel
from torch import Tensor
from transformers import set_seed
from trl import GRPOConfig

from haggler.envs.engine.seeds import derive_seed
from haggler.rewards.weighting import reward_parts
from haggler.train import losses
from haggler.train.advantages import state_advantages
from haggler.train.checks.memory import report_memory
from haggler.train.environment import load_counterpart, make_env, with_critic
from haggler.train.model import Policy, add_adapter, load_weights, lora_layers, optimizer_for
from haggler.train.monitor.callback import Monitor
from haggler.train.rollout import Trajectory
from haggler.train.run import Run, read_run
from haggler.train.trainer import GameTrainer


class GrpoTrainer(GameTrainer):
    """GameTrainer is TRL's GRPOTrainer, playing whole games. These three methods are the rest of the algorithm."""

    def seeds(self, groups: Sequence[int]) -> list[int]:
        """The members of a group meet the same hidden market, so their rewards differ by their moves alone."""
        if self.warming_up:  # no rewards are compared yet, and the critic would only play each market twice
            first = self.args.process_index * len(groups)
            return [derive_seed("warm-up", self.args.seed, group, first + place) for place, group in enumerate(groups)]
        return [derive_seed("train", self.args.seed, group) for group in groups]

    def advantages(self, rows: Sequence[Trajectory], group_advantages: list[float]) -> list[list[float]]:
        """One for each decision of each game. TRL's `group_advantages` compare each game's reward with its group's."""
        if self.run.recipe.advantages_by_state:
            return state_advantages(rows, [sum(turns) for turns in self.turn_rewards()])
        return [[advantage] * len(row.decisions) for row, advantage in zip(rows, group_advantages, strict=True)]

    def option_loss(self, rows: Sequence[Trajectory], option_logprobs: Tensor) -> Tensor:
        """Added to TRL's loss, which sees only the moves played. `option_logprobs` is [decision, option]."""
        recipe = self.run.recipe
        exploration: Tensor = recipe.exploration_weight * losses.log_barrier(rows, option_logprobs).sum()
        if not recipe.uses_grades:
            return exploration
        regret = losses.expected_regret(rows, option_logprobs).sum()
        imitation = losses.imitation(rows, option_logprobs, recipe.teacher_temperature).sum()
        self.log_metric("expected_regret", regret.item() / len(rows))
        # During the warm-up the critic plays, and only the imitation loss is used. The regret would commit a new
        # model to the moves that are safe everywhere, before it can read a state.
        grade_weight = 0.0 if self.warming_up and recipe.imitation_weight else recipe.grade_weight
        graded: Tensor = grade_weight * regret + recipe.imitation_weight * imitation
        return graded + exploration


def make_trainer(run: Run[GrpoRecipe]) -> GrpoTrainer:
    recipe, args = run.recipe, run.args

    # Model and LoRA. A model that is an adapter already goes on training that adapter.
    set_seed(args.seed)
    model = load_weights(run)
    if not isinstance(model, PeftModel):
        layers = lora_layers(model, recipe)
        model = add_adapter(model, LoraConfig(r=recipe.lora_r, lora_alpha=recipe.lora_alpha, **layers))
    policy = Policy(model, run)

    # Environment: a Gymnasium vector environment, with text in and text out.
    counterpart = load_counterpart(run, policy)
    env = make_env(run, args.generation_batch_size // args.world_size, counterpart)
    if recipe.uses_grades:
        env = with_critic(env, run)

    # Rewards: the game's own, from rewards/surplus.py, and any others that the recipe names.
    rewards = reward_parts(recipe.reward_funcs, args.reward_weights)

    # Trainer. The monitor logs, validates, saves and stops the run.
    monitor = Monitor(run, policy, counterpart, rewards)
    trainer = GrpoTrainer(run, policy, env, rewards, monitor)
    trainer.optimizer_cls_and_kwargs = optimizer_for(recipe, args)
    return trainer


def train(argv: Keys) -> Path:
    """Trains to the end, and returns the run's folder."""
    # Settings: Haggler's keys become run.recipe, and TRL's become run.args.
    run = read_run(GrpoRecipe, GRPOConfig, argv)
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
