import gymnasium
import pytest
from games import LAMP, Flaky
from gymnasium.utils.env_checker import check_env

from haggler.agents.solver.grading import SolverGrades
from haggler.envs.adapters.env import GameVectorEnv
from haggler.envs.catalog.products import Product, split_of
from haggler.envs.market.dialects.reworded import DIALECTS

ID = "haggler.envs:haggler/Market-v0"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("market", ["market", "bands", "dialogue"])
def test_gymnasium_accepts_it(market):
    env = gymnasium.make(ID, market=market, catalog=[Product("é", "Théière 急須 🫖", 10000, 4000)])
    check_env(env.unwrapped)
    observation, _ = env.reset(seed=1)
    assert observation in env.observation_space
    assert env.step("सौदा")[1:4] == (-1.0, True, False)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step("quit")


def test_it_plays_training_products_unless_told_otherwise():
    for options, split in (({}, "train"), ({"split": "held-out"}, "held-out")):
        env = gymnasium.make(ID, **options)
        assert {split_of(env.reset(seed=seed)[1]["view"].product.sku) for seed in range(50)} == {split}


def test_the_vector_form_plays_the_same_games_and_finished_ones_idle():
    seeds, script = [5, 9, 5], ["A60", "B70", "C80", "A75", "B65", "C75", "A80"]
    vector = gymnasium.make_vec(ID, num_envs=3, catalog=[LAMP])
    first, _ = vector.reset(seed=seeds)
    steps = [vector.step([move, "A list" if turn == 0 else "quit", move]) for turn, move in enumerate(script)]

    single = gymnasium.make(ID, catalog=[LAMP])
    assert single.reset(seed=5)[0] == first[0]
    for move, (observations, rewards, terminated, _, _) in zip(script, steps, strict=True):
        observation, reward, done, *_ = single.step(move)
        assert (observations[0], rewards[0], terminated[0]) == (observations[2], rewards[2], terminated[2])
        assert (observations[0], rewards[0], terminated[0]) == (observation, reward, done)
        if done:
            break
    assert [step[2][1] for step in steps] == [False] + [True] * 6
    assert [bool(step[4].get("_record", [0, 0])[1]) for step in steps] == [False, True] + [False] * 5
    assert sum(step[1][0] for step in steps) == reward


def test_a_mask_restarts_only_its_games_so_that_gymnasium_counts_each_once():
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(gymnasium.make_vec(ID, num_envs=2, catalog=[LAMP]))
    first, _ = envs.reset(seed=[1, None])
    single = gymnasium.make(ID, catalog=[LAMP])
    assert single.reset(seed=1)[0] == first[0]
    for move in ("A list", "B list", "C list"):
        observations, _, terminated, *_ = envs.step([move, "quit"])
        assert (observations[0], terminated.tolist()) == (single.step(move)[0], [False, True])
        again, info = envs.reset(seed=[9, 1], options={"reset_mask": terminated})
        assert (again, info["_view"].tolist()) == ((observations[0], first[0]), [False, True])
    assert envs.episode_count == 3


def test_other_processes_never_return_garbage():
    with pytest.raises(ValueError, match="shared_memory=False"):
        gymnasium.make_vec(ID, 2, vectorization_mode="async")
    envs = gymnasium.make_vec(ID, 2, vectorization_mode="async", vector_kwargs={"shared_memory": False})
    assert envs.reset(seed=3)[0] == gymnasium.make_vec(ID, 2).reset(seed=3)[0]
    envs.close()


def test_counterparts_answer_in_batches_and_their_failure_is_a_void_truncation():
    buyers = Flaky()
    env = GameVectorEnv(4, catalog=[LAMP], counterpart=buyers)
    env.reset(seed=0)
    _, rewards, terminated, truncated, info = env.step(["A77", "A list", "B list", "quit"])
    assert buyers.batches == [4, 4, 4, 3]
    assert (rewards.tolist(), terminated.tolist()) == ([0, 0, 0, 0], [False, False, False, True])
    assert truncated.tolist() == info["void"].tolist() == [True, False, False, False]
    assert info["record"][0].reward is None


def test_a_failure_at_the_opening_bids_shows_at_the_first_step():
    env = gymnasium.make(ID, counterpart=Flaky(at_opening=True))
    env.reset(seed=0)
    _, reward, terminated, truncated, info = env.step("A85")
    assert (reward, terminated, truncated, info["void"]) == (0, False, True, True)


@pytest.mark.parametrize("market", ["market", "dialogue"])
def test_following_the_graded_advice_is_optimal_and_a_player_reads_the_same_chat(market):
    env = SolverGrades(GameVectorEnv(1, market))
    (observation,), info = env.reset(seed=3)
    dialect, said = DIALECTS[info["view"][0].market.dialect], [info["instructions"][0]]
    while "record" not in info:
        said.append(observation)
        assert [message["content"] for message in dialect.chat(info["view"][0])] == said
        best = info["best_reply"][0]
        if grammar := info["grammar"][0]:
            assert info["regrets"][0][grammar.index(best)] == pytest.approx(0)
            assert info["regrets"][0][grammar.index("A1")] > 1
        said.append(best)
        (observation,), *_, info = env.step([best])
    assert len(said) > 5
    assert sum(info["record"][0].grades.regrets) == 0
