"""A text's sentences, each with the part that it plays in the layout: prose, a list's item, a heading, code."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from .blocks import CODE, HEADING, ROW
from .interfaces import Span
from .languages import ENGLISH
from .sentences import has_words, split_sentences
from .tables import table_rows

# Markdown's, as a language model writes them.
_HEADING_OR_CODE = re.compile(r"^#{1,6} .*|^```[^`\n]*\n(?:(?!```).*\n)*+```", re.MULTILINE)
_OTHER_HEADING_OR_CODE = re.compile(
    r"^ {1,3}#{1,6} .*|^[ \t]*(?P<fence>```|~~~)[^`\n]*\n(?:(?![ \t]*(?P=fence)).*\n)*+[ \t]*(?P=fence)", re.MULTILINE
)
_LINE = re.compile(r"^.*$", re.MULTILINE)
EMPHASISED = re.compile(r"(\*\*|__)[^*_]+\1:?")
UNDERLINE = re.compile(r"[=-]{3,}")


@dataclass(frozen=True)
class Part:
    start: int
    end: int
    role: str
    is_sentence: bool = True  # False for a marked heading or fenced code, which `check_text` gives no result
    depth: int = 0  # an item's indentation
    row: str = ""  # a row's cells with their headers
    mark: int = 0  # the length of an item's mark, where that is not left to `without_markup`


def sentences_as_written(text: str, language: str = ENGLISH) -> list[Span]:
    """Every sentence but Markdown's headings and code."""
    # Form feeds keep every offset in place, and the splitter takes them for the end of a paragraph.
    prose = _HEADING_OR_CODE.sub(lambda found: "\f" * len(found[0]), text)
    return [(start, end) for start, end in split_sentences(prose, language) if has_words(text[start:end])]


def parts_of(text: str, prose: Callable[[str, int, int], list[Part]]) -> list[Part]:
    """Its headings, code and rows, and the parts into which `prose` cuts each stretch between them."""
    parts = []
    rest = text
    for pattern in (_HEADING_OR_CODE, _OTHER_HEADING_OR_CODE):
        for found in pattern.finditer(rest):
            role = HEADING if found[0].lstrip().startswith("#") else CODE
            parts.append(Part(*trimmed(text, *found.span()), role, is_sentence=pattern is _OTHER_HEADING_OR_CODE))
        rest = pattern.sub(lambda found: "\f" * len(found[0]), rest)

    rows = table_rows(rest.replace("\f", "\n"))
    parts += [Part(row.start, row.end, ROW if row.reading else HEADING, row=row.reading) for row in rows]
    edges = [0, *(edge for row in rows for edge in (row.start, row.end)), len(text)]
    for first, last in zip(edges[::2], edges[1::2], strict=True):
        parts += prose(rest, first, last)
    return sorted((part for part in parts if has_words(text[part.start : part.end])), key=lambda part: part.start)


def blocks(text: str, start: int, end: int, starts_block: Callable[[str, str, bool], bool]) -> Iterator[Span]:
    """Paragraphs and items. A line break that can only be a wrap does not end one."""
    for above, line in pairwise(
        _LINE.finditer(text.replace("\f", "\n") if "\f" in text[start:end] else text, start, end)
    ):
        if starts_block(above[0].strip(), line[0].strip(), above.start() == start):
            yield start, above.end()
            start = line.start()
    yield start, end


def trimmed(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())
