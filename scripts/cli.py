"""The `haggler` command. Heavy imports wait inside the commands that need them."""

import io
import json
import random
import sys
from collections import Counter
from enum import StrEnum
from importlib import import_module
from typing import Annotated

import typer
from typer import Argument, Option

from haggler.agents.players import require_training_extra
from haggler.agents.solver import solve
from haggler.configs.errors import InputError, plain_errors
from haggler.envs.catalog import load_catalog
from haggler.envs.market import MarketGame, let_buyers_answer
from haggler.envs.money import decimal, dollars, parse_money
from haggler.envs.products import SPLITS, Product, can_split, split_of
from haggler.envs.rules import load_market
from haggler.envs.scenario import draw_scenario
from haggler.envs.scripted_buyers import ScriptedBuyers
from haggler.eval.tables import Cell, Table
from haggler.scripts.eval_command import eval_command, report_command
from haggler.scripts.options import CATALOG_HELP, CatalogOption, MarketOption
from haggler.scripts.play import describe_move, play_one
from haggler.scripts.terminal import make_console, print_table

app = typer.Typer(
    help="Train language models to negotiate, and measure them against the exact optimum.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]


class Trainer(StrEnum):
    grpo = "grpo"
    ppo = "ppo"
    sft = "sft"


app.command("eval")(eval_command)
app.command("report")(report_command)


@app.command("solve")
def solve_command(
    list_price: Annotated[str, Option(help="Such as 100.00.")],
    cost: Annotated[str, Option(help="Such as 40.00.")],
    market: MarketOption = "market",
    as_json: JsonOption = False,
) -> None:
    """Work out the best reward that any seller can expect."""
    rules, product = load_market(market), Product("", "", _money("--list-price", list_price), _money("--cost", cost))
    solution, blind = solve(rules, product), solve(rules, product, reads_bids=False)
    if as_json:
        print(json.dumps({"value": solution.value, "schedule_value": blind.value}))
        return
    # Every buyer opens alike, so any draw shows the seller the same first view.
    game = MarketGame(draw_scenario(rules, [product], seed=0))
    let_buyers_answer([game], ScriptedBuyers())
    print(f"Optimal expected reward: {solution.value:.6f}")
    print(f"Without reading bids:    {blind.value:.6f}")
    print(f"Best first move:         {describe_move(solution.best_move(game.seller_view())[0])}")


@app.command("catalog")
def catalog_command(catalog: Annotated[str, Argument(help=CATALOG_HELP)], as_json: JsonOption = False) -> None:
    """Check a catalogue, and show how it was read."""
    products = load_catalog(catalog)
    if as_json:
        rows = [
            {"sku": p.sku, "title": p.title, "list_price": decimal(p.list_price), "cost": decimal(p.cost)}
            for p in products
        ]
        print(json.dumps(rows, indent=1))
        return
    console = make_console()
    first = [
        [Cell(p.sku), Cell(p.title[:44]), Cell(dollars(p.list_price)), Cell(dollars(p.cost))] for p in products[:5]
    ]
    print_table(console, Table(["SKU", "Title", "List price", "Cost"], first, 2))
    ratios, sizes = [p.cost / p.list_price for p in products], Counter(split_of(p.sku) for p in products)
    parts = ", ".join(f"{sizes[split]} {split}" for split in SPLITS) if can_split(products) else "too few to split"
    console.print(f"\nProducts: {len(products)} ({parts}). Cost is {min(ratios):.1%} to {max(ratios):.1%} of list.")


@app.command("play")
def play_command(
    market: MarketOption = "market",
    catalog: CatalogOption = "demo",
    seed: Annotated[int | None, Option(help="Chooses the product and the buyers.")] = None,
) -> None:
    """Take the seller's seat, then see the hidden budgets and the optimal moves."""
    seed = random.randrange(10**6) if seed is None else seed
    play_one(draw_scenario(load_market(market), load_catalog(catalog), seed), make_console())


@app.command(
    "train", context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, add_help_option=False
)
def train_command(context: typer.Context, trainer: Trainer) -> None:
    """Train an adapter with grpo, ppo or sft. `haggler train grpo --help` lists the keys."""
    require_training_extra("Training")
    import_module(f"haggler.train.{trainer}").main(context.args)


def _money(flag: str, text: str) -> int:
    try:
        return parse_money(text)
    except ValueError as error:
        raise InputError(f"{flag}: {error}") from None


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a title may hold what the terminal cannot show
    with plain_errors():
        app()
