"""The rule that shops use: take any bid that reaches a threshold, and otherwise ask for the threshold."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import cycle
from statistics import fmean

from haggler.agents.baselines import MAX_GAMES, Scripted, best_percent
from haggler.envs.catalog.products import Product
from haggler.envs.engine.game import Game
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.engine.turns import play_out
from haggler.envs.market.keys import RECORDED
from haggler.envs.market.moves import Move, SellerView
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import BuyerType, MarketScenario, draw_scenario

FOLDS = 5


class Threshold(Scripted):
    """The threshold is a percentage of list, or the cost if that is higher. It addresses the highest bidder.

    Given several percentages, it takes the next on each turn, and then keeps to the last.
    """

    def __init__(self, *percents: int) -> None:
        self.percents = percents

    def move(self, view: SellerView) -> Move:
        percent = self.percents[min(len(view.exchanges), len(self.percents) - 1)]
        price = max(view.product.list_price * percent // 100, view.product.cost)
        bids = view.standing_bids
        buyer = max(bids, key=bids.__getitem__)
        return Move("accept", buyer) if bids[buyer] >= price else Move("offer", buyer, price)


class BestThreshold(Scripted):
    """Never tuned on the buyer that it faces.

    In a replay it is tuned on the logged buyers of the other four fifths of the products, and on those that a cautious
    fit put in the market, as a trained player was. With neither, it is tuned on the market's scripts.
    """

    def __init__(
        self,
        market: Market,
        training: Sequence[Product],
        recorded: Sequence[MarketScenario] = (),
        falling: bool = False,
    ) -> None:
        self._falling = falling
        scripts = market.model_copy(update={"buyer_models": (), "personas": ()})
        self._draw, self._recorded = partial(draw_scenario, scripts, training), recorded
        logged = market.population.logged if market.population else ()
        self._fitted = [_with_bids(game, percents) for game, percents in zip(cycle(recorded), logged)]
        self._rules: dict[int, Threshold] = {}

    def move(self, view: SellerView) -> Move:
        if (fold := self._fold(view.product)) not in self._rules:
            games = [game for game in self._recorded if self._fold(game.product) != fold] + self._fitted
            games = games[:MAX_GAMES] or [self._draw(derive_seed("threshold", number)) for number in range(MAX_GAMES)]
            self._rules[fold] = best_falling(games) if self._falling else Threshold(best_percent(games, Threshold))
        return self._rules[fold].move(view)

    def _fold(self, product: Product) -> int:
        return derive_seed("threshold", product.sku) % FOLDS if self._recorded else 0


def _with_bids(game: MarketScenario, percents: Sequence[int]) -> MarketScenario:
    """A replayed game, with another buyer's bids in percent of list. A replay's price steps are percents too."""
    bids = tuple(percent * game.product.list_price // 100 for percent in percents)
    return MarketScenario.of(game.market, game.product, (BuyerType(max(percents), bids, 0, RECORDED),), game.seed)


def best_falling(scenarios: Sequence[MarketScenario]) -> Threshold:
    """A multiple of 5 for each turn. From the best flat threshold, it improves one turn at a time until none gains."""
    market = scenarios[0].market

    @cache
    def reward(percents: tuple[int, ...]) -> float:
        games = [Game(scenario) for scenario in scenarios]
        play_out(games, Threshold(*percents), market.scripted_counterpart())
        return fmean(game.record().reward or 0 for game in games)

    # Any threshold below the cost plays as the cost does.
    lowest = min(100 * scenario.product.cost // scenario.product.list_price for scenario in scenarios)
    levels = range(100, max(0, lowest - 5), -5)
    best, before = max(((percent,) * market.turns for percent in levels), key=reward), None
    while best != before:
        before = best
        for turn in range(market.turns):
            best = max([best, *(_moved(best, turn, percent) for percent in levels)], key=reward)
    return Threshold(*best)


def _moved(percents: tuple[int, ...], turn: int, percent: int) -> tuple[int, ...]:
    """With one turn's threshold changed, and the others moved as far as keeps them falling."""
    earlier = [max(percent, other) for other in percents[:turn]]
    later = [min(percent, other) for other in percents[turn + 1 :]]
    return (*earlier, percent, *later)
