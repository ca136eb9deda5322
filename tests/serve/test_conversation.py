"""What a customer says, and is told."""

from dataclasses import replace

import pytest
from games import LAMP, offer
from serving import Clock, in_process, invite, restored

from haggler.agents.baselines import AcceptFirst, Fixed
from haggler.agents.threshold import Threshold
from haggler.envs.market.rules import Market

SOFA = replace(LAMP, title="Sofa", list_price=150_000, description="Seats three. The cover is washable wool.")


@pytest.fixture
def client(tmp_path):
    with in_process(tmp_path, Threshold(80), products=[SOFA], approval_above=1350) as client:
        yield client


def said(state):
    return [(line["by"], line["text"]) for line in state["messages"]]


def test_a_price_in_prose_binds_only_once_confirmed(client):
    (buyer,) = invite(client)
    asked = buyer.say("would you do 1.3k if I pick it up today?")
    assert (asked["to_confirm"], asked["bid"], asked["status"]) == ("1300.00", None, "your_turn")
    assert buyer.say("no, sorry")["to_confirm"] is None and buyer.say("yes")["status"] == "your_turn"
    buyer.say("1000")
    assert buyer.say("yes")["message"] == "I can sell it for $1,200.00."
    assert "$1,200.00" not in buyer.say("1100?")["message"]
    buyer.say("hmm")
    assert buyer.say("deal")["to_confirm"] == "1200.00"
    assert buyer.say("yes")["deal"]["price"] == "1200.00"


@pytest.mark.parametrize(
    "term",
    ["only if you deliver", "with the cushions", "if it is cleaned first", "shipped", "and you carry it", "each"],
)
def test_another_term_is_never_seemingly_accepted(client, term):
    (buyer,) = invite(client)
    message = f"I'd pay 1300 {term}"
    for state in (buyer.say(message), buyer.bid(1300, message)):
        assert state["deal"] is None and state["message"].startswith("I can agree on") and term in state["question"]
    assert buyer.say(f"yes, {term}")["deal"] is None


def test_every_question_waits_and_every_answer_stays(client):
    (buyer,) = invite(client)
    assert "The cover is washable wool." in buyer.say("Is the cover washable?")["message"]
    assert client.get("/negotiations?with_questions=true").json() == []
    assert buyer.bid(1400, "Has a cat slept on it?")["status"] == "waiting"
    cat, smoke = buyer.say("Did anyone smoke near it?")["questions"]
    (waiting,) = client.get("/negotiations?with_questions=true").json()
    reply = {"channel": buyer.id, "question": cat["id"], "message": "Never.", "name": "Desk 2"}
    client.post(f"/negotiations/{waiting['id']}/replies", json=reply)
    state = buyer.say("thanks")
    assert state["questions"] == [smoke] and state["question"] == "Did anyone smoke near it?"
    assert "a program" in said(state)[0][1] and "Desk 2" not in str(state)
    assert said(state)[3] == ("you", "Has a cat slept on it?\nI offer $1,400.00.")
    assert said(state)[-3:] == [("person", "Never."), ("you", "thanks"), ("program", "Your offer is being considered.")]


def test_a_rival_and_the_guard_are_no_part_of_the_conversation(client):
    ours, rival = invite(client, 2)
    ours.bid(100), rival.bid(1234, "a rival's words")
    assert said(ours.read())[1:] == [
        ("you", "I offer $100.00."),
        ("program", "This item has been sold, or is out of stock."),
    ]


@pytest.mark.parametrize("route", ["/withdrawal", "/messages"])
def test_a_withdrawn_bid_cannot_be_approved_and_does_not_uncover_the_floor(tmp_path, route):
    with in_process(tmp_path, AcceptFirst(), approval_above_discount="20%") as client:
        (buyer,) = invite(client)
        buyer.bid(70)
        (held,) = client.get("/approvals").json()
        state = buyer.send("POST", route, {"message": "I withdraw my offer"}).json()
        assert (state["status"], state["bid"], said(state)[-1][1]) == ("your_turn", None, "Your offer is withdrawn.")
        assert client.post(f"/approvals/{held['id']}", json={"approve": True}).status_code == 409
        assert [buyer.bid(price)["status"] for price in (41, 39, 80)] == [
            "waiting",
            "waiting",
            "deal",
        ]  # the cost is 40


def test_a_yes_to_an_offer_that_has_just_come_does_not_bind_an_earlier_price(tmp_path):
    with in_process(tmp_path, Fixed(90), approval_above=80) as client:
        (buyer,) = invite(client)
        buyer.bid(50), buyer.say("or 60?")
        client.post(f"/approvals/{client.get('/approvals').json()[0]['id']}", json={"approve": True})
        assert buyer.say("yes")["to_confirm"] == "90.00"


def test_a_customer_is_told_why_things_ended(tmp_path):
    clock = Clock()
    with in_process(tmp_path, Threshold(80), clock=clock, offer_expiry="1h", approval_above=85) as client:
        offered, held, leaving = (invite(client, item=item)[0] for item in "abc")
        offered.bid(50), held.bid(90)
        assert leaving.say("never mind, bye")["message"] == "You have left this negotiation. Goodbye."
        assert "You have left" in leaving.send("POST", "/messages", {"message": "hi"}).json()["detail"]
        assert client.get("/negotiations").json()[0]["status"] == "closed"
        clock.now += 3600
        assert offered.read()["notice"] == "Our offer has expired."
        assert held.read()["notice"] == "Your offer expired before we could answer it."


def test_the_player_hears_the_argument_but_no_condition(tmp_path):
    heard = []

    class Listening:
        def act(self, views):
            heard.extend((view.exchanges[-1].answer if view.exchanges else view.openings[0]).talk for view in views)
            return [offer(0, 9000)] * len(views)

    with in_process(tmp_path, Listening(), market=Market(dialect="dialogue")) as client:
        (buyer,) = invite(client)
        for message in ("I'm a student, would you do 50?", "yes", "60 if you deliver", "yes"):
            buyer.say(message)
    assert heard == ["I'm a student, would you do 50?", "yes"]


def test_after_a_deal_the_customer_is_told_the_next_step_and_cannot_bid(client):
    (buyer,) = invite(client)
    reference = buyer.bid(1300)["deal"]["reference"]
    assert buyer.say("how do I pay?")["message"].startswith(f"Your reference is {reference}.")
    state = buyer.say("actually, would you do 1000?")
    assert (state["to_confirm"], len(state["questions"]), buyer.say("yes")["deal"]["price"]) == (None, 1, "1300.00")
    assert buyer.send("POST", "/bids", {"price": 1000}).status_code == 409


def test_a_released_database_has_its_conversations(tmp_path):
    restored("service-2", tmp_path / "haggler.sqlite")
    with in_process(tmp_path, Fixed(70)) as client:
        channels = [one["channels"][0]["id"] for one in client.get("/negotiations").json()]
        held, cancelled, sold, asking = (said(client.get(f"/channels/{name}").json()) for name in channels)
    assert held[1:] == [("you", "I offer $90.00.")]
    assert cancelled[-1] == ("program", "This deal has been cancelled.")
    assert sold[-1][1].startswith("It's a deal at $75.00.")
    assert ("you", "Has a cat slept on it?") in asking
