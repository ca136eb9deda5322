"""Finds an adapter's folder, whether it is on this machine or published on the Hub."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from haggler.agents.manifest import MANIFEST_NAME, Manifest, read_manifest
from haggler.configs.errors import InputError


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
    return Path(snapshot_download(name))
