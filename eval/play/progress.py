"""Progress on stderr, with the time left: one live line at a terminal, and a line now and then in a log."""

import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Column

from haggler.configs.errors import printable

Item = TypeVar("Item")
SECONDS_BETWEEN_LINES, SECONDS_BEFORE_FIRST = 30, 3


def status_console() -> Console:
    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def counted(items: Iterable[Item], label: str, total: int, done: int = 0) -> Iterator[Item]:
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
