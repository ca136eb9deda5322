"""`haggler/Duel-v0`: any two-sided game from the learner's seat, text in and text out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from haggler.envs.adapters.single import SeatEnv, Step
from haggler.envs.adapters.vector import SeatVectorEnv
from haggler.envs.catalog.load import CatalogSource, load_catalog
from haggler.envs.catalog.products import Split, products_in
from haggler.envs.duel.game import DuelGame, Side, draw_duel, let_counterpart_answer
from haggler.envs.duel.record import duel_record
from haggler.envs.duel.rules import Duel
from haggler.envs.duel.scripts import ScriptedSide
from haggler.envs.engine.registry import load_duel
from haggler.envs.language.dialect import duel_dialect_in

DuelSource = str | Path | Duel


class DuelSeat:
    def __init__(
        self, market: DuelSource, catalog: CatalogSource, split: Split, counterpart: Side | None, role: str | None
    ) -> None:
        self.market = load_duel(market, role)
        self.products = products_in(load_catalog(catalog), split)
        self.counterpart = counterpart or ScriptedSide()
        self.dialect = duel_dialect_in(self.market)
        self._instructions = self.dialect.instructions(self.market)
        self._grammar = self.dialect.grammar(self.market)

    def start(
        self, seeds: Sequence[int], product_seeds: Sequence[int] | None = None
    ) -> tuple[list[DuelGame], list[Step]]:
        """A duel's seed draws everything, any product included."""
        games = [DuelGame(draw_duel(self.market, self.products, int(seed))) for seed in seeds]
        steps = self._answered(games)
        for step in steps:
            step.info["instructions"] = self._instructions
        return games, steps

    def reply(self, games: Sequence[DuelGame], replies: Sequence[str]) -> list[Step]:
        for game, reply in zip(games, replies, strict=True):
            if not game.ending:
                game.play(self.dialect.read(reply, game.view()))
        return self._answered(games)

    def reply_alone(self, game: DuelGame, reply: str) -> Step:
        return self.reply([game], [reply])[0]

    def _answered(self, games: Sequence[DuelGame]) -> list[Step]:
        let_counterpart_answer(games, self.counterpart)
        return [self._step(game) for game in games]

    def _step(self, game: DuelGame) -> Step:
        seat = game.scenario.seat
        if game.faults[1 - seat]:
            game.ending = "void"  # a counterpart that breaks a rule says nothing about the learner
        if not game.ending:
            view = game.view()
            return Step(self.dialect.observation(view), 0.0, False, False, {"view": view, "grammar": self._grammar})
        void = game.ending == "void"
        # The script that the game drew did not play if another counterpart was given.
        named = self.counterpart.name if isinstance(self.counterpart, ScriptedSide) else "counterpart"
        info = {"void": void, "record": replace(duel_record(game), opponent=named or game.scenario.strategy)}
        return Step(f"Game over: {game.ending.replace('_', ' ')}.", game.reward(seat) or 0.0, not void, void, info)


class DuelEnv(SeatEnv):
    def __init__(
        self,
        market: DuelSource = "buy-sell",
        catalog: CatalogSource = "demo",
        split: Split = "train",
        counterpart: Side | None = None,
        role: str | None = None,
    ) -> None:
        super().__init__(DuelSeat(market, catalog, split, counterpart, role))


class DuelVectorEnv(SeatVectorEnv):
    def __init__(
        self,
        num_envs: int = 1,
        market: DuelSource = "buy-sell",
        catalog: CatalogSource = "demo",
        split: Split = "train",
        counterpart: Side | None = None,
        role: str | None = None,
    ) -> None:
        super().__init__(num_envs, DuelSeat(market, catalog, split, counterpart, role))
