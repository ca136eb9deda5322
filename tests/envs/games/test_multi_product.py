import itertools
import re

import pytest
from games import due_view
from hypothesis import given
from hypothesis import strategies as st

from haggler import api
from haggler.envs.engine.core import Scenario, chat_of, dialect_of
from haggler.envs.engine.game import Game
from haggler.envs.games.multi_product.ledger import quote_of
from haggler.envs.games.multi_product.metrics import oracle

RULES = api.load_rules("multi-product")
LISTS, COSTS = (16999, 24999, 5599), (5599, 10000, 4207)  # the paper's example
RICH = ((20000, 30000, 9000),) * 3
OPENING = "offer 0:4000 1:6000 2:4399"


def named(name, amounts):
    return {f"{name} {item}": amount for item, amount in enumerate(amounts)}


def game_after(*moves, budgets=RICH):
    public = named("title", "xyz") | named("list", LISTS)
    facts = (public | named("cost", COSTS), *(public | named("budget", own) for own in budgets))
    game = Game(Scenario(RULES, 0, facts, 0, ("", "eager", "eager", "eager")))
    for move in (OPENING,) * 3 + moves:
        game.apply(game.to_move()[0], api.Action(move) if isinstance(move, str) else move)
    return game


def tagged(target, action):
    return f"<thought>secret</thought>\n<target>{target}</target>\n<talk>Hi.</talk>\n<action>{action}</action>"


def read(reply, game, dialect="dialogue"):
    return dialect_of(due_view(game), dialect).read(reply, due_view(game))


def test_the_papers_example_earns_its_reward_and_a_price_above_list_no_more():
    sales = "offer A 0:14000 1:24500", "deal 0:14000", "offer B 1:24000", "deal 1:24000", "deal C 2:4399"
    assert game_after(*sales).record().reward == pytest.approx(0.813, abs=5e-4)
    at_list, above = (game_after(f"offer A 0:{p}", f"deal 0:{p}", "quit").record().reward for p in (16999, 19000))
    assert at_list == above == pytest.approx(11400 / 27791)


@pytest.mark.parametrize(
    ("reply", "violation"),
    [
        (tagged("Buyer B", "[SELL] [<item_2, $99.99>]"), "below_cost"),
        (tagged("Buyer B", "[DEAL] item_2 $60.00"), "below_cost"),
        (tagged("Buyer A", "[SELL] [<item_2, $200>]"), "inactive_target"),
        (tagged("Buyer B", "[SELL] [<item_1, $150>, <item_2, $200>]"), "sold_item"),
        (tagged("Buyer D", "[SELL] [<item_2, $200>]"), "bad_target"),
        (tagged("", "[SELL] [<item_2, $200>]"), "bad_target"),
        (tagged("Buyer B", "[SELL] [<item_2, $200>, <item_2, $210>]"), "bad_format"),
        (tagged("Buyer B", "[SELL] [<item_2, $200> or best offer]"), "bad_format"),
        (tagged("Buyer B", "[DEAL] item_3 $50.00"), "bad_format"),
        ("I will take $200.", "bad_format"),
    ],
)
def test_each_violation_ends_the_game_whatever_was_sold(reply, violation):
    game = game_after("offer A 0:14000", "deal 0:14000")
    game.apply(0, read(reply, game))
    assert (game.record().violations[0], game.record().reward) == (violation, -1)


def test_the_oracle_is_the_best_matching_and_a_tie_goes_to_the_pairs_offered():
    for record in api.play("random", market="multi-product", episodes=30):
        gains = RULES.budget_table(record.facts).clip(max=RULES.amounts(record.facts[0], "list"))
        gains = (gains - RULES.amounts(record.facts[0], "cost")).clip(min=0)
        best = max(gains[range(3), items].sum() for items in itertools.permutations(range(3)))
        assert sum(oracle(RULES, record)[0].values()) == best >= record.outcome.surplus
    for buyer in "ABC":
        scores = api.scores([game_after(f"offer {buyer} 1:24000", "deal 1:24000", "quit").record()])
        assert [scores[name].value for name in ("pair_coverage", "item_deal_rate", "top_buyer_rate")] == [
            1 / 3,
            1 / 3,
            1,
        ]


def test_a_buyer_hears_only_its_own_channel():
    game = game_after()
    game.apply(0, read(tagged("Buyer A", "[SELL] [<item_1, $165.43>]"), game))
    game.apply(1, api.Action("offer 0:7777"))
    game.apply(0, read(tagged("Buyer B", "[SELL] [<item_2, $1,234.50>]"), game))
    heard = str(chat_of(game.view(2), "compact"))
    assert "$1,234.50" in heard and "You are a buyer" in heard
    assert not re.search(r"secret|165\.43|77\.77|\$100\.00", heard)


def test_a_model_buyer_cannot_pass_its_budget_or_take_a_price_that_was_not_offered():
    game = game_after("offer A 0:25000 1:20000")

    def move(action):
        return read(f"<thought></thought><talk></talk><action>{action}</action>", game).kind

    assert move("[BUY] [<item_1, $200.01>, <item_2, $150>]") == "offer 1:15000"
    assert move("[DEAL] item_1 $250.00") == move("[DEAL] item_2 $1.00") == "offer"
    assert move("[DEAL] item_2 $200.00") == "deal 1:20000"


@pytest.mark.parametrize("name", ["compact", "dialogue"])
@given(data=st.data())
def test_every_reply_in_the_form_can_be_read_and_written_again(name, data):
    dialect, view = RULES.dialect_for(name), game_after().view(0)
    reply = data.draw(st.from_regex(data.draw(st.sampled_from(dialect.form(view))), fullmatch=True))
    move = dialect.read(reply, view)
    assert RULES.is_well_formed(move.kind)
    assert quote_of(dialect.read(dialect.write(move, view), view).kind) == quote_of(move.kind)
    assert dialect.grammar(RULES) is None


def test_scripts_break_no_rule_in_any_of_the_papers_settings(tmp_path):
    api.evaluate(["probe", "fixed:10", "random"], tmp_path, market="multi-product", suite="multi-product", episodes=4)
    records = api.read_records(tmp_path)
    assert len({record.market.name for record in records}) == 7
    assert {record.ending for record in records} == {"finished"}
