"""An evaluation from start to finish: the same games for every player, saved as they are played."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from haggler.agents.api_cache import CallCache
from haggler.agents.api_spending import Spending, Stopped
from haggler.agents.beliefs import UnsolvableError
from haggler.agents.players import NEED_THE_SOLVER, Roster, Seller, is_api
from haggler.agents.solver import solve
from haggler.configs.errors import InputError
from haggler.envs.catalog import CatalogSource, load_catalog
from haggler.envs.moves import BuyerView, Player
from haggler.envs.products import Product, Split, can_split, products_in
from haggler.envs.rules import DialectName, MarketSource, load_market
from haggler.envs.scenario import Scenario
from haggler.eval.games import BATCH_SIZE, play_games
from haggler.eval.held_out import is_held_out
from haggler.eval.lineup import Told, line_up, stamp, training_record, with_base_buyer
from haggler.eval.progress import counted, status_console
from haggler.eval.records import Key, Records, sole_use_of
from haggler.eval.report import build_report
from haggler.eval.suite import Row, draw_rows

CACHE_NAME = "calls.sqlite"


@dataclass
class Plan:
    """Who plays which games. Making one checks every file, and plays nothing."""

    roster: Roster
    rows: dict[str, list[Row]]  # by player
    notes: list[str]
    max_cost: float | None


def plan_evaluation(
    players: Sequence[str],
    *,
    market: MarketSource = "market",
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
) -> Plan:
    """The keywords are the flags of `haggler eval`."""
    names = line_up(players, told)
    rules, products = with_base_buyer(load_market(market), base_buyer, names), load_catalog(catalog)
    count = episodes or (100 if suite else 500)
    rows, notes = draw_rows(suite, rules, products, split, count, seed, without_talk)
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
    roster = Roster(rules, products, seed, restrict, temperature, dialect, api_config, concurrency)
    return Plan(roster, by_player, notes, max_cost)


def evaluate(players: Sequence[str], out: Path, *, overwrite: bool = False, **flags: Any) -> dict[str, Any]:
    """Writes the records, the summary and the report to `out`, and returns the summary. See `plan_evaluation`."""
    return run_evaluation(plan_evaluation(players, **flags), out, overwrite)


def run_evaluation(plan: Plan, out: Path, overwrite: bool = False) -> dict[str, Any]:
    """Called again with the same plan, it plays only the games that are missing.

    If an API player has to stop, the others go on, and the summary's `stopped` says why.
    """
    console = status_console()
    with closing(CallCache(out / CACHE_NAME)) as cache:
        roster = replace(plan.roster, cache=cache, spending=Spending(plan.max_cost))
        makers = {name: roster.maker(name) for name in plan.rows}
        buyers = roster.buyers(*{row.market for rows in plan.rows.values() for row in rows})
        with sole_use_of(out):
            records, stopped = Records(out, _identity(plan), _context(plan), overwrite), {}
            for note in plan.notes:
                console.print(note)
            for name, make in makers.items():
                try:
                    _play_missing(name, make, buyers, plan.rows[name], records)
                except Stopped as reason:
                    stopped = {"stopped": str(reason)}
            records.put_in_order(_key(name, game) for name, rows in plan.rows.items() for game in _games(rows))
            if roster.spending.spent:
                console.print(f"API calls have cost ${roster.spending.spent:.2f}, at {roster.api_config}'s prices.")
            return build_report([out], out) | stopped


def _games(rows: Sequence[Row]) -> list[Scenario]:
    return [scenario for row in rows for scenario in row.scenarios]


def _key(player: str, scenario: Scenario) -> Key:
    return player, scenario.market.name, scenario.seed


def _play_missing(
    name: str, make: Callable[[], Seller], buyers: Player[BuyerView], rows: Sequence[Row], records: Records
) -> None:
    # A batch is played whole or not at all, so that a player's luck is the same as in an unbroken run.
    games, size = _games(rows), 1 if is_api(name) else BATCH_SIZE
    batches = (games[start : start + size] for start in range(0, len(games), size))
    missing = [game for batch in batches if any(records.needs(_key(name, game)) for game in batch) for game in batch]
    if not missing:
        return
    stages, total = training_record(name), len(games)
    labels = {row.market.name: (row.axis, is_held_out(row.axis, row.scenarios, stages)) for row in rows}
    with closing(play_games(name, make(), missing, buyers)) as episodes:
        for episode in counted(episodes, name, total, done=total - len(missing)):
            axis, held_out = labels[episode.market.name]
            records.add(replace(episode, axis=axis, held_out=held_out))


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


def _identity(plan: Plan) -> dict[str, Any]:
    digest = hashlib.sha256()
    for row in {row.market.name: row for rows in plan.rows.values() for row in rows}.values():
        digest.update(repr((row.axis, row.market)).encode())
        for scenario in row.scenarios:
            digest.update(repr(scenario[1:]).encode())
    for player in sorted({member.player for member in plan.roster.market.buyer_models}):
        digest.update(stamp(player, plan.roster).encode())
    return {"games": digest.hexdigest(), "players": {name: stamp(name, plan.roster) for name in plan.rows}}


def _context(plan: Plan) -> dict[str, Any]:
    return {
        "notes": plan.notes,
        "games": {name: {row.market.name: len(row.scenarios) for row in rows} for name, rows in plan.rows.items()},
        "training": {name: [stage.model_dump() for stage in training_record(name)] for name in plan.rows},
    }
