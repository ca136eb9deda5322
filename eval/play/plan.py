"""Who plays which games in an evaluation. A game with more to offer subclasses `Plan`."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from haggler.agents.guard.gate import Guard, load_guard
from haggler.agents.manifest import Stage
from haggler.agents.roster import NEED_THE_SOLVER, Roster
from haggler.configs import user_code
from haggler.configs.errors import InputError
from haggler.configs.files import ConfigSource
from haggler.envs.catalog.products import Split
from haggler.envs.engine.core import chat_of
from haggler.envs.engine.game import Record
from haggler.envs.market.offers import OfferLog
from haggler.eval.identity import digest, games_digest, sources
from haggler.eval.play.held_out import are_draws_held_out, is_change_held_out
from haggler.eval.play.lineup import Told, training_record, training_rewards, with_base_buyer
from haggler.eval.play.matches import Match, Work
from haggler.eval.play.names import named_line_up
from haggler.eval.play.records import RecordFile, RecordKey
from haggler.eval.play.suite import Row, draw_rows
from haggler.eval.stats.estimated_regret import EstimatedRegret

EPISODES, EPISODES_IN_A_ROW = 500, 100


@dataclass(frozen=True)
class PlanOptions:
    """The flags of `haggler eval` that choose the games."""

    suite: ConfigSource | None = None
    episodes: int | None = None
    split: Split = "held-out"
    without_talk: bool = False
    told: Told = "both"
    base_buyer: str | None = None
    guard: ConfigSource | Guard | None = None
    business: bool = False
    cross_play: bool = True
    cross_episodes: int | None = None
    humans: str | Path | None = None
    grader: str | None = None
    replay: OfferLog | None = None
    no_business: bool = False


@dataclass
class Plan:
    """Who plays which games. Making one checks every file, and plays nothing."""

    KIND: ClassVar[str] = ""  # of game, in the refusal of its `own_flags`

    roster: Roster
    rows: dict[str, list[Row]]  # by player
    notes: list[str]
    max_cost: float | None
    options: PlanOptions = field(default=PlanOptions(), kw_only=True)
    names: dict[str, str] = field(default_factory=dict, kw_only=True)  # that the user gave, by player

    @classmethod
    def make(cls, players: Sequence[str], roster: Roster, options: PlanOptions, max_cost: float | None) -> Self:
        names, given = named_line_up(players, options.told if roster.market.counterpart_briefing() else "no")
        rules = roster.market = with_base_buyer(roster.market, options.base_buyer, names)
        rules.check_catalog(roster.catalog)
        rows, notes = cls.draw(roster, options)
        roster.rows = {row.market.name: row.scenarios for row in rows}
        if options.grader:  # a wrong one is found before any game is played
            EstimatedRegret(options.grader).network.check_fit(rules)
        plan = cls(roster, {}, notes, max_cost, options=options, names=given)
        plan.checked_guard(rows)
        plan.admit(names, rows)
        return plan

    @staticmethod
    def draw(roster: Roster, options: PlanOptions) -> tuple[list[Row], list[str]]:
        """The rows of games, and notes on them."""
        count = options.episodes or (EPISODES_IN_A_ROW if options.suite else EPISODES)
        draws = options.split, count, roster.seed, options.without_talk
        return draw_rows(options.suite, roster.market, roster.catalog, *draws)

    @staticmethod
    def own_flags(players: Sequence[str], options: PlanOptions) -> dict[str, object]:
        """The flags that only this kind of game takes, with the values that they were given."""
        return {}

    @property
    def players(self) -> list[str]:
        return list(self.rows)

    @property
    def all_rows(self) -> list[Row]:
        return list({row.market.name: row for rows in self.rows.values() for row in rows}.values())

    def admit(self, names: Sequence[str], rows: list[Row]) -> None:
        """Gives each player the rows that it can play, and notes why it has no others."""
        rules, count = self.roster.market, len(rows[0].scenarios)
        left_out = [name for name in names if name in NEED_THE_SOLVER and not rules.script(name)]
        reasons = [f"{name} is left out, because no solver applies to this game." for name in left_out]
        self.rows = {name: rows for name in names if name not in left_out}
        if not self.rows:
            raise InputError(f"{' '.join(reasons) or 'No players are named.'} Try {', '.join(rules.script_names())}")
        counterparts = "" if self.options.suite else f", against {', '.join(dict(rules.counterpart))}"
        opening = f"Each player meets the same {count} {self.options.split} draws{counterparts}."
        self.notes = [opening, *self.notes, *reasons]

    def checked_guard(self, rows: Sequence[Row]) -> Guard | None:
        if self.options.guard is None:
            return None
        guard = load_guard(self.options.guard)
        for row in rows:
            guard.check_fit(row.market, self.roster.catalog)
        return guard

    def matches(self) -> Sequence[Match]:
        """Those whose games are scored. With a guard, each player plays every game without it and behind it."""
        gates = dict.fromkeys([None, self.checked_guard(self.all_rows)])
        return [Match(player, gate, [row]) for player, rows in self.rows.items() for gate in gates for row in rows]

    def quoted_matches(self) -> Sequence[Match]:
        """Those that a dry run prices."""
        return self.matches()

    def open_files(self, out: Path, overwrite: bool) -> list[Work]:
        """Claims the folder's files of records, keeping the games that still apply."""
        matches = self.matches()
        return [Work(self.record_file(out, matches, self.context(matches), overwrite), matches, matches)]

    def labels(self, player: str, row: Row) -> dict[str, Any]:
        """What a row's records say of it."""
        return {"axis": row.axis, "held_out": self.is_held_out(row, training_record(player))}

    def is_held_out(self, row: Row, stages: Sequence[Stage]) -> bool | None:
        if row.axis in ("products", "categories", "prices"):
            return are_draws_held_out(row.scenarios[:100], row.products, self.options.split, stages)
        return is_change_held_out(row.axis, row.market, stages)

    def record_file(
        self, out: Path, matches: Sequence[Match], context: dict[str, Any], overwrite: bool, *where: Any
    ) -> RecordFile:
        """Claims a file for these matches, keeping the games whose draws and players are as they were."""
        players = {match.name: match.fingerprint(self.roster) + sources(match.players) for match in matches}
        identity = {"games": self._games_digest, "players": players}
        if code := user_code.class_digest(type(self.roster.market)):
            identity["code"] = code

        def planned() -> dict[RecordKey, Callable[[], Record]]:
            return {key: record for match in matches for key, record in match.planned().items()}

        return RecordFile(out, identity, context, overwrite, *where, planned=planned)

    def context(self, matches: Sequence[Match]) -> dict[str, Any]:
        """What the report needs besides the records."""
        games: dict[str, dict[str, int]] = defaultdict(dict)
        for match in matches:
            games[match.name] |= {row.market.name: len(row.scenarios) for row in match.rows}
        training = {name: [stage.model_dump() for stage in training_record(name)] for name in self.rows}
        context = {"notes": self.notes, "split": self.options.split, "games": games, "training": training}
        context["changes"] = {row.market.name: row.change for row in self.all_rows}
        return context | {"names": self.names, "training_rewards": {name: training_rewards(name) for name in self.rows}}

    def opponent_call(self, view: Any) -> tuple[str, list[dict[str, str]], int]:
        """For a dry run: who would answer a counterpart's view, the chat to send, and its replies so far."""
        return view.strategy, chat_of(view, self.roster.api_dialect), len(view.own_turns())

    def dry_run_note(self) -> str:
        return ""

    @cached_property
    def _games_digest(self) -> str:
        rows = [
            (row.axis, games_digest(row.market, row.products, (game.seed for game in row.scenarios), self.roster))
            for row in self.all_rows
        ]
        logged = self.options.replay.threads if self.options.replay else ()
        return digest([rows, [(thread.name, thread.sku, thread.list_price, thread.bids) for thread in logged]])
