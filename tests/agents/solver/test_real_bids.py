"""The solver's players against buyers whom it does not expect."""

import random

import pytest
from games import LAMP, offer

from haggler.agents.baselines import Optimal, Schedule
from haggler.envs.market.moves import Exchange, Move, SellerView
from haggler.envs.market.play import violation
from haggler.envs.market.rules import Market, load_market


def bid(price):
    return Move("quit") if price is None else Move("offer", price=price)


def opened(market, *bids):
    return SellerView(market, LAMP, tuple(map(bid, bids)), (), bids, (0,) * len(bids))


def answered(view, move, price):
    bids, messages = list(view.bids), list(view.messages)
    messages[move.buyer] += 1
    bids[move.buyer] = price if messages[move.buyer] < view.market.turns_per_buyer else None
    exchanges = (*view.exchanges, Exchange(move, bid(price)))
    return view._replace(exchanges=exchanges, bids=tuple(bids), messages=tuple(messages))


@pytest.mark.parametrize("player", [Optimal(), Schedule()])
@pytest.mark.parametrize("market", [Market(), load_market("bands"), Market(buyers=1, turns=3)], ids=["3", "bands", "1"])
def test_any_bids_get_a_legal_move_that_asks_no_less_than_was_bid(player, market):
    rng, kinds = random.Random(0), set()

    def anything():
        return rng.choice([None, 0, 2500, 2500, 4500, rng.randint(1, 9999), rng.randint(1, 9999), 10**13])

    for _ in range(60):
        view = opened(market, *(anything() for _ in range(rng.choice([1, 2, 3, 3, 3, 5]))))
        while view.turns_left and view.standing_bids:
            (move,), best = player.act([view]), max(view.standing_bids.values())
            kinds.add(move.kind)
            assert violation(view, move) is None
            if move.kind == "accept":
                assert view.bids[move.buyer] == best
                break
            assert best < move.price <= LAMP.list_price
            view = answered(view, move, anything())
    assert kinds == {"offer", "accept"}


@pytest.mark.parametrize("player", [Optimal(), Schedule()])
def test_a_bid_at_list_is_taken_and_a_high_opening_is_tested_once(player):
    assert player.act([opened(Market(), 2500, 10000, 2500)]) == [Move("accept", 1)]
    view = opened(Market(), 9100)
    assert player.act([view]) == [offer(0, 10000)]
    assert player.act([answered(view, offer(0, 10000), 9950)]) == [Move("accept", 0)]


@pytest.mark.parametrize("player", [Optimal(), Schedule()])
def test_an_ask_never_rises_and_a_steady_good_bid_is_not_thrown_away(player):
    def moves_against(first, *later):
        view, moves = opened(Market(buyers=1, turns=3), first), []
        for price in (*later, None):
            moves += player.act([view])
            if moves[-1].kind == "accept":
                return moves
            view = answered(view, moves[-1], price)
        return moves

    assert moves_against(8750, 8750, 8750)[-1].kind == "accept"
    asks = [move.price for move in moves_against(2500, 4170, 6250) if move.price]
    assert asks == sorted(asks, reverse=True)


def test_with_fewer_buyers_the_optimal_seller_plays_the_smaller_market():
    small = Market(buyers=1, turns=3)
    alone, left_alone = opened(small, 2500), opened(Market(), None, 2500, None)
    for price in (3500, 5000):
        alone, left_alone = answered(alone, offer(0, 10000), price), answered(left_alone, offer(1, 10000), price)
    (best,) = Optimal().act([alone])
    assert best.price < 10000 and Optimal().act([left_alone]) == [best._replace(buyer=1)]
