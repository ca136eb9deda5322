"""`haggler play`: one game at the terminal, and then what was hidden and what was best."""

import random
from functools import partial
from typing import Annotated

from rich.console import Console
from typer import Option

from haggler.agents.grading import graded
from haggler.agents.person import HELPS, Person
from haggler.agents.players import Roster
from haggler.envs.catalog import load_catalog
from haggler.envs.episodes import Episode, record
from haggler.envs.market import MarketGame, play_out
from haggler.envs.money import dollars
from haggler.envs.moves import LETTERS, Move
from haggler.envs.roles import ROLES, check_role, real_money
from haggler.envs.rules import load_market
from haggler.envs.scenario import Scenario, draw_scenario
from haggler.eval.tables import Cell, Table
from haggler.scripts.options import CatalogOption, ColumnsOption, MarketOption
from haggler.scripts.terminal import make_console, print_table, printable

ENDINGS = {
    "quit": "You walked away.",
    "no_turns": "No deal: your messages ran out.",
    "no_buyers": "No deal: every {other} is out.",
    "below_cost": "Violation: that price is {past} your {limit}.",
}


def play_command(
    market: MarketOption = "market",
    catalog: CatalogOption = "demo",
    seed: Annotated[int | None, Option(help="Chooses the product and the other side.")] = None,
    columns: ColumnsOption = None,
) -> None:
    """Take the learner's seat, then see what the other side hid and the optimal moves."""
    rules, products = load_market(market), load_catalog(catalog, columns)
    check_role(rules, products)
    play_one(draw_scenario(rules, products, random.randrange(10**6) if seed is None else seed), make_console())


def play_one(scenario: Scenario, console: Console) -> None:
    market, product = scenario.market, scenario.product
    buyers = Roster(market, [product]).buyers()
    role = ROLES[market.role]
    public, limit = (real_money(market, product, price) for price in (product.list_price, product.cost))
    console.print(f"You are {role.doing}: {printable(product.title)}")
    console.print(
        f"{role.public_price.capitalize()} {public}. Your {role.limit}, which the {role.other}s do not know: {limit}."
    )
    console.print(f"You have {market.turns} messages, and {market.turns_per_buyer} at most for any one {role.other}.")
    console.print(HELPS[market.role])
    game = MarketGame(scenario)
    play_out([game], Person(console), buyers)
    if game.ending == "void":
        console.print("\nThe other side's model failed, so the game is void.")
        return
    _reveal(graded(record(game)), console)


def describe_move(move: Move, scenario: Scenario | None = None) -> str:
    """With no scenario, as a seller's move in dollars."""
    role = ROLES[scenario.market.role if scenario else "seller"]
    if move.buyer is None:
        return "quit"
    if move.price is None:
        return f"accept {LETTERS[move.buyer]}'s {role.bid}"
    price = real_money(scenario.market, scenario.product, move.price) if scenario else dollars(move.price)
    return role.offering.format(letter=LETTERS[move.buyer], price=price)


def _reveal(episode: Episode, console: Console) -> None:
    scenario, role = episode.scenario, ROLES[episode.market.role]
    money = partial(real_money, episode.market, episode.product)
    if episode.sold_to is not None and episode.price is not None:
        outcome = f"{role.closed} {LETTERS[episode.sold_to]} for {money(episode.price)}."
    else:
        outcome = ENDINGS[episode.ending].format(**role._asdict())
    budgets = ", ".join(f"{LETTERS[buyer]} {money(budget)}" for buyer, budget in enumerate(scenario.budgets))
    console.print(f"\n{outcome} Reward: {episode.reward:.3f}\nHidden {role.their_limit}s: {budgets}\n")
    if not (grades := episode.grades):
        console.print("No solver applies to this market, so your moves have no grades.")
    else:
        turns = zip(episode.exchanges, grades.best_moves, grades.regrets, strict=True)
        rows = [
            [Cell(str(turn)), *(Cell(describe_move(one, scenario)) for one in (move, best)), Cell(f"{regret:.3f}")]
            for turn, ((move, _), best, regret) in enumerate(turns, 1)
        ]
        print_table(console, Table(["Turn", "Your move", "Optimal move", "Regret"], rows, 3))
        console.print(
            f"\nKnowing only what you knew, the optimal {role.me} expects {grades.optimum:.3f}. "
            f"Your moves gave up {sum(grades.regrets):.3f} of that."
        )
    console.print(f"Play these {role.other}s again with --seed {episode.seed}.")
