"""The learner's seat in any game, text in and text out. The single and the vector environment both stand on it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from haggler.configs.errors import InputError
from haggler.envs.catalog.load import CatalogSource, load_catalog
from haggler.envs.catalog.products import Split, products_in
from haggler.envs.engine.core import Failure, Player, Rules
from haggler.envs.engine.dialect import Dialect
from haggler.envs.engine.game import Game, Record
from haggler.envs.engine.mix import MixSource, load_mix
from haggler.envs.engine.turns import answers_of, is_counterpart, play_out, take_turns

SELF = "self"  # as a counterpart: the learner itself


class Step(NamedTuple):
    """What Gymnasium's `step` returns."""

    observation: str
    reward: float
    terminated: bool
    truncated: bool
    info: dict[str, Any]


class Speech(NamedTuple):
    """How one seat is spoken to under one set of rules."""

    dialect: Dialect
    instructions: str
    grammar: tuple[str, ...] | None

    @classmethod
    def under(cls, market: Rules, seat: int) -> "Speech":
        dialect = market.dialect_in(seat)
        return cls(dialect, dialect.instructions(market), dialect.grammar(market))


class LearnerSeat:
    """Runs any number of games. The counterpart answers at once, so each waits on the learner or is over."""

    def __init__(self, market: MixSource, catalog: CatalogSource, split: Split, counterpart: Player | None) -> None:
        self.mix = load_mix(market)
        self.market = self.mix.markets[0]
        self.products = products_in(load_catalog(catalog), split)
        for rules in self.mix.markets:
            rules.check_catalog(self.products)
            if counterpart is None and (rules.opponent_models or rules.seated_players):
                raise InputError(
                    f"{rules.name} has opponents that must be loaded, such as buyer_models; "
                    "pass counterpart=, or let haggler.api.make_env load them"
                )
        self.counterpart = counterpart or self.market.scripted_counterpart()
        self._speeches = [Speech.under(self.market, seat) for seat in range(len(self.market.seats))]

    def start(self, seeds: Sequence[int], product_seeds: Sequence[int] | None = None) -> tuple[list[Game], list[Step]]:
        games = self.new_games(seeds, product_seeds)
        play_out(games, None, self.counterpart)
        return games, [self.briefed(self._step(game), game, game.learner) for game in games]

    def reply(self, games: Sequence[Game], replies: Sequence[str]) -> list[Step]:
        """Plays the learner's reply in each game, and then the counterpart's answers.

        A game that is already over ignores its reply, and reports its ending again.
        """
        for game, reply in zip(games, replies, strict=True):
            if not game.ending:
                self.say(game, game.learner, reply)
        take_turns(games, self.counterpart, is_counterpart)
        return [self._step(game) for game in games]

    def reply_alone(self, game: Game, reply: str) -> Step:
        """`reply` for one game, without the cost of batching."""
        if not game.state.ending:
            self.say(game, game.learner, reply)
        while (due := game.state.due) and due != (game.learner,):
            seat = due[1] if due[0] == game.learner else due[0]
            (move,) = answers_of(self.counterpart, [(0, seat, game.view(seat))])
            game.apply(seat, move)
        return self._step(game)

    def new_games(self, seeds: Sequence[int], product_seeds: Sequence[int] | None) -> list[Game]:
        """Games with one product seed also share their draw from the mix."""
        games = []
        for place, seed in enumerate(map(int, seeds)):
            shared = seed if product_seeds is None else int(product_seeds[place])
            market, stock = self.mix.draw(self.products, shared)
            stock = stock if product_seeds is None else market.products_for_seed(stock, shared)
            games.append(Game(market.draw_scenario(stock, seed)))
        return games

    def speech(self, game: Game, seat: int) -> Speech:
        return self._speeches[seat] if game.market is self.market else Speech.under(game.market, seat)

    def say(self, game: Game, seat: int, reply: str) -> None:
        game.apply(seat, self.speech(game, seat).dialect.read(reply, game.view(seat)))

    def briefed(self, step: Step, game: Game, seat: int) -> Step:
        return Step(*step[:4], step.info | {"instructions": self.speech(game, seat).instructions})

    def turn_of(self, game: Game, seat: int) -> Step:
        view, (dialect, _, grammar) = game.view(seat), self.speech(game, seat)
        return Step(dialect.observation(view), 0.0, False, False, {"view": view, "grammar": grammar})

    def _step(self, game: Game) -> Step:
        if game.counterpart_broke_a_rule():  # which says nothing about the learner
            game.void(Failure.BROKEN_RULE)
        if not (ending := game.state.ending):
            return self.turn_of(game, game.learner)
        words = f"Game over: {self.market.ending_name(ending).replace('_', ' ')}."
        return _last_step(words, game.record(), void=ending == "void")


class Side(NamedTuple):
    """One of the two seats that the learner has in a game of self-play."""

    game: Game
    seat: int
    pair: tuple[int, int]


class BothSeats(LearnerSeat):
    """Self-play. Each pair of places in a vector environment is one game, in which the learner takes two seats.

    A side has a `view` only when its move is due. The counterpart takes any further seats.
    """

    def start(self, seeds: Sequence[int], product_seeds: Sequence[int] | None = None) -> tuple[list[Any], list[Step]]:
        sides = []
        for drawn in self.new_games(seeds[::2], product_seeds and product_seeds[::2]):
            scenario = drawn.scenario
            pair = (0, scenario.seat or 1 + scenario.seed % (len(scenario.facts) - 1))
            # The later seat is the scenario's learner, since the market scores a buyer's violation only then.
            strategies = ["" if seat in pair else name for seat, name in enumerate(scenario.strategies)]
            strategies[0] = SELF
            game = Game(scenario._replace(seat=pair[1], strategies=tuple(strategies)))
            sides += [Side(game, seat, pair) for seat in pair]
        self._let_others_move(sides)
        return sides, [self.briefed(self._side_step(side), side.game, side.seat) for side in sides]

    def reply(self, games: Sequence[Any], replies: Sequence[str]) -> list[Step]:
        due = [(side, reply) for side, reply in zip(games, replies, strict=True) if side.seat in side.game.to_move()]
        for side, reply in due:
            self.say(side.game, side.seat, reply)
        self._let_others_move(games)
        return [self._side_step(side) for side in games]

    def _let_others_move(self, sides: Sequence[Side]) -> None:
        pairs = {side.game: side.pair for side in sides}
        take_turns(list(pairs), self.counterpart, lambda game, seat: seat not in pairs[game])

    def _side_step(self, side: Side) -> Step:
        game, seat, _ = side
        if not game.ending:
            return self.turn_of(game, seat) if seat in game.to_move() else Step("", 0.0, False, False, {})
        record = game.record(SELF).seen_from(seat)
        # A side that broke a rule has its own penalty. The game says nothing about the other, which is left out.
        void = record.outcome.void or (record.outcome.spoiled and not record.violated)
        return _last_step("Game over.", record, void)


def _last_step(words: str, record: Record, void: bool) -> Step:
    """Running out of turns is part of the game, so only a void game counts as truncated."""
    return Step(
        words, record.reward or 0.0, not void, void, {"void": void, "record": record, "outcome": record.outcome}
    )
