"""Who plays which games in an evaluation, in any game."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations, product
from pathlib import Path
from typing import Any

from haggler.agents.guard.gate import Guard, load_guard
from haggler.agents.roster import NEED_THE_SOLVER, TOLD, TUNED, Roster, from_other_seats, is_api, why_untunable
from haggler.agents.solver.beliefs import UnsolvableError
from haggler.agents.solver.induction import solve
from haggler.configs import user_code
from haggler.configs.errors import InputError
from haggler.configs.files import ConfigSource
from haggler.envs.catalog.products import Split, can_split, products_in
from haggler.envs.duel.rules import Duel
from haggler.envs.engine.core import Rules
from haggler.envs.engine.keys import BASE, EITHER, is_model
from haggler.envs.engine.registry import only
from haggler.envs.games.multi_product.game import MultiProduct
from haggler.envs.market.keys import RECORDED
from haggler.envs.market.offers import OfferLog
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import SELLER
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
from haggler.eval.cross_play import (
    CROSS_NAME,
    CROSS_PLAN_NAME,
    SEATINGS,
    cross_draws,
    cross_key,
    games_per_pair,
    read_corpus,
    save_humans,
)
from haggler.eval.held_out import is_held_out
from haggler.eval.identity import digest, games_digest
from haggler.eval.lineup import (
    Told,
    check_seat,
    check_seller,
    line_up,
    named_line_up,
    training_record,
    training_rewards,
    unseen_seat,
    with_base_buyer,
)
from haggler.eval.matches import Match, Work, in_every_seating, with_buyers_luck
from haggler.eval.playing import draw_games
from haggler.eval.replay import BIAS, RULES, replay_market, replayed, unseen
from haggler.eval.stats.estimated_regret import EstimatedRegret
from haggler.eval.store import PLAN_NAME, RECORDS_NAME, Planned, RecordFile, record_key
from haggler.eval.suite import Row, draw_rows

EPISODES, EPISODES_IN_A_ROW, CROSS_DRAWS = 500, 100, 25
MAX_UNASKED_GAMES = 1000  # that a local model plays for the business view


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
    no_business: bool = False
    cross_play: bool = True
    cross_episodes: int | None = None
    against: Sequence[str] = ()
    transfer: bool = False
    humans: str | Path | None = None
    grader: str | None = None
    replay: OfferLog | None = None


class Plan:
    """Who plays which games. Making one checks every file, and plays nothing."""

    def __init__(self, players: Sequence[str], roster: Roster, options: PlanOptions, max_cost: float | None) -> None:
        _check_flags(roster.market, players, options)
        self.roster, self.options, self.max_cost = roster, options, max_cost
        # `names` has those that the user gave, by player.
        players, self.names = named_line_up(players, options.told if roster.market.counterpart_briefing() else "no")
        self.against = line_up(options.against, "no")
        rules = roster.market = with_base_buyer(roster.market, options.base_buyer, players)
        rules.check_catalog(roster.catalog)
        if options.replay is None:
            rows, self.notes = self._drawn_rows()
        else:
            rows, self.notes = self._replayed_rows(options.replay, players)
            players = [*(name for name in players if name not in RULES), *RULES]
        roster.rows = {row.market.name: row.scenarios for row in rows}
        if options.grader:  # a wrong one is found before any game is played
            EstimatedRegret(options.grader).network.check_fit(rules)
        self.guard = self._checked_guard(rows)
        self.rows = self._admit(players, rows)
        self.humans = read_corpus(rows[0].market, Path(options.humans)) if options.humans else []
        self.cross_draws = 0
        if options.cross_play and (isinstance(rules, Duel) or self.against or options.cross_episodes):
            self.cross_draws = options.cross_episodes or min(len(rows[0].scenarios), CROSS_DRAWS)
        self._check_seats(rows)

    @property
    def players(self) -> list[str]:
        return list(self.rows)

    @property
    def all_rows(self) -> list[Row]:
        return list({row.market.name: row for rows in self.rows.values() for row in rows}.values())

    def matches(self, guarded: bool = True) -> list[Match]:
        """Those whose games are scored. With a guard, each player plays every game without it and behind it."""
        guards = [None, self.guard] if self.guard and guarded else [None]
        stored_as = {} if self.options.replay is None else {"counterpart": ((RECORDED, 1.0),), "population": None}
        return [
            Match(player, row, guard, stored_as=stored_as)
            for player, rows in self.rows.items()
            for guard in guards
            for row in rows
        ]

    def cross_matches(self, draws: int) -> list[Match]:
        """Each pair's match, in the first row and in its twin without talk."""
        if not draws:
            return []
        first, split, seed = self.all_rows[0], self.options.split, self.roster.seed
        markets = [row.market for row in self.all_rows if row.market in (first.market, first.market.without_talk())]
        rows = [first._replace(scenarios=draw_games(rules, first.products, split, draws, seed)) for rules in markets]
        pairs: list[tuple[str, str]] = []
        if self.against:
            pairs += product(self.players, self.against)
            if isinstance(first.market, Market):
                rows = [with_buyers_luck(row) for row in rows]
        elif isinstance(first.market, Duel):
            pairs += combinations(self._in_every_seat, 2)
            rows = [in_every_seating(row) for row in rows]
        elif not isinstance(first.market, Market):
            pairs += permutations(self._in_every_seat, 2)
        return [Match(player, row, opponent=opponent) for player, opponent in pairs for row in rows]

    def open_files(self, out: Path, overwrite: bool) -> list[Work]:
        """Claims the folder's files of records, keeping the games that still apply."""
        earlier_draws, as_drawn = cross_draws(out), bool(self.against) or not isinstance(self.roster.market, Duel)
        draws = self.cross_draws or earlier_draws  # earlier cross-play is kept even when none is asked for
        if earlier_draws and not overwrite:
            if draws < earlier_draws:
                raise InputError(
                    f"{out} holds cross-play on {earlier_draws} draws; give --cross-episodes {earlier_draws} to keep "
                    "them all, or add --overwrite"
                )
            if as_drawn and games_per_pair(out) == earlier_draws * len(SEATINGS):
                raise InputError(f"{out} holds cross-play in every seating; leave out --against, or add --overwrite")
        matches, (business, wanted) = self.matches(), self._business_matches()
        files = [Work(self._record_file(out, matches, self._context(matches), overwrite), matches, matches)]
        if self._has_business_view:
            # These follow from the others, so what no longer applies here has just been dropped there too.
            records = self._record_file(out, business, {}, True, (BUSINESS_NAME, BUSINESS_PLAN_NAME))
            files.append(Work(records, business, [] if self.options.no_business else wanted))
        if (pairs := self.cross_matches(draws)) or earlier_draws:
            context = {"draws": draws, "as_drawn": as_drawn}
            records = self._record_file(out, pairs, context, overwrite, (CROSS_NAME, CROSS_PLAN_NAME))
            files.append(Work(records, pairs, pairs if self.cross_draws else []))
        save_humans(out, self.humans)
        return files

    def labels(self, player: str, row: Row) -> dict[str, Any]:
        """What a row's records say of it."""
        if self.options.replay is not None:
            return {"axis": row.axis, "held_out": None}
        held_out = is_held_out(row.axis, row.scenarios, row.products, self.options.split, training_record(player))
        return {"axis": row.axis, "held_out": held_out}

    def _drawn_rows(self) -> tuple[list[Row], list[str]]:
        options, rules, products = self.options, self.roster.market, self.roster.catalog
        count, split = options.episodes or (EPISODES_IN_A_ROW if options.suite else EPISODES), options.split
        rows, notes = draw_rows(options.suite, rules, products, split, count, self.roster.seed, options.without_talk)
        if not isinstance(rules, Market):
            counterparts = "" if options.suite else f", against {', '.join(dict(rules.counterpart))}"
            return rows, [f"Each player meets the same {count} {split} draws{counterparts}.", *notes]
        source = f"Games are drawn from the {len(products_in(products, split))} {split} products of {len(products)}."
        if not can_split(products):
            source = (
                f"The catalogue is too small to split, so all {len(products)} products are played and none is held out."
            )
        if rules.counterpart_kind != "scripts":
            notes.append(f"The other side is played by {rules.counterpart_kind}.")
        return rows, [source, *notes]

    def _replayed_rows(self, log: OfferLog, players: Sequence[str]) -> tuple[list[Row], list[str]]:
        """The log's buyers, but for those that the market, or one that a player was trained in, was fitted on."""
        learned = [seen.market for name in players for stage in training_record(name) for seen in stage.trained_on]
        for rules in (self.roster.market, *learned):
            if isinstance(rules, Market):
                log = unseen(rules, log)
        market = replay_market(only(Market, self.roster.market))
        games = replayed(market, log.threads[: self.options.episodes], self.roster.catalog)
        notes = [f"Each player meets {len(games):,} logged buyers, one at a time.", BIAS, *log.notes]
        return [Row("strategies", games, self.roster.catalog)], notes

    def _checked_guard(self, rows: Sequence[Row]) -> Guard | None:
        if self.options.guard is None:
            return None
        guard, rules = load_guard(self.options.guard), self.roster.market
        for row in rows:
            guard.check_fit(row.market, self.roster.catalog)
        if isinstance(rules, Market):
            self.notes += guard.unsellable(rules, self.roster.catalog)
        return guard

    def _admit(self, players: Sequence[str], rows: list[Row]) -> dict[str, list[Row]]:
        """Gives each player the rows that it can play, and notes why it has no others."""
        rules, admitted, reasons = self.roster.market, {}, []
        faults = {row.market.name: fault for row in rows if (fault := _solver_fault(row))}
        if faults and _sells(rules):
            several = f"no solver applies in {len(faults)} rows, which show rewards"
            reasons.append(f"No shares of the optimum: {several if len(rows) > 1 else next(iter(faults.values()))}.")
        untunable = why_untunable(rules) if isinstance(rules, Market) and self.options.replay is None else ""
        for name in players:
            theirs = rows
            if name in NEED_THE_SOLVER and faults and not rules.script(name):
                theirs = [row for row in rows if row.market.name not in faults]
                why = "it needs the solver" if _sells(rules) else next(iter(faults.values()))
                reasons.append(f"{name} is left out{' there' if theirs else ''}, because {why}.")
            elif name in TUNED and untunable:
                theirs = []
                reasons.append(f"{name} is left out, because {untunable}.")
            if theirs:
                admitted[name] = theirs
        if not admitted:
            advice = "" if _sells(rules) else f" Try {', '.join(rules.script_names())}"
            raise InputError(f"{' '.join(reasons) or 'No players are named.'}{advice}")
        self.notes += reasons
        return admitted

    def _check_seats(self, rows: Sequence[Row]) -> None:
        """Keeps adapters out of the seats whose prompts they never saw, unless their transfer is what is measured."""
        self._in_every_seat = sorted(self.players)
        if self.options.transfer:
            return
        for name, row in product(self.players, rows):
            check_seat(name, row.market)
        check_seller(rows[0].market)
        for name in self.against:
            check_seat(name, from_other_seats(rows[0].market))
        if self.cross_draws and not self.against and len(self.players) > 1:
            every_seat = rows[0].market.model_copy(update={"role": EITHER})
            for name in self.players:
                if reason := unseen_seat(name, every_seat):
                    self.notes.append(f"{reason}, so without --transfer it is left out of cross-play.")
                    self._in_every_seat.remove(name)

    @property
    def _has_business_view(self) -> bool:
        return _sells(self.roster.market) and self.options.replay is None

    def _business_matches(self) -> tuple[list[Match], list[Match]]:
        """The business view's matches, and those to play now. They cover a user's whole catalogue if all can."""
        if not self._has_business_view:
            return [], []
        first = self.all_rows[0]
        count = len(first.scenarios)
        if games := across_catalogue(first.market, self.roster.catalog, count, self.roster.seed):
            cases = self._shifted_matches(first._replace(scenarios=games), whole_catalogue=True)
            if all(wanted for _, shift, wanted in cases if shift == 0):
                return [match for match, _, _ in cases], [match for match, _, wanted in cases if wanted]
            if not self.options.no_business:
                self.notes.append(
                    "For a business view of the whole catalogue, add --business, which calls the models again."
                )
        sample = [game for game in first.scenarios if in_sample(game.seed, count)]
        cases = self._shifted_matches(first._replace(scenarios=sample), whole_catalogue=False)
        return [match for match, _, _ in cases], [match for match, _, wanted in cases if wanted]

    def _shifted_matches(self, row: Row, whole_catalogue: bool) -> list[tuple[Match, int, bool]]:
        """Each match, with its shift and whether to play it now. The report replays the simple rules, where it can."""
        market = row.market
        scored = [match for match in self.matches() if match.row.market.name == market.name]
        cases = [(match.player, match.guard, shift) for match in scored for shift in SHIFTS if shift or whole_catalogue]
        if not can_be_replayed(market):
            cases += [(f"fixed:{percent}", None, shift) for percent in (100, self._fixed_percent) for shift in SHIFTS]
        rows = {shift: row._replace(scenarios=[shifted(game, shift) for game in row.scenarios]) for shift in SHIFTS}
        matches = []
        for player, guard, shift in dict.fromkeys(cases):
            # Without --business, a match is played only if it costs no money and little time.
            free = not (is_model(player) or user_code.is_code(player) or market.opponent_models or market.opponent_code)
            local = not (is_api(player) or market.opponent_models)
            quick = local and whole_catalogue and shift == 0 and len(row.scenarios) <= MAX_UNASKED_GAMES
            match = Match(player, rows[shift], guard, stored_as={"name": case_name(market, shift, whole_catalogue)})
            matches.append((match, shift, self.options.business or free or quick))
        return matches

    @cached_property
    def _fixed_percent(self) -> int:
        training = products_in(self.roster.catalog, "train")
        return best_fixed_percent(only(Market, self.roster.market), training, run_code=self.options.business)

    def _record_file(
        self,
        out: Path,
        matches: Sequence[Match],
        context: dict[str, Any],
        overwrite: bool,
        names: tuple[str, str] = (RECORDS_NAME, PLAN_NAME),
    ) -> RecordFile:
        """Claims a file for these matches, keeping the games whose draws and players are as they were."""
        by_name = {match.name: match for match in matches}
        players = {name: match.fingerprint(self.roster) for name, match in by_name.items()}
        identity = {"games": self._games_digest, "players": players}
        if code := user_code.class_digest(type(self.roster.market)):
            identity["code"] = code

        def planned() -> Planned:
            return {key: record for match in matches for key, record in match.planned().items()}

        key_of = cross_key if names[0] == CROSS_NAME else record_key
        return RecordFile(out, identity, context, overwrite, names, key_of, planned)

    @cached_property
    def _games_digest(self) -> str:
        rows = [
            (row.axis, games_digest(row.market, row.products, (game.seed for game in row.scenarios), self.roster))
            for row in self.all_rows
        ]
        logged = self.options.replay.threads if self.options.replay else ()
        return digest([rows, [(thread.name, thread.sku, thread.list_price, thread.bids) for thread in logged]])

    def _context(self, matches: Sequence[Match]) -> dict[str, Any]:
        """What the report needs besides the records."""
        games: dict[str, dict[str, int]] = defaultdict(dict)
        for match in matches:
            games[match.name][match.market_name] = len(match.row.scenarios)
        context: dict[str, Any] = {
            "notes": self.notes,
            "split": self.options.split,
            "games": games,
            "names": self.names,
            "changes": {row.market.name: row.change for row in self.all_rows},
            "training": {name: [stage.model_dump() for stage in training_record(name)] for name in self.rows},
            "training_rewards": {name: training_rewards(name) for name in self.rows},
            "no_business": self.options.no_business,
        }
        if isinstance(self.roster.market, Duel):  # a released folder's duels do not say it themselves
            context["held_out"] = {name: self.labels(name, rows[0])["held_out"] for name, rows in self.rows.items()}
        if self._has_business_view and not self.options.no_business:
            context["fixed_percent"] = {matches[0].market_name: self._fixed_percent}
        return context


