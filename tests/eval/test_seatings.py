"""Who may sit where in an evaluation, and cross-play outside two-sided games."""

from statistics import fmean

import pytest
from games import AUCTION, LAMP
from training import train
from typer.testing import CliRunner

from haggler import api
from haggler.agents.manifest import Exposure, Manifest, Stage
from haggler.agents.roster import NAMES, OTHER_NAMES
from haggler.eval.dry_run import quote
from haggler.eval.run import plan_evaluation
from haggler.scripts.cli import app


def adapter(folder, market, against=""):
    """Its manifest alone, which is all that a plan reads."""
    rules = api.load_rules(market)
    seen = Exposure.to(rules, [LAMP], against)
    stage = Stage(trainer="grpo", catalog="demo", trained_on=[seen], seed=0, steps=1, minutes=1, curve=[])
    folder.mkdir()
    Manifest(market=rules, restrict_moves=True, max_completion_length=16, stages=[stage]).save(folder)
    return f"hf:{folder}"


def test_an_adapter_plays_its_own_market_unless_that_would_call_something_unasked(tmp_path):
    buyer, seller = adapter(tmp_path / "a", "rlvr-buyer"), adapter(tmp_path / "b", {"name": "part of a mix"})
    assert plan_evaluation([f"mine={buyer}", "linear"], episodes=1).roster.market == api.load_rules("rlvr-buyer")
    assert plan_evaluation([seller], episodes=1).roster.market == api.load_rules()
    with pytest.raises(api.InputError, match="trained in different markets"):
        plan_evaluation([buyer, seller])
    paying = adapter(tmp_path / "c", {"buyer_models": "openai:m"})
    with pytest.raises(api.InputError, match="against openai:m; give --market or --counterpart"):
        plan_evaluation([paying])
    assert plan_evaluation([paying], counterpart="leaver", episodes=1).roster.market.opponent_models == []


@pytest.mark.parametrize("market", ["buyer", "rlvr-buyer", "multi-product", {"seat": 2}])
def test_a_seller_is_refused_a_seat_that_it_never_saw_unless_transfer_is_asked_for(tmp_path, market):
    seller = adapter(tmp_path / "a", "market")
    for call in (api.play, api.load_player, lambda name, market: plan_evaluation([name], market=market)):
        with pytest.raises(api.InputError, match="trained as the seller in market, and never saw the prompts of"):
            call(seller, market=market)
    assert plan_evaluation([seller], market=market, episodes=1, transfer=True).players == [seller]


def test_cross_play_takes_only_adapters_that_know_both_roles(tmp_path):
    one, both = adapter(tmp_path / "a", "rlvr-buyer"), adapter(tmp_path / "b", "rlvr-buyer", against="self")
    plan = plan_evaluation([one, both, "linear"], episodes=1)
    assert [match.players for match in plan.cross_matches(1)] == [[both, "linear"]]
    assert "left out of cross-play" in plan.notes[-1]


def test_the_terminal_shows_cross_play_beside_a_suite(tmp_path):
    flags = ["--market", "buy-sell", "--suite", "two-sided", "--episodes", "2", "--out", str(tmp_path)]
    assert "the ranking" in CliRunner().invoke(app, ["eval", "linear", "hardliner", *flags]).output


def test_sellers_meet_buyers_on_the_same_draws_and_the_folder_resumes(tmp_path):
    flags = {"against": ["reference", "reciprocator"], "episodes": 6, "catalog": [LAMP]}
    evaluation = api.evaluate(["probe", "fixed:60"], tmp_path, **flags)
    (cross,) = evaluation.summary["cross_play"]
    pairs = {(pair["player"], pair["opponent"]): pair for pair in cross["pairs"]}
    sold, bought = pairs["probe", "reference, opposite"], pairs["reference, opposite", "probe"]
    games = [record for record in evaluation.records() if record.player == "probe"]
    assert sold["reward"] == pytest.approx(evaluation.results[0]["reward"])
    assert bought["reward"] == pytest.approx(fmean(fmean(game.rewards[1:]) for game in games))
    assert (sold["share"] + bought["share"], len(pairs)) == (pytest.approx(1), 8)
    assert pairs["probe", "reciprocator, opposite"]["reward"] != sold["reward"]
    stored = (tmp_path / "cross-play.jsonl").read_bytes()
    assert api.evaluate(["probe", "fixed:60"], tmp_path, **flags).summary == evaluation.summary
    with pytest.raises(api.InputError, match="now changed or gone"):
        api.evaluate(["probe", "fixed:60"], tmp_path, episodes=6, catalog=[LAMP])
    assert (tmp_path / "cross-play.jsonl").read_bytes() == stored


