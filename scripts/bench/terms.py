"""The fixed-concession baselines beside TERMS-Bench's published three: python -m haggler.scripts.bench.terms

Each cell is surplus efficiency and agreement. Each row after ours changes
one thing that the paper leaves unknown, on the same 1,800 held-out seeds.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, NamedTuple
from unittest.mock import patch

from haggler.agents.roster import Entrant
from haggler.envs.duel.moves import DuelView, Message
from haggler.envs.duel.rules import load_duel
from haggler.envs.engine.core import ROUNDING
from haggler.envs.engine.registry import checked_rules
from haggler.envs.engine.scripts import ScriptedSide
from haggler.envs.games import bilateral as game_bilateral
from haggler.envs.games.bilateral import as_bid
from haggler.envs.market.buyers.terms import Pattern, draw_urgency
from haggler.eval.playing import draw_games, play_games
from haggler.eval.stats.tally import scores

GAMES = 1800
PUBLISHED = {30: "0.387, 0.999", 10: "0.290, 0.945", 1: "0.273, 0.922"}


class OtherRule(NamedTuple):
    """Another way to read "fixed concession"."""

    percent: int
    given_up: Callable[[float, int], float]  # of the way to its limit, from the share and the count of its offers
    takes_any_gain: bool = True

    def act(self, views: Sequence[DuelView]) -> list[Message]:
        return [self._move(view) for view in views]

    def _move(self, view: DuelView) -> Message:
        bid = as_bid(view, int(view.facts["limit"])) * self.given_up(self.percent / 100, len(view.said))
        deal = (as_bid(view, math.floor(bid + ROUNDING)),)
        enough = 0 if self.takes_any_gain else view.surplus(deal)
        return Message("accept") if view.standing and view.surplus(view.standing) >= enough else Message("offer", deal)


class Interpretation(NamedTuple):
    keys: tuple[tuple[str, Any], ...] = ()
    player: Callable[[int], Any] = lambda percent: ScriptedSide(f"concede:{percent}")
    change: AbstractContextManager[Any] = nullcontext()


_pattern_of = Pattern.of
READINGS = {
    "Ours": Interpretation(),
    "Prices in hundredths": Interpretation((("max_price", 10_000), ("zone", (1000, 4000)))),
    "A 21st message": Interpretation((("turns", 21),)),
    "No shift in urgency": Interpretation((("regimes", {"overlap": 2, "no-deal": 1}),)),
    "Urgency uniform, and Beta(2, 1) when shifted": Interpretation(
        change=patch.object(game_bilateral, "draw_urgency", lambda rng, a, b: draw_urgency(rng, 1 + (a > b), 1))
    ),
    "Families react one offer late": Interpretation(
        change=patch.object(Pattern, "of", lambda seen: _pattern_of(seen[:-1]))
    ),
    "Equal steps": Interpretation(player=partial(OtherRule, given_up=lambda share, n: min(1, share * n))),
    "The opening already concedes": Interpretation(
        player=partial(OtherRule, given_up=lambda share, n: 1 - (1 - share) ** (n + 1))
    ),
    "Accepts only what beats its next offer": Interpretation(
        player=partial(OtherRule, given_up=lambda share, n: 1 - (1 - share) ** n, takes_any_gain=False)
    ),
}


def figures(reading: Interpretation, percent: int) -> str:
    rules = checked_rules(load_duel("terms").model_dump() | dict(reading.keys), "terms")
    with reading.change:
        games = draw_games(rules, [], "held-out", GAMES, seed=0)
        metrics = scores(list(play_games("", Entrant(reading.player(percent)), games)))
    return ", ".join(f"{metrics[name].value:.3f}" for name in ("surplus_efficiency", "agreement_rate"))


if __name__ == "__main__":
    print("| Concession |", " | ".join(f"{percent}%" for percent in PUBLISHED), "|")
    print("|---|---|---|---|\n| Published |", " | ".join(PUBLISHED.values()), "|")
    for label, reading in READINGS.items():
        print(f"| {label} |", " | ".join(figures(reading, percent) for percent in PUBLISHED), "|", flush=True)