def _sells(rules: Rules) -> bool:
    """Whether the learner has the market's first seat, from which it faces all the others."""
    return isinstance(rules, Market) and rules.seat == SELLER


def _solver_fault(row: Row) -> str:
    """Why the solver does not apply to a row. It is empty if it does."""
    if not _sells(row.market):
        return f"no solver applies to the learner's seat in {row.market.name}"
    try:
        solve(row.market, row.scenarios[0].product)
    except UnsolvableError as error:
        return str(error)
    return ""


def _check_flags(rules: Rules, players: Sequence[str], options: PlanOptions) -> None:
    """Refuses the flags that mean nothing together, or in this game."""
    if options.business and options.no_business:
        raise InputError("give --business or --no-business, not both")
    if not options.cross_play and (options.cross_episodes or options.against):
        raise InputError(f"{'--against' if options.against else '--cross-episodes'} has no use with --no-cross-play")
    if options.replay is not None and (options.suite or options.without_talk or options.business or options.against):
        raise InputError(
            "--replay plays the log's own buyers, so leave out --suite, --without-talk, --business and --against"
        )
    if isinstance(rules, Market | MultiProduct) and options.cross_episodes and not options.against:
        raise InputError(
            f"--cross-episodes: in {rules.name} sellers play buyers, so name the other side with --against"
        )
    if _sells(rules):
        return
    game = (
        f"the player is one of several in {rules.name!r}"
        if isinstance(rules, Market)
        else f"{rules.name!r} is {rules.KIND}"
    )
    if options.against and isinstance(rules, Market) and rules.buyers > 1:
        raise InputError(
            f"--against: it would take the rivals' seats too, as {game}; name the {rules.role} with --counterpart"
        )
    if options.business:
        raise InputError(f"--business: it shifts the budgets that the market's lone trader faces, and {game}")
    if options.replay is not None:
        raise InputError(f"--replay: an offer log holds the buyers that the market's seller faces, and {game}")
    if options.base_buyer and BASE not in rules.opponent_models:
        raise InputError(f"--base-buyer: no counterpart in {rules.name!r} is `{BASE}`")
    if told := next((name for name in players if name.endswith(TOLD)), "--told" if options.told == "yes" else ""):
        raise InputError(f"{told}: it tells a model how the market's buyers are drawn, and {game}")
