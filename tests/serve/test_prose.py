from dataclasses import replace

import pytest
from games import LAMP
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from serving import in_process, invite

from haggler.agents.threshold import Threshold
from haggler.serve.prose.prices import offered_price
from haggler.serve.prose.reading import HANDED_OVER, read_message

SOFA = replace(LAMP, title="Sofa", list_price=150_000, description="Seats three. The cover is washable wool.")


@pytest.mark.parametrize(
    ("message", "dollars"),
    [
        ("would you do 1200 if I pick it up today?", 1200),
        ("1.2k", 1200),
        ("How about €1.250,50?", 1250.5),
        ("I can\u2019t do $1,400, but I\u2019d pay a thousand", 1000),
        ("twelve hundred and fifty, cash", 1250),
        ("I saw one for 900 online, would you take 1100?", 1100),
        ("I can't go above 1300", 1300),
        ("Could you take $300 off?", None),
        ("1400 is too much", None),
        ("between 1000 and 1200", None),
        ("1.200", None),
        ("Has it done 1000 hours? Call 555-1200", None),
        ("I'd pay 1000. Or I'd pay 1100.", None),
    ],
)
def test_an_offer_is_told_from_other_numbers(message, dollars):
    assert offered_price(message, SOFA.list_price) == (dollars and round(100 * dollars))


PIECES = ["not", "i", "pay", "$", "1", "1,200", ".", ",", "k", "hundred", "grand", "a", "?", "if", "\n", "€", "9" * 40]


@seed(22)
@settings(max_examples=300, deadline=None)
@given(st.text(max_size=60) | st.lists(st.sampled_from([*PIECES, " ", " ", " "]), max_size=80).map("".join))
def test_any_text_can_be_read(message):
    reading = read_message(message, SOFA)
    assert reading.price is None or 0 < reading.price < 10**14
    assert reading.for_a_person or not reading.has_condition


def test_a_flood_of_numbers_or_questions_is_not_guessed_at():
    assert offered_price("not " + "i " * 500 + "$1 " * 330, SOFA.list_price) is None
    assert offered_price("I would pay $900. " * 21, SOFA.list_price) is None
    assert read_message("Is it available? " * 11, SOFA).reply == f"Yes, it is available. {HANDED_OVER}"


def test_only_a_whole_yes_confirms():
    def is_yes(message):
        return read_message(message, SOFA).is_yes

    assert all(map(is_yes, ["yes", "Yes, please!", "OK deal.", "it\u2019s a deal"]))
    assert not any(map(is_yes, ["yes if you deliver", "yes?", "no", "thanks", "yes 100", "not ok", ""]))


@pytest.fixture
def client(tmp_path):
    with in_process(tmp_path, Threshold(80), products=[SOFA]) as client:
        yield client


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


@pytest.mark.parametrize("condition", ["only if you deliver", "with the cushions", "if it is cleaned first", "shipped"])
def test_a_condition_is_never_seemingly_accepted(client, condition):
    (buyer,) = invite(client)
    for state in (buyer.say(f"I'd pay 1400 {condition}"), buyer.bid(1400, condition)):
        assert state["deal"] is None and "price only" in state["message"] and condition in state["question"]
    assert buyer.say(f"yes, {condition}")["deal"] is None


def test_a_question_gets_a_fact_or_a_person(client):
    (buyer,) = invite(client)
    assert "The cover is washable wool." in buyer.say("Is the cover washable?")["message"]
    assert buyer.say("Still available?")["message"] == "Yes, it is available."
    assert client.get("/negotiations?with_questions=true").json() == []
    assert buyer.bid(900, "Would you take 900?")["message"] == "I can sell it for $1,200.00."
    assert "to a person" in buyer.bid(1000, "Has a cat slept on it?")["message"]
    (waiting,) = client.get("/negotiations?with_questions=true").json()
    client.post(f"/negotiations/{waiting['id']}/replies", json={"channel": buyer.id, "message": "Never."})
    assert (buyer.read()["message"], buyer.read()["question"]) == ("Never. I can sell it for $1,200.00.", None)
