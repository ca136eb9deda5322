"""From a market file to the rules of a two-sided game, whose class is found by name."""

import os
import sys
from functools import cache
from importlib import import_module, util
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from haggler.configs.errors import InputError, describe, suggest
from haggler.configs.files import locate, read_config
from haggler.envs.duel.rules import Duel
from haggler.envs.language.files import check_language


def load_duel(source: str | Path | Duel, role: str | None = None) -> Duel:
    """The rules of a shipped market or a YAML file. `role` replaces the learner's."""
    if isinstance(source, Duel):
        return checked_duel(source.model_dump() | {"role": role}, source.name) if role else source
    path = locate("markets", source)
    return checked_duel({"name": path.stem, **read_config(path), **({"role": role} if role else {})}, path)


def checked_duel(keys: dict[str, Any], place: str | Path) -> Duel:
    try:
        game = duel_class(keys.get("game", "market"))
        rules = game.model_validate(keys)
        check_language(rules.language)
        return rules
    except ValidationError as error:
        raise InputError(f"{place}: {describe(error, game.model_fields)}") from None
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def duel_class(name: object) -> type[Duel]:
    _import_games(os.environ.get("HAGGLER_GAMES", ""))
    if not isinstance(name, str) or name not in Duel.GAMES:
        known = sorted(Duel.GAMES) if name == "market" else ["market", *sorted(Duel.GAMES)]
        raise InputError(
            f"game: {name!r} is not one of {', '.join(known)}{suggest(str(name), known) or '.'} "
            "For a game of your own, name its Python file in HAGGLER_GAMES"
        )
    return Duel.GAMES[name]


def as_duel(keys: object) -> Duel:
    """For rules that are stored inside a record."""
    if isinstance(keys, Duel):
        return keys
    return duel_class(keys.get("game") if isinstance(keys, dict) else None).model_validate(keys)


@cache
def _import_games(own_files: str) -> None:
    """Users' code is named in the environment and never in data, so no downloaded file can get code run."""
    for module in ("bilateral.definition", "multi_issue.rules", "supply.definition"):
        import_module(f"haggler.envs.{module}")
    for path in map(Path, filter(None, own_files.split(os.pathsep))):
        spec = util.spec_from_file_location(f"haggler_game_{path.stem}", path)
        if not (spec and spec.loader and path.is_file()):
            raise InputError(f"HAGGLER_GAMES: {path} is not a Python file")
        sys.modules[spec.name] = util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[spec.name])
