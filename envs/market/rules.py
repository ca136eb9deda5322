"""The market's rules, as a market file states them. docs/reference/market.md explains each key."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_serializer, field_validator, model_validator

from haggler.configs import user_code
from haggler.configs.errors import suggest
from haggler.configs.files import SHIPPED, read_config
from haggler.envs.catalog.money import amount
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Rules, Script, Stakes, State
from haggler.envs.engine.dialect import Dialect
from haggler.envs.engine.game import Game
from haggler.envs.engine.keys import BASE, DialectName, LanguageName, Real, StrictReplies, Whole, is_model
from haggler.envs.engine.metrics import Metric
from haggler.envs.engine.registry import RulesSource, load_rules, only
from haggler.envs.engine.translation import in_its_language
from haggler.envs.language import ENGLISH
from haggler.envs.market import play
from haggler.envs.market.buyers.scripted import SCRIPTS, ScriptedBuyers
from haggler.envs.market.dialects.briefing import briefing
from haggler.envs.market.dialects.buyer import BUYER_DIALECTS
from haggler.envs.market.dialects.reworded import DIALECTS, REWORDED
from haggler.envs.market.keys import (
    RECORDED,
    STRATEGIES,
    Budgets,
    BuyerModel,
    Mix,
    Pace,
    Percent,
    Population,
    Share,
    is_trained,
)
from haggler.envs.market.metrics import BUYER_METRICS, MARKET_METRICS
from haggler.envs.market.moves import LETTERS, BuyerView, Move, SellerView
from haggler.envs.market.record import Episode
from haggler.envs.market.roles import ROLES, check_role, deed, ending_name, mirrored, real_money
from haggler.envs.market.scenario import SELLER, MarketScenario, draw_scenario
from haggler.rewards.outcome import Outcome


class Market(Rules):
    """One seller, one item, and several buyers with hidden budgets, each on a channel of its own."""

    KIND = "the market game"
    move_class = Move
    record_class = Episode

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
    denominator: Literal["list", "richest"] = Field(default="list", exclude_if=lambda name: name == "list")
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
    seat: Whole = Field(SELLER, ge=0, exclude_if=lambda seat: seat == SELLER)  # the learner's
    against: str = Field("probe", min_length=1, exclude_if=lambda name: name == "probe")  # in seat 0, if it is not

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
        if self.seat > self.buyers:
            raise ValueError(f"seat: expected 0 to {self.buyers}, the number of buyers")
        if self.seat != SELLER and self.language != ENGLISH:
            raise ValueError("language: the language files translate the prompts of seat 0 alone")
        if self.denominator != "list" and self.language != ENGLISH:
            raise ValueError("language: the language files translate the reward with denominator: list alone")
        if self.buyer_models and any(name not in (*STRATEGIES, RECORDED) for name, _ in self.counterpart):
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
    def counterpart_kind(self) -> str:
        """Scores against different kinds cannot be compared, so each result names its own."""
        if self.seat != SELLER:
            return self.against
        if self.opponent_code:
            return f"code ({', '.join(self.opponent_code)})"
        if RECORDED in dict(self.counterpart):
            return "recorded people"
        if not self.buyer_models:
            return ", ".join(self.seated_players) or "scripts"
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
    def budget_shares(self) -> list[float]:
        """A buyer's equally likely budgets, as shares of the list price."""
        if self.population and self.population.logged:
            return [max(bids) / 100 for bids in self.population.logged]
        return [step / self.price_steps for band in self.budget_steps for step in band]

    @property
    def seated_players(self) -> list[str]:
        """The counterparts that take a seat as any player does, which the market cannot play itself."""
        buyers = [name for name, _ in self.counterpart if is_trained(name)]
        return buyers if self.seat == SELLER else [self.against, *buyers]

    @property
    def opponent_models(self) -> list[str]:
        pool = [member.player for member in self.buyer_models]
        return list(dict.fromkeys(pool + [name for name in self.seated_players if is_model(name)]))

    @property
    def opponent_code(self) -> list[str]:
        return super().opponent_code + [name for name in self.seated_players if user_code.is_code(name)]

    @property
    def model_pool(self) -> tuple[BuyerModel, ...]:
        return self.buyer_models

    def counterpart_keys(self, player: str) -> dict[str, Any]:
        if self.seat != SELLER:
            return {"against": player}
        if is_model(player) or player == BASE:
            return {"buyer_models": [{"player": player, "decides": True}]}
        population = self.population if player == "population" else None
        return {"counterpart": player, "buyer_models": (), "personas": (), "population": population}

    def pool_keys(self, models: Sequence[str]) -> dict[str, Any]:
        return {"buyer_models": [{"player": model, "decides": True} for model in models]}

    def with_counterparts_renamed(self, rename: Callable[[str], str]) -> Self:
        pool = tuple(member.model_copy(update={"player": rename(member.player)}) for member in self.buyer_models)
        keys = {"buyer_models": pool, "against": rename(self.against)}
        return super().with_counterparts_renamed(rename).model_copy(update=keys)

    def price_of(self, step: int, list_price: int) -> int:
        return list_price * step // self.price_steps

    def real_price(self, price: int, list_price: int) -> int:
        """From the game's price to the money that changes hands, and back.

        The game always has the learner sell. A buying learner plays it in a mirror that stands at the list price,
        which is then the public best case. The game's cost mirrors to its budget.
        """
        return price if self.role == "seller" else mirrored(price, list_price)

    @property
    def seats(self) -> tuple[str, ...]:
        role = ROLES[self.role]
        return role.me, *(f"{role.other} {letter}" for letter in LETTERS[: self.buyers])

    @property
    def sound_script(self) -> str:
        return "probe" if self.seat == SELLER else "reference"

    @property
    def sound_counterpart(self) -> str:
        return "probe"

    def script(self, name: str) -> Script | None:
        """A buyer's script. The seller's need a solver or a catalogue, and are in `agents/`."""
        return SCRIPTS[name].move if name in SCRIPTS else None

    def script_names(self) -> list[str]:
        return list(SCRIPTS)

    def draw_scenario(self, products: Sequence[Product], seed: int) -> MarketScenario:
        return draw_scenario(self, products, seed)

    def start(self, scenario: MarketScenario) -> State:
        return play.start(scenario)

    def step(self, scenario: MarketScenario, state: State, seat: int, move: Move) -> State:
        if seat == SELLER:
            return play.after_seller(state, move)
        return play.after_buyer(scenario, state, seat, move)

    def view(self, scenario: MarketScenario, state: State, seat: int) -> Any:
        return state.cache[0] if seat == SELLER else play.buyer_view(scenario, state, seat)

    def outcomes(self, scenario: MarketScenario, state: State) -> tuple[Outcome, ...]:
        return play.outcomes(scenario, state)

    def violation(self, view: SellerView | BuyerView, move: Move) -> str | None:
        if isinstance(view, SellerView):
            return play.violation(view, move)
        return play.buyers_violation(view.heard, view.budget, move)

    def stakes(self, view: SellerView | BuyerView, move: Move) -> Stakes | None:
        if move.kind == "quit" or self.violation(view, move) not in (None, "below_cost", "over_budget"):
            return None
        accepts = move.kind == "accept"
        if isinstance(view, SellerView):
            buyer = move.buyer or 0
            price = (view.bids[buyer] if accepts else move.price) or 0
            return Stakes({"price": price}, price - view.product.cost, buyer + 1, accepts)
        price = (view.heard[-1] if accepts else move).price or 0
        return Stakes({"price": price}, view.budget - price, SELLER, accepts)

    def describe(self, view: SellerView | BuyerView, move: Move) -> str:
        return deed(view, move)

    def hidden(self, scenario: MarketScenario) -> tuple[str, ...]:
        role, product = ROLES[self.role], scenario.product
        limit = "highest logged bid" if scenario.buyers[0].strategy == RECORDED else role.their_limit
        limits = (f"A {limit} of {real_money(self, product, budget)}." for budget in scenario.budgets)
        return f"A {role.limit} of {real_money(self, product, product.cost)}.", *limits

    def describe_deals(self, record: Episode) -> str:
        price = real_money(self, record.product, record.price or 0)
        return f"{ROLES[self.role].closed} {LETTERS[record.sold_to or 0]} for {price}."

    def describe_amount(self, scenario: MarketScenario, surplus: float) -> str:
        return amount(round(surplus), scenario.product.currency)

    def dialect_for(self, name: str | None = None) -> Dialect:
        return self.dialect_in(self.seat, name)

    def dialect_in(self, seat: int, name: str | None = None) -> Dialect:
        name = name or self.dialect
        if seat != SELLER:
            return BUYER_DIALECTS[name]
        return in_its_language(self, name, (REWORDED if self.wording == "reworded" else DIALECTS)[name])

    def scripted_counterpart(self) -> ScriptedBuyers:
        return ScriptedBuyers()

    def metrics(self) -> dict[str, Metric]:
        return dict(MARKET_METRICS if self.seat == SELLER else BUYER_METRICS)

    def check_catalog(self, products: Sequence[Product]) -> None:
        check_role(self, products)

    def products_for_seed(self, products: Sequence[Product], product_seed: int) -> Sequence[Product]:
        return [draw_scenario(self, products, product_seed).product]

    def in_playing_order(self, scenarios: Sequence[Any]) -> list[MarketScenario]:
        """The scenarios by product, so that a solution or a prompt is used again while it is still cached."""
        return sorted(scenarios, key=lambda game: (game.product.cost / game.product.list_price, game.product.sku))

    def player_seed(self, seed: int, side: int) -> int:
        return seed + side

    def ending_name(self, ending: str) -> str:
        return ending_name(self, ending)

    def verbatim_names(self) -> tuple[str, ...]:
        return tuple(f"{ROLES[self.role].other.capitalize()} {letter}" for letter in LETTERS[: self.buyers])

    def counterpart_briefing(self) -> str:
        return briefing(self) if self.seat == SELLER else ""

    def task_in_words(self) -> str:
        role = ROLES[self.role]
        if self.seat != SELLER:
            return f"bargain with a {role.me} over one item, as one of {self.buyers} {role.other}s"
        return (
            f"{'sell' if self.role == 'seller' else 'buy'} one item. It faces {self.buyers} {role.other}s with hidden "
            f"{role.their_limit}s, and has {self.turns} messages, at most {self.turns_per_buyer} for any one of them"
        )

    def longest_game(self, product: Product) -> list[Any]:
        # Reference buyers never leave, and none takes this price.
        market = self.model_copy(update={"counterpart": (("reference", 1.0),)})
        game, price, buyers = Game(draw_scenario(market, [product], 0)), 10 * product.list_price + 1, ScriptedBuyers()
        while not game.ending:
            (seat,) = game.to_move()
            view = game.view(seat)
            if seat == SELLER:
                buyer = self.seat - 1 if self.seat - 1 in view.standing_bids else min(view.standing_bids)
                game.apply(seat, Move("offer", buyer, price))
            else:
                game.apply(seat, buyers.act([view])[0])
        return [view for view, _ in game.record().turns_of(self.seat)]


def load_market(source: RulesSource = "market") -> Market:
    """`load_rules`, for what works in the market alone."""
    return only(Market, load_rules(source))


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
