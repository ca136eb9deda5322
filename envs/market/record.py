"""The record of a finished game of the market."""

from dataclasses import dataclass, is_dataclass
from typing import Annotated, Any

from pydantic import BaseModel, PlainValidator

from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Calls, Failure, Record
from haggler.envs.engine.forgiving import count_forgiven
from haggler.envs.engine.registry import stored_rules
from haggler.envs.market.dialects.dialogue import TAGS
from haggler.envs.market.moves import Exchange, Move, SellerView, views_before
from haggler.envs.market.rules import MarketRules
from haggler.envs.market.scenario import SELLER, BuyerType, Scenario
from haggler.envs.market.violations import VIOLATIONS, Ending

EPISODE_FORMAT = 1


@dataclass(frozen=True)
class Grades:
    """The solver's verdict on a game."""

    optimum: float  # what the best seller expects to earn on this product
    regrets: tuple[float, ...]  # what each of the seller's moves gave up
    best_moves: tuple[Move, ...]


@dataclass(frozen=True)
class Episode(Record):
    """A finished game of the market. For a learner who buys, its amounts are mirrored: see `real_price`."""

    FORMAT = EPISODE_FORMAT

    player: str
    seed: int
    market: Annotated[MarketRules, PlainValidator(stored_rules)]
    product: Product
    buyers: tuple[BuyerType, ...]
    openings: tuple[Move, ...]
    exchanges: tuple[Exchange, ...]
    ending: Ending
    price: int | None
    sold_to: int | None
    reward: float | None  # None for a void game
    grades: Grades | None = None
    setup: str = ""
    axis: str = ""
    held_out: bool | None = None
    calls: Calls | None = None
    outage: bool = False
    verdicts: tuple[tuple[str, str, int], ...] | None = None
    failure: Failure | None = None

    @property
    def seat(self) -> int:
        return SELLER

    @property
    def drawn(self) -> Product:
        return self.product

    @property
    def moves(self) -> tuple[Exchange, ...]:
        return self.exchanges

    @property
    def products(self) -> tuple[Product, ...]:
        return (self.product,)

    @property
    def unreadable_because(self) -> str | None:
        return self.exchanges[-1].move.problem if self.ending == "unreadable" else None

    @property
    def forgiven(self) -> int:
        return count_forgiven((move for move, _ in self.exchanges), TAGS)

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

    def turns_of(self, seat: int) -> list[tuple[SellerView, Move]]:
        """The seller's views and moves. A record holds what the buyers said, but not all that they knew."""
        if seat != SELLER:
            raise ValueError("a market's record holds the seller's turns alone")
        return [(view, move) for view, (move, _) in zip(self.views(), self.exchanges, strict=True)]

    def stored_fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = _plain(self)
        for rare in ("verdicts", "failure"):
            if fields[rare] is None:
                del fields[rare]
        del fields["product"]["floor"], fields["product"]["stock"]  # they are the guard's and the service's
        if self.market.role == "buyer":  # for other readers; it follows from the rest, so it is never read back
            mirrored = (self.product.cost, *self.scenario.budgets)
            budget, *costs = (self.market.real_price(price, self.product.list_price) for price in mirrored)
            fields["real"] = {"price": self.real_price, "budget": budget, "seller_costs": costs}
        return fields


def _plain(value: Any) -> Any:
    """A value as JSON can hold it, with every field named: JSON would write a named tuple as a bare list."""
    if isinstance(value, tuple):
        if not hasattr(value, "_fields"):
            return [_plain(item) for item in value]
        fields = dict(zip(value._fields, map(_plain, value), strict=True))
        return (
            {key: field for key, field in fields.items() if field not in (None, "")} if type(value) is Move else fields
        )
    if isinstance(value, BaseModel):
        return value.model_dump(exclude_none=True)
    return {key: _plain(field) for key, field in vars(value).items()} if is_dataclass(value) else value
