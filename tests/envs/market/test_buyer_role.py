import csv
import io
import json
import re
from dataclasses import replace

import gymnasium
import pytest
from games import LAMP, game_after, haggler, offer, play
from hypothesis import given, settings
from hypothesis import strategies as st
from training import train

from haggler.agents.baselines import Probe, RandomMoves
from haggler.agents.manifest import read_manifest
from haggler.agents.person import read_command
from haggler.agents.solver.induction import solve
from haggler.configs.errors import InputError
from haggler.envs.catalog.money import dollars
from haggler.envs.catalog.products import Product
from haggler.envs.engine.game import Game
from haggler.envs.engine.records import parse_record, read_records
from haggler.envs.engine.turns import play_out
from haggler.envs.market.buyers.scripted import SCRIPTS, ScriptedBuyers
from haggler.envs.market.dialects.briefing import briefing
from haggler.envs.market.dialects.buyer import deciding_chat
from haggler.envs.market.dialects.reworded import DIALECTS, REWORDED
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import draw_scenario
from haggler.eval.run import evaluate
from haggler.scripts.commands.solve import solve_command

DIALOGUE, COMPACT = DIALECTS["dialogue"], DIALECTS["compact"]
TO_BUY = replace(LAMP, to_buy=True, currency="EUR")  # a best price of 100.00 and a budget of 160.00
SELLERS_WORDS = re.compile(r"(?i)\bbuyers?\b|list price|of list|selling|\[SELL\]|sell it|your (?:private )?cost")


@st.composite
def products(draw):
    best = draw(st.integers(1000, 10**7))
    return Product("x", "Crate", best, draw(st.integers(0, best - 1)))


def reply(action, target="Seller A"):
    return f"<thought>Hm.</thought><target>{target}</target><talk>Well?</talk><action>{action}</action>"


class Speaking:
    """Makes a script's moves by way of a dialect's text, as a model would."""

    def __init__(self, player, dialect):
        self.player, self.dialect = player, dialect

    def act(self, views):
        moves = zip(self.player.act(views), views, strict=True)
        return [self.dialect.read(self.dialect.write(move, view), view) for move, view in moves]


class Overheard(ScriptedBuyers):
    def __init__(self):
        self.texts = []

    def act(self, views):
        self.texts += [message["content"] for view in views for message in deciding_chat(view, "")]
        return super().act(views)


def episode_of(role, product, seed, player, counterpart="reference", others=None):
    game = Game(draw_scenario(Market(role=role, counterpart=counterpart), [product], seed))
    play_out([game], player, others or ScriptedBuyers())
    return game.record()


@given(products(), st.integers(0, 10**6), st.sampled_from(list(SCRIPTS)), st.sampled_from([COMPACT, DIALOGUE]))
def test_both_roles_earn_the_same_and_a_buyers_reward_is_the_share_saved(product, seed, counterpart, dialect):
    sold, bought = (
        episode_of(role, product, seed, Speaking(RandomMoves(seed), dialect), counterpart)
        for role in ("seller", "buyer")
    )
    assert (bought.reward, bought.ending, bought.price) == (sold.reward, sold.ending, sold.price)
    real, best = json.loads(bought.to_json())["real"], product.list_price
    if bought.ending == "deal":
        assert real["seller_costs"][bought.sold_to] <= real["price"] <= real["budget"]
        assert bought.reward == pytest.approx((real["budget"] - max(real["price"], best)) / (real["budget"] - best))
    assert parse_record(bought.to_json().encode(), "") == bought
    assert "real" not in json.loads(sold.to_json())


@settings(max_examples=10)
@given(products())
def test_both_roles_have_one_optimum(product):
    selling, buying = (solve(Market(role=role, buyers=2, turns=4), product).value for role in ("seller", "buyer"))
    assert buying == selling


@given(products(), st.integers(-2, 2) | st.integers(-900, 10**9))
def test_offering_above_the_budget_is_the_violation(product, excess):
    game = game_after(product=product, role="buyer")
    budget = 2 * product.list_price - product.cost
    assert f"Your private budget: {dollars(budget)}." in DIALOGUE.observation(game.view(0))
    play(game, DIALOGUE.read(reply(f"[BUY] {dollars(budget + excess)}"), game.view(0)))
    assert (game.ending == "below_cost") == (excess > 0)


@given(products(), st.integers(0, 10**6), st.data(), st.sampled_from([COMPACT, DIALOGUE]))
def test_what_a_seller_reads_does_not_depend_on_the_budget(product, seed, data, dialect):
    class Opening(Probe):
        def move(self, view):
            return offer(min(view.standing_bids), product.list_price)

    heard = []
    for cost in (product.cost, data.draw(st.integers(0, product.list_price - 1))):
        sellers = Overheard()
        episode_of("buyer", replace(product, cost=cost), seed, Speaking(Opening(), dialect), others=sellers)
        heard.append(sellers.texts)
    assert heard[0] == heard[1]
    assert any(f"I can pay {dollars(product.list_price)}." in text for text in heard[0])


