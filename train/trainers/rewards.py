"""Calls a recipe's reward functions on a batch of trajectories, with the keywords that TRL would give them."""

from collections.abc import Mapping, Sequence
from typing import Any

from haggler.agents.local.chat_tokens import ChatTokens
from haggler.rewards.weighting import GAME_REWARD, RewardPart
from haggler.train.trainers.rollout import Trajectory


def reward_values(
    parts: Sequence[RewardPart], rows: Sequence[Trajectory], chat: ChatTokens, **extra: Any
) -> dict[str, list[float | None]]:
    """Each part's value for each trajectory, by its label. No function sees an unfinished game, which gets None."""
    played = [row for row in rows if not (row.void or row.forfeited)]
    if [part.name for part in parts] == [GAME_REWARD]:  # which needs no text decoded
        return {GAME_REWARD: [row.reward for row in rows]}
    columns = {
        "prompts": [chat.tokenizer.decode(row.ids[: row.prompt_length]) for row in played],
        "completions": ["\n".join(map(chat.text_of, row.replies)) for row in played],
        "completion_ids": [[token for reply in row.replies for token in reply] for row in played],
        "records": [row.record for row in played],
        "outcomes": [row.outcome for row in played],
    }
    values = {}
    for part in parts:
        if part.name == GAME_REWARD:  # the environment's, which a wrapper may have changed
            values[part.label] = [row.reward for row in rows]
            continue
        found = iter(part.values(len(played), **columns, **extra) if played else ())
        values[part.label] = [None if row.void or row.forfeited else next(found) for row in rows]
    return values


def shaped_turn_rewards(
    parts: Sequence[RewardPart], values: Mapping[str, Sequence[float | None]], rows: Sequence[Trajectory]
) -> list[list[float]]:
    """Each trajectory's reward for each turn, weighted. The further rewards are paid at its last turn."""
    own_weight = next(part.weight for part in parts if part.name == GAME_REWARD)
    further = [part for part in parts if part.name != GAME_REWARD]
    shaped = [[own_weight * reward for reward in row.rewards] for row in rows]
    for index, turns in enumerate(shaped):
        if turns:
            turns[-1] += sum(part.weight * (values[part.label][index] or 0.0) for part in further)
    return shaped
