"""Which stops end a sentence in languages other than English. A wrong cut costs more than a wrong join."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache

import regex
import sentencex

from .languages import ENGLISH, likely_languages
from .words import word_set

_CONTEXT_CHARS = 100
_SURE = 0.7

# sentencex passes over a bar that is typed for a danda, and 。 before a small letter or inside brackets.
_MISSED_STOP = regex.compile(
    r"(?<=[\p{Devanagari}\p{Bengali}\p{Gurmukhi}\p{Oriya}] ?)\|{1,2}(?!\|)|。(?=\p{Ll})|。）(?=\p{Han})"
)
_TAIL = regex.compile(
    r"(?:[\p{M}\p{Pe}\p{Sentence_Terminal}\u200d]"
    r"|(?<=[。！？])[”’]|[\p{Pi}\p{Pf}\"'](?![\p{L}\p{N}])|(?<=[!?.])[”’]|\u0020[»›](?![\p{L}\p{N}]))*"
)
_STOP = regex.compile(r"(?r)(?P<stop>[\p{Sentence_Terminal}…;|])(?P<closers>[\p{Pe}\p{Pi}\p{Pf}\"' ]*)$")
_LAST_WORD = regex.compile(r"(?r)(?P<number>\d )?(?<![\w°'’])(?P<word>\w+)$")
_NEXT_WORD = regex.compile(r" ?[\p{Ps}\p{Pi}\"']? ?(?P<word>\w+)(?P<dot>\.)?(?P<name> \p{Lu})?")
_GOES_ON = regex.compile(r" ?[,;:，、；،]|[-ªº°]|[–/]\w")
_LOWER_CASE = regex.compile(
    r"(?!\p{Georgian})\p{Ll}(?!\p{Lu})"
)  # Georgian has no capitals, and "iPhone" may come first
_PARTICLE = regex.compile(r"[\p{Hiragana}\p{Hangul}]")
_OPENS_QUOTATION = regex.compile(r" ?[「『“\"«]")
_LETTER = regex.compile(r"\p{L}")
_INITIAL = regex.compile(r"(?![\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}])(?=\p{L})\X|\p{Thai}{1,4}")
_ORDINAL = regex.compile(r"(?r)(?<!\w|\d[.,:])(?:\d{1,3}|[IVX]{1,5})$")
_CONSONANTS = regex.compile(r"(?i)[b-df-hj-np-tv-xz]{2,4}|[бвгджзйклмнпрстфхцчшщ]{2,4}")
_YEAR = regex.compile(r"\d{4}")

_UNITS = word_set("m g l t h s м т")
# Only German gives the noun after an ordinal a capital, so only there must it be told from a sentence's first word.
_GERMAN_OPENERS = word_set(
    "Der Die Das Ein Eine Er Sie Es Ich Wir Im In Am Dann Danach Damit Doch Aber Diese Dies Seine"
)
# Whole words of one syllable, which often end a sentence in Hindi, Gujarati and Punjabi.
_SHORT_VERBS = word_set("है हैं था थी थे थीं हो हों हूँ हूं की दी ली दें लें છે ਹੈ ਸੀ")
# They come before a name, so that no capital or lack of one gives them away.
_TITLES = word_set("Mme Mmes Mlle Me Ste Sra Srta Sta Dra Profa Av Avda Dott Sig Ing Lic Doç Hl им св ул проф акад")


class Stops:
    """Mends sentencex's cuts in one text."""

    def __init__(self, text: str) -> None:
        self._text = text

    def mended(self, line: str, cuts: Iterable[int], code: str) -> Iterator[int]:
        """`code` is the paragraph's language. The words around a stop may be in another."""
        is_row = line.startswith("|")
        missed = [] if is_row else [found.end() for found in _MISSED_STOP.finditer(line)]
        start = end = 0
        for cut in sorted({*cuts, *missed}):
            if cut <= end:
                continue
            codes = {code, _language_around(line, start, cut) or code} - {ENGLISH}
            end = _after_closers(line, start, cut) if codes else cut
            if start < end < len(line) and not (codes and self._goes_on(line, start, end, codes)):
                yield end
                start = end

    def _goes_on(self, line: str, start: int, end: int, codes: set[str]) -> bool:
        before, after = line[max(start, end - _CONTEXT_CHARS) : end], line[end : end + _CONTEXT_CHARS]
        if not _LETTER.search(before) or _GOES_ON.match(after):  # an item's number is no sentence
            return True
        stop, following = _STOP.search(before), _NEXT_WORD.match(after)
        if not stop or not following:
            return False
        if stop["stop"] in ".!?…" and _LOWER_CASE.match(following["word"]) and self._has_capitals:
            return True
        if stop["closers"]:  # 「良い。」と言った, and “好。”他说
            is_quotation = _OPENS_QUOTATION.match(line, start) and not _OPENS_QUOTATION.match(after)
            return bool(_PARTICLE.match(after) or (is_quotation and regex.match(r"\p{Han}", after)))
        return stop["stop"] in ".．" and self._is_inner_dot(before[: stop.start()], following, codes)

    def _is_inner_dot(self, before: str, following: regex.Match[str], codes: set[str]) -> bool:
        """Whether a dot after these words marks an ordinal, a decimal, an initial or an abbreviation."""
        last = _LAST_WORD.search(before)
        if not last:
            return False
        word, next_word = last["word"], following["word"]
        if word[-1].isdecimal() and next_word[0].isdecimal() and (following.start("word") == 0 or following["dot"]):
            return True
        # A word that the text often has in lower case owes its capital to the start of a sentence.
        opens_sentence = next_word.istitle() and not following["dot"] and self._short_words[next_word.lower()] > 1
        if _ORDINAL.search(before) and any(map(_has_ordinal_dot, codes)):
            return not (opens_sentence or next_word in _GERMAN_OPENERS)
        if _INITIAL.fullmatch(word):
            is_unit = last["number"] and word in _UNITS and not following["dot"]
            return not (is_unit or word in _SHORT_VERBS or (opens_sentence and not following["name"]))
        if not word.isalpha() or word.isupper():
            return False
        if next_word[0].isdecimal() and word.lower() != word.upper():  # "pág. 12", but "gab auf. 1990 kam"
            return (len(word) <= 5 and not _YEAR.match(next_word)) or _is_abbreviation(word, codes)
        return not last["number"] and _is_abbreviation(word, codes)

    @cached_property
    def _has_capitals(self) -> bool:
        return not self._text.islower()

    @cached_property
    def _short_words(self) -> Counter[str]:
        return Counter(regex.findall(r"\b\p{Ll}{1,5}\b", self._text))


