"""Linear layers at a processor's full speed. Torch gives float32 products to MKL, which uses AVX-512 only on Intel."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode


def fast_linear_layers(device: torch.device) -> AbstractContextManager[object]:
    """In this thread, linear layers run in oneDNN where that is faster."""
    wanted = device.type == "cpu" and prefers_onednn() and not torch.is_autocast_enabled("cpu")
    return _InOneDnn() if wanted and torch.backends.mkldnn.enabled else nullcontext()


@cache
def prefers_onednn() -> bool:
    processor: dict[str, str] = getattr(torch.cpu, "get_capabilities", dict)()
    return (
        processor.get("cpu_name", "").startswith("AMD")
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
        and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    )


class _InOneDnn(TorchFunctionMode):
    def __torch_function__(
        self,
        func: Callable[..., object],
        types: object,
        args: Sequence[Any] = (),
        kwargs: dict[str, object] | None = None,
    ) -> object:
        if func is torch.nn.functional.linear and not kwargs and all(map(_is_plain, args)):
            return _Linear.apply(*args) if torch.is_grad_enabled() else _product(*args)  # type: ignore[no-untyped-call]
        return func(*args, **(kwargs or {}))


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, states: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        ctx.save_for_backward(states, weight)
        return _product(states, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        states, weight = ctx.saved_tensors
        rows = gradient.flatten(0, -2)
        parts: tuple[Callable[[], Tensor], ...] = (
            lambda: _product(gradient, weight.T),
            lambda: _product(rows.T, states.flatten(0, -2).T),
            lambda: rows.sum(0),
        )
        return tuple(part() if needed else None for part, needed in zip(parts, ctx.needs_input_grad, strict=False))


def _is_plain(value: Tensor | None) -> bool:
    """Whether oneDNN takes it: a missing bias, or a float32 tensor that is not quantised or sharded."""
    return value is None or (type(value) in (Tensor, torch.nn.Parameter) and value.dtype == torch.float32)


def _product(states: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(states, weight, bias, "none", [], "")  # noqa: SLF001
    return product
