"""FSDP for the frozen weights of a model's layers, which are nearly all of its size.

The adapter, the embeddings and the output layer stay whole on each process. So the sampler and the scorer read the
output layer as ever, DistributedDataParallel averages the gradients, and checkpoints are like any other run's.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import torch
import torch.distributed as dist
from torch import Tensor
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FSDPModule, fully_shard
from torch.distributed.tensor import DTensor

from haggler.agents.local.forward import bare, row_states
from haggler.configs.errors import InputError


def shard(model: Any, device: torch.device) -> None:
    """Moves a layer at a time to the device, so the whole model need only fit in the machine's own memory."""
    decoder, mesh = model.get_decoder(), init_device_mesh(device.type, (dist.get_world_size(),))
    if not hasattr(decoder, "layers"):
        raise InputError(f"fsdp: cannot find the layers of a {model.config.model_type} model")
    for layer in decoder.layers:
        adapter = {weight for weight in layer.parameters() if weight.requires_grad}
        fully_shard(layer, mesh=mesh, ignored_params=adapter, reshard_after_forward=True)
    # A root with no weights of its own lets FSDP fetch each layer while the one before it runs.
    fully_shard(decoder, mesh=mesh, ignored_params={w for w in decoder.parameters() if not isinstance(w, DTensor)})
    shards = [name for name, weight in model.named_parameters() if isinstance(weight, DTensor)]
    torch.nn.parallel.DistributedDataParallel._set_params_and_buffers_to_ignore_for_model(model, shards)


def is_sharded(model: Any) -> bool:
    return isinstance(bare(model).get_decoder(), FSDPModule)


def whole(weight: Tensor) -> Tensor:
    """Every process must ask for the same weight together."""
    return weight.full_tensor() if isinstance(weight, DTensor) else weight


@contextmanager
def allowing_shards() -> Iterator[None]:
    """On a GPU accelerate refuses DistributedDataParallel a model with shards, even those that it will ignore."""
    with mock.patch("accelerate.accelerator.model_has_dtensor", return_value=False):
        yield


@contextmanager
def in_lockstep(model: Any) -> Iterator[None]:
    """Every process enters this together, and may then make its own number of forward passes without gradients.

    A pass needs every process's shards, so one that has finished joins the others' passes, with a single token.
    """
    if not is_sharded(model):
        yield
        return
    model = bare(model)

    def anyone_goes_on(going_on: bool) -> bool:
        count = torch.tensor(int(going_on), device=model.device)
        dist.all_reduce(count)
        return bool(count)

    def announce(*_: Any) -> None:
        anyone_goes_on(True)

    with model.get_decoder().register_forward_pre_hook(announce, prepend=True):
        yield
    with torch.no_grad():
        while anyone_goes_on(False):
            row_states(model, [[0]])
