"""DeBERTa's layers on a CPU, over inputs that lie end to end.

Nothing is padded. The linear layers take the tokens of all inputs at once, and attention takes one input at a time.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import torch
from torch import Tensor

from .cpu_layers import Products, after_attention, linear
from .errors import Stopped
from .fast_deberta import Tables, aligned, attention_scale
from .interfaces import ClassifierInput

if TYPE_CHECKING:
    from transformers import DebertaV2ForSequenceClassification
    from transformers.models.deberta_v2.modeling_deberta_v2 import DebertaV2Layer

_ROWS = 128  # about so many tokens meet the table together, since a block of rows needs fewer offsets than all do
_SCORES = 600_000  # as many heads go together as have at most this many scores: more leave the cache, fewer cost calls


@dataclass(frozen=True)
class PackedDeberta:
    model: DebertaV2ForSequenceClassification
    tables: list[Tables]  # for each layer
    products: list[Products]  # for each layer but the last, which is always exact
    has_token_types: bool

    def logits(self, inputs: Sequence[ClassifierInput], should_stop: Callable[[], bool] | None = None) -> Tensor:
        logits: Tensor = self.model.classifier(self.model.pooler(self.first_tokens(inputs, should_stop)[:, -1:]))
        return logits

    def first_tokens(self, inputs: Sequence[ClassifierInput], should_stop: Callable[[], bool] | None = None) -> Tensor:
        """[input, layer, feature]"""
        *layers, last = cast("Sequence[DebertaV2Layer]", self.model.deberta.encoder.layer)
        lengths = [len(item.input_ids) for item in inputs]
        states, firsts = torch.cat([self._embedded(item) for item in inputs]), []
        for layer, products, tables in zip(layers, self.products, self.tables[:-1], strict=True):
            if should_stop and should_stop():
                raise Stopped
            states = _run_layer(layer, products, states, lengths, tables)
            firsts.append(_first_rows(states, lengths))
        return torch.stack([*firsts, _run_last_layer(last, states, lengths, self.tables[-1])], 1)

    def token_logits(
        self, inputs: Sequence[ClassifierInput], width: int, should_stop: Callable[[], bool] | None = None
    ) -> Tensor:
        """[input, token, class] of a token classifier, with zeros after each input's tokens up to `width`."""
        layers = cast("Sequence[DebertaV2Layer]", self.model.deberta.encoder.layer)
        lengths = [len(item.input_ids) for item in inputs]
        states = torch.cat([self._embedded(item) for item in inputs])
        for layer, products, tables in zip(
            layers, [*self.products, Products.exact(layers[-1])], self.tables, strict=True
        ):
            if should_stop and should_stop():
                raise Stopped
            states = _run_layer(layer, products, states, lengths, tables)
        logits = self.model.classifier(states).split(lengths)
        return torch.stack([torch.nn.functional.pad(own, (0, 0, 0, width - len(own))) for own in logits])

    def _embedded(self, item: ClassifierInput) -> Tensor:
        ids, types = torch.tensor([[item.input_ids], [item.token_type_ids]], device="cpu")
        states: Tensor = self.model.deberta.embeddings(ids, types if self.has_token_types else None)[0]
        return states


def _run_layer(layer: DebertaV2Layer, products: Products, states: Tensor, lengths: list[int], tables: Tables) -> Tensor:
    contexts, scale = torch.empty_like(states), attention_scale(layer.attention.self)
    for own in zip(*(part.split(lengths) for part in (*products.project(states), contexts)), strict=True):
        _attend(*own, tables=tables, scale=scale)
    return after_attention(layer, products, contexts, states)


def _run_last_layer(layer: DebertaV2Layer, states: Tensor, lengths: list[int], tables: Tables) -> Tensor:
    """Only each input's first token is classified, so only that one is computed."""
    attention = layer.attention.self
    firsts, scale = _first_rows(states, lengths), attention_scale(attention)
    contexts = torch.empty_like(firsts)
    queries = linear(attention.query_proj, firsts).split(1)
    keys, values = (linear(own, states).split(lengths) for own in (attention.key_proj, attention.value_proj))
    for own in zip(queries, keys, values, contexts.split(1), strict=True):
        _attend(*own, tables=tables, scale=scale)
    return after_attention(layer, Products.exact(layer), contexts, firsts)


def _first_rows(states: Tensor, lengths: list[int]) -> Tensor:
    return torch.stack([own[0] for own in states.split(lengths)])


def _attend(*rows: Tensor, tables: Tables, scale: float) -> None:
    """Given one input's queries, keys and values, fill in the contexts that follow them."""
    heads, size = len(tables[0]), tables[0].shape[2]
    by_head = [part.view(len(part), heads, size).transpose(0, 1) for part in rows]
    wanted, length = len(rows[0]), len(rows[1])
    together = max(count for count in range(1, heads + 1) if count == 1 or _fit(count, heads, wanted * length))
    scores = rows[0].new_empty(together, wanted, length)
    groups = (part.split(together) for part in (*by_head, *tables))
    for query, key, value, context, offset_keys, offset_queries in zip(*groups, strict=True):
        for place, block in _by_offset(key, offset_queries, wanted):
            scores[:, :, place] = block.mT
        for place, block in _by_offset(query, offset_keys, length):
            scores[:, place].add_(block)
        scores.baddbmm_(query, key.mT, alpha=scale)
        context.copy_(torch.softmax(scores, -1, out=scores).bmm(value))


def _fit(count: int, heads: int, scores: int) -> bool:
    return heads % count == 0 and count * scores <= _SCORES


def _by_offset(tokens: Tensor, table: Tensor, columns: int) -> Iterator[tuple[slice, Tensor]]:
    """Blocks of [head, row, column]: token `row` times the entry `column - row` places from the table's middle."""
    heads, length, _ = tokens.shape
    step = -(-length // max(1, round(length / _ROWS)))
    for start in range(0, length, step):
        rows = min(step, length - start)
        first, width = table.shape[1] // 2 + 1 - start - rows, aligned(rows + columns - 1)
        products = tokens[:, start : start + rows].bmm(table[:, first : first + width].mT)
        # Each row starts one place further left than the row above it.
        yield (
            slice(start, start + rows),
            products.as_strided((heads, rows, columns), (rows * width, width - 1, 1), rows - 1),
        )
