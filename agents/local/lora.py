"""Keeps a small LoRA update from being rounded away in bfloat16.

A weight of 0.02 moves in steps of 0.0001 there, and RL moves it by far less. peft and vLLM add the update to an output
that is already rounded, and merging adds it to a weight that is. Either way the sum rounds back to where it was, and
the model plays much as its base model does.
"""

from typing import Any

import torch
from peft.tuners.lora import Linear, LoraLayer
from torch import Tensor

GOLDEN_RATIO = 2_654_435_769  # its fractional part, in 32 bits


class LinearRoundingOnce(Linear):  # type: ignore[misc]
    """Adds the update within the frozen matrix product, while that is still in float32."""

    def forward(self, x: Tensor, *args: Any, **kwargs: Any) -> Any:
        weight, bias = self.base_layer.weight, self.base_layer.bias
        if weight.dtype == torch.float32 and not torch.is_autocast_enabled(x.device.type):
            return super().forward(x, *args, **kwargs)
        active = [name for name in self.active_adapters if name in self.lora_A]
        if len(active) != 1 or self.disable_adapters or self.merged or self.lora_variant or args or kwargs:
            return super().forward(x, *args, **kwargs)
        (name,) = active
        down, up = self.lora_A[name], self.lora_B[name]
        update = up(down(self.lora_dropout[name](self._cast_input_dtype(x, down.weight.dtype)))) * self.scaling[name]
        output = torch.addmm(update.to(weight.dtype).flatten(0, -2), x.flatten(0, -2), weight.T).view(update.shape)
        return output if bias is None else output + bias.to(output.dtype)


def rounding_once(model: Any) -> Any:
    """The same peft model. Layers of four bits, and a mixture's experts, keep peft's own arithmetic."""
    for module in model.modules():
        if type(module) is Linear and type(module.base_layer) is torch.nn.Linear:
            module.__class__ = LinearRoundingOnce
    return model


def rounded_stochastically(weights: Tensor) -> Tensor:
    """float32 to bfloat16, up or down with the chances that keep the mean.

    The draws are a fixed, evenly spread sequence, so an adapter gives the same merged weights on every device.
    """
    bits = weights.contiguous().view(torch.int32)
    draws = (torch.arange(bits.numel(), device=bits.device) * GOLDEN_RATIO >> 16) & (2**16 - 1)
    return ((bits + draws.int().view_as(bits)) & -(2**16)).view(torch.float32).bfloat16()


@torch.no_grad()
def merged(model: Any) -> Any:
    """The plain transformers model, with the adapter in its bfloat16 weights. This uses up the peft model."""
    for module in model.modules():
        if isinstance(module, LoraLayer):
            frozen = module.get_base_layer().float()
            module.merge()
            for weight in frozen.parameters():
                weight.data = rounded_stochastically(weight.data)
    return model.unload()
