"""The duels' own plan and matches, and the entry points that gave or took them."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any, cast

from haggler.agents.loaded_players import LoadedPlayers
from haggler.agents.roster import Entrant, Makers, Roster
from haggler.envs.catalog.products import Product, Split
from haggler.envs.duel.definition import Duel
from haggler.envs.duel.record import DuelRecord
from haggler.envs.duel.scenario import DuelScenario
from haggler.envs.engine.core import Player
from haggler.envs.engine.seeds import derive_seed
from haggler.eval.duel.matches import CrossMatch
from haggler.eval.duel.plan import TwoSidedPlan
from haggler.eval.play import dry_run, evaluation
from haggler.eval.play import matches as current
from haggler.eval.play.batches import Draws, play_games
from haggler.eval.play.dry_run import CostEstimate
from haggler.eval.play.plan import Plan, PlanOptions
from haggler.eval.play.records import RecordKey
from haggler.eval.play.suite import Row


@dataclass(frozen=True)
class Match:
    market: Duel
    products: Sequence[Product]
    seeds: Sequence[int]
    player: str
    opponent: str = ""

    def __len__(self) -> int:
        return len(self._current.scenarios)

    @property
    def players(self) -> list[str]:
        return self._current.players

    @property
    def name(self) -> str:
        return self._current.name

    def scenario(self, place: int) -> DuelScenario:
        return cast(DuelScenario, self._current.scenarios[place])

    def record_keys(self) -> list[RecordKey]:
        return self._current.record_keys()

    @cached_property
    def _current(self) -> current.Match:
        draws = Draws(len(self.seeds), lambda place: self.market.draw_scenario(self.products, self.seeds[place]))
        given = self.player, None, [Row("products", draws, self.products)]
        return CrossMatch(*given, self.opponent) if self.opponent else current.Match(*given)


def play_match(match: Match, places: Sequence[int], player: Player, opponent: Player) -> Generator[Any, None, None]:
    return play_scenarios(match.player, match.scenario, places, player, opponent)


def play_scenarios(
    name: str, scenario: Callable[[int], DuelScenario], places: Sequence[int], player: Player, opponent: Player
) -> Generator[Any, None, None]:
    """As released, a record names the opponent that its scenario does."""
    draws = [scenario(place) for place in places]
    named = {(draw.seed, draw.seat, draw.opener): draw.strategy for draw in draws}
    with closing(play_games(name, Entrant(player), draws, opponent)) as records:
        yield from (replace(game, opponent=named[game.seed, game.seat, game.opener]) for game in records)


@dataclass
class DuelPlan:
    roster: Roster
    players: list[str]
    markets: list[Duel]
    products: Sequence[Product]
    split: Split
    episodes: int
    cross_episodes: int
    humans: list[DuelRecord]
    notes: list[str]
    max_cost: float | None

    def matches(self) -> list[Match]:
        seeds = self._seeds(self.episodes)
        return [Match(market, self.products, seeds, player) for player in self.players for market in self.markets]

    def cross_matches(self) -> list[Match]:
        seeds, pairs = self._seeds(self.cross_episodes), combinations(sorted(self.players), 2)
        return [Match(market, self.products, seeds, *pair) for pair in pairs for market in self.markets if seeds]

    def _seeds(self, count: int) -> list[int]:
        return [derive_seed(self.split, self.roster.seed, index) for index in range(count)]


def plan_duels(
    names: Sequence[str],
    market: Duel,
    roster: Roster,
    split: Split,
    episodes: int,
    cross_episodes: int,
    without_talk: bool,
    humans: str | Path | None,
    max_cost: float | None,
) -> DuelPlan:
    options = PlanOptions(episodes=episodes, split=split, without_talk=without_talk, humans=humans)
    options = replace(options, cross_play=bool(cross_episodes), cross_episodes=cross_episodes)
    return _released(TwoSidedPlan.make(names, replace(roster, market=market), options, max_cost))


def play_duel_plan(plan: DuelPlan, makers: Makers, roster: Roster, out: Path, overwrite: bool) -> str:
    return evaluation.play_plan(_current(plan), LoadedPlayers(makers, roster), roster.counterpart(), out, overwrite)


def plan_evaluation(players: Sequence[str], **flags: Any) -> Plan | DuelPlan:
    plan = evaluation.plan_evaluation(players, **flags)
    return _released(plan) if isinstance(plan, TwoSidedPlan) and not plan.options.suite else plan


def run_evaluation(plan: Plan | DuelPlan, out: Path, overwrite: bool = False) -> dict[str, Any]:
    return evaluation.run_evaluation(_current(plan), out, overwrite)


def quote(plan: Plan | DuelPlan) -> list[CostEstimate]:
    return dry_run.quote(_current(plan))


def _released(plan: TwoSidedPlan) -> DuelPlan:
    rows = plan.all_rows
    games = rows[0].products, plan.options.split, len(rows[0].scenarios), plan.cross_episodes, plan.humans
    return DuelPlan(plan.roster, plan.players, [row.market for row in rows], *games, plan.notes, plan.max_cost)


def _current(plan: Plan | DuelPlan) -> Plan:
    if isinstance(plan, Plan):
        return plan
    rows = [Match(market, plan.products, plan._seeds(plan.episodes), "")._current.rows[0] for market in plan.markets]
    given = plan.roster, dict.fromkeys(plan.players, rows), plan.notes, plan.max_cost, plan.cross_episodes, plan.humans
    return TwoSidedPlan(*given, options=PlanOptions(split=plan.split))
