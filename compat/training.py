"""Names of earlier releases that training no longer uses."""

from typing import Any


def surplus(game_reward: list[float | None], **_: Any) -> list[float | None]:
    """The one reward function, from before a recipe could name others."""
    return game_reward


WARM_MINUTES = 5  # of the warm start that the comparison of recipes used to share
RELAY_SECONDS = 3  # for which a refusal waited on its launcher
