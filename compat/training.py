"""The trainer's one reward function, from before a recipe could name others."""

from typing import Any


def surplus(game_reward: list[float | None], **_: Any) -> list[float | None]:
    return game_reward
