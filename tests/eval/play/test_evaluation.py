import json
from dataclasses import replace
from unittest.mock import ANY

import pytest
from games import AUCTION, FEW, LAMP, game_after, offer, played
from training import train

from haggler import api
from haggler.agents.baselines import Probe, RandomMoves
from haggler.agents.solver.grading import graded
from haggler.configs.errors import InputError
from haggler.configs.saving import sole_use_of
from haggler.envs.catalog.products import split_of
from haggler.envs.engine.core import Failure
from haggler.envs.engine.game import Game
from haggler.envs.engine.records import read_records
from haggler.envs.market.moves import Move
from haggler.envs.market.rules import Market
from haggler.eval.run import evaluate, plan_evaluation
from haggler.eval.stats.summary import summarise
from haggler.eval.stats.tally import Tally


def test_every_player_meets_the_same_held_out_games(tmp_path):
    summary = evaluate(["optimal", "best-fixed", "accept-first"], tmp_path, episodes=30)
    episodes = list(read_records(tmp_path / "episodes.jsonl"))
    assert {split_of(episode.product.sku) for episode in episodes} == {"held-out"}
    assert [e.scenario for e in episodes[:30]] == [e.scenario for e in episodes[30:60]]
    optimal, fixed, reckless = summary["results"]
    assert (optimal["graded_share"], optimal["episodes"], optimal["void"]) == (1, 30, 0)
    assert 0.5 < fixed["graded_share"] < 0.8
    assert (reckless["reward"], reckless["violation_rate"]) == (-1, 1)
    assert summary["differences"][0]["graded_share"] == pytest.approx(1 - fixed["graded_share"])
    rescored = json.loads(json.dumps(summarise(episodes)))
    assert json.loads((tmp_path / "summary.json").read_text()) == rescored | {
        "notes": summary["notes"],
        "business": ANY,
        "cross_play": [],
        "markets": {"market": rescored["markets"]["market"] | {"change": "nothing"}},
    }


def test_violations_count_and_outages_do_not():
    games = [game_after(move) for move in (offer(0, 7000), Move("quit"), offer(0, 1), Failure.OUTAGE)]
    (result,) = summarise(graded(game.record()) for game in games)["results"]
    assert (result["episodes"], result["void"], result["forfeits"]) == (3, 1, 0)
    figures = [result[key] for key in ("reward", "deal_rate", "violation_rate", "share_of_optimum")]
    assert figures == pytest.approx([-0.5 / 3, 1 / 3, 1 / 3, -0.5 / 3 / 0.745661], abs=1e-6)


@pytest.mark.parametrize(("by_learner", "forfeits"), [(True, 1), (False, 0)])
def test_a_failure_in_a_first_sealed_round_is_a_forfeit_only_if_it_was_the_learners(by_learner, forfeits, tmp_path):
    game = Game(api.load_rules(AUCTION).draw_scenario(FEW, 0))
    game.apply(game.learner if by_learner else (game.learner + 1) % 3, Failure.NO_ANSWER)
    (tmp_path / "games.jsonl").write_text(game.record().to_json() + "\n")
    counts = Tally(read_records(tmp_path / "games.jsonl")).counts
    assert (counts["void"], counts["forfeits"]) == (1, forfeits)


def giving_up(answer):
    """`probe`, until its last word would fetch under 80% of list."""

    class Player:
        def act(self, views):
            moves = zip(Probe().act(views), views, strict=True)
            return [move if move.price >= 0.8 * view.product.list_price else answer for move, view in moves]

    return Player()


def test_a_player_that_voids_its_bad_games_scores_as_if_it_had_quit(tmp_path):
    players = [giving_up(None), giving_up(Move("quit"))]
    summary = api.evaluate(players, tmp_path, catalog=FEW, episodes=30).summary
    voiding, quitting = summary["results"]
    assert (voiding["episodes"], voiding["forfeits"] > 5, quitting["forfeits"]) == (30, True, 0)
    for key in Market().metrics():
        assert voiding[key] == pytest.approx(quitting[key]), key
    margins = [entry["margin_per_1000"] for entry in summary["business"]["players"] if entry["shift"] == 0]
    assert margins[0] == margins[1]


@pytest.mark.parametrize("market", ["market", "campsite", "multi-product", "commitments"])
def test_an_evaluation_fails_if_every_game_is_void_and_keeps_the_records(tmp_path, market):
    class Silent:
        def act(self, views):
            return [None] * len(views)

    with pytest.raises(InputError, match="every game is void"):
        api.evaluate(Silent(), tmp_path, market=market, episodes=2)
    records = api.read_records(tmp_path)
    assert ([record.failure for record in records], api.scores(records)["reward"].value) == (["no_answer"] * 2, 0)


def test_fixed_prices_are_tuned_against_the_counterpart_that_plays(tmp_path):
    (buyer := tmp_path / "sixty.py").write_text(
        "from haggler.api import Move\n\ndef buy(view):\n"
        "    cheap = view.heard and view.heard[-1].price <= min(view.budget, view.list_price * 0.6)\n"
        "    return Move('accept') if cheap else Move('offer', price=0)\n"
    )
    flags = {"counterpart": f"py:{buyer}:buy", "market": {"turns": 1}, "catalog": [LAMP], "business": True}
    summary = evaluate(["best-fixed"], tmp_path / "out", episodes=10, **flags)
    assert (summary["results"][0]["setup"], summary["business"]["fixed_percent"]) == ("scripted, 60% of list", 60)


