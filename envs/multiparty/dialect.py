"""The dialect of any game in rounds: a reply is one of the game's moves, in its own notation."""

from typing import Any

from haggler.envs.engine.dialect import Dialect, after_thinking
from haggler.envs.multiparty.rules import Action, MultipartyRules, PartyView

MAX_LISTED_MOVES = 30


class MoveNotation(Dialect):
    """Bare moves, with no thought and no talk, whichever dialect a market file names."""

    def instructions(self, market: MultipartyRules) -> str:
        moves = [f'"{move}"' for move in market.moves()]
        listed = moves if len(moves) <= MAX_LISTED_MOVES else [*moves[:3], "...", moves[-1]]
        return f"{market.setting()}\nReply with one move and nothing else: {', '.join(listed)}."

    def observation(self, view: PartyView) -> str:
        seats, own = view.market.seats, [n for n, past in enumerate(view.rounds) if view.seat in past.moves]
        lines = [] if own else [f"You are {seats[view.seat]}. {view.market.brief(view.seat, view.facts)}"]
        for moves, announcement in view.rounds[max(own, default=0) :]:
            lines += [f"{seats[seat]}: {move.kind}" for seat, move in moves.items() if seat != view.seat]
            if announcement:
                lines.append(announcement)
        return "\n".join([*lines, f"Round {len(view.rounds) + 1}."])

    def read(self, reply: str, view: PartyView) -> Any:
        by_text = {move.casefold(): move for move in view.market.moves()}
        text = " ".join(after_thinking(reply).split()).casefold()
        if move := by_text.get(text) or by_text.get(text.removesuffix(".")):
            return Action(move, reply=reply)
        return view.market.unreadable(reply, f'expected one move, such as "{view.market.moves()[0]}"')

    def write(self, move: Action, view: PartyView) -> str:
        return move.reply if move.kind == "unreadable" else move.kind

    def grammar(self, market: MultipartyRules) -> tuple[str, ...]:
        return tuple(market.moves())
