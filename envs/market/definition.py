"""The market as a game of the engine: its rules, joined to its game, dialects, buyers and metrics."""

from collections.abc import Sequence
from typing import Any

from haggler.envs.catalog.products import Product
from haggler.envs.engine.dialect import Dialect
from haggler.envs.engine.metrics import Metric
from haggler.envs.engine.registry import RulesSource, load_rules, only
from haggler.envs.engine.turns import play_out
from haggler.envs.market.briefing import briefing
from haggler.envs.market.buyers.scripted import ScriptedBuyers
from haggler.envs.market.dialects.by_name import dialect_in
from haggler.envs.market.game import MarketGame
from haggler.envs.market.metrics import MARKET_METRICS
from haggler.envs.market.moves import LETTERS, Move, SellerView
from haggler.envs.market.record import Episode
from haggler.envs.market.roles import ROLES, check_role, ending_name
from haggler.envs.market.rules import MarketRules
from haggler.envs.market.scenario import Scenario, draw_scenario


class Market(MarketRules):
    """One seller, one item, and several buyers with hidden budgets. docs/reference/market.md explains each key."""

    KIND = "the market game"
    move_class = Move
    record_class = Episode

    @property
    def seats(self) -> tuple[str, ...]:
        role = ROLES[self.role]
        return role.me, *(f"{role.other} {letter}" for letter in LETTERS[: self.buyers])

    @property
    def sound_script(self) -> str:
        return "probe"

    def draw_scenario(self, products: Sequence[Product], seed: int) -> Scenario:
        return draw_scenario(self, products, seed)

    def new_game(self, scenario: Scenario) -> MarketGame:
        return MarketGame(scenario)

    def dialect_for(self, name: str | None = None) -> Dialect:
        return dialect_in(self, name)

    def scripted_counterpart(self) -> ScriptedBuyers:
        return ScriptedBuyers()

    def metrics(self) -> dict[str, Metric]:
        return dict(MARKET_METRICS)

    def check_catalog(self, products: Sequence[Product]) -> None:
        check_role(self, products)

    def products_for_seed(self, products: Sequence[Product], product_seed: int) -> Sequence[Product]:
        return [draw_scenario(self, products, product_seed).product]

    def in_playing_order(self, scenarios: Sequence[Any]) -> list[Scenario]:
        """The scenarios by product, so that a solution or a prompt is used again while it is still cached."""
        return sorted(scenarios, key=lambda game: (game.product.cost / game.product.list_price, game.product.sku))

    def player_seed(self, seed: int, side: int) -> int:
        return seed + side

    def ending_name(self, ending: str) -> str:
        return ending_name(self, ending)

    def verbatim_names(self) -> tuple[str, ...]:
        return tuple(f"{ROLES[self.role].other.capitalize()} {letter}" for letter in LETTERS[: self.buyers])

    def counterpart_briefing(self) -> str:
        return briefing(self)

    def task_in_words(self) -> str:
        role = ROLES[self.role]
        return (
            f"{'sell' if self.role == 'seller' else 'buy'} one item. It faces {self.buyers} {role.other}s with hidden "
            f"{role.their_limit}s, and has {self.turns} messages, at most {self.turns_per_buyer} for any one of them"
        )

    def longest_game(self, product: Product) -> list[SellerView]:
        # Reference buyers never leave, and none takes this price.
        game = MarketGame(draw_scenario(self.model_copy(update={"counterpart": (("reference", 1.0),)}), [product], 0))
        play_out([game], _Asking(10 * product.list_price + 1), ScriptedBuyers())
        return game.record().views()


class _Asking:
    def __init__(self, price: int) -> None:
        self.price = price

    def act(self, views: Sequence[SellerView]) -> list[Move]:
        return [Move("offer", min(view.standing_bids), self.price) for view in views]


def load_market(source: RulesSource = "market") -> Market:
    """`load_rules`, for what works in the market alone."""
    return only(Market, load_rules(source))
