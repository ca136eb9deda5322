"""What makes a seller hold against buyers who know its policy: a reserve to commit to, and a league of exploiters.

Each buyer is informed with some chance. One honest rival's bids spoil a trick, so it is played in the games where all
the buyers are informed.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, cast

import numpy as np

from haggler.agents.qnet.encoding import Array
from haggler.agents.qnet.market import COST_STEPS
from haggler.agents.qnet.network import League, Weights, forward, move_values
from haggler.agents.solver.real_bids import market_of
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Rules
from haggler.envs.engine.mix import Mix
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.buyers.population import Temper
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import MarketScenario
from haggler.train.critic.simulation import Draws, MarketSimulation, as_arrays

SAMPLED_MARKETS = 1000  # of a mix, to learn its budgets from
MOST_BUYERS = 5  # a larger market has the reserve of this one
LONE_SHARE = 0.2  # of the games are one buyer's in the mix's first market, as a shop meets its customers
LONE_COSTS = (0.05, 0.95)
ROUND_STEPS = 200  # between one exploiter and the next
MEMBERS = 5  # the league keeps the exploiters that hurt most, since harmless ones would only blur what bids mean
WEALTH_CLASSES = 4  # equal parts of a market's range of budgets, in each of which an exploiter may bid differently
POOL, REUSES = 40, 4  # drawing games is slow, so a pool of this many batches is played so many times
TRIAL_GAMES, GENERATIONS, CANDIDATES, ELITE = 384, 3, 10, 3  # of the search for one exploiter


def new_league(informed: float, mix: Mix, products: Sequence[Product], levels: int) -> League:
    """A league with no exploiters yet, and the best reserve for each number of buyers and each cost.

    Informed buyers hold out until they are offered the reserve, so to them it is a posted price. Other buyers show
    their budgets in time, and the reserve only loses those who cannot meet it. Q-learning alone would never keep to
    a reserve, since on the last turn any sale beats none.
    """
    prices = np.arange(levels + 1) / levels
    markets = (mix.draw(products, derive_seed("reserve", n))[0] for n in range(SAMPLED_MARKETS if mix.varies else 1))
    too_poor = np.array([_too_poor(market, prices) for market in markets])
    costs = np.arange(COST_STEPS + 1)[:, None] / COST_STEPS
    margins = (prices - costs).clip(min=0)
    reserves = []
    for buyers in range(1, MOST_BUYERS + 1):
        # A lone buyer is a shop's customer, of the market that the network is served in.
        nobody_pays = _too_poor(mix.markets[0], prices) if buyers == 1 else (too_poor**buyers).mean(0)
        someone_pays = 1 - nobody_pays
        is_top_budget = -np.diff(someone_pays, append=0)
        from_informed = margins * someone_pays
        from_others = (margins * is_top_budget)[:, ::-1].cumsum(1)[:, ::-1]
        share = informed**buyers
        earnings = share * from_informed + (1 - share) * from_others
        reserves.append(earnings.round(9).argmax(1).tolist())
    return League(informed=informed, reserves=reserves)


def _too_poor(market: Rules, prices: Array) -> Array:
    """The chance that one buyer cannot pay each price."""
    return np.asarray((np.array(cast(Market, market).budget_shares)[:, None] < prices).mean(0))


class Batch(NamedTuple):
    """Drawn games, with what an exploiter needs to know of each row of their tempers."""

    draws: Draws
    game: Array
    wealth: Array  # the buyer's class
    is_logged: Array  # by game: whether its buyers take after those of an offer log


class LeagueGames:
    """Starts each step's games, and seats the league's exploiters in some of them."""

    def __init__(self, league: League, simulation: MarketSimulation, games: int, seed: int) -> None:
        self.league, self.simulation, self.games, self.seed = league, simulation, games, seed
        self._batch = lru_cache(POOL)(self._draw_batch)

    def start(self, step: int, weights: Weights) -> None:
        rng = np.random.default_rng(derive_seed("league", self.seed, step))
        if step and step % ROUND_STEPS == 0:
            self.hold_round(weights, rng)
        exploiters = self.league.exploiters
        batch = self._batch(step // (POOL * REUSES) * POOL + step % POOL)
        buyers = batch.draws.channels["present"].sum(1)
        informed, draws = rng.random(len(buyers)) < self.league.informed**buyers, batch.draws
        if exploiters:
            # A lone informed buyer pays the reserve whatever the network does, so its bids have nothing to teach.
            draws = _with_shades(batch, informed & (buyers > 1), rng.choice(exploiters, len(buyers)))
        # A log cannot show how its buyers would answer other asks, so without this the list price is never given up.
        self.simulation.start_from(draws._replace(takes_offence=informed & batch.is_logged))

    def hold_round(self, weights: Weights, rng: np.random.Generator) -> None:
        """Finds the way of bidding that leaves the network least, by the cross-entropy method, and ranks the league.

        An exploiter keeps a buyer's budget and patience, and changes only its bids. A posted price earns the same
        whatever is bid, so all that the network loses here comes from trusting bids.
        """
        simulation, everywhere = self.simulation, np.ones(TRIAL_GAMES, bool)
        batch = _as_batch(simulation.draw(rng.integers(2**48, size=TRIAL_GAMES).tolist()))

        def reward(shades: Array | list[float]) -> float:
            simulation.start_from(_with_shades(batch, everywhere, np.tile(shades, (TRIAL_GAMES, 1))))
            total = 0.0
            while positions := simulation.positions():
                values = move_values(forward(weights, positions), positions)
                channels, columns = np.divmod(values.reshape(len(values), -1).argmax(1), values.shape[2])
                total += simulation.play(positions, channels, columns).rewards.sum()
            return total

        mean, deviation = np.full(WEALTH_CLASSES, 0.5), np.full(WEALTH_CLASSES, 0.5)
        for _ in range(GENERATIONS):
            candidates = rng.normal(mean, deviation, (CANDIDATES, WEALTH_CLASSES)).clip(0, 1).round(2)
            elite = np.array(sorted(candidates, key=reward)[:ELITE])
            mean, deviation = elite.mean(0), elite.std(0) + 0.1
        self.league.exploiters = sorted([*self.league.exploiters, elite[0].tolist()], key=reward)[:MEMBERS]

    def _draw_batch(self, number: int) -> Batch:
        first_seed = derive_seed("qnet", self.seed, number)
        seeds, lone = range(first_seed, first_seed + self.games), int(LONE_SHARE * self.games)
        home = self.simulation.mix.parts[0].model_copy(update={"cost": LONE_COSTS})
        scenarios = self.simulation.draw(seeds[lone:])
        for seed in seeds[:lone]:
            rules, stock = home.draw(self.simulation.products, seed)
            market = cast(Market, rules)
            game = market.draw_scenario(stock, seed)
            scenarios.append(game.of(market_of(market, 1, market.turns), game.product, game.buyers[:1], seed))
        return _as_batch(scenarios)


def _as_batch(scenarios: Sequence[MarketScenario]) -> Batch:
    draws = as_arrays(scenarios)
    game = np.repeat(np.arange(len(scenarios)), draws.channels["may_hear"].sum(1).astype(int))
    bands = [scenario.market.budget_steps for scenario in scenarios]
    low, high = np.array([(min(b.start for b in own), max(b.stop for b in own)) for own in bands])[game].T
    wealth = (Temper(*draws.tempers.T).budget - low) * WEALTH_CLASSES // (high - low)
    is_logged = [bool(one.market.population and one.market.population.logged) for one in scenarios]
    return Batch(draws, game, wealth.astype(int).clip(0, WEALTH_CLASSES - 1), np.array(is_logged))


def _with_shades(batch: Batch, games: Array, shades: Array) -> Draws:
    """The draws, with the buyers of the marked games bidding by `shades`, which is [game, wealth class]."""
    temper = Temper(*batch.draws.tempers.T)
    shade = np.where(games[batch.game], shades[batch.game, batch.wealth], temper.shade)
    return batch.draws._replace(tempers=np.stack(temper._replace(shade=shade), 1))
