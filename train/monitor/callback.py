"""The trainer's callback: when to log, validate, save and stop, by the steps, the time limit and Ctrl-C."""

import os
import signal
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from transformers import PrinterCallback, Trainer, TrainerCallback

from haggler.agents.manifest import (
    OWN_REWARD_ALONE,
    Manifest,
    Stage,
    checkpoint_folder,
    read_manifest,
    whole_checkpoints,
)
from haggler.configs.errors import InputError
from haggler.configs.saving import save_text
from haggler.envs.engine.core import Player
from haggler.envs.engine.game import Record
from haggler.rewards.weighting import RewardPart
from haggler.train.model import Policy, allowing_shards, lora_shape
from haggler.train.monitor.collapse import CollapseWatch, game_metrics
from haggler.train.monitor.display import Display
from haggler.train.monitor.provenance import exposures_of, teaching_of
from haggler.train.monitor.validation import best_checkpoint, validate
from haggler.train.publish import model_card
from haggler.train.rollout import Trajectory
from haggler.train.run import (
    Run,
    append_metrics,
    append_samples,
    copy_adapter,
    in_wandb,
    logs_to_wandb,
    prune,
    start_folder,
    write_config,
)

SAMPLES_PER_BATCH = 2
SHOWN = {
    "loss": "loss",
    "form_loss": "form",
    "games/reward": "reward",
    "games/deal_rate": "deals",
    "games/violation_rate": "violations",
    "games/entropy": "entropy",
    "games/void_rate": "void",
    "sampling/sampling_logp_difference/mean": "vLLM gap",
    "eval_graded_share": "graded share",
    "eval_reward": "reward",
    "eval_deal_rate": "deals",
    "eval_violation_rate": "violations",
}


