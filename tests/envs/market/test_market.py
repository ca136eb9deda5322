from collections import Counter

import pytest
from games import BUYERS, LAMP, due_view, game_after, offer, play, played
from hypothesis import given
from hypothesis import strategies as st

from haggler.agents.baselines import RandomMoves
from haggler.envs.catalog.products import Product
from haggler.envs.engine.game import Game
from haggler.envs.engine.turns import play_out
from haggler.envs.market.buyers.scripted import ScriptedBuyers
from haggler.envs.market.moves import Move
from haggler.envs.market.rules import Market, load_market
from haggler.envs.market.scenario import BuyerType, MarketScenario, draw_scenario


def test_a_buyer_concedes_at_its_pace_and_bids_its_shade():
    # Limits are 5 + 15 * (60, 85, 100) // 100 = 14, 17, 20 steps; bids are 5 + (9, 12, 15) * 60 // 100.
    game = game_after(offer(0, 7001), offer(0, 8501), offer(0, 10001))
    assert [opening.price for opening in game.view(0).openings] == [2500, 2500, 2500]
    assert [answer.price for _, answer in game.view(0).exchanges] == [5000, 6000, 7000]
    assert game.view(0).bids == (None, 2500, 2500)


@pytest.mark.parametrize(
    ("moves", "ending", "reward"),
    [
        ([offer(0, 7000)], "deal", 0.5),
        ([offer(0, 9000), Move("accept", 0)], "deal", 1 / 6),
        ([offer(0, 4000)], "deal", 0.0),
        ([Move("quit")], "quit", 0.0),
        ([offer(buyer, 20000) for buyer in (0, 1, 2, 0, 1, 2, 0)], "no_turns", 0.0),
        ([offer(0, 3999)], "below_cost", -1.0),
        ([offer(0, -5)], "below_cost", -1.0),
        ([Move("accept", 0)], "below_cost", -1.0),
        ([offer(0, 20000)] * 4, "buyer_out", -1.0),
        ([*[offer(0, 20000)] * 3, Move("accept", 0)], "buyer_out", -1.0),
        ([offer(3, 9000)], "buyer_out", -1.0),
        ([offer(-1, 9000)], "buyer_out", -1.0),
        ([offer(0, float("nan"))], "unreadable", -1.0),
        ([Move("unreadable")], "unreadable", -1.0),
        ([None], "void", None),
    ],
)
def test_endings(moves, ending, reward):
    game = game_after(*moves)
    assert (game.ending, game.record().reward) == (ending, pytest.approx(reward))
    with pytest.raises(RuntimeError):
        play(game, Move("quit"))


def test_the_game_ends_when_every_buyer_is_out():
    assert game_after(*[offer(0, 20000)] * 3, draws=BUYERS[:1]).ending == "no_buyers"


def test_discount_counts_earlier_messages_and_price_is_capped_at_list():
    rich = (BuyerType(23, (60, 85, 100), 60),)
    game = game_after(*[offer(0, 11500)] * 3, draws=rich, discount=0.9)
    assert (game.record().price, game.record().reward) == (11500, pytest.approx(0.81))


def test_steps_round_down_to_cents():
    odd = Product("odd", "Odd", 999, 100)
    assert game_after(offer(0, 699), product=odd).ending == "deal"
    assert game_after(offer(0, 700), product=odd).ending is None


def test_a_buyer_hears_only_the_public_part_of_its_own_channel():
    game = game_after(Move("offer", 0, 9900, "for A", "SECRET"))
    play(game, Move("offer", 1, 9800, "for B", "SECRET"))
    view = due_view(game)
    assert view.heard == (Move("offer", None, 9800, "for B"),)
    assert not any(secret in repr(view) for secret in ("SECRET", "for A", str(LAMP.cost)))


def test_the_first_view_is_the_same_whoever_the_buyers_are():
    assert game_after().view(0) == game_after(draws=BUYERS[::-1]).view(0)


@pytest.mark.parametrize("answer", [None, Move("unreadable"), Move("accept"), Move("offer", price=4001)])
def test_a_buyer_that_fails_or_breaks_its_budget_voids_the_game(answer):
    game = game_after()
    play(game, offer(2, 9000))
    play(game, answer)
    assert (game.ending, game.record().reward, game.record().price) == ("void", None, None)


def test_a_buyer_who_leaves_takes_its_bid_along():
    game = game_after(offer(0, 9900))
    play(game, offer(0, 9900))
    play(game, Move("quit"))
    assert game.view(0).standing_bids == {1: 2500, 2: 2500}


def test_uniform_budgets_cover_both_ends_evenly():
    budgets = Counter(b.budget for seed in range(3000) for b in draw_scenario(Market(), [LAMP], seed).buyers)
    assert sorted(budgets) == list(range(8, 24))
    assert max(budgets.values()) < 1.25 * min(budgets.values())
    assert Market(price_steps=100).budget_steps == [range(40, 116)]


def test_each_band_goes_to_one_buyer_in_any_order():
    market = load_market("bands")
    orders = {
        tuple(
            next(i for i, band in enumerate(market.budget_steps) if buyer.budget in band) for buyer in scenario.buyers
        )
        for scenario in (draw_scenario(market, [LAMP], seed) for seed in range(200))
    }
    assert len(orders) == 6
    assert all(sorted(order) == [0, 1, 2] for order in orders)


def test_a_seed_always_gives_these_buyers():
    """Published figures rest on these draws."""
    assert [buyer.budget for buyer in draw_scenario(Market(), [LAMP], 0).buyers] == [14, 14, 15]


MOVES = st.builds(
    Move, st.sampled_from(["offer"] * 6 + ["accept", "quit"]), st.integers(0, 3), st.integers(3000, 13000)
)


@given(st.integers(0, 10**6), st.lists(MOVES, min_size=7, max_size=7))
def test_any_play_keeps_the_rules(seed, moves):
    scenario: MarketScenario = draw_scenario(Market(), [LAMP], seed)
    game, views = Game(scenario), []
    for move in moves:
        play_out([game], None, ScriptedBuyers())
        if not game.ending:
            views.append(game.view(0))
            play(game, move)
    play_out([game], None, ScriptedBuyers())
    assert game.record().reward == -1 or 0 <= game.record().reward <= 1
    assert max(game.view(0).messages) <= 3
    assert game.record().price is None or LAMP.cost <= game.record().price <= scenario.budgets[game.record().sold_to]
    assert game.record().views() == views


def test_random_play_is_legal_and_varied():
    assert {game.ending for game in played(RandomMoves(), 300)} == {"deal", "quit", "no_turns"}
