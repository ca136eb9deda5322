import pytest
import torch
from games import FEW
from safetensors.torch import load_file
from torch.nn.utils import parameters_to_vector
from trl import GRPOTrainer

from haggler import api
from haggler.configs.errors import InputError
from haggler.train import speaker

KEYS = {"use_cpu": True, "bf16": False, "cpu_threads": 1, "warmup_steps": 0, "logging_steps": 1, "save_steps": 1}
KEYS |= {"warm_start_steps": 2, "max_steps": 3, "per_device_train_batch_size": 8, "num_generations": 4}
KEYS |= {"max_completion_length": 3, "lora_top_layers": 1, "learning_rate": 0.02}


@pytest.fixture
def pays_for_e(monkeypatch):
    """A random model says nothing true, so a stand-in for the judge tells its replies apart."""
    monkeypatch.setattr(speaker, "read", lambda text, cue: text)
    monkeypatch.setattr(speaker, "judge", lambda text, case: "right" if "e" in text else "false")


def weights(folder):
    return {name: tensor.tolist() for name, tensor in load_file(folder / "adapter_model.safetensors").items()}


def test_the_gradient_is_that_of_trls_own_loss(tiny_model, tmp_path, pays_for_e, monkeypatch):
    ours, cosines = speaker.SpeakerTrainer.compute_loss, []

    def compared(trainer, model, inputs, **_):
        learning = [weight for weight in model.parameters() if weight.requires_grad]
        losses = (method(trainer, model, inputs) for method in (ours, GRPOTrainer.compute_loss))
        first, second = (parameters_to_vector(torch.autograd.grad(loss, learning)) for loss in losses)
        cosines.append(torch.cosine_similarity(first, second, 0).item())
        return ours(trainer, model, inputs)

    monkeypatch.setattr(speaker.SpeakerTrainer, "compute_loss", compared)
    more = {"max_steps": 2, "per_device_train_batch_size": 24, "temperature": 0.8}
    speaker.train(KEYS | more | {"model_name_or_path": str(tiny_model), "output_dir": str(tmp_path)})
    assert cosines == pytest.approx([1, 1], abs=1e-4)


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


def test_a_speaker_logs_to_its_own_wandb_run_in_our_project(tiny_model, tmp_path, monkeypatch):
    import wandb

    for name in ("WANDB_PROJECT", "WANDB_RUN_ID"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_DIR", str(tmp_path))
    seen = []
    monkeypatch.setattr(speaker.Progress, "on_log", lambda *_, **__: seen.append(wandb.run))
    keys = {"model_name_or_path": str(tiny_model), "output_dir": str(tmp_path / "run"), "report_to": "wandb"}
    try:
        folder = speaker.train(KEYS | keys | {"max_steps": 1})
    finally:
        wandb.teardown()
    assert (seen[-1].project, seen[-1].id) == ("haggler", (folder / "wandb-id.txt").read_text().strip())
