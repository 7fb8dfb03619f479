"""Documents, from the forms that callers give to the sentences that are searched."""

import hashlib
import json
import os
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any

from .batching import each, is_single
from .embedder import Embedder
from .errors import InputError, require_text
from .sentences import has_words, split_sentences, unwrap

MAX_DOCUMENT_CHARS = 5_000_000
MAX_NAME_CHARS = 10_000


@dataclass(frozen=True)
class Document:
    source: str
    title: str | None
    text: str
    given_sentences: tuple[str, ...] | None = None
    keep_whole: bool = False  # given sentences are not split even where the embedder reads only their start
    page_starts: tuple[int, ...] = ()  # offsets into the text

    @cached_property
    def digest(self) -> str:
        pages = [str(self.page_starts)] * bool(self.page_starts)
        return _hash(self.title, self.text, self.given_sentences, *["whole"] * self.keep_whole, *pages)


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
    documents: list[Document]
    unread: frozenset[str] = frozenset()  # files and folders that could not be read
    origins: Mapping[str, str] = field(default_factory=dict)  # the file of each row that names its own source


# Set by the installed package, which alone knows file formats.
file_reader: Callable[[Path], DocumentFiles] | None = None


def read_files(path: str | os.PathLike[str]) -> DocumentFiles:
    if file_reader is None:
        raise InputError(
            f"Reading documents from {path} needs the derec-pipeline package: install and import it, or pass an index."
        )
    return file_reader(Path(os.path.expanduser(path)))


def as_document(value: Any) -> Document:
    if isinstance(value, Document):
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
    return Document(source or _hash(title, text)[:16], title, text, sentences, keep_whole)


def as_documents(values: Any) -> list[Document]:
    """Check each document and drop exact repeats. A lone string here is a document's text, never a path."""
    by_source: dict[str, Document] = {}
    for position, value in enumerate(values.documents if isinstance(values, DocumentFiles) else each(values)):
        try:
            document = as_document(value)
        except InputError as error:
            source = value.get("source") if isinstance(value, Mapping) else None
            raise InputError(f"document {source or position!r:.200}: {error}") from None
        if by_source.setdefault(document.source, document) != document:
            raise InputError(f"two different documents have the source {document.source!r}: give each its own")
    return list(by_source.values())


def split_document(document: Document, embedder: Embedder) -> list[tuple[Sentence, str]]:
    """Return each sentence with the passage that is embedded for it, split further where the embedder would cut it."""
    located = list(_locate(document))
    heading = embedder.heading(document.title)
    texts = [text for text, _ in located]
    fitted = [[(0, len(text))] for text in texts] if document.keep_whole else embedder.fit(texts, heading)
    result = []
    for (text, offset), spans in zip(located, fitted, strict=True):
        for start, end in spans:
            first, last = (None, None) if offset is None else (offset + start, offset + end)
            sentence = Sentence(
                text[start:end], document.source, document.title, first, last, page_of(first, document.page_starts)
            )
            result.append((sentence, heading + unwrap(sentence.text)))
    return result


def page_of(offset: int | None, page_starts: Sequence[int]) -> int | None:
    return bisect_right(page_starts, offset) if page_starts and offset is not None else None


def _locate(document: Document) -> Iterator[tuple[str, int | None]]:
    if document.given_sentences is not None:
        yield from ((sentence, None) for sentence in document.given_sentences if sentence.strip())
        return
    for start, end in split_sentences(document.text):
        sentence = document.text[start:end]
        if has_words(sentence):
            yield sentence, start


def _name(record: Mapping[str, Any], key: str) -> str | None:
    value = record.get(key)
    if isinstance(value, Real | os.PathLike):
        value = str(value) if value == value else None  # NaN is a data frame's empty cell
    if value is None or not require_text(value, f"the {key}", MAX_NAME_CHARS).strip():
        return None
    return value


def _hash(*parts: str | Sequence[str] | None) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
