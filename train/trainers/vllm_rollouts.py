"""Rollouts through the vLLM that TRL runs beside the trainer, or reaches as a server, and keeps in sync."""

from collections.abc import Collection
from typing import Any

import torch
from accelerate.utils import gather_object
from torch import Tensor

from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.local.vllm_sampler import Call, VllmSampler, Wanted

# TRL's own defaults would not do here.
VLLM_DEFAULTS = {
    "vllm_server_host": "127.0.0.1",
    # Its default weighs a game by the product of all its tokens' ratios, and drops it above a bound, so that
    # rounding noise alone would remove the long games.
    "vllm_importance_sampling_mode": "token_truncate",
}


class VllmRollouts:
    def __init__(self, generation: Any, context: int) -> None:
        """`generation` is the trainer's `VLLMGeneration`."""
        self.generation, self.context = generation, context
        # Here each call gathers the prompts of several processes, so one that stayed away would hang the rest.
        self._together = generation.mode == "server" or generation.tensor_parallel_size > 1

    def sampler(self, chat: ChatTokens, temperature: float, max_reply_tokens: int) -> VllmSampler:
        return VllmSampler(self._generate, self.context, chat, temperature, max_reply_tokens, self._agree)

    def _agree(self, wanted: Collection[Wanted]) -> set[Wanted]:
        return set(gather_object(list(wanted)) if self._together else wanted)

    def _generate(self, call: Call) -> list[tuple[list[int], list[float]]]:
        self.generation.generation_kwargs = call.settings
        # The 1 matters: with more, a server is sent only every n-th prompt.
        _, replies, logprobs, _, _ = self.generation.generate(call.contexts, None, 1)
        # TRL gives None for a NaN, and leaves a NaN out of its correction.
        return [
            (list(ids), [float("nan") if top[0] is None else top[0] for top in tops])
            for ids, tops in zip(replies, logprobs, strict=True)
        ]


def rounded_at_random(weights: Tensor) -> Tensor:
    """float32 to bfloat16, up or down with the chances that keep the mean.

    A weight of 0.02 moves in steps of 0.0001, far more than an update moves it, so rounding a merged adapter to the
    nearest would leave vLLM playing the base model. Its own LoRA support is no cure: that adds the update to
    activations that are already rounded, and on a CPU lost as much.
    """
    bits = weights.contiguous().view(torch.int32)
    return ((bits + torch.randint_like(bits, 2**16)) & -(2**16)).view(torch.float32).bfloat16()
