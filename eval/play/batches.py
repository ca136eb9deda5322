"""Plays a fixed set of games with one player and grades them."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

from haggler.agents.api.player import ApiPlayer
from haggler.agents.guard.gate import Guard
from haggler.agents.players import Seller
from haggler.agents.recorded_play import play_recorded
from haggler.agents.solver.grading import graded
from haggler.envs.catalog.products import Product, Split
from haggler.envs.market.buyers.scripted import ScriptedBuyers
from haggler.envs.market.game import MarketGame
from haggler.envs.market.moves import BuyerView, Player, SellerView
from haggler.envs.market.record import Episode
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import Scenario, derive_seed, draw_scenario

BATCH_SIZE = 32


def draw_games(market: Market, products: Sequence[Product], split: Split, count: int, seed: int) -> list[Scenario]:
    """Independent draws, ordered by product so that a solution or a prompt is used again while it is still cached."""
    scenarios = [draw_scenario(market, products, derive_seed(split, seed, index)) for index in range(count)]
    return sorted(
        scenarios, key=lambda scenario: (scenario.product.cost / scenario.product.list_price, scenario.product.sku)
    )


def play_games(
    name: str,
    seller: Seller,
    scenarios: Sequence[Scenario],
    buyers: Player[BuyerView] | None = None,
    guard: Guard | None = None,
    grade: bool = True,
) -> Generator[Episode, None, None]:
    """Yields records, not always in the order of `scenarios`. `buyers` comes from `Roster.buyers`."""
    player, buyers = seller.player, buyers or ScriptedBuyers()
    setup = f"{seller.setup}, guarded by {guard.name}" if guard else seller.setup
    play = player.play if isinstance(player, ApiPlayer) else partial(_in_batches, player)
    with closing(play(scenarios, buyers, guard)) as episodes:
        for episode in episodes:
            named = replace(episode, player=name, setup=setup)
            yield graded(named) if grade else named


def _in_batches(
    seller: Player[SellerView], scenarios: Sequence[Scenario], buyers: Player[BuyerView], guard: Guard | None
) -> Generator[Episode, None, None]:
    for start in range(0, len(scenarios), BATCH_SIZE):
        games = [MarketGame(scenario) for scenario in scenarios[start : start + BATCH_SIZE]]
        reseed(seller, scenarios[start].seed)
        yield from play_recorded(games, seller, buyers, guard)


def reseed(player: object, seed: int) -> None:
    """A player's own luck must not depend on how many games came before a restart."""
    if rng := getattr(player, "rng", None):
        rng.seed(derive_seed("player", seed))
