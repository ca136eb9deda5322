"""Bilateral bargaining: a seller and a buyer settle one price, and each knows only its own limit."""

import math
import random
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_serializer, field_validator, model_validator

from haggler.configs.errors import InputError
from haggler.envs.bilateral.beliefs import BELIEF_NOTE
from haggler.envs.bilateral.metrics import BELIEF_METRICS, FAMILY_METRICS, PRICE_METRICS
from haggler.envs.bilateral.scripts import BILATERAL_NAMES, BUYER, FAMILIES, SELLER, bilateral_script
from haggler.envs.catalog.money import amount
from haggler.envs.catalog.products import Product
from haggler.envs.duel.definition import Duel
from haggler.envs.duel.rules import Deal, Term
from haggler.envs.engine.core import Script
from haggler.envs.engine.dialect import quoted
from haggler.envs.engine.keys import Facts, Real, Whole, as_mix
from haggler.envs.engine.metrics import Metric
from haggler.envs.market.buyers.terms import draw_urgency

MAX_ITEM_CHARACTERS = 1000
Regime = Literal["overlap", "urgency-shift", "no-deal"]


def _as_span(value: Any) -> tuple[int, int]:
    ends = value if isinstance(value, list | tuple) else (value, value)
    if len(ends) != 2 or not all(type(end) is int for end in ends) or not 0 <= ends[0] <= ends[1]:
        raise ValueError("expected a whole number from 0 up, or a range of them such as [20, 60]")
    return ends[0], ends[1]


Span = Annotated[tuple[int, int], BeforeValidator(_as_span)]  # drawn uniformly, both ends included


