"""The rules that a side can break, and the ways in which a duel can end."""

from typing import Literal

from haggler.envs.duel.rules import DuelView, Message
from haggler.envs.engine.core import ROUNDING

Fault = Literal["unreadable", "out_of_bounds", "nothing_to_accept", "loss"]
DuelEnding = Literal["deal", "quit", "no_turns", "violation", "void"]


def fault(view: DuelView, message: Message) -> Fault | None:
    """The rule that a message would break, if any."""
    if message.kind in ("quit", "unreadable"):
        return None if message.kind == "quit" else "unreadable"
    deal, terms = view.standing if message.kind == "accept" else message.deal, view.market.terms
    if deal is None:
        return "nothing_to_accept" if message.kind == "accept" else "unreadable"
    if len(deal) != len(terms) or any(value not in term.values for value, term in zip(deal, terms, strict=True)):
        return "out_of_bounds"
    return "loss" if view.surplus(deal) < -ROUNDING else None