def test_buyers_have_their_own_luck_whether_they_are_opponents_counterparts_or_the_player(tmp_path):
    api.evaluate("probe", tmp_path, against="leaver", episodes=8, no_business=True)
    crossed = api.read_records(tmp_path / "cross-play.jsonl")
    usual = api.play("probe", counterpart="leaver", episodes=8)
    assert [game.events for game in crossed] == [game.events for game in usual]
    assert len({game.buyers[0].luck for game in api.play("leaver", market={"seat": 1}, episodes=8)}) == 8


def test_a_seller_is_never_given_the_seats_of_a_buyers_rivals(tmp_path):
    with pytest.raises(api.InputError, match="name the seller with --counterpart"):
        plan_evaluation(["reference"], market={"seat": 1}, against=["fixed:80"])
    alone = api.evaluate("reference", tmp_path, market={"seat": 1, "buyers": 1}, against="fixed:80", episodes=2)
    assert alone.summary["cross_play"][0]["pairs"][0]["opponent"] == "fixed:80, opposite"


def test_a_lone_buyers_suite_has_no_rows_of_rivals_that_never_play():
    suite = {"rows": [{"axis": "products"}, {"axis": "strategies", "name": "new", "market": {"counterpart": "leaver"}}]}
    for buyers, rows in ((1, ["market"]), (2, ["market", "new"])):
        plan = plan_evaluation(["reference"], market={"seat": 1, "buyers": buyers}, suite=suite, episodes=1)
        assert [row.market.name for row in plan.all_rows] == rows


def test_a_buyers_games_that_the_seller_spoils_are_counted():
    games = api.play("reference", market={"seat": 1}, counterpart="accept-first", catalog=[LAMP], episodes=3)
    assert api.scores(games)["spoiled_rate"].value == 1


def test_a_seller_is_not_told_that_trained_buyers_ignore_words():
    scripts, trained = (api.load_rules({"counterpart": name}) for name in ("leaver", "hf:shop/buyer"))
    assert ["moved by words" in rules.counterpart_briefing() for rules in (scripts, trained)] == [True, False]


def test_in_a_multiparty_game_each_player_meets_a_table_of_each_other_one(tmp_path):
    players = api.load_rules(AUCTION).script_names()[:2]
    (cross,) = api.evaluate(players, tmp_path, market=AUCTION, episodes=3, cross_episodes=3).summary["cross_play"]
    games = api.read_records(tmp_path / "cross-play.jsonl")
    tables = [(game.player, sorted(game.opponents)) for game in games]
    assert tables == [
        (one, ["", other, other]) for one, other in (sorted(players), sorted(players)[::-1]) for _ in "abc"
    ]
    rewards = [entry["reward"] for entry in cross["ranking"]]
    assert (rewards, {entry["strength"] for entry in cross["ranking"]}) == (sorted(rewards, reverse=True), {None})


def test_a_player_may_meet_itself_and_a_dry_run_counts_both_sides(tmp_path):
    summary = api.evaluate("linear", tmp_path, market="rlvr-buyer", against="linear", episodes=2).summary
    assert [entry["player"] for entry in summary["cross_play"][0]["ranking"]] == ["linear", "linear, opposite"]
    seller, buyer = quote(plan_evaluation(["openai:a"], against=["openai:b"], told="no", episodes=4))
    assert (seller.games, buyer.games, buyer.calls >= 4 * 3) == (8, 4, True)


