"""A teacher's advice in an environment's `info`. Where no solver applies, the teacher is one of the game's scripts."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import VectorWrapper

from haggler.configs.errors import InputError
from haggler.envs.adapters.env import batch_infos
from haggler.envs.engine.core import AnyView


class Advice(VectorWrapper, ABC):
    """Adds a teacher's advice to a vector environment's `info`, for each running game."""

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        return observations, self._advised(info)

    def step(self, actions: Sequence[str]) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        return observations, rewards, terminated, truncated, self._advised(info)

    def _advised(self, info: dict[str, Any]) -> dict[str, Any]:
        return info | batch_infos([self._advice(view) if view else {} for view in info.get("view", ())])

    @abstractmethod
    def _advice(self, view: Any) -> dict[str, Any]:
        """`best_reply`, and `regrets` for the replies in the game's `grammar`."""


class ScriptAdvice(Advice):
    """The advice of the script that the market file names as `teacher`. Every other reply has a regret of 1."""

    def _advice(self, view: AnyView) -> dict[str, Any]:
        market, dialect = view.market, view.market.dialect_for()
        reply, grammar = dialect.write(market.checked_script(market.sound_script)(view), view), dialect.grammar(market)
        if grammar and reply not in grammar:
            raise InputError(f"teacher: {market.sound_script} plays {reply!r}, which is not among the game's `deals`")
        return {"best_reply": reply, "regrets": grammar and np.array([other != reply for other in grammar], float)}
