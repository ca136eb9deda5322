"""A guard's rules, as its YAML file states them. Every limit is held as an exact fraction."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, StringConstraints, model_validator

from haggler.configs.errors import InputError
from haggler.envs.catalog.money import Typed, amount_in, same_currency, whole_cents
from haggler.envs.catalog.products import Product
from haggler.envs.engine.keys import Real
from haggler.envs.games.multi_issue.issues import ByName, Option

_PERCENT = re.compile(r"([0-9]{1,4}(?:[.,][0-9]{1,2}|\.[0-9]{3,9})?) ?(?:%|percent)", re.IGNORECASE)
_SHARE = re.compile(r"0|0?[.,][0-9]{1,12}")
_DURATION = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,2})?) ?([a-z]+)")
_UNITS = {1: "s sec secs second seconds", 60: "m min mins minute minutes", 3600: "h hr hrs hour hours"}
_UNITS |= {86400: "d day days", 604800: "w week weeks"}
_SECONDS_IN = {name: seconds for seconds, names in _UNITS.items() for name in names.split()}
MAX_EXPIRY_SECONDS = 10 * 366 * 86400


@dataclass(frozen=True)
class Limit:
    """An amount in cents, or a share of a price that depends on the rule."""

    written: str
    value: Fraction
    is_share: bool
    currency: str = ""

    def of(self, price: int) -> Fraction:
        return Fraction(self.value.numerator * price, self.value.denominator) if self.is_share else self.value


def _text(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("expected a single value, such as 15% or $500")
    return " ".join(str(value).split())


def _amount(value: object) -> Limit:
    text = _text(value)
    if isinstance(value, float):  # YAML has dropped the zeros that would tell 1.50 from 1.500
        raise ValueError("could be read two ways; give a whole number or add the currency, as in 1500 or $1500.50")
    if not isinstance(typed := amount_in(text), Typed):
        raise ValueError("expected an amount of money, such as $500 or 500 EUR")
    # As in a catalogue, 1,500 is a thousand and a half unless it is in euros, and 1.500 is never clear.
    if len(typed.marks) > 1 and ("." in typed.number or same_currency(typed.currency, "EUR")):
        raise ValueError("could be thousands or decimals; write it as 1500 or as 1.50")
    cents, rounded = whole_cents(100 * typed.read(typed.marks[:1]), round)
    if rounded:
        raise ValueError("has a fraction of a cent")
    return Limit(text, Fraction(cents), False, typed.currency)


def _share_or_amount(value: object) -> Limit:
    text = _text(value)
    if match := _PERCENT.fullmatch(text):
        return Limit(text, Fraction(match[1].replace(",", ".")) / 100, True)
    if _SHARE.fullmatch(text):
        return Limit(text, Fraction(text.replace(",", ".")), True)
    if not (typed := amount_in(text)):
        raise ValueError("expected a percentage or an amount of money, such as 15% or $500")
    if not typed.currency:
        raise ValueError(f"could be a percentage or an amount; write {text}% or add the currency, as in ${text}")
    return _amount(text)


def _part(value: object) -> Limit:
    limit = _share_or_amount(value)
    if limit.is_share and limit.value > 1:
        raise ValueError("is more than 100%")
    return limit


def _share(value: object) -> Limit:
    if not (limit := _part(value)).is_share:
        raise ValueError("expected a share of the margin, such as 50%; for an amount, give the product a floor")
    return limit


def seconds(value: object) -> Fraction:
    match = _DURATION.fullmatch(str(value).strip().lower())
    if not match or match[2] not in _SECONDS_IN:
        raise ValueError("expected a time with its unit, such as 90s, 30 min, 48h or 7 days")
    length = Fraction(match[1]) * _SECONDS_IN[match[2]]
    if not 0 < length <= MAX_EXPIRY_SECONDS:
        raise ValueError("must be above zero and at most ten years")
    return length


def _as_list(value: object) -> object:
    return [term for term in value.split(",") if term.strip()] if isinstance(value, str) else value or ()


Portion = Annotated[Limit, PlainValidator(_part)]
AllowedTerm = Annotated[str, StringConstraints(strip_whitespace=True, min_length=2, max_length=200)]


def _bare_list(value: object) -> object:
    return {"allowed": value} if isinstance(value, list) else value


class TermLimit(BaseModel):
    """The values that one term of a deal may take. A term with options goes by their order."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    min: Option | None = None
    max: Option | None = None
    allowed: Annotated[tuple[Option, ...], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _is_finished(self) -> Self:
        if not self.model_fields_set or any(getattr(self, key) is None for key in self.model_fields_set):
            raise ValueError("give min, max or allowed a value, or delete the line")
        return self


class GuardRules(BaseModel):
    """docs/reference/guard.md explains each key. One that is left out sets no limit."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    min_margin: Portion | None = None
    max_discount: Portion | None = None
    reserve: Annotated[Limit, PlainValidator(_share)] | None = None
    keen_bid: Portion | None = None
    min_saving: Portion | None = None
    max_price: Annotated[Limit, PlainValidator(_share_or_amount)] | None = None
    max_concession: Portion | None = None
    offer_expiry: Annotated[Fraction, PlainValidator(seconds)] | None = None
    approval_above: Annotated[Limit, PlainValidator(_amount)] | None = None
    approval_above_discount: Portion | None = None
    allowed_terms: Annotated[tuple[AllowedTerm, ...], BeforeValidator(_as_list), Field(max_length=200)] = ()
    talk: Annotated[Literal["written", "checked"], BeforeValidator(lambda value: _text(value).lower())] = "written"
    # For two-sided games.
    terms: ByName[Annotated[TermLimit, BeforeValidator(_bare_list)]] | None = None
    min_value: Annotated[Real, Field(allow_inf_nan=False)] | None = None

    def check_prices(self, place: str, market: str, role: str, products: Iterable[Product]) -> None:
        """Refuses rules that would not protect this market and catalogue as their author expects."""
        if self.terms or self.min_value is not None:
            raise InputError(f"{place}: terms and min_value are for a two-sided game, and {market} is a market")
        selling = self.min_margin or self.max_discount or self.reserve or self.keen_bid or self.approval_above_discount
        if role == "buyer" and selling and not self.min_saving:
            raise InputError(f"{place}: margins and discounts limit a seller, and this market buys; set min_saving")
        if role == "seller" and self.min_saving and not selling:
            raise InputError(f"{place}: min_saving limits a buyer, and this market sells; set min_margin")
        currencies = {product.currency for product in products} - {""}
        for key, limit in vars(self).items():
            for currency in currencies if isinstance(limit, Limit) and limit.currency else ():
                if not same_currency(currency, limit.currency):
                    raise InputError(f"{place}: {key} is {limit.written}, but the catalogue is in {currency}")
