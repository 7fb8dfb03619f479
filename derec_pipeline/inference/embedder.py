"""The embedder: sentences and claims become unit vectors."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeGuard, cast

import numpy as np

from .batching import batches_by_length, chunks
from .cpu_cores import across_cores, give_forks_one_thread
from .errors import InputError, Stopped, loading
from .hub_cache import commit_of, hub_or_cache
from .interfaces import Span
from .languages import ENGLISH
from .locks import Lock
from .presets import NO_HUB_KERNELS, PRESETS, EmbedderSettings, as_settings
from .sentences import split_evenly, unwrap

if TYPE_CHECKING:
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

    from .embedder_plain import PlainEncoder

    Device = str | torch.device | None
    EmbedderChoice = str | os.PathLike[str] | Mapping[str, object] | EmbedderSettings | SentenceTransformer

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
_RELEVANT_SHARE = 0.45  # of the way from unrelated to equal text


class Embedder:
    """A sentence-transformers model with its prompts. It loads on first use, and threads may share it.

    A `PlainEncoder` runs the default models, until someone asks for `model`.
    With `bf16`, a corpus's passages are embedded in mixed precision. Claims and the fingerprint never are.
    """

    def __init__(
        self, embedder: EmbedderChoice, device: Device = None, local_files_only: bool = False, bf16: bool = False
    ) -> None:
        give_forks_one_thread()
        self.bf16 = bf16
        self._device = device
        self._local_files_only = local_files_only
        self._lock = Lock()  # tokenizers keep padding and truncation as shared state
        self._model: SentenceTransformer | None = None
        self._plain: PlainEncoder | None = None
        if _is_loaded_model(embedder):
            self._model = embedder
            name = getattr(embedder.transformers_model, "name_or_path", "")
            self.settings = _with_own_prompts(as_settings(name), embedder, override=True)
            _configure(embedder, self.settings)
        else:
            self.settings = embedder if isinstance(embedder, EmbedderSettings) else as_settings(embedder)

    def __reduce__(self) -> tuple[object, ...]:
        """With its weights and without what it remembers, so that a pickle is the same before and after a first use."""
        with suppress(InputError):
            _ = self.fingerprint
        state = {name: value for name, value in vars(self).items() if not hasattr(Embedder, name)}
        return type(self), (self.settings,), state

    @property
    def model(self) -> SentenceTransformer:
        """From now on this does all the embedding, so a change to its weights shows in the vectors."""
        with self._lock:
            if self._model is None:
                self._model = self._load(self._resolved_settings())
                self._plain = None
                self.__dict__.pop("_tokenizer", None)
            return self._model

    @property
    def device(self) -> torch.device:
        return self._encoder.device

    @property
    def _encoder(self) -> SentenceTransformer | PlainEncoder:
        with self._lock:
            return self._model if self._model is not None else self._plain or self._load_encoder()

    def heading(self, title: str | None) -> str:
        """What precedes each sentence of a document with this title: as much of it as leaves the sentence room."""
        if not title or not self.settings.titles:
            return ""
        title = unwrap(title)
        while title and self.token_counts([title])[0] > self.window // 4:
            title = title[: len(title) * 3 // 4]
        return f"{title}: "

    def fit(self, texts: Sequence[str], heading: str = "", language: str = ENGLISH) -> list[list[Span]]:
        """Split each text into spans that the model reads whole after a prompt and `heading`. Most need only one."""
        lengths = self.token_counts([self._prompt + heading + unwrap(text) for text in texts])
        return [self._fit_one(text, size, heading, language) for text, size in zip(texts, lengths, strict=True)]

    def _fit_one(self, text: str, tokens: int, heading: str, language: str) -> list[Span]:
        if tokens <= self.window or len(text) < 2:
            return [(0, len(text))]
        # Tokens are spread unevenly, so aim at four fifths of the window. A part that is too long is split again.
        part_chars = max(1, len(text) * self.window // tokens * 4 // 5)
        parts = list(split_evenly(text, part_chars, language))
        fitted = self.fit([text[start:end] for start, end in parts], heading, language)
        result = []
        for (offset, _), spans in zip(parts, fitted, strict=True):
            result += [(offset + start, offset + end) for start, end in spans]
        return result

    def embed_passages(self, passages: Sequence[str], should_stop: Callable[[], bool] | None = None) -> np.ndarray:
        """`should_stop` is asked before each batch, and `Stopped` is raised if it says so."""
        import torch

        with torch.autocast(self.device.type, torch.bfloat16) if self.bf16 else nullcontext():
            return self._embed(passages, self._encoder.encode_document, self.settings.document_prompt, should_stop)

    def embed_claims(self, claims: Sequence[str]) -> np.ndarray:
        """A claim longer than the model's window is the mean of its parts, so that none of it is ignored."""
        claims = [unwrap(claim) for claim in claims]
        spans_by_claim = self.fit(claims)
        parts = [claim[start:end] for claim, spans in zip(claims, spans_by_claim, strict=True) for start, end in spans]
        vectors = self._embed(parts, self._encoder.encode_query, self.settings.query_prompt)
        first_rows = np.cumsum([0, *map(len, spans_by_claim[:-1])])
        sums = np.add.reduceat(vectors, first_rows)
        sums /= np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-12)
        return sums

    @cached_property
    def fingerprint(self) -> np.ndarray:
        """A fixed sentence as a claim and as a passage. Unlike a name, it changes with weights, prompts and pooling."""
        as_claim = self.embed_claims([_PROBE])
        as_passage = self._embed([_PROBE], self._encoder.encode_document, self.settings.document_prompt)
        return np.concatenate([as_claim, as_passage])

    @cached_property
    def least_similarity(self) -> float:
        """Below this, a sentence is about something else. It lies between unrelated and equal text on this scale."""
        unrelated = float((self.embed_claims(_UNRELATED_TO_PROBE) @ self.fingerprint[1]).mean())
        return round(unrelated + _RELEVANT_SHARE * (1 - unrelated), 3)

    def matches(self, fingerprint: np.ndarray) -> bool:
        ours = self.fingerprint
        return ours.shape == fingerprint.shape and bool(np.linalg.norm(ours - fingerprint) < _FINGERPRINT_TOLERANCE)

    @property
    def window(self) -> int:
        return int(min(self._encoder.max_seq_length or _MAX_TOKENS, _MAX_TOKENS))

    @cached_property
    def _prompt(self) -> str:
        """The longer prompt, which claims and passages both leave room for."""
        settings = self.settings if self._encoder is self._plain else _with_own_prompts(self.settings, self.model)
        return max(settings.query_prompt or "", settings.document_prompt or "", key=len)

    @cached_property
    def _tokenizer(self) -> PreTrainedTokenizerBase | None:
        """None for a model without a transformers tokenizer, such as static embeddings."""
        tokenizer = getattr(self._encoder, "tokenizer", None)
        return tokenizer if hasattr(tokenizer, "all_special_tokens") else None

    @cached_property
    def _special_tokens(self) -> re.Pattern[str]:
        tokens = self._tokenizer.all_special_tokens if self._tokenizer is not None else []
        return re.compile("|".join(map(re.escape, tokens)) or "(?!)")

    def as_plain_text(self, text: str) -> str:
        """Space out "[SEP]" and its kind, so that the tokenizer reads them as words."""
        return self._special_tokens.sub(lambda token: f"{token[0][0]} {token[0][1:]}", text)

    def as_inputs(self, texts: Sequence[str]) -> list[Any]:
        """As the model is to be given them."""
        plain = [self.as_plain_text(text) for text in texts]
        if {"image", "audio", "video"} & set(getattr(self._encoder, "modalities", ())):
            return [{"text": text} for text in plain]  # or a string that looks like a picture's address is fetched
        return plain

    def token_counts(self, texts: Sequence[str]) -> list[int]:
        if self._tokenizer is None:
            return [len(text.split()) for text in texts]
        with self._lock:
            encoded = (self._tokenizer(chunk, verbose=False) for chunk in chunks(map(self.as_plain_text, texts), 1_024))
            return [len(ids) for batch in encoded for ids in batch["input_ids"]]

    def _embed(
        self,
        texts: Sequence[str],
        encode: Callable[..., Any],
        prompt: str | None,
        should_stop: Callable[[], bool] | None = None,
    ) -> np.ndarray:
        import torch
        from torch.nn.functional import normalize

        with self._lock:
            rows = self._plain.encode_packed(self.as_inputs(texts), prompt, should_stop) if self._plain else None
        if rows is None:
            batches, order = self._in_batches(texts, encode, prompt, should_stop)
            rows = torch.cat(batches).float().cpu()[order]
        vectors: np.ndarray = normalize(rows).numpy()
        if not np.isfinite(vectors).all():
            raise InputError(f"The embedder {self.settings} gave vectors that are not numbers: check its weights.")
        return vectors

    def _in_batches(
        self,
        texts: Sequence[str],
        encode: Callable[..., Any],
        prompt: str | None,
        should_stop: Callable[[], bool] | None = None,
    ) -> tuple[list[Any], np.ndarray]:
        """What `encode` gives for each batch, and where each text is among all their rows."""
        from .cpu_linear import fast_linear_layers

        device = self.device
        budget = _CPU_TOKEN_BUDGET if device.type == "cpu" else _GPU_TOKEN_BUDGET
        inputs = self.as_inputs(texts)
        # Vectors stay on the device until the end, so that a GPU works on one batch while the next is tokenized.
        options = {"prompt": prompt, "convert_to_tensor": True, "show_progress_bar": False}
        batches = list(batches_by_length(self.token_counts(texts), budget))

        def run(batch: list[int]) -> Any:
            if should_stop and should_stop():
                raise Stopped
            with fast_linear_layers(device):
                return encode([inputs[position] for position in batch], batch_size=len(batch), **options)

        with self._lock:
            encoded = [run(batches[0])]  # this sets the tokenizer's padding and truncation, which the rest only read
            if self._model is None or _is_stateless(self._model):
                encoded += across_cores(run, batches[1:], device)
            else:
                encoded += map(run, batches[1:])
        return encoded, np.argsort(np.concatenate(batches))

    def _resolved_settings(self) -> EmbedderSettings:
        """With a commit as the revision, where the Hub or its cache knows one."""
        settings = self.settings
        if not settings.model:
            raise InputError("This embedder was never saved under a name: pass the same model as `embedder`.")
        commit = commit_of(settings.model, revision=settings.revision, local_files_only=self._local_files_only)
        return replace(settings, revision=commit)

    def _load_encoder(self) -> SentenceTransformer | PlainEncoder:
        from .embedder_plain import PlainEncoder

        settings = self._resolved_settings()
        with loading(f"the embedder {settings.model}"):
            self._plain = PlainEncoder.load(settings, self._device, self._local_files_only)
        if self._plain is None:
            self._model = self._load(settings)
            return self._model
        self.settings = replace(
            settings, query_prompt=settings.query_prompt or "", document_prompt=settings.document_prompt or ""
        )
        return self._plain

    def _load(self, settings: EmbedderSettings) -> SentenceTransformer:
        import torch
        from sentence_transformers import SentenceTransformer

        # Where the cache lacks that file, the library would silently pool in a way of its own.
        source = hub_or_cache(
            settings.model, "modules.json", revision=settings.revision, local_files_only=self._local_files_only
        )
        with loading(f"the embedder {settings.model}"), source as found:
            model = SentenceTransformer(
                settings.model,
                revision=found["revision"],
                device=None if self._device is None else str(self._device),
                local_files_only=found["local_files_only"],
                trust_remote_code=False,
                # Whatever the classifier runs in: vectors must agree across machines, and float16 ruins gte-Qwen2's.
                model_kwargs={"dtype": torch.float32, **NO_HUB_KERNELS},
            )
        self.settings = _with_own_prompts(settings, model)
        _configure(model, self.settings)
        return model


