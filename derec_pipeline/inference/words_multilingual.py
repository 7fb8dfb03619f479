"""A text's words in any language, with no stemmer and no list of small words.

A word is known by its first letters. Where a script has no spaces, a pair of characters counts as a word.
"""

import unicodedata
from functools import lru_cache

import regex

from .scripts import OPTIONAL_MARKS, UNSPACED_ALPHABETS
from .words import Lexicon, Word

_DENSE = r"\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}"  # a character says about as much as a syllable
_LETTER = r"[\p{L}\p{M}\u200c\u200d]"
_RUN = regex.compile(
    rf"(?P<dense>[{_LETTER}&&[{_DENSE}]]+)|(?P<unspaced>[{_LETTER}&&[{UNSPACED_ALPHABETS}]]+)"
    rf"|[{_LETTER}--[{_DENSE}{UNSPACED_ALPHABETS}]]+",
    regex.V1,
)
_WITHOUT_SPACES = r"\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}"
_WORD_OR_PART = regex.compile(rf"(?P<han>\p{{Han}})|(?P<letter>[{_WITHOUT_SPACES}])|[^\W\p{{Han}}{_WITHOUT_SPACES}]+")
# Accents, and the marks that writers of Hebrew, Arabic and Devanagari may leave out.
_OPTIONAL = regex.compile(rf"[\u0300-\u036f\u0591-\u05c7{OPTIONAL_MARKS}\u200c\u200d]")
_LEAST_LETTERS = 4  # shorter words are mostly articles, prepositions and the like
_STEM_LETTERS = 5


@lru_cache(maxsize=2**16)
def folded(word: str) -> str:
    return _OPTIONAL.sub("", unicodedata.normalize("NFKD", word).casefold())


def content_words(text: str) -> list[Word]:
    words = []
    for run in _RUN.finditer(text):
        size = _size_of_word(run)
        if size:
            starts = range(run.start(), run.end() - size + 1)
            words += [Word(folded(text[start : start + size]), start, start + size) for start in starts]
        elif len(run[0]) >= _LEAST_LETTERS:
            letters = folded(run[0])
            words.append(Word(letters[: min(_STEM_LETTERS, len(letters) - 1)], *run.span()))
    return words


def stems(text: str) -> frozenset[str]:
    return frozenset(word.stem for word in content_words(text))


@lru_cache(maxsize=128)
def vocabulary(text: str) -> frozenset[str]:
    """The stems that a text can vouch for, also from inside a compound: "Hafenbrücke" has that of "Brücken"."""
    found = set(stems(text))
    for letters in {folded(run[0]) for run in _RUN.finditer(text) if not _size_of_word(run)}:
        found.update(letters[:size] for size in range(_LEAST_LETTERS - 1, _STEM_LETTERS))
        found.update(letters[start : start + _STEM_LETTERS] for start in range(len(letters) - _STEM_LETTERS + 1))
    return frozenset(found)


def length_in_words(text: str) -> float:
    """An estimate, for scripts without spaces."""
    return sum(0.6 if found["han"] else 0.25 if found["letter"] else 1 for found in _WORD_OR_PART.finditer(text))


def _size_of_word(run: regex.Match[str]) -> int | None:
    """In a script without spaces."""
    return 2 if run["dense"] else _LEAST_LETTERS if run["unspaced"] else None


MULTILINGUAL_LEXICON = Lexicon(stems, vocabulary)
