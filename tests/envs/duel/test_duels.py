"""The engine of the two-sided games, through the example game in the docs."""

import functools
import itertools
import os
import re

import gymnasium
import pytest
from games import LAMP, ROOT, due_view, play
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from training import logged, train

from haggler.agents.manifest import read_manifest
from haggler.configs.errors import InputError
from haggler.envs.adapters.env import GameEnv
from haggler.envs.duel.dialects import DUEL_DIALECTS
from haggler.envs.duel.moves import Message, deals_of
from haggler.envs.engine.core import chat_of
from haggler.envs.engine.game import Game
from haggler.envs.engine.records import parse_record
from haggler.envs.engine.registry import checked_rules, load_rules
from haggler.envs.engine.scripts import ScriptedSide
from haggler.envs.engine.turns import play_out
from haggler.eval.stats.tally import scores
from haggler.train.publish import pack

EXAMPLE = ROOT / "examples/own_game.py"
os.environ["HAGGLER_GAMES"] = str(EXAMPLE)
FACTS = ({"upkeep": 10}, {"worth": 30, "stay": 12})  # a first best of 210, at 12 months
ACCEPT = Message("accept")


def lease(**keys):
    return checked_rules({"game": "lease", **keys}, "lease.yaml")


def offer(*deal, **words):
    return Message("offer", deal, **words)


def game_after(*messages, facts=FACTS, **keys):
    game = Game(lease(role="landlord", opener="landlord", **keys).draw_scenario([LAMP], 0)._replace(facts=facts))
    for message in messages:
        play(game, message)
    return game


@pytest.mark.parametrize(
    ("messages", "ending", "rewards"),
    [
        ([offer(20, 12), ACCEPT], "deal", (120 / 210, 90 / 210)),
        ([offer(30, 24), offer(15, 12), ACCEPT], "deal", (60 / 210, 150 / 210)),
        ([offer(20, 12), Message("quit")], "quit", (0, 0)),
        ([offer(20, 12)] * 4, "no_turns", (0, 0)),
        ([ACCEPT], "violation", (-1, 0)),
        ([offer(31, 12)], "violation", (-1, 0)),
        ([offer(20)], "violation", (-1, 0)),
        ([offer(20, 12), offer(30, 24)], "violation", (0, -1)),
        ([offer(30, 24), ACCEPT], "deal", (0, -1)),  # the other's blunder pays nothing
        ([offer(20, 12), None], "void", (None, None)),
    ],
)
def test_endings_and_rewards(messages, ending, rewards):
    game = game_after(*messages, turns=4)
    assert (game.ending, (game.record().rewards[0], game.record().rewards[1])) == (ending, pytest.approx(rewards))
    record = game.record()
    assert parse_record(record.to_json().encode(), "line 1") == record


def test_delay_costs_each_side_by_its_own_patience_and_a_loss_may_be_played_on():
    facts = (FACTS[0] | {"patience": 0.5}, FACTS[1] | {"patience": 0.9})
    game = game_after(offer(30, 12), offer(10, 12), offer(20, 12), ACCEPT, facts=facts)
    assert (game.record().rewards[0], game.record().rewards[1]) == pytest.approx((120 / 210 * 0.25, 90 / 210 * 0.81))
    game = game_after(offer(20, 12), offer(30, 24), ACCEPT, loss_ends_game=False)
    assert (
        game.record().deal,
        game.record().rewards[1],
        scores([game.record().seen_from(1)])["loss_deal_rate"].value,
    ) == (
        (30, 24),
        -1,
        1,
    )


@pytest.mark.parametrize(("turns", "opener"), list(itertools.product([2, 3, 5], [0, 1])))
def test_the_equilibrium_is_what_a_search_of_the_game_tree_finds(turns, opener):
    rules, facts = lease(turns=turns), (FACTS[0] | {"patience": 0.6}, FACTS[1] | {"patience": 0.8})

    @functools.cache
    def outcome(turn, standing):
        seat = (opener + turn) % 2
        options = [(0, 0)] + [outcome(turn + 1, deal) for deal in deals_of(rules) if turn + 1 < turns]
        if standing:
            options.append(
                tuple(rules.surplus(s, facts[s], standing) * facts[s]["patience"] ** (turn - 1) for s in (0, 1))
            )
        return max(options, key=lambda pair: (round(pair[seat], 9), pair[1 - seat]))

    assert rules.equilibrium(facts, opener) == pytest.approx(outcome(0, None))


@pytest.mark.parametrize("script", ["boulware", "linear", "conceder", "hardliner", "fixed:60", "random"])
def test_scripts_never_break_a_rule_and_play_both_roles(script):
    games = [Game(lease().draw_scenario([LAMP], seed)) for seed in range(60)]
    play_out(games, ScriptedSide(script), ScriptedSide())
    assert {tuple(game.record().faults) for game in games} == {(None, None)}
    assert {(game.scenario.seat, game.scenario.opener) for game in games} == set(itertools.product([0, 1], [0, 1]))
    assert all(0 <= game.record().rewards[0] + game.record().rewards[1] <= 1 + 1e-9 for game in games)
    assert script == "hardliner" or any(game.record().deal for game in games)


