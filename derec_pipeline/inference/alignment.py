"""How well each token of a claim is matched in each sentence of its evidence, by meaning and so across languages."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from .batching import chunks
from .claims import Claim
from .interfaces import Encoder

_MOST_SENTENCES = 30  # of one claim's evidence. Any others count as no match
_MOST_CHARS = 2_000  # of each, which is about what the classifier can read
_CLAIMS_AT_ONCE = 16  # a token's vector is as large as a sentence's
# Their tokens' best matches are what an embedder gives by chance.
_UNRELATED = "Owls hunt at night and swallow mice whole.", "Her second album sold poorly in Japan."


def aligned(claims: Sequence[Claim], embedder: Encoder) -> Iterator[Claim]:
    """The same claims with their `alignment`, in which 0 is no better than chance and 1 is the same token."""
    for some in chunks(claims, _CLAIMS_AT_ONCE):
        texts = [[e.in_context[:_MOST_CHARS] for e in claim.excerpts[:_MOST_SENTENCES]] for claim in some]
        wanted = [text for claim, own in zip(some, texts, strict=True) if own for text in (claim.reading, *own)]
        if not wanted:
            yield from some
            continue
        distinct = list(dict.fromkeys([*_UNRELATED, *wanted]))
        tokens = dict(zip(distinct, embedder.embed_tokens(distinct), strict=True))
        chance = _best_matches(*(tokens[text] for text in _UNRELATED)).mean()
        for claim, own in zip(some, texts, strict=True):
            matches = np.zeros((len(claim.excerpts), len(tokens[claim.reading]) if own else 0))
            for row, text in enumerate(own):
                matches[row] = (_best_matches(tokens[claim.reading], tokens[text]) - chance) / max(1 - chance, 1e-3)
            yield replace(claim, alignment=matches.clip(0, 1))


def coverage(claim: Claim, positions: Sequence[int]) -> float:
    """How much of the claim these sentences of its evidence match between them, from 0 to 1."""
    if claim.alignment is None or not positions:
        return 0.0
    return float(claim.alignment[list(positions)].max(0).mean())


def document_coverage(claim: Claim) -> float:
    """How well the best single document matches the claim, from 0 to 1. What is pieced together is more often wrong.

    Gaps are squared, so that a few tokens with no match count for more than many with a loose one.
    """
    if claim.alignment is None:
        return 0.0
    by_document: dict[object, np.ndarray] = {}
    for excerpt, matches in zip(claim.excerpts, claim.alignment, strict=True):
        by_document[excerpt.document] = np.maximum(by_document.get(excerpt.document, 0), matches)
    return 1 - min(float(np.sqrt(np.square(1 - matches).mean())) for matches in by_document.values())


def _best_matches(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    best: np.ndarray = (ours @ theirs.T).max(1)
    return best
