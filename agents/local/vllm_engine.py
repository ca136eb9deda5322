"""Runs a model or an adapter in vLLM, for the `vllm:` player."""

import gc
import itertools
import os
from functools import partial
from pathlib import Path
from typing import Any

import torch
from peft import PeftConfig

from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.local.model_files import base_options, check_model, load_tokenizer, model_context, stop_ids
from haggler.agents.local.sampler import SamplerMaker
from haggler.agents.local.vllm_sampler import Call, VllmSampler
from haggler.agents.manifest import adapter_folder
from haggler.configs.errors import InputError
from haggler.configs.files import parse_yaml

# vLLM refuses to start unless its cache holds one context of full length, and a model may declare 262,144 tokens.
DEFAULT_CONTEXT = 16_384
LORA_RANKS = (64, 128, 256, 320, 512)  # of those that vLLM takes; starting high lets checkpoints share an engine
_latest_engine: dict[str, Any] = {}
# vLLM's prefix cache knows an adapter by its name, so a name used twice would serve the older adapter's states.
_adapter_numbers = itertools.count(1)


def load_in_vllm(name: str) -> tuple[SamplerMaker, ChatTokens]:
    base, adapter = check_model(name), None
    if base and PeftConfig.from_pretrained(name).layer_replication:
        raise InputError(f"{name} keeps only some of its model's layers, and vLLM would run them all; play it as hf:")
    from vllm import SamplingParams
    from vllm.lora.request import LoRARequest
    from vllm.sampling_params import StructuredOutputsParams

    weights = Path(base or name)
    settings = {
        "model": str(weights.resolve()) if weights.exists() else base or name,
        **base_options(name, {}),
        "max_model_len": min(model_context(base or name), DEFAULT_CONTEXT),
        "logprobs_mode": "processed_logprobs",
        "enforce_eager": not torch.cuda.is_available(),
        # Even with no adapter, so that a seller and its base model, as the buyers, need only one engine.
        "enable_lora": True,
        "max_lora_rank": LORA_RANKS[0],
    }
    if base:
        number, rank = next(_adapter_numbers), PeftConfig.from_pretrained(name).r
        adapter = LoRARequest(f"adapter-{number}", number, str(adapter_folder(name) or name))
        settings["max_lora_rank"] = next((size for size in LORA_RANKS if size >= rank), rank)
    settings |= _users_settings()
    engine = _engine(settings)

    def generate(call: Call) -> list[tuple[list[int], list[float]]]:
        asked: dict[str, Any] = call.settings | {"logprobs": 0, "detokenize": False}
        if "structured_outputs" in asked:
            asked["structured_outputs"] = StructuredOutputsParams(**asked["structured_outputs"])
        outputs = engine.generate(
            [{"prompt_token_ids": context} for context in call.contexts],
            [SamplingParams(**asked, seed=rng.getrandbits(31)) for rng in call.rngs],
            lora_request=adapter,
            use_tqdm=False,
        )
        written = [output.outputs[0] for output in outputs]
        return [
            (list(reply.token_ids), [top[i].logprob for i, top in zip(reply.token_ids, reply.logprobs, strict=True)])
            for reply in written
        ]

    tokens = ChatTokens(load_tokenizer(name, base), stop_ids(base or name))
    return partial(VllmSampler, generate, engine.llm_engine.model_config.max_model_len), tokens


def _users_settings() -> dict[str, Any]:
    settings = parse_yaml(os.environ.get("HAGGLER_VLLM", ""), "HAGGLER_VLLM") or {}
    if not isinstance(settings, dict):
        raise InputError("HAGGLER_VLLM: expected keywords of vllm.LLM, as in '{tensor_parallel_size: 2}'")
    return settings


def _engine(settings: dict[str, Any]) -> Any:
    """Players on one base model share an engine. It takes most of a GPU, so another model's is let go first."""
    from vllm import LLM

    if (key := repr(settings)) not in _latest_engine:
        _latest_engine.clear()
        gc.collect()
        try:
            _latest_engine[key] = LLM(**settings)
        except (TypeError, ValueError, RuntimeError) as error:
            cause = " ".join(str(error).split())[:400]
            advice = "HAGGLER_VLLM passes it settings; two models at once need a gpu_memory_utilization below 0.5"
            raise InputError(f"vLLM did not start: {cause} ({advice})") from None
    return _latest_engine[key]
