"""A causal model's forward pass in parts: its frozen layers, its hidden states, and logits only where needed."""

import functools
import inspect
import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, cast
from unittest import mock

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
    positions = torch.as_tensor(depths, device=device)
    return row_states(model, tokens, cache, position_ids=positions, attention_mask=mask[:, None], **more)


def row_states(model: Any, tokens: Any, cache: Any = None, **more: Any) -> Tensor:
    """[row, position, width]: what the output layer would read. It is given nothing, so no logits are made."""
    states = []

    def intercept(_head: Any, inputs: tuple[Tensor]) -> Tensor:
        states.append(inputs[0])
        return inputs[0][:, :0]

    tokens = torch.as_tensor(tokens, device=bare(model).get_input_embeddings().weight.device)
    with bare(model).get_output_embeddings().register_forward_pre_hook(intercept):
        # Through the outermost forward, where DistributedDataParallel and autocast hook in.
        model(input_ids=tokens, use_cache=cache is not None, **{_cache_keyword(): cache}, **more)
    return states[0]


def next_token_logprobs(
    model: Any,
    hidden: Tensor,
    options: Sequence[Options] | None,
    temperature: float,
    masks: Sequence[bytes | None] = (),
) -> Tensor:
    """[position, option], padded with -inf; or with no options, [position, vocabulary], with -inf outside its mask.

    The sampler and the trainer both call this, which is what makes their distributions the same.
    """
    head, config = bare(model).get_output_embeddings(), bare(model).config.get_text_config()
    with torch.autocast(hidden.device.type, enabled=False):
        if options is None:
            logits = head(hidden.to(head.weight.dtype)).float()
            padding = _forbidden(masks, logits) if any(masks) else None
        else:
            width = max(map(len, options))
            ids = torch.tensor([[*row, *[-1] * (width - len(row))] for row in options], device=hidden.device)
            distinct, columns = ids.clamp(min=0).unique(return_inverse=True)
            bias = None if head.bias is None else head.bias[distinct].float()
            # In full precision: bfloat16 rounds a logit of 20 to the nearest eighth.
            logits = torch.nn.functional.linear(hidden.float(), head.weight[distinct].float(), bias).gather(1, columns)
            padding = ids < 0
        logits = logits * _logit_scale(config)
        if cap := getattr(config, "final_logit_softcapping", None):
            logits = cap * torch.tanh(logits / cap)
        logits = logits / temperature
        logprobs: Tensor = (logits if padding is None else logits.masked_fill(padding, -torch.inf)).log_softmax(-1)
    return logprobs


def _forbidden(masks: Sequence[bytes | None], logits: Tensor) -> Tensor:
    distinct, size = list(dict.fromkeys(masks)), logits.size(1)
    table = np.zeros((len(distinct), size), bool)
    for row, mask in zip(table, distinct, strict=True):
        if mask:
            row[:] = np.unpackbits(np.frombuffer(mask, np.uint8), count=size, bitorder="little") == 0
    return torch.from_numpy(table).to(logits.device)[[distinct.index(mask) for mask in masks]]


def _logit_scale(config: Any) -> float:
    """Each family has its own name for it. `head_error` shows when one is missing here."""
    names = ("logit_scale", "output_multiplier", "lm_head_multiplier")
    scale = math.prod(getattr(config, name, None) or 1.0 for name in names)
    scaling: float = getattr(config, "logits_scaling", None) or 1.0
    if config.model_type == "hyperclovax":
        return scale * scaling
    return scale if config.model_type == "minicpm3" else scale / scaling  # which scales the hidden state instead


@torch.no_grad()
def head_error(model: Any) -> float:
    """How far `next_token_logprobs` is from the model's own, as the largest KL divergence over a few positions."""
    tokens = torch.arange(10, 18, device=model.device)[None]
    states: list[Tensor] = []
    with model.get_output_embeddings().register_forward_pre_hook(lambda _, inputs: states.append(inputs[0])):
        own = model(input_ids=tokens, use_cache=False).logits[0].float().log_softmax(-1)
    ours = next_token_logprobs(model, states[0][0], None, 1.0)
    return float((own.exp() * (own - ours)).sum(-1).max())


def entropy_of(logprobs: Tensor) -> Tensor:
    return -(logprobs.exp() * logprobs.clamp(min=-1e4)).sum(-1)


def frozen_layers(model: Any) -> list[Any]:
    """Those before the first that learns. None if none learns, or if later layers read their keys and values."""
    model = bare(model)
    layers = list(getattr(model.get_decoder(), "layers", ()))
    frozen = list(itertools.takewhile(lambda layer: not _learns(layer), layers))
    shares_keys = getattr(model.config.get_text_config(), "num_kv_shared_layers", 0)
    # Under FSDP every process must run the same layers, and some have nothing to replay.
    if any(hasattr(layer, "unshard") for layer in frozen):
        return []
    return [] if shares_keys or _learns(model.get_input_embeddings()) or len(frozen) == len(layers) else frozen


def _learns(module: Any) -> bool:
    return any(weight.requires_grad for weight in module.parameters())


@contextmanager
def recording(layers: Sequence[Any]) -> Iterator[list[Tensor]]:
    """Collects the last layer's output in each forward pass, where that is one tensor."""
    outputs: list[Tensor] = []

    def keep(_layer: Any, _inputs: Any, output: Any) -> None:
        if isinstance(output, Tensor):
            outputs.append(output)

    hooks = [layer.register_forward_hook(keep) for layer in layers[-1:]]
    try:
        yield outputs
    finally:
        for hook in hooks:
            hook.remove()


@contextmanager
def read_only_at(model: Any, places: Sequence[int]) -> Iterator[None]:
    """Within this, the hidden states are right only at these places, counted through the whole batch.

    No other token reads what the last layer's MLP gives, and that is a fifth of the work of a model of four layers.
    """
    layers: Sequence[Any] = getattr(bare(model).get_decoder(), "layers", ())
    mlp = getattr(layers[-1], "mlp", None) if len(layers) else None
    # A mixture of experts may return more than states, and a checkpointed layer runs again after this has ended.
    if not hasattr(mlp, "down_proj") or getattr(layers[-1], "gradient_checkpointing", True):
        yield
        return
    whole, index = cast(Any, mlp).forward, torch.tensor(sorted(set(places)), device=bare(model).device)

    def at_places(states: Tensor) -> Tensor:
        output = whole(states.flatten(0, 1)[index][None])[0]
        return cast(Tensor, output.new_zeros(states.shape).flatten(0, 1).index_put((index,), output).view(states.shape))

    with mock.patch.object(mlp, "forward", at_places):
        yield


@contextmanager
def replaying(layers: Sequence[Any], output: Tensor) -> Iterator[None]:
    """Within this, the layers compute nothing, and the next one is given `output`."""
    with ExitStack() as stack:
        for layer in layers:
            stack.enter_context(mock.patch.object(layer, "forward", lambda *_, **__: output))
        yield
