"""Fit a temperature and a threshold, and measure how well probabilities match accuracy."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..inference.calibration import Calibration

_TEMPERATURES = np.geomspace(0.25, 32, 281)
_BINS = 10
_FOLDS = 5


def fit_calibration(
    logits: np.ndarray,
    targets: np.ndarray,
    labels: Sequence[str],
    accuracy: float | None = None,
    two_sided: bool = False,
) -> Calibration:
    """The likeliest temperature, and the lowest threshold that reaches `accuracy`, or 1 if none does."""

    def loss(temperature: float) -> float:
        shares = Calibration(temperature, two_sided=two_sided).probabilities(logits, labels)
        right = shares[np.arange(len(targets)), targets].clip(1e-12, 1 - 1e-12)
        # Count one more claim, on which a verdict of average confidence is wrong. Without it, a few claims that
        # are all right would drive the temperature down until every verdict is certain.
        wrong = 1 - shares.max(1).clip(max=1 - 1e-12)
        return float(-np.log(right).sum() - np.log(wrong).mean())

    found = Calibration(float(min(_TEMPERATURES, key=loss)), accuracy=accuracy, two_sided=two_sided)
    if accuracy is None:
        return found
    scores, right = outcomes(found.probabilities(logits, labels), targets)
    order = np.argsort(-scores)
    scores = scores[order]
    # The accuracy of the surest one, two, three... verdicts, counting one more as wrong to be on the safe side.
    reached = right[order].cumsum() / np.arange(2, len(order) + 2)
    last_of_its_score = np.append(scores[1:] < scores[:-1], True)  # a threshold cannot part equal scores
    possible = (reached >= accuracy) & last_of_its_score
    return replace(found, threshold=float(scores[possible][-1]) if possible.any() else 1.0)


def cross_validated(
    logits: np.ndarray, targets: np.ndarray, labels: Sequence[str], accuracy: float, two_sided: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each claim's score, whether it is right, and whether it is answered, by a fit that did not see it."""
    shares, thresholds = np.empty(logits.shape), np.empty(len(targets))
    folds = np.random.default_rng(0).permutation(len(targets)) % _FOLDS
    for held in (folds == fold for fold in range(_FOLDS)):
        found = fit_calibration(logits[~held], targets[~held], labels, accuracy, two_sided)
        shares[held], thresholds[held] = found.probabilities(logits[held], labels), found.threshold
    scores, right = outcomes(shares, targets)
    return scores, right, scores >= thresholds


def outcomes(probabilities: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return probabilities.max(1), probabilities.argmax(1) == targets


def calibration_error(scores: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between a verdict's probability and the accuracy of such verdicts, in ten bins of equal width."""
    bins = np.minimum(scores * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, scores - right)).sum() / len(scores))


def wilson(outcomes: np.ndarray) -> list[float]:
    """The 95% interval of a rate."""
    count = len(outcomes)
    rate = float(np.mean(outcomes))
    square = 1.96**2
    margin = (square * (rate * (1 - rate) / count + square / (4 * count**2))) ** 0.5
    return [(rate + square / (2 * count) + side * margin) / (1 + square / count) for side in (-1, 1)]


def reliability(scores: np.ndarray, right: np.ndarray, answered: np.ndarray | None) -> dict[str, object]:
    """The calibration error. With a threshold, also how many verdicts are `answered`, and how many of those rightly."""
    found: dict[str, object] = {"error": calibration_error(scores, right)}
    if answered is not None:
        found["answered"] = float(answered.mean())
        if answered.any():
            found |= {"accuracy": float(right[answered].mean()), "interval": wilson(right[answered])}
    return found
