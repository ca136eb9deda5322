"""The network itself. It runs on numpy to play and on torch to learn, from the same few lines.

One small MLP reads each channel, and the sum and the maximum over channels are fed back to each, so any number will
do. For each move it gives the chance of closing a deal and the value of the game after a refusal:

    Q = chance * gain + (1 - chance) * value after a refusal
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from haggler.agents.qnet.encoding import Array, Positions, Sizes

Weights = Mapping[str, Any]  # numpy's arrays, or torch's tensors


class Outputs(NamedTuple):
    """Each is [game, channel, move]."""

    closing: Any  # the logit of the chance
    later: Any  # the value after a refusal
    gains: Any  # as rewards


def layer_shapes(sizes: Sizes, width: int) -> dict[str, tuple[int, int]]:
    hidden = dict.fromkeys(("own", "sum", "max", "joint", "last"), (width, width))
    heads = {"closing": (width, sizes.basis), "later": (width, sizes.coarse)}
    return {
        "input": (sizes.features, width),
        **hidden,
        **heads,
        **({"scale": (width, sizes.coarse)} if sizes.scaled else {}),
    }


def forward(weights: Weights, positions: Positions, library: Any = np) -> Outputs:
    features, present, basis, gains = (library.asarray(part) for part in positions[:4])

    def layer(name: str, inputs: Any) -> Any:
        rows = inputs.reshape(-1, inputs.shape[-1]) @ weights[name] + weights[f"{name}.bias"]
        return rows.reshape(*inputs.shape[:-1], -1)

    def by_move(name: str) -> Any:
        numbers = layer(name, hidden)
        return numbers @ basis[..., : numbers.shape[-1]].swapaxes(1, 2)

    relu = library.relu if library is not np else lambda inputs: np.maximum(inputs, 0)
    own = relu(layer("own", relu(layer("input", features)))) * present[..., None]
    others = layer("sum", own.sum(1)) / 3 + layer("max", library.amax(own, 1))
    hidden = relu(layer("joint", own) + others[:, None])
    hidden = hidden + relu(layer("last", hidden))
    return Outputs(
        by_move("closing"), by_move("later") / 4, gains * (1 + by_move("scale")) if "scale" in weights else gains
    )


def move_values(outputs: Outputs, positions: Positions) -> Array:
    """Q, as [game, channel, move], from outputs in numpy."""
    chance = np.where(positions.certain, 1, expit(outputs.closing))
    values = chance * outputs.gains + (1 - chance) * outputs.later * positions.goes_on[..., None]
    return np.asarray(np.where(positions.gains < 0, positions.gains, values))
