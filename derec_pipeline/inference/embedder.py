"""Stage one: sentences and claims become unit vectors."""

import os
import re
import sys
import threading
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from .batching import batches_by_length, chunks
from .cpu_cores import across_cores
from .errors import InputError, loading
from .presets import EmbedderSettings, as_settings
from .sentences import Span, split_evenly, unwrap

_MAX_TOKENS = 512
_CPU_TOKEN_BUDGET = 1_024
_GPU_TOKEN_BUDGET = 32_768
# Stored indexes hold this sentence's vectors, so it can never change.
_PROBE = "The committee did not approve the 12 new bridges that were proposed in March 1932."
# The distance between two runs of one embedder on different hardware is far below this.
_FINGERPRINT_TOLERANCE = 5e-3
_UNRELATED_TO_PROBE = (
    "Owls hunt at night and swallow mice whole.",
    "Her second album sold poorly in Japan.",
    "Vitamin C dissolves in water.",
    "He scored twice after the break.",
    "The soup tastes better with fresh basil.",
    "Neptune takes longer to circle the Sun than Mars does.",
)
_RELEVANT_SHARE = 0.45


class Embedder:
    """A sentence-transformers model with its prompts. It loads on first use, and threads may share it.

    With `bf16`, a corpus's passages are embedded in mixed precision. Claims and the fingerprint never are.
    """

    def __init__(self, embedder: Any, device: Any = None, local_files_only: bool = False, bf16: bool = False) -> None:
        self.bf16 = bf16
        self._device = device
        self._local_files_only = local_files_only
        self._lock = threading.RLock()  # tokenizers keep padding and truncation as shared state
        self._model = None
        library = sys.modules.get("sentence_transformers")
        if library and isinstance(embedder, library.SentenceTransformer):
            self._model = embedder
            name = getattr(embedder.transformers_model, "name_or_path", "")
            self.settings = _with_own_prompts(as_settings(name), embedder, override=True)
            _configure(embedder, self.settings)
        else:
            self.settings = embedder if isinstance(embedder, EmbedderSettings) else as_settings(embedder)

    @property
    def model(self) -> Any:
        with self._lock:
            if self._model is None:
                self._model = self._load()
            return self._model

    def heading(self, title: str | None) -> str:
        """What precedes each sentence of a document with this title: as much of it as leaves the sentence room."""
        if not title or not self.settings.titles:
            return ""
        title = unwrap(title)
        while title and self._lengths([title])[0] > self._window // 4:
            title = title[: len(title) * 3 // 4]
        return f"{title}: "

    def fit(self, texts: Sequence[str], heading: str = "") -> list[list[Span]]:
        """Split each text into spans that the model reads whole after a prompt and `heading`. Most need only one."""
        result = []
        for text, length in zip(texts, self._lengths([self._prompt + heading + unwrap(t) for t in texts]), strict=True):
            if length <= self._window or len(text) < 2:
                result.append([(0, len(text))])
                continue
            parts = list(split_evenly(text, max(1, len(text) * self._window // length * 4 // 5)))
            fitted = self.fit([text[start:end] for start, end in parts], heading)
            result.append(
                [(at + start, at + end) for (at, _), spans in zip(parts, fitted, strict=True) for start, end in spans]
            )
        return result

    def embed_passages(self, passages: Sequence[str]) -> np.ndarray:
        import torch

        with torch.autocast(self.model.device.type, torch.bfloat16) if self.bf16 else nullcontext():
            return self._embed(passages, self.model.encode_document, self.settings.document_prompt)

    def embed_claims(self, claims: Sequence[str]) -> np.ndarray:
        """A claim longer than the model's window is the mean of its parts, so that none of it is ignored."""
        claims = [unwrap(claim) for claim in claims]
        spans = self.fit(claims)
        parts = [claim[start:end] for claim, own in zip(claims, spans, strict=True) for start, end in own]
        vectors = self._embed(parts, self.model.encode_query, self.settings.query_prompt)
        sums = np.add.reduceat(vectors, np.cumsum([0, *map(len, spans[:-1])]))
        return sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-12)

    @cached_property
    def fingerprint(self) -> np.ndarray:
        """A fixed sentence as a claim and as a passage. Unlike a name, it changes with weights, prompts and pooling."""
        as_claim = self.embed_claims([_PROBE])
        return np.concatenate(
            [as_claim, self._embed([_PROBE], self.model.encode_document, self.settings.document_prompt)]
        )

    @cached_property
    def least_similarity(self) -> float:
        """Below this, a sentence is about something else. It lies between unrelated and equal text on this scale."""
        unrelated = float((self.embed_claims(_UNRELATED_TO_PROBE) @ self.fingerprint[1]).mean())
        return round(unrelated + _RELEVANT_SHARE * (1 - unrelated), 3)

    def matches(self, fingerprint: np.ndarray) -> bool:
        ours = self.fingerprint
        return ours.shape == fingerprint.shape and bool(np.linalg.norm(ours - fingerprint) < _FINGERPRINT_TOLERANCE)

    @property
    def _window(self) -> int:
        return int(min(self.model.max_seq_length or _MAX_TOKENS, _MAX_TOKENS))

    @cached_property
    def _prompt(self) -> str:
        """The longer prompt, which claims and passages both leave room for."""
        settings = _with_own_prompts(self.settings, self.model)
        return max(settings.query_prompt or "", settings.document_prompt or "", key=len)

    @cached_property
    def _tokenizer(self) -> Any:
        """None for a model without a transformers tokenizer, such as static embeddings."""
        tokenizer = getattr(self.model, "tokenizer", None)
        return tokenizer if hasattr(tokenizer, "all_special_tokens") else None

    @cached_property
    def _special_tokens(self) -> re.Pattern[str]:
        tokens = self._tokenizer.all_special_tokens if self._tokenizer is not None else []
        return re.compile("|".join(map(re.escape, tokens)) or "(?!)")

    def _as_text(self, text: str) -> str:
        """Space out "[SEP]" and its kind, so that the tokenizer reads them as words."""
        return self._special_tokens.sub(lambda token: f"{token[0][0]} {token[0][1:]}", text)

    def _lengths(self, texts: Sequence[str]) -> list[int]:
        if self._tokenizer is None:
            return [len(text.split()) for text in texts]
        with self._lock:
            encoded = (self._tokenizer(chunk, verbose=False) for chunk in chunks(map(self._as_text, texts), 1_024))
            return [len(ids) for batch in encoded for ids in batch["input_ids"]]

    def _embed(self, texts: Sequence[str], encode: Any, prompt: str | None) -> np.ndarray:
        import torch
        from torch.nn.functional import normalize

        from .cpu_linear import fast_products

        device = self.model.device
        budget = _CPU_TOKEN_BUDGET if device.type == "cpu" else _GPU_TOKEN_BUDGET
        inputs: list[Any] = [self._as_text(text) for text in texts]
        if {"image", "audio", "video"} & set(self.model.modalities):
            inputs = [{"text": text} for text in inputs]  # or a string that looks like a picture's address is fetched
        # Vectors stay on the device until the end, so that a GPU works on one batch while the next is tokenized.
        options = {"prompt": prompt, "convert_to_tensor": True, "show_progress_bar": False}
        batches = list(batches_by_length(self._lengths(texts), budget))

        def run(batch: list[int]) -> Any:
            with fast_products(device):
                return encode([inputs[position] for position in batch], batch_size=len(batch), **options)

        with self._lock:
            encoded = [run(batches[0])]  # this sets the tokenizer's padding and truncation, which the rest only read
            offloaded = any(hasattr(module, "_hf_hook") for module in self.model.modules())
            if self.model.backend == "torch" and not offloaded:
                encoded += across_cores(run, batches[1:], device)
            else:
                encoded += map(run, batches[1:])
        vectors = normalize(torch.cat(encoded).float()).cpu().numpy()[np.argsort(np.concatenate(batches))]
        if not np.isfinite(vectors).all():
            raise InputError(f"The embedder {self.settings} gave vectors that are not numbers: check its weights.")
        return vectors

    def _load(self) -> Any:
        import torch
        from huggingface_hub import resolve_revision
        from sentence_transformers import SentenceTransformer

        settings = self.settings
        if not settings.model:
            raise InputError("This embedder was never saved under a name: pass the same model as `embedder`.")
        if not os.path.isdir(settings.model):
            with suppress(OSError, ValueError):  # a name that does not resolve is left for the loader to explain
                commit = resolve_revision(
                    settings.model, revision=settings.revision, local_files_only=self._local_files_only
                )
                settings = replace(settings, revision=commit.resolved)
        with loading(f"the embedder {settings.model}"):
            model = SentenceTransformer(
                settings.model,
                revision=settings.revision,
                device=None if self._device is None else str(self._device),
                local_files_only=self._local_files_only,
                trust_remote_code=False,
                # Whatever the classifier runs in: vectors must agree across machines, and float16 ruins gte-Qwen2's.
                model_kwargs={"dtype": torch.float32},
            )
        self.settings = _with_own_prompts(settings, model)
        _configure(model, self.settings)
        return model


def _with_own_prompts(settings: EmbedderSettings, model: Any, override: bool = False) -> EmbedderSettings:
    """Fill the prompts left open from the model. With `override`, any prompt that the model has wins."""

    def choose(stated: str | None, *names: str) -> str:
        own = next(filter(None, (model.prompts.get(name) for name in (*names, model.default_prompt_name))), "")
        return own if stated is None or (override and own) else stated

    return replace(
        settings,
        query_prompt=choose(settings.query_prompt, "query"),
        document_prompt=choose(settings.document_prompt, "document", "passage", "corpus"),
    )


def _configure(model: Any, settings: EmbedderSettings) -> None:
    """Apply, after loading, the settings that loading can drop without a word."""
    for module in model:
        if settings.pooling and hasattr(module, "pooling_mode"):
            module.pooling_mode = settings.pooling
    if settings.bidirectional:
        model.transformers_model.config.is_causal = False
    if settings.pooling == "lasttoken":
        model.tokenizer.add_eos_token = True
        model[0].modality_config.pop("message", None)  # or the text is wrapped in the tokenizer's chat template
