"""Checks that take seconds, for faults that would otherwise show only after a large model had loaded."""

import os
import sys
from collections.abc import Sequence
from importlib import metadata
from importlib.util import find_spec
from typing import Any, NamedTuple

import torch
from packaging.requirements import Requirement

from haggler.agents.advice import graded_replies
from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.roster import Roster, require_vllm
from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Rules, chat_of
from haggler.envs.engine.mix import Mix
from haggler.envs.engine.tagged import TaggedDialect
from haggler.envs.market.rules import Market
from haggler.eval.lineup import check_seller
from haggler.train.recipe import GrpoRecipe, Recipe

STACK = ("haggler", "torch", "transformers", "trl", "peft", "accelerate", "datasets")
EXTRAS = {"haggler": ("train", "vllm"), "trl": ("peft", "vllm")}


def check_machine(recipe: Recipe, arguments: dict[str, Any]) -> None:
    """Names every fault at once."""
    uses_vllm = bool(arguments.get("use_vllm"))
    faults = [
        *_gpu_faults(recipe, arguments),
        *version_clashes([*STACK, *(["vllm"] if uses_vllm else [])]),
        *_sharding_faults(recipe),
    ]
    if recipe.load_in_4bit and not find_spec("bitsandbytes"):
        faults.append('load_in_4bit needs bitsandbytes: pip install ".[qlora]"')
    try:
        if uses_vllm:
            require_vllm("use_vllm")
    except InputError as missing:
        faults.append(f"{missing}, or set --use_vllm false")
    if faults:
        raise InputError("\n  ".join(["this machine cannot run the recipe:", *faults]))


def version_clashes(packages: Sequence[str]) -> list[str]:
    """What these packages require of each other and do not get. pip warns of a clash, but installs it all the same."""
    installed = {
        found.name.lower(): found for name in packages for found in list(metadata.distributions(name=name))[:1]
    }
    clashes = []
    for name, package in installed.items():
        for needs in map(Requirement, package.requires or ()):
            other = installed.get(needs.name.lower())
            extras = ("", *EXTRAS.get(name, ()))
            applies = not needs.marker or any(needs.marker.evaluate({"extra": extra}) for extra in extras)
            if other and applies and not needs.specifier.contains(other.version, prereleases=True):
                clashes.append(f"{name} {package.version} needs {needs.name}{needs.specifier}, not {other.version}")
    return list(dict.fromkeys(clashes))


def _gpu_faults(recipe: Recipe, arguments: dict[str, Any]) -> list[str]:
    gpus = 0 if arguments.get("use_cpu") else torch.cuda.device_count()
    if recipe.min_gpu_memory and not gpus:
        why = "this torch is a CPU build" if not torch.version.cuda else "torch sees none, or use_cpu is set"
        return [f"it needs a GPU with {recipe.min_gpu_memory:g} GB, and {why}"]
    if not gpus:
        return []
    if (processes := int(os.environ.get("LOCAL_WORLD_SIZE", 1))) > gpus:
        return [f"{processes} processes need a GPU each, and torch sees {gpus}"]
    card = torch.cuda.get_device_properties(int(os.environ.get("LOCAL_RANK", 0)))
    # Makers round up: a card sold as 24 GB may hold 23.6e9 bytes.
    if recipe.min_gpu_memory and card.total_memory < 0.95e9 * recipe.min_gpu_memory:
        return [
            f"it needs a GPU with {recipe.min_gpu_memory:g} GB, and the {card.name} has {card.total_memory / 1e9:.0f}; "
            "choose a smaller recipe, or try anyway with --min_gpu_memory null"
        ]
    return []


def _sharding_faults(recipe: Recipe) -> list[str]:
    if os.environ.get("ACCELERATE_DEEPSPEED_ZERO_STAGE") == "3":  # it splits the output layer, whose rows we read
        return ["ZeRO stage 3 is not supported; launch with configs/accelerate/fsdp.yaml"]
    if recipe.fsdp and recipe.load_in_4bit:
        return ["fsdp cannot split weights of 4 bits; choose one of fsdp and load_in_4bit"]
    return []


