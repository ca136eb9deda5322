"""Suites, model opponents and imitation of records, outside the market."""

import json

import pytest
from games import AUCTION
from providers import Provider, completion, error
from training import logged, train

from haggler import api
from haggler.eval.dry_run import quote
from haggler.eval.run import plan_evaluation

OFFER = "<thought>Secret.</thought><talk>Fifty.</talk><action>[OFFER] price=50</action>"


def test_a_suite_varies_a_two_sided_game_and_knows_what_training_met(tiny_model, tmp_path):
    run = train("sft", tiny_model, tmp_path / "run", market="buy-sell", counterpart="hardliner", max_steps=1)
    flags = {"market": "buy-sell", "suite": "two-sided", "episodes": 6, "cross_episodes": 1}
    evaluation = api.evaluate([run / "adapter", "linear"], tmp_path / "out", **flags)
    held_out = {r["market"]: r["held_out"] for r in evaluation.results if r["player"] != "linear"}
    assert (held_out["hardliner"], held_out["firm"], held_out["4 messages"]) == (False, True, True)
    rows = {
        name: [r for r in evaluation.records() if (r.player, r.market.name) == ("linear", name)] for name in held_out
    }
    assert {record.opponent for record in rows["firm"]} == {"fixed:60"}
    assert max(len(record.messages) for record in rows["4 messages"]) == 4
    assert len({repr([record.facts for record in row]) for row in rows.values()}) == 1
    assert [cross["market"] for cross in evaluation.summary["cross_play"]] == ["buy-sell", "buy-sell, no talk"]


def test_rows_that_mean_nothing_in_a_game_are_left_out_and_mistakes_are_not():
    plan = plan_evaluation(["linear"], market="campsite", suite="held-out", episodes=1)
    assert [row.market.name for row in plan.all_rows] == ["campsite", "4 turns", "9 turns"]
    assert any("draws nothing from the products: other trades" in note for note in plan.notes)
    with pytest.raises(api.InputError, match="row 1: unknown key 'turnz'"):
        plan_evaluation(["linear"], market="campsite", suite={"rows": [{"axis": "size", "market": {"turnz": 4}}]})


@pytest.mark.parametrize(("market", "player", "reply"), [("buy-sell", "boulware", OFFER), (AUCTION, "half", "1")])
def test_an_api_model_is_the_counterpart_and_is_priced_and_paid_once(tmp_path, market, player, reply):
    with Provider(lambda *_: completion(reply)) as provider:
        flags = {"market": market, "counterpart": f"api:m@{provider.url}", "episodes": 5}
        (estimate,) = quote(plan_evaluation([player], **flags))
        assert estimate.games == 5 and estimate.calls >= 5 and not provider.calls
        records = api.evaluate(player, tmp_path, **flags).records()
        calls = len(provider.calls)
        (tmp_path / "episodes.jsonl").write_text("")
        assert api.evaluate(player, tmp_path, **flags).records() == records
        assert len(provider.calls) == calls >= 5
    assert all(flags["counterpart"] in record.to_json() and reply in repr(record.events) for record in records)
    assert not any("Secret" in repr(view) for record in records for view, _ in record.turns_of(record.seat))


def test_an_opponents_outage_voids_the_game_and_is_counted_as_one(tmp_path):
    with Provider(lambda *_: error(500, "down", retry_after_ms="1")) as provider:
        name = f"api:m@{provider.url}"
        market = {"game": "bilateral", "role": "buyer", "opener": "seller", "counterpart": name}
        with pytest.raises(api.InputError, match="every game is void"):
            api.evaluate("linear", tmp_path, market=market, episodes=1)
    (result,) = json.loads((tmp_path / "summary.json").read_text())["results"]
    assert (result["episodes"], result["void"], result["outages"]) == (0, 1, 1)


def test_a_local_model_is_the_counterpart_in_training_and_evaluation(tiny_model, tmp_path):
    opponent = f"hf:{train('sft', tiny_model, tmp_path / 'old', market='buy-sell', max_steps=1) / 'adapter'}"
    run = train("grpo", tiny_model, tmp_path / "new", market="buy-sell", counterpart=opponent, max_steps=2)
    assert {record.opponent for record in api.read_records(run)} == {opponent}
    assert opponent in (run / "adapter/haggler.json").read_text()
    for record in api.play("linear", market="buy-sell", counterpart=opponent, episodes=4):
        assert all(message.reply for _, message in record.turns_of(1 - record.seat))


@pytest.mark.parametrize(("market", "player"), [("campsite", "boulware"), (AUCTION, "half")])
def test_a_warm_start_imitates_records_but_none_of_an_evaluations_own_draws(tiny_model, tmp_path, market, player):
    def imitate(split, **keys):
        path = tmp_path / f"{split}.jsonl"
        path.write_text("".join(f"{r.to_json()}\n" for r in api.play(player, market=market, split=split, episodes=8)))
        return train("sft", tiny_model, tmp_path / f"{split}-{len(keys)}", teacher=path, **{"market": market} | keys)

    losses = logged(imitate("train", max_steps=12, learning_rate=5e-3), "loss")
    assert sum(losses[-4:]) < sum(losses[:4])
    with pytest.raises(api.InputError, match="8 are on held-out or validation"):
        imitate("held-out")
    evaluation = api.evaluate(player, tmp_path / "other seed", market=market, seed=1, episodes=8)
    with pytest.raises(api.InputError, match="8 are on held-out or validation"):
        train("sft", tiny_model, tmp_path / "leaky", market=market, teacher=evaluation.folder / "episodes.jsonl")
    with pytest.raises(api.InputError, match="and this run plays 'market'"):
        train("sft", tiny_model, tmp_path / "other", teacher=tmp_path / "train.jsonl")
