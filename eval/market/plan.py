"""What the market adds to an evaluation's plan: the solver, the guard, and the business view's games."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from haggler.agents.counterparts.buyers import Turn
from haggler.agents.guard.gate import Guard
from haggler.agents.manifest import Stage
from haggler.agents.roster import NEED_THE_SOLVER, TOLD, Roster, is_api
from haggler.agents.solver.beliefs import UnsolvableError
from haggler.agents.solver.induction import solve
from haggler.configs import user_code
from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product, Split, can_split, products_in
from haggler.envs.engine.game import Record
from haggler.envs.engine.keys import is_model
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.keys import RECORDED
from haggler.envs.market.rules import Market
from haggler.eval.business.games import (
    BUSINESS_NAME,
    BUSINESS_PLAN_NAME,
    SHIFTS,
    across_catalogue,
    best_fixed_percent,
    can_be_replayed,
    case_name,
    in_sample,
    shifted,
)
from haggler.eval.market.held_out import is_held_out
from haggler.eval.market.replay import BIAS, RULES, replay_market, replayed, unseen
from haggler.eval.play.batches import Draws
from haggler.eval.play.matches import Match, Work
from haggler.eval.play.plan import Plan, PlanOptions
from haggler.eval.play.suite import Row

MAX_UNASKED_GAMES = 1000  # that a local model plays for the business view


@dataclass(frozen=True)
class MarketMatch(Match):
    """One player in all of its rows, or in the business view's games."""

    shift: int | None = None  # in a game for the business view: of the counterparts' limits, in percent
    whole_catalogue: bool = False

    @property
    def title(self) -> str:
        return self.name if self.shift is None else f"{self.name} in {self._name_of(self.rows[0].market)}"

    @property
    def is_scored(self) -> bool:
        return self.shift is None and not self.is_replay  # the solver's grades are for the buyers that it assumes

    @property
    def is_replay(self) -> bool:
        return bool(self.rows[0].scenarios[0].buyers[0].strategy == RECORDED)

    @property
    def free(self) -> bool:
        """Whether it calls no model, and no code of the user's, in either seat."""
        market = self.rows[0].market
        return not (
            is_model(self.player) or user_code.is_code(self.player) or market.buyer_models or market.opponent_code
        )

    @property
    def played_unasked(self) -> bool:
        """Whether the business view plays it without `--business`: it costs no money, and little time."""
        local = not (is_api(self.player) or self.rows[0].market.buyer_models) and self.shift == 0
        return self.free or (self.whole_catalogue and local and len(self.rows[0].scenarios) <= MAX_UNASKED_GAMES)

    def fingerprint(self, roster: Roster) -> str:
        floors = [(product.sku, product.floor) for product in roster.catalog if self.guard and product.floor]
        return super().fingerprint(roster) + (f", floors {derive_seed(repr(floors))}" if floors else "")

    @cached_property
    def scenarios(self) -> Sequence[Any]:
        games = [game for row in self.rows for game in row.scenarios]
        return Draws(len(games), lambda place: shifted(games[place], self.shift or 0))

    def record_keys(self) -> list[tuple[str, str, int]]:
        return [(self.name, self._name_of(game.market), game.seed) for row in self.rows for game in row.scenarios]

    def filed(self, record: Any) -> Record:
        if self.shift is not None:
            record = record.with_market(record.market.model_copy(update={"name": self._name_of(record.market)}))
        elif self.is_replay:
            played = {"counterpart": ((RECORDED, 1.0),), "population": None}
            record = replace(record.with_market(record.market.model_copy(update=played)), held_out=None)
        return cast(Record, record)

    def _name_of(self, market: Market) -> str:
        return market.name if self.shift is None else case_name(market, self.shift, self.whole_catalogue)


