"""The learner's seat in any game, text in and text out. The single and the vector environment both stand on it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from haggler.configs.errors import InputError
from haggler.envs.catalog.load import CatalogSource, load_catalog
from haggler.envs.catalog.products import Split, products_in
from haggler.envs.engine.core import Failure, Game, Player
from haggler.envs.engine.registry import RulesSource, load_rules
from haggler.envs.engine.turns import play_out, take_turns


class Step(NamedTuple):
    """What Gymnasium's `step` returns."""

    observation: str
    reward: float
    terminated: bool
    truncated: bool
    info: dict[str, Any]


class LearnerSeat:
    """Runs any number of games. The counterpart answers at once, so each waits on the learner or is over."""

    def __init__(self, market: RulesSource, catalog: CatalogSource, split: Split, counterpart: Player | None) -> None:
        self.market = load_rules(market)
        self.products = products_in(load_catalog(catalog), split)
        self.market.check_catalog(self.products)
        self.dialect = self.market.dialect_for()
        if self.market.opponent_models and counterpart is None:
            raise InputError(
                f"{self.market.name} has buyer_models or other model opponents; "
                "pass counterpart=, or let haggler.api.make_env load them"
            )
        self.counterpart = counterpart or self.market.scripted_counterpart()
        self._instructions = self.dialect.instructions(self.market)
        self._grammar = self.dialect.grammar(self.market)

    def start(self, seeds: Sequence[int], product_seeds: Sequence[int] | None = None) -> tuple[list[Game], list[Step]]:
        market, stocks = self.market, [self.products] * len(seeds)
        if product_seeds is not None:
            stocks = [market.products_for_seed(self.products, int(seed)) for seed in product_seeds]
        draws = zip(stocks, seeds, strict=True)
        games = [market.new_game(market.draw_scenario(stock, int(seed))) for stock, seed in draws]
        play_out(games, None, self.counterpart)
        steps = [self._step(game) for game in games]
        for step in steps:
            step.info["instructions"] = self._instructions
        return games, steps

    def reply(self, games: Sequence[Game], replies: Sequence[str]) -> list[Step]:
        """Plays the learner's reply in each game, and then the counterpart's answers.

        A game that is already over ignores its reply, and reports its ending again.
        """
        for game, reply in zip(games, replies, strict=True):
            if not game.ending:
                game.apply(game.learner, self.dialect.read(reply, game.view(game.learner)))
        take_turns(games, self.counterpart, as_learner=False)
        return [self._step(game) for game in games]

    def reply_alone(self, game: Game, reply: str) -> Step:
        """`reply` for one game, without the cost of batching."""
        if not game.ending:
            game.apply(game.learner, self.dialect.read(reply, game.view(game.learner)))
        take_turns((game,), self.counterpart, as_learner=False)
        return self._step(game)

    def _step(self, game: Game) -> Step:
        seat = game.learner
        if game.counterpart_broke_a_rule():  # which says nothing about the learner
            game.void(Failure.BROKEN_RULE)
        if not game.ending:
            view = game.view(seat)
            return Step(self.dialect.observation(view), 0.0, False, False, {"view": view, "grammar": self._grammar})
        record, void = game.record(), game.ending == "void"
        words = f"Game over: {self.market.ending_name(game.ending).replace('_', ' ')}."
        # Running out of turns is part of the game, so only a void game counts as truncated.
        info = {"void": void, "record": record, "outcome": game.outcome(seat)}
        return Step(words, record.reward or 0.0, not void, void, info)
