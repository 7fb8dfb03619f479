"""Models of the real shapes with random weights, for timing where nothing can be downloaded."""

from collections.abc import Iterable
from pathlib import Path

import torch
import transformers
from transformers import PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerBase

_DEBERTA_V3 = {
    **{"relative_attention": True, "share_att_key": True, "pos_att_type": ["p2c", "c2p"], "position_buckets": 256},
    **{"norm_rel_ebd": "layer_norm", "position_biased_input": False, "vocab_size": 128_100},
    "id2label": {0: "entailment", 1: "neutral", 2: "contradiction"},
}


def shape(width: int, layers: int, heads: int) -> dict[str, int]:
    return {
        "hidden_size": width,
        "num_hidden_layers": layers,
        "num_attention_heads": heads,
        "intermediate_size": 4 * width,
    }


LARGE, BASE, MINILM = shape(1_024, 24, 16), shape(768, 12, 12), shape(384, 6, 12)


def deberta(size: dict[str, int], words: Iterable[str]) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    """Each of `words` is one token, alone or as part of a longer word."""
    pieces = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]", "▁", *(p for word in words for p in (f"▁{word}", word))]
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(
        "deberta-v2", pooler_hidden_size=size["hidden_size"], **size, **_DEBERTA_V3
    )
    with torch.device("cuda"):
        model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    return model, transformers.DebertaV2Tokenizer(vocab=[(piece, -1.0) for piece in pieces])


def save_embedder(folder: Path, config: PreTrainedConfig, words: Iterable[str]) -> None:
    tokens = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *(word.lower() for word in words)])
    transformers.BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(folder)
    with torch.device("cuda"):
        transformers.AutoModel.from_config(config).save_pretrained(folder)
