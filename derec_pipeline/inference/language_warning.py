"""Tell the user, once, that the models for English have met another language."""

import re
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TypeVar

from .errors import InputError
from .languages import ENGLISH, MULTILINGUAL, as_language, likely_languages

T = TypeVar("T")

OPENING = "The models are set up for English"
_SAMPLED_TEXTS = 24
_SAMPLED_CHARS = 400
_LEAST_SHARE = 0.25  # of a group's characters. Below it, they are taken for a quotation
_SURE = 0.7
_MOST_ENGLISH = 0.02  # of the probability, in a text that counts as another language's
_LEAST_COMMON_WORDS = 2  # those without a capital
_LEAST_CLAUSE_WORDS = 4  # shorter ones are labels or items, whose few words many languages share
_LEAST_UNCASED_LETTERS = 4
_QUOTED = re.compile(r'"[^"]*"|“[^“”]*”')
_CLAUSE_END = re.compile(r"[,;:|/()\[\]\n]|\s[-–•*]\s|\s[a-z]\.\s")
_WORD = re.compile(r"(?<![\w/.@\\-])[^\W\d_]{2,}(?![\w/@=(\\]|\.\w)")  # and no part of an address or of code
# These spare most English text the identifier, and are no common words of another language.
_ENGLISH_WORDS = frozenset(
    "the and of that with from this which were are not have had been their they his she it its you who said".split()  # noqa: SIM905
)
_WORDS_FOR_EACH_ENGLISH_ONE = 12


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=4)


class LanguageWatch:
    """Whatever shares one warns once between them."""

    def __init__(self, say: Callable[[str], None] = _warn) -> None:
        self._say = say
        self._unsaid = threading.Lock()
        self.said: list[str] = []

    def __reduce__(self) -> tuple[object, ...]:
        return LanguageWatch, (self._say,)

    def look(self, chosen: str, groups: Iterable[Sequence[str]]) -> None:
        """The texts of a group are judged together, as the sentences of an answer or the documents of a corpus."""
        if chosen != ENGLISH or self.said:
            return
        code = next(filter(None, map(other_language, groups)), None)
        if code:
            self.tell(_advice(code))

    def tell(self, message: str) -> None:
        if self._unsaid.acquire(blocking=False):
            self.said.append(message)
            self._say(message)


def other_language(texts: Sequence[str]) -> str | None:
    """The commonest language besides English, if a good part of a sample is in such languages."""
    sizes: Counter[str] = Counter()
    for text in spread(texts):
        sample = _middle(text)
        sizes[_language(sample)] += len(sample.encode())  # in bytes, since a Chinese character says more than a letter
    total = sizes.total()
    del sizes[ENGLISH]
    return sizes.most_common(1)[0][0] if sizes and sizes.total() >= _LEAST_SHARE * total else None


def spread(items: Sequence[T]) -> list[T]:
    count = min(len(items), _SAMPLED_TEXTS)
    return [items[number * len(items) // count] for number in range(count)]


def _middle(text: str) -> str:
    """A document may open with a motto or a menu."""
    start = max(0, (len(text) - _SAMPLED_CHARS) // 2)
    return text[start : start + _SAMPLED_CHARS].encode(errors="replace").decode()


def _language(text: str) -> str:
    """English, unless it is prose that is clearly in another language. Names, figures, code and lists are in none."""
    unquoted = _QUOTED.sub(" ", text)
    text = unquoted if len(unquoted.split()) > 1 else text
    uncased = 0 if text.isascii() else sum(letter.isalpha() and letter.lower() == letter.upper() for letter in text)
    if uncased >= _LEAST_UNCASED_LETTERS and 2 * uncased > sum(map(str.isalpha, text)):
        return _likeliest(text)
    clauses = map(_WORD.findall, _CLAUSE_END.split(text))
    words = [word for clause in clauses if len(clause) >= _LEAST_CLAUSE_WORDS for word in clause]
    common = [word for word in words if word.islower()]
    english = sum(word.lower() in _ENGLISH_WORDS for word in words)
    if len(common) < max(_LEAST_COMMON_WORDS, len(words) / 3) or english * _WORDS_FOR_EACH_ENGLISH_ONE >= len(words):
        return ENGLISH
    # Foreign names sway the identifier, so the words without a capital must not be English either.
    return ENGLISH if next(iter(likely_languages(" ".join(common)))) == ENGLISH else _likeliest(text)


def _likeliest(text: str) -> str:
    likely = likely_languages(text)
    code, probability = next(iter(likely.items()))
    return code if probability >= _SURE and likely.get(ENGLISH, 0) < _MOST_ENGLISH else ENGLISH


def _advice(code: str) -> str:
    from babel import Locale

    name, choice = "another language", MULTILINGUAL
    with suppress(InputError):
        choice = as_language(code)
        name = Locale.parse(choice).english_name or name
    return f'{OPENING}, and some of the text is in {name}: choose language="{choice}" (--language {choice})'