def test_dialogue_speaks_for_a_buyer_in_real_money():
    view = game_after(offer(1, 9000), role="buyer").view(0)
    _, scene, said, answer = (message["content"] for message in DIALOGUE.chat(view))
    assert "Best price: $100.00. Your private budget: $160.00.\nSeller A asks $175.00." in scene
    assert "<target>Seller B</target>\n<talk>I can pay $110.00.</talk>\n<action>[BUY] $110.00</action>" in said
    assert answer.startswith("Seller B asks $170.00.\nStanding asks: Seller A $175.00 (3 left); Seller B $170.00")
    assert DIALOGUE.read(reply("[DEAL] $170", "Seller B"), view)[:2] == ("accept", 1)
    assert "standing ask, $170.00" in DIALOGUE.read(reply("[DEAL] $30", "Seller B"), view).problem
    assert "[BUY]" in DIALOGUE.read(reply("[SELL] $110"), view).problem
    assert "Seller A" in DIALOGUE.read(reply("[BUY] $110", "Buyer A"), view).problem


def test_compact_shows_both_roles_the_same_and_tells_the_seller_real_money():
    selling, buying = (game_after(offer(1, 9000), role=role).view(0) for role in ("seller", "buyer"))
    assert COMPACT.chat(selling)[1:] == COMPACT.chat(buying)[1:]
    assert COMPACT.grammar(selling.market) == COMPACT.grammar(buying.market)
    assert [COMPACT.read(text, buying).talk for text in ("A85", "A250")] == ["I can pay $115.00.", "I can pay $0.00."]


@pytest.mark.parametrize("counterpart", SCRIPTS)
def test_no_text_speaks_for_a_seller(counterpart):
    episode = episode_of("buyer", LAMP, 1, Probe(), counterpart)
    view = episode.views()[-1]
    texts = [
        message["content"] for dialect in (*DIALECTS.values(), *REWORDED.values()) for message in dialect.chat(view)
    ]
    assert SELLERS_WORDS.findall(" ".join([*texts, briefing(view.market)])) == []
    assert not re.search("budget|too much|all I have|I do like", briefing(view.market) + repr(episode.exchanges))
    for name in DIALECTS:
        assert all(a != b for a, b in zip(DIALECTS[name].chat(view)[:2], REWORDED[name].chat(view)[:2], strict=True))


def test_the_briefing_gives_the_sellers_real_costs():
    text = briefing(Market(role="buyer"))
    assert "Costs are drawn uniformly from 85% to 160% of the best price" in text
    assert ("opens at O = 175%" in text, "rounded up" in text, "rounded down" in text) == (True, True, False)


def test_a_person_types_real_money():
    view = game_after(product=TO_BUY, role="buyer").view(0)
    assert {read_command(line, view) for line in ("A 115", "a 115%", "A €115.00")} == {offer(0, 8500)}
    assert read_command("B best", view) == offer(1, 10000)


def test_play_and_solve(capsys):
    shown = haggler("play", "--market", "buyer", "--seed", 0, typed="D 1\nA best\nA 999%\n").stdout
    for words in (
        "You are buying",
        "Asks: A $",
        "sellers still in",
        "above its budget",
        "A cost of",
        "offers seller A",
    ):
        assert words in shown
    assert SELLERS_WORDS.findall(shown.partition("No deal")[0]) == []
    solve_command(market="buyer", best_price="100", budget="160")
    assert capsys.readouterr().out.split()[3:13] == [
        "0.745661",
        "Without",
        "reading",
        "asks:",
        "0.548322",
        "Best",
        "first",
        "move:",
        "it",
        "offers",
    ]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"best_price": "100", "budget": "160"}, "add --market buyer"),
        ({"market": "buyer", "best_price": "100", "budget": "100"}, "must be above the best price"),
        ({"market": "buyer", "best_price": "100", "budget": "200.01"}, "at most twice"),
        ({"market": "buyer", "list_price": "100", "budget": "160"}, "give --list-price and --cost, or"),
    ],
)
def test_solve_refuses_what_has_no_mirror_image(keys, message):
    with pytest.raises(InputError, match=message):
        solve_command(**keys)


@pytest.mark.parametrize(
    ("market", "message"),
    [(Market(), "--market buyer"), (Market(role="buyer", budgets={"uniform": [1, 2.05]}), "a cost below zero")],
)
def test_a_market_that_does_not_fit_is_refused(tmp_path, market, message):
    with pytest.raises(InputError, match=message):
        evaluate(["probe"], tmp_path / "out", market=market, catalog=[TO_BUY])
    with pytest.raises(InputError, match=message):
        gymnasium.make("haggler.envs:haggler/Market-v0", market=market, catalog=[TO_BUY])


def test_the_report_and_the_sheet_show_real_money(tmp_path):
    evaluate(["fixed:60"], tmp_path, market="buyer", catalog=[TO_BUY], episodes=6)
    lines = list(csv.DictReader(io.StringIO((tmp_path / "games.csv").read_text("utf-8-sig"))))
    assert {(line["best_price"], line["budget"], line["currency"]) for line in lines} == {("100.00", "160.00", "EUR")}
    assert {line["price"] for line in lines} - {""} == {"140.00"}
    page = (tmp_path / "report.html").read_text()
    expected = ('"price": 14000', '"cost": 16000', "Wrong seller", "savings per 1,000", "€")
    assert [text for text in expected if text not in page] == []


def test_a_model_trains_as_a_buyer(tiny_model, tmp_path):
    run = train("grpo", tiny_model, tmp_path, market="buyer", max_steps=1)
    assert read_manifest(run / "adapter").market.role == "buyer"
    talk = [move.talk for episode in read_records(run / "samples.jsonl") for move, _ in episode.exchanges]
    assert any(words.startswith("I can pay") for words in talk)
