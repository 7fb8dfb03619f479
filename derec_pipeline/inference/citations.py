"""Whether a claim cites the documents that support it."""

from dataclasses import replace
from functools import lru_cache

from .claims import Claim
from .documents import LEFT_OUT
from .interfaces import Finding, Result
from .labels import CITATION
from .languages import ENGLISH, identified
from .sentences import split_sentences
from .text_markup import Citation
from .words import stems, vocabulary

_LEAST_SHARE = 0.5  # of the best document's overlap with a claim, below which a cited one adds nothing to it


def against_cited_only(claim: Claim) -> Claim | None:
    """The claim with just the documents that it cites, if it has others that might be what supports it."""
    documents = claim.documents or []
    numbers = {number for citation in claim.citations for number in citation.numbers}
    cited = [document if number in numbers else LEFT_OUT for number, document in enumerate(documents, 1)]
    left_out = sum(document is LEFT_OUT for document in cited)
    return replace(claim.alone(), documents=cited) if 0 < left_out < len(documents) else None


def citation_findings(
    claim: Claim, result: Result, is_supported: bool, cited_suffice: bool, language: str
) -> list[Finding]:
    """A mark is wrong if it names no document, or if the claim is supported and not by what the mark names."""
    documents = claim.documents
    if documents is None:  # a corpus has no numbers
        return []
    best = next((item for item in result["evidence"] if is_supported), None)
    findings = []
    for citation in claim.citations:
        mark = claim.text[citation.start : citation.end]
        if any(mark in item["text"] for item in result["evidence"]):  # the source's own footnote, copied with it
            continue
        names_nothing = not all(1 <= number <= len(documents) for number in citation.numbers)
        if names_nothing or (is_supported and (not cited_suffice or _names_an_idle_one(claim, citation, language))):
            expected = best["text"] if best else None
            findings.append(Finding(kind=CITATION, start=citation.start, end=citation.end, expected=expected))
    return findings


def _names_an_idle_one(claim: Claim, citation: Citation, language: str) -> bool:
    """Among several that are cited, one that has next to none of the words before its mark."""
    if len({number for other in claim.citations for number in other.numbers}) < 2:
        return False
    starts = [0, *(other.end for other in claim.citations if other.end <= citation.start)]
    texts = [f"{document.title or ''} {document.text}" for document in claim.documents or []]
    clauses = (stems(claim.own_words[start : citation.start], language) for start in reversed(starts))
    words = next(filter(None, clauses), frozenset())
    overlaps = [len(words & vocabulary(text, language)) for text in texts]
    idle = (number for number in citation.numbers if overlaps[number - 1] < _LEAST_SHARE * max(overlaps) - 0.5)
    return any(language == ENGLISH or _is_wholly_in(identified(claim.own_words), texts[n - 1]) for n in idle)


@lru_cache(maxsize=64)
def _is_wholly_in(code: str, document: str) -> bool:
    """A translation has none of the claim's words, and any sentence of a document may be one."""
    sentences = (document[start:end] for start, end in split_sentences(document, code))
    return identified(document) == code and all(identified(sentence, otherwise=code) == code for sentence in sentences)
