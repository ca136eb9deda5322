"""--dry-run: a recipe's peak memory on one GPU, at the model's real shape, with no weights and no card.

The longest game goes through the model on fake tensors, which have sizes and no numbers.
"""

import weakref
from collections.abc import Callable
from typing import Any

import torch
from peft import LoraConfig, PeftConfig
from torch import Tensor
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from transformers import DynamicCache

from haggler.agents.local.caches import BATCH_TOKENS
from haggler.agents.local.forward import entropy_of, next_token_logprobs, row_states
from haggler.agents.local.model_files import base_options, model_context, weightless_model
from haggler.configs.errors import InputError
from haggler.train.model import add_adapter, longest_game, lora_layers, optimizer_for, weights_dtype
from haggler.train.run import Run
from haggler.train.scoring import HEAD_POSITIONS

GB = 1e9
BYTES_IN_4_BITS = 0.5 + 4 / 64  # with a float32 scale for every 64 weights
ASSUMED_CARD = 80  # GB, where the recipe names no min_gpu_memory


class _LiveBytes(TorchDispatchMode):
    """Adds up the storages that operations make, for as long as each lives."""

    def __init__(self, model: Any) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.now = self.peak = 0
        self._seen = weakref.WeakSet(tensor.untyped_storage() for tensor in (*model.parameters(), *model.buffers()))

    def __torch_dispatch__(self, operation: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = operation(*args, **kwargs or {})
        for tensor in tree_leaves(result):
            if isinstance(tensor, Tensor) and (storage := tensor.untyped_storage()) not in self._seen:
                self._seen.add(storage)
                self._add(storage.nbytes())
                weakref.finalize(storage, self._add, -storage.nbytes())
        return result

    def _add(self, size: int) -> None:
        self.now += size
        self.peak = max(self.peak, self.now)


def peak_memory(run: Run[Any]) -> dict[str, float]:
    """In GB, by what holds it. The parts add up to the peak of one process."""
    recipe, args = run.recipe, run.args
    model, length = _weightless(run), longest_game(run)
    listed = recipe.restrict_moves and run.market.dialect_for().grammar(run.market)
    tokens = min(length.terse if listed else length.wordy, model_context(run.base_model, **recipe.hub_options))
    games = args.per_device_train_batch_size

    def learn() -> None:
        states = row_states(model.train(), torch.zeros(games, tokens, dtype=torch.long))
        logprobs = next_token_logprobs(model, states.flatten(0, 1)[:HEAD_POSITIONS], None, 1.0)
        (logprobs[:, 0] + entropy_of(logprobs)).sum().backward()

    def play(rows: int) -> None:
        with torch.no_grad():
            row_states(model.eval(), torch.zeros(rows, tokens, dtype=torch.long), DynamicCache(config=model.config))

    parts = {"frozen weights": _frozen_bytes(model, run), "adapter and optimiser": _adapter_bytes(model, run)}
    with FakeTensorMode(allow_non_fake_inputs=True), torch.autocast("cpu", torch.bfloat16, enabled=args.bf16):
        _give_fake_weights(model)
        passes = {f"a step, on {games} x {tokens:,} tokens": _peak_of(learn, model)}
        if not run.uses_vllm:
            # A token tree holds the whole batch, with as much room again to grow.
            batch = getattr(args, "generation_batch_size", games) // args.world_size
            rows = 2 * batch if listed else max(1, min(batch, BATCH_TOKENS // tokens))
            passes[f"playing games of {tokens:,} tokens"] = _peak_of(lambda: play(rows), model)
    larger = max(passes, key=passes.__getitem__)
    parts[larger] = passes[larger]
    if run.uses_vllm and args.vllm_mode == "colocate":
        share, card = args.vllm_gpu_memory_utilization, recipe.min_gpu_memory or ASSUMED_CARD
        parts[f"vLLM, at {share:g} of a card of {card:g} GB"] = share * card * GB
    return {name: size / GB for name, size in parts.items()}


def report_memory(run: Run[Any]) -> None:
    parts = peak_memory(run)
    print(f"Peak memory of each process on a GPU, for {run.base_model}:")
    for name, size in (*parts.items(), ("in all, besides CUDA's own and gaps between tensors", sum(parts.values()))):
        print(f"{size:7.1f} GB  {name}")
    if (card := run.recipe.min_gpu_memory) and sum(parts.values()) > card:
        print(f"That is more than the recipe's min_gpu_memory, {card:g} GB.")


def _weightless(run: Run[Any]) -> Any:
    recipe, name = run.recipe, run.recipe.model_name_or_path
    model = weightless_model(run.base_model, weights_dtype(run), **base_options(name, recipe.hub_options))
    if name == run.base_model:
        config = LoraConfig(r=recipe.lora_r, lora_alpha=recipe.lora_alpha, **lora_layers(model, recipe))
    else:
        config = PeftConfig.from_pretrained(name, inference_mode=False)
    config.base_model_name_or_path = None
    with torch.device("meta"):
        model = add_adapter(model, config)
    for module in model.modules():
        if run.args.bf16 and hasattr(module, "cast_input_dtype_enabled"):
            module.cast_input_dtype_enabled = False  # as Policy does
    if getattr(run.args, "activation_checkpointing", False) or run.args.gradient_checkpointing:
        getattr(model, "activation_checkpointing_enable", model.gradient_checkpointing_enable)()
    return model


def _give_fake_weights(model: Any) -> None:
    for module in model.modules():
        for name, weight in list(module.named_parameters(recurse=False)):
            fake = torch.empty(weight.shape, dtype=weight.dtype)
            setattr(module, name, torch.nn.Parameter(fake, weight.requires_grad))
        for name, buffer in list(module.named_buffers(recurse=False)):
            setattr(module, name, torch.empty(buffer.shape, dtype=buffer.dtype))


def _peak_of(work: Callable[[], None], model: Any) -> float:
    try:
        with _LiveBytes(model) as live:
            work()
    except RuntimeError as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"--dry-run: a {model.config.model_type} model cannot run without numbers: {cause}") from None
    return float(live.peak)


def _frozen_bytes(model: Any, run: Run[Any]) -> float:
    recipe, size = run.recipe, 0.0
    in_layers = set(getattr(model.get_decoder(), "layers", torch.nn.Module()).parameters())
    for weight in (weight for weight in model.parameters() if not weight.requires_grad):
        if weight in in_layers and recipe.load_in_4bit and weight.dim() == 2:
            size += weight.numel() * BYTES_IN_4_BITS
        else:
            size += weight.nbytes / (run.args.world_size if weight in in_layers and recipe.fsdp else 1)
    return size


def _adapter_bytes(model: Any, run: Run[Any]) -> float:
    """Each weight in float32, with its gradient and two moments. SOAP adds two squares for each short side."""
    shapes = [weight.shape for weight in model.parameters() if weight.requires_grad]
    _, settings = optimizer_for(run.recipe, run.args) or (None, {})
    short = [side for shape in shapes for side in shape if side <= settings.get("max_precondition_dim", 0)]
    return float(4 * (4 * sum(shape.numel() for shape in shapes) + 2 * sum(side**2 for side in short)))
