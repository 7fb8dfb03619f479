"""The quotations in a text, in the marks of any language."""

import re
from collections.abc import Iterator
from functools import cache

import regex

from .interfaces import Span
from .languages import ENGLISH
from .scripts import UNSPACED_SCRIPTS
from .text_markup import QUOTED

_NEAR_CHARS = 20


def quotations_in(text: str, language: str = ENGLISH) -> list[Span]:
    """The outermost ones, with their marks, which are one character each. 《…》 holds a title, and is none."""
    found: Iterator[re.Match[str] | regex.Match[str]]
    found = QUOTED.finditer(text) if language == ENGLISH else _in_any_marks().finditer(text)
    return [quotation.span() for quotation in found]


def stands_apart(text: str, quotation: Span) -> bool:
    """Whether it has a colon or a comma before it, a stop of its own, or who spoke after it, as speech has."""
    start, end = quotation
    before, after = text[max(0, start - _NEAR_CHARS) : start].strip(), text[end : end + _NEAR_CHARS].strip()
    return (
        before.endswith((":", "："))
        or (before.endswith(",") and text[start + 1].isupper())
        or text[start : end - 1].rstrip().endswith((".", "。", "।", ",", "，"))
        or after.startswith(("と", "って", "고", "라고"))  # the particles of reported speech
        or (before[-1:] in ".!?" and (after.startswith((",", "，", "،")) or text[end - 2] in "?!"))
    )


@cache
def _in_any_marks() -> regex.Pattern[str]:
    """Most marks open in one language and close in another, so the leftmost one that can open does."""
    unspaced = rf"[{UNSPACED_SCRIPTS}]"
    letter = rf"(?:(?!{unspaced})\w)"  # of a script in which a mark that touches it cannot open a quotation
    in_word = rf"(?<={letter})['’](?={letter})(?!\p{{Hangul}})"  # an apostrophe, but Korean adds particles to a mark
    return regex.compile(
        r"„[^„“”\"]{1,2000}+[“”\"]|“[^“”„]{1,2000}+”|「[^「」]{1,2000}+」|『[^『』]{1,2000}+』|｢[^｢｣]{1,2000}+｣"
        r"|＂[^＂]{1,2000}+＂|〝[^〝〞〟]{1,2000}+[〞〟]|«[^«»]{1,2000}+»|‹[^‹›]{1,2000}+›"
        r"|(?<!\w)(?:»(?=[^\s.,;:)])[^«»]{1,2000}+(?<=\S)[«»]|›(?=[^\s.,;:)])[^‹›]{1,2000}+(?<=\S)[‹›]"
        r"|”(?=[^\s.,;:)])[^“”„]{1,2000}+(?<=\S)[”“])"
        rf"|(?<!{letter}|\")\"(?=\S)[^\"]{{1,2000}}+(?<=\S)\""
        rf"|(?<!{letter}|['’])['‘‚](?=[\w¿¡])(?!\d\d\b)"  # not that of "anni '80"
        rf"(?:[^'‘’‚\n]|{in_word}){{1,2000}}+['’‘](?!(?!\p{{Hangul}}){letter})"
    )
