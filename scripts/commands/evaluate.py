"""`haggler eval` and `haggler report`."""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

from typer import Argument, Exit, Option, confirm

from haggler.agents.api.spending import NoCap
from haggler.agents.roster import NAMES
from haggler.configs.errors import InputError
from haggler.envs.catalog.columns import with_skipping
from haggler.envs.catalog.products import Split
from haggler.eval.business.words import BusinessWords, replay_table
from haggler.eval.report import tables
from haggler.eval.report.answer import answer
from haggler.eval.report.tables import Cell, Table
from haggler.scripts.commands import options
from haggler.scripts.commands.terminal import make_console, print_lines, print_table

if TYPE_CHECKING:
    from haggler.eval.dry_run import CostEstimate

STOPPED_STATUS = 3
DetailsOption = Annotated[bool, Option("--details", help="Print every table, and not only the scores.")]
GraderOption = Annotated[str | None, Option(help="qnet:DIR: estimate what each game's moves gave up, with no solver.")]


def eval_command(
    players: Annotated[
        list[str],
        Argument(
            help=f"{', '.join(NAMES)}, a two-sided game's scripts, or a run folder for its checkpoints. "
            "NAME=PLAYER gives one a name."
        ),
    ],
    out: Annotated[Path | None, Option(help="The folder for the records and the report.")] = None,
    market: options.OwnMarketOption = None,
    catalog: options.CatalogOption = "demo",
    suite: Annotated[
        str | None,
        Option(help="held-out, generalisation, two-sided, or a YAML file: vary the market one axis at a time."),
    ] = None,
    episodes: Annotated[
        int | None, Option(min=1, max=1_000_000, help="Games for each player: 500, or 100 in each row of a suite.")
    ] = None,
    seed: options.SeedOption = 0,
    split: options.SplitOption = "held-out",
    without_talk: Annotated[bool, Option("--without-talk", help="Also play each game with the talk removed.")] = False,
    restrict: options.RestrictOption = True,
    temperature: options.TemperatureOption = 0.0,
    dialect: options.DialectOption = None,
    told: Annotated[Literal["both", "yes", "no"], Option(help="Tell API models how buyers are drawn.")] = "both",
    api_config: options.ApiConfigOption = None,
    concurrency: options.ConcurrencyOption = 8,
    max_cost: options.MaxCostOption = None,
    dry_run: options.DryRunOption = False,
    overwrite: options.OverwriteOption = False,
    base_buyer: Annotated[
        str | None, Option(help="Who plays `base` in buyer_models. By default, the first local player's base model.")
    ] = None,
    columns: options.ColumnsOption = None,
    guard: Annotated[
        str | None, Option(help="default, or a YAML file of rules: play each game with this guard as well.")
    ] = None,
    business: Annotated[
        bool, Option("--business", help="Have models too play each game with budgets 20% lower and higher.")
    ] = False,
    cross_play: Annotated[bool, Option(help="In a two-sided game, the players also play each other.")] = True,
    cross_episodes: Annotated[
        int | None,
        Option(min=1, max=100_000, help="Draws for each pair in cross-play: 25, or --episodes if fewer."),
    ] = None,
    against: Annotated[
        list[str] | None, Option(help="Each player also meets this one, in all the other seats. Repeatable.")
    ] = None,
    transfer: Annotated[bool, Option("--transfer", help="Seat adapters where they were never trained.")] = False,
    humans: Annotated[Path | None, Option(help="A corpus of people's games that the two-sided game can read.")] = None,
    counterpart: Annotated[
        str | None,
        Option(help="Who plays the other seats, in place of the market's: a script, a model or py:FILE.py:NAME."),
    ] = None,
    grader: GraderOption = None,
    replay: Annotated[
        Path | None,
        Option(help="An offer log, or the service's database: play its own buyers, beside the shop's rule."),
    ] = None,
    skip_bad_rows: options.SkipOption = False,
    no_business: Annotated[bool, Option("--no-business", help="Leave out the business view and its games.")] = False,
    details: DetailsOption = False,
) -> None:
    """Play the same held-out games with each player. Run it again to resume."""
    from haggler.eval.dry_run import quote, replays_note
    from haggler.eval.run import plan_evaluation, run_evaluation

    check_flags(out, dry_run, max_cost)
    plan = plan_evaluation(
        players,
        market=market,
        counterpart=counterpart,
        catalog=catalog,
        suite=suite,
        episodes=episodes,
        seed=seed,
        split=cast(Split, split),
        without_talk=without_talk,
        restrict=restrict,
        temperature=temperature,
        dialect=dialect,
        told=told,
        api_config=api_config,
        concurrency=concurrency,
        max_cost=max_cost,
        base_buyer=base_buyer,
        columns=with_skipping(columns, skip_bad_rows),
        replay=replay,
        guard=guard,
        business=business,
        no_business=no_business,
        cross_play=cross_play,
        cross_episodes=cross_episodes,
        against=against or (),
        transfer=transfer,
        humans=humans,
        grader=grader,
    )
    if dry_run or not out:
        print_quotes(quote(plan), "evaluation", replays_note(plan))
        return
    try:
        summary = run_evaluation(plan, out, overwrite)
    except NoCap as refusal:
        plan.max_cost = confirm_spending(quote(plan), "evaluation", refusal)
        summary = run_evaluation(plan, out, overwrite)
    print_summary(summary, out, details, business)
    if "stopped" in summary:
        print(f"Stopped early: {summary['stopped']}. Run it again to go on; no call is repeated.", file=sys.stderr)
        raise Exit(STOPPED_STATUS)


