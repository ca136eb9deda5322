"""The files of a run: its config, versions, metrics, sample games and adapter."""

import json
import platform
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import yaml

from haggler.agents.manifest import MANIFEST_NAME, Manifest
from haggler.configs.files import CONFIG_FORMAT
from haggler.envs.engine.game import Record

PACKAGES = ("haggler", "torch", "transformers", "trl", "peft", "accelerate", "datasets", "gymnasium", "numpy", "vllm")
ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")


def write_config(folder: Path, resolved: dict[str, Any]) -> None:
    plain = json.loads(json.dumps({"format": CONFIG_FORMAT, **resolved}))  # enums become their values
    (folder / "config.yaml").write_text(yaml.safe_dump(plain, sort_keys=False))


def start_folder(folder: Path, resolved: dict[str, Any], history: Sequence[dict[str, Any]], step: int) -> None:
    """Sets the logs back to `step`, since whatever came after the checkpoint is about to happen again."""
    write_config(folder, resolved)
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


def append_samples(folder: Path, episodes: Iterable[Record], step: int) -> None:
    with (folder / "samples.jsonl").open("a") as file:
        file.writelines(f"{replace(episode, player=_sample_player(step)).to_json()}\n" for episode in episodes)


def _sample_player(step: int) -> str:
    return f"step {step}"


def export_adapter(checkpoint: Path, folder: Path, tokenizer: Any, manifest: Manifest) -> None:
    """The weights, the tokenizer with its chat template, and the manifest. Leaves an equal adapter untouched."""
    if (folder / MANIFEST_NAME).exists() and (folder / MANIFEST_NAME).read_text() == manifest.to_json():
        return
    folder.mkdir(exist_ok=True)
    for name in ADAPTER_FILES:
        shutil.copy(checkpoint / name, folder)
    tokenizer.save_pretrained(folder)
    manifest.save(folder)
