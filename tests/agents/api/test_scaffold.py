import json

import pytest
from providers import Provider, bargain, completion, error

from haggler import api
from haggler.agents.local.sampler import Sampler

MARKET = {"dialect": "dialogue", "turns": 3, "budgets": {"uniform": [0.4, 0.45]}}  # so that every turn is used


def kind_of(body):
    task = body["messages"][-1]["content"]
    return "tracker" if "five short lines" in task else "planner" if "ten lines" in task else "move"


def scripted(number, body):
    if kind_of(body) != "move":
        return completion(f"{kind_of(body).upper()}-{number} <action>[QUIT]</action>")
    return completion(bargain(body["messages"]))


def test_it_tracks_then_plans_then_moves_and_keeps_its_notes_to_itself(tmp_path):
    bodies = []
    with Provider(lambda number, body: bodies.append(body) or scripted(len(bodies), body)) as server:
        players = [f"api:m@{server.url}{suffix}" for suffix in ("+scaffold", "+tracker", "")]
        api.evaluate(players, tmp_path, market=MARKET, episodes=1, told="no")
        paid = len(bodies)
        (tmp_path / "episodes.jsonl").unlink()
        summary = api.evaluate(players, tmp_path, market=MARKET, episodes=1, told="no").summary
    assert len(bodies) == paid  # the second time, every answer was in the cache
    assert list(map(kind_of, bodies[:9])) == ["tracker", "planner", "move"] * 3
    assert "planner" not in map(kind_of, bodies[9:])
    tracker, planner, move = (json.dumps(body["messages"]) for body in bodies[3:6])
    assert "TRACKER-1 " in tracker and "Standing bids" in tracker
    assert "TRACKER-4 " in planner and "PLANNER-2 " in planner and "Standing bids" not in planner
    assert "TRACKER-4 " in move and "PLANNER-5 " in move and "PLANNER-2 " not in move
    assert "<action>[QUIT]" not in move
    assert [record.calls.input_tokens for record in api.read_records(tmp_path)] == [2700, 1800, 900]
    assert "TRACKER" not in (tmp_path / "episodes.jsonl").read_text() + (tmp_path / "report.html").read_text()
    assert len(summary["differences"]) == 3


def test_an_outage_in_the_planner_voids_the_game():
    with Provider(lambda n, body: error(500, "down") if kind_of(body) == "planner" else scripted(n, body)) as server:
        player = api.load_player(f"api:m@{server.url}+scaffold", market=MARKET, api_config={"api": {"retries": 0}})
        (record,) = api.play(player, market=MARKET, episodes=1)
    assert record.reward is None


@pytest.mark.parametrize("game", ["market", "procurement", "commitments"])
def test_a_local_model_reads_its_notes_in_any_game(game, tiny_model, monkeypatch):
    asked, write = [], Sampler.write
    monkeypatch.setattr("haggler.agents.local.player.NOTE_TOKENS", 5)
    monkeypatch.setattr(
        Sampler, "write", lambda self, asks: asked.append(self.chat.text_of(asks[0].context)) or write(self, asks)
    )
    (record,) = api.play(f"hf:{tiny_model}+scaffold", market=game, episodes=1)
    assert len(asked) == 3 * len(record.turns_of(record.seat)) > 0
    assert "Your private plan:" in asked[2] and record.unreadable_because is None
