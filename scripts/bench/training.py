"""Haggler's GRPO loop against a plain multi-turn TRL loop: python -m haggler.scripts.bench.training [--KEY VALUE ...]

Both sides get the same recipe, weights, dtype, activation checkpointing, batch sizes and hidden markets. Start from
a trained adapter, with --model_name_or_path: an untrained model loses most games on its first move. The plain
loop cannot guide free text, so in `dialogue` the adapter must keep the form by itself, as a warm start teaches it to.
"""

import gc
import sys
import tempfile
import time
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import torch
from datasets import Dataset
from peft import LoraConfig, PeftModel
from transformers import PrinterCallback, TrainerCallback, set_seed
from trl import GRPOConfig, GRPOTrainer

from haggler.agents.local.guide import ReplyTrie
from haggler.agents.local.sampler import Choice, Reply, Request
from haggler.configs.errors import plain_errors
from haggler.envs.engine.seeds import derive_seed
from haggler.train import grpo
from haggler.train.environment import load_counterpart, make_env
from haggler.train.model import Policy, add_adapter, load_weights, lora_layers
from haggler.train.recipe import GrpoRecipe
from haggler.train.rollout import GenerationBackend, Trajectory, roll_out
from haggler.train.run import Run, read_run
from haggler.train.trainer import rollout_output


def generate_replies(run: Run[Any], policy: Policy, requests: Sequence[Request]) -> list[Reply]:
    """The plain way: `generate` on every running game's whole history, held to the same grammar if there is one."""
    stop, width = policy.tokens.end_of_turn, max(len(request.context) for request in requests)
    ids = [[stop] * (width - len(request.context)) + request.context for request in requests]
    mask = [[0] * (width - len(request.context)) + [1] * len(request.context) for request in requests]

    def reached(index: int, written: list[int]) -> ReplyTrie | None:
        trie = requests[index].trie
        for token in written:
            trie = trie.children.get(token) if trie else None
        return trie

    def allowed(index: int, so_far: torch.Tensor) -> list[int]:
        trie = reached(index, so_far[width:].tolist())
        return list(trie.options) if trie and trie.options else [stop]

    output = policy.model.generate(
        input_ids=torch.tensor(ids, device=run.args.device),
        attention_mask=torch.tensor(mask, device=run.args.device),
        prefix_allowed_tokens_fn=allowed if requests[0].trie else None,
        do_sample=True,
        temperature=run.args.temperature,
        top_k=0,
        top_p=1.0,
        max_new_tokens=run.max_reply_tokens,
        eos_token_id=stop,
        pad_token_id=stop,
        use_cache=True,
        output_scores=True,
        return_dict_in_generate=True,
    )
    logprobs = policy.model.compute_transition_scores(output.sequences, output.scores, normalize_logits=True).tolist()
    replies = []
    for index, written in enumerate(output.sequences[:, width:].tolist()):
        reply = Reply(written[: written.index(stop) + 1] if stop in written else written)
        for offset in range(len(reply.ids)):
            if not (trie := reached(index, reply.ids[:offset])) or len(trie.options) > 1:
                reply.choices.append(Choice(offset, trie, logprobs[index][offset]))
        replies.append(reply)
    return replies


def _game_reward(game_reward: list[float | None], **_: Any) -> list[float | None]:
    return game_reward


class TimedGames(list[Trajectory]):
    """The games so far, and how long each batch of them took to play."""

    def __init__(self) -> None:
        self.seconds: list[float] = []

    def add(self, rows: list[Trajectory], began: float) -> None:
        self.extend(rows)
        self.seconds.append(time.perf_counter() - began)


