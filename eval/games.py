"""Plays a fixed set of games with one player and grades them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from haggler.agents.grading import graded
from haggler.agents.players import Seller
from haggler.envs.episodes import Episode, record
from haggler.envs.market import MarketGame, play_out
from haggler.envs.products import Product, Split, products_in
from haggler.envs.reference_buyers import ReferenceBuyers
from haggler.envs.rules import Market
from haggler.envs.scenario import Scenario, derive_seed, draw_scenario

BATCH_SIZE = 32


def draw_games(market: Market, catalog: Sequence[Product], split: Split, count: int, seed: int) -> list[Scenario]:
    """Independent draws, ordered by product so that a solution or a prompt is used again while it is still cached."""
    products = products_in(catalog, split)
    scenarios = [draw_scenario(market, products, derive_seed(split, seed, index)) for index in range(count)]
    return sorted(
        scenarios, key=lambda scenario: (scenario.product.cost / scenario.product.list_price, scenario.product.sku)
    )


def play_games(name: str, seller: Seller, scenarios: Sequence[Scenario]) -> Iterator[list[Episode]]:
    """Yields the graded records a batch at a time."""
    for start in range(0, len(scenarios), BATCH_SIZE):
        games = [MarketGame(scenario) for scenario in scenarios[start : start + BATCH_SIZE]]
        play_out(games, seller.player, ReferenceBuyers())
        yield [graded(replace(record(game, name), setup=seller.setup)) for game in games]
