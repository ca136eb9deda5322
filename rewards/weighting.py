"""A recipe's `reward_funcs` and `reward_weights`, as checked functions."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from haggler.configs import user_code
from haggler.configs.errors import InputError, suggest
from haggler.rewards.shaping import SHIPPED_REWARDS, RewardFunction, default_weight, surplus

GAME_REWARD = "surplus"


class RewardPart(NamedTuple):
    """One term of the weighted sum that a trainer maximises."""

    name: str  # as the recipe gives it
    function: RewardFunction
    weight: float

    @property
    def label(self) -> str:
        """Its name in logs."""
        return re.split("[.:]", self.name)[-1]

    def values(self, games: int, **columns: Any) -> list[float | None]:
        """A number for each game, or None where the function does not apply to it."""
        with user_code.blamed_on(self.name):
            values = [None if value is None else float(value) for value in self.function(**columns)]
        if len(values) != games:
            raise InputError(f"{self.name}: returned {len(values)} rewards for {games} games")
        if not all(value is None or math.isfinite(value) for value in values):
            raise InputError(f"{self.name}: returned a reward that is not finite; return None to skip a game")
        return values


def reward_parts(names: Sequence[str], weights: Sequence[float] | None = None) -> list[RewardPart]:
    """Loads the functions named. The game's own reward comes first with weight 1, unless it is among them."""
    functions = [_function(name) for name in names]
    if weights is None:
        weights = [default_weight(function) for function in functions]
    if len(weights) != len(names):
        raise InputError(f"reward_weights: expected one for each of {', '.join(names)}, but got {len(weights)}")
    parts = [RewardPart(*part) for part in zip(names, functions, weights, strict=True)]
    if GAME_REWARD not in names:
        parts.insert(0, RewardPart(GAME_REWARD, surplus, 1.0))
    labels = [part.label for part in parts]
    if twice := next((label for label in labels if labels.count(label) > 1), None):
        raise InputError(f"reward_funcs: two are called {twice}, and logs could not tell them apart")
    return parts


def _function(name: str) -> RewardFunction:
    if name in SHIPPED_REWARDS:
        return SHIPPED_REWARDS[name]
    if not re.search("[.:]", name):
        raise InputError(
            f"reward_funcs: {name!r} is not one of {', '.join(SHIPPED_REWARDS)}"
            f"{suggest(name, SHIPPED_REWARDS) or '.'} Name your own as FILE.py:NAME"
        )
    # TRL's scripts write a module's function as module.function.
    dotted = ":" not in name and not name.endswith(".py")
    function: RewardFunction = user_code.load(":".join(name.rsplit(".", 1)) if dotted else name)
    if not callable(function):
        raise InputError(f"reward_funcs: {name} is not a function")
    return function
