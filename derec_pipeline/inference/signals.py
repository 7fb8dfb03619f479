"""What a verdict weighs. Checkpoints store a weight for each signal by name, so a name keeps its meaning for good."""

import math
import re
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from .claims import Claim
from .comparison_english import EnglishComparison
from .labels import NOT_ENOUGH_EVIDENCE, REFUTED, SUPPORTED
from .reading import Reading
from .words import FUNCTION_WORDS, stem, vocabulary

_MAX_LOG_ODDS = 8  # classifiers differ most in how far beyond this they go
_SHORT_WORDS = 4
_LONG_TEXT = 2, 8  # claims, from a short text to a long one
_PROSE = 0.1, 0.35  # the share of small words, from bare fields to sentences
_USUAL_RELEVANCE = 0.4  # for evidence that was given without scores


def signals_of(
    claim: Claim, logits: Mapping[str, float], reading: Reading, comparison: EnglishComparison
) -> dict[str, float]:
    support, contradiction, side = log_odds(logits)
    relevance = relevance_of(claim)
    read = [claim.excerpts[position] for position in reading.seen]
    read_text = " ".join(excerpt.in_context for excerpt in read)
    absent, mismatches = comparison.absent_words, comparison.mismatches
    absent_names = math.log1p(sum(word.is_name for word in absent))
    other_numbers, flags = sum(bool(found.expected) for found in mismatches), comparison.misstated_flags
    in_long_text = length_of_text(claim)
    length = math.log(max(1, len(comparison.words)))
    rows = any(excerpt.is_row for excerpt in read)
    names = comparison.names
    searched = claim.from_many and claim.relevance is not None
    return {
        "constant": 1,
        # What the classifier says, as log odds. It is more often right about a short claim.
        "support": support,
        "contradiction": contradiction,
        "side": side,
        "short, side": (len(comparison.words) <= _SHORT_WORDS) * side,
        # How much of the claim the evidence has.
        "length": length,
        "absent words": math.log1p(len(absent)),
        "absent names": absent_names,
        "same order": _share_in_order(comparison.own_words, read_text),
        "relevance": relevance,
        # What the evidence has otherwise.
        "absent number": any(found.is_absent for found in mismatches),
        "other number": min(other_numbers, 2),
        "changed number": any(found.expected and found.is_absent for found in mismatches),
        "other subject": comparison.is_said_of_another_subject,
        "negated": comparison.is_negated,
        "misstated flag": min(flags, 2),
        # Rows have few of the words with which a sentence says the same.
        "rows": rows,
        "rows, support": rows * support,
        "rows, contradiction": rows * contradiction,
        "rows, length": rows * length,
        "rows, relevance": rows * relevance,
        "rows, absent names": rows * absent_names,
        # A long text about a record with prose in it, such as reviews, sums that up in words of its own.
        "rows, summing up": _like_prose(read_text) * in_long_text if rows and not (other_numbers or flags) else 0,
        # In a whole corpus, some sentence is like any claim by chance.
        "searched": searched,
        "searched, relevance": searched * relevance,
        "searched, unread names": searched * len(names - vocabulary(read_text)) / max(1, len(names)),
    }


def log_odds(logits: Mapping[str, float]) -> tuple[float, float, float]:
    """Of support against the rest, of contradiction against the rest, and of support against contradiction."""
    supported, refuted, neither = (logits[label] for label in (SUPPORTED, REFUTED, NOT_ENOUGH_EVIDENCE))
    support = _bounded(supported - np.logaddexp(refuted, neither))
    contradiction = _bounded(refuted - np.logaddexp(supported, neither))
    return support, contradiction, _bounded(supported - refuted)


def relevance_of(claim: Claim) -> float:
    return _USUAL_RELEVANCE if claim.relevance is None else claim.relevance


def length_of_text(claim: Claim) -> float:
    """From 0 for a short text or a lone claim, to 1 for a long text."""
    return _ramp(math.log(claim.among), *map(math.log, _LONG_TEXT))


def _bounded(value: float) -> float:
    return float(np.clip(value, -_MAX_LOG_ODDS, _MAX_LOG_ODDS))


def _ramp(value: float, low: float, high: float) -> float:
    return float(np.interp(value, [low, high], [0, 1]))


def _like_prose(text: str) -> float:
    words = re.findall("[a-z]+", text.lower())
    return _ramp(sum(word in FUNCTION_WORDS for word in words) / max(1, len(words)), *_PROSE)


def _share_in_order(claim: str, evidence: str) -> float:
    """The share of the claim's pairs of neighbouring words that the evidence has too."""
    ours, theirs = (set(pairwise(map(stem, re.findall(r"\w+", text)))) for text in (claim, evidence))
    return len(ours & theirs) / max(1, len(ours))
