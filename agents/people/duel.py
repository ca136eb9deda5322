"""A person at the terminal, on one side of a duel."""

import re
from collections.abc import Callable, Sequence

from haggler.envs.duel.dialects import read_deal, show_deal
from haggler.envs.duel.moves import DuelView, Message, Term
from haggler.envs.duel.rules import Duel
from haggler.envs.language import plain_numbers


def how_to_move(market: Duel) -> str:
    terms = "\n".join(f"  {term.name}: {_choices(term)}" for term in market.terms)
    return f'Type "accept", "quit", or an offer: each term as name=value, or only the values in this order.\n{terms}'


def _choices(term: Term) -> str:
    step = f", in steps of {term.values.step}" if term.values.step > 1 else ""
    return " | ".join(term.labels) or f"{term.values[0]} to {term.values[-1]}{step}"


def read_message(line: str, view: DuelView) -> Message:
    """Raises ValueError, with advice, on anything that would break a rule, short of a loss."""
    market, line = view.market, re.sub(r"(?i)^offer\s+(?![=:\s])", "", line.strip())
    if (word := line.casefold().removesuffix(".")) in ("accept", "quit"):
        message = Message("accept" if word == "accept" else "quit")
    else:
        for values in (re.split("[;,]", line), line.split()):
            if len(values) == len(market.terms) and not re.search("[=:]", line):
                line = "; ".join(f"{term.name}={value}" for term, value in zip(market.terms, values, strict=True))
        message = Message("offer", read_deal(market, view.seat, plain_numbers(line, market.verbatim_names())))
    if (broken := view.market.violation(view, message)) == "nothing_to_accept":
        raise ValueError("There is no offer to accept yet.")
    if broken == "out_of_bounds":
        raise ValueError(f"That is out of bounds. {how_to_move(market)}")
    return message


class DuelPerson:
    """A person as one side of a duel.

    A slip of the keyboard is asked again, where a model's would be a violation. A loss is not a slip.
    """

    def __init__(self, say: Callable[[str], None], ask: Callable[[str], str]) -> None:
        self.say, self.ask = say, ask

    def act(self, views: Sequence[DuelView]) -> list[Message]:
        return [self._move(view) for view in views]

    def _move(self, view: DuelView) -> Message:
        market = view.market
        if (deal := view.standing) is not None:
            offer = f"The {market.roles[1 - view.seat]} offers {show_deal(market, view.seat, deal)}"
            said = f" It says: {talk!r}" if (talk := view.messages[-1].talk) else ""
            self.say(f"\n{offer}, worth {view.surplus(deal):+z,.10g} to you.{said}")
        if view.turns_left == 1:
            self.say("This is the last message, so an offer would go unanswered.")
        while True:
            try:
                return read_message(self.ask(f"Message {len(view.messages) + 1} of {market.turns}> "), view)
            except EOFError:
                return Message("quit")
            except ValueError as advice:
                self.say(str(advice))
