"""An evaluation from start to finish: the same games for every player, saved as they are played."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

from haggler.agents.api.cache import CallCache
from haggler.agents.api.spending import Spending, Stopped
from haggler.agents.guard.gate import Guard, load_guard
from haggler.agents.players import NEED_THE_SOLVER, TOLD, Makers, Roster, Seller, is_api
from haggler.agents.solver.beliefs import UnsolvableError
from haggler.agents.solver.induction import solve
from haggler.configs.errors import InputError
from haggler.envs.catalog.load import CatalogSource, load_catalog
from haggler.envs.catalog.products import Product, Split, can_split, products_in
from haggler.envs.duel.rules import Duel
from haggler.envs.engine.games import Rules, load_rules
from haggler.envs.market.moves import BuyerView, Player
from haggler.envs.market.roles import check_role
from haggler.envs.market.rules import DialectName, Market
from haggler.eval.duel.plan import CROSS_EPISODES, DuelPlan, plan_duels, play_duel_plan
from haggler.eval.market.business.games import BUSINESS_NAME, BUSINESS_PLAN_NAME, best_fixed_percent
from haggler.eval.play.lineup import Told, line_up, stamp, training_record, with_base_buyer
from haggler.eval.play.matches import Run, business_runs, scored_runs
from haggler.eval.play.progress import status_console
from haggler.eval.play.records import Records, sole_use_of
from haggler.eval.play.suite import Row, draw_rows
from haggler.eval.report.build import build_report

CACHE_NAME = "calls.sqlite"


@dataclass
class Plan:
    """Who plays which games. Making one checks every file, and plays nothing."""

    roster: Roster
    rows: dict[str, list[Row]]  # by player
    notes: list[str]
    max_cost: float | None
    guard: Guard | None = None
    business: bool = False  # whether to play the business view's games even where they need a model

    @property
    def market(self) -> Market:
        return cast(Market, self.roster.market)

    @property
    def players(self) -> list[str]:
        return list(self.rows)


def plan_evaluation(
    players: Sequence[str],
    *,
    market: str | Path | Rules = "market",
    catalog: CatalogSource = "demo",
    suite: str | Path | None = None,
    episodes: int | None = None,
    seed: int = 0,
    split: Split = "held-out",
    without_talk: bool = False,
    restrict: bool = True,
    temperature: float = 0.0,
    dialect: DialectName | None = None,
    told: Told = "both",
    api_config: Path | None = None,
    concurrency: int = 8,
    max_cost: float | None = None,
    base_buyer: str | None = None,
    columns: Sequence[str] | None = None,
    guard: str | Path | Guard | None = None,
    business: bool = False,
    cross_play: bool = True,
    cross_episodes: int | None = None,
    humans: str | Path | None = None,
) -> Plan | DuelPlan:
    """The keywords are the flags of `haggler eval`."""
    rules, products = load_rules(market), load_catalog(catalog, columns)
    roster = Roster(rules, products, seed, restrict, temperature, dialect, api_config, concurrency)
    if isinstance(rules, Duel):
        market_only: dict[str, object] = {
            "--suite": suite,
            "--guard": guard,
            "--business": business,
            "--base-buyer": base_buyer,
        }
        market_only |= {"--told": told == "yes"} | {name: name.endswith(TOLD) for name in players}
        _refuse(market_only, f"the market game only, and {rules.name!r} is a two-sided game")
        if cross_episodes and not cross_play:
            raise InputError("--cross-episodes has no use with --no-cross-play")
        count = episodes or 500
        crossed = (cross_episodes or min(count, CROSS_EPISODES)) * cross_play
        return plan_duels(line_up(players, "no"), rules, roster, split, count, crossed, without_talk, humans, max_cost)
    _refuse(
        {"--cross-episodes": cross_episodes, "--humans": humans}, f"two-sided games only, and {rules.name!r} is not one"
    )
    names = line_up(players, told)
    rules = roster.market = with_base_buyer(rules, base_buyer, names)
    check_role(rules, products)
    count = episodes or (100 if suite else 500)
    rows, notes = draw_rows(suite, rules, products, split, count, seed, without_talk)
    if gate := None if guard is None else load_guard(guard):
        for row in rows:
            gate.check_fit(row.market, products)
    notes.insert(0, _source_note(products, split))
    if rules.buyer_models:
        notes.append(f"The other side is played by {rules.buyer_kind}.")
    faults = {row.market.name: fault for row in rows if (fault := _solver_fault(row))}
    if faults:
        why = (
            next(iter(faults.values()))
            if len(rows) == 1
            else f"no solver applies in {len(faults)} rows, which show rewards"
        )
        notes.append(f"No shares of the optimum: {why}.")
    by_player = {}
    for name in names:
        theirs = [row for row in rows if name not in NEED_THE_SOLVER or row.market.name not in faults]
        if len(theirs) < len(rows):
            notes.append(f"{name} is left out{' there' * bool(theirs)}, because it needs the solver.")
        if theirs:
            by_player[name] = theirs
    if not by_player:
        raise next(iter(faults.values()), InputError("no players are named"))
    return Plan(roster, by_player, notes, max_cost, gate, business)


def _refuse(given: Mapping[str, object], why: str) -> None:
    if names := [name for name, value in given.items() if value]:
        raise InputError(f"{', '.join(names)}: for {why}")


def evaluate(players: Sequence[str], out: Path, *, overwrite: bool = False, **flags: Any) -> dict[str, Any]:
    """Writes the records, the summary and the report to `out`, and returns the summary. See `plan_evaluation`."""
    return run_evaluation(plan_evaluation(players, **flags), out, overwrite)


def run_evaluation(plan: Plan | DuelPlan, out: Path, overwrite: bool = False) -> dict[str, Any]:
    """Called again with the same plan, it plays only the games that are missing.

    If an API player has to stop, the others go on, and the summary's `stopped` says why.
    """
    with closing(CallCache(out / CACHE_NAME)) as calls:
        roster = replace(plan.roster, cache=calls, spending=Spending(plan.max_cost))
        # A wrong name or key is found here, before the folder is made.
        makers = {name: roster.maker(name) for name in plan.players}
        if isinstance(plan, DuelPlan):
            play = partial(play_duel_plan, plan)
        else:
            play = partial(
                _play_plan, plan, roster.buyers(*{row.market for rows in plan.rows.values() for row in rows})
            )
        with sole_use_of(out):
            stopped = play(makers, roster, out, overwrite)
            if spent := roster.spending.spent:
                status_console().print(f"API calls have cost ${spent:.2f}, at {roster.api_config}'s prices.")
            return build_report([out], out) | ({"stopped": stopped} if stopped else {})


def _play_plan(
    plan: Plan, buyers: Player[BuyerView], makers: Makers, roster: Roster, out: Path, overwrite: bool
) -> str:
    """Returns why a player had to stop, if one did."""
    percent = best_fixed_percent(plan.market, products_in(roster.catalog, "train"))
    scored, shifted = scored_runs(plan.rows, plan.guard), business_runs(plan.rows, plan.guard, percent)
    records, stopped = Records(out, _identity(plan, scored), _context(plan, scored, percent), overwrite), ""
    # These follow from the others, so what no longer applies here has just been dropped there too.
    further = Records(out, _identity(plan, shifted), {}, True, (BUSINESS_NAME, BUSINESS_PLAN_NAME))
    for note in plan.notes:
        status_console().print(note)
    wanted = [(run, records) for run in scored]
    wanted += [(run, further) for run in shifted if plan.business or run.free]
    for player in dict.fromkeys(run.player for run, _ in wanted):
        try:
            _play([pair for pair in wanted if pair[0].player == player], makers.get(player), roster, buyers)
        except Stopped as reason:
            stopped = str(reason)
    for runs, file in ((scored, records), (shifted, further)):
        file.put_in_order(key for run in runs for key in run.record_keys())
    return stopped


def _play(
    runs: Sequence[tuple[Run, Records]], make: Callable[[], Seller] | None, roster: Roster, buyers: Player[BuyerView]
) -> None:
    """One player's runs. A local model loads once for them all, but an API client serves only one."""
    player = runs[0][0].player
    once = cache(make or roster.maker(player))
    for run, records in runs:
        try:
            run.play_missing(roster.maker(player) if is_api(player) else once, buyers, records)
        except UnsolvableError as error:
            if run.shift is None:
                raise
            # To answer a bid that it thought impossible, the solver turns to a wider market.
            status_console().print(f"{player} cannot play the business view's shifted games: {error}")


