"""Documents, checked and in one form whichever way callers give them."""

import hashlib
import json
import os
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from pathlib import Path

from .batching import is_single, items_of
from .errors import InputError, require_text

MAX_DOCUMENT_CHARS = 5_000_000
MAX_NAME_CHARS = 10_000


@dataclass(frozen=True)
class CheckedDocument:
    source: str
    title: str | None
    text: str
    given_sentences: tuple[str, ...] | None = None
    keep_whole: bool = False  # given sentences are not split even where the embedder reads only their start
    page_starts: tuple[int, ...] = ()  # offsets into the text

    @cached_property
    def digest(self) -> str:
        """Stored indexes hold these, so a document that uses no newer field must keep its digest."""
        parts = [self.title, self.text, self.given_sentences]
        if self.keep_whole:
            parts.append("whole")
        if self.page_starts:
            parts.append(str(self.page_starts))
        return _hash(*parts)


@dataclass(frozen=True)
class Sentence:
    text: str
    source: str
    title: str | None
    start: int | None
    end: int | None
    page: int | None = None


@dataclass(frozen=True)
class DocumentFiles:
    """The documents read from a file or folder, whose `path` lets their index be found again."""

    path: Path
    documents: list[CheckedDocument]
    unread: frozenset[str] = frozenset()  # files and folders that could not be read
    origins: Mapping[str, str] = field(default_factory=dict)  # the file of each row that names its own source


# One document or several, as callers give them. A record has the keys of `interfaces.Document`.
Documents = str | Mapping[str, object] | Iterable[str | Mapping[str, object] | CheckedDocument] | DocumentFiles


def as_document(value: object) -> CheckedDocument:
    if isinstance(value, CheckedDocument):
        return value
    record = {"text": value} if isinstance(value, str) else value
    if not isinstance(record, Mapping):
        raise InputError(f"a document is a string or a record with 'text', not {type(value).__name__}")
    title, source = (_name(record, key) for key in ("title", "source"))
    text, sentences = record.get("text"), record.get("sentences")
    if sentences is not None:
        if is_single(sentences):
            raise InputError("'sentences' must be a list of strings")
        sentences = tuple(require_text(sentence, "a sentence", MAX_DOCUMENT_CHARS) for sentence in sentences)
        joined = require_text("\n".join(sentences), "the document", MAX_DOCUMENT_CHARS)
        text = joined if text is None else text
    elif text is None:
        raise InputError("the document has neither 'text' nor 'sentences'")
    text = require_text(text, "the document", MAX_DOCUMENT_CHARS)
    keep_whole = sentences is not None and bool(record.get("keep_whole"))
    return CheckedDocument(source or _hash(title, text)[:16], title, text, sentences, keep_whole)


def as_documents(values: object) -> list[CheckedDocument]:
    """Check each document and drop exact repeats. A lone string here is a document's text, never a path."""
    by_source: dict[str, CheckedDocument] = {}
    given = values.documents if isinstance(values, DocumentFiles) else items_of(values)
    for position, value in enumerate(given):
        try:
            document = as_document(value)
        except InputError as error:
            source = value.get("source") if isinstance(value, Mapping) else None
            raise InputError(f"document {source or position!r:.200}: {error}") from None
        if by_source.setdefault(document.source, document) != document:
            raise InputError(f"two different documents have the source {document.source!r}: give each its own")
    return list(by_source.values())


def page_of(offset: int | None, page_starts: Sequence[int]) -> int | None:
    return bisect_right(page_starts, offset) if page_starts and offset is not None else None


def _name(record: Mapping[str, object], key: str) -> str | None:
    value = record.get(key)
    if isinstance(value, Real | os.PathLike):
        value = str(value) if value == value else None  # NaN is a data frame's empty cell
    if value is None:
        return None
    name = require_text(value, f"the {key}", MAX_NAME_CHARS)
    return name if name.strip() else None


def _hash(*parts: str | Sequence[str] | None) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
