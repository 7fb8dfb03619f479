"""A pipeline input, checked: a claim with its own evidence, its own documents, or neither."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from .batching import items_of
from .documents import MAX_DOCUMENT_CHARS, CheckedDocument, as_documents
from .errors import InputError, require_text
from .interfaces import Evidence, Result, Span
from .sentences import has_words, split_sentences

T = TypeVar("T")

MAX_CLAIM_CHARS = 10_000

# Markdown's, as a language model writes them.
_HEADING_OR_CODE = re.compile(r"^#{1,6} .*|^```[^`\n]*\n(?:(?!```).*\n)*+```", re.MULTILINE)


@dataclass(frozen=True)
class Claim:
    text: str
    evidence: list[Evidence] = field(default_factory=list)  # as given, or as retrieval has found it
    documents: list[CheckedDocument] | None = None  # to search in place of the corpus
    needs_corpus: bool = False  # it came with neither evidence nor documents


@dataclass(frozen=True)
class Refusal:
    """Why a claim cannot be verified. It keeps the claim's place in a batch."""

    claim: str
    position: int | None
    reason: str

    def error(self) -> InputError:
        where = "" if self.position is None else f" at index {self.position}"
        return InputError(f"Cannot verify the claim{where} ({self.claim[:60]!r}): {self.reason}.")

    def result(self) -> Result:
        return Result(claim=self.claim, label=None, score=None, scores={}, evidence=[], doubts=[], error=self.reason)


def require_claim(text: object) -> str:
    text = require_text("" if text is None else text, "the claim", MAX_CLAIM_CHARS)
    if not text.strip():
        raise InputError("the claim is empty")
    return text


def sentences_to_check(text: object) -> list[Span]:
    text = require_text(text, "the text", MAX_DOCUMENT_CHARS)
    # Form feeds keep every offset in place, and the splitter takes them for the end of a paragraph.
    prose = _HEADING_OR_CODE.sub(lambda found: "\f" * len(found[0]), text)
    return [(start, end) for start, end in split_sentences(prose) if has_words(text[start:end])]


def as_claim(value: object) -> Claim:
    record = value if isinstance(value, Mapping) else {"claim": value}
    if "claim" not in record:
        raise InputError(f"an input record needs the key 'claim', and this one has {list(record)!r:.200}")
    text = require_claim(record["claim"])
    given_evidence, given_documents = record.get("evidence"), record.get("documents")
    evidence = [] if given_evidence is None else as_evidence(given_evidence)
    if not evidence and given_documents is not None:
        return Claim(text, documents=as_documents(given_documents))
    return Claim(text, evidence, needs_corpus=given_evidence is None)


def as_evidence(values: object) -> list[Evidence]:
    evidence = []
    for value in items_of(values):
        record = value if isinstance(value, Mapping) else {"text": value}
        text = require_text(record.get("text"), "each piece of evidence, or its 'text',", MAX_DOCUMENT_CHARS)
        if not text.strip():
            continue
        item = Evidence(
            text=text,
            score=_field(record, "score", float),
            source=_field(record, "source", str),
            title=_field(record, "title", str),
            start=_field(record, "start", int),
            end=_field(record, "end", int),
        )
        if type(record.get("page")) is int:
            item["page"] = record["page"]
        evidence.append(item)
    return evidence


def _field(record: Mapping[str, Any], key: str, kind: Callable[[Any], T]) -> T | None:
    """The value as a plain Python one, which `json.dumps` accepts."""
    value = record.get(key)
    try:
        if value is None or (not isinstance(value, str) and not math.isfinite(value)):
            return None
        return kind(value)
    except (TypeError, ValueError):
        raise InputError(f"the evidence's {key!r} must be {kind.__name__}, not {value!r:.50}") from None
