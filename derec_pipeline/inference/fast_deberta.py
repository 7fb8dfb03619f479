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
    """Logits for right-padded inputs of up to `window` tokens. For inference only: it leaves out attention dropout."""

    def __init__(self, model: Any, window: int) -> None:
        self._model = model
        self._window = window
        self._tables: list[tuple[Tensor, Tensor]] = []
        self._weights_seen: list[tuple[int, int]] = []

    @torch.inference_mode()
    def __call__(self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor | None = None) -> Tensor:
        deberta = self._model.deberta
        hidden = deberta.embeddings(input_ids=input_ids, token_type_ids=token_type_ids, mask=attention_mask)
        # Half of the least value, so that adding scores to it cannot overflow.
        padding = (1 - attention_mask.to(hidden.dtype))[:, None, None, :] * (torch.finfo(hidden.dtype).min / 2)
        layers = deberta.encoder.layer
        for layer, tables in zip(layers, self._offset_tables(), strict=True):
            wanted = hidden[:, :1] if layer is layers[-1] else hidden
            context = _attend(layer.attention.self, wanted, hidden, *tables, padding)
            attended = layer.attention.output(context, wanted)
            hidden = layer.output(layer.intermediate(attended), attended)
        return self._model.classifier(self._model.pooler(hidden))

    def _offset_tables(self) -> list[tuple[Tensor, Tensor]]:
        """For each layer, the scaled keys of the offsets from `window - 1` down, and their queries from the other end.

        They are made again whenever the weights have been trained, loaded, moved or cast.
        """
        encoder = self._model.deberta.encoder
        weights = [(p.data_ptr(), 0 if p.is_inference() else p._version) for p in encoder.parameters()]
        if weights != self._weights_seen:
            embeddings = encoder.get_rel_embedding()
            span = len(embeddings) // 2
            # Stock buckets, from the encoder: the offsets i - j of the last query, then those of the first.
            buckets = encoder.get_rel_pos(embeddings.new_empty(self._window, 0))[0]
            rows = (torch.cat([buckets[-1], buckets[0, 1:]]) + span).clamp(0, 2 * span - 1)
            self._tables = []
            for layer in encoder.layer:
                attention = layer.attention.self
                keys, queries = (
                    _split_heads(attention, project(embeddings)[None])[0] * _scale(attention)
                    for project in (attention.key_proj, attention.query_proj)
                )
                self._tables.append((keys[:, rows], queries[:, rows.flip(0)]))
            self._weights_seen = weights
        return self._tables


def _attend(
    attention: Any, wanted: Tensor, hidden: Tensor, offset_keys: Tensor, offset_queries: Tensor, padding: Tensor
) -> Tensor:
    """Attention from the leading tokens `wanted` to all of `hidden`."""
    query = _split_heads(attention, attention.query_proj(wanted))
    key = _split_heads(attention, attention.key_proj(hidden))
    value = _split_heads(attention, attention.value_proj(hidden))
    bias = _offset_scores(query, offset_keys, key.shape[2]) + padding
    bias += _offset_scores(key, offset_queries, query.shape[2]).mT
    context = scaled_dot_product_attention(query, key, value, attn_mask=bias, scale=_scale(attention))
    return context.transpose(1, 2).flatten(2)


def _offset_scores(tokens: Tensor, table: Tensor, columns: int) -> Tensor:
    """Return [batch, head, row, column]: token `row` times the entry `column - row` places from the table's middle."""
    batch, heads, rows, size = tokens.shape
    middle, width = table.shape[1] // 2, rows + columns - 1
    by_head = tokens.transpose(0, 1).reshape(heads, batch * rows, size)
    scores = torch.bmm(by_head, table[:, middle - rows + 1 : middle + columns].mT)
    # Each row starts one place further left than the row above it.
    return scores.as_strided(
        (batch, heads, rows, columns), (rows * width, batch * rows * width, width - 1, 1), rows - 1
    )


def _split_heads(attention: Any, states: Tensor) -> Tensor:
    return states.unflatten(-1, (attention.num_attention_heads, -1)).transpose(1, 2)


def _scale(attention: Any) -> float:
    return (3 * attention.attention_head_size) ** -0.5
