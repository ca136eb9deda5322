"""Trains several methods, each with several seeds, and evaluates them together. docs/how-to/paper.md has the keys."""

import gc
import json
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, cast

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from haggler.agents.api.spending import Spending
from haggler.agents.manifest import whole_checkpoints
from haggler.agents.qnet.network import MANIFEST_NAME as NETWORK_MANIFEST
from haggler.configs.errors import InputError, describe, suggest
from haggler.configs.files import load_config
from haggler.configs.saving import save_text, sole_use_of
from haggler.envs.catalog.columns import with_skipping
from haggler.envs.catalog.products import Split
from haggler.envs.engine.mix import load_mix
from haggler.envs.engine.registry import came_with_an_adapter, load_rules
from haggler.eval.lineup import Told
from haggler.eval.playing import status_console
from haggler.eval.run import plan_evaluation, run_evaluation
from haggler.train.config import layered_settings, library_keys
from haggler.train.recipe import RECIPES, GameRecipe, Recipe

STATE_NAME = "sweep.json"
TRAINERS = ("grpo", "ppo", "sft", "qnet")
CATALOG_KEYS = ("catalog", "column", "skip_bad_rows", "hold_out_categories")  # stages take these from `train`
OWN_KEYS = ("seed", "output_dir")
_STAGE = re.compile(r"\$([a-z]\w*)")
Keys = dict[str, JsonValue]


class Evaluation(BaseModel):
    """The flags of `haggler eval` that a sweep may set."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    market: str | Keys | None = None
    counterpart: str | None = None
    base_buyer: str | None = None
    suite: str | Keys | None = None
    episodes: int | None = Field(default=None, ge=1, le=1_000_000)
    seed: int = 0
    split: Split = "held-out"
    temperature: float = Field(default=0.0, ge=0, le=100)
    restrict: bool = True
    told: Told = "both"
    api_config: str | Keys | None = None
    max_cost: float | None = Field(default=None, ge=0, allow_inf_nan=True)
    concurrency: int = Field(default=8, ge=1, le=512)


class SweepFile(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    seeds: list[Annotated[int, Field(ge=0, lt=2**32)]] = Field([0, 1, 2], min_length=1, max_length=100)
    stages: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")], Keys] = Field({}, max_length=20)
    train: Keys = {}
    methods: dict[Annotated[str, Field(pattern=r"^\w([\w .,+-]{0,58}\w)?$")], Keys | None] = Field(
        min_length=1, max_length=100
    )
    baselines: list[str] = []
    eval: Evaluation = Evaluation()


class SweepState(BaseModel):
    """What a sweep's folder has been asked for, and what it has finished. Both are by run."""

    format: Literal[1] = 1
    keys: dict[str, Keys] = {}
    finished: list[str] = []


class Job(NamedTuple):
    """One training run."""

    place: str  # its folder, under the sweep's
    method: str  # empty for a stage
    trainer: str
    keys: dict[str, Any]
    recipe: GameRecipe
    settings: Keys  # its keys with those of its recipes, which must stay as they are once it has begun

    def result(self, out: Path) -> Path:
        return out / self.place if self.trainer == "qnet" else out / self.place / "adapter"

    def player(self, out: Path) -> str:
        return f"{self.method}={'qnet' if self.trainer == 'qnet' else 'hf'}:{self.result(out)}"

    def has_saved(self, out: Path) -> bool:
        folder = out / self.place
        return bool(whole_checkpoints(folder)) or (folder / "adapter").exists() or (folder / NETWORK_MANIFEST).exists()


