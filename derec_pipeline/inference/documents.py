"""Documents, checked and in one form whichever way callers give them."""

import hashlib
import json
import os
import re
import warnings
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any

from .batching import is_single, items_of
from .dates import date_field, iso_date
from .errors import InputError, require_text
from .languages import ENGLISH
from .metadata import metadata_text
from .records import Row, parse_record, record_rows, record_title, row_sentences
from .tables import table_rows

MAX_DOCUMENT_CHARS = 5_000_000
MAX_NAME_CHARS = 10_000
_WITH_SOURCE = re.compile(r"deepeval_source=(?P<source>.*?),deepeval_context=(?P<text>.*)", re.DOTALL)


@dataclass(frozen=True)
class CheckedDocument:
    source: str
    title: str | None
    text: str
    given_sentences: tuple[str, ...] | None = None
    keep_whole: bool = False  # given sentences are not split even where the embedder reads only their start
    page_starts: tuple[int, ...] = ()  # offsets into the text
    by_rows: bool = False  # each row of its tables is one sentence, and is embedded with its headers
    date: str | None = None
    metadata: str | None = None  # a JSON object
    unsplit: tuple[Row, ...] = field(default=(), compare=False, repr=False)  # of a record with long values

    @cached_property
    def digest(self) -> str:
        """Stored indexes hold these, so a document that uses no newer field must keep its digest."""
        parts = [self.title, self.text, self.given_sentences]
        if self.keep_whole:
            parts.append("whole")
        if self.page_starts:
            parts.append(str(self.page_starts))
        if self.by_rows:
            parts.append("rows")
        if self.date or self.metadata:
            parts += ["details", self.date, self.metadata]
        return _hash(*parts)

    def holds(self, sentence: str, start: int | None) -> bool:
        return sentence in self.text if start is None else self.text.startswith(sentence, start)

    def in_language(self, language: str) -> "CheckedDocument":
        """A record is read before the language is known, so its long values are split again by that one's rules."""
        if language == ENGLISH or not self.unsplit:
            return self
        sentences = tuple(row_sentences(self.unsplit, language))
        return replace(self, text="\n".join(sentences), given_sentences=sentences, unsplit=())

    def in_rows(self) -> "CheckedDocument":
        """The same document, to be read row by row if it is JSON or has tables."""
        if self.given_sentences is not None or self.by_rows:
            return self
        record = parse_record(self.text)
        if record is not None:
            with suppress(InputError):  # past a record's limits it is still a text
                in_rows = as_document({"record": record, "title": self.title, "source": self.source})
                return replace(in_rows, date=self.date, metadata=self.metadata)
        return replace(self, by_rows=True) if table_rows(self.text) else self


LEFT_OUT = CheckedDocument("", None, "")  # it holds a document's place, since a citation counts those of the others


@dataclass(frozen=True)
class Sentence:
    text: str
    source: str
    title: str | None
    start: int | None
    end: int | None
    page: int | None = None
    date: str | None = None
    metadata: str | None = None


@dataclass(frozen=True)
class DocumentFiles:
    """The documents read from a file or folder, whose `path` lets their index be found again."""

    path: Path
    documents: list[CheckedDocument]
    unread: frozenset[str] = frozenset()  # files and folders that could not be read
    origins: Mapping[str, str] = field(default_factory=dict)  # the file of each row that names its own source
    parts: tuple[Path, ...] = ()  # the files and folders in `path` that were read, if not all of it was


# One document or several, as callers give them. A record has the keys of `interfaces.Document`.
Documents = str | Mapping[str, object] | Iterable[str | Mapping[str, object] | CheckedDocument] | DocumentFiles


def as_document(value: object) -> CheckedDocument:
    if isinstance(value, CheckedDocument):
        return value
    record = text_record(value) if isinstance(value, str) else _from_framework(value) or value
    if not isinstance(record, Mapping):
        raise InputError(f"a document is a string or a record with 'text', not {type(value).__name__}")
    title, source = (_name(record, key) for key in ("title", "source"))
    text, sentences = record.get("text"), record.get("sentences")
    unsplit: tuple[Row, ...] = ()
    if text is None and sentences is None and record.get("record") is not None:
        rows = _rows_of(record["record"])
        sentences, title = list(row_sentences(rows)), title or record_title(record["record"])
        unsplit = tuple(rows) if any(value for _, value in rows) else ()
    if sentences is not None:
        if is_single(sentences):
            raise InputError("'sentences' must be a list of strings")
        sentences = tuple(require_text(sentence, "a sentence", MAX_DOCUMENT_CHARS) for sentence in sentences)
        joined = require_text("\n".join(sentences), "the document", MAX_DOCUMENT_CHARS)
        text = joined if text is None else text
    elif text is None:
        raise InputError("the document has neither 'text' nor 'sentences', nor a 'record'")
    text = require_text(text, "the document", MAX_DOCUMENT_CHARS)
    keep_whole = sentences is not None and bool(record.get("keep_whole"))
    source = source or _hash(title, text)[:16]
    date, metadata = details_of(record, f"the document {source!r:.200}")
    return CheckedDocument(source, title, text, sentences, keep_whole, date=date, metadata=metadata, unsplit=unsplit)


