"""A speaker, from rewards for talk: accelerate launch train/speaker.py [--config FILE] [--KEY VALUE ...]

A warm start teaches the form of a reply. GRPO then has the model answer buyers in its own words, several times each,
and favours the replies that rewards/talk.py pays most.
"""

import sys

from haggler.train.config import check_command_line, launch, layered_settings, parse_flags
from haggler.train.recipe import Keys, SpeakerRecipe

if __name__ == "__main__":
    check_command_line(SpeakerRecipe, sys.argv[1:])  # --help and a typo need not wait for the slow imports

import dataclasses
import itertools
import json
import os
import random
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

import torch
from datasets import Dataset
from peft import LoraConfig, PeftModel
from torch import Tensor
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments, set_seed
from trl import GRPOConfig, GRPOTrainer

from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.local.model_files import chat_tokens, check_model, load_model
from haggler.agents.local.sampler import Choice, Reply, Request, Sampler
from haggler.agents.manifest import SPEAKER_MARK
from haggler.configs.errors import InputError
from haggler.configs.files import locate, read_config
from haggler.configs.saving import save_text, sole_use_of
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.talk import chat_for, draw_cases, model_reply
from haggler.rewards.talk import PAY, Case, Verdict, judge, read
from haggler.train.model import add_adapter, lora_layers, optimizer_for
from haggler.train.rollout import Trajectory
from haggler.train.run import CONFIG_NAME, in_wandb, trainer_config, use_cores, write_config
from haggler.train.scoring import score

WARM_START = "warm-start"
GRPO_KEYS = ("num_generations", "max_completion_length", "temperature", "scale_rewards")  # the rest would do nothing
SHARED_KEYS = ("seed", "use_cpu", "bf16", "warmup_steps", "adam_beta1", "adam_beta2", "logging_steps", "save_steps")
os.environ.setdefault("TRL_EXPERIMENTAL_SILENCE", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


class WarmStart(Trainer):
    """Imitation, with the loss on the reply alone. An example is a listing with all that is said about it."""

    def __init__(self, model: Any, tokens: ChatTokens, args: Any, listings: list[list[Case]]) -> None:
        self.tokens, self.listings = tokens, listings
        super().__init__(model, args, lambda numbers: {"number": numbers[0]}, range(len(listings)))

    def compute_loss(self, model: Any, inputs: dict[str, Any], *_: Any, **__: Any) -> Tensor:
        rows = []
        for case in self.listings[inputs["number"]]:
            ids = self.tokens.reply(model_reply(case))
            reply = Reply(ids, [Choice(offset, None) for offset in range(len(ids))])
            rows.append(_row(self.tokens.context(chat_for(case.cue)), reply, self.tokens))
        return -score(model, rows).logprobs.sum() / len(rows)


class SpeakerTrainer(GRPOTrainer):
    """TRL's GRPOTrainer, sampling and scoring in a token tree, so that a listing is read once for all its replies."""

    def __init__(self, model: Any, tokens: ChatTokens, args: Any, cases: list[Case]) -> None:
        self.tokens, self.cases = tokens, cases
        self.rows: dict[tuple[int, ...], Trajectory] = {}  # of this step, by their ids
        numbers = Dataset.from_dict({"prompt": [str(number) for number in range(len(cases))]})
        super().__init__(
            model=model,
            reward_funcs=talk,
            args=args,
            train_dataset=numbers,
            processing_class=tokens.tokenizer,
            rollout_func=lambda prompts, _: self.reply_to([cases[int(number)] for number in prompts]),
        )

    def reply_to(self, cases: Sequence[Case]) -> dict[str, Any]:
        args, tokens = self.args, self.tokens
        rng = random.Random(derive_seed("speaker", args.seed, self.state.global_step))
        contexts = [tokens.context(chat_for(case.cue)) for case in cases]
        sampler = Sampler(self.model, tokens, args.temperature, args.max_completion_length)
        replies = [reply for reply in sampler.write([Request(ids, None, rng) for ids in contexts]) if reply]
        pairs = list(zip(contexts, replies, strict=True))
        self.rows = {(*context, *reply.ids): _row(context, reply, tokens) for context, reply in pairs}
        texts = [tokens.text_of(reply.ids) for reply in replies]
        return {
            "prompt_ids": contexts,
            "completion_ids": [reply.ids for reply in replies],
            "logprobs": None,
            "verdict": [judge(read(text, case.cue), case) for text, case in zip(texts, cases, strict=True)],
        }

    def compute_loss(self, model: Any, inputs: dict[str, Any], *_: Any, **__: Any) -> Tensor:
        """The policy gradient. Each batch serves one step, so TRL's clipped loss would have the same gradient.

        Most replies are alike, or have no advantage, and this scores each of the rest once.
        """
        ids = torch.cat([inputs["prompt_ids"], inputs["completion_ids"]], 1)
        masks = torch.cat([inputs["prompt_mask"], inputs["completion_mask"]], 1).bool()
        weights: dict[tuple[int, ...], float] = defaultdict(float)
        for row, mask, advantage in zip(ids, masks, inputs["advantages"].tolist(), strict=True):
            if abs(advantage) > 1e-6:
                weights[tuple(row[mask].tolist())] += advantage
        rows = [self.rows[key] for key in weights]
        if not rows:
            return score(model, [Trajectory.blank(self.tokens.end_of_turn)]).logprobs.sum() * 0
        logprobs = score(model, rows, self.args.temperature).logprobs
        by_token = [weight for row, weight in zip(rows, weights.values(), strict=True) for _ in row.decisions]
        return -(logprobs * logprobs.new_tensor(by_token)).sum() / len(ids)

    def create_model_card(self, *_: Any, **__: Any) -> None:
        """A speaker is published with its decider, under one card."""


def talk(verdict: list[Verdict], log_metric: Any, **_: Any) -> list[float]:
    """The reward, as TRL asks for it."""
    for name in get_args(Verdict):
        log_metric(name, verdict.count(name) / len(verdict))
    return [PAY[name] for name in verdict]


def _row(context: list[int], reply: Reply, tokens: ChatTokens) -> Trajectory:
    row = Trajectory(list(context), len(context))
    row.add_reply(reply, tokens)
    return row


class Progress(TrainerCallback):
    def __init__(self, stage: str) -> None:
        self.stage = stage

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **_: Any) -> None:
        shown = ("reward", *get_args(Verdict)) if "reward" in logs else ("loss",)
        if figures := ", ".join(f"{key} {logs[key]:.2f}" for key in shown if key in logs):
            print(f"Speaker's {self.stage}, step {state.global_step} of {state.max_steps}: {figures}", flush=True)


