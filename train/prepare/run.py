"""What every trainer starts from: checked settings, a market, a catalogue and a model."""

import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic

import torch
from gymnasium.vector import VectorEnv
from transformers import set_seed
from transformers.integrations import get_reporting_integration_callbacks

from haggler.agents.local.backend import LocalBackend
from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.local.model_files import (
    chat_tokens,
    check_head,
    check_model,
    fast_bfloat16,
    load_tokenizer,
    model_context,
)
from haggler.agents.local.player import MAX_REPLY_TOKENS
from haggler.agents.local.sampler import ReplyWriter, Sampler
from haggler.agents.manifest import Exposure, Stage, is_path, manifest_of, read_manifest
from haggler.agents.qnet.network import network_folder, read_network_manifest
from haggler.agents.roster import Roster
from haggler.configs import user_code
from haggler.configs.errors import InputError
from haggler.configs.files import ConfigSource, read_config
from haggler.configs.saving import sole_use_of
from haggler.envs.adapters.env import GameVectorEnv, SeatVectorEnv
from haggler.envs.adapters.seat import SELF, BothSeats
from haggler.envs.catalog.products import Product, can_split, products_in
from haggler.envs.engine.core import Player, Rules
from haggler.envs.engine.game import Record
from haggler.envs.engine.keys import BASE
from haggler.envs.engine.mix import Mix, Part, load_mix
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.engine.turns import counterpart_name
from haggler.envs.market.rules import Market
from haggler.rewards.weighting import GAME_REWARD, RewardPart, reward_parts
from haggler.train.prepare.critic import with_advice
from haggler.train.prepare.games import catalog_of, mix_of
from haggler.train.prepare.policy import frozen, load_policy, lora_shape, policy_tokenizer
from haggler.train.prepare.preflight import check_context, check_machine, game_length
from haggler.train.prepare.recipe import Keys, Recipe
from haggler.train.prepare.settings import AnyRecipe, Settings, layered_settings, parse_flags
from haggler.train.prepare.sharding import in_lockstep, shard
from haggler.train.tracking.checkpoints import resume_point
from haggler.train.trainers.vllm_rollouts import VLLM_DEFAULTS, VllmRollouts

# A resumed run may not change these.
FIXED_KEYS = (
    *("model_name_or_path", "chat_template_path", "market", "counterpart", "catalog"),
    *("reward_funcs", "reward_weights", "seed", "lora_r", "lora_alpha"),
    *("optimizer", "chat_template_kwargs"),
)
# A command with any of these has chosen how GRPO learns.
METHOD_KEYS = {
    *("config", "grade_weight", "imitation_weight", "exploration_weight", "advantages", "branch_turns"),
    *("reward_funcs", "reward_weights", "restrict_moves", "optim", "optimizer", "use_vllm"),
}


