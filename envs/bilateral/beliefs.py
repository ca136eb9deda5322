"""What a player believes of the other side in the bilateral game, read leniently from its private note."""

import re
from typing import NamedTuple

STANCES = ("conciliatory", "neutral", "aggressive")
BELIEF_NOTE = (
    "your estimate of the other side's limit, its urgency from 0 to 1 and the chance of each stance, as in "
    "limit=...; urgency=...; conciliatory=...; neutral=...; aggressive=..."
)
MAX_NOTE_CHARACTERS = 2000
_NUMBER = r"(?<![0-9.])(-?(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]+|(?=\.[0-9]))(?:\.[0-9]+)?)( ?%)?"
_LIMIT, _URGENCY = "limit|r_hat|reservation|cost|value|budget", "urgency|kappa"
_STANCE = "|".join(STANCES)
# Between a name and its number: a few words at most, and never the start of another part.
_GAP = rf"(?:(?!{_LIMIT}|{_URGENCY}|{_STANCE})[^0-9;,]){{0,24}}?"


class Belief(NamedTuple):
    """What a player's note says of the other side. A part that the note leaves out is None."""

    limit: float | None
    urgency: float | None
    stances: tuple[float, ...] | None  # they add up to 1


def read_belief(note: str, price_range: int) -> Belief:
    """Takes the form asked for, TERMS-Bench's JSON or a plain sentence. A number out of range counts as the nearest."""
    text = " ".join(note[:MAX_NOTE_CHARACTERS].casefold().split())
    limit, urgency = (re.search(rf"\b(?:{names}){_GAP}{_NUMBER}", text) for names in (_LIMIT, _URGENCY))
    return Belief(
        min(max(_number(limit), 0), price_range) if limit else None,
        _share(urgency) if urgency else None,
        _stances(text),
    )


def _stances(text: str) -> tuple[float, ...] | None:
    named = re.findall(_STANCE, text)
    if not named:
        return None
    # "neutral: 75%", or "75% neutral": the last one tells which.
    number_follows = re.match(_GAP + _NUMBER, text.rpartition(named[-1])[2])
    found = [re.search(name + _GAP + _NUMBER if number_follows else f"{_NUMBER} {name}", text) for name in STANCES]
    chances = [_share(match) if match else 0.0 for match in found]
    if not any(found) and len(set(named)) == 1:  # a stance that is only named is held for certain
        chances = [float(name in named) for name in STANCES]
    return tuple(chance / sum(chances) for chance in chances) if any(chances) else None


def _number(match: re.Match[str]) -> float:
    return float(match[1].replace(",", ""))


def _share(match: re.Match[str]) -> float:
    number = _number(match)
    return min(max(number / 100 if match[2] or number > 1 else number, 0), 1)
