"""Progress on stderr: a bar at a terminal, and a line now and then in a log."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from haggler.configs.errors import printable

Item = TypeVar("Item")
SECONDS_BETWEEN_LINES = 30


def status_console() -> Console:
    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def counted(items: Iterable[Item], label: str, total: int, done: int = 0) -> Iterator[Item]:
    console, label = status_console(), printable(label)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, disable=not console.is_terminal) as progress:
        task, last_line = progress.add_task(label, total=total, completed=done), time.monotonic()
        for count, item in enumerate(items, done + 1):
            yield item
            progress.advance(task)
            if not console.is_terminal and (count == total or time.monotonic() > last_line + SECONDS_BETWEEN_LINES):
                console.print(f"{label}: {count}/{total}")
                last_line = time.monotonic()
