"""Stage three: one pass over a claim and its evidence gives the verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np

from .claims import Claim
from .comparison import Comparison
from .comparison_english import EnglishComparison
from .comparison_multilingual import MultilingualComparison
from .interfaces import Finding, Result, Scorer, Scores, Verdict
from .labels import (
    BELOW_THRESHOLD,
    NO_RELEVANT_EVIDENCE,
    NOT_ENOUGH_EVIDENCE,
    REFUTED,
    SUPPORTED,
    is_passing,
    is_refuting,
)
from .languages import ENGLISH
from .reading import Reading, glance_at, read_best_first, read_in_context
from .settings import Settings, has_evidence
from .signals import signals_of
from .signals_multilingual import multilingual_signals_of
from .weighing import Weighing

_OVERRULING_MARGIN = 3  # in logits, which leaves the overruled label at most 5%
_CLEAR_MARGIN = 0.5  # in logits. With less, the quick setting reads the rest of the evidence too


@dataclass(frozen=True)
class Prediction:
    claim: Claim
    scores: Scores
    seen: list[int]  # the positions of the evidence that the classifier was given
    whole: list[int]  # those of them that its window did not cut
    is_relevant: bool
    findings: list[Finding] = field(default_factory=list)
    signals: dict[str, float] = field(default_factory=dict)  # what was weighed, if anything was


@dataclass(frozen=True)
class _Weighed:
    reading: Reading
    signals: dict[str, float]
    logits: dict[str, float]

    @property
    def is_clearly_supported(self) -> bool:
        """A few sentences can bear a claim out, but only all of them can show that it lacks support."""
        return self.logits[SUPPORTED] - max(self.logits[REFUTED], self.logits[NOT_ENOUGH_EVIDENCE]) > _CLEAR_MARGIN


def predict(claims: Sequence[Claim], settings: Settings, classifier: Scorer) -> list[Prediction]:
    """A claim that the classifier is not asked about is `not-enough-evidence`, with a probability of 1."""
    if settings.weighing is None:
        return _by_classifier_alone(claims, settings, classifier)
    return _by_weighing(claims, settings, settings.weighing, classifier)


def _by_classifier_alone(claims: Sequence[Claim], settings: Settings, classifier: Scorer) -> list[Prediction]:
    readings = [read_best_first(claim, bool(settings.reranker), classifier) for claim in claims]
    asked = [row for row, claim in enumerate(claims) if settings.asks_classifier(claim.evidence)]
    logits = np.asarray(classifier.logits([readings[row].input for row in asked]))

    probabilities = np.tile(list(undecided(settings).values()), (len(claims), 1))
    probabilities[asked] = settings.calibration.probabilities(logits, settings.labels)
    return [
        Prediction(claim, _named(row, claim, settings), reading.seen, reading.whole, _is_near(claim))
        for claim, reading, row in zip(claims, readings, probabilities.tolist(), strict=True)
    ]


def _by_weighing(
    claims: Sequence[Claim], settings: Settings, weighing: Weighing, classifier: Scorer
) -> list[Prediction]:
    comparisons = {
        row: EnglishComparison(claim)
        if settings.language == ENGLISH
        else MultilingualComparison(claim, settings.language)
        for row, claim in enumerate(claims)
        if has_evidence(claim.evidence)
    }
    readings = {
        row: read_in_context(claims[row], comparison.hypothesis, settings.language, classifier)
        for row, comparison in comparisons.items()
        if _is_near(claims[row]) or comparison.is_about_the_evidence
    }

    def weighed(asked: Mapping[int, Reading]) -> dict[int, _Weighed]:
        outputs = np.asarray(classifier.logits([reading.input for reading in asked.values()])).tolist()
        found = {}
        for row, output in zip(asked, outputs, strict=True):
            # The other signals cost nothing, so they always see the whole reading.
            said = dict(zip(settings.labels, output, strict=True))
            signals = _signals(claims[row], said, readings[row], comparisons[row])
            logits = _overruled(weighing.logits(signals), comparisons[row], settings.calibration.two_sided)
            found[row] = _Weighed(asked[row], signals, logits)
        return found

    glances = {}
    if settings.quick and settings.language == ENGLISH:
        for row, reading in readings.items():
            if glance := glance_at(claims[row], comparisons[row].hypothesis, reading, classifier):
                glances[row] = glance
    verdicts = weighed(readings | glances)
    if doubtful := [row for row in glances if not verdicts[row].is_clearly_supported]:
        verdicts |= weighed({row: readings[row] for row in doubtful})

    predictions = [Prediction(claim, undecided(settings), [], [], is_relevant=False) for claim in claims]
    for row in comparisons.keys() - readings.keys():
        predictions[row] = replace(predictions[row], findings=comparisons[row].findings())
    for row, verdict in verdicts.items():
        predictions[row] = _as_prediction(claims[row], comparisons[row], verdict, settings)
    return predictions


def _signals(claim: Claim, said: Mapping[str, float], reading: Reading, comparison: Comparison) -> dict[str, float]:
    if isinstance(comparison, EnglishComparison):
        return signals_of(claim, said, reading, comparison)
    return multilingual_signals_of(claim, said, reading, cast(MultilingualComparison, comparison))


def _as_prediction(claim: Claim, comparison: Comparison, verdict: _Weighed, settings: Settings) -> Prediction:
    in_order = np.array([[verdict.logits[label] for label in settings.labels]])
    scores = _named(settings.calibration.probabilities(in_order, settings.labels)[0].tolist(), claim, settings)
    label = likeliest(scores)["label"]
    findings = [] if label == SUPPORTED else comparison.findings()
    is_relevant = _is_near(claim) or label != NOT_ENOUGH_EVIDENCE
    reading = verdict.reading
    return Prediction(claim, scores, reading.seen, reading.whole, is_relevant, findings, verdict.signals)


def _overruled(logits: dict[str, float], comparison: Comparison, two_sided: bool) -> dict[str, float]:
    """Some faults are not left to the weights. One is to take what is said of an aquarium for the museum's."""
    faults = comparison.certain_faults
    if not faults and not (comparison.mixes_up_documents and max(logits, key=logits.__getitem__) == SUPPORTED):
        return logits
    winner = REFUTED if two_sided or any(fault["expected"] for fault in faults) else NOT_ENOUGH_EVIDENCE
    return logits | {winner: max(logits.values()) + _OVERRULING_MARGIN}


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
    doubts = []
    if not prediction.is_relevant:
        doubts.append(NO_RELEVANT_EVIDENCE)
    if verdict["score"] < settings.effective_threshold:
        doubts.append(BELOW_THRESHOLD)
    return {
        "claim": claim.text,
        "label": verdict["label"],
        "score": verdict["score"],
        "scores": prediction.scores,
        "evidence": [{**item, "read": rank in prediction.whole} for rank, item in enumerate(claim.evidence)],
        "doubts": doubts,
        "findings": prediction.findings,
    }
