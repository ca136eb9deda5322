import json

import pytest
from games import FEW
from safetensors.torch import load_file

from haggler import api
from haggler.configs.errors import InputError
from haggler.train import speaker

KEYS = {"use_cpu": True, "bf16": False, "cpu_threads": 1, "warmup_steps": 0, "logging_steps": 1, "save_steps": 1}
KEYS |= {"warm_start_steps": 2, "max_steps": 3, "per_device_train_batch_size": 8, "num_generations": 4}
KEYS |= {"max_completion_length": 3, "lora_top_layers": 1, "learning_rate": 0.02}


@pytest.fixture
def pays_for_e(monkeypatch):
    """A random model says nothing true, so a stand-in for the judge gives it something that it can learn."""
    monkeypatch.setattr(speaker, "read", lambda text, cue: text)
    monkeypatch.setattr(speaker, "judge", lambda text, case: "right" if "e" in text else "false")


def weights(folder):
    return {name: tensor.tolist() for name, tensor in load_file(folder / "adapter_model.safetensors").items()}


def test_rewards_raise_what_they_pay_for(tiny_model, tmp_path, pays_for_e):
    more = {"max_steps": 16, "per_device_train_batch_size": 32, "save_steps": 100}
    speaker.train(KEYS | more | {"model_name_or_path": str(tiny_model), "output_dir": str(tmp_path)})
    right = [entry["right"] for entry in json.loads((tmp_path / "speaker.json").read_text())["log"] if "right" in entry]
    assert sum(right[-4:]) / 4 > sum(right[:4]) / 4 + 0.15


def test_a_speaker_resumes_to_the_same_weights_and_speaks(tiny_model, tmp_path, pays_for_e, monkeypatch):
    keys = KEYS | {"model_name_or_path": str(tiny_model)}
    whole = speaker.train(keys | {"output_dir": str(tmp_path / "whole")})
    assert weights(whole) != weights(whole / "warm-start")

    def interrupt(self, args, state, control, **_):
        if self.stage == "GRPO" and state.global_step == 2:
            raise KeyboardInterrupt

    cut = {"output_dir": str(tmp_path / "cut")}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(speaker.Progress, "on_log", interrupt)
        speaker.train(keys | cut)
    with pytest.raises(InputError, match="already holds a run"):
        speaker.train(keys | cut)
    with pytest.raises(InputError, match="was trained with seed 0"):
        speaker.train(cut | {"resume_from_checkpoint": True, "seed": 1})
    assert weights(speaker.train(cut | {"resume_from_checkpoint": True})) == weights(whole)

    (record,) = api.play(f"fixed:100+voice:{whole}", catalog=FEW, episodes=1)
    assert "I can sell it for $" in record.moves_of(0)[0].talk


def test_a_key_that_would_do_nothing_is_refused(tmp_path):
    with pytest.raises(InputError, match="unknown key 'beta'"):
        speaker.train({"output_dir": str(tmp_path), "beta": 0.1})
