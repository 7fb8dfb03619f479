"""A text's layout: its paragraphs, items, rows, headings and code, as offsets. Nothing here knows what words mean."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import regex

from .interfaces import Span
from .tables import Row, table_rows

PROSE, ITEM, ROW, HEADING, CODE = "prose", "item", "row", "heading", "code"
LIST_MARK = re.compile(r"(?:[-*•+◦▪]|\(?\d{1,3}[.)]|\(?[a-z]\))[ \t]+(?=\S)|(?:[・●■]|\d{1,3}[、）])[ \t]*(?=\S)")

_LINE = re.compile(r"\S(?:[^\n\r\f\u2028\u2029]*\S)?")
_ONE_BREAK = re.compile(r"[ \t]*(?:\r\n|\n|\r)[ \t]*")
_FENCE = re.compile(r"(?:`{3,}+|~{3,}+)[^`]*")
_MARKED_HEADING = re.compile(r"(#{1,6}) .*")
_BOLD_LINE = re.compile(r"(\*\*|__)[^*_]+\1:?")
_UNDERLINED = re.compile(r"(?![-*•+] )[^\n\r:]{0,200}[^\s.!?:=-][ \t]*\r?\n(?:={3,}|-{3,})[ \t\r]*$", re.MULTILINE)
_WRAP_WITHOUT_CASE = regex.compile(r"[\p{Lo}\p{M}，、،]\n\p{Lo}(?!、)")  # "二、" opens an item
_FIELD = re.compile(r"[\w -]{1,40}(?::\s| ?=)")
_STOP = re.compile(r"[.!?:][\"'”’)*_]*$")
_ANY_STOP = re.compile(r"[.!?](?!\w)")
_BELOW_MARKED_HEADINGS = 7
_MAX_ROW_CHARS = 5_000  # a longer row is read as prose, since each part of a row is written out from all of it
_FULL_LINE = 0.7  # of the longest line. A wrapped line is at least this long
_LEAST_WRAP_WIDTH = 30


@dataclass(frozen=True)
class Block:
    start: int
    end: int
    role: str
    under: tuple[Span, ...] = ()  # its headings, and the line that leads in to its list, table or code
    row: Row | None = None


@lru_cache(maxsize=64)
def blocks_of(text: str) -> tuple[Block, ...]:
    """They cover every visible character once. Each line is a block, unless it is code or the text is wrapped."""
    headings: dict[int, Span] = {}
    lead_in: tuple[Span, ...] = ()
    blocks = []
    for block in _unwrapped(text, list(_lines(text))):
        span = block.start, block.end
        if block.role == HEADING:
            marks = _MARKED_HEADING.match(text, *span)
            level = len(marks[1]) if marks else _BELOW_MARKED_HEADINGS
            headings = {above: place for above, place in headings.items() if above < level}
        if block.role in (PROSE, HEADING):
            lead_in = ()
        blocks.append(Block(*span, block.role, (*headings.values(), *lead_in), block.row))
        if block.role == HEADING:
            headings[level] = span
        elif block.role == PROSE:
            lead_in = (span,) if text[slice(*span)].rstrip("*_").endswith((":", "：")) else ()
    return tuple(blocks)


def blocks_between(text: str, start: int, end: int) -> Sequence[Block]:
    """Those that the span touches."""
    blocks = blocks_of(text)
    first = bisect_right(blocks, start, key=lambda block: block.end)
    return blocks[first : bisect_right(blocks, end - 1, key=lambda block: block.start)]


def _lines(text: str) -> Iterator[Block]:
    """A fenced block counts as one line. A fence that is never closed is a line like any other."""
    lines = list(_LINE.finditer(text))
    fences = [number for number, line in enumerate(lines) if _FENCE.fullmatch(line[0])]
    closing = dict(zip(fences[::2], fences[1::2], strict=False))
    rows = {(row.start, row.end): row for row in table_rows(text) if row.end - row.start <= _MAX_ROW_CHARS}
    number = 0
    while number < len(lines):
        line = lines[number]
        if number in closing:
            number = closing[number]
            yield Block(line.start(), lines[number].end(), CODE)
        elif line.span() in rows:
            yield Block(*line.span(), ROW, row=rows[line.span()])
        elif (
            _MARKED_HEADING.fullmatch(line[0]) or _BOLD_LINE.fullmatch(line[0]) or _UNDERLINED.match(text, line.start())
        ):
            yield Block(*line.span(), HEADING)
        else:
            yield Block(*line.span(), ITEM if LIST_MARK.match(line[0]) else PROSE)
        number += 1


def _unwrapped(text: str, lines: Sequence[Block]) -> list[Block]:
    """Join the lines of a sentence. A text is plainly wrapped if a long line of it goes on in lower case."""
    breaks = {
        below.start: (text[above.start : above.end], text[below.start : below.end])
        for above, below in pairwise(lines)
        if above.role in (PROSE, ITEM) and below.role == PROSE and _ONE_BREAK.fullmatch(text, above.end, below.start)
    }
    going_on = {start for start, (above, below) in breaks.items() if _goes_on(above, below)}
    width = max((len(breaks[start][0]) for start in going_on), default=0)
    if width >= _LEAST_WRAP_WIDTH:
        going_on |= {start for start, (above, _) in breaks.items() if len(above) >= _FULL_LINE * width}
    blocks: list[Block] = []
    for line in lines:
        if line.start in going_on:
            blocks[-1] = Block(blocks[-1].start, line.end, blocks[-1].role)
        else:
            blocks.append(line)
    return blocks


def _goes_on(above: str, below: str) -> bool:
    """Short lines with no stop, such as "pets allowed" over "no smoking", are a list."""
    may_be_wrapped = len(above) >= _LEAST_WRAP_WIDTH or bool(_ANY_STOP.search(below))
    is_mid_sentence = below[0].islower() or bool(_WRAP_WITHOUT_CASE.match(f"{above[-1]}\n{below[:2]}"))
    return may_be_wrapped and is_mid_sentence and not _FIELD.match(below) and not _STOP.search(above)
