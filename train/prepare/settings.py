"""Gathers a run's keys from recipes and flags, and checks each before any work starts."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError

from haggler.configs.errors import InputError, suggest
from haggler.configs.files import ConfigSource, load_config, parse_yaml
from haggler.train.prepare.recipe import GameRecipe, Recipe

AnyRecipe = TypeVar("AnyRecipe", bound=Recipe)
AnyGameRecipe = TypeVar("AnyGameRecipe", bound=GameRecipe)

REPEATABLE = ("market", "column", "reward_funcs", "reward_weights")
_BIASED = "the trainer could not score the distribution that was sampled"
_OWN_ROLLOUTS = "games are played by Haggler's own sampler"
# Keys that TRL takes but that would bias the gradient or do nothing here: the one value allowed, and why.
REFUSED: dict[str, tuple[Any, str]] = {
    "top_p": (1.0, _BIASED),
    "top_k": (0, _BIASED),
    "min_p": (None, _BIASED),
    "repetition_penalty": (1.0, _BIASED),
    "neftune_noise_alpha": (None, _BIASED),
    "vllm_structured_outputs_regex": (None, _BIASED),
    "use_transformers_continuous_batching": (False, _OWN_ROLLOUTS),
    "generation_kwargs": (None, _OWN_ROLLOUTS),
    "model_init_kwargs": (None, "use dtype, attn_implementation, model_revision and trust_remote_code"),
    "mask_truncated_completions": (False, "TRL looks at a row's last token only, and would mask whole games"),
    "router_aux_loss_coef": (0.0, "the adapter leaves a mixture's routers as they are"),
    "num_train_epochs": (None, "games never run out; set max_steps"),
    "save_only_model": (False, "a run could not resume"),
    "deepspeed": (None, "it is set up at launch, with --config_file configs/accelerate/deepspeed.yaml"),
    "push_to_hub": (False, "a run folder holds costs and games; use haggler publish"),
    "hub_token": (None, "it would be saved with the run; set HF_TOKEN instead"),
}


class Settings:
    """Keys and values, each remembering the file or flag that it came from. Later ones replace earlier ones."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self._sources: dict[str, str] = {}

    def add(self, values: dict[str, Any], source: str | Path) -> None:
        self.values |= values
        self._sources |= dict.fromkeys(values, str(source))

    def add_recipe(self, name: ConfigSource) -> None:
        self.add(*load_config("recipes", name))

    def check_keys(self, known: Collection[str]) -> None:
        for key in self.values:
            if key not in known:
                raise InputError(f"{self._sources[key]}: unknown key {key!r}{suggest(key, known)}")

    def only(self, recipe_class: type[AnyGameRecipe]) -> AnyGameRecipe:
        """Haggler's keys, whatever the others are."""
        own = Settings()
        for key in self.values.keys() & recipe_class.model_fields.keys():
            own.add({key: self.values[key]}, self._sources[key])
        return own.split(recipe_class)[0]

    def split(
        self, recipe_class: type[AnyGameRecipe], config_class: type | None = None
    ) -> tuple[AnyGameRecipe, dict[str, Any]]:
        """Haggler's keys, and the keyword arguments for `config_class`, each converted to its declared type."""
        theirs = dataclasses.fields(config_class) if config_class else ()
        types: dict[str, Any] = {field.name: field.type for field in theirs if field.init}
        types |= {key: field.rebuild_annotation() for key, field in recipe_class.model_fields.items()}
        own: dict[str, Any] = {}
        arguments: dict[str, Any] = {}
        self.check_keys(types)
        for key, given in self.values.items():
            value = self._convert(key, given, types[key])
            if key in REFUSED and value != REFUSED[key][0]:
                raise InputError(f"{self._sources[key]}: {key} cannot be set, because {REFUSED[key][1]}")
            if problem := _out_of_range(key, value):
                raise InputError(f"{self._sources[key]}: {key}: {problem} (got {value})")
            (own if key in recipe_class.model_fields else arguments)[key] = value
        return recipe_class.model_validate(own), arguments

    def _convert(self, key: str, value: Any, declared: Any) -> Any:
        config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False, coerce_numbers_to_str=True)
        if value is True and "bool" not in str(declared) and "True" not in str(declared):
            raise InputError(f"{self._sources[key]}: {key} needs a value")
        if key == "reward_weights" and not isinstance(value, list | tuple | None):
            value = [value]  # a flag with one number
        if value is False and key.endswith("_strategy"):
            value = "no"  # as YAML reads it
        try:
            return TypeAdapter(declared, config=config).validate_python(value)
        except ValidationError as error:
            cause = error.errors()[0]["msg"]
            raise InputError(f"{self._sources[key]}: {key}: {cause} (got {repr(value)[:60]})") from None


