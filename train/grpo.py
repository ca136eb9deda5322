"""GRPO with LoRA on whole games: accelerate launch train/grpo.py [--config FILE] [--KEY VALUE ...]"""

import sys
from collections.abc import Sequence
from pathlib import Path

from haggler.train.prepare.launch import launch
from haggler.train.prepare.recipe import GrpoRecipe, Keys


def train(argv: Keys) -> Path:
    """Trains to the end, and returns the run's folder."""
    # Imported late, so that --help answers at once and Ctrl-C during these slow imports is quiet.
    from trl import GRPOConfig

    from haggler.train.prepare.run import prepare_run
    from haggler.train.trainers.grpo import GameTrainer

    run = prepare_run(GrpoRecipe, GRPOConfig, argv)
    with run.claimed():
        trainer = GameTrainer(run)
        trainer.monitor.train(trainer)
    return run.folder


def main(argv: Sequence[str]) -> None:
    launch(train, GrpoRecipe, argv)


if __name__ == "__main__":
    main(sys.argv[1:])
