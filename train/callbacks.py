"""Watches a run from the outside: progress, validation, checkpoints, the time limit and Ctrl-C."""

import math
import os
import signal
import sys
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from accelerate.utils import gather_object
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from transformers import PrinterCallback, Trainer, TrainerCallback

from haggler.agents.local.player import LocalModel
from haggler.agents.manifest import (
    FORM,
    OWN_REWARD_ALONE,
    Exposure,
    Lesson,
    Manifest,
    Stage,
    Teaching,
    checkpoint_folder,
    read_manifest,
    whole_checkpoints,
)
from haggler.agents.qnet.network import read_network_manifest
from haggler.agents.roster import Entrant
from haggler.configs.errors import InputError, printable
from haggler.configs.saving import save_text
from haggler.envs.adapters.seat import SELF
from haggler.envs.catalog.products import Product, products_in
from haggler.envs.engine.core import Player, Scenario
from haggler.envs.engine.game import Record
from haggler.envs.engine.mix import Mix
from haggler.envs.engine.seeds import derive_seed
from haggler.eval.playing import draw_games, play_games
from haggler.eval.stats.tally import scores
from haggler.rewards.weighting import RewardPart
from haggler.train.model import Policy, allowing_shards, lora_shape
from haggler.train.publish import model_card
from haggler.train.recipe import SftRecipe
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
BY_PART = ("reward", "deal_rate", "violation_rate")  # validation gives these for each part of a mix too
LIVE = ("reward", "violations")  # shown in a terminal's one line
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
PATIENCE = 10  # batches of games in a row for which a sign of collapse must last before it raises a warning
SIGNS: dict[str, tuple[Callable[[float], bool], str]] = {
    "zero_variance_groups": (lambda share: share > 0.95, "nearly every group ties, so outcomes give no gradient"),
    "entropy": (lambda entropy: entropy < 0.02, "the model has stopped exploring"),
    "violation_rate": (lambda rate: rate > 0.5, "most games end in a violation"),
    "deal_rate": (lambda rate: rate < 0.05, "the model hardly ever closes a deal"),
    "void_rate": (
        lambda rate: rate > 0.5,
        "most games are void: a context is too short, or the buyers' model keeps failing",
    ),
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
            trained_on=_exposures(run, imitated),
            seed=run.args.seed,
            steps=0,
            minutes=0,
            curve=[],
            rewards={part.name: part.weight for part in rewards} or OWN_REWARD_ALONE,
            teaching=_teaching(run, self._keys["keep_layers"]),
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


class Display:
    """At a terminal, one live line with the time left. In a log, a line at each logging step."""

    def __init__(self, shown: bool) -> None:
        # `accelerate launch` passes stderr through a pipe, which leaves only stdout to be the terminal.
        stderr = sys.stderr.isatty() or not sys.stdout.isatty()
        self._console = Console(stderr=stderr, quiet=not shown, markup=False, highlight=False, emoji=False)
        self._live = shown and self._console.is_terminal
        columns = "{task.description}", BarColumn(None), TextColumn("{task.fields[left]}  {task.fields[figures]}")
        self._progress = Progress(
            *columns, console=self._console, transient=True, refresh_per_second=2, disable=not self._live
        )
        self._task = self._progress.add_task("starting", total=1, left="", figures="")
        self._left = ""

    def __enter__(self) -> None:
        self._progress.start()

    def __exit__(self, *_: object) -> None:
        self._progress.stop()

    def advance(self, step: str, done: float, minutes: float) -> None:
        """`done` is the share of the run that these minutes have covered."""
        self._left = f"{minutes * max(0, 1 / done - 1):.1f} min left"
        self._progress.update(self._task, description=step, completed=done, left=self._left)

    def log(self, when: str, figures: Mapping[str, float], is_validation: bool) -> None:
        words = {label: f"{label} {value:z.3f}" for label, value in figures.items()}
        if is_validation:
            self.say(f"{when}  validation: {'  '.join(words.values())}")
        elif self._live:
            latest = [words[label] for label in LIVE if label in words] or words.values()
            self._progress.update(self._task, figures="  ".join(latest))
        else:
            self.say(f"{when}  {'  '.join(words.values())}  {self._left}")

    def say(self, message: str) -> None:
        self._console.print(printable(message), soft_wrap=not self._live)


def game_metrics(rows: Sequence[Trajectory]) -> dict[str, float]:
    records = [row.record for row in rows if row.record]
    metrics = {name: estimate.value for name, estimate in scores(records).items() if estimate.value is not None}
    metrics["void_rate"] = fmean(row.failed for row in rows)
    metrics["entropy"] = fmean([decision.entropy for row in rows for decision in row.decisions] or [0.0])
    metrics["texts_cut_rate"] = sum(row.cut_short for row in rows) / max(1, sum(len(row.replies) for row in rows))
    groups = defaultdict(list)
    for record in records:
        groups[record.seed, record.seat].append(record.reward)
    if ties := [len(set(rewards)) == 1 for rewards in groups.values() if len(rewards) > 1]:
        metrics["zero_variance_groups"] = fmean(ties)
    return metrics


class CollapseWatch:
    def __init__(self) -> None:
        self._recent: dict[str, deque[bool]] = {name: deque(maxlen=PATIENCE) for name in SIGNS}

    def warnings(self, figures: dict[str, float]) -> list[str]:
        """The warnings that this batch raises. A sign is reported once, and again only after it has cleared."""
        warnings = []
        for name, (is_bad, meaning) in SIGNS.items():
            recent = self._recent[name]
            reported = sum(recent) == PATIENCE
            recent.append(name in figures and is_bad(figures[name]))
            if sum(recent) == PATIENCE and not reported:
                warnings.append(f"{meaning} ({name} is {figures[name]:.2f}, and has been bad for {PATIENCE} batches)")
        return warnings


def validate(run: Run[Any], policy: Policy, counterpart: Player | None) -> dict[str, float | None]:
    """Greedy play on products that are neither trained on nor held out. Every run meets the same games."""
    products, recipe, args = products_in(run.catalog, "validation"), run.recipe, run.args
    games = _validation_games(run.mix, products, recipe.eval_episodes)[args.process_index :: args.world_size]
    if policy.vllm:
        policy.vllm.sync()  # TRL syncs before rollouts only
    policy.model.eval()
    with policy.sampler(temperature=0.0) as sampler:
        decoding: dict[str, Any] = {
            "restrict": recipe.restrict_moves,
            "guided": recipe.guides,
            "empty_tags": recipe.empty_tags,
        }
        player = LocalModel(None, policy.tokens, run.market.dialect, make_sampler=lambda *_: sampler, **decoding)
        # A solve for each drawn market would take longer than the games.
        records = list(play_games("validation", Entrant(player), games, counterpart, grade=not run.mix.varies))
    policy.model.train()
    records = gather_object(records)
    found = {name: estimate.value for name, estimate in scores(records).items()}
    if len(run.mix.parts) > 1:
        for market in run.mix.markets:
            theirs = scores(record for record in records if record.market.name == market.name)
            found |= {f"{market.name}/{name}": theirs[name].value for name in BY_PART if name in theirs}
    return found


def _validation_games(mix: Mix, products: Sequence[Product], count: int) -> Sequence[Scenario]:
    """Every part of a mix gets an equal number, whatever its weight."""
    if not mix.varies:
        return draw_games(mix.markets[0], products, "validation", count, seed=0)
    seeds = [derive_seed("validation", 0, index) for index in range(math.ceil(count / len(mix.parts)))]
    return [Mix((part,)).draw_scenario(products, seed) for part in mix.parts for seed in seeds]


def best_checkpoint(folder: Path, stage: Stage) -> Path | None:
    """The checkpoint that validated best: by graded share, or by reward where there is no solver."""
    saved = whole_checkpoints(folder)
    scored = {}
    for point in stage.curve:
        checkpoint = checkpoint_folder(folder, int(point["step"] or 0))
        score = point["reward"] if point["graded_share"] is None else point["graded_share"]
        if checkpoint in saved and score is not None:
            scored[checkpoint] = score
    return max(scored, key=scored.__getitem__, default=None)


def _exposures(run: Run[Any], imitated: Sequence[Record]) -> list[Exposure]:
    """All that the run shows the model, so that an evaluation knows what it may call held out."""
    products = list(products_in(run.catalog, "train"))
    against = SELF if run.recipe.self_play else ""
    stock = {} if run.mix.varies else {run.market: products.copy()}
    for record in imitated:
        stock.setdefault(record.market, [] if record.products else products).extend(record.products)
    seen = [Exposure.to(part, products, against) for part in run.mix.parts if run.mix.varies]
    seen += [Exposure.to(market, theirs, against) for market, theirs in stock.items()]
    if run.recipe.critic != "solver" and not imitated:  # what a critic has met, it passes on
        seen += [theirs for theirs in read_network_manifest(run.critic_folder).stage.trained_on if theirs not in seen]
    return seen


def _teaching(run: Run[Any], keep_layers: int | None) -> Teaching:
    """What teaches the model, as its log, manifest, report and card state it."""
    recipe, args = run.recipe, run.args
    if isinstance(recipe, SftRecipe):
        lessons = [Lesson(source="recorded games" if recipe.imitates_records else _critic_name(run), loss="imitation")]
    else:
        critic = _critic_name(run)
        lessons = [
            Lesson(source="outcomes", loss=f"{recipe.trainer.upper()} with the {args.loss_type} loss"),
            Lesson(source=critic, loss="expected regret", weight=recipe.grade_weight),
            Lesson(source=critic, loss="imitation", weight=recipe.imitation_weight),
            Lesson(source="exploration", loss="a log barrier", weight=recipe.exploration_weight),
        ]
    if recipe.restrict_moves:
        lessons.append(Lesson(source=FORM, loss="over the whole vocabulary", weight=recipe.form_weight))
    return Teaching(
        lessons=[lesson for lesson in lessons if lesson.weight],
        optimizer=recipe.optimizer or args.optim.value,
        learning_rate=args.learning_rate,
        warm_start_share=getattr(recipe, "warm_start_share", 0.0),
        keep_layers=keep_layers,
    )


def _critic_name(run: Run[Any]) -> str:
    if run.recipe.critic == "solver":
        return "the solver" if run.has_solver else f"the script {run.market.sound_script}"
    stage = read_network_manifest(run.critic_folder).stage
    return f"a learned critic that took {stage.steps_run} steps" if stage.cut_short else "a learned critic"
