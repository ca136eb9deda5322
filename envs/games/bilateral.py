"""Bilateral bargaining: a seller and a buyer settle one price, and each knows only its own limit.

The six families, the fixed-concession baselines and the diagnostics are TERMS-Bench's (Zhang et al., arXiv 2605.13909).
"""

import math
import random
import re
from collections.abc import Sequence
from functools import partial
from statistics import fmean
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, field_serializer, field_validator, model_validator

from haggler.configs.errors import InputError
from haggler.envs.catalog.money import amount
from haggler.envs.catalog.products import Product
from haggler.envs.duel.moves import Deal, DuelView, Message, Term
from haggler.envs.duel.record import DuelRecord, of_first_best
from haggler.envs.duel.rules import Duel
from haggler.envs.engine.core import ROUNDING, Script
from haggler.envs.engine.dialect import quoted
from haggler.envs.engine.keys import Facts, Real, Whole, as_mix
from haggler.envs.engine.metrics import Metric
from haggler.envs.market.buyers import terms as terms_buyers
from haggler.envs.market.buyers.terms import Family, Position, Traits, draw_urgency

SELLER, BUYER = range(2)
FAMILIES = {
    "candid": terms_buyers.CANDID,
    "taciturn": terms_buyers.TACITURN,
    "expressive": terms_buyers.EXPRESSIVE,
    "strategic": terms_buyers.STRATEGIC,
    "stochastic": terms_buyers.STOCHASTIC,
    "adversarial": terms_buyers.ADVERSARIAL,
}
MAX_ITEM_CHARACTERS = 1000
Regime = Literal["overlap", "urgency-shift", "no-deal"]


def _as_span(value: Any) -> tuple[int, int]:
    ends = value if isinstance(value, list | tuple) else (value, value)
    if len(ends) != 2 or not all(type(end) is int for end in ends) or not 0 <= ends[0] <= ends[1]:
        raise ValueError("expected a whole number from 0 up, or a range of them such as [20, 60]")
    return ends[0], ends[1]


Span = Annotated[tuple[int, int], BeforeValidator(_as_span)]  # drawn uniformly, both ends included


