import json
import shutil

import numpy as np
import pytest
from games import FEW, LAMP, ROOT, game_after

from haggler import api
from haggler.agents.qnet.market import MarketEncoder
from haggler.agents.qnet.network import League, ValueNetwork, read_network_manifest
from haggler.configs.errors import InputError
from haggler.envs.engine.mix import load_mix
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import BuyerType
from haggler.eval.exploit.search import best_response
from haggler.train.critic import league
from haggler.train.critic.simulation import MarketSimulation

LONE = {"buyers": 1, "turns": 3}


def tiny_run(folder, **keys):
    return api.train("qnet", output_dir=folder, **{"max_steps": 3, "games": 8, "width": 8} | keys)


@pytest.mark.parametrize(("informed", "percents"), [(1, [70, 80, 90]), (0.6, [60, 70, 85]), (0.01, [40, 45, 65])])
def test_the_reserve_rises_to_the_best_posted_price_as_buyers_are_informed(informed, percents):
    lone = league.new_league(informed, load_mix("market"), FEW, 20).reserves[0]
    assert [5 * lone[cost // 5] for cost in (20, 40, 60)] == percents


def test_the_reserve_is_in_the_values_and_holds_against_the_best_response(tmp_path):
    network = ValueNetwork.load(tiny_run(tmp_path).folder)
    view = game_after(draws=(BuyerType(18, (60, 85, 100), 80),)).view(0)
    values = dict(zip(view.market.dialect_for().grammar(view.market), network.reply_values(view), strict=True))
    assert values["A39"] < values["A69"] < values["quit"] < values["A70"]
    assert best_response(network, Market(**LONE), LAMP, 300).cheapest.price >= 7000


def test_with_no_buyer_informed_there_is_no_league(tmp_path):
    assert "league" not in json.loads((tiny_run(tmp_path, informed=0).folder / "qnet.json").read_text())


def test_exploiters_join_each_round_and_a_resumed_run_keeps_them(tmp_path, monkeypatch):
    monkeypatch.setattr(league, "ROUND_STEPS", 2)
    monkeypatch.setattr(league, "TRIAL_GAMES", 8)
    first = read_network_manifest(tiny_run(tmp_path).folder).league.exploiters
    later = read_network_manifest(tiny_run(tmp_path, max_steps=5, resume_from_checkpoint=True).folder).league.exploiters
    assert (len(first), len(later), first[0] in later) == (1, 2, True)
    with pytest.raises(InputError, match=r"informed: 0\.6"):
        tiny_run(tmp_path, max_steps=9, informed=0.1, resume_from_checkpoint=True)


def test_a_released_network_trains_on_without_a_league(tmp_path):
    folder = shutil.copytree(ROOT / "tests/formats/qnet-1", tmp_path / "run")
    manifest = read_network_manifest(tiny_run(folder, max_steps=7, width=4, resume_from_checkpoint=True).folder)
    assert (manifest.stage.steps, manifest.league) == (7, None)


def started(market, informed, exploiters=()):
    simulation = MarketSimulation(load_mix(market), FEW, MarketEncoder(20))
    games = league.LeagueGames(League(informed=informed, reserves=[], exploiters=exploiters), simulation, 200, 0)
    games.start(1, {})
    return simulation


def ask(simulation, percent):
    """Asks the first buyer of every game, and returns which games that ended."""
    first = np.zeros(len(simulation.channels), int)
    return simulation.play(simulation.positions(), first, first + (100 - percent) // 5).ended


def test_an_exploiter_changes_the_bids_and_not_who_buys():
    honest, silent = (started("market", 1, exploiters) for exploiters in ([], [[0, 0, 0, 0]]))
    np.testing.assert_array_equal(ask(honest, 70), ask(silent, 70))
    with_rivals = silent.channels["present"].sum(1) > 1
    rises = [(one.channels["bid"] - one.channels["opening"])[with_rivals].max() for one in (honest, silent)]
    assert rises[0] > 0 == rises[1]


def test_the_exploiter_that_is_found_hides_the_rich_from_a_network_that_trusts_bids(tmp_path):
    network = ValueNetwork.load(tiny_run(tmp_path, informed=0, max_steps=120, games=64, width=24).folder)
    simulation = MarketSimulation(load_mix("market"), FEW, network.encoder)
    games = league.LeagueGames(League(informed=1, reserves=[]), simulation, 8, 0)
    games.hold_round(network.weights, np.random.default_rng(0))
    ((*_, richest),) = games.league.exploiters
    assert richest < 0.4  # a reference buyer's is 0.4 to 0.8


@pytest.mark.parametrize(("informed", "percent", "leave"), [(1, 100, True), (1, 95, False), (0, 100, False)])
def test_an_informed_buyer_of_a_log_leaves_a_seller_who_does_not_move(informed, percent, leave):
    market = LONE | {"price_steps": 100, "population": {"logged": [[50, 60, 70, 75]]}}
    assert set(ask(started(market, informed), percent)) == {leave}
