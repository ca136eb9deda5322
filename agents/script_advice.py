"""A duel's teacher: the script that a warm start imitates, since no solver grades a game of hidden facts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import VectorWrapper

from haggler.configs.errors import InputError
from haggler.envs.duel import DuelView
from haggler.envs.duel_dialects import DUEL_DIALECTS
from haggler.envs.vector_env import batch_infos


class ScriptAdvice(VectorWrapper):
    """Adds `best_reply` and `regrets` to `info`, as `SolverGrades` does. Every other reply has a regret of 1."""

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        return observations, _advised(info)

    def step(self, actions: Sequence[str]) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        return observations, rewards, terminated, truncated, _advised(info)


def _advised(info: dict[str, Any]) -> dict[str, Any]:
    return info | batch_infos([_advice(view) if view else {} for view in info.get("view", ())])


def _advice(view: DuelView) -> dict[str, Any]:
    market, dialect = view.market, DUEL_DIALECTS[view.market.dialect]
    reply, grammar = dialect.write(market.checked_script(market.teacher)(view), view), dialect.grammar(market)
    if grammar and reply not in grammar:
        raise InputError(f"teacher: {market.teacher} plays {reply!r}, which is not among the game's `deals`")
    return {"best_reply": reply, "regrets": grammar and np.array([other != reply for other in grammar], float)}
