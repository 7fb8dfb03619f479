"""The words that carry a text's content, in a form in which "opened" equals "opens"."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

import regex
import snowballstemmer

from .interfaces import Span
from .languages import ENGLISH
from .scripts import OPTIONAL_MARKS, UNSPACED_SCRIPTS


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


FUNCTION_WORDS = word_set(
    """a an the this that these those my our your his her its their each every some any another both i we you he she it
    they me us him them who whom whose which what there one am is are was were has have had do does did can cannot could
    will would shall should may might must about above across after against along among around as at before behind below
    beside between beyond by despite down during for from in inside into like near of off on onto out outside over per
    since than through throughout to toward towards under until up upon via with within without and or but nor so yet if
    because although though while whereas whether when where why how be been being having doing not no yes also too very
    just then here now such other others more most less many much several few all own same either neither itself himself
    herself themselves yourself again still even ever only well however therefore thus hence additionally furthermore
    moreover finally overall meanwhile instead first next lastly alternatively respectively including include includes
    included according due etc various certain approximately roughly nearly almost currently generally typically usually
    often sometimes"""
)

_LETTER = rf"[[\p{{L}}\p{{M}}\u200c\u200d]--[{UNSPACED_SCRIPTS}]]"
# Where a script has no spaces, each pair of characters counts as a word.
_WORD = regex.compile(
    rf"(?=(?P<word>[{UNSPACED_SCRIPTS}]{{2}})).|(?P<word>{_LETTER}+(?:['’]{_LETTER}+)?)",
    regex.V1,
)
_CONTRACTION = re.compile(r"(?:(?:ca|wo|sha)?n['’]t|['’]\w{1,2})$")
_ELISION = re.compile(r"^\w{1,2}['’]")  # as in "l'eau"
# Accents, and the marks that writers of Hebrew, Arabic and Devanagari may leave out.
_OPTIONAL = regex.compile(rf"[\u0300-\u036f\u0591-\u05c7{OPTIONAL_MARKS}\u200c\u200d]")
_SMALL_WORD = regex.compile(r"\p{LC}{1,3}")  # outside English, these are mostly articles and prepositions
_STEM_LETTERS = 5
_LONGEST_WORD = 50


def plain(word: str) -> str:
    """In lower case, without "'s" or "n't"."""
    return _CONTRACTION.sub("", word.lower())


@lru_cache(maxsize=2**16)
def folded(word: str) -> str:
    """Without case, accents and optional marks."""
    return _OPTIONAL.sub("", unicodedata.normalize("NFKD", word).casefold())


@lru_cache(maxsize=2**16)
def stem(word: str, language: str = ENGLISH) -> str:
    """Snowball's for English. Any other choice admits a mix of languages, so there a word is known by its start."""
    if language != ENGLISH:
        return folded(_ELISION.sub("", word))[:_STEM_LETTERS]
    stemmer = snowballstemmer.stemmer("english")  # a new one, since a stemmer keeps state
    return str(stemmer.stemWord(folded(plain(word)[:_LONGEST_WORD])))


def stems(text: str, language: str = ENGLISH) -> frozenset[str]:
    """Those of its content words."""
    return frozenset(stem(word, language) for word in _WORD.findall(text) if not _is_small(plain(word), language))


@lru_cache(maxsize=512)
def vocabulary(text: str, language: str = ENGLISH) -> frozenset[str]:
    """The stems that a text can vouch for: those of its words, and of "takeout" where it has "take out"."""
    words = _WORD.findall(text)
    return frozenset(stem(word, language) for word in words) | {(a + b).lower() for a, b in pairwise(words)}


def _is_small(word: str, language: str) -> bool:
    return len(word) < 2 or word in FUNCTION_WORDS or (language != ENGLISH and bool(_SMALL_WORD.fullmatch(word)))


def on_one_line(text: str) -> tuple[str, list[int]]:
    """With one space for each run of white space, such as a wrap or blanked markup, and each character's old offset."""
    pieces = list(re.finditer(r"(?P<gap>\s+)|.", text))
    return "".join(" " if piece["gap"] else piece[0] for piece in pieces), [piece.start() for piece in pieces]


def blanked(text: str, spans: Iterable[Span]) -> str:
    """With spaces in place of these spans, so that every other character keeps its offset."""
    characters = list(text)
    for start, end in spans:
        characters[start:end] = " " * (end - start)
    return "".join(characters)
