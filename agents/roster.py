"""Players by name, as the command line gives them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from haggler.agents.api.client import ApiClient
from haggler.agents.api.endpoint import PROVIDERS, Endpoint, load_endpoint
from haggler.agents.api.player import ApiBackend, ApiPlayer
from haggler.agents.api.spending import CallCache, Spending
from haggler.agents.baselines import (
    AcceptFirst,
    Fixed,
    FixedInHindsight,
    Optimal,
    Probe,
    RandomMoves,
    Schedule,
    fixed_price_rewards,
    simulated_best_fixed,
)
from haggler.agents.counterparts import ChatBackend, ModelBuyers, ModelOpponents
from haggler.agents.manifest import adapter_folder, refuse_missing_folder
from haggler.agents.qnet.network import ValueNetwork, network_folder
from haggler.agents.scaffold import Scaffold, without_scaffold
from haggler.agents.threshold import BestThreshold, Threshold
from haggler.agents.voice import Voice, Voiced, check_fit
from haggler.configs import user_code
from haggler.configs.errors import InputError, suggest
from haggler.configs.files import ConfigSource
from haggler.envs.catalog.products import Product, products_in
from haggler.envs.engine.core import Player, Rules
from haggler.envs.engine.keys import BASE, EITHER, VOICE, split_voice
from haggler.envs.engine.scripts import ScriptedSide, UserPlayer
from haggler.envs.market.buyers.scripted import ScriptedBuyers
from haggler.envs.market.keys import RECORDED
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import SELLER

if TYPE_CHECKING:
    from haggler.agents.local.player import Loader

MODEL_NAMES = (
    *("hf:MODEL_OR_ADAPTER", "vllm:MODEL_OR_ADAPTER"),
    *("openai:MODEL", "anthropic:MODEL", "gemini:MODEL", "api:MODEL@BASE_URL"),
)
OTHER_NAMES = (*MODEL_NAMES, "qnet:DIR", "py:FILE.py:NAME")  # the players of every game, besides its scripts
NAMES = (
    "optimal",
    "schedule",
    "best-fixed",
    "hindsight-fixed",
    "fixed:PERCENT",
    "best-threshold",
    "best-falling",
    "threshold:PERCENT",
    "probe",
    "probe:PERCENT",
    "accept-first",
    "random",
    *OTHER_NAMES,
)
NEED_THE_SOLVER = ("optimal", "schedule")
TUNED = ("best-fixed", "best-threshold", "best-falling")  # on thousands of games against the counterpart
GUARDED = "+guard"  # after a player's name: its moves crossed a guard
TOLD = "+told"  # after an API player's name: it is told how the buyers are drawn


class Entrant(NamedTuple):
    """A player that is ready to play, and how it was set up."""

    player: Any  # a `Player`
    setup: str = ""  # what the name leaves unsaid


def is_api(name: str) -> bool:
    return ":" in name and name.partition(":")[0] in PROVIDERS


def model_source(name: str) -> str:
    """The folder or Hub name in a local player's name; empty for any other player."""
    kind, _, source = without_scaffold(name).partition(":")
    if kind not in ("hf", "vllm"):
        return ""
    return str(Path(source).expanduser()) if source.startswith("~") else source


def model_folder(name: str) -> Path | None:
    """A local player's folder, or None. A published adapter's is its download."""
    return adapter_folder(source) if (source := model_source(name)) else None


def voice_name(model: str) -> str:
    """A speaker's folder may be named alone."""
    return f"hf:{model}" if model and Path(model).expanduser().is_dir() else model


def require_training_extra(what: str) -> None:
    if not all(find_spec(package) for package in ("torch", "peft", "trl")):
        raise InputError(f'{what} needs the training extra: in a clone of Haggler, run pip install ".[train]"')


def require_vllm(what: str) -> None:
    if not find_spec("vllm"):
        raise InputError(f'{what} needs vLLM: in a clone of Haggler, run pip install ".[vllm]"')


def from_other_seats(rules: Rules) -> Rules:
    """The rules with the learner moved to a seat that its counterparts have."""
    if isinstance(rules, Market):
        return rules.model_copy(update={"seat": 1 if rules.seat == SELLER else SELLER})
    if (role := getattr(rules, "role", EITHER)) == EITHER:
        return rules
    others = [seat for seat in rules.seats if seat != role]
    return rules.model_copy(update={"role": others[0] if len(others) == 1 else EITHER})


def why_untunable(market: Market) -> str:
    """Why no rule can be tuned against a market's buyers. It is empty if one can."""
    if not (market.models_decide or market.seated_players):
        return ""
    return f"it is tuned on thousands of games, and in {market.name} trained models decide; name fixed:PERCENT instead"


