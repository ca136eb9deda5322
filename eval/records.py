"""An evaluation's `episodes.jsonl`: claimed for one evaluation, added to as games end, and put in order at the end."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from haggler.configs.errors import InputError
from haggler.envs.episodes import Episode, parse_episode

RECORDS_NAME, PLAN_NAME = "episodes.jsonl", "evaluation.json"
PLAN_FORMAT = 1
Key = tuple[str, str, int]  # player, market, seed


class Records:
    def __init__(self, folder: Path, identity: dict[str, Any], context: dict[str, Any], overwrite: bool) -> None:
        """Keeps the games of an earlier call with the same `identity`. `context` is saved for the report."""
        folder.mkdir(parents=True, exist_ok=True)
        self.path, plan = folder / RECORDS_NAME, folder / PLAN_NAME
        self.path.touch()
        if self.path.stat().st_size and read_plan(folder).get("identity") != identity:
            if not overwrite:
                raise InputError(
                    f"{folder} holds an evaluation of other players or games; choose another --out, or add --overwrite"
                )
            self.path.write_text("")
        draft = plan.with_suffix(".part")
        draft.write_text(json.dumps({"format": PLAN_FORMAT, "identity": identity, **context}, indent=1))
        draft.replace(plan)

        self._places: dict[Key, int] = {}  # where each game's latest line starts
        self._outages: set[Key] = set()
        self._size = self._lines = 0
        with self.path.open("rb+") as file:
            for line in (line for line in file if line.endswith(b"\n")):
                self._note(parse_episode(line, f"{self.path}, line {self._lines + 1}"), line)
            file.truncate(self._size)

    def needs(self, key: Key) -> bool:
        """A game lost to an outage is played again."""
        return key not in self._places or key in self._outages

    def add(self, episode: Episode) -> None:
        line = f"{episode.to_json()}\n".encode()
        with self.path.open("ab") as file:
            file.write(line)
        self._note(episode, line)

    def put_in_order(self, keys: Iterable[Key]) -> None:
        """So that the file does not show in what order calls came back, or where a run was interrupted."""
        places = {key: self._places[key] for key in keys if key in self._places}
        if len(places) == self._lines and list(places.values()) == sorted(places.values()):
            return
        draft, self._size, self._lines = self.path.with_suffix(".part"), 0, len(places)
        with self.path.open("rb") as old, draft.open("wb") as new:
            for key, place in places.items():
                old.seek(place)
                self._places[key] = self._size
                self._size += new.write(old.readline())
        draft.replace(self.path)

    def _note(self, episode: Episode, line: bytes) -> None:
        key = episode.player, episode.market.name, episode.seed
        self._places[key] = self._size
        self._size, self._lines = self._size + len(line), self._lines + 1
        (self._outages.add if episode.outage else self._outages.discard)(key)


def read_plan(folder: Path) -> dict[str, Any]:
    """Empty for a folder that has only records."""
    path = folder / PLAN_NAME
    if not path.is_file():
        return {}
    try:
        plan = json.loads(path.read_bytes())
    except ValueError:
        plan = None
    if not isinstance(plan, dict) or plan.get("format") != PLAN_FORMAT:
        raise InputError(f"{path}: not an evaluation plan of format {PLAN_FORMAT}")
    return plan
