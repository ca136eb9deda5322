"""Small games to build tests from."""

import subprocess
import sys
from pathlib import Path

from haggler.envs.market import MarketGame, let_buyers_answer, play_out
from haggler.envs.moves import Move
from haggler.envs.products import Product
from haggler.envs.rules import Market
from haggler.envs.scenario import BuyerType, Scenario, draw_scenario
from haggler.envs.scripted_buyers import ScriptedBuyers

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
LAMP = Product("lamp", "Desk lamp", 10000, 4000)
FEW = [Product("a", "A", 10000, 4000), Product("b", "B", 5999, 3000)]
# With a budget of 100.00, 60.00 and 40.00.
BUYERS = (BuyerType(20, (60, 85, 100), 60), BuyerType(12, (35, 70, 100), 80), BuyerType(8, (10, 45, 100), 40))


def offer(buyer, price):
    return Move("offer", buyer, price)


def game_after(*moves, product=LAMP, draws=BUYERS, **rules):
    game = MarketGame(Scenario(Market(buyers=len(draws), **rules), product, draws, 0))
    let_buyers_answer([game], ScriptedBuyers())
    for move in moves:
        game.play(move)
        let_buyers_answer([game], ScriptedBuyers())
    return game


def played(player, count, market=None, products=(LAMP,)):
    games = [MarketGame(draw_scenario(market or Market(), products, seed)) for seed in range(count)]
    play_out(games, player, ScriptedBuyers())
    return games


def haggler(*words, typed=""):
    return subprocess.run([BIN / "haggler", *map(str, words)], input=typed, capture_output=True, text=True, timeout=300)
