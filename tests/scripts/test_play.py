"""A person who haggles with a seller at the terminal."""

import pytest
from providers import Provider, completion
from typer.testing import CliRunner

from haggler.scripts.cli import app


@pytest.fixture
def play(tmp_path):
    (tmp_path / "shop.csv").write_text("sku,title,list_price,cost,description\n1,Lamp,100,40,The shade is linen.\n")

    def run(player, *lines, flags=()):
        words = ["play", "--against", player, "--catalog", str(tmp_path / "shop.csv"), "--seed", "0", *flags]
        result = CliRunner().invoke(app, words, input="\n".join([*lines, ""]), catch_exceptions=False)
        during, _, after = " ".join(result.stdout.split()).partition("What was hidden")
        return during, after

    return run


def test_a_customer_asks_and_bids_in_words_and_a_slip_costs_no_turn(play):
    slips = "accept", "Is the shade linen?", "Is it dimmable?", "500", "$50 with free delivery", ""
    during, after = play("fixed:90", *slips, "Would you take sixty dollars?", "70", "ok, I can do $95")
    expected = ("the only buyer", "no offer to accept", 'says: "The shade is linen."', "cannot tell", "Only the price")
    assert [words for words in (*expected, "beyond your budget of $115.00") if words not in during] == []
    assert "(offer 2 of 3)" in during and "Sold to A for $90.00" in during and "$40" not in during
    assert "bids $60.00" in after and "A cost of $40.00" in after


def test_the_seller_is_behind_the_default_guard(play, tmp_path):
    (tmp_path / "loose.yaml").write_text("min_margin: 0%")
    assert "Sold to A for $45.00" in play("accept-first", "45", flags=["--guard", str(tmp_path / "loose.yaml")])[0]
    during, after = play("accept-first", "45", "45", "no thanks, goodbye")
    assert "No deal" in during and "The guard vetoed" in after and "leaves" in after


def test_a_voice_answers_questions_and_words_the_offers(play):
    with Provider(lambda *_: completion("Thank you for asking.")) as server:
        during, _ = play(f"fixed:90+voice:api:m@{server.url}", "Is it dimmable?", "How about $50?", "quit")
    assert during.count("Seller: Thank you for asking.") == 2 and "On the table: $90.00" in during
    assert "How about $50?" in str(server.calls) and "$40" not in str(server.calls)


def test_a_named_market_keeps_its_rivals_and_a_buyers_script_lets_you_sell(play):
    assert "You are buyer A, one of 3" in play("probe", "quit", flags=["--market", "market"])[0]
    assert "You are selling one item" in play("bluffer", "quit")[0]
