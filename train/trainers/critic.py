"""PPO's critic, and generalised advantage estimation over turns (Schulman et al. 2015, arXiv 1506.02438)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

WIDTH = 128


def gae(rewards: Sequence[float], values: Sequence[float], gamma: float, lam: float) -> list[float]:
    """The advantage of each turn of a game that ran to its end. `values[t]` is the estimate before turn t."""
    advantages = []
    advantage = next_value = 0.0
    for reward, value in zip(reversed(rewards), reversed(values), strict=True):
        advantage = reward + gamma * next_value - value + gamma * lam * advantage
        advantages.append(advantage)
        next_value = value
    return advantages[::-1]


def gae_until_violation(rewards: Sequence[float], values: Sequence[float], gamma: float, lam: float) -> list[float]:
    """The last turn bears the whole penalty. Those before it are paid the value of the state that they reached."""
    if len(rewards) == 1:
        return [rewards[0] - values[0]]
    reached = [*rewards[:-2], rewards[-2] + gamma * values[-1]]
    return [*gae(reached, values[:-1], gamma, lam), rewards[-1] - values[-1]]


class Critic(nn.Module):
    """The value of a state, from the hidden state that the policy had there while sampling.

    It therefore costs no pass through the model, sends no gradient into it, and stays out of the adapter.
    """

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        last = nn.Linear(WIDTH, 1)
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
        self.layers = nn.Sequential(nn.LayerNorm(hidden_size), nn.Linear(hidden_size, WIDTH), nn.GELU(), last)

    def forward(self, states: Tensor) -> Tensor:
        return torch.squeeze(self.layers(states.float()), -1)
