"""Games of any number of seats, through the auction in examples/."""

import json

import pytest
from games import AUCTION, ROOT, haggler
from hypothesis import given
from hypothesis import strategies as st
from training import logged, train

from haggler import api
from haggler.envs.engine.core import Scenario
from haggler.envs.engine.game import Game
from haggler.rewards.surplus import reward_for
from haggler.train.publish import pack

RULES = api.load_rules(AUCTION)


class OpenAuction(type(RULES)):
    game: str = "open-auction"

    def heard_by(self, seat, move):
        return (2,) if seat == 1 else ()


def game_after(*rounds, values=(9, 6, 4), rules=RULES):
    game = Game(Scenario(rules, 0, tuple({"value": value} for value in values), 0, ("", "half", "half")))
    for bids in rounds:
        for seat, bid in bids.items():
            game.apply(seat, api.Action(str(bid), reply=f"thinking of {bid}"))
    return game


def rewards(game):
    return [reward_for(game.outcome(seat)) for seat in range(3)]


def test_seats_move_at_once_and_a_seats_reward_sums_its_deals():
    assert game_after().to_move() == (0, 1, 2)
    assert game_after({1: 3}).to_move() == (0, 2)
    twice = game_after({0: 4, 1: 3, 2: 2}, {2: 2, 1: 3, 0: 5})
    assert (twice.outcome(0).deals, rewards(twice)) == (2, [(5 + 4) / 18, 0, 0])
    assert rewards(game_after({0: 4, 1: 3, 2: 2}, {0: 1, 1: 3, 2: 2})) == [5 / 18, 3 / 18, 0]


@given(bids=st.tuples(st.integers(0, 3), st.integers(0, 3)), values=st.tuples(st.integers(3, 9), st.integers(3, 9)))
def test_a_view_shows_no_other_seats_facts_and_no_sealed_or_private_move(bids, values):
    others = dict(enumerate(bids, 1))
    game = game_after(others | {0: 4}, others, values=(9, *values))
    assert game.view(0) == game_after({0: 4, 1: 0, 2: 0}).view(0)


def test_a_move_reaches_those_that_hear_it_when_its_round_ends_and_its_reply_never_does():
    rules = OpenAuction()
    assert game_after({1: 3}, rules=rules).view(2).rounds == ()
    game = game_after({0: 4, 1: 3, 2: 2}, rules=rules)
    assert game.view(2).rounds[0].moves[1] == api.Action("3")
    assert list(game.view(0).rounds[0].moves) == [0]
    assert [event.heard_by for event in game.events] == [(), (2,), ()]
    assert rules.dialect_for().observation(game.view(2)) == "east: 3\nSold to north for 4.\nRound 2."


@pytest.mark.parametrize("bid", [7, "seven"])
def test_a_violation_costs_its_maker_and_pays_nobody(bid):
    game = game_after({0: 4, 1: 3, 2: 2}, {0: 4, 1: bid, 2: 2})
    assert (game.ending, rewards(game)) == ("violation", [0, -1, 0])


@given(st.text(max_size=30))
def test_a_reply_is_a_listed_move_or_unreadable(reply):
    move = RULES.dialect_for().read(reply, game_after().view(0))
    assert (move.kind in RULES.moves()) != bool(move.problem)
    assert move.problem or move.kind in reply


def test_a_record_of_format_2_opens_whole():
    path = ROOT / "tests/formats/multiparty-2.jsonl"
    (record,) = api.read_records(path)
    assert json.loads(record.to_json()) == json.loads(path.read_text())
    assert record == api.play("half", market=AUCTION, episodes=1)[0]


def test_it_is_evaluated_resumed_and_reported(tmp_path, page):
    suite = {"rows": [{"axis": "products"}, {"axis": "size", "name": "long", "market": {"lots": 3}}]}
    flags = {"market": AUCTION, "suite": suite, "episodes": 40}
    first = api.evaluate(["half", "random"], tmp_path, **flags)
    whole = (tmp_path / "episodes.jsonl").read_bytes()
    (tmp_path / "episodes.jsonl").write_bytes(whole[: len(whole) // 3])
    assert api.evaluate(["half", "random"], tmp_path, **flags).summary == first.summary
    assert (tmp_path / "episodes.jsonl").read_bytes() == whole
    half = [record for record in first.records() if (record.player, record.market.name) == ("half", "auction")]
    assert first.results[0]["reward"] == pytest.approx(sum(record.reward for record in half) / 40)
    assert list(first.results[0]["by_role"]) == ["north", "east", "west"]
    page.goto((tmp_path / "report.html").as_uri())
    assert not [words for words in ("Held-out table", "long", "Sold to") if words not in page.content()]
    with pytest.raises(api.InputError, match="reads no corpus"):
        api.evaluate("half", tmp_path, market=AUCTION, humans="corpus")


def test_a_person_plays_it():
    result = haggler("play", "--market", AUCTION, "--seed", 1, "--role", "west", typed="two\n2\n2\n")
    assert result.returncode == 0, result.stderr
    assert all(words in result.stdout for words in ("You are west", "expected one move", "Sold to", "The rewards:"))


def test_every_trainer_trains_on_it(tiny_model, tmp_path):
    warm = train("sft", tiny_model, tmp_path / "sft", market=AUCTION, max_steps=12, learning_rate=5e-3)
    assert sum(logged(warm, "loss")[-4:]) < sum(logged(warm, "loss")[:4])
    for trainer in ("grpo", "ppo"):
        run = train(trainer, warm / "adapter", tmp_path / trainer, market=AUCTION, max_steps=2, eval_episodes=4)
        assert logged(run, "eval_efficiency")
    pack(run, "a/b", tmp_path / "out")
    assert "a game of 3 seats" in (tmp_path / "out/README.md").read_text()
    assert api.load_rules(tmp_path / "out/market.yaml") == RULES


def test_games_that_a_counterpart_spoils_are_counted():
    scores = api.scores(api.play("half", market=AUCTION, counterpart=lambda view: api.Action("ten"), episodes=5))
    assert [scores[name].value for name in ("spoiled_rate", "violation_rate", "reward")] == [1, 0, 0]
