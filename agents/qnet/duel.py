"""A two-sided game as arrays. It has one channel, whose moves are each of the game's deals, accept, and quit."""

from collections.abc import Sequence

import numpy as np

from haggler.agents.qnet.encoding import Encoder, Positions, Sizes, ramps
from haggler.agents.qnet.text import numbers_in
from haggler.envs.catalog.products import Product
from haggler.envs.duel.rules import DuelRules, DuelView, Message, deals_of, patience
from haggler.envs.engine.core import ROUNDING
from haggler.rewards.surplus import NO_DEAL, VIOLATION, delay_factor

REMEMBERED = 3  # of each side's latest offers, besides its first


class DuelEncoder(Encoder):
    def __init__(self, market: DuelRules) -> None:
        self.deals = deals_of(market)
        table = np.array(self.deals, float)
        self._lowest, self._spread = table.min(0), np.ptp(table, axis=0).clip(min=1)
        terms = ramps((table - self._lowest) / self._spread, 0, 1, 4).reshape(len(table), -1)
        self._terms = np.pad(terms, ((0, 2), (0, 0)))
        trial = self.encode(market.longest_game(Product("trial", "Trial", 100, 50))[:1])  # type: ignore[arg-type]
        self.sizes = Sizes(trial.features.shape[-1], trial.basis.shape[-1], trial.basis.shape[-1], scaled=True)

    def move(self, view: DuelView, channel: int, column: int) -> Message:
        if column < len(self.deals):
            return Message("offer", self.deals[column])
        return Message("accept" if column == len(self.deals) else "quit")

    def encode(self, views: Sequence[DuelView]) -> Positions:
        own = np.array([view.market.own_surpluses(view.seat, view.facts) for view in views])
        unit = np.maximum(np.ptp(own, axis=1), np.abs(own).max(1)).clip(min=ROUNDING)[:, None]
        heard, said = (np.array([_worths(v, getattr(v, side)) for v in views]) / unit for side in ("heard", "said"))
        facts = np.array([[view.seat, view.turns_left, len(view.said), len(view.heard)] for view in views])
        seat, turns_left, own_offers, their_offers = facts.T
        standing = np.array([view.standing or self.deals[0] for view in views])
        features = [
            ramps(seat, 0, 1, 1),
            ramps(turns_left, 0, 20, 20),
            ramps(own_offers, 0, 4, 4),
            ramps(their_offers, 0, 4, 4),
            ramps(own.max(1) / unit[:, 0], 0, 1, 10),
            ramps(heard[:, -1], -0.6, 0.6, 24),
            ramps(heard[:, :-1], -0.6, 0.6, 6),
            ramps(np.diff(heard), 0, 0.12, 4),
            ramps(said, 0, 0.8, 8),
            ramps(said[:, -1] - heard[:, -1], 0, 0.6, 12),
            ramps((standing - self._lowest) / self._spread, 0, 1, 4),
            # Its facts as the compact dialect shows them. They may hold more, which no player is told.
            np.array([numbers_in(view.market.hint(view.seat, view.facts)) for view in views]),
        ]
        worth = np.concatenate([own / unit, heard[:, -1:], np.zeros((len(views), 1))], 1)
        certain = np.arange(worth.shape[1]) >= len(self.deals)
        basis = [
            np.ones((*worth.shape, 1), np.float32),
            np.broadcast_to(ramps(certain, 0, 1, 1), (*worth.shape, 1)),
            ramps(worth, 0, 1, 12) / 2,
            ramps(worth - heard[:, -1:], 0, 0.4, 6) / 2,
            ramps(said[:, -1:] - worth, -0.2, 0.2, 4) / 2,
            np.broadcast_to(self._terms / 2, (len(views), *self._terms.shape)),
        ]
        kept = np.array([[delay_factor(patience(view.facts), len(view.messages))] for view in views])
        gains = np.where(worth * unit < -ROUNDING, VIOLATION, worth.clip(min=0) * kept)
        gains[:, -1], gains[their_offers == 0, -2] = NO_DEAL, VIOLATION
        return Positions(
            np.concatenate([part.reshape(len(views), 1, -1) for part in features], -1),
            np.ones((len(views), 1), bool),
            np.concatenate(basis, -1),
            gains[:, None].astype(np.float32),
            np.broadcast_to(certain, gains[:, None].shape),
            turns_left[:, None] > 2,
        )


def _worths(view: DuelView, messages: Sequence[Message]) -> list[float]:
    """What the first and the latest of these offers would give the seat. The first stands in for any not yet made."""
    deals = [message.deal for message in messages if message.deal]
    if not deals:
        return [0.0] * (REMEMBERED + 1)
    return [view.surplus(deal) for deal in [deals[0], *([deals[0]] * REMEMBERED + deals)[-REMEMBERED:]]]
