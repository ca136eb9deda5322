"""One player's games in one market, kept as a few numbers each."""

from array import array
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from haggler.envs.engine.games import Record
from haggler.envs.market.metrics import METRICS
from haggler.envs.market.moves import CUT_OFF, REFUSED
from haggler.envs.market.record import Episode
from haggler.envs.market.scenario import derive_seed
from haggler.eval.stats.intervals import Estimate, rate, ratio

COUNTS = ("void", "outages", "cut_offs", "refusals", "bad_format", "input_tokens", "output_tokens")
_WIDTH = 3 + 2 * len(METRICS)


class Counts:
    """What a player's games used, and how they failed."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter(dict.fromkeys(COUNTS, 0))
        self.served_by: set[str] = set()

    def count(self, record: Record) -> None:
        if calls := record.calls:
            self.counts.update(input_tokens=calls.input_tokens, output_tokens=calls.output_tokens)
            self.served_by |= {calls.model} - {""}
        if record.reward is None:
            self.counts.update(void=1, outages=int(record.outage))

    def count_unreadable(self, problem: str) -> None:
        self.counts[{CUT_OFF: "cut_offs", REFUSED: "refusals"}.get(problem, "bad_format")] += 1


class Tally(Counts):
    def __init__(self, episodes: Iterable[Episode] = ()) -> None:
        super().__init__()
        self.verdicts: Counter[tuple[str, str]] = Counter()  # a guard's, by decision and rule
        self._games = array("d")  # for each game that is not void: seed, product, list price, and each metric's terms
        for episode in episodes:
            self.add(episode)

    def __len__(self) -> int:
        return len(self._games) // _WIDTH

    def add(self, episode: Episode) -> None:
        self.count(episode)
        if episode.reward is None:
            return
        for decision, rule, count in episode.verdicts or ():
            self.verdicts[decision, rule] += count
        if episode.ending == "unreadable":
            self.count_unreadable(episode.exchanges[-1].move.problem)
        product = episode.product
        self._games.extend([episode.seed, derive_seed(product.sku, product.cost), product.list_price])
        for metric in METRICS.values():
            self._games.extend(metric.terms(episode))

    def estimates(self) -> dict[str, Estimate]:
        table = self._table()
        return {name: _estimate(name, table) for name in METRICS}

    def by_price_quintile(self, names: Iterable[str]) -> list[tuple[dict[str, Any], dict[str, Estimate]]]:
        """The cheapest first. Games at one price stay together, so there may be fewer than five parts."""
        table = self._table()
        if not len(table):
            return []
        part_of = np.searchsorted(np.quantile(table[:, 2], [0.2, 0.4, 0.6, 0.8]), table[:, 2])
        return [
            (
                {"list_prices": [int(part[:, 2].min()), int(part[:, 2].max())], "episodes": len(part)},
                {name: _estimate(name, part) for name in names},
            )
            for part in (table[part_of == number] for number in np.unique(part_of))
        ]

    def minus(self, other: "Tally", names: Iterable[str]) -> tuple[int, dict[str, Estimate]]:
        """Over the games that both played, so that the luck of the draw drops out; and how many those are."""
        ours, theirs = self._table(), other._table()
        _, here, there = np.intersect1d(ours[:, 0], theirs[:, 0], return_indices=True)
        same_product = (ours[here, 1:3] == theirs[there, 1:3]).all(1)
        ours, theirs = ours[here[same_product]], theirs[there[same_product]]
        columns = {name: _column(name) for name in names}
        return len(ours), {
            name: ratio(ours[:, top] - theirs[:, top], ours[:, top + 1], ours[:, 1]) for name, top in columns.items()
        }

    def _table(self) -> NDArray[np.float64]:
        return np.array(self._games).reshape(-1, _WIDTH)


def _column(name: str) -> int:
    return 3 + 2 * list(METRICS).index(name)


def _estimate(name: str, table: NDArray[np.float64]) -> Estimate:
    top = _column(name)
    return (rate if METRICS[name].is_rate else ratio)(table[:, top], table[:, top + 1], table[:, 1])


def measure(episodes: Iterable[Episode]) -> dict[str, Estimate]:
    return Tally(episodes).estimates()
