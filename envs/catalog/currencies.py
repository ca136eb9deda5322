"""Currencies as catalogues write them: by ISO code, or by a sign that several may share."""

import re
from functools import lru_cache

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
