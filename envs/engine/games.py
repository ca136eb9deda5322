"""The seam between the two kinds of game, the market and the duels, and the code that serves both."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Protocol

from pydantic import BeforeValidator, SerializeAsAny, TypeAdapter, ValidationError

from haggler.configs.errors import InputError, describe
from haggler.configs.files import locate, read_config
from haggler.envs.adapters.duel import DuelVectorEnv
from haggler.envs.adapters.vector import MarketVectorEnv, SeatVectorEnv
from haggler.envs.catalog.products import Product, Split
from haggler.envs.duel.game import draw_duel
from haggler.envs.duel.record import DUEL_FORMAT, DuelRecord
from haggler.envs.duel.rules import Duel, DuelView, Message, deals_of
from haggler.envs.engine.registry import as_duel, load_duel
from haggler.envs.language.dialect import duel_dialect_in
from haggler.envs.market.buyers.scripted import ScriptedBuyers
from haggler.envs.market.dialects.by_name import chat, dialect_in
from haggler.envs.market.game import MarketGame, let_buyers_answer
from haggler.envs.market.moves import Move, SellerView
from haggler.envs.market.record import Episode, parse_episode
from haggler.envs.market.rules import Market, load_market
from haggler.envs.market.scenario import draw_scenario

Rules = Market | Duel
AnyView = SellerView | DuelView
Record = Episode | DuelRecord


def _is_market(keys: object) -> bool:
    return isinstance(keys, Market) or (isinstance(keys, dict) and keys.get("game", "market") == "market")


# For a field of a stored file.
StoredRules = Annotated[
    SerializeAsAny[Rules],
    BeforeValidator(lambda keys: Market.model_validate(keys) if _is_market(keys) else as_duel(keys)),
]


class AnyDialect(Protocol):
    def instructions(self, market: Any) -> str: ...
    def observation(self, view: Any) -> str: ...
    def read(self, reply: str, view: Any) -> Any: ...
    def write(self, move: Any, view: Any, /) -> str: ...
    def grammar(self, market: Any) -> tuple[str, ...] | None: ...


def load_rules(source: str | Path | Rules = "market") -> Rules:
    """Those of a shipped market or a YAML file, whichever game it names."""
    if isinstance(source, Market | Duel):
        return source
    return load_market(source) if _is_market(read_config(locate("markets", source))) else load_duel(source)


def dialect_of(rules: Rules, name: str | None = None) -> AnyDialect:
    return dialect_in(rules, name) if isinstance(rules, Market) else duel_dialect_in(rules, name)


def chat_of(view: AnyView, dialect: str | None = None) -> list[dict[str, str]]:
    """The messages that a model reads before its next move."""
    if isinstance(view, SellerView):
        return chat(view, dialect_in(view.market, dialect))
    return duel_dialect_in(view.market, dialect).chat(view)


def vector_env(games: int, rules: Rules, catalog: Sequence[Product], split: Split, counterpart: Any) -> SeatVectorEnv:
    if isinstance(rules, Market):
        return MarketVectorEnv(games, rules, catalog, split, counterpart)
    return DuelVectorEnv(games, rules, catalog, split, counterpart)


def longest_game(rules: Rules, product: Product) -> list[AnyView]:
    """The learner's views in a made-up game that uses every turn."""
    if isinstance(rules, Duel):
        scenario, offer = draw_duel(rules, [product], seed=0), Message("offer", deals_of(rules)[-1])
        return [scenario.view([offer] * turn) for turn in range((rules.turns - 1) % 2, rules.turns, 2)]
    # Reference buyers never leave, and none takes this price.
    game = MarketGame(draw_scenario(rules.model_copy(update={"counterpart": (("reference", 1.0),)}), [product], seed=0))
    views: list[AnyView] = []
    let_buyers_answer([game], ScriptedBuyers())
    while not game.ending:
        views.append(view := game.seller_view())
        game.play(Move("offer", min(view.standing_bids), 10 * product.list_price + 1))
        let_buyers_answer([game], ScriptedBuyers())
    return views


_DUEL_RECORD = TypeAdapter(DuelRecord)


def parse_record(line: bytes, place: str) -> Record:
    try:
        values = json.loads(line) if b'"opener"' in line else None  # spares a market's line a second parse
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict) or "opener" not in values:
        return parse_episode(line, place)
    if (version := values.pop("format", None)) != DUEL_FORMAT:
        raise InputError(f"{place}: not a duel's record of format {DUEL_FORMAT} (its format is {version!r})")
    try:
        return _DUEL_RECORD.validate_python(values)
    except ValidationError as error:
        raise InputError(f"{place}: {describe(error)}") from None
