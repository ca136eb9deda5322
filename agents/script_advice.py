"""A duel's teacher: the script that a warm start imitates, since no solver grades a game of hidden facts."""

from typing import Any

import numpy as np

from haggler.agents.solver.grading import Advice
from haggler.configs.errors import InputError
from haggler.envs.duel.rules import DuelView
from haggler.envs.language.dialect import duel_dialect_in


class ScriptAdvice(Advice):
    """Every reply but the script's has a regret of 1."""

    def _advice(self, view: DuelView) -> dict[str, Any]:
        market, dialect = view.market, duel_dialect_in(view.market)
        reply, grammar = dialect.write(market.checked_script(market.teacher)(view), view), dialect.grammar(market)
        if grammar and reply not in grammar:
            raise InputError(f"teacher: {market.teacher} plays {reply!r}, which is not among the game's `deals`")
        return {"best_reply": reply, "regrets": grammar and np.array([other != reply for other in grammar], float)}
