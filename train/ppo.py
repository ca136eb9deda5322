"""Multi-turn PPO with LoRA: accelerate launch train/ppo.py [--config FILE] [--KEY VALUE ...]"""

import sys
from collections.abc import Sequence
from pathlib import Path

from haggler.train.prepare.launch import launch
from haggler.train.prepare.recipe import Keys, PpoRecipe


def train(argv: Keys) -> Path:
    """Trains to the end, and returns the run's folder."""
    from trl import GRPOConfig

    from haggler.train.prepare.run import prepare_run
    from haggler.train.trainers.ppo import PpoTrainer

    run = prepare_run(PpoRecipe, GRPOConfig, argv)
    with run.claimed():
        trainer = PpoTrainer(run)
        trainer.monitor.train(trainer)
    return run.folder


def main(argv: Sequence[str]) -> None:
    launch(train, PpoRecipe, argv)


if __name__ == "__main__":
    main(sys.argv[1:])
