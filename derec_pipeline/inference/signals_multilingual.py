"""What a verdict weighs where the language is not English. As in `signals.py`, a name keeps its meaning for good."""

from collections.abc import Mapping

import numpy as np

from .alignment import coverage
from .claims import Claim
from .comparison_multilingual import MultilingualComparison
from .reading import Reading
from .signals import length_of_text, log_odds, relevance_of

# In the classifier's log odds.
_UNSURE_TO_SURE = 1, 4
_UNOPPOSED_TO_OPPOSED = 0, 2


def multilingual_signals_of(
    claim: Claim, logits: Mapping[str, float], reading: Reading, comparison: MultilingualComparison
) -> dict[str, float]:
    support, contradiction, side = log_odds(logits)
    relevance = relevance_of(claim)
    mismatches = comparison.plain_mismatches
    rows = any(claim.excerpts[position].is_row for position in reading.seen)
    searched = claim.from_many and claim.relevance is not None
    in_long_text = length_of_text(claim)
    return {
        "constant": 1,
        "support": support,
        "contradiction": contradiction,
        "side": side,
        # How much of the claim one document has. What is pieced together from several is more often wrong.
        "relevance": relevance,
        "covered": max(coverage(claim, positions) for positions in _by_document(claim)),
        "new wording": 0 if comparison.is_translated else comparison.new_wording,
        "translated": comparison.is_translated,
        # What the evidence has otherwise.
        "absent number": any(found.is_absent for found in mismatches),
        "other number": min(sum(bool(found.expected) for found in mismatches), 2),
        "changed number": any(found.expected and found.is_absent for found in mismatches),
        "rows": rows,
        "searched": searched,
        "searched, relevance": searched * relevance,
        # A text fails by its worst sentence. So each of many gets the benefit of the doubt, and a lone one does not.
        "long text": in_long_text * float(np.interp(contradiction, _UNOPPOSED_TO_OPPOSED, [1, 0])),
        "alone, unsure": 0 if rows or searched else (1 - in_long_text) * unsureness(support, contradiction),
    }


def unsureness(support: float, contradiction: float) -> float:
    return float(np.interp(max(support, contradiction), _UNSURE_TO_SURE, [1, 0]))


def _by_document(claim: Claim) -> list[list[int]]:
    positions: dict[object, list[int]] = {}
    for position, excerpt in enumerate(claim.excerpts):
        positions.setdefault(excerpt.document, []).append(position)
    return list(positions.values())
