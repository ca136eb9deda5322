"""The dialects of any game in rounds: a reply is one of the game's moves, in its own notation."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from haggler.envs.engine.dialect import (
    FREE_TEXT,
    MAX_REPLY_CHARACTERS,
    Dialect,
    Form,
    after_thinking,
    in_tags,
    one_of,
    quoted,
    said,
)
from haggler.envs.engine.tagged import TaggedDialect, read_forgivingly
from haggler.envs.multiparty.record import Action, PartyView

if TYPE_CHECKING:
    from haggler.envs.multiparty.rules import Multiparty


class MoveNotation(Dialect):
    """Bare moves, with no thought and no talk."""

    def instructions(self, market: "Multiparty") -> str:
        return f"{market.setting()}\nReply with one move and nothing else: {_examples(market)}."

    def observation(self, view: PartyView) -> str:
        return _news(view, with_talk=False)

    def read(self, reply: str, view: PartyView) -> Any:
        return read_forgivingly(self._read, reply, view)

    def write(self, move: Action, view: PartyView) -> str:
        return move.reply if move.kind == "unreadable" else move.kind

    def grammar(self, market: "Multiparty") -> tuple[str, ...] | None:
        return tuple(market.moves())

    def _read(self, reply: str, view: PartyView) -> Any:
        try:
            return Action(_move_in(after_thinking(reply), view), reply=reply)
        except ValueError as advice:
            return view.market.unreadable(reply, str(advice))


class TalkingNotation(TaggedDialect):
    """Private thought, free talk, and the move as the action."""

    def instructions(self, market: "Multiparty") -> str:
        talk = "what the others read" if market.talk else "leave this empty"
        form = in_tags(thought="private reasoning", talk=talk, action="one move")
        return f"{market.setting()}\nReply in this form:\n{form}\nOnly the move counts: {_examples(market)}."

    def observation(self, view: PartyView) -> str:
        return _news(view, with_talk=True)

    def decode(self, contents: dict[str, str], view: PartyView) -> Action:
        return Action(_move_in(contents["action"], view))

    def encode(self, move: Action, view: PartyView) -> dict[str, str]:
        return {"talk": quoted(move.talk), "action": move.kind}

    def form(self, view: PartyView) -> Form:
        return _talking_form(view.market)


def _news(view: PartyView, with_talk: bool) -> str:
    seats, own = view.market.seats, [number for number, past in enumerate(view.rounds) if view.seat in past.moves]
    lines = [] if own else [f"You are {seats[view.seat]}. {view.market.brief(view.seat, view.facts)}"]
    for moves, announcement in view.rounds[max(own, default=0) :]:
        for seat, move in moves.items():
            if seat != view.seat:
                lines.append(f"{seats[seat]}: {move.kind}{said(move.talk) if with_talk else ''}")
        if announcement:
            lines.append(announcement)
    return "\n".join([*lines, view.market.question(view)])


def _move_in(text: str, view: PartyView) -> str:
    market, words = view.market, " ".join(text[:MAX_REPLY_CHARACTERS].split()).casefold()
    if move := market.move_named(view.seat, words) or market.move_named(view.seat, words.removesuffix(".")):
        return move
    raise ValueError(f'expected one move, such as "{market.moves()[0]}"')


def _examples(market: "Multiparty") -> str:
    return ", ".join(move if move == "..." else f'"{move}"' for move in market.examples())


@lru_cache(maxsize=16)
def _talking_form(market: "Multiparty") -> Form:
    return (in_tags(thought=FREE_TEXT, talk=FREE_TEXT, action=one_of(market.moves())),)
