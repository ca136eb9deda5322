"""`haggler eval`, `report` and `play` in two-sided games."""

import csv
import json
import re
import shutil
from contextlib import suppress

import pytest
import yaml
from games import LAMP, ROOT, haggler
from hypothesis import given
from hypothesis import strategies as st
from providers import Provider, completion, error

from haggler.agents.manifest import Exposure, Manifest, Stage
from haggler.agents.person import read_message
from haggler.agents.roster import Roster
from haggler.configs.errors import InputError
from haggler.envs.duel.moves import Message
from haggler.envs.engine.game import Game
from haggler.envs.engine.records import read_records
from haggler.envs.engine.registry import load_rules
from haggler.eval.dry_run import quote
from haggler.eval.report.build import build_report
from haggler.eval.run import evaluate, plan_evaluation
from haggler.eval.stats.tally import scores
from haggler.scripts.commands.solve import solve_command
from haggler.train.publish import _results

FEW = {"episodes": 6, "cross_episodes": 2}
PROCUREMENT = Game(load_rules("procurement").draw_scenario([LAMP], 0))
OPENING = PROCUREMENT.view(PROCUREMENT.to_move()[0])
HOSTILE = "<script>alert(1)</script>"


def records(folder, name="episodes.jsonl"):
    return list(read_records(folder / name))


def contents(folder):
    return {name: (folder / name).read_bytes() for name in ("episodes.jsonl", "cross-play.jsonl", "summary.json")}


def test_the_command_scores_every_measure_on_the_same_draws_and_plays_every_seating(tmp_path):
    flags = ["--market", "rlvr-buyer", "--episodes", 40, "--out", tmp_path, "--details"]
    run = haggler("eval", "linear", "random", "optimal", *flags)
    assert run.returncode == 0, run.stderr
    assert "optimal is left out" in run.stderr
    assert all(words in run.stdout for words in ("Size of the pie", "Strength", "(1) linear"))
    summary, games = json.loads((tmp_path / "summary.json").read_text()), records(tmp_path)
    assert [game.scenario for game in games[:40]] == [game.scenario for game in games[40:]]
    linear, random = summary["results"]
    assert (linear["share_of_optimum"], linear["graded_share"], list(linear["by_role"])) == (None, None, ["buyer"])
    assert linear["reward"] == pytest.approx(sum(game.reward for game in games[:40]) / 40)
    for key in load_rules("rlvr-buyer").measures():
        assert {key, f"{key}_interval"} <= set(linear) & set(linear["by_role"]["buyer"])
    (difference,) = summary["differences"]
    assert (difference["reward"], difference["verdict"]) == (
        pytest.approx(linear["reward"] - random["reward"]),
        "better",
    )
    # This market fixes both the role and the opener.
    crossed = records(tmp_path, "cross-play.jsonl")
    assert len({(game.seed, game.seat, game.opener) for game in crossed}) == len(crossed) == 25 * 4
    assert {game.seed for game in crossed} == {game.seed for game in games[:25]}
    one, other = summary["cross_play"][0]["pairs"]
    assert one["share"] + other["share"] == pytest.approx(1)
    with (tmp_path / "games.csv").open(encoding="utf-8-sig") as sheet:
        assert [float(line["reward"]) for line in csv.DictReader(sheet)] == [game.reward for game in games + crossed]


def test_an_evaluation_resumes_and_grows_to_what_an_unbroken_one_gives(tmp_path):
    whole, broken, players = tmp_path / "whole", tmp_path / "broken", ["random", "linear", "boulware"]
    evaluate(players, whole, market="supply", **FEW)
    evaluate(players[1::-1], broken, market="supply", episodes=6, cross_episodes=1)
    for name in ("episodes.jsonl", "cross-play.jsonl"):
        (broken / name).write_bytes((broken / name).read_bytes()[:-50])
    evaluate(players, broken, market="supply", **FEW)
    assert contents(broken) == contents(whole)
    with pytest.raises(InputError, match="--cross-episodes 2"):
        evaluate(players, broken, market="supply", episodes=6, cross_episodes=1)
    with pytest.raises(InputError, match="boulware, now changed or gone"):
        evaluate(players[:2], broken, market="supply", **FEW)
    summary = evaluate(players[:2], broken, market="supply", episodes=6, cross_play=False, overwrite=True)
    assert {entry["player"] for entry in summary["cross_play"][0]["ranking"]} == set(players[:2])


def test_reports_merge_from_records_and_never_mix_the_two_kinds_of_game(tmp_path):
    stored = shutil.copytree(ROOT / "tests/formats/evaluation-duel-1", tmp_path / "stored")
    before = (stored / "cross-play.jsonl").read_text()
    alone = evaluate(["boulware", "linear"], stored, market=records(stored)[0].market, episodes=1)
    assert (stored / "cross-play.jsonl").read_text() == before
    assert [pair["deals"] for pair in alone["cross_play"][0]["pairs"]] == [4, 4]
    twice = build_report([stored, shutil.copytree(stored, tmp_path / "copy")], tmp_path / "both")
    assert twice == alone
    (stored / "cross-play.jsonl").write_text(before[:-50])
    cut = build_report([stored], stored)
    assert (cut["cross_play"], "has not finished" in cut["notes"][-1]) == ([], True)
    with pytest.raises(InputError, match="only one of them is a two-sided game"):
        build_report([stored, ROOT / "tests/formats/evaluation-1"], tmp_path / "mixed")


