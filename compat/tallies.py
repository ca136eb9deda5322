"""The market's and the duels' own metrics and tallies."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from haggler.envs.duel.definition import Duel
from haggler.envs.duel.record import DuelRecord
from haggler.envs.engine.core import Record
from haggler.envs.engine.metrics import Ratio
from haggler.envs.market.definition import load_market
from haggler.envs.market.metrics import MARKET_METRICS
from haggler.envs.market.record import Episode
from haggler.eval.market.report import MarketSummariser
from haggler.eval.stats import tally
from haggler.eval.stats.intervals import Estimate

Terms = tuple[float, float]


class Metric(NamedTuple):
    terms: Callable[[Episode], Terms]
    is_rate: bool = False


def mean_of(figure: Callable[[Episode], Any], is_rate: bool = False) -> Metric:
    def terms(episode: Episode) -> Terms:
        value = figure(episode)
        return (0, 0) if value is None else value if isinstance(value, Ratio) else (value, 1)

    return Metric(terms, is_rate)


METRICS = {name: mean_of(metric.value, metric.is_rate) for name, metric in MARKET_METRICS.items()}


class Tally(tally.Tally):
    def __init__(self, episodes: Iterable[Episode] = ()) -> None:
        super().__init__(episodes, load_market())


class DuelTally(tally.Tally):
    def __init__(self, market: Duel) -> None:
        super().__init__(market=market)
        self.measures = self.metrics

    def add(self, record: DuelRecord, both_sides: bool = False) -> None:  # type: ignore[override]
        super().add(record, *([record.from_other_side()] if both_sides else []))

    def minus(self, other: "DuelTally") -> tuple[int, Estimate]:  # type: ignore[override]
        count, differences = super().minus(other, ["reward"])
        return count, differences["reward"]


def measure(episodes: Iterable[Episode]) -> dict[str, Estimate]:
    return Tally(episodes).estimates()


def measure_duels(records: Sequence[DuelRecord]) -> dict[str, Estimate]:
    return tally.Tally(records).estimates()


def scores(records: Sequence[Record]) -> dict[str, Estimate]:
    return tally.scores(records) if records else measure([])


def summarise(episodes: Iterable[Episode]) -> dict[str, Any]:
    return {key: part for key, part in MarketSummariser().summarise(episodes).items() if key != "business"}
