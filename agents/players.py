"""Players by name, as the command line gives them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from haggler.agents.api_cache import CallCache
from haggler.agents.api_client import ApiClient
from haggler.agents.api_endpoint import PROVIDERS, Endpoint, load_endpoint
from haggler.agents.api_player import ApiPlayer
from haggler.agents.api_spending import Spending
from haggler.agents.baselines import AcceptFirst, Fixed, Optimal, Probe, RandomMoves, Schedule, fixed_price_rewards
from haggler.configs.errors import InputError, suggest
from haggler.envs.moves import Player, SellerView
from haggler.envs.products import Product, products_in
from haggler.envs.rules import Market

NAMES = (
    *("optimal", "schedule", "best-fixed", "fixed:PERCENT", "probe", "accept-first", "random"),
    *("hf:MODEL_OR_ADAPTER", "openai:MODEL", "anthropic:MODEL", "gemini:MODEL", "api:MODEL@BASE_URL"),
)
NEED_THE_SOLVER = ("optimal", "schedule")
TOLD = "+told"  # after an API player's name: it is told how the buyers are drawn


class Seller(NamedTuple):
    player: Player[SellerView]
    setup: str = ""  # what the name leaves unsaid


def is_api(name: str) -> bool:
    return ":" in name and name.partition(":")[0] in PROVIDERS


def model_folder(name: str) -> Path | None:
    kind, _, path = name.partition(":")
    return folder if kind == "hf" and path and (folder := Path(path).expanduser()).is_dir() else None


def require_training_extra(what: str) -> None:
    if not all(find_spec(package) for package in ("torch", "peft", "trl")):
        raise InputError(f'{what} needs the training extra: in a clone of Haggler, run pip install ".[train]"')


@dataclass
class Roster:
    """Makes players, with the settings that they share."""

    market: Market
    catalog: Sequence[Product]
    seed: int = 0
    restrict: bool = True
    temperature: float = 0.0
    dialect: str | None = None  # for models that were not trained in one
    api_config: Path | None = None
    concurrency: int = 8
    cache: CallCache = field(default_factory=lambda: CallCache(None))
    spending: Spending = field(default_factory=Spending)
    _counted: set[str] = field(default_factory=set, init=False)

    @property
    def api_dialect(self) -> str:
        return self.dialect or "dialogue"

    def endpoint(self, name: str) -> Endpoint:
        return load_endpoint(name.removesuffix(TOLD), self.api_config)

    def maker(self, name: str) -> Callable[[], Seller]:
        """Checks a player's name and key at once, and leaves loading a model until the maker is called."""
        kind, _, argument = name.partition(":")
        if kind == "hf" and argument:
            return self._local(str(Path(argument).expanduser()) if argument.startswith("~") else argument)
        seller = self._api(name) if is_api(name) else self._scripted(name)
        return lambda: seller

    def _local(self, source: str) -> Callable[[], Seller]:
        require_training_extra(f"hf:{source}")
        from haggler.agents.local_model import LocalModel
        from haggler.agents.model_files import check_model

        check_model(source)

        def load() -> Seller:
            dialect = self.dialect or self.market.dialect
            model = LocalModel.load(source, dialect, self.restrict, self.temperature, self.seed)
            return Seller(model, model.setup(self.market))

        return load

    def _api(self, name: str) -> Seller:
        endpoint, told = self.endpoint(name), name.endswith(TOLD)
        client = ApiClient(endpoint, self.cache, self.spending, self.concurrency)
        if endpoint.name not in self._counted:  # what earlier runs paid counts against the limit, once
            self._counted.add(endpoint.name)
            self.spending.add(endpoint.cost(*self.cache.tokens(endpoint.name)) or 0)
        setup = f"{self.api_dialect}, unrestricted, {'told' if told else 'not told'} how buyers are drawn"
        return Seller(ApiPlayer(client, self.api_dialect, told), setup)

    def _scripted(self, name: str) -> Seller:
        if name == "best-fixed":
            rewards = fixed_price_rewards(self.market, products_in(self.catalog, "train"))
            percent = max(rewards, key=rewards.__getitem__)
            return Seller(Fixed(percent), f"scripted, {percent}% of list")
        if name.startswith("fixed:"):
            if not (match := re.fullmatch("fixed:([0-9]{1,3})%?", name)):
                raise InputError(f"{name}: expected a whole percentage of the list price, as in fixed:85")
            return Seller(Fixed(int(match[1])), "scripted")
        plain: dict[str, Player[SellerView]] = {
            "optimal": Optimal(),
            "schedule": Schedule(),
            "probe": Probe(),
            "accept-first": AcceptFirst(),
            "random": RandomMoves(self.seed),
        }
        if name not in plain:
            hint = suggest(name, NAMES) or "."
            raise InputError(f"unknown player {name!r}{hint} The players are {', '.join(NAMES)}, or a run folder")
        return Seller(plain[name], "scripted")
