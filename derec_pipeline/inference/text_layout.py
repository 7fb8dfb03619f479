"""A text's sentences, each with the part that it plays in the layout: prose, a list's item, a heading, code."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from .grammar import is_sentence
from .interfaces import Span
from .languages import ENGLISH
from .sentences import has_words, split_sentences
from .tables import table_rows
from .text_markup import CITATION, LIST_MARK

PROSE, ITEM, ROW, HEADING, CODE = "prose", "item", "row", "heading", "code"

# Markdown's, as a language model writes them.
_HEADING_OR_CODE = re.compile(r"^#{1,6} .*|^```[^`\n]*\n(?:(?!```).*\n)*+```", re.MULTILINE)
_OTHER_HEADING_OR_CODE = re.compile(
    r"^ {1,3}#{1,6} .*|^[ \t]*(?P<fence>```|~~~)[^`\n]*\n(?:(?![ \t]*(?P=fence)).*\n)*+[ \t]*(?P=fence)", re.MULTILINE
)
_LINE = re.compile(r"^.*$", re.MULTILINE)
EMPHASISED = re.compile(r"(\*\*|__)[^*_]+\1:?")
_INDENTED_ITEM = re.compile(r"\s*\n[ \t]+[-*•+] ")
_USUAL_HEADING = re.compile(r"Getting \w+|\w+ly \w+ed \w+|Lessons learned|\w+ (?:needed|required|used)", re.IGNORECASE)
UNDERLINE = re.compile(r"[=-]{3,}")
_MAX_TITLE_WORDS = 10
_MAX_SHORT_LINE_CHARS = 50  # a longer line may have been wrapped
_CITATIONS_AFTER_STOP = re.compile(rf"(?:[ \t]*(?:{CITATION.pattern}))+\.?", re.IGNORECASE)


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


def parts_of(text: str, prose: Callable[[str, int, int], list[Part]] | None = None) -> list[Part]:
    """`prose` takes the place of the English rules for what lies between headings, code and tables."""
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
        parts += (prose or _english_prose)(rest, first, last)
    return sorted((part for part in parts if has_words(text[part.start : part.end])), key=lambda part: part.start)


def _english_prose(text: str, start: int, end: int) -> list[Part]:
    return [part for block in blocks(text, start, end, _starts_block) for part in _sentences(text, *block)]


def blocks(text: str, start: int, end: int, starts_block: Callable[[str, str, bool], bool]) -> Iterator[Span]:
    """Paragraphs and items. A line break that can only be a wrap does not end one."""
    for above, line in pairwise(
        _LINE.finditer(text.replace("\f", "\n") if "\f" in text[start:end] else text, start, end)
    ):
        if starts_block(above[0].strip(), line[0].strip(), above.start() == start):
            yield start, above.end()
            start = line.start()
    yield start, end


def _starts_block(above: str, line: str, is_first: bool) -> bool:
    if not above or not line or UNDERLINE.fullmatch(above) or EMPHASISED.fullmatch(above):
        return True
    mark = LIST_MARK.match(line)
    if mark:  # a number may end a wrapped sentence
        return not mark[0][0].isdigit() or not above[-1].isalpha() or bool(LIST_MARK.match(above)) or is_first
    if above.rstrip("*").endswith(":"):
        return not line[0].islower()
    is_short = is_first and len(above) <= _MAX_SHORT_LINE_CHARS and above[-1].isalnum()
    is_title = is_short and not is_sentence(above) and bool(re.match(r"(?:The|An?|It|This|We|You|In) ", line))
    return is_title or (bool(LIST_MARK.match(above)) and line[0].isupper() and len(above) <= _MAX_SHORT_LINE_CHARS)


def _sentences(text: str, start: int, end: int) -> list[Part]:
    block = text[start:end]
    indent = len(block) - len(block.lstrip())
    mark = LIST_MARK.match(block, indent)
    role = ITEM if mark else PROSE
    body = mark.end() if mark else 0
    parts: list[Part] = []
    for first, last in split_sentences(block[body:]):
        first, last = start + body + first, start + body + last
        if not parts:
            first = start + indent
        elif citations := _CITATIONS_AFTER_STOP.match(text, first, last):  # they belong to the sentence before
            parts[-1] = replace(parts[-1], end=citations.end())
            first, last = trimmed(text, citations.end(), last)
        if first < last:
            parts.append(Part(first, last, PROSE if parts else role, depth=indent))
    has_items = mark and EMPHASISED.fullmatch(block[body:].strip()) and _INDENTED_ITEM.match(text, end)
    if len(parts) == 1 and has_items:
        return [replace(parts[0], role=HEADING)]
    if len(parts) == 1 and _is_title(block[body:].strip(), role) and has_words(text[end : end + 1_000]):
        return [replace(parts[0], role=HEADING)]
    return parts


def _is_title(line: str, role: str) -> bool:
    """A short line with no verb and no stop. One with a figure, such as "Price: $49", may be a claim."""
    if role == ITEM:
        return False
    words = re.sub(r"^\W*(?:Step|Part|Section|Option|Top) \d+", "", line).strip("*_ ")
    if not words or len(words.split()) > _MAX_TITLE_WORDS or re.search(r"\d|: (?!an? )|[.!?:][\W]*$", words):
        return False
    if _USUAL_HEADING.fullmatch(words):
        return True
    return not is_sentence(words) or bool(re.match("(?:How|What|Why|When|Where|Who) ", words))


def trimmed(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())
