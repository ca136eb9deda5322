"""Loads rules, players and records, and makes environments."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from haggler.agents.guard.gate import Guarded, Verdict, load_guard
from haggler.agents.roster import Roster
from haggler.api.arguments import MarketArgument, PlayerArgument, as_name, as_source, rules_of
from haggler.configs.errors import InputError
from haggler.configs.files import ConfigSource
from haggler.envs.adapters.env import GameEnv, GameVectorEnv
from haggler.envs.catalog.load import CatalogSource, load_catalog
from haggler.envs.catalog.products import Split
from haggler.envs.engine import records
from haggler.envs.engine.core import Player, Rules
from haggler.envs.engine.game import Record
from haggler.envs.engine.keys import DialectName
from haggler.envs.engine.mix import load_mix
from haggler.envs.engine.registry import with_counterpart
from haggler.eval.play.lineup import one_player
from haggler.eval.play.records import RECORDS_NAME


def load_rules(market: MarketArgument = "market", *, counterpart: PlayerArgument | None = None) -> Rules:
    """The rules of a shipped market, a YAML file, a dict of its keys, or a game's class."""
    return rules_of(market, counterpart)


def load_player(
    name: PlayerArgument,
    *,
    market: MarketArgument = "market",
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
    roster = Roster(rules_of(market), load_catalog(catalog), seed, restrict, temperature, dialect, api_config)
    player: Player = roster.maker(one_player(as_name(name)))().player
    if guard is None:
        return player
    gate = load_guard(guard)
    gate.check_fit(roster.market, roster.catalog)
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
    mix = load_mix(as_source(market)).with_each(lambda rules: with_counterpart(rules, name))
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
