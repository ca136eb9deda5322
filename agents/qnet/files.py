"""A value network's folder: its weights, and a manifest that says what they were trained on."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from haggler.agents.manifest import Stage
from haggler.agents.qnet.encoding import Array
from haggler.configs.errors import InputError, describe
from haggler.configs.saving import replacing, save_text

MANIFEST_NAME, WEIGHTS_NAME = "qnet.json", "qnet.npz"
MAX_LEVELS, MAX_WIDTH = 100, 1024
PREFIX = "qnet:"


class NetworkManifest(BaseModel):
    format: Literal[1] = 1
    levels: int = Field(ge=1, le=MAX_LEVELS)  # of its offers, in the market
    width: int = Field(ge=1, le=MAX_WIDTH)
    finished: bool
    stage: Stage


def network_folder(name: str) -> Path | None:
    """The folder in a name such as qnet:DIR; None for any other player."""
    return Path(name.removeprefix(PREFIX)).expanduser() if name.startswith(PREFIX) else None


def read_network_manifest(folder: Path) -> NetworkManifest:
    path = folder / MANIFEST_NAME
    if not path.is_file():
        raise InputError(f"{folder}: no value network here; make one with haggler train qnet --output_dir {folder}")
    try:
        return NetworkManifest.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from None


def read_weights(folder: Path) -> dict[str, Array]:
    try:
        with (folder / WEIGHTS_NAME).open("rb") as file:
            return dict(np.load(file))
    except (OSError, ValueError, EOFError, TypeError, zipfile.BadZipFile):
        raise InputError(f"{folder / WEIGHTS_NAME}: missing or damaged; train the network again") from None


def save_network(folder: Path, manifest: NetworkManifest, weights: Mapping[str, Array]) -> None:
    """Each file is replaced whole, so that a crash leaves a network that plays."""
    with replacing(folder / WEIGHTS_NAME) as draft, draft.open("wb") as file:
        np.savez(file, **weights)  # type: ignore[arg-type]
    save_text(folder / MANIFEST_NAME, manifest.model_dump_json(indent=1))
