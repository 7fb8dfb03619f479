"""The default models, and how an embedder is described: in a preset, a checkpoint's config or an index."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from .errors import InputError, require_known
from .languages import ENGLISH

TASK = "derec-fact-verification"
DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
ACCURATE_MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
MULTILINGUAL_MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
DEFAULT_MODELS = (DEFAULT_MODEL, ACCURATE_MODEL, MULTILINGUAL_MODEL)
DEFAULT_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
DEFAULT_EMBEDDER = "minilm"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SETTINGS_NAME = "derec-embedder.json"  # in a tuned embedder's folder: what sentence-transformers does not save
# For `from_pretrained`, which would fetch native code from the Hub: on a GPU, or for the attention that a config names.
NO_HUB_KERNELS: dict[str, Any] = {"use_kernels": False, "attn_implementation": None}


@dataclass(frozen=True)
class EmbedderSettings:
    """A prompt or pooling of None is the model's own. Indexes store these fields, so their names are fixed."""

    model: str
    revision: str | None = None
    query_prompt: str | None = None
    document_prompt: str | None = None
    titles: bool = True
    pooling: str | None = None
    bidirectional: bool = False

    def contradicts(self, other: "EmbedderSettings") -> bool:
        """Whether the two differ in a way that shows without loading either. A folder may hold a copy of any model."""
        published = all("/" in name and not os.path.isabs(name) for name in (self.model, other.model))
        prompts = ((self.query_prompt, other.query_prompt), (self.document_prompt, other.document_prompt))
        return (
            (published and self.model.lower() != other.model.lower())
            or self.titles != other.titles
            or any(ours != theirs and None not in (ours, theirs) for ours, theirs in prompts)
        )

    @property
    def is_english_only(self) -> bool:
        """Whether it is known to be. Of other models than the presets, nothing is known."""
        return any(self.model.lower() == PRESETS[name].model.lower() for name in _ENGLISH_PRESETS)

    def __str__(self) -> str:
        name = next((f"{name}: " for name, preset in PRESETS.items() if preset.model == self.model), "")
        details = [
            f"{field.name}={getattr(self, field.name)!r}"
            for field in fields(self)[1:]
            if getattr(self, field.name) != field.default
        ]
        return f"{self.model or 'an unnamed model'} ({name}{', '.join(details) or 'default settings'})"


PRESETS = {
    "minilm": EmbedderSettings("sentence-transformers/all-MiniLM-L6-v2", query_prompt="", document_prompt=""),
    "nomic": EmbedderSettings(
        "nomic-ai/nomic-embed-text-v1.5",
        query_prompt="search_query: ",
        document_prompt="search_document: ",
        titles=False,
        pooling="mean",
    ),
    "qwen": EmbedderSettings(
        "Alibaba-NLP/gte-Qwen2-1.5B-instruct",
        query_prompt="Instruct: Given a claim, retrieve documents that support or refute the claim\nQuery: ",
        document_prompt="",
        titles=False,
        pooling="lasttoken",
        bidirectional=True,
    ),
    "multilingual": EmbedderSettings(MULTILINGUAL_EMBEDDER),
}
_ENGLISH_PRESETS = ("minilm", "nomic")


def default_model(language: str, accurate: bool | None = None) -> str:
    require_accurate_fits(accurate, language)
    if language != ENGLISH:
        return MULTILINGUAL_MODEL
    return ACCURATE_MODEL if accurate else DEFAULT_MODEL


def default_embedder(language: str) -> str:
    return DEFAULT_EMBEDDER if language == ENGLISH else PRESETS["multilingual"].model


def require_accurate_fits(accurate: bool | None, language: str) -> None:
    if accurate and language != ENGLISH:
        raise InputError(
            f"The models of `accurate` are for English, and the language is {language!r}: leave it out. "
            "To rerank, name a multilingual cross-encoder as the reranker."
        )


def as_settings(value: object) -> EmbedderSettings:
    """Read a preset's name, a model's name or folder, or a record of settings that may start from a `preset`."""
    if isinstance(value, Mapping):
        overrides = dict(value)
        require_known(overrides, ["preset", *(field.name for field in fields(EmbedderSettings))], "embedder setting")
        if overrides.get("pooling") is not None:
            require_known([overrides["pooling"]], ["cls", "lasttoken", "max", "mean"], "pooling")
        preset, model = overrides.pop("preset", None), overrides.pop("model", None)
        if preset is None:
            return replace(as_settings(model), **overrides)
        require_known([preset], PRESETS, "embedder preset")
        return replace(PRESETS[preset], model=as_settings(model or PRESETS[preset].model).model, **overrides)
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"An embedder is one of {', '.join(PRESETS)} or a sentence-transformers model, not {value!r}.")
    # A saved embedder could be given by this name before there was such a preset.
    is_own_folder = value == "multilingual" and Path(value, "modules.json").is_file()
    if value in PRESETS and not is_own_folder:
        return PRESETS[str(value)]
    name = os.path.expanduser(value)
    if os.path.isdir(name):
        file = Path(name, SETTINGS_NAME)
        saved = json.loads(file.read_text()) if file.is_file() else {}
        return EmbedderSettings(os.path.abspath(name), **saved)
    # sentence-transformers finds its own organisation's models by their bare names.
    known = (preset for preset in PRESETS.values() if preset.model in (name, f"sentence-transformers/{name}"))
    return next(known, EmbedderSettings(name))
