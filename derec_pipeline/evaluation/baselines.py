"""What can be scored without reading any evidence."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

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
    vectors = _vectors(rows, embed)
    if split != TRAIN and (train := splits.get(TRAIN)):
        known, labels, strength = _vectors(train, embed), _labels(train), _STRENGTHS[0]
        if split != VALIDATION and (held := splits.get(VALIDATION)):
            held_vectors = _vectors(held, embed)
            tried = {c: scores(_labels(held), _linear(known, labels, held_vectors, c), classes) for c in _STRENGTHS}
            strength = max(tried, key=lambda c: float(tried[c]["f1"]))
        claim_only = _linear(known, labels, vectors, strength).tolist()
        return {"majority": [_commonest(labels)] * len(rows), "claim-only": claim_only}, "on the train split"

    labels, keys = _labels(rows), [claim_key(row["claim"]) for row in rows]
    found = {"majority": [_commonest(labels)] * len(rows)}
    # Dealt out in order of label, so that every fold has its share of each.
    distinct = dict.fromkeys(key for _, key in sorted(zip(labels.tolist(), keys, strict=True)))
    fold_of = {key: position % _FOLDS for position, key in enumerate(distinct)}
    folds = np.array([fold_of[key] for key in keys])
    if len(distinct) > 1:
        predicted = np.empty_like(labels)
        for own in (folds == fold for fold in np.unique(folds)):
            predicted[own] = _linear(vectors[~own], labels[~own], vectors[own], _STRENGTHS[0])
        found["claim-only"] = predicted.tolist()
    return found, f"on these claims, the claim-only one by {_FOLDS}-fold cross-validation"


def _linear(known: np.ndarray, labels: np.ndarray, vectors: np.ndarray, strength: float) -> Any:
    if len(set(labels)) < 2:
        return np.full(len(vectors), labels[0])
    return LogisticRegression(C=strength, class_weight="balanced", max_iter=2_000).fit(known, labels).predict(vectors)


def _vectors(rows: Sequence[Row], embed: Embed) -> np.ndarray:
    if "embedding" in rows[0]:
        return np.array([row["embedding"] for row in rows])
    return embed([row["claim"] for row in rows])


def _labels(rows: Sequence[Row]) -> np.ndarray:
    return np.array([row["label"] for row in rows])


def _commonest(labels: np.ndarray) -> int:
    return Counter(sorted(labels.tolist())).most_common(1)[0][0]
