"""Rollouts through the vLLM that TRL starts beside the trainer, or through its server, and the weights that they play.

TRL's own `generate` gives a whole call one grammar, and each game needs its own, so this calls the engine itself.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any
from unittest import mock

import torch
from accelerate.utils import broadcast_object_list, gather_object
from peft.tuners.lora import LoraLayer
from torch import Tensor
from torch.distributed.tensor import DTensor
from trl.generation import vllm_generation

from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.local.lora import rounded_stochastically
from haggler.agents.local.vllm_engine import ENGINE_SETTINGS, Prompt, VllmSampler, Written, generate_in
from haggler.configs.errors import InputError

SERVER_CALLS = 512  # in flight, with a reply in each
_trl_merge = vllm_generation._merge_lora


@contextmanager
def starting_vllm(args: Any, model: Any) -> Iterator[None]:
    """TRL has no key for some of vLLM's settings, and reports a missing server with a traceback."""
    on_cpu = {"enforce_eager": True, "dtype": model.dtype} if args.use_cpu else {}
    engine = getattr(vllm_generation, "LLM", None)  # there is none without vLLM
    engine = engine and partial(engine, revision=model.peft_config["default"].revision, **ENGINE_SETTINGS | on_cpu)
    try:
        with mock.patch.object(vllm_generation, "LLM", engine, create=True):
            yield
    except OSError as error:
        if not (args.use_vllm and args.vllm_mode == "server"):
            raise
        raise InputError(f"vllm_mode is server, but: {error}") from None


class VllmRollouts:
    """Takes over TRL's `VLLMGeneration`, whose `sync_weights` becomes `sync`."""

    def __init__(self, generation: Any, context: int) -> None:
        self.generation, self.context = generation, context
        # Otherwise each call gathers the prompts of several processes, so one that stayed away would hang the rest.
        self.is_own = generation.mode == "colocate" and generation.tensor_parallel_size == 1
        self._sleeps = generation.mode == "colocate" and generation.enable_sleep_mode
        self._cache_asleep, self._holds_base = self._sleeps, False
        # Sleep discards all the weights, and a server warns of each layer that it is not sent.
        self._keeps_weights, self._synced = generation.mode == "colocate" and not self._sleeps, False
        self._adapted = _adapted_modules(generation.model)
        self._trl_sync, generation.sync_weights = generation.sync_weights, self.sync
        self._trl_weights = generation._iter_named_params
        generation._iter_named_params = lambda: self._weights(_merged, self._keeps_weights and self._synced)
        if client := getattr(generation, "vllm_client", None):
            client.session.get_adapter(client.base_url).init_poolmanager(1, SERVER_CALLS)

    def sampler(
        self, chat: ChatTokens, temperature: float, max_reply_tokens: int, as_base: bool = False
    ) -> VllmSampler:
        """Only an engine that `is_own` can play `as_base`."""
        generate: Any = partial(self._in_engine, as_base=as_base) if self.is_own else self._together
        return VllmSampler(generate, self.context, chat, temperature, max_reply_tokens)

    def sync(self) -> None:
        self._trl_sync()
        self._synced, self._holds_base = True, False

    def finish_batch(self) -> None:
        """A process whose games have ended joins the others' calls, with nothing to ask, until theirs have too."""
        while not self.is_own and self._together([]) is not None:
            pass
        if self._sleeps and not self.generation._llm_weights_sleeping:
            self.generation.llm.sleep(level=2)
            self.generation._llm_weights_sleeping = self._cache_asleep = True

    def _in_engine(self, prompts: Sequence[Prompt], as_base: bool = False) -> list[Written]:
        """The seller and the `base` buyers take turns in one engine. Each keeps its own prefix cache, by a salt."""
        engine = self.generation.llm
        if self._cache_asleep:
            if self.generation._llm_weights_sleeping:
                self.sync()
            engine.wake_up(tags=["kv_cache"])
            self._cache_asleep = False
        if as_base != self._holds_base:
            weights = self._weights(_unmerged if as_base else _merged, only_adapted=True)
            for named in weights:
                engine.llm_engine.model_executor.driver_worker.model_runner.model.load_weights([named])
            self._holds_base = as_base
        return generate_in(engine, prompts, cache_salt="base" if as_base else "policy")

    def _together(self, prompts: Sequence[Prompt]) -> list[Written] | None:
        """None if no process has anything to ask."""
        by_process = gather_object([list(prompts)])
        if not any(by_process):
            return None
        accelerator = self.generation.accelerator
        on_server, rank = self.generation.mode == "server", accelerator.process_index
        size = len(by_process) if on_server else self.generation.tensor_parallel_size
        first = rank - rank % size  # of the processes that share an engine
        asked = [prompt for theirs in by_process[first : first + size] for prompt in theirs]
        if on_server:
            (written,) = broadcast_object_list([self._on_server(asked) if accelerator.is_main_process else None])
        else:
            written = self._in_engine(asked) if asked else []
        start = sum(map(len, by_process[first:rank]))
        return list(written[start : start + len(prompts)])

    def _on_server(self, prompts: Sequence[Prompt]) -> list[Written]:
        def ask(prompt: Prompt) -> Written:
            answer = self.generation.vllm_client.generate([prompt.context], generation_kwargs=prompt.settings)
            # TRL gives None for a NaN, and leaves a NaN out of its correction.
            logprobs = [float("nan") if top[0] is None else top[0] for top in answer["logprobs"][0]]
            return Written(answer["completion_ids"][0], logprobs)

        with ThreadPoolExecutor(SERVER_CALLS) as pool:
            return list(pool.map(ask, prompts))

    def _weights(self, merge: Callable[[Any, Tensor], Tensor], only_adapted: bool) -> Iterator[tuple[str, Tensor]]:
        with mock.patch.object(vllm_generation, "_merge_lora", merge):
            for name, weight in self._trl_weights():
                if not (only_adapted and self._adapted) or name.rpartition(".")[0] in self._adapted:
                    yield name, _whole(weight)


def _adapted_modules(model: Any) -> set[str]:
    """By vLLM's names for them. Empty if anything else learns, as in an adapter from elsewhere."""
    if any("lora_" not in name for name, weight in model.named_parameters() if weight.requires_grad):
        return set()
    return {name for name, module in model.get_base_model().named_modules() if isinstance(module, LoraLayer)}


def _merged(module: Any, weight: Tensor) -> Tensor:
    """TRL rounds to the nearest, which would leave vLLM playing the base model. agents/local/lora.py says why."""
    merged: Tensor = _trl_merge(module, _whole(weight).float())
    return rounded_stochastically(merged) if weight.dtype == torch.bfloat16 else merged.to(weight.dtype)


def _unmerged(_module: Any, weight: Tensor) -> Tensor:
    return weight


def _whole(weight: Tensor) -> Tensor:
    """Under FSDP every process must ask for the same weight together."""
    return weight.full_tensor() if isinstance(weight, DTensor) else weight