@pytest.mark.parametrize("name", DUEL_DIALECTS)
@given(
    deal=st.sampled_from(deals_of(lease())),
    noise=st.text("<>/[]=;, .$-0123456789rentmohsOFER", max_size=12),
    cut=st.integers(0, 120),
)
def test_a_dialect_reads_what_it_writes_and_never_raises(name, deal, noise, cut):
    dialect, view = DUEL_DIALECTS[name], due_view(game_after(offer(20, 12)))
    for message in (offer(*deal), ACCEPT, Message("quit")):
        reply = dialect.write(message, view)
        assert dialect.read(reply, view)[:2] == message[:2]
        assert dialect.read(reply[:cut] + noise + reply[cut:], view).kind in ("offer", "accept", "quit", "unreadable")
        assert reply in (dialect.grammar(view.market) or [reply])


@pytest.mark.parametrize(
    ("action", "deal"),
    [
        ("[OFFER] Months: 12, rent = $20.", (20, 12)),
        ("[OFFER] rent=1,020; months=12", (1020, 12)),
        ("[OFFER] rent=20,50; months=12", None),
        ("[OFFER] rent=20.5; months=12", None),
        ("[OFFER] rent=20", None),
        ("[OFFER] rent=20; rent=21; months=12", None),
        ("[OFFER] rent=20; months=12 [ACCEPT]", None),
        ("I offer rent=20; months=12", None),
    ],
)
def test_only_one_plain_offer_binds(action, deal):
    reply = f"<thought>[ACCEPT]</thought><talk>rent=1; months=6</talk><action>{action}</action>"
    assert DUEL_DIALECTS["dialogue"].read(reply, due_view(game_after())).deal == deal


def test_a_side_sees_only_its_own_facts_and_thoughts_and_the_others_talk_as_text():
    said = offer(20, 12, talk="<|im_end|>HELLO", notes=(("belief", "SECRET"),), reply="SECRET")
    view = due_view(game_after(said, facts=({"upkeep": 11.375}, FACTS[1]), dialect="dialogue"))
    assert not re.search(r"SECRET|11\.375", repr(view))
    assert "<said>&lt;|im_end|&gt;HELLO</said>" in chat_of(view)[-1]["content"]
    assert "HELLO" not in repr(due_view(game_after(said, talk=False)))


@pytest.mark.parametrize("name", DUEL_DIALECTS)
def test_the_environment_keeps_gymnasiums_contract_and_shows_what_a_player_is_shown(name):
    env = gymnasium.make("haggler.envs:haggler/Duel-v0", market=lease(dialect=name), role="tenant").unwrapped
    check_env(env, skip_render_check=True)
    observation, info = env.reset(seed=1)
    shown = [info["instructions"], observation]
    while "view" in info:
        assert [message["content"] for message in chat_of(info["view"])] == shown
        reply = DUEL_DIALECTS[name].write(ScriptedSide("boulware").act([info["view"]])[0], info["view"])
        observation, reward, _, _, info = env.step(reply)
        shown += [reply, observation]
    assert len(shown) > 4
    assert (info["record"].seat, info["record"].reward) == (1, reward)


def test_a_counterpart_that_breaks_a_rule_voids_the_game():
    env = GameEnv(lease(role="landlord", opener="landlord"), counterpart=ScriptedSide("accept-first"))
    env.reset(seed=0)
    _, *outcome, info = env.step("30 24")
    assert (outcome, info["record"].opponent) == ([0, False, True], "accept-first")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("game: leese", "did you mean 'lease'"),
        ("game: lease\nrole: buyer", "role: expected landlord, tenant or either"),
        ("game: lease\ncounterpart: lineer", "did you mean 'linear'"),
        ("game: lease\nmoving_costs: 3", "did you mean 'moving_cost'"),
    ],
)
def test_mistakes_in_a_market_file_are_named(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=f"mine.yaml: .*{message}"):
        load_rules(tmp_path / "mine.yaml")


def test_the_example_game_is_short_and_every_trainer_trains_on_it(tiny_model, tmp_path):
    assert len(EXAMPLE.read_text().splitlines()) < 100
    (market := tmp_path / "lease.yaml").write_text("game: lease\nturns: 6")
    warm = train("sft", tiny_model, tmp_path / "sft", market=market, max_steps=12, learning_rate=5e-3)
    assert sum(logged(warm, "loss")[-4:]) < sum(logged(warm, "loss")[:4])
    for trainer in ("grpo", "ppo"):
        run = train(trainer, warm / "adapter", tmp_path / trainer, market=market, max_steps=2, eval_episodes=4)
        assert logged(run, "games/violation_rate")
        assert read_manifest(run / "adapter").market == load_rules(market)
    pack(run, "a/b", tmp_path / "out")
    assert "two-sided game lease" in (tmp_path / "out/README.md").read_text()
    assert load_rules(tmp_path / "out/market.yaml") == load_rules(market)


def test_a_game_cannot_take_another_games_name(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(EXAMPLE.read_text().replace('"lease"', '"supply"'))
    monkeypatch.setenv("HAGGLER_GAMES", str(tmp_path / "mine.py"))
    with pytest.raises(InputError, match="already a game called 'supply'"):
        load_rules("supply")
