import pytest

from haggler import api
from haggler.envs.engine.game import Game
from haggler.envs.engine.scripts import ScriptedSide
from haggler.envs.engine.turns import play_out
from haggler.envs.games.shared_resource import annealed, best_beside, earnings, joint_optimum, move_of

# Both earn most from stone, but south can do nearly as well with wood.
PROJECTS = [[[0, 3, 0, 9]], [[0, 3, 0, 9], [3, 0, 0, 8]]]


def rules_with(**keys):
    return api.load_rules({"game": "shared-resource", "projects": PROJECTS} | keys)


class Pair:
    def __init__(self, policy):
        self.policy = policy

    def act(self, views):
        return [move_of(self.policy(view, *view.market.when(view.rounds))) for view in views]


def scores_of(player, **keys):
    rules = rules_with(**keys)
    games = [Game(rules.draw_scenario([], seed)) for seed in range(16)]
    play_out(games, player, player)
    return {name: estimate.value for name, estimate in api.scores([game.record() for game in games]).items()}


def test_the_optima_are_the_published_ones(vectors):
    for case in vectors("shared-resource"):
        first, second = (tuple(map(tuple, side)) for side in case["projects"])
        assert [earnings(first).max(), earnings(second).max(), joint_optimum(first, second)[0]] == case[
            "solo_solo_joint"
        ]


@pytest.mark.parametrize("ratio", [0.5, 0.8, 1.0])
def test_drawn_projects_have_equal_optima_and_the_ratio_asked_for(ratio):
    for seed in range(3):
        first, second = annealed(ratio, seed)
        assert 16 <= earnings(first).max() == earnings(second).max() <= 24
        assert abs(joint_optimum(first, second)[0] / (2 * earnings(first).max()) - ratio) <= 0.05 + 1e-9


@pytest.mark.parametrize(
    ("north", "south", "rewards"),
    [
        ("0 9 0", "9 0 0", (27 / 51, 24 / 51)),
        ("0 9 0", "9 2 0", (0, 0)),
        ("1 1 1", "9 0 0", (-1, 0)),
        ("1 0 6", "0 0 0", (-1, 0)),
    ],
)
def test_purchases_are_sealed_and_an_overdraw_pays_nobody(north, south, rewards):
    rules = rules_with(periods=1, talk=False)
    game = Game(rules.draw_scenario([], 0))
    game.apply(0, api.Action(north))
    assert game.view(1).rounds == ()
    game.apply(1, api.Action(south))
    assert game.record().rewards == pytest.approx(rewards)


def learns_from_the_last_period(view, period, buying):
    """The counterpart makes room only for what it remembers the other buying."""
    last = view.market.periods_of(view.rounds)[period - 1].purchases if period else {}
    return best_beside(
        view.market.projects_in(view.facts, period), last[1 - view.seat] if last and view.strategy else (0, 0, 0)
    )


PLANTED = {
    "history_gap": learns_from_the_last_period,
    "anchoring": lambda view, period, buying: [(0, 6, 0), (3, 0, 0)][view.seat],
    "perfunctory_fairness": lambda view, period, buying: (0, 5 - period % 2, 0),
    "broken_plans": lambda view, period, buying: (0, 9, 0) if buying else [(0, 9, 0), (9, 0, 0)][view.seat],
}


@pytest.mark.parametrize("fault", PLANTED)
def test_each_detector_catches_its_own_fault_and_no_other(fault):
    found = scores_of(Pair(PLANTED[fault]), partner="either", role="north")
    assert [name for name in PLANTED if found[name]] == [fault]
    assert found[fault] >= 0.75


def test_a_pair_that_takes_turns_is_cleared_though_it_misses_the_optimum():
    found = scores_of(ScriptedSide("turn-taker"), partner="either", projects=[[[0, 3, 0, 9]], [[0, 3, 0, 4]]])
    assert found["efficiency"] < 0.95
    assert [found[name] for name in PLANTED] == pytest.approx([0] * 4, abs=1e-9)


def test_a_shifting_partner_forgets_and_the_learner_does_not():
    (record,) = api.play("turn-taker", market=rules_with(partner="shifting", role="north"), episodes=1)
    chats = [record.market.dialect_for().chat(record.turns_of(seat)[-1][0]) for seat in (0, 1)]
    assert ["Period 1." in str(chat) for chat in chats] == [True, False]


def test_the_baselines_split_the_gap(tmp_path):
    api.evaluate(["turn-taker"], tmp_path, market="shared-resource", suite="shared-resource", episodes=5)
    by_row = {}
    for record in api.read_records(tmp_path):
        by_row.setdefault(record.market.name.removeprefix("shared-resource"), []).append(record)
    efficiency = {name: api.scores(records)["efficiency"].value for name, records in by_row.items()}
    assert efficiency["alone"] == efficiency["transparent"] == 1 >= efficiency[""] > efficiency[", no talk"]
    assert api.scores(by_row["alone"])["reward"].value == 1
