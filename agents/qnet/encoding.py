"""Games as arrays, for the value network. An `Encoder` reads nothing but views. The market's is in market.py."""

import re
import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from haggler.envs.catalog.products import Product
from haggler.envs.duel.moves import DuelView, Message, deals_of, patience
from haggler.envs.duel.rules import Duel
from haggler.envs.engine.core import ROUNDING, AnyView
from haggler.rewards.surplus import NO_DEAL, VIOLATION, delay_factor

Array = NDArray[Any]
REMEMBERED = 3  # how many of the latest offers or messages are read, besides the first
NUMBERS, NUMBER_RAMPS, WORD_SLOTS = 6, 12, 64  # of each text


class Positions(NamedTuple):
    """A batch of games, each with the seat to move. A channel is one counterpart that the seat may address."""

    features: Array  # [game, channel, feature]
    present: Array  # [game, channel]; False where a game has fewer channels than the widest
    basis: Array  # [game or 1, move, number]: describes each move, so that similar moves learn together
    gains: Array  # [game, channel, move]: the reward, or a multiple of it, if the move closes; negative if illegal
    certain: Array  # [game, channel, move]: the move closes whatever the counterpart thinks, as an acceptance does
    goes_on: Array  # [game, channel]: the seat could move again after a refusal


class Sizes(NamedTuple):
    features: int
    basis: int
    coarse: int  # how many of the basis's first numbers serve for the value after a refusal
    scaled: bool  # whether gains are only a multiple of the reward, because its stake is hidden


class Encoder(ABC):
    sizes: Sizes

    @abstractmethod
    def encode(self, views: Sequence[Any]) -> Positions:
        """With the moves that the network chooses among."""

    @abstractmethod
    def move(self, view: Any, channel: int, column: int) -> Any: ...

    def encode_replies(self, views: Sequence[Any]) -> Positions:
        """With a move for every reply in the compact dialect's grammar."""
        return self.encode(views)

    def by_reply(self, view: Any, values: Array) -> Array:
        """Values for one game of `encode_replies`, in the grammar's order."""
        return np.asarray(values[0])

    def never_played(self, view: Any) -> Array:
        """Which of the grammar's replies the network does not choose among."""
        return np.array(False)


def ramps(values: Array, low: float, high: float, count: int) -> Array:
    """Each value as `count` numbers that fill up in turn, so that a small network can bend sharply anywhere."""
    places = ((values - low) * (count / (high - low))).astype(np.float32)
    return np.asarray(np.clip(places[..., None] - np.arange(count, dtype=np.float32), 0, 1))


class DuelEncoder(Encoder):
    """A two-sided game has one channel, whose moves are each of the game's deals, accept, and quit."""

    def __init__(self, market: Duel) -> None:
        self.deals = deals_of(market)
        table = np.array(self.deals, float)
        self._lowest, self._spread = table.min(0), np.ptp(table, axis=0).clip(min=1)
        terms = ramps((table - self._lowest) / self._spread, 0, 1, 4).reshape(len(table), -1)
        self._terms = np.pad(terms, ((0, 2), (0, 0)))
        trial = self.encode(market.longest_game(Product("trial", "Trial", 100, 50))[:1])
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
        gains[:, -1] = NO_DEAL
        gains[their_offers == 0, -2] = VIOLATION  # there is nothing to accept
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


def numbers_in(text: str) -> Array:
    """The first numbers in a text, on a scale that is fine for small ones and reaches to a million."""
    found = [float(number) for number in re.findall(r"-?[0-9]{1,12}(?:\.[0-9]+)?", text)[:NUMBERS]]
    return ramps(np.cbrt(np.cbrt([*found, *[0] * (NUMBERS - len(found))])), 0.6, 2.2, NUMBER_RAMPS).ravel()


class TextEncoder(Encoder):
    """Reads any other game's compact dialect. It knows no rule, so even which moves are illegal is learned."""

    def __init__(self, grammar: Sequence[str]) -> None:
        self.grammar = grammar
        self._basis = np.eye(len(grammar), dtype=np.float32)[None]
        self.sizes = Sizes((REMEMBERED + 1) * len(_of_text("")), len(grammar), len(grammar), scaled=True)

    def move(self, view: AnyView, channel: int, column: int) -> Any:
        return view.market.dialect_for("compact").read(self.grammar[column], view)

    def encode(self, views: Sequence[AnyView]) -> Positions:
        features = np.array([[_of_view(view)] for view in views])
        everywhere = np.ones((len(views), 1), bool)
        gains = np.ones((len(views), 1, len(self.grammar)), np.float32)
        return Positions(features, everywhere, self._basis, gains, np.zeros(gains.shape, bool), everywhere)


def _of_view(view: AnyView) -> Array:
    _, *texts = (message["content"] for message in view.market.dialect_for("compact").chat(view))
    return np.concatenate([_of_text(text) for text in (texts[0], *([""] * REMEMBERED + texts)[-REMEMBERED:])])


def _of_text(text: str) -> Array:
    words = np.zeros(WORD_SLOTS, np.float32)
    words[[zlib.crc32(word.encode()) % WORD_SLOTS for word in text.split()]] = 1
    return np.concatenate([numbers_in(text), words])
