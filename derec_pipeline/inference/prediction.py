"""Stage three: one pass over a claim and its evidence gives the verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from .checker_calibration import CheckerCalibration
from .checker_prediction import Marks, mark
from .claims import Claim
from .comparison import Comparison
from .comparison_multilingual import MultilingualComparison
from .interfaces import Finding, Marker, Result, Scorer, Scores, Verdict
from .labels import (
    BELOW_THRESHOLD,
    NO_RELEVANT_EVIDENCE,
    NOT_A_CLAIM,
    NOT_ENOUGH_EVIDENCE,
    REFUTED,
    SUPPORTED,
    is_passing,
    is_refuting,
)
from .reading import read_best_first, read_in_context
from .settings import Settings, has_evidence
from .signals_multilingual import multilingual_signals_of
from .weighing import Weighing

_OVERRULING_MARGIN = 3  # in logits, which leaves the overruled label at most 5%


@dataclass(frozen=True)
class Prediction:
    claim: Claim
    scores: Scores
    seen: list[int]  # the positions of the evidence that the classifier was given
    whole: list[int]  # those of them that its window did not cut
    is_relevant: bool
    findings: list[Finding] = field(default_factory=list)
    signals: dict[str, float] = field(default_factory=dict)  # what was weighed, if anything was
    makes_claim: bool = True


Predict = Callable[[Sequence[Claim]], list[Prediction]]


def predict(
    claims: Sequence[Claim], settings: Settings, classifier: Scorer, checker: Marker | None
) -> list[Prediction]:
    """A claim that no model is asked about is `not-enough-evidence`, with a probability of 1."""
    if checker and (settings.is_checker or any(claim.passage for claim in claims)):
        return _by_checker(claims, settings, checker)
    if settings.weighing:
        return _by_weighing(claims, settings, settings.weighing, classifier)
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
    scores = _scores(logits, claim, comparison.certain_faults, settings)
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
        scores, faults = _named(list(undecided(settings).values()), claim, settings), []
        if row in outputs:
            faults = Comparison(claim, settings.language).certain_faults if settings.certain_findings else []
            scores = _scores(dict(zip(settings.labels, outputs[row].tolist(), strict=True)), claim, faults, settings)
        predictions.append(Prediction(claim, scores, reading.seen, reading.whole, _is_near(claim), faults))
    return predictions


def _by_weighing(
    claims: Sequence[Claim], settings: Settings, weighing: Weighing, classifier: Scorer
) -> list[Prediction]:
    comparisons = {
        row: MultilingualComparison(claim, settings.language)
        for row, claim in enumerate(claims)
        if has_evidence(claim.evidence)
    }
    readings = {
        row: read_in_context(claims[row], comparison.hypothesis, classifier)
        for row, comparison in comparisons.items()
        if _is_near(claims[row]) or comparison.is_about_the_evidence
    }
    outputs = np.asarray(classifier.logits([reading.input for reading in readings.values()])).tolist()
    predictions = [_unasked(claim, settings) for claim in claims]
    for row in comparisons.keys() - readings.keys():
        predictions[row] = replace(predictions[row], findings=comparisons[row].findings())
    for (row, reading), output in zip(readings.items(), outputs, strict=True):
        claim, comparison = claims[row], comparisons[row]
        signals = multilingual_signals_of(claim, dict(zip(settings.labels, output, strict=True)), reading, comparison)
        scores = _scores(weighing.logits(signals), claim, comparison.certain_faults, settings)
        label = likeliest(scores)["label"]
        findings = [] if label == SUPPORTED else comparison.findings()
        is_relevant = _is_near(claim) or label != NOT_ENOUGH_EVIDENCE
        predictions[row] = Prediction(claim, scores, reading.seen, reading.whole, is_relevant, findings, signals)
    return predictions


def _unasked(claim: Claim, settings: Settings) -> Prediction:
    return Prediction(claim, undecided(settings), [], [], is_relevant=False)


def _scores(logits: dict[str, float], claim: Claim, faults: Sequence[Finding], settings: Settings) -> Scores:
    """A certain fault overrules the model. It refutes the claim if the evidence has something else in its place."""
    if faults:
        is_refuted = settings.calibration.two_sided or any(fault["expected"] for fault in faults)
        winner = REFUTED if is_refuted else NOT_ENOUGH_EVIDENCE
        logits = logits | {winner: max(logits.values()) + _OVERRULING_MARGIN}
    in_order = np.array([[logits[label] for label in settings.labels]])
    return _named(settings.calibration.probabilities(in_order, settings.labels)[0].tolist(), claim, settings)


def _named(probabilities: Sequence[float], claim: Claim, settings: Settings) -> Scores:
    scores = dict(zip(settings.labels, probabilities, strict=True))
    return _of_denial(scores) if claim.denies else scores


def _of_denial(scores: Scores) -> Scores:
    """The scores of a "No", from those of what it denies. A model that cannot refute cannot bear one out."""
    passing = next(filter(is_passing, scores), None)
    if passing is None:
        return scores
    refuting = max(filter(is_refuting, scores), key=scores.__getitem__, default=None)
    if refuting is not None:
        return scores | {passing: scores[refuting], refuting: scores[passing]}
    other = max((label for label in scores if label != passing), key=scores.__getitem__)
    return scores | {passing: 0.0, other: min(1.0, scores[other] + scores[passing])}


def _is_near(claim: Claim) -> bool:
    return has_evidence(claim.evidence) and (claim.relevance is None or claim.relevance >= 0)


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
