"""The learner's seat in any game, text in and text out. The single and the vector environment both stand on it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from haggler.configs.errors import InputError
from haggler.envs.catalog.load import CatalogSource, load_catalog
from haggler.envs.catalog.products import Split, products_in
from haggler.envs.engine.core import Failure, Game, Player, Rules
from haggler.envs.engine.dialect import Dialect
from haggler.envs.engine.mix import MixSource, load_mix
from haggler.envs.engine.turns import play_out, take_turns


class Step(NamedTuple):
    """What Gymnasium's `step` returns."""

    observation: str
    reward: float
    terminated: bool
    truncated: bool
    info: dict[str, Any]


class Speech(NamedTuple):
    """How the learner is spoken to under one set of rules."""

    dialect: Dialect
    instructions: str
    grammar: tuple[str, ...] | None

    @classmethod
    def under(cls, market: Rules) -> "Speech":
        dialect = market.dialect_for()
        return cls(dialect, dialect.instructions(market), dialect.grammar(market))


class LearnerSeat:
    """Runs any number of games. The counterpart answers at once, so each waits on the learner or is over."""

    def __init__(self, market: MixSource, catalog: CatalogSource, split: Split, counterpart: Player | None) -> None:
        self.mix = load_mix(market)
        self.market = self.mix.markets[0]
        self.products = products_in(load_catalog(catalog), split)
        for rules in self.mix.markets:
            rules.check_catalog(self.products)
            if rules.opponent_models and counterpart is None:
                raise InputError(
                    f"{rules.name} has buyer_models or other model opponents; "
                    "pass counterpart=, or let haggler.api.make_env load them"
                )
        self.counterpart = counterpart or self.market.scripted_counterpart()
        self._speech = Speech.under(self.market)
        self.dialect = self._speech.dialect

    def start(self, seeds: Sequence[int], product_seeds: Sequence[int] | None = None) -> tuple[list[Game], list[Step]]:
        games = self.new_games(seeds, product_seeds)
        play_out(games, None, self.counterpart)
        return games, [self.briefed(self._step(game), game) for game in games]

    def reply(self, games: Sequence[Game], replies: Sequence[str]) -> list[Step]:
        """Plays the learner's reply in each game, and then the counterpart's answers.

        A game that is already over ignores its reply, and reports its ending again.
        """
        for game, reply in zip(games, replies, strict=True):
            if not game.ending:
                game.apply(game.learner, self.speech(game).dialect.read(reply, game.view(game.learner)))
        take_turns(games, self.counterpart, as_learner=False)
        return [self._step(game) for game in games]

    def reply_alone(self, game: Game, reply: str) -> Step:
        """`reply` for one game, without the cost of batching."""
        if not game.ending:
            game.apply(game.learner, self.speech(game).dialect.read(reply, game.view(game.learner)))
        take_turns((game,), self.counterpart, as_learner=False)
        return self._step(game)

    def new_games(self, seeds: Sequence[int], product_seeds: Sequence[int] | None) -> list[Game]:
        """Games with one product seed also share their draw from the mix."""
        games = []
        for place, seed in enumerate(map(int, seeds)):
            shared = seed if product_seeds is None else int(product_seeds[place])
            market, stock = self.mix.draw(self.products, shared)
            stock = stock if product_seeds is None else market.products_for_seed(stock, shared)
            games.append(market.new_game(market.draw_scenario(stock, seed)))
        return games

    def speech(self, game: Game) -> Speech:
        return self._speech if game.scenario.market is self.market else Speech.under(game.scenario.market)

    def briefed(self, step: Step, game: Game) -> Step:
        return Step(*step[:4], step.info | {"instructions": self.speech(game).instructions})

    def turn_of(self, game: Game, seat: int) -> Step:
        view, (dialect, _, grammar) = game.view(seat), self.speech(game)
        return Step(dialect.observation(view), 0.0, False, False, {"view": view, "grammar": grammar})

    def _step(self, game: Game) -> Step:
        if game.counterpart_broke_a_rule():  # which says nothing about the learner
            game.void(Failure.BROKEN_RULE)
        if not game.ending:
            return self.turn_of(game, game.learner)
        record, void = game.record(), game.ending == "void"
        words = f"Game over: {self.market.ending_name(game.ending).replace('_', ' ')}."
        # Running out of turns is part of the game, so only a void game counts as truncated.
        info = {"void": void, "record": record, "outcome": game.outcome(game.learner)}
        return Step(words, record.reward or 0.0, not void, void, info)
