"""Loads a model or a LoRA adapter, by folder or Hub name."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from peft import PeftConfig, PeftModel
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, GenerationConfig
from transformers.utils import find_adapter_config_file

from haggler.agents.local.chat_tokens import ChatTokens, adapt_template
from haggler.agents.local.forward import head_error
from haggler.agents.local.lora import merged, rounding_once
from haggler.agents.local.sampler import Sampler, SamplerMaker, context_of
from haggler.agents.manifest import adapter_folder, refuse_missing_folder
from haggler.configs.errors import InputError

MAX_HEAD_ERROR = 0.05  # nats; far above the rounding of bfloat16


def fast_bfloat16(on_gpu: bool) -> bool:
    """Whether the hardware supports bfloat16, which is otherwise several times slower than float32."""
    if on_gpu:
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def check_model(name: str, **hub: Any) -> str | None:
    """Fails quickly on a model that is missing or unsupported. For an adapter, returns the name of its base model."""
    refuse_missing_folder(name)
    with _plain_load_errors(name):
        base = PeftConfig.from_pretrained(name).base_model_name_or_path if find_adapter_config_file(name) else None
        config = AutoConfig.from_pretrained(base or name, **base_options(name, hub)).get_text_config()
    if not hasattr(config, "num_attention_heads"):
        raise InputError(f"{name}: models with no attention layer, such as {config.model_type}, are not supported")
    return base


def base_options(name: str, hub: dict[str, Any]) -> dict[str, Any]:
    """An adapter fits the revision of its base model that it was trained on, unless another is asked for."""
    recorded = PeftConfig.from_pretrained(name).revision if find_adapter_config_file(name) else None
    return hub | {"revision": hub.get("revision") or recorded}


def load_model(
    name: str,
    dtype: torch.dtype,
    on_gpu: bool,
    attention: str | None = None,
    trainable: bool = False,
    quantization: Any = None,
    long_rows: bool = False,
    **hub: Any,
) -> tuple[Any, Any]:
    """The model, with its adapter if `name` is one, and the tokenizer. `hub` takes revision and trust_remote_code."""
    base = check_model(name, **hub)
    weights = base or name
    # An adapter records where its base model was loaded from, and must find it again from any folder.
    weights = str(Path(weights).resolve()) if Path(weights).exists() else weights
    transformers.logging.disable_progress_bar()
    if on_gpu:
        # cuDNN builds and keeps a plan for each shape of attention, and a token tree has a new shape at every step.
        torch.backends.cuda.enable_cudnn_sdp(False)
    with _plain_load_errors(name):
        options = base_options(name, hub)
        config = AutoConfig.from_pretrained(weights, **options).get_text_config()
        # On a CPU plain matrix products win in bfloat16, until a row's scores outgrow the cache at about 1,000 tokens.
        # And sdpa would drop a cap on attention. Otherwise transformers takes sdpa if the model has it.
        if getattr(config, "attn_logit_softcapping", None) or not (on_gpu or dtype == torch.float32 or long_rows):
            attention = attention or "eager"
        if quantization:  # done on the way to this process's device
            options |= {
                "quantization_config": quantization,
                "device_map": torch.cuda.current_device() if on_gpu else "cpu",
            }
        # transformers would fetch kernels from the Hub at the first step on a GPU, and die on an offline node.
        options["use_kernels"] = False
        model = AutoModelForCausalLM.from_pretrained(weights, dtype=dtype, attn_implementation=attention, **options)
        if base:
            model = rounding_once(_with_adapter(model, name, trainable))
    return model, load_tokenizer(name, base, **hub)


def _with_adapter(model: Any, name: str, trainable: bool) -> Any:
    try:
        with warnings.catch_warnings():
            # peft only warns of weights that it cannot find, and the base model would play under the adapter's name.
            warnings.filterwarnings("error", "(?s).*missing adapter keys", UserWarning)
            # For play the adapter takes the model's precision, which saves two conversions in every layer.
            return PeftModel.from_pretrained(model, name, is_trainable=trainable, autocast_adapter_dtype=trainable)
    except UserWarning:
        raise ValueError(
            "its weights have other names than its base model's layers, so they would be ignored"
        ) from None
    except RuntimeError as error:
        if not (mismatch := re.search(r"size mismatch for (\S+):", str(error))):
            raise
        raise ValueError(
            f"{mismatch[1]} has another size than in its base model, as after adding tokens; "
            "merge the adapter into the resized model, and name that"
        ) from None


def load_tokenizer(name: str, base: str | None, **hub: Any) -> Any:
    """An adapter's own, with the chat template that it was trained under, or else its base model's."""
    folder = adapter_folder(name) if base else None
    with _plain_load_errors(name):
        own = folder and (folder / "tokenizer_config.json").exists()
        tokenizer = AutoTokenizer.from_pretrained(folder if own else base or name, **hub)
    if not base:  # an adapter keeps the prompts that it was trained on
        adapt_template(tokenizer)
    return tokenizer


def load_for_play(name: str) -> tuple[SamplerMaker, ChatTokens]:
    on_gpu = torch.cuda.is_available()
    model, tokenizer = load_model(name, torch.bfloat16 if fast_bfloat16(on_gpu) else torch.float32, on_gpu)
    model = model.to("cuda" if on_gpu else "cpu").eval()
    check_head(model, name)
    return partial(Sampler, model), chat_tokens(model, tokenizer)


def save_merged(adapter: str, folder: Path) -> None:
    """A whole model in bfloat16 that plays what the adapter learned, in vLLM or any other program."""
    model, tokenizer = load_model(adapter, torch.bfloat16, on_gpu=False, trainable=True)  # its weights stay float32
    config, ranges = model.config.get_text_config(), model.peft_config["default"].layer_replication
    if ranges and len(ranges) > 1:
        raise InputError(f"{adapter} rearranges its model's layers, and cannot be merged; play it as hf:")
    if ranges and getattr(config, "layer_types", None):
        config.layer_types = config.layer_types[slice(*ranges[0])]
    merged(model).save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def weightless_model(name: str, dtype: torch.dtype, **hub: Any) -> Any:
    """A model of that one's shape, from its config alone."""
    config = AutoConfig.from_pretrained(name, **hub)
    with torch.device("meta"):
        return AutoModelForCausalLM.from_config(config, dtype=dtype, trust_remote_code=hub.get("trust_remote_code"))


def check_head(model: Any, name: str) -> None:
    """Refuses a model that does something to its logits that we do not. It must be on its device."""
    if (error := head_error(model)) > MAX_HEAD_ERROR:
        raise InputError(
            f"{name}: it changes its logits in a way that Haggler does not know, by {error:.2f} nats; "
            "`vllm:` and `api:` can still play it"
        )


def chat_tokens(model: Any, tokenizer: Any) -> ChatTokens:
    return ChatTokens(tokenizer, _as_list(model.generation_config.eos_token_id))


def model_context(base: str, **hub: Any) -> int:
    """Like `stop_ids`, it reads no weights."""
    return context_of(AutoConfig.from_pretrained(base, **hub))


def stop_ids(base: str) -> list[int]:
    try:
        return _as_list(GenerationConfig.from_pretrained(base).eos_token_id)
    except OSError:
        return _as_list(AutoConfig.from_pretrained(base).get_text_config().eos_token_id)


def _as_list(ids: int | list[int] | None) -> list[int]:
    return [ids] if isinstance(ids, int) else ids or []


@contextmanager
def _plain_load_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ImportError, ValueError, TypeError, KeyError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{name}: not a model or adapter that loads from a folder or the Hub: {cause}") from None
