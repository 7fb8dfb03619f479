"""A pipeline for a model and its options, over one corpus or several."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .. import EvidenceIndex, load
from ..files.corpora import Corpora
from ..inference.corpus import corpus_language, open_corpus
from ..inference.errors import loading
from ..inference.index_joined import JoinedIndex
from ..inference.languages import ENGLISH, MULTILINGUAL

if TYPE_CHECKING:
    from ..inference.corpus import Corpus
    from ..task import FactVerificationPipeline

PIPELINE_OPTIONS = (
    "language",
    "embedder",
    "input_format",
    "labels",
    "device",
    "dtype",
    "top_k",
    "batch_size",
    "quick",
    "accurate",
    "reranker",
    "threshold",
)


def open_pipeline(
    model: str | None, corpus: Corpus | Corpora | None, options: Mapping[str, Any]
) -> FactVerificationPipeline:
    """With those of `options` that are not None."""
    given = {name: value for name, value in options.items() if value is not None}
    if isinstance(corpus, Corpora):
        return _open_with_all(model, corpus, given)
    with loading(model or "the default model"):
        return load(model, corpus=corpus, **given)


def _open_with_all(model: str | None, corpora: Corpora, options: dict[str, Any]) -> FactVerificationPipeline:
    """The first stored index brings the embedder, which the others must share."""
    first, *others = corpora.parts
    if others and "language" not in options:
        remembered = set(map(corpus_language, corpora.indexes)) - {ENGLISH}
        options["language"] = MULTILINGUAL if len(remembered) > 1 else next(iter(remembered), None)
    pipeline = open_pipeline(model, first, options)
    if others and pipeline.index is not None:
        verifier = pipeline.verifier
        in_rows = verifier.settings.in_context
        chosen, watch = verifier.settings.language, verifier.watch
        opened = [
            open_corpus(part, verifier.embedder, True, EvidenceIndex, pipeline.device, False, in_rows, chosen, watch)
            for part in others
        ]
        pipeline.verifier = replace(verifier, index=JoinedIndex([pipeline.index, *opened]))
    return pipeline
