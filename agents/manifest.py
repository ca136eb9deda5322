"""`haggler.json`: what an adapter was trained on and how its training went. It lies beside the weights."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from haggler.configs.errors import InputError, describe
from haggler.envs.rules import Market

MANIFEST_NAME = "haggler.json"


class Stage(BaseModel):
    """One training run in an adapter's life."""

    trainer: str
    catalog: str
    seed: int
    steps: int
    minutes: float  # of training, validation left out
    curve: list[dict[str, float | None]]  # the validation scores, each with its step and minutes


class Manifest(BaseModel):
    format: Literal[1] = 1
    market: Market
    restrict_moves: bool
    max_completion_length: int
    stages: list[Stage]  # a warm start first

    def to_json(self) -> str:
        return self.model_dump_json(indent=1)

    def save(self, folder: Path) -> None:
        """All or nothing, because a checkpoint counts as whole once it has a manifest."""
        draft = folder / f"{MANIFEST_NAME}.part"
        draft.write_text(self.to_json())
        draft.replace(folder / MANIFEST_NAME)


def read_manifest(folder: str | Path) -> Manifest | None:
    path = Path(folder, MANIFEST_NAME)
    if not path.is_file():
        return None
    try:
        return Manifest.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from None