def _is_stateless(model: SentenceTransformer) -> bool:
    """Whether threads may run it at once."""
    return model.backend == "torch" and not any(hasattr(module, "_hf_hook") for module in model.modules())


def _is_loaded_model(embedder: EmbedderChoice) -> TypeGuard[SentenceTransformer]:
    """The library takes seconds to import, and whoever has one of its models has done so."""
    library = sys.modules.get("sentence_transformers")
    return library is not None and isinstance(embedder, library.SentenceTransformer)


def _with_own_prompts(
    settings: EmbedderSettings, model: SentenceTransformer, override: bool = False
) -> EmbedderSettings:
    """Fill the prompts left open from the model. With `override`, any prompt that the model has wins."""

    def choose(stated: str | None, *names: str) -> str:
        candidates = [model.prompts.get(name) for name in (*names, model.default_prompt_name) if name]
        from_model = next(filter(None, candidates), "")
        return from_model if stated is None or (override and from_model) else stated

    return replace(
        settings,
        query_prompt=choose(settings.query_prompt, "query"),
        document_prompt=choose(settings.document_prompt, "document", "passage", "corpus"),
    )


def _configure(model: SentenceTransformer, settings: EmbedderSettings) -> None:
    """Apply, after loading, the settings that loading can drop without a word."""
    modules: list[Any] = list(model)
    for module in modules:
        if settings.pooling and hasattr(module, "pooling_mode"):
            module.pooling_mode = settings.pooling
    # Early revisions of the qwen preset's model say in their config that it is not causal, though its own code is.
    if settings.bidirectional or settings.model == PRESETS["qwen"].model:
        cast("PreTrainedModel", model.transformers_model).config.is_causal = not settings.bidirectional
    if settings.pooling == "lasttoken":
        model.tokenizer.add_eos_token = True
        modules[0].modality_config.pop("message", None)  # or the text is wrapped in the tokenizer's chat template
