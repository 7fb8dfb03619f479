"""The accurate setting: a cross-encoder chooses the sentences among the nearest, and they are read with titles."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .claims import Claim
from .errors import InputError
from .excerpts import title_to_read
from .interfaces import Evidence, Scorer

# The search's order keeps a say, because the reranker alone did worse on scientific claims.
_SEARCH_WEIGHT = 0.5
_RANK_OFFSET = 2  # so the first place is worth 1/2, the second 1/3, and so on


def rerank(claims: Sequence[Claim], reranker: Scorer, k: int) -> list[Claim]:
    """The same claims, each with the `k` most relevant of its sentences, best first."""
    inputs = []
    for claim in claims:
        query = _shortened_to_fit(claim.reading, reranker)
        inputs += [reranker.encode(query, with_titles([item])) for item in claim.evidence]
    scores = iter(np.asarray(reranker.logits(inputs))[:, 0].tolist())
    reranked = []
    for claim in claims:
        scored: list[Evidence] = [{**item, "rerank_score": next(scores)} for item in claim.evidence]
        reranked.append(replace(claim, evidence=_in_fused_order(scored)[:k]))
    return reranked


def with_titles(evidence: Sequence[Evidence]) -> list[str]:
    """A title says who "he" or "it" is. It is given again only where it changes."""
    texts = []
    last_title = None
    for item in evidence:
        title = title_to_read(item)
        texts.append(f"{title}: {item['text']}" if title and title != last_title else item["text"])
        last_title = title
    return texts


def _in_fused_order(evidence: list[Evidence]) -> list[Evidence]:
    """Join the search's order, in which `evidence` comes, and the reranker's by their reciprocal ranks."""
    by_reranker = sorted(range(len(evidence)), key=lambda position: -evidence[position]["rerank_score"])
    votes = {
        position: 1 / (_RANK_OFFSET + rank) + _SEARCH_WEIGHT / (_RANK_OFFSET + position)
        for rank, position in enumerate(by_reranker)
    }
    return [evidence[position] for position in sorted(votes, key=lambda position: -votes[position])]


def _shortened_to_fit(claim: str, reranker: Scorer) -> str:
    """A claim that fits the classifier may not fit the reranker, which has a tokenizer of its own."""
    while claim:
        try:
            reranker.require_fits(claim)
        except InputError:
            claim = claim[: len(claim) * 3 // 4]
        else:
            return claim
    return "?"
