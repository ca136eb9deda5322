"""From the names on a command line to the players that an evaluation scores."""

import hashlib
from collections.abc import Sequence
from typing import Literal

from haggler.agents.manifest import MANIFEST_NAME, Stage, read_manifest, whole_checkpoints
from haggler.agents.players import NAMES, TOLD, Roster, is_api, model_folder

Told = Literal["both", "yes", "no"]


def line_up(names: Sequence[str], told: Told) -> list[str]:
    """A run folder stands for its checkpoints, and an API model for itself told and not told about the buyers."""
    players = []
    for name in names:
        folder = model_folder(name) or (None if name in NAMES else model_folder(f"hf:{name}"))
        if folder and not (folder / MANIFEST_NAME).exists() and (checkpoints := whole_checkpoints(folder)):
            players += [f"hf:{checkpoint}" for checkpoint in checkpoints]
        elif folder:
            players.append(name if name.startswith("hf:") else f"hf:{name}")
        elif is_api(name) and not name.endswith(TOLD):
            players += [name] * (told != "yes") + [name + TOLD] * (told != "no")
        else:
            players.append(name)
    return list(dict.fromkeys(players))


def training_record(player: str) -> list[Stage]:
    folder = model_folder(player)
    manifest = read_manifest(folder) if folder else None
    return manifest.stages if manifest else []


def stamp(player: str, roster: Roster) -> str:
    """Changes when the same name would play differently, so that its old games are not taken for new."""
    if is_api(player):
        endpoint = roster.endpoint(player)
        return hashlib.sha256(repr((endpoint.base_url, endpoint.body([]), roster.api_dialect)).encode()).hexdigest()
    if not player.startswith("hf:"):
        return "scripted"
    folder = model_folder(player)
    changed = max((file.stat().st_mtime_ns for file in folder.iterdir() if file.is_file()), default=0) if folder else 0
    return repr((changed, roster.restrict, roster.temperature, roster.dialect))
