"""DeBERTa-v2/v3 classification over the stock weights, with the stock results and less work.

DeBERTa adds two terms to each attention score: query i against the key of the offset i - j, and key j against the
query of that offset. Stock code projects the whole offset table on every call, repeats it for each input, and gathers
both terms. Here the table is projected once and laid out by offset, so that each term is a strided view of one matrix
product, and their sum is the bias of fused attention. For a whole input's class, the last layer computes one token.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeGuard, cast

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from torch.utils.checkpoint import checkpoint

from .cpu_linear import fast_linear_layers
from .errors import Stopped
from .fast_deberta_gradients import FrozenOffsetAttention

if TYPE_CHECKING:
    from transformers import DebertaV2ForSequenceClassification, PreTrainedModel
    from transformers.models.deberta_v2.modeling_deberta_v2 import DebertaV2Layer, DisentangledSelfAttention

Tables = tuple[Tensor, Tensor]

_STOCK = "transformers.models.deberta_v2.modeling_deberta_v2.DebertaV2For"
_ALIGNMENT = 8  # a GPU's fast matrix kernels need sizes that are multiples of this
# A CPU takes attention a few heads at a time: whole score matrices leave its cache, and each is fresh memory to map.
_CPU_HEADS = 2
_CPU_ROWS = 128  # a block of rows needs fewer offsets than all the rows do


def covers(model: PreTrainedModel) -> TypeGuard[DebertaV2ForSequenceClassification]:
    """Whether `FastDeberta` computes what this model's own forward pass does."""
    kind = f"{type(model).__module__}.{type(model).__name__}"
    if kind not in (f"{_STOCK}SequenceClassification", f"{_STOCK}TokenClassification"):
        return False
    config = model.config
    deberta = cast("DebertaV2ForSequenceClassification", model).deberta
    return (
        getattr(config, "relative_attention", False)
        and getattr(config, "share_att_key", False)
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
        and deberta.encoder.conv is None
        and deberta.z_steps <= 1
        and len(set(getattr(model, "hf_device_map", {}).values())) <= 1
    )