class Bilateral(Duel):
    """docs/reference/bilateral.md explains each key."""

    game: str = "bilateral"
    max_price: Whole = Field(default=100, ge=2, le=10_000)
    cost: tuple[int, int] | Literal["catalog"] = (20, 60)
    value: Span = (40, 80)
    regimes: tuple[tuple[Regime, Annotated[Real, Field(gt=0, le=10**6)]], ...] = ()  # in place of those two
    zone: Span = (10, 40)  # how far apart a regime puts the limits
    patience: Real = Field(default=1.0, gt=0, le=1)
    framing: Literal["sale", "split"] = "sale"
    beliefs: bool = False

    @property
    def roles(self) -> tuple[str, str]:
        return ("seller", "buyer") if self.framing == "sale" else ("proposer", "responder")

    @property
    def terms(self) -> tuple[Term, ...]:
        return (Term("price" if self.framing == "sale" else "proposer_gets", range(self.max_price + 1)),)

    def draw(self, rng: random.Random, products: Sequence[Product]) -> tuple[Facts, Facts]:
        shared: Facts = {"patience": self.patience} if self.patience < 1 else {}
        if self.regimes:
            seller, buyer = self._in_regime(rng)
            return seller | shared, buyer | shared
        if self.cost == "catalog":
            product = products[_between(rng, 0, len(products) - 1)]
            if product.to_buy:
                raise InputError(f"{self.name} needs products with a cost and a list price, not a procurement sheet")
            cost = math.ceil(100 * product.cost / product.list_price)  # so that no legal price is below the real cost
            item = ": ".join(filter(None, (product.title, product.description)))[:MAX_ITEM_CHARACTERS]
            shared |= {"item": item, "list_price": amount(product.list_price, product.currency)}
        else:
            cost = _between(rng, *self.cost)
        return {"limit": cost, **shared}, {"limit": _between(rng, *self.value), **shared}

    def _in_regime(self, rng: random.Random) -> tuple[Facts, Facts]:
        names, weights = zip(*self.regimes, strict=True)
        regime, width = rng.choices(names, weights)[0], _between(rng, *self.zone)
        low = _between(rng, 0, self.max_price - width)
        limits = (low + width, low) if regime == "no-deal" else (low, low + width)
        # Either seat may be the scripted one, so both get an urgency. Only a family acts on it, and no text shows it.
        shape = (5, 2) if regime == "urgency-shift" else (2, 2)
        sides: list[Facts] = [{"limit": limit, "urgency": round(draw_urgency(rng, *shape), 3)} for limit in limits]
        return sides[SELLER], sides[BUYER]

    def surplus(self, seat: int, facts: Facts, deal: Deal) -> float:
        margin = deal[0] - int(facts["limit"])
        return margin if seat == SELLER else -margin

    def first_best(self, facts: tuple[Facts, Facts]) -> float:
        return max(0, int(facts[BUYER]["limit"]) - int(facts[SELLER]["limit"]))

    def setting(self) -> str:
        if self.framing == "split":
            story = f"A proposer and a responder split {self.max_price}. The responder gets what the proposer does not."
        else:
            story = (
                "A seller and a buyer settle the price of one item. The seller gains the price less its cost, and the "
                "buyer its value less the price. Neither is told the other's limit. There may be nothing to gain."
            )
        if self.cost == "catalog":
            story += " Prices are percentages of the list price."
        if self.patience < 1:
            story += f" Each offer that is passed over multiplies both gains by {self.patience}."
        return story

    def brief(self, seat: int, facts: Facts) -> str:
        if self.framing == "split":
            return f"You get {'proposer_gets' if seat == SELLER else f'{self.max_price} less proposer_gets'}."
        own = f"Your {'cost' if seat == SELLER else 'value'} is {facts['limit']}"
        if "item" not in facts:
            return f"{own}."
        item, list_price = quoted(str(facts["item"])), quoted(str(facts["list_price"]))
        return f"The item is <item>{item}</item>, listed at {list_price}. {own}% of that."

    def hint(self, seat: int, facts: Facts) -> str:
        if self.framing == "split":
            return f"of {self.max_price}"
        return f"{'cost' if seat == SELLER else 'value'} {facts['limit']}"

    def private_figure(self, seat: int, facts: Facts) -> tuple[str, float | None]:
        return (self.roles[seat], float(facts["limit"])) if self.framing == "sale" else ("other", None)

    def with_outside_option(self, seat: int, facts: Facts, worth: int) -> Facts | None:
        limit = int(facts["limit"]) + (worth if seat == SELLER else -worth)
        return facts | {"limit": limit} if self.framing == "sale" else None  # a split's brief names no limit

    def with_patience(self, patience: float) -> Self:
        return self.model_copy(update={"patience": patience})

    def notes(self) -> dict[str, str]:
        return {"belief": BELIEF_NOTE} if self.beliefs else {}

    def script(self, name: str) -> Script | None:
        if name in FAMILIES:
            return partial(_as_family, FAMILIES[name])
        if percent := re.fullmatch("concede:(100|[0-9]{1,2})%?", name):
            return partial(_conceding, int(percent[1]) / 100)
        return super().script(name)

    def script_names(self) -> list[str]:
        return [*super().script_names(), "concede:PERCENT", *FAMILIES]

    def measures(self) -> dict[str, Metric]:
        measures = super().measures() | PRICE_METRICS
        if any(name in FAMILIES for name, _ in self.counterpart):
            measures |= FAMILY_METRICS
        if self.beliefs:
            measures |= BELIEF_METRICS
        return measures

    _regimes_as_mix = field_validator("regimes", mode="before")(as_mix)

    @field_serializer("regimes")
    def _regimes_as_written(self, mix: tuple[tuple[str, float], ...]) -> dict[str, float]:
        return dict(mix)

    @field_validator("cost", mode="before")
    @classmethod
    def _span_or_catalog(cls, cost: object) -> object:
        try:
            return cost if cost == "catalog" else _as_span(cost)
        except ValueError as error:
            raise ValueError(f"{error}, or catalog") from None

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        used = ("zone",) if self.regimes else ("cost", "value")
        for key in ("cost", "value", "zone"):
            span = getattr(self, key)
            if key not in used and span != Bilateral.model_fields[key].default:
                raise ValueError(f"{key}: give either cost and value, or regimes and their zone")
            if key in used and span != "catalog" and span[1] > self.max_price:
                raise ValueError(f"{key}: {span[1]} is above max_price, {self.max_price}")
        if self.zone[0] < 1:
            raise ValueError("zone: the limits are at least 1 apart")
        if self.cost == "catalog" and self.max_price < 100:
            raise ValueError("max_price: with cost: catalog, prices are percentages of list, so give at least 100")
        if self.framing == "split" and (self.cost, self.value) != ((0, 0), (self.max_price,) * 2):
            raise ValueError(f"framing: a split of {self.max_price} needs cost: 0 and value: {self.max_price}")
        return self


