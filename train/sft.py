"""A supervised warm start: accelerate launch train/sft.py [--config FILE] [--KEY VALUE ...]

The model imitates a critic, or a player's recorded games. The loss falls on the learner's own decisions only.
"""

import sys

from haggler.train.config import check_command_line, launch
from haggler.train.recipe import Keys, SftRecipe

if __name__ == "__main__":
    check_command_line(SftRecipe, sys.argv[1:])  # --help and a typo need not wait for the slow imports

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from peft import LoraConfig, PeftModel
from torch import Tensor
from transformers import Trainer, TrainingArguments, set_seed

from haggler.train import losses
from haggler.train.checks.memory import report_memory
from haggler.train.environment import load_counterpart, make_env, with_critic
from haggler.train.model import Policy, add_adapter, load_weights, lora_layers, optimizer_for
from haggler.train.monitor.callback import Monitor
from haggler.train.rollout import Trajectory
from haggler.train.run import Run, read_run
from haggler.train.scoring import score
from haggler.train.teacher import critics_games, recorded_games, records_to_imitate

Games = Callable[[Sequence[int]], list[Trajectory]]  # by their numbers, counted from the start of the run


class SftTrainer(Trainer):
    def __init__(self, run: Run[SftRecipe], policy: Policy, games: Games, monitor: Monitor) -> None:
        args, self.run, self.policy, self.games, self.monitor = run.args, run, policy, games, monitor
        # An example is only a number, from which its game is played or picked when its turn comes.
        count = args.max_steps * args.per_device_train_batch_size * args.gradient_accumulation_steps * args.world_size
        args.train_sampling_strategy = "sequential"
        super().__init__(
            model=policy.model,
            args=args,
            train_dataset=range(count),
            data_collator=lambda numbers: {"numbers": numbers},
            processing_class=policy.tokens.tokenizer,
        )
        self.model_accepts_loss_kwargs = False  # so that the Trainer averages the loss over accumulated batches

    def compute_loss(self, model: Any, inputs: dict[str, Any], *_: Any, **__: Any) -> Tensor:
        recipe, rows = self.run.recipe, self.games(inputs["numbers"])
        if not recipe.imitates_records and self.state.global_step % self.state.logging_steps == 0:
            self.monitor.keep_samples(rows)
        if not any(row.decisions for row in rows):
            rows = [Trajectory.blank(self.policy.tokens.end_of_turn)]
        scores = score(model, rows, with_form=bool(recipe.form_weight))
        form = recipe.form_weight * scores.form_loss
        if recipe.imitates_records or scores.option_logprobs is None:
            return form - scores.logprobs.mean()
        # Soft targets: most best moves are "ask list" and many tie, so the one best move is a weak label.
        return form + losses.imitation(rows, scores.option_logprobs, recipe.teacher_temperature).mean()


def make_trainer(run: Run[SftRecipe]) -> SftTrainer:
    recipe, args = run.recipe, run.args
    records = records_to_imitate(run) if recipe.imitates_records else []

    # Model and LoRA. A model that is an adapter already goes on training that adapter.
    set_seed(args.seed)
    model = load_weights(run)
    if not isinstance(model, PeftModel):
        layers = lora_layers(model, recipe)
        model = add_adapter(model, LoraConfig(r=recipe.lora_r, lora_alpha=recipe.lora_alpha, **layers))
    policy = Policy(model, run)

    # Games to imitate: the recorded ones, or new ones that the critic plays in the environment.
    counterpart = load_counterpart(run, policy)
    if records:
        games = partial(recorded_games, run, policy, records)
    else:
        env = with_critic(make_env(run, args.per_device_train_batch_size, counterpart), run)
        games = partial(critics_games, run, policy, env)

    # Trainer. The monitor logs, validates, saves and stops the run.
    trainer = SftTrainer(run, policy, games, Monitor(run, policy, counterpart, imitated=records))
    trainer.optimizer_cls_and_kwargs = optimizer_for(recipe, args)
    return trainer


def train(argv: Keys) -> Path:
    """Trains to the end, and returns the run's folder."""
    # Settings: Haggler's keys become run.recipe, and transformers' become run.args.
    run = read_run(SftRecipe, TrainingArguments, argv)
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
