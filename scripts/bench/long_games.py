"""Time and memory for 2,000-token games in free text, by batch: python -m haggler.scripts.bench.long_games

Random weights write to the cap, and random tokens stand for what the model is told. A GPU gets Qwen3-4B's shape.
"""

import multiprocessing
import random
import resource
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model

from haggler.agents.local.model_files import chat_tokens, load_model
from haggler.agents.local.sampler import Request, Sampler
from haggler.scripts.bench.evaluation import peak_mib
from haggler.scripts.random_model import QWEN3_4B, TINY, save_random_model
from haggler.train.rollout import Trajectory
from haggler.train.scoring import score

SMALL = TINY | {"hidden_size": 256, "intermediate_size": 768, "num_hidden_layers": 4, "initializer_range": 0.02}
INSTRUCTIONS, TURNS, TOLD, WRITTEN = 320, 7, 140, 100  # tokens, but for the turns
GAMES_IN_A_STEP = 4


def long_games(model: Any, tokenizer: Any, count: int) -> list[Trajectory]:
    rng, tokens = random.Random(0), chat_tokens(model, tokenizer)
    tokens.stop_ids = set()
    opening, sampler = rng.choices(range(500), k=INSTRUCTIONS), Sampler(model, tokens, 1.0, WRITTEN)
    rows = [Trajectory(list(opening), INSTRUCTIONS) for _ in range(count)]
    for _ in range(TURNS):
        for row in rows:
            row.ids += rng.choices(range(500), k=TOLD)
        for row, reply in zip(rows, sampler.write([Request(row.ids, None, rng) for row in rows]), strict=True):
            assert reply, "the context is long enough"
            row.add_reply(reply, tokens)
    return rows


def measure(folder: str, count: int) -> str:
    on_gpu = torch.cuda.is_available()
    model, tokenizer = load_model(folder, torch.bfloat16 if on_gpu else torch.float32, on_gpu)
    model = get_peft_model(model.to("cuda" if on_gpu else "cpu"), LoraConfig(target_modules="all-linear"))
    before, began = _peak_mib(), time.perf_counter()
    rows = long_games(model.eval(), tokenizer, count)
    played, memory = time.perf_counter(), _peak_mib() - before
    if on_gpu:
        model.gradient_checkpointing_enable()
    for start in range(0, count, GAMES_IN_A_STEP):
        loss = score(model.train(), rows[start : start + GAMES_IN_A_STEP]).logprobs.mean()
        loss.backward()
        loss.item()  # waits for a GPU
    return (
        f"{count} games, for each: {(played - began) / count:.2f} s and {memory / count:.0f} MiB to play, "
        f"{(time.perf_counter() - played) / count:.2f} s to learn from"
    )


def _peak_mib() -> float:
    if torch.cuda.is_available():
        return torch.cuda.max_memory_allocated() / 2**20
    return peak_mib(resource.getrusage(resource.RUSAGE_SELF))


if __name__ == "__main__":
    # A process for each size, since a peak of memory never falls.
    with (
        tempfile.TemporaryDirectory() as temporary,
        multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool,
    ):
        saved = save_random_model(Path(temporary), QWEN3_4B if torch.cuda.is_available() else SMALL)
        for games in (4, 8, 16, 32):
            print(pool.apply(measure, (saved, games)), flush=True)