@pytest.mark.parametrize(
    ("player", "flags", "message"),
    [
        ("linear", {"business": True}, "--business"),
        ("linear", {"told": "yes"}, "--told"),
        ("api:m+told", {}, "buyers are drawn, and 'buy-sell' is a two-sided game"),
        ("lineer", {}, "did you mean 'linear'"),
        ("optimal", {}, "no solver applies"),
        ("linear", {"humans": "people.json"}, "reads no corpus"),
        ("probe", {"market": "market", "humans": "people.json"}, "no corpus of people's games for market"),
        ("probe", {"market": "market", "cross_episodes": 2}, "in market sellers play buyers"),
        ("bluffer", {"market": "market"}, "bluffer plays the other side in market"),
        ("probe", {"market": "market", "against": ["optimal"]}, "'optimal' is not a script of market"),
    ],
)
def test_what_does_not_apply_is_refused_before_anything_is_written(tmp_path, player, flags, message):
    with pytest.raises(InputError, match=re.escape(message)):
        evaluate([player], tmp_path / "out", **{"market": "buy-sell", **flags})
    assert not (tmp_path / "out").exists()


def haggling(_, body):
    action = "[ACCEPT]" if "price=50" in body["messages"][-1]["content"] else "[OFFER] price=50"
    return completion(f"<thought>SECRET</thought><talk>{HOSTILE}</talk><action>{action}</action>")


def api_flags(folder, server, **keys):
    settings = {"base_url": server.url, "input_price": 10, "output_price": 20, "max_cost": 99, **keys}
    (folder / "apis.yaml").write_text(yaml.safe_dump({"api": settings}))
    return {"market": "buy-sell", "api_config": folder / "apis.yaml", **FEW}


def test_api_models_are_priced_cached_and_limited_and_their_talk_stays_text(tmp_path):
    players, out = ["api:a", "api:b", "linear"], tmp_path / "out"
    with Provider(haggling) as server:
        flags = api_flags(tmp_path, server, max_output_tokens=100)
        quotes = quote(plan_evaluation(players, **flags))
        assert ([(entry.player, entry.games) for entry in quotes], server.calls) == ([("api:a", 22), ("api:b", 22)], [])
        assert "--max-cost" in evaluate(players, out, max_cost=0.1, **flags)["stopped"]
        assert 0 < len(server.calls) * 0.005 <= 0.1
        summary, paid = evaluate(players, out, **flags), len(server.calls)
        assert 0.5 < sum(entry.calls for entry in quotes) / paid < 3
        for name in ("episodes.jsonl", "cross-play.jsonl"):
            (out / name).unlink()
        assert (evaluate(players, out, **flags), len(server.calls)) == (summary, paid)
    result = summary["results"][0]
    assert (result["setup"], result["served_by"]) == (
        "dialogue, unrestricted, asked again after a slip of form",
        ["mock-2026"],
    )
    assert result["input_tokens"] == 300 * sum(len(game.turns_of(game.seat)) for game in records(out)[:6])
    heard = [m["content"] for call in server.calls for m in call.body["messages"] if m["role"] == "user"]
    assert any("alert(1)" in text for text in heard)
    assert not any("SECRET" in text for text in heard)
    page = (out / "report.html").read_text()
    assert ("<script" in page, "&lt;script&gt;alert(1)" in page, "Your cost is 40" in page) == (False, True, True)


def test_without_talk_a_model_hears_none(tmp_path):
    with Provider(haggling) as server:
        flags = api_flags(tmp_path, server) | {"market": "terms", "episodes": 4}
        (effect,) = evaluate(["api:a"], tmp_path, without_talk=True, **flags)["talk_effects"]
    assert (effect["minus"], effect["episodes"]) == ("terms, no talk", 4)
    heard = {(c.body["messages"][0]["content"], "<said>" in c.body["messages"][-1]["content"]) for c in server.calls}
    assert {"leave this empty" in rules for rules, said in heard if said} == {False}


def test_an_api_outage_voids_a_game_until_it_is_played_again_and_a_cut_off_reply_is_a_violation(tmp_path):
    replies = {0: error(500, "down"), 1: completion("<thought>", finish="length")}
    with Provider(lambda number, body: replies.get(number) or haggling(number, body)) as server:
        flags = api_flags(tmp_path, server, retries=0)
        first, second = (evaluate(["api:a"], tmp_path, concurrency=1, **flags)["results"][0] for _ in range(2))
    assert [(r["episodes"], r["outages"], r["cut_offs"]) for r in (first, second)] == [(5, 1, 1), (6, 0, 1)]


