"""One player's games under one set of rules, kept as a few numbers each, and the estimates that follow."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from haggler.agents.solver.grading import graded
from haggler.envs.engine.core import Event, Failure
from haggler.envs.engine.dialect import CUT_OFF, REFUSED
from haggler.envs.engine.game import Game, Record
from haggler.envs.engine.metrics import Metric, Point
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.moves import Move
from haggler.envs.market.record import Episode
from haggler.envs.market.scenario import SELLER
from haggler.eval.stats.intervals import Estimate, rate, ratio, slope

COUNTS = (
    "void",
    "forfeits",
    "outages",
    "cut_offs",
    "refusals",
    "bad_format",
    "forgiven",
    "input_tokens",
    "output_tokens",
)
Numbers = NDArray[np.float64]
# A row's columns. After them each metric has two: a numerator and a denominator, or an x and a y.
_GAME, _DRAW, _CLUSTER, _ORIGIN, _SEAT, _LIST_PRICE, _FIRST_METRIC = range(7)
_LEFT_OUT = (0.0, 0.0)
_OF_UNFINISHED_GAMES = ("reward", "deal_rate", "violation_rate")  # a game's own metrics need one that ended


def is_outage(record: Record) -> bool:
    return record.outage or record.failure == Failure.OUTAGE


def failed_seats(record: Record) -> tuple[int, ...]:
    """The seats whose move was due when a void game stopped."""
    if record.failed_seat is not None:
        return (record.failed_seat,)
    game = Game(record.scenario)
    for event in record.events:
        game.apply(event.seat, event.move)
    return game.to_move()


def as_scored(record: Record) -> Record | None:
    """The game as it counts. A void one pays as no deal, as in training, or a player could void its bad games.

    None is for a game that the player cannot have made void: after an outage, or before its first turn.
    """
    if record.reward is not None:
        return record
    if is_outage(record) or not (record.moves_of(record.seat) or record.seat in failed_seats(record)):
        return None
    no_deal = [outcome._replace(void=False, deals=0, surplus=0, joint_surplus=0) for outcome in record.outcomes]
    record = replace(record, outcomes=tuple(no_deal))
    if not isinstance(record, Episode) or record.seat != SELLER:
        return record
    # For the solver and the market's metrics, the seller quit at its last turn.
    answered = record.events[:-1] if record.events[-1].seat == SELLER else record.events
    return graded(replace(record, events=(*answered, Event(SELLER, Move("quit"), ())), ending="quit"))


class Tally:
    """The metrics of many games, each as `as_scored` has it."""

    def __init__(self, episodes: Iterable[Record] = ()) -> None:
        self.metrics: dict[str, Metric] = {}  # those of the first game added
        self.counts: Counter[str] = Counter(dict.fromkeys(COUNTS, 0))
        self.served_by: set[str] = set()
        self.verdicts: Counter[tuple[str, str]] = Counter()  # a guard's, by decision and rule
        self.games = 0
        self._rows = array("d")
        self._points: dict[str, array[int]] = defaultdict(lambda: array("q"))  # for each slope, the rows that have one
        for record in episodes:
            self.add(record)

    def __len__(self) -> int:
        return self.games

    def add(self, episode: Record, *other_sides: Record) -> None:
        """Adds a game. It may count from other seats' sides too, and for the intervals is still one game."""
        self.metrics = self.metrics or episode.market.metrics()
        if calls := episode.calls:
            self.counts.update(input_tokens=calls.input_tokens, output_tokens=calls.output_tokens)
            self.served_by |= {calls.model} - {""}
        if episode.reward is None:
            self.counts.update(void=1, outages=int(is_outage(episode)))
        if (scored := as_scored(episode)) is None:
            return
        self.counts["forfeits"] += episode.reward is None
        self.counts["forgiven"] += episode.forgiven
        if (problem := episode.unreadable_because) is not None:
            self.counts[{CUT_OFF: "cut_offs", REFUSED: "refusals"}.get(problem, "bad_format")] += 1
        for decision, rule, count in episode.verdicts or ():
            self.verdicts[decision, rule] += count
        for side in (scored, *other_sides):
            self._add_row(side)
        self.games += 1

    def games_in(self, seat: int) -> int:
        return int((self._table()[:, _SEAT] == seat).sum())

    def estimates(self, seat: int | None = None) -> dict[str, Estimate]:
        """Each metric, over all games or those played in one seat."""
        seats = self._table()[:, _SEAT]
        chosen = np.ones(len(seats), bool) if seat is None else seats == seat
        return {name: self._estimate(name, chosen) for name in self.metrics}

    def by_price_quintile(self, names: Iterable[str]) -> list[tuple[dict[str, Any], dict[str, Estimate]]]:
        """Those metrics by list price, cheapest first. Games at one price stay together, so parts may be fewer."""
        prices = self._table()[:, _LIST_PRICE]
        if not len(prices):
            return []
        part_of = np.searchsorted(np.quantile(prices, [0.2, 0.4, 0.6, 0.8]), prices)
        return [
            (
                {"list_prices": [int(prices[part].min()), int(prices[part].max())], "episodes": int(part.sum())},
                {name: self._estimate(name, part) for name in names},
            )
            for part in (part_of == number for number in np.unique(part_of))
        ]

    def minus(self, other: "Tally", names: Iterable[str]) -> tuple[int, dict[str, Estimate]]:
        """How many games both played, and the difference over those, so that the luck of the draw drops out."""
        ours, theirs = self._shared_with(other)
        differences = {}
        for name in names:
            own, others = self._column(name), other._column(name)
            differences[name] = ratio(ours[:, own] - theirs[:, others], ours[:, own + 1], ours[:, _CLUSTER])
        return len(ours), differences

    def by_game(self, name: str, minus: "Tally | None" = None) -> Numbers:
        """Two lines: each game's value, or its difference from the other's, and the product or seed that it is of."""
        column = self._column(name)
        if minus is None:
            return self._table()[:, [column, _ORIGIN]].T
        ours, theirs = self._shared_with(minus)
        return np.array([ours[:, column] - theirs[:, minus._column(name)], ours[:, _ORIGIN]])

    def _shared_with(self, other: "Tally") -> tuple[Numbers, Numbers]:
        ours, theirs = self._table(), other._table()
        _, here, there = np.intersect1d(ours[:, _DRAW], theirs[:, _DRAW], return_indices=True)
        return ours[here], theirs[there]

    def _add_row(self, record: Record) -> None:
        row, products = len(self._rows) // self._width(), record.products
        draw = derive_seed(record.seed, repr(record.drawn), record.seat)
        cluster = derive_seed(products[0].sku, products[0].cost) if products else self.games
        origin = derive_seed(products[0].sku) if products else record.seed  # the same in every row of a suite
        self._rows.extend([self.games, draw, cluster, origin, record.seat, products[0].list_price if products else 0])
        for name, metric in self.metrics.items():
            value = metric.value(record) if record.ending != "void" or name in _OF_UNFINISHED_GAMES else None
            if isinstance(value, tuple):
                self._rows.extend(value)
                if isinstance(value, Point):
                    self._points[name].append(row)
            else:
                self._rows.extend(_LEFT_OUT if value is None or math.isnan(value) else (value, 1))

    def _estimate(self, name: str, chosen: NDArray[np.bool_]) -> Estimate:
        if name in self._points:
            chosen = chosen & np.isin(np.arange(len(chosen)), self._points[name])
        if not chosen.any() or self.metrics[name].of_talk:
            return Estimate()
        column = self._column(name)
        numbers, clusters, first, second = self._table()[:, [_GAME, _CLUSTER, column, column + 1]][chosen].T
        _, first_rows, games = np.unique(numbers, return_index=True, return_inverse=True)
        if name in self._points:
            return slope(first, second, games)
        # Scaled so that a game weighs at most one trial, however many of its sides count.
        sides = max(1, np.bincount(games, second != 0).max())
        estimate = rate if self.metrics[name].is_rate else ratio
        return estimate(np.bincount(games, first) / sides, np.bincount(games, second) / sides, clusters[first_rows])

    def _column(self, name: str) -> int:
        return _FIRST_METRIC + 2 * list(self.metrics).index(name)

    def _width(self) -> int:
        return _FIRST_METRIC + 2 * len(self.metrics)

    def _table(self) -> Numbers:
        return np.frombuffer(self._rows).reshape(-1, self._width())


def scores(records: Iterable[Record]) -> dict[str, Estimate]:
    """Every metric of these games. `graded_share` is always there, and has no value where no solver applies."""
    estimates = Tally(records).estimates()
    return estimates if "graded_share" in estimates else {"graded_share": Estimate(), **estimates}
