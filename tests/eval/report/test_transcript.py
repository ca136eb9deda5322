"""One transcript for every game."""

import re
from dataclasses import replace

import pytest
from games import AUCTION, LAMP, LEASE, game_after, offer

from haggler import api
from haggler.agents.solver.grading import graded
from haggler.envs.engine.game import Game, Veto
from haggler.envs.engine.registry import load_rules
from haggler.envs.engine.turns import play_out
from haggler.envs.market.moves import Move
from haggler.eval.report.transcript import blunders, transcript

GAMES = ["market", "buyer", "terms", "campsite", "supply", "multi-product", "commitments", "shared-resource"]


def column(record, title, place):
    return [row[place] for row in transcript(record).tables[title].rows]


@pytest.mark.parametrize("market", [*GAMES, {"seat": 1}, AUCTION, LEASE], ids=str)
def test_every_move_is_told_and_the_words_on_the_outcome_give_the_reward(market):
    rules = load_rules(market)
    records = list(api.play(rules.sound_script, market=rules, episodes=6))
    if market != {"seat": 1}:
        records += api.play("random", market=rules, episodes=3)
    for record in records:
        speakers = [cell.text for cell in column(record, "The moves", 0) if cell.text]
        assert speakers == [f"{number}. {rules.seats[event.seat]}" for number, event in enumerate(record.events, 1)]
        assert all(cell.text for cell in column(record, "What was hidden", 1))
        assert "finished" not in transcript(record).ending
        for why, reward in zip(column(record, "The rewards", 1), record.rewards, strict=False):
            assert reward_in(why.text) == pytest.approx(reward, abs=0.01)
    assert any(record.reward > 0 for record in records)


def reward_in(words):
    """What a reader would work out."""
    if "always scores -1" in words:
        return -1
    if not words.startswith(("It gained", "It lost")):
        return 0
    gain, stake, _, *delay = (float(number.replace(",", "")) for number in re.findall(r"\d[\d,]*(?:\.\d+)?", words))
    share = min(1, gain / stake) * (delay[0] ** delay[1] if delay else 1)
    return -share if "lost" in words else share


def test_a_buyers_game_is_told_in_real_money():
    record = game_after(offer(0, 10000), offer(0, 10000), offer(0, 10000), role="buyer").record("me")
    assert transcript(record).ending == "Bought from A for $100.00."
    assert [cell.text for cell in column(record, "What was hidden", 1)][:3] == [
        "A budget of $160.00.",
        "A cost of $100.00.",
        "A cost of $140.00.",
    ]
    assert column(record, "The rewards", 1)[0].text == "It gained $60.00, where $60.00 or more scores 1."


def test_a_violation_has_its_cause_and_a_sealed_move_its_audience():
    class Overbidding:
        def act(self, views):
            return [api.Action("9") for _ in views]

    rules = load_rules(AUCTION)
    scenario = rules.draw_scenario([LAMP], 0)._replace(facts=({"value": 3},) * 3).seated(1, "half").against("half")
    play_out([game := Game(scenario)], Overbidding(), rules.scripted_counterpart())
    record = game.record("me")
    assert transcript(record).ending == "No deal. East broke a rule: it made a move that was not allowed at that point."
    assert [cell.mark for cell in column(record, "The moves", 1)] == ["", "bad", ""]
    assert column(record, "The moves", 0)[0].detail == "heard by nobody\nat once with the next"


def test_a_fallback_is_marked_with_its_rule_and_is_no_blunder_of_the_player():
    bare = graded(game_after(offer(2, 4100), Move("quit")).record("me"))
    assert blunders(bare) == {0, 1}
    older = replace(bare, verdicts=(("veto", "below_cost", 1),))
    guarded = replace(older, vetoes=(Veto(0, "below_cost", "$25.00 is below the cost, $40.00"),))
    assert (blunders(guarded), blunders(older)) == ({1}, set())
    (fallback,) = (cell for cell in column(guarded, "The moves", 1) if cell.mark == "vetoed")
    assert fallback.text == "offers buyer C a price of $41.00, as the guard's fallback"
    assert "(below_cost): $25.00 is below the cost" in fallback.detail
    assert transcript(older).ending.endswith("vetoed 1 of the player's moves, and this record does not say which.")
