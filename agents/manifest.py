"""An adapter's folder, on this machine or on the Hub, and its `haggler.json`, which says what it was trained on."""

import hashlib
import re
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from haggler.configs.errors import InputError, describe
from haggler.configs.saving import save_text
from haggler.envs.catalog.products import Product, split_of
from haggler.envs.engine.core import Rules
from haggler.envs.engine.mix import Part
from haggler.envs.engine.registry import ADAPTER_MARK, StoredRules
from haggler.rewards.weighting import GAME_REWARD

MANIFEST_NAME = ADAPTER_MARK
SPEAKER_MARK = "speaker.json"  # in the folder of an adapter that only speaks
FORM = "the form of a move"  # the source of the lesson that lets an adapter play with no mask
MERGED_FOLDER = "merged"  # of a published adapter: its whole model, for other programs
OWN_REWARD_ALONE = {GAME_REWARD: 1.0}


class Exposure(Part):
    """What training showed a player in one part of its mix, so that an evaluation knows what it may call held out."""

    categories: list[str]
    list_prices: tuple[int, int]  # the lowest and the highest, in cents
    held_out_skus: list[str]  # digests of any that were trained on all the same, as in a catalogue too small to split
    # Who played the other seats, where that was not the market's counterpart.
    against: str = Field(default="", exclude_if=lambda against: not against)
    paper_split: bool = Field(default=False, exclude_if=lambda used: not used)

    @classmethod
    def to(cls, market: Rules | Part, products: Sequence[Product], against: str = "") -> "Exposure":
        prices = [product.list_price for product in products]
        return cls(
            **dict(market if isinstance(market, Part) else Part(market=market)),
            against=against,
            categories=sorted({product.category for product in products}),
            list_prices=(min(prices), max(prices)),
            held_out_skus=sorted({sku_digest(p.sku) for p in products if split_of(p.sku) == "held-out"}),
            paper_split=all(product.paper_split == "train" for product in products),
        )

    def may_include(self, product: Product) -> bool:
        """Whether a product that its catalogue holds out may have been trained on, under this split or another."""
        if sku_digest(product.sku) in self.held_out_skus:
            return True
        held_out_by_paper_alone = product.paper_split == "held-out" and split_of(product.sku) == "train"
        return held_out_by_paper_alone and not self.paper_split and product.category in self.categories

    @property
    def counterparts(self) -> list[str]:
        return [self.against] if self.against else [name for name, _ in self.market.counterpart]


def sku_digest(sku: str) -> str:
    return hashlib.sha256(sku.encode()).hexdigest()[:16]


class Lesson(BaseModel):
    """One term of a run's loss."""

    source: str  # outcomes, a learned critic, the solver, a script or recorded games
    loss: str
    weight: float = 1.0


class Teaching(BaseModel):
    """What taught a player in one stage."""

    lessons: list[Lesson]
    optimizer: str
    learning_rate: float
    warm_start_share: float = 0.0  # of a GRPO or PPO stage, in which the critic played the games
    keep_layers: int | None = None  # where the adapter runs only the first layers of its model

    def __str__(self) -> str:
        lessons = "; ".join(f"{lesson.source} ({lesson.loss}, weight {lesson.weight:g})" for lesson in self.lessons)
        if self.warm_start_share:
            lessons += f"; on the critic's games for the first {self.warm_start_share:.0%}, and then its own"
        depth = f", on the model's first {self.keep_layers} layers alone" if self.keep_layers else ""
        return f"{lessons}; with {self.optimizer} at a rate of {self.learning_rate:g}{depth}"


class Stage(BaseModel):
    """One training run in an adapter's life."""

    trainer: str
    catalog: str
    trained_on: list[Exposure] = Field(min_length=1)  # its own market first
    seed: int
    steps: int
    max_steps: int | None = Field(default=None, exclude_if=lambda steps: steps is None)  # that its recipe asked for
    minutes: float  # of training, validation left out
    curve: list[dict[str, float | None]]  # the validation scores, each with its step and minutes
    # The weight of each reward function. Left out of dumps at its default, which are then as they were without it.
    rewards: dict[str, float] = Field(default=OWN_REWARD_ALONE, exclude_if=lambda weights: weights == OWN_REWARD_ALONE)
    teaching: Teaching | None = Field(
        default=None, exclude_if=lambda teaching: teaching is None
    )  # the first release's lack it

    @property
    def cut_short(self) -> bool:
        return self.steps < (self.max_steps or 0)

    @property
    def steps_run(self) -> str:
        return f"{self.steps} of {self.max_steps}" if self.cut_short else str(self.steps)

    @property
    def taught_by(self) -> str:
        return str(self.teaching or "not recorded")


class Manifest(BaseModel):
    format: Literal[1] = 1
    market: StoredRules
    restrict_moves: bool
    max_completion_length: int
    stages: list[Stage]  # a warm start first
    guided: bool = Field(default=False, exclude_if=lambda guided: not guided)  # held to its dialect's form in training
    empty_tags: list[Literal["thought", "talk"]] = Field(default=[], exclude_if=lambda tags: not tags)

    @property
    def needs_mask(self) -> bool:
        """Whether it only ever chose among well-formed replies, and so was never taught to write one."""
        teaching = self.stages[-1].teaching
        return self.restrict_moves and not (teaching and any(lesson.source == FORM for lesson in teaching.lessons))

    def to_json(self) -> str:
        return self.model_dump_json(indent=1)

    def save(self, folder: Path) -> None:
        """Writes the manifest atomically, because a checkpoint counts as whole once it has one."""
        save_text(folder / MANIFEST_NAME, self.to_json())


def read_manifest(folder: str | Path) -> Manifest | None:
    path = Path(folder, MANIFEST_NAME)
    if not path.is_file():
        return None
    try:
        return Manifest.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from None


def checkpoint_folder(run: Path, step: int) -> Path:
    return run / f"checkpoint-{step}"


def whole_checkpoints(run: Path) -> list[Path]:
    """The earliest first. A checkpoint's manifest is written last and removed first, so one that has it is whole."""
    names = (re.fullmatch(r"checkpoint-([0-9]+)", file.parent.name) for file in run.glob(f"*/{MANIFEST_NAME}"))
    return [checkpoint_folder(run, step) for step in sorted(int(name[1]) for name in names if name)]


def is_path(name: str) -> bool:
    return Path(name).exists() or name.count("/") > 1 or name[:1] in "./~"


def refuse_missing_folder(name: str) -> None:
    if is_path(name) and not Path(name).exists():
        raise InputError(f"{name}: no such model folder")


def adapter_folder(name: str) -> Path | None:
    """Downloads a published adapter. None for any other name on the Hub, such as a base model's."""
    if is_path(name):
        return folder if (folder := Path(name).expanduser()).is_dir() else None
    return _downloaded(name) if find_spec("huggingface_hub") else None


def manifest_of(name: str) -> Manifest | None:
    return read_manifest(folder) if (folder := adapter_folder(name)) else None


def hub_commit(name: str, revision: str | None = None) -> str | None:
    """The version of a model on the Hub that loading it now would give."""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, "config.json", revision=revision)).parent.name
    except Exception:  # whatever the cause, loading the model reports it better
        return None


@cache
def _downloaded(name: str) -> Path | None:
    from huggingface_hub import hf_hub_download, snapshot_download

    try:
        hf_hub_download(name, MANIFEST_NAME)
    except Exception:  # whatever the cause, loading the model reports it better
        return None
    return Path(snapshot_download(name, ignore_patterns=f"{MERGED_FOLDER}/*"))
