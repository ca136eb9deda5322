"""Turns what a program passes into what a command line would have named, so that both take the same path."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from haggler.configs import user_code
from haggler.envs.engine.core import Player, Rules
from haggler.envs.engine.registry import RulesSource, game_name, load_rules, with_counterpart

MarketArgument = RulesSource | type[Rules]
PlayerArgument = str | Path | Player | Callable[..., Any]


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
    return with_counterpart(load_rules(as_source(market)), None if counterpart is None else as_name(counterpart))
