"""An `evaluate` metric that needs no network. It imports nothing of ours, so `evaluate.load` takes this file too."""

from collections.abc import Sequence
from typing import Any

import datasets
import evaluate
import numpy as np

Ids = Sequence[int] | np.ndarray

RESAMPLES = 2_000
OVERALL = ("accuracy", "precision", "recall", "f1")
_OF_A_CLASS = OVERALL[1:]


class FactVerification(evaluate.Metric):  # type: ignore[misc]  # the library has no types
    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="Accuracy, and macro and per-class precision, recall and F1, with 95% bootstrap intervals.",
            citation="",
            inputs_description="`predictions` and `references` are label ids, and `labels` their names. A prediction "
            "past `labels` is wrong, and adds no class to the macro averages.",
            features=datasets.Features(dict.fromkeys(["predictions", "references"], datasets.Value("int64"))),
        )

    def _compute(
        self, predictions: Sequence[int], references: Sequence[int], labels: Sequence[str] | None = None
    ) -> dict[str, Any]:
        if labels is None:
            labels = [str(label) for label in range(max([*predictions, *references]) + 1)]
        if min([*predictions, *references]) < 0 or max(references) >= len(labels):
            raise ValueError(f"Label ids must run from 0 to {len(labels) - 1}.")
        found = scores(references, predictions, len(labels))
        spread = {key: interval(values) for key, values in resampled(references, predictions, len(labels)).items()}
        matrix = _confusion(references, predictions, len(labels), max(len(labels), max(predictions) + 1))
        per_class = {
            label: {key: float(found[f"class_{key}"][i]) for key in _OF_A_CLASS}
            | {"support": int(matrix[i].sum())}
            | {"intervals": {key: [end[i] for end in spread[f"class_{key}"]] for key in _OF_A_CLASS}}
            for i, label in enumerate(labels)
        }
        overall: dict[str, Any] = {key: float(found[key]) for key in OVERALL}
        intervals = {key: spread[key] for key in OVERALL}
        return overall | {"intervals": intervals, "per_class": per_class, "confusion_matrix": matrix.tolist()}


def scores(
    references: Ids, predictions: Ids, classes: int, whole: dict[str, np.ndarray] | None = None
) -> dict[str, np.ndarray]:
    """Macro averages are over the classes that occur or are predicted, and 0 / 0 is 0.

    For a resample, give the scores of the `whole` sample. Its classes are then the ones that are averaged, and its
    score of a class stands in where the resample's would be 0 / 0.
    """
    matrix = _confusion(references, np.minimum(predictions, classes), classes, classes + 1)
    right, actual, predicted = matrix.diagonal(), matrix.sum(1), matrix.sum(0)[:classes]
    found = {"accuracy": right.sum() / actual.sum()}
    found["counted"] = whole["counted"] if whole else predicted + actual > 0
    for key, total in zip(_OF_A_CLASS, (predicted, actual, (predicted + actual) / 2), strict=True):
        undefined = whole[f"class_{key}"] if whole else 0
        found[f"class_{key}"] = np.where(total, right / np.where(total, total, 1), undefined)
        found[key] = found[f"class_{key}"][found["counted"]].mean()
    return found


def resampled(references: Ids, predictions: Ids, classes: int) -> dict[str, np.ndarray]:
    """Scores on resamples of the claims. Every call draws the same ones, so two models' can be subtracted."""
    references, predictions = np.asarray(references), np.asarray(predictions)
    generator = np.random.default_rng(0)
    draws = (generator.integers(len(references), size=len(references)) for _ in range(RESAMPLES))
    whole = scores(references, predictions, classes)
    found = [scores(references[draw], predictions[draw], classes, whole) for draw in draws]
    return {key: np.array([sample[key] for sample in found]) for key in whole.keys() - {"counted"}}


def interval(values: np.ndarray) -> list[Any]:
    return list(np.percentile(values, [2.5, 97.5], axis=0).tolist())


def _confusion(references: Ids, predictions: Ids, rows: int, columns: int) -> np.ndarray:
    cells = np.asarray(references) * columns + np.asarray(predictions)
    return np.bincount(cells, minlength=rows * columns).reshape(rows, columns)
