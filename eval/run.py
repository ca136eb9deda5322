"""An evaluation from start to finish: the same games for every player, saved as they are played."""

import gc
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from haggler.agents.api.spending import CallCache, Spending, Stopped
from haggler.agents.roster import Entrant, Roster, is_api, model_source
from haggler.agents.solver.beliefs import UnsolvableError
from haggler.configs.errors import InputError, printable
from haggler.configs.files import ConfigSource
from haggler.configs.saving import sole_use_of
from haggler.envs.catalog.load import CatalogSource, load_catalog
from haggler.envs.engine.core import Player
from haggler.envs.engine.keys import DialectName
from haggler.envs.engine.registry import RulesSource
from haggler.envs.market.offers.load import load_log
from haggler.eval.lineup import named_line_up, rules_to_play
from haggler.eval.matches import Match, play_missing
from haggler.eval.plan import Plan, PlanOptions
from haggler.eval.playing import status_console
from haggler.eval.report.build import build_report
from haggler.eval.store import RECORDS_NAME

CACHE_NAME = "calls.sqlite"
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def plan_evaluation(
    players: Sequence[str],
    *,
    market: RulesSource | None = None,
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
    rules = rules_to_play(named_line_up(players, "no")[0], market, counterpart)
    log, products = load_log(replay, catalog, columns) if replay else (None, load_catalog(catalog, columns))
    roster = Roster(rules, products, seed, restrict, temperature, dialect, api_config, concurrency)
    return Plan(players, roster, PlanOptions(replay=log, **flags), max_cost)


def evaluate(players: Sequence[str], out: Path, *, overwrite: bool = False, **flags: Any) -> dict[str, Any]:
    """Writes the records, the summary and the report to `out`, and returns the summary. See `plan_evaluation`."""
    return run_evaluation(plan_evaluation(players, **flags), out, overwrite)


def run_evaluation(plan: Plan, out: Path, overwrite: bool = False, figures: Path | None = None) -> dict[str, Any]:
    """Plays the games that `out` lacks, and reports on them all.

    If an API player has to stop, the others go on, and the summary's `stopped` says why.
    """
    with closing(CallCache(out / CACHE_NAME)) as calls:
        roster = replace(plan.roster, cache=calls, spending=Spending(plan.max_cost))
        # A wrong name or key is found here, before the folder is made.
        players = LoadedPlayers(plan, roster)
        counterpart = roster.counterpart(*(row.market for row in plan.all_rows))
        with sole_use_of(out):
            stopped = play_plan(plan, players, counterpart, out, overwrite)
            if spent := roster.spending.spent:
                prices = "the given" if isinstance(roster.api_config, Mapping) else f"{roster.api_config}'s"
                status_console().print(f"API calls have cost ${spent:.2f}, at {prices} prices.")
            summary = build_report([out], out, plan.options.grader, figures=figures)
    if stopped:
        return summary | {"stopped": stopped}
    # `episodes` counts the scored games, and `forfeits` the void ones among them.
    if all(result["episodes"] == result["forfeits"] for result in summary["results"] if not result.get("humans")):
        raise InputError(f"every game is void; the `failure` of each record in {out / RECORDS_NAME} says why")
    return summary


def play_plan(plan: Plan, players: "LoadedPlayers", counterpart: Player, out: Path, overwrite: bool) -> str:
    """Plays the games that are missing. Returns why a player had to stop, if one did."""
    plan.roster.out = out
    files = plan.open_files(out, overwrite)
    for note in plan.notes:
        status_console().print(printable(note))
    jobs = [(match, file.records) for file in files for match in file.wanted]
    jobs.sort(key=lambda job: _loading_order(job[0], [*plan.players, *plan.against]))
    stopped: dict[tuple[str, ...], str] = {}
    for number, (match, records) in enumerate(jobs):
        players.unload_all_but({name for later, _ in jobs[number:] for name in later.players})
        try:
            if tuple(match.players) not in stopped:
                play_missing(match, records, players.seated, counterpart, plan.labels)
        except Stopped as reason:
            stopped[tuple(match.players)] = str(reason)
        except UnsolvableError as error:
            if match.is_graded:
                raise
            # To answer a bid that it thought impossible, the solver turns to a wider market.
            status_console().print(printable(f"{match.title} cannot be played: {error}"))
    for file in files:
        file.records.put_in_order(key for match in file.matches for key in match.record_keys())
    return next(reversed(stopped.values()), "")


def _loading_order(match: Match, players: list[str]) -> tuple[int, int]:
    """Each local model in turn plays the one before it, which is still loaded, then the earlier ones, then the rest."""
    local = sorted((players.index(name) for name in match.players if model_source(name)), reverse=True)
    latest = local[0] if local else -1
    earlier = local[1] if len(local) > 1 else -1
    return latest, -earlier


class LoadedPlayers:
    """A plan's players, which take turns to play. A local model stays loaded for as long as memory has room."""

    def __init__(self, plan: Plan, roster: Roster) -> None:
        self._roster = roster
        self._makers = {name: roster.maker(name) for name in plan.players}
        self._opposite = {name: roster.opposite().maker(name) for name in plan.against}
        self._models: dict[str, Entrant] = {}

    def seated(self, match: Match) -> list[Entrant]:
        """The match's player, and then its opponent if it has one."""
        entrants = [self._entrant(match.player, self._makers, match.players)]
        if match.opponent:
            entrants.append(self._entrant(match.opponent, self._opposite or self._makers, match.players))
        return entrants

    def unload_all_but(self, names: Container[str]) -> None:
        if any(name not in names for name in self._models):
            self._models = {name: model for name, model in self._models.items() if name in names}
            gc.collect()

    def _entrant(self, name: str, makers: Mapping[str, Callable[[], Entrant]], needed: list[str]) -> Entrant:
        # An API client serves one match only, and the business view's rules are no players of the plan.
        if is_api(name) or name not in makers:
            return self._roster.maker(name)()
        if not model_source(name):
            return makers[name]()
        if name not in self._models:
            # Cross-play needs room for two models, so where half of the memory is free, one more fits.
            while (idle := [other for other in self._models if other not in needed]) and free_share() < 0.5:
                del self._models[idle[-1]]
                gc.collect()
            try:
                self._models[name] = makers[name]()
            except InputError as error:
                if any(other in self._models for other in needed):
                    raise InputError(f"{error}. Cross-play loads two models at once; see --no-cross-play") from None
                raise
        return self._models[name]


def free_share() -> float:
    """The free share of the memory that models are loaded into."""
    import psutil
    import torch

    if torch.cuda.is_available():
        torch.cuda.empty_cache()
        free, total = torch.cuda.mem_get_info()
        return free / total
    memory, limit = psutil.virtual_memory(), CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else ""
    in_container = 1 - psutil.Process().memory_info().rss / int(limit) if limit.isdigit() else 1
    return float(min(memory.available / memory.total, in_container))
