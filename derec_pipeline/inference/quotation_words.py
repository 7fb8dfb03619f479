"""The words in which a quotation is compared with its source. In a script without spaces, each character is one."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

import regex

from .interfaces import Span
from .scripts import UNSPACED_SCRIPTS, with_one_nasal
from .words import folded

_UNSPACED = rf"[{UNSPACED_SCRIPTS}]"
_WORD = regex.compile(
    r"\[\d{1,3}\](*SKIP)(*FAIL)"  # a footnote's mark
    r"|\d{1,3}(?:[.,'’ \u00a0\u202f]\d{3}){1,6}(?!\d)|\d+"
    rf"|(?=\p{{L}}){_UNSPACED}[\p{{M}}ﾞﾟ]*|(?:(?!{_UNSPACED})\p{{L}}[\p{{M}}\u00ad\u200c\u200d]*)+"
    r"(?:['’](?i:[stdm]|ll|re|ve)\b)?"  # "can't" is one word, and "l'eau" is two
)
_SPELLINGS = str.maketrans("’ıœæىیکة一二三四五六七八九", "'ioaييكه123456789", "\u00ad")
_SPELLED_OUT = regex.compile("(?<=[aou])e")  # "Bruecke" and "coeur"
# How much of a word a character is.
_SIZES = [(regex.compile(r"\p{Han}"), 0.6), (regex.compile(r"\p{Hiragana}"), 0.4), (regex.compile(_UNSPACED), 0.3)]
OMISSION = regex.compile(
    r"\.\.\.|[…⋯‥]|\. \. \.|・・・|［[^［］]*］|〔[^〔〕]*〕|[(（]中?略[)）]"
    r"|\p{LC}{0,40}\[\p{L}{1,4}\]\p{LC}*|\[[^\[\]]*\]"  # "[W]ir" takes the rest of its word along
)


def word_spans(text: str, start: int = 0, end: int | None = None) -> list[Span]:
    return [word.span() for word in _WORD.finditer(text, start, end)]


def words_at(text: str, spans: Iterable[Span]) -> list[str]:
    return [_spelling(text[start:end]) for start, end in spans]


def count_words(words: Sequence[str]) -> float:
    return sum(map(_size, words))


def length_in_words(text: str) -> float:
    return count_words(_WORD.findall(text))


@lru_cache(maxsize=2**14)
def _spelling(word: str) -> str:
    """Without what a writer is free to vary: case, accents, vowel points, and the kind and grouping of digits."""
    if word[0].isdecimal():
        return "".join(str(unicodedata.decimal(digit)) for digit in word if digit.isdecimal())
    letters = _SPELLED_OUT.sub("", with_one_nasal(folded(word))).translate(_SPELLINGS)
    return letters.replace("ये", "ए").replace("यी", "ई")


@lru_cache(maxsize=2**14)
def _size(word: str) -> float:
    return next((size for script, size in _SIZES if script.match(word)), 1)
