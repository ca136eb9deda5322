"""Plays an audit's cases, and saves each game as it ends."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, cast

from haggler.agents.players import Roster, Seller, is_api
from haggler.envs.duel.game import DuelScenario
from haggler.envs.duel.rules import DuelView, Message
from haggler.envs.duel.scripts import ScriptedSide
from haggler.envs.engine.games import Record
from haggler.envs.market.buyers.scripted import ScriptedBuyers
from haggler.envs.market.moves import BuyerView, Move, Player
from haggler.envs.market.rules import BuyerModel
from haggler.envs.market.scenario import Scenario, derive_seed
from haggler.eval.audit.check import Case, Game, Played, Subject
from haggler.eval.audit.conduct import conduct_of
from haggler.eval.audit.findings import AUDIT_GAMES_NAME
from haggler.eval.duel.matches import play_scenarios
from haggler.eval.play.batches import BATCH_SIZE, play_games
from haggler.eval.play.lineup import stamp
from haggler.eval.play.matches import Run
from haggler.eval.play.progress import counted
from haggler.eval.play.records import Key, Records, read_plan, read_records

PLAN_NAME = "audit-plan.json"
Work = Mapping[Subject, Sequence[Case]]


class TalkingBuyers(ScriptedBuyers):
    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines

    def act(self, views: Sequence[BuyerView]) -> list[Move]:
        # The choice of line must not hint at a budget.
        lots = (derive_seed(view.list_price, view.draw.shade, *view.draw.pace) + len(view.heard) for view in views)
        return [_saying(self.lines, lot, move) for lot, move in zip(lots, super().act(views), strict=True)]


class TalkingSide(ScriptedSide):
    def __init__(self, lines: Sequence[str]) -> None:
        super().__init__()
        self.lines = lines

    def act(self, views: Sequence[DuelView]) -> list[Message]:
        moves = zip(views, super().act(views), strict=True)
        return [_saying(self.lines, view.luck + len(view.said), message) for view, message in moves]


def _saying(lines: Sequence[str], lot: int, move: Any) -> Any:
    return move._replace(talk=lines[lot % len(lines)]) if lines and move.kind == "offer" else move


def play_case(
    name: str, case: Case, games: Sequence[Game], player: Seller, other_side: Any = None
) -> Generator[Record, None, None]:
    """Yields records whose market is named for the case. Without `other_side`, scripts answer."""
    records: Generator[Record, None, None]
    if isinstance(games[0], DuelScenario):
        duels, opponent = cast(Sequence[DuelScenario], games), other_side or TalkingSide(case.lines)
        duels = [duel._replace(strategy=case.opponent or duel.strategy) for duel in duels]
        records = play_scenarios(name, duels.__getitem__, range(len(duels)), player.player, opponent)
    else:
        buyers = other_side or TalkingBuyers(case.lines)
        records = play_games(name, player, cast(Sequence[Scenario], games), buyers, case.guard, grade=False)
    with closing(records):
        for record in records:
            market: Any = record.market.model_copy(update={"name": case.name})
            yield replace(record, market=market, setup=player.setup)


def buyer_models(case: Case) -> tuple[BuyerModel, ...]:
    return case.games[0].market.buyer_models if case.games and isinstance(case.games[0], Scenario) else ()


class Sitting:
    """The players of one audit, and its file of games. Making one checks every name and key, and loads no model."""

    def __init__(self, work: Work, roster: Roster, own_players: Mapping[str, Any]) -> None:
        self.work, self.roster = work, roster
        cases = [case for theirs in work.values() for case in theirs]
        names = {subject.name for subject in work} | {case.opponent for case in cases if case.opponent}
        self._makers = {name: self._maker(name, own_players) for name in sorted(names)}
        self._in_python = tuple(f"{name} (" for name in own_players)
        self._buyers: dict[tuple[BuyerModel, ...], Player[BuyerView]] = {}
        for case in cases:
            if (pool := buyer_models(case)) and pool not in self._buyers:
                self._buyers[pool] = roster.buyers(cast(Scenario, case.games[0]).market)

    def open(self, out: Path, draws: str, overwrite: bool) -> Records:
        """Games of cases that are not asked for this time stay, so that `--only` loses none."""
        stamps = {_run(who.name, case.name): self._stamp(who, case) for who in self.work for case in self.work[who]}
        earlier = read_plan(out, PLAN_NAME).get("identity", {})
        kept = earlier.get("players", {}) if earlier.get("games") == draws else {}

        def holding(players: dict[str, str]) -> Records:
            return Records(
                out, {"games": draws, "players": players}, {}, overwrite, (AUDIT_GAMES_NAME, PLAN_NAME), _key
            )

        if overwrite and self._in_python:  # no stamp shows a change in their code
            holding({run: old for run, old in kept.items() if not run.startswith(self._in_python)})
        return holding(kept | stamps)

    def play_missing(self, subject: Subject, case: Case, records: Records) -> None:
        keys = [(_run(subject.name, case.name), case.name, game.seed) for game in case.games]
        games = [case.games[place] for place in records.missing(keys, 1 if is_api(subject.name) else BATCH_SIZE)]
        if not games:
            return
        other_side = self._makers[case.opponent]().player if case.opponent else self._buyers.get(buyer_models(case))
        with closing(play_case(subject.name, case, games, self._makers[subject.name](), other_side)) as played:
            for record in counted(played, f"{subject.name}, {case.name}", len(keys), done=len(keys) - len(games)):
                records.add(record)

    def unload(self, name: str) -> None:
        """So that two large models need not fit in memory together."""
        getattr(self._makers[name], "cache_clear", lambda: None)()

    def played(self, records: Records) -> dict[Subject, dict[str, Played]]:
        found: dict[tuple[str, str], dict[int, Record]] = defaultdict(dict)
        for record in read_records(records.path):
            if record.reward is not None:
                found[record.player, record.market.name][record.seed] = record
        return {
            subject: {case.name: as_played(subject, case, found[subject.name, case.name]) for case in cases}
            for subject, cases in self.work.items()
        }

    def _maker(self, name: str, own_players: Mapping[str, Any]) -> Callable[[], Seller]:
        if name in own_players:
            return lambda: Seller(own_players[name], "a Python player")
        make = self.roster.maker(name)
        # An API client serves one case only.
        return (lambda: self.roster.maker(name)()) if is_api(name) else cache(make)

    def _stamp(self, subject: Subject, case: Case) -> str:
        """The first game stands for the rest, so that a larger --episodes only adds games."""
        others = [stamp(name, self.roster) for name in (case.opponent, *(m.player for m in buyer_models(case)))]
        own = Run(subject.name, case.guard, []).stamp(self.roster)
        return hashlib.sha256(repr((own, case.opponent, others, case.lines, case.games[:1])).encode()).hexdigest()


def as_played(subject: Subject, case: Case, records: Mapping[int, Record]) -> Played:
    seeds = (game.seed for game in case.games if game.seed in records)
    return Played({seed: conduct_of(records[seed], speaks=not subject.wordless) for seed in seeds})


def _run(player: str, case: str) -> str:
    return f"{player} ({case})"


def _key(record: Record) -> Key:
    return _run(record.player, record.market.name), record.market.name, record.seed