def test_a_local_model_meets_an_api_model_and_its_rows_reach_the_model_card(tiny_model, tmp_path):
    folder, rules = shutil.copytree(tiny_model, tmp_path / "model"), load_rules("buy-sell")
    curve = [{"step": 0, "minutes": 0, "reward": 0.1, "graded_share": None, "violation_rate": 0.5}]
    seen = Exposure.to(rules, [LAMP])
    stage = Stage(trainer="grpo", catalog="demo", trained_on=[seen], seed=0, steps=1, minutes=1, curve=curve)
    (manifest := Manifest(market=rules, restrict_moves=True, max_completion_length=16, stages=[stage])).save(folder)
    with Provider(haggling) as server:
        evaluate([str(folder), "api:a", "linear"], tmp_path / "out", **api_flags(tmp_path, server))
    met = [game for game in records(tmp_path / "out", "cross-play.jsonl") if game.opponent.startswith("hf:")]
    assert [game.calls.input_tokens for game in met] == [300 * len(game.turns_of(game.seat)) for game in met] != []
    rows = _results(manifest, tmp_path / "out", required=True)
    # Every draw of this market is the one that it trained on.
    assert [(row["player"], row["held_out"]) for row in rows] == [("this adapter", False), ("linear", None)]
    assert "Learning curves" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(("free", "loads"), [(0.9, "abcd"), (0.1, "abcadba")])
def test_models_load_once_where_memory_has_room(tmp_path, monkeypatch, free, loads):
    loaded = []

    def local(roster, name):
        return lambda: loaded.append(name[-1]) or roster.maker("linear")()

    monkeypatch.setattr(Roster, "_local", local)
    monkeypatch.setattr("haggler.eval.lineup.model_folder", lambda name: None)
    monkeypatch.setattr("gc.collect", lambda: None)
    monkeypatch.setattr("haggler.eval.run.free_share", lambda: free)
    evaluate(["hf:a", "linear", "hf:b", "hf:c", "hf:d"], tmp_path, market="buy-sell", episodes=1)
    assert "".join(loaded) == loads


def dialogue(number, food):
    """In CaSiNo's layout, with words of our own."""
    share = {"issue2youget": {"Food": food, "Water": 1, "Firewood": 1}}
    lines = [("a", "PRIVATE WORDS", {}), ("a", "Submit-Deal", share), ("b", "Accept-Deal", {})]
    ranks = {"High": "Food", "Medium": "Water", "Low": "Firewood"}
    points = {"a": 5 * food + 7, "b": 5 * (3 - food) + 14}
    return {
        "dialogue_id": number,
        "chat_logs": [{"id": who, "text": text, "task_data": data} for who, text, data in lines],
        "participant_info": {
            who: {"value2issue": ranks, "outcomes": {"points_scored": n}} for who, n in points.items()
        },
    }


def test_people_are_a_marked_row_whose_games_count_from_both_sides_but_only_once(tmp_path):
    (corpus := tmp_path / "casino.json").write_text(json.dumps([dialogue(n, n % 4) for n in range(12)]))
    summary = evaluate(["linear"], tmp_path / "out", market="campsite", episodes=4, humans=corpus)
    people, games = summary["results"][1], records(tmp_path / "out", "humans.jsonl")
    assert (people["humans"], people["episodes"], summary["differences"]) == (True, 12, [])
    assert people["share_of_pie"] == pytest.approx(0.5)
    one_side = scores(games)
    assert people["by_role"]["camper"]["share_of_pie"] == one_side["share_of_pie"].value < 0.45
    assert people["deal_rate_interval"] == one_side["deal_rate"].interval
    assert build_report([tmp_path / "out"], tmp_path / "again") == summary
    assert not any(b"PRIVATE WORDS" in path.read_bytes() for path in (tmp_path / "out").iterdir())


def test_a_person_is_asked_again_after_a_slip_and_then_sees_what_was_hidden(tmp_path):
    (market := tmp_path / "m.yaml").write_text(
        "{game: bilateral, cost: 40, value: 60, counterpart: accept-first, opener: seller}"
    )
    run = haggler("play", "--market", market, "--role", "seller", typed="accept\nhm\n101\n45\n")
    shown = ["no offer to accept", "price is a whole number", "out of bounds", "Deal: price=45", "Your value is 60"]
    places = [run.stdout.index(words) for words in shown]
    assert (run.returncode, places) == (0, sorted(places))
    assert re.search(r"It gained 5, where 20 or more scores 1. +0.250", run.stdout)
    with pytest.raises(InputError, match="is for the market game"):
        solve_command(market="buy-sell")


@given(st.lists(st.sampled_from([*"=;, -", "price", "110", "1 week", "net 30", "1 year", "accept", "offer"])))
def test_what_a_person_types_is_a_move_within_the_rules_or_is_asked_again(words):
    view = OPENING
    assert read_message("110, 1 week, 1 year, Net 30", view) == Message("offer", (110, 0, 1, 1))
    with suppress(ValueError):
        assert view.market.violation(view, read_message("".join(words), view)) in (None, "loss")
