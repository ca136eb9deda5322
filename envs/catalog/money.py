"""Money is whole cents. This is where it meets text."""

import re
from functools import lru_cache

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


_SIGNS = {"": "$", "USD": "$", "EUR": "€", "GBP": "£", "INR": "₹"}


def amount(cents: int, currency: str = "") -> str:
    """An amount as people read it: "€1,234.50" or "CHF 1,234.50". `currency` is an ISO code or a sign."""
    sign = _SIGNS.get(currency, currency)
    gap = " " if sign[-1].isalpha() else ""
    return f"{'-' if cents < 0 else ''}{sign}{gap}{abs(cents) // 100:,}.{abs(cents) % 100:02}"
