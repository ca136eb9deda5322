"""Import paths of earlier releases, as programs use them."""

import pickle
import subprocess
import sys
from importlib import import_module
from unittest import mock

import pytest

from haggler import api
from haggler.agents.solver import induction
from haggler.envs.catalog import money


def test_a_module_that_moved_whole_is_the_same_object():
    assert import_module("haggler.envs.money") is money


def test_an_old_pickle_opens():
    stored = pickle.dumps(api.Move("quit"), protocol=0).replace(b"haggler.envs.market.moves", b"haggler.envs.moves")
    assert b"haggler.envs.moves" in stored and pickle.loads(stored) == api.Move("quit")


def test_patching_an_old_name_reaches_the_code_that_reads_it():
    before = induction.CACHE_BYTES
    with mock.patch("haggler.agents.solver.CACHE_BYTES", 7):
        assert induction.CACHE_BYTES == 7
    assert before == induction.CACHE_BYTES


def test_a_name_that_never_was_is_still_an_error():
    with pytest.raises(ModuleNotFoundError):
        import_module("haggler.envs.nothing")
    with pytest.raises(AttributeError, match="no attribute 'nothing'"):
        _ = import_module("haggler.envs.market").nothing


def test_a_released_program_runs(tmp_path):
    program = """
from haggler.envs.market import *
from haggler.agents.baselines import Probe
from haggler.envs.catalog import load_catalog
from haggler.envs.duel_scripts import ScriptedSide
from haggler.envs.episodes import record
from haggler.envs.moves import Player, SellerView
from haggler.envs.rules import Market
from haggler.envs.scenario import draw_scenario
from haggler.envs.scripted_buyers import ScriptedBuyers
from haggler.eval.dry_run import quote
from haggler.eval.duel_evaluation import DuelPlan
from haggler.eval.evaluation import plan_evaluation, run_evaluation
from haggler.eval.matches import play_match
from haggler.eval.tally import measure
from pathlib import Path

seller: Player[SellerView] = Probe()
games = [MarketGame(draw_scenario(Market(), load_catalog(), seed)) for seed in range(5)]
play_out(games, seller, ScriptedBuyers())
assert abs(measure(map(record, games))["reward"].value - sum(game.reward for game in games) / 5) < 1e-9

plan = plan_evaluation(["linear", "boulware"], market="buy-sell", episodes=3)
assert isinstance(plan, DuelPlan) and quote(plan) == []
(match,) = plan.cross_matches()
played = list(play_match(match, range(len(match)), ScriptedSide("boulware"), ScriptedSide("linear")))
stored = run_evaluation(plan, Path("out"))["cross_play"][0]["pairs"]
mean = next(pair["reward"] for pair in stored if pair["player"] == "boulware")
assert len(played) == 12 and abs(sum(game.reward for game in played) / 12 - mean) < 1e-9
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_an_old_module_runs_as_a_script():
    done = subprocess.run(
        [sys.executable, "-m", "haggler.scripts.bench_supply", "market"], capture_output=True, text=True
    )
    assert "only `supply` will do" in done.stderr  # which its main function says
