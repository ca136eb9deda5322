"""The hidden draws behind one duel: each side's facts, the learner's seat, and who opens."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from haggler.envs.catalog.products import Product
from haggler.envs.duel.rules import DuelRules, DuelView, Message
from haggler.envs.engine.keys import EITHER, Facts
from haggler.envs.engine.seeds import derive_seed


class DuelScenario(NamedTuple):
    """The draws behind one duel."""

    market: DuelRules
    seed: int
    facts: tuple[Facts, Facts]
    seat: int  # the learner's
    opener: int
    strategy: str  # the counterpart's, if it is scripted

    def view(self, messages: Sequence[Message]) -> DuelView:
        """What the side to move knows after these messages."""
        seat = self.seat_at(len(messages))
        known = tuple(
            message if self.seat_at(turn) == seat else message.public(self.market.talk)
            for turn, message in enumerate(messages)
        )
        strategy = "" if seat == self.seat else self.strategy
        return DuelView(self.market, seat, dict(self.facts[seat]), known, derive_seed(self.seed, seat), strategy)

    def seat_at(self, turn: int) -> int:
        return (self.opener + turn) % 2


def draw_duel(market: DuelRules, products: Sequence[Product], seed: int) -> DuelScenario:
    """The scenario of a seed, which gives the same facts whatever the role, the opener and the counterpart."""
    rng = random.Random(seed)
    seat, opener = (int(rng.random() * 2) for _ in range(2))
    names, weights = zip(*market.counterpart, strict=True)
    strategy = rng.choices(names, weights)[0]
    seat = seat if market.role == EITHER else market.roles.index(market.role)
    opener = opener if market.opener == EITHER else market.roles.index(market.opener)
    return DuelScenario(market, seed, market.draw(rng, products), seat, opener, strategy)
