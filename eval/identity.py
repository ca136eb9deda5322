"""What stored games must agree with to be used again: the games that were drawn, and the players as they were.

Stored plans hold these texts, so they are a format. None depends on the classes of a game's rules or scenarios.
"""

import ast
import hashlib
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from haggler.agents.guard.gate import Guard
from haggler.agents.manifest import hub_commit
from haggler.agents.qnet.network import MANIFEST_NAME as NETWORK_MANIFEST
from haggler.agents.qnet.network import network_folder, read_network_manifest
from haggler.agents.roster import Roster, is_api, model_folder, model_source, voice_name
from haggler.configs import user_code
from haggler.configs.errors import InputError, describe
from haggler.configs.saving import save_text
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Failure, Rules
from haggler.envs.engine.game import Game, Record
from haggler.envs.engine.keys import VOICE, split_voice
from haggler.envs.engine.records import parse_record
from haggler.envs.language import ENGLISH, load_language
from haggler.envs.market.rules import Market

STAMPS_NAME = "models.json"
SOURCES = "; sources "  # in a fingerprint, before the hash of what its players load from elsewhere
_STAMPS = TypeAdapter(dict[str, int | str])
_PRODUCT_FIELDS = ("sku", "title", "list_price", "cost", "category", "description", "currency", "to_buy")


def digest(value: Any) -> str:
    """A hash of plain values, as canonical JSON."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def games_digest(rules: Rules, products: Iterable[Product], seeds: Iterable[int], roster: Roster) -> str:
    """A hash of the games that these seeds draw, with their language, their code and whoever answers the learner."""
    counterparts = sorted({*rules.opponent_models, *rules.opponent_code})
    return digest(
        {
            "game": rules.game,
            # Without the defaults, so that a key added by a later release changes nothing.
            "rules": rules.model_dump(mode="json", exclude_defaults=True),
            "products": [[getattr(product, field) for field in _PRODUCT_FIELDS] for product in products],
            "seeds": list(seeds),
            "language": None if rules.language == ENGLISH else load_language(rules.language).model_dump(mode="json"),
            "imports": _imports_of(type(rules).__mro__),
            "counterparts": [fingerprint(name, roster) + sources([name]) for name in counterparts],
        }
    )


def fingerprint(player: str, roster: Roster) -> str:
    """A text that changes when a player's own files or settings do. `sources` covers what it loads besides."""
    if VOICE in player:
        return VOICE.join(fingerprint(part, roster) for part in _decider_and_voice(player))
    if is_api(player):
        endpoint = roster.endpoint(player)
        return hashlib.sha256(repr((endpoint.base_url, endpoint.body([]), roster.api_dialect)).encode()).hexdigest()
    if user_code.is_code(player):
        return user_code.source_digest(player)
    if network := network_folder(player):
        read_network_manifest(network)  # refuses a missing or damaged one
        return hashlib.sha256(to_json(json.loads((network / NETWORK_MANIFEST).read_bytes()))).hexdigest()
    if player == "best-fixed" and isinstance(roster.market, Market) and not roster.market.only_reference_buyers:
        return "tuned against the counterpart"  # a plan of format 1 holds one that was tuned against reference buyers
    if not model_source(player):
        return "scripted"
    folder = model_folder(player)
    stamp = _stamp(folder, roster.out) if folder else 0
    return repr((stamp, roster.restrict, roster.temperature, roster.dialect))


def guard_fingerprint(guard: Guard | None) -> str:
    """What a guard adds to its player's fingerprint. It counts by its rules alone, as their `repr` has them."""
    if guard is None:
        return ""
    stated = [(key, getattr(guard.rules, key)) for key in sorted(guard.rules.model_fields_set)]
    return f", guard {hashlib.sha256(repr(stated).encode()).hexdigest()}"


def sources(players: Sequence[str]) -> str:
    """The end of a fingerprint: the modules that these players import, and the models that they stand on, if any."""
    found: list[str] = []
    for player in (part for name in players for part in _decider_and_voice(name)):
        if model_source(player):
            found += _weights_under(player)
        elif not is_api(player) and user_code.is_code(player):
            found += _imports_of_file(user_code.source_file(player))
    return SOURCES + digest(found) if found else ""


