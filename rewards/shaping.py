"""The reward functions that a recipe can name in `reward_funcs`. docs/how-to/extend.md lists their arguments."""

from collections.abc import Callable, Sequence
from typing import Any

from haggler.rewards.outcome import Outcome
from haggler.rewards.surplus import NO_DEAL, reward_for, share_reward

RewardFunction = Callable[..., Sequence[float | None]]


def surplus(outcomes: Sequence[Outcome], **_: Any) -> list[float | None]:
    """The game's own reward."""
    return [reward_for(outcome) for outcome in outcomes]


def per_message(outcomes: Sequence[Outcome], **_: Any) -> list[float]:
    """-1 for each message that the learner sent."""
    return [-float(outcome.messages) for outcome in outcomes]


def length(completion_ids: Sequence[Sequence[int]], **_: Any) -> list[float]:
    """-1 for each token that the learner wrote."""
    return [-float(len(ids)) for ids in completion_ids]


def joint_surplus(outcomes: Sequence[Outcome], **_: Any) -> list[float]:
    """All seats' surplus as a share of the first best. A game in which any seat broke a rule earns nothing."""
    return [
        NO_DEAL if outcome.violated or outcome.spoiled else share_reward(outcome.joint_surplus, outcome.first_best)
        for outcome in outcomes
    ]


SHIPPED_REWARDS: dict[str, RewardFunction] = {
    "surplus": surplus,
    "per_message": per_message,
    "length": length,
    "joint_surplus": joint_surplus,
}


def default_weight(function: RewardFunction) -> float:
    """A deal pays at most 1, so at a weight of 1 the costs above would teach a model to quit at once."""
    if function is per_message:
        return 0.01
    return 0.0001 if function is length else 1.0
