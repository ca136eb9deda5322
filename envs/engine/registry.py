"""From a market file to the rules of its game, whose class is found by name."""

import inspect
import json
import os
import pkgutil
import re
from collections.abc import Mapping
from contextlib import nullcontext
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_args

from pydantic import BaseModel, BeforeValidator, SerializeAsAny, ValidationError

from haggler.configs import user_code
from haggler.configs.errors import InputError, describe, suggest
from haggler.configs.files import ConfigSource, load_config
from haggler.envs.catalog.demo import demo_catalog
from haggler.envs.engine.core import Rules
from haggler.envs.engine.game import Game
from haggler.envs.engine.scripts import ScriptedSide, user_player
from haggler.envs.engine.turns import play_out
from haggler.envs.language import ENGLISH, check_language

RulesSource = ConfigSource | Rules
AnyRules = TypeVar("AnyRules", bound=Rules)
MIX_KEY = "mix"  # a market file with this key is a distribution of markets
ADAPTER_MARK = "haggler.json"  # a folder with this file is an adapter's, and may have been downloaded
REQUIRED_METRICS = ("reward", "deal_rate", "violation_rate")


def load_rules(source: RulesSource = "market", named_in: Path | None = None) -> Rules:
    """The rules of a shipped market, a YAML file, a dict, or a user's game as `FILE.py:NAME`.

    Code that the source names is loaded, unless it or the file that it is `named_in` came with an adapter. `Rules` pass
    through unchanged, and none of theirs is.
    """
    if isinstance(source, Rules):
        return source
    if isinstance(source, str) and (user_code.is_code(source) or source.endswith(".py")):
        source = {"game": source}
    keys, place = load_config("markets", source)
    if MIX_KEY in keys:
        raise InputError(f"{source if isinstance(source, str) else place}: a mix is for training; name one market here")
    in_a_file = not isinstance(source, Mapping)
    files = [named_in, place if in_a_file else None]
    code = game if isinstance(game := keys.get("game"), str) and (":" in game or game.endswith(".py")) else ""
    if code:
        keys["game"] = game_name(_load_code(code, place, files), code)
    keys.setdefault("name", place.stem if in_a_file else keys.get("game", "market"))
    with user_code.blamed_on(code) if code else nullcontext():
        rules = checked_rules(keys, place)
        if code:
            _try_out(rules)
    for name in rules.opponent_code:
        _load_code(name, place, files)
        user_player(name)
    return rules


def checked_rules(keys: Mapping[str, Any], place: str | Path) -> Rules:
    """The rules that these keys state. It runs none of the code that they name."""
    try:
        game = game_class(keys.get("game", "market"))
        rules = game.model_validate(keys)
        check_language(rules.language)
        if rules.language != ENGLISH and not rules.TRANSLATED:
            raise InputError(f"language: the language files do not translate the prompts of {rules.game}")
        return rules
    except ValidationError as error:
        raise InputError(f"{place}: {describe(error, _known_keys(game))}") from None
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def changed_rules(
    rules: AnyRules, keys: Mapping[str, Any], place: str | Path, named_in: Path | None = None
) -> AnyRules:
    """The rules with some keys that the user has changed. Counterparts among those are loaded."""
    if keys.get("game", rules.game) != rules.game:
        raise InputError(f"{place}: game: it cannot be changed from {rules.game}")
    changed = checked_rules(rules.model_dump() | dict(keys), place)
    for name in changed.opponent_code if "counterpart" in keys else ():
        _load_code(name, place, files=[named_in])
        user_player(name)
    return cast(AnyRules, changed)


def with_counterpart(rules: AnyRules, player: str | None) -> AnyRules:
    """The rules with every other seat given to the player that the user named, if any."""
    return changed_rules(rules, rules.counterpart_keys(player), "--counterpart") if player else rules


def with_role(rules: AnyRules, role: str | None) -> AnyRules:
    """The rules with the learner in the role that the user named, if any."""
    return changed_rules(rules, {"role": role}, rules.name) if role else rules


def only(kind: type[AnyRules], rules: Rules) -> AnyRules:
    """The rules, for something that works with one kind of game alone."""
    if not isinstance(rules, kind):
        name = kind.model_fields["game"].default
        wanted = f"`{name}`" if isinstance(name, str) else kind.KIND
        raise InputError(f"{rules.name}: game: only {wanted} will do here, not {rules.game!r}")
    return rules