@dataclass
class Run(Generic[AnyRecipe]):
    """A training run that is ready to start."""

    recipe: AnyRecipe
    args: Any  # TRL's or transformers' config
    resolved: dict[str, Any]  # every key, as a recipe that repeats the run
    market: Rules
    catalog: Sequence[Product]
    resume_from: Path | None
    earlier_stages: list[Stage]
    model: Any
    tokens: ChatTokens
    buyers: Player | None = None  # the counterpart; None for the market's scripts
    vllm: VllmRollouts | None = None  # set by a trainer that has started it
    rewards: Sequence[RewardPart] = field(default_factory=lambda: reward_parts([]))
    parts: Sequence[Part] = ()  # of its mix, of which `market` is the first; none for `market` alone

    @property
    def mix(self) -> Mix:
        return Mix(tuple(self.parts)) if self.parts else load_mix(self.market)

    @property
    def self_play(self) -> bool:
        return self.recipe.counterpart == SELF

    @property
    def folder(self) -> Path:
        return Path(self.args.output_dir)

    @property
    def market_played(self) -> Rules:
        """The rules, naming the counterpart truly where a program has put its own in `buyers`."""
        return self._as_played(self.market)

    @property
    def max_reply_tokens(self) -> int:
        return _max_reply_tokens(self.recipe, self.market)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keeps other runs out of the folder. One may have come and gone while the model loaded."""
        if self.args.process_index:
            yield
            return
        with sole_use_of(self.folder, "training"):
            resume_point(self.folder, self.recipe.resume_from_checkpoint)
            yield

    @contextmanager
    def sampler(self, temperature: float) -> Iterator[ReplyWriter]:
        """Every process must enter this together, but each may play as many turns in it as its games need."""
        if self.vllm is None:
            with in_lockstep(self.model):
                yield Sampler(self.model, self.tokens, temperature, self.max_reply_tokens)
            return
        sampler = self.vllm.sampler(self.tokens, temperature, self.max_reply_tokens)
        yield sampler
        sampler.wait_for_others()

    def product_seeds(self, games: Iterable[int]) -> list[int]:
        """The seed of each game's product, for games numbered from the start of the run."""
        return [
            derive_seed(self.recipe.trainer, "product", self.args.seed, n // self.recipe.games_per_product)
            for n in games
        ]

    def exposures(self, imitated: Sequence[Record]) -> list[Exposure]:
        products = list(products_in(self.catalog, "train", self.buyers))
        played = [part.model_copy(update={"market": self._as_played(part.market)}) for part in self.mix.parts]
        stock = {} if self.mix.varies else {self.market_played: products.copy()}
        for record in imitated:
            stock.setdefault(record.market, [] if record.products else products).extend(record.products)
        against = SELF if self.self_play else ""
        own = [Exposure.to(part, products, against) for part in played if self.mix.varies]
        own += [Exposure.to(market, theirs, against) for market, theirs in stock.items()]
        # What a critic has met, it passes on.
        critic = network_folder(self.recipe.critic)
        return own + [
            seen for seen in (read_network_manifest(critic).stage.trained_on if critic else ()) if seen not in own
        ]

    def environment(self, games: int, graded: bool) -> VectorEnv[Any, Any, Any]:
        if not self.self_play:
            env: SeatVectorEnv = GameVectorEnv(games, self.mix, self.catalog, "train", self.buyers)
        elif games % 2:
            raise InputError(f"self-play needs an even number of games at once on each process, not {games}")
        else:
            env = SeatVectorEnv(games, BothSeats(self.mix, self.catalog, "train", self.buyers))
        return with_advice(env, self.recipe, self.args, self.mix, self.catalog) if graded else env

    def _as_played(self, market: Rules) -> Rules:
        name = counterpart_name(self.buyers) if self.buyers else ""
        return market.model_copy(update={"counterpart": ((name, 1.0),)}) if user_code.is_code(name) else market


def prepare_run(recipe_class: type[AnyRecipe], config_class: type, argv: Keys) -> Run[AnyRecipe]:
    """Checks every key and file, and then loads the model. `argv` is a command line, or the same keys as a dict."""
    flags = dict(argv) if isinstance(argv, Mapping) else parse_flags(argv)
    recipe, arguments = _settings(recipe_class.trainer, flags, None).split(recipe_class, config_class)
    folder = Path(arguments["output_dir"] or "")
    if isinstance(recipe.resume_from_checkpoint, str) and "output_dir" not in flags and "config" not in flags:
        folder = Path(recipe.resume_from_checkpoint).parent
    resume_from = resume_point(folder, recipe.resume_from_checkpoint)
    if resume_from:
        # Its rules may be of a user's game, which must be loaded before its manifest can be read.
        load_mix(_settings(recipe_class.trainer, flags, resume_from).values.get("market", "market"))
        _check_same_trainer(resume_from, recipe_class.trainer)
        recipe, arguments = _settings(recipe_class.trainer, flags, resume_from).split(recipe_class, config_class)
        _check_same_run(resume_from, recipe.model_dump() | arguments)
    started_from = recipe.model_name_or_path
    if resume_from and is_path(started_from) and not Path(started_from).exists():
        # A moved run has left its warm start behind, and the checkpoint holds all that is needed of it.
        recipe.model_name_or_path = str(resume_from)

    # accelerate would shard the adapter and the output layer too, so it is left to see a plain distributed run.
    if os.environ.pop("ACCELERATE_USE_FSDP", "").lower() == "true":
        recipe.fsdp = True
    check_machine(recipe, arguments)
    mix = mix_of(recipe).with_each(lambda market: market.with_base_buyer(recipe.base_buyer or BASE))
    market, catalog = mix.markets[0], catalog_of(recipe, mix)
    if not resume_from and _takes_a_critic(flags, recipe, mix):
        if os.environ.get("RANK", "0") == "0":
            print("Training with a learned critic, by the recipe `critic`. For outcomes alone, add --config outcomes.")
        whole = {"keep_layers": None} if "model_name_or_path" in flags else {}  # no one asked to cut that model short
        recipe, arguments = layered_settings(["grpo", "critic"], whole | flags).split(recipe_class, config_class)
    arguments["output_dir"] = str(folder)
    rewards = reward_parts(getattr(recipe, "reward_funcs", []), arguments.get("reward_weights"))
    if not can_split(catalog):
        print(f"The catalogue is too small to split: all {len(catalog)} products serve for training and validation.")
    base = check_model(recipe.model_name_or_path, **recipe.hub_options) or recipe.model_name_or_path
    context = _checked_context(recipe, mix, catalog, base, arguments)
    with_vllm = VLLM_DEFAULTS | arguments | {"vllm_max_model_length": context}
    args = _trainer_config(config_class, with_vllm if arguments.get("use_vllm") else arguments)
    # The lambda waits for the model below, so that a wrong buyer is refused before any weights are read.
    buyers = _counterpart(recipe, mix, catalog, base, lambda: model)
    folder.mkdir(parents=True, exist_ok=True)
    _use_cores(recipe.cpu_threads)
    set_seed(args.seed)
    model, tokenizer = load_policy(recipe, market, args.bf16, on_gpu=not args.use_cpu)
    if recipe.fsdp and args.world_size > 1:
        if arguments.get("use_vllm") and any(BASE in rules.opponent_models for rules in mix.markets):
            raise InputError(f"fsdp: beside vLLM, serve the `{BASE}` buyer apart, and name it with --base_buyer")
        shard(model, args.device)
    with torch.autocast(args.device.type, torch.bfloat16, enabled=args.bf16):
        check_head(model.to(args.device), recipe.model_name_or_path)
    resolved = recipe.model_dump(exclude={"resume_from_checkpoint"}) | lora_shape(model) | arguments
    needs_whole = arguments.get("use_vllm") or any(BASE in rules.opponent_models for rules in mix.markets)
    if resolved["keep_layers"] and needs_whole:
        raise InputError(
            f"keep_layers: vLLM and the `{BASE}` buyer need the whole model, not its first {resolved['keep_layers']} "
            "layers; train a new adapter with --keep_layers null"
        )
    resolved |= {"seed": args.seed, "bf16": args.bf16, "model_name_or_path": started_from}
    earlier = _stages_of(resume_from)[:-1] if resume_from else _stages_of(started_from)
    if resume_from:  # a run goes on with the prompts that it began with
        tokenizer = load_tokenizer(str(resume_from), base, **recipe.hub_options)
    tokens = chat_tokens(model, tokenizer)
    parts = mix.parts if mix.varies else ()
    return Run(
        recipe, args, resolved, market, catalog, resume_from, earlier, model, tokens, buyers, None, rewards, parts
    )


def _max_reply_tokens(recipe: Recipe, market: Rules) -> int:
    return recipe.max_completion_length or MAX_REPLY_TOKENS[market.dialect]


def _checked_context(recipe: Recipe, mix: Mix, catalog: Sequence[Product], base: str, arguments: dict[str, Any]) -> int:
    """The context to ask vLLM for. It would otherwise set aside memory for all that the model declares."""
    market = max(mix.samples(catalog[0]), key=lambda rules: len(rules.longest_game(catalog[0])) * len(rules.seats))
    tokens = ChatTokens(policy_tokenizer(recipe, market))
    length = game_length(market, catalog, tokens, _max_reply_tokens(recipe, market))
    limit = model_context(base, **recipe.hub_options)
    asked: int | None = arguments.get("vllm_max_model_length") if arguments.get("use_vllm") else None
    if asked and asked < limit:
        check_context(length, asked, "vllm_max_model_length")
        return asked
    check_context(length, limit, recipe.model_name_or_path)
    return min(limit, asked or 2 * length.wordy)  # escaping can lengthen a buyer's talk


def _counterpart(
    recipe: Recipe, mix: Mix, catalog: Sequence[Product], base: str, model: Callable[[], Any]
) -> Player | None:
    market, models = mix.markets[0], [name for rules in mix.markets for name in rules.opponent_models]
    if not models:
        return None
    for name in models:
        if name.startswith("vllm:"):
            raise InputError(
                f"{market.name}: {name} would take the GPU from the trainer; start it with `vllm serve`, "
                "and name it as api:MODEL@URL"
            )
    roster = Roster(market, catalog, api_config=recipe.api_config, concurrency=recipe.api_concurrency)
    return roster.counterpart(
        *mix.markets, base=LocalBackend(base, lambda *settings: Sampler(model(), *settings), lambda: frozen(model()))
    )


def _settings(trainer: str, flags: dict[str, Any], checkpoint: Path | None) -> Settings:
    # A stored run that lacks the key began without guidance, and goes on so.
    stored: list[ConfigSource] = [{"guided": False}, checkpoint / "config.yaml"] if checkpoint else []
    return layered_settings([trainer, *stored], flags)


def _takes_a_critic(flags: dict[str, Any], recipe: Recipe, mix: Mix) -> bool:
    """Whether a command leaves GRPO's method open, in a market where a learned critic can teach a new adapter."""
    simulated = all(
        isinstance(market, Market) and market.dialect == "compact" and market.counterpart_kind == "scripts"
        for market in mix.markets
    )
    open_method = recipe.trainer == "grpo" and not METHOD_KEYS & flags.keys() and flags.get("critic") != "solver"
    return open_method and simulated and not check_model(recipe.model_name_or_path, **recipe.hub_options)


def _check_same_trainer(checkpoint: Path, trainer: str) -> None:
    manifest = read_manifest(checkpoint)
    if manifest and manifest.stages[-1].trainer != trainer:
        raise InputError(
            f"{checkpoint} is from a {manifest.stages[-1].trainer} run; to start {trainer} from its weights, "
            "give it as --model_name_or_path"
        )


def _stages_of(model: str | Path) -> list[Stage]:
    return manifest.stages if (manifest := manifest_of(str(model))) else []


def _check_same_run(checkpoint: Path, values: dict[str, Any]) -> None:
    saved = read_config(checkpoint / "config.yaml")
    if "reward_funcs" in values:
        saved.setdefault("reward_funcs", [GAME_REWARD])  # a key that the first release lacked
    if (earlier := _stages_of(checkpoint)[:-1]) and earlier == _stages_of(values["model_name_or_path"]):
        saved["model_name_or_path"] = values["model_name_or_path"]  # the same warm start, wherever it now lies
    for key in FIXED_KEYS:
        if json.loads(json.dumps(values.get(key))) != saved.get(key):
            raise InputError(
                f"{checkpoint} was trained with {key} {saved.get(key)}, not {values.get(key)}; "
                "a different run needs a folder of its own"
            )


def _trainer_config(config_class: type, arguments: dict[str, Any]) -> Any:
    on_gpu = torch.cuda.is_available() and not arguments.get("use_cpu")
    by_hardware = {"use_cpu": not on_gpu, "bf16": fast_bfloat16(on_gpu) and not arguments.get("fp16")}
    if not {"gradient_checkpointing", "activation_checkpointing"} & arguments.keys():
        # On a CPU memory is cheap and time is not. transformers has renamed this key.
        renamed = hasattr(config_class, "activation_checkpointing")
        by_hardware["activation_checkpointing" if renamed else "gradient_checkpointing"] = on_gpu
    # The monitor decides when to save, and shows progress.
    managed = {
        "save_strategy": "no",
        "disable_tqdm": True,
        "remove_unused_columns": False,
        "dataloader_pin_memory": False,
    }
    arguments = arguments | _shared_evenly(arguments)
    try:
        args = config_class(**by_hardware | {"ddp_find_unused_parameters": False} | arguments | managed)
        if args.n_gpu > 1:
            args._n_gpu = 1  # or one process would spread over every card with DataParallel, which TRL refuses
        for logger in get_reporting_integration_callbacks(args.report_to):
            logger()  # fails if its package is missing
    except (ValueError, TypeError, ImportError, RuntimeError) as error:
        raise InputError(f"training settings: {' '.join(str(error).split())}") from None
    return args


def _shared_evenly(arguments: dict[str, Any]) -> dict[str, int]:
    """TRL refuses a batch of games that its processes cannot share, and a recipe does not know how many there are."""
    processes = int(os.environ.get("WORLD_SIZE", 1))
    games, step, group = map(arguments.get, ("generation_batch_size", "per_device_train_batch_size", "num_generations"))
    if processes == 1 or not (games and step and group) or games % (processes * step) == 0:
        return {}
    unit = processes * math.lcm(step, group)
    return {"generation_batch_size": math.ceil(games / unit) * unit}


def _use_cores(threads: int | None) -> None:
    """`accelerate launch` sets OMP_NUM_THREADS to 1, which would leave a CPU run on one core."""
    if threads is None and os.environ.get("OMP_NUM_THREADS") == "1":
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        threads = max(1, cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    if threads:
        torch.set_num_threads(threads)
