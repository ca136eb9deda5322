"""People's games of `campsite` and their talk, from the CaSiNo corpus (Chawla et al., NAACL 2021; CC BY 4.0)."""

import json
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from haggler.configs.errors import InputError, describe
from haggler.configs.files import read_text
from haggler.envs.catalog.products import Split, split_of
from haggler.envs.duel.moves import Message
from haggler.envs.duel.record import DuelRecord
from haggler.envs.duel.rules import Duel
from haggler.envs.engine.core import ROUNDING, Scenario
from haggler.envs.engine.game import Game
from haggler.envs.engine.keys import Facts
from haggler.envs.games.multi_issue.issues import OUTSIDE, OWN, Party

PEOPLE = "people"
MAX_FILE_BYTES = 64 * 2**20
LEVELS = ("High", "Medium", "Low")
GOODS = ["firewood", "food", "water"]
BUTTONS = ("Submit-Deal", "Accept-Deal", "Reject-Deal", "Walk-Away")
MAX_STRATEGIES = 30  # the corpus has 10
OPENING_MESSAGES = 2  # the first is often only a greeting, and later ones answer a partner who is not there
_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


class Utterance(NamedTuple):
    speaker: int  # 0 for whoever spoke first
    text: str
    strategies: frozenset[str] = frozenset()  # by the corpus's annotators, who labelled part of it


Talk = tuple[Utterance, ...]
Needs = tuple[str, ...]  # the goods, from the one that is needed most


class Opening(NamedTuple):
    """The first messages of one person in one dialogue."""

    speaker: str  # the same in every dialogue of that person
    needs: Needs
    words: str


class _Task(BaseModel):
    issue2youget: dict[str, int] = {}  # what the one who submits would get


class _Line(BaseModel):
    id: str
    text: str
    task_data: _Task = _Task()


class _Outcomes(BaseModel):
    points_scored: int


class _Person(BaseModel):
    value2issue: dict[str, str]
    outcomes: _Outcomes
    demographics: dict[str, Any] = {}
    personality: dict[str, Any] = {}

    @property
    def needs(self) -> Needs:
        ranked = tuple(self.value2issue.get(level, "").lower() for level in LEVELS)
        if sorted(ranked) != GOODS:
            raise ValueError("value2issue: expected Food, Water and Firewood, once each")
        return ranked


class _Dialogue(BaseModel):
    dialogue_id: int
    chat_logs: list[_Line]
    participant_info: Annotated[dict[str, _Person], Field(min_length=2, max_length=2)]


class _Annotated(_Dialogue):
    annotations: list[tuple[str, str]] | None = None  # a text, and its labels with commas between them


_Read = TypeVar("_Read", bound=_Dialogue)


def read_casino(rules: Duel, sides: list[Party], source: Path) -> list[DuelRecord]:
    """One record for each dialogue in a file, or in a folder's casino*.json, from the side of its first participant."""
    if sorted(term.name for term in rules.terms) != GOODS or not all(side.shuffled_weights for side in sides):
        raise InputError(f"{source}: the only people's games are CaSiNo's, of campsite, and {rules.name} is not that")
    records: dict[int, DuelRecord] = {}  # by dialogue, as the whole corpus may lie beside its splits
    for path, dialogue in _dialogues(source, TypeAdapter(list[_Dialogue])):
        try:
            records[dialogue.dialogue_id] = _replay(rules, sides, dialogue)
        except ValueError as error:
            raise InputError(f"{path}, dialogue {dialogue.dialogue_id}: {error}") from None
    return list(records.values())


def read_talk(source: Path) -> list[Talk]:
    """What people typed, in the order of the dialogues' numbers. `source` is as for `read_casino`."""
    talks: dict[int, Talk] = {}
    for path, dialogue in _dialogues(source, TypeAdapter(list[_Annotated])):
        lines = [line for line in dialogue.chat_logs if line.text.strip() and line.text not in BUTTONS]
        if strangers := {line.id for line in lines} - set(dialogue.participant_info):
            raise InputError(f"{path}, dialogue {dialogue.dialogue_id}: {min(strangers)!r} is not in participant_info")
        # By text and not by place, as the annotations skip a message now and then.
        labels = {
            as_typed(text): frozenset(map(str.strip, names.split(","))) - {""}
            for text, names in dialogue.annotations or []
        }
        talks[dialogue.dialogue_id] = tuple(
            Utterance(int(line.id != lines[0].id), line.text, labels.get(as_typed(line.text), frozenset()))
            for line in lines
        )
    if (count := len({name for talk in talks.values() for said in talk for name in said.strategies})) > MAX_STRATEGIES:
        raise InputError(f"{source}: its annotations name {count} strategies, and the limit is {MAX_STRATEGIES}")
    return [talks[number] for number in sorted(talks)]


