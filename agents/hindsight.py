"""The best fixed price for each row of an evaluation, chosen on the very games that it then plays."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

from haggler.agents.baselines import Fixed, Scripted
from haggler.configs.errors import InputError
from haggler.envs.engine.game import Game
from haggler.envs.engine.turns import play_out
from haggler.envs.market.moves import Move, SellerView

MAX_GAMES = 1000  # of a row, to choose by


class FixedInHindsight(Scripted):
    """No seller could know this price beforehand, so it is a hard baseline."""

    def __init__(self, rows: Mapping[str, Sequence[Any]]) -> None:
        """`rows` has the scenarios under each market's name."""
        if not rows or any(games[0].market.counterpart_kind != "scripts" for games in rows.values()):
            raise InputError("hindsight-fixed plays in haggler eval, against scripts; elsewhere use best-fixed")
        self.rows, self.players = rows, dict[str, Fixed]()

    def move(self, view: SellerView) -> Move:
        if (name := view.market.name) not in self.players:
            self.players[name] = Fixed(best_percent(self.rows[name][:MAX_GAMES], Fixed))
        return self.players[name].move(view)


def best_percent(scenarios: Sequence[Any], rule: Callable[[int], Scripted]) -> int:
    """The best multiple of 5, and then the best whole percentage near it."""

    def reward(percent: int) -> float:
        games = [Game(scenario) for scenario in scenarios]
        play_out(games, rule(percent), scenarios[0].market.scripted_counterpart())
        return fmean(game.record().reward or 0 for game in games)

    coarse = max(range(100, 0, -5), key=reward)
    return max(range(min(100, coarse + 4), coarse - 5, -1), key=reward)
