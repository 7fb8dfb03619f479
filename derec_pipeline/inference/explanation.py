"""What each sentence does to a verdict, measured by asking the classifier again without it, and with it alone."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from .calibration import CONFLICTING, NOT_ENOUGH_EVIDENCE
from .claims import Claim

Scores = dict[str, float]

_FIRM = 0.9  # the probability from which a sentence on its own takes a side
_NEAR = 0.15  # one that is further behind the nearest is often about something else, and read as a contradiction


def explain(
    claims: Sequence[Claim], results: Sequence[dict[str, Any]], ask: Callable[[list[Claim]], list[Scores]]
) -> None:
    """Add `influence` and `alone` to the evidence of each result."""
    questions = []
    for claim, result in zip(claims, results, strict=True):
        evidence = claim.evidence or []
        for position in range(_seen(result)):
            rest = evidence[:position] + evidence[position + 1 :]
            questions += [replace(claim, evidence=rest), replace(claim, evidence=[evidence[position]])]
    answers = iter(ask(questions))
    for result in results:
        for position, item in enumerate(result["evidence"]):
            item |= {"influence": 0.0, "alone": None}
            if position < _seen(result):
                without, alone = next(answers), next(answers)
                label = max(alone, key=alone.__getitem__)
                item["influence"] = result["score"] - without[result["label"]]
                item["alone"] = {"label": label, "score": alone[label]}
        if len({item["alone"]["label"] for item in taking_sides(result["evidence"])}) > 1:
            result["doubts"].append(CONFLICTING)


def taking_sides(evidence: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    nearest = max((item["score"] for item in evidence if item["score"] is not None), default=0)
    near = (item for item in evidence if item["score"] is None or item["score"] >= nearest - _NEAR)
    firm = (item for item in near if item.get("alone") and item["alone"]["score"] >= _FIRM)
    return [item for item in firm if item["alone"]["label"] != NOT_ENOUGH_EVIDENCE]


def _seen(result: dict[str, Any]) -> int:
    """The sentences that were read, and the one that the window cut."""
    return min(len(result["evidence"]), 1 + sum(item["read"] for item in result["evidence"]))
