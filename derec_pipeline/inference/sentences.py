"""Cut text into sentences, as offsets that slice back into the unaltered text."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

import regex
import sentencex

from .interfaces import Span
from .languages import ENGLISH
from .sentences_languages import languages_of
from .sentences_stops import Stops
from .sentences_unspaced import cuts_at_spaces, longest_sentence, paragraphs_of

MAX_SENTENCE_CHARS = 1_000
_SUSPICIOUS_CHARS = 400
_WINDOW_CHARS = 5_000

# A blank line or a bullet starts a block. Any other line break is taken for a hard wrap.
_BLOCK_START = re.compile(r"\n[^\S\n]*(?=\n|[-*•] )|\r(?=\r)|[\f\u2029]")
# A number starts a list item only after a colon or another item: elsewhere it may end a wrapped sentence.
_BEFORE_NUMBERED_ITEM = re.compile(r"^(?: *\d{1,3}[.)] .*|.*:\r?)\n(?= *\d{1,3}[.)] )", re.MULTILINE)
_QUOTES_AND_BRACKETS = re.compile(r"""["“”„«»()\[\]]|(?<!\w)['‘’]|['‘’](?!\w)""")
_MARKS_OF_ANY_SCRIPT = re.compile(f"{_QUOTES_AND_BRACKETS.pattern}|[‚‹›「」『』（）《》【】]")
_BREAKS_BEST_FIRST = [re.compile(pattern) for pattern in (r"[.!?]\s|[。！？]", r"[;:]\s|；", r",\s|[，、]", r"\s")]
_BREAKS_IN_ANY_SCRIPT = [
    regex.compile(pattern)
    for pattern in (
        r"[.!?]\s|(?![.!?．])\p{Sentence_Terminal}[\p{Pe}”’]*+(?![\p{M}\p{Sentence_Terminal}])",
        r"[;:؛]\s|[；：]",
        r"[,،]\s|[，、]",
        r"[\s\u200b་]",
    )
]
_GRAPHEME = regex.compile(r"[เ-ไເ-ໄ]?\X")  # these vowels are written before their consonant
_CLOSERS = "\"'”’»)]"
_UNFINISHED = re.compile(r"[\w,;:]")
_VISIBLE = re.compile(r"\S")


def unwrap(text: str) -> str:
    """The text as the models read it and as it is compared: on one line, with single spaces."""
    return " ".join(text.split())


def has_words(text: str) -> bool:
    """A rule of dashes or an invisible character is not evidence."""
    return any(map(str.isalnum, text))


def split_sentences(text: str, language: str = ENGLISH) -> Iterator[Span]:
    """Yield spans that cover every visible character once, however the text is wrapped.

    Each block is split with its white space collapsed. That keeps the visible characters and their order, so counting
    them leads back to the offsets in `text`.
    """
    visible = (match.start() for match in _VISIBLE.finditer(text))
    for sentence in _sentences(text, language):
        offsets = list(islice(visible, len(sentence) - sentence.count(" ")))
        if offsets:
            yield offsets[0], offsets[-1] + 1


def split_evenly(text: str, limit: int, language: str = ENGLISH) -> Iterator[Span]:
    """Yield trimmed spans of similar length, none over `limit` characters, cut at the best punctuation in reach."""
    start = 0
    while found := _VISIBLE.search(text, start):
        start = found.start()
        remaining = len(text) - start
        end = len(text)
        if remaining > limit:
            share = remaining // math.ceil(remaining / limit)
            end = _best_break(text, start + share // 2, start + min(limit, share * 3 // 2), start + share, language)
        yield start, start + len(text[start:end].rstrip())
        start = end


def _best_break(text: str, first: int, last: int, ideal: int, language: str) -> int:
    for pattern in _BREAKS_BEST_FIRST if language == ENGLISH else _BREAKS_IN_ANY_SCRIPT:
        ends = [match.end() for match in pattern.finditer(text, first, last)]
        if ends:
            return min(ends, key=lambda end: abs(end - ideal))
    if language == ENGLISH:
        return ideal
    ends = [match.end() for match in _GRAPHEME.finditer(text, first, last + 1) if match.end() <= last]
    return min(ends, key=lambda end: abs(end - ideal), default=ideal)


def _sentences(text: str, language: str) -> Iterator[str]:
    blocks = _BLOCK_START.split(_BEFORE_NUMBERED_ITEM.sub("\\g<0>\n", text))
    if language == ENGLISH:
        for block in blocks:
            yield from _split_line(unwrap(block), ENGLISH)
        return
    lines = [unwrap(paragraph) for block in blocks for paragraph in paragraphs_of(block) if paragraph.strip()]
    stops = Stops(text)
    for line, code in zip(lines, languages_of(lines, language), strict=True):
        yield from _split_line(line, code, stops)


def _split_line(line: str, code: str, stops: Stops | None = None) -> Iterator[str]:
    """Split a window at a time, since sentencex's time can grow with the square of a line's length."""
    start = 0
    while window := line[start : start + _WINDOW_CHARS]:
        cuts = _cuts(window, window, code)
        sentences = _cut_at(window, cuts)
        # sentencex keeps a quotation whole, so one stray quote mark can swallow pages, and it takes the "1960)" of
        # "(1956, 1960)" for a list item. At a sign of either, look again without the marks.
        if max(map(len, sentences)) > _SUSPICIOUS_CHARS or any(_UNFINISHED.match(s[-1:]) for s in sentences[:-1]):
            marks = _QUOTES_AND_BRACKETS if code == ENGLISH else _MARKS_OF_ANY_SCRIPT
            cuts = _cuts(window, marks.sub(" ", window), code)
        if stops:
            sentences = _cut_at(window, stops.mended(window, cuts, code))
            sentences = [part for text in sentences for part in _cut_at(text, cuts_at_spaces(text))]
        else:
            sentences = _cut_at(window, cuts)
        parts = [part for text in sentences for part in _short_enough(text, code)]
        if start + len(window) < len(line):  # the window may have cut its last part, so the next one starts there
            start += window.rindex(parts.pop())
        else:
            start += len(window)
        yield from parts


def _short_enough(sentence: str, code: str) -> list[str]:
    limit = MAX_SENTENCE_CHARS if code == ENGLISH else longest_sentence(sentence, MAX_SENTENCE_CHARS)
    return [sentence[first:last] for first, last in split_evenly(sentence, limit, code)]


def _cuts(line: str, seen: str, code: str) -> list[int]:
    """Where sentencex cuts `seen`, which has the same length as `line`."""
    cuts = [0]
    for boundary in sentencex.get_sentence_boundaries(code, seen)[:-1]:
        end = boundary["start_index"] + len(boundary["text"].rstrip())
        while end < len(line) and line[end] in _CLOSERS:
            end += 1
        if not (end <= 4 and line[: end - 1].isdecimal()):  # an item's number is no sentence
            cuts.append(max(cuts[-1], end))
    return cuts[1:]


def _cut_at(line: str, cuts: Iterable[int]) -> list[str]:
    return [line[start:end] for start, end in pairwise([0, *cuts, len(line)])]
