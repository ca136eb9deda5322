"""Loads rules, players and records, and makes environments.

What a program passes is first turned into what a command line would have named, so that both take the same path.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from haggler.agents.guard.gate import Guarded, Verdict, load_guard
from haggler.agents.roster import Roster
from haggler.agents.voice import Voiced
from haggler.configs import user_code
from haggler.configs.errors import InputError
from haggler.configs.files import ConfigSource
from haggler.envs.adapters.env import GameEnv, GameVectorEnv
from haggler.envs.catalog.load import CatalogSource, load_catalog
from haggler.envs.catalog.products import Split
from haggler.envs.engine import records, registry
from haggler.envs.engine.core import Player, Rules
from haggler.envs.engine.game import Record
from haggler.envs.engine.keys import DialectName
from haggler.envs.engine.mix import load_mix
from haggler.envs.engine.registry import RulesSource, game_name
from haggler.eval.lineup import check_seat, facing, one_player, own_market
from haggler.eval.store import RECORDS_NAME

MarketArgument = RulesSource | type[Rules]
PlayerArgument = str | Path | Player | Callable[..., Any]


def load_rules(market: MarketArgument = "market", *, counterpart: PlayerArgument | None = None) -> Rules:
    """The rules of a shipped market, a YAML file, a dict of its keys, or a game's class."""
    return rules_of(market, counterpart)


def load_player(
    name: PlayerArgument,
    *,
    market: MarketArgument | None = None,
    catalog: CatalogSource = "demo",
    guard: ConfigSource | None = None,
    approve: Callable[[Any, Verdict], bool] | None = None,
    restrict: bool = True,
    temperature: float = 0.0,
    dialect: DialectName | None = None,
    api_config: ConfigSource | None = None,
    seed: int = 0,
) -> Player:
    """A player by its name on the command line. A run's folder stands for its adapter.

    A move that the guard holds is played only if `approve(view, verdict)` is true.
    """
    name = one_player(as_name(name))
    rules = own_market([name]) if market is None else rules_of(market)
    check_seat(name, rules)
    roster = Roster(rules, load_catalog(catalog), seed, restrict, temperature, dialect, api_config)
    player: Player = roster.maker(name)().player
    if guard is None:
        return player
    gate = load_guard(guard)
    gate.check_fit(roster.market, roster.catalog)
    if isinstance(player, Voiced):  # the voice words the move that the guard lets through
        return Voiced(Guarded(player.player, gate, approve), player.voice)
    return Guarded(player, gate, approve)


def make_env(
    market: MarketArgument = "market",
    *,
    counterpart: PlayerArgument | None = None,
    catalog: CatalogSource = "demo",
    split: Split = "train",
    num_envs: int | None = None,
    api_config: ConfigSource | None = None,
) -> GameEnv | GameVectorEnv:
    """A Gymnasium environment of any game or mix, with its counterpart loaded. With `num_envs`, the vector form."""
    name = None if counterpart is None else as_name(counterpart)
    mix = load_mix(as_source(market)).with_each(lambda rules: facing(rules, name))
    products = load_catalog(catalog)
    given = mix, products, split, Roster(mix.markets[0], products, api_config=api_config).counterpart(*mix.markets)
    return GameEnv(*given) if num_envs is None else GameVectorEnv(num_envs, *given)


def read_records(source: str | Path) -> list[Record]:
    """The games in a file of records, an evaluation's folder, or a run's folder."""
    path = Path(source).expanduser()
    files = [path / RECORDS_NAME, path / "samples.jsonl"] if path.is_dir() else [path]
    if not (found := [file for file in files if file.is_file()]):
        raise InputError(f"{source}: no file of records, and no folder of an evaluation or a run")
    return list(records.read_records(found[0]))


def as_name(thing: Any) -> str:
    """The name of a player, a reward function or a game's class."""
    return str(thing) if isinstance(thing, str | Path) else user_code.register(thing)


def as_source(market: MarketArgument) -> RulesSource:
    """The market, with any class or function in it replaced by its name."""
    if isinstance(market, type):
        return {"game": as_name(market)}
    if isinstance(market, Rules):
        game = game_name(type(market), type(market).__name__)  # or its records would read back as another class's
        return market if "name" in market.model_fields_set else market.model_copy(update={"name": game})
    if not isinstance(market, Mapping):
        return market
    keys = dict(market)
    if isinstance(keys.get("game"), type):
        keys["game"] = as_name(keys["game"])
    if isinstance(counterpart := keys.get("counterpart"), Mapping):
        keys["counterpart"] = {as_name(player): weight for player, weight in counterpart.items()}
    elif counterpart is not None:
        keys["counterpart"] = list(map(as_name, counterpart)) if isinstance(counterpart, list) else as_name(counterpart)
    return keys


def rules_of(market: MarketArgument, counterpart: PlayerArgument | None = None) -> Rules:
    return facing(registry.load_rules(as_source(market)), None if counterpart is None else as_name(counterpart))
