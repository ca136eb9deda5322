"""Names, seeds, the answer, and figures for a paper."""

import json
import shutil
import subprocess
import xml.dom.minidom

import numpy as np
import pytest
from games import haggler

from haggler import api
from haggler.agents.manifest import Stage
from haggler.configs.errors import InputError
from haggler.eval.lineup import named_line_up
from haggler.eval.report.answer import answer
from haggler.eval.report.build import build_report
from haggler.eval.report.export import latex
from haggler.eval.report.plots import curves_figure, leaderboard_figure, score_range, strategy_figure
from haggler.eval.report.tables import Cell, Table, short_names
from haggler.eval.run import evaluate
from haggler.eval.stats.pooling import between_methods, over_seeds


def test_a_name_is_told_from_an_equals_sign_in_a_player():
    words = ["a b=probe", "api:m@http://host/v1?x=1", "hf:runs/lr=1", "gpt=openai:m"]
    players, names = named_line_up(words, "no")
    assert (players, names) == (["probe", *words[1:3], "openai:m"], {"probe": "a b", "openai:m": "gpt"})
    assert named_line_up(["gpt=openai:m"], "both")[1] == {"openai:m": "gpt", "openai:m+told": "gpt+told"}
    for clash in (["a=probe", "b=probe"], ["probe=fixed:80", "probe"]):
        with pytest.raises(InputError, match="name"):
            named_line_up(clash, "no")


def test_naming_a_player_replays_nothing_and_reaches_every_table(tmp_path):
    evaluate(["fixed:90", "accept-first"], tmp_path, episodes=30, guard="default")
    records = (tmp_path / "episodes.jsonl").read_bytes()
    summary = evaluate(["ours=fixed:90", "accept-first"], tmp_path, episodes=30, guard="default")
    assert (tmp_path / "episodes.jsonl").read_bytes() == records
    assert [result["player"] for result in summary["results"]][:2] == ["ours", "ours+guard"]
    assert (summary["names"], summary["guard_effects"][0]["minus"]) == ({"ours": "fixed:90"}, "ours")
    assert all(entry["episodes"] == 30 for entry in summary["business"]["players"] if entry["player"] == "ours")
    first, beats, *_ = answer(summary)
    assert first.startswith(f"ours reaches {summary['results'][0]['graded_share']:.3f} (")
    assert beats.startswith("It beats accept-first (+")
    with pytest.raises(InputError, match="no player 'fixed:9'; did you mean 'fixed:90'"):
        build_report([tmp_path], tmp_path, names={"fixed:9": "other"})


def test_seeds_in_several_folders_are_one_row_in_every_export(tmp_path):
    suite = {"rows": [{"axis": "products"}, {"axis": "size", "name": "a_pair", "market": {"buyers": 2}}]}
    for percent in (80, 90, 100):
        evaluate([f"ours=fixed:{percent}", "probe"], tmp_path / str(percent), episodes=8, suite=suite, no_business=True)
    folders = [tmp_path / name for name in ("80", "90", "100")]
    run = haggler("report", *folders, "--out", tmp_path, "--export", tmp_path / "paper", "--name", "50%_rule=probe")
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["business"] is None and not (tmp_path / "80/business.jsonl").read_text()
    ours, rule = summary["seeds"]["means"]
    each = [mean["reward"] for mean in summary["suite"]["means"] if mean["player"].startswith("ours #")]
    assert (len(each), ours["reward"], rule["player"]) == (3, pytest.approx(np.mean(each)), "50%_rule")
    assert run.stdout.strip().startswith(f"ours, over 3 seeds, earns a mean reward of {ours['reward']:.3f}")
    assert (
        rf"ours & \raggedleft 48 & \raggedleft {ours['reward']:.3f}\par" in (tmp_path / "paper/scores.tex").read_text()
    )
    assert r"50\%\_rule" in (tmp_path / "paper/suite.tex").read_text()
    assert (tmp_path / "paper/scores.pdf").read_bytes().startswith(b"%PDF")
    assert xml.dom.minidom.parse(str(tmp_path / "paper/scores.svg")).documentElement.tagName == "svg"


def test_the_interval_over_seeds_covers_the_methods_true_mean():
    rng, covered = np.random.default_rng(0), []
    for _ in range(600):
        rewards = 0.5 + rng.normal(0, 0.02) + rng.normal(0, 0.02, 3)  # the luck of shared games, and of each seed
        entries = [
            {"player": str(n), "reward": r, "reward_interval": (r - 0.0392, r + 0.0392)} for n, r in enumerate(rewards)
        ]
        (pooled,) = over_seeds(entries, {"ours": ["0", "1", "2"]})
        covered.append(pooled["reward_interval"][0] < 0.5 < pooled["reward_interval"][1])
    assert 0.94 < np.mean(covered) < 0.995


def test_text_stays_text_in_latex():
    line = latex(Table(["Player", "Reward"], [[Cell(r"[1]\in{x}&"), Cell("-0.5", "-0.6 to -0.4")]])).splitlines()[4]
    name, score = r"{[}1{]}\textbackslash{}in\{x\}\&", r"$-$0.5\par\scriptsize $-$0.6 to $-$0.4"
    assert line == rf"\raggedright {name} & \raggedleft {score} \tabularnewline"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with the booktabs package")
