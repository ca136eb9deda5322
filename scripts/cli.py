"""The `haggler` command. Heavy imports wait inside the commands that need them."""

import io
import json
import random
import sys
from enum import StrEnum
from importlib import import_module
from typing import Annotated

import typer
from typer import Option

from haggler.agents.players import require_training_extra
from haggler.agents.solver import solve
from haggler.configs.errors import InputError, plain_errors
from haggler.envs.catalog import load_catalog
from haggler.envs.market import MarketGame, let_buyers_answer
from haggler.envs.money import parse_money
from haggler.envs.products import Product
from haggler.envs.rules import load_market
from haggler.envs.scenario import draw_scenario
from haggler.envs.scripted_buyers import ScriptedBuyers
from haggler.scripts.catalog_command import catalog_command
from haggler.scripts.eval_command import eval_command, report_command
from haggler.scripts.options import CatalogOption, JsonOption, MarketOption
from haggler.scripts.play import describe_move, play_one
from haggler.scripts.publish_command import publish_command
from haggler.scripts.serve_command import serve_command
from haggler.scripts.terminal import make_console

app = typer.Typer(
    help="Train language models to negotiate, and measure them against the exact optimum.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Trainer(StrEnum):
    grpo = "grpo"
    ppo = "ppo"
    sft = "sft"


app.command("catalog")(catalog_command)
app.command("eval")(eval_command)
app.command("publish")(publish_command)
app.command("report")(report_command)
app.command("serve")(serve_command)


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
