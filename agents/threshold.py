"""The rule that shops use: take any bid that reaches a threshold, and otherwise ask for the threshold."""

from collections.abc import Sequence
from functools import partial

from haggler.agents.baselines import Scripted
from haggler.agents.hindsight import MAX_GAMES, best_percent
from haggler.envs.catalog.products import Product
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.moves import Move, SellerView
from haggler.envs.market.rules import MarketRules
from haggler.envs.market.scenario import Scenario, draw_scenario

FOLDS = 5


class Threshold(Scripted):
    """The threshold is a percentage of list, or the cost if that is higher. It addresses the highest bidder."""

    def __init__(self, percent: int) -> None:
        self.percent = percent

    def move(self, view: SellerView) -> Move:
        price = max(view.product.list_price * self.percent // 100, view.product.cost)
        bids = view.standing_bids
        buyer = max(bids, key=bids.__getitem__)
        return Move("accept", buyer) if bids[buyer] >= price else Move("offer", buyer, price)


class BestThreshold(Scripted):
    """Never tuned on the buyer that it faces.

    In a replay it is tuned on the logged buyers of the other four fifths of the products. Where there are none, it
    is tuned on the market's scripts, with the training products.
    """

    def __init__(self, market: MarketRules, training: Sequence[Product], recorded: Sequence[Scenario] = ()) -> None:
        scripts = market.model_copy(update={"buyer_models": (), "personas": ()})
        self._draw, self._recorded = partial(draw_scenario, scripts, training), recorded
        self._rules: dict[int, Threshold] = {}

    def move(self, view: SellerView) -> Move:
        if (fold := self._fold(view.product)) not in self._rules:
            games = [game for game in self._recorded if self._fold(game.product) != fold][:MAX_GAMES]
            games = games or [self._draw(derive_seed("threshold", number)) for number in range(MAX_GAMES)]
            self._rules[fold] = Threshold(best_percent(games, Threshold))
        return self._rules[fold].move(view)

    def _fold(self, product: Product) -> int:
        return derive_seed("threshold", product.sku) % FOLDS if self._recorded else 0
