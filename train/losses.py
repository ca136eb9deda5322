"""Losses over every well-formed move, played or not. Each gives one value for each decision, row after row.

`option_logprobs` is [decision, option], padded with -inf.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from haggler.agents.solver.beliefs import Floats
from haggler.train.rollout import Trajectory

LOWEST_LOGPROB = -1e4  # stands for the padding's -inf, since 0 times that is NaN


def expected_regret(rows: Sequence[Trajectory], option_logprobs: Tensor) -> Tensor:
    """The critic grades every option, so this policy gradient is exact where a sampled one would be noisy."""
    return (option_logprobs.exp() * _padded(_regrets(rows), option_logprobs)).sum(-1)


def imitation(rows: Sequence[Trajectory], option_logprobs: Tensor, temperature: float) -> Tensor:
    """The KL divergence of the model's chances from the critic's soft targets."""
    targets = _padded([soft_targets(regrets, temperature) for regrets in _regrets(rows)], option_logprobs)
    return (targets.xlogy(targets) - targets * option_logprobs.clamp(min=LOWEST_LOGPROB)).sum(-1)


def log_barrier(rows: Sequence[Trajectory], option_logprobs: Tensor) -> Tensor:
    """Keeps every move in play: its chance falls only as 1 / its regret, where an entropy bonus lets it vanish.

    It weighs whole replies alike. Weighing tokens alike would favour `quit`, and a new model would settle there.
    """
    shares = [decision.shares for row in rows for decision in row.decisions if decision.shares is not None]
    return -(_padded(shares, option_logprobs) * option_logprobs.clamp(min=LOWEST_LOGPROB)).sum(-1)


def soft_targets(regrets: Floats, temperature: float) -> Floats:
    """A chance for each option, proportional to exp(-regret / temperature).

    Of options that tie exactly, such as buyers not yet spoken to, only the first counts. The student then has one
    opening to learn instead of thousands, and games share their first tokens.
    """
    _, first_of_each = np.unique(regrets.round(9), return_index=True)
    weights = np.zeros_like(regrets)
    weights[first_of_each] = np.exp(-regrets[first_of_each] / temperature)
    return np.asarray(weights / weights.sum())


def _regrets(rows: Sequence[Trajectory]) -> list[Floats]:
    return [decision.regrets for row in rows for decision in row.decisions if decision.regrets is not None]


def _padded(by_decision: Sequence[Floats], option_logprobs: Tensor) -> Tensor:
    table = np.zeros(option_logprobs.shape, np.float32)
    for line, figures in zip(table, by_decision, strict=True):
        line[: len(figures)] = figures
    return torch.from_numpy(table).to(option_logprobs.device)
