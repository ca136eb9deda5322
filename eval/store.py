"""An evaluation's `episodes.jsonl`: claimed for one evaluation, added to as games end, and put in order at the end."""

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from haggler.configs.errors import InputError
from haggler.configs.saving import replacing, save_text
from haggler.envs.engine.game import Record
from haggler.envs.engine.records import parse_record, read_records
from haggler.eval.identity import same_game, same_player

RECORDS_NAME, PLAN_NAME = "episodes.jsonl", "evaluation.json"
PLAN_FORMAT = 2  # format 1 has the same keys, but its hash of the games can no longer be worked out
RecordKey = tuple[str, str, int]  # player, market, seed
Planned = Mapping[RecordKey, Callable[[], Record]]  # makes each game's record as if nobody had moved


def record_key(record: Record) -> RecordKey:
    return record.player, record.market.name, record.seed


class RecordFile:
    """A file of records that an evaluation can add to and resume from."""

    def __init__(
        self,
        folder: Path,
        identity: dict[str, Any],
        context: dict[str, Any],
        overwrite: bool,
        names: tuple[str, str] = (RECORDS_NAME, PLAN_NAME),
        key_of: Callable[[Any], RecordKey] = record_key,
        planned: Callable[[], Planned] = dict,
    ) -> None:
        """Keeps what an earlier call played with the same games and players. `context` is saved for the report."""
        self.path, plan = folder / names[0], folder / names[1]
        self.path.touch()
        self._key_of = key_of
        self._places: dict[RecordKey, int] = {}  # where each game's latest line starts
        self._void: set[RecordKey] = set()
        self._size = self._lines = 0
        stored = read_plan(folder, plan.name)
        before = stored.get("identity", {})
        advice = "choose another --out, or add --overwrite to drop them"
        same_games = before.get("games") == identity["games"]
        if not same_games and stored.get("format") == 1:
            same_games = self._holds_only(planned(), may_drop=overwrite)
        # The first release stored no hash of a user's game.
        if same_games and before.get("code") in (None, identity.get("code")):
            self._follow_moves(before.get("players", {}), identity["players"])
            with self.path.open("rb") as file:
                for line in (line for line in file if line.endswith(b"\n")):
                    self._note(parse_record(line, f"{self.path}, line {self._lines + 1}"), line)
        elif self.path.stat().st_size and not overwrite:
            raise InputError(f"{folder} holds other games; {advice}")
        earlier = before.get("players", {})
        unchanged = {name for name, stamp in identity["players"].items() if same_player(earlier.get(name), stamp)}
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

    def _holds_only(self, planned: Planned, may_drop: bool) -> bool:
        """Whether the stored records are of the planned draws, whoever played them."""
        by_draw, players = {key[1:]: record for key, record in planned.items()}, {key[0] for key in planned}
        found = False
        for record in read_records(self.path, whole_lines=True):
            key = self._key_of(record)
            # A model that has moved has another name now, and is checked against another player's draw.
            if make := planned.get(key) or (record.player == key[0] and by_draw.get(key[1:])):
                if not same_game(record, make()):
                    return False
                found = True
            elif key[0] in players and not may_drop:
                return False
        return found

    def _follow_moves(self, before: dict[str, str], now: dict[str, str]) -> None:
        """Files the games of a model that has moved to another folder under its new name, in `before` too."""
        # A model on the Hub has the stamp 0, which says nothing of its content.
        arrived = [
            name
            for name, stamp in now.items()
            if name not in before and name.startswith(("hf:", "vllm:", "qnet:")) and not stamp.startswith("(0,")
        ]
        moves = {
            old: new
            for old in before.keys() - now.keys()
            for new in arrived
            if old.partition(":")[0] == new.partition(":")[0] and same_player(before[old], now[new])
        }
        if not moves:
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
    if not isinstance(plan, dict) or plan.get("format") not in (1, PLAN_FORMAT):
        raise InputError(f"{path}: not an evaluation plan of format 1 or {PLAN_FORMAT}")
    return plan
