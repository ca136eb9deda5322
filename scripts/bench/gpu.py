"""Training speed on a GPU, with no download: python -m haggler.scripts.bench.gpu [--KEY VALUE ...]

The model has Qwen3-4B's shape and random weights. Those would lose most games on the first move, so a short warm
start comes first. Then bench_training compares the two loops, in bfloat16, on the 24 GB recipe.
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from haggler.configs.errors import InputError, plain_errors
from haggler.scripts.bench.training import compare
from haggler.scripts.random_model import QWEN3_4B, save_random_model
from haggler.train import sft


def bench(shape: dict[str, Any], device: str, warm_steps: int, argv: Sequence[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        model, warm = save_random_model(Path(folder, "model"), shape, device), f"{folder}/warm"
        common = ["--bf16", "true", "--chat_template_path", "model", "--lora_top_layers", "null"]
        lesson = ["--max_steps", str(warm_steps), "--learning_rate", "3e-4", "--eval_episodes", "0"]
        sft.train(["--model_name_or_path", model, "--output_dir", warm, *common, *lesson])
        recipe = ["--config", "gpu-24gb", "--min_gpu_memory", "null", "--num_generations", "8"]
        return compare([*recipe, "--model_name_or_path", f"{warm}/adapter", *common, *argv])


if __name__ == "__main__":
    with plain_errors():
        if not torch.cuda.is_available():
            raise InputError("this benchmark needs a GPU, and torch sees none")
        print(torch.cuda.get_device_name())
        bench(QWEN3_4B, "cuda", 60, sys.argv[1:])
