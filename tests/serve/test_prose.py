from dataclasses import replace

import pytest
from games import LAMP
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from haggler.serve.prose.conditions import asks_for_more
from haggler.serve.prose.prices import offered_price
from haggler.serve.prose.reading import HANDED_OVER, NO_CONDITIONS, NO_LOWEST, ONE_UNIT, Reading, read_message

SOFA = replace(
    LAMP,
    title="Sofa",
    list_price=150_000,
    description="Seats three. The cover is washable wool. Goes with our leather stool.",
)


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
        ("Could you take $300 off?", 1200),
        ("20% off?", 1200),
        ("Another shop gave me 20% off", None),
        ("I'll pay full price", 1500),
        ("$1000 take it or leave it", 1000),
        ("I can swing by and collect it for 1250", 1250),
        ("Could you stretch to 1300 for a nurse", 1300),
        ("Is it 1200 wide?", None),
        ("It must hold 400 pounds", None),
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
    assert reading.reply or not (reading.refusal or reading.for_a_person)


def test_a_flood_of_numbers_or_questions_is_not_guessed_at():
    assert offered_price("not " + "i " * 500 + "$1 " * 330, SOFA.list_price) is None
    assert offered_price("I would pay $900. " * 21, SOFA.list_price) is None
    assert read_message("Is it available? " * 11, SOFA).reply == f"It is still available. {HANDED_OVER}"


def test_only_a_whole_yes_confirms():
    def is_yes(message):
        return read_message(message, SOFA).wish == "yes"

    assert all(map(is_yes, ["yes", "Yes, please!", "OK deal.", "it\u2019s a deal"]))
    assert not any(map(is_yes, ["yes if you deliver", "yes?", "no", "thanks", "yes 100", "not ok", ""]))


def test_an_amount_off_is_taken_from_our_offer_and_a_percentage_from_list():
    messages = ["knock $100 off", "10% off?", "another 10% off?", "knock $2000 off"]
    assert [offered_price(message, 150_000, 120_000) for message in messages] == [110_000, 135_000, 108_000, None]


@pytest.mark.parametrize(
    "message",
    [
        "I wondered if you would be willing to take $1200",
        "If you're ok with that, I can pay 1200",
        "Let's say 1200 and we both go home happy",
        "With the stain on the arm I would offer $1200",
        "1200 and you have a deal. How does that sound?",
    ],
)
def test_politeness_is_no_condition(message):
    assert read_message(message, SOFA) == Reading(price=120_000)


@pytest.mark.parametrize(
    ("message", "refusal"),
    [
        ("I'll take it, only if you deliver. Is it still available?", NO_CONDITIONS),
        ("deal, but you have to hold it until May", NO_CONDITIONS),
        ("I'll take 10 at $1200 each", ONE_UNIT),
        ("two for 2000?", ONE_UNIT),
        ("would you do 2000 for both", ONE_UNIT),
        ("1400 for the sofa and the rug", ONE_UNIT),
        ("I'd pay 1400 with the cushions", ONE_UNIT),
        ("£1200", "currency"),
        ("I'll pay 1200 pounds", "currency"),
        ("how about $1200 CAD", "currency"),
    ],
)
def test_another_term_is_refused_first_and_leaves_no_price_to_confirm(message, refusal):
    reading = read_message(message, replace(SOFA, currency="USD"))
    assert reading.price is None and refusal in reading.refusal and reading.reply.startswith(reading.refusal)
    assert reading.for_a_person == (refusal != "currency") and "Yes" not in reading.reply


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("Hello, is the sofa still for sale", "It is still available."),
        ("Do you still have it?", "It is still available."),
        ("How much are you asking for it?", "Its list price is $1,500.00."),
        ("What's your lowest price?", NO_LOWEST),
        ("Is the cover washable?", 'The listing says: "The cover is washable wool."'),
        ("What is it made of?", 'The listing says: "The cover is washable wool."'),
        ("Is it available in blue?", HANDED_OVER),
        ("Do you still have the receipt?", HANDED_OVER),
        ("How much is delivery?", HANDED_OVER),
        ("How much did it cost you?", HANDED_OVER),
        ("Is the frame washable?", HANDED_OVER),
        ("Is it leather?", HANDED_OVER),
        ("How old is the cover?", HANDED_OVER),
        ("Is the lower cushion removable?", HANDED_OVER),
        ("Can you do 1200 and does it come in black?", HANDED_OVER),
        ("Quisiera saber las medidas", HANDED_OVER),
    ],
)
def test_the_rules_answer_only_what_they_are_sure_of(question, reply):
    assert read_message(question, SOFA).reply == reply


@pytest.mark.parametrize(
    ("message", "several"),
    [("I want 5 desks, 300", True), ("i'll take two", True), ("I need 2 days", False), ("take 50 bucks", False)],
)
def test_a_count_of_units_is_told_from_one_of_time_or_money(message, several):
    assert asks_for_more(message, LAMP) == several
