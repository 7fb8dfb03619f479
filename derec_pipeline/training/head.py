"""Fit the last linear layer exactly, on the features of the tuned model.

A short run moves that layer little, so a label that starts as a mix of two classes may never outscore both.
"""

import warnings
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from accelerate import Accelerator
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from ..evaluation.metric import scores
from ..inference.classifier import Classifier
from ..inference.interfaces import ClassifierInput
from ..processes import shared_map
from .backbone import find_head
from .learner import Example

_STRENGTHS = (1e-4, 1e-3, 1e-2, 1e-1)


def refit_head(
    classifier: Classifier,
    train: Sequence[Example],
    validation: Sequence[Example],
    to_beat: float,
    accelerator: Accelerator,
) -> dict[str, float] | None:
    """Replace the head by a class-balanced logistic regression if that beats `to_beat` on the validation split.

    Return the new validation scores, or None if the head stays.
    """
    _, head = find_head(classifier.model)
    known, held = ([label for _, label in examples] for examples in (train, validation))
    if head.bias is None or len(set(known)) < head.out_features:  # a decoder's head, or a class with nothing to fit to
        warnings.warn("The head was not refitted: that needs a bias, and every label in the train split", stacklevel=2)
        return None
    features = partial(_features, classifier, head)
    vectors = np.array(shared_map(features, [item for item, _ in train], accelerator))
    held_vectors = np.array(shared_map(features, [item for item, _ in validation], accelerator))
    scaler = StandardScaler().fit(vectors)
    best = None
    for strength in _STRENGTHS:
        fit = LogisticRegression(C=strength, class_weight="balanced", max_iter=2_000)
        fit.fit(scaler.transform(vectors), known)
        found = scores(held, fit.predict(scaler.transform(held_vectors)), head.out_features)
        if found["f1"] > to_beat:
            to_beat = float(found["f1"])
            best = {f"validation_{key}": float(found[key]) for key in ("accuracy", "f1")}
            # The head reads features as they are, so the scaling goes into its weights.
            weight = fit.coef_ / scaler.scale_
            values = {"weight": weight, "bias": fit.intercept_ - weight @ scaler.mean_}
            if head.out_features == 2:  # scikit-learn then gives only the difference between the two
                values = {name: np.concatenate([-value / 2, value / 2]) for name, value in values.items()}
            head.load_state_dict({name: torch.from_numpy(value) for name, value in values.items()})
    return best


@torch.inference_mode()
def _features(classifier: Classifier, head: torch.nn.Linear, inputs: Sequence[ClassifierInput]) -> list[list[float]]:
    seen: list[list[float]] = []
    batches = classifier.batches(inputs)
    classifier.eval()
    with head.register_forward_pre_hook(lambda _, given: seen.extend(given[0].float().tolist())):
        for batch in batches:  # one at a time, so that the hook sees them in order
            classifier(**classifier.pad([inputs[position] for position in batch]))
    return [seen[row] for row in np.argsort(np.concatenate(batches))] if batches else []
