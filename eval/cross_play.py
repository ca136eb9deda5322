"""The players' games against each other, and people's: what they come to, as shares and a ranking."""

import math
from array import array
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from haggler.configs.errors import InputError
from haggler.configs.saving import save_text
from haggler.envs.duel.record import DuelRecord, share_of_pie
from haggler.envs.duel.rules import Duel
from haggler.envs.engine.core import ROUNDING, Rules
from haggler.envs.engine.game import Record
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.record import Episode
from haggler.eval.stats.intervals import Estimate, flat, ratio
from haggler.eval.stats.ranking import Ranking, fit_ranking
from haggler.eval.stats.summary import add_verdicts
from haggler.eval.stats.tally import as_scored, failed_seats, is_outage
from haggler.eval.store import RecordKey, read_plan

CROSS_NAME, CROSS_PLAN_NAME = "cross-play.jsonl", "cross-play.json"
MAX_DRAWS = 100_000
OPPOSITE = ", opposite"  # after the name of a player whose games from the other seats are counted apart
SEATINGS = ((0, 0), (0, 1), (1, 0), (1, 1))  # of a draw in a two-sided game: the player's seat, and the opener's
_SIDE = np.dtype(
    [(name, float) for name in ("player", "opponent", "draw", "x", "r", "score", "share", "reward")]
    + [(name, float) for name in ("episodes", "void", "deals", "walk_aways", "violations")]
)
HUMANS, HUMANS_NAME = "humans", "humans.jsonl"
SETUP = "against each other, not the scripts"


def cross_draws(folder: Path) -> int:
    """How many each pair there is to play; 0 with no plan."""
    draws = read_plan(folder, CROSS_PLAN_NAME).get("draws", 0)
    if not isinstance(draws, int) or not 0 <= draws <= MAX_DRAWS:
        raise InputError(f"{folder / CROSS_PLAN_NAME}: draws: expected a whole number up to {MAX_DRAWS:,}")
    return draws


def games_per_pair(folder: Path) -> int:
    as_drawn = read_plan(folder, CROSS_PLAN_NAME).get("as_drawn", False)
    return cross_draws(folder) * (1 if as_drawn else len(SEATINGS))


def opponent_of(record: Record) -> str:
    """Who had every seat but the player's."""
    return record.scenario.strategies[0 if record.seat else 1]


def cross_key(record: Record) -> RecordKey:
    game = derive_seed(record.seed, record.seat, record.scenario.opener)
    return f"{record.player} against {opponent_of(record)}", record.market.name, game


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
        return None if is_outage(record) else float(record.seat not in failed_seats(record))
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

    def add(self, record: Record) -> None:
        """Adds a row for the player, and one for its opponent, which is the mean over all the seats that it had."""
        names = [record.player, opponent_of(record)]
        if names[0] == names[1] or isinstance(record, Episode):  # a market's two sides are not alike
            names[1] += OPPOSITE
        numbers = [self._players.setdefault(name, len(self._players)) for name in names]
        own = score(record) if isinstance(record, DuelRecord) else None
        walker = walked_away(record) if isinstance(record, DuelRecord) else None
        seating = [1 if record.seat == seat else -1 for seat in (record.scenario.opener, 0)]
        others = [seat for seat in range(len(record.outcomes)) if seat != record.seat]
        scored, share = as_scored(record), _share(record, others)
        for side, seats in enumerate(([record.seat], others)):
            if side:
                numbers, seating = numbers[::-1], [-sign for sign in seating]
                own, share = (None if part is None else 1 - part for part in (own, share))
            reward = fmean(scored.rewards[seat] or 0 for seat in seats) if scored else None
            figures = [math.nan if figure is None else figure for figure in (own, share, reward)]
            dealt = any(record.outcomes[seat].deals for seat in seats)
            violated = any(record.outcomes[seat].violated for seat in seats)
            counts = [scored is not None, record.reward is None, dealt, walker in seats, violated]
            self._rows.extend([*numbers, record.seed, *seating, *figures, *counts])

    def summary(self) -> dict[str, Any]:
        rows, names = np.frombuffer(self._rows, _SIDE), list(self._players)
        own = [rows[rows["player"] == number] for number in range(len(names))]
        ranked, fit = _rank(rows[::2], len(names))
        strengths = {number: fit.strength(place) for place, number in enumerate(ranked) if fit}
        figures = [_figures(sides) for sides in own]
        by_reward = sorted(range(len(names)), key=lambda n: (names[n].endswith(OPPOSITE), -(figures[n]["reward"] or 0)))
        order = sorted(strengths, key=lambda number: -(strengths[number].value or 0))
        order += [number for number in by_reward if number not in strengths]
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
                {"player": names[n], **flat({"strength": strengths.get(n, Estimate())}), **figures[n]} for n in order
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


def _share(record: Record, others: list[int]) -> float | None:
    """The player's surplus as a share of that and the mean of the others that made a deal, where none lost."""
    theirs = [record.outcomes[seat].surplus for seat in others if record.outcomes[seat].deals]
    own = record.outcome.surplus
    if record.reward is None or not theirs or min(own, *theirs) <= -ROUNDING or own + fmean(theirs) <= ROUNDING:
        return None
    return own / (own + fmean(theirs))


def _rank(games: np.ndarray, count: int) -> tuple[list[int], Ranking | None]:
    """The players that can be ranked: the largest group that deals link. Forfeits alone say nothing of bargaining."""
    if len(np.unique(games[["x", "r"]])) < len(SEATINGS):  # then a player's strength cannot be told from its seat
        return [], None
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


def read_corpus(market: Rules, source: Path) -> list[DuelRecord]:
    """People's games, with their moves and never their words."""
    if not isinstance(market, Duel):
        raise InputError(f"{source}: Haggler reads no corpus of people's games for {market.name}")
    if not (games := market.human_games(source.expanduser())):
        raise InputError(f"{source}: holds no games")
    return [
        replace(
            game.against(HUMANS).with_market(game.market.model_copy(update={"name": market.name})),
            player=HUMANS,
            setup=SETUP,
            events=tuple(event._replace(move=event.move.public(with_talk=False)) for event in game.events),
        )
        for game in games
    ]


def save_humans(folder: Path, games: Sequence[DuelRecord]) -> None:
    """Stores people's games. They cost nothing to read again, so with none the file goes."""
    path = folder / HUMANS_NAME
    if not games:
        path.unlink(missing_ok=True)
        return
    save_text(path, "".join(f"{game.to_json()}\n" for game in games))
