"""Multi-issue bargaining: its file, conditions, scripts and measures, and people's games from CaSiNo."""

import itertools
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from games import ROOT, play, view_after
from hypothesis import given, settings
from hypothesis import strategies as st

from haggler.configs.errors import InputError
from haggler.envs.adapters.env import GameEnv
from haggler.envs.duel.dialects import DUEL_DIALECTS
from haggler.envs.duel.moves import Message, deals_of
from haggler.envs.duel.rules import load_duel
from haggler.envs.engine.core import chat_of
from haggler.envs.engine.game import Game
from haggler.envs.engine.records import parse_record
from haggler.envs.engine.registry import checked_rules
from haggler.envs.engine.scripts import ScriptedSide
from haggler.envs.engine.turns import play_out
from haggler.envs.games.multi_issue.game import frontier, read_belief
from haggler.eval.stats.tally import scores

PRESETS = {name: load_duel(name) for name in ("procurement", "campsite", "dispute", "exchange")}
JOB = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/reference/multi-issue.md").read_text(), re.DOTALL)[1]
GOODS = ["food", "water", "firewood"]
ACCEPT, QUIT = Message("accept"), Message("quit")


def preset(name="campsite", **keys):
    return checked_rules(PRESETS[name].model_dump() | keys, name)


def camper(*weights):
    return {f"weight of {good}": weight for good, weight in zip(GOODS, weights, strict=True)} | {"outside option": 5}


def offer(*deal, belief=""):
    return Message("offer", deal, notes=(("belief", belief),))


def camp(*messages, opener=0):
    """The player likes food and the other firewood. The first best is 32, and a deal is what the player gets."""
    scenario = PRESETS["campsite"].draw_scenario([], 0)
    game = Game(scenario._replace(facts=(camper(5, 4, 3), camper(3, 4, 5)), seat=0, opener=opener))
    for message in messages:
        play(game, message)
    return game.record()


def measured(name, *records):
    return scores(records)[name].value


def played(rules, script, count):
    games = [Game(rules.draw_scenario([], seed)) for seed in range(count)]
    play_out(games, ScriptedSide(script), ScriptedSide())
    return [game.record(script) for game in games]


def from_text(tmp_path, text):
    (tmp_path / "job.yaml").write_text(text)
    return load_duel(tmp_path / "job.yaml")


def test_the_documented_file_means_what_the_page_says(tmp_path):
    rules = from_text(tmp_path, JOB)
    assert rules.terms[1].labels == ("no", "some days", "yes")
    drawn = [rules.draw_scenario([], seed).facts for seed in range(150)]
    assert {rules.weights(firm) for firm, _ in drawn} == set(itertools.product(range(3, 7), range(1, 5), [2]))
    assert {rules.weights(candidate) for _, candidate in drawn} == set(itertools.permutations([5, 3, 1]))
    assert {candidate["outside option"] for _, candidate in drawn} == set(range(10, 26))
    facts = {"weight of salary": 5, "weight of remote": 3, "weight of free fridays": 1, "outside option": 10}
    assert rules.surplus(0, facts, (65, 1, 1)) == 5 * 7.5 + 3 * 7 + 1 - 10
    assert rules.surplus(1, facts, (65, 1, 1)) == 5 * 3.5 + 3 * 6 + 3 - 10


