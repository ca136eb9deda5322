"""Players that are code: a game's scripts, and users' own."""

import inspect
import random
import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from haggler.configs import user_code
from haggler.configs.errors import InputError
from haggler.envs.engine.core import Failure, Rules
from haggler.envs.engine.turns import in_groups


class ScriptedSide:
    """Follows the script named, or else the strategy that each seat drew from its market's `counterpart`."""

    thread_safe = True

    def __init__(self, name: str = "") -> None:
        self.name = name

    def act(self, views: Sequence[Any]) -> list[Any]:
        return in_groups(views, lambda view: self.name or view.strategy, self._follow)

    def _follow(self, strategy: str, views: list[Any]) -> Sequence[Any]:
        if user_code.is_code(strategy):
            return user_player(strategy).act(views)
        return [view.market.checked_script(strategy)(view) for view in views]


class UserPlayer:
    """A user's player, with its answers checked. It is an object with `act`, a class that makes one, or a script."""

    def __init__(self, name: str, player: Any) -> None:
        with user_code.blamed_on(name):
            self.player: Any = player() if inspect.isclass(player) else player
        if not (hasattr(self.player, "act") or (callable(self.player) and not inspect.isclass(player))):
            raise InputError(f"{name}: expected an object or a class with act(views), or a function of one view")
        self.name = name
        self._lock = threading.Lock()  # an API model plays each game in a thread

    @property
    def rng(self) -> random.Random | None:
        rng = getattr(self.player, "rng", None)
        return rng if isinstance(rng, random.Random) else None

    def act(self, views: Sequence[Any]) -> list[Any]:
        with self._lock, user_code.blamed_on(self.name):
            moves = list(self.player.act(views) if hasattr(self.player, "act") else map(self.player, views))
        if len(moves) != len(views):
            raise InputError(f"{self.name}: returned {len(moves)} moves for {len(views)} views")
        return [self._checked(move, view.market.move_class) for move, view in zip(moves, views, strict=True)]

    def _checked(self, move: object, move_class: type) -> object:
        """A move of the wrong type would be stored in a record that could never be read back."""
        # From a function, None is a forgotten `return`.
        if isinstance(move, Failure) or (move is None and hasattr(self.player, "act")):
            return move
        if not isinstance(move, move_class):
            raise InputError(f"{self.name}: returned {repr(move)[:60]}, where this game takes a {move_class.__name__}")
        try:
            return _validator(move_class).validate_python(move)
        except ValidationError as error:
            raise InputError(f"{self.name}: returned {repr(move)[:200]}: {error.errors()[0]['msg']}") from None


def user_player(name: str) -> UserPlayer:
    """The counterpart of that name, which the user must already have asked for."""
    return _user_player(name, user_code.source_digest(name))


@lru_cache(maxsize=256)
def _user_player(name: str, digest: str) -> UserPlayer:
    """One for each version of the code, since a class may be slow to make."""
    return UserPlayer(name, user_code.loaded(name))


@cache
def _validator(move_class: type) -> TypeAdapter[Any]:
    return TypeAdapter(move_class)


def check_scripts(rules: Rules, teacher: str) -> None:
    """Raises InputError unless the teacher is one of the game's scripts, and each counterpart that, a model or code."""
    others = {*rules.opponent_models, *rules.opponent_code}
    for name in (teacher, *(name for name, _ in rules.counterpart if name not in others)):
        rules.checked_script(name)
