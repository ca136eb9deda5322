"""The solver as a grader: of finished games, and of every possible reply during training."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

from haggler.agents.advice import Advice
from haggler.agents.solver.beliefs import Floats, UnsolvableError
from haggler.agents.solver.induction import TIE, solve
from haggler.envs.adapters.env import batch_infos
from haggler.envs.catalog.products import Product
from haggler.envs.engine.records import AnyRecord
from haggler.envs.market.dialects.reworded import DIALECTS
from haggler.envs.market.moves import Move, SellerView
from haggler.envs.market.record import Episode, Grades
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import SELLER


def graded(episode: AnyRecord) -> AnyRecord:
    """The episode with the regret of each move; unchanged if it is void or no solver applies."""
    if episode.reward is None or not isinstance(episode, Episode) or episode.seat != SELLER:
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
    """The regret of each reply in the compact dialect's grammar."""
    solution = solve(view.market, view.product)
    values = solution.move_values(view, _grammar_moves(view.market, view.product))
    return (solution.best_move(view)[1] - values).clip(min=0)


@lru_cache(maxsize=256)
def _grammar_moves(market: Market, product: Product) -> list[Move]:
    dialect, any_view = DIALECTS["compact"], SellerView(market, product, (), (), (), ())
    return [dialect.read(reply, any_view) for reply in dialect.grammar(market) or ()]


class SolverGrades(Advice):
    """The solver's advice, in a market with reference buyers. A finished game's `record` is graded too."""

    def _advised(self, info: dict[str, Any]) -> dict[str, Any]:
        records = [{"record": graded(episode)} if episode else {} for episode in info.get("record", ())]
        return super()._advised(info) | batch_infos(records)

    def _advice(self, view: SellerView) -> dict[str, Any]:
        dialect = view.market.dialect_for()
        best_reply = dialect.demonstrate(solve(view.market, view.product).best_move(view)[0], view)
        return {"best_reply": best_reply, "regrets": reply_regrets(view)}
