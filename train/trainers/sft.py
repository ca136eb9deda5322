"""The warm start: imitates the solver or a script, or a player's recorded games, at the learner's decisions only."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor
from transformers import Trainer

from haggler.envs.engine.seeds import derive_seed
from haggler.train.prepare.recipe import SftRecipe
from haggler.train.prepare.run import Run
from haggler.train.prepare.sharding import in_lockstep
from haggler.train.tracking.monitor import Monitor
from haggler.train.trainers.imitation import records_to_imitate
from haggler.train.trainers.rollout import Trajectory, roll_out
from haggler.train.trainers.scoring import score
from haggler.train.trainers.teacher import SolverTeacher, imitation_losses, recorded_trajectory


class SftTrainer(Trainer):
    def __init__(self, run: Run[SftRecipe]) -> None:
        args, self.run = run.args, run
        self.recorded = [] if run.recipe.teacher == "solver" else records_to_imitate(run)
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
            rows = [Trajectory.blank(self.run.tokens.end_of_turn)]
        scores = score(model, rows)
        logprobs = scores.option_logprobs
        if self.recorded or logprobs is None:
            return -scores.logprobs.mean()
        # Soft targets: most best moves are "ask list" and many tie, so the one best move is a weak label.
        return imitation_losses(rows, logprobs, self.run.recipe.teacher_temperature).mean()

    def _rows(self, numbers: Sequence[int]) -> list[Trajectory]:
        run, restrict = self.run, self.run.recipe.restrict_moves
        if self.recorded:
            dialect = run.market.dialect_for()
            return [
                recorded_trajectory(self.recorded[n % len(self.recorded)], dialect, run.tokens, restrict)
                for n in numbers
            ]
        seeds = [derive_seed("warm start", self.args.seed, number) for number in numbers]
        teacher = SolverTeacher(run.tokens, run.recipe.teacher_temperature)
        luck, products = derive_seed("teacher", *seeds), run.product_seeds(numbers)
        with in_lockstep(run.model):  # it may be the buyers' model too
            return roll_out(self.env, seeds, run.tokens, teacher, restrict, luck, products)
