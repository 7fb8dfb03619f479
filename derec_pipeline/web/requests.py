"""What a caller can ask for, by any route. Nothing is kept between requests, and no text is ever taken for a path."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..files.results.paragraphs import with_paragraphs
from ..inference.checking import Text, as_text, every_sentence
from ..inference.claims import Claim, Refusal
from ..inference.documents import CheckedDocument, as_own_documents
from ..inference.interfaces import SentenceResult
from ..inference.labels import require_passing_label
from ..inference.verifier import Verifier
from . import limits

Documents = list[CheckedDocument] | None  # a request's own, which take the place of the corpus


def language_notices(verifier: Verifier) -> list[str]:
    """Once the work is done. A caller cannot choose the language."""
    return [f"{message} where the service is started" for message in verifier.watch.said]


def own_documents(verifier: Verifier, given: Sequence[object] | None) -> Documents:
    if given is None:
        return None
    limits.require_few_documents(len(given))
    documents = as_own_documents(given, in_rows=False)
    limits.require_short_documents(documents)
    # Only now that they are known to be short are they searched for tables and records.
    return as_own_documents(documents, in_rows=verifier.settings.in_context)


def admit_claims(verifier: Verifier, claims: Sequence[object], documents: Documents) -> list[Claim | Refusal]:
    """A claim that cannot be used keeps its place, with the reason."""
    limits.require_few_claims(len(claims), verifier.settings)
    limits.require_short_claims(claim.get("claim") if isinstance(claim, Mapping) else claim for claim in claims)
    limits.require_short_documents(documents or [], claims)
    admitted = [_admit(verifier, claim, documents) for claim in claims]
    usable, settings = [claim for claim in admitted if isinstance(claim, Claim)], verifier.settings
    limits.require_little_to_explain((len(claim.evidence) or settings.effective_top_k for claim in usable), settings)
    limits.require_short_reply(usable, settings)
    return admitted


def _admit(verifier: Verifier, value: object, documents: Documents) -> Claim | Refusal:
    """The request's documents are put in afterwards, so that they are not checked again for each claim."""
    record = value if isinstance(value, Mapping) else {"claim": value}
    brings_nothing = record.get("evidence") is None and record.get("documents") is None
    if documents is None or not brings_nothing:
        return verifier.admit(value)
    claim = verifier.admit({**record, "documents": []})
    return replace(claim, documents=documents) if isinstance(claim, Claim) else claim


def parse_answer(verifier: Verifier, text: str, question: str | None, documents: Documents) -> Text:
    require_passing_label(verifier.settings.labels)
    return _parsed(verifier, text, question, documents, as_written=False)


def without_citations(text: Text) -> Text:
    """For documents that have no numbers, as in a corpus."""
    return replace(text, statements=[replace(statement, citations=[]) for statement in text.statements])


def parse_draft(verifier: Verifier, text: str, question: str | None, documents: Documents) -> Text:
    return _parsed(verifier, text, question, documents, as_written=verifier.settings.reads_drafts_as_written)


def review_draft(verifier: Verifier, draft: Text) -> list[SentenceResult]:
    """A result for every sentence, with each piece of evidence in its paragraph."""
    results = every_sentence(draft, verifier.verify_sentences(draft.claims()))
    return list(with_paragraphs(results, verifier.index, draft.documents))


def _parsed(verifier: Verifier, text: str, question: str | None, documents: Documents, as_written: bool) -> Text:
    limits.require_short_text(text, verifier.settings.language)
    verifier.require_something_to_search(documents)
    record = {"text": text, "question": question, "documents": documents}
    parsed = as_text(record, verifier.settings, as_written)
    claims = parsed.claims()
    limits.require_few_claims(len(claims), verifier.settings, in_text=True)
    limits.require_short_reply(claims, verifier.settings)
    return parsed
