"""The layout of a text in any language, from its punctuation and the length of its lines alone."""

from collections import Counter
from dataclasses import replace

import regex

from .blocks import ITEM, PROSE
from .sentences import split_sentences
from .text_layout import EMPHASISED, UNDERLINE, Part, blocks, parts_of, trimmed
from .text_markup import LIST_MARK
from .words_multilingual import length_in_words

COLONS = (":", "：")
STOP = regex.compile(r"\p{Sentence_Terminal}[\p{P}\s]{0,20}$")
_LABEL = r"\p{L}[\p{L}\p{M}]{0,19}"
# As in 【2】 and (Quelle 2), also at full width. Whether its label names a source is for the embedder to say.
MARK_WITH_NUMBERS = regex.compile(
    rf"(?:[\[［【〔]|[(（](?=\p{{L}}))(?:(?P<label>{_LABEL})[ .:：#]{{0,2}})?"
    rf"\d{{1,3}}(?:(?: ?[-–,;，、،] ?| \p{{L}}{{1,3}} |[和与及と])(?:(?P=label) ?)?\d{{1,3}}){{0,30}}[\]］】〕)）]"
)
_MARKS_AFTER_STOP = regex.compile(rf"(?:[ \t]*(?:{MARK_WITH_NUMBERS.pattern})(?:\([^\s()]{{1,2000}}\))?)++[.。]?")
_NUMERAL = r"(?:\d{1,3}|[一二三四五六七八九十]{1,3})"
_MORE_LIST_MARKS = regex.compile(
    rf"(?:[・･·●○■□◆※•①-⑳]|[(（]{_NUMERAL}[)）]|{_NUMERAL}[、）]|\d{{1,3}}(?:．(?!\d{{1,2}}(?!\d))|[.)](?=\p{{Lo}})))[^\S\n]*"
)
_ORDINAL = regex.compile(r"^[ \t]*(\d{1,3})\.(?!\d)", regex.MULTILINE)
_MAX_UNWRAPPED_WORDS = 5  # a longer line may have been wrapped


def ends_in_colon(text: str) -> bool:
    return text.rstrip("*_ \t\r\n").endswith(COLONS)


class Layout:
    def __init__(self, text: str, language: str) -> None:
        self._text = text
        self._language = language
        self._ordinals = Counter(int(number) for number in _ORDINAL.findall(text))

    def parts(self) -> list[Part]:
        return parts_of(self._text, self._prose)

    def _prose(self, text: str, start: int, end: int) -> list[Part]:
        return [
            part for block in blocks(text, start, end, self._starts_block) for part in self._sentences(text, *block)
        ]

    def _mark(self, line: str) -> int:
        """The length of its list mark. The "3." of "3. Oktober" is none, unless the lines around it count along."""
        if ordinal := _ORDINAL.match(line):
            number = int(ordinal[1])
            if not (self._ordinals[number - 1] or self._ordinals[number + 1] or self._ordinals[number] > 1):
                return 0
        mark = LIST_MARK.match(line) or _MORE_LIST_MARKS.match(line)
        return mark.end() if mark else 0

    def _starts_block(self, above: str, line: str, is_first: bool) -> bool:
        if not above or not line or UNDERLINE.fullmatch(above) or EMPHASISED.fullmatch(above) or self._mark(line):
            return True
        if MARK_WITH_NUMBERS.match(line) or ends_in_colon(above):
            return True
        is_short = is_first and length_in_words(above) <= _MAX_UNWRAPPED_WORDS and not above.endswith((",", "，", "、"))
        return is_short and not line[0].islower()

    def _sentences(self, text: str, start: int, end: int) -> list[Part]:
        first_visible, end = trimmed(text, start, end)
        body = first_visible + self._mark(text[first_visible:end])
        parts: list[Part] = []
        for first, last in split_sentences(text[body:end], self._language):
            first, last = body + first, body + last
            if not parts:
                first = first_visible
            elif first < parts[-1].end or _MARKS_AFTER_STOP.match(text, first, end):  # they are the last sentence's
                marks = _MARKS_AFTER_STOP.match(text, first, end) if first >= parts[-1].end else None
                parts[-1] = replace(parts[-1], end=marks.end()) if marks else parts[-1]
                first, last = trimmed(text, min(parts[-1].end, last), last)
            if first < last:
                mark = self._mark(text[first:last])
                parts.append(Part(first, last, ITEM if mark else PROSE, depth=first_visible - start, mark=mark))
        return parts
