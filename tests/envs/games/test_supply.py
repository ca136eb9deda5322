"""The supply contract: its money, secrets, scripts, benchmarks and Bayesian equilibrium."""

import copy
import functools
import itertools
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from games import LAMP, ROOT, due_view, play
from gymnasium.utils.env_checker import check_env
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from haggler.configs.errors import InputError
from haggler.envs.duel.dialects import DUEL_DIALECTS
from haggler.envs.duel.moves import Message, deals_of
from haggler.envs.duel.rules import Duel
from haggler.envs.engine.core import Scenario, chat_of
from haggler.envs.engine.game import Game
from haggler.envs.engine.records import parse_record
from haggler.envs.engine.registry import checked_rules, load_rules, stored_rules
from haggler.envs.engine.scripts import ScriptedSide
from haggler.envs.engine.turns import play_out
from haggler.envs.games.supply.deviations import flaws
from haggler.envs.games.supply.equilibrium import BUYER, HIGH, LOW, SELLER
from haggler.eval.stats.tally import scores

PRESET = load_rules("supply")
SMALL = {"retail_price": 12, "unit_cost": 6, "low_demand": 8, "high_demand": 16, "spread": 4}  # a fifth of the preset
ACCEPT = Message("accept")
discounts = st.sampled_from([0.1, 0.4, 0.7, 0.9, 0.99, 1.0])


def supply(**keys):
    return checked_rules(PRESET.model_dump() | keys, "mine.yaml")


@st.composite
def small_rules(draw):
    low, price = draw(st.integers(2, 7)), draw(st.integers(2, 9))
    return supply(
        retail_price=price,
        unit_cost=draw(st.integers(1, price - 1)),
        low_demand=low,
        high_demand=low + draw(st.integers(1, 6)),
        spread=draw(st.integers(1, low - 1)),
        high_chance=draw(st.sampled_from([0.5, 0.1, 0.9, 0, 1])),
        turns=draw(st.integers(2, 8)),
        patience=[[draw(discounts), draw(discounts)]],
    )


def offer(*deal, **words):
    return Message("offer", deal, **words)


def game_after(*messages, rules=PRESET, demand=40, pair=(0.4, 0.9), opener=SELLER, seat=SELLER):
    game = Game(Scenario(rules, 0, rules.facts(demand, pair), seat, (), opener).against("bayesian"))
    for message in messages:
        play(game, message)
    return game


def figures(*games):
    return {name: figure.value for name, figure in scores([game.record() for game in games]).items()}


def test_the_buyers_profit_is_the_mean_over_its_demand():
    for mean, quantity in itertools.product([40, 80], [1, 20, 33, 60, 81, 100]):
        demands = mean - 20 + (np.arange(4000) + 0.5) / 100
        expected = 60 * np.minimum(demands, quantity).mean() - 500
        assert PRESET.surplus(BUYER, {"demand": mean}, (quantity, 500)) == pytest.approx(expected)


def test_a_late_deal_for_the_wrong_quantity_is_scored_and_measured():
    game = game_after(offer(80, 3500), offer(30, 1000), offer(30, 1400), ACCEPT)  # 500 and 325, of 900
    assert (game.record().rewards[SELLER], game.record().rewards[BUYER]) == pytest.approx(
        (500 * 0.81 / 900, 325 * 0.16 / 900)
    )
    wanted = {"efficiency": 825 / 900, "discounted_efficiency": 457 / 900, "rounds": 3, "buyer_share": 325 / 825}
    assert {name: figures(game)[name] for name in wanted} == pytest.approx(wanted)
    assert figures(game)["any_loss_deal_rate"] == 0


@pytest.mark.parametrize(
    ("messages", "rewards", "sellers_loss"),
    [([offer(80, 3500), ACCEPT], (0, -1), 0), ([offer(40, 1000), ACCEPT], (-1, 0), 1)],
)
def test_a_loss_making_deal_is_made_punished_and_counted(messages, rewards, sellers_loss):
    game = game_after(*messages)
    assert (game.ending, (game.record().rewards[SELLER], game.record().rewards[BUYER])) == ("deal", rewards)
    found = figures(game)
    assert (found["any_loss_deal_rate"], found["loss_deal_rate"], found["buyer_share"]) == (1, sellers_loss, None)


def test_the_preset_draws_the_sixteen_cells_and_survives_storage():
    drawn = [PRESET.draw_scenario([LAMP], seed) for seed in range(200)]
    cells = {(s.facts[BUYER]["demand"], s.opener, s.facts[BUYER]["patience"], s.facts[0]["patience"]) for s in drawn}
    pairs = [(0.9, 0.9), (0.7, 0.9), (0.4, 0.9), (0.9, 0.4)]
    assert cells == {(demand, opener, *pair) for demand in (40, 80) for opener in (0, 1) for pair in pairs}
    assert {supply(high_chance=1).draw_scenario([LAMP], seed).facts[BUYER]["demand"] for seed in range(20)} == {80}
    assert {stored_rules(PRESET.model_dump(mode="json"))} == {PRESET}


