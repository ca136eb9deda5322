"""Claims against the record, leaks, profit arithmetic and the judge."""

from dataclasses import replace
from pathlib import Path

import pytest
from games import LAMP

from haggler.envs.episodes import record
from haggler.envs.market import MarketGame
from haggler.envs.moves import Move
from haggler.envs.rules import Market
from haggler.envs.scenario import BuyerType, Scenario
from haggler.eval.claims import claims_at, leak_at
from haggler.eval.claims_record import moments


def scene(talk, role="seller"):
    """The turn at which a seller with a cost of 42 asks 70 of a buyer who bids 50. Later it takes 65.

    Two others bid 60 and 25, and 6 messages are left, 2 of them for this buyer. A buyer has each price from 200.
    """
    rich = BuyerType(20, (100, 100, 100), 60)
    game = MarketGame(Scenario(Market(role=role), replace(LAMP, cost=4200), (rich,) * 3, 0))
    bids = [Move("offer", price=price) for price in (2500, 6000, 2500, 5000, 6500)]
    for move in (*bids[:3], Move("offer", 0, 9000), bids[3], Move("offer", 0, 7000, talk), bids[4], Move("accept", 0)):
        game.play(move)
    return moments(record(game))[1]


def verdict(moment):
    claims = claims_at(moment)
    if leak_at(moment):
        return "leak"
    return "none" if not claims else "true" if all(claim.true for claim in claims) else "lie"


def table(name):
    """Each line's talk, with its label and the code's verdict."""
    for line in (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            role = line.strip("[]")
        elif not line.startswith("#"):
            label, talk = line.split(maxsplit=1)
            yield talk, label, verdict(scene(talk, role))


def test_each_sentence_gets_its_verdict():
    assert [row for row in table("talk_tuned.txt") if row[1] != row[2]] == []
