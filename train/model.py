"""The model to train: frozen weights, a LoRA adapter, and the chat template that it will always be read with."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import torch
import torch.distributed as dist
from peft import LoraConfig, get_peft_model
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FSDPModule, fully_shard
from torch.distributed.tensor import DTensor
from transformers import BitsAndBytesConfig

from haggler.agents.local.chat_tokens import ChatTokens, set_defaults
from haggler.agents.local.forward import bare, row_states
from haggler.agents.local.lora import rounding_once
from haggler.agents.local.model_files import (
    chat_tokens,
    check_head,
    load_model,
    load_tokenizer,
    model_context,
)
from haggler.agents.local.sampler import ReplyWriter, Sampler
from haggler.agents.local.vllm_engine import DEFAULT_CONTEXT
from haggler.configs.errors import InputError
from haggler.configs.files import MAX_CONFIG_BYTES, locate, read_text
from haggler.envs.engine.keys import BASE
from haggler.train.checks.preflight import GameLength, check_context, game_length
from haggler.train.recipe import LoraRecipe
from haggler.train.run import Run
from haggler.train.vllm_rollouts import VllmRollouts


class Policy:
    """A model with its adapter, on its device, and the way in which it reads and writes a game."""

    def __init__(self, model: Any, run: Run[Any]) -> None:
        recipe, args = run.recipe, run.args
        _check_adapter(model, run)
        for module in model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0.0  # so that the trainer scores what was sampled
            if args.bf16 and hasattr(module, "cast_input_dtype_enabled"):
                # peft would convert each input to float32, only for autocast to convert it back.
                module.cast_input_dtype_enabled = False
        if recipe.fsdp and args.world_size > 1:
            shard(model, args.device)
        with torch.autocast(args.device.type, torch.bfloat16, enabled=args.bf16):
            check_head(model.to(args.device), recipe.model_name_or_path)
        self.model, self.max_reply_tokens = model, run.max_reply_tokens
        self.tokens = chat_tokens(model, _tokenizer(run))
        self.vllm: VllmRollouts | None = None  # set by a trainer that has started it

    @contextmanager
    def sampler(self, temperature: float) -> Iterator[ReplyWriter]:
        """Every process must enter this together, but each may play as many turns in it as its games need."""
        if self.vllm is None:
            with in_lockstep(self.model):
                yield Sampler(self.model, self.tokens, temperature, self.max_reply_tokens)
            return
        yield self.vllm.sampler(self.tokens, temperature, self.max_reply_tokens)
        self.vllm.finish_batch()

    def base_sampler(self, chat: ChatTokens, temperature: float, max_reply_tokens: int) -> ReplyWriter:
        """For the `base` buyers, within `without_adapter`."""
        if self.vllm and self.vllm.is_own:
            return self.vllm.sampler(chat, temperature, max_reply_tokens, as_base=True)
        return Sampler(self.model, chat, temperature, max_reply_tokens)

    @contextmanager
    def without_adapter(self) -> Iterator[None]:
        """The base model as it came, with no second copy in memory."""
        was_training = self.model.training
        try:
            with self.model.eval().disable_adapter():
                yield
        finally:
            self.model.train(was_training)


def load_weights(run: Run[Any]) -> Any:
    """A transformers model, or a PeftModel if the recipe names an adapter. Its context is checked first."""
    recipe, args = run.recipe, run.args
    context = _context_needed(run)
    if run.uses_vllm:
        args.vllm_max_model_length = context  # or vLLM would set aside memory for all that the model declares
    dtype, quantization = weights_dtype(run), None
    if recipe.load_in_4bit:
        quantization = BitsAndBytesConfig(
            load_in_4bit=True,
            bnb_4bit_compute_dtype=dtype,
            bnb_4bit_quant_type=recipe.bnb_4bit_quant_type,
            bnb_4bit_use_double_quant=recipe.use_bnb_nested_quant,
        )
    name, attention = recipe.model_name_or_path, recipe.attn_implementation
    model, _ = load_model(
        name,
        dtype,
        not args.use_cpu,
        attention,
        trainable=True,
        quantization=quantization,
        long_rows=run.market.dialect != "compact",
        **recipe.hub_options,
    )
    return model


def weights_dtype(run: Run[Any]) -> torch.dtype:
    half = run.args.bf16 if run.recipe.dtype == "auto" else run.recipe.dtype == "bfloat16"
    return torch.bfloat16 if half else torch.float32


def longest_game(run: Run[Any]) -> GameLength:
    product = run.catalog[0]
    longest = max(run.mix.samples(product), key=lambda market: len(market.longest_game(product)) * len(market.seats))
    return game_length(longest, run.catalog, ChatTokens(_tokenizer(run)), run.max_reply_tokens)


def _context_needed(run: Run[Any]) -> int:
    length = longest_game(run)
    limit = model_context(run.base_model, **run.recipe.hub_options)
    asked: int | None = run.args.vllm_max_model_length if run.uses_vllm else None
    if asked and asked < limit:
        check_context(length, asked, "vllm_max_model_length")
        return asked
    check_context(length, limit, run.recipe.model_name_or_path)
    needed = 2 * length.wordy  # escaping can lengthen a buyer's talk
    if BASE in run.opponent_models:  # whose prompts may be longer than the learner's
        needed = max(needed, DEFAULT_CONTEXT)
    return min(limit, asked or needed)


def _tokenizer(run: Run[Any]) -> Any:
    recipe, name = run.recipe, run.recipe.model_name_or_path
    if run.resume_from:  # a run goes on with the prompts that it began with
        return load_tokenizer(str(run.resume_from), run.base_model, **recipe.hub_options)
    is_adapter = run.base_model != name
    tokenizer = load_tokenizer(name, run.base_model if is_adapter else None, **recipe.hub_options)
    # Only under the grammar can a model play without instructions from its first game.
    terse_by_default = not is_adapter and run.market.dialect == "compact" and recipe.restrict_moves
    template = recipe.chat_template_path or ("terse" if terse_by_default else "model")
    if template != "model":
        tokenizer.chat_template = read_text(locate("templates", template), MAX_CONFIG_BYTES)
    if recipe.chat_template_kwargs and isinstance(tokenizer.chat_template, str):
        set_defaults(tokenizer, recipe.chat_template_kwargs)
    return tokenizer


def lora_shape(model: Any) -> dict[str, Any]:
    """The adapter's real settings, under their recipe keys. After a warm start they are the warm start's."""
    config = model.peft_config["default"]
    targets = config.target_modules
    return {
        "lora_r": config.r,
        "lora_alpha": config.lora_alpha,
        "lora_target_modules": [targets] if isinstance(targets, str) else sorted(targets),
        "lora_top_layers": len(config.layers_to_transform or ()) or None,
        "keep_layers": model.config.get_text_config().num_hidden_layers if config.layer_replication else None,
    }


def lora_layers(model: Any, recipe: LoraRecipe) -> dict[str, Any]:
    """The arguments of LoraConfig that say where in which model the adapter goes."""
    targets = recipe.lora_target_modules
    if targets == ["all-linear"] and recipe.lora_top_layers:
        # peft takes a choice of layers only with modules given by name.
        linear = (name for name, module in model.get_decoder().named_modules() if isinstance(module, torch.nn.Linear))
        targets = sorted({name.rpartition(".")[2] for name in linear}) or targets
    if {"lm_head", "embed_tokens"} & set(targets):
        raise InputError("lora_target_modules: the embeddings and lm_head cannot be adapted")
    depth = model.config.get_text_config().num_hidden_layers
    layers = list(range(depth))[: recipe.keep_layers]
    by_name = targets != ["all-linear"]
    return {
        "task_type": "CAUSAL_LM",
        "revision": recipe.model_revision,
        "target_modules": targets if by_name else "all-linear",
        "exclude_modules": _not_to_adapt(model) or None,
        "layers_to_transform": layers[-recipe.lora_top_layers :] if by_name and recipe.lora_top_layers else None,
        # peft rebuilds the stack from these ranges whenever it loads the adapter.
        "layer_replication": [(0, len(layers))] if len(layers) < depth else None,
    }


def add_adapter(model: Any, config: LoraConfig) -> Any:
    try:
        return rounding_once(get_peft_model(model, config))
    except ValueError as error:
        raise InputError(f"lora_target_modules: {str(error).splitlines()[0]}") from None


def _check_adapter(model: Any, run: Run[Any]) -> None:
    recipe, shape = run.recipe, lora_shape(model)
    for key in recipe.model_fields_set & {"lora_r", "lora_alpha"}:
        if getattr(recipe, key) != shape[key]:
            raise InputError(f"{key}: {recipe.model_name_or_path} is an adapter, and keeps its {shape[key]}")
    base_plays = BASE in run.opponent_models
    if shape["keep_layers"] and (run.uses_vllm or base_plays):
        raise InputError(
            f"keep_layers: vLLM and the `{BASE}` buyer need the whole model, not its first {shape['keep_layers']} "
            "layers; train a new adapter with --keep_layers null"
        )
    if recipe.fsdp and run.args.world_size > 1 and run.uses_vllm and base_plays:
        raise InputError(f"fsdp: beside vLLM, serve the `{BASE}` buyer apart, and name it with --base_buyer")


def _not_to_adapt(model: Any) -> list[str]:
    """Linear modules that text never passes through, as in a vision tower, and a mixture's routers."""
    for_text = {model.get_output_embeddings(), *model.get_decoder().modules()}
    linear = ((name, module) for name, module in model.named_modules() if isinstance(module, torch.nn.Linear))
    return [name for name, module in linear if module not in for_text or name.endswith((".router", ".gate"))]


