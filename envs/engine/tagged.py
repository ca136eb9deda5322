"""Replies in tags, and reading a move that is plain to see from a reply that is not quite in the form asked for."""

import re
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from haggler.envs.engine.dialect import MAX_REPLY_CHARACTERS, Dialect, after_thinking, in_tags

Read = TypeVar("Read", bound=Any)  # a game's move

_NAMES = "think|thinking|thought|reasoning|seed:think"
_OPENS = rf"<(?:{_NAMES})>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|>analysis"
_CLOSES = rf"</(?:{_NAMES})>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>"
_THINKING = re.compile(rf"({_OPENS})|{_CLOSES}", re.IGNORECASE)
_FENCE = re.compile(r"```(?:[a-z]*\n)?")
# Never from within a number, where "1*200" would become another price.
_MARKDOWN = re.compile(r"(?<![\d*`])[*`]++|(?<=\d)[*`]++(?![.,]?\d)|\\(?=[$\[\]])")
_QUOTED = re.compile(r'["“\']([^"“”]*)["”\']\.?')
_ACTION = re.compile(r"\[(?:SELL|BUY|DEAL|OFFER|ACCEPT|QUIT)\\?\]", re.IGNORECASE)
_BINDING, _OPTIONAL = ("target", "action"), {"thought", "target", "talk"}  # to quit takes no target


class TaggedDialect(Dialect):
    """Private thought, free talk and one action, each in a tag. A game gives the prompts and the action's codec."""

    def tags(self, market: Any) -> tuple[str, ...]:
        return "thought", "talk", "action"

    @abstractmethod
    def decode(self, contents: dict[str, str], view: Any) -> Any:
        """The move that the tags hold, without its talk. Raises ValueError, with advice, if they hold none."""

    @abstractmethod
    def encode(self, move: Any, view: Any) -> dict[str, str]:
        """What each tag holds for a move. Those left out are empty."""

    def read(self, reply: str, view: Any) -> Any:
        return read_forgivingly(self._read, reply, view, self.tags(view.market))

    def write(self, move: Any, view: Any) -> str:
        return str(move.reply) if move.kind == "unreadable" else self.joined(self.encode(move, view), view)

    def joined(self, contents: dict[str, str], view: Any) -> str:
        return in_tags(**{tag: contents.get(tag, "") for tag in self.tags(view.market)})

    def _read(self, reply: str, view: Any) -> Any:
        market, tags = view.market, self.tags(view.market)
        if len(reply) > MAX_REPLY_CHARACTERS:
            return market.unreadable(reply, f"longer than {MAX_REPLY_CHARACTERS} characters")
        if not (found := tagged(reply, tags)):
            listed = ", ".join(f"<{tag}>" for tag in tags[:-1])
            return market.unreadable(reply, f"expected {listed} and <{tags[-1]}>, once each and nothing else")
        contents = dict(zip(tags, found, strict=True))
        try:
            return self.decode(contents, view)._replace(talk=contents["talk"], reply=reply)
        except ValueError as advice:
            return market.unreadable(reply, str(advice))


def read_forgivingly(read: Callable[[str, Any], Read], reply: str, view: Any, tags: Sequence[str] = ()) -> Read:
    """What `read` makes of the reply, or else of its tidied form. The move keeps the reply as it was written."""
    move = read(reply, view)
    if move.kind != "unreadable" or view.market.strict_replies or (text := tidied(reply, tags)) is None:
        return move
    again: Read = read(text, view)._replace(reply=reply)
    return move if again.kind == "unreadable" else again


def count_forgiven(moves: Iterable[Any], tags: Sequence[str]) -> int:
    return sum(
        bool(move.reply) and move.kind != "unreadable" and tidied(move.reply, tags) is not None for move in moves
    )


def tagged(reply: str, tags: Sequence[str]) -> list[str] | None:
    """What each tag holds, if the reply has them in order, once each, and nothing else."""
    parts = re.split(rf"(</?(?:{'|'.join(tags)})>)", after_thinking(reply))
    if parts[1::2] != [mark for tag in tags for mark in (f"<{tag}>", f"</{tag}>")] or "".join(parts[::4]).strip():
        return None
    return [part.strip() for part in parts[2::4]]


def tidied(reply: str, tags: Sequence[str]) -> str | None:
    """The reply in the form asked for. None if it is in that form already, or if its move is in doubt."""
    if len(reply) > MAX_REPLY_CHARACTERS or reply.isalnum():
        return None
    text = _without_thinking(reply)
    if not tags or "<action>" not in text.lower():
        bare = _unadorned(_FENCE.sub("", text))
        return None if bare == reply.strip() or tagged(reply, tags) else bare
    parts = re.split(rf"<(/?(?:{'|'.join(tags)}))>", text, flags=re.IGNORECASE | re.ASCII)
    names = [name.lower() for name in parts[1::4]]
    paired = [name.lower() for name in parts[3::4]] == [f"/{name}" for name in names]
    once_each = len(set(names)) == len(names) and set(tags) <= {*names, *_OPTIONAL}
    if not (paired and once_each) or _ACTION.search(" ".join(parts[::4])):
        return None
    written = {name: content.strip() for name, content in zip(names, parts[2::4], strict=True)}
    plain = written | {tag: _unadorned(written[tag]) for tag in _BINDING if tag in written}
    if plain == written and tagged(reply, tags):
        return None
    return "".join(f"<{tag}>{plain.get(tag, '')}</{tag}>" for tag in tags)


def _unadorned(move: str) -> str:
    """A move without markdown, or the quotation marks in which the instructions themselves show it."""
    move = _MARKDOWN.sub("", move).strip()
    quoted = _QUOTED.fullmatch(move)
    return quoted[1].strip() if quoted else move


def _without_thinking(reply: str) -> str:
    """Thinking may hold drafts and secrets, so in doubt more of the reply is dropped.

    An end with no start drops all before it, since some templates open the thinking for the model.
    """
    kept: list[str] = []
    depth = start = 0
    for mark in _THINKING.finditer(reply):
        if not depth and mark[1]:
            kept.append(reply[start : mark.start()])
        elif not depth:
            kept.clear()
        depth, start = depth + 1 if mark[1] else max(0, depth - 1), mark.end()
    return " ".join([*kept, "" if depth else reply[start:]])