def same_player(stored: object, now: str) -> bool:
    """Whether two fingerprints agree. A plan of format 1 holds no sources, so there the rest must do."""
    return stored in (now, now.partition(SOURCES)[0])


def unplayed(scenario: Any) -> Record:
    """The record of a game in which nobody moved. It holds the draws just as a stored record does."""
    game = Game(scenario)
    game.void(Failure.NO_ANSWER)
    record: Record = game.record()
    return record


def same_game(stored: Record, planned: Record) -> bool:
    """Whether a stored record is of a planned game. This is how a plan of format 1, which hashed classes, is known."""
    planned = parse_record(planned.to_json().encode(), "a planned game")  # JSON makes lists of tuples
    return bool(stored.scenario == planned.scenario)


def _decider_and_voice(name: str) -> list[str]:
    player, model = split_voice(name)
    return [player, voice_name(model)] if model else [player]


def _weights_under(player: str) -> list[str]:
    """The version of a model on the Hub, or of an adapter's base model."""
    name, revision = model_source(player), None
    if folder := model_folder(player):
        if not (config := folder / "adapter_config.json").is_file():
            return []
        adapter = json.loads(config.read_bytes())
        name, revision = adapter["base_model_name_or_path"], adapter.get("revision")
    if Path(name).is_dir():
        return [_content(Path(name))]
    return [commit] if (commit := hub_commit(name, revision)) else []


def _stamp(folder: Path, out: Path | None) -> int | str:
    """Stands for a model's content, so that a copy is the same player and a retrained one is not.

    The first release stamped a model with the time of its last change, and stored plans hold those stamps. So new
    content still takes that time as its stamp, unless other content has, and `out` keeps the stamps that were given.
    """
    path = out / STAMPS_NAME if out else None
    try:
        stamps = _STAMPS.validate_json(path.read_bytes()) if path and path.exists() else {}
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from None
    if (content := _content(folder)) not in stamps:
        changed = max((file.stat().st_mtime_ns for file in folder.iterdir() if file.is_file()), default=0)
        stamps[content] = content if changed in stamps.values() else changed
        if path:
            save_text(path, json.dumps({"format": 1} | stamps, indent=1))
    return stamps[content]


def _content(folder: Path) -> str:
    files = [file for file in sorted(folder.iterdir()) if file.is_file()]
    parts = [(file.name, _file_digest(file, file.stat().st_ctime_ns)) for file in files]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@cache
def _file_digest(file: Path, changed: int) -> str:
    """Weights may be large, so a file is read again only if it has `changed`."""
    with file.open("rb") as data:
        return hashlib.file_digest(data, "sha256").hexdigest()


def _imports_of(classes: Iterable[type]) -> list[str]:
    files = [getattr(sys.modules.get(kind.__module__), "__file__", None) for kind in classes]
    return [found for file in files if file and user_code.is_users(file) for found in _imports_of_file(Path(file))]


def _imports_of_file(start: Path | None) -> list[str]:
    """The hashes of the user's own modules that a file imports, however indirectly."""
    files = [start.resolve()] if start else []
    for file in files:  # the list grows as imports are found
        files += sorted({found.resolve() for found in _imported_by(file)} - set(files))
    return sorted(_file_digest(file, file.stat().st_ctime_ns) for file in files[1:])


def _imported_by(file: Path) -> Iterator[Path]:
    """Read from the source, since a module does not show where a constant came from, or what a function imports."""
    try:
        tree = ast.parse(file.read_bytes())
    except SyntaxError:  # it is reported if it is ever run
        return
    for node in ast.walk(tree):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        package, level = getattr(node, "module", None) or "", getattr(node, "level", 0)
        roots = [file.parents[level - 1]] if level else [Path(folder) for folder in sys.path]
        for alias in node.names:
            parts = f"{package}.{alias.name}".strip(".").split(".")
            modules = [root.joinpath(*parts[: depth + 1]) for root in roots for depth in range(len(parts))]
            candidates = [path for module in modules for path in (module.with_suffix(".py"), module / "__init__.py")]
            yield from (path for path in candidates if user_code.is_users(str(path)))
