"""Metrics: pure functions of one game's record. `eval/stats/` sums them over games."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Ratio(NamedTuple):
    """One game's part in a metric that is a ratio of totals. A numerator of NaN says that the metric is undefined."""

    numerator: float
    denominator: float


class Point(NamedTuple):
    """One game's part in a metric that is the slope of y on x. Where x is 0 or 1, that is a difference of means."""

    x: float
    y: float


class Metric(NamedTuple):
    """A mean over the games whose `value` is a number, a ratio of totals, or a slope. None leaves a game out."""

    label: str
    about: str
    value: Callable[[Any], float | Ratio | Point | None]  # of a record that is not void
    is_rate: bool = False
    of_talk: bool = False  # it is shown only as a difference: each game's value less that of its twin without talk


SPOILED = "Games in which a counterpart broke a rule, which pay the player nothing."
