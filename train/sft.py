"""A supervised warm start: accelerate launch train/sft.py [--config FILE] [--KEY VALUE ...]"""

import sys
from collections.abc import Sequence
from pathlib import Path

from haggler.train.prepare.launch import launch
from haggler.train.prepare.recipe import Keys, SftRecipe


def train(argv: Keys) -> Path:
    """Trains to the end, and returns the run's folder."""
    from transformers import TrainingArguments

    from haggler.train.prepare.run import prepare_run
    from haggler.train.trainers.sft import SftTrainer

    run = prepare_run(SftRecipe, TrainingArguments, argv)
    with run.claimed():
        trainer = SftTrainer(run)
        trainer.monitor.train(trainer)
    return run.folder


def main(argv: Sequence[str]) -> None:
    launch(train, SftRecipe, argv)


if __name__ == "__main__":
    main(sys.argv[1:])
