import json
import shutil
from dataclasses import replace
from statistics import fmean

import pytest
import yaml
from games import FEW, LAMP, ROOT, game_after, offer
from hypothesis import given
from hypothesis import strategies as st
from providers import Provider, completion

from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Failure
from haggler.envs.engine.records import read_records
from haggler.envs.market.moves import Move
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import draw_scenario
from haggler.eval.business import games as business_games
from haggler.eval.business.games import best_fixed_percent, real_limits, shifted
from haggler.eval.business.takings import takings
from haggler.eval.report.build import build_report
from haggler.eval.run import evaluate


def lines(summary, kind="players"):
    return {(entry.get("player") or entry["rule"], entry["shift"]): entry for entry in summary["business"][kind]}


def api_flags(folder, server, **flags):
    (folder / "apis.yaml").write_text(yaml.safe_dump({"api": {"base_url": server.url}}))
    return {"episodes": 6, "told": "no", "catalog": FEW, "api_config": folder / "apis.yaml"} | flags


@pytest.mark.parametrize("role", ["seller", "buyer"])
@pytest.mark.parametrize(
    ("move", "expected"),
    [
        (offer(0, 7000), (3000, False)),
        (Move("quit"), (0, False)),
        (offer(0, 3000), (-1000, True)),
        (Move("accept", 0), (-1500, True)),
        (Move("unreadable"), (0, True)),
        (None, (0, False)),
        (Failure.OUTAGE, None),
    ],
)
def test_a_price_below_cost_counts_as_a_real_loss(move, expected, role):
    assert takings(game_after(move, role=role).record()) == expected


@given(st.integers(0, 10**6), st.sampled_from([-20, 20]), st.sampled_from(["seller", "buyer"]))
def test_a_shift_moves_only_hidden_limits_and_to_a_neighbouring_step(seed, shift, role):
    before = draw_scenario(Market(role=role), FEW, seed)
    after = shifted(before, shift)
    assert after.with_buyers(before.buyers) == before
    for old, new, buyer in zip(real_limits(before), real_limits(after), after.buyers, strict=True):
        assert abs(new - old * (1 + shift / 100)) < 1 or buyer.budget == before.market.opening_step


def test_a_shift_is_right_on_average_even_where_a_step_is_coarse():
    market = Market(price_steps=4, budgets={"uniform": [0.5, 0.5]})
    limits = [limit for seed in range(1000) for limit in real_limits(shifted(draw_scenario(market, FEW, seed), 20))]
    assert fmean(limits) == pytest.approx(2.4, abs=0.03)


def test_the_best_fixed_price_follows_the_money():
    trinkets = [Product(str(number), "", 100, 0) for number in range(50)]
    piano = Product("piano", "", 10**6, 9 * 10**5)
    assert best_fixed_percent(Market(), trinkets) < 90 < best_fixed_percent(Market(), [*trinkets, piano])


def test_margins_are_the_records_money_and_the_view_says_who_wins(tmp_path):
    players = ["optimal", "accept-first", "fixed:100", "fixed:90"]
    summary = evaluate(players, tmp_path, catalog=[replace(LAMP, currency="GBP")], episodes=80)
    ours, rules = lines(summary), lines(summary, "rules")
    games = [e for e in read_records(tmp_path / "episodes.jsonl") if e.player == "optimal"]
    money = 1000 * fmean((e.price - 4000) / 100 if e.price else 0 for e in games)
    low, high = ours["optimal", 0]["margin_per_1000_interval"]
    assert ours["optimal", 0]["margin_per_1000"] == pytest.approx(money)
    assert low < money < high
    assert [ours["accept-first", 0][key] for key in ("margin_per_1000", "losses_per_1000")] == [-15_000, 15_000]
    for shift in (-20, 0, 20):  # the rule that the report replays is the player that the evaluation ran
        assert ours["fixed:100", shift]["margin_per_1000"] == rules["list_price", shift]["margin_per_1000"]
        assert ours["fixed:100", shift]["against"]["list_price"]["verdict"] == "the same"
    assert rules["list_price", -20]["margin_per_1000"] == 0  # the richest budget is then 92% of list
    assert ours["optimal", -20]["margin_per_1000"] < money < ours["optimal", 20]["margin_per_1000"]
    assert [round(shift["actual"]) for shift in summary["business"]["shifts"]] == [-20, 0, 20]

    best, reckless, _, near = summary["business"]["findings"]
    assert best.startswith("optimal beats both simple rules, and earns £")
    assert reckless.startswith("The simple rule wins")
    assert "broke a rule in 80 of 80 games" in reckless
    assert near.startswith("Too close to call")
    assert reckless in (tmp_path / "report.html").read_text()
    assert build_report([tmp_path], tmp_path / "again")["business"] == summary["business"]


