"""The types of a market file's keys."""

from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from haggler.configs import user_code
from haggler.configs.errors import suggest
from haggler.envs.engine.keys import Real, Weight, Whole, in_order, is_model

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


def is_trained(name: str) -> bool:
    """Whether a player's name stands for a language model or a value network."""
    return is_model(name) or name.startswith("qnet:")


def _known_strategy(name: str) -> str:
    if name not in (*STRATEGIES, RECORDED) and not user_code.is_code(name) and not is_trained(name):
        known = ", ".join(map(repr, STRATEGIES))
        raise ValueError(f"expected {known}, a model or py:FILE.py:NAME{suggest(name, STRATEGIES)}")
    return name


StrategyName = Annotated[str, AfterValidator(_known_strategy)]  # a shipped strategy, a model, or a user's code
Mix = tuple[tuple[StrategyName, Weight], ...]
MAX_LOGGED_BUYERS = 500  # every record holds its market, and so all of them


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
