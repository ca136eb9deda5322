"""Draws a fixed set of games and plays them, in batches or in threads, showing the progress."""

import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import timedelta
from typing import Any, TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Column

from haggler.agents.api.player import ApiPlayer, ApiSeats, in_threads
from haggler.agents.guard.gate import Guard, Guarded, approve_all
from haggler.agents.roster import Entrant
from haggler.agents.solver.grading import graded
from haggler.agents.voice import Voice, Voiced
from haggler.configs.errors import printable
from haggler.envs.catalog.products import Product, Split
from haggler.envs.engine.core import Player, Rules, Scenario
from haggler.envs.engine.game import Game, Record
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.engine.turns import Agent, Ask, answers_of, play_out

BATCH_SIZE = 32
QUICK_DRAWS = 20_000  # more take seconds, and show their progress
Item = TypeVar("Item")
SECONDS_BETWEEN_LINES, SECONDS_BEFORE_FIRST = 30, 3


class Draws(Sequence[Any]):
    """Scenarios that are drawn when they are asked for, so that a million of them take no memory."""

    def __init__(self, count: int, draw: Callable[[int], Scenario]) -> None:
        self._count, self.draw = count, draw

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        places = range(self._count)[index]
        return [self.draw(place) for place in places] if isinstance(index, slice) else self.draw(places)

    def __iter__(self) -> Iterator[Any]:
        draws = map(self.draw, range(self._count))
        return counted(draws, "drawing games", self._count) if self._count > QUICK_DRAWS else draws


def draw_games(market: Rules, products: Sequence[Product], split: Split, count: int, seed: int) -> Sequence[Any]:
    """The scenarios that a seed gives for a split. They are independent, and every player meets the same."""
    return market.in_playing_order(
        Draws(count, lambda index: market.draw_scenario(products, derive_seed(split, seed, index)))
    )


def play_games(
    name: str,
    entrant: Entrant,
    scenarios: Sequence[Scenario],
    counterpart: Player | None = None,
    guard: Guard | None = None,
    grade: bool = True,
) -> Generator[Any, None, None]:
    """Yields the records of these games, not always in order. With no `counterpart`, the game's scripts answer."""
    if not scenarios:
        return
    voice = entrant.player.voice if isinstance(entrant.player, Voiced) else None
    own = entrant.player.player if voice else entrant.player
    sides = own, counterpart or scenarios[0].market.scripted_counterpart()
    setup = f"{entrant.setup}, guarded by {guard.name}" if guard else entrant.setup

    def play_from(start: int, size: int) -> list[Record]:
        games = [Game(scenario) for scenario in scenarios[start : start + size]]
        for number, side in enumerate(sides):
            reseed(side, games[0].scenario.market.player_seed(games[0].scenario.seed, number))
        player, other = (ApiSeats(side, games) if isinstance(side, ApiPlayer) else side for side in sides)
        return play_batch(games, player, other, guard, name, voice)

    remote = [side for side in sides if isinstance(side, ApiPlayer)]
    with ExitStack() as stack:
        if remote and all(isinstance(side, ApiPlayer) or getattr(side, "thread_safe", False) for side in sides):
            threads = in_threads(lambda place: play_from(place, 1)[0], range(len(scenarios)), remote)
            records: Iterable[Record] = stack.enter_context(closing(threads))
        else:
            for api in remote:
                stack.callback(api.client.finish)
            size = getattr(getattr(own, "sampler", None), "games_at_once", BATCH_SIZE)
            batches = (play_from(start, size) for start in range(0, len(scenarios), size))
            records = itertools.chain.from_iterable(batches)
        for record in records:
            named = replace(record, setup=setup)
            yield graded(named) if grade else named


def play_batch(
    games: Sequence[Game],
    player: Player,
    counterpart: Player,
    guard: Guard | None = None,
    name: str = "",
    voice: Voice | None = None,
) -> list[Record]:
    """The records of these games, with `player` in the learner's seat under that name."""
    learner = GuardedSeats(player, guard) if guard else player
    if voice:  # it words the move that the guard lets through
        learner = Voiced(learner, voice)
    play_out(games, learner, counterpart)
    records = [game.record(name) for game in games]
    for side in (learner, counterpart):
        if isinstance(side, Agent):
            records = [side.annotated(record, place) for place, record in enumerate(records)]
    return records


class GuardedSeats(Agent):
    """A player behind a guard. It still answers all games in one batch, and each game counts its own verdicts."""

    def __init__(self, player: Player, guard: Guard) -> None:
        self.player, self.guard = player, guard
        self.gates: dict[int, Guarded] = defaultdict(lambda: Guarded(player, guard, approve_all))

    def answer(self, asks: Sequence[Ask]) -> list[Any]:
        self.gates[asks[0].game].check_fit([ask.view for ask in asks])
        shown = [ask._replace(view=self.guard.shown(ask.view)) for ask in asks]
        proposals = zip(asks, answers_of(self.player, shown), strict=True)
        return [self.gates[ask.game].checked(ask.view, proposal) for ask, proposal in proposals]

    def annotated(self, record: Record, game: int) -> Record:
        if isinstance(self.player, Agent):
            record = self.player.annotated(record, game)
        gate = self.gates[game]
        verdicts = tuple((*verdict, count) for verdict, count in sorted(gate.verdicts.items()))
        return replace(record, verdicts=verdicts, vetoes=tuple(gate.vetoes))


def reseed(player: object, seed: int) -> None:
    """Seeds a player's `rng`, if it has one. Its choices must not depend on how many games came before a restart."""
    if rng := getattr(player, "rng", None):
        rng.seed(derive_seed("player", seed))


def status_console() -> Console:
    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def counted(items: Iterable[Item], label: str, total: int, done: int = 0) -> Iterator[Item]:
    """The items, with progress on stderr: one live line at a terminal, and a line now and then in a log."""
    console, label = status_console(), printable(label)
    name = TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, max_width=44))
    columns = name, BarColumn(None), MofNCompleteColumn(), TimeRemainingColumn(), "left"
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task, began = progress.add_task(label, total=total, completed=done), time.monotonic()
        next_line = began + SECONDS_BEFORE_FIRST
        for count, item in enumerate(items, done + 1):
            yield item
            progress.advance(task)
            if not console.is_terminal and ((now := time.monotonic()) > next_line or count == total):
                left = timedelta(seconds=round((now - began) / (count - done) * (total - count)))
                # The first item pays for its whole batch, so it says nothing of the pace.
                console.print(f"{label}: {count}/{total}" + (f", {left} left" if done + 1 < count < total else ""))
                next_line = now + SECONDS_BETWEEN_LINES