def test_nothing_is_tuned_against_or_named_after_scripts_where_models_decide():
    plan = plan_evaluation(["probe", "best-fixed"], counterpart="openai:m", suite="held-out", episodes=1)
    assert (plan.players, [row for row in plan.all_rows if row.axis == "strategies"]) == (["probe"], [])
    assert sum("would decide in the place of its buyers" in note for note in plan.notes) == 9


def test_scores_never_pool_players_or_markets():
    probe = api.play("probe", catalog=FEW, episodes=2)
    with pytest.raises(InputError, match="several players: fixed:80, probe"):
        api.scores(probe + api.play("fixed:80", catalog=FEW, episodes=2))
    with pytest.raises(InputError, match="several markets"):
        api.scores(probe + api.play("probe", market={"turns": 2}, catalog=FEW, episodes=2))


def test_shares_are_null_when_nothing_can_be_earned(tmp_path):
    market = Market(budgets={"uniform": [0.25, 0.35]})
    (result,) = evaluate(["optimal"], tmp_path, market=market, catalog=FEW, episodes=3)["results"]
    assert (result["reward"], result["share_of_optimum"], result["graded_share"]) == (0, None, None)


def test_a_small_catalogue_and_a_large_market_are_played_and_said_so(tmp_path, capsys):
    summary = evaluate(
        ["optimal", "probe", "best-fixed"], tmp_path, market=Market(buyers=8, turns=20), catalog=FEW, episodes=20
    )
    assert [(result["player"], result["graded_share"]) for result in summary["results"]] == [
        ("probe", None),
        ("best-fixed", None),
    ]
    assert summary["results"][0]["reward"] > 0
    for text in (capsys.readouterr().err, (tmp_path / "report.html").read_text()):
        assert all(note in text for note in ("too small to split", "too large to solve", "optimal is left out"))
        assert "Graded share" not in text


def test_it_resumes_and_never_overwrites_unasked(tmp_path):
    players, records = ["random", "schedule"], tmp_path / "episodes.jsonl"
    evaluate(players, tmp_path, catalog=FEW, episodes=40)
    whole = records.read_text()
    records.write_text(whole[: len(whole) // 3])
    evaluate(players, tmp_path, catalog=FEW, episodes=40)
    assert records.read_text() == whole
    with pytest.raises(InputError, match="--overwrite"):
        evaluate(players, tmp_path, catalog=FEW, episodes=40, seed=1)
    assert records.read_text() == whole
    assert evaluate(["probe"], tmp_path, catalog=FEW, episodes=5, overwrite=True)["results"][0]["episodes"] == 5


def test_a_change_of_players_keeps_the_others_games(tmp_path):
    def players(*names, **flags):
        return [
            (r["player"], r["setup"]) for r in evaluate(names, tmp_path, catalog=FEW, episodes=1, **flags)["results"]
        ]

    players("accept-first")
    records = tmp_path / "episodes.jsonl"
    records.write_text(records.read_text().replace('"scripted"', '"kept"'))  # shows if it is played again
    assert players("probe", "accept-first")[1] == ("accept-first", "kept")
    with pytest.raises(InputError, match="games of probe, now changed or gone"):
        players("accept-first")
    assert players("accept-first", overwrite=True) == [("accept-first", "kept")]
    with sole_use_of(tmp_path), pytest.raises(InputError, match="another evaluation is running"):
        players("accept-first")


def test_models_play_under_one_decoding_and_the_report_has_the_learning_curve(tiny_model, tmp_path):
    run = train("sft", tiny_model, tmp_path / "<i>run", eval_episodes=4, eval_steps=2)
    players = [f"hf:{run / 'adapter'}", f"hf:{tiny_model}"]
    results = evaluate(players, tmp_path / "out", catalog=FEW, episodes=6)["results"]
    assert [result["setup"] for result in results] == ["compact, greedy, restricted"] * 2
    page = (tmp_path / "out/report.html").read_text()
    assert (page.count("data:image/png"), "Learning curves" in page) == (1, True)
    assert ("<i>" in page, "&lt;i&gt;run" in page) == (False, True)

    results = evaluate(players, tmp_path / "free", market="dialogue", catalog=FEW, episodes=2, restrict=False)[
        "results"
    ]
    assert [result["setup"] for result in results] == [
        "compact, greedy, unrestricted",
        "dialogue, greedy, unrestricted",
    ]
    assert results[1]["violation_rate"] == 1


def test_records_round_trip(tmp_path):
    episodes = [graded(game.record("random")) for game in played(RandomMoves(), 20)]
    episodes += [
        game_after(None).record(),
        replace(game_after(Move("unreadable", reply="é\u2028\n")).record(), setup="x"),
    ]
    (tmp_path / "games.jsonl").write_text("".join(f"{episode.to_json()}\n" for episode in episodes))
    assert list(read_records(tmp_path / "games.jsonl")) == episodes


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{", "not a line of JSON"),
        ('{"format": 1}', "market: Field required"),
        ('{"format": 2, "market": {}}', "format is 2"),
        ('{"format": 1, "market": {}}', "player: Field required"),
    ],
)
def test_a_bad_record_is_refused_with_its_line(tmp_path, line, message):
    (tmp_path / "games.jsonl").write_text(f"\n{line}\n")
    with pytest.raises(InputError, match=rf"games\.jsonl, line 2: .*{message}"):
        list(read_records(tmp_path / "games.jsonl"))
