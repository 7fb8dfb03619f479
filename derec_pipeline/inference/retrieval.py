"""Stage two: each claim gets its evidence, from the corpus, from its own documents, or as it was given."""

from collections.abc import Sequence
from dataclasses import replace

from .claims import Claim
from .extraction import extract
from .index_search import nearest_among
from .interfaces import Encoder, Evidence, Retriever, Scorer
from .reranking import rerank
from .settings import RERANKER_CANDIDATES, Settings


def retrieve(
    claims: Sequence[Claim], settings: Settings, embedder: Encoder, index: Retriever | None, reranker: Scorer | None
) -> list[Claim]:
    """The same claims, each with its evidence, best first."""
    k = max(settings.effective_top_k, RERANKER_CANDIDATES) if reranker else settings.effective_top_k
    with_documents = [claim for claim in claims if claim.documents is not None]
    for_corpus = [claim.text for claim in claims if claim.needs_corpus]
    from_documents = iter(_search_own_documents(with_documents, embedder, k))
    from_corpus = iter(index.search(for_corpus, k) if index is not None and for_corpus else [])

    cuts_given_evidence = reranker is not None or settings.top_k is not None  # the default k alone does not
    found = []
    for claim in claims:
        if claim.documents is not None:
            evidence = next(from_documents)
        elif claim.needs_corpus:
            evidence = next(from_corpus, [])
        else:
            evidence = claim.evidence[:k] if cuts_given_evidence else claim.evidence
        found.append(replace(claim, evidence=evidence))
    return rerank(found, reranker, settings.effective_top_k) if reranker else found


def _search_own_documents(claims: Sequence[Claim], embedder: Encoder, k: int) -> list[list[Evidence]]:
    """Each claim is searched for in its own documents and no others. What the claims share is embedded once."""
    extraction = extract((document for claim in claims for document in claim.documents or []), embedder)
    if not len(extraction.vectors):
        return [[] for _ in claims]
    queries = embedder.embed_claims([claim.text for claim in claims])
    found = []
    for claim, query in zip(claims, queries, strict=True):
        sentences, vectors = extraction.sentences_of(claim.documents or [])
        found.append(nearest_among(sentences, vectors, query, k))
    return found
