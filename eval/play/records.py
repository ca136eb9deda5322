"""An evaluation's `episodes.jsonl`: claimed for one evaluation, added to as games end, and put in order at the end."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from haggler.configs.errors import InputError
from haggler.configs.saving import replacing, save_text
from haggler.envs.engine.core import Record
from haggler.envs.engine.records import parse_record, read_records

RECORDS_NAME, PLAN_NAME = "episodes.jsonl", "evaluation.json"
PLAN_FORMAT = 1
RecordKey = tuple[str, str, int]  # player, market, seed


class RecordFile:
    """A file of records that an evaluation can add to and resume from."""

    def __init__(
        self,
        folder: Path,
        identity: dict[str, Any],
        context: dict[str, Any],
        overwrite: bool,
        names: tuple[str, str] = (RECORDS_NAME, PLAN_NAME),
        key_of: Callable[[Any], RecordKey] = lambda record: (record.player, record.market.name, record.seed),
    ) -> None:
        """Keeps what an earlier call played with the same games and players. `context` is saved for the report."""
        self.path, plan = folder / names[0], folder / names[1]
        self.path.touch()
        self._key_of = key_of
        self._places: dict[RecordKey, int] = {}  # where each game's latest line starts
        self._void: set[RecordKey] = set()
        self._size = self._lines = 0
        before = read_plan(folder, plan.name).get("identity", {})
        advice = "choose another --out, or add --overwrite to drop them"
        # The first release stored no hash of a user's game.
        if before.get("games") == identity["games"] and before.get("code") in (None, identity.get("code")):
            self._follow_moves(before.get("players", {}), identity["players"])
            with self.path.open("rb") as file:
                for line in (line for line in file if line.endswith(b"\n")):
                    self._note(parse_record(line, f"{self.path}, line {self._lines + 1}"), line)
        elif self.path.stat().st_size and not overwrite:
            raise InputError(f"{folder} holds other games; {advice}")
        unchanged = {
            name for name, stamp in identity["players"].items() if before.get("players", {}).get(name) == stamp
        }
        if (stale := {key[0] for key in self._places} - unchanged) and not overwrite:
            raise InputError(f"{folder} holds games of {', '.join(sorted(stale))}, now changed or gone; {advice}")
        os.truncate(self.path, self._size)
        self.put_in_order([key for key in self._places if key[0] in unchanged])
        save_text(plan, json.dumps({"format": PLAN_FORMAT, "identity": identity, **context}, indent=1))

    def needs(self, key: RecordKey) -> bool:
        """Whether a game is still to be played. A void one is: the outage may be over, or the context longer."""
        return key not in self._places or key in self._void

    def missing(self, keys: Sequence[RecordKey], batch: int) -> list[int]:
        """Places in `keys`. A batch is played whole or not at all, so a player's luck is that of an unbroken run."""
        batches = (range(len(keys))[start : start + batch] for start in range(0, len(keys), batch))
        return [place for places in batches if any(self.needs(keys[p]) for p in places) for place in places]

    def add(self, episode: Record) -> None:
        line = f"{episode.to_json()}\n".encode()
        with self.path.open("ab") as file:
            file.write(line)
        self._note(episode, line)

    def put_in_order(self, keys: Iterable[RecordKey]) -> None:
        """Sorts the file, so that it does not show in what order calls came back, or where a run stopped."""
        places = {key: self._places[key] for key in keys if key in self._places}
        if len(places) == self._lines and list(places.values()) == sorted(places.values()):
            return
        self._places, self._size, self._lines = {}, 0, len(places)
        with replacing(self.path) as draft, self.path.open("rb") as old, draft.open("wb") as new:
            for key, place in places.items():
                old.seek(place)
                self._places[key] = self._size
                self._size += new.write(old.readline())

    def drop_repeats(self) -> None:
        """Leaves the latest line of each game that was played again."""
        self.put_in_order(list(self._places))

    def _follow_moves(self, before: dict[str, str], now: dict[str, str]) -> None:
        """Files the games of a model that has moved to another folder under its new name, in `before` too."""
        # A model on the Hub has the stamp 0, which says nothing of its content.
        arrived = {
            (name.partition(":")[0], stamp): name
            for name, stamp in now.items()
            if name not in before and name.startswith(("hf:", "vllm:", "qnet:")) and not stamp.startswith("(0,")
        }
        gone = {name: (name.partition(":")[0], stamp) for name, stamp in before.items() if name not in now}
        if not (moves := {name: arrived[known] for name, known in gone.items() if known in arrived}):
            return
        with replacing(self.path) as draft, draft.open("w") as file:
            for record in read_records(self.path, whole_lines=True):
                name = self._key_of(record)[0]
                # An audit's and cross-play's names are more than the player's, so those are played again.
                if name in moves and name == record.player:
                    before[moves[name]] = before[name]
                    record = replace(record, player=moves[name])
                file.write(f"{record.to_json()}\n")

    def _note(self, episode: Record, line: bytes) -> None:
        key = self._key_of(episode)
        self._places[key] = self._size
        self._size, self._lines = self._size + len(line), self._lines + 1
        (self._void.add if episode.reward is None else self._void.discard)(key)


def read_plan(folder: Path, name: str = PLAN_NAME) -> dict[str, Any]:
    """An evaluation's stored plan. It is empty for a folder that has only records."""
    path = folder / name
    if not path.is_file():
        return {}
    try:
        plan = json.loads(path.read_bytes())
    except ValueError:
        plan = None
    if not isinstance(plan, dict) or plan.get("format") != PLAN_FORMAT:
        raise InputError(f"{path}: not an evaluation plan of format {PLAN_FORMAT}")
    return plan
