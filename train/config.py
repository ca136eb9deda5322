"""The trainers' command line: gathers a run's keys from recipes and flags, and checks each before any work starts.

TRL's own parser would not do. It needs the slow imports before it can refuse a typo, leaves a file's values
unchecked, and cannot layer recipes or repeat a flag.
"""

import ast
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError

from haggler.agents.api.spending import Stopped
from haggler.configs.errors import InputError, plain_errors, suggest
from haggler.configs.files import ConfigSource, load_config, locate, parse_yaml
from haggler.envs.engine.mix import load_mix
from haggler.envs.engine.registry import came_with_an_adapter
from haggler.rewards.shaping import SHIPPED_REWARDS
from haggler.train.recipe import BaseRecipe, GameRecipe, Keys, LoraRecipe

AnyRecipe = TypeVar("AnyRecipe", bound=BaseRecipe)

# Keys of a recipe that suit the default model alone, and are left out when a file or a flag names a model.
FOR_DEFAULT_MODEL = "for_default_model"
LIBRARY_CONFIGS = {"trl": ("trainer/grpo_config.py", "trainer/base_config.py"), "transformers": ("training_args.py",)}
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

    def split(
        self, recipe_class: type[AnyRecipe], theirs: Mapping[str, Any] | None = None
    ) -> tuple[AnyRecipe, dict[str, Any]]:
        """Haggler's keys, and those of a library's config, which `theirs` gives with their types. All are checked."""
        types = {**(theirs or {})} | {key: f.rebuild_annotation() for key, f in recipe_class.model_fields.items()}
        own: dict[str, Any] = {}
        arguments: dict[str, Any] = {}
        for key, given in self.values.items():
            if key not in types:
                raise InputError(f"{self._sources[key]}: unknown key {key!r}{suggest(key, types)}")
            if types[key] is None:  # not known before the library is imported
                continue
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
    layers: list[tuple[dict[str, Any], str | Path]] = [load_config("recipes", recipe) for recipe in defaults]
    if "config" in flags:
        layers.append(_users_recipe(flags["config"]))
    layers.append(({key: value for key, value in flags.items() if key != "config"}, "command line"))
    names_a_model = any("model_name_or_path" in values for values, _ in layers)
    settings = Settings()
    for values, source in layers:
        for_default_model = values.pop(FOR_DEFAULT_MODEL, {})
        if not isinstance(for_default_model, dict):
            raise InputError(f"{source}: {FOR_DEFAULT_MODEL}: expected keys with their values")
        if "optim" in values:  # which an earlier recipe's `optimizer` would silently override
            values.setdefault("optimizer", None)
        settings.add(values if names_a_model else values | for_default_model, source)
    return settings


def _users_recipe(config: Any) -> tuple[dict[str, Any], Path]:
    if isinstance(config, Mapping):
        return load_config("recipes", config)
    values, file = load_config("recipes", str(config))
    if came_with_an_adapter(file) and _runs_code(values):
        raise InputError(f"{file} came with an adapter and names code; to run that, copy the file to another folder")
    return values, file


def _runs_code(values: Any) -> bool:
    if not isinstance(values, dict):
        return False
    rewards = values.get("reward_funcs") or []
    own_rewards = [
        name for name in (rewards if isinstance(rewards, list) else [rewards]) if str(name) not in SHIPPED_REWARDS
    ]
    names_code = re.search(r"\bpy:|\.py\b", str(values))
    return bool(
        own_rewards or names_code or values.get("trust_remote_code") or _runs_code(values.get(FOR_DEFAULT_MODEL))
    )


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


def parse_flags(words: Keys) -> dict[str, Any]:
    """`--key value`, `--key=value`, `--key one two` for a list, and a bare `--key` for true."""
    if isinstance(words, Mapping):
        return dict(words)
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


def check_command_line(recipe_class: type[BaseRecipe], argv: Sequence[str]) -> None:
    """Answers --help, and makes the checks that need no slow import. The trainer makes them again, with the rest."""
    if {"-h", "--help"} & set(argv):
        print(_usage(recipe_class))
        raise SystemExit(0)
    with plain_errors():
        theirs = library_keys() if issubclass(recipe_class, LoraRecipe) else ()
        settings = layered_settings([recipe_class.trainer], parse_flags(argv))
        recipe, _ = settings.split(recipe_class, dict.fromkeys(theirs))
        if isinstance(recipe, GameRecipe):
            load_mix(recipe.market)
    sys.excepthook = _quiet_on_interrupt  # the imports that follow take long enough to be interrupted


def _quiet_on_interrupt(kind: type[BaseException], error: BaseException, traceback: Any) -> None:
    if kind is not KeyboardInterrupt:
        sys.__excepthook__(kind, error, traceback)


def launch(train: Callable[[Sequence[str]], object], argv: Sequence[str]) -> None:
    """Trains as a command does, so that bad input, a full disk or a spent budget ends it with one line."""
    with plain_errors():
        try:
            train(argv)
        except Stopped as reason:
            raise InputError(f"{reason}; --resume_from_checkpoint goes on from the last save") from None


def library_keys() -> set[str]:
    """The fields of TRL's and transformers' configs, read from their source, since they are slow to import."""
    keys = set()
    for package, files in LIBRARY_CONFIGS.items():
        spec = find_spec(package)
        if not (spec and spec.origin):
            continue
        for file in files:
            tree = ast.parse(Path(spec.origin).parent.joinpath(file).read_bytes())
            statements = (line for node in tree.body if isinstance(node, ast.ClassDef) for line in node.body)
            keys |= {ast.unparse(line.target) for line in statements if isinstance(line, ast.AnnAssign)}
    return keys


def _usage(recipe_class: type[BaseRecipe]) -> str:
    name = recipe_class.trainer
    library = "transformers' TrainingArguments" if name == "sft" else "TRL's GRPOConfig"
    theirs = f"one of {library}, or " if issubclass(recipe_class, LoraRecipe) else ""
    keys = [f"  --{key:24}{field.description} [{field.default}]" for key, field in recipe_class.model_fields.items()]
    return "\n".join(
        [
            f"usage: accelerate launch train/{name}.py [--config FILE] [--KEY VALUE ...]",
            f"       haggler train {name} [--config FILE] [--KEY VALUE ...]",
            f"\nA key is {theirs}one of these:\n",
            *keys,
            "\nA --config file, and then flags, change these defaults:\n",
            locate("recipes", name).read_text(),
        ]
    )
