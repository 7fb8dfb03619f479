"""Text as the checker reads it, with what a tokenizer would lose written out: signs, struck-out text, headers."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from .blocks import CODE, Block, blocks_between
from .interfaces import Span

ADDED = -1  # the origin of a character that the text does not have
STRUCK_OUT = "(no longer: "

_SIGNS = {
    "(yes)": "[✅✓✔☑🗸]\ufe0f?",
    "(no)": "[❌❎✗✘✖✕🚫⛔]\ufe0f?",
    "(done)": r"(?<!\w)\[[xX]\](?!\()|☒",
    "(not done)": r"(?<![\w=:] )(?<!\w)\[ \](?!\()|(?<=\d\. )\[ \]|☐",
}
_SIGN = re.compile("|".join(f"({pattern})" for pattern in _SIGNS.values()))
# A tokenizer would read 10² as 102, and 1½ as 11/2.
_RUNS_INTO_NUMBER = re.compile(r"(?<=\d)(?:(?P<power>[⁻⁰¹²³⁴-⁹])|[¼-¾⅐-⅞])")
_STRUCK = re.compile(
    r"(?<!~)(~~)(?=[^\s~])(?:[^~\n]|\n(?!\n)){1,2000}(?<=\S)(~~)|(<(?:del|s|strike)>)[^<]{1,2000}(</(?:del|s|strike)>)"
)
_COMMENT = re.compile(r"<!--(?:(?!<!--|-->).)*+-->", re.DOTALL)
_BAR = re.compile(r"(?<!\\)\||^(?!\|)")
_ENDS_IN_STOP = re.compile(r"[.!?:;,…。！？：；，।؟][\"'”’“»」）)*_\]]*$")

Edit = tuple[int, int, str, bool]  # a span, what is read in its place, and whether that stands for the span's meaning


@dataclass(frozen=True)
class Wording:
    text: str
    origins: tuple[int, ...]  # for each character, its offset from the start of what was written out, or ADDED


def written_out(text: str, start: int, end: int, is_evidence: bool = False) -> Wording:
    """A span of the text on one line. Of evidence, comments are left out, and so are the lines that head a table."""
    read: list[tuple[str, int]] = []
    for block in blocks_between(text, start, end):
        if is_evidence and block.row and not block.row.reading:
            continue
        first, last = max(start, block.start), min(end, block.end)
        parts = _between_comments(text, block, first, last) if is_evidence else [(first, last)]
        own = [pair for part in parts for pair in (*_characters(text, block, *part), (" ", ADDED))]
        line = "".join(character for character, _ in own).rstrip()
        needs_stop = line and last == block.end and block.role != CODE and not _ENDS_IN_STOP.search(line[-20:])
        read += [*own[: len(line)], *([(".", ADDED)] if needs_stop else []), (" ", ADDED)]
    kept = [pair for at, pair in enumerate(read) if pair[0] != " " or (at and read[at - 1][0] != " ")][:-1]
    origins = tuple(ADDED if origin == ADDED else origin - start for _, origin in kept)
    return Wording("".join(character for character, _ in kept), origins)


def _between_comments(text: str, block: Block, start: int, end: int) -> list[Span]:
    """A comment inside code is part of that code."""
    comments = [own for own in _touching(_comments(text), start, end) if block.role != CODE or own[0] < block.start]
    edges = [start, *(edge for comment in comments for edge in comment[:2]), end]
    return [(first, last) for first, last in zip(edges[::2], edges[1::2], strict=True) if first < last]


def _characters(text: str, block: Block, position: int, end: int) -> Iterator[tuple[str, int]]:
    for first, last, words, stands_for_it in [*sorted(_edits(text, block, position, end)), (end, end, "", False)]:
        if first < position:  # it overlaps the edit before it
            continue
        yield from ((" " if text[at].isspace() else text[at], at) for at in range(position, first))
        yield from ((character, first if stands_for_it else ADDED) for character in words)
        position = last


def _edits(text: str, block: Block, start: int, end: int) -> Iterator[Edit]:
    if block.role == CODE:
        return
    for sign in _SIGN.finditer(text, start, end):
        yield *sign.span(), f" {list(_SIGNS)[(sign.lastindex or 1) - 1]} ", True
    for found in _RUNS_INTO_NUMBER.finditer(text, start, end):
        yield found.start(), found.start(), "^" if found["power"] else " ", False
    for first, last, opening, closing in _touching(_struck(text), start, end):
        yield max(start, first), max(start, first + opening), f" {STRUCK_OUT}", False
        yield min(end, last - closing), min(end, last), ")", False
    if block.row and block.row.reading:
        yield from (edit for edit in _headers(text, block) if start <= edit[0] and edit[1] <= end)


def _headers(text: str, block: Block) -> Iterator[Edit]:
    """As in "Plan: Team; Seats: 15"."""
    row, headers = text[block.start : block.end], block.row.headers if block.row else ()
    bars = [bar.span() for bar in _BAR.finditer(row)]
    for column, ((first, last), (following, _)) in enumerate(zip(bars, [*bars[1:], (len(row), 0)], strict=True)):
        cell = row[last:following]
        name = f"{headers[column]}: " if column < len(headers) and headers[column] else ""
        separator = "" if column == 0 else "; " if headers else ": "
        before = len(row[:first].rstrip())
        yield block.start + before, block.start + last, separator + name if cell.strip() else "", False


Marked = tuple[int, int, int, int]  # a start, an end, and the lengths of the opening and the closing mark


@lru_cache(maxsize=64)
def _struck(text: str) -> list[Marked]:
    return [(*found.span(), *map(len, filter(None, found.groups()))) for found in _STRUCK.finditer(text)]  # type: ignore[misc]


@lru_cache(maxsize=64)
def _comments(text: str) -> list[Marked]:
    return [(*found.span(), 0, 0) for found in _COMMENT.finditer(text)]


def _touching(marked: list[Marked], start: int, end: int) -> list[Marked]:
    first = bisect_right(marked, start, key=lambda own: own[1])
    return marked[first : bisect_right(marked, end - 1, key=lambda own: own[0])]