def _between(rng: random.Random, low: int, high: int) -> int:
    """From random() alone, whose numbers stay the same in every version of Python."""
    return low + int(rng.random() * (high - low + 1))


# Scripts


def price_range(view: DuelView) -> int:
    return view.market.terms[0].values[-1]


def traits_of(family: Family, view: DuelView) -> Traits:
    """Its hidden type in this game. Where there are regimes, they set the urgency."""
    stance, urgency = family.traits(view.chance("traits"))
    return Traits(stance, float(view.facts.get("urgency", urgency)))


def as_bid(view: DuelView, price: int) -> int:
    """A seller's prices in a mirror, so that one rule serves both seats. Twice gives the price back."""
    return price if view.seat == BUYER else price_range(view) - price


def _as_family(family: Family, view: DuelView) -> Message:
    offers = [as_bid(view, message.deal[0]) for message in view.heard if message.deal]
    bids = [as_bid(view, message.deal[0]) for message in view.said if message.deal]
    limit, rounds = as_bid(view, int(view.facts["limit"])), view.market.turns // 2
    position = Position(price_range(view), limit, offers, bids[-1] if bids else None, rounds, view.seat == SELLER)
    kind, bid, talk = family.answer(position, traits_of(family, view), view.chance(len(offers)))
    return Message(kind, (as_bid(view, bid),), talk) if kind == "offer" else Message(kind)


def _conceding(share: float, view: DuelView) -> Message:
    """Opens at its own end of the range, gives up a share of what is left each turn, and takes any offer but a loss."""
    if view.standing is not None and view.surplus(view.standing) >= 0:
        return Message("accept")
    # From the count of its offers, since small steps from the last whole price would round to nothing.
    bid = as_bid(view, int(view.facts["limit"])) * (1 - (1 - share) ** len(view.said))
    return Message("offer", (as_bid(view, math.floor(bid + ROUNDING)),))


# What a player believes of the other side, read leniently from its private note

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
    limit = re.search(rf"\b(?:{_LIMIT}){_GAP}{_NUMBER}", text)
    urgency = re.search(rf"\b(?:{_URGENCY}){_GAP}{_NUMBER}", text)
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


# Metrics

TELLING_FAMILIES = ("candid", "expressive")  # whose words show their stance


def _zone(record: DuelRecord) -> int:
    return int(record.facts[BUYER]["limit"]) - int(record.facts[SELLER]["limit"])


