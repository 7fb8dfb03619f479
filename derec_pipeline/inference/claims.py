"""A pipeline input, checked: a claim with its own evidence, its own documents, or neither."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .batching import each
from .documents import MAX_DOCUMENT_CHARS, Document, as_documents
from .errors import InputError, require_text
from .index_search import Evidence
from .sentences import Span, has_words, split_sentences

MAX_CLAIM_CHARS = 10_000

# Markdown's, as a language model writes them.
_HEADING_OR_CODE = re.compile(r"^#{1,6} .*|^```[^`\n]*\n(?:(?!```).*\n)*+```", re.MULTILINE)
_EVIDENCE_FIELDS = {"score": float, "source": str, "title": str, "start": int, "end": int}


@dataclass
class Claim:
    text: str
    evidence: list[Evidence] | None = None
    documents: list[Document] | None = None
    searched: bool = False  # whether the pipeline's own embedder found the evidence

    @property
    def has_evidence(self) -> bool:
        return any(has_words(item["text"]) for item in self.evidence or [])


@dataclass(frozen=True)
class Refusal:
    """Why a claim cannot be verified. It keeps the claim's place in a batch."""

    claim: str
    position: int | None
    reason: str

    def error(self) -> InputError:
        where = "" if self.position is None else f" at index {self.position}"
        return InputError(f"Cannot verify the claim{where} ({self.claim[:60]!r}): {self.reason}.")

    def result(self) -> dict[str, Any]:
        nothing: dict[str, Any] = {"label": None, "score": None, "scores": {}, "evidence": [], "doubts": []}
        return {"claim": self.claim, **nothing, "error": self.reason}


def require_claim(text: object) -> str:
    text = require_text("" if text is None else text, "the claim", MAX_CLAIM_CHARS)
    if not text.strip():
        raise InputError("the claim is empty")
    return text


def sentences_to_check(text: object) -> list[Span]:
    text = require_text(text, "the text", MAX_DOCUMENT_CHARS)
    prose = _HEADING_OR_CODE.sub(lambda found: "\f" * len(found[0]), text)  # the splitter's end of a paragraph
    return [(start, end) for start, end in split_sentences(prose) if has_words(text[start:end])]


def as_claim(value: Any) -> Claim:
    if not isinstance(value, Mapping):
        return Claim(require_claim(value))
    if "claim" not in value:
        raise InputError(f"an input record needs the key 'claim', and this one has {list(value)!r:.200}")
    text = require_claim(value["claim"])
    evidence = None if value.get("evidence") is None else as_evidence(value["evidence"])
    if not evidence and value.get("documents") is not None:
        return Claim(text, documents=as_documents(value["documents"]))
    return Claim(text, evidence)


def as_evidence(values: Any) -> list[Evidence]:
    evidence = []
    for value in each(values):
        record = value if isinstance(value, Mapping) else {"text": value}
        text = require_text(record.get("text"), "each piece of evidence, or its 'text',", MAX_DOCUMENT_CHARS)
        if text.strip():
            page = {"page": record["page"]} if type(record.get("page")) is int else {}
            evidence.append({"text": text} | {key: _field(record, key) for key in _EVIDENCE_FIELDS} | page)
    return evidence


def _field(record: Mapping[str, Any], key: str) -> Any:
    """The value as a plain Python one, which `json.dumps` accepts."""
    value = record.get(key)
    try:
        if value is None or (not isinstance(value, str) and not math.isfinite(value)):
            return None
        return _EVIDENCE_FIELDS[key](value)
    except (TypeError, ValueError):
        raise InputError(
            f"the evidence's {key!r} must be {_EVIDENCE_FIELDS[key].__name__}, not {value!r:.50}"
        ) from None
