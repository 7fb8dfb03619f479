"""DeBERTa's attention on a CPU with a backward pass of its own, for training that leaves the offset tables frozen.

Autograd would keep several score matrices for each head, and undo each strided view the slow, general way.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

_ROWS = 128  # a block of rows needs fewer offsets than all the rows do
_SCORES = 600_000  # as many heads go together as have at most this many scores: more leave the cache


class FrozenOffsetAttention(torch.autograd.Function):
    """Takes one input's [head, token, feature], with only its first `length` tokens attended to."""

    @staticmethod
    def forward(
        ctx: Any, query: Tensor, key: Tensor, value: Tensor, keys: Tensor, queries: Tensor, scale: float, length: int
    ) -> Tensor:
        heads, tokens, _ = query.shape
        ctx.together = max(n for n in range(1, heads + 1) if n == 1 or (heads % n == 0 and n * tokens**2 <= _SCORES))
        weights, contexts = query.new_empty(heads, tokens, tokens), torch.empty_like(query)
        parts = (query, key, value, keys, queries, weights, contexts)
        for q, k, v, offset_keys, offset_queries, scores, context in _in_groups(parts, ctx.together):
            for rows, table in _blocks(offset_queries, tokens):
                for own, block in zip(scores, _skewed(k[:, rows].bmm(table.mT), tokens), strict=True):
                    own[:, rows] = block.T
            for rows, table in _blocks(offset_keys, tokens):
                scores[:, rows] += _skewed(q[:, rows].bmm(table.mT), tokens)
            scores.baddbmm_(q, k.mT, alpha=scale)
            scores[:, :, length:] = -torch.inf
            context.copy_(torch.softmax(scores, -1, out=scores).bmm(v))
        ctx.save_for_backward(*parts)
        ctx.scale = scale
        return contexts

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        results = [torch.empty_like(gradient) for _ in range(3)]
        tokens = gradient.shape[1]
        groups = _in_groups((*ctx.saved_tensors, gradient, *results), ctx.together)
        for q, k, v, offset_keys, offset_queries, weights, context, given, to_q, to_k, to_v in groups:
            to_v.copy_(weights.mT.bmm(given))
            scores = given.bmm(v.mT).sub_((given * context).sum(-1, keepdim=True)).mul_(weights)
            turned = torch.stack([own.T.contiguous() for own in scores])
            for result, own, other, offsets in ((to_q, scores, k, offset_keys), (to_k, turned, q, offset_queries)):
                result.copy_(own.bmm(other).mul_(ctx.scale))
                for rows, table in _blocks(offsets, tokens):
                    spread = own.new_zeros(len(own), rows.stop - rows.start, table.shape[1])
                    _skewed(spread, tokens).copy_(own[:, rows])
                    result[:, rows] += spread.bmm(table)
        return *results, None, None, None, None


def _in_groups(parts: tuple[Tensor, ...], heads: int) -> Iterator[tuple[Tensor, ...]]:
    return zip(*(part.split(heads) for part in parts), strict=True)


def _blocks(table: Tensor, tokens: int) -> Iterator[tuple[slice, Tensor]]:
    """Each block of rows with the offsets that it needs."""
    for start in range(0, tokens, _ROWS):
        rows = min(_ROWS, tokens - start)
        first = table.shape[1] // 2 + 1 - start - rows
        yield slice(start, start + rows), table.mT[..., first : first + rows + tokens].contiguous().mT


def _skewed(products: Tensor, columns: int) -> Tensor:
    """Each row starts one place further left than the row above it."""
    heads, rows, width = products.shape
    return products.as_strided((heads, rows, columns), (rows * width, width - 1, 1), rows - 1)
