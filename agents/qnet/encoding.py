"""Games as arrays, for the value network. Each kind of game has an `Encoder`, which reads nothing but views."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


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


def ramps(values: Array, low: float, high: float, count: int) -> Array:
    """Each value as `count` numbers that fill up in turn, so that a small network can bend sharply anywhere."""
    places = ((values - low) * (count / (high - low))).astype(np.float32)
    return np.asarray(np.clip(places[..., None] - np.arange(count, dtype=np.float32), 0, 1))
