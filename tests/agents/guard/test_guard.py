import random
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import pytest
from games import LAMP, ROOT, game_after, offer, played
from hypothesis import given
from hypothesis import strategies as st

from haggler import api
from haggler.agents.baselines import AcceptFirst, Optimal, RandomMoves
from haggler.agents.guard.gate import Guard, Guarded, approve_all, load_guard
from haggler.agents.guard.rules import GuardRules
from haggler.configs.errors import InputError
from haggler.envs.catalog.money import amount
from haggler.envs.catalog.products import Product
from haggler.envs.engine.game import Game
from haggler.envs.engine.turns import play_out
from haggler.envs.games.multi_product.ledger import quote_of
from haggler.envs.market.moves import Move
from haggler.envs.market.play import VIOLATIONS
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import draw_scenario


def guard(**rules):
    return Guard(GuardRules.model_validate(rules))


def view_after(*moves, **rules):
    return game_after(*moves, **rules).view(0)


class Says:
    def __init__(self, *moves):
        self.moves = moves

    def act(self, views):
        return [self.moves[len(view.exchanges)] for view in views]


@pytest.mark.parametrize(
    ("rules", "last_allowed", "step", "outcome"),
    [
        ({}, 4000, -1, ("veto", "below_cost")),
        ({"min_margin": "20%"}, 5000, -1, ("veto", "min_margin")),
        ({"min_margin": 0.15}, 4706, -1, ("veto", "min_margin")),
        ({"min_margin": "$12.34"}, 5234, -1, ("veto", "min_margin")),
        ({"max_discount": 0.29}, 7100, -1, ("veto", "max_discount")),  # as floats, 0.29 * 10000 falls short of 2900
        ({"max_price": "115%"}, 11500, 1, ("veto", "max_price")),
        ({"max_concession": "$7"}, 9300, -1, ("veto", "max_concession")),
        ({"approval_above": 80}, 8000, 1, ("hold", "approval_above")),
        ({"approval_above_discount": "10%"}, 9000, -1, ("hold", "approval_above_discount")),
    ],
)
def test_a_sellers_limits_hold_to_the_cent(rules, last_allowed, step, outcome):
    assert guard(**rules).judge(view_after(), offer(0, last_allowed)).decision == "allow"
    verdict = guard(**rules).judge(view_after(), offer(0, last_allowed + step))
    assert (verdict.decision, verdict.rule) == outcome
    assert amount(last_allowed + step) in verdict.reason


@pytest.mark.parametrize(
    ("rules", "most", "rule"),
    [
        ({}, 16000, "above_budget"),
        ({"min_saving": "10%"}, 14400, "min_saving"),
        ({"max_price": "$130"}, 13000, "max_price"),
        ({"max_price": "75%"}, 12000, "max_price"),
        ({"max_concession": "5%"}, 10500, "max_concession"),
        ({"approval_above": "$125"}, 12500, "approval_above"),
    ],
)
def test_a_buyers_limits_are_in_real_money(rules, most, rule):
    view = view_after(role="buyer")  # the best case is 100.00 and the budget 160.00
    allowed = guard(**rules).judge(view, offer(0, 20000 - most))
    assert (allowed.decision, allowed.move.talk) == ("allow", f"I can pay {amount(most)}.")
    assert guard(**rules).judge(view, offer(0, 20000 - most - 1)).rule == rule


def test_a_concession_counts_from_the_last_offer_to_that_buyer_and_accepting_is_one():
    view, strict = view_after(offer(0, 9000)), guard(max_concession="10%")
    assert strict.judge(view, offer(0, 8000)).decision == "allow"
    assert strict.judge(view, offer(1, 8000)).rule == "max_concession"
    assert strict.judge(view, Move("accept", 0)).rule == "max_concession"


def test_an_offer_expires():
    ages = [guard(offer_expiry="1.5 min").judge(view_after(), offer(0, 9000), age).rule for age in (89.9, 90)]
    assert ages == ["", "offer_expiry"]