def test_a_trained_buyer_meets_a_trained_seller(tiny_model, tmp_path):
    seller, buyer = (
        f"hf:{train('sft', tiny_model, tmp_path / name, market=market, max_steps=1) / 'adapter'}"
        for name, market in (("seller", "market"), ("buyer", {"seat": 1}))
    )
    with pytest.raises(api.InputError, match="never saw the prompts of the buyer A"):
        plan_evaluation(["probe"], against=[seller])
    api.evaluate(seller, tmp_path / "out", against=buyer, episodes=4, no_business=True)
    games = api.read_records(tmp_path / "out/cross-play.jsonl")
    assert [(game.player, *game.scenario.strategies[1:]) for game in games] == [(seller, buyer, buyer, buyer)] * 4
    assert api.load_rules(counterpart=buyer).seated_players == [buyer]
    assert api.evaluate(buyer, tmp_path / "own", counterpart=seller, episodes=2).records()[0].seat == 1


def test_each_side_trains_against_a_trained_player_of_the_other(tiny_model, tmp_path):
    small, keys = {"buyers": 2, "turns": 2}, {"max_steps": 1, "per_device_train_batch_size": 4}
    network = api.train("qnet", market=small, max_steps=1, games=4, informed=0, output_dir=tmp_path / "q").folder
    seller = train("sft", tiny_model, tmp_path / "seller", market=small, **keys)
    buyer = tiny_model
    for trainer, against in (("sft", f"qnet:{network}"), ("grpo", f"qnet:{network}"), ("ppo", seller)):
        run = train(trainer, buyer, tmp_path / trainer, market=small | {"seat": 1}, counterpart=against, **keys)
        ((seat, sold_by),) = {(game.seat, game.scenario.strategies[0]) for game in api.read_records(run)}
        assert seat == 1 and str(against) in sold_by
        buyer = run / "adapter"

    again = train("grpo", seller / "adapter", tmp_path / "again", market=small, counterpart=buyer, **keys)
    for game in (*api.read_records(again), *api.play("probe", market=small, counterpart=run, episodes=1)):
        assert (game.market.buyer_models, game.scenario.strategies[1:]) == ((), (f"hf:{buyer}",) * 2)
    with pytest.raises(api.InputError, match="never saw the prompts of the seller"):
        train("sft", tiny_model, tmp_path / "no", market=small | {"seat": 1}, counterpart=buyer)
    with pytest.raises(api.InputError, match="a value network learns against scripts"):
        api.train("qnet", counterpart=f"qnet:{network}", output_dir=tmp_path / "no")
    with pytest.raises(api.InputError, match="a value network takes seat 0"):
        api.play(f"qnet:{network}", market={"seat": 1})


def test_in_a_buyers_seat_random_plays_and_what_only_sells_is_refused_by_name():
    games = api.play("random", market={"seat": 1, "buyers": 1, "against": "fixed:70"}, episodes=80)
    assert {move.kind for game in games for move in game.moves_of(1)} == {"offer", "accept", "quit"}
    assert not any(game.violated for game in games)
    for name in {name.replace("PERCENT", "80") for name in NAMES} - {*OTHER_NAMES, "random"}:
        with pytest.raises(api.InputError, match=f"In the seat of buyer B, '{name}' is not a script"):
            api.play(name, market={"seat": 2})


@pytest.mark.parametrize(
    "command",
    [
        "solve --list-price 100 --cost 40",
        "exploit reference --out out",
        "serve reference",
        "eval reference --guard default --dry-run",
    ],
)
def test_the_sellers_tools_refuse_a_buyers_seat(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HAGGLER_TOKEN", "a-token-that-is-long-enough")
    (tmp_path / "buying.yaml").write_text("seat: 1")
    with pytest.raises(api.InputError, match="seat"):
        CliRunner().invoke(app, [*command.split(), "--market", "buying.yaml"], catch_exceptions=False)


@pytest.mark.parametrize("command", ["serve", "audit --dry-run", "play --against"])
def test_an_adapter_is_neither_served_nor_audited_in_a_seat_that_it_never_saw(command, tmp_path, monkeypatch):
    monkeypatch.setenv("HAGGLER_TOKEN", "a-token-that-is-long-enough")
    words = [*command.split(), adapter(tmp_path / "a", {"seat": 1}), "--market", "market"]
    with pytest.raises(api.InputError, match="never saw the prompts of the seller"):
        CliRunner().invoke(app, words, catch_exceptions=False)
