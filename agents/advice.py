"""A teacher's advice in an environment's `info`. Where no solver applies, the teacher is one of the game's scripts."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import VectorWrapper
from scipy.ndimage import gaussian_filter1d

from haggler.agents.baselines import Probe
from haggler.agents.solver.beliefs import Floats
from haggler.configs.errors import InputError
from haggler.envs.adapters.env import batch_infos
from haggler.envs.engine.core import AnyView, Rules
from haggler.envs.market.dialects.compact import percent_covering
from haggler.envs.market.moves import Move, SellerView
from haggler.rewards.surplus import VIOLATION

# How a teacher in real money allows for a student that reckons roughly.
PRICE_ERROR = 3  # the standard deviation of the student's asks, in percent of list
ASK_STEP = 10  # in percent of list, so that there are few multiplications to learn
WORTH_LEARNING = 0.01  # the reward that a move must gain over a plainer one


def graded_replies(market: Rules) -> tuple[str, ...] | None:
    """What a critic gives regrets for, whichever dialect is played. None where a game's moves cannot be listed."""
    return market.dialect_for("compact").grammar(market)


def regret_of(move: Any, view: AnyView, regrets: Floats) -> float:
    """The regret of a move that was read from free text, from those of the `graded_replies`.

    A move that is not among them, such as an ask above list, counts as a violation does. To value it as the nearest
    one would pay a model for whatever the critic cannot see.
    """
    market, worst = view.market, max(float(regrets.max()), -VIOLATION)
    if market.violation(view, move):
        return worst
    if isinstance(view, SellerView) and move.price is not None:
        # Up to a whole percentage, since one cent above a buyer's limit is refused.
        list_price = view.product.list_price
        move = move._replace(price=list_price * percent_covering(move.price, list_price) // 100)
    reply, replies = market.dialect_for("compact").write(move, view), graded_replies(market) or ()
    return float(regrets[replies.index(reply)]) if reply in replies else worst


def forgiving_move(view: SellerView, values: Floats) -> Move:
    """The move to teach in real money, from a critic's values of the `graded_replies`.

    The best ask lies exactly on a buyer's limit or on the cost, where a small slip loses the deal or breaks a rule.
    So asks are valued with the student's error, except the list price, which it copies. Near ties would be noise to a
    student, so they go to the list price and to the buyer whom `probe` would address.
    """
    buyers, percents = view.market.buyers, np.arange(100, -1, -1)
    exact, others = values[: -buyers - 1].reshape(buyers, len(percents)), values[-buyers - 1 :]
    asks = gaussian_filter1d(exact, PRICE_ERROR, mode="nearest") - WORTH_LEARNING
    asks[:, 0] = exact[:, 0]
    asks[:, percents % ASK_STEP > 0] = -np.inf
    asks[np.arange(buyers) != Probe().move(view).buyer] -= WORTH_LEARNING
    best = int(np.concatenate([asks.ravel(), others]).argmax())
    replies = graded_replies(view.market) or ()
    move: Move = view.market.dialect_for("compact").read(replies[best], view)
    return with_round_price(Move(move.kind, move.buyer, move.price), view)


def with_round_price(move: Move, view: SellerView) -> Move:
    """An offer as a model should learn it in real money: lowered to a round sum, by under a twentieth of list.

    A share of the list price ends in digits that a small model cannot work out, and their loss would drown the rest.
    """
    market, list_price = view.market, view.product.list_price
    if move.price is None or move.price == list_price:
        return move
    unit = 10 ** (len(str(list_price // 20)) - 1)
    real = market.real_price(move.price, list_price)
    real = real // unit * unit if market.role == "seller" else math.ceil(real / unit) * unit
    price = market.real_price(real, list_price)
    return move._replace(price=price) if price >= view.product.cost else move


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
        """`best_reply`, and `regrets` for the game's `graded_replies`."""


class ScriptAdvice(Advice):
    """The advice of the script that the market file names as `teacher`. Every other reply has a regret of 1."""

    def _advice(self, view: AnyView) -> dict[str, Any]:
        market, replies = view.market, graded_replies(view.market)
        move = market.checked_script(market.sound_script)(view)
        advice: dict[str, Any] = {"best_reply": market.dialect_for().write(move, view), "regrets": None}
        if replies:
            best = market.dialect_for("compact").write(move, view)
            if best not in replies and market.dialect == "compact":
                raise InputError(
                    f"teacher: {market.sound_script} plays {best!r}, which is not among the game's `deals`"
                )
            advice["regrets"] = np.array([reply != best for reply in replies], float)
        return advice
