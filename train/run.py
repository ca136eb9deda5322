"""A run: its settings, the checkpoint that it goes on from, and the files in its folder."""

import dataclasses
import json
import math
import os
import platform
import secrets
import shutil
import sys
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import distributions
from pathlib import Path
from typing import Any, Generic, TypeVar

import torch
import yaml
from safetensors import SafetensorError, safe_open
from transformers.integrations import get_reporting_integration_callbacks

from haggler.agents.local.model_files import (
    check_model,
    fast_bfloat16,
)
from haggler.agents.local.player import MAX_REPLY_TOKENS
from haggler.agents.manifest import MANIFEST_NAME, Manifest, Stage, is_path, manifest_of, whole_checkpoints
from haggler.agents.qnet.network import network_folder
from haggler.configs.errors import InputError
from haggler.configs.files import CONFIG_FORMAT, ConfigSource, read_config
from haggler.configs.saving import save_text, sole_use_of
from haggler.envs.catalog.products import PAPER_SPLIT, Product, can_split
from haggler.envs.engine.core import Rules
from haggler.envs.engine.game import Record
from haggler.envs.engine.keys import BASE
from haggler.envs.engine.mix import Mix, load_mix
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.rules import Market
from haggler.rewards.weighting import GAME_REWARD, reward_parts
from haggler.train.checks.preflight import check_counterparts, check_machine, check_method
from haggler.train.config import layered_settings, parse_flags
from haggler.train.recipe import GrpoRecipe, Keys, Recipe, catalog_of, mix_of

AnyRecipe = TypeVar("AnyRecipe", bound=Recipe)

CONFIG_NAME = "config.yaml"
WANDB_PROJECT, WANDB_ID_NAME = "haggler", "wandb-id.txt"
ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")
PACKAGES = ("haggler", "torch", "transformers", "trl", "peft", "accelerate", "datasets", "gymnasium", "numpy", "vllm")
# A resumed run may not change these.
FIXED_KEYS = (
    *("model_name_or_path", "chat_template_path", "market", "counterpart", "catalog"),
    *("reward_funcs", "reward_weights", "seed", "lora_r", "lora_alpha"),
    *("optimizer", "chat_template_kwargs"),
)
VLLM_DEFAULTS = {
    "vllm_server_host": "127.0.0.1",
    # TRL's default weighs a game by the product of all its tokens' ratios, and drops it above a bound, so that
    # rounding noise alone would remove the long games.
    "vllm_importance_sampling_mode": "token_truncate",
}