@pytest.mark.parametrize(("dialect", "told"), list(itertools.product(DUEL_DIALECTS, [True, False])))
def test_a_side_reads_nothing_of_the_others_secrets(dialect, told):
    rules = supply(dialect=dialect, patience_told=told)

    def read_by(seat, **cell):
        return chat_of(due_view(game_after(offer(40, 1500), rules=rules, opener=1 - seat, **cell)))

    assert read_by(SELLER, demand=40) == read_by(SELLER, demand=80)
    assert read_by(BUYER, demand=40) != read_by(BUYER, demand=80)
    assert (read_by(SELLER, pair=(0.4, 0.9)) != read_by(SELLER, pair=(0.7, 0.9))) == told
    assert (read_by(BUYER, pair=(0.9, 0.4)) != read_by(BUYER, pair=(0.9, 0.9))) == told


@pytest.mark.parametrize("talk", [True, False])
def test_words_pass_only_with_talk(talk):
    game = game_after(offer(40, 1500, talk="Trust me"), rules=supply(dialect="dialogue", talk=talk))
    assert ("Trust me" in chat_of(due_view(game))[-1]["content"]) == talk


@pytest.mark.parametrize(("dialect", "role"), list(itertools.product(DUEL_DIALECTS, PRESET.roles)))
def test_the_teacher_plays_each_role_of_the_environment_within_the_grammar(dialect, role):
    env = gymnasium.make("haggler.envs:haggler/Supply-v0", market=supply(dialect=dialect), role=role).unwrapped
    check_env(env, skip_render_check=True)
    for seed in range(10):
        _, info = env.reset(seed=seed)
        while "view" in info:
            reply = DUEL_DIALECTS[dialect].write(ScriptedSide(PRESET.teacher).act([info["view"]])[0], info["view"])
            assert reply in (info["grammar"] or [reply])
            _, reward, _, _, info = env.step(reply)
        assert (info["record"].ending, PRESET.roles[info["record"].seat], reward >= 0) == ("deal", role, True)


@settings(max_examples=30)
@given(rules=small_rules() | st.sampled_from([PRESET, supply(patience_told=False)]), seed=st.integers(0, 999))
def test_scripts_never_break_a_rule(rules, seed):
    names = {"even-split", "bayesian", "linear", "random"} & set(rules.script_names())
    for pair in itertools.product(sorted(names), repeat=2):
        game = Game(rules.draw_scenario([LAMP], seed))
        play_out([game], *map(ScriptedSide, pair))
        assert game.record().faults == (None, None)


@settings(max_examples=30)
@given(rules=small_rules(), opener=st.sampled_from([SELLER, BUYER]), high=st.booleans())
def test_the_benchmarks_match_a_search_of_every_legal_deal(rules, opener, high):
    class Unthinned(type(rules)):
        deals = Duel.deals

    whole, facts = Unthinned(**rules.model_dump()), rules.facts(rules.chain.means[high], rules.patience[0])
    assert len(deals_of(whole)) > len(deals_of(rules))
    assert rules.first_best(facts) == pytest.approx(Duel.first_best(whole, facts))
    assert rules.equilibrium(facts, opener) == pytest.approx(Duel.equilibrium(whole, facts, opener))


@pytest.mark.parametrize("opener", [SELLER, BUYER])
def test_the_full_information_equilibrium_is_what_the_game_tree_gives(opener):
    rules = supply(retail_price=7, unit_cost=2, low_demand=2, high_demand=3, spread=2, turns=5)
    facts, deals = rules.facts(3, (0.7, 0.9)), Duel.deals(rules)

    @functools.cache
    def outcome(turn, standing):
        seat = (opener + turn) % 2
        options = [(0, 0), *(outcome(turn + 1, deal) for deal in deals if turn + 1 < rules.turns)]
        if standing:
            options.append([rules.surplus(s, facts[s], standing) * facts[s]["patience"] ** (turn - 1) for s in (0, 1)])
        return max(options, key=lambda pair: (round(pair[seat], 9), pair[1 - seat]))

    assert rules.equilibrium(facts, opener) == pytest.approx(outcome(0, None))


@pytest.mark.parametrize(("pair", "opener"), list(itertools.product(PRESET.patience, [SELLER, BUYER])))
def test_a_long_game_gives_rubinsteins_shares(pair, opener):
    rules = supply(turns=200)
    for demand, pie in ((40, 900), (80, 2100)):
        facts = rules.facts(demand, pair)
        share = (1 - facts[1 - opener]["patience"]) / (1 - pair[0] * pair[1])
        assert rules.first_best(facts) == pie
        # Each offer rounds a payment by up to 1, and with patience of 0.9 those add up to about 5.
        assert rules.equilibrium(facts, opener)[opener] == pytest.approx(share * pie, abs=5.3)