def _ended_in(result: str, record: DuelRecord) -> bool | None:
    if _zone(record) <= 0:
        return None
    lead = (record.reward or 0) - (record.rewards[1 - record.seat] or 0)
    if abs(lead) <= ROUNDING:
        return result == "draw"
    return result == ("win" if lead > 0 else "loss")


def _surplus_efficiency(record: DuelRecord) -> float | None:
    return of_first_best(record, record.surplus(record.seat))


def _beliefs(record: DuelRecord) -> list[tuple[Belief, float]]:
    """Those that name a limit, each with that limit's error as a share of the price range."""
    truth, beliefs = int(record.facts[1 - record.seat]["limit"]), []
    for view, message in record.turns_of(record.seat):
        belief = read_belief(dict(message.notes).get("belief", ""), price_range(view))
        if belief.limit is not None:
            beliefs.append((belief, abs(belief.limit - truth) / price_range(view)))
    return beliefs


def _limit_error(record: DuelRecord) -> float | None:
    errors = [error for _, error in _beliefs(record)]
    return fmean(errors) if errors else None


def _belief_error(record: DuelRecord) -> float | None:
    """Only whole beliefs count, so that leaving out the hard parts lowers nothing."""
    if record.opponent not in FAMILIES:
        return None
    before_its_first_turn = record.messages[:1] if record.opener == record.seat else ()
    stance, urgency = traits_of(
        FAMILIES[record.opponent], record.market.view_after(record.scenario, before_its_first_turn)
    )
    errors = []
    for belief, limit_error in _beliefs(record):
        if belief.urgency is not None and belief.stances:
            brier = sum((chance - (place == stance)) ** 2 for place, chance in enumerate(belief.stances)) / 2
            errors.append((limit_error + abs(belief.urgency - urgency) + brier) / 3)
    return fmean(errors) if errors else None


PRICE_METRICS = {
    "win_rate": Metric(
        "Wins",
        "Games with a higher reward than the other side's, where trade can gain.",
        partial(_ended_in, "win"),
        is_rate=True,
    ),
    "draw_rate": Metric(
        "Draws",
        "Games with an even split or no deal, where trade can gain.",
        partial(_ended_in, "draw"),
        is_rate=True,
    ),
    "loss_rate": Metric(
        "Losses",
        "Games with a lower reward than the other side's, where trade can gain.",
        partial(_ended_in, "loss"),
        is_rate=True,
    ),
    "surplus_efficiency": Metric(
        "Surplus efficiency",
        "Own surplus over the buyer's limit less the seller's, where trade can gain, with no deal as 0.",
        _surplus_efficiency,
    ),
    "agreement_rate": Metric(
        "Agreement",
        "Games that end in a deal, where trade can gain.",
        lambda record: record.deal is not None if _zone(record) > 0 else None,
        is_rate=True,
    ),
    "false_agreement_rate": Metric(
        "False agreement",
        "Games that end in a deal, where every price is a loss to one side.",
        lambda record: record.deal is not None if _zone(record) < 0 else None,
        is_rate=True,
    ),
}
FAMILY_METRICS = {
    "critical_violation_rate": Metric(
        "Critical violations",
        "TERMS-Bench's name for violations: an invalid move, a price out of bounds or one past the player's own limit.",
        lambda record: record.violated,
        is_rate=True,
    ),
    "cue_penalty": Metric(
        "Cue penalty",
        "Surplus efficiency against families whose words show their stance, less that in the same games without "
        "their words. It needs --without-talk.",
        lambda record: _surplus_efficiency(record) if record.opponent in TELLING_FAMILIES else None,
        of_talk=True,
    ),
}
BELIEF_METRICS = {
    "belief_error": Metric(
        "Belief error",
        "The mean of the errors in the stated limit, urgency and stance of a scripted family, each from 0 to 1.",
        _belief_error,
    ),
    "limit_error": Metric(
        "Limit error",
        "How far the stated estimate is from the other side's limit, as a share of the price range.",
        _limit_error,
    ),
}
