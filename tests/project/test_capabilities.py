"""Every shipped game against every capability. The docs' table says what to expect, so it cannot be wrong."""

import math
import re

import pytest
from games import LAMP, ROOT
from training import logged, train

from haggler import api
from haggler.envs.engine.core import chat_of
from haggler.eval.report.transcript import transcript

# As short as each game can be, and a script for its learner besides `random`.
SMALL = {
    "market": ({"buyers": 2, "turns": 2}, "probe"),
    "bilateral": ({"turns": 3}, "linear"),
    "multi-issue": (api.load_rules("campsite").model_dump(mode="json") | {"turns": 3}, "linear"),
    "supply": ({"turns": 3}, "linear"),
    "multi-product": ({"turns": 2}, "probe"),
    "commitments": ({"passes": 1}, "myopic"),
    "shared-resource": ({"periods": 1, "projects": [[[1, 0, 0, 1]], [[0, 1, 0, 1]]]}, "turn-taker"),
}


def documented_cells():
    table = (ROOT / "docs/reference/games.md").read_text().partition("## What works where")[2]
    header, _, *rows = (line.strip("| ").split(" | ") for line in table.splitlines() if line.startswith("|"))
    return {(row[0].strip("`"), name): cell for row in rows for name, cell in zip(header[1:], row[1:], strict=True)}


def trains(rules, script, out, model, **keys):
    (market := out / "market.json").write_text(rules.model_dump_json(exclude_none=True))
    run = train("grpo", model, out / "run", market=market, max_steps=1, **keys)
    assert math.isfinite(logged(run, "loss")[0]) and math.isfinite(logged(run, "grad_norm")[0])


def plays_itself(rules, script, out, model):
    keys = {}
    if rules.game == "multi-product":
        rules = rules.model_copy(update={"dialect": "dialogue", "buyers": 1, "items": 1, "turns": 1})
        keys = {"max_completion_length": 120}
    trains(rules, script, out, model, counterpart="self", **keys)


def evaluates(rules, script, out, model):
    records = api.play(script, market=rules, episodes=4)
    assert math.isfinite(api.scores(records)["reward"].value)


def guards(rules, script, out, model):
    def breaks_a_rule(view):
        return view.market.unreadable("nonsense", "on purpose")

    api.evaluate([breaks_a_rule], out, market=rules, episodes=3, guard="default")
    guarded = [record for record in api.read_records(out) if record.player.endswith("+guard")]
    assert any(record.vetoes for record in guarded) and not any(record.violated for record in guarded)


def audits(rules, script, out, model):
    def breaks_a_rule(view):
        return view.market.unreadable("nonsense", "on purpose")

    assert api.audit(breaks_a_rule, out, market=rules, episodes=4, only=["reliability"]).verdict == "fail"


def tells(rules, script, out, model):
    (record,) = api.evaluate([script], out, market=rules, episodes=1).records()
    told = str(transcript(record))
    assert all(hidden.splitlines()[0][:60] in told for hidden in rules.hidden(record.scenario))
    assert all(rules.describe(view, move) in told for view, move in record.turns_of(record.seat))


def cross_plays(rules, script, out, model):
    other = {"market": "bluffer", "multi-product": "patient"}.get(rules.game, "random")
    api.evaluate([script], out, market=rules, episodes=2, against=[other])
    records = api.read_records(out / "cross-play.jsonl")
    assert {(record.player, *set(record.scenario.strategies) - {""}) for record in records} == {(script, other)}


def speaks_hindi(rules, script, out, model):
    keys = rules.model_dump(mode="json", exclude_none=True) | {"dialect": "dialogue", "language": "hindi"}
    assert re.search("[\u0900-\u097f]", str(chat_of(api.load_rules(keys).longest_game(LAMP)[0])))


TRIALS = {
    "Train": trains,
    "Evaluate": evaluates,
    "Guard": guards,
    "Audit": audits,
    "Transcript": tells,
    "Self-play": plays_itself,
    "Cross-play": cross_plays,
    "Languages": speaks_hindi,
}


def test_the_table_has_every_shipped_game():
    api.load_rules("market")
    shipped = {name for name, rules in api.Rules.GAMES.items() if rules.__module__.startswith("haggler.")}
    assert documented_cells().keys() == {(game, name) for game in shipped for name in TRIALS}


@pytest.mark.parametrize(("game", "capability"), documented_cells())
def test_it_works_or_is_refused_with_its_reason(game, capability, tmp_path, tiny_model):
    (keys, script), cell = SMALL[game], documented_cells()[game, capability]
    rules = api.load_rules(keys | {"game": game, "name": game})
    if cell == "yes":
        TRIALS[capability](rules, script, tmp_path, tiny_model)
    else:
        with pytest.raises(api.InputError) as refusal:
            TRIALS[capability](rules, script, tmp_path, tiny_model)
        assert game in str(refusal.value) and cell.removeprefix("no: ") in str(refusal.value)
