"""What can be scored without reading any evidence."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from ..data.labels import claim_key
from ..data.records import TRAIN, VALIDATION, Row
from .metric import scores

Embed = Callable[[list[str]], np.ndarray]

_FOLDS = 5
_STRENGTHS = (1.0, 0.1, 10.0, 100.0)  # the first serves where there is no validation split to choose on


def baselines(splits: dict[str, list[Row]], split: str, embed: Embed, classes: int) -> tuple[dict[str, list[int]], str]:
    """Each baseline's predictions for `split`, and how they were fitted. No claim is predicted by a fit to itself."""
    rows = splits[split]
    if split == TRAIN or not splits.get(TRAIN):
        return _cross_validated(rows, embed), f"on these claims, the claim-only one by {_FOLDS}-fold cross-validation"
    validation = splits.get(VALIDATION, []) if split != VALIDATION else []
    return _fitted_on(splits[TRAIN], validation, rows, embed, classes), "on the train split"


def _fitted_on(
    train: list[Row], validation: list[Row], rows: list[Row], embed: Embed, classes: int
) -> dict[str, list[int]]:
    known, labels = _vectors(train, embed), _labels(train)
    strength = _STRENGTHS[0]
    if validation:
        held, held_labels = _vectors(validation, embed), _labels(validation)
        f1 = {c: float(scores(held_labels, _linear(known, labels, held, c), classes)["f1"]) for c in _STRENGTHS}
        strength = max(f1, key=f1.__getitem__)
    claim_only = _linear(known, labels, _vectors(rows, embed), strength).tolist()
    return {"majority": [_commonest(labels)] * len(rows), "claim-only": claim_only}


def _cross_validated(rows: list[Row], embed: Embed) -> dict[str, list[int]]:
    vectors, labels = _vectors(rows, embed), _labels(rows)
    keys = [claim_key(row["claim"]) for row in rows]
    found = {"majority": [_commonest(labels)] * len(rows)}
    # Dealt out in order of label, so that every fold has its share of each.
    distinct = dict.fromkeys(key for _, key in sorted(zip(labels.tolist(), keys, strict=True)))
    fold_of = {key: position % _FOLDS for position, key in enumerate(distinct)}
    folds = np.array([fold_of[key] for key in keys])
    if len(distinct) > 1:
        predicted = np.empty_like(labels)
        for fold in np.unique(folds):
            held = folds == fold
            predicted[held] = _linear(vectors[~held], labels[~held], vectors[held], _STRENGTHS[0])
        found["claim-only"] = predicted.tolist()
    return found


def _linear(known: np.ndarray, labels: np.ndarray, vectors: np.ndarray, strength: float) -> np.ndarray:
    if len(set(labels)) < 2:
        return np.full(len(vectors), labels[0])
    fit = LogisticRegression(C=strength, class_weight="balanced", max_iter=2_000).fit(known, labels)
    return np.asarray(fit.predict(vectors))


def _vectors(rows: Sequence[Row], embed: Embed) -> np.ndarray:
    if "embedding" in rows[0]:
        return np.array([row["embedding"] for row in rows])
    return embed([row["claim"] for row in rows])


def _labels(rows: Sequence[Row]) -> np.ndarray:
    return np.array([row["label"] for row in rows])


def _commonest(labels: np.ndarray) -> int:
    return int(Counter(sorted(labels.tolist())).most_common(1)[0][0])
