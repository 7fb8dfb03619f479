"""The default embedders, run by transformers alone: sentence-transformers takes longer to import than they to load."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
from transformers import AutoModel, AutoTokenizer

from .batching import chunks
from .cpu_cores import packed_across_cores
from .fast_bert_packed import mean_states, packs
from .hub import fetch_exactly
from .presets import NO_HUB_KERNELS, PRESETS, EmbedderSettings

if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path

    from transformers import PreTrainedModel, PreTrainedTokenizerBase

PLAIN_MODELS = (PRESETS["minilm"].model, PRESETS["multilingual"].model)
_PACKED_TOKEN_BUDGET = 1_024
# All that sentence-transformers needs too, so that it can take over without a connection.
_FILES = (
    "modules.json",
    "config_sentence_transformers.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
    "config.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "model.safetensors",
)


@dataclass(frozen=True)
class PlainEncoder:
    """A transformers encoder and the mean of its tokens. Its members are named after a `SentenceTransformer`'s."""

    transformers_model: PreTrainedModel
    tokenizer: PreTrainedTokenizerBase
    max_seq_length: int

    @classmethod
    def load(
        cls, settings: EmbedderSettings, device: str | torch.device | None, local_files_only: bool
    ) -> PlainEncoder | None:
        """None for whatever is left to sentence-transformers, which also explains a model that cannot be fetched."""
        if settings.model not in PLAIN_MODELS or settings.pooling not in (None, "mean") or settings.bidirectional:
            return None
        if device is None and torch.accelerator.is_available():  # the choice among devices is the library's
            return None
        folder = fetch_exactly(settings.model, _FILES, revision=settings.revision, local_files_only=local_files_only)
        window = _window_if_plain(folder) if folder else None
        if window is None:
            return None
        model = AutoModel.from_pretrained(folder, dtype=torch.float32, trust_remote_code=False, **NO_HUB_KERNELS)
        tokenizer = AutoTokenizer.from_pretrained(folder, model_max_length=window, trust_remote_code=False)
        return cls(model.to(device or "cpu"), tokenizer, window)

    @property
    def device(self) -> torch.device:
        return self.transformers_model.device

    def preprocess(self, texts: list[str]) -> dict[str, torch.Tensor]:
        return dict(self.tokenizer(texts, padding=True, truncation=True, return_tensors="pt").to(self.device))

    @torch.inference_mode()
    def encode(self, texts: list[str], prompt: str | None, **_: object) -> torch.Tensor:
        """A vector of any length for each text, from one batch."""
        return self._pool(self.preprocess([(prompt or "") + text for text in texts]))

    encode_query = encode_document = encode

    def encode_packed(
        self, texts: list[str], prompt: str | None, should_stop: Callable[[], bool] | None
    ) -> torch.Tensor | None:
        """Like `encode`, for any number of texts and faster, if the model and its device allow that."""
        model = self.transformers_model
        if not packs(model):
            return None
        prompted = chunks(((prompt or "") + text for text in texts), 1_024)
        ids = [row for some in prompted for row in self.tokenizer(some, truncation=True)["input_ids"]]
        run = partial(mean_states, model, should_stop=should_stop)
        return packed_across_cores(run, ids, list(map(len, ids)), _PACKED_TOKEN_BUDGET)

    def _pool(self, tokens: dict[str, torch.Tensor]) -> torch.Tensor:
        states: torch.Tensor = self.transformers_model(**tokens).last_hidden_state
        mask = tokens["attention_mask"].unsqueeze(-1)
        return (states.float() * mask).sum(1) / mask.sum(1)


def _window_if_plain(folder: Path) -> int | None:
    """The most tokens that the model reads, unless this revision of it does more than `PlainEncoder`."""

    def read(name: str) -> Any:
        return json.loads((folder / name).read_text(encoding="utf-8"))

    modules = [module["type"].rpartition(".")[2] for module in read("modules.json")]
    pooling = {name for name, value in read("1_Pooling/config.json").items() if value}
    encoder = {name: value for name, value in read("sentence_bert_config.json").items() if value}
    is_plain = (
        modules in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"])
        and pooling == {"word_embedding_dimension", "pooling_mode_mean_tokens"}
        and encoder.keys() == {"max_seq_length"}
        and read("config_sentence_transformers.json").keys() == {"__version__"}
    )
    return encoder["max_seq_length"] if is_plain else None