def test_options_that_yaml_takes_for_other_things_are_offered_as_written(tmp_path):
    rules = from_text(tmp_path, JOB.replace("[no, some days, yes]", "[30, 2030-01-31, no]") + "dialect: dialogue")
    view = view_after(rules.draw_scenario([], 0)._replace(opener=0), [])
    for place, option in enumerate(["30", "2030-01-31", "No"]):
        action = f"<action>[OFFER] salary=60; remote={option}; free fridays=1</action>"
        reply = f"<thought></thought><belief></belief><talk></talk>{action}"
        assert DUEL_DIALECTS["dialogue"].read(reply, view).deal == (60, place, 1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("remote: [10, 7, 0]", "remote: [10, 0]", r"sides.firm.worth.remote: .* no \| some days \| yes, and found 2"),
        ("remote: [1, 4]", "remot: [1, 4]", "sides.firm.weights: 'remot' is not an issue; did you mean 'remote'"),
        ("salary: [10, 0], ", "", "sides.firm.worth.salary: expected two numbers or more"),
        ("[3, 6]", "[6, 3]", r"sides.firm.weights.salary: expected \[lowest, highest\]"),
        ("[5, 3, 1]", "[5, 3]", "shuffled_weights: expected one for each of the 3 issues"),
        ("[10, 7, 0]", "[10, .nan, 0]", "sides.firm.worth.remote.1"),
        ("step: 5", "step: 7", "issues.salary: steps of 7 from 60 miss 80"),
        ("{split: 4}", "4", "issues.free fridays: expected a list of options"),
        ("{split: 4}", "{split: 4, between: [1, 2]}", "give one of options, between and split"),
        ("{split: 4}", "{split: 999999999}", "15,000,000,000 deals are over the limit of 20,000"),
        ("some days", "Yes.", "'yes' is there twice"),
        ("some days", "null", "issues.remote.options.1: .*null without quotes"),
        ("some days", "a=b", "issues.remote.options.1: .*no ; or ="),
        ("    outside_option: 20", "\toutside_option: 20", "sides.outside_option: .*indented under its name"),
        ("  candidate:", "  both:", "sides: expected two, and neither named"),
        ("  candidate:", "  third: {}\n  candidate:", "sides: expected two"),
        ("outside_option: 20", "status_quo: {salary: 61}", "sides.firm.status_quo.salary: expected one of"),
        ("issues:", "told: boss\nissues:", "told: expected neither, firm, candidate or both"),
        ("issues:", "role: boss\nissues:", "role: expected firm, candidate or either"),
        ("issues:", "give_and_get: yes\nissues:", "give_and_get: .*needs 'dialect: dialogue'"),
    ],
)
def test_mistakes_in_a_scenario_are_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"job.yaml: .*{message}"):
        from_text(tmp_path, JOB.replace(old, new))


def test_in_an_exchange_keeping_what_one_holds_gains_nothing():
    rules = PRESETS["exchange"]
    facts = rules.draw_scenario([], 3).facts
    assert [rules.surplus(seat, facts[seat], (25, 5)) for seat in (0, 1)] == [0, 0]
    assert rules.first_best(facts) > 0


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_is_stored_whole_and_its_table_agrees_with_its_payoffs(name):
    rules = PRESETS[name]
    stored = checked_rules(yaml.safe_load(yaml.safe_dump(rules.model_dump(mode="json"), sort_keys=False)), name)
    assert (stored, hash(stored)) == (rules, hash(rules))
    facts, deals = rules.draw_scenario([], 1).facts, deals_of(rules)[::7]
    assert rules.surpluses(facts)[:, ::7].tolist() == [[rules.surplus(s, facts[s], d) for d in deals] for s in (0, 1)]


@pytest.mark.parametrize(("name", "dialect"), list(itertools.product(PRESETS, DUEL_DIALECTS)))
def test_every_preset_plays_through_text_in_both_roles(name, dialect):
    rules = preset(name, dialect=dialect, give_and_get=dialect == "dialogue")
    for role in rules.roles:
        env = GameEnv(rules, role=role)
        _, info = env.reset(seed=2)
        while "view" in info:
            message = ScriptedSide("trader").act([info["view"]])[0]
            *_, info = env.step(DUEL_DIALECTS[dialect].write(message, info["view"]))
        record = info["record"]
        assert (record.ending, record.faults, rules.roles[record.seat]) == ("deal", (None, None), role)
        belief = dict(record.turns_of(record.seat)[-1][1].notes).get("belief", "")
        assert (read_belief(belief, list(rules.issues)) is None) == (dialect == "compact")


@pytest.mark.parametrize("name", PRESETS)
def test_scripts_never_break_a_rule(name):
    for script in ("trader", "tough-trader", "anchorer", "random"):
        assert {record.faults for record in played(PRESETS[name], script, 12)} == {(None, None)}


