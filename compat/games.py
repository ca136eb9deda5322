"""The market's and the duels' own ways to load, play and record a game. The engine now has one for all."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar

from haggler.agents.batches import play_batch
from haggler.agents.guard.gate import Guard
from haggler.configs.errors import InputError
from haggler.envs.adapters.seat import LearnerSeat, Step
from haggler.envs.adapters.single import GameEnv
from haggler.envs.adapters.vector import GameVectorEnv
from haggler.envs.catalog.load import CatalogSource
from haggler.envs.catalog.products import Product, Split
from haggler.envs.duel.definition import Duel, load_duel
from haggler.envs.duel.dialects import CompactDuel, DialogueDuel
from haggler.envs.duel.rules import DuelView, Message
from haggler.envs.duel.scenario import DuelScenario
from haggler.envs.engine import turns
from haggler.envs.engine.core import AnyView, Game, Player, Record, Rules
from haggler.envs.engine.dialect import Dialect
from haggler.envs.engine.records import parse_record, records_of
from haggler.envs.engine.registry import RulesSource, checked_rules, game_class, only, stored_rules
from haggler.envs.engine.translation import InLanguage
from haggler.envs.market.definition import Market
from haggler.envs.market.moves import SellerView
from haggler.envs.market.record import Episode
from haggler.envs.market.scenario import Scenario

View = TypeVar("View", contravariant=True)
MarketOrDuelView = SellerView | DuelView
MarketOrDuelScenario = Scenario | DuelScenario


class PlayerOf(Protocol[View]):
    def act(self, views: Sequence[View]) -> Sequence[Any]: ...


class Seat(Protocol):
    def start(self, seeds: Sequence[int], product_seeds: Sequence[int] | None = None) -> tuple[Any, list[Step]]: ...
    def reply(self, games: Any, replies: Sequence[str]) -> list[Step]: ...
    def reply_alone(self, game: Any, reply: str) -> Step: ...


class DuelDialect(Dialect):
    @abstractmethod
    def write(self, message: Message, view: DuelView) -> str: ...


for _dialect in (CompactDuel, DialogueDuel, InLanguage):
    DuelDialect.register(_dialect)


def checked_market(keys: dict[str, object], place: str | Path) -> Market:
    return only(Market, checked_rules(keys, place))


def checked_duel(keys: dict[str, Any], place: str | Path) -> Duel:
    return load_duel(checked_rules(keys, place))


def duel_class(name: object) -> type[Duel]:
    if not issubclass(kind := game_class(name), Duel):
        raise InputError(f"game: {name!r} is not a two-sided game")
    return kind


def as_duel(keys: object) -> Duel:
    return load_duel(stored_rules(keys))


def let_buyers_answer(games: Sequence[Game], counterpart: Player) -> None:
    turns.play_out(games, None, counterpart)


def play_out(games: Sequence[Game], seller: Player, counterpart: Player) -> None:
    turns.play_out(games, seller, counterpart)


def let_counterpart_answer(games: Sequence[Game], counterpart: Player) -> None:
    play_duels(games, None, counterpart)


def play_duels(games: Sequence[Game], learner: Player | None, counterpart: Player) -> None:
    """As released, a record names the opponent that its scenario does."""
    turns.play_out(games, learner, counterpart)
    for game in games:
        game.opponent = ""


def play_recorded(games: Sequence[Game], player: Player, buyers: Player, guard: Guard | None = None) -> list[Record]:
    return play_batch(games, player, buyers, guard)


def record(game: Game, player: str = "") -> Record:
    return game.record(player)


duel_record = record


def read_episodes(path: Path, whole_lines: bool = False) -> Iterator[Episode]:
    return records_of(Episode, path, whole_lines)


def parse_episode(line: bytes, place: str) -> Episode:
    if not isinstance(episode := parse_record(line, place), Episode):
        raise InputError(f"{place}: not a game of the market")
    return episode


def chat(view: SellerView, dialect: Dialect) -> list[dict[str, str]]:
    return dialect.chat(view)


def dialect_of(rules: Rules, name: str | None = None) -> Dialect:
    return rules.dialect_for(name)


def duel_dialect_in(market: Rules, name: str | None = None) -> Dialect:
    return market.dialect_for(name)


def names_in(rules: Rules) -> tuple[str, ...]:
    return rules.verbatim_names()


def longest_game(rules: Rules, product: Product) -> Sequence[AnyView]:
    return rules.longest_game(product)


def vector_env(games: int, rules: Rules, catalog: Sequence[Product], split: Split, counterpart: Any) -> GameVectorEnv:
    return GameVectorEnv(games, rules, catalog, split, counterpart)


class DuelSeat(LearnerSeat):
    def __init__(
        self, market: RulesSource, catalog: CatalogSource, split: Split, counterpart: Player | None, role: str | None
    ) -> None:
        super().__init__(load_duel(market, role), catalog, split, counterpart)


class DuelEnv(GameEnv):
    def __init__(
        self,
        market: RulesSource = "buy-sell",
        catalog: CatalogSource = "demo",
        split: Split = "train",
        counterpart: Player | None = None,
        role: str | None = None,
    ) -> None:
        super().__init__(load_duel(market), catalog, split, counterpart, role)


class DuelVectorEnv(GameVectorEnv):
    def __init__(
        self,
        num_envs: int = 1,
        market: RulesSource = "buy-sell",
        catalog: CatalogSource = "demo",
        split: Split = "train",
        counterpart: Player | None = None,
        role: str | None = None,
    ) -> None:
        super().__init__(num_envs, load_duel(market), catalog, split, counterpart, role)
