"""Dialects, which turn a seat's view into text and a model's reply into a move."""

import html
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

MAX_REPLY_CHARACTERS = 100_000
# Two problems of an unreadable move that are counted apart from a bad format.
CUT_OFF, REFUSED = "cut off at the token limit", "the model refused"
MAX_TALK_CHARACTERS = 1000  # of those heard, so that no seat can void a game by filling another's context

Form = tuple[str, ...]  # regular expressions, of which a well-formed reply matches one
FREE_TEXT = "[^<]*"  # the sampler finds these, and limits their tokens so that the reply can be finished
AMOUNT = r"\$(0|[1-9][0-9]{0,8}|[1-9][0-9]{0,2}(,[0-9]{3}){1,3})(\.[0-9]{2})?"


def in_tags(**contents: str) -> str:
    """A pattern for these tags in order, a line each, from a pattern for what each holds."""
    return "\n".join(f"<{tag}>{content}</{tag}>" for tag, content in contents.items())


def emptied(text: str, tags: Iterable[str]) -> str:
    """A reply, or a pattern for one, with nothing in these tags."""
    for tag in tags:
        text = re.sub(f"<{tag}>.*?</{tag}>", f"<{tag}></{tag}>", text, flags=re.DOTALL)
    return text


def either(*patterns: str) -> str:
    return f"({'|'.join(patterns)})"


def one_of(texts: Iterable[str]) -> str:
    return either(*map(re.escape, texts))


def as_text(words: str) -> str:
    """Keeps someone else's words on one line and free of tags, so that they cannot pass for the engine's."""
    return html.escape(" ".join(words.split()), quote=False)


def quoted(talk: str) -> str:
    """Square brackets go too: they mark actions, and some models' control tokens, such as [INST]."""
    return as_text(talk).replace("[", "(").replace("]", ")")


def said(talk: str, most: int = MAX_TALK_CHARACTERS) -> str:
    """A move's talk, to follow the move in a prompt."""
    return f" <said>{quoted(talk[:most])}</said>" if talk else ""


def after_thinking(reply: str) -> str:
    """A reply without the thinking that comes before it.

    A reasoning model thinks first, and may draft whole replies there. Some templates open the thought for it.
    """
    opened = reply.lstrip().startswith("<think>")
    closed = "</think>" in reply and not reply.lstrip().startswith("<thought>")
    return reply.partition("</think>")[2] if opened or closed else reply


class Dialect(ABC):
    """One way to put a game into words. Each game has its own types of view and move."""

    @abstractmethod
    def instructions(self, market: Any) -> str:
        """The system prompt: rules and the form of a reply, with no advice on strategy."""

    @abstractmethod
    def observation(self, view: Any) -> str:
        """What a seat is told before its next move: the scene at first, and then what has happened since."""

    @abstractmethod
    def read(self, reply: str, view: Any) -> Any:
        """The move that a reply makes. Never raises: a reply of any other form is an unreadable move."""

    @abstractmethod
    def write(self, move: Any, view: Any) -> str:
        """A reply that reads as this move, or as the nearest one that the dialect can say."""

    def tags(self, market: Any) -> tuple[str, ...]:
        """Those of a reply, in order. A bare move has none."""
        return ()

    def demonstrate(self, move: Any, view: Any) -> str:
        """The reply with which a teacher shows a move. It may say more than `write`."""
        return self.write(move, view)

    def read_cut_off(self, reply: str, view: Any) -> Any:
        """A reply that reached the token cap binds only if it closed its action: half of "A85" is a move too."""
        move = self.read(reply, view)
        return move if "</action>" in reply and not move.problem else view.market.unreadable(reply, CUT_OFF)

    def grammar(self, market: Any) -> tuple[str, ...] | None:
        """The well-formed replies to sample among, where they can be listed. Form only: many are illegal moves."""
        return None

    def form(self, view: Any) -> Form | None:
        """Patterns for the well-formed replies, where there is no `grammar`. These too leave illegal moves in."""
        return None

    def chat(self, view: Any) -> list[dict[str, str]]:
        """The messages that a model reads before its next move: the same text that it was given turn by turn."""
        messages = [{"role": "system", "content": self.instructions(view.market)}]
        for earlier, move in view.own_turns():
            messages.append({"role": "user", "content": self.observation(earlier)})
            messages.append({"role": "assistant", "content": move.reply or self.write(move, earlier)})
        return [*messages, {"role": "user", "content": self.observation(view)}]
