"""The one loop that takes turns, for any game and any number of seats. Each player answers many games at once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from haggler.configs import user_code
from haggler.envs.engine.core import Failure, Player
from haggler.envs.engine.game import Game, Record

Item = TypeVar("Item")


class Ask(NamedTuple):
    """A request for one move."""

    game: int  # its place in the batch
    seat: int
    view: Any


class Agent:
    """A player that needs to know which game each view is from, as to keep an account for each."""

    def answer(self, asks: Sequence[Ask]) -> Sequence[Any]:
        """A move or a `Failure` for each ask, in order."""
        raise NotImplementedError

    def annotated(self, record: Record, game: int) -> Record:
        """That game's record, with whatever this agent has kept account of."""
        return record

    def act(self, views: Sequence[Any]) -> Sequence[Any]:
        return self.answer([Ask(place, view.seat, view) for place, view in enumerate(views)])


def answers_of(player: Any, asks: Sequence[tuple[int, int, Any]]) -> Sequence[Any]:
    """A move or a `Failure` for each ask. A player's `failure`, if it has one, says what a None from it means."""
    if isinstance(player, Agent):
        return player.answer([Ask(*ask) for ask in asks])
    moves: Sequence[Any] = player.act([view for _, _, view in asks])
    if type(failure := getattr(player, "failure", None)) is Failure:
        return [failure if move is None else move for move in moves]
    return moves


def play_out(games: Sequence[Game], player: Player | None, counterpart: Player) -> None:
    """Plays games side by side to their ends: `player` in the learner's seat, and `counterpart` in all the others.

    With no `player`, each game stops where it waits on its learner. Records will name the counterpart.
    """
    name = counterpart_name(counterpart)
    for game in games:
        game.opponent = name
    take_turns(games, counterpart, is_counterpart)
    while player is not None and take_turns(games, player, is_learner):
        take_turns(games, counterpart, is_counterpart)


def is_learner(game: Game, seat: int) -> bool:
    return seat == game.learner


def is_counterpart(game: Game, seat: int) -> bool:
    return seat != game.learner


def take_turns(games: Sequence[Game], player: Player, sits_in: Callable[[Game, int], bool]) -> bool:
    """Has a player move in its seats, a batch at a time, until none of them is to move. Returns whether any was."""
    moved = False
    while True:
        due = []
        for place, game in enumerate(games):
            for seat in game.state.due:
                if sits_in(game, seat):
                    due.append((place, seat, game.view(seat)))
        if not due:
            return moved
        for (place, seat, _), move in zip(due, answers_of(player, due), strict=True):
            if not games[place].state.ending:  # a seat that moved at the same time may have voided it
                games[place].apply(seat, move)
        moved = True


def counterpart_name(counterpart: Player) -> str:
    """What records call a counterpart. It is empty for one that plays whatever each scenario drew."""
    if not type(counterpart).__module__.startswith("haggler."):
        return user_code.name_of(counterpart)
    return getattr(counterpart, "name", "counterpart")  # a model has none of its own


def in_groups(
    items: Sequence[Item], group_of: Callable[[Item], str], answer: Callable[[str, list[Item]], Sequence[Any]]
) -> list[Any]:
    """An answer for each item, in order, with each group of items answered as one batch."""
    places: dict[str, list[int]] = defaultdict(list)
    for place, item in enumerate(items):
        places[group_of(item)].append(place)
    answers: dict[int, Any] = {}
    for group, theirs in places.items():
        answers.update(zip(theirs, answer(group, [items[place] for place in theirs]), strict=True))
    return [answers[place] for place in range(len(items))]