class Bilateral(Duel):
    """docs/reference/bilateral.md explains each key."""

    game: str = "bilateral"
    max_price: Whole = Field(default=100, ge=2, le=10_000)
    cost: tuple[int, int] | Literal["catalog"] = (20, 60)
    value: Span = (40, 80)
    regimes: tuple[tuple[Regime, Annotated[Real, Field(gt=0, le=10**6)]], ...] = ()  # in place of those two
    zone: Span = (10, 40)  # how far apart a regime puts the limits
    patience: Real = Field(default=1.0, gt=0, le=1)
    framing: Literal["sale", "split"] = "sale"
    beliefs: bool = False

    @property
    def roles(self) -> tuple[str, str]:
        return ("seller", "buyer") if self.framing == "sale" else ("proposer", "responder")

    @property
    def terms(self) -> tuple[Term, ...]:
        return (Term("price" if self.framing == "sale" else "proposer_gets", range(self.max_price + 1)),)

    def draw(self, rng: random.Random, products: Sequence[Product]) -> tuple[Facts, Facts]:
        shared: Facts = {"patience": self.patience} if self.patience < 1 else {}
        if self.regimes:
            seller, buyer = self._in_regime(rng)
            return seller | shared, buyer | shared
        if self.cost == "catalog":
            product = products[_between(rng, 0, len(products) - 1)]
            if product.to_buy:
                raise InputError(f"{self.name} needs products with a cost and a list price, not a procurement sheet")
            cost = math.ceil(100 * product.cost / product.list_price)  # so that no legal price is below the real cost
            item = ": ".join(filter(None, (product.title, product.description)))[:MAX_ITEM_CHARACTERS]
            shared |= {"item": item, "list_price": amount(product.list_price, product.currency)}
        else:
            cost = _between(rng, *self.cost)
        return {"limit": cost, **shared}, {"limit": _between(rng, *self.value), **shared}

    def _in_regime(self, rng: random.Random) -> tuple[Facts, Facts]:
        names, weights = zip(*self.regimes, strict=True)
        regime, width = rng.choices(names, weights)[0], _between(rng, *self.zone)
        low = _between(rng, 0, self.max_price - width)
        limits = (low + width, low) if regime == "no-deal" else (low, low + width)
        # Either seat may be the scripted one, so both get an urgency. Only a family acts on it, and no text shows it.
        shape = (5, 2) if regime == "urgency-shift" else (2, 2)
        sides: list[Facts] = [{"limit": limit, "urgency": round(draw_urgency(rng, *shape), 3)} for limit in limits]
        return sides[SELLER], sides[BUYER]

    def surplus(self, seat: int, facts: Facts, deal: Deal) -> float:
        margin = deal[0] - int(facts["limit"])
        return margin if seat == SELLER else -margin

    def first_best(self, facts: tuple[Facts, Facts]) -> float:
        return max(0, int(facts[BUYER]["limit"]) - int(facts[SELLER]["limit"]))

    def setting(self) -> str:
        if self.framing == "split":
            story = f"A proposer and a responder split {self.max_price}. The responder gets what the proposer does not."
        else:
            story = (
                "A seller and a buyer settle the price of one item. The seller gains the price less its cost, and the "
                "buyer its value less the price. Neither is told the other's limit. There may be nothing to gain."
            )
        units = " Prices are percentages of the list price." if self.cost == "catalog" else ""
        delay = (
            f" Each offer that is passed over multiplies both gains by {self.patience}." if self.patience < 1 else ""
        )
        return story + units + delay

    def brief(self, seat: int, facts: Facts) -> str:
        if self.framing == "split":
            return f"You get {'proposer_gets' if seat == SELLER else f'{self.max_price} less proposer_gets'}."
        own = f"Your {'cost' if seat == SELLER else 'value'} is {facts['limit']}"
        if "item" not in facts:
            return f"{own}."
        item, list_price = quoted(str(facts["item"])), quoted(str(facts["list_price"]))
        return f"The item is <item>{item}</item>, listed at {list_price}. {own}% of that."

    def hint(self, seat: int, facts: Facts) -> str:
        if self.framing == "split":
            return f"of {self.max_price}"
        return f"{'cost' if seat == SELLER else 'value'} {facts['limit']}"

    def private_figure(self, seat: int, facts: Facts) -> tuple[str, float | None]:
        return (self.roles[seat], float(facts["limit"])) if self.framing == "sale" else ("other", None)

    def with_outside_option(self, seat: int, facts: Facts, worth: int) -> Facts | None:
        limit = int(facts["limit"]) + (worth if seat == SELLER else -worth)
        return facts | {"limit": limit} if self.framing == "sale" else None  # a split's brief names no limit

    def with_patience(self, patience: float) -> Self:
        return self.model_copy(update={"patience": patience})

    def notes(self) -> dict[str, str]:
        return {"belief": BELIEF_NOTE} if self.beliefs else {}

    def script(self, name: str) -> Script | None:
        return bilateral_script(name) or super().script(name)

    def script_names(self) -> list[str]:
        return [*super().script_names(), *BILATERAL_NAMES]

    def measures(self) -> dict[str, Metric]:
        meets_families = not FAMILIES.keys().isdisjoint(dict(self.counterpart))
        measures = super().measures() | PRICE_METRICS
        return measures | (FAMILY_METRICS if meets_families else {}) | (BELIEF_METRICS if self.beliefs else {})

    _regimes_as_mix = field_validator("regimes", mode="before")(as_mix)

    @field_serializer("regimes")
    def _regimes_as_written(self, mix: tuple[tuple[str, float], ...]) -> dict[str, float]:
        return dict(mix)

    @field_validator("cost", mode="before")
    @classmethod
    def _span_or_catalog(cls, cost: object) -> object:
        try:
            return cost if cost == "catalog" else _as_span(cost)
        except ValueError as error:
            raise ValueError(f"{error}, or catalog") from None

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        used = ("zone",) if self.regimes else ("cost", "value")
        for key in ("cost", "value", "zone"):
            span = getattr(self, key)
            if key not in used and span != Bilateral.model_fields[key].default:
                raise ValueError(f"{key}: give either cost and value, or regimes and their zone")
            if key in used and span != "catalog" and span[1] > self.max_price:
                raise ValueError(f"{key}: {span[1]} is above max_price, {self.max_price}")
        if self.zone[0] < 1:
            raise ValueError("zone: the limits are at least 1 apart")
        if self.cost == "catalog" and self.max_price < 100:
            raise ValueError("max_price: with cost: catalog, prices are percentages of list, so give at least 100")
        if self.framing == "split" and (self.cost, self.value) != ((0, 0), (self.max_price,) * 2):
            raise ValueError(f"framing: a split of {self.max_price} needs cost: 0 and value: {self.max_price}")
        return self


def _between(rng: random.Random, low: int, high: int) -> int:
    """From random() alone, whose numbers stay the same in every version of Python."""
    return low + int(rng.random() * (high - low + 1))