class Sweep:
    """Making one checks the keys of every run and of the evaluation, and trains nothing."""

    def __init__(self, source: str | Path, out: Path, flags: Mapping[str, Any]) -> None:
        """`flags` replace keys in every run."""
        self.out, self._flags = out, flags
        self.file, self._path = _read(source)
        self._library_keys = dict.fromkeys(library_keys())
        self._stages: dict[str, Path] = {}
        self.jobs: list[Job] = []
        shared = layered_settings([], self.file.train).values
        catalog = {key: value for key, value in shared.items() if key in CATALOG_KEYS}
        for name, keys in self.file.stages.items():
            self.jobs.append(self._job(f"stages/{name}", "", catalog | keys))
            self._stages[name] = self.jobs[-1].result(out)
        # Seed by seed, so that a sweep that is stopped early has something of every method.
        for seed in self.file.seeds:
            for name, own in self.file.methods.items():
                self.jobs.append(self._job(f"runs/{name}/seed-{seed}", name, self.file.train | (own or {}), seed))
        self.evaluation = self._checked_evaluation()

    def to_train(self) -> list[Job]:
        """The runs that have not finished. One whose keys have changed since it began is refused."""
        state = self._state()
        for job in self.jobs:
            before = state.keys.get(job.place, {})
            if job.has_saved(self.out) and before != job.settings:
                changed = [key for key in before | job.settings if before.get(key, ...) != job.settings.get(key, ...)]
                raise InputError(
                    f"{self.out / job.place} was trained with another {', '.join(changed)}; "
                    "give the change a new name in the sweep, or choose another --out"
                )
        return [job for job in self.jobs if not (job.place in state.finished and job.result(self.out).exists())]

    def run(self, launcher: Sequence[str] = (), overwrite: bool = False) -> dict[str, Any]:
        """Trains what is missing, plays what is missing, and returns the summary."""
        with sole_use_of(self.out / "runs", "sweep"):
            for job in self.to_train():
                status_console().print(f"Run {self.jobs.index(job) + 1} of {len(self.jobs)}: {job.place}")
                self._note(job, finished=False)
                try:
                    _train(job, launcher)
                except InputError as error:
                    raise InputError(f"{job.place}: {error}") from None
                self._note(job, finished=True)
            players = [job.player(self.out) for name in self.file.methods for job in self.jobs if job.method == name]
            plan = plan_evaluation([*players, *self.file.baselines], **self.evaluation)
            return run_evaluation(plan, self.out, overwrite, self.out / "figures")

    def _job(self, place: str, method: str, given: Keys, seed: int | None = None) -> Job:
        where = f"{self._path}: {method or place}"
        keys: dict[str, Any] = {**given, **self._flags}
        if taken := [key for key in OWN_KEYS if key in keys and (method or key != "seed")]:
            raise InputError(f"{where}: the sweep sets {taken[0]} itself")
        if (trainer := keys.pop("trainer", "grpo")) not in TRAINERS:
            raise InputError(f"{where}: trainer: {trainer!r} is not one of {', '.join(TRAINERS)}")
        keys |= {} if seed is None else {"seed": seed}
        recipe_class = cast(type[GameRecipe], RECIPES[trainer])  # each of TRAINERS plays a game
        try:
            # Before the stages' folders are filled in, so that the sweep's folder may move.
            settings = layered_settings([trainer], keys).values | {"trainer": trainer}
            keys = self._with_stages(keys) | {"output_dir": str(self.out / place), "resume_from_checkpoint": True}
            theirs = self._library_keys if issubclass(recipe_class, Recipe) else {}
            recipe, _ = layered_settings([trainer], keys).split(recipe_class, theirs)
            load_mix(recipe.market)
        except InputError as error:
            raise InputError(f"{where}: {str(error).removeprefix('command line: ')}") from None
        return Job(place, method, trainer, keys, recipe, json.loads(json.dumps(settings, default=str)))

    def _with_stages(self, value: Any) -> Any:
        """The value, with an earlier stage's adapter or network in place of each `$name`."""

        def folder(match: re.Match[str]) -> str:
            if match[1] not in self._stages:
                raise InputError(f"{match[0]} is no earlier stage{suggest(match[1], self._stages)}")
            return str(self._stages[match[1]])

        if isinstance(value, dict):
            return {self._with_stages(key): self._with_stages(part) for key, part in value.items()}
        if isinstance(value, list):
            return [self._with_stages(part) for part in value]
        return _STAGE.sub(folder, value) if isinstance(value, str) else value

    def _checked_evaluation(self) -> dict[str, Any]:
        """The keywords for `plan_evaluation`. The catalogue, and by default the market, are the first method's."""
        recipe = next(job.recipe for job in self.jobs if job.method)
        written = self.file.eval.model_dump()
        try:
            flags: dict[str, Any] = self._with_stages(written)
            rules = load_rules(flags["market"]) if flags["market"] else load_mix(recipe.market).markets[0]
            flags |= {"market": rules, "catalog": recipe.catalog, "no_business": True, "cross_play": False}
            flags["columns"] = with_skipping(recipe.column, recipe.skip_bad_rows)
            # A stage's player does not exist yet, so the plan is tried without it.
            untrained: dict[str, Any] = {
                key: None for key in ("counterpart", "base_buyer") if flags[key] != written[key]
            }
            ready = [name for name in self.file.baselines if not _STAGE.search(name)]
            self.file.baselines = self._with_stages(self.file.baselines)
            plan = plan_evaluation(ready or [rules.sound_script], **flags | untrained)
            roster = replace(plan.roster, spending=Spending(plan.max_cost))
            for name in plan.players:
                roster.maker(name)
        except InputError as error:
            raise InputError(f"{self._path}: eval: {error}") from None
        return flags

    def _state(self) -> SweepState:
        path = self.out / STATE_NAME
        try:
            return SweepState.model_validate_json(path.read_bytes()) if path.exists() else SweepState()
        except ValidationError as error:
            raise InputError(f"{path}: {describe(error)}") from None

    def _note(self, job: Job, finished: bool) -> None:
        state = self._state()
        state.keys[job.place] = job.settings
        state.finished = [place for place in state.finished if place != job.place]
        if finished:
            state.finished.append(job.place)
        save_text(self.out / STATE_NAME, state.model_dump_json(indent=1))


