"""Texts with their documents and what is known of them: marked spans, or only a label."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..inference.claims import MAX_CLAIM_CHARS
from ..inference.documents import MAX_DOCUMENT_CHARS, CheckedDocument, as_own_documents
from ..inference.errors import InputError, require_text
from ..inference.interfaces import Span
from ..inference.labels import NLI_LABELS, NOT_A_CLAIM, NOT_ENOUGH_EVIDENCE, REFUTED, SUPPORTED, nli_label
from ..inference.passages import sentences_of

SPAN_KEYS = ("unsupported_spans", "contradicted_spans", "no_claim_spans")
_RIGHT, _WRONG = ("true", "1", "1.0", "yes", "right"), ("false", "0", "0.0", "no", "wrong", "unsupported")


@dataclass(frozen=True)
class MarkedText:
    """A field that is None is not known, and is not trained."""

    text: str
    documents: list[CheckedDocument] | None  # without any, a corpus is searched
    question: str | None
    supported: bool
    is_contradicted: bool | None = None  # of a wrong text without spans
    unsupported_spans: list[Span] | None = None
    contradicted_spans: list[Span] | None = None  # the other unsupported spans are absent from the documents
    no_claim_spans: list[Span] | None = None
    lead_up: str = ""  # what stood before it in its draft

    @property
    def side(self) -> bool | None:
        """Whether it is contradicted rather than absent, if it is wrong in only one of these ways."""
        if not self.unsupported_spans or self.contradicted_spans is None:
            return self.is_contradicted
        kinds = {span in self.contradicted_spans for span in self.unsupported_spans}
        return kinds.pop() if len(kinds) == 1 else None


def as_marked(row: Mapping[str, Any], needs_documents: bool = True) -> MarkedText:
    """From a row with "text", "documents", and "supported", "label" or "unsupported_spans"."""
    text = require_text(row.get("text") or "", "the text", MAX_DOCUMENT_CHARS)
    if not sentences_of(text):
        raise InputError("it has no 'text' with a word in it")
    if row.get("documents") is None and needs_documents:
        raise InputError("it has no 'documents': add them, or give a corpus")
    question = require_text(row["question"], "the question", MAX_CLAIM_CHARS) if row.get("question") else None
    unsupported, contradicted, no_claim = (_spans(row.get(key), key, len(text)) for key in SPAN_KEYS)
    if contradicted:
        unsupported = sorted({*(unsupported or ()), *contradicted})
    given = next((row[key] for key in ("supported", "label") if row.get(key) not in (None, "")), None)
    if given is None and unsupported is None:
        raise InputError("it needs 'supported', 'label' or 'unsupported_spans'")
    if given == NOT_A_CLAIM:
        given, no_claim = True, [(0, len(text))]
    supported, is_contradicted = (not unsupported, None) if given is None else _label(given)
    if supported and unsupported:
        raise InputError("it is labelled as supported, and has unsupported spans")
    documents = None if row.get("documents") is None else as_own_documents(row["documents"], in_rows=True)
    spans = unsupported, contradicted, no_claim
    return MarkedText(text, documents, question, supported, is_contradicted, *spans, str(row.get("lead_up") or ""))


def _label(given: object) -> tuple[bool, bool | None]:
    """Whether the text is supported, and if not, whether it is known to be contradicted."""
    name = str(given).strip().lower()
    if name in (*_RIGHT, *_WRONG):
        return name in _RIGHT, None
    if nli_label(name) not in NLI_LABELS:
        raise InputError(f"its label is {given!r:.50}: give true, false, or one of {', '.join(NLI_LABELS)}")
    return nli_label(name) == SUPPORTED, {REFUTED: True, NOT_ENOUGH_EVIDENCE: False}.get(nli_label(name))


def _spans(given: Any, key: str, length: int) -> list[Span] | None:
    """Pairs of offsets, or records with "start" and "end". A table's cell holds them as JSON."""
    if given is None or (isinstance(given, str) and not given.strip()):
        return None
    with suppress(KeyError, OverflowError, TypeError, ValueError):
        listed = json.loads(given) if isinstance(given, str) else given
        pairs = [(own["start"], own["end"]) if isinstance(own, Mapping) else own for own in listed]
        spans = [(int(start), int(end)) for start, end in pairs]
        if all(0 <= start < end <= length for start, end in spans):
            return spans
    raise InputError(f"{key!r} must be pairs of a start and an end within its {length:,} characters, not {given!r:.80}")
