"""What the players' games against each other come to: the matrix of shares, and a ranking."""

import math
from array import array
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from haggler.configs.errors import InputError
from haggler.envs.duel.record import DuelRecord, share_of_pie
from haggler.envs.engine.core import ROUNDING
from haggler.eval.play.records import read_plan
from haggler.eval.stats.intervals import Estimate, flat, ratio
from haggler.eval.stats.ranking import Ranking, fit_ranking
from haggler.eval.stats.summary import add_verdicts

CROSS_NAME, CROSS_PLAN_NAME = "cross-play.jsonl", "cross-play.json"
MAX_DRAWS = 100_000
_SIDE = np.dtype(
    [(name, float) for name in ("player", "opponent", "draw", "x", "r", "score", "share", "reward")]
    + [(name, float) for name in ("episodes", "void", "deals", "walk_aways", "violations")]
)


def cross_draws(folder: Path) -> int:
    """How many each pair there is to play; 0 with no plan."""
    draws = read_plan(folder, CROSS_PLAN_NAME).get("draws", 0)
    if not isinstance(draws, int) or not 0 <= draws <= MAX_DRAWS:
        raise InputError(f"{folder / CROSS_PLAN_NAME}: draws: expected a whole number up to {MAX_DRAWS:,}")
    return draws


def walked_away(record: DuelRecord) -> int | None:
    """The seat to blame where there could have been a deal, and there was neither one nor a violation."""
    if record.ending not in ("quit", "no_turns") or any(record.faults):
        return None
    if record.market.first_best(record.facts) <= ROUNDING:
        return None
    last = record.events[-1].seat
    if len(record.messages) < record.market.turns:
        return last
    # The last message can only answer. If the offer before it was a loss, its maker left no deal to take.
    offer = record.messages[-2].deal
    return last if offer is None or record.market.surplus(last, record.facts[last], offer) > -ROUNDING else 1 - last


def score(record: DuelRecord) -> float | None:
    """The player's share as the ranking counts it. Whoever spoils a game forfeits it, so spoiling never pays."""
    if record.reward is None:
        return None
    if any(record.faults):
        return 0.5 if all(record.faults) else float(not record.violated)
    if (seat := walked_away(record)) is not None:
        return float(seat != record.seat)
    if (share := share_of_pie(record, record.seat)) is not None:
        return min(1.0, max(0.0, share))
    return 0.5 if record.market.first_best(record.facts) > ROUNDING else None


class CrossTally:
    """The games of one market, kept as a few numbers for each side."""

    def __init__(self) -> None:
        self._players: dict[str, int] = {}
        self._rows = array("d")

    def add(self, record: DuelRecord) -> None:
        own, walker, played = score(record), walked_away(record), record.reward is not None
        for side, counted in ((record, own), (record.seen_from(1 - record.seat), None if own is None else 1 - own)):
            pair = [self._players.setdefault(name, len(self._players)) for name in (side.player, side.opponent)]
            seating = [1 if side.seat == seat else -1 for seat in (side.opener, 0)]
            figures = [math.nan if n is None else n for n in (counted, share_of_pie(side, side.seat), side.reward)]
            counts = [played, not played, side.deal is not None, walker == side.seat, played and side.violated]
            self._rows.extend([*pair, side.seed, *seating, *figures, *counts])

    def summary(self) -> dict[str, Any]:
        rows, names = np.frombuffer(self._rows, _SIDE), list(self._players)
        own = [rows[rows["player"] == number] for number in range(len(names))]
        ranked, fit = _rank(rows[::2], len(names))
        strengths = {number: fit.strength(place) for place, number in enumerate(ranked) if fit}
        order = sorted(
            range(len(names)), key=lambda n: (n not in strengths, -(strengths.get(n, Estimate()).value or 0))
        )
        leads = [
            {"player": names[a], "minus": names[b], "episodes": int((own[a]["opponent"] == b).sum())}
            | flat({"strength": (lead := fit.lead(ranked.index(a), ranked.index(b)))})
            | {"tested": "strength", "p": lead.p}
            for a, b in combinations(order[: len(strengths)], 2)
            if fit
        ]
        add_verdicts(leads)
        return {
            "draws": len(np.unique(rows["draw"])),
            "ranking": [
                {"player": names[n], **flat({"strength": strengths.get(n, Estimate())}), **_figures(own[n])}
                for n in order
            ],
            **flat({"first_mover": fit.first_mover if fit else Estimate(), "role": fit.role if fit else Estimate()}),
            "differences": leads,
            "pairs": [
                {"player": names[a], "opponent": names[b], **_figures(theirs)}
                for a in order
                for b in order
                if len(theirs := own[a][own[a]["opponent"] == b])
            ],
        }


def _rank(games: np.ndarray, count: int) -> tuple[list[int], Ranking | None]:
    """The players that can be ranked: the largest group that deals link. Forfeits alone say nothing of bargaining."""
    games = games[~np.isnan(games["score"])]
    players, opponents = games["player"].astype(int), games["opponent"].astype(int)
    links, dealt = np.zeros((count, count), bool), ~np.isnan(games["share"])
    links[players[dealt], opponents[dealt]] = True
    groups = connected_components(links, directed=False)[1]
    ranked = np.flatnonzero(groups == np.bincount(groups).argmax())
    if len(ranked) < 2:
        return [], None
    among = np.isin(players, ranked) & np.isin(opponents, ranked)
    players, opponents = (np.searchsorted(ranked, side[among]) for side in (players, opponents))
    return ranked.tolist(), fit_ranking(players, opponents, *(games[key][among] for key in ("score", "x", "r", "draw")))


def _figures(sides: np.ndarray) -> dict[str, Any]:
    draws = np.unique(sides["draw"], return_inverse=True)[1]
    means = {
        key: ratio(np.bincount(draws, np.nan_to_num(sides[key])), np.bincount(draws, ~np.isnan(sides[key])))
        for key in ("share", "score", "reward")
    }
    return flat(means) | {
        key: int(sides[key].sum()) for key in ("episodes", "void", "deals", "walk_aways", "violations")
    }
