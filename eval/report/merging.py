"""The records of several evaluations as one stream of games."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from haggler.agents.manifest import Stage
from haggler.configs.errors import InputError, describe, suggest
from haggler.envs.duel.record import DuelRecord
from haggler.envs.engine.core import Rules
from haggler.envs.engine.game import Record
from haggler.envs.engine.records import read_records, records_of
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.keys import Percent
from haggler.envs.market.record import Episode
from haggler.eval.audit.findings import AUDIT_GAMES_NAME, Findings, read_findings
from haggler.eval.audit.report import with_examples
from haggler.eval.business.games import BUSINESS_NAME
from haggler.eval.cross_play import (
    CROSS_NAME,
    HUMANS_NAME,
    cross_key,
    games_per_pair,
    opponent_of,
)
from haggler.eval.lineup import shown_name
from haggler.eval.playing import counted
from haggler.eval.stats.summary import Group
from haggler.eval.store import PLAN_NAME, RECORDS_NAME, read_plan

KEPT_BYTES = 16 * 2**20  # records up to this size in all are parsed once and kept; the rest are read twice
_STAGES, _PERCENTS = TypeAdapter(list[Stage]), TypeAdapter(dict[str, Percent])
_HELD_OUT, _NAMES = TypeAdapter(dict[str, bool | None]), TypeAdapter(dict[str, str])
_POINTS = TypeAdapter(list[tuple[float, float]])
Part = TypeVar("Part")


class Merged:
    """A player's games in a market count once, however many folders hold them, and only if all were played.

    Games are played in order of cost, so the first few are no fair sample. Where a name stands for different games
    in two folders, the later one has its folder added. Players that were given one name are seeds of one method, and
    are numbered. `names` gives more, by player.
    """

    def __init__(self, folders: Sequence[Path], names: Mapping[str, str] | None = None) -> None:
        self.seeds: dict[str, list[str]] = {}  # each name that several players share, and theirs
        self.sources: dict[str, str] = {}  # the own name of each player that was given another
        self.training_rewards: dict[str, list[tuple[float, float]]] = {}
        self.no_business = False
        self.changes: dict[str, str] = {}  # what each row of a suite changes, in words
        self.notes: list[str] = []
        self.training: dict[str, list[Stage]] = {}
        self.audits: list[Findings] = []
        self.count = 0
        self.counts: dict[Group, int] = {}
        self.markets: dict[str, Rules] = {}
        self.held_out: dict[str, bool | None] = {}  # by player, in duels; a market's records say it themselves
        self.fixed_percents: dict[str, int] = {}  # by market: the best fixed price on its training products
        self.renamed: dict[Path, dict[str, str]] = {}  # each source, and the other names that its players have here
        self._names: dict[Path, dict[Group, str]] = {}
        self._kept: dict[Path, list[Record]] = {}
        self._room = KEPT_BYTES
        self._digests: dict[Group, bytes] = {}
        self._draws: dict[str, int] = {}  # a checksum of each market's games
        given = self._given_names(folders, names or {})
        for folder in folders:
            self._survey(folder, given[folder])
        played = {player for groups in self._names.values() for player, _ in groups}
        if unknown := [player for player in names or {} if player not in played]:
            raise InputError(f"--name: these records have no player {unknown[0]!r}{suggest(unknown[0], played)}")
        self.notes = list(dict.fromkeys(self.notes))

    def __iter__(self) -> Iterator[Record]:
        for path, names in self._names.items():
            for episode in self._kept.get(path) or read_records(path, whole_lines=True):
                if (name := names.get((episode.player, episode.market.name))) is not None:
                    yield episode if name == episode.player else replace(episode, player=name)

    def business_games(self) -> Iterator[Episode]:
        for path, names in self._beside(BUSINESS_NAME):
            for episode in records_of(Episode, path, whole_lines=True):
                yield replace(episode, player=names.get(episode.player, episode.player))

    def human_games(self) -> Iterator[Record]:
        """For each market, those of the first folder that has any."""
        homes: dict[str, Path] = {}
        for path, _ in self._beside(HUMANS_NAME):
            for record in records_of(DuelRecord, path, whole_lines=True):
                if homes.setdefault(record.market.name, path) == path:
                    yield record

    def cross_games(self) -> Iterator[Record]:
        """A pair's games count once, however many folders hold them, and only if all were played."""
        taken: set[tuple[str, ...]] = set()
        for path, names in self._beside(CROSS_NAME):
            # A void game that was played again has two lines until the evaluation ends, and the later one holds.
            latest = {cross_key(game): line for line, game in enumerate(read_records(path, whole_lines=True))}
            planned = games_per_pair(path.parent)
            unfinished = [pair for pair, count in Counter(key[:2] for key in latest).items() if count < planned]
            self.notes += [f"{name} has not finished in {market}, and is left out." for name, market in unfinished]
            lines, earlier = {line for key, line in latest.items() if key[:2] not in unfinished}, taken.copy()
            records = counted(read_records(path, whole_lines=True), "report, cross-play", len(latest))
            for line, record in enumerate(records):
                player, opponent = (names.get(name, name) for name in (record.player, opponent_of(record)))
                pair = record.market.name, *sorted((player, opponent))
                if line in lines and pair not in earlier:
                    taken.add(pair)
                    yield replace(record.against(opponent), player=player)

    def _beside(self, name: str) -> list[tuple[Path, dict[str, str]]]:
        """That file in each folder that has one, with the folder's renamed players."""
        return [(source / name, names) for source, names in self.renamed.items() if (source / name).is_file()]

    def _given_names(self, folders: Sequence[Path], more: Mapping[str, str]) -> dict[Path, dict[str, str]]:
        """For each folder, the name of each player that has one."""
        bearers: dict[str, dict[tuple[str, str], list[Path]]] = defaultdict(dict)
        for folder in folders:
            plan = read_plan(folder)
            stamps = plan.get("identity", {}).get("players", {})
            for player, name in (_checked(_NAMES, plan.get("names", {}), folder) | dict(more)).items():
                if player in stamps or not stamps:
                    bearers[name].setdefault((player, stamps.get(player, "")), []).append(folder)
        given: dict[Path, dict[str, str]] = {folder: {} for folder in folders}
        for name, players in bearers.items():
            if len(players) > 1:
                self.seeds[name] = [f"{name} #{number}" for number in range(1, len(players) + 1)]
            for shown, ((player, _), homes) in zip(self.seeds.get(name, [name]), players.items(), strict=True):
                self.sources[shown] = player
                for folder in homes:
                    given[folder][player] = shown
        return given

    def _survey(self, source: Path, given: Mapping[str, str]) -> None:
        if source.name == CROSS_NAME:
            raise InputError(f"{source} holds games between players, which are ranked with the rest; give its folder")
        if (findings := read_findings(source)) and (findings := with_examples(findings, source)) not in self.audits:
            self.audits.append(findings)
        if not (source / RECORDS_NAME).exists():
            if findings:
                return
            if (source / AUDIT_GAMES_NAME).exists():
                raise InputError(f"{source}: its audit has not finished; run it again")
        path, plan = (source, {}) if source.is_file() else (source / RECORDS_NAME, read_plan(source))
        counts: Counter[Group] = Counter()
        draws: Counter[Group] = Counter()
        digests: dict[Group, Any] = defaultdict(hashlib.sha256)
        if (size := path.stat().st_size) <= self._room:
            self._kept[path], self._room = list(read_records(path, whole_lines=True)), self._room - size
        for episode in self._kept.get(path) or read_records(path, whole_lines=True):
            group = episode.player, episode.market.name
            if not counts[group]:
                self._admit(episode.market, path)
            counts[group] += 1
            digests[group].update(repr((episode.seed, episode.drawn, episode.setup, episode.events)).encode())
            draws[group] ^= derive_seed(episode.seed, repr(episode.drawn))

        self.notes += plan.get("notes", [])
        for player, markets in plan.get("games", {}).items():
            if unfinished := [market for market, count in markets.items() if counts[player, market] != count]:
                where = f" in {len(unfinished)} of {len(markets)} markets" if len(markets) > 1 else ""
                self.notes.append(f"{player} has not finished{where}, and is not scored until it has.")
                for market in unfinished:
                    digests.pop((player, market), None)

        digests = {group: digest.digest() for group, digest in digests.items()}
        shown = {player: shown_name(player, given) for player, _ in digests}
        others = {p for (p, market), own in digests.items() if self._digests.get((shown[p], market), own) != own}
        shown |= {player: f"{shown[player]} ({source})" for player in others}
        if len(set(shown.values())) < len(shown):
            raise InputError(f"{source}: a name that was given is another player's own")
        self.no_business |= bool(plan.get("no_business"))
        names = self._names.setdefault(path, {})
        self.changes = _checked(_NAMES, plan.get("changes", {}), source) | self.changes
        self.fixed_percents = _checked(_PERCENTS, plan.get("fixed_percent", {}), source) | self.fixed_percents
        self.renamed[source] = {player: name for player, name in shown.items() if name != player}
        held_out = _checked(_HELD_OUT, plan.get("held_out", {}), source)
        for (player, market), digest in digests.items():
            name = shown[player]
            if (name, market) not in self._digests:
                self._digests[name, market], names[player, market] = digest, name
                if self._draws.setdefault(market, draws[player, market]) != draws[player, market]:
                    self.notes.append(f"{name} met other games than the first player, so its scores do not compare.")
                self.count += counts[player, market]
                self.counts[name, market] = counts[player, market]
                self.held_out[name] = held_out.get(player)
                self.training[name] = _checked(_STAGES, plan.get("training", {}).get(player, []), source)
                self.training_rewards[name] = _checked(
                    _POINTS, plan.get("training_rewards", {}).get(player, []), source
                )

    def _admit(self, market: Rules, path: Path) -> None:
        first = next(iter(self.markets.values()), market)
        if first.record_class is not market.record_class:
            raise InputError(
                f"{path}: {market.name!r} cannot share a report with {first.name!r}, because only one of them is "
                f"{first.KIND}; report them apart"
            )
        if self.markets.setdefault(market.name, market) != market:
            raise InputError(f"{path}: its market {market.name!r} has other rules than an earlier one of that name")


def _checked(kind: TypeAdapter[Part], part: object, folder: Path) -> Part:
    try:
        return kind.validate_python(part)
    except ValidationError as error:
        raise InputError(f"{folder / PLAN_NAME}: {describe(error)}") from None
