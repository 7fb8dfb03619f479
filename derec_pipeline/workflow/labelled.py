"""What `evaluate` and `calibrate` share: labelled claims, and a verifier that reads them as a user's would."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ..data.loading import EvidenceDataset, load_claims_file, load_evidence_dataset
from ..data.own_claims import ClaimsOptions, claim_files
from ..data.records import TEST
from ..files.corpora import Corpora
from ..inference.checkpoint import CONFIG_KEY
from ..inference.embedder import Embedder
from ..inference.errors import InputError, loading
from ..inference.presets import DEFAULT_MODEL
from .arguments import with_values
from .opening import PIPELINE_OPTIONS, open_pipeline
from .results import BuiltDataset

if TYPE_CHECKING:
    from ..inference.checkpoint_loading import LoadedVerifier

Given = Mapping[str, Any]  # the checked arguments of `evaluate` or `calibrate`, by name


def labelled_data(given: Given) -> tuple[EvidenceDataset, Corpora | None]:
    """The claims, and the corpus to search for them if they have no evidence yet."""
    data = given["data"]
    if Path(data).is_file() or claim_files(Path(data)):
        # `labels` names the model's classes here, and not the file's.
        options = with_values(ClaimsOptions(shares=(0, 0, 1), needs_documents=False), {**given, "labels": None})
        return load_claims_file(Path(data), options)
    for name in ("corpus", "embedder", "claim_column", "label_column"):
        if given[name]:
            raise InputError(f"--{name.replace('_', '-')} is for a file of claims: a dataset has its evidence already.")

    def preferred() -> str | None:
        return data.config if isinstance(data, BuiltDataset) else _trained_on(given["model"])

    return load_evidence_dataset(os.fspath(data), given["config"], preferred, given["language"], given["top_k"]), None


def open_verifier_for(
    dataset: EvidenceDataset, corpus: Corpora | None, given: Given, device: str, split: str = TEST
) -> LoadedVerifier:
    """A dataset's evidence is judged as a search's is: by the embedder that found it, and within its documents."""
    options = {name: given[name] for name in PIPELINE_OPTIONS}
    options |= {"device": device, "language": given["language"] or dataset.about.get("language")}
    verifier = open_pipeline(given["model"], corpus, options).verifier
    found_by = dataset.embedder_for(verifier.settings.language)
    if found_by is None:
        return verifier
    embedder = Embedder(found_by, verifier.model.device)
    if verifier.embedder.settings == embedder.settings:
        embedder = verifier.embedder
    least_similarity = dataset.about.get("least_similarity")
    if least_similarity is not None:
        embedder.least_similarity = least_similarity  # so that it is not loaded only to measure that again
    settings = replace(verifier.settings, least_similarity=least_similarity)
    index = verifier.index if settings.weighing is None else cast(Any, dataset.reports_for(split))
    return replace(verifier, settings=settings, embedder=embedder, index=index)


def _trained_on(model: str | None) -> str | None:
    from transformers import AutoConfig

    with loading(model or DEFAULT_MODEL):
        record = model and getattr(AutoConfig.from_pretrained(model, trust_remote_code=False), CONFIG_KEY, None)
    return record.get("training", {}).get("dataset", {}).get("config") if isinstance(record, dict) else None
