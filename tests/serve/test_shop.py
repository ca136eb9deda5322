"""What a shop needs of the service: sound prices, stock, approvals, cancelling and A/B tests."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from games import haggler, offer
from serving import in_process, invite, logged, running

from haggler.agents.baselines import AcceptFirst, Fixed, Optimal, Scripted
from haggler.agents.guard.gate import load_guard
from haggler.agents.threshold import Threshold
from haggler.envs.catalog.products import Product
from haggler.envs.market.offers.load import load_log
from haggler.envs.market.rules import Market
from haggler.serve.transaction import NOT_SERVED, SOLD

CHAIR = Product("lamp", "Chair", 15_000, 7_500)
ALONE = Market(buyers=1, turns=3)


class Asks(Scripted):
    def __init__(self, *moves):
        self.moves = moves

    def move(self, view):
        return offer(*self.moves[len(view.exchanges)])


def shop(folder, player, product=CHAIR, market=ALONE, **keys):
    return in_process(folder, player, market=market, products=[product], **keys)


def prices(client):
    return [deal["price"] for deal in client.get("/deals").json()]


@pytest.mark.parametrize("player", [Optimal(), Asks((0, 14_500), (0, 12_000), (0, 8_000))])
def test_a_customer_gains_nothing_by_bidding_backwards(tmp_path, player):
    with shop(tmp_path, player) as client:
        (buyer,) = invite(client)
        states = [buyer.bid(price) for price in (140, 100, 83)]
        assert prices(client) == [] and min(float(state["offer"]["price"]) for state in states) >= 140


@pytest.mark.parametrize("player", [Optimal(), AcceptFirst(), Fixed(130)])
def test_a_bid_above_list_pays_list(tmp_path, player):
    with shop(tmp_path, player) as client:
        assert invite(client)[0].bid(1200)["deal"]["price"] == "150.00"


def test_offers_stop_at_list_and_follow_a_cut(tmp_path):
    with shop(tmp_path, Fixed(130)) as client:
        (buyer,) = invite(client)
        assert (state := buyer.bid(90))["offer"]["price"] == "150.00"
    with shop(tmp_path, Fixed(130), replace(CHAIR, list_price=11_000)) as buyer.client:
        assert buyer.read()["message"] == "I can sell it for $110.00."
        assert buyer.accept(state).json()["deal"]["price"] == "110.00"


@pytest.mark.parametrize(("asks", "last_quote"), [([(0, 0), (1, 76_000)], 925), ([(1, 76_000), (0, 90_000)], 925)])
def test_the_quote_of_a_supplier_with_no_messages_left_still_counts(tmp_path, asks, last_quote):
    wanted = Product("lamp", "Desks", 90_000, 60_000, to_buy=True)  # so an offer of 76,000 is really $1,040
    market = Market(role="buyer", buyers=2, turns=2, turns_per_buyer=1)
    with shop(tmp_path, Asks(*[(seat, price or 90_000) for seat, price in asks]), wanted, market) as client:
        cheap, dear = invite(client, 2)
        cheap.bid(1150), dear.bid(1150)
        if asks[0][0]:
            dear.bid(1100)
        cheap.bid(last_quote)
        assert prices(client) == ["925.00"] and dear.read()["status"] == "closed"


def test_a_vetoed_offer_takes_a_bid_above_it(tmp_path):
    with shop(tmp_path, Fixed(85), replace(CHAIR, list_price=40_000, cost=36_000), min_margin="5%") as client:
        assert invite(client, item="low")[0].bid(370)["offer"]["price"] == "400.00"
        assert invite(client)[0].bid(399)["deal"]["price"] == "399.00"


def test_the_guard_names_each_product_that_it_cannot_sell():
    thin, floored = replace(CHAIR, sku="thin", list_price=20_000, cost=19_200), replace(CHAIR, floor=15_001)
    warnings = load_guard({"min_margin": "15%"}).unsellable(ALONE, [CHAIR, thin, floored])
    assert [("'thin'" in warning, "floor" in warning) for warning in warnings] == [(True, False), (False, True)]


def test_a_product_s_floor_binds(tmp_path):
    with shop(tmp_path, AcceptFirst(), replace(CHAIR, floor=12_000)) as client:
        (buyer,) = invite(client)
        assert [buyer.bid(price)["status"] for price in ("119.99", 120)] == ["your_turn", "deal"]


def test_an_approver_is_named_and_may_counter_within_the_rules(tmp_path):
    with shop(tmp_path, AcceptFirst(), approval_above=50) as client:
        (buyer,) = invite(client)
        buyer.bid(100)
        route = f"/approvals/{client.get('/approvals').json()[0]['id']}"
        decisions = [{"approve": False, "approver": "Desk 2", "price": price} for price in (60, 99, 151, 120, 120, 121)]
        assert [client.post(route, json=body).status_code for body in decisions] == [409, 409, 409, 200, 200, 409]
        assert [(entry["by"], entry["status"]) for entry in logged(client, "approval")] == [("Desk 2", "countered")]
        assert buyer.accept(buyer.read()).json()["deal"]["price"] == "120.00"


def test_a_cancelled_deal_frees_its_item(tmp_path):
    with shop(tmp_path, AcceptFirst()) as client:
        for price in (100, 110):
            (buyer,) = invite(client)
            route = f"/negotiations/{client.get('/negotiations').json()[0]['id']}/cancellation"
            assert client.post(route, json={}).status_code == 409
            buyer.bid(price)
            assert client.post("/negotiations", json={"sku": "lamp"}).status_code == 409
            assert [client.post(route, json={"name": "Desk 2"}).status_code for _ in range(2)] == [200, 200]
            assert (buyer.read()["deal"], buyer.read()["message"]) == (None, "This deal has been cancelled.")
        invite(client)[0].bid(120)
        deals = [(deal["cancelled"], deal["cost"], deal["arm"]) for deal in client.get("/deals").json()]
        assert deals == [(cancelled, "75.00", "player") for cancelled in (True, True, False)]
        assert client.get("/results").json()["arms"][0]["margin"] == 15
    assert [thread.deal for thread in load_log(tmp_path / "haggler.sqlite")[0].threads] == [None, None, 12_000]


def test_stock_runs_out_across_restarts_until_its_count_changes(tmp_path):
    with shop(tmp_path, Threshold(80), replace(CHAIR, stock=2)) as client:
        first, second, third = (invite(client)[0] for _ in range(3))
        state = third.bid(100)
        assert [buyer.bid(130)["status"] for buyer in (first, second)] == ["deal", "deal"]
        assert (third.accept(state).status_code, third.read()["status"]) == (409, "closed")
    for stock, code in [(2, 409), (1, 201)]:
        with shop(tmp_path, Threshold(80), replace(CHAIR, stock=stock)) as client:
            assert client.post("/negotiations", json={"sku": "lamp"}).status_code == code


def test_the_catalogue_reloads_unless_it_has_a_fault(tmp_path):
    def reloaded(row):
        (tmp_path / "shop.csv").write_text(f"sku,title,list_price,cost,floor,stock\n{row}\n")
        return client.post("/catalog/reload")

    (tmp_path / "shop.csv").write_text("sku,title,list_price,cost\nlamp,Chair,150,75\n")
    with running(tmp_path, "fixed:100", "--catalog", "shop.csv", "--arm", "fixed:101") as (_, client):
        (buyer,) = invite(client)
        assert "line 2" in reloaded("lamp,Chair,cheap,75,,").json()["detail"]
        assert buyer.bid(80)["offer"]["price"] == "150.00"
        assert "no deal on 'lamp'" in reloaded("lamp,Chair,110,109,,3").json()["warnings"][0]
        assert reloaded("lamp,Chair,110,75,90,3").json() == {"products": 1, "warnings": []}
        assert buyer.read()["offer"]["price"] == "110.00"


def test_arms_keep_their_negotiations_and_the_report_finds_the_better(tmp_path):
    with shop(tmp_path, Threshold(90), arms={"soft": Threshold(70)}) as client:
        buyers = [invite(client, item=str(item))[0] for item in range(140)]
        for number, buyer in enumerate(buyers[:-1]):
            first, second = buyer.bid(80), buyer.bid(81)
            assert first["offer"]["price"] == second["offer"]["price"]
            buyer.accept(second) if number % 10 else buyer.send("POST", "/leave")
    with shop(tmp_path, Fixed(60), arms={"soft": Threshold(70)}) as client:
        arms = {negotiation["arm"] for negotiation in client.get("/negotiations").json()}
    assert arms == {"player", "soft"}
    run = haggler("report", tmp_path / "haggler.sqlite", "--out", tmp_path / "report")
    summary = json.loads((tmp_path / "report/summary.json").read_text())
    firm, soft = summary["arms"]
    assert firm["negotiations"] + soft["negotiations"] == 139
    assert (firm["margin"], soft["margin"]) == pytest.approx((60 * firm["deal_rate"], 30 * soft["deal_rate"]))
    assert summary["differences"][0]["verdict"] == "better" and "player earns" in run.stdout
    threads = load_log(tmp_path / "haggler.sqlite")[0].threads
    assert [[answer.kind for answer in thread.answers()] for thread in threads[:2]] == [
        ["bid", "leave"],
        ["bid", "accept"],
    ]


def test_no_other_player_takes_over_from_an_arm_that_is_gone(tmp_path):
    with shop(tmp_path, Fixed(90)) as client:
        (buyer,) = invite(client)
    with shop(tmp_path, Fixed(90)) as buyer.client:
        service = buyer.client.app.state.service
        service.arms = {"other": service.arms["player"]}
        assert buyer.bid(80)["offer"]["price"] == "150.00"
        assert logged(buyer.client, "failure") == [{"by": "player", "reason": "this player is no longer served"}]


def test_a_reload_reaches_every_server_on_the_database(tmp_path):
    catalog = [CHAIR]
    with (
        in_process(tmp_path, AcceptFirst(), products=catalog) as one,
        in_process(tmp_path, AcceptFirst(), products=[CHAIR]) as other,
    ):
        catalog[0] = replace(CHAIR, list_price=20_000, cost=12_000)
        one.post("/catalog/reload").raise_for_status()
        (buyer,) = invite(other)
        assert (buyer.bid(90)["offer"]["price"], prices(other)) == ("200.00", [])


def test_a_blank_floor_or_stock_keeps_the_last_one_and_a_floor_of_zero_lifts_it(tmp_path):
    catalog = [replace(CHAIR, floor=12_000, stock=2)]
    with in_process(tmp_path, AcceptFirst(), products=catalog) as client:
        buyers = [invite(client)[0] for _ in range(4)]
        catalog[0] = CHAIR
        assert "keeps its last one" in client.post("/catalog/reload").json()["warnings"][0]
        assert [buyers[0].bid(100)["status"], buyers[1].bid(120)["status"]] == ["your_turn", "deal"]
        catalog[0] = replace(CHAIR, floor=0)
        client.post("/catalog/reload")
        assert [buyers[2].bid(100)["status"], buyers[3].read()["status"]] == ["deal", "closed"]
        sold = client.get("/deals").json()[0]["negotiation"]
        assert client.post("/negotiations", json={"sku": "lamp"}).status_code == 409
        client.post(f"/negotiations/{sold}/cancellation", json={})
        assert invite(client)[0].bid(100)["status"] == "deal"


def test_the_operators_poll_needs_no_lock(tmp_path):
    with shop(tmp_path, Fixed(90)) as client, closing(sqlite3.connect(tmp_path / "haggler.sqlite")) as writer:
        invite(client)[0].say("Has a cat slept on it?")
        writer.execute("BEGIN IMMEDIATE")
        routes = ["/negotiations?with_questions=true", "/negotiations", "/approvals", "/deals", "/log"]
        assert [len(client.get(route).raise_for_status().json()) for route in routes] == [1, 1, 0, 0, 4]


def test_an_approval_shows_the_bid_and_never_outlives_a_raise_or_a_price_cut(tmp_path):
    def held():
        (approval,) = client.get("/approvals").json()
        return approval

    catalog = [CHAIR]
    with in_process(tmp_path, Threshold(90), market=ALONE, products=catalog, approval_above=50) as client:
        (buyer,) = invite(client)
        buyer.bid(100)
        first = held()
        assert [first[key] for key in ("title", "list_price", "bid", "price")] == [
            "Chair",
            "150.00",
            "100.00",
            "135.00",
        ]
        buyer.bid(140)
        raised = held()
        assert (raised["kind"], raised["price"]) == ("accept", "140.00")
        catalog[0] = replace(CHAIR, list_price=12_000)
        client.post("/catalog/reload")
        assert (held()["price"], held()["list_price"]) == ("120.00", "120.00")
        codes = [client.post(f"/approvals/{one['id']}", json={"approve": True}).status_code for one in (first, raised)]
        assert (codes, prices(client)) == ([409, 409], [])


def test_a_change_of_stock_or_a_removed_product_takes_effect_at_once(tmp_path):
    catalog = [replace(CHAIR, stock=1), replace(CHAIR, sku="Stool/2")]
    with in_process(tmp_path, Threshold(80), market=ALONE, products=catalog, approval_above=130) as client:
        (held,), (offered,) = invite(client), invite(client, sku="Stool/2")
        held.bid(140)
        state = offered.bid(100)
        del catalog[1]
        client.post("/catalog/reload")
        assert [offered.read()[key] for key in ("status", "offer")] == ["closed", None]
        assert offered.read()["notice"] == offered.accept(state).json()["detail"] == NOT_SERVED
        client.post("/stock", json={"sku": "lamp", "stock": 0}).raise_for_status()
        assert (client.get("/approvals").json(), held.read()["message"]) == ([], SOLD)
        for _ in range(2):
            assert "To restock it" in client.post("/catalog/reload").json()["warnings"][0]
            client.post("/stock", json={"sku": "lamp", "stock": 1})
            assert client.post("/catalog/reload").json()["warnings"] == []
            assert [(one["sku"], one["stock"]) for one in client.get("/products?search=cHAI").json()] == [("lamp", 1)]
            assert invite(client)[0].bid(125)["status"] == "deal"
