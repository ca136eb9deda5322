"""The market's own way to play an evaluation's games."""

from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple

from haggler.agents.guard.gate import Guard
from haggler.agents.roster import Entrant, Roster
from haggler.envs.catalog.products import Product, Split
from haggler.envs.engine.core import AnyScenario, Player, Record, Rules
from haggler.eval.market.held_out import is_held_out
from haggler.eval.market.plan import MarketMatch, business_matches, scored_matches
from haggler.eval.play import batches
from haggler.eval.play.lineup import training_record
from haggler.eval.play.matches import play_missing
from haggler.eval.play.records import RecordFile, RecordKey
from haggler.eval.play.suite import Row


def draw_games(market: Rules, products: Sequence[Product], split: Split, count: int, seed: int) -> list[Any]:
    return list(batches.draw_games(market, products, split, count, seed))


def play_games(
    name: str,
    seller: Entrant,
    scenarios: Sequence[AnyScenario],
    buyers: Player | None = None,
    guard: Guard | None = None,
    grade: bool = True,
) -> Generator[Record, None, None]:
    return batches.play_games(name, seller, scenarios, buyers, guard, grade)


def play_split(
    rules: Rules, products: Sequence[Product], split: Split, count: int, part: slice, player: Any, counterpart: Any
) -> list[Record]:
    return list(play_games(split, Entrant(player), draw_games(rules, products, split, count, 0)[part], counterpart))


class Run(NamedTuple):
    player: str
    guard: Guard | None
    rows: Sequence[Row]
    shift: int | None = None

    @property
    def name(self) -> str:
        return MarketMatch(*self).name

    @property
    def free(self) -> bool:
        return MarketMatch(*self).free

    def stamp(self, roster: Roster) -> str:
        return MarketMatch(*self).fingerprint(roster)

    def record_keys(self) -> list[RecordKey]:
        return MarketMatch(*self).record_keys()

    def play_missing(self, make: Callable[[], Entrant], buyers: Player, records: RecordFile) -> None:
        def labels(player: str, row: Row) -> dict[str, Any]:
            return {"axis": row.axis, "held_out": is_held_out(row.axis, row.scenarios, training_record(player))}

        play_missing(MarketMatch(*self), records, lambda _: [make()], buyers, labels)


def scored_runs(rows: dict[str, list[Row]], guard: Guard | None) -> list[Run]:
    return [Run(m.player, m.guard, m.rows, m.shift) for m in scored_matches(rows, guard)]


def business_runs(rows: dict[str, list[Row]], guard: Guard | None, fixed_percent: int) -> list[Run]:
    return [Run(m.player, m.guard, m.rows, m.shift) for m in business_matches(rows, guard, fixed_percent)]
