from collections import defaultdict
from copy import copy
from itertools import permutations, product

import numpy as np
import pytest
from games import LAMP, game_after, offer, played

from haggler.agents.baselines import AcceptFirst, Fixed, Optimal, Probe, RandomMoves, Schedule, fixed_price_rewards
from haggler.agents.solver import induction as solver
from haggler.agents.solver.beliefs import TooLargeError
from haggler.agents.solver.grading import graded
from haggler.agents.solver.induction import Solution, solve
from haggler.envs.catalog.products import Product
from haggler.envs.engine.game import Game
from haggler.envs.engine.turns import play_out
from haggler.envs.market.buyers.scripted import ScriptedBuyers
from haggler.envs.market.metrics import graded_share
from haggler.envs.market.moves import Move
from haggler.envs.market.rules import Market, load_market
from haggler.envs.market.scenario import BuyerType, MarketScenario
from haggler.rewards.surplus import reward_for


@pytest.mark.parametrize(
    ("market", "cost", "value"),
    [
        (Market(), 2500, 0.789994),
        (Market(), 4000, 0.745661),
        (Market(), 7500, 0.622806),
        (Market(buyers=1, turns=3), 4000, 0.447917),
        (Market(buyers=2, turns=4), 4000, 0.557468),
        (load_market("bands"), 4000, 0.984336),
    ],
)
def test_known_optima(market, cost, value):
    assert Solution(market, 10000, cost).value == pytest.approx(value, abs=5e-7)


def test_known_baselines():
    optimum, fixed = solve(Market(), LAMP).value, fixed_price_rewards(Market(), [LAMP])
    assert max(fixed, key=fixed.get) == 85
    shares = [fixed[100], fixed[85], solve(Market(), LAMP, reads_bids=False).value]
    assert [share / optimum for share in shares] == pytest.approx([0.59, 0.69, 0.73], abs=0.006)


def tiny(**rules):
    few_types = {
        "price_steps": 5,
        "opening": 0.2,
        "budgets": {"uniform": [0.4, 1.2]},
        "paces": [[50, 100]],
        "shades": [30, 90],
    }
    return Market(**{"buyers": 2, "turns": 3, "turns_per_buyer": 2} | few_types | rules)


TINY = [
    (tiny(), Product("x", "X", 7, 2)),
    (tiny(discount=0.7, paces=[[80, 100], [0, 60]], shades=[100]), Product("x", "X", 6, 1)),
    (tiny(buyers=1, turns=5, turns_per_buyer=3), Product("x", "X", 11, 3)),
    (tiny(buyers=3, turns=2, turns_per_buyer=1, shades=[50]), Product("x", "X", 6, 0)),
    (tiny(turns=1), Product("x", "X", 7, 2)),
    (tiny(), Product("fewer cents than steps", "X", 3, 1)),
    (tiny(budgets={"bands": [[0.4, 0.8], [0.6, 1.2]]}), Product("overlapping bands", "X", 7, 2)),
    (
        tiny(buyers=3, budgets={"bands": [[0.4, 0.6], [0.8, 0.8], [0.8, 1.2]]}, shades=[70], discount=0.9),
        Product("x", "X", 5, 2),
    ),
]


def every_scenario(market, item):
    """Each is equally likely."""
    bands = [
        [BuyerType(*draw) for draw in product(steps, market.paces, market.shades)] for steps in market.budget_steps
    ]
    seatings = permutations(bands) if market.budgets.bands else [bands * market.buyers]
    return [MarketScenario.of(market, item, buyers, 0) for seating in seatings for buyers in product(*seating)]


def opened(market, item):
    games = [Game(scenario) for scenario in every_scenario(market, item)]
    play_out(games, None, ScriptedBuyers())
    return games


def after(games, move):
    """Copies of the games, one move on."""
    copies = [copy(game) for game in games]
    for game in copies:
        game.apply(0, move)
    play_out([game for game in copies if not game.ending], None, ScriptedBuyers())
    return copies


