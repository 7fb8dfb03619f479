"""What a verdict weighs where the language is not English. As in `signals.py`, a name keeps its meaning for good."""

import math
from collections.abc import Mapping

from .alignment import coverage
from .claims import Claim
from .comparison_multilingual import MultilingualComparison
from .reading import Reading
from .signals import length_of_text, log_odds, relevance_of


def multilingual_signals_of(
    claim: Claim, logits: Mapping[str, float], reading: Reading, comparison: MultilingualComparison
) -> dict[str, float]:
    support, contradiction, side = log_odds(logits)
    relevance = relevance_of(claim)
    read = [claim.excerpts[position] for position in reading.seen]
    around = list(dict.fromkeys(f"{e.title} {e.surroundings}" for e in claim.excerpts))
    mismatches = comparison.plain_mismatches
    rows = any(excerpt.is_row for excerpt in read)
    searched = claim.from_many and claim.relevance is not None
    return {
        "constant": 1,
        "support": support,
        "contradiction": contradiction,
        "side": side,
        "relevance": relevance,
        "absent number": any(found.is_absent for found in mismatches),
        "other number": min(sum(bool(found.expected) for found in mismatches), 2),
        "changed number": any(found.expected and found.is_absent for found in mismatches),
        "rows": rows,
        "searched": searched,
        "long text": length_of_text(claim),
        "length": math.log1p(len(comparison.words)),
        "absent words": math.log1p(len(comparison.absent_words)),
        "absent share": len(comparison.absent_words) / (1 + len(comparison.words)),
        "new": comparison.share_not_in(around),
        "new to document": min(comparison.share_not_in([text]) for text in around),
        "new to read": comparison.share_not_in(e.in_context for e in read),
        "new to sentence": min(comparison.share_not_in([e.in_context]) for e in claim.excerpts),
        "covered": coverage(claim, range(len(claim.evidence))),
        "covered by read": coverage(claim, reading.seen),
        "covered by document": max(coverage(claim, [n for n, e in enumerate(claim.excerpts) if e.document == own.document]) for own in claim.excerpts),
        "least covered": float(claim.alignment.max(0).min()),
        "rms": min(float(((1-claim.alignment[[n for n, e in enumerate(claim.excerpts) if e.document == own.document]].max(0))**2).mean()**.5) for own in claim.excerpts),
        "rms read": float(((1-claim.alignment[reading.seen].max(0))**2).mean()**.5),
        "least read": float(claim.alignment[reading.seen].max(0).min()),
        "tokens": math.log(claim.alignment.shape[1]),
        "any absent number": any(found.is_absent for found in comparison.mismatches),
        "translated": comparison.is_translated,
    }
