import pytest

from haggler.train.trainers.critic import gae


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
