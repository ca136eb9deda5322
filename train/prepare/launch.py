"""The command line that the trainers share."""

import re
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

from haggler.agents.api.spending import Stopped
from haggler.configs.errors import InputError, plain_errors
from haggler.configs.files import locate
from haggler.envs.engine.mix import load_mix
from haggler.train.prepare.recipe import GameRecipe, Recipe
from haggler.train.prepare.settings import layered_settings, parse_flags

CONFIG_SOURCES = {"trl": ("trainer/grpo_config.py", "trainer/base_config.py"), "transformers": ("training_args.py",)}


def launch(train: Callable[[Sequence[str]], object], recipe_class: type[GameRecipe], argv: Sequence[str]) -> None:
    if {"-h", "--help"} & set(argv):
        print(_usage(recipe_class))
        return
    with plain_errors():
        if issubclass(recipe_class, Recipe):
            _refuse_mistyping(recipe_class, argv)
        try:
            train(argv)
        except Stopped as reason:
            raise InputError(f"buyer_models: {reason}; --resume_from_checkpoint goes on from the last save") from None


def library_keys() -> set[str]:
    """The fields of TRL's and transformers' configs, read from their source, since they are slow to import."""
    sources = (
        Path(spec.origin).parent.joinpath(name).read_text(encoding="utf-8")
        for package, names in CONFIG_SOURCES.items()
        if (spec := find_spec(package)) and spec.origin
        for name in names
    )
    return {key for source in sources for key in re.findall(r"^    (\w+): ", source, re.MULTILINE)}


def _refuse_mistyping(recipe_class: type[Recipe], argv: Sequence[str]) -> None:
    """The checks that need no slow import. The trainer makes them again, with the rest."""
    settings = layered_settings([recipe_class.trainer], parse_flags(argv))
    settings.check_keys({*recipe_class.model_fields, *library_keys()})
    load_mix(settings.only(recipe_class).market)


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