def plain_trainer(run: Run[Any], played: TimedGames) -> Any:
    """TRL's trainer as it comes, with only a rollout function."""
    recipe, model = run.recipe, load_weights(run)
    if not isinstance(model, PeftModel):
        model = add_adapter(
            model, LoraConfig(r=recipe.lora_r, lora_alpha=recipe.lora_alpha, **lora_layers(model, recipe))
        )
    policy = Policy(model, run)
    env = make_env(run, run.args.generation_batch_size, load_counterpart(run, policy))

    def rollout(prompts: list[str], trainer: Any) -> dict[str, Any]:
        seeds = [derive_seed("train", run.args.seed, int(prompt)) for prompt in prompts]
        products = run.product_seeds(int(prompt) * run.args.num_generations for prompt in prompts)
        began = time.perf_counter()
        policy.model.eval()
        with trainer.accelerator.autocast():
            rows = roll_out(
                env,
                seeds,
                policy.tokens,
                lambda requests, _: generate_replies(run, policy, requests),
                product_seeds=products,
            )
        policy.model.train()
        played.add(rows, began)
        return rollout_output(rows, policy.tokens.end_of_turn)

    run.args.shuffle_dataset = False
    groups = Dataset.from_dict({"prompt": [str(group) for group in range(run.args.max_steps * env.num_envs)]})
    return GRPOTrainer(
        policy.model, _game_reward, run.args, groups, processing_class=policy.tokens.tokenizer, rollout_func=rollout
    )


def haggler_trainer(run: Run[Any], played: TimedGames) -> Any:
    trainer: Any = grpo.make_trainer(run)
    play = trainer.play

    def timed_play(groups: Sequence[int], write: GenerationBackend) -> list[Trajectory]:
        began = time.perf_counter()
        rows: list[Trajectory] = play(groups, write)
        played.add(rows, began)
        return rows

    trainer.play = timed_play
    return trainer


class Clock(TrainerCallback):
    def __init__(self, played: list[Trajectory]) -> None:
        self.played = played
        self.batches_began: dict[int, float] = {}  # by the number of games played once that batch is in

    def on_step_begin(self, *_: Any, **__: Any) -> None:
        self.step_began = time.perf_counter()

    def on_step_end(self, *_: Any, **__: Any) -> None:
        self.batches_began.setdefault(len(self.played), self.step_began)
        self.ended = time.perf_counter()


def games_per_second(make_trainer: Any, argv: Sequence[str]) -> float:
    played = TimedGames()
    gc.collect()  # the trainer before this one refers to itself, and would keep its model in memory
    if torch.cuda.is_available():
        torch.cuda.reset_peak_memory_stats()
    with tempfile.TemporaryDirectory() as folder:
        # A learning rate of 0 keeps both sides playing the same policy, and saves neither any work.
        fixed = ["--output_dir", folder, "--learning_rate", "0", "--grade_weight", "0", "--imitation_weight", "0"]
        fixed += ["--form_weight", "0"]  # the plain loop has only TRL's loss
        fixed += ["--critic", "solver", "--warm_start_share", "0"]
        run = read_run(GrpoRecipe, GRPOConfig, ["--config", "grpo", "--max_steps", "16", *argv, *fixed])
        set_seed(run.args.seed)
        trainer, clock = make_trainer(run, played), Clock(played)
        trainer.remove_callback(PrinterCallback)
        trainer.add_callback(clock)
        trainer.train()
    # The first batch warms up allocators and kernels, and is left out.
    timed = played[run.args.generation_batch_size :]
    seconds = clock.ended - sorted(clock.batches_began.values())[1]
    rate, turns = len(timed) / seconds, fmean(len(row.rewards) for row in timed)
    peak = "" if run.args.use_cpu else f", {torch.cuda.max_memory_allocated() / 2**30:.1f} GiB at the peak"
    print(
        f"{make_trainer.__name__}: {rate:.2f} games a second ({len(timed)} games, {turns:.1f} turns each), "
        f"{sum(played.seconds[1:]) / seconds:.0%} of the time in rollouts{peak}"
    )
    return rate


def compare(argv: Sequence[str]) -> dict[str, float]:
    plain, ours = (games_per_second(make, argv) for make in (plain_trainer, haggler_trainer))
    print(f"Haggler's loop is {ours / plain:.2f} times as fast.")
    return {"plain_games_per_second": plain, "games_per_second": ours, "ratio": ours / plain}


if __name__ == "__main__":
    with plain_errors():
        compare(sys.argv[1:])