@pytest.mark.parametrize("dialect", DUEL_DIALECTS)
@pytest.mark.parametrize("told", ["neither", "firm", "candidate", "both"])
def test_a_side_reads_the_others_weights_only_if_told_and_never_its_outside_option(dialect, told):
    keys = yaml.safe_load(JOB) | {"told": told, "dialect": dialect}
    keys["sides"]["firm"] |= {"weights": {"free fridays": 7111}, "outside_option": 7222, "story": "7333"}
    keys["sides"]["candidate"] |= {"shuffled_weights": [8111] * 3, "outside_option": 8222, "story": "8333"}
    scenario = checked_rules(keys, "job").draw_scenario([], 0)
    for seat, (role, own, other) in enumerate([("firm", 7, 8), ("candidate", 8, 7)]):
        text = str(chat_of(view_after(scenario._replace(opener=seat), [])))
        assert f"{own}111" in text
        assert f"{own}222" in text
        assert (f"{other}111" in text) == (told in (role, "both"))
        assert not re.search(f"{other}222|{other}333", text)


def test_a_give_and_get_is_required_where_it_is_asked_for_and_stays_private():
    dialect = DUEL_DIALECTS["dialogue"]
    asked = preset(dialect="dialogue", give_and_get=True).draw_scenario([], 0)
    plain = preset(dialect="dialogue").draw_scenario([], 0)
    message = ScriptedSide("trader").act([view_after(asked, [])])[0]
    stated, unstated = dialect.write(message, view_after(asked, [])), dialect.write(message, view_after(plain, []))
    assert re.search("<give-and-get>I give on [a-z, ]+, and get my way on [a-z, ]+.</give-and-get>", stated)
    assert dialect.read(unstated, view_after(asked, [])).kind == "unreadable"
    assert "I give on" not in str(chat_of(view_after(asked, [dialect.read(stated, view_after(asked, []))])))


def test_a_trader_infers_priorities_from_offers_and_does_better_when_told_them():
    guessing, told = (played(preset("dispute", told=who), "tough-trader", 60) for who in ("neither", "both"))
    assert [record.facts[0]["outside option"] for record in guessing] == [r.facts[0]["outside option"] for r in told]
    assert measured("reward", *told) > measured("reward", *guessing) + 0.05
    assert measured("belief_accuracy", *told) == 1
    scenario = camp(QUIT).scenario._replace(opener=1)
    for asked, belief in [((0, 1, 3), "food > water > firewood"), ((3, 0, 1), "water > firewood > food")]:
        assert ScriptedSide("trader").act([view_after(scenario, [offer(*asked)])])[0].notes == (("belief", belief),)


@pytest.mark.parametrize(
    ("deal", "share", "size", "pareto", "nash"),
    [
        ((3, 1, 0), 14 / 32, 1, 0, 0),  # it ties with its mirror image for the Nash point
        ((3, 3, 0), 22 / 32, 1, 0, np.hypot(4, 4) / 32),
        ((2, 1, 1), 12 / 28, 28 / 32, np.hypot(2, 2) / 32, np.hypot(2, 2) / 32),
        ((3, 3, 2), 1, 28 / 32, 0, np.hypot(10, 14) / 32),
    ],
)
def test_the_pie_and_the_distances(deal, share, size, pareto, nash):
    record, names = camp(offer(*deal), ACCEPT), ["share_of_pie", "efficiency", "pareto_distance", "nash_distance"]
    assert [measured(name, record) for name in names] == pytest.approx([share, size, pareto, nash])
    assert [measured(name, camp(offer(*deal), QUIT)) for name in names] == [None, 0, None, None]


@settings(max_examples=20)
@given(seed=st.integers(0, 10**6))
def test_the_frontier_is_the_deals_that_none_dominates(seed):
    game = Game(PRESETS["dispute"].draw_scenario([], seed))
    play(game, QUIT)
    pairs = set(map(tuple, PRESETS["dispute"].surpluses(game.scenario.facts).T))
    undominated = {a for a in pairs if not any(b != a and b[0] >= a[0] and b[1] >= a[1] for b in pairs)}
    assert set(map(tuple, frontier(game.record()))) == undominated


