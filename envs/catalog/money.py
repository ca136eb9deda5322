"""Money is whole cents. This is where it meets text: as programs write it, and as people type it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

# Commas count only as thousands separators, in full groups of three: "9,500" is 9500, and "12,50" is refused.
_AMOUNT = re.compile(r"\$? ?([0-9]{1,12}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,3})(?:\.([0-9]{1,2}))?")


def parse_money(text: str) -> int:
    """Cents for an amount such as "$1,234.50". Anything that could be read two ways raises ValueError."""
    match = _AMOUNT.fullmatch(text.strip())
    if not match:
        raise ValueError(f"{text[:40]!r} is not an amount of money such as 1234.50")
    return int(match[1].replace(",", "")) * 100 + int((match[2] or "").ljust(2, "0"))


def decimal(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02}"


@lru_cache(maxsize=1024)  # a game's prompts name the same few amounts on every turn
def dollars(cents: int) -> str:
    return f"${cents // 100:,}.{cents % 100:02}"


_SHOWN_AS = {"": "$", "USD": "$", "EUR": "€", "GBP": "£", "INR": "₹"}


def amount(cents: int, currency: str = "") -> str:
    """An amount as people read it: "€1,234.50" or "CHF 1,234.50". `currency` is an ISO code or a sign."""
    sign = _SHOWN_AS.get(currency, currency)
    gap = " " if sign[-1].isalpha() else ""
    return f"{'-' if cents < 0 else ''}{sign}{gap}{abs(cents) // 100:,}.{abs(cents) % 100:02}"


# Not every ISO code, since some (ALL, TOP, CUP) are words in headers. A currency column may hold any.
_CODES = (
    "AED ARS AUD BDT BGN BHD BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP GHS HKD HUF IDR ILS INR ISK JOD JPY KES KRW "
    "KWD KZT LKR MAD MXN MYR NGN NOK NZD OMR PEN PHP PKR PLN QAR RON RSD RUB SAR SEK SGD THB TND TRY TWD UAH USD UYU "
    "VND ZAR"
)
_SIGNS = {
    **{"$": "USD CAD AUD NZD SGD HKD TWD MXN ARS BRL CLP COP UYU", "US$": "USD", "C$": "CAD", "CA$": "CAD"},
    **{"A$": "AUD", "AU$": "AUD", "NZ$": "NZD", "S$": "SGD", "HK$": "HKD", "NT$": "TWD", "MX$": "MXN", "R$": "BRL"},
    **{"€": "EUR", "Euro": "EUR", "£": "GBP EGP", "¥": "JPY CNY", "円": "JPY", "元": "CNY TWD", "RMB": "CNY"},
    **{"₹": "INR", "Rs": "INR PKR LKR", "Rp": "IDR", "RM": "MYR", "₩": "KRW", "฿": "THB", "₫": "VND", "₱": "PHP"},
    **{"kr": "SEK NOK DKK ISK", "Fr": "CHF", "SFr": "CHF", "zł": "PLN", "Kč": "CZK", "Ft": "HUF", "lei": "RON"},
    **{"₽": "RUB", "₴": "UAH", "₺": "TRY", "TL": "TRY", "₪": "ILS", "₦": "NGN", "R": "ZAR"},
}
_SPELLINGS = {name.lower(): name for name in [*_CODES.split(), *_SIGNS]}
_SPELLINGS |= {"us dollar": "USD", "us dollars": "USD", "euros": "EUR", "pound sterling": "GBP", "swiss franc": "CHF"}


@lru_cache(maxsize=1024)
def currency_named(text: str) -> str | None:
    """The code or sign that is the whole of `text`, which may also be both, as in "$ USD"."""
    text = text.lower().strip(" .()[]")
    if text in _SPELLINGS:
        return _SPELLINGS[text]
    code = _SPELLINGS.get(re.sub(r"[\W_]", "", text))
    sign = _SPELLINGS.get(re.sub(r"[\w\s()]", "", text))
    return code if code and sign and same_currency(code, sign) else None


def same_currency(one: str, other: str) -> bool:
    return one == other or not set(_SIGNS.get(one, one).split()).isdisjoint(_SIGNS.get(other, other).split())


def is_vague(currency: str) -> bool:
    return " " in _SIGNS.get(currency, "")


MARK_NAMES = {".": "point", ",": "comma"}
MAX_AMOUNT = 10**12
NOT_AN_AMOUNT = "not an amount of money such as 1234.50"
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


class CellNumber(NamedTuple):
    """A number that the file stores as a number, so that its decimal mark is not in doubt."""

    value: float
    currency: str = ""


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


def amount_in(cell: object) -> Amount | None:
    """The amount that is the whole of a text or a cell, before its decimal mark is settled."""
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


def read_amount(cell: object, mark: str = "") -> tuple[int, str]:
    """The cents and the currency of one amount as a person typed it, such as "1.234,50 €".

    Raises ValueError if it is none, or if it reads in two ways, as "1.234" does, and no decimal `mark` is given.
    """
    if (found := amount_in(cell)) is None:
        raise ValueError(NOT_AN_AMOUNT)
    if isinstance(found, CellNumber):
        return whole_cents(100 * found.value, half_up)[0], found.currency
    return whole_cents(100 * found.read(mark or decimal_mark([found])), half_up)[0], found.currency
