"""Stage three: one pass over a claim and its evidence gives the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .claims import Claim
from .interfaces import Result, Scorer, Scores, Verdict
from .labels import BELOW_THRESHOLD, NO_RELEVANT_EVIDENCE, NOT_ENOUGH_EVIDENCE
from .reranking import with_titles
from .settings import Settings


@dataclass(frozen=True)
class Prediction:
    claim: Claim
    scores: Scores
    sentences_read: int  # how many of the claim's sentences, from the first, the classifier's window held whole


def predict(claims: Sequence[Claim], settings: Settings, classifier: Scorer) -> list[Prediction]:
    """A claim that the classifier is not asked about is `not-enough-evidence`, with a probability of 1."""
    inputs = [classifier.encode(claim.text, _texts_to_read(claim, settings)) for claim in claims]
    asked = [row for row, claim in enumerate(claims) if settings.asks_classifier(claim.evidence)]
    logits = np.asarray(classifier.logits([inputs[row] for row in asked]))

    undecided = [float(label == NOT_ENOUGH_EVIDENCE) for label in settings.labels]
    probabilities = np.tile(undecided, (len(claims), 1))
    probabilities[asked] = settings.calibration.probabilities(logits, settings.labels)
    return [
        Prediction(claim, dict(zip(settings.labels, row, strict=True)), encoded.sentences_read)
        for claim, encoded, row in zip(claims, inputs, probabilities.tolist(), strict=True)
    ]


def likeliest(scores: Scores) -> Verdict:
    label = max(scores, key=scores.__getitem__)
    return {"label": label, "score": scores[label]}


def as_result(prediction: Prediction, settings: Settings, has_relevant_evidence: bool) -> Result:
    claim = prediction.claim
    verdict = likeliest(prediction.scores)
    doubts = []
    if not has_relevant_evidence:
        doubts.append(NO_RELEVANT_EVIDENCE)
    if verdict["score"] < settings.effective_threshold:
        doubts.append(BELOW_THRESHOLD)
    return {
        "claim": claim.text,
        "label": verdict["label"],
        "score": verdict["score"],
        "scores": prediction.scores,
        "evidence": [{**item, "read": rank < prediction.sentences_read} for rank, item in enumerate(claim.evidence)],
        "doubts": doubts,
    }


def _texts_to_read(claim: Claim, settings: Settings) -> list[str]:
    return with_titles(claim.evidence) if settings.reranker else [item["text"] for item in claim.evidence]
