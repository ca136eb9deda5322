"""Checks a claimed Perfect Bayesian Equilibrium of the supply contract by trying every move everywhere.

It takes nothing from the derivation but the strategies and beliefs. Profits come from the game's rules, and the worth
of each move from playing the strategies out. They depend on a history only through its turn and its last offer, so
those cover every history; and in a finite game, if no single change of move pays then no series of changes does.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from haggler.envs.duel.moves import Deal
from haggler.envs.games.supply.equilibrium import BUYER, SELLER, Amounts, Equilibrium
from haggler.envs.games.supply.game import Supply

TOLERANCE = 1e-6
KINDS = ("the low type", "the high type")


class Flaw(NamedTuple):
    what: str
    turn: int
    size: float  # the profit forgone, in that turn's money, or the error in a belief


def flaws(rules: Supply, pair: tuple[float, float], opener: int, claimed: Equilibrium) -> list[Flaw]:
    """Where a claimed equilibrium fails, if anywhere. `pair` is an entry of the rules' `patience`."""
    return [flaw for flaw in _Check(rules, pair, opener, claimed).findings() if flaw.size > TOLERANCE]


class _Check:
    """Tables are [type, seat, quantity, payment], or the last two alone."""

    def __init__(self, rules: Supply, pair: tuple[float, float], opener: int, claimed: Equilibrium) -> None:
        self.rules, self.opener, self.claimed = rules, opener, claimed
        quantities, payments = (np.array(term.values) for term in rules.terms)
        self.deals = quantities[:, None], payments[None, :]
        cells = [rules.facts(demand, pair) for demand in (rules.low_demand, rules.high_demand)]
        self.patience = np.array([side["patience"] for side in cells[0]])
        unpaid = [[[rules.surplus(s, cell[s], (q, 0)) for q in quantities] for s in (SELLER, BUYER)] for cell in cells]
        self.profits: Amounts = np.array(unpaid)[..., None] + np.array([payments, -payments])[:, None, :]

    def findings(self) -> Iterator[Flaw]:
        worth = np.zeros_like(self.profits)  # of making each offer; one in the last message goes unanswered
        for turn in reversed(range(self.rules.turns - 1)):
            answer = self._seller_answers if (self.opener + turn) % 2 == BUYER else self._buyer_answers
            worth, found = answer(turn, worth)
            yield from found
        if self.opener == SELLER:
            yield from self._seller_offers(0, self.rules.high_chance, worth)
        else:
            yield from self._buyer_offers(0, worth)
            yield from self._bayes(0, self.rules.high_chance, np.ones(2))

    def _seller_answers(self, turn: int, later: Amounts) -> tuple[Amounts, list[Flaw]]:
        beliefs, accepts = self.claimed.belief(turn, *self.deals), self.claimed.seller_accepts(turn, *self.deals)
        worth = self.profits.copy()
        found: list[Flaw] = []
        for belief in map(float, np.unique(beliefs)):
            found += self._seller_offers(turn + 1, belief, later)
            refusing = self._at(later, self.claimed.seller_offer(turn + 1, belief)) * self.patience
            gain = self.profits[0, SELLER] - np.array([1 - belief, belief]) @ refusing[:, SELLER]
            forgone = np.where(accepts, -gain, gain)[beliefs == belief].max()
            found.append(Flaw("the seller's answer", turn + 1, forgone))
            np.copyto(worth, refusing[..., None, None], where=~accepts & (beliefs == belief))
        return worth, found

    def _buyer_answers(self, turn: int, later: Amounts) -> tuple[Amounts, list[Flaw]]:
        worth, found = self.profits.copy(), list(self._buyer_offers(turn + 1, later))
        accepts = [self.claimed.buyer_accepts(turn, kind, *self.deals) for kind in (0, 1)]
        for kind, name in enumerate(KINDS):
            refusing = self._at(later, self.claimed.buyer_offer(turn + 1, kind))[kind] * self.patience
            gain = self.profits[kind, BUYER] - refusing[BUYER]
            found.append(Flaw(f"{name}'s answer", turn + 1, np.where(accepts[kind], -gain, gain).max()))
            np.copyto(worth[kind], refusing[:, None, None], where=~accepts[kind])
        # Bayes' rule binds after any offer of the seller's, even one that it should not have made.
        held = np.unique(self.claimed.belief(turn - 1, *self.deals)) if turn else [self.rules.high_chance]
        for low, high in ((True, True), (True, False), (False, True)):
            if ((accepts[0] != low) & (accepts[1] != high)).any():
                found += [flaw for belief in held for flaw in self._bayes(turn + 1, belief, np.array([low, high]))]
        return worth, found

    def _seller_offers(self, turn: int, belief: float, worth: Amounts) -> Iterator[Flaw]:
        expected = (1 - belief) * worth[0, SELLER] + belief * worth[1, SELLER]
        offer = self.claimed.seller_offer(turn, belief)
        yield from self._offer("the seller", turn, offer, expected, self.profits[0, SELLER])

    def _buyer_offers(self, turn: int, worth: Amounts) -> Iterator[Flaw]:
        for kind, name in enumerate(KINDS):
            offer = self.claimed.buyer_offer(turn, kind)
            yield from self._offer(name, turn, offer, worth[kind, BUYER], self.profits[kind, BUYER])

    def _offer(self, name: str, turn: int, offer: Deal | None, worth: Amounts, profits: Amounts) -> Iterator[Flaw]:
        """Quitting is worth 0."""
        yield Flaw(f"{name}'s offer", turn, worth.max(initial=0) - float(self._at(worth, offer)))
        yield Flaw(f"{name} offers a loss", turn, -float(self._at(profits, offer)))

    def _bayes(self, turn: int, before: float, offering: Amounts) -> Iterator[Flaw]:
        offers = [self.claimed.buyer_offer(turn, kind) for kind in (0, 1)]
        for offer in filter(None, offers):
            low, high = np.array([1 - before, before]) * offering * [offer == other for other in offers]
            if low + high > 0:
                yield Flaw("Bayes' rule", turn, abs(float(self.claimed.belief(turn, *offer)) - high / (low + high)))

    def _at(self, table: Amounts, deal: Deal | None) -> Amounts:
        """Nothing, for a side that quits."""
        if deal is None:
            return np.zeros(table.shape[:-2])
        quantity, payment = (term.values.index(value) for term, value in zip(self.rules.terms, deal, strict=True))
        return table[..., quantity, payment]
