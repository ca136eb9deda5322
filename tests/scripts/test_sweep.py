import csv
import json
import sys

import pytest
import yaml
from typer.testing import CliRunner

from haggler.agents.manifest import read_manifest
from haggler.configs.errors import InputError
from haggler.scripts import sweep as sweeps
from haggler.scripts.cli import app
from haggler.scripts.sweep import Sweep
from haggler.train.config import layered_settings, parse_flags

NETWORKS = {
    "seeds": [0, 1],
    "train": {"trainer": "qnet", "market": {"buyers": 1, "turns": 2}, "max_steps": 2, "games": 4, "width": 4},
    "methods": {"narrow": None, "wide": {"width": 8}},
    "eval": {"episodes": 4},
}


def saved(folder, keys):
    (folder / "sweep.yaml").write_text(yaml.safe_dump(keys, sort_keys=False))
    return folder / "sweep.yaml"


def test_the_small_paper_pipeline_trains_buyers_then_sellers_against_them_and_draws_its_figures(tiny_model, tmp_path):
    keys = sweeps.load_config("sweeps", "paper-cpu")[0]
    keys["stages"]["warm"]["model_name_or_path"] = keys["train"]["model_name_or_path"] = str(tiny_model)
    keys["train"]["generation_batch_size"], keys["eval"]["episodes"] = 16, 6
    flags = ["--max_steps", "1", "--eval_episodes", "2", "--bf16", "false", "--cpu_threads", "1"]
    out = tmp_path / "out"
    run = CliRunner().invoke(
        app, ["sweep", str(saved(tmp_path, keys)), "--out", str(out), *flags], catch_exceptions=False
    )
    assert run.exit_code == 0 and "Methods compared across seeds" in run.stdout

    buyer, seller = (read_manifest(out / run / "adapter") for run in ("stages/buyer", "runs/richest/seed-1"))
    assert ([stage.trainer for stage in buyer.stages], buyer.market.seat) == (["sft", "grpo"], 1)
    assert seller.market.seated_players == [f"hf:{out}/stages/buyer/adapter"]
    assert (seller.market.denominator, seller.stages[0].seed) == ("richest", 1)
    assert all(stage.trained_on[0].paper_split for stage in (*buyer.stages, *seller.stages))
    pooled = json.loads((out / "summary.json").read_text())["seeds"]
    assert [pair["minus"] for pair in pooled["differences"]] == ["richest", "probe", "probe"]
    assert all(result["held_out"] for result in pooled["results"] if result["player"] != "probe")
    assert r"Extraction, of richest" in (out / "figures/outcomes.tex").read_text().replace(r"\penalty9000{}", "")
    points = list(csv.DictReader((out / "figures/strategy.csv").open(encoding="utf-8-sig")))
    assert {(point["method"], point["seed"], point["step"]) for point in points} == {
        (method, seed, step) for method in ("list", "richest") for seed in "01" for step in "01"
    }
    assert all((out / f"figures/strategy-by-{across}.pdf").exists() for across in ("step", "time"))


def test_a_sweep_resumes_takes_more_seeds_and_refuses_a_changed_method(tmp_path, monkeypatch):
    trained, train = [], sweeps._train

    def stops_once(job, launcher):
        trained.append(job.place)
        if len(trained) == 2:
            raise KeyboardInterrupt
        train(job, launcher)

    monkeypatch.setattr(sweeps, "_train", stops_once)
    monkeypatch.setattr("haggler.eval.report.build.export", lambda *_: None)  # the figures, which are slow
    out = tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        Sweep(saved(tmp_path, NETWORKS | {"seeds": [0]}), out, {}).run()
    summary = Sweep(saved(tmp_path, NETWORKS), out, {}).run()
    assert trained == [
        f"runs/{name}" for name in ["narrow/seed-0", "wide/seed-0", "wide/seed-0", "narrow/seed-1", "wide/seed-1"]
    ]
    assert [(result["player"], result["episodes"]) for result in summary["seeds"]["results"]] == [
        ("narrow", 8),
        ("wide", 8),
    ]
    assert Sweep(saved(tmp_path, NETWORKS), out.rename(tmp_path / "moved"), {}).to_train() == []
    with pytest.raises(InputError, match="narrow/seed-0 was trained with another max_steps"):
        Sweep(saved(tmp_path, NETWORKS), tmp_path / "moved", {"max_steps": 3}).to_train()


def test_a_launcher_gets_each_runs_keys_as_flags_that_read_back_the_same(tmp_path):
    job = Sweep(saved(tmp_path, NETWORKS), tmp_path / "out", {"column": ["split=paper"]}).jobs[1]
    noting = f"import json, sys; json.dump(sys.argv[1:], open({str(tmp_path / 'words')!r}, 'w')); sys.exit(4)"
    with pytest.raises(InputError, match="status 4"):
        sweeps._train(job, [sys.executable, "-c", noting])
    flag, module, *words = json.loads((tmp_path / "words").read_text())
    assert (flag, module) == ("-m", "haggler.train.qnet")
    assert layered_settings(["qnet"], parse_flags(words)).split(type(job.recipe))[0] == job.recipe


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"methods": {"a": {"widht": 3}}}, r"sweep\.yaml: a: unknown key 'widht'; did you mean 'width'"),
        ({"methods": {"a": {"seed": 3}}}, "the sweep sets seed"),
        ({"methods": {"a": {"trainer": "dpo"}}}, "'dpo' is not one of"),
        ({"methods": {"../a": {}}}, "cannot name a folder"),
        ({"methods": {"a": {"counterpart": "hf:$buyer"}}}, r"\$buyer is no earlier stage"),
        ({"seeds": [1, 1]}, "given twice"),
        ({"baselines": ["prob"]}, "eval: unknown player 'prob'"),
        ({"baselines": ["wide=probe"]}, "both a method and a baseline"),
        ({"eval": {"suite": "nowhere"}}, "eval: nowhere: no such file"),
        ({"eval": {"episode": 3}}, "did you mean 'episodes'"),
    ],
)
def test_a_mistake_is_found_before_anything_is_trained(tmp_path, change, complaint):
    with pytest.raises(InputError, match=complaint):
        Sweep(saved(tmp_path, NETWORKS | change), tmp_path / "out", {})
    assert not (tmp_path / "out").exists()


def test_the_shipped_paper_sweep_seats_its_trained_buyer_in_training_and_in_the_suite(tmp_path):
    keys = sweeps.load_config("sweeps", "paper")[0] | {"baselines": ["probe"]}  # the other would be fetched
    sweep, buyer = Sweep(saved(tmp_path, keys), tmp_path, {}), f"hf:{tmp_path}/stages/buyer/adapter"
    assert {job.recipe.base_buyer for job in sweep.jobs[1:]} == {sweep.evaluation["base_buyer"]} == {buyer}
    assert all(job.recipe.column == sweep.evaluation["columns"] == ["split=paper"] for job in sweep.jobs)
