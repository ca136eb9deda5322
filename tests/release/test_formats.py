"""Files as a release stored them. None may ever be edited: a later release must open each, whole."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from games import ROOT, haggler

from haggler.agents.api.answers import Answer
from haggler.agents.api.spending import CallCache
from haggler.agents.manifest import MANIFEST_NAME, read_manifest
from haggler.agents.solver.grading import graded
from haggler.envs.engine.records import read_records
from haggler.envs.market.rules import Market

STORED = ROOT / "tests/formats"


def test_an_episode_record_of_format_1_scores_the_same():
    (episode,) = read_records(STORED / "episode-1.jsonl")
    assert (episode.reward, episode.exchanges[0].move.price, episode.market) == (0.25, 9000, Market())
    assert graded(episode).grades.regrets == pytest.approx(episode.grades.regrets)


def test_a_manifest_of_format_1(tmp_path):
    stored = json.loads(shutil.copy(STORED / "manifest-1.json", tmp_path / MANIFEST_NAME).read_text())
    manifest = read_manifest(tmp_path)
    assert (manifest.market, manifest.stages[0].trained_on[0].market) == (Market(), Market())
    assert [stage.curve for stage in manifest.stages] == [stage["curve"] for stage in stored["stages"]]


def test_a_call_cache_of_format_1(tmp_path):
    with closing(sqlite3.connect(tmp_path / "calls.sqlite")) as database:
        database.executescript((STORED / "calls-1.sql").read_text())
    with closing(CallCache(tmp_path / "calls.sqlite")) as cache:
        assert (cache.get("ab12"), cache.tokens("api:m")) == (Answer("written", "A85", "m-1", 30, 2), (30, 2))


def test_an_evaluation_folder_of_format_1_takes_another_player(tmp_path):
    folder = shutil.copytree(STORED / "evaluation-1", tmp_path / "evaluation")
    run = haggler("eval", "probe", "fixed:80", "--episodes", 2, "--out", folder)
    assert run.returncode == 0, run.stderr
    assert (folder / "episodes.jsonl").read_text().startswith((STORED / "evaluation-1/episodes.jsonl").read_text())