def text_record(text: object) -> dict[str, Any]:
    """DeepEval writes a context's source into its text, where a file's name would count as evidence."""
    marked = _WITH_SOURCE.fullmatch(text) if isinstance(text, str) else None
    return marked.groupdict() if marked else {"text": text}


def details_of(record: Mapping[str, object], name: str) -> tuple[str | None, str | None]:
    """Its date and its metadata. Neither is worth losing the text for, so a bad one is left out with a warning."""
    given_date, given_metadata = record.get("date"), record.get("metadata")
    date = metadata = None
    if _is_blank(given_date) and isinstance(given_metadata, Mapping):
        given_date = given_metadata.get(date_field(given_metadata))
    if not _is_blank(given_date):
        date = iso_date(given_date)
        if date is None:
            warnings.warn(f"Cannot read the date {given_date!r:.60} of {name}: write it as 2024-05-31", stacklevel=2)
    if not _is_blank(given_metadata):
        try:
            metadata = metadata_text(given_metadata)
        except InputError as error:
            warnings.warn(f"The metadata of {name} is left out: {error}", stacklevel=2)
    return date, metadata


def _is_blank(value: object) -> bool:
    """The last three are a data frame's empty cells."""
    return value is None or (not isinstance(value, Mapping) and str(value).strip() in ("", "nan", "NaT", "<NA>"))


def as_documents(values: object) -> list[CheckedDocument]:
    """A corpus's documents, without exact repeats. A lone string here is a document's text, never a path."""
    by_source: dict[str, CheckedDocument] = {}
    chunks: Counter[str] = Counter()
    for value, document in _each_checked(values):
        earlier = by_source.get(document.source, document)
        is_reprint = (
            earlier != document and replace(earlier, date=document.date, metadata=document.metadata) == document
        )
        if _from_framework(value) or is_reprint:  # their splitters give every chunk its file's source
            chunks[document.source] = max(chunks[document.source], is_reprint) + 1
            if chunks[document.source] > 1:
                document = replace(document, source=f"{document.source} ({chunks[document.source]})")
        if by_source.setdefault(document.source, document) != document:
            raise InputError(f"two different documents have the source {document.source!r}: give each its own")
    return list(by_source.values())


def as_own_documents(values: object, in_rows: bool) -> list[CheckedDocument]:
    """A claim's or a text's documents. They may share a source, and each keeps its place, which a citation names."""
    return [document.in_rows() if in_rows else document for _, document in _each_checked(values)]


def _each_checked(values: object) -> Iterator[tuple[object, CheckedDocument]]:
    if isinstance(values, DocumentFiles):
        values = values.documents
    for position, value in enumerate([values] if _from_framework(values) else items_of(values)):
        try:
            yield value, as_document(value)
        except InputError as error:
            source = value.get("source") if isinstance(value, Mapping) else None
            raise InputError(f"document {source or position!r:.200}: {error}") from None


def _from_framework(value: object) -> dict[str, object] | None:
    """A LangChain, Haystack or LlamaIndex document, known by its attributes."""
    value = getattr(value, "node", value)  # LlamaIndex's retrievers wrap theirs with a score
    for text_name, about_name in (("page_content", "metadata"), ("content", "meta"), ("text", "metadata")):
        about = getattr(value, about_name, None)
        if isinstance(about, Mapping) and hasattr(value, text_name):
            sources = [about.get(key) for key in ("source", "url", "file_path", "file_name")]
            sources += [getattr(value, key, None) for key in ("id", "id_")]
            source = next((name for name in sources if isinstance(name, str | os.PathLike) and name), None)
            title = about.get("title")
            return {
                "text": getattr(value, text_name),
                "source": source,
                "title": title if isinstance(title, str) else None,
                "metadata": about,
            }
    return None


def _rows_of(record: object) -> list[Row]:
    rows, size = [], 0
    for row in record_rows(record):
        size += sum(map(len, row)) + 1
        if size > MAX_DOCUMENT_CHARS:
            raise InputError(f"the record has more than the limit of {MAX_DOCUMENT_CHARS:,} characters: split it")
        rows.append(row)
    return rows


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
