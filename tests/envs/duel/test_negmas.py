"""NegMAS's negotiators in a seat. tests/project/test_layout.py holds that the core does not import it."""

import random

import pytest

from haggler import api
from haggler.envs.duel import negmas as bridge
from haggler.envs.engine.records import parse_record

sao = pytest.importorskip("negmas.sao")


@pytest.mark.parametrize(
    "market", ["procurement", "campsite", {"game": "bilateral", "cost": 2, "value": 6, "max_price": 8}]
)
def test_two_negotiators_play_here_as_in_their_own_mechanism(market):
    names = "MiCRONegotiator", "CABNegotiator"  # neither draws random numbers, and both keep a state
    records = api.play(f"negmas:{names[0]}", market=market, counterpart=f"negmas:{names[1]}", episodes=4)
    assert any(record.deal for record in records)
    for record in records:
        seats = record.opener, 1 - record.opener
        utilities = [bridge.utility_function(record.turns_of(seat)[0][0]) for seat in seats]
        space, turns = utilities[0].outcome_space, record.market.turns
        theirs = sao.SAOMechanism(outcome_space=space, n_steps=turns, one_offer_per_step=True)
        for seat, utility in zip(seats, utilities, strict=True):
            theirs.add(getattr(sao, names[seat != record.seat])(), ufun=utility)
        assert theirs.run().agreement == record.deal
        assert theirs.offers == [message.deal for message in record.messages if message.deal]


def test_a_move_depends_on_the_view_alone_and_leaves_the_processs_luck_be():
    luck = random.getstate()
    records = api.play("negmas:GHardHeaded", market="procurement", counterpart="hardliner", episodes=2)
    turns = [turn for record in records for turn in record.turns_of(record.seat)]
    assert len(turns) == 10 and random.getstate() == luck
    for view, move in reversed(turns):
        assert view.market.checked_script("negmas:GHardHeaded")(view) == move


def test_a_wrong_name_is_refused_and_a_record_opens_without_negmas(monkeypatch):
    with pytest.raises(api.InputError, match="did you mean 'negmas:AspirationNegotiator'"):
        api.load_rules("procurement", counterpart="negmas:Aspiration")
    (record,) = api.play("linear", market="buy-sell", counterpart="negmas:GLinear", episodes=1)
    monkeypatch.setattr(bridge, "find_spec", lambda name: None)
    bridge._negotiator_class.cache_clear()
    assert parse_record(record.to_json(), "") == record
    with pytest.raises(api.InputError, match=r'pip install "\.\[negmas\]"'):
        api.play("negmas:GLinear", market="buy-sell", episodes=1)