def warm_start(recipe: SpeakerRecipe, args: Any) -> WarmStart:
    keys = {key: getattr(args, key) for key in SHARED_KEYS} | {
        "output_dir": str(Path(args.output_dir, WARM_START)),
        "max_steps": recipe.warm_start_steps,
        "learning_rate": recipe.warm_start_learning_rate,
        "per_device_train_batch_size": 1,
        "report_to": "none",
    }
    set_seed(args.seed)
    model, tokens = _load(recipe, recipe.model_name_or_path, args)
    listings = list(itertools.islice(_listings(recipe, WARM_START, args.seed), recipe.warm_start_steps))
    return WarmStart(model, tokens, trainer_config(TrainingArguments, keys), listings)


def grpo(recipe: SpeakerRecipe, args: Any) -> SpeakerTrainer:
    model, tokens = _load(recipe, str(Path(args.output_dir, WARM_START)), args)
    cases = itertools.chain.from_iterable(_listings(recipe, "rewards", args.seed))
    count = args.max_steps * args.generation_batch_size // args.num_generations
    return SpeakerTrainer(model, tokens, args, list(itertools.islice(cases, count)))


def _listings(recipe: SpeakerRecipe, stage: str, seed: int) -> Iterator[list[Case]]:
    for number in itertools.count():
        own_seed = derive_seed(stage, seed, number)
        yield draw_cases("train", own_seed, recipe.questions_per_listing, recipe.remarks_per_listing)


