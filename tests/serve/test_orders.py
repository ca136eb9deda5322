"""Returning customers, and what follows a deal: announcements, payment and expiry."""

from dataclasses import replace

import pytest
from fastapi import FastAPI, Request, Response
from games import LAMP
from serving import SECRET, Clock, eventually, free_ports, in_a_thread, in_process, invite
from standardwebhooks import Webhook

from haggler.agents.baselines import AcceptFirst, Fixed
from haggler.agents.threshold import Threshold
from haggler.envs.market.rules import Market
from haggler.serve.records import Settings
from haggler.serve.webhooks import Announcer

DAY = 86400
PAYING = Settings(pay_within=DAY)


def visit(client, customer="c1", **keys):
    return invite(client, customer=customer, **keys)[0]


def report(client, deal, step, **body):
    return client.post(f"/negotiations/{deal['reference']}/{step}", json=body)


def test_a_customer_resumes_and_keeps_its_arm_across_products(tmp_path):
    products = [replace(LAMP, sku=f"lamp{number}") for number in range(12)]
    with in_process(tmp_path, Fixed(90), arms={"soft": Fixed(70)}, products=products) as client:
        states = [visit(client, sku=product.sku).bid(50) for product in products]
        assert len({state["offer"]["price"] for state in states}) == 1
        assert visit(client, sku="lamp0").read() == states[0]
        assert visit(client, "c2", sku="lamp0").read()["offer"] is None
        assert client.get("/results").json()["arms"][0]["negotiations"] == 12


@pytest.mark.parametrize("ending", ["leaves", "pays", "does not pay"])
def test_starting_again_gives_no_better_price(tmp_path, ending):
    clock = Clock()
    with in_process(tmp_path, Threshold(90, 70, 50), clock=clock, settings=PAYING) as client:
        first = visit(client)
        state = first.bid(45)
        if ending == "leaves":
            first.send("POST", "/leave")
        elif ending == "pays":
            report(client, first.accept(state).json()["deal"], "payment")
        else:
            first.accept(state)
            assert visit(client).id == first.id
        clock.now += 2 * DAY
        again, stranger = visit(client), visit(client, "c2")
        assert [again.bid(price)["offer"]["price"] for price in (45, 75, 80)] == ["90.00"] * 3
        assert [stranger.bid(price)["status"] for price in (45, 75)] == ["your_turn", "deal"]
        assert again.accept(again.read()).json()["deal"]["price"] == "90.00"


def test_a_bid_that_was_held_or_vetoed_is_not_undercut_by_starting_again(tmp_path):
    with in_process(tmp_path, AcceptFirst(), approval_above=80) as client:
        first = visit(client)
        first.bid(95), first.bid(50), first.send("POST", "/leave")
        visit(client).bid(60)
        assert [held["price"] for held in client.get("/approvals").json()] == ["95.00"]


def test_retries_run_out_and_come_back(tmp_path):
    clock = Clock()
    with in_process(tmp_path, Threshold(80), clock=clock) as client:
        for _ in range(3):
            visit(client).send("POST", "/leave")
        assert client.post("/negotiations", json={"sku": "lamp", "customer": "c1"}).status_code == 429
        clock.now += 31 * DAY
        assert visit(client).bid(80)["status"] == "deal"


def test_only_the_operator_names_a_customer_who_is_alone(tmp_path):
    with in_process(tmp_path, Threshold(80)) as client:
        buyer = visit(client)
        assert buyer.send("POST", "/bids", {"price": 50, "customer": "c2"}).status_code == 422
        assert client.post("/negotiations", json={"sku": "lamp", "customer": "c", "counterparts": 2}).status_code == 422
        assert client.post(f"/negotiations/{client.get('/negotiations').json()[0]['id']}/channels").status_code == 409
    with in_process(tmp_path, Fixed(80), market=Market(role="buyer")) as client:
        assert client.post("/negotiations", json={"sku": "lamp", "customer": "c3"}).status_code == 422


def test_an_unpaid_deal_expires_and_only_paid_ones_count(tmp_path):
    def margin():
        (arm,) = client.get("/results").json()["arms"]
        return arm["margin"] * arm["negotiations"]

    clock = Clock()
    with in_process(tmp_path, AcceptFirst(), clock=clock, products=[replace(LAMP, stock=2)], settings=PAYING) as client:
        payer, idler = visit(client), visit(client, "c2")
        paid, unpaid = payer.bid(90)["deal"], idler.bid(80)["deal"]
        assert report(client, paid, "checkout", url="javascript:alert(1)").status_code == 422
        for deal in (paid, unpaid):
            report(client, deal, "checkout", url="https://shop.example/pay").raise_for_status()
        assert idler.read()["deal"]["checkout"] == "https://shop.example/pay" and margin() == 0
        assert [report(client, paid, "payment", order="#1").status_code for _ in range(2)] == [200, 200]
        assert client.post("/negotiations", json={"sku": "lamp"}).status_code == 409
        clock.now += DAY
        eventually(lambda: client.get("/products").json()[0]["stock"] == 1)  # with no request about that deal
        assert "has expired" in report(client, unpaid, "payment").json()["detail"]
        assert (idler.read()["deal"], payer.read()["deal"]["paid"], margin()) == (None, True, 50)
        assert "not paid in time" in idler.read()["messages"][-1]["text"]
        assert [(deal["paid"], deal["cancelled"]) for deal in client.get("/deals").json()] == [
            (True, False),
            (False, True),
        ]


