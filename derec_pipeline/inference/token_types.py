"""What code tells the checker about each token: whether the evidence has its word, its quantity or its identifier.

The checker gets this as `token_type_ids`. A stock tokenizer gives only the first two, and it is trained on those too.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import pairwise

import regex

from .blocks import LIST_MARK
from .identifiers import identifiers_in, is_written_in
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


class Known:
    """The words and figures of some evidence and a question."""

    def __init__(self, evidence: str, question: str, language: str) -> None:
        self._language = language
        self._evidence, self._question = _STRUCK_OUT.sub("", evidence), question
        stems = [stem(word, language) for word in _WORD.findall(self._evidence)]
        self._stems, self._pairs = set(stems), set(pairwise(stems))
        self._asked = {stem(word, language) for word in _WORD.findall(question)}

    def types(self, sentence: str) -> list[TokenType]:
        """One for each character."""
        types = [TokenType.TEXT] * len(sentence)
        mark = LIST_MARK.match(sentence)
        for start, end, kind in (*self._words(sentence), *self._figures(sentence)):
            if not mark or start >= mark.end():
                types[start:end] = [kind] * (end - start)
        return types

    def _words(self, sentence: str) -> Iterator[tuple[int, int, TokenType]]:
        before = ""
        for word in _WORD.finditer(sentence):
            own = stem(word[0], self._language)
            if own in self._stems:
                yield *word.span(), TokenType.IN_SAME_PHRASE if (before, own) in self._pairs else TokenType.IN_EVIDENCE
            else:
                yield *word.span(), TokenType.ONLY_IN_QUESTION if own in self._asked else TokenType.NEW_WORD
            before = own

    def _figures(self, sentence: str) -> Iterator[tuple[int, int, TokenType]]:
        texts = self._evidence, self._question
        identifiers = list(identifiers_in(sentence))
        for start, end in identifiers:
            yield start, end, _as_type(*(is_written_in(sentence[start:end], text) for text in texts))
        for ours in quantities_in(sentence, self._language):
            is_inside = any(start <= ours.start and ours.end <= end for start, end in identifiers)
            if not ours.is_implied and not is_inside:
                found = (any(map(ours.fits, quantities_in(text, self._language))) for text in texts)
                yield ours.start, ours.end, _as_type(*found)


def _as_type(in_evidence: bool, in_question: bool) -> TokenType:
    if in_evidence:
        return TokenType.FIGURE_FOUND
    return TokenType.ONLY_IN_QUESTION if in_question else TokenType.FIGURE_MISSING