@dataclass
class MarketPlan(Plan):
    """The plan in the market. With a guard, each player plays every game without it and behind it."""

    KIND = "the market game"

    guard: Guard | None = None
    business: bool = False  # whether to play the business view's games even where they need a model

    @staticmethod
    def own_flags(players: Sequence[str], options: PlanOptions) -> dict[str, object]:
        flags = {"--business": options.business, "--base-buyer": options.base_buyer}
        flags |= {"--replay": options.replay is not None, "--no-business": options.no_business}
        return {**flags, "--told": options.told == "yes", **{name: name.endswith(TOLD) for name in players}}

    @staticmethod
    def draw(roster: Roster, options: PlanOptions) -> tuple[list[Row], list[str]]:
        if options.replay is None:
            return Plan.draw(roster, options)
        if options.suite or options.without_talk or options.business:
            raise InputError("--replay plays the log's own buyers, so leave out --suite, --without-talk and --business")
        market = replay_market(cast(Market, roster.market))
        log = unseen(cast(Market, roster.market), options.replay)
        games = replayed(market, log.threads[: options.episodes], roster.catalog)
        return [Row("strategies", games, roster.catalog)], list(log.notes)

    @property
    def market(self) -> Market:
        return cast(Market, self.roster.market)

    def admit(self, names: Sequence[str], rows: list[Row]) -> None:
        products, self.business = self.roster.catalog, self.options.business
        self.guard = self.checked_guard(rows)
        if self.guard:
            self.notes += self.guard.unsellable(self.market, products)
        if self.options.replay is not None:
            names = [*(name for name in names if name not in RULES), *RULES]
            self.notes[:0] = [f"Each player meets {len(rows[0].scenarios):,} logged buyers, one at a time.", BIAS]
        else:
            self.notes.insert(0, _source_note(products, self.options.split))
            if self.market.buyer_models or self.market.opponent_code:
                self.notes.append(f"The other side is played by {self.market.counterpart_kind}.")
        faults = {row.market.name: fault for row in rows if (fault := _solver_fault(row))}
        if faults:
            several = f"no solver applies in {len(faults)} rows, which show rewards"
            self.notes.append(f"No shares of the optimum: {several if len(rows) > 1 else next(iter(faults.values()))}.")
        for name in names:
            theirs = [row for row in rows if name not in NEED_THE_SOLVER or row.market.name not in faults]
            if len(theirs) < len(rows):
                self.notes.append(f"{name} is left out{' there' if theirs else ''}, because it needs the solver.")
            if theirs:
                self.rows[name] = theirs
        if not self.rows:
            raise next(iter(faults.values()), InputError("no players are named"))

    def matches(self) -> list[MarketMatch]:
        return scored_matches(self.rows, self.guard)

    def quoted_matches(self) -> list[MarketMatch]:
        return scored_matches(self.rows, None)

    def open_files(self, out: Path, overwrite: bool) -> list[Work]:
        files, matches = super().open_files(out, overwrite), self._business_matches()
        # These follow from the others, so what no longer applies here has just been dropped there too.
        further = self.record_file(out, matches, {}, True, (BUSINESS_NAME, BUSINESS_PLAN_NAME))
        wanted = [match for match in matches if self.business or match.played_unasked]
        return [*files, Work(further, matches, [] if self.options.no_business else wanted)]

    def _business_matches(self) -> list[MarketMatch]:
        """Over the whole of a user's catalogue, if every player is to play that, and else over the scored games."""
        if self.options.replay is not None:
            return []
        first = next(iter(self.rows.values()))[0]
        if games := across_catalogue(first.market, self.roster.catalog, len(first.scenarios), self.roster.seed):
            matches = business_matches(self.rows, self.guard, self._fixed_percent, first._replace(scenarios=games))
            if self.business or all(match.played_unasked for match in matches if match.shift == 0):
                return matches
            if not self.options.no_business:
                self.notes.append(
                    "For a business view of the whole catalogue, add --business, which calls the models again."
                )
        return business_matches(self.rows, self.guard, self._fixed_percent)

    def is_held_out(self, row: Row, stages: Sequence[Stage]) -> bool | None:
        return is_held_out(row.axis, row.scenarios, stages)

    def context(self, matches: Sequence[Match]) -> dict[str, Any]:
        percents = {matches[0].rows[0].market.name: self._fixed_percent}
        return super().context(matches) | {"fixed_percent": percents, "no_business": self.options.no_business}

    def opponent_call(self, view: Any) -> tuple[str, list[dict[str, str]], int]:
        turn = Turn.of(view)
        return turn.member.player, turn.messages, len(view.heard)

    def dry_run_note(self) -> str:
        if (times := (2 if self.guard else 1) * (3 if self.business else 1)) == 1:
            return ""
        return (
            f"This is for playing each game once. --guard and --business replay them, for up to {times} times as "
            "much; a question that a game has already asked is answered from the cache."
        )

    @cached_property
    def _fixed_percent(self) -> int:
        return best_fixed_percent(self.market, products_in(self.roster.catalog, "train"))


def scored_matches(rows: dict[str, list[Row]], guard: Guard | None) -> list[MarketMatch]:
    gates = [None, guard] if guard else [None]
    return [MarketMatch(player, gate, theirs) for player, theirs in rows.items() for gate in gates]


def business_matches(
    rows: dict[str, list[Row]], guard: Guard | None, fixed_percent: int, whole_catalogue: Row | None = None
) -> list[MarketMatch]:
    """The business view's, in the first row's market. The report replays the simple rules itself, where it can."""
    first = next(iter(rows.values()))[0]
    market = first.market
    row = first._replace(scenarios=[game for game in first.scenarios if in_sample(game.seed, len(first.scenarios))])
    matches = [match for match in scored_matches(rows, guard) if match.rows[0].market.name == market.name]
    cases = [(match.player, match.guard, shift) for match in matches for shift in SHIFTS if shift or whole_catalogue]
    if not can_be_replayed(market):
        cases += [(f"fixed:{percent}", None, shift) for percent in (100, fixed_percent) for shift in SHIFTS]
    row, whole = whole_catalogue or row, whole_catalogue is not None
    return [MarketMatch(player, gate, [row], shift, whole) for player, gate, shift in dict.fromkeys(cases)]


def _source_note(products: Sequence[Product], split: Split) -> str:
    if can_split(products):
        return f"Games are drawn from the {len(products_in(products, split))} {split} products of {len(products)}."
    return f"The catalogue is too small to split, so all {len(products)} products are played and none is held out."


def _solver_fault(row: Row) -> UnsolvableError | None:
    try:
        solve(row.market, row.scenarios[0].product)
    except UnsolvableError as error:
        return error
    return None
