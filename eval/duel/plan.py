"""What a two-sided game adds to an evaluation's plan: the players' games against each other, and people's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from typing import Any

from haggler.configs.errors import InputError
from haggler.envs.duel.record import DuelRecord
from haggler.eval.duel.cross_play import CROSS_NAME, CROSS_PLAN_NAME, cross_draws
from haggler.eval.duel.humans import read_corpus, save_humans
from haggler.eval.duel.matches import CrossMatch, cross_key
from haggler.eval.play.batches import draw_games
from haggler.eval.play.lineup import training_record
from haggler.eval.play.matches import Match, Work
from haggler.eval.play.plan import Plan, PlanOptions
from haggler.eval.play.suite import Row

CROSS_EPISODES = 25  # draws for each pair


@dataclass
class TwoSidedPlan(Plan):
    """Each player meets the market's counterpart, and then each other player."""

    KIND = "two-sided games"

    cross_episodes: int = 0  # 0 for no cross-play
    humans: list[DuelRecord] = field(default_factory=list)

    @staticmethod
    def own_flags(players: Sequence[str], options: PlanOptions) -> dict[str, object]:
        return {"--cross-episodes": options.cross_episodes, "--humans": options.humans}

    def admit(self, names: Sequence[str], rows: list[Row]) -> None:
        options = self.options
        if options.cross_episodes and not options.cross_play:
            raise InputError("--cross-episodes has no use with --no-cross-play")
        super().admit(names, rows)
        if options.cross_play:
            self.cross_episodes = options.cross_episodes or min(len(rows[0].scenarios), CROSS_EPISODES)
        if options.humans is not None:
            self.humans = read_corpus(rows[0].market, Path(options.humans))

    def cross_matches(self, draws: int) -> list[CrossMatch]:
        """Each pair's match.

        In the first row, and its twin without talk. A pair is in the order of its names, so it is played once.
        """
        first, split, seed = self.all_rows[0], self.options.split, self.roster.seed
        markets = [row.market for row in self.all_rows if row.market in (first.market, first.market.without_talk())]
        rows = [first._replace(scenarios=draw_games(rules, first.products, split, draws, seed)) for rules in markets]
        pairs = combinations(sorted(self.players), 2) if draws else ()
        return [CrossMatch(player, None, [row], opponent) for player, opponent in pairs for row in rows]

    def quoted_matches(self) -> list[Match]:
        return [*self.matches(), *self.cross_matches(self.cross_episodes)]

    def open_files(self, out: Path, overwrite: bool) -> list[Work]:
        earlier_draws = cross_draws(out)
        if 0 < self.cross_episodes < earlier_draws and not overwrite:
            raise InputError(
                f"{out} holds cross-play on {earlier_draws} draws; give --cross-episodes {earlier_draws} to keep them "
                "all, or add --overwrite"
            )
        files = super().open_files(out, overwrite)
        # Earlier cross-play is kept even when none is asked for, but only as far as it still applies.
        draws = self.cross_episodes or earlier_draws
        if (pairs := self.cross_matches(draws)) or earlier_draws:
            names = CROSS_NAME, CROSS_PLAN_NAME
            crossed = self.record_file(out, pairs, {"draws": draws}, overwrite, names, cross_key)
            files.append(Work(crossed, pairs, pairs if self.cross_episodes else []))
        save_humans(out, self.humans)
        return files

    def labels(self, player: str, row: Row) -> dict[str, Any]:
        """A suite's labels. With no suite, a duel's format keeps `held_out` for each player, in the `context`."""
        return super().labels(player, row) if self.options.suite else {}

    def context(self, matches: Sequence[Match]) -> dict[str, Any]:
        held_out = {name: self.is_held_out(rows[0], training_record(name)) for name, rows in self.rows.items()}
        return super().context(matches) | {"held_out": held_out}
