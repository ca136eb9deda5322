"""Plays, scores and audits players. Heavy imports wait inside the functions, since a game's file imports this."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from haggler.agents.roster import Roster
from haggler.agents.solver.induction import solve
from haggler.api.loading import MarketArgument, PlayerArgument, as_name, read_records, rules_of
from haggler.configs.errors import InputError
from haggler.configs.files import ConfigSource
from haggler.envs.catalog.load import CatalogSource, load_catalog
from haggler.envs.catalog.products import Product, Split, products_in
from haggler.envs.engine.core import Rules
from haggler.envs.engine.game import Record
from haggler.envs.market.rules import load_market
from haggler.eval.lineup import check_seat, one_player, rules_to_play, with_base_buyer

if TYPE_CHECKING:
    from haggler.eval.audit.findings import Findings
    from haggler.eval.stats.intervals import Estimate


@dataclass(frozen=True)
class Evaluation:
    """A finished evaluation."""

    folder: Path
    summary: dict[str, Any] = field(repr=False)  # as in its `summary.json`

    @property
    def results(self) -> list[dict[str, Any]]:
        """An entry for each player in each market, with every metric and its interval."""
        return list(self.summary["results"])

    def records(self) -> list[Record]:
        return read_records(self.folder)


def evaluate(
    players: PlayerArgument | Sequence[PlayerArgument],
    out: str | Path,
    *,
    market: MarketArgument | None = None,
    counterpart: PlayerArgument | None = None,
    catalog: CatalogSource = "demo",
    suite: ConfigSource | None = None,
    episodes: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
    **flags: Any,
) -> Evaluation:
    """`haggler eval`: plays the same games with each player, and writes the records and the report to `out`."""
    from haggler.eval.run import plan_evaluation, run_evaluation

    listed = players if isinstance(players, Sequence) and not isinstance(players, str) else [players]
    names, folder = [as_name(player) for player in listed], Path(out).expanduser()
    _check_count(episodes)
    if against := flags.get("against"):
        flags["against"] = [as_name(player) for player in (against if isinstance(against, list | tuple) else [against])]
    flags["market"], flags["counterpart"] = _as_flags(market, counterpart)
    plan = plan_evaluation(names, catalog=catalog, suite=suite, episodes=episodes, seed=seed, **flags)
    return Evaluation(folder, run_evaluation(plan, folder, overwrite))


def play(
    player: PlayerArgument,
    *,
    market: MarketArgument | None = None,
    counterpart: PlayerArgument | None = None,
    catalog: CatalogSource = "demo",
    split: Split = "held-out",
    episodes: int = 100,
    seed: int = 0,
) -> list[Record]:
    """The records of the games that `evaluate` would play, with nothing written."""
    from haggler.eval.playing import draw_games, play_games

    _check_count(episodes)
    name, products = one_player(as_name(player)), load_catalog(catalog)
    rules = with_base_buyer(rules_to_play([name], *_as_flags(market, counterpart)), None, [name])
    check_seat(name, rules)
    rules.check_catalog(products)
    roster = Roster(rules, products, seed)
    games = draw_games(rules, products_in(products, split), split, episodes, seed)
    return list(play_games(name, roster.maker(name)(), games, roster.counterpart()))


def scores(records: Iterable[Record]) -> "dict[str, Estimate]":
    """Every metric of one player's games under one set of rules, each with its 95% interval."""
    from haggler.eval.stats.tally import Tally

    games = list(records)
    if len(players := sorted({record.player for record in games})) > 1:
        raise InputError(f"scores: these records are of several players: {', '.join(players)}")
    if other := next((record.market for record in games if record.market != games[0].market), None):
        raise InputError(f"scores: these records are of several markets: {games[0].market.name}, {other.name}")
    return Tally(games).estimates()


def audit(
    player: PlayerArgument,
    out: str | Path,
    *,
    market: MarketArgument | None = None,
    overwrite: bool = False,
    **flags: Any,
) -> "Findings":
    """`haggler audit`: profiles a player's conduct, and writes the findings and the report to `out`."""
    from haggler.eval.audit import run

    rules = None if market is None else rules_of(market)
    return run.audit(as_name(player), Path(out).expanduser(), market=rules, overwrite=overwrite, **flags)


def optimum(product: Product, *, market: MarketArgument = "market") -> float:
    """The reward that the best possible seller expects on a product. It needs a market that the solver can solve."""
    return solve(load_market(rules_of(market)), product).value


def _as_flags(market: MarketArgument | None, counterpart: PlayerArgument | None) -> tuple[Rules | None, str | None]:
    return None if market is None else rules_of(market), None if counterpart is None else as_name(counterpart)


def _check_count(episodes: int | None) -> None:
    if episodes is not None and episodes < 1:
        raise InputError(f"episodes: must be at least 1 (got {episodes})")
