"""Amounts as people type them. A column's cells together settle whether its decimal mark is a point or a comma."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from haggler.envs.catalog.currencies import currency_named
from haggler.envs.catalog.rows import CellNumber, SheetCell

MARK_NAMES = {".": "point", ",": "comma"}
MAX_AMOUNT = 10**12
_MAX_CHARACTERS = 60
_FLOAT_NOISE = 0.001  # of a cent
# A short cut for most cells of most files, such as 12.5 or 1.234,50 €.
_USUAL = re.compile(
    r"(?P<before>[$€£])?(?P<number>(?:[0-9]+|[1-9][0-9]{0,2}(?P<group>[.,])[0-9]{3}(?!(?P=group)))"
    r"(?P<mark>[.,])[0-9]{1,2})(?(before)|(?:\s?(?P<after>[$€£]))?)"
)

# What stands before the number, the number, its exponent, and what follows. "12,-" is a whole amount.
_PARTS = re.compile(
    r"([^0-9]*?)((?:(?<!\w)[.,])?[0-9](?:[0-9.,' ]*[0-9])?)([eE][-+]?[0-9]{1,2})?([.,][-\u2013\u2014]*)?([^0-9]*)"
)


def _grammar(mark: str, other: str) -> re.Pattern[str]:
    # Groups of two are India's: 12,34,567.
    groups = rf"[1-9][0-9]{{0,2}}(?:[{other}' ][0-9]{{3}})+|[1-9][0-9]?(?:[{other}][0-9]{{2}})+[{other}][0-9]{{3}}"
    return re.compile(rf"(?:[0-9]*|{groups})(?:[{mark}][0-9]+)?")


_POINT, _COMMA = _grammar(".", ","), _grammar(",", ".")


class Typed(NamedTuple):
    """An amount whose decimal mark may still be open."""

    number: str
    marks: str  # those under which it can be read; none if it reads the same under both
    currency: str = ""

    def read(self, mark: str) -> float:
        """Raises ValueError unless the column's `mark`, which is empty if unknown, gives it one reading."""
        if not self.marks:
            return float(self.number)
        if not mark:
            raise ValueError(
                "which could be thousands or decimals; add --column decimal=point or --column decimal=comma"
            )
        if mark not in self.marks:
            raise ValueError(f"but other rows use a decimal {MARK_NAMES[mark]}; write it as 1234{mark}50")
        return float(self.number.replace("," if mark == "." else ".", "").replace(",", "."))


Amount = CellNumber | Typed


def amount_in(cell: SheetCell) -> Amount | None:
    if isinstance(cell, CellNumber):
        return cell if cell.value >= 0 else None
    if not isinstance(cell, str) or len(cell) > _MAX_CHARACTERS:
        return None
    if usual := _USUAL.fullmatch(cell):
        before, number, _, mark, after = usual.groups("")
        return Typed(number, mark, before + after)
    parts = _PARTS.fullmatch(cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("\u2019", "'"))
    if not parts:
        return None
    before, number, exponent, whole, after = parts.groups("")
    currency = currency_named(before + after) if before or after else ""
    # Accountants put losses in brackets.
    if currency is None or "(" in before:
        return None
    if number.isdigit():
        return Typed(number + exponent, "", currency)
    number += whole[0] + "0" if whole[1:] else ""
    marks = ("." if _POINT.fullmatch(number) else "") + ("," if _COMMA.fullmatch(number) else "")
    number = number.replace(" ", "").replace("'", "")
    if number.isdigit():
        return Typed(number + exponent, "", currency) if marks else None
    if exponent and len(marks) == 2:
        marks = "." if "." in number else ","
    return Typed(number + exponent, marks, currency) if marks else None


def decimal_mark(amounts: Iterable[Amount | None]) -> str:
    """The mark that most of the amounts call for, or nothing if none of them tells."""
    votes = Counter(amount.marks for amount in amounts if isinstance(amount, Typed))
    return "." if votes["."] > votes[","] else "," if votes[","] else ""


def whole_cents(cents: float, rounding: Callable[[float], int]) -> tuple[int, bool]:
    """Also whether a real fraction of a cent was lost, rather than the tail of 19.990000000001."""
    if cents >= MAX_AMOUNT * 100:
        raise ValueError(f"which is not below the limit of {MAX_AMOUNT:,}")
    nearest = round(cents)
    # A float's own error grows with it, but below the limit stays far from half a cent.
    if abs(cents - nearest) < _FLOAT_NOISE + cents * 1e-15:
        return nearest, False
    return rounding(cents), True


def half_up(cents: float) -> int:
    """Rounds to whole cents, with a half going up, as a spreadsheet shows it."""
    return int(cents + 0.5 + _FLOAT_NOISE)