@lru_cache(maxsize=8)
def read_openings(source: Path) -> list[Opening]:
    """In the order of the dialogues' numbers. `source` is as for `read_casino`."""
    openings: dict[tuple[int, str], Opening] = {}
    for path, dialogue in _dialogues(source, TypeAdapter(list[_Dialogue])):
        for name, person in dialogue.participant_info.items():
            typed = [line.text for line in dialogue.chat_logs if line.id == name and line.text not in BUTTONS]
            # The corpus has no ids, and many people played several times. Their answers to its survey tell them apart.
            speaker = json.dumps([person.demographics, person.personality], sort_keys=True)
            try:
                opening = Opening(speaker, person.needs, " ".join(" ".join(typed[:OPENING_MESSAGES]).split()))
            except ValueError as error:
                raise InputError(f"{path}, dialogue {dialogue.dialogue_id}: {error}") from None
            if opening.words:
                openings[dialogue.dialogue_id, name] = opening
    return [openings[key] for key in sorted(openings)]


@lru_cache(maxsize=256)
def openings_in(source: Path, split: Split, needs: Needs | None = None) -> list[Opening]:
    """Those of one split's speakers, and with `needs` only where they had those needs."""
    found = [o for o in read_openings(source) if split_of(o.speaker) == split and needs in (None, o.needs)]
    if not found:
        who = f" who needs {' > '.join(needs)}" if needs else ""
        raise InputError(f"{source}: no speaker{who} falls in the {split} split; give more of the corpus")
    return found


def as_typed(text: str) -> str:
    """Models write curly quotes where people type plain ones, and a word must count the same in both."""
    return unicodedata.normalize("NFKC", text).translate(_PLAIN_QUOTES)


def _dialogues(source: Path, layout: TypeAdapter[list[_Read]]) -> Iterator[tuple[Path, _Read]]:
    found = 0
    for path in sorted(source.glob("casino*.json")) if source.is_dir() else [source]:
        try:
            dialogues = layout.validate_json(read_text(path, MAX_FILE_BYTES))
        except ValidationError as error:
            raise InputError(f"{path}: not a CaSiNo file: {describe(error)}") from None
        found += len(dialogues)
        yield from ((path, dialogue) for dialogue in dialogues)
    if not found:
        raise InputError(f"{source}: no dialogues; expected CaSiNo's casino.json, or its splits")


def _replay(rules: Duel, sides: list[Party], dialogue: _Dialogue) -> DuelRecord:
    names = sorted(dialogue.participant_info)
    people = [dialogue.participant_info[name] for name in names]
    facts = _facts(rules, sides[0], people[0]), _facts(rules, sides[1], people[1])
    opener, messages = _moves(rules, names, dialogue.chat_logs)
    game = Game(Scenario(rules, dialogue.dialogue_id, facts, 0, ("", PEOPLE), opener))
    for message in messages:
        if game.ending:
            raise ValueError(f"it goes on after our rules end it ({game.ending})")
        game.apply(game.to_move()[0], message)
    if game.ending not in ("deal", "quit"):
        raise ValueError("it ends in neither an accepted deal nor a walk-away")
    record: DuelRecord = game.record(PEOPLE)
    for seat, person in enumerate(people):
        ours, recorded = record.surplus(seat) + float(facts[seat][OUTSIDE]), person.outcomes.points_scored
        if abs(ours - recorded) > ROUNDING:
            raise ValueError(f"{names[seat]} scored {recorded} points, but the rules of {rules.name} give {ours:g}")
    return record


def _facts(rules: Duel, party: Party, person: _Person) -> Facts:
    weights = dict(zip(person.needs, sorted(party.shuffled_weights, reverse=True), strict=True))
    return {**{OWN + term.name: weights[term.name] for term in rules.terms}, OUTSIDE: party.outside_option[0]}


def _moves(rules: Duel, names: list[str], lines: list[_Line]) -> tuple[int, list[Message]]:
    """The opener, and the binding moves. Sides must take turns, so of one person's moves in a row the last stands."""
    moves: list[tuple[int, Message]] = []
    for line in lines:
        if line.text not in ("Submit-Deal", "Accept-Deal", "Walk-Away"):
            continue
        if line.id not in names:
            raise ValueError(f"{line.id!r} is not in participant_info")
        seat, message = names.index(line.id), Message("accept" if line.text == "Accept-Deal" else "quit")
        if line.text == "Submit-Deal":
            gets = {name.lower(): count for name, count in line.task_data.issue2youget.items()}
            if sorted(gets) != GOODS:
                raise ValueError("issue2youget: expected Food, Water and Firewood, once each")
            message = Message("offer", rules.seen_by(seat, tuple(gets[term.name] for term in rules.terms)))
        if moves and moves[-1][0] == seat:
            moves.pop()
        moves.append((seat, message))
    return moves[0][0] if moves else 0, [message for _, message in moves]
