"""`haggler solve`: the optimum for one product."""

import json
from typing import Annotated

from typer import Option

from haggler.agents.solver.induction import solve
from haggler.configs.errors import InputError
from haggler.envs.catalog.money import decimal, parse_money
from haggler.envs.catalog.products import Product
from haggler.envs.engine.game import Game
from haggler.envs.engine.registry import load_rules
from haggler.envs.engine.turns import play_out
from haggler.envs.market.buyers.scripted import ScriptedBuyers
from haggler.envs.market.roles import ROLES, check_role
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import SELLER, draw_scenario
from haggler.scripts.commands.options import JsonOption, MarketOption


def solve_command(
    list_price: Annotated[str | None, Option(help="When selling. Such as 100.00.")] = None,
    cost: Annotated[str | None, Option(help="When selling. Such as 40.00.")] = None,
    market: MarketOption = "market",
    as_json: JsonOption = False,
    best_price: Annotated[str | None, Option(help="When buying: the public best case. Such as 100.00.")] = None,
    budget: Annotated[str | None, Option(help="When buying. Such as 160.00.")] = None,
) -> None:
    """Work out the best reward that any seller, or any buyer, can expect."""
    rules = load_rules(market)
    if not isinstance(rules, Market):
        raise InputError(
            f"haggler solve is for the market game, and {rules.name!r} is {rules.KIND}. "
            "haggler play and haggler eval show its benchmarks"
        )
    if rules.seat != SELLER:
        raise InputError(f"{rules.name}: seat: the solver plays seat 0 alone, which faces all the others")
    if list_price and cost and not (best_price or budget):
        product = Product("", "", _money("--list-price", list_price), _money("--cost", cost))
    elif best_price and budget and not (list_price or cost):
        product = _to_buy(rules, _money("--best-price", best_price), _money("--budget", budget))
    else:
        raise InputError("give --list-price and --cost, or with a buyer's market --best-price and --budget")
    check_role(rules, [product])
    solution, blind = solve(rules, product), solve(rules, product, reads_bids=False)
    if as_json:
        print(json.dumps({"value": solution.value, "schedule_value": blind.value}))
        return
    # Every buyer opens alike, so any draw shows the seller the same first view.
    game = Game(draw_scenario(rules, [product], seed=0))
    play_out([game], None, ScriptedBuyers())
    print(f"Optimal expected reward: {solution.value:.6f}")
    print(f"Without reading {ROLES[rules.role].bid}s:    {blind.value:.6f}")
    view = game.view(SELLER)
    print(f"Best first move:         it {rules.describe(view, solution.best_move(view)[0])}")


def _to_buy(market: Market, best_price: int, budget: int) -> Product:
    if market.role != "buyer":
        raise InputError(f"--best-price and --budget are for buying, but {market.name!r} sells; add --market buyer")
    if not best_price < budget <= 2 * best_price:
        raise InputError(f"--budget: must be above the best price, {decimal(best_price)}, and at most twice it")
    return Product("", "", best_price, market.real_price(budget, best_price), to_buy=True)


def _money(flag: str, text: str) -> int:
    try:
        return parse_money(text)
    except ValueError as error:
        raise InputError(f"{flag}: {error}") from None
