"""A market's public rules, as a market file states them."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_serializer,
    field_validator,
    model_validator,
)

from haggler.configs import user_code
from haggler.configs.errors import suggest
from haggler.configs.files import SHIPPED, read_config
from haggler.envs.engine.core import Rules
from haggler.envs.engine.keys import (
    DialectName,
    LanguageName,
    Real,
    StrictReplies,
    Weight,
    Whole,
    as_mix,
    in_order,
    is_model,
)
from haggler.envs.language import ENGLISH

Share = Annotated[Real, Field(ge=0, le=10)]
Percent = Annotated[Whole, Field(ge=0, le=100)]
Pace = Annotated[tuple[Percent, ...], Field(min_length=1, max_length=200)]
Strategy = Literal[
    "reference",
    "leaver",
    "bluffer",
    "reciprocator",
    "candid",
    "taciturn",
    "expressive",
    "strategic",
    "stochastic",
    "adversarial",
    "population",
]
STRATEGIES = get_args(Strategy)
RECORDED = "recorded"  # the strategy of a buyer who is replayed from an offer log, and cannot be drawn


def _known_strategy(name: str) -> str:
    if name not in (*STRATEGIES, RECORDED) and not user_code.is_code(name):
        raise ValueError(f"expected {', '.join(map(repr, STRATEGIES))} or py:FILE.py:NAME{suggest(name, STRATEGIES)}")
    return name


StrategyName = Annotated[str, AfterValidator(_known_strategy)]  # a shipped strategy, or a user's code
Mix = tuple[tuple[StrategyName, Weight], ...]
MAX_LOGGED_BUYERS = 500  # every record holds its market, and so all of them
BASE = "base"  # as a buyer model: the seller's own, without its adapter


class Budgets(BaseModel):
    """Shares of the list price: one range for every buyer, or one band for each."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    uniform: tuple[Share, Share] | None = None
    bands: Annotated[tuple[tuple[Share, Share], ...], Field(min_length=1, max_length=8)] | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.uniform is None) == (self.bands is None):
            raise ValueError("give either uniform or bands")
        return self

    @property
    def ranges(self) -> tuple[tuple[float, float], ...]:
        return (self.uniform,) if self.uniform else self.bands or ()


_Fraction = Annotated[Real, Field(ge=0, le=1)]
Trait = Annotated[
    tuple[_Fraction, _Fraction],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else (value, value)),
    AfterValidator(in_order),
]


class Population(BaseModel):
    """The range from which each buyer draws each trait. docs/reference/market.md explains them."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # In the order in which they are drawn.
    opening: Trait | None = None
    pace: Trait = (0.1, 0.6)
    shade: Trait = (0.4, 0.8)
    leaving: Trait = (0.0, 0.0)
    hesitating: Trait = (0.0, 0.0)
    bluffing: Trait = (0.0, 0.0)
    reciprocity: Trait = (0.0, 0.0)
    # In place of the traits: real buyers' bids, in percent of list.
    logged: tuple[Pace, ...] = Field(default=(), max_length=MAX_LOGGED_BUYERS, exclude_if=lambda logged: not logged)
    # The fingerprints of the logged buyers that `haggler fit` used, whom a replay leaves out.
    fitted_on: str = Field(default="", repr=False, exclude_if=lambda buyers: not buyers)

    @model_validator(mode="after")
    def _traits_or_logged(self) -> Self:
        if self.logged and set(self.model_dump(exclude_defaults=True)) - {"logged", "fitted_on"}:
            raise ValueError("give either traits or logged")
        return self


class BuyerModel(BaseModel):
    """One member of a market's pool of language-model buyers. docs/how-to/buyers.md explains each key."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    player: str = Field(min_length=1)
    decides: bool = False
    weight: Real = Field(1.0, gt=0, le=10**6)
    temperature: Real = Field(0.7, ge=0, le=100)
    max_tokens: Whole = Field(300, ge=1, le=100_000)
    opens_within: tuple[Share, Share] | None = None
    restrict: bool = False

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.opens_within or self.restrict) and not self.decides:
            raise ValueError("opens_within and restrict are for a model that decides")
        if self.opens_within and self.opens_within[0] > self.opens_within[1]:
            raise ValueError("opens_within: give the lower share first")
        return self


