"""Samples replies through vLLM, from the same distribution as sampler.py, and starts it for the `vllm:` player."""

import gc
import os
import tempfile
import weakref
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch

from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.local.guide import FORM_TOKENS, Guide, trie_grammar
from haggler.agents.local.model_files import (
    base_options,
    check_model,
    load_tokenizer,
    model_context,
    save_merged,
    stop_ids,
    weightless_model,
)
from haggler.agents.local.sampler import Choice, Reply, Request, SamplerMaker, append_token
from haggler.configs.errors import InputError
from haggler.configs.files import parse_yaml

ENGINE_SETTINGS: dict[str, Any] = {"structured_outputs_config": {"backend": "guidance"}}
LEFT_THE_FORM = "vLLM left a reply's form; start it with --structured-outputs-config.backend guidance"


class Prompt(NamedTuple):
    context: list[int]
    settings: dict[str, Any]  # of vLLM's SamplingParams


class Written(NamedTuple):
    ids: list[int]
    logprobs: list[float]


class VllmSampler:
    """Asks vLLM for all the replies of a turn in one call, each under its own grammar."""

    games_at_once = 256  # in an evaluation

    def __init__(
        self,
        generate: Callable[[Sequence[Prompt]], Sequence[Written]],
        limit: int,
        chat: ChatTokens,
        temperature: float,
        max_reply_tokens: int,
    ) -> None:
        self.generate, self.limit = generate, limit
        self.chat, self.temperature, self.max_reply_tokens = chat, temperature, max_reply_tokens

    def write(self, requests: Sequence[Request]) -> list[Reply | None]:
        """A reply for each request; None where the context has no room for one."""
        guides = {
            index: request.guide(self.chat, self.max_reply_tokens)
            for index, request in enumerate(requests)
            if len(request.context) + self.max_reply_tokens <= self.limit
        }
        prompts = [self._prompt(requests[index], guide) for index, guide in guides.items()]
        replies: list[Reply | None] = [None] * len(requests)
        for index, written in zip(guides, self.generate(prompts) if prompts else (), strict=True):
            replies[index] = _reply(requests[index], guides[index], written)
        return replies

    def _prompt(self, request: Request, guide: Guide | None) -> Prompt:
        grammar, cap = None, self.max_reply_tokens
        if request.trie:
            grammar, cap = trie_grammar(request.trie), max(cap, FORM_TOKENS)
        elif guide:
            grammar, cap = guide.grammar, guide.cap
        settings: dict[str, Any] = {
            "temperature": self.temperature,
            "max_tokens": min(cap, self.limit - len(request.context)),
            "stop_token_ids": sorted(self.chat.stop_ids),
            "seed": request.rng.getrandbits(31),
        }
        if grammar:
            settings["structured_outputs"] = {"grammar": grammar}
        if guide and guide.banned:
            settings["logit_bias"] = dict.fromkeys(guide.banned, -100.0)
        return Prompt(request.context, settings)


def _reply(request: Request, guide: Guide | None, written: Written) -> Reply:
    """Goes over what vLLM wrote as our own sampler would have, to learn which tokens were choices, and among what."""
    reply, trie = Reply(), request.trie
    for place, (token, logprob) in enumerate(zip(*written, strict=True)):
        if place < len(reply.ids):
            continue
        if (trie and token not in trie.children) or (guide and not guide.allows(token)):
            raise InputError(LEFT_THE_FORM)
        # vLLM gives no entropy, but the surprise of a sample has the entropy as its mean.
        reply.choices.append(Choice(place, trie, logprob, -logprob))
        trie = append_token(reply, token, trie)
        if guide:
            reply.follow(guide)
    if reply.choices and reply.ids[: reply.choices[-1].offset] != written.ids[: reply.choices[-1].offset]:
        raise InputError(LEFT_THE_FORM)
    return reply


