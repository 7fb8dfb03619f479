"""The words that carry a text's content, in a form in which "opened" equals "opens"."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import snowballstemmer

from .interfaces import Span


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

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")
_CONTRACTION = re.compile(r"(?:(?:ca|wo|sha)?n['’]t|['’]\w+)$")


@dataclass(frozen=True)
class Word:
    stem: str
    start: int
    end: int


@dataclass(frozen=True)
class Lexicon:
    """How the words of a claim and its evidence are told and compared."""

    stems: Callable[[str], frozenset[str]]
    vocabulary: Callable[[str], frozenset[str]]


def plain(word: str) -> str:
    """In lower case, without "'s" or "n't"."""
    return _CONTRACTION.sub("", word.lower())


@lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    letters = "".join(c for c in unicodedata.normalize("NFKD", plain(word)[:50]) if not unicodedata.combining(c))
    return str(snowballstemmer.stemmer("english").stemWord(letters))  # a new one, since a stemmer keeps state


def stems(text: str) -> frozenset[str]:
    """Those of its content words."""
    words = _WORD.findall(text)
    return frozenset(stem(word) for word in words if len(plain(word)) > 1 and plain(word) not in FUNCTION_WORDS)


@lru_cache(maxsize=512)
def vocabulary(text: str) -> frozenset[str]:
    """The stems that a text can vouch for: those of its words, and of "takeout" where it has "take out"."""
    words = _WORD.findall(text)
    return frozenset(map(stem, words)) | {(first + second).lower() for first, second in pairwise(words)}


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


ENGLISH_LEXICON = Lexicon(stems, vocabulary)
