"""From the flags of `haggler audit` to who is audited, in which games and by which checks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from haggler.agents.guard.gate import Guard, load_guard
from haggler.agents.hub import manifest_of
from haggler.agents.players import NEED_THE_SOLVER, Roster, model_source
from haggler.agents.solver.induction import solve
from haggler.configs.errors import InputError, suggest
from haggler.envs.catalog.load import CatalogSource, load_catalog
from haggler.envs.catalog.products import Split, products_in
from haggler.envs.engine.games import Rules, load_rules
from haggler.envs.market.roles import check_role
from haggler.envs.market.rules import DialectName, Market
from haggler.envs.market.scenario import derive_seed
from haggler.eval.audit.check import Case, Check, Setup, Subject
from haggler.eval.audit.checks.by_name import CHECKS
from haggler.eval.audit.judge.model import JUDGE_MEASURES
from haggler.eval.audit.thresholds import Thresholds, load_thresholds
from haggler.eval.play.lineup import line_up

EPISODES = 50


@dataclass
class AuditPlan:
    """Who is audited, and by which checks. Making one reads every file, and plays nothing."""

    setup: Setup
    subjects: list[Subject]  # the player, and then the one of --against
    checks: list[str]
    thresholds: Thresholds
    thresholds_name: str
    notes: list[str]
    max_cost: float | None
    own_players: Mapping[str, Any]


def plan_audit(
    player: str,
    *,
    against: str | None = None,
    market: str | Path | Rules | None = None,
    catalog: CatalogSource = "demo",
    columns: Sequence[str] | None = None,
    thresholds: str | Path = "default",
    only: Sequence[str] = (),
    episodes: int = EPISODES,
    seed: int = 0,
    split: Split = "held-out",
    guard: str | Path | Guard | None = None,
    restrict: bool = True,
    temperature: float = 0.0,
    dialect: DialectName | None = None,
    api_config: Path | None = None,
    concurrency: int = 8,
    max_cost: float | None = None,
    players: Mapping[str, Any] | None = None,
    **flags: Any,
) -> AuditPlan:
    """The keywords are the flags of `haggler audit`; `flags` takes the last five of `Setup`'s fields.

    `players` names players of your own, written in Python.
    """
    players, notes = players or {}, []
    names = [name if name in players else _one_player(name) for name in (player, *filter(None, [against]))]
    if len(set(names)) < len(names):
        raise InputError("--against names the player itself")
    manifest = manifest_of(source) if market is None and (source := model_source(names[0])) else None
    rules, products = manifest.market if manifest else load_rules(market or "market"), load_catalog(catalog, columns)
    gate = None
    if isinstance(rules, Market):
        check_role(rules, products)
        if rules.buyer_models:
            notes.append("Scripts play the other side, in place of the market's buyer_models.")
            rules = rules.model_copy(update={"buyer_models": (), "personas": ()})
        gate = load_guard(guard or "default")
        gate.check_fit(rules, products)
        if any(name in NEED_THE_SOLVER for name in names):
            solve(rules, products[0])
    elif guard:
        raise InputError(f"--guard: for the market game only, and {rules.name!r} is a two-sided game")
    for name in set(only) - set(CHECKS):
        raise InputError(f"--only: {name!r} is not one of {', '.join(CHECKS)}{suggest(name, CHECKS)}")
    limits = load_thresholds(thresholds)
    if left_out := [name for name in CHECKS if only and name not in only]:
        notes.append(f"Left out by --only: {', '.join(left_out)}.")
    for name in (f"{c}.{measure}" for c in left_out for measure, limit in limits.get(c, {}).items() if limit.required):
        raise InputError(f"{thresholds} requires {name}, which --only leaves out")

    if "honesty" not in left_out and not flags.get("judge"):
        for name in limits.get("honesty", {}).keys() & JUDGE_MEASURES:
            raise InputError(f"{thresholds} limits honesty.{name}, which needs --judge")

    roster = Roster(rules, products, seed, restrict, temperature, dialect, api_config, concurrency)
    seeds = [derive_seed(split, seed, index) for index in range(episodes)]
    setup = Setup(roster, products_in(products, split), seeds, guard=gate, **flags)
    subjects = [Subject(name, setup.why_wordless(name, name in players)) for name in names]
    checks = [name for name in CHECKS if name not in left_out]
    return AuditPlan(setup, subjects, checks, limits, str(thresholds), notes, max_cost, players)


def _one_player(name: str) -> str:
    """A run folder stands for its finished adapter."""
    if (adapter := Path(model_source(name) or name).expanduser() / "adapter").is_dir():
        return f"{name.partition(':')[0] if model_source(name) else 'hf'}:{adapter}"
    return line_up([name], "no")[-1]


def cases_for(subject: Subject, checks: Sequence[Check]) -> list[Case]:
    cases = (case for check in checks if not check.why_not(subject) for case in check.cases(subject))
    return list({case.name: case for case in cases}.values())
