"""Any game for the `environment_factory` of TRL's own GRPOTrainer, in which a model moves by calling a tool."""

from collections.abc import Callable
from typing import Any

from haggler.api.loading import MarketArgument, make_env
from haggler.envs.adapters.env import SeatEnv
from haggler.envs.adapters.seat import LearnerSeat

HOW_TO_MOVE = "Send each reply with the `reply` tool, until the game is over."


class GameEnvironment:
    """TRL offers the model each public method as a tool, but for `reset` and `get_reward`."""

    def __init__(self, seat: LearnerSeat) -> None:
        self._env, self._over = SeatEnv(seat), True
        self._reward: float | None = None

    def reset(self, seed: int, **_: Any) -> str:
        """`seed` is a column of the dataset, so the members of a group meet the same game."""
        observation, info = self._env.reset(seed=seed)
        self._over = False
        return f"{info['instructions']}\n\n{HOW_TO_MOVE}\n\n{observation}"

    def reply(self, text: str) -> str:
        """Makes your next move, and returns what happens.

        Args:
            text: Your whole reply, in the form that the rules give.
        """
        if self._over:
            return "The game is over."
        observation, reward, terminated, void, _ = self._env.step(str(text))
        self._over, self._reward = terminated or void, None if void else reward
        return observation

    def get_reward(self) -> float | None:
        self.reply("")  # to fall silent in a running game is to make no readable move
        return self._reward


def environment_factory(market: MarketArgument = "market", **keys: Any) -> Callable[[], GameEnvironment]:
    """`keys` are those of `api.make_env`."""
    seat = make_env(market, **keys).seat
    return lambda: GameEnvironment(seat)
