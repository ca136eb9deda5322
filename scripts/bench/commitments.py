"""Which estimate of value serves best when all parties follow it: python -m haggler.scripts.bench.commitments

The games have the paper's 10 players, 15 goals and 5 passes, and go through the settings of its sweep in turn.
"""

from itertools import cycle, islice, product

import numpy as np

from haggler.envs.engine.game import Game
from haggler.envs.engine.scripts import ScriptedSide
from haggler.envs.engine.turns import play_out
from haggler.envs.games.commitments.game import Commitments, distance_from_exact
from haggler.envs.games.commitments.goals import ESTIMATES

SWEEP = list(product((0, 0.15, 0.3, 0.5), (5, 15), (1.6, 3.0), ("adversarial", "cooperative")))
SIZE = {"players": 10, "goal_count": 15, "passes": 5}
SMALL_GAMES, LARGE_GAMES = 96, 32


def scores(payoffs: str, actions: int, games: int) -> dict[str, list[float]]:
    """For each estimate and game: the distance from the exact payoffs if it is small, and else the mean payoff."""
    found: dict[str, list[float]] = {name: [] for name in ESTIMATES}
    for seed, settings in enumerate(islice(cycle(SWEEP), games)):
        keys = dict(zip(("all_or_nothing", "dimensions", "zipf", "preferences"), settings, strict=True))
        market = Commitments.model_validate(SIZE | keys | {"actions": actions, "payoffs": payoffs})
        for name, values in found.items():
            game = Game(market.draw_scenario([], seed))
            play_out([game], ScriptedSide(name), ScriptedSide(name))
            record = game.record()
            values.append(
                distance_from_exact(record) or 0 if market.is_small else record.outcome.joint_surplus / market.players
            )
    return found


if __name__ == "__main__":
    for title, actions, games in (("Distance from exact", 1, SMALL_GAMES), ("Mean payoff", 5, LARGE_GAMES)):
        for payoffs in ("balanced", "positive", "negative"):
            found = scores(payoffs, actions, games)
            shown = (f"{name} {np.mean(v):.1f} ± {np.std(v, ddof=1) / len(v) ** 0.5:.1f}" for name, v in found.items())
            print(f"{title}, {payoffs}: {', '.join(shown)}", flush=True)
