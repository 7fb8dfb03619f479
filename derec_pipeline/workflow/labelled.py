"""What `evaluate` and `calibrate` share: labelled claims, and a verifier that reads them as a user's would."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ..cards import CARD_NAME
from ..data.folder import read_record as read_dataset_record
from ..data.loading import EvidenceDataset, load_claims_file, load_evidence_dataset
from ..data.own_claims import ClaimsOptions, claim_files
from ..data.records import Row
from ..files.corpora import Corpora
from ..inference.checkpoint import read_record
from ..inference.checkpoint_bundling import EMBEDDER_FOLDER
from ..inference.corpus import named_embedder
from ..inference.embedder import Embedder
from ..inference.errors import InputError, loading
from ..inference.hub_cache import hub_or_cache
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
    return dataset_for(given["model"], data, given["config"], given["language"], given["top_k"]), None


def dataset_for(
    model: str | None,
    data: str | BuiltDataset,
    config: str | None = None,
    language: str | None = None,
    top_k: int | None = None,
) -> EvidenceDataset:
    """Without `config`, it is the one that `build_dataset` returned, or else the one that the model was trained on."""
    preferred = partial(_preferred_config, model, data)
    dataset = load_evidence_dataset(os.fspath(data), config, preferred, language, top_k)
    if not model or not _is_bundled(dataset.about):
        return dataset
    # The config names the embedder where training left it, and the checkpoint may have been moved or published since.
    record = model_record(model)
    training = record.get("training", {})
    if _is_bundled(record) and training.get("joint") and training["dataset"]["config"] == dataset.about["config"]:
        dataset.about["embedder"] = named_embedder(record["embedder"], model)
    return dataset


def open_verifier_for(
    dataset: EvidenceDataset, corpus: Corpora | None, given: Given, device: str, split: str
) -> LoadedVerifier:
    """A dataset's evidence is judged as a search's is: by the embedder that found it, and within its documents."""
    options = {name: given.get(name) for name in PIPELINE_OPTIONS}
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
    settings = replace(verifier.settings, least_similarity=least_similarity, given_scores_are_own=True)
    index = cast(Any, dataset.reports_for(split)) if settings.in_context else verifier.index
    return replace(verifier, settings=settings, embedder=embedder, index=index)


def model_record(model: str | None) -> Row:
    """What a checkpoint's config says about it, without loading the weights."""
    if not model:
        return {}
    from transformers import AutoConfig

    name = os.path.expanduser(model)
    with loading(model), hub_or_cache(name) as found:
        return read_record(AutoConfig.from_pretrained(name, trust_remote_code=False, **found))


def _is_bundled(record: Row) -> bool:
    """Whether its embedder lies inside a checkpoint or a dataset."""
    embedder = record.get("embedder")
    return isinstance(embedder, dict) and Path(embedder["model"]).name.startswith(EMBEDDER_FOLDER)


def _preferred_config(model: str | None, data: str | BuiltDataset) -> str | None:
    trained_on = model_record(model).get("training", {}).get("dataset", {})
    config: str | None = trained_on.get("config")
    if not isinstance(data, BuiltDataset):
        return config
    # A joint run that started from this config has replaced its evidence.
    configs = (read_dataset_record(data.path / CARD_NAME) or {}).get("configs", {})
    return config if trained_on.get("tuned_from") == data.config and config in configs else data.config