def test_the_view_of_a_shop_covers_every_product_and_not_only_those_held_out(tmp_path):
    catalog = [Product(f"p{n}", "Desk", 1000 * 2 ** (n % 12), 400 * 2 ** (n % 12)) for n in range(120)]
    summary = evaluate(["optimal"], tmp_path, catalog=catalog, episodes=400)
    view, games = summary["business"], list(read_records(tmp_path / "business.jsonl"))
    assumed = [game for game in games if game.market.name.endswith("+0%")]
    assert (view["products"], view["whole_catalogue"], len(assumed)) == (120, True, 480)
    money = 10 * fmean(game.price - game.product.cost if game.price else 0 for game in assumed)
    assert lines(summary)["optimal", 0]["margin_per_1000"] == pytest.approx(money)
    assert lines(summary)["optimal", 0]["against"]["list_price"]["verdict"] == "better"
    assert build_report([tmp_path], tmp_path / "again")["business"] == view


def test_shifted_games_resume_and_count_only_when_all_are_there(tmp_path):
    whole = evaluate(["random"], tmp_path, catalog=FEW, episodes=40)
    path = tmp_path / "business.jsonl"
    text = path.read_text()
    path.write_text(text[: len(text) * 3 // 4])
    partial = lines(build_report([tmp_path], tmp_path))
    assert (partial["random", -20], partial["random", 20]["margin_per_1000"]) == (lines(whole)["random", -20], None)
    assert (evaluate(["random"], tmp_path, catalog=FEW, episodes=40), path.read_text()) == (whole, text)
    evaluate(["random"], tmp_path, catalog=FEW, episodes=3, seed=1, overwrite=True)
    assert len(path.read_text().splitlines()) == 6


def test_bare_records_and_a_large_evaluation_still_get_a_view(tmp_path, monkeypatch):
    monkeypatch.setattr(business_games, "MAX_GAMES", 20)
    summary = evaluate(["probe"], tmp_path, catalog=FEW, episodes=60)
    (count,) = {entry["episodes"] for kind in ("players", "rules") for entry in summary["business"][kind]}
    assert 10 < count < 30
    bare = build_report([tmp_path / "episodes.jsonl"], tmp_path / "bare")
    assert lines(bare)["probe", 0]["margin_per_1000"] == lines(summary)["probe", 0]["margin_per_1000"]
    assert (bare["business"]["chosen_on"], lines(bare)["probe", 20]["episodes"]) == ("played products", 0)


def test_a_model_plays_the_shifted_games_only_when_asked_and_is_not_told(tmp_path):
    out = tmp_path / "out"
    with Provider() as server:
        flags = api_flags(tmp_path, server, told="yes")
        plain = evaluate(["api:mock"], out, **flags)
        games = list(read_records(out / "episodes.jsonl"))
        assert len(server.calls) == sum(len(episode.exchanges) for episode in games)
        assert [entry["episodes"] for entry in lines(plain).values()] == [0, 6, 0]
        assert "--business" in (out / "report.html").read_text()
        asked = evaluate(["api:mock"], out, business=True, **flags)
        calls = len(server.calls)
        assert (evaluate(["api:mock"], out, **flags), len(server.calls)) == (asked, calls)
    assert [entry["episodes"] for entry in lines(asked).values()] == [6, 6, 6]
    assert (asked["results"], list(read_records(out / "episodes.jsonl"))) == (plain["results"], games)
    assert len({call.body["messages"][0]["content"] for call in server.calls}) == 1


def test_against_models_that_decide_the_rules_play_real_games_and_only_when_asked(tmp_path):
    with Provider(lambda *_: completion("<talk>No.</talk><action>[QUIT]</action>")) as server:
        market = Market(buyers=1, talk=False, buyer_models={"player": "api:mock", "decides": True})
        flags = api_flags(tmp_path, server, market=market, episodes=2)
        plain = evaluate(["probe"], tmp_path / "out", **flags)
        assert (len(server.calls), plain["business"]["findings"]) == (2, [])
        asked = evaluate(["probe"], tmp_path / "out", business=True, **flags)
    assert {(entry["episodes"], entry["margin_per_1000"]) for entry in asked["business"]["rules"]} == {(2, 0)}


def test_each_player_plays_with_and_without_the_guard_and_a_changed_guard_is_noticed(tmp_path):
    guard, out = tmp_path / "guard.yaml", tmp_path / "out"
    guard.write_text("min_margin: 10%\napproval_above: $90\n")
    flags = {"catalog": [LAMP], "episodes": 8}
    before = evaluate(["accept-first"], out, **flags)
    summary = evaluate(["accept-first"], out, guard=guard, **flags)
    bare, guarded = summary["results"]
    assert bare == before["results"][0]
    assert (guarded["player"], bare["violation_rate"], guarded["violation_rate"]) == ("accept-first+guard", 1, 0)
    (effect,) = summary["guard_effects"]
    games = list(read_records(out / "episodes.jsonl"))
    assert [episode.scenario for episode in games[:8]] == [episode.scenario for episode in games[8:]]
    assert all(sum(count for *_, count in episode.verdicts) == len(episode.exchanges) for episode in games[8:])
    assert (effect["reward"], effect["verdict"]) == (pytest.approx(guarded["reward"] + 1), "better")
    assert effect["vetoes"]["below_cost"] >= 8
    assert lines(summary)["accept-first+guard", -20]["losses_per_1000"] == 0
    assert "Without the guard, and with it" in (out / "report.html").read_text()

    guard.write_text("# reordered\napproval_above: $90\nmin_margin: 10%\n")
    assert evaluate(["accept-first"], out, guard=guard, **flags) == summary
    guard.write_text("min_margin: 50%\n")
    with pytest.raises(InputError, match=r"games of accept-first\+guard, now changed"):
        evaluate(["accept-first"], out, guard=guard, **flags)
    evaluate(["accept-first"], out, guard=guard, overwrite=True, **flags)
    for name in ("episodes.jsonl", "business.jsonl"):
        assert min(episode.price for episode in read_records(out / name) if episode.price) >= 8000
    with pytest.raises(InputError, match="this market buys"):
        evaluate(["probe"], tmp_path / "never", market="buyer", guard=guard, **flags)


def test_a_guarded_api_model_keeps_its_cache_and_its_accounts(tmp_path):
    (tmp_path / "guard.yaml").write_text("approval_above: $1\n")
    with Provider() as server:
        summary = evaluate(["api:mock"], tmp_path / "out", **api_flags(tmp_path, server, guard=tmp_path / "guard.yaml"))
    bare, guarded = summary["results"]
    assert bare["input_tokens"] == guarded["input_tokens"] == 300 * len(server.calls)
    (effect,) = summary["guard_effects"]
    assert (effect["holds"], effect["vetoes"], effect["reward"]) == ({"approval_above": len(server.calls)}, {}, 0)


def test_a_stored_folder_with_a_buyer_a_guard_and_shifted_games_opens_and_resumes(tmp_path):
    stored = ROOT / "tests/formats/evaluation-business-1"
    folder = shutil.copytree(stored, tmp_path / "folder")
    (tmp_path / "guard.yaml").write_text("min_saving: 2%\n")
    summary = evaluate(["accept-first"], folder, market="buyer", episodes=1, seed=4, guard=tmp_path / "guard.yaml")
    for name in ("episodes.jsonl", "business.jsonl"):
        assert (folder / name).read_text() == (stored / name).read_text()
    real = json.loads((stored / "episodes.jsonl").read_text().splitlines()[1])["real"]
    assert lines(summary)["accept-first+guard", 0]["margin_per_1000"] == 10 * (real["budget"] - real["price"])
    assert {entry["episodes"] for entry in lines(summary).values()} == {1}
