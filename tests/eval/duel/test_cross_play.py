"""How cross-play scores a game, and what its ranking recovers."""

import itertools

import numpy as np
import pytest
from games import LAMP, play
from scipy.special import expit

from haggler.agents.roster import Entrant
from haggler.envs.duel.moves import Message
from haggler.envs.engine.core import Failure
from haggler.envs.engine.game import Game
from haggler.envs.engine.registry import checked_rules
from haggler.envs.engine.scripts import ScriptedSide
from haggler.eval.cross_play import CrossTally, score
from haggler.eval.matches import Match, in_every_seating
from haggler.eval.playing import play_games
from haggler.eval.stats.ranking import fit_ranking
from haggler.eval.suite import Row

ACCEPT, QUIT = Message("accept"), Message("quit")
STRENGTHS, FIRST_MOVER, ROLE = np.array([0.9, 0.2, -0.3, -0.8]), 0.4, -0.25


def bilateral(**keys):
    return checked_rules({"game": "bilateral", **keys}, "test")


def planted(rng, draws):
    """Within a draw every game of a pair leans the same way, and many shares are exactly 0 or 1."""
    pairs = list(itertools.combinations(range(len(STRENGTHS)), 2))
    draw, pair, x, r = np.array(list(itertools.product(range(draws), range(len(pairs)), (1, -1), (1, -1)))).T
    players, opponents = np.array(pairs)[pair].T
    mean = expit(STRENGTHS[players] - STRENGTHS[opponents] + FIRST_MOVER * x + ROLE * r)
    luck = rng.random((draws, len(pairs)))[draw, pair]
    shares = np.where(rng.random(len(mean)) < 0.6, luck < mean, rng.beta(5 * mean, 5 * (1 - mean)))
    return players, opponents, shares, x, r, draw


def covers(fit):
    estimates = [*map(fit.strength, range(len(STRENGTHS))), fit.first_mover, fit.role]
    truths = [*STRENGTHS, FIRST_MOVER, ROLE]
    return [low <= truth <= high for (_, (low, high), _), truth in zip(estimates, truths, strict=True)]


def test_planted_strengths_and_advantages_are_recovered():
    fit = fit_ranking(*planted(np.random.default_rng(0), 2000))
    assert fit.values == pytest.approx([*STRENGTHS, FIRST_MOVER, ROLE], abs=0.04)


def test_the_intervals_cover_the_truth_95_times_in_100_only_because_a_draw_is_one_unit():
    rng = np.random.default_rng(1)
    trials = [planted(rng, 25) for _ in range(300)]
    coverage = np.mean([covers(fit_ranking(*games)) for games in trials], axis=0)
    assert 0.91 <= coverage.min() <= coverage.max() <= 0.985
    as_if_independent = [covers(fit_ranking(*games[:5], np.arange(len(games[0])))) for games in trials[:50]]
    assert np.mean(as_if_independent, axis=0)[:4].mean() < 0.9


def test_a_player_that_always_takes_everything_has_a_finite_strength():
    players, opponents, shares, *rest = planted(np.random.default_rng(2), 10)
    fit = fit_ranking(players, opponents, np.where(players == 0, 1.0, shares), *rest)
    assert fit.values[1:4].max() + 2 < fit.strength(0).value < 10


@pytest.mark.parametrize(
    ("moves", "value", "expected"),
    [
        ([55, ACCEPT], 60, 0.75),
        ([60, ACCEPT], 60, 1),
        ([55, QUIT], 60, 1),
        ([99, 0, QUIT], 60, 0),
        ([55, 45, 55, 45], 60, 1),  # the buyer let a gain lapse
        ([55, 45, 55, QUIT], 60, 1),
        ([55, 45, 61, QUIT], 60, 0),  # the seller left it nothing to take
        ([39], 60, 0),
        ([61, ACCEPT], 60, 1),
        ([55, Message("unreadable")], 60, 1),
        ([55, None], 60, 1),
        ([55, Failure.OUTAGE], 60, None),
        ([55, QUIT], 30, None),  # there was nothing to share
        ([55, ACCEPT], 30, 1),
    ],
)
def test_whoever_spoils_a_game_forfeits_it(moves, value, expected):
    game = Game(bilateral(cost=40, value=value, turns=4, role="seller", opener="seller").draw_scenario([LAMP], 0))
    for move in moves:
        play(game, Message("offer", (move,)) if isinstance(move, int) else move)
    record = game.record()
    assert (score(record), score(record.seen_from(1 - record.seat))) == (
        expected,
        None if expected is None else 1 - expected,
    )


class Spoiler(ScriptedSide):
    """Plays `conceder`, but will not take or offer less than half of the pie."""

    def __init__(self, instead):
        super().__init__("conceder")
        self.instead = instead

    def act(self, views):
        moves = zip(super().act(views), views, strict=True)
        return [
            move if view.surplus(move.deal or view.standing or (50,)) >= 10 else self.instead for move, view in moves
        ]


def ranking(**sides):
    tally, market = CrossTally(), bilateral(cost=40, value=60)
    for pair in itertools.combinations(sides, 2):
        player, opponent = pair
        row = in_every_seating(Row("products", [market.draw_scenario([LAMP], seed) for seed in range(3)]))
        match = Match(player, row, opponent=opponent)
        for record in play_games(player, Entrant(sides[player]), row.scenarios, sides[opponent]):
            tally.add(match.filed(record))
    return {entry["player"]: entry for entry in tally.summary()["ranking"]}


@pytest.mark.parametrize(("instead", "count"), [(QUIT, "walk_aways"), (Message("unreadable"), "violations")])
def test_spoiling_the_games_that_it_is_losing_lifts_no_player(instead, count):
    rivals = {name: ScriptedSide(name) for name in ("boulware", "linear", "fixed:10")}
    fair, spoiling = (ranking(it=side, **rivals)["it"] for side in (ScriptedSide("conceder"), Spoiler(instead)))
    assert spoiling["share"] > fair["share"]  # which a ranking of deals alone would reward
    assert spoiling["strength"] < fair["strength"]
    assert spoiling[count] > fair[count] == 0


def test_a_player_that_never_closes_a_deal_is_unranked_and_moves_nobody():
    class Quitter:
        def act(self, views):
            return [QUIT] * len(views)

    rivals = {name: ScriptedSide(name) for name in ("boulware", "linear")}
    without, ranked = ranking(**rivals), ranking(quitter=Quitter(), **rivals)
    assert [entry["strength"] for entry in ranked.values()] == [
        *(entry["strength"] for entry in without.values()),
        None,
    ]
    assert [entry["strength"] for entry in ranking(a=Quitter(), b=Quitter()).values()] == [None, None]