class FastDeberta:
    """Logits for right-padded inputs of up to `window` tokens. It trains too, with each of the model's dropouts."""

    def __init__(self, model: DebertaV2ForSequenceClassification, window: int) -> None:
        self._model = model
        encoder = model.deberta.encoder
        span = encoder.rel_embeddings.num_embeddings // 2
        # Stock buckets, from the encoder: the offsets i - j of the last query, then those of the first.
        buckets = encoder.get_rel_pos(torch.empty(window + _ALIGNMENT, 0))[0]
        self._rows = (torch.cat([buckets[-1], buckets[0, 1:]]) + span).clamp(0, 2 * span - 1)
        self._kept: dict[DisentangledSelfAttention, tuple[object, Tables]] = {}

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_kept": {}}

    def __call__(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        token_type_ids: Tensor | None = None,
        *,
        should_stop: Callable[[], bool] | None = None,
        first_tokens: list[Tensor] | None = None,
    ) -> Tensor:
        """A list that is given as `first_tokens` gains that token's state after each layer."""
        model, device = self._model, input_ids.device.type
        encoder = model.deberta.encoder
        hidden = model.deberta.embeddings(input_ids=input_ids, token_type_ids=token_type_ids, mask=attention_mask)
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else hidden.dtype
        padding = None
        if device != "cpu" or not attention_mask.all():  # asking would make the host wait for a GPU
            # Half of the least value, so that adding scores to it cannot overflow.
            padding = (1 - attention_mask.to(dtype))[:, None, None, :] * (torch.finfo(dtype).min / 2)
        layers = cast("Iterable[DebertaV2Layer]", encoder.layer)
        pooler = getattr(model, "pooler", None)  # a token classifier has none
        for layer, tables in zip(layers, self.tables(hidden.shape[1], dtype), strict=True):
            if should_stop and should_stop():
                raise Stopped
            wanted = hidden[:, :1] if pooler and layer is encoder.layer[-1] else hidden
            arguments = (layer, wanted, hidden, tables, padding)
            if encoder.gradient_checkpointing and layer.training:
                hidden = checkpoint(_run_layer, *arguments, use_reentrant=False)
            else:
                hidden = _run_layer(*arguments)
            if first_tokens is not None:
                first_tokens.append(hidden[:, 0].clone())
        logits: Tensor = model.classifier(model.dropout(pooler(hidden) if pooler else hidden))
        return logits

    def tables(self, length: int, dtype: torch.dtype) -> Iterator[Tables]:
        """Each layer's offsets, for inputs of up to `length` tokens."""
        encoder = self._model.deberta.encoder
        offsets = encoder.get_rel_embedding()
        with torch.inference_mode(False):  # or a later training step could not use them
            self._rows = self._rows.to(offsets.device)
        shared = [p for child in encoder.children() if child is not encoder.layer for p in child.parameters()]
        for layer in cast("Iterable[DebertaV2Layer]", encoder.layer):
            yield self._tables(layer.attention.self, offsets, shared, length, dtype)

    def _tables(
        self,
        attention: DisentangledSelfAttention,
        offsets: Tensor,
        shared: Sequence[Tensor],
        length: int,
        dtype: torch.dtype,
    ) -> Tables:
        """A layer's tables are kept until its weights are trained, loaded, moved or cast."""
        weights = [*shared, *attention.query_proj.parameters(), *attention.key_proj.parameters()]
        if attention.training or (torch.is_grad_enabled() and any(p.requires_grad for p in weights)):
            self._kept.pop(attention, None)  # a fused optimiser changes weights without changing their version
            unused = len(self._rows) // 2 - length - _ALIGNMENT + 1
            return _project(attention, offsets, self._rows[unused : len(self._rows) - unused])
        state = dtype, state_of(weights)
        if attention not in self._kept or self._kept[attention][0] != state:
            with torch.inference_mode(False), torch.no_grad():  # a later training step may use them
                self._kept[attention] = state, _project(attention, offsets, self._rows)
        return self._kept[attention][1]


def state_of(weights: Iterable[Tensor]) -> list[object]:
    """It changes when the weights are loaded, moved, cast or changed in place.

    A fused optimiser leaves their version as it was, so a few values count too, where reading them waits for no GPU.
    """
    return [
        (p.data_ptr(), 0 if p.is_inference() else p._version, p.is_cpu and p.flatten()[:8].tolist())  # noqa: SLF001
        for p in weights
    ]


def _project(attention: DisentangledSelfAttention, offsets: Tensor, rows: Tensor) -> Tables:
    """The scaled keys of the offsets from the largest down, and their queries from the other end."""
    offsets = attention.pos_dropout(offsets)
    keys = (attention.key_proj(offsets) * attention_scale(attention)).index_select(0, rows)
    queries = (attention.query_proj(offsets) * attention_scale(attention)).index_select(0, rows.flip(0))
    return _laid_out(_split_heads(attention, keys[None])[0]), _laid_out(_split_heads(attention, queries[None])[0])


def _laid_out(table: Tensor) -> Tensor:
    """A CPU multiplies faster with the offsets innermost. A GPU needs the aligned rows that a head's size gives."""
    return table.mT.contiguous().mT if table.is_cpu else table.contiguous()


