import runpy

import pytest
from games import ROOT, Flaky
from pettingzoo.test import api_test, seed_test
from replaying import MARKETS, own_games

from haggler.api.frameworks.pettingzoo import GameAECEnv


@pytest.mark.filterwarnings("ignore::UserWarning")  # it would rather have arrays than text
@pytest.mark.parametrize("market", MARKETS)
def test_pettingzoo_accepts_it(market):
    api_test(GameAECEnv(market), num_cycles=5)
    seed_test(lambda: GameAECEnv(market), num_cycles=5)


@pytest.mark.parametrize("market", MARKETS)
def test_each_seat_is_told_and_paid_what_it_is_in_our_own_loop(market):
    env = GameAECEnv(market)
    for record, (instructions, *_) in own_games(market):
        seats, dialect, paid = record.market.seats, record.market.dialect_for(), {}
        turns = {agent: iter(record.turns_of(seats.index(agent))) for agent in env.possible_agents}
        env.reset(seed=record.seed)
        for agent in env.agent_iter():
            observation, paid[agent], over, _, info = env.last()
            view, move = (None, None) if over else next(turns[agent])
            told = {"instructions": instructions, "text": "" if over else dialect.observation(view)}
            assert (observation, info) == (told, {})
            env.step(None if over else dialect.write(move, view))
        assert list(paid.values()) and paid[seats[record.seat]] == record.reward
        assert [paid[agent] for agent in env.possible_agents] == list(record.rewards[: len(turns)])


def test_a_void_game_is_truncated():
    env = GameAECEnv()
    env._seat.counterpart = Flaky(at_opening=True)
    env.reset(seed=0)
    assert env.last()[1:4] == (0, False, True)


def test_the_example_ends_in_a_deal(capsys):
    runpy.run_path(ROOT / "examples/frameworks/two_agents.py")
    earned = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()[-2:]]
    assert sum(earned) == pytest.approx(1)