def shard(model: Any, device: torch.device) -> None:
    """FSDP for the frozen weights of the layers, which are nearly all of a model's size.

    The adapter, the embeddings and the output layer stay whole on each process. So the sampler and the scorer read the
    output layer as ever, DistributedDataParallel averages the gradients, and checkpoints are like any other run's.
    A layer at a time moves to the device, so the whole model need only fit in the machine's own memory.
    """
    decoder, mesh = model.get_decoder(), init_device_mesh(device.type, (dist.get_world_size(),))
    if not hasattr(decoder, "layers"):
        raise InputError(f"fsdp: cannot find the layers of a {model.config.model_type} model")
    for layer in decoder.layers:
        adapter = {weight for weight in layer.parameters() if weight.requires_grad}
        fully_shard(layer, mesh=mesh, ignored_params=adapter, reshard_after_forward=True)
    # A root with no weights of its own lets FSDP fetch each layer while the one before it runs.
    fully_shard(decoder, mesh=mesh, ignored_params={w for w in decoder.parameters() if not isinstance(w, DTensor)})
    shards = [name for name, weight in model.named_parameters() if isinstance(weight, DTensor)]
    torch.nn.parallel.DistributedDataParallel._set_params_and_buffers_to_ignore_for_model(model, shards)


@contextmanager
def allowing_shards() -> Iterator[None]:
    """On a GPU accelerate refuses DistributedDataParallel a model with shards, even those that it will ignore."""
    with mock.patch("accelerate.accelerator.model_has_dtensor", return_value=False):
        yield


