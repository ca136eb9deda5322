"""How much better each move was than expected: by the games that reached its state, a critic, or PPO's value head."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import torch
from torch import Tensor, nn

from haggler.train.rollout import Trajectory

VALUE_HEAD_FILE = "critic.pt"  # as in every stored checkpoint
VALUE_HEAD_WIDTH = 128


def state_advantages(rows: Sequence[Trajectory], rewards: Sequence[float]) -> list[list[float]]:
    """For each decision: its game's reward, less the mean of the other games that were last in the same state.

    This follows GiGPO (arXiv 2505.10978) and Tree-GRPO (arXiv 2509.21240).
    Games of one seed and seat are in one state for as long as their tokens agree. A choice that they all made gets
    no credit on balance, so what a group differs by falls on the choices at which it parted.
    """
    states = [_states(row) for row in rows]
    sound = [not row.void and not ended_in_violation(row) for row in rows]
    totals: dict[Hashable, float] = defaultdict(float)
    counts: dict[Hashable, int] = defaultdict(int)
    for theirs, reward, counted in zip(states, rewards, sound, strict=True):
        for state in theirs if counted else ():
            totals[state] += reward
            counts[state] += 1
    advantages = []
    for row, theirs, reward, counted in zip(rows, states, rewards, sound, strict=True):
        baseline, own = reward, []
        for state in theirs:
            if counted and counts[state] > 1:
                baseline = (totals[state] - reward) / (counts[state] - 1)
            own.append(round(reward - baseline, 9))
        advantages.append(own[1:] if counted or row.void else penalty_on_last_turn(row, reward))
    return advantages


def ended_in_violation(row: Trajectory) -> bool:
    record = row.record
    return bool(record and record.violated and getattr(record.market, "loss_ends_game", True))


def penalty_on_last_turn(row: Trajectory, reward: float) -> list[float]:
    """A violation ends its game, so it is that move's fault, and the game says nothing about the moves before it.

    Blaming those too would drown what prices earn, and teach a new seller to quit at once.
    """
    return [reward if decision.turn == row.decisions[-1].turn else 0.0 for decision in row.decisions]


def _states(row: Trajectory) -> list[Hashable]:
    """The game before anyone has moved, and then at each decision."""
    game = row.record and (row.record.seed, row.record.seat)
    return [game, *((game, tuple(row.ids[: decision.position])) for decision in row.decisions)]


def with_regrets(advantages: Sequence[list[float]], rows: Sequence[Trajectory], weight: float) -> list[list[float]]:
    """Adds to each decision how much less than usual its turn's move gave up, by the critic.

    Free text has too many replies to grade them all, so this is the sampled form of `losses.expected_regret`. The
    baseline is a median, since one violation would lift a mean above every legal move's regret.
    """
    usual = median(regret for row in rows for regret in row.regrets)
    graded = []
    for row, own in zip(rows, advantages, strict=True):
        gains = [usual - row.regrets[decision.turn] for decision in row.decisions]
        graded.append([advantage + weight * gain for advantage, gain in zip(own, gains, strict=True)])
    return graded


def gae(rewards: Sequence[float], values: Sequence[float], gamma: float, lam: float) -> list[float]:
    """Generalised advantage estimation (arXiv 1506.02438) over a whole game. `values[t]` is from before turn t."""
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


class ValueHead(nn.Module):
    """The value of a state, from the hidden state that the policy had there while sampling.

    It therefore costs no pass through the model, sends no gradient into it, and stays out of the adapter.
    """

    def __init__(self, width: int, learning_rate: float, device: torch.device) -> None:
        super().__init__()
        last = nn.Linear(VALUE_HEAD_WIDTH, 1)
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
        self.layers = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, VALUE_HEAD_WIDTH), nn.GELU(), last).to(device)
        self.width, self.optimizer = width, torch.optim.Adam(self.parameters(), lr=learning_rate)

    def forward(self, states: Tensor) -> Tensor:
        return torch.squeeze(self.layers(states.float()), -1)

    def fit(self, states: Tensor, returns: Tensor, steps: int, accelerator: Any) -> float:
        """Returns the mean squared error before the first step."""
        errors = []
        for _ in range(steps):
            loss = (self(states) - returns).square().sum() / max(1, len(returns))
            errors.append(loss.detach())
            self.optimizer.zero_grad()
            loss.backward()
            for parameter in self.parameters():
                parameter.grad = accelerator.reduce(parameter.grad, "mean")
            self.optimizer.step()
        return float(errors[0])

    def save(self, checkpoint: Path) -> None:
        torch.save(
            {"critic": self.state_dict(), "optimizer": self.optimizer.state_dict()}, checkpoint / VALUE_HEAD_FILE
        )

    def load(self, checkpoint: Path) -> None:
        saved = torch.load(checkpoint / VALUE_HEAD_FILE, map_location="cpu")
        self.load_state_dict(saved["critic"])
        self.optimizer.load_state_dict(saved["optimizer"])
