"""Whether a claim cites the documents that support it."""

from dataclasses import replace

from .claims import Claim
from .documents import LEFT_OUT
from .interfaces import Finding, Result
from .labels import CITATION


def against_cited_only(claim: Claim) -> Claim | None:
    """The claim with just the documents that it cites, if it has others that might be what supports it."""
    documents = claim.documents or []
    numbers = {number for citation in claim.citations for number in citation.numbers}
    cited = [document if number in numbers else LEFT_OUT for number, document in enumerate(documents, 1)]
    left_out = sum(document is LEFT_OUT for document in cited)
    return replace(claim.alone(), documents=cited) if 0 < left_out < len(documents) else None


def citation_findings(claim: Claim, result: Result, is_supported: bool, cited_suffice: bool) -> list[Finding]:
    """A mark is wrong if it names no document, or if the claim is supported and not by the documents that it cites."""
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
        if names_nothing or (is_supported and not cited_suffice):
            expected = best["text"] if best else None
            findings.append(Finding(kind=CITATION, start=citation.start, end=citation.end, expected=expected))
    return findings