@dataclass(kw_only=True)
class Run(Generic[AnyRecipe]):
    """The settings of a run, with the markets and the products that they name."""

    recipe: AnyRecipe  # Haggler's keys
    args: Any  # TRL's or transformers' config
    keys: dict[str, Any]  # both, as a recipe that repeats the run
    mix: Mix
    catalog: Sequence[Product]
    resume_from: Path | None
    earlier_stages: list[Stage]  # of the adapter that it starts from

    @property
    def market(self) -> Rules:
        """The adapter's own: the first of the mix."""
        return self.mix.markets[0]

    @property
    def opponent_models(self) -> list[str]:
        return [name for market in self.mix.markets for name in market.opponent_models]

    @property
    def has_solver(self) -> bool:
        """Only the market's own seat has one. Elsewhere `--critic solver` means the game's script."""
        return isinstance(self.market, Market) and self.market.seat == 0

    @property
    def folder(self) -> Path:
        return Path(self.args.output_dir)

    @property
    def critic_folder(self) -> Path:
        return network_folder(self.recipe.critic) or self.folder / "critic"

    @cached_property
    def base_model(self) -> str:
        name = self.recipe.model_name_or_path
        return check_model(name, **self.recipe.hub_options) or name

    @property
    def uses_vllm(self) -> bool:
        return bool(self.keys.get("use_vllm"))

    @property
    def max_reply_tokens(self) -> int:
        return self.recipe.max_completion_length or MAX_REPLY_TOKENS[self.market.dialect]

    @property
    def steps_per_batch(self) -> int:
        """The optimiser's steps on one batch of games."""
        if self.recipe.trainer == "sft":
            return 1
        return int(self.args.steps_per_generation * self.args.num_iterations // self.args.gradient_accumulation_steps)

    def product_seeds(self, games: Iterable[int]) -> list[int]:
        """The seed of each game's product, for games numbered from the start of the run."""
        return [
            derive_seed(self.recipe.trainer, "product", self.args.seed, n // self.recipe.games_per_product)
            for n in games
        ]

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keeps other runs out of the folder. One may have come and gone during the checks."""
        if self.args.process_index:
            yield
            return
        with sole_use_of(self.folder, "training"):
            _resume_point(self.folder, self.recipe.resume_from_checkpoint)
            yield


def read_run(recipe_class: type[AnyRecipe], config_class: type, argv: Keys) -> Run[AnyRecipe]:
    """`argv` is a command line, or the same keys as a dict. Keys that the recipe class lacks go to `config_class`."""
    flags, trainer = parse_flags(argv), recipe_class.trainer
    theirs = {field.name: field.type for field in dataclasses.fields(config_class) if field.init}

    def settings(*recipes: ConfigSource) -> tuple[AnyRecipe, dict[str, Any]]:
        return layered_settings([trainer, *recipes], flags).split(recipe_class, theirs)

    recipe, arguments = settings()
    folder = Path(arguments["output_dir"] or "")
    if isinstance(recipe.resume_from_checkpoint, str) and "output_dir" not in flags and "config" not in flags:
        folder = Path(recipe.resume_from_checkpoint).parent
    if resume_from := _resume_point(folder, recipe.resume_from_checkpoint):
        stored = _stored_keys(resume_from, trainer)
        recipe, arguments = settings(stored)
        _check_same_run(resume_from, stored, recipe.model_dump() | arguments)
    mix = mix_of(recipe).with_each(lambda market: market.with_base_buyer(recipe.base_buyer or BASE))
    catalog = catalog_of(recipe, mix)
    if trainer == "grpo" and "config" not in flags and not resume_from:
        name = _default_recipe(recipe, mix)
        _say(f"Training by the recipe `{name}`, the default in this game. --config chooses another.")
        recipe, arguments = settings(name)
    if not can_split(catalog):
        _say(f"The catalogue is too small to split: all {len(catalog)} products serve for training and validation.")

    arguments["output_dir"] = str(folder)
    if isinstance(recipe, GrpoRecipe) and recipe.reward_funcs != [GAME_REWARD]:
        # Stored, so that the run keeps its weights if the defaults ever change.
        parts = reward_parts(recipe.reward_funcs, arguments.get("reward_weights"))
        arguments["reward_weights"] = [part.weight for part in parts if part.name in recipe.reward_funcs]
        if recipe.uses_grades:
            _say("A critic grades the game's own reward alone. With --config outcomes, all reward_funcs teach alike.")
    # accelerate would shard the adapter and the output layer too, so it is left to see a plain distributed run.
    if os.environ.pop("ACCELERATE_USE_FSDP", "").lower() == "true":
        recipe.fsdp = True
    if recipe.dry_run:  # what a GPU would have by default, on whatever machine
        arguments = {"bf16": not arguments.get("fp16")} | _checkpointing(config_class, arguments, True) | arguments
        arguments["use_cpu"] = True
    else:
        check_machine(recipe, arguments)
    args = trainer_config(config_class, arguments)
    if isinstance(recipe, GrpoRecipe):
        check_method(recipe, args, mix.markets[0])
    check_counterparts(recipe, mix, catalog)
    use_cores(recipe.cpu_threads)
    keys = recipe.model_dump(exclude={"resume_from_checkpoint", "dry_run"}) | arguments
    keys |= {"seed": args.seed, "bf16": args.bf16}

    model = recipe.model_name_or_path
    earlier = _stages_of(resume_from)[:-1] if resume_from else _stages_of(model)
    if resume_from and is_path(model) and not Path(model).exists():
        # A moved run has left its warm start behind, and the checkpoint holds all that is needed of it.
        recipe.model_name_or_path = str(resume_from)
    return Run(
        recipe=recipe, args=args, keys=keys, mix=mix, catalog=catalog, resume_from=resume_from, earlier_stages=earlier
    )


def _default_recipe(recipe: Recipe, mix: Mix) -> str:
    """The game alone decides, and no setting of the training does: a learned critic teaches wherever it can."""
    simulated = all(
        isinstance(market, Market)
        and market.dialect == "compact"
        and market.counterpart_kind == "scripts"
        and market.denominator == "list"
        for market in mix.markets
    )
    return "critic" if simulated and not recipe.self_play else "grpo"


def _say(message: str) -> None:
    if os.environ.get("RANK", "0") == "0":
        print(message)


def trainer_config(config_class: type, arguments: dict[str, Any]) -> Any:
    on_gpu = torch.cuda.is_available() and not arguments.get("use_cpu")
    by_hardware: dict[str, Any] = {"use_cpu": not on_gpu, "bf16": fast_bfloat16(on_gpu) and not arguments.get("fp16")}
    by_hardware |= _checkpointing(config_class, arguments, on_gpu)
    defaults = by_hardware | {"ddp_find_unused_parameters": False, "logging_nan_inf_filter": False}
    if arguments.get("use_vllm"):
        defaults |= VLLM_DEFAULTS
    # The monitor decides when to save, and shows progress.
    managed = {
        "save_strategy": "no",
        "disable_tqdm": True,
        "remove_unused_columns": False,
        "dataloader_pin_memory": False,
    }
    arguments = arguments | _shared_evenly(arguments)
    try:
        args = config_class(**defaults | arguments | managed)
        if args.n_gpu > 1:
            args._n_gpu = 1  # or one process would spread over every card with DataParallel, which TRL refuses
        for logger in get_reporting_integration_callbacks(args.report_to):
            logger()  # fails if its package is missing
    except (ValueError, TypeError, ImportError, RuntimeError) as error:
        raise InputError(f"training settings: {' '.join(str(error).split())}") from None
    return args


def _checkpointing(config_class: type, arguments: dict[str, Any], on_gpu: bool) -> dict[str, bool]:
    """The default, unless a key says otherwise. On a CPU memory is cheap and time is not."""
    if {"gradient_checkpointing", "activation_checkpointing"} & arguments.keys():
        return {}
    renamed = hasattr(config_class, "activation_checkpointing")  # by transformers
    return {"activation_checkpointing" if renamed else "gradient_checkpointing": on_gpu}


def _shared_evenly(arguments: dict[str, Any]) -> dict[str, int]:
    """TRL refuses a batch of games that its processes cannot share, and a recipe does not know how many there are."""
    processes = int(os.environ.get("WORLD_SIZE", 1))
    games, step, group = map(arguments.get, ("generation_batch_size", "per_device_train_batch_size", "num_generations"))
    if processes == 1 or not (games and step and group) or games % (processes * step) == 0:
        return {}
    unit = processes * math.lcm(step, group)
    return {"generation_batch_size": math.ceil(games / unit) * unit}


def logs_to_wandb(args: Any) -> bool:
    return "wandb" in args.report_to and not args.process_index


@contextmanager
def in_wandb(args: Any, resuming: bool, keys: dict[str, Any] | None = None) -> Iterator[None]:
    """Opens the folder's own wandb run, for transformers to log into, unless a program has opened one."""
    if not logs_to_wandb(args):
        yield
        return
    import wandb

    if wandb.run:
        yield
        return
    stored = Path(args.output_dir, WANDB_ID_NAME)
    if not (resuming and stored.exists()):
        save_text(stored, os.environ.get("WANDB_RUN_ID") or secrets.token_hex(6))
    project = os.environ.get("WANDB_PROJECT", WANDB_PROJECT)
    name = args.run_name or os.environ.get("WANDB_NAME") or args.output_dir
    with wandb.init(project=project, id=stored.read_text().strip(), resume="allow", name=name, config=keys):
        yield


def use_cores(threads: int | None) -> None:
    """`accelerate launch` sets OMP_NUM_THREADS to 1, which would leave a CPU run on one core."""
    if threads is None and os.environ.get("OMP_NUM_THREADS") == "1":
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        threads = max(1, cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    if threads:
        torch.set_num_threads(threads)


def _resume_point(run: Path, asked: bool | str | None) -> Path | None:
    """The checkpoint to continue from; None to start afresh. Never lets a run overwrite another's results."""
    saved = whole_checkpoints(run)
    if not asked:
        if saved or (run / "adapter").exists():
            raise InputError(f"{run} already holds a run; add --resume_from_checkpoint, or choose another --output_dir")
        return None
    if asked is True:
        if not saved and (run / "adapter").exists():
            raise InputError(f"{run} holds an adapter but no checkpoint to resume; choose another --output_dir")
        return saved[-1] if saved else None
    checkpoint = Path(asked)
    if not (checkpoint / MANIFEST_NAME).exists() or not (checkpoint / "trainer_state.json").exists():
        raise InputError(f"{asked} is not a whole checkpoint; --resume_from_checkpoint alone finds the latest that is")
    if saved and not saved[-1].samefile(checkpoint):
        raise InputError(
            f"{run} has got as far as {saved[-1].name}; to go on from {asked}, choose another --output_dir"
        )
    return checkpoint


def _stored_keys(checkpoint: Path, trainer: str) -> dict[str, Any]:
    """The keys that a checkpoint was trained with. This is the one place that knows what earlier releases left out."""
    _check_files(checkpoint)
    keys = read_config(checkpoint / CONFIG_NAME)
    load_mix(keys.get("market", "market"))  # a user's game must be loaded before its manifest can be read
    if (stages := _stages_of(checkpoint)) and stages[-1].trainer != trainer:
        raise InputError(
            f"{checkpoint} is from a {stages[-1].trainer} run; to start {trainer} from its weights, "
            "give it as --model_name_or_path"
        )
    keys.setdefault("guided", False)
    keys.setdefault("form_weight", 0.0)
    if trainer != "sft":
        rewards = keys.setdefault("reward_funcs", [GAME_REWARD])
        if rewards != [GAME_REWARD] and not keys.get("reward_weights"):
            keys["reward_weights"] = [1.0] * len(rewards)
    return keys


def _check_files(checkpoint: Path) -> None:
    """A copy or a crash can cut a file short, and the libraries would say so with a traceback, minutes later."""
    for file in sorted(checkpoint.iterdir()):
        try:
            if file.suffix in (".pt", ".pth"):
                zipfile.ZipFile(file).close()
            elif file.suffix == ".safetensors":
                safe_open(file, "pt")
            elif file.suffix == ".json":
                json.loads(file.read_bytes())
        except (zipfile.BadZipFile, SafetensorError, ValueError):
            raise InputError(f"{file} is damaged; move {checkpoint.name} away, to go on from the one before") from None


def _check_same_run(checkpoint: Path, stored: dict[str, Any], asked: dict[str, Any]) -> None:
    earlier = _stages_of(checkpoint)[:-1]
    same_warm_start = earlier and earlier == _stages_of(asked["model_name_or_path"])  # wherever it now lies
    if (PAPER_SPLIT in asked["column"]) != (PAPER_SPLIT in stored.get("column", ())):
        raise InputError(f"{checkpoint} was trained on another split; give the column that its {CONFIG_NAME} has")
    for key in FIXED_KEYS:
        if key == "model_name_or_path" and same_warm_start:
            continue
        if json.loads(json.dumps(asked.get(key))) != stored.get(key):
            raise InputError(
                f"{checkpoint} was trained with {key} {stored.get(key)}, not {asked.get(key)}; "
                "a different run needs a folder of its own"
            )


def _stages_of(model: str | Path) -> list[Stage]:
    return manifest.stages if (manifest := manifest_of(str(model))) else []


def prune(run: Path, keep_latest: int, best: Path | None) -> None:
    for checkpoint in whole_checkpoints(run)[:-keep_latest]:
        if checkpoint != best:
            (checkpoint / MANIFEST_NAME).unlink()
            shutil.rmtree(checkpoint)


def write_config(folder: Path, keys: dict[str, Any]) -> None:
    plain = json.loads(json.dumps({"format": CONFIG_FORMAT, **keys}))  # enums become their values
    save_text(folder / CONFIG_NAME, yaml.safe_dump(plain, sort_keys=False))


def start_folder(folder: Path, keys: dict[str, Any], history: Sequence[dict[str, Any]], step: int) -> None:
    """Sets the logs back to `step`, since whatever came after the checkpoint is about to happen again."""
    write_config(folder, keys)
    found = (list(distributions(name=package))[:1] for package in PACKAGES)  # a clone may run uninstalled
    versions = {"python": platform.python_version()} | {d.name.lower(): d.version for ds in found for d in ds}
    (folder / "versions.json").write_text(json.dumps(versions, indent=1))
    (folder / "metrics.jsonl").write_text("")
    append_metrics(folder, history)
    samples = folder / "samples.jsonl"
    lines = samples.read_text().splitlines(keepends=True) if samples.exists() else []
    earlier = {_sample_player(number) for number in range(step)}
    samples.write_text("".join(line for line in lines if line.endswith("\n") and json.loads(line)["player"] in earlier))


def append_metrics(folder: Path, entries: Iterable[dict[str, Any]]) -> None:
    with (folder / "metrics.jsonl").open("a") as file:
        file.writelines(f"{json.dumps(entry)}\n" for entry in entries)


def append_samples(folder: Path, records: Iterable[Record], step: int) -> None:
    with (folder / "samples.jsonl").open("a") as file:
        file.writelines(f"{replace(record, player=_sample_player(step)).to_json()}\n" for record in records)


def _sample_player(step: int) -> str:
    return f"step {step}"


def copy_adapter(checkpoint: Path, folder: Path, tokenizer: Any, manifest: Manifest) -> None:
    """The weights, the tokenizer with its chat template, and the manifest. Leaves an equal adapter untouched."""
    if (folder / MANIFEST_NAME).exists() and (folder / MANIFEST_NAME).read_text() == manifest.to_json():
        return
    folder.mkdir(exist_ok=True)
    for name in ADAPTER_FILES:
        shutil.copy(checkpoint / name, folder)
    tokenizer.save_pretrained(folder)
    manifest.save(folder)
