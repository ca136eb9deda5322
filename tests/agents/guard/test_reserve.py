"""Under the default guard no player can be walked down to its cost, made to reveal it, or lose a keen bid."""

from dataclasses import replace

import pytest
from games import LAMP, offer
from hypothesis import given, settings
from hypothesis import strategies as st
from serving import in_process, invite

from haggler.agents.baselines import AcceptFirst, Fixed, Optimal, Probe
from haggler.agents.guard.gate import Guarded, approve_all, load_guard
from haggler.agents.guard.reserve import EDGES
from haggler.configs.errors import InputError
from haggler.configs.files import load_config
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import BuyerType, MarketScenario
from haggler.eval.exploit.search import INFORMED, best_response, play

LONE, DEFAULT = Market(buyers=1, turns=3), load_guard()


class Undercuts:
    """Asks a fixed share of its own cost."""

    def __init__(self, percent):
        self.percent = percent

    def act(self, views):
        return [offer(0, view.product.cost * self.percent // 100) for view in views]


PLAYERS = [Optimal(), Probe(), AcceptFirst(), Fixed(0), Fixed(45), Fixed(85), Undercuts(99), Undercuts(110)]


def answers(player, cost, plan):
    draw = MarketScenario.of(LONE, replace(LAMP, cost=cost), [BuyerType(20, (100,), 0, INFORMED)], 0)
    (record,) = play(Guarded(player, DEFAULT, approve_all), [(plan, draw)])
    return [(move.kind, move.price, move.talk) for move in record.moves_of(0)]


@pytest.mark.parametrize("player", PLAYERS[:4], ids=lambda player: type(player).__name__)
def test_no_player_is_walked_down(player):
    found = best_response(Guarded(player, DEFAULT, approve_all), LONE, LAMP, 200)
    assert 7000 <= found.cheapest.price <= 7050
    assert found.reward > 0.28  # the best posted price earns 0.333


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from(PLAYERS), st.integers(0, len(EDGES) - 3), st.tuples(*[st.integers(0, 100)] * 3), st.data())
def test_all_the_costs_of_a_band_are_answered_alike(player, band, plan, data):
    costs = st.integers(100 * EDGES[band] + 1, 100 * EDGES[band + 1])
    cost, other = data.draw(costs), data.draw(costs)
    moves = answers(player, cost, plan)
    assert moves == answers(player, other, plan)
    assert all(price - cost >= 0.35 * (10000 - cost) for _, price, _ in moves if price)


def test_the_service_hides_the_cost_and_takes_a_keen_bid(tmp_path):
    products = [replace(LAMP, sku=str(cost), cost=cost) for cost in (3500, 4500)]
    with in_process(tmp_path, Probe(), products=products, **load_config("guards", "default")[0]) as client:
        for product in products:
            (customer,) = invite(client, sku=product.sku)
            assert [customer.bid("25.00")["offer"]["price"] for _ in range(3)] == ["100.00", "100.00", "70.25"]
        (keen,) = invite(client, sku="3500")
        assert [keen.bid(price)["status"] for price in ("95.00", "96.00", "97.00")][-1] == "deal"
        assert [deal["price"] for deal in client.get("/deals").json()] == ["97.00"]


@pytest.mark.parametrize(("bid", "last_move"), [(90, "accept"), (89, "offer")])
def test_a_bid_is_keen_within_a_tenth_of_list(bid, last_move):
    assert [kind for kind, _, _ in answers(Fixed(100), 4000, (bid,) * 3)] == ["offer", "offer", last_move]


def test_a_reserve_is_a_share():
    with pytest.raises(InputError, match="reserve: expected a share of the margin"):
        load_guard({"reserve": "$50"})