def _load(recipe: SpeakerRecipe, name: str, args: Any) -> tuple[Any, ChatTokens]:
    dtype = torch.bfloat16 if args.bf16 else torch.float32
    model, tokenizer = load_model(name, dtype, not args.use_cpu, trainable=True, revision=recipe.model_revision)
    if not isinstance(model, PeftModel):
        layers = lora_layers(model, recipe)
        model = add_adapter(model, LoraConfig(r=recipe.lora_r, lora_alpha=recipe.lora_alpha, **layers))
    tokenizer.chat_template = locate("templates", "terse").read_text()
    return model, chat_tokens(model, tokenizer)


def _run(trainer: WarmStart | SpeakerTrainer, stage: str, recipe: SpeakerRecipe) -> None:
    """Trains from the last whole checkpoint, if there is one, and saves the adapter. Its mark is written last."""
    args, folder = trainer.args, Path(trainer.args.output_dir)
    args.save_strategy, args.save_total_limit = "steps", 2
    trainer.optimizer_cls_and_kwargs = optimizer_for(recipe, args)
    trainer.remove_callback(PrinterCallback)
    trainer.add_callback(Progress(stage))
    states = sorted(
        folder.glob("checkpoint-*/trainer_state.json"),
        key=lambda state: int(state.parent.name.removeprefix("checkpoint-")),
    )
    with in_wandb(args, bool(states), recipe.model_dump()):
        trainer.train(resume_from_checkpoint=str(states[-1].parent) if states else None)
    trainer.model.save_pretrained(folder)
    trainer.tokens.tokenizer.save_pretrained(folder)
    save_text(folder / SPEAKER_MARK, json.dumps({"format": 1, "log": trainer.state.log_history}, indent=1))
    for checkpoint in folder.glob("checkpoint-*"):
        shutil.rmtree(checkpoint)


def _settings(argv: Keys) -> tuple[SpeakerRecipe, dict[str, Any]]:
    """Haggler's keys and TRL's. A run that resumes has the keys that it began with."""
    known = {field.name for field in dataclasses.fields(TrainingArguments)} | set(GRPO_KEYS)
    theirs = {field.name: field.type for field in dataclasses.fields(GRPOConfig) if field.init and field.name in known}
    recipe, arguments = layered_settings(["speaker"], parse_flags(argv)).split(SpeakerRecipe, theirs)
    folder = Path(arguments["output_dir"])
    if not (folder / CONFIG_NAME).exists():
        return recipe, arguments
    if not recipe.resume_from_checkpoint:
        raise InputError(f"{folder} already holds a run; add --resume_from_checkpoint, or choose another --output_dir")
    stored = read_config(folder / CONFIG_NAME)
    recipe, arguments = layered_settings([stored], parse_flags(argv)).split(SpeakerRecipe, theirs)
    for key, value in (recipe.model_dump() | arguments).items():
        if value != stored.get(key) and key not in ("output_dir", "cpu_threads", "resume_from_checkpoint"):
            raise InputError(f"{folder} was trained with {key} {stored.get(key)}; another run needs its own folder")
    return recipe, arguments | {"output_dir": str(folder)}


def train(argv: Keys) -> Path:
    """Trains to the end, and returns the speaker's folder."""
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise InputError("a speaker trains in one process; launch it with --num_processes 1")
    recipe, arguments = _settings(argv)
    check_model(recipe.model_name_or_path, revision=recipe.model_revision)
    args = trainer_config(GRPOConfig, arguments | {"shuffle_dataset": False})
    folder = Path(args.output_dir)
    use_cores(recipe.cpu_threads)
    with sole_use_of(folder, "training"):
        write_config(folder, recipe.model_dump(exclude={"resume_from_checkpoint"}) | arguments)
        if not (folder / WARM_START / SPEAKER_MARK).exists():
            _run(warm_start(recipe, args), "warm start", recipe)
        if not (folder / SPEAKER_MARK).exists():
            _run(grpo(recipe, args), "GRPO", recipe)
    print(f"It speaks for any player as PLAYER+voice:{folder}", file=sys.stderr)
    return folder


if __name__ == "__main__":
    launch(train, sys.argv[1:])