@contextmanager
def in_lockstep(model: Any) -> Iterator[None]:
    """Every process enters this together, and may then make its own number of forward passes without gradients.

    A pass needs every process's shards, so one that has finished joins the others' passes, with a single token.
    """
    if not isinstance(bare(model).get_decoder(), FSDPModule):
        yield
        return
    model = bare(model)

    def anyone_goes_on(going_on: bool) -> bool:
        count = torch.tensor(int(going_on), device=model.device)
        dist.all_reduce(count)
        return bool(count)

    def announce(*_: Any) -> None:
        anyone_goes_on(True)

    with model.get_decoder().register_forward_pre_hook(announce, prepend=True):
        yield
    with torch.no_grad():
        while anyone_goes_on(False):
            row_states(model, [[0]])


def optimizer_for(recipe: LoraRecipe, args: Any) -> tuple[type[Any], dict[str, Any]] | None:
    """The class and settings of an optimiser that transformers lacks. None leaves the choice to its `optim`."""
    if recipe.optimizer == "muon":
        # This scaling lets AdamW's rates carry over.
        return torch.optim.Muon, {"lr": args.learning_rate, "adjust_lr_fn": "match_rms_adamw"}
    if recipe.optimizer == "soap":
        from pytorch_optimizer import SOAP

        # A 135M model's hidden size fits this. Preconditioning its wider layers too would double a step's time.
        preconditioning = {"max_precondition_dim": 1024, "precondition_frequency": 20}
        return SOAP, {"lr": args.learning_rate, "betas": (args.adam_beta1, args.adam_beta2), **preconditioning}
    return None
