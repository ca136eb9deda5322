"""The `haggler` command. Heavy imports wait inside the commands that need them."""

import json
import random
from collections import Counter
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import Annotated, cast

import typer
from typer import Argument, Option

from haggler.agents.players import NAMES, require_training_extra
from haggler.agents.solver import solve
from haggler.configs.errors import InputError, plain_errors
from haggler.envs.catalog import load_catalog
from haggler.envs.market import MarketGame, let_buyers_answer
from haggler.envs.money import decimal, dollars, parse_money
from haggler.envs.products import SPLITS, Product, Split, can_split, split_of
from haggler.envs.reference_buyers import ReferenceBuyers
from haggler.envs.rules import load_market
from haggler.envs.scenario import draw_scenario
from haggler.eval.tables import Cell, Table, differences_table, results_table
from haggler.scripts.play import describe_move, play_one
from haggler.scripts.terminal import make_console, print_table

app = typer.Typer(
    help="Train language models to negotiate, and measure them against the exact optimum.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

CATALOG_HELP = "demo, a CSV file, or a folder in the Amazon layout."
MarketOption = Annotated[str, Option(help="A shipped market (market, bands, dialogue) or a YAML file.")]
CatalogOption = Annotated[str, Option(help=CATALOG_HELP)]
JsonOption = Annotated[bool, Option("--json", help="Print JSON.")]


class Trainer(StrEnum):
    grpo = "grpo"
    ppo = "ppo"
    sft = "sft"


@app.command("eval")
def eval_command(
    players: Annotated[list[str], Argument(help=", ".join(NAMES))],
    out: Annotated[Path, Option(help="The folder for episodes.jsonl, summary.json and report.html.")],
    market: MarketOption = "market",
    catalog: CatalogOption = "demo",
    episodes: Annotated[int, Option(min=1, max=1_000_000, help="Games for each player.")] = 500,
    seed: Annotated[int, Option(help="Chooses the games.")] = 0,
    split: Annotated[str, Option(help=f"Which products: {', '.join(SPLITS)}.")] = "held-out",
    restrict: Annotated[bool, Option(help="Keep local models to well-formed moves, in the compact dialect.")] = True,
    temperature: Annotated[float, Option(min=0, max=100, help="For local models; 0 is greedy.")] = 0.0,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a different evaluation in the folder.")] = False,
) -> None:
    """Play the same held-out games with each player. Run it again to resume."""
    from haggler.eval.evaluation import evaluate

    summary = evaluate(
        players,
        out,
        market=market,
        catalog=catalog,
        episodes=episodes,
        seed=seed,
        split=cast(Split, split),
        restrict=restrict,
        temperature=temperature,
        overwrite=overwrite,
    )
    console, differences = make_console(), differences_table(summary)
    if rows := [row for row in differences.rows if row[0].text == players[0]]:
        console.print(f"\n{players[0]}, game by game:")
        print_table(console, Table(differences.header[1:], [row[1:] for row in rows]))
    console.print("\nScores, with 95% intervals:")
    print_table(console, results_table(summary))
    console.print(f"\nReport: {out / 'report.html'}", soft_wrap=True)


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
    let_buyers_answer([game], ReferenceBuyers())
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
    print_table(console, Table(["SKU", "Title", "List price", "Cost"], first), text_columns=2)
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
    with plain_errors():
        app()
