"""The acceptance run for a GPU, with no download: python -m haggler.scripts.bench.gpu [FOLDER]

It checks that a small random model learns on the card, and that an exported adapter plays what it learned. Then it
times a random model of Qwen3-4B's shape, and sets its peak memory beside --dry-run's. FOLDER gets result.json.
"""

import gc
import json
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import torch
from peft import PeftModel
from torch import Tensor
from transformers import AutoModelForCausalLM
from trl import GRPOConfig

from haggler.agents.local.forward import row_states
from haggler.agents.local.model_files import load_model, save_merged
from haggler.configs.errors import InputError, plain_errors
from haggler.configs.files import load_config
from haggler.scripts.bench import long_games
from haggler.scripts.bench.training import compare
from haggler.scripts.random_model import QWEN3_4B, TINY, save_random_model
from haggler.train import grpo, sft
from haggler.train.checks.memory import GB, peak_memory
from haggler.train.recipe import GrpoRecipe
from haggler.train.run import read_run

LEAST_RISE, LEAST_PLAYED = 0.2, 0.95
SMALL_RUN = {"config": "grpo", "eval_episodes": 0, "warmup_steps": 0, "lora_top_layers": None, "logging_steps": 1}


def learning(folder: Path, steps: int = 30, games: int = 64) -> dict[str, Any]:
    """The mean reward in the first and the last batch of a run that outcomes alone teach."""
    keys = {"max_steps": steps, "learning_rate": 1e-2}
    keys |= {"per_device_train_batch_size": games, "generation_batch_size": games}
    model = save_random_model(folder / "model", TINY)
    run = grpo.train(SMALL_RUN | keys | {"model_name_or_path": model, "output_dir": str(folder / "run")})
    entries = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    first, *_, last = [entry["games/reward"] for entry in entries if "games/reward" in entry]
    return {"first_reward": first, "last_reward": last, "passed": last - first >= LEAST_RISE}


def update_played(folder: Path, width: int = 1024, rows: int = 512, **keys: Any) -> dict[str, Any]:
    """The share of a few steps at `gpu-80gb`'s rate that each way of playing in bfloat16 keeps.

    It is the slope of the change in logits on the true change, which float32 gives.
    """
    recipe, _ = load_config("recipes", "gpu-80gb")
    keys |= {key: recipe[key] for key in ("learning_rate", "lora_r", "lora_alpha")}
    keys |= {"max_steps": 8, "generation_batch_size": 16, "lr_scheduler_type": "constant"}
    # The frozen weights are as large beside LoRA's as those of Qwen3-4B, which are near 0.02.
    shape = {"hidden_size": width, "intermediate_size": width, "initializer_range": 0.02 * (2560 / width) ** 0.5}
    shape |= {"num_attention_heads": width // 64, "num_hidden_layers": 1}  # heads that vLLM has a kernel for
    base = save_random_model(folder / "model", TINY | shape | {"dtype": "bfloat16"})
    run = grpo.train(SMALL_RUN | keys | {"model_name_or_path": base, "output_dir": str(folder / "run")})
    adapter, on_gpu = str(run / "adapter"), torch.cuda.is_available()
    save_merged(adapter, folder / "merged")
    tokens = torch.randint(3, 500, (rows, 16), generator=torch.Generator().manual_seed(0))

    @torch.no_grad()
    def logits(model: Any) -> Tensor:
        model = model.to("cuda" if on_gpu else "cpu").eval()
        head: Tensor = model.get_output_embeddings().weight.float()
        return (row_states(model, tokens).float() @ head.T).cpu()

    def ours(name: str, dtype: torch.dtype = torch.bfloat16) -> Tensor:
        return logits(load_model(name, dtype, on_gpu)[0])

    true, before = ours(adapter, torch.float32) - ours(base, torch.float32), ours(base)
    plain = AutoModelForCausalLM.from_pretrained(base, dtype=torch.bfloat16, use_kernels=False)
    ways = {"hf": ours(adapter), "merged": ours(str(folder / "merged"))}
    ways["plain_peft"] = logits(PeftModel.from_pretrained(plain, adapter, autocast_adapter_dtype=False))
    shares = {way: float(((after - before) * true).sum() / true.square().sum()) for way, after in ways.items()}
    return shares | {"passed": min(shares["hf"], shares["merged"]) >= LEAST_PLAYED}


def speed(folder: Path, model: str, warm_steps: int = 40, flags: Sequence[str] = ()) -> dict[str, Any]:
    """`gpu-24gb` beside a plain TRL loop. Random weights would lose most games at once, so a warm start comes first."""
    common = ["--chat_template_path", "model", "--lora_top_layers", "null"]
    lesson = ["--max_steps", str(warm_steps), "--learning_rate", "3e-4", "--eval_episodes", "0"]
    warm = sft.train(["--model_name_or_path", model, "--output_dir", str(folder / "warm"), *common, *lesson])
    recipe = ["--config", "gpu-24gb", "--min_gpu_memory", "null", "--num_generations", "8", "--max_steps", "8"]
    recipe += ["--model_name_or_path", str(warm / "adapter"), *common, *flags]
    result = compare(recipe) | {"peak_gb": torch.cuda.max_memory_allocated() / GB}
    dry_run = read_run(GrpoRecipe, GRPOConfig, [*recipe, "--dry_run", "--output_dir", str(folder / "dry")])
    return result | {"dry_run_gb": sum(peak_memory(dry_run).values())}


def free_text(_folder: Path, model: str) -> dict[str, Any]:
    torch.cuda.reset_peak_memory_stats()
    return {"summary": long_games.measure(model, 8)}


def accept(out: Path, checks: dict[str, Callable[[Path], dict[str, Any]]]) -> None:
    """Writes the result after each check, so that one that fails or is stopped leaves the others' figures."""
    result: dict[str, Any] = {"format": 1, "gpu": torch.cuda.get_device_name()}
    result["versions"] = {name: version(name) for name in ("torch", "transformers", "trl", "peft")}
    if (out / "tests.xml").exists():  # from make test-gpu
        counts = next(ElementTree.parse(out / "tests.xml").iter("testsuite")).attrib
        result["tests"] = {name: counts[name] for name in ("tests", "failures", "errors", "time", "timestamp")}
    out.mkdir(parents=True, exist_ok=True)
    for name, check in checks.items():
        began = time.monotonic()
        with tempfile.TemporaryDirectory() as folder:
            try:
                result[name] = check(Path(folder))
            except RuntimeError as error:  # as when the card runs out of memory
                result[name] = {"passed": False, "error": str(error)[:1000]}
        result[name]["seconds"] = round(time.monotonic() - began)
        (out / "result.json").write_text(json.dumps(result, indent=1))
        gc.collect()
    print(json.dumps(result, indent=1))
    if failed := [name for name in checks if result[name].get("passed") is False]:
        raise InputError(f"{out / 'result.json'}: failed: {', '.join(failed)}")


if __name__ == "__main__":
    with plain_errors(), tempfile.TemporaryDirectory() as scratch:
        if not torch.cuda.is_available():
            raise InputError("this benchmark needs a GPU, and torch sees none")
        large = save_random_model(Path(scratch), QWEN3_4B, "cuda")
        at_full_size = {"speed": partial(speed, model=large), "long_games": partial(free_text, model=large)}
        results = Path(sys.argv[1] if sys.argv[1:] else "runs/gpu")
        accept(results, {"learning": learning, "update_played": update_played, **at_full_size})
