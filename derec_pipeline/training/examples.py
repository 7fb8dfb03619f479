"""The claims to train and to validate on, as rows and as the classifier reads them."""

from dataclasses import dataclass
from typing import Self

from ..data.labels import stratified_split
from ..data.loading import EvidenceDataset, evidence_texts
from ..data.records import TRAIN, VALIDATION, Row
from ..inference.claims import require_claim
from ..inference.classifier import Classifier
from ..inference.errors import InputError
from .learner import Example


@dataclass(frozen=True)
class Examples:
    rows: dict[str, list[Row]]  # by split
    train: list[Example]
    validation: list[Example]

    @classmethod
    def of(cls, dataset: EvidenceDataset, classifier: Classifier) -> Self:
        rows = training_splits(dataset)
        return cls(rows, *([_example(row, classifier) for row in rows[split]] for split in (TRAIN, VALIDATION)))


def training_splits(dataset: EvidenceDataset) -> dict[str, list[Row]]:
    """Without a validation split, a tenth of train is held out: the same claims, whatever their evidence."""
    rows, held = dataset.splits.get(TRAIN, []), dataset.splits.get(VALIDATION, [])
    if len({row["label"] for row in rows}) < 2:
        raise InputError(f"Training needs a train split with two or more labels, and {dataset.about['name']} has none.")
    if not held:
        places = stratified_split([row["claim"] for row in rows], [row["label"] for row in rows], (9, 1, 0), seed=0)
        held = [row for row, place in zip(rows, places, strict=True) if place == VALIDATION]
        rows = [row for row, place in zip(rows, places, strict=True) if place == TRAIN]
        if not held:
            raise InputError("There are too few claims to hold any out for validation: add more.")
    return {TRAIN: rows, VALIDATION: held}


def _example(row: Row, classifier: Classifier) -> Example:
    try:
        return classifier.encode(require_claim(row["claim"]), evidence_texts(row)), row["label"]
    except InputError as error:
        raise InputError(f"Cannot train on the claim {row['id']}: {error}.") from None
