"""What marks may hold besides a source's own words: a translation, a title, a term or the question that was asked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import regex

from .interfaces import Span
from .languages import ENGLISH, MULTILINGUAL, identified, likely_languages
from .quotation_marks import quotations_in, stands_apart
from .quotation_words import length_in_words
from .scripts import KANA
from .sentences import split_sentences
from .words import FUNCTION_WORDS, blanked

_LEAST_WORDS = 3  # to tell a language by
_SURE = 0.7
_NAME_OR_NUMBER = regex.compile(r"\p{Lu}[\p{LC}\p{M}'’-]*|\d+")
_HAN = regex.compile(r"\p{Han}")
_DASH = r"[—–]|\s-|-\s"
_LONGEST_ASIDE = 20  # words


@dataclass(frozen=True)
class Customs:
    """What a language's writers do with a quotation and still quote rightly."""

    shortest_speech: int = 6  # words. Within a sentence, fewer may be a title or a term
    declines: bool = True  # its words take the endings that the sentence asks for
    aside: str = _DASH  # what sets off who spoke, in the middle of a quotation
    is_small: Callable[[str], object] = regex.compile(r"\p{Ll}{1,3}").fullmatch  # as articles and prepositions are


_CUSTOMS = {
    ENGLISH: Customs(shortest_speech=4, declines=False, is_small=FUNCTION_WORDS.__contains__),
    "fr": Customs(aside=f"{_DASH}|,"),
}


@dataclass(frozen=True)
class Passage:
    start: int
    end: int
    code: str
    is_quoted: bool  # it is a quotation, or has one


def customs_at(claim: str, quotation: Span, language: str) -> Customs:
    """Those of the quotation's language. An English title in a German sentence is treated the German way."""
    code = language_inside(claim, quotation, language)
    outside = blanked(claim, quotations_in(claim, language))
    is_borrowed = language != code == ENGLISH and identified(outside, otherwise=identified(claim)) != code
    return Customs() if is_borrowed else _CUSTOMS.get(code, Customs())


def language_inside(claim: str, quotation: Span, language: str) -> str:
    return ENGLISH if language == ENGLISH else _language(claim[quotation[0] + 1 : quotation[1] - 1], claim)


def language_at(text: str, offset: int) -> str:
    """That of the quotation around this offset, or else of the sentence."""
    codes = [passage.code for passage in _passages(text) if passage.start <= offset < passage.end]
    return codes[-1] if codes else _language(text, text)


def foreign_passages(texts: Sequence[str], code: str, language: str) -> list[Passage]:
    """Those that are not in the language of this code. If English was chosen, every text is taken to be English."""
    return [passage for text in texts if language != ENGLISH for passage in _passages(text) if passage.code != code]


def may_be_term(text: str, quotation: Span, shortest_speech: int = Customs.shortest_speech) -> bool:
    """Speech is longer. In 『…』, a title may have any length."""
    start, end = quotation
    is_short = length_in_words(text[start:end]) < shortest_speech
    return (is_short or text[start] == "『") and not stands_apart(text, quotation)


def is_question(claim: str, quotation: Span) -> bool:
    return claim[quotation[0] : quotation[1] - 1].rstrip().endswith(("?", "？", "؟"))


def is_interrupted(wording: list[str], text: str, spans: Sequence[Span], words: list[str], aside: str) -> bool:
    """Whether the text has these words around an aside, which these marks set off."""
    mark = regex.compile(aside)
    breaks = [at for at in range(1, len(spans)) if mark.search(text, spans[at - 1][1], spans[at][0])]
    for number, stop in enumerate(breaks):
        resumptions = [at for at in breaks[number + 1 : number + 5] if at - stop <= _LONGEST_ASIDE]
        for cut in range(1, min(stop + 1, len(wording))):
            opens = wording[cut - 1] == words[stop - 1] and wording[:cut] == words[stop - cut : stop]
            if opens and any(wording[cut:] == words[at : at + len(wording) - cut] for at in resumptions):
                return True
    return False


def differ_in_spaces(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """A word may be broken at the end of a line, or written as two. But 1,5 is not 15."""
    return "".join(ours) == "".join(theirs) and not any(word.isdecimal() for word in ours)


def differ_in_endings(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """A title or a phrase is declined with the sentence that it is in."""
    return len(ours) == len(theirs) and all(map(_have_one_stem, ours, theirs))


def lacks_affix(ours: str, theirs: str, is_first: bool, is_last: bool) -> bool:
    """Arabic, Hebrew and Korean join small words to others, so a quotation may start or end inside a word."""
    if ours.lower() != ours.upper() or ours.isdecimal():
        return False
    return (is_first and theirs[1:] == ours) or (is_last and theirs.startswith(ours) and len(theirs) - len(ours) <= 3)


def _have_one_stem(ours: str, theirs: str) -> bool:
    longer = max(len(ours), len(theirs))
    stem = 2 if longer <= 3 else max(3, longer - 3)
    return not ours.isdecimal() and ours[:stem] == theirs[:stem]


@lru_cache(maxsize=256)
def _passages(text: str) -> list[Passage]:
    """Its sentences, then its quotations. A foreign title or a word or two says nothing about the rest."""
    quotations = [span for span in quotations_in(text, MULTILINGUAL) if not may_be_term(text, span)]
    spans = [*split_sentences(text, MULTILINGUAL), *((start + 1, end - 1) for start, end in quotations)]
    outside = blanked(text, quotations)
    return [
        Passage(start, end, _language(text[start:end], text), outside[start:end] != text[start:end])
        for start, end in spans
        if _has_a_language(text[start:end])
    ]


def _has_a_language(passage: str) -> bool:
    """A name, an address or a figure has none."""
    common_words = _NAME_OR_NUMBER.sub(" ", passage)
    return length_in_words(passage) >= _LEAST_WORDS and length_in_words(common_words) >= 2


def _language(part: str, whole: str) -> str:
    if len(_HAN.findall(part)) + len(KANA.findall(part)) > len(part) / 2:  # the identifier confuses these two
        return "ja" if KANA.search(whole) else _kind_of_chinese(whole)
    code, probability = next(iter(likely_languages(part).items()))
    return code if probability >= _SURE or part == whole else _language(whole, whole)


@lru_cache(maxsize=256)
def _kind_of_chinese(text: str) -> str:
    """A quotation in the other kind of characters is as good as translated. Each kind has an encoding of its own."""
    characters = "".join(_HAN.findall(text))
    simplified, traditional = (len(characters.encode(encoding, "ignore")) for encoding in ("gb2312", "big5"))
    return "zh_Hant" if traditional > simplified else "zh"