def test_the_tables_of_many_players_with_any_names_compile_and_fit(tmp_path):
    players = [
        "GRPO β0.1=fixed:70",
        "मोल भाव, Ω é ą=fixed:80",
        f"{'W' * 40}=fixed:90",
        "50%_rule #1=probe",
        "accept-first",
    ]
    suite = {"rows": [{"axis": "products"}, {"axis": "size", "name": "a_pair", "market": {"buyers": 2}}]}
    evaluate(players, tmp_path, episodes=6, suite=suite, no_business=True)
    build_report([tmp_path], tmp_path, figures=tmp_path)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{scores}\par\input{suite}\end{document}"
    )
    run = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, input=b"")
    assert (run.returncode, b"Overfull" in run.stdout) == (0, False), run.stdout.decode(errors="replace")
    assert r"$\beta$" in (tmp_path / "suite.tex").read_text()


def test_export_writes_an_audits_table(tmp_path):
    api.audit("probe", tmp_path, only=["reliability"], episodes=4)
    build_report([tmp_path], tmp_path, figures=tmp_path / "paper")
    assert r"\toprule" in (tmp_path / "paper/audit.tex").read_text()


def test_a_path_is_shortened_only_where_that_is_unambiguous():
    players = ["hf:runs/a/adapter", "hf:org/Model", "qnet:x/critic", "qnet:y/critic", "fixed:85"]
    assert list(short_names(players).values()) == ["a", "Model", *players[2:]]


def test_a_bar_far_below_zero_leaves_the_axis_to_the_others():
    results = [{"player": str(score), "reward": score, "reward_interval": None} for score in (0.8, -1.4)]
    (axes,) = leaderboard_figure(results, "reward").axes
    assert axes.get_xlim()[0] > -0.2 and "-1.400" in [text.get_text() for text in axes.texts]
    assert score_range([{"reward": 0.03, "reward_interval": (-0.25, 0.31)}], "reward") == (-0.25, 0.31)


def test_runs_share_one_curve_and_a_checkpoint_adds_none():
    def stages(*rewards):
        curve = [{"step": n, "minutes": n, "reward": reward, "violation_rate": 0} for n, reward in enumerate(rewards)]
        return [Stage.model_construct(curve=curve, steps=len(curve), minutes=len(curve))]

    training = {"a (1)": stages(0, 0.5), "a (2)": stages(0, 0.4), "b": stages(0, 0.1, 0.2), "early": stages(0, 0.1)}
    figure = curves_figure(training | {"probe": []}, {"b": [(1, 0.3), (2, 0.4)]}, {"a": ["a (1)", "a (2)"]})
    sampled, score, _ = figure.axes
    assert [line.get_color() for line in score.lines] == ["C0", "C0", "C1"]
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["a", "b"]
    assert sampled.lines[0].get_ydata().tolist() == [0.3, 0.4]


@pytest.mark.parametrize(("of_seeds", "of_games"), [(0.03, 0.002), (0.02, 0.02), (0.002, 0.03)])
def test_equal_methods_are_told_apart_one_time_in_twenty_at_most_and_unequal_ones_are(of_seeds, of_games):
    rng, seeds = np.random.default_rng(0), {"a": ["a0", "a1", "a2"], "b": ["b0", "b1", "b2"]}

    def p_value(lead):
        luck = lead + rng.normal(0, of_games)  # these games suit one method, whatever its seed
        rewards = {seed: luck * (name == "a") + rng.normal(0, of_seeds) for name in seeds for seed in seeds[name]}
        about = {"tested": "reward", "episodes": 100, "reward_interval": (-1.96 * of_games, 1.96 * of_games)}
        pairs = [{"player": a, "minus": b, **about} for a in seeds["a"] for b in seeds["b"]]
        (found,) = between_methods([{"player": name, "reward": r} for name, r in rewards.items()], pairs, seeds)
        return found["p"]

    assert 0.015 < np.mean([p_value(0) < 0.05 for _ in range(800)]) < 0.07
    assert np.mean([p_value(0.15) < 0.05 for _ in range(100)]) > 0.9


def test_a_methods_curve_is_the_mean_of_its_seeds_at_the_steps_they_share():
    def stages(pace, *ranks):
        curve = [
            {"step": 10 * n, "minutes": pace * n, "reward": 0, "closing_budget_rank": r} for n, r in enumerate(ranks)
        ]
        return [Stage.model_construct(curve=curve, steps=20, minutes=2 * pace)]

    training, seeds = {"a #1": stages(1, None, 2, 1), "a #2": stages(3, 3, 1)}, {"a": ["a #1", "a #2"]}
    for across, mean in (("step", [[0, 3], [10, 1.5]]), ("minutes", [[0, 3], [2, 1.5]])):
        _, rank = strategy_figure(training, seeds, across).axes
        assert (len(rank.lines), rank.lines[-1].get_xydata().tolist()) == (3, mean)
