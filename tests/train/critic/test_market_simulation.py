"""Holds the simulation in arrays to the real rules."""

import numpy as np
import pytest
from games import FEW

from haggler.agents.qnet.market import MarketEncoder
from haggler.envs.engine.game import Game
from haggler.envs.engine.mix import load_mix
from haggler.envs.engine.turns import is_counterpart, take_turns
from haggler.train.critic.simulation import EngineSimulation, MarketSimulation, as_arrays

MIXES = {"varied": "varied", "others": ["bands", "buyer", {"discount": 0.9, "price_steps": 7}]}
MIXES["logged"] = [{"buyers": 2, "price_steps": 100, "population": {"logged": [[60, 75, 70, 90], [98], [3, 50]]}}]


def both(source, games):
    mix, encoder = load_mix(source), MarketEncoder(20)
    fast, real = MarketSimulation(mix, FEW, encoder), EngineSimulation(mix, FEW, encoder)
    real.start(range(games))
    fast.start_from(as_arrays([game.scenario for game in real.games]))
    return fast, real


@pytest.mark.parametrize("source", MIXES.values(), ids=MIXES)
def test_every_position_ending_and_reward_is_the_engines(source):
    (fast, real), rng, rewards = both(source, 600), np.random.default_rng(0), []
    while positions := fast.positions():
        theirs = real.positions()
        width = theirs.present.shape[1]
        assert not positions.present[:, width:].any()
        for name in ("features", "gains", "goes_on"):
            ours = getattr(positions, name)[:, :width]
            np.testing.assert_allclose(ours[theirs.present], getattr(theirs, name)[theirs.present], atol=1e-6)
        # Mostly high offers, so that games last, and sometimes any move at all.
        channels = (rng.random(len(theirs.present)) * theirs.present.sum(1)).astype(int)
        columns = np.where(rng.random(len(channels)) < 0.8, *(rng.integers(top, size=len(channels)) for top in (6, 23)))
        # The network may quit only on the channel of a buyer who is still in.
        columns[(columns == 22) & (positions.gains[range(len(channels)), channels, 22] < 0)] = 0
        found, expected = fast.play(positions, channels, columns), real.play(theirs, channels, columns)
        np.testing.assert_array_equal(found.ended, expected.ended)
        np.testing.assert_allclose(found.rewards, expected.rewards, atol=1e-6)
        rewards.extend(found.rewards[found.ended])
    assert real.positions() is None
    assert set(np.sign(rewards)) == {-1, 0, 1}


def test_what_it_says_of_offers_that_were_not_made_is_true():
    fast, real = both("varied", 60)
    positions, first = fast.positions(), np.zeros(60, int)
    closes = fast.play(positions, first, first).closes
    for place, game in enumerate(real.games):
        for column in np.flatnonzero(positions.gains[place, 0, :21] >= 0):
            again = Game(game.scenario)
            take_turns([again], real.counterpart, is_counterpart)
            again.apply(again.learner, real.encoder.move(again.view(again.learner), 0, int(column)))
            take_turns([again], real.counterpart, is_counterpart)
            assert closes[place, 0, column] == (again.ending == "deal")
    assert 0 < np.nanmean(closes) < 1
