"""What holds in every game, whatever its kind."""

import json

import pytest
from games import AUCTION, LAMP, LEASE
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from haggler import api
from haggler.agents.baselines import Probe
from haggler.agents.roster import Roster
from haggler.envs.adapters.seat import BothSeats
from haggler.envs.engine.core import chat_of, dialect_of
from haggler.envs.engine.game import Game
from haggler.envs.engine.records import parse_record
from haggler.envs.engine.turns import Agent, play_out
from haggler.rewards.surplus import reward_for

GAMES = {name: name for name in ("market", "buyer", "buy-sell", "campsite", "supply")}
GAMES |= {name: name for name in ("multi-product", "commitments", "shared-resource")}
GAMES |= {"buyer's seat": {"seat": 2}, "lease": LEASE, "auction": AUCTION}
every_game = pytest.mark.parametrize("market", GAMES.values(), ids=GAMES.keys())


def games_of(market, *seeds):
    rules = api.load_rules(market)
    return rules, [Game(rules.draw_scenario([LAMP], seed)) for seed in seeds]


def script(rules, name):
    name = "candid" if name == "random" and getattr(rules, "seat", 0) else name
    return Roster(rules, [LAMP]).maker(name)().player


def sound_move(view):
    """In any seat of any game."""
    if isinstance(view, api.SellerView):
        return Probe().act([view])[0]
    return view.market.script("reference" if isinstance(view, api.BuyerView) else "random")(view)


def others(rules):
    return Roster(rules, [LAMP]).counterpart()


@every_game
@settings(max_examples=10)
@given(seed=st.integers(0, 10**9))
def test_a_record_reads_back_whole_and_holds_what_rewards_pay_for_the_outcome(market, seed):
    rules, (game,) = games_of(market, seed)
    play_out([game], script(rules, "random"), others(rules))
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
def test_every_seat_has_its_own_record_with_the_views_that_it_played_from(market):
    rules, (game,) = games_of(market, 4)
    seen = {seat: [] for seat in range(len(rules.seats))}
    while not game.ending:
        seat = game.to_move()[0]
        seen[seat].append(view := game.view(seat))
        player = script(rules, rules.sound_script) if seat == game.learner else others(rules)
        game.apply(seat, player.act([view])[0])
    record = game.record("me")
    assert len(rules.hidden(record.scenario)) == len(seen)
    for seat, views in seen.items():
        assert [view for view, _ in record.turns_of(seat)] == views
        theirs = parse_record(record.seen_from(seat).to_json().encode(), "here")
        assert (theirs.seat, theirs.reward) == (seat, record.rewards[seat])
        assert theirs.seen_from(record.seat) == record


@pytest.mark.parametrize("market", ["market", "buyer", {"seat": 1}, "buy-sell", "campsite", "supply", LEASE], ids=str)
def test_what_an_accepted_move_had_at_stake_is_what_the_deal_pays(market):
    rules, games = games_of(market, *range(20))
    play_out(games, script(rules, rules.sound_script), others(rules))
    deals = [game.record() for game in games if game.ending == "deal"]
    assert deals
    for record in deals:
        closer, (other,) = record.events[-1].seat, record.events[-1].heard_by
        taken, offered = (rules.stakes(*record.turns_of(seat)[-1]) for seat in (closer, other))
        assert (taken.accepts, taken.to, taken.surplus) == (True, other, record.outcomes[closer].surplus)
        assert (offered.accepts, offered.to, offered.surplus) == (False, closer, record.outcomes[other].surplus)


@every_game
@pytest.mark.parametrize("dialect", ["compact", "dialogue"])
def test_self_play_pays_each_side_its_own_seats_reward(market, dialect):
    rules = api.load_rules(market).model_copy(update={"dialect": dialect})
    seats = BothSeats(rules, [LAMP], "train", others(rules))
    sides, steps = seats.start([5, 5])
    while not sides[0].game.ending:
        replies = []
        for step in steps:
            view = step.info.get("view")
            replies.append(view and dialect_of(view).write(sound_move(view), view))
        steps = seats.reply(sides, replies)
    records = [step.info["record"] for step in steps]
    assert records[0].seat != records[1].seat and records[0].events == records[1].events
    assert [step.reward for step in steps] == [record.rewards[record.seat] for record in records]
    assert {record.player for record in records} == {"self"} and not any(records[0].violations)


@pytest.mark.parametrize(
    ("reply", "cause"), [("999", "over_budget"), ("accept", "nothing_to_accept"), ("A85", "unreadable")]
)
def test_a_learner_in_a_buyers_seat_pays_for_its_own_violation(reply, cause):
    env = api.make_env({"seat": 2}, catalog=[LAMP])
    env.reset(seed=0)
    _, reward, terminated, _, info = env.step(reply)
    assert (reward, terminated, info["record"].violations) == (-1, True, (None, None, cause, None))
    assert parse_record(info["record"].to_json().encode(), "here") == info["record"]


@pytest.mark.parametrize("market", ["multi-product", "commitments", "shared-resource"])
def test_a_language_that_would_be_ignored_is_refused(market):
    with pytest.raises(api.InputError, match=f"do not translate the prompts of {market}"):
        api.load_rules({"game": market, "language": "hindi"})


@every_game
@pytest.mark.parametrize("damage", [{"seat": 9, "opponents": ["a"]}, {"facts": [{}, {}], "buyers": []}])
def test_a_damaged_record_is_refused_in_a_sentence(market, damage):
    rules, (game,) = games_of(market, 0)
    play_out([game], script(rules, rules.sound_script), others(rules))
    with pytest.raises(api.InputError, match=r"^here: "):
        parse_record(json.dumps(json.loads(game.record().to_json()) | damage).encode(), "here")


def test_a_deal_that_no_offer_led_to_is_a_damaged_record():
    stored = json.loads(api.play("probe", episodes=1)[0].to_json()) | {"ending": "deal", "exchanges": []}
    with pytest.raises(api.InputError, match="a damaged record"):
        parse_record(json.dumps(stored).encode(), "here")


@every_game
def test_a_game_is_the_same_alone_and_in_a_batch(market):
    rules, together = games_of(market, *range(8))
    sides = script(rules, rules.sound_script), others(rules)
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

    play_out(games, FailsInTheFirst(), others(rules))
    void, played = (parse_record(game.record().to_json().encode(), "here") for game in games)
    assert (void.ending, void.reward, void.violated, void.failure) == ("void", None, False, answer or "no_answer")
    assert (played.reward is None, played.failure) == (False, None)


@every_game
def test_only_a_seat_that_is_due_may_move(market):
    rules, (game,) = games_of(market, 0)
    play_out([game], None, others(rules))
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
