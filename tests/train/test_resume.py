import os
import shutil
import signal

import pytest
from games import ROOT
from training import finish, flags, launch, logged, train, weights

from haggler.agents.manifest import read_manifest, whole_checkpoints
from haggler.configs.errors import InputError
from haggler.configs.files import read_config
from haggler.train import grpo


@pytest.fixture(scope="module")
def warm_start(tiny_model, tmp_path_factory):
    return train("sft", tiny_model, tmp_path_factory.mktemp("warm"), learning_rate=5e-3) / "adapter"


@pytest.mark.parametrize(
    ("trainer", "warm", "keys"),
    [
        ("sft", False, {"gradient_accumulation_steps": 2}),
        ("grpo", False, {}),
        ("ppo", False, {"num_iterations": 2, "gradient_accumulation_steps": 2}),
        ("grpo", True, {"beta": 0.1, "grade_weight": 5}),
        ("ppo", True, {"beta": 0.1}),
    ],
)
def test_a_resumed_run_equals_an_unbroken_one(tiny_model, warm_start, tmp_path, trainer, warm, keys):
    model = warm_start if warm else tiny_model
    keys |= {"max_steps": 6, "save_steps": 3, "save_total_limit": 9, "learning_rate": 3e-3}
    unbroken = train(trainer, model, tmp_path / "unbroken", **keys)

    # As a kill would leave it: the last checkpoint half written, and the logs running past the one before.
    broken = shutil.copytree(unbroken, tmp_path / "broken", ignore=shutil.ignore_patterns("adapter"))
    first, *later = whole_checkpoints(broken)
    for checkpoint in later:
        (checkpoint / "haggler.json").unlink()
        (checkpoint / "adapter_model.safetensors").write_bytes(b"half")
    assert whole_checkpoints(broken) == [first]
    train(trainer, model, broken, resume_from_checkpoint="true", **keys)
    assert weights(broken) == weights(unbroken)
    assert logged(broken, "grad_norm") == logged(unbroken, "grad_norm")
    assert (broken / "samples.jsonl").read_text() == (unbroken / "samples.jsonl").read_text()


def test_a_run_survives_ctrl_c_and_then_a_kill(tiny_model, tmp_path):
    keys = {"max_steps": 20, "save_steps": 4, "learning_rate": 3e-3}
    words = [*flags("grpo", tiny_model, tmp_path / "run", **keys), "--resume_from_checkpoint"]
    for step, blow in (("step 2/", signal.SIGINT), ("step 10/", signal.SIGKILL)):
        process = launch("grpo", *words, start_new_session=True)
        assert any(step in line for line in process.stdout)
        os.killpg(process.pid, blow)
        status, output = finish(process)
        assert (status != 0, "Traceback" in output, "Saved step" in output) == (True, False, blow == signal.SIGINT), (
            output
        )
    # The run's own settings are enough to go on with.
    grpo.train(["--resume_from_checkpoint", "--output_dir", str(tmp_path / "run")])
    assert weights(tmp_path / "run") == weights(train("grpo", tiny_model, tmp_path / "unbroken", **keys))


def test_a_finished_run_is_never_overwritten(tiny_model, tmp_path):
    before = weights(train("sft", tiny_model, tmp_path, save_steps=2))
    with pytest.raises(InputError, match="already holds a run"):
        train("sft", tiny_model, tmp_path)
    with pytest.raises(InputError, match="has got as far as checkpoint-4"):
        train("sft", tiny_model, tmp_path, resume_from_checkpoint=tmp_path / "checkpoint-2")
    with pytest.raises(InputError, match="trained with market market, not bands"):
        train("sft", tiny_model, tmp_path, resume_from_checkpoint="true", market="bands")
    with pytest.raises(InputError, match="is an adapter, and keeps its 16"):
        train("grpo", tmp_path / "adapter", tmp_path / "next", lora_r=8)
    with pytest.raises(InputError, match="is from a sft run"):
        train("grpo", tiny_model, tmp_path, resume_from_checkpoint="true")
    assert weights(train("sft", tiny_model, tmp_path, resume_from_checkpoint="true")) == before
    assert weights(train("sft", tiny_model, tmp_path, resume_from_checkpoint="true", max_steps=6)) != before


@pytest.mark.parametrize("name", ["optimizer.pt", "adapter_model.safetensors", "trainer_state.json"])
def test_a_checkpoint_with_a_cut_file_is_named(tiny_model, warm_start, tmp_path, name):
    run = shutil.copytree(warm_start.parent, tmp_path / "run")
    file = run / "checkpoint-4" / name
    file.write_bytes(file.read_bytes()[:-40])
    with pytest.raises(InputError, match=f"{name} is damaged; move checkpoint-4 away"):
        train("sft", tiny_model, run, resume_from_checkpoint="true", max_steps=5)


@pytest.mark.parametrize(
    ("release", "flags", "method"),
    [
        ("b40c445", {}, {"grade_weight": 0, "guided": False, "keep_layers": None, "optimizer": None}),
        (
            "ccdbe50",
            {"config": "critic", "critic": "solver"},
            {"grade_weight": 5, "keep_layers": 1, "lora_alpha": 3200, "optimizer": "soap", "reward_weights": [1]},
        ),
    ],
)
def test_a_released_run_resumes_with_its_own_method(tiny_model, tmp_path, monkeypatch, release, flags, method):
    """The config and the manifest are as that release wrote them. The weights are made here, in the same shape."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_model, "tiny")
    stored = ROOT / f"tests/formats/run-{release}"
    run = grpo.train({"config": stored / "config.yaml", "output_dir": "run"})
    shutil.copytree(stored, run / "checkpoint-2", dirs_exist_ok=True)
    before = weights(run)
    grpo.train(
        {"model_name_or_path": "tiny", "output_dir": "run", "max_steps": 4, "resume_from_checkpoint": True} | flags
    )
    assert method.items() <= read_config(run / "checkpoint-4/config.yaml").items()
    assert read_manifest(run / "adapter").stages[-1].steps == 4
    assert weights(run) != before


def test_a_run_cannot_go_on_under_another_split(tiny_model, tmp_path):
    train("sft", tiny_model, tmp_path, max_steps=1)
    with pytest.raises(InputError, match="another split"):
        train("sft", tiny_model, tmp_path, column="split=paper", resume_from_checkpoint="true")