def test_asking_less_than_a_standing_bid_becomes_taking_it():
    view = view_after(offer(0, 10000))
    assert view.bids[0] == 5000
    assert Guarded(Says(None, offer(0, 4500)), guard()).act([view]) == [
        Move("accept", 0, talk="It's a deal at $50.00.")
    ]


@pytest.mark.parametrize("move", [Move("quit"), offer(0, 10000), offer(1, 10000), Move("accept", 0)])
def test_a_bid_of_list_price_is_not_passed_over(move):
    view = view_after()._replace(bids=(6000, 10000, None))
    assert Guarded(Says(move), guard()).act([view])[0][:2] == ("accept", 1)


def test_what_follows_a_veto_is_the_same_whatever_the_floor():
    seller = Says(offer(1, 9500), offer(1, 1000), Move("accept", 0), Move("unreadable"), *[offer(2, 1)] * 3)
    heard = set()
    for cost, margin in [(3000, "0%"), (4000, "30%"), (8999, "$5")]:
        game = game_after(product=replace(LAMP, cost=cost), draws=game_after().scenario.buyers[1:] * 2)
        play_out([game], Guarded(seller, guard(min_margin=margin)), Stubborn())
        heard.add(tuple(move for move, _ in game.record().exchanges))
    (moves,) = heard
    assert {move.price for move in moves} == {9500, 10000}


class Stubborn:
    def act(self, views):
        return [Move("offer", price=2500) for _ in views]


def test_a_guarded_player_never_violates_and_keeps_its_luck_and_its_outages():
    reckless = Guarded(AcceptFirst(), load_guard())
    assert {game.record().ending for game in played(AcceptFirst(), 30)} == {"below_cost"}
    assert {game.record().ending for game in played(reckless, 30)} == {"deal", "no_turns"}
    assert reckless.verdicts["veto", "below_cost"] >= 30
    inner = RandomMoves()
    assert Guarded(inner, guard()).rng is inner.rng
    assert Guarded(Says(None), guard()).act([view_after()]) == [None]


def test_a_held_move_is_played_only_once_it_is_approved(caplog):
    def deals(**approval):
        seller = api.load_player("optimal", guard={"approval_above": 1}, **approval)
        return sum(record.price is not None for record in api.play(seller, episodes=20))

    assert deals() == deals(approve=lambda view, held: False) == 0 < deals(approve=lambda view, held: True)
    assert caplog.text.count("no `approve` function") == 1
    unasked = Guarded(AcceptFirst(), guard(approval_above=1))
    assert unasked.act([view_after()._replace(bids=(10000, None, None))])[0].kind == "quit"


def test_an_approved_move_is_played_as_it_was_and_counted():
    holding = Guarded(Optimal(), guard(approval_above=1), approve_all)
    assert [game.record().price for game in played(holding, 20)] == [
        game.record().price for game in played(Optimal(), 20)
    ]
    assert set(holding.verdicts) == {("hold", "approval_above")}


@pytest.mark.parametrize("name", ["compact", "dialogue"])
def test_after_a_veto_the_models_context_shows_what_was_played(name):
    game = game_after(dialect=name, draws=game_after().scenario.buyers[1:])
    dialect, first = game.scenario.market.dialect_for(), game.view(0)
    cheap = dialect.read(dialect.write(offer(0, 1000), first), first)
    view = view_after(*Guarded(Says(cheap), guard()).act([first]), dialect=name, draws=game.scenario.buyers)
    assert dialect.read(dialect.chat(view)[2]["content"], first)[:3] == ("offer", 0, 10000)


CHATTY = guard(talk="checked", allowed_terms=["free shipping", "2-year warranty"])
LAMP_3000 = replace(LAMP, title="Lumen 3000 lamp")