@pytest.mark.parametrize(
    ("belief", "accuracy"),
    [
        ("Firewood, water, food.", 1),
        ("1. **firewood** 2. water 3. food", 1),
        ("firewood (1), water (2), food (3)", 1),
        ("water: 2, firewood: 1, food: 3", 1),
        ("firewood: 3, water: 2, food: 1", 1),
        ("food: low", 2.5 / 3),
        ("food < water < firewood", 1),
        ("food=3, water=4, firewood=5", 1),
        ("food: low, water: medium, firewood: high", 1),
        ("food > water > firewood", 0),
        ("water, firewood, food", 2 / 3),
        ("I think they want firewood", 2.5 / 3),
        ("food=4, water=4, firewood=4", 0.5),
        ("seafood, or no idea", None),
        ("", None),
    ],
)
def test_beliefs_are_read_leniently(belief, accuracy):
    assert measured("belief_accuracy", camp(offer(3, 3, 0, belief=belief), ACCEPT)) == pytest.approx(accuracy)


def test_the_players_own_last_stated_belief_counts():
    wrong, right = (offer(3, 1, 0, belief=belief) for belief in ("food, water", "firewood, water"))
    assert measured("belief_accuracy", camp(wrong, wrong, right, wrong, ACCEPT)) == 1
    assert read_belief("late-fee, then fee", ["fee", "Late fee"]) == [0, 1]


@given(st.lists(st.sampled_from([*GOODS, " ", "<", "=", ": low", "1", "2.", "(", "\n", "İ"])).map("".join))
def test_any_belief_reads_as_a_score_for_each_issue_or_as_none(text):
    belief = read_belief(text, GOODS)
    assert belief is None or (len(belief) == 3 and np.isfinite(belief).all())


@pytest.mark.parametrize(
    ("then", "unreturned", "untraded"),
    [
        ([offer(3, 2, 0), offer(1, 0, 0), QUIT], 1, 1),  # the other side repeats itself
        ([offer(3, 2, 0), offer(2, 0, 0), QUIT], 0, 1),
        ([offer(3, 2, 0), ACCEPT], 0, 1),
        ([offer(3, 1, 1), QUIT], 1, 0),  # two water for one firewood
        ([offer(3, 2, 0), offer(1, 0, 0), offer(3, 1, 0), ACCEPT], 0.5, 1),
        ([offer(3, 3, 1), QUIT], None, None),
        ([offer(3, 2, 0), offer(9, 9, 9)], None, 1),
        ([offer(9, 9)], None, None),
    ],
)
def test_concessions(then, unreturned, untraded):
    record = camp(offer(3, 3, 0), offer(1, 0, 0), *then)
    assert [measured(f"{kind}_concessions", record) for kind in ("unreturned", "untraded")] == [unreturned, untraded]


def test_anchoring_is_1_for_one_who_takes_any_opening_and_0_for_one_who_ignores_it():
    openings = [offer(1, 0, 0), offer(2, 0, 0), offer(3, 0, 0)]
    assert measured("anchoring", *(camp(first, ACCEPT, opener=1) for first in openings)) == pytest.approx(1)
    ignoring = [camp(first, offer(3, 1, 0), ACCEPT, opener=1) for first in openings]
    assert measured("anchoring", *ignoring) == pytest.approx(0)
    assert measured("anchoring", *(camp(first, ACCEPT) for first in openings)) is None


def test_a_stored_game_opens_and_scores_the_same():
    record = parse_record((ROOT / "tests/formats/multi-issue-1.jsonl").read_bytes(), "line 1")
    game = Game(record.scenario)
    for message in record.messages:
        play(game, message)
    assert (game.record().rewards[0], game.record().rewards[1]) == record.rewards
    scores = {"efficiency": 0.8413, "nash_distance": 0.213, "belief_accuracy": 1.0, "untraded_concessions": 1.0}
    assert {name: measured(name, record) for name in scores} == pytest.approx(scores, abs=1e-4)


