from types import SimpleNamespace

import pytest

from haggler.train.advantages import gae, gae_until_violation, state_advantages
from haggler.train.rollout import Decision, Trajectory


def row(*choices, seed=0, seat=0, void=False, violated=False):
    decisions = [Decision(1 + turn, turn, None, None, 0.0, 0.0) for turn in range(len(choices))]
    record = SimpleNamespace(seed=seed, seat=seat, violated=violated, market=None)
    return Trajectory([0, *choices], 1, decisions, void=void, record=record)


def test_a_choice_is_measured_against_the_games_that_were_last_in_its_state():
    found = state_advantages([row(1, 1, 1), row(1, 2), row(2, 1)], [1.0, 0.5, -1.0])
    assert found == [[1.25, 0.5, 0.5], [0.5, -0.5], [-1.75, -1.75]]


def test_other_seeds_other_seats_and_void_games_are_no_baseline():
    rows = [row(1), row(2, seed=1), row(2, seat=1), row(2, void=True)]
    assert state_advantages(rows, [1.0, 0.0, 0.0, 0.5]) == [[0.0]] * 4


def test_a_violation_is_blamed_on_its_own_turn_and_is_no_baseline():
    found = state_advantages([row(1, 1), row(2, 1), row(1, 2, violated=True)], [1.0, 0.5, -1.0])
    assert found == [[0.5, 0.5], [-0.5, -0.5], [0.0, -1.0]]
    assert gae_until_violation([0, 0, -1], [0.25, 0.5, 1.0], 1.0, 0.5) == [0.5, 0.5, -2.0]
    assert gae_until_violation([-1], [0.25], 1.0, 0.5) == [-1.25]


@pytest.mark.parametrize(
    ("gamma", "lam", "advantages"),
    [
        # The one-step errors at gamma 0.9 are 0.9 * 0.6 - 0.5 = 0.04, 0.9 * 0.2 - 0.6 = -0.42, and 1 - 0.2 = 0.8.
        (0.9, 0.0, [0.04, -0.42, 0.8]),
        (0.9, 0.5, [0.04 + 0.45 * (-0.42 + 0.45 * 0.8), -0.42 + 0.45 * 0.8, 0.8]),
        (0.9, 1.0, [0.81 - 0.5, 0.9 - 0.6, 1 - 0.2]),
        (1.0, 1.0, [0.5, 0.4, 0.8]),
    ],
)
def test_gae_against_worked_values(gamma, lam, advantages):
    assert gae([0, 0, 1], [0.5, 0.6, 0.2], gamma, lam) == pytest.approx(advantages)
