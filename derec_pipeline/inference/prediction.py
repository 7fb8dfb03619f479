"""Stage three: one pass over a claim and its evidence gives the verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from .checker_calibration import CheckerCalibration
from .checker_prediction import Marks, mark
from .claims import Claim
from .comparison import Comparison
from .interfaces import Finding, Marker, Result, Scorer, Scores, Verdict
from .labels import (
    BELOW_THRESHOLD,
    NO_RELEVANT_EVIDENCE,
    NOT_A_CLAIM,
    NOT_ENOUGH_EVIDENCE,
    REFUTED,
    SUPPORTED,
)
from .reading import read_best_first
from .settings import Settings, has_evidence

_OVERRULING_MARGIN = 3  # in logits, which leaves the overruled label at most 5%


@dataclass(frozen=True)
class Prediction:
    claim: Claim
    scores: Scores
    seen: list[int]  # the positions of the evidence that the classifier was given
    whole: list[int]  # those of them that its window did not cut
    is_relevant: bool
    findings: list[Finding] = field(default_factory=list)
    makes_claim: bool = True


Predict = Callable[[Sequence[Claim]], list[Prediction]]


def predict(
    claims: Sequence[Claim], settings: Settings, classifier: Scorer, checker: Marker | None
) -> list[Prediction]:
    """A claim that no model is asked about is `not-enough-evidence`, with a probability of 1."""
    if checker:
        return _by_checker(claims, settings, checker)
    return _by_classifier(claims, settings, classifier)


def _by_checker(claims: Sequence[Claim], settings: Settings, checker: Marker) -> list[Prediction]:
    """A text's sentence is asked about even without evidence, since it may make no claim."""
    asked = [row for row, claim in enumerate(claims) if claim.passage or has_evidence(claim.evidence)]
    marks = dict(zip(asked, mark([claims[row] for row in asked], checker, settings.top_k is None), strict=True))
    return [
        _of_marks(claim, marks[row], settings) if row in marks else _unasked(claim, settings)
        for row, claim in enumerate(claims)
    ]


def _of_marks(claim: Claim, marks: Marks, settings: Settings) -> Prediction:
    comparison = Comparison(claim, settings.language)
    logits = (settings.checker or CheckerCalibration()).logits(marks.wrong, marks.contradicted)
    is_wrong = max(logits, key=logits.__getitem__) != SUPPORTED or bool(comparison.certain_faults)
    if not is_wrong and not marks.makes_claim:
        return replace(_unasked(claim, settings), is_relevant=True, makes_claim=claim.passage is None)
    if not has_evidence(claim.evidence):
        return replace(_unasked(claim, settings), findings=comparison.certain_faults)
    scores = _scores(logits, comparison.certain_faults, settings)
    label = likeliest(scores)["label"]
    spans = marks.spans if max(logits, key=logits.__getitem__) != SUPPORTED else []
    findings = [] if label == SUPPORTED else comparison.named(spans, label == REFUTED)
    places = list(enumerate(excerpt.place for excerpt in claim.excerpts))
    seen = [position for position, place in places if marks.extract.touches(place)]
    whole = [position for position, place in places if marks.extract.holds(place)]
    return Prediction(claim, scores, seen, whole, _is_near(claim) or label != NOT_ENOUGH_EVIDENCE, findings)


def _by_classifier(claims: Sequence[Claim], settings: Settings, classifier: Scorer) -> list[Prediction]:
    readings = [read_best_first(claim, bool(settings.reranker), classifier) for claim in claims]
    asked = [row for row, claim in enumerate(claims) if settings.asks_classifier(claim.evidence)]
    outputs = dict(zip(asked, np.asarray(classifier.logits([readings[row].input for row in asked])), strict=True))
    predictions = []
    for row, (claim, reading) in enumerate(zip(claims, readings, strict=True)):
        scores, faults = undecided(settings), []
        if row in outputs:
            faults = Comparison(claim, settings.language).certain_faults if settings.certain_findings else []
            scores = _scores(dict(zip(settings.labels, outputs[row].tolist(), strict=True)), faults, settings)
        predictions.append(Prediction(claim, scores, reading.seen, reading.whole, _is_near(claim), faults))
    return predictions


def _unasked(claim: Claim, settings: Settings) -> Prediction:
    return Prediction(claim, undecided(settings), [], [], is_relevant=False)


def _scores(logits: dict[str, float], faults: Sequence[Finding], settings: Settings) -> Scores:
    """A certain fault overrules the model. It refutes the claim if the evidence has something else in its place."""
    if faults:
        is_refuted = settings.calibration.two_sided or any(fault["expected"] for fault in faults)
        winner = REFUTED if is_refuted else NOT_ENOUGH_EVIDENCE
        logits = logits | {winner: max(logits.values()) + _OVERRULING_MARGIN}
    in_order = np.array([[logits[label] for label in settings.labels]])
    probabilities = settings.calibration.probabilities(in_order, settings.labels)[0].tolist()
    return dict(zip(settings.labels, probabilities, strict=True))


def _is_near(claim: Claim) -> bool:
    return has_evidence(claim.evidence) and claim.is_near_its_evidence


def undecided(settings: Settings) -> Scores:
    return {label: float(label == NOT_ENOUGH_EVIDENCE) for label in settings.labels}


def likeliest(scores: Scores) -> Verdict:
    label = max(scores, key=scores.__getitem__)
    return {"label": label, "score": scores[label]}


def as_result(prediction: Prediction, settings: Settings) -> Result:
    claim = prediction.claim
    verdict = likeliest(prediction.scores)
    evidence = claim.evidence if prediction.makes_claim else []
    doubts = [] if prediction.makes_claim else [NOT_A_CLAIM]
    if not prediction.is_relevant:
        doubts.append(NO_RELEVANT_EVIDENCE)
    if verdict["score"] < settings.effective_threshold:
        doubts.append(BELOW_THRESHOLD)
    return {
        "claim": claim.text,
        "label": verdict["label"],
        "score": verdict["score"],
        "scores": prediction.scores,
        "evidence": [{**item, "read": rank in prediction.whole} for rank, item in enumerate(evidence)],
        "doubts": doubts,
        "findings": prediction.findings,
    }