def _source_note(products: Sequence[Product], split: Split) -> str:
    if can_split(products):
        return f"Games are drawn from the {len(products_in(products, split))} {split} products of {len(products)}."
    return f"The catalogue is too small to split, so all {len(products)} products are played and none is held out."


def _solver_fault(row: Row) -> UnsolvableError | None:
    try:
        solve(row.market, row.scenarios[0].product)
    except UnsolvableError as error:
        return error
    return None


def _identity(plan: Plan, runs: Sequence[Run]) -> dict[str, Any]:
    digest = hashlib.sha256()
    for row in {row.market.name: row for rows in plan.rows.values() for row in rows}.values():
        digest.update(repr((row.axis, row.market)).encode())
        for scenario in row.scenarios:
            digest.update(repr(scenario[1:]).encode())
    for player in sorted({member.player for member in plan.market.buyer_models}):
        digest.update(stamp(player, plan.roster).encode())
    return {"games": digest.hexdigest(), "players": {run.name: run.stamp(plan.roster) for run in runs}}


def _context(plan: Plan, runs: Sequence[Run], fixed_percent: int) -> dict[str, Any]:
    return {
        "notes": plan.notes,
        "games": {run.name: {row.market.name: len(row.scenarios) for row in run.rows} for run in runs},
        "training": {name: [stage.model_dump() for stage in training_record(name)] for name in plan.rows},
        "fixed_percent": {runs[0].rows[0].market.name: fixed_percent},
    }
