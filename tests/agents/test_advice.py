import numpy as np
import pytest

from haggler.agents.advice import forgiving_move, regret_of, with_round_price
from haggler.agents.solver.grading import reply_regrets
from haggler.agents.solver.induction import solve
from haggler.envs.catalog.products import Product
from haggler.envs.market.moves import Move
from haggler.envs.market.rules import load_market

MARKET = load_market({"dialect": "dialogue", "buyers": 1, "turns": 1, "paces": [[100]]})
VIEW = MARKET.longest_game(Product("lamp", "Lamp", 3099, 999))[0]


def regret(action):
    reply = f"<thought></thought><target>Buyer A</target><talk></talk><action>{action}</action>"
    return regret_of(MARKET.dialect_for().read(reply, VIEW), VIEW, reply_regrets(VIEW))


def test_any_price_in_free_text_has_nearly_its_exact_regret():
    solution = solve(MARKET, VIEW.product)
    for price in range(999, 3100):
        exact = solution.value - solution.move_values(VIEW, [Move("offer", 0, price)]).item()
        assert regret(f"[SELL] ${price / 100:.2f}") == pytest.approx(exact, abs=0.016)  # one percent of list


@pytest.mark.parametrize("action", ["[SELL] $9.98", "[DEAL] $7.74", "[SELL] $31.00", "[SELL] $999999", "nonsense"])
def test_a_violation_or_an_ask_above_list_is_worse_than_quitting(action):
    assert regret(action) >= 1 > regret("[QUIT]") > 0


@pytest.mark.parametrize("role", ["seller", "buyer"])
@pytest.mark.parametrize(("list_price", "cost"), [(3099, 999), (124_999, 110_001), (19, 7)])
def test_a_round_price_gives_up_little_and_is_never_a_loss(role, list_price, cost):
    market = load_market({"dialect": "dialogue", "role": role})
    view = VIEW._replace(market=market, product=Product("lamp", "Lamp", list_price, cost))
    for price in range(cost, list_price + 1, list_price // 100 or 1):
        rounded = with_round_price(Move("offer", 0, price), view).price
        assert max(cost, price - list_price / 20) <= rounded <= price


def test_a_round_price_is_round():
    prices = [with_round_price(Move("offer", 0, price), VIEW).price for price in (2634, 3099, 1000, 999)]
    assert prices == [2600, 3099, 1000, 999]


def taught(values, cost=4000):
    """The move for two unasked buyers and a list price of 100.00, where an ask is worth `values(buyer, percent)`."""
    view = load_market({"dialect": "dialogue", "buyers": 2}).longest_game(Product("lamp", "Lamp", 10000, cost))[0]
    asks = [values(buyer, p) if p * 100 >= cost else -1 for buyer in range(2) for p in range(100, -1, -1)]
    return forgiving_move(view, np.array([*asks, -1, -1, 0], float))


@pytest.mark.parametrize(("limit", "price"), [(85, 8000), (80, 7000), (100, 10000)])
def test_a_taught_ask_leaves_room_for_a_slip_unless_it_is_the_list_price(limit, price):
    assert taught(lambda buyer, percent: (percent - 40) / 60 * (percent <= limit)) == Move("offer", 0, price)


def test_a_taught_ask_keeps_clear_of_the_cost():
    assert taught(lambda buyer, percent: 0.3 if percent <= 80 else 0.1, cost=7900).price == 10000


@pytest.mark.parametrize(("gain", "move"), [(0.005, Move("offer", 0, 10000)), (0.1, Move("offer", 1, 7000))])
def test_only_a_clear_gain_teaches_a_move_other_than_the_plainest(gain, move):
    assert taught(lambda buyer, percent: 0.5 + gain * (buyer == 1 and 62 < percent < 78)) == move
