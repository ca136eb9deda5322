"""The solver as a grader: of finished games, and of every possible reply during training."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from gymnasium.vector import VectorWrapper

from haggler.agents.solver.beliefs import Floats, UnsolvableError
from haggler.agents.solver.induction import TIE, solve
from haggler.envs.adapters.vector import batch_infos
from haggler.envs.catalog.products import Product
from haggler.envs.market.dialects.by_name import DIALECTS, dialect_in
from haggler.envs.market.moves import Move, SellerView
from haggler.envs.market.record import Episode, Grades
from haggler.envs.market.rules import Market


def graded(episode: Episode) -> Episode:
    """The episode with the regret of each move; unchanged if it is void or no solver applies."""
    if episode.reward is None:
        return episode
    try:
        solution = solve(episode.market, episode.product)
    except UnsolvableError:
        return episode
    turns = [_grade(view, move) for view, (move, _) in zip(episode.views(), episode.exchanges, strict=True)]
    regrets, best_moves = tuple(regret for regret, _ in turns), tuple(best for _, best in turns)
    return replace(episode, grades=Grades(solution.value, regrets, best_moves))


@lru_cache(maxsize=2048)  # games on one product keep meeting the same early states
def _grade(view: SellerView, move: Move) -> tuple[float, Move]:
    solution = solve(view.market, view.product)
    best, value = solution.best_move(view)
    regret = 0.0 if move[:3] == best[:3] else value - solution.move_values(view, [move]).item()
    return regret if regret > TIE else 0.0, best


def reply_regrets(view: SellerView) -> Floats:
    """The regret of each reply in the dialect's grammar."""
    solution = solve(view.market, view.product)
    values = solution.move_values(view, _grammar_moves(view.market, view.product))
    return (solution.best_move(view)[1] - values).clip(min=0)


@lru_cache(maxsize=256)
def _grammar_moves(market: Market, product: Product) -> list[Move]:
    dialect, any_view = DIALECTS[market.dialect], SellerView(market, product, (), (), (), ())
    return [dialect.read(reply, any_view) for reply in dialect.grammar(market) or ()]


class Advice(VectorWrapper, ABC):
    """Adds a teacher's advice to a vector environment's `info`, for each running game."""

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        return observations, self._advised(info)

    def step(self, actions: Sequence[str]) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        return observations, rewards, terminated, truncated, self._advised(info)

    def _advised(self, info: dict[str, Any]) -> dict[str, Any]:
        return info | batch_infos([self._advice(view) if view else {} for view in info.get("view", ())])

    @abstractmethod
    def _advice(self, view: Any) -> dict[str, Any]:
        """`best_reply`, and `regrets` for the replies in the game's `grammar`."""


class SolverGrades(Advice):
    """The solver's advice, in a market with reference buyers. A finished game's `record` is graded too."""

    def _advised(self, info: dict[str, Any]) -> dict[str, Any]:
        records = [{"record": graded(episode)} if episode else {} for episode in info.get("record", ())]
        return super()._advised(info) | batch_infos(records)

    def _advice(self, view: SellerView) -> dict[str, Any]:
        dialect = dialect_in(view.market)
        best_reply = dialect.write(solve(view.market, view.product).best_move(view)[0], view)
        return {"best_reply": best_reply, "regrets": reply_regrets(view) if dialect.grammar(view.market) else None}
