"""Trains an adapter from Python."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from haggler.agents.manifest import Manifest, read_manifest
from haggler.agents.qnet.network import MANIFEST_NAME as NETWORK_MANIFEST
from haggler.agents.roster import require_training_extra
from haggler.api.loading import MarketArgument, PlayerArgument, as_name, as_source
from haggler.configs import user_code
from haggler.configs.errors import InputError, suggest
from haggler.configs.files import ConfigSource
from haggler.envs.catalog.load import CatalogSource, load_catalog, write_csv
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Rules
from haggler.rewards.shaping import RewardFunction

TRAINERS = ("grpo", "ppo", "sft", "qnet")


@dataclass(frozen=True)
class TrainResult:
    """A finished training run."""

    folder: Path
    metrics: list[dict[str, Any]] = field(repr=False)  # the lines of its `metrics.jsonl`
    manifest: Manifest | None = field(repr=False)  # None for a value network, and on every process but the first

    @property
    def adapter(self) -> Path:
        return self.folder / "adapter"

    @property
    def player(self) -> str:
        """The name of its adapter, or its value network, as a player."""
        return f"qnet:{self.folder}" if (self.folder / NETWORK_MANIFEST).exists() else f"hf:{self.adapter}"


def train(
    trainer: str = "grpo",
    *,
    config: ConfigSource | None = None,
    market: MarketArgument | Sequence[MarketArgument] | None = None,
    counterpart: PlayerArgument | None = None,
    catalog: CatalogSource | None = None,
    reward_funcs: Sequence[str | RewardFunction] | None = None,
    **keys: Any,
) -> TrainResult:
    """`haggler train`: trains to the end. `keys` are a recipe's, and replace those of `config`."""
    if trainer not in TRAINERS:
        raise InputError(f"trainer: {trainer!r} is not one of {', '.join(TRAINERS)}{suggest(trainer, TRAINERS)}")
    require_training_extra("Training")
    given = {"market": market, "counterpart": counterpart, "catalog": catalog, "reward_funcs": reward_funcs}
    keys |= {key: value for key, value in given.items() if value is not None}
    output_dir = keys.get("output_dir") or (config.get("output_dir") if isinstance(config, Mapping) else None)
    flags = _as_stored(keys, output_dir)
    if config is not None:
        flags["config"] = _as_stored(config, output_dir) if isinstance(config, Mapping) else str(config)
    folder = import_module(f"haggler.train.{trainer}").train(flags)
    log = folder / "metrics.jsonl"
    metrics = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    return TrainResult(folder, metrics, read_manifest(folder / "adapter"))


def _as_stored(keys: Mapping[str, Any], output_dir: str | Path | None) -> dict[str, Any]:
    """The keys as a run's `config.yaml` can hold them."""
    stored = {key: str(value) if isinstance(value, Path) else value for key, value in keys.items()}
    if "market" in stored:
        market = stored["market"]
        stored["market"] = list(map(_market_key, market)) if isinstance(market, list | tuple) else _market_key(market)
    if stored.get("counterpart") is not None:
        stored["counterpart"] = as_name(stored["counterpart"])
    if (functions := stored.get("reward_funcs")) is not None:
        stored["reward_funcs"] = list(map(as_name, functions if isinstance(functions, list | tuple) else [functions]))
    if not isinstance(stored.get("catalog", ""), str):
        stored["catalog"] = _saved(load_catalog(stored["catalog"]), output_dir)
    return stored


def _market_key(given: MarketArgument) -> Any:
    market = as_source(str(given) if isinstance(given, Path) else given)
    if not isinstance(market, Rules):
        return market
    for name in market.opponent_code:
        user_code.loaded(name)  # these may be a record's rules, whose code a dict would run
    return market.model_dump(mode="json")


def _saved(products: Sequence[Product], output_dir: str | Path | None) -> str:
    """Writes the products into the run's folder. The file is named by its content, so it replaces no other."""
    if not output_dir:
        raise InputError("catalog: products are saved with the run, so give output_dir too")
    path = Path(output_dir, f"catalog-{hashlib.sha256(repr(products).encode()).hexdigest()[:8]}.csv")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_csv(path, products)
    return str(path)