def layered_settings(defaults: Sequence[ConfigSource], flags: Mapping[str, Any]) -> Settings:
    """These recipes in turn, then the one that `config` names, and then the other flags."""
    settings = Settings()
    for recipe in defaults:
        settings.add_recipe(recipe)
    if "config" in flags:
        settings.add_recipe(flags["config"] if isinstance(flags["config"], Mapping) else str(flags["config"]))
    settings.add({key: value for key, value in flags.items() if key != "config"}, "command line")
    return settings


def _out_of_range(key: str, value: Any) -> str | None:
    """The bounds that TRL and transformers leave unchecked until training fails, or goes quietly wrong."""
    above_zero = (
        "max_steps per_device_train_batch_size gradient_accumulation_steps generation_batch_size "
        "steps_per_generation num_generations num_iterations temperature logging_steps epsilon adam_epsilon "
        "vllm_max_model_length vllm_tensor_parallel_size vllm_gpu_memory_utilization"
    )
    not_negative = "learning_rate beta warmup_steps weight_decay max_grad_norm seed adam_beta1 adam_beta2"
    below = {"seed": 2**32, "adam_beta1": 1, "adam_beta2": 1}
    choices = {
        "loss_type": ("dapo", "grpo", "dr_grpo", "bnpo", "cispo", "sapo", "luspo", "vespo"),
        "scale_rewards": ("group", "batch", "none"),
        "importance_sampling_level": ("token", "sequence"),
        "vllm_mode": ("colocate", "server"),
        "vllm_importance_sampling_mode": ("token_truncate", "token_mask", "sequence_truncate", "sequence_mask"),
    }
    if value is None:
        return None
    if key in above_zero.split() and value <= 0:
        return "must be above 0"
    if key in not_negative.split() and value < 0:
        return "must not be negative"
    if key in below and value >= below[key]:
        return f"must be below {below[key]}"
    if key in choices and value not in choices[key]:
        return f"must be one of {', '.join(choices[key])}"
    return None


def parse_flags(words: Sequence[str]) -> dict[str, Any]:
    """`--key value`, `--key=value`, `--key one two` for a list, and a bare `--key` for true."""
    given: dict[str, list[str]] = {}
    values: list[str] | None = None
    for word in words:
        if word.startswith("--"):
            key, equals, value = word[2:].partition("=")
            key = key.replace("-", "_")
            earlier = given.get(key, []) if key in REPEATABLE else []
            values = given[key] = [*earlier, value] if equals else earlier
        elif values is None:
            raise InputError(f"command line: expected --KEY before {word!r}")
        else:
            values.append(word)
    return {key: _flag_value(key, values) for key, values in given.items()}


def _flag_value(key: str, words: list[str]) -> Any:
    if len(words) != 1:
        return [_flag_value(key, [word]) if key == "market" else word for word in words] or True
    (word,) = words
    # Anything else stays text until the key's type is known, so that --eval_strategy no is not read as false.
    return parse_yaml(word, f"--{key}") if word.startswith(("{", "[")) or word in ("null", "true", "false") else word
