"""What each sentence does to a verdict, measured by asking the classifier again without it, and with it alone."""

from collections.abc import Sequence

from .claims import Claim
from .interfaces import Evidence, Result, Scores
from .labels import CONFLICTING, NOT_ENOUGH_EVIDENCE
from .prediction import Predict, Prediction, likeliest
from .settings import Settings, has_evidence

_SAME_MATTER_GAP = 0.15  # a sentence that is further behind the nearest in similarity is often about something else
# From here, a sentence on its own takes a side. A classifier alone is far surer than it has reason to be.
_FIRM_IF_CALIBRATED, _FIRM_IF_NOT = 0.7, 0.9


def explain(predictions: Sequence[Prediction], results: Sequence[Result], settings: Settings, predict: Predict) -> None:
    """Add `influence` and `alone` to the evidence of each result, and a doubt where the evidence conflicts."""
    variants = []
    for prediction in predictions:
        claim = prediction.claim
        if _is_by_checker(prediction, settings):
            variants.append(claim.with_only(range(len(claim.evidence))))
        for position in sorted(prediction.seen):
            others = [other for other in range(len(claim.evidence)) if other != position]
            variants += [claim.with_only(others), claim.with_only([position])]
    answers = iter(_scores_of(variants, settings, predict))

    for prediction, result in zip(predictions, results, strict=True):
        verdict = likeliest(prediction.scores)
        with_all = next(answers) if _is_by_checker(prediction, settings) else prediction.scores
        for position, item in enumerate(result["evidence"]):
            if position in prediction.seen:
                without, alone = next(answers), next(answers)
                item["influence"] = with_all[verdict["label"]] - without[verdict["label"]]
                item["alone"] = likeliest(alone)
            else:
                item["influence"] = 0.0
                item["alone"] = None
        if len(sides_taken(result["evidence"], _FIRM_IF_CALIBRATED if settings.is_checker else _FIRM_IF_NOT)) > 1:
            result["doubts"].append(CONFLICTING)


def _is_by_checker(prediction: Prediction, settings: Settings) -> bool:
    """A checker reads more than a claim's own evidence. So influence is measured from a pass over only that."""
    return bool(prediction.seen) and settings.is_checker


def sides_taken(evidence: Sequence[Evidence], firm: float = _FIRM_IF_CALIBRATED) -> dict[str, Evidence]:
    """For each label that a near sentence firmly gives on its own, the first sentence that does.

    A sentence about something else is often misread as a contradiction.
    """
    nearest = max((item["score"] for item in evidence if item["score"] is not None), default=0)
    sides: dict[str, Evidence] = {}
    for item in evidence:
        alone = item.get("alone")
        is_near = item["score"] is None or item["score"] >= nearest - _SAME_MATTER_GAP
        if is_near and alone and alone["score"] >= firm and alone["label"] != NOT_ENOUGH_EVIDENCE:
            sides.setdefault(alone["label"], item)
    return sides


def _scores_of(claims: list[Claim], settings: Settings, predict: Predict) -> list[Scores]:
    """With no evidence left, a two-sided model is taken to give each side 0.5."""
    halfway = {label: 0.0 if label == NOT_ENOUGH_EVIDENCE else 0.5 for label in settings.labels}
    return [
        halfway if settings.calibration.two_sided and not has_evidence(found.claim.evidence) else found.scores
        for found in predict(claims)
    ]