def report_command(
    folders: Annotated[
        list[Path],
        Argument(help="Folders of evaluations or audits, files of episode records, or the service's database."),
    ],
    out: Annotated[Path | None, Option(help="Where to write. By default, the one folder given.")] = None,
    grader: GraderOption = None,
    name: Annotated[
        list[str] | None, Option(help="NAME=PLAYER: what to call a player. Those with one name are seeds of one row.")
    ] = None,
    export: Annotated[Path | None, Option(help="A folder for the main figures and tables: SVG, PDF and LaTeX.")] = None,
    details: DetailsOption = False,
) -> None:
    """Rebuild the summary and the report from records, with no model call. Several folders become one report."""
    from haggler.envs.market.offers.database import is_database
    from haggler.eval.report.build import build_report
    from haggler.eval.store import RECORDS_NAME

    if out is None:
        out = folders[0] if len(folders) == 1 and folders[0].is_dir() else Path("report")
    elif (out / RECORDS_NAME).exists() and [folder.resolve() for folder in folders] != [out.resolve()]:
        raise InputError(f"{out} holds an evaluation, whose own report this would replace; choose another --out")
    if any(map(is_database, folders)):
        if export or grader or name:
            raise InputError("--export, --grader and --name are for evaluations, and not the service's database")
        _report_arms(folders, out)
    elif summary := build_report(folders, out, grader, _names(name or []), export):
        print_summary(summary, out, details)
    else:
        print(f"Report: {out / 'report.html'}")


def _names(words: list[str]) -> dict[str, str]:
    pairs = [word.partition("=") for word in words]
    if not all(map(all, pairs)):
        raise InputError("--name: expected NAME=PLAYER, as in trained=hf:runs/demo/adapter")
    return {player: name for name, _, player in pairs}


def _report_arms(paths: list[Path], out: Path) -> None:
    from haggler.eval.report.arms import arms_table, write_arms_report

    if len(paths) > 1:
        raise InputError("a database of the service is reported alone")
    console, summary = make_console(), write_arms_report(paths[0], out)
    print_table(console, arms_table(summary))
    print_lines(console, ["", *summary["findings"], *summary["notes"][1:], f"Report: {out / 'report.html'}"])


def print_summary(summary: dict[str, Any], out: Path, details: bool, business: bool = False) -> None:
    console, results = make_console(), summary["results"]
    print_lines(console, ["", *answer(summary)])
    first_market = [pair for pair in summary["guard_effects"] if pair["market"] == results[0]["market"]]
    shown = {"Margin for each buyer": replay_table(summary["replay"])} if "replay" in summary else {}
    shown |= tables.terminal_tables(summary, details) | {
        "Games that failed": tables.failures_table(results),
        "Without the guard, and with it": tables.guard_table(first_market, results),
        "What talk adds": tables.differences_table(summary["talk_effects"], against="Against itself in"),
    }
    if details and len(tables.by_market(results)) == 1:
        first = results[0]["player"]
        header, rows, _ = tables.differences_table([pair for pair in summary["differences"] if pair["player"] == first])
        shown[f"{first}, game by game"] = Table(header[1:], [row[1:] for row in rows], 2)
    closing = []
    if summary["business"] and (details or business):
        words = BusinessWords(summary["business"])
        shown[words.title] = words.by_shift(brief=True)
        closing += [*words.view["findings"], *words.caveats(), ""]
    for title, table in shown.items():
        if table.rows:
            print_lines(console, ["", f"{title}:"])
            print_table(console, table)
    if any(result["void"] for result in results):
        closing.append("Void games but for outages pay as no deal. Their records say why, and a rerun replays them.")
    more = [] if details else ["Add --details for more tables."]
    print_lines(console, ["", *closing, *more, f"Report: {out / 'report.html'}"])


def check_flags(out: Path | None, dry_run: bool, max_cost: float | None) -> None:
    if not (out or dry_run):
        raise InputError("give --out, the folder for the results")
    if max_cost and math.isnan(max_cost):
        raise InputError("--max-cost: expected a number of dollars")


def confirm_spending(quotes: "list[CostEstimate]", work: str, refusal: NoCap) -> float:
    """Shows the estimate. A person at a terminal may then go on with no cap, which this returns."""
    print_quotes(quotes, work)
    if not (sys.stdin.isatty() and confirm("Go on, with no cap on spending?")):
        raise refusal
    return math.inf


def print_quotes(quotes: "list[CostEstimate]", work: str, note: str = "") -> None:
    console = make_console()
    if not quotes:
        console.print(f"No player uses an API, so this {work} costs nothing.")
        return
    rows = [
        [
            Cell(player),
            *(Cell(f"{count:,.0f}") for count in counts),
            *(Cell("no price" if dollars is None else f"${dollars:,.2f}") for dollars in (cost, at_cap)),
        ]
        for player, *counts, cost, at_cap in quotes
    ]
    header = ["Player", "Games", "Calls", "Input tokens", "Output tokens", "Estimated cost", "If replies hit the cap"]
    print_table(console, Table(header, rows))
    if note:
        print_lines(console, ["", note])
    if any(entry.cost is None for entry in quotes):
        console.print("\nFor a cost, give each model an input_price and an output_price in --api-config.")
    else:
        console.print(f"\nAbout ${sum(entry.cost or 0 for entry in quotes):,.2f} in all. Nothing was sent.")
