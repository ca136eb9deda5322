"""PieArena's scaffold (arXiv 2602.05302): before each move a model updates its notes, and then plans from them.

It works on a chat, so it serves any model in any game. Its notes go into the model's own prompt and nowhere else.
"""

import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

from haggler.envs.engine.core import Failure
from haggler.envs.engine.dialect import after_thinking, quoted
from haggler.envs.engine.keys import split_voice

SUFFIXES = {"+tracker": 1, "+scaffold": 2}  # after a model's name, with the calls that each adds to a move
WINDOW = 2  # of its own turns, which the tracker reads again
NOTE_TOKENS = 200  # for a local model
MAX_NOTE_CHARACTERS = 3000
REMEMBERED_TURNS = 20_000
Messages = list[dict[str, str]]
Writer = Callable[[Sequence[Messages]], Sequence[str | Failure]]

TRACKER = """This is not your move, so ignore the form of a reply. Bring your private notes up to date.

Your notes so far: {state}

The latest exchanges:
{window}

Write five short lines, headed Offers, Patterns, Priorities, Opportunities and Insights. Carry over whatever still \
matters, your own limits included. Put "(guess)" after anything that you have not seen for yourself."""
PLANNER = """This is not your move, so ignore the form of a reply. Plan it, in private.

Your notes: {state}

Your last plan: {plan}

In ten lines at most, give this turn's goal, what you can trade or press on, your tactic, a draft of the move, and \
each risk with your answer to it."""


class Notes(NamedTuple):
    state: str = "none yet"
    plan: str = "none yet"


class Scaffold:
    def __init__(self, plans: bool) -> None:
        self.plans = plans
        self._notes: dict[int, Notes] = {}  # by the game and the chat that they were written for
        self._lock = threading.Lock()  # an API model plays each game in a thread

    @classmethod
    def named(cls, player: str) -> "Scaffold | None":
        return cls(plans=calls > 1) if (calls := extra_calls(player)) else None

    def prefaced(self, chats: Sequence[Messages], write: Writer, game: int | None = None) -> list[Messages | Failure]:
        """Each chat with fresh notes ahead of its last message, or the failure that kept them from being written."""
        earlier = [self._notes.get(_key(game, chat[:-2])) for chat in chats]
        # With no earlier notes, as after a restart, the tracker reads the whole game.
        windows = [chat[1:][-2 * WINDOW - 1 if notes else 0 :] for chat, notes in zip(chats, earlier, strict=True)]
        notes: dict[int, Notes] = {index: found or Notes() for index, found in enumerate(earlier)}
        results: dict[int, Messages | Failure] = {}
        for part, task in (("state", TRACKER), ("plan", PLANNER))[: 1 + self.plans]:
            prompts = [
                [chats[i][0], {"role": "user", "content": task.format(window=_transcript(windows[i]), **own._asdict())}]
                for i, own in notes.items()
            ]
            for index, text in zip(list(notes), write(prompts) if prompts else (), strict=True):
                if isinstance(text, Failure):
                    results[index] = text
                    del notes[index]
                else:
                    notes[index] = notes[index]._replace(**{part: quoted(after_thinking(text)[:MAX_NOTE_CHARACTERS])})
        for index, own in notes.items():
            *history, latest = chats[index]
            preface = f"Your private notes: {own.state}\n" + (f"Your private plan: {own.plan}\n" if self.plans else "")
            results[index] = [*history, latest | {"content": f"{preface}\n{latest['content']}"}]
            self._remember(_key(game, chats[index]), own)
        return [results[index] for index in range(len(chats))]

    def _remember(self, key: int, notes: Notes) -> None:
        with self._lock:
            self._notes[key] = notes
            if len(self._notes) > REMEMBERED_TURNS:
                del self._notes[next(iter(self._notes))]


def extra_calls(player: str) -> int:
    """How many calls a player's scaffold adds to each move."""
    return next(
        (calls for suffix, calls in SUFFIXES.items() if split_voice(player)[0].removesuffix("+told").endswith(suffix)),
        0,
    )


def without_scaffold(player: str) -> str:
    """And without its voice."""
    player = split_voice(player)[0]
    return next((player.removesuffix(suffix) for suffix in SUFFIXES if player.endswith(suffix)), player)


def _key(game: int | None, chat: Messages) -> int:
    return hash((game, *(message["content"] for message in chat)))


def _transcript(messages: Messages) -> str:
    return "\n".join(f"{'You were told' if m['role'] == 'user' else 'You replied'}: {m['content']}" for m in messages)
