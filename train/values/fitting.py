"""Fitted Q-iteration: plays a batch of games by the network's own values, and gives the loss on what came of them."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from haggler.agents.qnet.encoding import Array, Sizes
from haggler.agents.qnet.network import Outputs, Weights, forward, layer_shapes, move_values
from haggler.train.values.simulation import Simulation

TEMPERATURE = 0.02  # in reward: most moves are drawn from among the nearly best
RANDOM_MOVES = 0.1  # the others are any legal offer, since a student will make those too
VALUE_WEIGHT = 10  # a squared error in reward is small beside a cross-entropy
HEADS = ("closing", "later", "scale")


class Batch(NamedTuple):
    loss: Tensor
    reward: float  # the mean, exploration included


def first_weights(sizes: Sizes, width: int, rng: np.random.Generator) -> dict[str, Array]:
    weights = {}
    for name, shape in layer_shapes(sizes, width).items():
        deviation = 0 if name in HEADS else shape[0] ** -0.5
        weights[name] = rng.normal(0, deviation, shape).astype(np.float32)
        weights[f"{name}.bias"] = np.zeros(shape[1], np.float32)
    return weights


def learn_from_batch(weights: Weights, simulation: Simulation, rng: np.random.Generator) -> Batch:
    """Each position passes through the network once, to be played, to be learned, and as its predecessor's target."""
    losses, moves = [], 0
    rewards: list[float] = []
    waiting: Tensor | None = None  # the values that were expected after the last refusals, in games that still run
    while positions := simulation.positions():
        outputs = forward(weights, positions, torch)
        values = move_values(Outputs(*(part.detach().numpy() for part in outputs)), positions)
        flat = values.reshape(len(values), -1)
        if waiting is not None:
            losses.append(VALUE_WEIGHT * _squared_error(waiting, flat.max(1)))
        offers = ((positions.gains >= 0) & ~positions.certain).reshape(flat.shape)
        channels, columns = np.divmod(_choose(flat, offers, rng), values.shape[2])
        played = np.arange(len(values)), channels, columns
        ended, paid, closes = simulation.play(positions, channels, columns)

        known = torch.from_numpy(~np.isnan(closes) & ~positions.certain)
        errors = binary_cross_entropy_with_logits(
            outputs.closing, torch.from_numpy(closes).nan_to_num(), reduction="none"
        )
        losses.append(((errors * known).sum(2) / known.sum(2).clamp(min=1).sqrt()).sum())
        later = outputs.later[played]
        could_go_on = positions.goes_on[played[:2]] & ~positions.certain[played] & (closes[played] == 0)
        losses.append(VALUE_WEIGHT * _squared_error(later[ended & could_go_on], paid[ended & could_go_on]))
        if outputs.gains.requires_grad:
            closed = closes[played] == 1
            losses.append(VALUE_WEIGHT / 4 * _squared_error(outputs.gains[played][closed], paid[closed]))
        waiting, moves = later[~ended], moves + len(values)
        rewards.extend(paid[ended & ~np.isnan(paid)])
    return Batch(torch.stack(losses).sum() / moves, float(np.mean(rewards)))


def _choose(values: Array, offers: Array, rng: np.random.Generator) -> Array:
    """A draw from the softmax of each row of values, or at times from its `offers` alike."""
    at_random = (rng.random((len(values), 1)) < RANDOM_MOVES) & offers.any(1, keepdims=True)
    weights = np.where(at_random, offers, np.exp((values - values.max(1, keepdims=True)) / TEMPERATURE)).cumsum(1)
    return np.asarray((weights > rng.random((len(values), 1)) * weights[:, -1:]).argmax(1))


def _squared_error(estimates: Tensor, targets: Array) -> Tensor:
    return (estimates - torch.as_tensor(targets, dtype=torch.float32)).square().sum()
