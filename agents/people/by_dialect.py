"""A person at the terminal in any game, who reads and writes what a model would."""

from collections.abc import Callable, Sequence
from typing import Any

from haggler.envs.engine.core import AnyView, Failure


class DialectPerson:
    """A person as a player. An unreadable reply is asked again, where a model's would be a violation."""

    def __init__(self, say: Callable[[str], None], ask: Callable[[str], str]) -> None:
        self.say, self.ask = say, ask

    def act(self, views: Sequence[AnyView]) -> list[Any]:
        return [self._move(view) for view in views]

    def _move(self, view: AnyView) -> Any:
        dialect = view.market.dialect_for()
        self.say(f"\n{dialect.observation(view)}")
        try:
            while (move := dialect.read(self.ask("> "), view)).problem:
                self.say(move.problem)
        except EOFError:
            return Failure.NO_ANSWER
        return move
