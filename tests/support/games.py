"""Small games to build tests from."""

import subprocess
import sys
from pathlib import Path

from haggler.envs.catalog.products import Product
from haggler.envs.engine.game import Game
from haggler.envs.engine.turns import play_out
from haggler.envs.market.buyers.scripted import ScriptedBuyers
from haggler.envs.market.moves import Move
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import BuyerType, MarketScenario, draw_scenario

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
EXAMPLES = ROOT / "examples"
AUCTION, LEASE = f"{EXAMPLES}/own_auction.py:Auction", f"{EXAMPLES}/own_game.py:Lease"
LAMP = Product("lamp", "Desk lamp", 10000, 4000)
FEW = [Product("a", "A", 10000, 4000), Product("b", "B", 5999, 3000)]
# With a budget of 100.00, 60.00 and 40.00.
BUYERS = (BuyerType(20, (60, 85, 100), 60), BuyerType(12, (35, 70, 100), 80), BuyerType(8, (10, 45, 100), 40))


def offer(buyer, price):
    return Move("offer", buyer, price)


def play(game, move):
    """Makes the move of the one seat that is due."""
    game.apply(next(iter(game.to_move()), game.learner), move)


def due_view(game):
    return game.view(*game.to_move())


def view_after(scenario, messages=()):
    return scenario.market.view_after(scenario, messages)


def game_after(*moves, product=LAMP, draws=BUYERS, **rules):
    game = Game(MarketScenario.of(Market(buyers=len(draws), **rules), product, draws, 0))
    play_out([game], None, ScriptedBuyers())
    for move in moves:
        play(game, move)
        play_out([game], None, ScriptedBuyers())
    return game


def played(player, count, market=None, products=(LAMP,)):
    games = [Game(draw_scenario(market or Market(), products, seed)) for seed in range(count)]
    play_out(games, player, ScriptedBuyers())
    return games


def haggler(*words, typed=""):
    return subprocess.run([BIN / "haggler", *map(str, words)], input=typed, capture_output=True, text=True, timeout=300)


class Flaky:
    """Reference buyers that fail on an offer of 77.00, or when `at_opening`."""

    def __init__(self, at_opening=False):
        self.at_opening, self.batches = at_opening, []

    def act(self, views):
        self.batches.append(len(views))
        fails = [view.heard[-1].price == 7700 if view.heard else self.at_opening for view in views]
        return [None if fail else move for fail, move in zip(fails, ScriptedBuyers().act(views), strict=True)]