class Monitor(TrainerCallback):
    """Logs, validates, saves and stops a run.

    A batch of games serves `steps_per_batch` steps and is not saved, so a run only ever stops between batches.
    """

    def __init__(
        self,
        run: Run[Any],
        policy: Policy,
        counterpart: Player | None,
        rewards: Sequence[RewardPart] = (),
        imitated: Sequence[Record] = (),
        also_save: Callable[[Path], None] | None = None,
    ) -> None:
        """`also_save` adds a trainer's own files to a checkpoint, before that counts as whole."""
        self.run, self.recipe, self.policy, self.counterpart = run, run.recipe, policy, counterpart
        self._also_save, self._keys = also_save, run.keys | lora_shape(policy.model)
        resumed = read_manifest(run.resume_from) if run.resume_from else None
        fresh = Stage(
            trainer=run.recipe.trainer,
            catalog=Path(run.recipe.catalog).name,
            trained_on=exposures_of(run, imitated),
            seed=run.args.seed,
            steps=0,
            minutes=0,
            curve=[],
            rewards={part.name: part.weight for part in rewards} or OWN_REWARD_ALONE,
            teaching=teaching_of(run, self._keys["keep_layers"]),
        )
        self.stage = resumed.stages[-1] if resumed else fresh
        self.stage.trained_on += [seen for seen in fresh.trained_on if seen not in self.stage.trained_on]
        self.stage.max_steps = run.args.max_steps
        self._metrics: dict[str, list[float]] = defaultdict(list)
        self._watch = CollapseWatch()
        self._interrupted = False
        self._step_began = 0.0
        self._display = Display(shown=run.args.should_save)

    @contextmanager
    def watching(self, trainer: Any) -> Iterator[None]:
        """Goes around `trainer.train()`. After Ctrl-C the trainer saves, and then this raises KeyboardInterrupt."""
        self.trainer = trainer
        trainer.remove_callback(PrinterCallback)
        trainer.add_callback(self)
        # Only the main thread may handle signals.
        signals = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        handlers = {number: signal.signal(number, self._on_signal) for number in signals}
        try:
            with in_wandb(self.run.args, bool(self.run.resume_from)), self._display, allowing_shards():
                yield
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
        if not self.finished:
            self._say(f"Saved step {self.stage.steps}. Add --resume_from_checkpoint to go on.")
            raise KeyboardInterrupt

    def export_adapter(self) -> None:
        """Makes the run's `adapter/` from its last checkpoint, or from its best."""
        if not self.run.args.should_save:
            return
        folder, saved = self.run.folder, whole_checkpoints(self.run.folder)
        source, best = saved[-1] if saved else self.run.resume_from, best_checkpoint(folder, self.stage)
        if best and self.recipe.load_best_model_at_end:
            source = best
        manifest = source and read_manifest(source)
        assert source and manifest, "a finished run has a whole checkpoint"
        copy_adapter(source, folder / "adapter", self.policy.tokens.tokenizer, manifest)
        self._write_card(folder, manifest, folder / "adapter")
        if self.stage.cut_short:
            self._say(f"max_minutes ended the run after {self.stage.steps_run} steps.")
        self._say(f"Adapter: {folder / 'adapter'}, from {source.name}.")
        if best:
            self._say(f"Best in validation: {best.name}.")

    @property
    def finished(self) -> bool:
        return self.progress >= 1

    @property
    def progress(self) -> float:
        """How much of the run is done, by its steps or its time limit, whichever is further on."""
        by_time = self.stage.minutes / self.recipe.max_minutes if self.recipe.max_minutes else 0.0
        return float(max(self.stage.steps / self.run.args.max_steps, by_time))

    def observe(self, rows: Sequence[Trajectory]) -> None:
        """Takes note of a batch of the model's own games."""
        metrics = game_metrics(rows)
        for name, value in metrics.items():
            self.note(f"games/{name}", value)
        if self.recipe.self_play:  # where one side's violation voids the other's game, so that this is no sign
            del metrics["void_rate"]
        for warning in self._watch.warnings(metrics):
            self._say(f"warning: training may have collapsed: {warning}")
        self.keep_samples(rows)

    def keep_samples(self, rows: Sequence[Trajectory]) -> None:
        if self.run.args.should_save:
            records = [row.record for row in rows[:SAMPLES_PER_BATCH] if row.record]
            append_samples(self.run.folder, records, self.stage.steps)

    def note(self, name: str, value: float) -> None:
        self._metrics[name].append(value)

    def take_metrics(self) -> dict[str, float]:
        """The means since the last call."""
        metrics, self._metrics = self._metrics, defaultdict(list)
        return {name: fmean(values) for name, values in metrics.items()}

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if args.should_save:
            start_folder(self.run.folder, self._keys, state.log_history, state.global_step)
        if logs_to_wandb(args):
            import wandb

            # After transformers' own callback, whose `save_steps` and the like are not the ones in force.
            wandb.config.update(self._keys, allow_val_change=True)  # type: ignore[no-untyped-call]
        self._say(f"Taught by: {self.stage.taught_by}")
        self._say(
            f"Training from step {state.global_step} to {args.max_steps} on {args.device}, into {self.run.folder}"
        )
        if not state.global_step:
            self._validate()

    def on_step_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._step_began = time.monotonic()

    def on_pre_optimizer_step(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        """A run that will hit max_minutes still ends gently. One that is on pace never meets this cap."""
        if self.recipe.max_minutes:
            left = max(0.0, 1 - self.stage.minutes / self.recipe.max_minutes)
            for group in self.trainer.optimizer.param_groups:
                group["lr"] = min(group["lr"], group["initial_lr"] * 2 * left)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # Every process must decide alike, so they share one clock and one interrupt.
        local = torch.tensor([[time.monotonic() - self._step_began, self._interrupted]], device=args.device)
        seconds, interrupted = self.trainer.accelerator.gather(local).amax(0).tolist()
        self.stage.steps, self.stage.minutes = state.global_step, self.stage.minutes + seconds / 60
        self._display.advance(f"step {state.global_step}", self.progress, self.stage.minutes)
        if state.global_step % self.run.steps_per_batch and state.global_step < args.max_steps:
            return
        weights = [weight for weight in self.policy.model.parameters() if weight.requires_grad]
        if not torch.nn.utils.get_total_norm(weights).isfinite():
            raise InputError(f"training diverged by step {state.global_step}, which is not saved; lower learning_rate")
        validated = (self.finished or self._due(self.recipe.eval_steps)) and self._validate()
        control.should_training_stop = self.finished or bool(interrupted)
        control.should_log = (
            control.should_training_stop or state.global_step % state.logging_steps < self.run.steps_per_batch
        )
        on_schedule = self.recipe.save_strategy == "steps" and self._due(self.recipe.save_steps)
        control.should_save = control.should_training_stop or validated or on_schedule

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, Any], **_: Any) -> None:
        state.log_history[-1]["minutes"] = self.stage.minutes
        if args.should_save:
            append_metrics(self.run.folder, state.log_history[-1:])
        if shown := {label: logs[key] for key, label in SHOWN.items() if logs.get(key) is not None}:
            when = f"step {state.global_step}/{args.max_steps}  {self.stage.minutes:.1f} min"
            self._display.log(when, shown, is_validation="eval_reward" in logs)

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.trainer.accelerator.wait_for_everyone()
        if args.should_save:
            checkpoint = checkpoint_folder(self.run.folder, state.global_step)
            if self._also_save:
                self._also_save(checkpoint)
            write_config(checkpoint, self._keys)
            self._write_card(checkpoint, self._manifest())
            self._manifest().save(checkpoint)
            if self.recipe.save_total_limit:
                prune(self.run.folder, self.recipe.save_total_limit, best_checkpoint(self.run.folder, self.stage))

    def _validate(self) -> bool:
        if self.recipe.eval_strategy == "no" or not self.recipe.eval_episodes:
            return False
        scores = validate(self.run, self.policy, self.counterpart)
        self.stage.curve.append({"step": self.stage.steps, "minutes": self.stage.minutes, **scores})
        # A trainer's own `log` would add the training figures that it has gathered to this line.
        Trainer.log(self.trainer, {f"eval_{name}": score for name, score in scores.items() if score is not None})
        by_part = {name.removesuffix("/reward"): score for name, score in scores.items() if name.endswith("/reward")}
        if shown := [f"{part} {reward:z.3f}" for part, reward in by_part.items() if reward is not None]:
            self._say(f"  reward by part: {', '.join(shown)}")
        return True

    def _write_card(self, folder: Path, manifest: Manifest, adapter: Path | None = None) -> None:
        base = self.policy.model.peft_config["default"].base_model_name_or_path
        save_text(folder / "README.md", model_card(str(adapter or folder), base, manifest, [], published=False))

    def _manifest(self) -> Manifest:
        return Manifest(
            market=self.run.market,
            restrict_moves=self.recipe.restrict_moves,
            max_completion_length=self.run.max_reply_tokens,
            stages=[*self.run.earlier_stages, self.stage],
            guided=self.recipe.guides and not self.run.market.dialect_for().grammar(self.run.market),
            empty_tags=self.recipe.empty_tags,
        )

    def _due(self, every: int) -> bool:
        return self.stage.steps % every < self.run.steps_per_batch

    def _on_signal(self, number: int, frame: Any) -> None:
        if self._interrupted and number == signal.SIGINT:
            raise KeyboardInterrupt
        if not self._interrupted:
            # Not print, which a signal may have interrupted and which cannot be entered twice.
            os.write(2, b"\nSaving after this batch of games. --resume_from_checkpoint goes on from the last save.\n")
        self._interrupted = True

    def _say(self, message: str) -> None:
        self._display.say(message)
