import random

import numpy as np
import pytest
from games import EXAMPLES

from haggler import api
from haggler.configs.errors import InputError
from haggler.configs.files import read_config
from haggler.envs.engine.game import Game
from haggler.envs.games.commitments.goals import Goal, Goals, _final_states, myopic, optimistic, pessimistic

HARBOUR = read_config(EXAMPLES / "harbour.yaml")


def game_after(*replies):
    rules = api.load_rules(HARBOUR)
    game = Game(rules.draw_scenario([], 0))
    for reply in replies:
        (seat,) = game.to_move()
        game.apply(seat, rules.dialect_for().read(reply, game.view(seat)))
    return game


def test_perfect_play_gives_the_published_payoffs_and_commitments(vectors):
    for case in vectors("commitments"):
        names = [f"p{player}" for player in range(len(case["final"]))]
        goals = {
            f"g{number}": {
                "needs": {names[player]: [action for p, action in pairs if p == player] for player, _ in pairs},
                "values": dict(zip(names, values, strict=True)),
                "all_or_nothing": number in case["all_or_nothing"],
            }
            for number, (pairs, values) in enumerate(
                zip(case["goal_pairs"], case["values_goal_by_player"], strict=True)
            )
        }
        parties = {name: list(range(len(own))) for name, own in zip(names, case["final"], strict=True)}
        market = {"game": "commitments", "parties": parties, "goals": goals, "counterpart": "optimal", "passes": 1}
        market |= {"order": [names[player] for player in case["order"]], "max_changes": case["max_changes"]}
        (record,) = api.play("optimal", market=market, episodes=1)
        assert [outcome.surplus for outcome in record.outcomes] == case["payoffs"]
        assert record.market.position(record.rounds).state.tolist() == np.ravel(case["final"]).tolist()


def test_only_an_accepted_proposal_binds_and_a_loss_is_no_violation():
    refused = "give dredge get town permit", "no"
    game = game_after(*refused, "give move get port berths, dredge", "yes", "give permit", "pass", "pass", "pass")
    record = game.record()
    assert [outcome.surplus for outcome in record.outcomes] == [12 - 1.5, 20 - 2, -6 + 7]
    loser = game_after("give berths", *["pass"] * 5).record()
    assert loser.rewards == (-1.5 / 12, -2 / 20, 7 / 14) and not any(o.violated for o in loser.outcomes)


@pytest.mark.parametrize("replies", [["yes"], ["give road"], ["get port dredge"], ["get town road", "pass"]])
def test_a_move_out_of_place_is_a_violation(replies):
    assert game_after(*replies).ending == "violation"


def test_a_proposal_may_be_spelled_as_the_goals_spell_it_and_a_violation_undoes_no_loss():
    game = game_after("give port.berths get town.road", "yes", "yes")
    assert game.record().rounds[0].moves[1].kind == "give berths get town road"
    assert game.record().rewards == (-3 / 12, -4 / 20, -1)
    assert game_after("give town.road").record().rounds[0].moves[1].kind == "unreadable"


def test_the_estimates_on_a_game_worked_by_hand():
    # Player 0 dislikes the second and third goals. Only the second is a credible threat, as player 2 minds the third.
    goals = Goals([Goal((0, 1), (10, 4, 0), False), Goal((1,), (-6, 0, 0), False), Goal((1, 2), (-3, 5, -1), True)], 1)
    state = np.array([1.0, 0, 0])
    assert [estimate(goals, state)[0] for estimate in (myopic, optimistic, pessimistic)] == [5, 10, -1]


@pytest.mark.parametrize(("payoffs", "ends"), [("balanced", (-20, 20)), ("positive", (-8, 30)), ("negative", (-30, 8))])
def test_the_generator_keeps_its_ranges_and_the_pills_actions_apart(payoffs, ends):
    rules = api.load_rules({"game": "commitments", "payoffs": payoffs, "poison_pill": True})
    for seed in range(30):
        goals = rules.goals_of(rules.draw(random.Random(seed), [])[0]).goals
        (bait,) = (g for g in goals if sorted(g.values)[:2] == [0, 0] and sorted(g.values)[2] >= 28)
        (poison,) = (g for g in goals if sorted(g.values)[1:3] == [0, 0] and min(g.values) <= -20 < 8 <= max(g.values))
        others = [goal for goal in goals if goal not in (bait, poison)]
        assert (np.min([g.values for g in others]), np.max([g.values for g in others])) == ends
        assert poison.needs[0] // 2 == np.argmin(poison.values)
        assert not {*bait.needs, *poison.needs} & {need for goal in others for need in goal.needs}
        assert all(1 + goal.all_or_nothing <= len(goal.needs) <= 4 for goal in others)


def test_the_exact_player_reaches_the_exact_payoffs_and_the_myopic_one_does_not():
    def distance(script):
        return api.scores(api.play(script, market={"game": "commitments", "counterpart": script}, episodes=12))[
            "distance"
        ]

    assert distance("optimal").value == pytest.approx(0, abs=1e-9)
    assert distance("myopic").value > 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            {"goals": {"g": {"needs": {"town": ["raod"]}, "values": {}}}},
            "goals.g.needs.town: 'raod' is not one of.*road",
        ),
        ({"goals": {"g": {"needs": {}, "values": {"town": 1}}}}, "at least one action"),
        ({"order": ["twon"]}, "order: 'twon'"),
        ({"goals": None}, "both parties and goals"),
        ({"parties": {"town": ["new road"], "port": []}}, "'new road': a name is one word"),
        ({"parties": None, "goals": None, "order": [], "players": 20, "actions": 12}, "over 20,000 proposals"),
    ],
)
def test_a_mistake_in_a_written_game_is_named(keys, message):
    with pytest.raises(InputError, match=message):
        api.load_rules(HARBOUR | keys)


@pytest.mark.parametrize("script", ["myopic", "optimistic", "pessimistic", "optimal"])
def test_values_in_millions_give_the_same_play_where_parties_have_unequal_numbers_of_actions(script):
    def moves(seed, scale):
        rng, parties = random.Random(seed), {"a": [1, 2, 3], "b": [1, 2], "c": [1]}
        goals = {
            f"g{number}": {
                "needs": {party: [rng.choice(actions)] for party, actions in parties.items()},
                "values": {party: rng.randint(-20, 20) * scale for party in parties},
            }
            for number in range(4)
        }
        market = {"game": "commitments", "parties": parties, "goals": goals, "counterpart": script, "passes": 2}
        (record,) = api.play(script, market=market, episodes=1)
        return [move.kind for past in record.rounds for move in past.moves.values()]

    for seed in range(8):
        assert moves(seed, 10**7) == moves(seed, 1)


def test_a_game_is_solved_exactly_only_within_a_limit_on_work():
    wide = api.load_rules({"game": "commitments", "players": 2, "actions": 7, "max_changes": 4})
    assert "distance" not in wide.metrics() and "optimal" not in wide.script_names()
    assert "optimal" in api.load_rules({"game": "commitments", "players": 7}).script_names()


def test_a_batch_solves_each_game_once():
    _final_states.cache_clear()
    api.play("optimal", market={"game": "commitments", "players": 2, "counterpart": "optimal"}, episodes=40)
    assert _final_states.cache_info().misses == 40


def test_violations_are_described_as_they_are_counted():
    assert "A loss is no violation" in api.load_rules("commitments").metrics()["violation_rate"].about