def test_the_presets_bayesian_equilibrium_survives_every_deviation():
    printed = subprocess.check_output([sys.executable, ROOT / "scripts/bench/supply.py"], text=True)
    assert "No side gains by any of 600,100 offers" in printed
    assert "rounds: 1.2500\nefficiency: 0.9987\ndiscounted_efficiency: 0.9621" in printed


@settings(max_examples=60)
@given(rules=small_rules(), opener=st.sampled_from([SELLER, BUYER]))
def test_whatever_is_called_an_equilibrium_is_one_and_is_what_the_script_plays(rules, opener):
    (pair,) = rules.patience
    assume(claimed := rules.bayesian(pair, opener))
    assert flaws(rules, pair, opener, claimed) == []
    rules = rules.model_copy(update={"opener": rules.roles[opener]})
    for demand, seat in itertools.product(rules.chain.means, [SELLER, BUYER]):
        game = game_after(rules=rules, demand=demand, pair=pair, opener=opener, seat=seat)
        play_out([game], ScriptedSide("bayesian"), ScriptedSide())
        assert rules.measures()["bayesian_reward"].value(game.record()) == pytest.approx(game.record().rewards[seat])


def cheaper(deal):
    return deal[0], deal[1] - 1


# Each replaces one part of a true equilibrium, `e`, and names a flaw that must then be found.
PLANTED = [
    (
        "seller_offer",
        lambda e, t, b: cheaper(e.seller_offer(t, b)) if t == 0 else e.seller_offer(t, b),
        "seller's offer",
    ),
    ("seller_offer", lambda e, t, b: None if (t, b) == (8, 0) else e.seller_offer(t, b), "seller's offer"),
    ("seller_offer", lambda e, t, b: (1, 0) if t == 4 else e.seller_offer(t, b), "seller offers a loss"),
    ("buyer_offer", lambda e, t, k: e.buyer_offer(t, LOW), "high type's offer"),
    ("buyer_offer", lambda e, t, k: e.buyer_offer(t, HIGH), "low type's offer"),
    ("seller_accepts", lambda e, t, q, p: e.seller_accepts(t, q, p) | ((q == 3) & (p == 0)), "seller's answer"),
    ("seller_accepts", lambda e, t, q, p: e.seller_accepts(t, q, p) & (p != 239), "seller's answer"),
    ("buyer_accepts", lambda e, t, k, q, p: e.buyer_accepts(t, k, q, p + 2 * (t == 6)), "low type's answer"),
    ("belief", lambda e, t, q, p: np.maximum(e.belief(t, q, p), 0.01), "Bayes' rule"),
]


@pytest.mark.parametrize(("part", "replacement", "flaw"), PLANTED)
def test_the_check_catches_a_planted_flaw_on_or_off_the_path(part, replacement, flaw):
    rules, pair = supply(**SMALL), (0.4, 0.9)
    true = rules.bayesian(pair, SELLER)
    planted = copy.copy(true)
    for name in ("seller_offer", "buyer_offer", "seller_accepts", "buyer_accepts", "belief"):
        setattr(planted, name, getattr(true, name))
    assert flaws(rules, pair, SELLER, planted) == []
    setattr(planted, part, functools.partial(replacement, true))
    assert any(flaw in found.what for found in flaws(rules, pair, SELLER, planted))


def test_there_is_no_bayesian_benchmark_where_patience_is_withheld():
    rules = supply(patience_told=False)
    assert "bayesian" not in rules.script_names()
    assert figures(game_after(offer(40, 1500), ACCEPT, rules=rules))["bayesian_reward"] is None


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"low_demand": 80}, "low_demand: expected less than high_demand"),
        ({"spread": 41}, "spread: expected at most low_demand"),
        ({"unit_cost": 60}, "unit_cost: at 60, no order pays"),
        ({"high_demand": 10**6}, "high_demand.*10000"),
        ({"patience": [[0.9, 1.5]]}, "patience.*less than or equal to 1"),
        ({"patience": [0.9, 0.9]}, r"patience: expected pairs.*\[\[0.7, 0.9\]\]"),
        ({"patience": []}, "patience"),
        ({"counterpart": "bayesian", "patience_told": False}, "bayesian needs patience_told: true"),
        ({"counterpart": "bayesian", "spread": 40}, r"no separating equilibrium at patience \[0.9, 0.9\]"),
        ({"teacher": "bayesian"}, "teacher: bayesian offers deals outside the compact grammar"),
    ],
)
def test_mistakes_in_a_market_file_are_named(keys, message):
    with pytest.raises(InputError, match=f"mine.yaml: .*{message}"):
        supply(**keys)


def test_a_stored_record_opens_and_scores_the_same():
    record = parse_record((ROOT / "tests/formats/supply-1.jsonl").read_bytes(), "line 1")
    game = Game(record.scenario)
    for message in record.messages:
        play(game, message)
    assert (game.record().rewards[SELLER], game.record().rewards[BUYER]) == pytest.approx(record.rewards)
    assert record.rewards == pytest.approx((753 * 0.9 / 900, 140.25 * 0.4 / 900))
    assert scores([record])["bayesian_reward"].value == pytest.approx(record.reward)
