"""An evaluation from start to finish: the same games for every player, saved as they are played."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from haggler.agents.api.cache import CallCache
from haggler.agents.api.spending import Spending, Stopped
from haggler.agents.loaded_players import LoadedPlayers
from haggler.agents.roster import Roster, model_source
from haggler.agents.solver.beliefs import UnsolvableError
from haggler.configs.errors import InputError, printable
from haggler.configs.files import ConfigSource
from haggler.configs.saving import sole_use_of
from haggler.envs.catalog.load import CatalogSource, load_catalog
from haggler.envs.duel.rules import Duel
from haggler.envs.engine.core import Player
from haggler.envs.engine.keys import DialectName
from haggler.envs.engine.registry import RulesSource, load_rules, with_counterpart
from haggler.envs.market.offers.load import load_log
from haggler.envs.market.rules import Market
from haggler.eval.duel.plan import TwoSidedPlan
from haggler.eval.market.plan import MarketPlan
from haggler.eval.play.matches import Match, play_missing
from haggler.eval.play.plan import Plan, PlanOptions
from haggler.eval.play.progress import status_console
from haggler.eval.report.build import build_report

CACHE_NAME = "calls.sqlite"
PLANS: dict[type, type[Plan]] = {Market: MarketPlan, Duel: TwoSidedPlan}


def plan_evaluation(
    players: Sequence[str],
    *,
    market: RulesSource = "market",
    counterpart: str | None = None,
    catalog: CatalogSource = "demo",
    columns: Sequence[str] | None = None,
    seed: int = 0,
    restrict: bool = True,
    temperature: float = 0.0,
    dialect: DialectName | None = None,
    api_config: ConfigSource | None = None,
    concurrency: int = 8,
    max_cost: float | None = None,
    replay: str | Path | None = None,
    **flags: Any,
) -> Plan:
    """The plan for these players. The keywords are the flags of `haggler eval`; `flags` go to `PlanOptions`."""
    rules = with_counterpart(load_rules(market), counterpart)
    log, products = load_log(replay, catalog, columns) if replay else (None, load_catalog(catalog, columns))
    options, plan_class = (
        PlanOptions(replay=log, **flags),
        next((plan for kind, plan in PLANS.items() if isinstance(rules, kind)), Plan),
    )
    for other in (plan for plan in PLANS.values() if plan is not plan_class):
        if given := [flag for flag, value in other.own_flags(players, options).items() if value]:
            raise InputError(f"{', '.join(given)}: for {other.KIND} only, and {rules.name!r} is {rules.KIND}")
    if options.business and options.no_business:
        raise InputError("give --business or --no-business, not both")
    roster = Roster(rules, products, seed, restrict, temperature, dialect, api_config, concurrency)
    return plan_class.make(players, roster, options, max_cost)


def evaluate(players: Sequence[str], out: Path, *, overwrite: bool = False, **flags: Any) -> dict[str, Any]:
    """Writes the records, the summary and the report to `out`, and returns the summary. See `plan_evaluation`."""
    return run_evaluation(plan_evaluation(players, **flags), out, overwrite)


def run_evaluation(plan: Plan, out: Path, overwrite: bool = False) -> dict[str, Any]:
    """Plays the games that `out` lacks, and reports on them all.

    If an API player has to stop, the others go on, and the summary's `stopped` says why.
    """
    with closing(CallCache(out / CACHE_NAME)) as calls:
        roster = replace(plan.roster, cache=calls, spending=Spending(plan.max_cost))
        # A wrong name or key is found here, before the folder is made.
        makers = {name: roster.maker(name) for name in plan.players}
        counterpart = roster.counterpart(*(row.market for row in plan.all_rows))
        with sole_use_of(out):
            stopped = play_plan(plan, LoadedPlayers(makers, roster), counterpart, out, overwrite)
            if spent := roster.spending.spent:
                prices = "the given" if isinstance(roster.api_config, Mapping) else f"{roster.api_config}'s"
                status_console().print(f"API calls have cost ${spent:.2f}, at {prices} prices.")
            return build_report([out], out, plan.options.grader) | ({"stopped": stopped} if stopped else {})


def play_plan(plan: Plan, players: LoadedPlayers, counterpart: Player, out: Path, overwrite: bool) -> str:
    """Plays the games that are missing. Returns why a player had to stop, if one did."""
    plan.roster.out = out
    files = plan.open_files(out, overwrite)
    for note in plan.notes:
        status_console().print(printable(note))
    jobs = [(match, file.records) for file in files for match in file.wanted]
    jobs.sort(key=lambda job: _loading_order(job[0], plan.players))
    stopped: dict[tuple[str, ...], str] = {}
    for number, (match, records) in enumerate(jobs):
        players.unload_all_but({name for later, _ in jobs[number:] for name in later.players})
        try:
            if tuple(match.players) not in stopped:
                play_missing(match, records, players.get, counterpart, plan.labels)
        except Stopped as reason:
            stopped[tuple(match.players)] = str(reason)
        except UnsolvableError as error:
            if match.is_scored:
                raise
            # To answer a bid that it thought impossible, the solver turns to a wider market.
            status_console().print(f"{match.player} cannot play the business view's shifted games: {error}")
    for file in files:
        file.records.put_in_order(key for match in file.matches for key in match.record_keys())
    return next(reversed(stopped.values()), "")


def _loading_order(match: Match, players: list[str]) -> tuple[int, int]:
    """Each local model in turn plays the one before it, which is still loaded, then the earlier ones, then the rest."""
    local = sorted((players.index(name) for name in match.players if model_source(name)), reverse=True)
    latest, earlier, *_ = *local, -1, -1
    return latest, -earlier
