"""Fit a checker's probabilities on texts that it was not trained on, as if right and wrong ones were equally common."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from accelerate import Accelerator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from ...data.marked import MarkedText
from ...data.records import Row
from ...inference.checker import Checker
from ...inference.checker_calibration import CheckerCalibration
from ...inference.checker_odds import sentence_odds
from ...processes import shared_map
from ...storage import digest
from .examples import Reader

LEAST_OF_EACH_KIND = 15  # with fewer right or fewer wrong texts, a fit would be noise
_HELD_OUT_SHARE = 10


def held_out(texts: Sequence[MarkedText]) -> tuple[list[MarkedText], list[MarkedText]]:
    """The texts to train on, and a tenth to calibrate on if that is enough. No documents are on both sides."""
    keys = (digest([own.digest for own in text.documents or []] or text.text) for text in texts)
    is_held = [int(key, 16) % _HELD_OUT_SHARE == 0 for key in keys]
    train, held = ([text for text, own in zip(texts, is_held, strict=True) if own == side] for side in (False, True))
    return (train, held) if train and _has_enough([text.supported for text in held]) else (list(texts), [])


def calibrated(
    texts: Sequence[MarkedText], reader: Reader, accelerator: Accelerator, earlier: CheckerCalibration
) -> tuple[CheckerCalibration, Row]:
    """The fit, and how well the texts are told apart. What they are too few for stays as it was."""
    is_wrong = [not text.supported for text in texts]
    if not _has_enough(is_wrong):
        return earlier, {}
    odds = np.array(shared_map(lambda share: [_odds(text, reader) for text in share], texts, accelerator))
    scale, shift = _line(odds[:, 0], is_wrong)
    sides = {row: text.side for row, text in enumerate(texts) if text.side is not None}
    side_line = earlier.side_scale, earlier.side_shift
    if _has_enough(list(sides.values())):
        side_line = _line(odds[list(sides), 1], list(sides.values()))
    scores = {
        "texts": len(texts),
        "balanced_accuracy": float(balanced_accuracy_score(is_wrong, scale * odds[:, 0] + shift > 0)),
        "auroc": float(roc_auc_score(is_wrong, odds[:, 0])),
        "odds": odds.round(3).tolist(),
    }
    return CheckerCalibration(scale, shift, *side_line), scores


def _has_enough(kinds: Sequence[bool]) -> bool:
    counts = Counter(kinds)
    return min(counts[True], counts[False]) >= LEAST_OF_EACH_KIND


def _odds(text: MarkedText, reader: Reader) -> tuple[float, float]:
    """That its worst sentence is wrong, and that this one is contradicted."""
    checker: Checker = reader.checker
    passes = [found for found, _ in reader.passes(text)]
    outputs = zip(passes, checker.token_logits([found.input for found in passes]), strict=True)
    rows = (logits[own.positions] for found, logits in outputs for own in found.sentences.values() if own.positions)
    return max(((float(wrong), float(side)) for wrong, side, _ in map(sentence_odds, rows)), default=(0.0, 0.0))


def _line(odds: np.ndarray, is_so: Sequence[bool]) -> tuple[float, float]:
    """Its slope stays above zero, so that no fit turns the checker's verdicts upside down."""
    fit = LogisticRegression(class_weight="balanced").fit(odds[:, None], is_so)
    return max(1e-3, float(fit.coef_[0, 0])), float(fit.intercept_[0])