def check_method(recipe: GrpoRecipe, args: Any, market: Rules) -> None:
    """Refuses keys that cannot work together, or in this game."""
    if not (recipe.restrict_moves and market.dialect_for().grammar(market)):
        for key in ("imitation_weight", "warm_start_share", "exploration_weight"):
            if getattr(recipe, key):
                raise InputError(
                    f"{key} needs the compact dialect, with restrict_moves on; --config dialogue and grpo need neither"
                )
    if recipe.grade_weight and not graded_replies(market):
        raise InputError(f"grade_weight: a critic needs the game's moves listed, and {market.name} has too many")
    if recipe.empty_tags and not recipe.guides:
        raise InputError("empty_tags works only in guided replies: with restrict_moves, guided and no thinking")
    if (recipe.critic != "solver" or recipe.warm_start_share) and not recipe.uses_grades:
        raise InputError("a critic teaches nothing without grade_weight or imitation_weight; choose another --config")
    if recipe.uses_grades and recipe.self_play and isinstance(market, Market):
        raise InputError("self-play in the market has no critic for the buyer's seat; try --config outcomes")
    if recipe.self_play and market.dialect == "compact" and isinstance(market.dialect_in(1), TaggedDialect):
        raise InputError(
            f"self-play in {market.name} needs `dialect: dialogue`, as its other seats have no compact one"
        )
    if recipe.advantages_by_state:
        if args.generation_batch_size // args.world_size % args.num_generations:
            raise InputError("advantages by state need whole groups on each process; raise generation_batch_size")
        if recipe.self_play and (args.num_generations % 2 or args.num_generations < 4):
            raise InputError("num_generations: in self-play it counts both sides of each game, so give 4, 6, 8 or so")
    if args.steps_per_generation * args.num_iterations % args.gradient_accumulation_steps:
        raise InputError("steps_per_generation times num_iterations must be a multiple of gradient_accumulation_steps")


def check_counterparts(recipe: Recipe, mix: Mix, catalog: Sequence[Product]) -> None:
    """The name, the key and the cap on spending of each player in the other seats. None is loaded or called."""
    for market in mix.markets:
        check_seller(market)
        roster = Roster(market, catalog, api_config=recipe.api_config)
        for name in market.opponent_models:
            if name.startswith("vllm:"):
                raise InputError(
                    f"{market.name}: {name} would take the GPU from the trainer; start it with `vllm serve`, "
                    "and name it as api:MODEL@URL"
                )
        if market.opponent_models or market.seated_players:
            roster.counterpart(base=lambda *_: [])  # `base` is the policy, which is not loaded yet


class GameLength(NamedTuple):
    """The context that a game needs, in tokens, with room for one more reply."""

    first_turn: int
    terse: int  # every turn used, and no more said than the moves
    wordy: int  # and every reply at its cap


def game_length(market: Rules, catalog: Sequence[Product], tokens: ChatTokens, max_reply_tokens: int) -> GameLength:
    product = max(catalog, key=lambda product: len(product.title) + len(product.description))
    views, pool = market.longest_game(product), market.model_pool
    first, last = (len(tokens.context(chat_of(view))) + max_reply_tokens for view in (views[0], views[-1]))
    hears_talk = market.talk and market.dialect == "dialogue"
    talk = max((member.max_tokens for member in pool), default=0) if hears_talk else 0
    heard = len(views) - 1 + len(market.seats) - 1  # answers, and opening bids
    return GameLength(first, last, last + (len(views) - 1) * max_reply_tokens + heard * talk)


def check_context(length: GameLength, limit: int, source: str) -> None:
    if length.terse > limit:
        what = "even the first turn" if length.first_turn > limit else "a whole game"
        raise InputError(
            f"{source}: a context of {limit} tokens cannot hold {what}. The first turn needs {length.first_turn}, "
            f"and a game {length.terse} to {length.wordy}; lower max_completion_length or turns, or raise the context"
        )
    if length.wordy > limit and os.environ.get("RANK", "0") == "0":
        print(
            f"warning: {source}: a wordy game needs {length.wordy} tokens; those that pass {limit} pay as no deal",
            file=sys.stderr,
        )
