"""What each sentence does to a verdict, measured by asking the classifier again without it, and with it alone."""

from collections.abc import Sequence

from .claims import Claim
from .interfaces import Evidence, Result, Scorer, Scores
from .labels import CONFLICTING, NOT_ENOUGH_EVIDENCE
from .prediction import Prediction, likeliest, predict
from .reading import SAME_MATTER_GAP
from .settings import Settings, has_evidence

# From here, a sentence on its own takes a side. A classifier alone is far surer than it has reason to be.
_FIRM_IF_WEIGHED, _FIRM_IF_NOT = 0.7, 0.9


def explain(
    predictions: Sequence[Prediction], results: Sequence[Result], settings: Settings, classifier: Scorer
) -> None:
    """Add `influence` and `alone` to the evidence of each result, and a doubt where the evidence conflicts."""
    variants = []
    for prediction in predictions:
        claim = prediction.claim
        for position in sorted(prediction.seen):
            others = [other for other in range(len(claim.evidence)) if other != position]
            variants += [claim.with_only(others), claim.with_only([position])]
    answers = iter(_scores_of(variants, settings, classifier))

    for prediction, result in zip(predictions, results, strict=True):
        verdict = likeliest(prediction.scores)
        for position, item in enumerate(result["evidence"]):
            if position in prediction.seen:
                without, alone = next(answers), next(answers)
                item["influence"] = verdict["score"] - without[verdict["label"]]
                item["alone"] = likeliest(alone)
            else:
                item["influence"] = 0.0
                item["alone"] = None
        if len(sides_taken(result["evidence"], _FIRM_IF_WEIGHED if settings.weighing else _FIRM_IF_NOT)) > 1:
            result["doubts"].append(CONFLICTING)


def sides_taken(evidence: Sequence[Evidence], firm: float = _FIRM_IF_WEIGHED) -> dict[str, Evidence]:
    """For each label that a near sentence firmly gives on its own, the first sentence that does.

    A sentence about something else is often misread as a contradiction.
    """
    nearest = max((item["score"] for item in evidence if item["score"] is not None), default=0)
    sides: dict[str, Evidence] = {}
    for item in evidence:
        alone = item.get("alone")
        is_near = item["score"] is None or item["score"] >= nearest - SAME_MATTER_GAP
        if is_near and alone and alone["score"] >= firm and alone["label"] != NOT_ENOUGH_EVIDENCE:
            sides.setdefault(alone["label"], item)
    return sides


def _scores_of(claims: list[Claim], settings: Settings, classifier: Scorer) -> list[Scores]:
    """With no evidence left, a two-sided model is taken to give each side 0.5."""
    halfway = {label: 0.0 if label == NOT_ENOUGH_EVIDENCE else 0.5 for label in settings.labels}
    return [
        halfway if settings.calibration.two_sided and not has_evidence(found.claim.evidence) else found.scores
        for found in predict(claims, settings, classifier)
    ]
