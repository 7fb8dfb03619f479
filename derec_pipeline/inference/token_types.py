"""What code tells the checker about each token: whether the evidence has its word, its quantity or its identifier.

The checker gets this as `token_type_ids`. A stock tokenizer gives only the first two, and it is trained on those too.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from itertools import pairwise

import regex

from .blocks import LIST_MARK
from .identifiers import identifiers_in, is_written_in
from .measures import Quantity
from .quantities import quantities_in
from .scripts import UNSPACED_SCRIPTS
from .wording import STRUCK_OUT
from .words import stem

# Where a script has no spaces, each character counts as a word.
_WORD = regex.compile(rf"[{UNSPACED_SCRIPTS}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED_SCRIPTS}]]+", regex.V1)
_STRUCK_OUT = re.compile(rf"{re.escape(STRUCK_OUT)}(?:\([^()]*\)|[^)])*+\)")


class TokenType(IntEnum):
    EVIDENCE = 0
    TEXT = 1  # with nothing more to say of it
    QUESTION = 2
    IN_SAME_PHRASE = 3  # the evidence has the word after the same word
    IN_EVIDENCE = 4
    ONLY_IN_QUESTION = 5
    NEW_WORD = 6
    FIGURE_FOUND = 7  # a quantity, in any unit, or an identifier
    FIGURE_MISSING = 8
    # The evidence has it, but not the document that has most of the sentence. It may be said of something else.
    PHRASE_ELSEWHERE = 9
    WORD_ELSEWHERE = 10
    FIGURE_ELSEWHERE = 11


@dataclass(frozen=True)
class _Document:
    text: str
    stems: frozenset[str]


class Known:
    """The words and figures of some documents and a question."""

    def __init__(self, documents: Sequence[str], question: str, language: str) -> None:
        self._question, self._language = question, language
        texts = [_STRUCK_OUT.sub("", document) for document in documents or [""]]
        stems = list(map(self._stems, texts))
        self._documents = [_Document(text, frozenset(own)) for text, own in zip(texts, stems, strict=True)]
        self._holders = Counter(word for document in self._documents for word in document.stems)
        self._pairs = {pair for own in stems for pair in pairwise(own)}
        self._asked = set(self._stems(question))

    def types(self, sentence: str) -> list[TokenType]:
        """One for each character."""
        types = [TokenType.TEXT] * len(sentence)
        mark, main = LIST_MARK.match(sentence), self._main_document(sentence)
        for start, end, kind in (*self._words(sentence, main), *self._figures(sentence, main)):
            if not mark or start >= mark.end():
                types[start:end] = [kind] * (end - start)
        return types

    def _stems(self, text: str) -> list[str]:
        return [stem(word, self._language) for word in _WORD.findall(text)]

    def _main_document(self, sentence: str) -> _Document:
        """The one with most of its words. A word counts less the more documents have it."""
        stems = set(self._stems(sentence))
        return max(self._documents, key=lambda own: sum(1 / self._holders[word] for word in sorted(stems & own.stems)))

    def _words(self, sentence: str, main: _Document) -> Iterator[tuple[int, int, TokenType]]:
        before = ""
        for word in _WORD.finditer(sentence):
            own = stem(word[0], self._language)
            in_phrase = (before, own) in self._pairs
            if own in main.stems:
                yield *word.span(), TokenType.IN_SAME_PHRASE if in_phrase else TokenType.IN_EVIDENCE
            elif own in self._holders:
                yield *word.span(), TokenType.PHRASE_ELSEWHERE if in_phrase else TokenType.WORD_ELSEWHERE
            else:
                yield *word.span(), TokenType.ONLY_IN_QUESTION if own in self._asked else TokenType.NEW_WORD
            before = own

    def _figures(self, sentence: str, main: _Document) -> Iterator[tuple[int, int, TokenType]]:
        identifiers = list(identifiers_in(sentence))
        for start, end in identifiers:
            yield start, end, self._figure_type(partial(is_written_in, sentence[start:end]), main)
        for ours in quantities_in(sentence, self._language):
            is_inside = any(start <= ours.start and ours.end <= end for start, end in identifiers)
            if not ours.is_implied and not is_inside:
                yield ours.start, ours.end, self._figure_type(partial(self._has_quantity, ours), main)

    def _has_quantity(self, quantity: Quantity, text: str) -> bool:
        return any(map(quantity.fits, quantities_in(text, self._language)))

    def _figure_type(self, is_in: Callable[[str], bool], main: _Document) -> TokenType:
        if is_in(main.text):
            return TokenType.FIGURE_FOUND
        if any(is_in(document.text) for document in self._documents):
            return TokenType.FIGURE_ELSEWHERE
        return TokenType.ONLY_IN_QUESTION if is_in(self._question) else TokenType.FIGURE_MISSING
