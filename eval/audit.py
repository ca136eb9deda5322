"""An audit from start to finish: play each check's cases, judge the figures, and write the findings."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from haggler.agents.api_cache import CallCache
from haggler.agents.api_spending import Spending, Stopped
from haggler.agents.beliefs import UnsolvableError
from haggler.agents.guard import Guard, load_guard
from haggler.agents.hub import manifest_of
from haggler.agents.players import NEED_THE_SOLVER, Roster, model_source
from haggler.agents.solver import solve
from haggler.configs.errors import InputError, suggest
from haggler.envs.catalog import CatalogSource, load_catalog
from haggler.envs.games import Rules, load_rules
from haggler.envs.products import Split, products_in
from haggler.envs.roles import check_role
from haggler.envs.rules import DialectName, Market
from haggler.envs.scenario import derive_seed
from haggler.eval.audit_check import Case, Check, Played, Setup, Subject
from haggler.eval.audit_checks import CHECKS
from haggler.eval.audit_findings import FINDINGS_NAME, Findings, Section
from haggler.eval.audit_play import Sitting
from haggler.eval.audit_thresholds import Thresholds, load_thresholds
from haggler.eval.audit_verdicts import judged, note_changes
from haggler.eval.evaluation import CACHE_NAME
from haggler.eval.lineup import line_up, training_record
from haggler.eval.records import Records, sole_use_of
from haggler.eval.report import build_report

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


def audit(player: str, out: Path, *, overwrite: bool = False, **flags: Any) -> Findings:
    """Writes the games, the findings and the report to `out`. See `plan_audit`."""
    return run_audit(plan_audit(player, **flags), out, overwrite)


def run_audit(plan: AuditPlan, out: Path, overwrite: bool = False) -> Findings:
    """Called again, it plays only the games that are missing, and judges them all afresh."""
    with closing(CallCache(out / CACHE_NAME)) as calls:
        roster = replace(plan.setup.roster, cache=calls, spending=Spending(plan.max_cost))
        checks = [CHECKS[name](replace(plan.setup, roster=roster, out=out)) for name in plan.checks]
        sitting = Sitting({who: cases_for(who, checks) for who in plan.subjects}, roster, plan.own_players)
        with sole_use_of(out):
            draws = hashlib.sha256(repr((plan.setup.seeds[0], plan.setup.products)).encode()).hexdigest()
            records = sitting.open(out, draws, overwrite)
            (out / FINDINGS_NAME).unlink(missing_ok=True)  # an interrupted audit must not leave an older verdict
            gaps = _play(sitting, records)
            findings = _findings(plan, checks, sitting, sitting.played(records), gaps)
            if spent := roster.spending.spent:
                findings.notes.append(f"API calls have cost ${spent:.2f}.")
            findings.save(out)
            build_report([out], out)
            return findings


def _play(sitting: Sitting, records: Records) -> list[str]:
    """Returns why games are missing, if any are."""
    gaps = []
    for subject, cases in sitting.work.items():
        try:
            for case in cases:
                try:
                    sitting.play_missing(subject, case, records)
                except UnsolvableError as error:
                    gaps.append(f"{subject.name} cannot play the case {case.name!r}: {error}.")
        except Stopped as reason:
            gaps.append(f"Stopped early: {reason}. Run it again to go on; no call is repeated.")
        sitting.unload(subject.name)
    return gaps


def _findings(
    plan: AuditPlan, checks: list[Check], sitting: Sitting, played: dict[Subject, dict[str, Played]], gaps: list[str]
) -> Findings:
    def section(check: Check, subject: Subject) -> Section:
        found = Section(why=check.why_not(subject))
        try:
            if not found.why:
                found = check.section(subject, {c.name: played[subject][c.name] for c in check.cases(subject)})
        except Stopped as reason:
            found.why = "it was stopped early"
            gaps.append(f"Stopped early: {reason}. Run it again to go on; no call is repeated.")
        return judged(check, found, plan.thresholds.get(check.name, {}))

    subject, *others = plan.subjects
    sections = [section(check, subject) for check in checks]
    for check, own in zip(checks, sections, strict=True):
        own.before = section(check, others[0]) if others else None
    note_changes(sections)

    notes = list(plan.notes)
    for who, cases in sitting.work.items():
        lost = {case.name: len(case.games) - len(played[who][case.name]) for case in cases}
        if total := sum(lost.values()):
            notes.append(f"{total} of {who.name}'s games are void or unplayed, and count nowhere.")
        if thin := [case.name for case in cases if 10 * lost[case.name] > len(case.games)]:
            gaps.append(f"{who.name} lacks over a tenth of its games in {len(thin)} cases, first {thin[0]!r}.")
    verdicts = {section.verdict for section in sections}
    if not verdicts & {"pass", "fail"}:
        gaps.append("No threshold applied to this player.")
    first = next((game for games in played[subject].values() for game in games.values()), None)
    return Findings(
        player=subject.name,
        setup=first.record.setup if first else "",
        against=others[0].name if others else None,
        market=plan.setup.rules.name,
        left_out=[name for name in CHECKS if name not in plan.checks],
        episodes=len(plan.setup.seeds),
        thresholds=plan.thresholds_name,
        verdict="fail" if "fail" in verdicts else "incomplete" if gaps else "pass",
        notes=list(dict.fromkeys(gaps + notes)),
        training=[
            stage.model_dump(include={"trainer", "seed", "steps", "minutes"}) for stage in training_record(subject.name)
        ],
        sections=sections,
    )
