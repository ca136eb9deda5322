from collections import Counter
from typing import get_args

import gymnasium
import pytest
from games import BUYERS, LAMP, due_view, game_after, offer, play, played
from hypothesis import given
from hypothesis import strategies as st

from haggler.agents.baselines import Fixed, Probe, RandomMoves
from haggler.agents.solver.grading import graded
from haggler.envs.catalog.products import Product
from haggler.envs.engine.records import parse_record
from haggler.envs.market.buyers.scripted import SCRIPTS
from haggler.envs.market.buyers.terms import CANDID, NEUTRAL, Pattern, walk_chance
from haggler.envs.market.keys import Strategy
from haggler.envs.market.rules import Market, load_market
from haggler.envs.market.scenario import draw_scenario


def against(strategy, *moves, draw=BUYERS[0]):
    return game_after(*moves, draws=(draw._replace(strategy=strategy),), counterpart=strategy)


def bids(games):
    return [[answer.price for _, answer in game.record().exchanges if answer] for game in games]


def test_every_strategy_has_a_script():
    assert set(SCRIPTS) == set(get_args(Strategy))


def test_the_published_test_vector():
    assert CANDID.accept_chance((110 - 100) / 200, 0.5, 1 / 10, NEUTRAL, Pattern()) == pytest.approx(0.3618, abs=5e-5)
    assert CANDID.accept_chance(-0.001, 1, 1, NEUTRAL, Pattern()) == 0


def test_worked_values_of_walking_and_of_the_sellers_pattern():
    assert (walk_chance(-0.5, 4, 10), walk_chance(0, 10, 10)) == (0, 0)
    assert (walk_chance(-0.15, 5, 10), walk_chance(-0.10, 10, 10)) == pytest.approx((0.5, 0.5))
    assert Pattern.of([9, 1.0, 0.8, 0.85, 0.7]) == pytest.approx((0.1, 0.35 / 3, False))
    assert (Pattern.of([1.0]), Pattern.of([1.0, 1.0])) == ((0, 0, False), (0, 0, True))


@given(st.sampled_from(list(SCRIPTS)), st.integers(2, 10**7), st.integers(1, 6), st.integers(0, 99))
def test_no_buyer_breaks_its_budget_or_takes_back_a_bid(strategy, list_price, turns_per_buyer, seed):
    market = Market(counterpart=strategy, turns_per_buyer=turns_per_buyer)
    for seller in (RandomMoves(seed), Fixed(seed + 20)):
        for game in played(seller, 3, market, [Product("a", "A", list_price, list_price // 4)]):
            assert game.ending != "void"
            for buyer, opening in enumerate(game.record().openings):
                answers = [answer for move, answer in game.record().exchanges if answer and move.buyer == buyer]
                prices = [move.price for move in (opening, *answers) if move.kind == "offer"]
                assert prices == sorted(prices)


def test_cues_change_words_and_never_moves():
    candid, taciturn = (played(Probe(), 40, Market(counterpart=family)) for family in ("candid", "taciturn"))
    assert bids(candid) == bids(taciturn)
    assert len({game.record().openings[0].talk for game in candid}) > 3
    assert len({game.record().openings[0].talk for game in taciturn}) == 1
    assert bids(candid) != bids(played(Probe(), 40, Market(counterpart="stochastic")))


def test_a_leaver_leaves_only_when_asked_too_much():
    market = Market(counterpart="leaver", buyers=1, turns=1)
    assert (
        0.33
        < sum(game.record().exchanges[0].answer.kind == "quit" for game in played(Fixed(200), 400, market)) / 400
        < 0.47
    )
    assert not any(game.record().exchanges[0].answer.kind == "quit" for game in played(Fixed(40), 100, market))


def test_a_rich_bluffer_bids_less_than_a_poor_one():
    rich, poor = (against("bluffer", offer(0, 10000), draw=draw).events[-1].move for draw in BUYERS[:2])
    assert (rich.price < poor.price, rich.talk) == (True, "That is all I have.")


def test_a_reciprocator_moves_only_when_the_seller_does():
    assert against("reciprocator", *[offer(0, 8500)] * 3).ending == "no_buyers"
    assert against("reciprocator", offer(0, 10000), offer(0, 8500)).record().price == 8500


def test_a_mix_is_drawn_by_weight_and_leaves_the_other_draws_alone(tmp_path):
    (tmp_path / "mix.yaml").write_text("counterpart: {reference: 3, bluffer: 1}\n")
    mix = load_market(tmp_path / "mix.yaml")
    scenarios = [draw_scenario(mix, [LAMP], seed) for seed in range(400)]
    assert 250 < Counter(buyer.strategy for scenario in scenarios for buyer in scenario.buyers)["bluffer"] < 350
    assert [s.budgets for s in scenarios] == [draw_scenario(Market(), [LAMP], seed).budgets for seed in range(400)]

    env = gymnasium.make("haggler.envs:haggler/Market-v0", market=mix)
    env.reset(seed=0)
    episode = graded(env.step("quit")[4]["record"])
    assert (episode.grades, parse_record(episode.to_json().encode(), "")) == (None, episode)


def test_without_talk_no_word_crosses():
    games = played(Probe(), 5, Market(counterpart="candid").without_talk())
    assert {move.talk for game in games for move in game.record().openings} == {""}
    assert {answer.talk for game in games for _, answer in game.record().exchanges if answer} == {""}
    for talk, heard in ((True, "Hello"), (False, "")):
        game = game_after(talk=talk)
        play(game, offer(0, 9000)._replace(talk="Hello"))
        assert due_view(game).heard[0].talk == heard
