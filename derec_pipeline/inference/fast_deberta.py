"""DeBERTa-v2/v3 classification over the stock weights, with the stock results and less work.

DeBERTa adds two terms to each attention score: query i against the key of the offset i - j, and key j against the
query of that offset. Stock code projects the whole offset table on every call, repeats it for each input, and gathers
both terms. Here the table is projected once and laid out by offset, so that each term is a strided view of one matrix
product, and their sum is the bias of fused attention. The last layer computes only the token that is classified.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from torch.utils.checkpoint import checkpoint

Tables = tuple[Tensor, Tensor]

_ALIGNMENT = 8  # a GPU's fast matrix kernels need sizes that are multiples of this


def covers(model: Any) -> bool:
    """Whether `FastDeberta` computes what this model's own forward pass does."""
    config = model.config
    return (
        type(model).__module__ == "transformers.models.deberta_v2.modeling_deberta_v2"
        and type(model).__name__ == "DebertaV2ForSequenceClassification"
        and getattr(config, "relative_attention", False)
        and getattr(config, "share_att_key", False)
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
        and model.deberta.encoder.conv is None
        and model.deberta.z_steps <= 1
        and len(set(getattr(model, "hf_device_map", {}).values())) <= 1
    )


class FastDeberta:
    """Logits for right-padded inputs of up to `window` tokens. It trains too, with each of the model's dropouts."""

    def __init__(self, model: Any, window: int) -> None:
        self._model = model
        encoder = model.deberta.encoder
        span = encoder.rel_embeddings.num_embeddings // 2
        # Stock buckets, from the encoder: the offsets i - j of the last query, then those of the first.
        buckets = encoder.get_rel_pos(torch.empty(window + _ALIGNMENT, 0))[0]
        self._rows = (torch.cat([buckets[-1], buckets[0, 1:]]) + span).clamp(0, 2 * span - 1)
        self._kept: dict[Any, tuple[Any, Tables]] = {}

    def __call__(self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor | None = None) -> Tensor:
        model, device = self._model, input_ids.device.type
        encoder = model.deberta.encoder
        hidden = model.deberta.embeddings(input_ids=input_ids, token_type_ids=token_type_ids, mask=attention_mask)
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else hidden.dtype
        # Half of the least value, so that adding scores to it cannot overflow.
        padding = (1 - attention_mask.to(dtype))[:, None, None, :] * (torch.finfo(dtype).min / 2)
        with torch.inference_mode(False):  # or a later training step could not use them
            self._rows = self._rows.to(input_ids.device)
        offsets = encoder.get_rel_embedding()
        shared = [p for child in encoder.children() if child is not encoder.layer for p in child.parameters()]
        for layer in encoder.layer:
            tables = self._tables(layer.attention.self, offsets, shared, hidden.shape[1], dtype)
            arguments = (layer, hidden[:, :1] if layer is encoder.layer[-1] else hidden, hidden, tables, padding)
            if encoder.gradient_checkpointing and layer.training:
                hidden = checkpoint(_run_layer, *arguments, use_reentrant=False)
            else:
                hidden = _run_layer(*arguments)
        return model.classifier(model.dropout(model.pooler(hidden)))

    def _tables(self, attention: Any, offsets: Tensor, shared: list[Tensor], length: int, dtype: Any) -> Tables:
        """A layer's tables are kept until its weights are trained, loaded, moved or cast."""
        weights = [*shared, *attention.parameters()]
        if attention.training or (torch.is_grad_enabled() and any(p.requires_grad for p in weights)):
            self._kept.pop(attention, None)  # a fused optimiser changes weights without changing their version
            unused = len(self._rows) // 2 - length - _ALIGNMENT + 1
            return _project(attention, offsets, self._rows[unused : len(self._rows) - unused])
        state = [dtype, *((p.data_ptr(), 0 if p.is_inference() else p._version) for p in weights)]
        if attention not in self._kept or self._kept[attention][0] != state:
            self._kept[attention] = state, _project(attention, offsets, self._rows)
        return self._kept[attention][1]


def _project(attention: Any, offsets: Tensor, rows: Tensor) -> Tables:
    """The scaled keys of the offsets from the largest down, and their queries from the other end."""
    offsets = attention.pos_dropout(offsets)
    keys = (attention.key_proj(offsets) * _scale(attention)).index_select(0, rows)
    queries = (attention.query_proj(offsets) * _scale(attention)).index_select(0, rows.flip(0))
    return _split_heads(attention, keys[None])[0].contiguous(), _split_heads(attention, queries[None])[0].contiguous()


def _run_layer(layer: Any, wanted: Tensor, hidden: Tensor, tables: Tables, padding: Tensor) -> Tensor:
    """The new states of the leading tokens `wanted`, which attend to all of `hidden`."""
    attention = layer.attention.self
    query = _split_heads(attention, attention.query_proj(wanted))
    key = _split_heads(attention, attention.key_proj(hidden))
    value = _split_heads(attention, attention.value_proj(hidden))
    bias = _offset_scores(query, tables[0], key.shape[2]) + padding
    bias += _offset_scores(key, tables[1], query.shape[2]).mT
    dropout = attention.dropout.p if attention.training else 0.0
    context = scaled_dot_product_attention(query, key, value, bias, dropout, scale=_scale(attention))
    attended = layer.attention.output(context.transpose(1, 2).flatten(2), wanted)
    return layer.output(layer.intermediate(attended), attended)


def _offset_scores(tokens: Tensor, table: Tensor, columns: int) -> Tensor:
    """Return [batch, head, row, column]: token `row` times the entry `column - row` places from the table's middle."""
    batch, heads, rows, size = tokens.shape
    first, width = table.shape[1] // 2 - rows + 1, aligned(rows + columns - 1)
    by_head = tokens.transpose(0, 1).reshape(heads, batch * rows, size)
    scores = torch.bmm(by_head, table[:, first : first + width].mT)
    # Each row starts one place further left than the row above it.
    return scores.as_strided(
        (batch, heads, rows, columns), (rows * width, batch * rows * width, width - 1, 1), rows - 1
    )


def aligned(size: int) -> int:
    return size + -size % _ALIGNMENT


def _split_heads(attention: Any, states: Tensor) -> Tensor:
    return states.unflatten(-1, (attention.num_attention_heads, -1)).transpose(1, 2)


def _scale(attention: Any) -> float:
    return (3 * attention.attention_head_size) ** -0.5
