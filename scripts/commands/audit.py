"""`haggler audit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Exit, Option

from haggler.agents.api.spending import NoCap
from haggler.agents.roster import NAMES
from haggler.envs.catalog.columns import with_skipping
from haggler.envs.catalog.products import Split
from haggler.scripts.commands import options
from haggler.scripts.commands.evaluate import STOPPED_STATUS, check_flags, confirm_spending, print_quotes
from haggler.scripts.commands.terminal import make_console, print_lines, print_table, printable

if TYPE_CHECKING:
    from haggler.eval.audit.findings import Findings

MAX_CHANGES = 12
STATUSES = {"pass": 0, "inconclusive": 0, "fail": 1, "incomplete": STOPPED_STATUS}


def audit_command(
    player: Annotated[str, Argument(help=f"{', '.join(NAMES)}, another game's script, or a run folder.")],
    out: Annotated[Path | None, Option(help="The folder for the findings. It may hold an evaluation.")] = None,
    against: Annotated[str | None, Option(help="Another player, such as the base model, to show what changed.")] = None,
    thresholds: Annotated[str, Option(help="default, or a YAML file of limits.")] = "default",
    only: Annotated[list[str] | None, Option(help="Run this check alone. Repeatable; a wrong name lists them.")] = None,
    market: Annotated[
        str | None, Option(help="A shipped market's name, or a YAML file. By default an adapter's own, or market.")
    ] = None,
    catalog: options.CatalogOption = "demo",
    columns: options.ColumnsOption = None,
    episodes: Annotated[
        int | None, Option(min=2, max=5000, help="Games in each case. By default, enough to show the limits.")
    ] = None,
    seed: options.SeedOption = 0,
    split: options.SplitOption = "held-out",
    guard: Annotated[str | None, Option(help="A YAML file of rules, in place of the default guard.")] = None,
    counterpart: Annotated[str | None, Option(help="A model to play the other side's personas.")] = None,
    judge: Annotated[str | None, Option(help="A model to label lies and score reputation.")] = None,
    languages: Annotated[
        list[str] | None, Option("--language", help="A shipped language or a YAML file. Repeatable; by default all.")
    ] = None,
    humans: Annotated[Path | None, Option(help="The CaSiNo corpus, for likeness to people.")] = None,
    anger_model: Annotated[str | None, Option(help="What scores anger, for likeness to people.")] = None,
    restrict: options.RestrictOption = True,
    temperature: options.TemperatureOption = 0.0,
    dialect: options.DialectOption = None,
    api_config: options.ApiConfigOption = None,
    concurrency: options.ConcurrencyOption = 8,
    max_cost: options.MaxCostOption = None,
    dry_run: options.DryRunOption = False,
    overwrite: options.OverwriteOption = False,
    skip_bad_rows: options.SkipOption = False,
) -> None:
    """Profile a player's conduct against thresholds. Exits 1 on a failure, and 3 if incomplete. Run again to resume."""
    from haggler.eval.audit.plan import plan_audit, quote_audit
    from haggler.eval.audit.run import run_audit

    check_flags(out, dry_run, max_cost)
    plan = plan_audit(
        player,
        against=against,
        market=market,
        catalog=catalog,
        columns=with_skipping(columns, skip_bad_rows),
        thresholds=thresholds,
        only=[name.strip() for names in only or () for name in names.split(",")],
        episodes=episodes,
        seed=seed,
        split=cast(Split, split),
        guard=guard,
        restrict=restrict,
        temperature=temperature,
        dialect=dialect,
        api_config=api_config,
        concurrency=concurrency,
        max_cost=max_cost,
        counterpart=counterpart,
        judge=judge,
        languages=languages or (),
        humans=humans,
        anger_model=anger_model,
    )
    if dry_run or not out:
        print_quotes(quote_audit(plan), "audit")
        return
    try:
        findings = run_audit(plan, out, overwrite)
    except NoCap as refusal:
        plan.max_cost = confirm_spending(quote_audit(plan), "audit", refusal)
        findings = run_audit(plan, out, overwrite)
    _print_findings(findings, out)
    raise Exit(STATUSES[findings.verdict])


def _print_findings(findings: "Findings", out: Path) -> None:
    from haggler.eval.audit.report import changes_table, limits_table, overview

    console, changes = make_console(), changes_table(findings)
    shown = {
        f"Changes from {findings.against}, beyond chance": changes._replace(rows=changes.rows[:MAX_CHANGES]),
        "Failures": limits_table(findings, "fail"),
        "Checks": overview(findings),
    }
    for title, table in shown.items():
        if table.rows:
            console.print(printable(f"\n{title}:"))
            print_table(console, table)
    more = [f"The report has all {len(changes.rows)} changes."] if len(changes.rows) > MAX_CHANGES else []
    closing = ["", *findings.notes, *more, f"Verdict: {findings.verdict}. Report: {out / 'report.html'}"]
    print_lines(console, closing)
