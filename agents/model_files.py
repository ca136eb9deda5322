"""Loads a model or a LoRA adapter, by folder or Hub name."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from peft import PeftConfig, PeftModel
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils import find_adapter_config_file

from haggler.agents.chat_tokens import ChatTokens
from haggler.configs.errors import InputError


def fast_bfloat16(on_gpu: bool) -> bool:
    """Without hardware support, bfloat16 is several times slower than float32."""
    if on_gpu:
        return bool(torch.cuda.is_bf16_supported())
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def check_model(name: str, **hub: Any) -> str | None:
    """Fails quickly on a model that is missing or unsupported. For an adapter, returns the name of its base model."""
    if not Path(name).exists() and (name.count("/") > 1 or name[:1] in "./~"):
        raise InputError(f"{name}: no such model folder")
    with _plain_load_errors(name):
        base = PeftConfig.from_pretrained(name).base_model_name_or_path if find_adapter_config_file(name) else None
        config = AutoConfig.from_pretrained(base or name, **hub).get_text_config()
    # Token trees need every layer to take its context from the attention mask and its place from position ids.
    other_layers = set(getattr(config, "layer_types", None) or ()) - {"full_attention", "sliding_attention"}
    alibi = getattr(config, "alibi", False) or config.model_type in ("bloom", "mpt")
    if other_layers or alibi or not hasattr(config, "num_attention_heads"):
        raise InputError(f"{name}: recurrent, hybrid and ALiBi models, such as {config.model_type}, are not supported")
    return base


def load_model(
    name: str, dtype: torch.dtype, on_gpu: bool, attention: str | None = None, trainable: bool = False, **hub: Any
) -> tuple[Any, Any]:
    """The model, with its adapter if `name` is one, and the tokenizer. `hub` takes revision and trust_remote_code."""
    base = check_model(name, **hub)
    weights = base or name
    # An adapter records where its base model was loaded from, and must find it again from any folder.
    weights = str(Path(weights).resolve()) if Path(weights).exists() else weights
    transformers.logging.disable_progress_bar()
    with _plain_load_errors(name):
        tokenizer_source = name if Path(name, "tokenizer_config.json").exists() else weights
        tokenizer = AutoTokenizer.from_pretrained(tokenizer_source, **hub)
        # On a CPU the fused kernel wins in float32, and plain matrix products win in bfloat16.
        attention = attention or ("sdpa" if on_gpu or dtype == torch.float32 else "eager")
        model = AutoModelForCausalLM.from_pretrained(weights, dtype=dtype, attn_implementation=attention, **hub)
        if base:
            # For play the adapter takes the model's precision, which saves two conversions in every layer.
            model = PeftModel.from_pretrained(model, name, is_trainable=trainable, autocast_adapter_dtype=trainable)
    return model, tokenizer


def chat_tokens(model: Any, tokenizer: Any) -> ChatTokens:
    stops = model.generation_config.eos_token_id
    return ChatTokens(tokenizer, [stops] if isinstance(stops, int) else stops or [])


@contextmanager
def _plain_load_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, TypeError, KeyError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{name}: not a model or adapter that loads from a folder or the Hub: {cause}") from None
