"""Models that remember their outputs on disk, so that a benchmark that is run again pays only for what has changed."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar
from unittest.mock import patch

import numpy as np
import torch

import derec_pipeline
from derec_pipeline.cli.options import prepare_models
from derec_pipeline.inference.checkpoint_loading import LoadedVerifier
from derec_pipeline.inference.classifier import Classifier
from derec_pipeline.inference.corpus import cache_folder
from derec_pipeline.inference.cpu_int8 import largest_weight
from derec_pipeline.inference.languages import ENGLISH
from derec_pipeline.inference.presets import default_embedder

T = TypeVar("T")


def load_remembering(
    accurate: bool = False, dtype: str = "float32", language: str = ENGLISH, quick: bool = False
) -> LoadedVerifier:
    prepare_models(None)
    embedder = default_embedder(language)
    options = {"accurate": accurate, "embedder": embedder, "dtype": dtype, "language": language, "quick": quick}
    verifier = derec_pipeline.load(None, **options).verifier
    precision = f"{dtype} in int8 up to {largest_weight()}" if quick else dtype
    for scorer in (verifier.classifier, verifier.reranker):
        if isinstance(scorer, Classifier):
            logits = remembering(f"{scorer.model.name_or_path} {precision}", scorer.logits)
            patch.object(scorer, "logits", logits).start()
    for name in ("embed_passages", "embed_claims"):
        embed = remembering(f"{name} {verifier.embedder.settings.model}", getattr(verifier.embedder, name))
        patch.object(verifier.embedder, name, embed).start()
    return replace(verifier, settings=replace(verifier.settings, on_error="report"))


def remembering(
    name: str, compute: Callable[[Sequence[T]], np.ndarray | torch.Tensor]
) -> Callable[[Sequence[T]], np.ndarray]:
    folder = cache_folder("remembered")
    folder.mkdir(parents=True, exist_ok=True)
    store = sqlite3.connect(folder / "outputs.sqlite", timeout=600)
    store.execute("CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, value BLOB)")

    def look_up(key: bytes) -> bytes | None:
        return next((value for (value,) in store.execute("SELECT value FROM outputs WHERE key = ?", [key])), None)

    def remembered(inputs: Sequence[T]) -> np.ndarray:
        if not inputs:
            return np.asarray(compute(inputs))
        keys = [hashlib.sha256(ascii((name, item)).encode()).digest() for item in inputs]
        new = {key: item for key, item in zip(keys, inputs, strict=True) if look_up(key) is None}
        if new:
            rows = np.asarray(compute(list(new.values())), np.float32)
            with store:
                store.executemany(
                    "REPLACE INTO outputs VALUES (?, ?)", zip(new, (row.tobytes() for row in rows), strict=True)
                )
        return np.stack([np.frombuffer(look_up(key) or b"", np.float32) for key in keys])

    return remembered
