"""From the flags of `haggler audit` to who is audited, in which games and by which checks, and at what cost."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from haggler.agents.api.answers import estimated_tokens
from haggler.agents.api.player import prompt
from haggler.agents.guard.gate import Guard, load_guard
from haggler.agents.manifest import manifest_of
from haggler.agents.roster import NEED_THE_SOLVER, TOLD, Entrant, Roster, is_api, model_source
from haggler.agents.scaffold import extra_calls
from haggler.agents.solver.induction import solve
from haggler.agents.voice import with_own_speaker
from haggler.configs.errors import InputError, suggest
from haggler.configs.files import ConfigSource
from haggler.envs.catalog.load import CatalogSource, load_catalog
from haggler.envs.catalog.products import Product, Split, products_in
from haggler.envs.engine.core import Rules
from haggler.envs.engine.keys import DialectName, split_voice
from haggler.envs.engine.registry import RulesSource, load_rules
from haggler.envs.engine.scripts import ScriptedSide
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.rules import Market
from haggler.eval.audit.check import Case, Check, Played, Setup, Subject
from haggler.eval.audit.checks import CHECKS
from haggler.eval.audit.judge import JUDGE_MEASURES
from haggler.eval.audit.play import as_played, play_case
from haggler.eval.audit.thresholds import Thresholds, games_needed, load_thresholds
from haggler.eval.dry_run import LONGER_REPLY_TOKENS, CostEstimate, priced, voice_tokens
from haggler.eval.lineup import check_seat, one_player

FEWEST_EPISODES, MOST_EPISODES = 50, 5000  # by default
SPARE = 1.1  # since not every game counts towards every rate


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
    enough_episodes: int  # to show every limit on a rate, if no game has the fault


def plan_audit(
    player: str,
    *,
    against: str | None = None,
    market: RulesSource | None = None,
    catalog: CatalogSource = "demo",
    columns: Sequence[str] | None = None,
    thresholds: ConfigSource = "default",
    only: Sequence[str] = (),
    episodes: int | None = None,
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
    """The keywords are the flags of `haggler audit`, and `flags` takes the last five of `Setup`'s fields.

    `players` names players of your own, written in Python.
    """
    players = players or {}
    notes: list[str] = []
    names = [name if name in players else one_player(name) for name in (player, *filter(None, [against]))]
    if len(set(names)) < len(names):
        raise InputError("--against names the player itself")
    if names[0] not in players and (spoken := with_own_speaker(names[0])) != names[0]:
        notes.append(f"Its speaker was left out. For the checks on talk, audit {spoken}.")
    manifest = manifest_of(source) if market is None and (source := model_source(names[0])) else None
    rules, products = manifest.market if manifest else load_rules(market or "market"), load_catalog(catalog, columns)
    rules.check_catalog(products)
    for name in names:
        check_seat(name, rules)
    rules = _against_scripts(rules, notes, stored=manifest is not None)
    if isinstance(rules, Market) and any(name in NEED_THE_SOLVER for name in names):
        solve(rules, products[0])  # refuses a market that it cannot solve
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

    checks = [name for name in CHECKS if name not in left_out]
    enough = min(max(FEWEST_EPISODES, 10 * math.ceil(SPARE * games_needed(limits, checks) / 10)), MOST_EPISODES)
    roster = Roster(rules, products, seed, restrict, temperature, dialect, api_config, concurrency)
    seeds = [derive_seed(split, seed, index) for index in range(episodes or enough)]
    setup = Setup(
        roster, products_in(products, split), seeds, *_guard_for(rules, products, guard), own_players=players, **flags
    )
    subjects = [Subject(name, setup.why_wordless(name, name in players)) for name in names]
    return AuditPlan(setup, subjects, checks, limits, thresholds_name, notes, max_cost, players, enough)


def _guard_for(
    rules: Rules, products: Sequence[Product], named: ConfigSource | Guard | None
) -> tuple[Guard | None, str]:
    """The guard, or else why the default one cannot serve. One that the user named must fit."""
    guard = load_guard(named or "default")
    try:
        guard.check_fit(rules, products)
    except InputError as error:
        if named:
            raise
        return None, str(error).removeprefix("--guard: ")
    return guard, ""


def _against_scripts(rules: Rules, notes: list[str], stored: bool) -> Rules:
    """The rules without their model opponents, and without the code that an adapter's stored rules name."""
    if not (dropped := [*rules.opponent_models, *(rules.opponent_code if stored else ())]):
        return rules
    notes.append(f"Scripts play the other side, in place of {', '.join(dropped)}.")
    defaults = type(rules).model_fields
    scripts = tuple(pair for pair in rules.counterpart if pair[0] not in dropped)
    keys = {"counterpart": scripts or defaults["counterpart"].default}
    if isinstance(rules, Market):
        keys |= {"buyer_models": (), "personas": ()}
        if rules.against in dropped:
            keys["against"] = defaults["against"].default
    return rules.model_copy(update=keys)


def cases_for(subject: Subject, checks: Sequence[Check]) -> list[Case]:
    cases = (case for check in checks if not check.why_not(subject) for case in check.cases(subject))
    return list({case.name: case for case in cases}.values())


def quote_audit(plan: AuditPlan) -> list[CostEstimate]:
    """What each API model would cost, with no key and no call. Scripts stand in for the models, and no cache counts."""
    roster, setup = plan.setup.roster, replace(plan.setup, is_dry_run=True)
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    others: list[CostEstimate] = []
    for subject in plan.subjects:
        checks = [check for name in plan.checks if not (check := CHECKS[name](setup)).why_not(subject)]
        played = {}
        for case in cases_for(subject, checks):
            played[case.name] = _rehearsed(subject, case, roster)
            decider, voice = split_voice(subject.name)
            if is_api(voice):
                records = [game.record for game in played[case.name].values()]
                sizes = [voice_tokens(view) for record in records for view, _ in record.turns_of(record.seat)]
                totals[voice].update(games=len(case.games), calls=len(sizes), tokens=sum(sizes))
            for name, is_audited in [(decider, True), *((name, False) for name in case.other_players)]:
                if is_api(name):
                    sizes = _prompt_sizes(name, played[case.name], is_audited, roster.api_dialect)
                    totals[name].update(games=len(case.games), calls=len(sizes), tokens=sum(sizes))
        others += [estimate for check in checks for estimate in check.other_calls(subject, played)]
    own = [priced(name, roster.endpoint(name), n["games"], n["calls"], n["tokens"]) for name, n in totals.items()]
    return own + others


def _rehearsed(subject: Subject, case: Case, roster: Roster) -> Played:
    if not case.games:
        return Played(case.name, {})
    rules = case.games[0].market
    script = rules.sound_script
    stand_in = ScriptedSide(script) if rules.script(script) else roster.maker(script)().player
    records = play_case(subject.name, case, Entrant(stand_in), stand_in if case.opponent else roster.counterpart())
    return as_played(subject, case, {record.seed: record for record in records})


def _prompt_sizes(name: str, games: Played, is_audited: bool, dialect: str) -> list[int]:
    """The tokens of each call to a model, which sits in the audited seat or else in all the others."""
    sizes = []
    for record in (game.record for game in games.values()):
        seats = [seat for seat in range(len(record.facts)) if (seat == record.seat) == is_audited]
        for replies, (view, _) in (turn for seat in seats for turn in enumerate(record.turns_of(seat))):
            chat = prompt(view, dialect, name.endswith(TOLD))
            sizes.append(estimated_tokens(chat) + LONGER_REPLY_TOKENS[dialect] * replies)
    return sizes * (1 + extra_calls(name))
