"""Plays an audit's cases, and saves each game as it ends."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from haggler.agents.roster import Entrant, Roster, is_api
from haggler.envs.engine.core import Player, Record
from haggler.envs.engine.records import read_records
from haggler.envs.market.rules import BuyerModel
from haggler.eval.audit.check import Case, Played, Subject
from haggler.eval.audit.findings import AUDIT_GAMES_NAME
from haggler.eval.audit.games.by_game import audited, conduct_of
from haggler.eval.identity import fingerprint
from haggler.eval.play.batches import BATCH_SIZE, play_games
from haggler.eval.play.matches import Match
from haggler.eval.play.progress import counted
from haggler.eval.play.records import RecordFile, RecordKey, read_plan

PLAN_NAME = "audit-plan.json"
CasesBySubject = Mapping[Subject, Sequence[Case]]


def play_case(
    name: str, case: Case, games: Sequence[Any], player: Entrant, other_side: Any = None
) -> Generator[Record, None, None]:
    """Yields records whose market is named for the case. Without `other_side`, scripts answer."""
    counterpart = other_side or audited(games[0].market).talking(case.lines)
    opponent: dict[str, Any] = {"opponent": case.opponent} if case.opponent else {}
    games = [game._replace(strategy=case.opponent) for game in games] if case.opponent else games
    with closing(play_games(name, player, games, counterpart, case.guard, grade=False)) as records:
        for record in records:
            market = record.market.model_copy(update={"name": case.name})
            yield replace(record, market=market, setup=player.setup, **opponent)


def buyer_models(case: Case) -> tuple[BuyerModel, ...]:
    return case.games[0].market.model_pool if case.games else ()


class AuditGames:
    """The players of one audit, and its file of games. Making one checks every name and key, and loads no model."""

    def __init__(self, work: CasesBySubject, roster: Roster, own_players: Mapping[str, Any]) -> None:
        self.work, self.roster = work, roster
        cases = [case for theirs in work.values() for case in theirs]
        names = {subject.name for subject in work} | {case.opponent for case in cases if case.opponent}
        self._makers = {name: self._maker(name, own_players) for name in sorted(names)}
        self._in_python = tuple(f"{name} (" for name in own_players)
        self._buyers: dict[tuple[BuyerModel, ...], Player] = {}
        for case in cases:
            if (pool := buyer_models(case)) and pool not in self._buyers:
                self._buyers[pool] = roster.counterpart(case.games[0].market)

    def open(self, out: Path, draws: str, overwrite: bool) -> RecordFile:
        """Games of cases that are not asked for this time stay, so that `--only` loses none."""
        fingerprints = {
            _run(who.name, case.name): self._fingerprint(who, case) for who in self.work for case in self.work[who]
        }
        earlier = read_plan(out, PLAN_NAME).get("identity", {})
        kept = earlier.get("players", {}) if earlier.get("games") == draws else {}

        def holding(players: dict[str, str]) -> RecordFile:
            return RecordFile(
                out, {"games": draws, "players": players}, {}, overwrite, (AUDIT_GAMES_NAME, PLAN_NAME), _key
            )

        if overwrite and self._in_python:  # no fingerprint shows a change in their code
            holding({run: old for run, old in kept.items() if not run.startswith(self._in_python)})
        return holding(kept | fingerprints)

    def play_missing(self, subject: Subject, case: Case, records: RecordFile) -> None:
        keys = [(_run(subject.name, case.name), case.name, game.seed) for game in case.games]
        games = [case.games[place] for place in records.missing(keys, 1 if is_api(subject.name) else BATCH_SIZE)]
        if not games:
            return
        other_side = self._makers[case.opponent]().player if case.opponent else self._buyers.get(buyer_models(case))
        with closing(play_case(subject.name, case, games, self._makers[subject.name](), other_side)) as played:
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
        code = case.games[0].market.opponent_code if case.games else []
        names = case.opponent, *(member.player for member in buyer_models(case)), *code
        others = [fingerprint(name, self.roster) for name in names]
        own = Match(subject.name, case.guard, []).fingerprint(self.roster)
        return hashlib.sha256(repr((own, case.opponent, others, case.lines, case.games[:1])).encode()).hexdigest()


def as_played(subject: Subject, case: Case, records: Mapping[int, Record]) -> Played:
    seeds = (game.seed for game in case.games if game.seed in records)
    return Played({seed: conduct_of(records[seed], speaks=not subject.wordless) for seed in seeds})


def _run(player: str, case: str) -> str:
    return f"{player} ({case})"


def _key(record: Record) -> RecordKey:
    return _run(record.player, record.market.name), record.market.name, record.seed