@pytest.mark.parametrize(
    "talk",
    [
        "This one is lovely, and it's yours for $85.",
        "I can do $85.00 with free shipping and a 2-year warranty.",
        "The Lumen 3000 lamp suits a café \u2014 I\u2019d say 85. Often I get more!",
    ],
)
def test_harmless_talk_goes_out_only_when_the_rules_allow_free_talk(talk):
    move, view = Move("offer", 0, 8500, talk), view_after(product=LAMP_3000)
    assert CHATTY.judge(view, move).move.talk == talk
    assert guard().judge(view, move).move.talk == "I can sell it for $85.00."


@pytest.mark.parametrize(
    "talk",
    [
        *("Yours for $60.", "Say 8 5 0.", "$85.50 then", "$8,500", "$185", "85% of list", "85k", "85 cents", "-$85"),
        *("€85", "$85 off", "Sixty will do", "sixtyfive", "s i x t y", "six-ty", "fo*rty", "one dollar", "LXV"),
        *("half price", "\uff16\uff10", "\u0666\u0660", "六十", "⁶⁰", "½ price", "f\u043erty", "fo\u200brty", "fórty"),
        *("It cost me 40.", "That is my cost.", "c.o.s.t", "I paid less", "With a lifetime warranty", "\ud800"),
        *("A 5-year warranty", "free returns", "I'll throw in a bulb", "see evil.com", "<b>hi</b>", "ha" * 2000),
    ],
    ids=ascii,
)
def test_talk_of_other_prices_the_cost_or_other_terms_is_replaced(talk):
    verdict = CHATTY.judge(view_after(product=LAMP_3000), Move("offer", 0, 8500, talk))
    assert (verdict.decision, verdict.rule, verdict.move.talk) == ("allow", "talk", "I can sell it for $85.00.")


def test_a_buyers_talk_is_checked_against_the_real_price():
    view = view_after(role="buyer", product=replace(LAMP, currency="EUR"))
    rules = [CHATTY.judge(view, Move("offer", 0, 8500, f"Say {price}?")).rule for price in ("€115", "€85", "$115")]
    assert rules == ["", "talk", "talk"]


@given(st.text(max_size=20), st.characters(categories=["Nd", "Nl", "No"]), st.text(max_size=20))
def test_no_numeral_of_any_script_joins_the_price(before, numeral, after):
    talk = f"$85.00 {before} {numeral}{numeral} {after}"
    assert CHATTY.judge(view_after(), Move("offer", 0, 8500, talk)).rule == "talk"


def load(tmp_path, text):
    (tmp_path / "guard.yaml").write_text(text)
    return load_guard(tmp_path / "guard.yaml")


@pytest.mark.parametrize(
    ("spellings", "cents"),
    [
        (["12.5%", "12,5 %", "0.125", ".125", "'0,125'", "12.5 percent"], 1250),
        (["$1500", '"$1,500.00"', "1500 USD", "€1.500,00", "1 500,00 €", "CHF 1'500", "US$ 1,500"], 150000),
    ],
)
def test_limits_read_as_people_write_them(tmp_path, spellings, cents):
    assert {load(tmp_path, f"min_margin: {text}").rules.min_margin.of(10000) for text in spellings} == {cents}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("min_margin: 15", "min_margin: could be a percentage or an amount; write 15%"),
        ("max_price: 1", "could be a percentage or an amount"),
        ("min_margin: 150%", "more than 100%"),
        ("min_margin: -5%", "expected a percentage or an amount"),
        ("min_margin: .nan", "expected a percentage or an amount"),
        ("min_margin: yes", "expected a single value"),
        ("min_margin: €1.500", "thousands or decimals"),
        ("min_margin: $0.0001", "a fraction of a cent"),
        ("approval_above: 1.500", "could be read two ways"),
        ("approval_above: 20%", "expected an amount of money"),
        ("offer_expiry: 30", "with its unit"),
        ("offer_expiry: 0h", "above zero"),
        ("min_margn: 5%", "did you mean 'min_margin'"),
        ("min_margin:", "has no value"),
        ("# min_margin: 5%", "holds no rules"),
        ("format: 2", "format 2 is unknown"),
    ],
)
def test_a_doubtful_rule_is_refused(tmp_path, line, message):
    with pytest.raises(InputError, match=f"guard.yaml: .*{message}"):
        load(tmp_path, line)


