"""A pipeline input, checked: a claim with its own evidence, its own documents, or neither."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from .batching import items_of
from .checker_evidence import Place
from .documents import MAX_DOCUMENT_CHARS, CheckedDocument, as_own_documents, details_of, text_record
from .errors import InputError, require_text
from .excerpts import Excerpt
from .extraction import Extraction
from .interfaces import Evidence, Result
from .languages import ENGLISH
from .passages import Passage
from .text_markup import Citation
from .words import vocabulary

T = TypeVar("T")

MAX_CLAIM_CHARS = 10_000


@dataclass(frozen=True)
class Claim:
    text: str
    evidence: list[Evidence] = field(default_factory=list)  # as given, or as retrieval has found it
    documents: list[CheckedDocument] | None = None  # to search in place of the corpus
    needs_corpus: bool = False  # it came with neither evidence nor documents

    # For a sentence of a text.
    plain: str | None = None  # as it reads without its markup
    bare: str | None = None  # with spaces in place of its markup
    citations: list[Citation] = field(default_factory=list)
    question: str | None = None  # whose words an answer may repeat
    among: int = 1  # how many claims its text has
    is_code: bool = False
    passage: Passage | None = None  # what a checker reads with it
    position: int = 0  # in that passage

    extraction: Extraction | None = None  # the documents that its call has embedded so far
    excerpts: list[Excerpt] = field(default_factory=list)  # for each piece of evidence, where it is read in context
    rankings: list[list[Place]] = field(default_factory=list)  # the evidence of each sentence of its passage
    is_narrowed: bool = False  # nothing of its documents is read but its evidence
    least_similarity: float | None = None  # of relevant evidence, where the scale of its scores is known

    @property
    def is_near_its_evidence(self) -> bool:
        return self.least_similarity is None or any(self._relevance(item) >= 0 for item in self.evidence)

    def share_in(self, position: int, words: frozenset[str], text: str, language: str) -> float:
        """How much of the claim a piece of evidence has, whose `text` is searched for the claim's `words`.

        Where languages may be mixed, a translation has none of them, so its similarity counts too.
        """
        share = len(words & vocabulary(text, language)) / max(1, len(words))
        return share if language == ENGLISH else max(share, self._relevance(self.evidence[position]))

    def _relevance(self, item: Evidence) -> float:
        """0 is the least similarity that counts, and 1 is equal text."""
        least = self.least_similarity
        return 0.0 if least is None else ((item["score"] or 0) - least) / max(1 - least, 1e-3)

    @property
    def reading(self) -> str:
        """What is searched for and verified."""
        return self.plain or self.text

    @property
    def own_words(self) -> str:
        """The text with spaces in place of what is no part of the claim."""
        return self.text if self.bare is None else self.bare

    def with_only(self, positions: Sequence[int]) -> "Claim":
        """The same claim with some of its evidence."""
        evidence = [self.evidence[position] for position in positions]
        excerpts = [self.excerpts[position] for position in positions] if self.excerpts else []
        return replace(self.alone(), evidence=evidence, excerpts=excerpts, is_narrowed=True)

    def alone(self) -> "Claim":
        """The same claim in a passage of its own, which keeps what leads up to it."""
        passage = self.passage and self.passage.part(range(self.position, self.position + 1))
        return replace(self, passage=passage, position=0, rankings=[])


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
        return Result(
            claim=self.claim, label=None, score=None, scores={}, evidence=[], doubts=[], findings=[], error=self.reason
        )


def require_claim(text: object) -> str:
    text = require_text("" if text is None else text, "the claim", MAX_CLAIM_CHARS)
    if not text.strip():
        raise InputError("the claim is empty")
    return text


def as_claim(value: object, in_rows: bool = False) -> Claim:
    record = value if isinstance(value, Mapping) else {"claim": value}
    if "claim" not in record:
        raise InputError(f"an input record needs the key 'claim', and this one has {list(record)!r:.200}")
    text = require_claim(record["claim"])
    given_evidence, given_documents = record.get("evidence"), record.get("documents")
    evidence = [] if given_evidence is None else as_evidence(given_evidence)
    if not evidence and given_documents is not None:
        return Claim(text, documents=as_own_documents(given_documents, in_rows))
    return Claim(text, evidence, needs_corpus=given_evidence is None)


def as_evidence(values: object) -> list[Evidence]:
    evidence = []
    for value in items_of(values):
        record = value if isinstance(value, Mapping) else text_record(value)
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
        date, metadata = details_of(record, f"the evidence {text[:60]!r}")
        if date:
            item["date"] = date
        if metadata:
            item["metadata"] = json.loads(metadata)
        evidence.append(item)
    return evidence


def _field(record: Mapping[str, Any], key: str, kind: Callable[[Any], T]) -> T | None:
    """The value as a plain Python one, which `json.dumps` accepts."""
    value = record.get(key)
    if isinstance(value, str):
        require_text(value, f"the evidence's {key!r}", MAX_DOCUMENT_CHARS)
    try:
        if value is None or (not isinstance(value, str) and not math.isfinite(value)):
            return None
        return kind(value)
    except (OverflowError, TypeError, ValueError):
        raise InputError(f"the evidence's {key!r} must be {kind.__name__}, not {value!r:.50}") from None
