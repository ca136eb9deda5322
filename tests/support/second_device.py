"""A simulated GPU: a device of its own to torch, whose numbers are computed on the CPU.

Like CUDA it refuses tensors of two devices in one operation, and cannot be read as a NumPy array. It shows nothing
of CUDA's kernels or of NCCL. A process cannot unregister it, so only one that is started for the purpose imports this.
"""

import contextlib
import os
import sys
from types import SimpleNamespace

import torch
from torch.utils import _pytree as pytree
from torch.utils import backend_registration
from torch.utils._python_dispatch import return_and_correct_aliasing

aten, CPU = torch.ops.aten, torch.device("cpu")


class _Module(backend_registration._DummyBackendModule):
    """What `torch.cuda` is to a real one."""

    get_amp_supported_dtype = staticmethod(lambda: [torch.bfloat16])
    get_rng_state = staticmethod(lambda *_: torch.get_rng_state())
    device = staticmethod(lambda *_: contextlib.nullcontext())
    set_rng_state = set_device = synchronize = empty_cache = staticmethod(lambda *_: None)


backend_registration._setup_privateuseone_for_python_backend("second", _Module())
DEVICE = torch.device("second", 0)
torch._C._set_only_lift_cpu_tensors(True)  # torch.tensor(..., device=...) then copies from the CPU
torch.autograd.set_multithreading_enabled(False)  # a device's own thread would wait for the interpreter
# CUDA takes indices from the CPU too.
INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)


class Remote(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, local):
        layout = {"strides": local.stride(), "storage_offset": local.storage_offset(), "dtype": local.dtype}
        remote = cls._make_wrapper_subclass(cls, local.shape, device=DEVICE, **layout)
        remote.local = local
        return remote

    @classmethod
    def __torch_dispatch__(cls, operation, _types, args, kwargs=None):
        kwargs = kwargs or {}
        may_mix = operation.overloadpacket in INDEXING and isinstance(args[0], Remote)
        if operation is not aten.copy_.default:
            _refuse_mixed(operation, args[2:] if may_mix else (*args, *kwargs.values()))
        local_kwargs = {key: CPU if key == "device" else _local(value) for key, value in kwargs.items()}
        if operation is aten.histc.default:  # which takes whole numbers on CUDA alone
            return Remote(operation(args[0].local.float(), *args[1:], **kwargs).to(args[0].dtype))
        result = operation(*_local(args), **local_kwargs)
        if kwargs.get("device") == CPU or (operation is aten.copy_.default and not isinstance(args[0], Remote)):
            return result
        return return_and_correct_aliasing(operation, args, kwargs, pytree.tree_map_only(torch.Tensor, Remote, result))

    # The rest lets a module be moved here, printed and saved.
    def __tensor_flatten__(self):
        return ["local"], None

    @staticmethod
    def __tensor_unflatten__(parts, *_):
        return Remote(parts["local"])

    def __repr__(self):
        return f"Remote({self.local})"

    def __reduce_ex__(self, protocol):
        return self.local.__reduce_ex__(protocol)

    def tolist(self):
        return self.local.tolist()

    def untyped_storage(self):
        return self.local.untyped_storage()

    def data_ptr(self):
        return self.local.data_ptr()


def _local(value):
    if isinstance(value, list | tuple):
        return [_local(part) for part in value]
    return value.local if isinstance(value, Remote) else value


def _refuse_mixed(operation, values):
    for value in values:
        if isinstance(value, list | tuple):
            _refuse_mixed(operation, value)
        elif isinstance(value, torch.Tensor) and not isinstance(value, Remote) and value.dim():
            raise RuntimeError(f"{operation}: expected all tensors to be on the same device")


def _factory(operation):
    return lambda *args, **kwargs: Remote(operation(*args, **kwargs | {"device": CPU}))


def _autocast(operation):
    def in_bfloat16(*args, **kwargs):
        with torch.autocast(DEVICE.type, enabled=False):
            args, kwargs = pytree.tree_map_only(torch.Tensor, _halved, (args, kwargs))
            return operation(*args, **kwargs)

    return in_bfloat16


def _halved(tensor):
    return tensor.bfloat16() if tensor.is_floating_point() else tensor


_kernels, _fallbacks = torch.library.Library("aten", "IMPL"), torch.library.Library("_", "IMPL")
_fallbacks.fallback(torch.library.fallthrough_kernel, "AutocastPrivateUse1")
for name in ("linear", "matmul", "addmm", "scaled_dot_product_attention"):
    _kernels.impl(name, _autocast(getattr(aten, name).default), "AutocastPrivateUse1")
for made in (aten.empty.memory_format, aten.empty_strided.default, aten.eye.default, aten.eye.m):
    _kernels.impl(made, _factory(made), "PrivateUse1")
for made in (aten.arange.default, aten.arange.start, aten.arange.start_step):
    _kernels.impl(made, _factory(made), "PrivateUse1")


class _TorchWithACard:
    cuda = SimpleNamespace(
        is_available=lambda: True,
        device_count=lambda: 1,
        is_bf16_supported=lambda **_: True,
        get_device_name=lambda: "simulated",
        get_device_properties=lambda _: SimpleNamespace(name="simulated", total_memory=80e9),
        max_memory_allocated=lambda: 0,
        reset_peak_memory_stats=lambda: None,
    )

    def __getattr__(self, name):
        return getattr(torch, name)


def install(patch):
    """Haggler's modules, as far as they are imported, then see a card of 80 GB, and the libraries use this device."""
    os.environ["ACCELERATE_TORCH_DEVICE"] = str(DEVICE)
    for name, module in list(sys.modules.items()):
        if name.startswith("haggler.") and vars(module).get("torch") is torch:
            patch.setattr(module, "torch", _TorchWithACard())
    to = torch.nn.Module.to

    def moved(module, *args, **kwargs):
        return to(module, *(DEVICE if arg == "cuda" else arg for arg in args), **kwargs)

    patch.setattr(torch.nn.Module, "to", moved)
    patch.setattr(torch.accelerator, "empty_cache", lambda: None)
    patch.setattr("transformers.training_args.is_torch_bf16_gpu_available", lambda: True)
    patch.setattr("accelerate.accelerator.is_bf16_available", lambda *_: True)
    for module in ("peft.utils.save_and_load", "peft.peft_model"):
        patch.setattr(f"{module}.infer_device", lambda: "cpu")  # where safetensors can load