class MarketRules(Rules):
    """A market's keys, which are all that a seller may know in advance. `Market` joins them to the engine."""

    name: str = "market"
    game: Literal["market"] = "market"
    counterpart: Mix = Field((("reference", 1.0),), min_length=1)
    dialect: DialectName = "compact"
    wording: Literal["standard", "reworded"] = "standard"
    talk: bool = True
    buyers: Whole = Field(3, ge=1, le=26)  # one letter each
    turns: Whole = Field(7, ge=1, le=200)
    turns_per_buyer: Whole = Field(3, ge=1, le=200)
    discount: Real = Field(1.0, gt=0, le=1)
    price_steps: Whole = Field(20, ge=1, le=10_000)
    budgets: Budgets = Budgets(uniform=(0.40, 1.15))
    opening: Share = 0.25
    paces: tuple[Pace, ...] = Field(((60, 85, 100), (35, 70, 100), (10, 45, 100)), min_length=1, max_length=100)
    shades: tuple[Percent, ...] = Field((40, 60, 80), min_length=1, max_length=100)
    role: Literal["seller", "buyer"] = "seller"
    buyer_models: tuple[BuyerModel, ...] = Field((), max_length=100)
    personas: tuple[tuple[str, Annotated[str, Field(max_length=4000)]], ...] = Field((), max_length=100)
    extra_instructions: str = Field("", max_length=4000)
    language: LanguageName = ENGLISH
    strict_replies: StrictReplies = False
    population: Population | None = Field(None, exclude_if=lambda population: population is None)

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        """A stored evaluation knows its games by this text, so keys after `shades` show only when they are used."""
        keys, fields = list(MarketRules.model_fields), MarketRules.model_fields
        unused = {key for key in keys[keys.index("shades") + 1 :] if getattr(self, key) == fields[key].default}
        return ((key, value) for key, value in super().__repr_args__() if key not in unused)

    @model_validator(mode="before")
    @classmethod
    def _population_plays(cls, keys: object) -> object:
        return {"counterpart": "population"} | keys if isinstance(keys, dict) and keys.get("population") else keys

    @field_validator("buyer_models", mode="before")
    @classmethod
    def _as_pool(cls, value: object) -> object:
        """Files give one member or several, each as a player's name or with its keys."""
        members = [value] if isinstance(value, str | dict) else value or ()
        if not isinstance(members, list | tuple):
            return members
        return [{"player": member} if isinstance(member, str) else member for member in members]

    @field_validator("personas", mode="before")
    @classmethod
    def _as_named_texts(cls, value: object) -> object:
        """Files give shipped personas by name, or names with their own texts."""
        names = [value] if isinstance(value, str) else value or ()
        if isinstance(names, list) and all(isinstance(name, str) for name in names):
            shipped = read_config(SHIPPED / "personas.yaml")
            if unknown := [name for name in names if name not in shipped]:
                raise ValueError(f"{unknown[0]!r} is not one of {', '.join(shipped)}{suggest(unknown[0], shipped)}")
            return [(name, shipped[name]) for name in names]
        return tuple(names.items()) if isinstance(names, dict) else names

    _as_mix = field_validator("counterpart", mode="before")(as_mix)

    @field_serializer("counterpart")
    def _as_written(self, mix: Mix) -> object:
        return mix[0][0] if mix == ((mix[0][0], 1),) else dict(mix)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.budgets.bands and len(self.budgets.bands) != self.buyers:
            raise ValueError(f"budgets: {len(self.budgets.bands)} bands for {self.buyers} buyers; give one each")
        for (low, high), steps in zip(self.budgets.ranges, self.budget_steps, strict=True):
            if not steps:
                raise ValueError(f"budgets: no price step lies from {low} up to {high}")
            if steps[0] < self.opening_step:
                raise ValueError(f"opening: {self.opening} is above the lowest budget, {low}")
        for pace in self.paces:
            if list(pace) != sorted(pace):
                raise ValueError(f"paces: {list(pace)} falls, but a buyer never takes back a concession")
        if self.opponent_code and self.buyer_models:
            raise ValueError("counterpart: your own buyers write their own words, so leave out buyer_models")
        if self.population and self.only_reference_buyers:
            raise ValueError("population: no buyer is drawn from it; set counterpart: population")
        if self.personas and not self.buyer_models:
            raise ValueError("personas: only language models take one; name some in buyer_models")
        return self

    @property
    def models_decide(self) -> bool:
        return any(member.decides for member in self.buyer_models)

    @property
    def buyer_kind(self) -> str:
        """Who plays the buyers. Scores against different kinds cannot be compared, so each result names its own."""
        if self.opponent_code:
            return f"code ({', '.join(self.opponent_code)})"
        if RECORDED in dict(self.counterpart):
            return "recorded people"
        if not self.buyer_models:
            return "scripts"
        players = ", ".join(self.opponent_models)
        return f"models that decide ({players})" if self.models_decide else f"scripts worded by models ({players})"

    @property
    def only_reference_buyers(self) -> bool:
        """Whether the solver's model of the buyers is exact. A model that only words their moves changes nothing."""
        return len(self.counterpart) == 1 and self.counterpart[0][0] == "reference" and not self.models_decide

    @property
    def opening_step(self) -> int:
        return _rounded_steps(self.opening, self.price_steps)[0]

    @property
    def budget_steps(self) -> list[range]:
        """The possible budgets of each band, in price steps. Uniform budgets are one band that all buyers share."""
        return list(_steps_within(self.budgets.ranges, self.price_steps))

    @property
    def counterpart_kind(self) -> str:
        return self.buyer_kind

    @property
    def opponent_models(self) -> list[str]:
        return list(dict.fromkeys(member.player for member in self.buyer_models))

    @property
    def model_pool(self) -> tuple[BuyerModel, ...]:
        return self.buyer_models

    def counterpart_keys(self, player: str) -> dict[str, Any]:
        if is_model(player) or player == BASE:
            return {"buyer_models": [{"player": player, "decides": True}]}
        population = self.population if player == "population" else None
        return {"counterpart": player, "buyer_models": (), "personas": (), "population": population}

    def pool_keys(self, models: Sequence[str]) -> dict[str, Any]:
        return {"buyer_models": [{"player": model, "decides": True} for model in models]}

    def with_counterparts_renamed(self, rename: Callable[[str], str]) -> Self:
        pool = tuple(member.model_copy(update={"player": rename(member.player)}) for member in self.buyer_models)
        return super().with_counterparts_renamed(rename).model_copy(update={"buyer_models": pool})

    def with_base_buyer(self, player: str) -> Self:
        return self.with_counterparts_renamed(lambda name: player if name == BASE else name)

    def price_of(self, step: int, list_price: int) -> int:
        return list_price * step // self.price_steps

    def real_price(self, price: int, list_price: int) -> int:
        """From the game's price to the money that changes hands, and back.

        The game always has the learner sell. A buying learner plays it in a mirror that stands at the list price,
        which is then the public best case. The game's cost mirrors to its budget.
        """
        return price if self.role == "seller" else mirrored(price, list_price)


def mirrored(price: int, list_price: int) -> int:
    return 2 * list_price - price


@cache
def _steps_within(ranges: tuple[tuple[float, float], ...], price_steps: int) -> list[range]:
    return [
        range(_rounded_steps(low, price_steps)[1], _rounded_steps(high, price_steps)[0] + 1) for low, high in ranges
    ]


@cache
def _rounded_steps(share: float, price_steps: int) -> tuple[int, int]:
    """Rounded down and up, in decimal arithmetic: as floats, 1.15 * 100 falls short of 115."""
    steps = Fraction(str(share)) * price_steps
    return math.floor(steps), math.ceil(steps)
