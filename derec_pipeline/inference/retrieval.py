"""Stage two: each claim gets its evidence, from the corpus, from its own documents, or as it was given."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache, partial

from .checker_evidence import Place, place_of
from .claims import Claim
from .documents import LEFT_OUT, CheckedDocument
from .excerpts import Excerpt, excerpt_of, is_title
from .extraction import Extraction
from .filters import Filter, as_filter, warn_of_slips
from .index_search import nearest_among
from .interfaces import Encoder, Evidence, Retriever, Scorer
from .languages import ENGLISH
from .reranking import rerank
from .settings import RERANKER_CANDIDATES, Settings

_FOUND_BY_CONTEXT = 3
_SPARE_FOR_TITLES = 2  # times as many sentences are fetched where titles are then left out


def retrieve(
    claims: Sequence[Claim], settings: Settings, embedder: Encoder, index: Retriever | None, reranker: Scorer | None
) -> list[Claim]:
    """The same claims, each with its evidence, best first. A sentence of a passage gets the others' too."""
    passages = {key: _queries(claim) for key, claim in {id(own.passage): own for own in claims}.items()}
    asked = [claim for claim in claims if not claim.passage]
    queries = [query for sentences in passages.values() for own in sentences for query in own]
    found = _with_evidence([*asked, *queries], settings, embedder, index, reranker)
    lone, answers = iter(found), iter(found[len(asked) :])
    searched = {key: [[next(answers) for _ in own] for own in sentences] for key, sentences in passages.items()}
    rankings = {key: list(map(_ranking, sentences)) for key, sentences in searched.items()}

    def in_passage(claim: Claim) -> Claim:
        own = searched[id(claim.passage)][claim.position][0]
        found = {"evidence": own.evidence, "excerpts": own.excerpts, "documents": own.documents}
        return replace(claim, **found, rankings=rankings[id(claim.passage)])  # type: ignore[arg-type]

    return [in_passage(claim) if claim.passage else next(lone) for claim in claims]


def _queries(claim: Claim) -> list[list[Claim]]:
    """For each sentence of the claim's passage."""
    sentences = claim.passage.queries() if claim.passage else []
    return [[replace(claim, plain=query, passage=None) for query in own] for own in sentences]


def _ranking(searches: Sequence[Claim]) -> list[Place]:
    """A sentence's own nearest. The best that only its context finds come after the first few."""
    own, *others = ([excerpt.place for excerpt in search.excerpts] for search in searches)
    by_context = [place for places in others for place in places[:_FOUND_BY_CONTEXT]]
    return list(dict.fromkeys([*own[:_FOUND_BY_CONTEXT], *by_context, *own]))


def _with_evidence(
    claims: Sequence[Claim], settings: Settings, embedder: Encoder, index: Retriever | None, reranker: Scorer | None
) -> list[Claim]:
    in_context = settings.in_context
    k = max(settings.effective_top_k, RERANKER_CANDIDATES) if reranker else settings.effective_top_k
    depth = k * _SPARE_FOR_TITLES if in_context else k
    wanted = as_filter(**settings.filter_options)
    claims = _within(_in_language(claims, settings.language), wanted)
    with_documents = [claim for claim in claims if claim.documents is not None]
    for_corpus = [claim.reading for claim in claims if claim.needs_corpus]
    extraction = next((claim.extraction for claim in claims if claim.extraction), None) or Extraction(settings.language)
    narrowing = settings.filter_options
    from_documents = iter(_search_own_documents(with_documents, extraction, embedder, depth))
    from_corpus = iter(index.search(for_corpus, depth, **narrowing) if index is not None and for_corpus else [])

    cuts_given_evidence = reranker is not None or settings.top_k is not None  # the default k alone does not
    found = []
    for claim in claims:
        if claim.documents is None and not claim.needs_corpus:
            evidence = claim.evidence[:k] if cuts_given_evidence else claim.evidence
        else:
            evidence = next(from_corpus, []) if claim.needs_corpus else next(from_documents)
            evidence = _without_titles(evidence)[:k] if in_context else evidence
        found.append(replace(claim, evidence=evidence))
    if reranker:
        found = rerank(found, reranker, settings.effective_top_k)
    if not in_context:
        return found
    in_corpus = _document_reader(index)
    return [replace(claim, excerpts=_excerpts(claim, in_corpus, settings.language)) for claim in found]


def _in_language(claims: Sequence[Claim], language: str) -> Sequence[Claim]:
    if language == ENGLISH:
        return claims
    split = cache(lambda document: document.in_language(language))
    return [replace(claim, documents=claim.documents and list(map(split, claim.documents))) for claim in claims]


def _within(claims: Sequence[Claim], wanted: Filter | None) -> Sequence[Claim]:
    if wanted is None:
        return claims
    for documents in dict.fromkeys(tuple(claim.documents) for claim in claims if claim.documents):
        if LEFT_OUT not in documents:  # or they are only those that a sentence cites
            warn_of_slips(wanted, partial(Filter.admits_any, documents=documents), " among those given with a claim")

    def admitted(documents: Sequence[CheckedDocument]) -> list[CheckedDocument]:
        return [own if wanted.admits(own) else LEFT_OUT for own in documents]

    return [replace(claim, documents=claim.documents and admitted(claim.documents)) for claim in claims]


def _search_own_documents(
    claims: Sequence[Claim], extraction: Extraction, embedder: Encoder, k: int
) -> list[list[Evidence]]:
    """Each claim is searched for in its own documents and no others. What the claims share is embedded once."""
    extraction.add([document for claim in claims for document in claim.documents or []], embedder)
    if extraction.is_empty or not claims:
        return [[] for _ in claims]
    queries = embedder.embed_claims([claim.reading for claim in claims])
    sentences_of = lru_cache(maxsize=1)(extraction.sentences_of)  # the claims of a text come one after another
    return [
        nearest_among(*sentences_of(tuple(claim.documents or [])), query, k)
        for claim, query in zip(claims, queries, strict=True)
    ]


def _without_titles(evidence: list[Evidence]) -> list[Evidence]:
    """A title is read with its document's other sentences. It stays only where it is all that its document offers."""
    titles = [is_title(item["text"], item["title"]) for item in evidence]
    with_body = {item["source"] for item, title in zip(evidence, titles, strict=True) if not title}
    return [item for item, title in zip(evidence, titles, strict=True) if not title or item["source"] not in with_body]


def _excerpts(claim: Claim, in_corpus: Callable[[str], str | None], language: str) -> list[Excerpt]:
    excerpts = []
    for rank, item in enumerate(claim.evidence):
        key: object = item["source"]
        if claim.documents is None:
            text = in_corpus(item["source"] or "")
            key = key if text or item["start"] is not None else rank
        else:  # chunks may share a source
            named = (document for document in claim.documents if document.source == item["source"])
            key = holder = next((document for document in named if document.holds(item["text"], item["start"])), None)
            text = holder.text if holder else None
        key = rank if key is None else key
        excerpts.append(excerpt_of(item, place_of(item, key, text), language))
    return excerpts


def _document_reader(index: Retriever | None) -> Callable[[str], str | None]:
    @cache
    def read(source: str) -> str | None:
        with suppress(KeyError):  # the evidence was given, or its document has been removed since the search
            return None if index is None else index.document(source)
        return None

    return read
