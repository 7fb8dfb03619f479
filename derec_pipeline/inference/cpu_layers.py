"""An encoder layer's linear parts on a CPU, for rows of tokens from any number of inputs, without gradients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn import Linear

from .cpu_linear import prefers_onednn


@dataclass(frozen=True)
class Products:
    """The matrix products of one layer, each with the step that follows it."""

    project: Callable[[Tensor], Sequence[Tensor]]  # states to queries, keys and values
    merge: Callable[[Tensor, Tensor], Tensor]  # the heads' contexts, added to the states
    widen: Callable[[Tensor], Tensor]  # with GELU
    narrow: Callable[[Tensor, Tensor], Tensor]  # added to what was widened

    @classmethod
    def exact(cls, layer: Any) -> Self:
        """They read the layer's own weights, so nothing is copied and nothing can go stale."""
        *projections, merging, widening, narrowing = linears_of(layer)
        return cls(
            lambda states: [linear(own, states) for own in projections],
            partial(_added, merging),
            partial(_with_gelu, widening),
            partial(_added, narrowing),
        )


def after_attention(layer: Any, products: Products, contexts: Tensor, states: Tensor) -> Tensor:
    """The rest of a layer of BERT or DeBERTa, which name their parts alike."""
    attended = layer.attention.output.LayerNorm(products.merge(contexts, states))
    new_states: Tensor = layer.output.LayerNorm(products.narrow(products.widen(attended), attended))
    return new_states


def linears_of(layer: Any) -> list[Linear]:
    """Query, key and value, and then the three that follow attention."""
    own = layer.attention.self
    projections = [getattr(own, name, None) or getattr(own, f"{name}_proj") for name in ("query", "key", "value")]
    return [*projections, layer.attention.output.dense, layer.intermediate.dense, layer.output.dense]


def are_plain(layers: Sequence[Any], activation: object) -> bool:
    """Whether `Products` can stand in for the layers: no adapter, hook or other precision has a say in them."""
    return (
        activation == "gelu"
        and not torch.is_autocast_enabled("cpu")
        and not any(is_wrapped(part) for layer in layers for part in layer.modules())
        and all(_is_plain(own) for layer in layers for own in linears_of(layer))
    )


def is_wrapped(module: torch.nn.Module) -> bool:
    """Whether calling it does more than its class's `forward`, as after Accelerate has set its precision."""
    return bool(module._forward_hooks or module._forward_pre_hooks) or "forward" in vars(module)  # noqa: SLF001


def _is_plain(own: Linear) -> bool:
    if type(own) is not Linear or type(own.weight) is not torch.nn.Parameter or own.bias is None:
        return False
    return own.weight.is_cpu and own.weight.dtype == torch.float32


def linear(own: Linear, states: Tensor) -> Tensor:
    return _in_onednn(own, states, "none", [], "") if _wants_onednn() else torch.addmm(own.bias, states, own.weight.T)


def _with_gelu(own: Linear, states: Tensor) -> Tensor:
    if _wants_onednn():
        return _in_onednn(own, states, "gelu", [], "none")
    activated: Tensor = torch.ops.aten.gelu_(linear(own, states))
    return activated


def _added(own: Linear, states: Tensor, residual: Tensor) -> Tensor:
    if _wants_onednn():
        return linear(own, states).add_(residual)
    return (residual + own.bias).addmm_(states, own.weight.T)


def _wants_onednn() -> bool:
    return prefers_onednn() and bool(torch.backends.mkldnn.enabled)


def _in_onednn(own: Linear, states: Tensor, *following: object) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(states, own.weight, own.bias, *following)  # noqa: SLF001
    return product