def _language_around(line: str, start: int, cut: int) -> str | None:
    words = line[max(start, cut - _CONTEXT_CHARS) : cut + _CONTEXT_CHARS // 2]
    code, probability = next(iter(likely_languages(words).items()))
    return code if probability >= _SURE else None


def _after_closers(line: str, start: int, cut: int) -> int:
    """“ closes a quotation in German and opens one in Chinese, so what follows a mark decides."""
    while cut > start + 1 and line[cut - 1] in "\"'" and line[cut : cut + 1].isalnum():
        if line.count(line[cut - 1], start, cut) % 2 == 0:
            break
        cut -= 1  # a straight mark without a partner opens the next sentence
    tail = _TAIL.match(line, cut)
    return tail.end() if tail else cut


def _is_abbreviation(word: str, codes: set[str]) -> bool:
    if word in _TITLES or _CONSONANTS.fullmatch(word):
        return True
    lists = {*codes, ENGLISH} if word.istitle() else codes  # any language has English names
    return any(_is_listed(word, code) for code in lists)


@lru_cache(maxsize=4_096)
def _is_listed(word: str, code: str) -> bool:
    """sentencex does not show its lists of abbreviations, so it is asked to split after the word."""
    return len(sentencex.get_sentence_boundaries(code, f"Xxx xxx {word}. Xxxx xxx")) == 1


@cache
def _has_ordinal_dot(code: str) -> bool:
    """CLDR's dates show it, as in "3. Oktober". Polish, Turkish and Basque have the dot, though not in dates."""
    from babel import Locale, UnknownLocaleError

    with suppress(ValueError, UnknownLocaleError):
        return code in ("pl", "tr", "eu") or "d." in Locale.parse(code).date_formats["long"].pattern
    return False
