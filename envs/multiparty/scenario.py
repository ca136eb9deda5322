"""The hidden draws behind one game of any number of seats."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from haggler.envs.catalog.products import Product
from haggler.envs.engine.keys import EITHER, Facts
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.multiparty.rules import Action, MultipartyRules, PartyView, Round


class PartyScenario(NamedTuple):
    """Each seat's facts and strategy, and the learner's seat."""

    market: MultipartyRules
    seed: int
    facts: tuple[Facts, ...]
    seat: int
    strategies: tuple[str, ...]  # by seat; the learner's is empty

    def view(self, seat: int, rounds: Sequence[Round]) -> PartyView:
        """What a seat knows after these rounds."""
        known = tuple(past._replace(moves=self._heard(seat, past)) for past in rounds)
        luck = derive_seed(self.seed, seat)
        view = PartyView(self.market, seat, dict(self.facts[seat]), known, luck, self.strategies[seat])
        return self.market.remembered(view)

    def hearers(self, seat: int, move: Action) -> tuple[int, ...]:
        """The other seats that learn of a move. A game is never asked about one that is not well formed."""
        market = self.market
        return (
            market.checked_seats(market.heard_by(seat, move.kind), "heard_by")
            if market.is_well_formed(move.kind)
            else ()
        )

    def _heard(self, seat: int, past: Round) -> dict[int, Action]:
        return {
            maker: move if maker == seat else Action(move.kind, move.talk if self.market.talk else "")
            for maker, move in past.moves.items()
            if maker == seat or seat in self.hearers(maker, move)
        }


def draw_parties(market: MultipartyRules, products: Sequence[Product], seed: int) -> PartyScenario:
    """The scenario of a seed, which gives the same facts whatever the role and the counterparts."""
    rng, seats = random.Random(seed), market.seats
    drawn = int(rng.random() * len(seats))
    learner = drawn if market.role == EITHER else seats.index(market.role)
    names, weights = zip(*market.counterpart, strict=True)
    strategies = rng.choices(names, weights, k=len(seats))
    strategies[learner] = ""
    return PartyScenario(market, seed, tuple(market.draw(rng, products)), learner, tuple(strategies))
