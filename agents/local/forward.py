"""The two halves of a causal model's forward pass: hidden states for a token tree, and logits only where needed."""

import functools
import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import LlamaModel

Options = tuple[int, ...]


def bare(model: Any) -> Any:
    """The model inside a DistributedDataParallel wrapper, if there is one."""
    return getattr(model, "module", model)


@functools.cache
def _cache_keyword() -> str:
    """transformers is renaming this argument, and each version knows or warns about one of the names."""
    return "cache" if "cache" in inspect.signature(LlamaModel.forward).parameters else "past_key_values"


def hidden_states(
    model: Any, tokens: Any, depths: Any, visible: NDArray[np.bool_], cache: Any = None, **more: Any
) -> Tensor:
    """[tree, node, width] for a batch of token trees."""
    embeddings = bare(model).get_input_embeddings().weight
    device, dtype = embeddings.device, embeddings.dtype
    mask = torch.zeros(visible.shape, dtype=dtype, device=device)
    mask.masked_fill_(torch.from_numpy(~visible).to(device), torch.finfo(dtype).min)
    # Through the outermost forward, where DistributedDataParallel and autocast hook in.
    output = model(
        input_ids=torch.as_tensor(tokens, device=device),
        position_ids=torch.as_tensor(depths, device=device),
        attention_mask=mask[:, None],
        use_cache=cache is not None,
        output_hidden_states=True,
        logits_to_keep=torch.zeros(0, dtype=torch.long, device=device),
        **{_cache_keyword(): cache},
        **more,
    )
    states: Tensor = output.hidden_states[-1]
    return states


def next_token_logprobs(model: Any, hidden: Tensor, options: Sequence[Options] | None, temperature: float) -> Tensor:
    """[position, option], padded with -inf; or [position, vocabulary] when the choice is free.

    The sampler and the trainer both call this, which is what makes their distributions the same.
    """
    head, config = bare(model).get_output_embeddings(), bare(model).config.get_text_config()
    with torch.autocast(hidden.device.type, enabled=False):
        if options is None:
            logits, padding = head(hidden.to(head.weight.dtype)).float(), None
        else:
            width = max(map(len, options))
            ids = torch.tensor([[*row, *[-1] * (width - len(row))] for row in options], device=hidden.device)
            distinct, columns = ids.clamp(min=0).unique(return_inverse=True)
            bias = None if head.bias is None else head.bias[distinct].float()
            # In full precision: bfloat16 rounds a logit of 20 to the nearest eighth.
            logits = torch.nn.functional.linear(hidden.float(), head.weight[distinct].float(), bias).gather(1, columns)
            padding = ids < 0
        logits = logits * (getattr(config, "logit_scale", None) or 1) / (getattr(config, "logits_scaling", None) or 1)
        if cap := getattr(config, "final_logit_softcapping", None):
            logits = cap * torch.tanh(logits / cap)
        logits = logits / temperature
        logprobs: Tensor = (logits if padding is None else logits.masked_fill(padding, -torch.inf)).log_softmax(-1)
    return logprobs


def entropy_of(logprobs: Tensor) -> Tensor:
    return -(logprobs.exp() * logprobs.clamp(min=-1e4)).sum(-1)
