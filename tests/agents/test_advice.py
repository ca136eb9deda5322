import pytest

from haggler.agents.advice import regret_of, with_round_price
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