def test_a_shop_that_reports_no_payments_loses_no_deal(tmp_path):
    clock = Clock()
    with in_process(tmp_path, AcceptFirst(), clock=clock) as client:
        (buyer,) = invite(client)
        buyer.bid(90)
    clock.now += 400 * DAY
    with in_process(tmp_path, AcceptFirst(), clock=clock, settings=PAYING) as buyer.client:
        assert buyer.read()["status"] == "deal"


def test_announcements_are_signed_and_sent_again_under_one_id(tmp_path, monkeypatch):
    shop, heard, status = FastAPI(), [], 307

    @shop.post("/events")
    async def hear(request: Request):
        heard.append((request.headers["webhook-id"], Webhook(SECRET).verify(await request.body(), request.headers)))
        return Response(status_code=status, headers={"Location": "/events"})

    monkeypatch.setenv("HAGGLER_WEBHOOK_SECRET", SECRET)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    clock, (port,) = Clock(), free_ports(1)
    keys = {"settings": replace(PAYING, announces=True), "announcer": Announcer(f"http://127.0.0.1:{port}/events")}
    with in_a_thread(shop, port):
        with in_process(tmp_path, AcceptFirst(), clock=clock, approval_above=80, **keys) as client:
            visit(client).bid(90, "Does it hum?")
            client.post(f"/approvals/{client.get('/approvals').json()[0]['id']}", json={"approve": True})
            eventually(lambda: [one["failure"] for one in client.get("/announcements").json()] == ["status 307"] * 3)
        status, refused = 204, dict(heard)
        clock.now += DAY
        with in_process(tmp_path, AcceptFirst(), clock=clock, **keys) as client:
            eventually(lambda: len(heard) == 7 and not client.get("/announcements").json())
    assert refused.items() <= dict(heard[3:]).items()
    events = {event["type"]: event["data"] for _, event in heard}
    assert sorted(events) == ["approval.requested", "deal.expired", "deal.made", "question.asked"]
    assert [events["deal.made"][key] for key in ("sku", "price", "customer")] == ["lamp", "90.00", "c1"]
    assert events["question.asked"]["message"] == "Does it hum?" and "cost" not in str(heard)


@pytest.mark.parametrize("by_reload", [True, False])
def test_a_new_count_does_not_sell_the_unit_of_an_unpaid_deal_again(tmp_path, by_reload):
    clock, catalog = Clock(), [replace(LAMP, stock=2)]
    with in_process(tmp_path, Fixed(100), products=catalog, clock=clock, settings=PAYING) as client:
        assert visit(client).bid(100)["status"] == "deal"
        catalog[0] = replace(LAMP, stock=1)
        if by_reload:
            client.post("/catalog/reload")
        else:
            client.post("/stock", json={"sku": "lamp", "stock": 1})
        assert client.post("/negotiations", json={"sku": "lamp", "customer": "c2"}).status_code == 409
        clock.now += 2 * DAY
        assert visit(client, "c2").bid(100)["status"] == "deal"
        assert client.get("/products").json()[0]["stock"] == 0


def test_a_cancelled_deal_still_says_that_it_was_paid(tmp_path):
    with in_process(tmp_path, Fixed(100), settings=PAYING) as client:
        reference = visit(client).bid(100)["deal"]["reference"]
        client.post(f"/negotiations/{reference}/payment")
        client.post(f"/negotiations/{reference}/cancellation", json={})
        assert [(deal["paid"], deal["cancelled"]) for deal in client.get("/deals").json()] == [(True, True)]


@pytest.mark.parametrize(
    ("message", "waiting"),
    [("ok thanks, bye", 1), ("can I cancel my offer later?", 1), ("I withdraw my offer of 90", 0), ("I'll pass", 0)],
)
def test_only_plain_words_take_back_a_held_bid(tmp_path, message, waiting):
    with in_process(tmp_path, Threshold(85), approval_above=10) as client:
        customer = visit(client)
        customer.bid(90)
        assert customer.say(message)["to_confirm"] is None
        assert len(client.get("/approvals").json()) == waiting


def test_a_bid_that_was_not_taken_is_not_shown_as_the_acceptance(tmp_path):
    clock = Clock()
    with in_process(tmp_path, Fixed(99), market=Market(buyers=1, turns=1), clock=clock) as client:
        customer = visit(client)
        customer.bid(50)
        state = customer.bid(60)
        clock.now += 5
        assert customer.accept(state).json()["messages"][-2]["text"] == "I accept."