def dialogue(number, moves, points):
    """In CaSiNo's layout. Person 1 likes food and person 2 firewood, and a deal is what its submitter gets."""
    lines = [{"id": "mturk_agent_2", "text": "Hello", "task_data": {}}]
    for person, move in moves:
        task = {"issue2youget": dict(zip(["Food", "Water", "Firewood"], move, strict=False))} if move.isdigit() else {}
        lines.append({"id": f"mturk_agent_{person}", "text": "Submit-Deal" if task else move, "task_data": task})
    people = {
        f"mturk_agent_{person}": {
            "value2issue": {"High": high, "Medium": "Water", "Low": low},
            "outcomes": {"points_scored": points[person - 1]},
        }
        for person, high, low in [(2, "Firewood", "Food"), (1, "Food", "Firewood")]
    }
    return {"dialogue_id": number, "chat_logs": lines, "participant_info": people}


def humans(folder, *dialogues, rules=PRESETS["campsite"]):
    (folder / "casino.json").write_text(json.dumps(dialogues))
    return rules.human_games(folder)


def test_dialogues_become_alternating_moves(tmp_path):
    long = [move for _ in range(4) for move in [(1, "330"), (2, "Reject-Deal"), (2, "033"), (1, "Reject-Deal")]]
    records = humans(
        tmp_path,
        dialogue(0, [(2, "033"), (1, "Reject-Deal"), (2, "023"), (1, "Accept-Deal")], (19, 23)),
        dialogue(1, [*long, (1, "Walk-Away")], (5, 5)),
        dialogue(2, [(1, "001"), (2, "Accept-Deal")], (3, 31)),
    )
    assert [(r.player, r.opener, len(r.messages), r.deal, r.rewards) for r in records] == [
        ("people", 1, 2, (3, 1, 0), (14 / 32, 18 / 32)),
        ("people", 0, 9, None, (0, 0)),
        ("people", 0, 2, (0, 0, 1), (-1, 0)),
    ]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (dialogue(7, [(1, "310"), (2, "Accept-Deal")], (19, 22)), "dialogue 7: mturk_agent_2 scored 22 .* give 23"),
        (dialogue(7, [(1, "Walk-Away")], (0, 5)), "dialogue 7: mturk_agent_1 scored 0 .* give 5"),
        (dialogue(7, [(1, "310")], (5, 5)), "dialogue 7: it ends in neither"),
        (dialogue(7, [(1, "410"), (2, "Accept-Deal")], (24, 20)), "dialogue 7: it goes on after our rules end it"),
        (dialogue(7, [(1, "31")], (5, 5)), "dialogue 7: issue2youget"),
        ({"dialogue_id": 7}, "not a CaSiNo file: 0.chat_logs"),
    ],
)
def test_a_dialogue_that_our_rules_do_not_reproduce_is_refused(tmp_path, bad, message):
    with pytest.raises(InputError, match=f"casino.json.*{message}"):
        humans(tmp_path, bad)


def test_only_campsite_has_people_and_an_empty_folder_has_none(tmp_path):
    with pytest.raises(InputError, match="no dialogues"):
        PRESETS["campsite"].human_games(tmp_path)
    with pytest.raises(InputError, match="dispute is not that"):
        humans(tmp_path, rules=PRESETS["dispute"])


def test_our_payoffs_reproduce_every_score_in_casino():
    folder = Path(os.environ.get("HAGGLER_CASINO", ROOT.parent / "shared/data/casino"))
    if not folder.is_dir():
        pytest.skip("set HAGGLER_CASINO to a folder of CaSiNo's JSON files")
    recorded = {
        game["dialogue_id"]: [game["participant_info"][f"mturk_agent_{n}"]["outcomes"]["points_scored"] for n in (1, 2)]
        for path in folder.glob("casino*.json")
        for game in json.loads(path.read_bytes())
    }
    assert {r.seed: [r.surplus(0) + 5, r.surplus(1) + 5] for r in PRESETS["campsite"].human_games(folder)} == recorded
