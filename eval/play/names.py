"""The names that users give to players, as in `trained=hf:runs/demo/adapter`. Records keep the players' own."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from haggler.agents.roster import GUARDED, TOLD
from haggler.configs.errors import InputError
from haggler.eval.play.lineup import Told, line_up

_NAMED = re.compile(r"([^:/=]+)=(.+)")


def named_line_up(words: Sequence[str], told: Told) -> tuple[list[str], dict[str, str]]:
    """The players that these words stand for, and the name of each that was given one."""
    players: list[str] = []
    names: dict[str, str] = {}
    for word in words:
        if not (named := _NAMED.fullmatch(word)) or Path(word).exists():
            players += line_up([word], told)
            continue
        players += (theirs := line_up([named[2]], told))
        for player in theirs:
            name = named[1] + _which(player, theirs)
            if names.setdefault(player, name) != name:
                raise InputError(f"{player} has two names, {names[player]} and {name}")
    if taken := set(names.values()) & (set(players) - names.keys()):
        raise InputError(f"{min(taken)} is a player's own name, and cannot be given to another")
    return list(dict.fromkeys(players)), names


def _which(player: str, among: Sequence[str]) -> str:
    """What sets a player apart from the others that one word stands for."""
    if len(among) == 1:
        return ""
    if among[-1].endswith(TOLD):
        return TOLD if player.endswith(TOLD) else ""
    return f" {Path(player).name}"


def shown_name(player: str, names: Mapping[str, str]) -> str:
    """The name of a player in a record, where it may be behind a guard."""
    bare = player.removesuffix(GUARDED)
    return names.get(bare, bare) + player.removeprefix(bare)
