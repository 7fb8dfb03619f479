"""Calibrate any model on labelled claims."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from tqdm.auto import tqdm

from ..checkpoints.folder import is_own_folder, read_history
from ..data.labels import claim_hash, single_classes
from ..data.loading import EvidenceDataset
from ..data.records import TRAIN, Row
from ..inference.calibration import UNCALIBRATED
from ..inference.errors import InputError
from ..inference.labels import NOT_ENOUGH_EVIDENCE
from ..inference.settings import Settings
from ..storage import is_vacant
from .calibration import calibration_error, cross_validated, fit_calibration, outcomes, reliability

if TYPE_CHECKING:
    from ..inference.checkpoint_loading import LoadedVerifier

MIN_CLAIMS = 10
_FEW_CLAIMS = 100


def calibrate(
    verifier: LoadedVerifier, dataset: EvidenceDataset, split: str, accuracy: float, label_map: Mapping[str, str]
) -> tuple[LoadedVerifier, Row]:
    """Return the calibrated verifier, and a report of what was measured."""
    rows = dataset.splits[split]
    labels = verifier.settings.labels
    classes = _classes(rows, dataset.labels, labels, label_map)
    _require_enough(len(rows))
    _warn_if_few_or_trained_on(rows, Path(verifier.checkpoint))

    settings = replace(verifier.settings, calibration=UNCALIBRATED, top_k=_top_k(verifier.settings, dataset))
    verified = replace(verifier, settings=settings).verify(rows)
    results = list(tqdm(verified, "Verifying", len(rows), unit="claim", disable=None, smoothing=0))
    asked = [number for number, result in enumerate(results) if settings.asks_classifier(result["evidence"])]
    _require_enough(len(asked))

    probabilities = np.array([list(results[number]["scores"].values()) for number in asked])
    logits = np.log(probabilities.clip(1e-300))
    targets = np.array(classes)[asked]
    two_sided = settings.is_nli and labels.index(NOT_ENOUGH_EVIDENCE) not in classes
    calibration = fit_calibration(logits, targets, labels, accuracy, two_sided)
    report = {
        **asdict(calibration),
        "claims": len(asked),
        "error_before": calibration_error(*outcomes(probabilities, targets)),
        "cross_validated": reliability(*cross_validated(logits, targets, labels, accuracy, two_sided)),
        "claim_hashes": [claim_hash(rows[number]["claim"]) for number in asked],
    }
    return replace(verifier, settings=replace(settings, calibration=calibration)), report


def require_calibration_place(folder: Path, model: str | None) -> None:
    if any(path.is_file() for path in (folder, *folder.parents)):
        raise InputError(f"Cannot save a checkpoint in {folder}: give a folder, not a file.")
    if not (is_own_folder(folder, model) or is_vacant(folder)):
        raise InputError(
            f"{folder} is not empty: choose a new folder, or give it as --model too to calibrate it again."
        )


def _classes(rows: list[Row], labels: list[str], known: list[str], label_map: Mapping[str, str]) -> list[int]:
    """For each row, the one class among the model's `known` that its label stands for."""
    class_of = single_classes(labels, known, label_map)
    unknown = sorted({labels[row["label"]] for row in rows if row["label"] not in class_of})
    if unknown:
        raise InputError(
            f"The label {unknown[0]!r} is none of the model's ({', '.join(known)}): "
            f"say which it is, as in --label-map {unknown[0]}={known[-1]}."
        )
    return [class_of[row["label"]] for row in rows]


def _top_k(settings: Settings, dataset: EvidenceDataset) -> int | None:
    """The checkpoint must go on reading as many sentences as it reads here, which a dataset's own k may limit."""
    in_dataset: int | None = dataset.about.get("top_k")
    if not in_dataset or (settings.is_checker and in_dataset == settings.effective_top_k):
        return settings.top_k  # a checker that states none reads documents whole if they fit
    if settings.top_k or settings.reranker:
        return min(in_dataset, settings.effective_top_k)
    return in_dataset


def _require_enough(count: int) -> None:
    if count < MIN_CLAIMS:
        raise InputError(
            f"Calibration needs {MIN_CLAIMS} claims with evidence, and there are {count}: a few hundred do well."
        )


def _warn_if_few_or_trained_on(rows: list[Row], checkpoint: Path) -> None:
    if len(rows) < _FEW_CLAIMS:
        warnings.warn(f"A threshold from under {_FEW_CLAIMS} claims often misses its accuracy", stacklevel=3)
    trained_on = set(read_history(checkpoint).get("claims", {}).get(TRAIN, []))
    seen = sum(claim_hash(row["claim"]) in trained_on for row in rows)
    if seen:
        warnings.warn(f"The model was trained on {seen:,} of these claims, so it will stay too sure", stacklevel=3)
