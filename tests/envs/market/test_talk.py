"""The warm start's talk."""

import re

import pytest
from games import FEW, game_after, played

from haggler.agents.baselines import Probe, RandomMoves
from haggler.envs.catalog.money import dollars
from haggler.envs.market.dialects.reworded import DIALECTS
from haggler.envs.market.moves import Move
from haggler.envs.market.rules import Market

DIALOGUE = DIALECTS["dialogue"]


@pytest.mark.parametrize("role", ["seller", "buyer"])
def test_it_is_varied_and_true_and_leaves_the_move_as_it_was(role):
    games = [game for player in (Probe(95), RandomMoves()) for game in played(player, 60, Market(role=role), FEW)]
    wordings = set()
    for view, move in (turn for game in games for turn in game.record().turns_of(0)):
        said = DIALOGUE.read(DIALOGUE.demonstrate(move, view), view)
        assert said[:3] == move[:3]
        known = [price for price in (move.price, view.standing_bids.get(move.buyer)) if price is not None]
        sayable = {dollars(view.market.real_price(price, view.product.list_price)) for price in known}
        assert set(re.findall(r"\$[0-9,]+\.[0-9]{2}", said.talk)) <= sayable
        if re.search("last message|cannot write", said.talk):
            assert view.turns_left == 1 or view.messages[move.buyer] == 2
        wordings.add(re.sub("[0-9]", "", said.talk))
    assert len(wordings) > 30


def test_it_answers_what_the_buyer_said():
    view = game_after().view(0)
    pleading = view._replace(openings=(Move("offer", price=2500, talk="Please, money is tight."),) * 3)
    plain, answer = (DIALOGUE.demonstrate(Move("offer", 0, 9000), seen) for seen in (view, pleading))
    assert re.search("stretch|money matters", answer) and not re.search("stretch|money matters", plain)
