"""A limit on spending that calls in flight cannot overshoot."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Stopped(Exception):
    """Raised when no more calls will be made. Answers are cached, so the same command goes on from there."""


class Spending:
    def __init__(self, limit: float | None = None) -> None:
        self.limit, self.spent = limit, 0.0
        self._reserved: list[float] = []
        self._changed = threading.Condition()

    def add(self, dollars: float) -> None:
        with self._changed:
            self.spent += dollars

    @contextmanager
    def reserving(self, worst_case: float) -> Iterator[None]:
        """Holds back the most that a call can cost. Near the limit, calls therefore take turns."""
        with self._changed:
            while self.limit is not None and self.spent + sum(self._reserved) + worst_case > self.limit:
                if not self._reserved:
                    raise Stopped(
                        f"${self.spent:.2f} is spent, and the next call could cost ${worst_case:.2f}, "
                        f"which would pass --max-cost {self.limit:g}"
                    )
                self._changed.wait()
            self._reserved.append(worst_case)
        try:
            yield
        finally:
            with self._changed:
                self._reserved.remove(worst_case)
                self._changed.notify_all()