def stored_rules(keys: object) -> Rules:
    """The rules inside a record or a manifest. A game is known there by its name, and never by its code."""
    if isinstance(keys, Rules):
        return keys
    return game_class(keys.get("game", "market") if isinstance(keys, dict) else "market").model_validate(keys)


# For a field of a stored file.
StoredRules = Annotated[SerializeAsAny[Rules], BeforeValidator(stored_rules)]


def game_class(name: object) -> type[Rules]:
    _import_games(os.environ.get("HAGGLER_GAMES", ""))
    if not isinstance(name, str) or name not in Rules.GAMES:
        known = sorted(Rules.GAMES)
        raise InputError(
            f"game: {name!r} is not one of {', '.join(known)}{suggest(str(name), known) or '.'} "
            "For a game of your own, name its Python file in HAGGLER_GAMES"
        )
    return Rules.GAMES[name]


def came_with_an_adapter(file: Path) -> bool:
    """Whether a file lies anywhere under an adapter's folder, or is reached by a link that does."""
    folders = [Path(os.path.abspath(file)).parent, file.parent.resolve()]
    if any((above / ADAPTER_MARK).exists() for folder in folders for above in (folder, *folder.parents)):
        return True
    # One link at a time, since the files of a downloaded adapter are themselves links, out of its folder.
    return file.is_symlink() and came_with_an_adapter(file.parent.resolve() / file.readlink())


def _load_code(name: str, place: str | Path, files: list[Path | None]) -> Any:
    """`files` are those that led to the name."""
    for file in files:
        if file and came_with_an_adapter(file):
            raise InputError(
                f"{file} came with an adapter and names the code {name!r}; to run that, copy the file to another folder"
            )
    try:
        return user_code.load(name)
    except InputError as error:
        raise InputError(f"{place}: {error}") from error.__cause__


def game_name(game: object, name: str) -> str:
    """What records will call a user's class of game, which was given as `name`."""
    if not (inspect.isclass(game) and issubclass(game, Rules)):
        raise InputError(f"{name}: expected a subclass of Duel, Multiparty or Rules")
    if inspect.isabstract(game):
        raise InputError(f"{name}: it lacks {', '.join(sorted(game.__abstractmethods__))}")
    default = game.model_fields["game"].default
    if Rules.GAMES.get(default) is not game:
        raise InputError(f'{name}: give it a name of its own for records to use, as in game: str = "lease"')
    return str(default)


def _try_out(rules: Rules) -> None:
    """Plays a user's game once, so that a mistake in it shows before any long work starts."""
    if missing := [name for name in REQUIRED_METRICS if name not in rules.metrics()]:
        raise InputError(f"its metrics lack {', '.join(missing)}; add yours to those of the base class")
    if not rules.script(rules.sound_script):
        return
    game, script = Game(rules.draw_scenario(demo_catalog(), seed=0)), ScriptedSide(rules.sound_script)
    play_out([game], script, script)
    try:
        rules.record_class.from_stored(rules, json.loads(game.record().to_json()), {"player": ""})
    except ValidationError as error:
        finding = error.errors()[0]
        place = ".".join(str(part) for part in finding["loc"])
        raise InputError(f"its record could not be stored: {place} is {repr(finding['input'])[:60]}") from None


def _known_keys(model: type[BaseModel]) -> list[str]:
    """A model's keys, and those of the models inside it."""
    keys, waiting = list(model.model_fields), [field.annotation for field in model.model_fields.values()]
    while waiting:
        kind = waiting.pop()
        keys += kind.model_fields if inspect.isclass(kind) and issubclass(kind, BaseModel) else ()
        waiting += get_args(kind)
    return keys


@cache
def _import_games(own_sources: str) -> None:
    """A shipped game is the market, or a module of `envs/games/`."""
    for module in pkgutil.walk_packages([str(Path(__file__).parents[1] / "games")], "haggler.envs.games."):
        import_module(module.name)
    import_module("haggler.envs.market.rules")
    without_names = re.sub(r"(?<=\.py):[A-Z]\w*(?![\w./])", "", own_sources)  # as in FILE.py:Name
    for source in filter(None, without_names.split(os.pathsep)):
        if not (Path(source).is_file() if source.endswith(".py") else source.replace(".", "_").isidentifier()):
            raise InputError(f"HAGGLER_GAMES: {source} is not a Python file")
        user_code.import_source(source)
