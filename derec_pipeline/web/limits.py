"""How much one request may hold, whichever route it comes by. Each check is quick, and comes before any model runs."""

import json
from collections.abc import Iterable, Mapping, Sequence

from ..inference.claims import Claim
from ..inference.documents import CheckedDocument
from ..inference.errors import InputError
from ..inference.passages import sentences_of
from ..inference.settings import Settings

MAX_REQUEST_BYTES = 10_000_000
MAX_DOWNLOAD_BYTES = 30_000_000  # a request for a download brings the draft's file and all its results
MAX_REQUESTS = 64  # at once
MAX_CLAIMS = 200
MAX_CLAIMS_BYTES = 1_000_000
MAX_CHECKED_SENTENCES = 500  # of a text for a checker. It reads chatter, headings and code too, but many in one pass
MAX_SENTENCES = 2_000  # of any text, with those that are skipped
MAX_FILES = 1_000
MAX_DOCUMENTS = 50_000
MAX_DOCUMENT_CHARS = 1_000_000
MAX_TOP_K = 50
MAX_EXPLAINED_SENTENCES = 200
MAX_REPEATED_CHARS = 50_000_000  # of titles, sources and metadata, which come back with each piece of evidence
BUSY = f"The service is busy with {MAX_REQUESTS} requests: try again in a moment."


class TooLarge(InputError):
    pass


class Busy(Exception):
    pass


def too_many_bytes(limit: int) -> str:
    return f"The request is over the limit of {limit / 1e6:g} MB: send less."


def require_few_claims(count: int, settings: Settings, in_text: bool = False) -> None:
    unit, limit = ("sentences", MAX_CHECKED_SENTENCES) if in_text and settings.is_checker else ("claims", MAX_CLAIMS)
    if count > limit:
        raise TooLarge(f"There are {count:,} {unit} and the limit is {limit}: send fewer at a time.")
    if settings.explain and count * settings.effective_top_k > MAX_EXPLAINED_SENTENCES:
        most = MAX_EXPLAINED_SENTENCES // settings.effective_top_k
        raise TooLarge(f"At most {most} {unit} can be explained at a time: send fewer.")


def require_little_to_explain(evidence_counts: Iterable[int], settings: Settings) -> None:
    """Evidence that is given is not cut to the default k."""
    count = sum(min(own, settings.top_k or own) for own in evidence_counts)
    if settings.explain and count > MAX_EXPLAINED_SENTENCES:
        raise TooLarge(f"At most {MAX_EXPLAINED_SENTENCES} pieces of evidence can be explained at a time: send fewer.")


def require_short_reply(claims: Iterable[Claim], settings: Settings) -> None:
    longest: dict[int, int] = {}  # many claims share one list of documents
    size = 0
    for documents in (claim.documents for claim in claims if claim.documents):
        if id(documents) not in longest:
            longest[id(documents)] = max(
                len(own.source + (own.title or "") + (own.metadata or "")) for own in documents
            )
        size += longest[id(documents)] * settings.effective_top_k
    if size > MAX_REPEATED_CHARS:
        most = f"{MAX_REPEATED_CHARS / 1e6:g} MB"
        raise TooLarge(f"The documents' metadata could take the reply past {most}: send less, or fewer claims.")


def require_short_claims(texts: Iterable[object], file_bytes: int = 0) -> None:
    size = sum(len(text.encode(errors="replace")) for text in texts if isinstance(text, str))
    if size + file_bytes > MAX_CLAIMS_BYTES:
        raise TooLarge(f"The claims are over the limit of {MAX_CLAIMS_BYTES / 1e6:g} MB: send fewer at a time.")


def require_short_text(text: str, language: str) -> None:
    """Counting its sentences is far quicker than finding its claims."""
    if len(text.encode(errors="replace")) > MAX_CLAIMS_BYTES:
        raise TooLarge(f"The text is over the limit of {MAX_CLAIMS_BYTES / 1e6:g} MB: check it in parts.")
    count = len(sentences_of(text, language))
    if count > MAX_SENTENCES:
        raise TooLarge(f"The text has {count:,} sentences, which is far over the limit: check it in parts.")


def require_few_documents(count: int) -> None:
    if count > MAX_DOCUMENTS:
        raise TooLarge(f"There are {count:,} documents and the limit is {MAX_DOCUMENTS:,}: send fewer.")


def require_short_documents(shared: Sequence[CheckedDocument], claims: Sequence[object] = ()) -> None:
    """What a claim brings with it counts too."""
    brought = [claim.get(key) for claim in claims if isinstance(claim, Mapping) for key in ("evidence", "documents")]
    require_few_documents(len(shared) + sum(len(part) for part in brought if isinstance(part, list)))
    size = sum(map(_size, shared)) + sum(len(json.dumps(part, ensure_ascii=False)) for part in brought if part)
    if size > MAX_DOCUMENT_CHARS:
        raise TooLarge(f"The documents have {size:,} characters and the limit is {MAX_DOCUMENT_CHARS:,}: send less.")


def _size(document: CheckedDocument) -> int:
    return max(len(document.text), sum(map(len, document.given_sentences or ()))) + len(document.title or "")
