"""The rule that a paid model needs a cap, and a cap that calls in flight cannot overshoot."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from haggler.agents.api.cache import CallCache
from haggler.agents.api.endpoint import Endpoint
from haggler.configs.errors import InputError


class NoCap(InputError):
    """A paid model was named with no cap on spending. A command may ask its user to confirm an estimate instead."""


class Stopped(Exception):
    """Raised when no more calls will be made. Answers are cached, so the same command goes on from there."""


class Spending:
    """What one run has spent on all its API models, in dollars."""

    def __init__(self, max_cost: float | None = None) -> None:
        """`max_cost` overrides those of the API config. Infinity says that the user wants no cap."""
        self._max_cost = max_cost
        self.limit, self.spent = math.inf if max_cost is None else max_cost, 0.0
        self._admitted: set[str] = set()
        self._reserved: list[float] = []
        self._changed = threading.Condition()

    @property
    def is_capped(self) -> bool:
        return self.limit < math.inf

    def admit(self, endpoint: Endpoint, cache: CallCache) -> None:
        """Every client starts here, so no command, program or service can call a paid model without a cap."""
        cap = endpoint.max_cost if self._max_cost is None else self._max_cost
        if cap is None and endpoint.is_paid:
            raise NoCap(
                f"{endpoint.name} may cost money, so it needs a cap: give --max-cost to eval or audit, or max_cost in "
                "its API config. A server that is free has an input_price and an output_price of 0"
            )
        if cap is not None and cap < math.inf:
            if endpoint.cost(0, 0) is None:
                raise InputError(
                    f"a cap needs an input_price and an output_price for {endpoint.name} in its API config"
                )
            self.limit = min(self.limit, cap)
        if endpoint.name not in self._admitted:  # what earlier runs paid counts against the cap, once
            self._admitted.add(endpoint.name)
            self.add(endpoint.cost(*cache.tokens(endpoint.name)) or 0)

    def add(self, dollars: float) -> None:
        with self._changed:
            self.spent += dollars

    @contextmanager
    def reserving(self, worst_case: float) -> Iterator[None]:
        """Holds back the most that a call can cost. Near the limit, calls therefore take turns."""
        with self._changed:
            while self.spent + sum(self._reserved) + worst_case > self.limit:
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
