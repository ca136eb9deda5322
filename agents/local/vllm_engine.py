"""Samples replies through vLLM, from the same distribution as sampler.py, and starts it for the `vllm:` player."""

import gc
import itertools
import os
import random
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from peft import PeftConfig

from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.local.forward import Options
from haggler.agents.local.guide import allowed_ids, free_part
from haggler.agents.local.model_files import base_options, check_model, load_tokenizer, model_context, stop_ids
from haggler.agents.local.sampler import Choice, Reply, Request, SamplerMaker, append_token
from haggler.agents.manifest import adapter_folder
from haggler.configs.errors import InputError
from haggler.configs.files import parse_yaml

FREE: Options = ()
Wanted = Options | str  # of a call: one token among these, a free reply, or text in this grammar


class Call(NamedTuple):
    """What one call asks of vLLM. TRL's interface gives a whole call the same settings."""

    contexts: list[list[int]]
    rngs: list[random.Random]
    settings: dict[str, object]  # of vLLM's SamplingParams


Generate = Callable[[Call], list[tuple[list[int], list[float]]]]  # the ids for each context, with log-probabilities


class VllmSampler:
    """Samples replies through vLLM.

    Under a grammar it asks for one token at a time, naming those allowed; vLLM's prefix cache makes that cheap.

    Under a form, vLLM's own llguidance writes the free texts. The rest differs from game to game, and so goes a token
    at a time too.
    """

    games_at_once = 256  # in an evaluation

    def __init__(
        self,
        generate: Generate,
        limit: int,
        chat: ChatTokens,
        temperature: float,
        max_reply_tokens: int,
        agree: Callable[[Collection[Wanted]], Collection[Wanted]] = set,
    ) -> None:
        """Where processes must call vLLM together, `agree` gives the union of what each of them wants to ask."""
        self.generate, self.limit, self.agree = generate, limit, agree
        self.chat, self.temperature, self.max_reply_tokens = chat, temperature, max_reply_tokens

    def write(self, requests: Sequence[Request]) -> list[Reply | None]:
        """A reply for each request; None where the context has no room for one."""
        replies = {
            i: Reply() for i, ask in enumerate(requests) if len(ask.context) + self.max_reply_tokens <= self.limit
        }
        drafts = [_Draft(requests[index], reply, self.chat, self.max_reply_tokens) for index, reply in replies.items()]
        while drafts := [draft for draft in drafts if not draft.finished]:
            waiting: dict[Wanted, list[_Draft]] = defaultdict(list)
            for draft in drafts:
                waiting[draft.wanted].append(draft)
            for wanted in sorted(self.agree(waiting.keys()), key=repr):
                batch = waiting.get(wanted, [])
                contexts = [draft.request.context + draft.reply.ids for draft in batch]
                written = self.generate(Call(contexts, [draft.request.rng for draft in batch], self._settings(wanted)))
                for draft, (ids, logprobs) in zip(batch, written, strict=True):
                    draft.take(ids, logprobs)
        return [replies.get(index) for index in range(len(requests))]

    def wait_for_others(self) -> None:
        """A process whose games have ended joins the others' calls, with nothing to ask, until theirs have too."""
        while theirs := self.agree(()):
            for wanted in sorted(theirs, key=repr):
                self.generate(Call([], [], self._settings(wanted)))

    def _settings(self, wanted: Wanted) -> dict[str, object]:
        if wanted and isinstance(wanted, tuple):
            return {"temperature": self.temperature, "max_tokens": 1, "allowed_token_ids": list(wanted)}
        until = (
            {"structured_outputs": {"grammar": wanted}} if wanted else {"stop_token_ids": sorted(self.chat.stop_ids)}
        )
        return {"temperature": self.temperature, "max_tokens": self.max_reply_tokens, **until}


class _Draft:
    """A reply that is being written."""

    def __init__(self, request: Request, reply: Reply, chat: ChatTokens, max_reply_tokens: int) -> None:
        self.request, self.reply, self.chat, self.cap = request, reply, chat, max_reply_tokens
        self.trie, self.guide = request.trie, request.guide(chat, max_reply_tokens)

    @property
    def finished(self) -> bool:
        ids = self.reply.ids
        if self.trie:
            return not self.trie.options
        return bool(ids) and (not self.guide or ids[-1] in self.chat.stop_ids or len(ids) >= self.guide.cap)

    @property
    def wanted(self) -> Wanted:
        if not self.guide:
            return self.trie.options if self.trie else FREE
        return (not self.reply.ids and free_part(self.request.form or (), self.cap)) or allowed_ids(self.guide.mask)

    def take(self, ids: list[int], logprobs: list[float]) -> None:
        reply, start = self.reply, len(self.reply.ids)
        for place, (token, logprob) in enumerate(zip(ids, logprobs, strict=True), start):
            if self.guide and place > start and token in self.chat.stop_ids:
                break  # the end of the free part
            if place < len(reply.ids):
                if token != reply.ids[place]:
                    break  # the whole form forces a longer token than its free part does
                continue
            if self.guide and not self.guide.allows(token):
                if place > start:
                    break
                raise InputError("vLLM left a reply's form; start it with --structured-outputs-config.backend guidance")
            # vLLM gives no entropy, but the surprise of a sample has the entropy as its mean.
            reply.choices.append(Choice(place, self.trie, logprob, -logprob))
            self.trie = append_token(reply, token, self.trie)
            if self.guide:
                reply.follow(self.guide)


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
