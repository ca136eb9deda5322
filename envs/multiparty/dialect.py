"""The dialects of any game in rounds: a reply is one of the game's moves, in its own notation."""

from functools import lru_cache
from typing import Any

from haggler.envs.engine.dialect import MAX_REPLY_CHARACTERS, Dialect, after_thinking, quoted
from haggler.envs.engine.forgiving import read_forgivingly, tagged
from haggler.envs.engine.form import FREE_TEXT, Form, in_tags, one_of
from haggler.envs.multiparty.rules import Action, MultipartyRules, PartyView

MAX_TALK_CHARACTERS = 1000  # so that no seat can void a game by filling another's context


class MoveNotation(Dialect):
    """Bare moves, with no thought and no talk."""

    tags: tuple[str, ...] = ()

    def instructions(self, market: MultipartyRules) -> str:
        return f"{market.setting()}\nReply with one move and nothing else: {_examples(market)}."

    def observation(self, view: PartyView) -> str:
        seats, own = view.market.seats, [n for n, past in enumerate(view.rounds) if view.seat in past.moves]
        lines = [] if own else [f"You are {seats[view.seat]}. {view.market.brief(view.seat, view.facts)}"]
        for moves, announcement in view.rounds[max(own, default=0) :]:
            lines += [f"{seats[seat]}: {self._heard(move)}" for seat, move in moves.items() if seat != view.seat]
            if announcement:
                lines.append(announcement)
        return "\n".join([*lines, view.market.question(view)])

    def read(self, reply: str, view: PartyView) -> Any:
        return read_forgivingly(self._read, reply, view, self.tags)

    def write(self, move: Action, view: PartyView) -> str:
        return move.reply if move.kind == "unreadable" else move.kind

    def grammar(self, market: MultipartyRules) -> tuple[str, ...] | None:
        return tuple(market.moves())

    def _heard(self, move: Action) -> str:
        return move.kind

    def _read(self, reply: str, view: PartyView) -> Any:
        return _action(after_thinking(reply), "", reply, view)


class TalkingNotation(MoveNotation):
    """Private thought, free talk, and the move as the action."""

    tags = ("thought", "talk", "action")

    def instructions(self, market: MultipartyRules) -> str:
        talk = "what the others read" if market.talk else "leave this empty"
        form = in_tags(thought="private reasoning", talk=talk, action="one move")
        return f"{market.setting()}\nReply in this form:\n{form}\nOnly the move counts: {_examples(market)}."

    def write(self, move: Action, view: PartyView) -> str:
        if move.kind == "unreadable":
            return move.reply
        return in_tags(thought="", talk=quoted(move.talk), action=move.kind)

    def grammar(self, market: MultipartyRules) -> None:
        """Free talk has none."""

    def form(self, view: PartyView) -> Form:
        return _talking_form(view.market)

    def _heard(self, move: Action) -> str:
        return move.kind + said(move)

    def _read(self, reply: str, view: PartyView) -> Any:
        if len(reply) > MAX_REPLY_CHARACTERS or not (contents := tagged(reply, self.tags)):
            return view.market.unreadable(reply, "expected <thought>, <talk> and <action>, once each and nothing else")
        _, talk, action = contents
        return _action(action, talk, reply, view)


def said(move: Action) -> str:
    """A move's talk, to follow the move in a prompt."""
    return f" <said>{quoted(move.talk[:MAX_TALK_CHARACTERS])}</said>" if move.talk else ""


def _action(text: str, talk: str, reply: str, view: PartyView) -> Any:
    market, words = view.market, " ".join(text[:MAX_REPLY_CHARACTERS].split()).casefold()
    if move := market.move_named(view.seat, words) or market.move_named(view.seat, words.removesuffix(".")):
        return Action(move, talk, reply)
    return market.unreadable(reply, f'expected one move, such as "{market.moves()[0]}"')


def _examples(market: MultipartyRules) -> str:
    return ", ".join(move if move == "..." else f'"{move}"' for move in market.examples())


@lru_cache(maxsize=16)
def _talking_form(market: MultipartyRules) -> Form:
    return (in_tags(thought=FREE_TEXT, talk=FREE_TEXT, action=one_of(market.moves())),)