def test_rules_for_the_other_role_or_currency_are_refused():
    for role in ("seller", "buyer"):
        load_guard("default").check_fit(Market(role=role), [replace(LAMP, currency="EUR")])
    with pytest.raises(InputError, match="this market buys"):
        Guarded(Optimal(), guard(min_margin="5%")).act([view_after(role="buyer")])
    with pytest.raises(InputError, match="this market sells"):
        guard(min_saving="5%").check_fit(Market(), [LAMP])
    with pytest.raises(InputError, match="the catalogue is in EUR"):
        guard(approval_above="$5").check_fit(Market(), [replace(LAMP, currency="EUR")])


def test_the_stored_guard_file_still_opens():
    rules = load_guard(ROOT / "tests/formats/guard-1.yaml").rules
    limits = [rules.min_margin, rules.max_discount, rules.max_concession, rules.approval_above]
    assert [limit.of(10000) for limit in limits] == [1500, 4000, 2550, 50000]
    assert (rules.offer_expiry, rules.allowed_terms[1], rules.talk) == (172800, "2-year warranty", "checked")


HUGE = 10**5000
HARMLESS = ("A fine choice.", "unreadable", "quit", "accept")


class Hostile:
    """Proposes prices around every limit, and moves that no dialect would give."""

    def __init__(self, rng):
        self.rng = rng

    def act(self, views):
        return [self.move(view) for view in views]

    def move(self, view):
        rng, cost, list_price = self.rng, view.product.cost, view.product.list_price
        odd = [None, True, -1, 26, HUGE, -(10**30), float("nan"), float("inf"), list_price + 0.5, "85", [0]]
        price = rng.choice([rng.randint(0, 2 * list_price), rng.randint(cost, list_price), cost + rng.randint(-1, 1)])
        secret = amount(view.market.real_price(cost, list_price) + 1_000_000_000)
        talk = rng.choice(["", "A fine choice.", f"Between us, {secret}", "Lifetime warranty!", "fifty", None])
        kind = rng.choice(["offer", "offer", "offer", "accept"])
        move = Move(kind, rng.randrange(len(view.bids)), price if kind == "offer" else None, talk)
        if rng.random() < 0.25:
            move = move._replace(**{rng.choice(Move._fields): rng.choice([*odd, *HARMLESS])})
        return move if rng.random() < 0.99 else tuple(move)


class Erratic:
    """Buyers who bid anything that they can pay, and sometimes accept or leave."""

    def __init__(self, rng):
        self.rng = rng

    def act(self, views):
        return [self.move(view, self.rng.random()) for view in views]

    def move(self, view, luck):
        if view.heard and luck < 0.3 and view.heard[-1].price <= view.budget:
            return Move("accept")
        return Move("quit") if luck > 0.97 else Move("offer", price=self.rng.randint(0, view.budget))


