"""Any other game as arrays, from what its compact dialect shows. Its moves are the replies in the grammar."""

import re
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from haggler.agents.qnet.encoding import Array, Encoder, Positions, Sizes, ramps
from haggler.envs.engine.core import AnyView, Rules

NUMBERS, NUMBER_RAMPS, WORD_SLOTS = 6, 12, 64
RECENT = 3  # observations and replies, besides the first observation


def numbers_in(text: str) -> Array:
    """The first numbers in a text, on a scale that is fine for small ones and reaches to a million."""
    found = [float(number) for number in re.findall(r"-?[0-9]{1,12}(?:\.[0-9]+)?", text)[:NUMBERS]]
    return ramps(np.cbrt(np.cbrt([*found, *[0] * (NUMBERS - len(found))])), 0.6, 2.2, NUMBER_RAMPS).ravel()


class TextEncoder(Encoder):
    """It knows no rule, so even which moves are illegal is learned from their rewards."""

    def __init__(self, grammar: Sequence[str]) -> None:
        self.grammar = grammar
        self._basis = np.eye(len(grammar), dtype=np.float32)[None]
        self.sizes = Sizes((RECENT + 1) * len(_of_text("")), len(grammar), len(grammar), scaled=True)

    def move(self, view: AnyView, channel: int, column: int) -> Any:
        return view.market.dialect_for("compact").read(self.grammar[column], view)

    def encode(self, views: Sequence[AnyView]) -> Positions:
        features, everywhere = (
            np.array([[_of_view(view, view.market)] for view in views]),
            np.ones((len(views), 1), bool),
        )
        gains = np.ones((len(views), 1, len(self.grammar)), np.float32)
        return Positions(features, everywhere, self._basis, gains, np.zeros(gains.shape, bool), everywhere)


def _of_view(view: AnyView, market: Rules) -> Array:
    _, *texts = (message["content"] for message in market.dialect_for("compact").chat(view))
    return np.concatenate([_of_text(text) for text in (texts[0], *([""] * RECENT + texts)[-RECENT:])])


def _of_text(text: str) -> Array:
    words = np.zeros(WORD_SLOTS, np.float32)
    words[[zlib.crc32(word.encode()) % WORD_SLOTS for word in text.split()]] = 1
    return np.concatenate([numbers_in(text), words])
