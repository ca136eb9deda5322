"""A supervised warm start: accelerate launch train/sft.py [--config FILE] [--KEY VALUE ...]"""

import sys
from collections.abc import Sequence

from haggler.train.launch import launch
from haggler.train.recipe import SftRecipe


def train(argv: Sequence[str]) -> None:
    from transformers import TrainingArguments

    from haggler.train.run import prepare_run
    from haggler.train.sft_trainer import SftTrainer

    trainer = SftTrainer(prepare_run(SftRecipe, TrainingArguments, argv))
    trainer.monitor.train(trainer)


def main(argv: Sequence[str]) -> None:
    launch(train, SftRecipe, argv)


if __name__ == "__main__":
    main(sys.argv[1:])
