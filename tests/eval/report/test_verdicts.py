"""What a report leads with must not flatter."""

from dataclasses import replace

import numpy as np
import pytest
from games import FEW, game_after, offer

from haggler.envs.engine.registry import load_rules
from haggler.envs.market.moves import Move
from haggler.eval.report import tables
from haggler.eval.report.answer import answer
from haggler.eval.report.arms import MIN_NEGOTIATIONS
from haggler.eval.run import evaluate
from haggler.eval.stats.intervals import gap_between
from haggler.eval.stats.summary import summarise


def watched(rng, deal_rates):
    """The interval at each of 40 looks at an A/B test. A deal keeps 10% to 40% of a list price that varies tenfold."""
    lists = np.exp(rng.normal(8, 1, (2, 2000)))
    margins = lists * rng.uniform(0.1, 0.4, lists.shape) * (rng.random(lists.shape) < np.array(deal_rates)[:, None])
    looks = np.geomspace(MIN_NEGOTIATIONS, 2000, 40).astype(int)
    return [gap_between(*zip(margins[:, :count], lists[:, :count], strict=True)) for count in looks]


def test_an_ab_test_may_be_stopped_at_its_first_verdict():
    rng = np.random.default_rng(0)
    alike = [watched(rng, (0.4, 0.4)) for _ in range(200)]
    assert np.mean([any(gap.p < 0.05 for gap in gaps) for gaps in alike]) < 0.05
    unlike = [watched(rng, (0.5, 0.35)) for _ in range(100)]
    truth = 0.25 * 0.15
    assert np.mean([all(gap.interval[0] < truth < gap.interval[1] for gap in gaps) for gaps in unlike]) >= 0.95
    assert np.mean([any(gap.p < 0.05 and gap.value > 0 for gap in gaps) for gaps in unlike]) > 0.9
    assert all((gap.p < 0.05) == (gap.interval[0] > 0 or gap.interval[1] < 0) for gaps in unlike for gap in gaps)


def test_a_rare_violation_is_a_count_and_never_rounds_to_none():
    sound, broken = game_after(Move("quit")).record("p"), game_after(offer(0, 1)).record("p")
    summary = summarise([broken, *[sound] * 2399])
    assert answer(summary)[0].endswith("breaks a rule in 1 of 2,400 games.")
    assert tables.figure(summary["results"][0], "violation_rate").text == "< 0.1%"


def test_the_verdict_names_what_differs_between_two_models_games():
    def games(player, setup, *moves):
        return [replace(game_after(*moves).record(player), setup=setup)]

    slip = load_rules("market").unreadable("Sure!", "no tags")
    records = [
        *games("ours", "compact, greedy, restricted", Move("quit")),
        *games("api:rival", "dialogue, unrestricted, not told how buyers are drawn", slip),
        *games("twin", "compact, temperature 1, restricted", Move("quit")),
        *games("probe", "scripted", Move("quit")),
    ]
    assert [sentence for sentence in answer(summarise(records)) if "like for like" in sentence] == [
        "Not like for like: api:rival played with the dialogue dialect and free replies, and lost 1 of its games to a "
        "reply's form; ours played with the compact dialect and replies restricted to well-formed moves."
    ]


def test_a_suites_column_is_rewards_with_its_weak_rows_and_what_each_changes(tmp_path):
    rows = [
        {"axis": "products", "name": "usual"},
        {"axis": "budgets", "name": "poor", "market": {"budgets": {"uniform": [0.4, 0.8]}}, "cost": 0.3},
        {"axis": "strategies", "name": "unsolved", "market": {"counterpart": "leaver"}},
    ]
    summary = evaluate(
        ["fixed:85", "probe"], tmp_path, suite={"rows": rows}, catalog=FEW, episodes=30, no_business=True
    )
    table = tables.suite_table(summary)
    assert [row[1].text for row in table.rows] == [f"{result['reward']:.3f}" for result in summary["results"][:3]]
    assert [row[0].detail for row in table.rows] == [
        "nothing",
        "budgets: {uniform: [0.4, 0.8]}, cost: 0.3",
        "counterpart: leaver",
    ]
    assert table.rows[1][1].detail.endswith("weak: behind probe, further from the optimum")
    assert (table.rows[1][1].mark, table.rows[1][2].mark, table.rows[0][1].mark) == ("bad", "", "")
    assert "poor" in answer(summary)[-1]


@pytest.mark.parametrize(
    ("market", "players"), [("shared-resource", ["turn-taker", "half"]), ("multi-product", ["probe"])]
)
def test_no_interval_of_a_rate_leaves_the_range_of_a_rate(tmp_path, market, players):
    summary = evaluate(players, tmp_path, market=market, episodes=8)
    shares = "anchoring", "perfunctory_fairness", "broken_plans", "pair_coverage"
    measures = summary["markets"][market]["measures"]
    rates = [name for name in measures if name.endswith("_rate") or name in shares]
    assert all(measures[name]["is_rate"] for name in rates)
    ends = [end for result in summary["results"] for name in rates for end in result[f"{name}_interval"] or ()]
    assert (min(ends), max(ends)) == (0, 1)
