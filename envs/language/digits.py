"""Numbers as people write them in other scripts, made readable to parsers that know only 0 to 9."""

import re
import unicodedata
from collections.abc import Iterable

DANDA = "\u0964"
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_IN_LAKHS = re.compile(r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}(?:\.[0-9]+)?")


def ascii_digits(text: str) -> str:
    """Digit by digit, with no check. For prose, where nothing binds."""
    return text if text.isascii() else re.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0])), text)


def plain_numbers(move: str, names: Iterable[str] = ()) -> str:
    """A move with its numbers in 0 to 9, without Indian grouping, and with a closing danda as a full stop.

    Raises ValueError on a number that mixes scripts. Anything else that is doubtful is left for the parser to refuse.
    `names` are a game's own, which keep any native digits that they have.
    """
    move = move.strip()
    if move.endswith(DANDA):
        move = move.removesuffix(DANDA).rstrip() + "."
    kept = sorted((name for name in names if ascii_digits(name) != name), key=len, reverse=True)
    if not kept:
        return _NUMBER.sub(_plain, move)
    parts = re.split(rf"(?<![\d.])({'|'.join(map(re.escape, kept))})(?!\d)", move)
    return "".join(part if place % 2 else _NUMBER.sub(_plain, part) for place, part in enumerate(parts))


def _plain(number: re.Match[str]) -> str:
    zeros = {ord(digit) - unicodedata.decimal(digit) for digit in number[0] if digit.isdecimal()}
    if len(zeros) > 1:
        raise ValueError(f"{number[0][:40]!r} mixes the digits of two scripts")
    plain = ascii_digits(number[0])
    return plain.replace(",", "") if _IN_LAKHS.fullmatch(plain) else plain
