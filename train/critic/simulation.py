"""Batches of games for the value network to learn from: any game in the engine, or the market in arrays."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, cast

import numpy as np

from haggler.agents.qnet.encoding import Array, Encoder, Positions
from haggler.agents.qnet.market import CHANNEL, MarketEncoder, offer_prices
from haggler.envs.catalog.products import Product
from haggler.envs.engine.game import Game
from haggler.envs.engine.mix import Mix
from haggler.envs.engine.turns import is_counterpart, take_turns
from haggler.envs.market.buyers.population import Temper, tempers
from haggler.envs.market.buyers.scripted import limit_and_bid
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import BuyerType, MarketScenario
from haggler.rewards.surplus import reward_for

# Drawing a market takes longer than playing in it, so each serves this many games, with other buyers.
GAMES_PER_MARKET = 4
LEAST_CONCESSION = 0.045  # of the list price, which stands as the first ask; a twentieth, less any rounding


class Results(NamedTuple):
    """What came of one move in each running game."""

    ended: Array
    rewards: Array  # 0 while a game runs, and NaN for a void one
    closes: Array  # [game, channel, move]: 1 or 0 for each move whose answer is known, and NaN for the others


class Simulation(Protocol):
    def start(self, seeds: Sequence[int]) -> None: ...

    def positions(self) -> Positions | None:
        """Of the games that are still running, in order; None when all are over."""

    def play(self, positions: Positions, channels: Array, columns: Array) -> Results: ...


class EngineSimulation:
    """Serves any game, at some thousands of moves a second."""

    def __init__(self, mix: Mix, products: Sequence[Product], encoder: Encoder) -> None:
        self.mix, self.products, self.encoder = mix, products, encoder
        self.counterpart = mix.markets[0].scripted_counterpart()
        self.games: list[Game] = []

    def start(self, seeds: Sequence[int]) -> None:
        scenarios = [self.mix.draw_scenario(self.products, seed) for seed in seeds]
        self.games = [Game(scenario) for scenario in scenarios]
        take_turns(self.games, self.counterpart, is_counterpart)

    def positions(self) -> Positions | None:
        self.games = [game for game in self.games if not game.ending]
        self.views = [game.view(game.learner) for game in self.games]
        return self.encoder.encode(self.views) if self.views else None

    def play(self, positions: Positions, channels: Array, columns: Array) -> Results:
        for game, view, channel, column in zip(self.games, self.views, channels, columns, strict=True):
            game.apply(game.learner, self.encoder.move(view, int(channel), int(column)))
        take_turns(self.games, self.counterpart, is_counterpart)
        rewards = np.array([reward_for(game.outcome(game.learner)) if game.ending else 0 for game in self.games], float)
        closes = np.full(positions.gains.shape, np.nan, np.float32)
        closes[np.arange(len(rewards)), channels, columns] = np.sign(np.abs(rewards))
        return Results(np.array([bool(game.ending) for game in self.games]), rewards, closes)


def simulation_for(mix: Mix, products: Sequence[Product], encoder: Encoder) -> Simulation:
    strategies = {name for market in mix.markets for name, _ in market.counterpart}
    if isinstance(encoder, MarketEncoder) and strategies <= {"reference", "population"}:
        return MarketSimulation(mix, products, encoder)
    return EngineSimulation(mix, products, encoder)


class Draws(NamedTuple):
    """Games of the market before their first move."""

    channels: Array  # [game, buyer] of `CHANNEL`
    tempers: Array  # a `Temper` in each row: by game, then by buyer, then by message
    first_temper: Array  # [game, buyer]: a row of those
    price_steps: Array  # [game, 1]
    takes_offence: Array  # [game]: its buyers leave when an ask comes down by less than `LEAST_CONCESSION`


def as_arrays(scenarios: Sequence[MarketScenario]) -> Draws:
    facts = [
        (product.list_price, product.cost, m.turns, m.discount, m.buyers, m.turns_per_buyer, m.price_steps)
        for m, product in ((scenario.market, scenario.product) for scenario in scenarios)
    ]
    list_price, cost, turns, discount, buyers, may_hear, price_steps = np.array(facts, float).T[..., None]
    present = np.arange(buyers.max()) < buyers
    rows = [temper for game in scenarios for draw in game.buyers for temper in _tempers(game.market, draw)]
    listed = np.array(rows, float)
    counts = (may_hear * present).astype(int)
    first_temper = (counts.cumsum().reshape(counts.shape) - counts) * present

    channels = np.zeros(present.shape, CHANNEL)
    channels["list_price"], channels["cost"], channels["turns_left"] = list_price, cost, turns
    channels["patience"], channels["kept"] = discount, 1
    channels["present"], channels["still_in"], channels["may_hear"] = present, present, counts
    opening = Temper(*listed.T).opening[first_temper]
    channels["opening"] = channels["bid"] = np.floor(list_price * opening / price_steps) * present
    return Draws(channels, listed, first_temper, price_steps, np.zeros(len(scenarios), bool))


class MarketSimulation:
    """Much faster than the engine, and asks every buyer about every price at once. A test compares the two."""

    def __init__(self, mix: Mix, products: Sequence[Product], encoder: MarketEncoder) -> None:
        self.mix, self.products, self.encoder = mix, products, encoder

    def start(self, seeds: Sequence[int]) -> None:
        self.start_from(as_arrays(self.draw(seeds)))

    def draw(self, seeds: Sequence[int]) -> list[MarketScenario]:
        settings = [self.mix.draw(self.products, seed) for seed in seeds[::GAMES_PER_MARKET]]
        drawn = ((settings[place // GAMES_PER_MARKET], seed) for place, seed in enumerate(seeds))
        return [cast(MarketScenario, rules.draw_scenario(stock, seed)) for (rules, stock), seed in drawn]

    def start_from(self, draws: Draws) -> None:
        self.channels, self.takes_offence = draws.channels.copy(), draws.takes_offence
        self.tempers, self.first_temper, self.price_steps = draws.tempers, draws.first_temper, draws.price_steps

    def positions(self) -> Positions | None:
        return self.encoder.positions(self.channels, self.encoder.levels) if len(self.channels) else None

    def play(self, positions: Positions, channels: Array, columns: Array) -> Results:
        known, levels = self.channels[..., None], self.encoder.levels
        places = self.first_temper + (self.channels["heard"] * self.channels["still_in"]).astype(int)
        temper = Temper(*np.moveaxis(self.tempers[places], -1, 0)[..., None])
        offers = offer_prices(known["list_price"][:, :1], levels)
        first_offers = np.where(known["heard"] > 0, known["first_ask"], offers)
        accepts, bids = temper.answer(
            offers, first_offers, known["bid"], known["list_price"], self.price_steps[..., None]
        )
        closes = np.full(positions.gains.shape, np.nan, np.float32)
        closes[..., : levels + 1] = np.where(known["still_in"] > 0, accepts, np.nan)

        buyer, level = (np.arange(len(channels)), channels), columns.clip(max=levels)
        gains = positions.gains[*buyer, columns]
        closed = (columns > levels) | (gains < 0) | accepts[*buyer, level]
        addressed, stays = self.channels[buyer], temper.leaves[*buyer, 0] == 0
        last_ask = np.where(addressed["heard"] > 0, addressed["ask"], addressed["list_price"])
        conceded = (last_ask - offers[buyer[0], 0, level]) / addressed["list_price"]
        stays &= ~(self.takes_offence & (conceded < LEAST_CONCESSION))
        addressed["ask_before"], addressed["first_ask"] = addressed["ask"], first_offers[*buyer, level]
        addressed["ask"] = offers[buyer[0], 0, level]
        addressed["bid_before"] = np.where(stays, addressed["bid"], addressed["bid_before"])
        addressed["bid"] = np.where(stays, bids[*buyer, level], addressed["bid"])
        addressed["heard"] += 1
        addressed["may_hear"] -= 1
        addressed["still_in"] = stays & (addressed["may_hear"] > 0)
        self.channels[buyer] = addressed
        self.channels["turns_left"] -= 1
        self.channels["kept"] *= self.channels["patience"]

        running = ~closed & (self.channels["turns_left"][:, 0] > 0) & self.channels["still_in"].any(1)
        self.channels, self.first_temper = self.channels[running], self.first_temper[running]
        self.price_steps, self.takes_offence = self.price_steps[running], self.takes_offence[running]
        return Results(~running, np.where(closed, gains, 0), closes)


def _tempers(market: Market, draw: BuyerType) -> list[Temper]:
    if draw.strategy == "population":
        return tempers(market, draw)
    opening = market.opening_step
    limits = (limit_and_bid(draw, opening, message)[0] for message in range(market.turns_per_buyer))
    return [Temper(draw.budget, opening, draw.shade / 100, 0, limit, False, False) for limit in limits]
