import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from games import AUCTION, LAMP, ROOT, game_after, haggler, offer

from haggler import api
from haggler.agents.qnet.network import DISCOURAGED, NetworkAdvice, ValueNetwork, read_network_manifest
from haggler.configs.errors import InputError
from haggler.envs.adapters.env import GameVectorEnv
from haggler.envs.market.scenario import BuyerType
from haggler.train.critic import training

SMALL = {"buyers": 2, "turns": 4}


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    return api.train("qnet", market=SMALL, output_dir=tmp_path_factory.mktemp("qnet"), max_steps=150, width=32)


def test_it_learns_to_beat_every_fixed_price_and_grades_itself_best(network, tmp_path):
    players = [network.player, "hindsight-fixed"]
    summary = api.evaluate(players, tmp_path, market=SMALL, episodes=60, grader=network.player).summary
    learned, fixed = summary["results"]
    assert learned["graded_share"] > fixed["graded_share"] + 0.1
    assert (learned["violation_rate"], learned["held_out"]) == (0, True)
    own, other = (entry["estimated_regret"] for entry in summary["estimates"])
    assert own == pytest.approx(0, abs=1e-5) and other > 0.02
    page = (tmp_path / "report.html").read_text()
    assert "(not the optimum)" in page and "simulated outcomes" in page


def test_it_plays_without_torch(network):
    code = f"import sys; sys.modules['torch'] = None; from haggler import api; api.play({network.player!r}, episodes=3)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_it_sees_only_what_the_seat_sees(network):
    def values(budget):
        game = game_after(
            offer(0, 9000), draws=(BuyerType(12, (35, 70, 100), 80), BuyerType(budget, (10, 45, 100), 40))
        )
        return ValueNetwork.load(network.folder).reply_values(game.view(game.learner))

    np.testing.assert_array_equal(values(8), values(23))


def test_its_values_are_in_the_order_of_the_grammar(network):
    game = game_after(offer(0, 10000), offer(0, 10000), offer(0, 10000), draws=(BuyerType(18, (60, 85, 100), 80),) * 2)
    view = game.view(game.learner)
    grammar = view.market.dialect_for().grammar(view.market)
    values = dict(zip(grammar, ValueNetwork.load(network.folder).reply_values(view), strict=True))
    assert [values[reply] for reply in ("A list", "B39", "accept B", "quit")] == [-1, -1, -1, 0]
    assert values["B70"] > 0


def test_a_student_is_steered_to_the_prices_that_the_network_plays(network):
    _, info = NetworkAdvice(GameVectorEnv(1, SMALL), ValueNetwork.load(network.folder)).reset(seed=[0])
    regrets = dict(zip(info["grammar"][0], info["regrets"][0], strict=True))
    assert min(regrets.values()) == 0
    assert all(regrets[f"A{percent}"] >= DISCOURAGED for percent in range(100) if percent % 5)


@pytest.mark.parametrize(
    "market",
    ["buy-sell", {"counterpart": "leaver", "budgets": {"uniform": [0.5, 0.9]}}, AUCTION],
    ids=["duel", "leaver", "own"],
)
def test_it_learns_other_games_through_the_engine(market, tmp_path):
    def reward(steps):
        result = api.train("qnet", market=market, output_dir=tmp_path / str(steps), max_steps=steps, games=32, width=16)
        return api.scores(api.play(result.player, market=market, episodes=200))["reward"].value

    assert reward(60) > max(0, reward(1))


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    def run(name, **keys):
        return api.train("qnet", market="varied", output_dir=tmp_path / name, max_steps=6, games=8, width=8, **keys)

    def save_and_stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    save, whole = training.save_network, run("whole")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "SAVE_STEPS", 3)
        patch.setattr(training, "save_network", save_and_stop)
        run("broken")
    assert read_network_manifest(tmp_path / "broken").stage.steps == 3
    with pytest.raises(InputError, match="already holds a run"):
        run("broken")
    with pytest.raises(InputError, match="another market, catalogue, seed or width"):
        run("broken", resume_from_checkpoint=True, seed=1)
    np.testing.assert_equal(weights_of(run("broken", resume_from_checkpoint=True)), weights_of(whole))


