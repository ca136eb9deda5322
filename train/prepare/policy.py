"""The model to train: frozen weights, a LoRA adapter, and the chat template that it will always be read with."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import BitsAndBytesConfig

from haggler.agents.local.chat_template import set_defaults
from haggler.agents.local.model_files import check_model, load_model, load_tokenizer
from haggler.configs.errors import InputError
from haggler.configs.files import MAX_CONFIG_BYTES, locate, read_text
from haggler.envs.engine.core import Rules
from haggler.train.prepare.recipe import Recipe


def load_policy(recipe: Recipe, market: Rules, bf16: bool, on_gpu: bool) -> tuple[Any, Any]:
    """The model with its trainable adapter, and its tokenizer.

    A warm start goes on training the same adapter, so the result still loads onto the base model by itself.
    """
    half = bf16 if recipe.dtype == "auto" else recipe.dtype == "bfloat16"
    dtype = torch.bfloat16 if half else torch.float32
    model, _ = load_model(
        recipe.model_name_or_path,
        dtype,
        on_gpu,
        recipe.attn_implementation,
        trainable=True,
        quantization=_four_bits(recipe, dtype) if recipe.load_in_4bit else None,
        **recipe.hub_options,
    )
    if not isinstance(model, PeftModel):
        model = _with_lora(model, recipe)
    for key in recipe.model_fields_set & {"lora_r", "lora_alpha"}:
        if getattr(recipe, key) != lora_shape(model)[key]:
            raise InputError(
                f"{key}: {recipe.model_name_or_path} is an adapter, and keeps its {lora_shape(model)[key]}"
            )
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
        if bf16 and hasattr(module, "cast_input_dtype_enabled"):
            # peft would convert each input to float32, only for autocast to convert it back.
            module.cast_input_dtype_enabled = False
    return model, policy_tokenizer(recipe, market)


def _four_bits(recipe: Recipe, dtype: torch.dtype) -> BitsAndBytesConfig:
    return BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_compute_dtype=dtype,
        bnb_4bit_quant_type=recipe.bnb_4bit_quant_type,
        bnb_4bit_use_double_quant=recipe.use_bnb_nested_quant,
    )


def policy_tokenizer(recipe: Recipe, market: Rules) -> Any:
    base = check_model(recipe.model_name_or_path, **recipe.hub_options)
    tokenizer = load_tokenizer(recipe.model_name_or_path, base, **recipe.hub_options)
    # Only under the grammar can a model play without instructions from its first game.
    terse_by_default = not base and market.dialect == "compact" and recipe.restrict_moves
    template = recipe.chat_template_path or ("terse" if terse_by_default else "model")
    if template != "model":
        tokenizer.chat_template = read_text(locate("templates", template), MAX_CONFIG_BYTES)
    if recipe.chat_template_kwargs and isinstance(tokenizer.chat_template, str):
        set_defaults(tokenizer, recipe.chat_template_kwargs)
    return tokenizer


@contextmanager
def frozen(model: Any) -> Iterator[None]:
    """The base model as it came, with no second copy in memory."""
    was_training = model.training
    try:
        with model.eval().disable_adapter():
            yield
    finally:
        model.train(was_training)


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


def _with_lora(model: Any, recipe: Recipe) -> Any:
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
    config = LoraConfig(
        task_type="CAUSAL_LM",
        r=recipe.lora_r,
        lora_alpha=recipe.lora_alpha,
        target_modules=targets if by_name else "all-linear",
        exclude_modules=_not_to_adapt(model) or None,
        layers_to_transform=layers[-recipe.lora_top_layers :] if by_name and recipe.lora_top_layers else None,
        # peft rebuilds the stack from these ranges whenever it loads the adapter.
        layer_replication=[(0, len(layers))] if len(layers) < depth else None,
        revision=recipe.model_revision,
    )
    try:
        return get_peft_model(model, config)
    except ValueError as error:
        raise InputError(f"lora_target_modules: {str(error).splitlines()[0]}") from None


def _not_to_adapt(model: Any) -> list[str]:
    """Linear modules that text never passes through, as in a vision tower, and a mixture's routers."""
    for_text = {model.get_output_embeddings(), *model.get_decoder().modules()}
    linear = ((name, module) for name, module in model.named_modules() if isinstance(module, torch.nn.Linear))
    return [name for name, module in linear if module not in for_text or name.endswith((".router", ".gate"))]
