"""Stage one: documents become sentences, and sentences become vectors.

A passage is the text that is embedded for a sentence: the sentence on one line, after its document's title.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from .documents import CheckedDocument, Sentence, page_of
from .interfaces import Encoder
from .sentences import has_words, split_sentences, unwrap


@dataclass(frozen=True)
class Extraction:
    """Some documents' sentences with their vectors, in memory. An index stores the same on disk."""

    vectors: np.ndarray  # a row for each distinct passage
    sentences: dict[CheckedDocument, list[tuple[Sentence, int]]]  # each sentence with the row of its passage

    def sentences_of(self, documents: Iterable[CheckedDocument]) -> tuple[list[Sentence], np.ndarray]:
        """These documents' distinct sentences and their vectors. A repeat goes to the first source by name."""
        by_row: dict[int, Sentence] = {}
        for document in sorted(documents, key=lambda document: document.source):
            for sentence, row in self.sentences[document]:
                by_row.setdefault(row, sentence)
        return list(by_row.values()), self.vectors[list(by_row)]


def extract(documents: Iterable[CheckedDocument], embedder: Encoder) -> Extraction:
    """Split each document once, and embed each distinct passage once."""
    rows: dict[str, int] = {}
    sentences: dict[CheckedDocument, list[tuple[Sentence, int]]] = {}
    for document in dict.fromkeys(documents):
        sentences[document] = []
        for sentence, passage in split_document(document, embedder):
            row = rows.setdefault(passage, len(rows))
            sentences[document].append((sentence, row))
    vectors = embedder.embed_passages(list(rows)) if rows else np.empty((0, 0), np.float32)
    return Extraction(vectors, sentences)


def split_document(document: CheckedDocument, embedder: Encoder) -> list[tuple[Sentence, str]]:
    """Each sentence with its passage. A sentence that the embedder would cut short is split further."""
    located = list(_sentences_with_offsets(document))
    heading = embedder.heading(document.title)
    texts = [text for text, _ in located]
    parts = [[(0, len(text))] for text in texts] if document.keep_whole else embedder.fit(texts, heading)
    result = []
    for (text, offset), spans in zip(located, parts, strict=True):
        for first, last in spans:
            start, end = (None, None) if offset is None else (offset + first, offset + last)
            page = page_of(start, document.page_starts)
            sentence = Sentence(text[first:last], document.source, document.title, start, end, page)
            result.append((sentence, heading + unwrap(sentence.text)))
    return result


def _sentences_with_offsets(document: CheckedDocument) -> Iterator[tuple[str, int | None]]:
    """Sentences that came already split have no offset."""
    if document.given_sentences is not None:
        yield from ((sentence, None) for sentence in document.given_sentences if sentence.strip())
        return
    for start, end in split_sentences(document.text):
        sentence = document.text[start:end]
        if has_words(sentence):
            yield sentence, start
