"""The layers below an adapter never change, so the trainer can start from what they gave the sampler."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

from torch import Tensor

from haggler.agents.local.forward import bare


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
def replaying(layers: Sequence[Any], output: Tensor) -> Iterator[None]:
    """Within this, the layers compute nothing, and the next one is given `output`."""
    with ExitStack() as stack:
        for layer in layers:
            stack.enter_context(mock.patch.object(layer, "forward", lambda *_, **__: output))
        yield
