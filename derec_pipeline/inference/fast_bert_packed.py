"""A BERT embedder on a CPU, over sentences that lie end to end, so that nothing is padded."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain, groupby
from typing import TYPE_CHECKING, Any, TypeGuard

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from .cpu_layers import Products, after_attention, are_plain
from .errors import Stopped

if TYPE_CHECKING:
    from transformers import BertModel, PreTrainedModel


def packs(model: PreTrainedModel) -> TypeGuard[BertModel]:
    config: Any = model.config
    is_encoder = type(model).__name__ == "BertModel" and not config.is_decoder
    return is_encoder and are_plain(list(model.get_submodule("encoder.layer").children()), config.hidden_act)


def mean_states(
    model: BertModel, sentences: Sequence[list[int]], should_stop: Callable[[], bool] | None = None
) -> Tensor:
    """For each sentence's token ids, the mean of their last states."""
    lengths = list(map(len, sentences))
    ids = torch.tensor([list(chain.from_iterable(sentences))], device="cpu")
    positions = torch.tensor([[place for length in lengths for place in range(length)]], device="cpu")
    states = model.embeddings(input_ids=ids, token_type_ids=torch.zeros_like(ids), position_ids=positions)[0]
    # Neighbours of one length go through attention together.
    shapes = [(len(list(run)), length) for length, run in groupby(lengths)]
    for layer in model.encoder.layer:
        if should_stop and should_stop():
            raise Stopped
        products = Products.exact(layer)
        contexts = _attend(products.project(states), shapes, model.config.num_attention_heads)
        states = after_attention(layer, products, contexts, states)
    return torch.stack([own.mean(0) for own in states.split(lengths)])


def _attend(projections: Sequence[Tensor], shapes: list[tuple[int, int]], heads: int) -> Tensor:
    sizes, contexts = [count * length for count, length in shapes], []
    for shape, *parts in zip(shapes, *(own.split(sizes) for own in projections), strict=True):
        query, key, value = (part.view(*shape, heads, -1).transpose(1, 2) for part in parts)
        contexts.append(scaled_dot_product_attention(query, key, value).transpose(1, 2).reshape_as(parts[0]))
    return torch.cat(contexts)
