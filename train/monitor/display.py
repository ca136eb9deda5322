"""A run's progress, at a terminal or in a log."""

import sys
from collections.abc import Mapping

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from haggler.configs.errors import printable

LIVE = ("reward", "violations")  # shown in a terminal's one line


class Display:
    """At a terminal, one live line with the time left. In a log, a line at each logging step."""

    def __init__(self, shown: bool) -> None:
        # `accelerate launch` passes stderr through a pipe, which leaves only stdout to be the terminal.
        stderr = sys.stderr.isatty() or not sys.stdout.isatty()
        self._console = Console(stderr=stderr, quiet=not shown, markup=False, highlight=False, emoji=False)
        self._live = shown and self._console.is_terminal
        columns = "{task.description}", BarColumn(None), TextColumn("{task.fields[left]}  {task.fields[figures]}")
        self._progress = Progress(
            *columns, console=self._console, transient=True, refresh_per_second=2, disable=not self._live
        )
        self._task = self._progress.add_task("starting", total=1, left="", figures="")
        self._left = ""

    def __enter__(self) -> None:
        self._progress.start()

    def __exit__(self, *_: object) -> None:
        self._progress.stop()

    def advance(self, step: str, done: float, minutes: float) -> None:
        """`done` is the share of the run that these minutes have covered."""
        self._left = f"{minutes * max(0, 1 / done - 1):.1f} min left"
        self._progress.update(self._task, description=step, completed=done, left=self._left)

    def log(self, when: str, figures: Mapping[str, float], is_validation: bool) -> None:
        words = {label: f"{label} {value:z.3f}" for label, value in figures.items()}
        if is_validation:
            self.say(f"{when}  validation: {'  '.join(words.values())}")
        elif self._live:
            latest = [words[label] for label in LIVE if label in words] or words.values()
            self._progress.update(self._task, figures="  ".join(latest))
        else:
            self.say(f"{when}  {'  '.join(words.values())}  {self._left}")

    def say(self, message: str) -> None:
        self._console.print(printable(message), soft_wrap=not self._live)
