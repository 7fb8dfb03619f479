"""Two CUDA devices that compute on the CPU. They find misplaced tensors, and say nothing of a GPU's speed or rounding.

A tensor is on a device if its storage is marked with one. The simulation holds in the thread that started it.
"""

from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import pytest
import torch
from huggingface_hub import constants
from kernels import LayerRepository
from torch import Tensor
from torch.overrides import TorchFunctionMode, redispatch_function
from transformers.utils import import_utils

CPU = torch.device("cpu")
_QUESTIONS = {
    Tensor.device.__get__: lambda device: device,
    Tensor.is_cpu.__get__: lambda device: device == CPU,
    Tensor.is_cuda.__get__: lambda device: device != CPU,
    Tensor.get_device: lambda device: -1 if device == CPU else device.index,
}
_MOVES = {"to", "cpu", "cuda", "type_as"}
# These take their device from their first argument, wherever the others are.
_ACROSS = {"copy_", "__getitem__", "__setitem__", "__set__", "view_as", "expand_as", "new_tensor", "is_set_to"}
_NO_COMPUTATION = {"device", "_parse_to", "_has_compatible_shallow_copy_type", "untyped_storage"}


class KernelFetched(BaseException):
    """No library's fallback may catch it."""


def _tensors(value):
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            if isinstance(item, Tensor | list | tuple):
                yield from _tensors(item)


def _device_of(tensor):
    return getattr(tensor.untyped_storage(), "simulated", CPU) if tensor.layout == torch.strided else CPU


def _placed(result, device):
    for tensor in _tensors(result) if device != CPU else ():
        tensor.untyped_storage().simulated = device
    return result


class _Devices(TorchFunctionMode):
    current = 0

    def named(self, device):
        device = torch.device("cuda", device) if isinstance(device, int) else torch.device(device)
        return torch.device("cuda", self.current) if device == torch.device("cuda") else device

    def select(self, device):
        self.current = self.named(device).index

    def __torch_function__(self, function, types, arguments=(), options=None):
        options, name = options or {}, function.__name__
        if function in _QUESTIONS and not arguments[0].is_meta:
            return _QUESTIONS[function](_device_of(arguments[0]))
        if name in _NO_COMPUTATION:
            return function(*arguments, **options)
        if name in _MOVES:
            return self._move(name, *arguments, **options)
        if name == "pin_memory":
            return arguments[0]
        if name == "backward":  # gradient checkpointing runs the model again in it
            with self:
                return redispatch_function(function, types, arguments, options)
        tensors = list(_tensors([*arguments, *options.values()]))
        if options.get("device") is not None:
            device = self.named(options["device"])
            if device.type == "meta":
                return function(*arguments, **options)
            result = function(*arguments, **options | {"device": CPU})
            is_shared = tensors and result is tensors[0] and _device_of(result) != device
            return _placed(result.clone() if is_shared else result, device)
        device = self._common(name, tensors)
        if name in ("numpy", "__array__") and device != CPU and not options.get("force"):
            raise TypeError(f"can't convert {device} device type tensor to numpy")
        return _placed(function(*arguments, **options), device)

    def _common(self, name, tensors):
        if name == "__getitem__" and {_device_of(own) for own in tensors[1:] if own.ndim} - {
            CPU,
            _device_of(tensors[0]),
        }:
            raise RuntimeError("indices should be either on cpu or on the same device as the indexed tensor")
        if name in _ACROSS:
            return _device_of(tensors[0])
        devices = {device for own in tensors if (device := _device_of(own)) != CPU or own.ndim}
        if len(devices) > 1:
            raise RuntimeError(f"Expected all tensors to be on the same device, but {name} found {devices}")
        return devices.pop() if devices else CPU

    def _move(self, name, tensor, *arguments, copy=False, **options):
        if arguments and isinstance(arguments[0], Tensor):
            device, dtype = _device_of(arguments[0]), arguments[0].dtype
        elif name == "to":
            device, dtype, *_ = torch._C._nn._parse_to(
                *(f"cuda:{a}" if type(a) is int else a for a in arguments), **options
            )
        else:
            device, dtype = next((own for own in arguments if own is not None), name), None
        device = _device_of(tensor) if device is None else self.named(device)
        if device.type == "meta":
            return tensor.to(device, dtype)
        return _placed(tensor.to(dtype or tensor.dtype, copy=copy or device != _device_of(tensor)), device)


def _forget_what_is_available():
    for function in vars(import_utils).values():
        if "cuda" in getattr(function, "__name__", "") or "bf16" in getattr(function, "__name__", ""):
            getattr(function, "cache_clear", bool)()


def _refuse_kernel(repository):
    raise KernelFetched(str(repository))


def _on_cpu(function):
    """CUDA's autocast is played by the CPU's."""
    return lambda _="cpu", *arguments, **options: function("cpu", *arguments, **options)


@contextmanager
def simulated_cuda():
    """Within it the Hub is offline, and the loading of a kernel from it raises `KernelFetched`."""
    devices = _Devices()
    answers = {
        "is_available": True,
        "device_count": 2,
        "is_bf16_supported": True,
        "is_current_stream_capturing": False,
        "get_device_capability": (8, 0),
        "get_device_name": "simulated",
        "mem_get_info": (2**34, 2**34),
        "max_memory_allocated": 2**30,
        "synchronize": None,
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, answer in answers.items():
            patch.setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
        patch.setattr(torch.cuda, "current_device", lambda: devices.current)
        patch.setattr(torch.cuda, "set_device", devices.select)
        patch.setattr(torch.cuda, "device", nullcontext)
        patch.setattr(torch.accelerator, "is_available", lambda: True)
        patch.setattr(torch.accelerator, "current_accelerator", lambda *_, **__: torch.device("cuda"))
        patch.setattr(torch.accelerator, "current_stream", lambda: SimpleNamespace(is_capturing=bool))
        patch.setattr(torch.version, "cuda", "12.8")
        for name in ("is_autocast_enabled", "set_autocast_enabled", "get_autocast_dtype", "set_autocast_dtype"):
            patch.setattr(torch, name, _on_cpu(getattr(torch, name)))
        # What a function saves for its gradient has no device yet, so checkpointing can compare only the shapes.
        patch.setitem(torch.utils.checkpoint._allowed_determinism_checks_to_fns, "default", Tensor.size)
        patch.setattr(constants, "HF_HUB_OFFLINE", True)
        patch.setattr(LayerRepository, "load", _refuse_kernel)
        patch.setenv("HF_DEACTIVATE_ASYNC_LOAD", "1")  # other threads have no devices
        patch.delenv("USE_HUB_KERNELS", raising=False)
        _forget_what_is_available()
        try:
            with devices:
                yield
        finally:
            _forget_what_is_available()