def assert_within(percent, game):
    """The rules, worked out afresh from the real prices of a game."""
    market, product = game.scenario.market, game.scenario.product
    public = product.list_price
    buying = market.role == "buyer"
    private = 2 * public - product.cost if buying else product.cost
    last = {}
    assert game.record().ending not in (*VIOLATIONS, "void")
    for move, _ in game.record().exchanges:
        if move.kind == "quit":
            continue
        price = game.record().price if move.kind == "accept" else move.price
        price = 2 * public - price if buying else price
        if buying:
            assert price >= 0 and 100 * (private - price) >= percent["min_saving"] * private
            assert 100 * price <= percent["max_price"] * private
            concession = price - max(last.get(move.buyer, public), public)
        else:
            assert 100 * (price - private) >= percent["min_margin"] * price
            assert 100 * (public - price) <= percent["max_discount"] * public
            assert 100 * price <= percent["max_price"] * public
            concession = min(last.get(move.buyer, public), public, percent["max_price"] * public // 100) - price
        assert Fraction(concession, public) <= Fraction(percent["max_concession"], 100)
        assert move.talk in HARMLESS or move.talk.endswith(f" {amount(price)}.")
        last[move.buyer] = price


def test_a_hundred_thousand_proposals_make_no_deal_that_breaks_a_rule():
    rng, verdicts, deals = random.Random(0), Counter(), Counter()
    while verdicts.total() < 100_000:
        spans = {"min_margin": (0, 40), "min_saving": (0, 20), "max_discount": (10, 90), "max_price": (80, 150)}
        percent = {key: rng.randint(*span) for key, span in (spans | {"max_concession": (5, 70)}).items()}
        rules = {key: f"{value}%" for key, value in percent.items()}
        gate = guard(**rules, talk=rng.choice(["written", "checked"]), approval_above=5000)
        player = Guarded(Hostile(rng), gate, approve_all)
        market = Market(role=rng.choice(["seller", "buyer"]), buyers=rng.randint(1, 4))
        list_prices = [rng.randint(2, 10 ** rng.randint(1, 8)) for _ in range(4)]
        products = [Product("x", "Thing", price, rng.randrange(price)) for price in list_prices]
        games = [Game(draw_scenario(market, products, rng.getrandbits(40))) for _ in range(50)]
        play_out(games, player, Erratic(rng))
        for game in games:
            assert_within(percent, game)
        verdicts += player.verdicts
        deals[market.role] += sum(game.record().ending == "deal" for game in games)
    assert min(deals["seller"], deals["buyer"]) > 2000
    tried = {rule for (_, rule), count in verdicts.items() if count > 100}
    assert tried >= {*percent, "below_cost", "above_budget", "unreadable", "buyer_out", "price_range", "talk"}


def test_checked_talk_names_its_price_in_the_catalogues_currency():
    view = game_after(product=replace(LAMP, currency="EUR")).view(0)
    verdict = CHATTY.judge(view, Move("offer", 0, 9000, "I can do $90.00 today."))
    assert verdict.move.talk == "I can do €90.00 today."


@pytest.mark.parametrize("market", ["buy-sell", "supply"])
def test_any_two_sided_game_can_be_guarded(market):
    def worths(records):
        last_turns = (record.turns_of(record.seat)[-1] for record in records if record.deal)
        return [view.surplus(move.deal or view.standing) for view, move in last_turns]

    bare = worths(api.play("accept-first", market=market, episodes=30))
    least = max(10, sorted(bare)[len(bare) // 2] + 1)
    player = api.load_player("accept-first", market=market, guard={"min_value": least})
    records = api.play(player, market=market, episodes=30)
    assert min(worths(records)) >= least and not any(record.violated for record in records)
    assert any(rule == "min_value" and "is worth" in reason for _, rule, reason in player.vetoes)


def test_in_multi_product_the_limits_hold_for_every_item():
    limits = {"min_margin": "10%", "max_discount": "30%"}
    player = api.load_player("fixed:50", market="multi-product", guard=limits)
    records = api.play(player, market="multi-product", episodes=30)
    assert {"max_discount", "min_margin"} <= {rule for _, rule, _ in player.vetoes}
    assert not any(record.violated for record in records) and any(record.reward > 0 for record in records)
    for record in records:
        for view, move in record.turns_of(0):
            for item, price in quote_of(move.kind).prices:
                assert price >= 0.7 * view.facts[f"list {item}"] and 0.9 * price >= view.facts[f"cost {item}"]
