"""What a verdict weighs outside English. Checkpoints store a weight for each name, so a name keeps its meaning."""

import math
from collections.abc import Mapping

import numpy as np

from .alignment import document_coverage
from .claims import Claim
from .comparison_multilingual import MultilingualComparison
from .labels import NOT_ENOUGH_EVIDENCE, REFUTED, SUPPORTED
from .reading import Reading

_MAX_LOG_ODDS = 8  # classifiers differ most in how far beyond this they go
_LONG_TEXT = 2, 8  # claims, from a short text to a long one

# In the classifier's log odds.
_SURE_SUPPORT, _SURE_CONTRADICTION = (2, 6), (1, 4)  # from not at all to wholly
_UNOPPOSED_TO_OPPOSED = 0, 2


def multilingual_signals_of(
    claim: Claim, logits: Mapping[str, float], reading: Reading, comparison: MultilingualComparison
) -> dict[str, float]:
    support, contradiction, side = log_odds(logits)
    covered = document_coverage(claim)
    mismatches = comparison.plain_mismatches
    rows = any(claim.excerpts[position].is_row for position in reading.seen)
    searched = claim.from_many and claim.relevance is not None
    in_long_text = float(np.interp(math.log(claim.among), np.log(_LONG_TEXT), [0, 1]))
    gap = 0 if rows or searched else (1 - in_long_text) * unsure_gap(support, contradiction, covered)
    return {
        "constant": 1,
        "support": support,
        "contradiction": contradiction,
        "side": side,
        "covered": covered,
        "translated": comparison.is_translated,
        # What the evidence has otherwise.
        "absent number": any(found.is_absent for found in mismatches),
        "other number": min(sum(bool(found.expected) for found in mismatches), 2),
        "changed number": any(found.expected and found.is_absent for found in mismatches),
        "rows": rows,
        "searched": searched,
        "searched, relevance": searched * (claim.relevance or 0),
        # A text fails by its worst sentence. So each of many gets the benefit of the doubt, and a lone one does not.
        "long text": in_long_text * float(np.interp(contradiction, _UNOPPOSED_TO_OPPOSED, [1, 0])),
        "alone, gap": gap,
        "alone, gap, translated": gap * comparison.is_translated,  # a translation's tokens match less closely
    }


def log_odds(logits: Mapping[str, float]) -> list[float]:
    """Of support against the rest, of contradiction against the rest, and of support against contradiction."""
    supported, refuted, neither = (logits[label] for label in (SUPPORTED, REFUTED, NOT_ENOUGH_EVIDENCE))
    odds = supported - np.logaddexp(refuted, neither), refuted - np.logaddexp(supported, neither), supported - refuted
    return [float(np.clip(value, -_MAX_LOG_ODDS, _MAX_LOG_ODDS)) for value in odds]


def unsure_gap(support: float, contradiction: float, covered: float) -> float:
    """What is not covered counts against a claim only as far as the classifier is unsure, so a paraphrase can pass."""
    sureness = max(np.interp(support, _SURE_SUPPORT, [0, 1]), np.interp(contradiction, _SURE_CONTRADICTION, [0, 1]))
    return float(1 - sureness) * (1 - covered)
