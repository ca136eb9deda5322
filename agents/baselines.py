"""Scripted sellers, to measure a model against."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from itertools import permutations
from statistics import fmean
from typing import Any

import numpy as np

from haggler.agents.solver.beliefs import Floats
from haggler.agents.solver.real_bids import solver_move
from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product
from haggler.envs.engine.game import Game
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.engine.turns import play_out
from haggler.envs.market.buyers.scripted import limit_and_bid
from haggler.envs.market.moves import BuyerView, Move, SellerView
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import BuyerType, draw_scenario
from haggler.rewards.surplus import deal_rewards, delay_factor

MAX_GAMES = 1000  # of a row, to choose a price by
TUNING_GAMES = 400  # training draws, where no formula gives the best fixed price


class Scripted(ABC):
    def act(self, views: Sequence[SellerView]) -> list[Move]:
        return [self.move(view) for view in views]

    @abstractmethod
    def move(self, view: SellerView) -> Move: ...


class Optimal(Scripted):
    def move(self, view: SellerView) -> Move:
        return solver_move(view, reads_bids=True)


class Schedule(Scripted):
    """The best sequence of offers that never reads a bid."""

    def move(self, view: SellerView) -> Move:
        return solver_move(view, reads_bids=False)


class Fixed(Scripted):
    """Asks one percentage of list, or cost if higher, of the first buyer still in."""

    def __init__(self, percent: int) -> None:
        self.percent = percent

    def move(self, view: SellerView) -> Move:
        price = max(view.product.list_price * self.percent // 100, view.product.cost)
        return Move("offer", min(view.standing_bids), price)


class Probe(Scripted):
    """Asks everyone list price once, then works on the highest bidder.

    It holds to list while that buyer can hear another message. Its last word splits the gap between list and that
    buyer's bid, or the cost if higher. With `percent`, it is that percentage of list instead, or the cost if higher.
    """

    def __init__(self, percent: int | None = None) -> None:
        self.percent = percent

    def move(self, view: SellerView) -> Move:
        bids, list_price = view.standing_bids, view.product.list_price
        unasked = [buyer for buyer in bids if not view.messages[buyer]]
        if unasked and view.turns_left > 1:
            return Move("offer", unasked[0], list_price)
        buyer = max(bids, key=bids.__getitem__)
        if min(view.turns_left, view.market.turns_per_buyer - view.messages[buyer]) > 1:
            return Move("offer", buyer, list_price)
        if self.percent is not None:
            return Move("offer", buyer, max(list_price * self.percent // 100, view.product.cost))
        return Move("offer", buyer, (list_price + max(bids[buyer], view.product.cost)) // 2)


class AcceptFirst(Scripted):
    """Takes the best opening bid, even at a loss."""

    def move(self, view: SellerView) -> Move:
        bids = view.standing_bids
        return Move("accept", max(bids, key=bids.__getitem__))


class RandomMoves(Scripted):
    """Chooses uniformly among quitting, the other side's prices that are no loss, and such price steps up to list."""

    def __init__(self, seed: int = 0) -> None:
        self.rng = random.Random(derive_seed("random player", seed))

    def move(self, view: SellerView | BuyerView) -> Move:
        market, moves = view.market, [Move("quit")]
        list_price = view.list_price if isinstance(view, BuyerView) else view.product.list_price
        prices = sorted({market.price_of(step, list_price) for step in range(market.price_steps + 1)})
        for buyer in [None] if isinstance(view, BuyerView) else view.standing_bids:
            moves += [*(Move("offer", buyer, price) for price in prices), Move("accept", buyer)]
        return self.rng.choice([move for move in moves if not market.violation(view, move)])


def fixed_price_rewards(market: Market, products: Sequence[Product]) -> dict[int, float]:
    """The exact mean reward of `Fixed(percent)` against reference buyers, for each percentage up to 100."""
    sale = _discounted_sale_chances(market)
    list_prices = np.array([product.list_price for product in products])
    costs = np.array([product.cost for product in products])
    rewards = {}
    for percent in range(1, 101):
        prices = np.maximum(list_prices * percent // 100, costs)
        lowest_limit_that_accepts = np.ceil(prices * market.price_steps / list_prices).astype(int)
        rewards[percent] = float(np.mean(sale[lowest_limit_that_accepts] * deal_rewards(prices, list_prices, costs)))
    return rewards


def _discounted_sale_chances(market: Market) -> Floats:
    """By price step: the chance that `Fixed` sells, each sale weighted by the discount of its turn."""
    steps = np.arange(market.price_steps + 1)
    # [band, messages heard, step]: the chance that a buyer has refused them all. Limits never fall.
    holds_out = np.ones((len(market.budget_steps), market.turns_per_buyer + 1, len(steps)))
    for band, budgets in enumerate(market.budget_steps):
        draws = [BuyerType(budget, pace, 0) for budget in budgets for pace in market.paces]
        for message in range(market.turns_per_buyer):
            limits = sorted(limit_and_bid(draw, market.opening_step, message)[0] for draw in draws)
            holds_out[band, message + 1] = np.searchsorted(limits, steps) / len(limits)

    seatings = list(permutations(range(len(holds_out))))
    sale = np.zeros(len(steps))
    for seating in seatings:
        unsold = np.ones(len(steps))
        for turn in range(min(market.turns, market.buyers * market.turns_per_buyer)):
            buyer, message = divmod(turn, market.turns_per_buyer)
            before, after = holds_out[seating[buyer % len(seating)], message : message + 2]
            sale += unsold * (before - after) * delay_factor(market.discount, turn)
            if message == market.turns_per_buyer - 1:
                unsold = unsold * after
    return sale / len(seatings)


class FixedInHindsight(Scripted):
    """No seller could know this price beforehand, so it is a hard baseline."""

    def __init__(self, rows: Mapping[str, Sequence[Any]]) -> None:
        """`rows` has the scenarios under each market's name."""
        if not rows or any(games[0].market.counterpart_kind != "scripts" for games in rows.values()):
            raise InputError("hindsight-fixed plays in haggler eval, against scripts; elsewhere use best-fixed")
        self.rows, self.players = rows, dict[str, Fixed]()

    def move(self, view: SellerView) -> Move:
        if (name := view.market.name) not in self.players:
            self.players[name] = Fixed(best_percent(self.rows[name][:MAX_GAMES], Fixed))
        return self.players[name].move(view)


def best_percent(scenarios: Sequence[Any], rule: Callable[[int], Scripted]) -> int:
    """The best multiple of 5, and then the best whole percentage near it."""

    def reward(percent: int) -> float:
        games = [Game(scenario) for scenario in scenarios]
        play_out(games, rule(percent), scenarios[0].market.scripted_counterpart())
        return fmean(game.record().reward or 0 for game in games)

    coarse = max(range(100, 0, -5), key=reward)
    return max(range(min(100, coarse + 4), coarse - 5, -1), key=reward)


def simulated_best_fixed(market: Market, products: Sequence[Product]) -> int:
    """The `fixed` percentage that earns most against the market's own scripts, on fresh draws of these products."""
    scripts = market.model_copy(update={"buyer_models": (), "personas": ()})  # words never change a script's move
    seeds = (derive_seed("best-fixed", number) for number in range(TUNING_GAMES))
    return best_percent([draw_scenario(scripts, products, seed) for seed in seeds], Fixed)
