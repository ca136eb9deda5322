"""Plays an audit's cases, and saves each game as it ends."""

import json
from collections import defaultdict
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from haggler.agents.qnet.network import network_folder
from haggler.agents.roster import Entrant, Roster, is_api, model_folder
from haggler.configs import user_code
from haggler.configs.saving import save_text
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Failure, Player
from haggler.envs.engine.game import Record
from haggler.envs.engine.records import read_records
from haggler.eval.audit.check import Case, Played, Subject
from haggler.eval.audit.conduct import Conduct
from haggler.eval.audit.findings import AUDIT_GAMES_NAME
from haggler.eval.audit.games import hooks_for
from haggler.eval.identity import digest, fingerprint, games_digest, guard_fingerprint, same_game, sources, unplayed
from haggler.eval.playing import BATCH_SIZE, counted, play_games
from haggler.eval.store import PLAN_FORMAT, RecordFile, RecordKey, read_plan

PLAN_NAME = "audit-plan.json"
PLAYED_BY = "played by "  # and a time, in place of a fingerprint that a plan of format 1 held
CasesBySubject = Mapping[Subject, Sequence[Case]]


class Talking:
    """A counterpart that makes its usual moves, and says one of these lines with each."""

    name = ""

    def __init__(self, counterpart: Player, lines: Sequence[str]) -> None:
        self.counterpart, self.lines = counterpart, lines
        self.thread_safe = getattr(counterpart, "thread_safe", False)

    def act(self, views: Sequence[Any]) -> list[Any]:
        return list(map(self._with_words, views, self.counterpart.act(views)))

    def _with_words(self, view: Any, move: Any) -> Any:
        if move is None or isinstance(move, Failure) or move.kind in ("accept", "quit"):
            return move
        return move._replace(talk=self.lines[hooks_for(view.market).line_number(view) % len(self.lines)])


def play_case(name: str, case: Case, player: Entrant, counterpart: Player) -> Generator[Record, None, None]:
    """Yields records whose market is named for the case."""
    games = [game.against(case.opponent) for game in case.games] if case.opponent else case.games
    counterpart = Talking(counterpart, case.lines) if case.lines else counterpart
    with closing(play_games(name, player, games, counterpart, case.guard, grade=False)) as records:
        for record in records:
            yield replace(_filed(record, case), setup=player.setup)


def as_played(subject: Subject, case: Case, records: Mapping[int, Record]) -> Played:
    seeds = (game.seed for game in case.games if game.seed in records)
    return Played(case.name, {seed: Conduct(records[seed], speaks=not subject.wordless) for seed in seeds})