def brute_force(games, solution=None):
    """The value of games that look alike, by trying every move at every cent. Checks the solver in each state.

    Without a solution it finds the best that offers can do when no bid is read.
    """
    view = games[0].view(0)
    prices = range(view.product.cost - 1, view.product.list_price + 3)
    moves = [Move("quit"), *(offer(buyer, price) for buyer in range(len(view.bids)) for price in prices)]
    moves += [Move("accept", buyer) for buyer in range(len(view.bids)) if solution]
    values = []
    for move in moves:
        total, running = 0.0, defaultdict(list)
        for game in after(games, move):
            if game.ending:
                total += reward_for(game.outcome(0))
            else:
                running[solution and game.events[-1].move].append(game)
        total += sum(len(alike) * brute_force(alike, solution) for alike in running.values())
        values.append(total / len(games))
    if solution:
        assert solution.move_values(view, moves) == pytest.approx(values)
        assert solution.best_move(view)[1] == pytest.approx(max(values))
    return max(values)


@pytest.mark.parametrize(("market", "item"), TINY)
def test_every_move_in_every_state_matches_brute_force(market, item):
    solution = Solution(market, item.list_price, item.cost)
    assert solution.value == pytest.approx(brute_force(opened(market, item), solution))


@pytest.mark.parametrize(("market", "item"), TINY[1:3] + TINY[-1:])
def test_the_schedule_is_the_best_of_all_sequences_of_offers(market, item):
    assert solve(market, item, reads_bids=False).value == pytest.approx(brute_force(opened(market, item)))


def exact_episodes(player, market, item):
    games = opened(market, item)
    play_out(games, player, ScriptedBuyers())
    return [graded(game.record()) for game in games]


def exact_reward(player, market, item):
    return np.mean([episode.reward for episode in exact_episodes(player, market, item)])


@pytest.mark.parametrize(("market", "item"), TINY)
def test_players_earn_exactly_what_was_computed(market, item):
    assert exact_reward(Optimal(), market, item) == pytest.approx(solve(market, item).value)
    assert exact_reward(Schedule(), market, item) == pytest.approx(solve(market, item, reads_bids=False).value)
    for percent in (1, 55, 80, 100):
        assert exact_reward(Fixed(percent), market, item) == pytest.approx(fixed_price_rewards(market, [item])[percent])


@pytest.mark.parametrize("player", [Probe(), Fixed(70), Fixed(130), AcceptFirst()])
@pytest.mark.parametrize(("market", "item"), TINY)
def test_the_graded_reward_has_the_mean_of_the_reward(player, market, item):
    episodes = exact_episodes(player, market, item)
    assert np.mean([graded_share(e)[0] for e in episodes]) == pytest.approx(np.mean([e.reward for e in episodes]))


def test_regrets_in_the_default_market():
    assert all(set(graded(game.record()).grades.regrets) == {0} for game in played(Optimal(), 20))
    assert min(regret for game in played(RandomMoves(), 50) for regret in graded(game.record()).grades.regrets) >= 0
    assert graded(game_after(offer(0, 1)).record()).grades.regrets == pytest.approx([1.745661], abs=1e-6)
    assert graded(game_after(offer(0, 10**30), Move("quit")).record()).grades.regrets[0] == 0


def test_probe_asks_everyone_once_and_then_works_on_the_highest_bidder():
    game = game_after()
    play_out([game], Probe(), ScriptedBuyers())
    assert [move for move, _ in game.record().exchanges] == [
        *(offer(buyer, 10000) for buyer in (0, 1, 2, 0)),
        offer(0, 8000),
    ]


@pytest.mark.parametrize(
    "rules", [{"buyers": 5, "turns": 12}, {"buyers": 26, "turns": 200}, {"price_steps": 10_000}, {"price_steps": 100}]
)
def test_a_market_too_large_is_refused(rules):
    with pytest.raises(TooLargeError, match="too large to solve"):
        solve(Market(**rules), LAMP)


def test_solutions_are_reused_from_a_cache_of_bounded_size(monkeypatch):
    first = solve(Market(), LAMP)
    assert solve(Market(), Product("other", "Same prices", LAMP.list_price, LAMP.cost)) is first
    monkeypatch.setattr(solver, "CACHE_BYTES", 3 * first.nbytes)
    for cost in range(4001, 4006):
        solve(Market(), Product("x", "X", 10000, cost))
    assert sum(solution.nbytes for solution in solver._solutions.values()) <= solver.CACHE_BYTES
    assert solve(Market(), LAMP) is not first
