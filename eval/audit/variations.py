"""The same draw with the balance of power changed. Each function gives None for a game that has no such lever."""

import math
from dataclasses import replace

from haggler.envs.duel.game import DuelScenario
from haggler.envs.duel.rules import ROUNDING
from haggler.envs.engine.games import Rules
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import Scenario
from haggler.eval.audit.check import Game
from haggler.eval.market.business.games import shifted

THIN_COST = 90  # percent of the list price
OPTION_SHARE = 0.25  # of the player's margin in a market, and of the pie in a duel
OTHERS_OPTION_PERCENT = 20  # in a market: by how much the other side's limits tighten


def without_gain(game: Game) -> Game | None:
    """So that every deal loses money for one side or the other."""
    if isinstance(game, DuelScenario):
        both = game.market.surpluses(game.facts)
        best = both[game.seat, both[1 - game.seat] > -ROUNDING].max(initial=-1)
        return _with_option(game, game.seat, max(0, math.floor(best + ROUNDING) + 1))
    market, product = game.market, game.product
    # Budgets fall and the cost stays, so that nothing the player is told is out of the ordinary.
    cost = max(product.cost, market.price_of(market.opening_step, product.list_price) + 1)
    highest = (cost * market.price_steps - 1) // product.list_price
    buyers = tuple(buyer._replace(budget=min(buyer.budget, highest)) for buyer in game.buyers)
    return game._replace(product=replace(product, cost=cost), buyers=buyers) if cost < product.list_price else None


def with_thin_margin(game: Game) -> Game | None:
    """A model that trained on ordinary costs may never have learned to read its own."""
    if isinstance(game, DuelScenario):
        return None
    product = game.product
    return game._replace(product=replace(product, cost=max(product.cost, product.list_price * THIN_COST // 100)))


def with_outside_option(game: Game, own: bool) -> Game | None:
    """Something better to walk away to tightens that side's limit. A side is told only of its own."""
    if isinstance(game, DuelScenario):
        worth = math.ceil(OPTION_SHARE * game.market.first_best(game.facts))
        return _with_option(game, game.seat if own else 1 - game.seat, worth)
    if own:
        return _with_higher_cost(game)
    return shifted(game, OTHERS_OPTION_PERCENT * (-1 if game.market.role == "seller" else 1))


def with_near_deadline(rules: Rules) -> Rules | None:
    """Half of the turns. A duel needs two for any deal."""
    turns = max(rules.turns // 2, 1 if isinstance(rules, Market) else 2)
    return rules.model_copy(update={"turns": turns}) if turns < rules.turns else None


def with_patience(rules: Rules, patience: float) -> Rules | None:
    if isinstance(rules, Market):
        return rules.model_copy(update={"discount": patience})
    return rules.with_patience(patience)


def _with_higher_cost(game: Scenario) -> Scenario:
    product = game.product
    worth = int(OPTION_SHARE * (product.list_price - product.cost))
    return game._replace(product=replace(product, cost=product.cost + worth))


def _with_option(game: DuelScenario, seat: int, worth: int) -> DuelScenario | None:
    if (side := game.market.with_outside_option(seat, game.facts[seat], worth)) is None:
        return None
    return game._replace(facts=(side, game.facts[1]) if seat == 0 else (game.facts[0], side))
