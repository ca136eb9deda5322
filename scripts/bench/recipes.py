"""Five ways to spend the same training time: python -m haggler.scripts.bench.recipes FOLDER

Each run gets one core, with as many side by side as there are cores. Running it again resumes.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from haggler.agents.manifest import read_manifest
from haggler.envs.engine.records import records_of
from haggler.envs.market.record import Episode
from haggler.eval.report.plots import draw_scores, tidy
from haggler.eval.report.tables import differences_table, results_table
from haggler.eval.stats.summary import summarise
from haggler.scripts.commands.terminal import make_console, print_table

MINUTES, GAMES = 8, 300
CRITIC_MINUTES = 1  # of those, for a method that learns one
# With no end in steps and a flat rate, the time limit alone sets the schedule.
TIMED = "--max_steps 2000 --lr_scheduler_type constant_with_warmup --eval_episodes 0 --cpu_threads 1 --seed 0"
BASELINES = ["fixed:100", "best-fixed", "schedule"]
METHODS = {
    "ppo": ("PPO on outcomes", "ppo --config outcomes --per_device_train_batch_size 8"),
    "critic": ("GRPO with a learned critic", "grpo --config critic"),
    "solver": ("GRPO with the solver", "grpo --config critic --critic solver"),
    "outcomes": ("GRPO on outcomes, by state", "grpo --config outcomes"),
    "grpo": ("Plain GRPO, with all layers", "grpo --config grpo"),
}
NAMES = {name: label for name, (label, _) in METHODS.items()}


def haggler(*words: object) -> None:
    command = [sys.executable, "-c", "from haggler.scripts.cli import main; main()", *map(str, words)]
    subprocess.run(command, check=True, env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"})


def train_and_evaluate(folder: Path, name: str) -> None:
    critic = CRITIC_MINUTES * (name == "critic")
    words = [*METHODS[name][1].split(), "--max_minutes", MINUTES - critic]
    if critic:
        words += ["--critic_config", json.dumps({"max_minutes": critic, "informed": 0, "games": 96})]
    haggler("train", *words, *TIMED.split(), "--output_dir", folder / name, "--resume_from_checkpoint")
    haggler("eval", f"hf:{folder / name / 'adapter'}", "--episodes", GAMES, "--out", folder / name / "eval")


def plot(folder: Path, results: list[dict[str, Any]]) -> None:
    figure = Figure(figsize=(11, 3.8), layout="constrained")
    scores, rewards = figure.subplots(1, 2)
    draw_scores(scores, results, highlighted=set(NAMES.values()))
    for name in METHODS:
        logs = [json.loads(line) for line in (folder / name / "metrics.jsonl").read_text().splitlines()]
        points = np.array([(log["minutes"], log["games/reward"]) for log in logs if "games/reward" in log])
        minutes, reward = np.transpose([part.mean(0) for part in np.array_split(points, max(1, len(points) // 2))])
        rewards.plot(minutes + CRITIC_MINUTES * (name == "critic"), reward, marker=".", label=NAMES[name])
    rewards.legend(loc="lower right")
    tidy(rewards, "Minutes on one core", "Reward in its own sampled games")
    figure.savefig(folder / "recipes.png", dpi=110)


def main(folder: Path) -> None:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()) as pool:
        list(pool.map(partial(train_and_evaluate, folder), METHODS))
    haggler("eval", *BASELINES, "--episodes", GAMES, "--out", folder / "baselines/eval")
    summary = summarise(
        replace(episode, player=NAMES.get(name, episode.player))
        for name in [*NAMES, "baselines"]
        for episode in records_of(Episode, folder / name / "eval/episodes.jsonl")
    )
    console = make_console()
    print_table(console, differences_table(summary["differences"]))
    print_table(console, results_table(summary["results"]))
    for name, label in NAMES.items():
        if manifest := read_manifest(folder / name / "adapter"):
            print(label, *(f"{s.trainer}: {s.steps} steps in {s.minutes:.1f} min" for s in manifest.stages), sep="; ")
    plot(folder, summary["results"])


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__))
