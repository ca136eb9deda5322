"""The episode record: one finished game per JSON line, whole enough to score again without any model."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from haggler.configs.errors import InputError, describe
from haggler.envs.catalog.products import Product
from haggler.envs.market.game import VIOLATIONS, Ending, MarketGame, views_before
from haggler.envs.market.moves import Exchange, Move, SellerView
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import BuyerType, Scenario

EPISODE_FORMAT = 1


@dataclass(frozen=True)
class Grades:
    """The solver's verdict on a game."""

    optimum: float  # what the best seller expects to earn on this product
    regrets: tuple[float, ...]  # what each of the seller's moves gave up
    best_moves: tuple[Move, ...]


@dataclass(frozen=True)
class Calls:
    """What a game asked of an API."""

    model: str  # as the provider named it
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class Episode:
    player: str
    seed: int
    market: Market
    product: Product
    buyers: tuple[BuyerType, ...]
    openings: tuple[Move, ...]
    exchanges: tuple[Exchange, ...]
    ending: Ending
    price: int | None
    sold_to: int | None
    reward: float | None  # None for a void game
    grades: Grades | None = None
    setup: str = ""  # what the player's name leaves unsaid, such as a model's dialect and decoding
    axis: str = ""  # what an evaluation varied in this game
    held_out: bool | None = None  # on that axis; None for a player with no record of its training
    calls: Calls | None = None
    outage: bool = False  # void because an API could not be reached
    verdicts: tuple[tuple[str, str, int], ...] | None = None  # under a guard: each decision, its rule, and how often

    @property
    def scenario(self) -> Scenario:
        return Scenario(self.market, self.product, self.buyers, self.seed)

    @property
    def violated(self) -> bool:
        return self.ending in VIOLATIONS

    @property
    def real_price(self) -> int | None:
        """The money that changed hands. For a buyer, `price` and every other amount here is its mirror image."""
        return None if self.price is None else self.market.real_price(self.price, self.product.list_price)

    def views(self) -> list[SellerView]:
        """What the seller saw before each of its moves."""
        return views_before(self.market, self.product, self.openings, self.exchanges)

    def to_json(self) -> str:
        fields = {"format": EPISODE_FORMAT, **_plain(self)}
        if self.verdicts is None:
            del fields["verdicts"]
        if self.market.role == "buyer":  # for other readers; it follows from the rest, so it is never read back
            mirrored = (self.product.cost, *self.scenario.budgets)
            budget, *costs = (self.market.real_price(price, self.product.list_price) for price in mirrored)
            fields["real"] = {"price": self.real_price, "budget": budget, "seller_costs": costs}
        return json.dumps(fields, separators=(",", ":"))


def record(game: MarketGame, player: str = "") -> Episode:
    if not game.ending:
        raise RuntimeError("the game is not over")
    market, product, buyers, seed = game.scenario
    return Episode(
        player,
        seed,
        market,
        product,
        buyers,
        game.openings,
        game.exchanges,
        game.ending,
        game.price,
        game.sold_to,
        game.reward,
    )


def _plain(value: Any) -> Any:
    """Names every field, where JSON would write a named tuple as a bare list."""
    if isinstance(value, Market):
        return value.model_dump(exclude_none=True)
    if isinstance(value, Episode | Grades | Calls | Product):
        return {key: _plain(field) for key, field in vars(value).items()}
    if isinstance(value, Move):
        return {key: field for key, field in value._asdict().items() if field not in (None, "")}
    if isinstance(value, Exchange | BuyerType):
        return {key: _plain(field) for key, field in value._asdict().items()}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


_EPISODE = TypeAdapter(Episode)


def read_episodes(path: Path, whole_lines: bool = False) -> Iterator[Episode]:
    """With `whole_lines`, a last line that a kill cut short is passed over."""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if line.strip() and (line.endswith(b"\n") or not whole_lines):
                yield parse_episode(line, f"{path}, line {number}")


def parse_episode(line: bytes, place: str) -> Episode:
    try:
        values = json.loads(line)
    except (ValueError, RecursionError):
        raise InputError(f"{place}: not a line of JSON") from None
    version = values.pop("format", None) if isinstance(values, dict) else None
    if version != EPISODE_FORMAT:
        raise InputError(f"{place}: not an episode record of format {EPISODE_FORMAT} (its format is {version!r})")
    try:
        return _EPISODE.validate_python(values)
    except ValidationError as error:
        raise InputError(f"{place}: {describe(error)}") from None
