"""The command line that the trainers share."""

import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import psutil

from haggler.agents.api.spending import Stopped
from haggler.configs.errors import InputError, plain_errors
from haggler.configs.files import locate
from haggler.train.prepare.recipe import GameRecipe

RELAY_SECONDS = 3


def launch(train: Callable[[Sequence[str]], object], recipe_class: type[GameRecipe], argv: Sequence[str]) -> None:
    if {"-h", "--help"} & set(argv):
        print(_usage(recipe_class))
        return
    try:
        with plain_errors():
            _train_until_stopped(train, argv)
    except SystemExit as stop:
        if stop.code == 2:
            _stop_launcher()
        raise


def _train_until_stopped(train: Callable[[Sequence[str]], object], argv: Sequence[str]) -> None:
    try:
        train(argv)
    except Stopped as reason:
        raise InputError(f"buyer_models: {reason}; --resume_from_checkpoint goes on from the last save") from None


def _stop_launcher() -> None:
    """`accelerate launch` buries a failed script's one-line message under its own traceback, unless stopped first."""
    parent = psutil.Process().parent()
    words = [Path(word).name for word in parent.cmdline()] if parent else []
    alone = "LOCAL_RANK" not in os.environ
    if parent and alone and any(words[start : start + 2] == ["accelerate", "launch"] for start in (0, 1)):
        sys.stderr.flush()
        # It relays our stderr, and a signal between its read and its write would drop the message.
        deadline = time.monotonic() + RELAY_SECONDS
        while parent.status() != psutil.STATUS_SLEEPING and time.monotonic() < deadline:
            time.sleep(0.01)
        parent.send_signal(signal.SIGTERM)


def _usage(recipe_class: type[GameRecipe]) -> str:
    name = recipe_class.trainer
    theirs = {"sft": "one of transformers' TrainingArguments, or ", "qnet": ""}.get(
        name, "one of TRL's GRPOConfig, or "
    )
    keys = [f"  --{key:24}{field.description} [{field.default}]" for key, field in recipe_class.model_fields.items()]
    return "\n".join(
        [
            f"usage: accelerate launch train/{name}.py [--config FILE] [--KEY VALUE ...]",
            f"       haggler train {name} [--config FILE] [--KEY VALUE ...]",
            f"\nA key is {theirs}one of these:\n",
            *keys,
            "\nA --config file, and then flags, change the default recipe:\n",
            locate("recipes", name).read_text(),
        ]
    )
