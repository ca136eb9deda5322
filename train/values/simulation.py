"""Batches of games for the value network to learn from, played by the engine itself."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from haggler.agents.qnet.encoding import Array, Encoder, Positions
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Game
from haggler.envs.engine.mix import Mix
from haggler.envs.engine.turns import take_turns
from haggler.rewards.surplus import reward_for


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
        self.games = [scenario.market.new_game(scenario) for scenario in scenarios]
        take_turns(self.games, self.counterpart, as_learner=False)

    def positions(self) -> Positions | None:
        self.games = [game for game in self.games if not game.ending]
        self.views = [game.view(game.learner) for game in self.games]
        return self.encoder.encode(self.views) if self.views else None

    def play(self, positions: Positions, channels: Array, columns: Array) -> Results:
        for game, view, channel, column in zip(
            self.games, self.views, channels.tolist(), columns.tolist(), strict=True
        ):
            game.apply(game.learner, self.encoder.move(view, channel, column))
        take_turns(self.games, self.counterpart, as_learner=False)
        rewards = np.array([reward_for(game.outcome(game.learner)) if game.ending else 0 for game in self.games], float)
        closes = np.full(positions.gains.shape, np.nan, np.float32)
        closes[np.arange(len(rewards)), channels, columns] = np.sign(np.abs(rewards))
        return Results(np.array([bool(game.ending) for game in self.games]), rewards, closes)