def _checked_loader(name: str) -> "Loader":
    require_training_extra(name)
    refuse_missing_folder(model_source(name))  # before the slow imports
    if name.startswith("vllm:"):
        require_vllm(name)
    from haggler.agents.local.model_files import check_model, load_for_play
    from haggler.agents.local.vllm_engine import load_in_vllm

    check_model(model_source(name))
    return load_in_vllm if name.startswith("vllm:") else load_for_play


def _as_counterpart(make: Callable[[], Entrant]) -> Any:
    """A counterpart is part of the game and nobody's rival, so an API model in that seat reads the plain prompt."""
    player = make().player
    return replace(player, with_gains=False) if isinstance(player, ApiPlayer) else player


@dataclass
class Roster:
    """Makes players, with the settings that they share."""

    market: Rules
    catalog: Sequence[Product]
    seed: int = 0
    restrict: bool = True
    temperature: float = 0.0
    dialect: str | None = None  # for models that were not trained in one
    api_config: ConfigSource | None = None
    concurrency: int = 8
    cache: CallCache = field(default_factory=lambda: CallCache(None))
    spending: Spending = field(default_factory=Spending)
    rows: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # an evaluation's scenarios, by market
    out: Path | None = None  # the folder of the evaluation or audit, which keeps the stamps of its models

    @property
    def api_dialect(self) -> str:
        return self.dialect or "dialogue"

    def endpoint(self, name: str) -> Endpoint:
        name = split_voice(name)[0]
        if f"{TOLD}+" in name:
            raise InputError(f"{name}: put {TOLD} last")
        return load_endpoint(without_scaffold(name.removesuffix(TOLD)), self.api_config)

    def maker(self, name: str) -> Callable[[], Entrant]:
        """Checks a player's name and key at once, and leaves loading a model until the maker is called."""
        if VOICE in name:
            return self._voiced(name)
        if model_source(name):
            return self._local(name)
        if user_code.is_code(name):
            entrant = Entrant(UserPlayer(name, user_code.load(name)), "a Python player")
        elif folder := network_folder(name):
            entrant = Entrant(ValueNetwork.load(folder), "a value network")
            entrant.player.check_fit(self.market)
        else:
            entrant = self._api(name) if is_api(name) else self._scripted(name)
        return lambda: entrant

    def opposite(self) -> "Roster":
        """The roster for the seats that face the learner."""
        return replace(self, market=from_other_seats(self.market))

    def counterpart(self, *markets: Rules, base: ChatBackend | None = None) -> Player:
        """Whoever answers the learner in these markets, or in the roster's own. A model loads when first asked."""
        markets = markets or (self.market,)
        has_pool = any(rules.model_pool for rules in markets)
        others = self.buyers(*markets, base=base) if has_pool else self.market.scripted_counterpart()
        names = sorted({name for rules in markets for name in rules.seated_players})
        loaders = {name: partial(_as_counterpart, self.opposite().maker(name)) for name in names}
        return ModelOpponents(loaders, others) if names else others

    def buyers(self, *markets: Rules, base: ChatBackend | None = None) -> Player:
        """The market game's counterpart: its pool of language models, or its scripts."""
        pool = [m for rules in markets or [self.market] for m in rules.model_pool]
        for member in pool:
            if member.restrict and is_api(member.player):
                raise InputError(f"buyer_models: {member.player}: restrict works with local models only")
        talkers = {name: base if name == BASE and base else self.talker(name) for name in {m.player for m in pool}}
        return ModelBuyers(talkers) if pool else ScriptedBuyers()

    def talker(self, name: str) -> ChatBackend:
        if name != without_scaffold(name):
            raise InputError(f"{name}: a scaffold is for a player, and this model only talks; leave it out")
        if is_api(name):
            return ApiBackend(self._client(name))
        if name == BASE:
            raise InputError("buyer_models: no local model is playing, so say who `base` is, with --base-buyer PLAYER")
        if not (source := model_source(name)):
            raise InputError(f"buyer_models: {name!r} is not a language model: base, {', '.join(MODEL_NAMES)}")
        loader = _checked_loader(name)
        from haggler.agents.local.player import LocalBackend

        load = cache(lambda: loader(source)[0])
        return LocalBackend(source, lambda *settings: load()(*settings))

    def voice(self, name: str) -> Voice:
        """A model that speaks. A local one loads when it is first asked."""
        name = voice_name(name)
        if not (is_api(name) or model_source(name)):
            raise InputError(f"{VOICE}{name}: expected a speaker's folder or a model: {', '.join(MODEL_NAMES)}")
        return Voice(name, self.talker(name))

    def _voiced(self, name: str) -> Callable[[], Entrant]:
        check_fit(name, self.market)
        player, model = split_voice(name)
        make, voice = self.maker(player), self.voice(model)

        def load() -> Entrant:
            entrant = make()
            return Entrant(Voiced(entrant.player, voice), f"{entrant.setup}, in the words of {voice.name}")

        return load

    def _local(self, name: str) -> Callable[[], Entrant]:
        loader = _checked_loader(name)
        from haggler.agents.local.player import LocalModel

        def load() -> Entrant:
            dialect = self.dialect or self.market.dialect
            model = LocalModel.load(model_source(name), dialect, self.restrict, self.temperature, self.seed, loader)
            model.scaffold = Scaffold.named(name)
            return Entrant(model, model.setup(self.market))

        return load

    def _client(self, name: str) -> ApiClient:
        return ApiClient(self.endpoint(name), self.cache, self.spending, self.concurrency)

    def _api(self, name: str) -> Entrant:
        told = name.endswith(TOLD)
        setup = f"{self.api_dialect}, unrestricted"
        if self.restrict:
            setup += ", asked again after a slip of form"
        if self.market.counterpart_briefing():
            setup += f", {'told' if told else 'not told'} how buyers are drawn"
        client, scaffold = self._client(name), Scaffold.named(name)
        return Entrant(ApiPlayer(client, self.api_dialect, told, scaffold=scaffold, asks_again=self.restrict), setup)

    def _scripted(self, name: str) -> Entrant:
        """A script of the game, or in the market's first seat one of the sellers, which the game cannot make itself."""
        rules = self.market
        if isinstance(rules, Market) and name == "random":
            return Entrant(RandomMoves(self.seed), "scripted")
        if isinstance(rules, Market) and rules.seat == SELLER:
            if rules.script(name):
                raise InputError(
                    f"{name} plays the other side in {rules.name}; name it with --counterpart or --against"
                )
            return self._seller(rules, name)
        try:
            rules.checked_script(name)
        except InputError as error:
            if not isinstance(rules, Market):
                raise InputError(f"{error}. The other players are {', '.join(OTHER_NAMES)}, or a run folder") from None
            raise InputError(
                f"In the seat of {rules.seats[rules.seat]}, {error}. "
                f"The other players are random, {', '.join(MODEL_NAMES)}, py:FILE.py:NAME, or a run folder"
            ) from None
        return Entrant(ScriptedSide(name), "scripted")

    def _tuned(self, market: Market, name: str) -> Entrant:
        training = products_in(self.catalog, "train")
        recorded = [game for games in self.rows.values() if games[0].buyers[0].strategy == RECORDED for game in games]
        if name != "best-fixed" and (recorded or not why_untunable(market)):
            rule = BestThreshold(market, training, recorded, name == "best-falling")
            return Entrant(rule, "scripted, tuned on other buyers")
        if reason := why_untunable(market):
            raise InputError(f"{name}: {reason}")
        if market.only_reference_buyers and market.denominator == "list":
            rewards = fixed_price_rewards(market, training)
            percent = max(rewards, key=rewards.__getitem__)
        else:
            percent = simulated_best_fixed(market, training)
        price = f"{200 - percent}% of the best price" if market.role == "buyer" else f"{percent}% of list"
        return Entrant(Fixed(percent), f"scripted, {price}")

    def _seller(self, market: Market, name: str) -> Entrant:
        if name in TUNED:
            return self._tuned(market, name)
        if name == "hindsight-fixed":
            return Entrant(FixedInHindsight(self.rows), "scripted, with the best price for these games")
        kind, colon, given = name.partition(":")
        if kind == "threshold" and re.fullmatch("[0-9]{1,3}(,[0-9]{1,3})+", given):
            return Entrant(Threshold(*map(int, given.split(","))), "scripted")
        by_percent: dict[str, Callable[[int], Player]] = {"fixed": Fixed, "threshold": Threshold, "probe": Probe}
        if colon and (script := by_percent.get(kind)):
            if not (match := re.fullmatch("([0-9]{1,3})%?", given)):
                raise InputError(f"{name}: expected a whole percentage of the list price, as in {kind}:85")
            return Entrant(script(int(match[1])), "scripted")
        plain: dict[str, Player] = {
            "optimal": Optimal(),
            "schedule": Schedule(),
            "probe": Probe(),
            "accept-first": AcceptFirst(),
        }
        if name not in plain:
            hint = suggest(name, NAMES) or "."
            raise InputError(f"unknown player {name!r}{hint} The players are {', '.join(NAMES)}, or a run folder")
        return Entrant(plain[name], "scripted")
