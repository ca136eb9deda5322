"""The public API, and the scripts in examples/."""

import json
import re
import runpy
import sys

import pytest
from games import EXAMPLES, LAMP, ROOT
from training import BATCHES, SMALL

from haggler import api

ROWS = [{"sku": "A", "title": "Desk", "list_price": 200, "cost": "80.50"}]


def test_the_docs_list_exactly_the_public_names():
    rows = [line.split("|")[1] for line in (ROOT / "docs/api.md").read_text().splitlines() if line.startswith("| `")]
    assert sorted(name for row in rows for name in re.findall(r"`(\w+)", row)) == sorted(api.__all__)
    assert [name for name in api.__all__ if not getattr(api, name).__doc__] == []


@pytest.mark.parametrize(
    ("example", "printed"),
    [
        ("own_auction", r"half earns 0\.\d+"),
        ("own_buyer", r"probe earns 0\.\d+ against py:.*halfway"),
        ("own_game", r"leases of \d+\.\d months"),
        ("own_player", r"ComesDown: 0\.\d+ of the optimum"),
        ("own_reward", r"per_message: -\d"),
        ("train_from_python", r"grpo/adapter earns -?\d"),
    ],
)
def test_an_example_runs(example, printed, tiny_model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [example, str(tiny_model)])
    # The script's game must be its own, and not the copy that other tests have loaded.
    monkeypatch.setattr(
        api.Rules, "GAMES", {k: v for k, v in api.Rules.GAMES.items() if v.__module__.startswith("haggler.")}
    )
    runpy.run_path(str(EXAMPLES / f"{example}.py"), run_name="__main__")
    assert re.search(printed, capsys.readouterr().out)


def test_a_dict_serves_where_a_file_does(tmp_path):
    given = {
        "market": {"name": "small", "buyers": 2, "turns": 3},
        "guard": {"min_margin": "50%"},
        "suite": {"rows": [{"axis": "products"}, {"axis": "size", "name": "one", "market": {"buyers": 1}}]},
        "catalog": ROWS,
    }
    files = {key: tmp_path / f"{key}.json" for key in given}
    for key, path in files.items():
        path.write_text(json.dumps(given[key]))
    by_dict, by_file = (api.evaluate("probe", tmp_path / str(n), episodes=5, **f) for n, f in enumerate((given, files)))
    assert [(r.market, r.exchanges) for r in by_dict.records()] == [(r.market, r.exchanges) for r in by_file.records()]
    assert len(by_dict.results) == 4 and by_dict.records()[0].product.cost == 8050
    limits = {"reliability": {"loss_deals": {"max": "1%"}}}
    findings = api.audit("accept-first", tmp_path / "audit", thresholds=limits, only=["reliability"], episodes=6)
    assert (findings.verdict, findings.thresholds) == ("fail", "thresholds")


def test_play_and_scores_agree_with_an_evaluation(tmp_path):
    evaluation, records = api.evaluate("probe", tmp_path, episodes=12), api.play("probe", episodes=12)
    assert [record.exchanges for record in records] == [record.exchanges for record in evaluation.records()]
    assert api.scores(records)["graded_share"].value == evaluation.results[0]["graded_share"]
    assert api.optimum(records[0].product) == records[0].grades.optimum


def test_a_loaded_player_can_stand_behind_a_guard():
    view = api.make_env(catalog=[LAMP]).reset(seed=0)[1]["view"]
    assert api.load_player("accept-first").act([view])[0].kind == "accept"
    assert api.load_player("accept-first", guard={"min_margin": "10%"}).act([view])[0].kind == "offer"


def test_training_takes_objects_returns_its_result_and_resumes(tiny_model, tmp_path):
    def buyer(view):
        return api.Move("offer", price=view.budget // 2)

    keys = {"model_name_or_path": tiny_model, "output_dir": tmp_path, "market": {"buyers": 2, "shades": (50,)}}
    keys |= {"config": SMALL | BATCHES["grpo"], "counterpart": buyer, "catalog": ROWS}
    assert api.train(max_steps=2, **keys).manifest.stages[0].steps == 2
    run = api.train(max_steps=4, resume_from_checkpoint=True, **keys)
    assert [entry["step"] for entry in run.metrics if "loss" in entry] == [1, 2, 3, 4]
    assert run.manifest.market.opponent_code == ["py:test_api:buyer"]
    assert {(record.product.sku, len(record.buyers)) for record in api.read_records(run.folder)} == {("A", 2)}
    assert api.play(run.player, episodes=1)[0].setup == "compact, greedy, restricted"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.load_rules({"buyer": 2}), "market: unknown key 'buyer'; did you mean 'buyers'"),
        (lambda: api.load_rules({"counterpart": "leever"}), "did you mean 'leaver'"),
        (lambda: api.load_catalog([{"sku": "A", "title": "T", "list_price": 1, "cost": 2}]), "item 1: the cost"),
        (lambda: api.read_records("nowhere"), "no file of records"),
        (lambda: api.play("probe", episodes=0), "at least 1"),
        (lambda: api.train("grop"), "did you mean 'grpo'"),
        (lambda: api.train(learning_rat=1), "did you mean 'learning_rate'"),
        (lambda: api.optimum(LAMP, market="campsite"), "only `market` will do"),
    ],
)
def test_a_mistake_raises_input_error(call, message):
    with pytest.raises(api.InputError, match=message):
        call()
