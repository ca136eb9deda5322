"""Small training runs, in this process or through the real launch command."""

import json
import subprocess
from importlib import import_module

from games import BIN, ROOT
from safetensors.torch import load_file

SMALL = {
    "bf16": False,
    "use_cpu": True,
    "max_steps": 4,
    "eval_episodes": 0,
    "warmup_steps": 0,
    "logging_steps": 1,
    "cpu_threads": 1,
}
BATCHES = {
    "sft": {"per_device_train_batch_size": 4},
    "grpo": {"per_device_train_batch_size": 4, "generation_batch_size": 8, "num_generations": 4},
    "ppo": {"per_device_train_batch_size": 4, "generation_batch_size": 8},
}


def flags(trainer, model, out, **keys):
    # With no recipe named, GRPO would first train a critic.
    keys = SMALL | BATCHES[trainer] | {"config": trainer, "model_name_or_path": model, "output_dir": out} | keys
    return [word for key, value in keys.items() for word in (f"--{key}", str(value))]


def train(trainer, model, out, **keys):
    import_module(f"haggler.train.{trainer}").train(flags(trainer, model, out, **keys))
    return out


def make_trainer(trainer, model, out, **keys):
    from transformers import TrainingArguments
    from trl import GRPOConfig

    from haggler.train.recipe import RECIPES
    from haggler.train.run import read_run

    config = TrainingArguments if trainer == "sft" else GRPOConfig
    run = read_run(RECIPES[trainer], config, flags(trainer, model, out, **keys))
    return import_module(f"haggler.train.{trainer}").make_trainer(run)


def launch(trainer, *words, launcher=("--num_processes", "1"), **options):
    command = [BIN / "accelerate", "launch", *launcher, f"train/{trainer}.py", *map(str, words)]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)


def finish(process):
    try:
        output = process.communicate(timeout=300)[0]
    finally:
        process.terminate()
    return process.returncode, output


def weights(run):
    return {name: tensor.tolist() for name, tensor in load_file(run / "adapter/adapter_model.safetensors").items()}


def logged(run, key):
    return [entry[key] for entry in map(json.loads, (run / "metrics.jsonl").open()) if key in entry]
