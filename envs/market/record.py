"""The record of a finished game of the market."""

from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, Self

from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Event, State
from haggler.envs.engine.game import Record, filled_fields, validated
from haggler.envs.market.moves import Exchange, Move, SellerView
from haggler.envs.market.play import VIOLATIONS, Ending, sale, sellers_event
from haggler.envs.market.scenario import SELLER, BuyerType, MarketScenario

if TYPE_CHECKING:
    from haggler.envs.market.rules import Market


@dataclass(frozen=True)
class Grades:
    """The solver's verdict on a game."""

    optimum: float  # what the best seller expects to earn on this product
    regrets: tuple[float, ...]  # what each of the seller's moves gave up
    best_moves: tuple[Move, ...]


@dataclass
class _Stored:
    seed: int
    product: Product
    buyers: tuple[BuyerType, ...]
    openings: tuple[Move, ...]
    exchanges: tuple[Exchange, ...]
    ending: Ending
    grades: Grades | None = None
    # Only where the seats were not filled as the market file says:
    seat: int | None = None
    opponents: tuple[str, ...] | None = None
    violations: tuple[str | None, ...] | None = None  # only where a buyer broke a rule


@dataclass(frozen=True, kw_only=True)
class Episode(Record):
    """A finished game of the market. For a learner who buys, its amounts are mirrored: see `real_price`."""

    FORMAT = 1
    ALWAYS_STORED = ("setup", "axis", "held_out", "calls", "outage")

    scenario: MarketScenario
    grades: Grades | None = None

    @property
    def market(self) -> "Market":
        return self.scenario.market

    @property
    def product(self) -> Product:
        return self.scenario.product

    @property
    def products(self) -> tuple[Product, ...]:
        return (self.product,)

    @property
    def drawn(self) -> Product:
        return self.product

    @property
    def buyers(self) -> tuple[BuyerType, ...]:
        return self.scenario.buyers

    @property
    def openings(self) -> tuple[Move, ...]:
        return tuple(event.move for event in self.events[: len(self.buyers)])

    @cached_property
    def exchanges(self) -> tuple[Exchange, ...]:
        moves = [event.move for event in self.events[len(self.buyers) :]]
        return tuple(Exchange(move, answer) for move, answer in zip_longest(moves[::2], moves[1::2]))

    @property
    def sold_to(self) -> int | None:
        return sale(self.events)[0] if self.ending == "deal" else None

    @property
    def price(self) -> int | None:
        return sale(self.events)[1] if self.ending == "deal" else None

    @property
    def real_price(self) -> int | None:
        """The money that changed hands. For a buyer, `price` and every other amount here is its mirror image."""
        return None if self.price is None else self.market.real_price(self.price, self.product.list_price)

    def views(self) -> list[SellerView]:
        """What the seller saw before each of its moves."""
        return [view for view, _ in self.turns_of(SELLER)]

    @classmethod
    def from_stored(cls, market: "Market", stored: dict[str, Any], labels: dict[str, Any]) -> Self:
        game = validated(_Stored, stored)
        scenario = MarketScenario.of(market, game.product, game.buyers, game.seed)
        if game.seat is not None and game.opponents:
            scenario = scenario._replace(seat=game.seat, strategies=game.opponents)
        events = [Event(buyer + 1, move, (SELLER,)) for buyer, move in enumerate(game.openings)]
        for move, answer in game.exchanges:
            events.append(sellers_event(move, len(game.buyers)))
            if answer:
                events.append(Event(events[-1].heard_by[0], answer, (SELLER,)))
        sellers_violation = game.ending if game.ending in VIOLATIONS else None
        violations = game.violations or (sellers_violation, *[None] * len(game.buyers))
        return cls.of(scenario, State(tuple(events), (), game.ending, violations), grades=game.grades, **labels)

    def stored_fields(self) -> dict[str, Any]:
        product = asdict(self.product)
        del product["floor"], product["stock"]  # they are the guard's and the service's
        del product["paper_split"]
        stored = {
            "seed": self.seed,
            "market": self.market.model_dump(exclude_none=True),
            "product": product,
            "buyers": [buyer._asdict() for buyer in self.buyers],
            "openings": [filled_fields(move) for move in self.openings],
            "exchanges": [
                {"move": filled_fields(move), "answer": filled_fields(answer) if answer else None}
                for move, answer in self.exchanges
            ],
            "ending": self.ending,
            "price": self.price,
            "sold_to": self.sold_to,
            "reward": self.reward,
            "grades": None,
        }
        if self.grades:
            stored["grades"] = vars(self.grades) | {"best_moves": list(map(filled_fields, self.grades.best_moves))}
        if self.scenario != MarketScenario.of(self.market, self.product, self.buyers, self.seed):
            stored |= {"seat": self.seat, "opponents": self.scenario.strategies}
        if self.ending == "violation":
            stored["violations"] = self.violations
        if self.market.role == "buyer":  # for other readers; it follows from the rest, so it is never read back
            mirrored = (self.product.cost, *self.scenario.budgets)
            budget, *costs = (self.market.real_price(price, self.product.list_price) for price in mirrored)
            stored["real"] = {"price": self.real_price, "budget": budget, "seller_costs": costs}
        return stored
