"""A layer's matrix products in 8-bit integers, for the quick setting.

Plain quantisation changes half of DeBERTa's verdicts, since a few tokens and features are a hundred times as large
as the rest. So each token and each row of weights has a scale of its own, and a sample of the layer's input says which
features to shrink and what the rounded weights get wrong on average. No result depends on what else is in the batch.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn import Linear

from .cpu_layers import Products, linears_of

_SMOOTHING = 0.35  # how much of a feature's size moves into the weights. From 0.75, those lose too much
_LEAST_GELU = -0.17

# Invented claims with their evidence, from which a model's usual activations are taken.
SAMPLE = (
    (
        "The council approved the new bridge in 2019 after two years of debate.",
        "Harbour Bridge: The city council did not approve the bridge until March 2021, when 7 of its 12 members voted "
        'for it. Work began that autumn, and cost $4.2 million. "We have waited long enough," the mayor said.',
    ),
    (
        "To make the soup, simmer lentils with onions for about half an hour.",
        "Rinse the lentils, then simmer them with two chopped onions for 30 minutes. Vitamin C dissolves in water, so "
        "long cooking destroys some of it. name: Corner Kitchen; hours: 9:00-17:00; outdoor seating: no; stars: 4.5.",
    ),
)


def in_int8(layers: Sequence[Any], run_sample: Callable[[list[Products]], object]) -> list[Products]:
    """`run_sample` takes some ordinary text through the layers, with the products that it is given."""
    samples: list[dict[str, Tensor]] = [{} for _ in layers]
    run_sample([_recording(Products.exact(layer), sample) for layer, sample in zip(layers, samples, strict=True)])
    return list(map(_products, layers, samples))


@cache
def largest_weight() -> int:
    """127 or 63, or 0 where the processor has no fast integer products. Without VNNI, pairs are summed in 16 bits."""
    processor: dict[str, bool] = getattr(torch.cpu, "get_capabilities", dict)()
    if not (processor.get("avx2") and torch.backends.mkldnn.is_available()):
        return 0
    return 127 if processor.get("avx512_vnni") or processor.get("avx_vnni") else 63


def _recording(products: Products, sample: dict[str, Tensor]) -> Products:
    def recorded(name: str) -> Callable[..., Any]:
        def product(states: Tensor, *residual: Tensor) -> Any:
            sample[name] = states
            return getattr(products, name)(states, *residual)

        return product

    return Products(*(recorded(field.name) for field in fields(Products)))


def _products(layer: Any, sample: dict[str, Tensor]) -> Products:
    *projections, merging, widening, narrowing = linears_of(layer)
    project = _Rounded.of(projections, sample["project"])
    merge = _Rounded.of([merging], sample["merge"])
    widen = _Rounded.of([widening], sample["widen"])
    narrow = _Rounded.of([narrowing], sample["narrow"], after_gelu=True)
    return Products(
        lambda states: project(states).chunk(3, 1),
        lambda contexts, states: merge(contexts).add_(states),
        lambda states: torch.ops.aten.gelu_(widen(states)),
        lambda widened, states: narrow(widened).add_(states),
    )


@dataclass(frozen=True)
class _Rounded:
    """Linear layers that share their input."""

    feature_scales: Tensor
    feature_shifts: Tensor
    zero: int  # the byte that stands for 0
    weights: Tensor  # in oneDNN's own layout
    weight_steps: Tensor
    weight_zeros: Tensor
    bias: Tensor

    @classmethod
    def of(cls, linears: Sequence[Linear], sample: Tensor, after_gelu: bool = False) -> Self:
        """GELU has a floor, so all 256 values can lie above it. Other input is centred."""
        weights, bias = torch.cat([own.weight for own in linears]), torch.cat([own.bias for own in linears])
        mean = sample.mean(0)
        origin = torch.full_like(mean, _LEAST_GELU) if after_gelu else mean
        sizes = (sample - origin).abs().amax(0)
        sizes = sizes.clamp(min=sizes.median().clamp(min=1e-6))  # a feature that slept in the sample may wake
        norms = torch.linalg.vector_norm(weights, dim=0)
        scales = norms.clamp(min=norms.median().clamp(min=1e-6) / 4) ** (1 - _SMOOTHING) / sizes**_SMOOTHING
        bias += weights @ mean
        weights /= scales
        steps = weights.abs().amax(1).clamp(min=1e-12) / largest_weight()
        weights.div_(steps[:, None]).round_()
        bias -= steps * (weights @ ((mean - origin) * scales))  # so that the mean input gives its exact output
        packed = torch.ops.onednn.qlinear_prepack(weights.to(torch.int8), [256, len(mean)])
        zeros = torch.zeros_like(steps, dtype=torch.long)
        return cls(scales, -origin * scales, 0 if after_gelu else 128, packed, steps, zeros, bias)

    def __call__(self, states: Tensor) -> Tensor:
        states = torch.addcmul(self.feature_shifts, states, self.feature_scales)
        steps = states.amax(1, keepdim=True)
        if self.zero:
            steps = steps.maximum(-states.amin(1, keepdim=True))
        steps = steps.clamp_(min=1e-12).div_(255 - self.zero)
        # The cast cuts off the fraction, so adding a half rounds.
        rounded = torch.addcmul(states.new_full([1], self.zero + 0.5), states, 1 / steps, out=states).to(torch.uint8)
        weights = self.weights, self.weight_steps, self.weight_zeros
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, self.zero, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self.bias, product, steps, out=product)
