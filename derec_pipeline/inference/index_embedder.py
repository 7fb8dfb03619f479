"""The embedder that belongs to an index, and the proof that another gives the same vectors."""

from __future__ import annotations

import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .embedder import Embedder
from .errors import InputError, UnusableIndexError
from .index_store import Store
from .languages import ENGLISH
from .presets import EmbedderSettings, default_embedder

if TYPE_CHECKING:
    from .embedder import Device, EmbedderChoice


def embedder_for(
    store: Store, requested: EmbedderChoice | Embedder | None, device: Device, local_files_only: bool
) -> Embedder:
    """The requested embedder, or else the store's own, once it is shown to give the store's vectors."""
    if requested is not None and not isinstance(requested, Embedder):
        requested = Embedder(requested, device, local_files_only)
    record = store.get("embedder")
    embedder = requested
    if embedder is None:
        choice = default_embedder(store.language) if record is None else _stored_embedder(store)
        embedder = Embedder(choice, device, local_files_only)
    if record is None:
        fingerprint = embedder.fingerprint.tolist()  # loading also settles the revision and the prompts
        store.set(embedder=asdict(embedder.settings), fingerprint=fingerprint)
    else:
        require_same_embedder(store, embedder)
    return embedder


def _stored_embedder(store: Store) -> EmbedderSettings:
    """A published index may have its embedder beside it."""
    try:
        settings = EmbedderSettings(**store.get("embedder"))
    except TypeError as error:
        raise UnusableIndexError(f"The index {store.name} has settings that this release lacks ({error}).") from None
    if settings.model.startswith("./"):
        return replace(settings, model=os.path.abspath(Path(store.folder or "", settings.model)))
    return settings


def require_reads(store: Store, language: str) -> None:
    """An index that was built for another language has an English embedder only if its user asked for that."""
    if language == ENGLISH or store.language != ENGLISH or store.get("embedder") is None:
        return
    stored = _stored_embedder(store)
    if stored.is_english_only:
        raise InputError(
            f"The index {store.name} was built with {stored.model}, which reads only English: index its documents "
            f'into a new folder with language="{language}" (--language {language}).'
        )


def require_same_embedder(store: Store, embedder: Embedder) -> None:
    stored = _stored_embedder(store)
    if not embedder.settings.contradicts(stored):
        if embedder.settings.model == stored.model and embedder.settings.revision is None:
            embedder.settings = replace(embedder.settings, revision=stored.revision)
        if embedder.matches(np.array(store.get("fingerprint"))):
            return
    raise UnusableIndexError(
        f"The index {store.name} was built with {stored}, and {embedder.settings} gives other vectors: "
        "use the embedder that it was built with, or build a new index."
    )
