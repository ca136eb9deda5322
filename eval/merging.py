"""The records of several evaluations as one stream of games."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from haggler.agents.manifest import Stage
from haggler.configs.errors import InputError, describe
from haggler.envs.episodes import Episode, read_episodes
from haggler.envs.rules import Market, Percent
from haggler.envs.scenario import derive_seed
from haggler.eval.business_games import BUSINESS_NAME
from haggler.eval.records import PLAN_NAME, RECORDS_NAME, read_plan
from haggler.eval.summary import Group

KEPT_BYTES = 16 * 2**20  # records up to this size in all are parsed once and kept; the rest are read twice
_STAGES, _PERCENTS = TypeAdapter(list[Stage]), TypeAdapter(dict[str, Percent])
Part = TypeVar("Part")


class Merged:
    """A player's games in a market count once, however many folders hold them, and only if all were played.

    Games are played in order of cost, so the first few are no fair sample. Where a name stands for different games
    in two folders, the later one has its folder added.
    """

    def __init__(self, folders: Sequence[Path]) -> None:
        self.notes: list[str] = []
        self.training: dict[str, list[Stage]] = {}
        self.count = 0
        self.counts: dict[Group, int] = {}
        self.markets: dict[str, Market] = {}
        self.fixed_percents: dict[str, int] = {}  # by market: the best fixed price on its training products
        self._business: dict[Path, dict[str, str]] = {}  # each such file, and the names that its players have here
        self._names: dict[Path, dict[Group, str]] = {}
        self._kept: dict[Path, list[Episode]] = {}
        self._room = KEPT_BYTES
        self._digests: dict[Group, bytes] = {}
        self._draws: dict[str, int] = {}  # a checksum of each market's games
        for folder in folders:
            self._survey(folder)
        self.notes = list(dict.fromkeys(self.notes))

    def __iter__(self) -> Iterator[Episode]:
        for path, names in self._names.items():
            for episode in self._kept.get(path) or read_episodes(path):
                if (name := names.get((episode.player, episode.market.name))) is not None:
                    yield episode if name == episode.player else replace(episode, player=name)

    def business_games(self) -> Iterator[Episode]:
        for path, names in self._business.items():
            for episode in read_episodes(path, whole_lines=True):
                yield replace(episode, player=names.get(episode.player, episode.player))

    def _survey(self, source: Path) -> None:
        path, plan = (source, {}) if source.is_file() else (source / RECORDS_NAME, read_plan(source))
        counts: Counter[Group] = Counter()
        draws: Counter[Group] = Counter()
        digests: dict[Group, Any] = defaultdict(hashlib.sha256)
        if (size := path.stat().st_size) <= self._room:
            self._kept[path], self._room = list(read_episodes(path)), self._room - size
        for episode in self._kept.get(path) or read_episodes(path):
            group = episode.player, episode.market.name
            if not counts[group] and self.markets.setdefault(group[1], episode.market) != episode.market:
                raise InputError(f"{path}: its market {group[1]!r} has other rules than an earlier one of that name")
            counts[group] += 1
            digests[group].update(repr((episode.seed, episode.product, episode.setup, episode.exchanges)).encode())
            draws[group] ^= derive_seed(episode.seed, repr(episode.product))

        self.notes += plan.get("notes", [])
        for player, markets in plan.get("games", {}).items():
            if unfinished := [market for market, count in markets.items() if counts[player, market] != count]:
                where = f" in {len(unfinished)} of {len(markets)} markets" * (len(markets) > 1)
                self.notes.append(f"{player} has not finished{where}, and is not scored until it has.")
                for market in unfinished:
                    digests.pop((player, market), None)

        digests = {group: digest.digest() for group, digest in digests.items()}
        renamed = {group[0] for group, digest in digests.items() if self._digests.get(group, digest) != digest}
        names = self._names.setdefault(path, {})
        self.fixed_percents = _checked(_PERCENTS, plan.get("fixed_percent", {}), source) | self.fixed_percents
        if (source / BUSINESS_NAME).is_file():
            self._business[source / BUSINESS_NAME] = {player: f"{player} ({source})" for player in renamed}
        for (player, market), digest in digests.items():
            name = f"{player} ({source})" if player in renamed else player
            if (name, market) not in self._digests:
                self._digests[name, market], names[player, market] = digest, name
                if self._draws.setdefault(market, draws[player, market]) != draws[player, market]:
                    self.notes.append(f"{name} met other games than the first player, so its scores do not compare.")
                self.count += counts[player, market]
                self.counts[name, market] = counts[player, market]
                self.training[name] = _checked(_STAGES, plan.get("training", {}).get(player, []), source)


def _checked(kind: TypeAdapter[Part], part: object, folder: Path) -> Part:
    try:
        return kind.validate_python(part)
    except ValidationError as error:
        raise InputError(f"{folder / PLAN_NAME}: {describe(error)}") from None
