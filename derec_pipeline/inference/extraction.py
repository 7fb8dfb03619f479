"""Stage one: documents become sentences, and sentences become vectors.

A passage is the text that is embedded for a sentence: the sentence on one line, after its document's title.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from .dates import earliest_first
from .documents import CheckedDocument, Sentence, page_of
from .interfaces import Encoder
from .sentences import has_words, split_sentences, unwrap
from .tables import table_rows

_MAX_KEPT_SENTENCES = 100_000  # 150 MB of the default embedder's vectors


class Extraction:
    """The sentences and vectors of the documents that a call has met, in memory. An index stores the same on disk."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._passages: dict[CheckedDocument, list[tuple[Sentence, str]]] = {}
        self._vectors: dict[str, np.ndarray] = {}

    @property
    def is_empty(self) -> bool:
        return not self._vectors

    def add(self, documents: Sequence[CheckedDocument], embedder: Encoder) -> None:
        """Split each document once, and embed each distinct passage once."""
        if len(self._vectors) > _MAX_KEPT_SENTENCES:  # so that an endless stream does not fill the memory
            self._passages = {
                document: self._passages[document] for document in documents if document in self._passages
            }
            self._vectors = {text: self._vectors[text].copy() for own in self._passages.values() for _, text in own}
        new = [document for document in dict.fromkeys(documents) if document not in self._passages]
        split = {document: split_document(document, embedder, self._language) for document in new}
        passages = list(dict.fromkeys(text for own in split.values() for _, text in own if text not in self._vectors))
        if passages:
            self._vectors.update(zip(passages, embedder.embed_passages(passages), strict=True))
        self._passages |= split

    def sentences_of(self, documents: Iterable[CheckedDocument]) -> tuple[list[Sentence], np.ndarray]:
        """These documents' distinct sentences and their vectors. A repeat goes to the earliest document."""
        by_passage: dict[str, Sentence] = {}
        for document in sorted(documents, key=lambda document: earliest_first(document.date, document.source)):
            for sentence, passage in self._passages[document]:
                by_passage.setdefault(passage, sentence)
        return list(by_passage.values()), np.array([self._vectors[passage] for passage in by_passage], np.float32)


def split_document(document: CheckedDocument, embedder: Encoder, language: str) -> list[tuple[Sentence, str]]:
    """Each sentence with its passage. A sentence that the embedder would cut short is split further."""
    located = list(_sentences_with_offsets(document, language))
    heading = embedder.heading(document.title)
    texts = [text for text, _ in located]
    parts = [[(0, len(text))] for text in texts] if document.keep_whole else embedder.fit(texts, heading, language)
    rows = {(row.start, row.end): row.reading for row in table_rows(document.text)} if document.by_rows else {}
    result = []
    for (text, offset), spans in zip(located, parts, strict=True):
        for first, last in spans:
            start, end = (None, None) if offset is None else (offset + first, offset + last)
            page = page_of(start, document.page_starts)
            about = page, document.date, document.metadata
            sentence = Sentence(text[first:last], document.source, document.title, start, end, *about)
            result.append((sentence, heading + unwrap(rows.get((start or 0, end or 0), sentence.text))))
    return result


def _sentences_with_offsets(document: CheckedDocument, language: str) -> Iterator[tuple[str, int | None]]:
    """Sentences that came already split have no offset."""
    if document.given_sentences is not None:
        yield from ((sentence, None) for sentence in document.given_sentences if sentence.strip())
        return
    text, position = document.text, 0
    for row in table_rows(text) if document.by_rows else ():
        yield from _prose(text, position, row.start, language)
        if has_words(row.reading):
            yield text[row.start : row.end], row.start
        position = row.end
    yield from _prose(text, position, len(text), language)


def _prose(text: str, start: int, end: int, language: str) -> Iterator[tuple[str, int]]:
    for first, last in split_sentences(text[start:end], language):
        sentence = text[start + first : start + last]
        if has_words(sentence):
            yield sentence, start + first
