"""What holds in every game, whatever its kind."""

import pytest
from games import AUCTION, LAMP, LEASE
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from haggler import api
from haggler.agents.roster import Roster
from haggler.envs.engine.core import chat_of
from haggler.envs.engine.game import Game
from haggler.envs.engine.records import parse_record
from haggler.envs.engine.turns import Agent, play_out
from haggler.rewards.surplus import reward_for

every_game = pytest.mark.parametrize("market", ["market", "campsite", LEASE, AUCTION], ids=lambda name: name[-8:])


def games_of(market, *seeds):
    rules = api.load_rules(market)
    return rules, [Game(rules.draw_scenario([LAMP], seed)) for seed in seeds]


def script(rules, name):
    return Roster(rules, [LAMP]).maker(name)().player


@every_game
@settings(max_examples=25)
@given(seed=st.integers(0, 10**9))
def test_a_record_reads_back_whole_and_holds_what_rewards_pay_for_the_outcome(market, seed):
    rules, (game,) = games_of(market, seed)
    play_out([game], script(rules, "random"), rules.scripted_counterpart())
    record, seat = game.record("me"), game.scenario.seat
    assert game.to_move() == ()
    assert parse_record(record.to_json().encode(), "here") == record
    assert record.reward == reward_for(game.outcome(seat))
    own = [event.move for event in game.events if event.seat == seat]
    assert [move for _, move in record.turns_of(seat)] == own
    assert game.outcome(seat).messages == len(own)
    surpluses = [game.outcome(other).surplus for other in range(len(rules.seats))]
    assert game.outcome(seat).joint_surplus == pytest.approx(sum(surpluses))
    assert all(event.seat not in event.heard_by for event in game.events)


@every_game
def test_a_game_is_the_same_alone_and_in_a_batch(market):
    rules, together = games_of(market, *range(8))
    sides = script(rules, rules.sound_script), rules.scripted_counterpart()
    play_out(together, *sides)
    for seed, game in enumerate(together):
        _, alone = games_of(market, seed)
        play_out(alone, *sides)
        assert alone[0].record() == game.record()


@every_game
@pytest.mark.parametrize("answer", [api.Failure.OUTAGE, api.Failure.OVERFLOW, api.Failure.TIMEOUT, None])
def test_a_failure_voids_its_own_game_and_is_recorded_by_its_type(market, answer):
    rules, games = games_of(market, 0, 1)
    sound = script(rules, rules.sound_script)

    class FailsInTheFirst(Agent):
        def answer(self, asks):
            return [sound.act([ask.view])[0] if ask.game else answer for ask in asks]

    play_out(games, FailsInTheFirst(), rules.scripted_counterpart())
    void, played = (parse_record(game.record().to_json().encode(), "here") for game in games)
    assert (void.ending, void.reward, void.violated, void.failure) == ("void", None, False, answer or "no_answer")
    assert (played.reward is None, played.failure) == (False, None)


@every_game
def test_only_a_seat_that_is_due_may_move(market):
    rules, (game,) = games_of(market, 0)
    play_out([game], None, rules.scripted_counterpart())
    assert game.to_move() == (game.scenario.seat,)
    with pytest.raises(RuntimeError, match="not to move"):
        game.apply((game.scenario.seat + 1) % len(rules.seats), None)


@every_game
def test_the_environment_keeps_gymnasiums_contract_and_says_what_a_player_would_read(market):
    env = api.make_env(market, catalog=[LAMP])
    check_env(env, skip_render_check=True)
    rules, (observation, info) = env.seat.market, env.reset(seed=3)
    texts, player = [info["instructions"], observation], script(rules, rules.sound_script)
    while view := info.get("view"):
        assert [message["content"] for message in chat_of(view)] == texts
        texts.append(rules.dialect_for().write(player.act([view])[0], view))
        observation, reward, _, _, info = env.step(texts[-1])
        texts.append(observation)
    assert reward == info["record"].reward == reward_for(info["outcome"])