def _read(source: str | Path) -> tuple[SweepFile, Path]:
    keys, path = load_config("sweeps", source)
    if came_with_an_adapter(path):
        raise InputError(f"{path} came with an adapter, and a sweep can run code; copy the file to another folder")
    try:
        sweep = SweepFile.model_validate(keys)
    except ValidationError as error:
        if names := [fault["input"] for fault in error.errors() if fault["type"] == "string_pattern_mismatch"]:
            rule = "a method's name has letters, digits, spaces and .,+-_, and a stage's small letters, digits and _"
            raise InputError(f"{path}: {names[0]!r} cannot name a folder: {rule}") from None
        raise InputError(f"{path}: {describe(error, [*SweepFile.model_fields, *Evaluation.model_fields])}") from None
    if len(set(sweep.seeds)) < len(sweep.seeds):
        raise InputError(f"{path}: seeds: one is given twice, and would count as two")
    if taken := sweep.methods.keys() & {name.partition("=")[0] for name in sweep.baselines}:
        raise InputError(f"{path}: {min(taken)} names both a method and a baseline")
    return sweep, path


def _train(job: Job, launcher: Sequence[str]) -> None:
    """On a CPU in this process, which saves the imports. A GPU's memory comes back only when its process ends."""
    import torch

    module = f"haggler.train.{job.trainer}"
    if not launcher and not torch.cuda.is_available():
        import_module(module).train(job.keys)
        gc.collect()
        return
    flags = [f"--{key}={value if isinstance(value, str) else json.dumps(value)}" for key, value in job.keys.items()]
    with subprocess.Popen([*(launcher or [sys.executable]), "-m", module, *flags]) as process:
        try:
            process.wait()
        except KeyboardInterrupt:
            process.wait()  # it has had the Ctrl-C too, and is saving
            raise
    if process.returncode:
        raise InputError(f"it ended with status {process.returncode}; the same command goes on from its last save")
