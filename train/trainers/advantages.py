"""Advantages among the moves made from one state (after GiGPO, arXiv 2505.10978, and Tree-GRPO, arXiv 2509.21240)."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from haggler.train.trainers.rollout import Trajectory


def state_advantages(rows: Sequence[Trajectory], rewards: Sequence[float]) -> list[list[float]]:
    """For each decision: its game's reward, less the mean of the other games that were last in the same state.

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
