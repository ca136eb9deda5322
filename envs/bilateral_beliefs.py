"""What a player believes of the other side in the bilateral game, read leniently from its private note."""

import re
from typing import NamedTuple

STANCES = ("conciliatory", "neutral", "aggressive")
BELIEF_NOTE = (
    "your estimate of the other side's limit, its urgency from 0 to 1 and the chance of each stance, as in "
    "limit=...; urgency=...; conciliatory=...; neutral=...; aggressive=..."
)
MAX_NOTE_CHARACTERS = 2000
_NUMBER = r"(-?(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+|(?=\.[0-9]))(?:\.[0-9]+)?) ?(%?)"
_LIMIT, _URGENCY = "limit|r_hat|reservation|cost|value|budget", "urgency|kappa"
_STANCE = "|".join(STANCES)
# Between a name and its number: a few words at most, and never the start of another part.
_GAP = rf"(?:(?!{_LIMIT}|{_URGENCY}|{_STANCE})[^0-9;,]){{0,24}}?"


class Belief(NamedTuple):
    """A part that the note leaves out is None."""

    limit: float | None
    urgency: float | None
    stances: tuple[float, ...] | None  # they add up to 1


def read_belief(note: str, price_range: int) -> Belief:
    """Takes the form asked for, TERMS-Bench's JSON or a plain sentence. A number out of range counts as the nearest."""
    text = " ".join(note[:MAX_NOTE_CHARACTERS].casefold().split())
    limit = _number_after(_LIMIT, text)
    chances = [_share_after(stance, text) for stance in STANCES]
    if chances == [None] * len(STANCES):  # a stance that is only named is held for certain
        named = [stance in text for stance in STANCES]
        chances = [float(is_named and sum(named) == 1) for is_named in named]
    total = sum(chance or 0 for chance in chances)
    return Belief(
        min(max(limit[0], 0), price_range) if limit else None,
        _share_after(_URGENCY, text),
        tuple((chance or 0) / total for chance in chances) if total else None,
    )


def _number_after(names: str, text: str) -> tuple[float, bool] | None:
    """The number, and whether it is a percentage."""
    found = re.search(rf"\b(?:{names}){_GAP}{_NUMBER}", text)
    return (float(found[1].replace(",", "")), bool(found[2])) if found else None


def _share_after(names: str, text: str) -> float | None:
    if not (found := _number_after(names, text)):
        return None
    number, is_percentage = found
    return min(max(number / 100 if is_percentage or number > 1 else number, 0), 1)
