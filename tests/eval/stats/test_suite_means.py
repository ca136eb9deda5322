from statistics import fmean

import pytest

from haggler import api
from haggler.configs.errors import InputError

ROWS = [
    {"axis": "products"},
    {"axis": "budgets", "name": "poor", "market": {"budgets": {"uniform": [0.25, 0.7]}, "counterpart": "leaver"}},
]


@pytest.fixture(scope="module")
def evaluation(tmp_path_factory):
    players = ["hindsight-fixed", "fixed:90", "fixed:60", "optimal"]
    return api.evaluate(players, tmp_path_factory.mktemp("suite"), suite={"rows": ROWS}, episodes=30)


def rewards(evaluation, player):
    return [result["reward"] for result in evaluation.results if result["player"] == player]


def test_the_mean_is_over_rows_for_the_players_that_have_them_all(evaluation):
    means = {mean["player"]: mean["reward"] for mean in evaluation.summary["suite"]["means"]}
    assert means == {name: pytest.approx(fmean(rewards(evaluation, name))) for name in means}
    assert list(means) == ["hindsight-fixed", "fixed:90", "fixed:60"]
    for pair in evaluation.summary["suite"]["differences"]:
        assert pair["reward"] == pytest.approx(means[pair["player"]] - means[pair["minus"]])
    assert "Mean over the 2 rows" in (evaluation.folder / "report.html").read_text()


def test_hindsight_chooses_a_price_for_each_row(evaluation):
    best, high, low = (rewards(evaluation, name) for name in ("hindsight-fixed", "fixed:90", "fixed:60"))
    assert best[0] >= high[0] > low[0] and best[1] >= low[1] > high[1]
    with pytest.raises(InputError, match="plays in haggler eval"):
        api.play("hindsight-fixed")


def test_a_row_played_twice_does_not_narrow_the_interval(tmp_path):
    twice = {"rows": [{"axis": "products", "name": name} for name in "ab"]}
    summary = api.evaluate("probe", tmp_path, suite=twice, episodes=30).summary
    assert summary["suite"]["means"][0]["reward_interval"] == pytest.approx(summary["results"][0]["reward_interval"])
