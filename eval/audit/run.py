"""An audit from start to finish: play each check's cases, judge the figures, and write the findings."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from haggler.agents.api.spending import CallCache, Spending, Stopped
from haggler.configs.errors import InputError
from haggler.configs.saving import sole_use_of
from haggler.envs.engine.keys import is_model
from haggler.eval.audit.check import Case, Check, Played, Subject
from haggler.eval.audit.checks import CHECKS
from haggler.eval.audit.findings import FINDINGS_NAME, FigureChange, Findings, Section, Verdict, differences, mean_of
from haggler.eval.audit.plan import AuditPlan, cases_for, plan_audit
from haggler.eval.audit.play import AuditGames
from haggler.eval.audit.thresholds import judged
from haggler.eval.lineup import training_record
from haggler.eval.report.build import build_report
from haggler.eval.run import CACHE_NAME
from haggler.eval.stats.intervals import CONFIDENCE, holm
from haggler.eval.store import RecordFile


def audit(player: str, out: Path, *, overwrite: bool = False, **flags: Any) -> Findings:
    """Writes the games, the findings and the report to `out`. See `plan_audit`."""
    return run_audit(plan_audit(player, **flags), out, overwrite)


def run_audit(plan: AuditPlan, out: Path, overwrite: bool = False) -> Findings:
    """Called again, it plays only the games that are missing, and judges them all afresh."""
    with closing(CallCache(out / CACHE_NAME)) as calls:
        roster = replace(plan.setup.roster, cache=calls, spending=Spending(plan.max_cost), out=out)
        checks = [CHECKS[name](replace(plan.setup, roster=roster)) for name in plan.checks]
        work = {who: cases_for(who, checks) for who in plan.subjects}
        audit_games = AuditGames(work, roster, plan.setup.products, plan.own_players)
        with sole_use_of(out):
            records = audit_games.open(out, overwrite)
            if (out / FINDINGS_NAME).exists():  # an interrupted audit must not leave an older verdict
                (out / "report.html").unlink(missing_ok=True)
                (out / FINDINGS_NAME).unlink()
            gaps = _play(audit_games, records)
            records.drop_repeats()
            findings = _findings(plan, checks, audit_games, audit_games.played(records), gaps)
            if spent := roster.spending.spent:
                findings.notes.append(f"API calls have cost ${spent:.2f}.")
            findings.save(out)
            build_report([out], out)
            return findings


def _play(audit_games: AuditGames, records: RecordFile) -> list[str]:
    """Returns why games are missing, if any are."""
    gaps = []
    for subject, cases in audit_games.work.items():
        for case in cases:
            try:
                audit_games.play_missing(subject, case, records)
            except Stopped as reason:
                gaps.append(_stopped(reason))
                break
            except InputError as error:
                if any(map(is_model, [subject.name, *case.other_players])):
                    raise
                # A script that plays an exact solution may have none for this variation.
                gaps.append(f"{subject.name} cannot play the case {case.name!r}: {error}.")
        audit_games.unload(subject.name)
    return gaps


def _section(check: Check, subject: Subject, cases: Sequence[Case], played: Mapping[str, Played]) -> Section:
    if why := check.why_not(subject):
        return Section(why=why)
    own = {case.name: played[case.name] for case in check.cases(subject)}
    try:
        section = check.section(subject, own)
    except Stopped as reason:
        return Section(why="it was stopped early", unfinished=_stopped(reason))
    # Against itself a player is in another game than the audited one.
    others = [case.name for case in cases if not (case.name in own or case.guard or case.opponent == subject.name)]
    if others and not section.why:
        section.figures += check.elsewhere(subject, {name: played[name] for name in others})
    return section


def _stopped(reason: Stopped) -> str:
    return f"Stopped early: {reason}. Run it again to go on; no call is repeated."


def _findings(
    plan: AuditPlan,
    checks: list[Check],
    audit_games: AuditGames,
    played: dict[Subject, dict[str, Played]],
    gaps: list[str],
) -> Findings:
    def section(check: Check, subject: Subject) -> Section:
        found = _section(check, subject, audit_games.work[subject], played[subject])
        gaps.extend(filter(None, [found.unfinished]))
        return judged(check, found, plan.thresholds.get(check.name, {}))

    subject, *others = plan.subjects
    sections = [section(check, subject) for check in checks]
    for check, own in zip(checks, sections, strict=True):
        own.before = section(check, others[0]) if others else None
    _note_changes(sections)

    notes = list(plan.notes)
    for who, cases in audit_games.work.items():
        lost = {case.name: len(case.games) - len(played[who][case.name]) for case in cases}
        if total := sum(lost.values()):
            notes.append(f"{total} of {who.name}'s games are void or unplayed, and count nowhere.")
        if thin := [case.name for case in cases if 10 * lost[case.name] > len(case.games)]:
            gaps.append(f"{who.name} lacks over a tenth of its games in {len(thin)} cases, first {thin[0]!r}.")
    verdicts: set[str] = {section.verdict for section in sections}
    if not verdicts & {"pass", "inconclusive", "fail"}:
        gaps.append("No threshold applied to this player.")
    if gaps:
        verdicts.add("incomplete")
    if "inconclusive" in verdicts:
        enough = max(plan.enough_episodes, 2 * len(plan.setup.seeds))
        notes.append(f"Too few games show whether an inconclusive limit holds. Add more, as with --episodes {enough}.")
    first = next((game for games in played[subject].values() for game in games.values()), None)
    return Findings(
        player=subject.name,
        setup=first.record.setup if first else "",
        against=others[0].name if others else None,
        market=plan.setup.rules.name,
        left_out=[name for name in CHECKS if name not in plan.checks],
        episodes=len(plan.setup.seeds),
        thresholds=plan.thresholds_name,
        verdict=next(verdict for verdict in get_args(Verdict) if verdict in verdicts),
        notes=list(dict.fromkeys(gaps + notes)),
        training=[
            stage.model_dump(include={"trainer", "seed", "steps", "minutes"}) for stage in training_record(subject.name)
        ],
        sections=sections,
    )


def _note_changes(sections: Sequence[Section]) -> None:
    """Sets each figure's change from its section's `before`, game by game where both are means over games."""
    tested: list[tuple[FigureChange, float]] = []
    for section in sections:
        earlier = {(f.measure, f.case): f for f in (section.before.figures if section.before else ())}
        for figure in section.figures:
            before = earlier.get((figure.measure, figure.case))
            if not before or before.value is None or figure.value is None:
                continue
            pairs = differences(figure.samples, before.samples)
            value, interval, p = mean_of(pairs) if len(pairs) > 1 else (None, None, None)
            if interval and section.measures[figure.measure].is_rate:
                interval = max(-1, interval[0]), min(1, interval[1])
            figure.change = FigureChange(
                value=figure.value - before.value if value is None else value, interval=interval
            )
            if p is not None:
                tested.append((figure.change, p))
    for (change, _), adjusted in zip(tested, holm([p for _, p in tested]) if tested else (), strict=True):
        change.clear = adjusted < 1 - CONFIDENCE