def _run_layer(layer: DebertaV2Layer, wanted: Tensor, hidden: Tensor, tables: Tables, padding: Tensor | None) -> Tensor:
    """The new states of the leading tokens `wanted`, which attend to all of `hidden`."""
    attention = layer.attention.self
    with fast_linear_layers(hidden.device):
        projected = attention.query_proj(wanted), attention.key_proj(hidden), attention.value_proj(hidden)
    by_head = [_split_heads(attention, projection) for projection in projected]
    dropout = attention.dropout.p if attention.training else 0.0
    trains_below_tables = projected[0].requires_grad and not any(table.requires_grad for table in tables)
    if trains_below_tables and hidden.is_cpu and wanted is hidden and not dropout:
        contexts = _contexts_by_input(by_head, tables, padding, attention_scale(attention))
    else:
        contexts = _contexts(by_head, tables, padding, dropout, attention_scale(attention))
    with fast_linear_layers(hidden.device):
        attended = layer.attention.output(contexts.flatten(2), wanted)
        states: Tensor = layer.output(layer.intermediate(attended), attended)
        return states


def _contexts(by_head: list[Tensor], tables: Tables, padding: Tensor | None, dropout: float, scale: float) -> Tensor:
    heads = _CPU_HEADS if by_head[0].is_cpu else len(tables[0])
    groups = [*(part.split(heads, 1) for part in by_head), *(table.split(heads) for table in tables)]
    contexts = []
    for query, key, value, keys, queries in zip(*groups, strict=True):
        bias = _offset_scores(query, keys, key.shape[2]) + _offset_scores(key, queries, query.shape[2]).mT
        if padding is not None:
            bias += padding
        contexts.append(_attend(query, key, value, bias, dropout, scale).transpose(1, 2))
    return _joined(contexts)


def _contexts_by_input(by_head: list[Tensor], tables: Tables, padding: Tensor | None, scale: float) -> Tensor:
    count, _, tokens, _ = by_head[0].shape
    lengths = [tokens] * count if padding is None else (padding == 0).flatten(1).sum(1).tolist()
    inputs = zip(*(part.contiguous() for part in by_head), lengths, strict=True)
    attend: Callable[..., Tensor] = FrozenOffsetAttention.apply
    contexts = [attend(*own, *tables, scale, length) for *own, length in inputs]
    return torch.stack([context.transpose(0, 1) for context in contexts])


def _attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor, dropout: float, scale: float) -> Tensor:
    if not (query.is_cpu and 0 < dropout < 0.99):
        return scaled_dot_product_attention(query, key, value, bias, dropout, scale=scale)
    # A CPU has no fused kernel with dropout, and draws random numbers on one core. So each draw serves four weights.
    weights = bias.add(query @ key.mT, alpha=scale).softmax(-1)
    draws = torch.empty(weights.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
    kept = draws[: weights.numel()].view_as(weights) >= round(dropout * 2**16) - 2**15
    return (weights * kept) @ value / (1 - dropout)


def _offset_scores(tokens: Tensor, table: Tensor, columns: int) -> Tensor:
    """Return [batch, head, row, column]: token `row` times the entry `column - row` places from the table's middle."""
    first, blocks = table.shape[1] // 2 + 1, []
    for block in tokens.split(_CPU_ROWS, 2) if tokens.is_cpu else [tokens]:
        batch, heads, rows, size = block.shape
        first, width = first - rows, aligned(rows + columns - 1)
        scores = torch.bmm(block.transpose(0, 1).reshape(heads, -1, size), table[:, first : first + width].mT)
        # Each row starts one place further left than the row above it.
        strides = (rows * width, batch * rows * width, width - 1, 1)
        blocks.append(scores.as_strided((batch, heads, rows, columns), strides, rows - 1))
    return _joined(blocks)


def _joined(parts: list[Tensor]) -> Tensor:
    return torch.cat(parts, 2) if len(parts) > 1 else parts[0]


def aligned(size: int) -> int:
    return size + -size % _ALIGNMENT


def _split_heads(attention: DisentangledSelfAttention, states: Tensor) -> Tensor:
    return torch.unflatten(states, -1, (attention.num_attention_heads, -1)).transpose(1, 2)


def attention_scale(attention: DisentangledSelfAttention) -> float:
    return float((3 * attention.attention_head_size) ** -0.5)
