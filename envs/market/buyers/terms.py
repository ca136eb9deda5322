"""TERMS-Bench's six families of scripted counterpart (Zhang et al., arXiv 2605.13909), as buyers.

The formulas and constants are theirs, by way of re-implementations. Ours: urgency is Beta(2, 2), the sentences, and in
the market, that the price range is the list price and the rounds are `turns_per_buyer`. The bilateral game seats the
same families on either side.
"""

import math
import random
from itertools import pairwise
from statistics import NormalDist, fmean
from typing import Literal, NamedTuple

from haggler.envs.market.moves import BuyerView, Move

CONCILIATORY, NEUTRAL, AGGRESSIVE = range(3)
ByStance = tuple[float, float, float]
SENTIMENTS = ("I do like it.", "", "I am not impressed.")
SELLERS_SENTIMENTS = ("I would like to sell to you.", *SENTIMENTS[1:])
POSTURES = ("I can be flexible.", "This is where I stand.", "Take it soon, or I will go.")
_POSTURE_LOGITS = ((1, 0, -1), (0, 0.5, 0), (-1, 0, 1))


class Pattern(NamedTuple):
    """How the seller has been conceding, over its last three changes of price, as shares of the price range."""

    speed: float = 0.0
    magnitude: float = 0.0
    rigid: bool = False

    @classmethod
    def of(cls, offers: list[float]) -> "Pattern":
        changes = [earlier - later for earlier, later in pairwise(offers)][-3:]
        return cls(fmean(changes), fmean(max(0, c) for c in changes), changes[-1] < 0.10) if changes else cls()


class Traits(NamedTuple):
    stance: int
    urgency: float


class Position(NamedTuple):
    """Where a buyer stands, in whole units of money. A seller is a buyer in a mirror."""

    scale: int  # the price range
    limit: int
    offers: list[int]  # the other side's, so far
    last_bid: int | None
    rounds: int
    mirrored: bool = False  # only the words differ


class Response(NamedTuple):
    kind: Literal["offer", "accept", "quit"]
    price: int = 0
    talk: str = ""


class Family(NamedTuple):
    on_speed: ByStance  # rho
    on_rigidity: ByStance  # xi
    on_magnitude: ByStance  # lambda 2
    noise: float  # sigma
    fixed_cues: tuple[int, int] | None = None  # a sentiment and a posture, where cues give nothing away
    sentiment_noise: float = 0.75
    posture_temperature: float = 1.0
    stances: ByStance = (1, 1, 1)

    def move(self, view: BuyerView) -> Move:
        offers = [offer.price or 0 for offer in view.heard]
        last_bid = (view.said[-1].price or 0) if offers else None
        market = view.market
        position = Position(
            view.list_price, view.budget, offers, last_bid, market.turns_per_buyer, market.role != "seller"
        )
        kind, price, talk = self.answer(position, self.traits(view.chance("traits")), view.chance(len(offers)))
        return Move(kind, price=price, talk=talk) if kind == "offer" else Move(kind)

    def traits(self, rng: random.Random) -> Traits:
        return Traits(rng.choices(range(3), self.stances)[0], draw_urgency(rng))

    def answer(self, position: Position, traits: Traits, rng: random.Random) -> Response:
        stance, urgency = traits
        lean, scale = stance - NEUTRAL, position.scale
        limit, offers = position.limit / scale, [offer / scale for offer in position.offers]
        turn, turns, pattern = len(offers), position.rounds, Pattern.of(offers)
        if offers:
            margin = limit - offers[-1]
            if rng.random() < self.accept_chance(margin, urgency, turn / turns, stance, pattern):
                return Response("accept")
            if rng.random() < walk_chance(margin, turn, turns):
                return Response("quit")
        if position.last_bid is None:
            boldness = (0.2 + 0.6 * rng.random()) * _clip(1 - 0.30 * urgency + 0.15 * lean, 0.5, 1.5)
            bid, conceded = _clip(limit * (1 - boldness) + _normal(rng, 0.02), 0, limit), 0.0
        else:
            last = position.last_bid / scale
            share = _clip(0.12 + 0.28 * urgency - self.on_magnitude[stance] * pattern.magnitude - 0.10 * lean, 0, 1)
            bid = _clip(last + share * (limit - last) + _normal(rng, self.noise), last, limit)
            conceded = (bid - last) / (limit - last) if limit > last else 0.0
        sentiment, posture = self.fixed_cues or self._cues(rng, stance, conceded, turn / turns)
        feeling = (SELLERS_SENTIMENTS if position.mirrored else SENTIMENTS)[sentiment]
        return Response("offer", round(bid * scale), f"{feeling} {POSTURES[posture]}".strip())

    def accept_chance(self, margin: float, urgency: float, progress: float, stance: int, pattern: Pattern) -> float:
        """`margin` is what the offer leaves the buyer, as a share of the price range."""
        if margin < 0:
            return 0.0
        reaction = self.on_speed[stance] * pattern.speed + self.on_rigidity[stance] * pattern.rigid
        return _sigmoid(6 * margin + urgency - 2 * (1 - math.sqrt(progress)) + reaction)

    def _cues(self, rng: random.Random, stance: int, conceded: float, progress: float) -> tuple[int, int]:
        mood = NEUTRAL - stance + _normal(rng, self.sentiment_noise)
        concede, hold, press = _POSTURE_LOGITS[stance]
        logits = (concede + 2 * (conceded - 0.10), hold, press + 2 * (math.sqrt(progress) - 0.80) - conceded)
        posture = rng.choices(range(3), [math.exp(logit / self.posture_temperature) for logit in logits])[0]
        return (0 if mood > 0.5 else 2 if mood < -0.5 else 1), posture


def draw_urgency(rng: random.Random, a: int = 2, b: int = 2) -> float:
    """Beta(a, b), as the a-th smallest of a + b - 1 uniform draws."""
    return sorted(rng.random() for _ in range(a + b - 1))[a - 1]


def walk_chance(margin: float, turn: int, turns: int) -> float:
    first = math.ceil(turns / 2)
    if turn < first or margin >= 0:
        return 0.0
    return _sigmoid(-4.5 - 30 * margin + 1.5 * (turn - first) / max(1, turns - first))


def _sigmoid(x: float) -> float:
    return (1 + math.tanh(x / 2)) / 2


def _clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def _normal(rng: random.Random, deviation: float) -> float:
    """From random() alone, whose numbers stay the same in every version of Python."""
    return NormalDist(0, deviation).inv_cdf(rng.random() or 0.5)


CANDID = Family((0, -0.25, -0.75), (0.40, 0, -0.50), (0.30, 0.50, 1.00), 0.01)
TACITURN = CANDID._replace(fixed_cues=(1, 1))
EXPRESSIVE = Family((0, -0.75, -1.50), (0.40, 0, -0.75), (0.45, 0.90, 1.80), 0.03)
STRATEGIC = EXPRESSIVE._replace(fixed_cues=(1, 1))
STOCHASTIC = Family(
    (0, -0.50, -1.10), (0.35, 0, -0.60), (0.35, 0.70, 1.40), 0.08, sentiment_noise=2.0, posture_temperature=2.5
)
ADVERSARIAL = Family(
    (-0.25, -1.25, -2.25), (0, -0.50, -1.20), (0.60, 1.40, 2.60), 0.01, fixed_cues=(2, 2), stances=(0.05, 0.15, 0.80)
)
