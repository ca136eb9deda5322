"""From the names on a command line to the players that an evaluation scores."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from haggler.agents.manifest import MANIFEST_NAME, Stage, read_manifest, whole_checkpoints
from haggler.agents.qnet.network import network_folder, read_network_manifest
from haggler.agents.roster import NAMES, TOLD, is_api, model_folder, model_source, require_training_extra
from haggler.agents.scaffold import without_scaffold
from haggler.envs.engine.keys import BASE
from haggler.envs.engine.registry import AnyRules

Told = Literal["both", "yes", "no"]


def line_up(names: Sequence[str], told: Told) -> list[str]:
    """The players that these names stand for.

    A run folder stands for its checkpoints, and an API model for itself told and not told about the buyers.
    """
    players = []
    for name in names:
        if name and name not in NAMES and Path(name).expanduser().is_dir():
            name = f"hf:{name}"
        folder = model_folder(name)
        if folder and not (folder / MANIFEST_NAME).exists() and (checkpoints := whole_checkpoints(folder)):
            players += [f"{name.partition(':')[0]}:{checkpoint}{_scaffold_of(name)}" for checkpoint in checkpoints]
        elif is_api(name) and not name.endswith(TOLD):
            players += {"no": [name], "yes": [name + TOLD], "both": [name, name + TOLD]}[told]
        else:
            players.append(name)
    return list(dict.fromkeys(players))


def with_base_buyer(market: AnyRules, named: str | None, players: Sequence[str]) -> AnyRules:
    """The rules with a model in place of `base`.

    Every player must meet the same buyers, so `base` is the one named, or the first local player's base model.
    """
    local = next((name for name in players if model_source(name)), None)
    if local and not named and BASE in market.opponent_models:
        require_training_extra(local)
        from haggler.agents.local.model_files import check_model

        named = f"{local.partition(':')[0]}:{check_model(model_source(local)) or model_source(local)}"
    return market.with_base_buyer(named) if named else market


def training_record(player: str) -> list[Stage]:
    if network := network_folder(player):
        return [read_network_manifest(network).stage]
    folder = model_folder(player)
    manifest = read_manifest(folder) if folder else None
    return manifest.stages if manifest else []


def training_rewards(player: str) -> list[tuple[float, float]]:
    """The minutes, and the mean reward of its own sampled games, from the log of the run that an adapter lies in."""
    folder, stages = model_folder(player), training_record(player)
    if not (folder and stages and (log := folder.parent / "metrics.jsonl").is_file()):
        return []
    # A run that is still going may have written half a line.
    lines = [json.loads(line) for line in log.read_text().splitlines(keepends=True) if line.endswith("\n")]
    *earlier, last = stages
    start = sum(stage.minutes for stage in earlier)
    own = (line for line in lines if "games/reward" in line and line["step"] <= last.steps)
    return [(start + line["minutes"], line["games/reward"]) for line in own]


def one_player(name: str) -> str:
    """The name of a single player. A run folder stands for its finished adapter."""
    if (adapter := Path(model_source(name) or name).expanduser() / "adapter").is_dir():
        return f"{name.partition(':')[0] if model_source(name) else 'hf'}:{adapter}{_scaffold_of(name)}"
    return line_up([name], "no")[-1]


def _scaffold_of(name: str) -> str:
    return name.removeprefix(without_scaffold(name))