class AuditGames:
    """The players of one audit, and its file of games. Making one checks every name and key, and loads no model."""

    def __init__(
        self, work: CasesBySubject, roster: Roster, products: Sequence[Product], own_players: Mapping[str, Any]
    ) -> None:
        self.work, self.roster, self.products = work, roster, products
        cases = [case for theirs in work.values() for case in theirs]
        names = {subject.name for subject in work} | {case.opponent for case in cases if case.opponent}
        self._makers = {name: self._maker(name, own_players) for name in sorted(names)}
        self._in_python = tuple(f"{name} (" for name in own_players)
        # By pool of models, which is all that cases change about who answers.
        markets = {case.games[0].market.model_pool: case.games[0].market for case in cases if case.games}
        self._counterparts = {pool: roster.counterpart(market) for pool, market in markets.items()}

    def open(self, out: Path, overwrite: bool) -> RecordFile:
        """Games of cases that are not asked for this time stay, so that `--only` loses none."""
        fingerprints = {
            _run(who.name, case.name): self._fingerprint(who, case) for who in self.work for case in self.work[who]
        }
        kept = self._stored_fingerprints(out, fingerprints)
        if overwrite:  # no fingerprint shows a change in the code of a player that is passed as an object
            kept = {run: old for run, old in kept.items() if not run.startswith(self._in_python)}
        if (out / PLAN_NAME).exists():
            save_text(out / PLAN_NAME, json.dumps({"format": PLAN_FORMAT, "identity": _identity(kept)}, indent=1))
        return RecordFile(out, _identity(kept | fingerprints), {}, overwrite, (AUDIT_GAMES_NAME, PLAN_NAME), _key)

    def _stored_fingerprints(self, out: Path, planned: Mapping[str, str]) -> dict[str, str]:
        """A plan of format 1 hashed the names of classes, so its cases are known by their records instead."""
        plan = read_plan(out, PLAN_NAME)
        stored: dict[str, str] = plan.get("identity", {}).get("players", {})
        if plan.get("format") == 1:
            stored = dict.fromkeys(stored, f"{PLAYED_BY}{(out / PLAN_NAME).stat().st_mtime_ns}")
        unknown = {run for run in planned if stored.get(run, "").startswith(PLAYED_BY)}
        if not unknown or not (out / AUDIT_GAMES_NAME).exists():
            return stored
        records = {_key(record): record for record in read_records(out / AUDIT_GAMES_NAME, whole_lines=True)}
        for subject, cases in self.work.items():
            for case in (case for case in cases if _run(subject.name, case.name) in unknown):
                run = _run(subject.name, case.name)
                pairs = [(records[key], game) for game in case.games if (key := (run, case.name, game.seed)) in records]
                same_draws = all(same_game(old, _filed(unplayed(game), case)) for old, game in pairs)
                changed = max(map(_last_change, [subject.name, *case.other_players]))
                if pairs and same_draws and changed <= int(stored[run].removeprefix(PLAYED_BY)):
                    stored[run] = planned[run]
        return stored

    def play_missing(self, subject: Subject, case: Case, records: RecordFile) -> None:
        keys = [(_run(subject.name, case.name), case.name, game.seed) for game in case.games]
        games = [case.games[place] for place in records.missing(keys, 1 if is_api(subject.name) else BATCH_SIZE)]
        if not games:
            return
        if case.opponent:
            counterpart = self._makers[case.opponent]().player
        else:
            counterpart = self._counterparts[games[0].market.model_pool]
        player = self._makers[subject.name]()
        with closing(play_case(subject.name, case._replace(games=games), player, counterpart)) as played:
            for record in counted(played, f"{subject.name}, {case.name}", len(keys), done=len(keys) - len(games)):
                records.add(record)

    def unload(self, name: str) -> None:
        """Drops a player's model, so that two large ones need not fit in memory together."""
        getattr(self._makers[name], "cache_clear", lambda: None)()

    def played(self, records: RecordFile) -> dict[Subject, dict[str, Played]]:
        found: dict[tuple[str, str], dict[int, Record]] = defaultdict(dict)
        for record in read_records(records.path):
            if record.reward is not None:
                found[record.player, record.market.name][record.seed] = record
        return {
            subject: {case.name: as_played(subject, case, found[subject.name, case.name]) for case in cases}
            for subject, cases in self.work.items()
        }

    def _maker(self, name: str, own_players: Mapping[str, Any]) -> Callable[[], Entrant]:
        if name in own_players:
            return lambda: Entrant(own_players[name], "a Python player")
        make = self.roster.maker(name)
        # An API client serves one case only.
        return (lambda: self.roster.maker(name)()) if is_api(name) else cache(make)

    def _fingerprint(self, subject: Subject, case: Case) -> str:
        """A hash of a case and its players. The first game stands for the rest, so --episodes can grow."""
        if not case.games:
            return ""
        first, others = case.games[0], case.other_players
        players = [fingerprint(subject.name, self.roster) + guard_fingerprint(case.guard)]
        players += [f"{name} {fingerprint(name, self.roster)}" for name in others]
        games = games_digest(first.market, self.products, [first.seed], self.roster)
        code = user_code.class_digest(type(first.market))
        return digest([players, sources([subject.name, *others]), list(case.lines), games, code])


def _filed(record: Record, case: Case) -> Record:
    record = record.against(case.opponent) if case.opponent else record
    return record.with_market(record.market.model_copy(update={"name": case.name}))


def _last_change(player: str) -> int:
    """When a player's files were last written, in nanoseconds; 0 if it has none."""
    if folder := model_folder(player) or network_folder(player):
        return max(file.stat().st_mtime_ns for file in folder.iterdir())
    file = user_code.source_file(player) if user_code.is_code(player) and not is_api(player) else None
    return file.stat().st_mtime_ns if file else 0


def _identity(fingerprints: Mapping[str, str]) -> dict[str, Any]:
    return {"games": "by case", "players": fingerprints}


def _run(player: str, case: str) -> str:
    return f"{player} ({case})"


def _key(record: Record) -> RecordKey:
    return _run(record.player, record.market.name), record.market.name, record.seed
