"""Multi-turn PPO with LoRA: accelerate launch train/ppo.py [--config FILE] [--KEY VALUE ...]"""

import sys
from collections.abc import Sequence

from haggler.train.launch import launch
from haggler.train.recipe import PpoRecipe


def train(argv: Sequence[str]) -> None:
    from trl import GRPOConfig

    from haggler.train.ppo_trainer import PpoTrainer
    from haggler.train.run import prepare_run

    trainer = PpoTrainer(prepare_run(PpoRecipe, GRPOConfig, argv))
    trainer.monitor.train(trainer)


def main(argv: Sequence[str]) -> None:
    launch(train, PpoRecipe, argv)


if __name__ == "__main__":
    main(sys.argv[1:])