def test_a_network_that_cannot_play_is_refused_plainly(network, tmp_path):
    with pytest.raises(InputError, match="no value network here"):
        api.play(f"qnet:{tmp_path}")
    with pytest.raises(InputError, match="'campsite' has others"):
        api.play(network.player, market="campsite")
    copy = shutil.copytree(network.folder, tmp_path / "copy")
    (copy / "qnet.json").write_text(json.dumps(json.loads((copy / "qnet.json").read_text()) | {"width": 8}))
    with pytest.raises(InputError, match="not the weights that its manifest describes"):
        api.play(f"qnet:{copy}", catalog=[LAMP])
    (copy / "qnet.npz").write_bytes((copy / "qnet.npz").read_bytes()[:500])
    with pytest.raises(InputError, match="npz: missing or damaged"):
        api.play(f"qnet:{copy}")


def test_language_model_buyers_cannot_be_simulated(tmp_path):
    result = haggler("train", "qnet", "--market", "worded", "--output_dir", tmp_path)
    assert result.returncode == 2
    assert "cannot be simulated" in result.stderr and "Traceback" not in result.stderr


def weights_of(result):
    return ValueNetwork.load(result.folder).weights


def test_a_network_of_format_1_gives_the_released_moves_and_values():
    """The stored network is four units wide, and took five steps."""
    stored = ROOT / "tests/formats/qnet-1"
    released, records = json.loads((stored / "played.json").read_text()), api.play(f"qnet:{stored}", episodes=4)
    moves = [[[move.kind, move.buyer, move.price] for move, _ in record.exchanges] for record in records]
    values = [ValueNetwork.load(stored).reply_values(view)[::25] for view in records[0].views()]
    assert moves == released["moves"]
    np.testing.assert_allclose(values, released["values"], atol=1e-4)


@pytest.mark.parametrize(("bias", "message"), [(None, "not the weights"), (np.full(32, np.nan), "not numbers")])
def test_weights_that_are_incomplete_or_not_numbers_never_play(network, tmp_path, bias, message):
    copy, weights = shutil.copytree(network.folder, tmp_path / "copy"), weights_of(network) | {"own.bias": bias}
    np.savez(copy / "qnet.npz", **{name: array for name, array in weights.items() if array is not None})
    with pytest.raises(InputError, match=message):
        api.play(f"qnet:{copy}")


def tiny_run(folder, **keys):
    return api.train("qnet", output_dir=folder, games=8, width=8, **keys)


def test_a_run_that_diverges_fails_and_leaves_no_network(tmp_path):
    with pytest.raises(InputError, match="diverged"):
        tiny_run(tmp_path, max_steps=12, learning_rate=1e6)
    assert not (tmp_path / "qnet.npz").exists()


def test_a_finished_network_trains_on_when_given_more_steps(tmp_path, capsys):
    before = weights_of(tiny_run(tmp_path, max_steps=3))
    np.testing.assert_equal(weights_of(tiny_run(tmp_path, max_steps=3, resume_from_checkpoint=True)), before)
    assert "already finished" in capsys.readouterr().err
    after = weights_of(tiny_run(tmp_path, max_steps=6, resume_from_checkpoint=True))
    assert read_network_manifest(tmp_path).stage.steps == 6
    assert not np.array_equal(after["closing"], before["closing"])


def test_a_full_disk_is_reported_as_one(tmp_path):
    (tmp_path / "optimizer.pt").symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space left"):
        tiny_run(tmp_path, max_steps=1)


def test_a_cut_optimizer_file_loses_no_weights(tmp_path, capsys):
    tiny_run(tmp_path, max_steps=3)
    manifest = json.loads((tmp_path / "qnet.json").read_text())
    (tmp_path / "qnet.json").write_text(json.dumps(manifest | {"finished": False}))
    (tmp_path / "optimizer.pt").write_bytes(b"PK\x03\x04")
    tiny_run(tmp_path, max_steps=4, resume_from_checkpoint=True)
    assert "new optimizer" in capsys.readouterr().err
    assert [point["step"] for point in read_network_manifest(tmp_path).stage.curve] == [3, 4]
