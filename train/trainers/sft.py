"""The warm start: imitates the solver, or a player's recorded games, at the seller's decisions only."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from torch import Tensor
from transformers import Trainer

from haggler.configs.errors import InputError
from haggler.envs.catalog.products import can_split, split_of
from haggler.envs.engine.games import dialect_of
from haggler.envs.market.record import Episode, read_episodes
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import derive_seed
from haggler.train.prepare.recipe import SftRecipe
from haggler.train.prepare.run import Run
from haggler.train.tracking.monitor import Monitor
from haggler.train.trainers.rollout import Row, roll_out
from haggler.train.trainers.scoring import score
from haggler.train.trainers.teacher import SolverTeacher, imitation_losses, recorded_row


class SftTrainer(Trainer):
    def __init__(self, run: Run[SftRecipe]) -> None:
        args, self.run = run.args, run
        self.recorded = [] if run.recipe.teacher == "solver" else _episodes_to_imitate(run)
        self.env = run.environment(args.per_device_train_batch_size, graded=not self.recorded)
        self.monitor = Monitor(run, imitated=self.recorded)
        # An example is only a number, from which its game is played or picked when its turn comes.
        games = args.max_steps * args.per_device_train_batch_size * args.gradient_accumulation_steps * args.world_size
        args.train_sampling_strategy = "sequential"
        super().__init__(
            model=run.model,
            args=args,
            train_dataset=range(games),
            data_collator=lambda numbers: {"numbers": numbers},
            processing_class=run.tokens.tokenizer,
        )
        self.model_accepts_loss_kwargs = False  # so that the Trainer averages the loss over accumulated batches

    def compute_loss(self, model: Any, inputs: dict[str, Any], *_: Any, **__: Any) -> Tensor:
        rows = self._rows(inputs["numbers"])
        if not self.recorded and self.state.global_step % self.state.logging_steps == 0:
            self.monitor.keep_samples(rows)
        if not any(row.decisions for row in rows):
            rows = [Row.blank(self.run.tokens.end_of_turn)]
        scores = score(model, rows)
        logprobs = scores.option_logprobs
        if self.recorded or logprobs is None:
            return -scores.logprobs.mean()
        # Soft targets: most best moves are "ask list" and many tie, so the one best move is a weak label.
        return imitation_losses(rows, logprobs, self.run.recipe.teacher_temperature).mean()

    def _rows(self, numbers: Sequence[int]) -> list[Row]:
        run, restrict = self.run, self.run.recipe.restrict_moves
        if self.recorded:
            dialect = dialect_of(run.market)
            return [recorded_row(self.recorded[n % len(self.recorded)], dialect, run.tokens, restrict) for n in numbers]
        seeds = [derive_seed("warm start", self.args.seed, number) for number in numbers]
        teacher = SolverTeacher(run.tokens, run.recipe.teacher_temperature)
        return roll_out(
            self.env, seeds, run.tokens, teacher, restrict, derive_seed("teacher", *seeds), run.product_seeds(numbers)
        )


def _episodes_to_imitate(run: Run[SftRecipe]) -> list[Episode]:
    path, wanted = Path(run.recipe.teacher), run.recipe.teacher_player
    if not isinstance(run.market, Market):
        raise InputError(f"teacher: in {run.market.name} it is a script, which the market file's `teacher` names")
    episodes = list(read_episodes(path))
    players = sorted({episode.player for episode in episodes})
    if (wanted not in players) if wanted else len(players) > 1:
        raise InputError(f"{path}: choose --teacher_player from those in the file: {', '.join(players)}")
    theirs = [episode for episode in episodes if wanted in (None, episode.player)]
    sound = [episode for episode in theirs if episode.exchanges and episode.reward is not None and not episode.violated]
    # Games on this catalogue's held-out or validation products would leak into the scores measured on them.
    reserved = {p.sku for p in run.catalog if split_of(p.sku) != "train"} if can_split(run.catalog) else set()
    usable = [e for e in sound if e.product.sku not in reserved and not run.recipe.holds_out(e.product.category)]
    counts = (
        f"{len(theirs) - len(sound)} are void or violations, "
        f"{len(sound) - len(usable)} are on held-out or validation products"
    )
    if not usable:
        raise InputError(f"{path}: no games to imitate: {counts}. Record some with haggler eval --split train")
    print(f"Imitating {len(usable)} of {len(theirs)} games; {counts}.")
    random.Random(run.args.seed).shuffle(usable)
    return usable