def generate_in(engine: Any, prompts: Sequence[Prompt], **prompt_keys: str) -> list[Written]:
    """`engine` is a `vllm.LLM`."""
    from vllm import SamplingParams
    from vllm.sampling_params import StructuredOutputsParams

    def sampling_params(structured_outputs: dict[str, str] | None = None, **settings: Any) -> Any:
        grammar = StructuredOutputsParams(**structured_outputs) if structured_outputs else None
        return SamplingParams(**settings, structured_outputs=grammar, logprobs=0, detokenize=False)

    outputs = engine.generate(
        [{"prompt_token_ids": prompt.context, **prompt_keys} for prompt in prompts],
        [sampling_params(**prompt.settings) for prompt in prompts],
        use_tqdm=False,
    )
    written = []
    for reply in (output.outputs[0] for output in outputs):
        logprobs = [top[token].logprob for token, top in zip(reply.token_ids, reply.logprobs, strict=True)]
        written.append(Written(list(reply.token_ids), logprobs))
    return written


# vLLM refuses to start unless its cache holds one context of full length, and a model may declare 262,144 tokens.
DEFAULT_CONTEXT = 16_384
# Of a card. The least leaves room for a second model, such as the buyers' or an `hf:` player. The most is vLLM's own.
LEAST_SHARE, MOST_SHARE, CACHE_SHARE = 0.45, 0.92, 0.15
_engines: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()  # those that some player holds


def load_in_vllm(name: str) -> tuple[SamplerMaker, ChatTokens]:
    base, users = check_model(name), _users_settings()
    key = repr((name, users))
    # An adapter's folder may be written anew under the same name, so only whole models share an engine.
    if base or (engine := _engines.get(key)) is None:
        engine = _engines[key] = _start(name, base, users)
    tokens = ChatTokens(load_tokenizer(name, base), stop_ids(base or name))
    return partial(VllmSampler, partial(generate_in, engine), engine.llm_engine.model_config.max_model_len), tokens


def _start(name: str, base: str | None, users: dict[str, Any]) -> Any:
    """An adapter is merged into a copy of its model, since vLLM's own LoRA would round a small update away."""
    from vllm import LLM

    gc.collect()  # the engines of players that have finished
    settings = ENGINE_SETTINGS | {
        "model": str(Path(name).resolve()) if Path(name).exists() else name,
        "max_model_len": min(model_context(base or name), DEFAULT_CONTEXT),
        "logprobs_mode": "processed_logprobs",
        "enforce_eager": not torch.cuda.is_available(),
    }
    if torch.cuda.is_available():
        weights = 2 * weightless_model(base or name, torch.bfloat16, **base_options(name, {})).num_parameters()
        share = weights / users.get("tensor_parallel_size", 1) / torch.cuda.get_device_properties(0).total_memory
        settings["gpu_memory_utilization"] = min(max(share + CACHE_SHARE, LEAST_SHARE), MOST_SHARE)
    scratch = tempfile.TemporaryDirectory(prefix="haggler-merged-")
    try:
        if base:
            save_merged(name, Path(scratch.name))
            settings["model"] = scratch.name
        engine = _started(LLM, settings | users)
    except BaseException:
        scratch.cleanup()
        raise
    weakref.finalize(engine, scratch.cleanup)
    return engine


def _started(engine_class: Any, settings: dict[str, Any]) -> Any:
    try:
        return engine_class(**settings)
    except (TypeError, ValueError, RuntimeError) as error:
        cause = " ".join(str(error).split())[:400]
        advice = "HAGGLER_VLLM passes it settings; three models at once need a gpu_memory_utilization of 0.3"
        raise InputError(f"vLLM did not start: {cause} ({advice})") from None


def _users_settings() -> dict[str, Any]:
    settings = parse_yaml(os.environ.get("HAGGLER_VLLM", ""), "HAGGLER_VLLM") or {}
    if not isinstance(settings, dict):
        raise InputError("HAGGLER_VLLM: expected keywords of vllm.LLM, as in '{tensor_parallel_size: 2}'")
    return settings
