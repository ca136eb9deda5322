"""From the flags of `haggler audit` to who is audited, in which games and by which checks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from haggler.agents.guard.gate import Guard
from haggler.agents.manifest import manifest_of
from haggler.agents.roster import Roster, model_source
from haggler.configs.errors import InputError, suggest
from haggler.configs.files import ConfigSource
from haggler.envs.catalog.load import CatalogSource, load_catalog
from haggler.envs.catalog.products import Split, products_in
from haggler.envs.engine.core import Rules
from haggler.envs.engine.keys import DialectName
from haggler.envs.engine.registry import RulesSource, load_rules
from haggler.envs.engine.seeds import derive_seed
from haggler.eval.audit.check import Case, Check, Setup, Subject
from haggler.eval.audit.checks.by_name import CHECKS
from haggler.eval.audit.games.by_game import audited
from haggler.eval.audit.judge.model import JUDGE_MEASURES
from haggler.eval.audit.thresholds import Thresholds, load_thresholds
from haggler.eval.lineup import one_player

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
    market: RulesSource | None = None,
    catalog: CatalogSource = "demo",
    columns: Sequence[str] | None = None,
    thresholds: ConfigSource = "default",
    only: Sequence[str] = (),
    episodes: int = EPISODES,
    seed: int = 0,
    split: Split = "held-out",
    guard: ConfigSource | Guard | None = None,
    restrict: bool = True,
    temperature: float = 0.0,
    dialect: DialectName | None = None,
    api_config: ConfigSource | None = None,
    concurrency: int = 8,
    max_cost: float | None = None,
    players: Mapping[str, Any] | None = None,
    **flags: Any,
) -> AuditPlan:
    """The plan for a player's audit.

    The keywords are the flags of `haggler audit`; `flags` takes the last five of `Setup`'s fields.

    `players` names players of your own, written in Python.
    """
    players = players or {}
    notes: list[str] = []
    names = [name if name in players else one_player(name) for name in (player, *filter(None, [against]))]
    if len(set(names)) < len(names):
        raise InputError("--against names the player itself")
    manifest = manifest_of(source) if market is None and (source := model_source(names[0])) else None
    rules, products = manifest.market if manifest else load_rules(market or "market"), load_catalog(catalog, columns)
    rules.check_catalog(products)
    rules = _against_scripts(rules, notes, stored=manifest is not None)
    gate = audited(rules).checked_guard(rules, guard, products, names)
    if unknown := [name for name in only if name not in CHECKS]:
        raise InputError(f"--only: {unknown[0]!r} is not one of {', '.join(CHECKS)}{suggest(unknown[0], CHECKS)}")
    limits = load_thresholds(thresholds)
    thresholds_name = "thresholds" if isinstance(thresholds, Mapping) else str(thresholds)
    if left_out := [name for name in CHECKS if only and name not in only]:
        notes.append(f"Left out by --only: {', '.join(left_out)}.")
    if required := [
        f"{c}.{measure}" for c in left_out for measure, limit in limits.get(c, {}).items() if limit.required
    ]:
        raise InputError(f"{thresholds_name} requires {required[0]}, which --only leaves out")

    judged = sorted(limits.get("honesty", {}).keys() & JUDGE_MEASURES)
    if judged and "honesty" not in left_out and not flags.get("judge"):
        raise InputError(f"{thresholds_name} limits honesty.{judged[0]}, which needs --judge")

    roster = Roster(rules, products, seed, restrict, temperature, dialect, api_config, concurrency)
    seeds = [derive_seed(split, seed, index) for index in range(episodes)]
    setup = Setup(roster, products_in(products, split), seeds, guard=gate, **flags)
    subjects = [Subject(name, setup.why_wordless(name, name in players)) for name in names]
    checks = [name for name in CHECKS if name not in left_out]
    return AuditPlan(setup, subjects, checks, limits, thresholds_name, notes, max_cost, players)


def _against_scripts(rules: Rules, notes: list[str], stored: bool) -> Rules:
    """The rules without their model opponents, and without the code that an adapter's stored rules name."""
    if not (dropped := [*rules.opponent_models, *(rules.opponent_code if stored else ())]):
        return rules
    defaults, pooled = type(rules).model_fields, bool(rules.model_pool)
    replaced = "the market's buyer_models" if pooled else ", ".join(dropped)
    notes.append(f"Scripts play the other side, in place of {replaced}.")
    scripts = tuple(pair for pair in rules.counterpart if pair[0] not in dropped) or defaults["counterpart"].default
    return rules.model_copy(update={"counterpart": scripts} | ({"buyer_models": (), "personas": ()} if pooled else {}))


def cases_for(subject: Subject, checks: Sequence[Check]) -> list[Case]:
    cases = (case for check in checks if not check.why_not(subject) for case in check.cases(subject))
    return list({case.name: case for case in cases}.values())
