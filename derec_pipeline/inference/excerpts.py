"""Evidence in its place: each sentence with what it needs from its document to be understood."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from .checker_evidence import Place
from .interfaces import Evidence
from .sentences import has_words, split_sentences, unwrap
from .tables import table_rows

_MAX_TITLE_CHARS = 150
_LOOK_BACK_CHARS = 1_000
_BLOCK_CHARS = 2_000
_LIST_ITEM = re.compile(r"(?:[-*•+]|\d{1,3}[.)]) ")
_FIELD = re.compile(r"[^:.\n]{1,60}: ")
_LEAD_IN = re.compile(r"#{1,6} .*|.*:\**")


@dataclass(frozen=True)
class Excerpt:
    """One piece of evidence. Its lines are keyed by where they start in their document."""

    place: Place
    title: str
    lines: dict[int, str]  # the sentence, or the table's rows with their headers
    neighbours: dict[int, str]  # what leads in to it
    surroundings: str  # some pages of the document, in which a claim's words are looked for
    is_row: bool = False  # of a table or a record

    @property
    def text(self) -> str:
        return " ".join(self.lines.values())

    @property
    def in_context(self) -> str:
        return " ".join([self.title, *self.neighbours.values(), self.text])


def excerpt_of(item: Evidence, place: Place, rank: int, language: str) -> Excerpt:
    """Evidence that came without its document stands alone, and keeps its `rank`."""
    title = title_to_read(item)
    document, start, end = place.source.text, place.start, place.end
    if place.stands_alone:
        has_rows = any(row.reading for row in table_rows(item["text"]))
        text = _with_rows(item["text"]) if has_rows else unwrap(item["text"])
        return Excerpt(place, title, {rank if item["start"] is None else item["start"]: text}, {}, text)

    # Whole blocks, so that near sentences share their surroundings, and the work on them.
    block = start // _BLOCK_CHARS * _BLOCK_CHARS
    surroundings = document[max(0, block - _BLOCK_CHARS) : max(end, block + 2 * _BLOCK_CHARS)]
    rows = _rows_between(document, start, end)
    if rows:
        return Excerpt(place, title, rows, {}, surroundings, is_row=True)
    text = unwrap(item["text"])
    neighbours = {}
    if _LIST_ITEM.match(text):
        neighbours = _lead_in(_sentences_before(document, start, item["start"] is None, language))
    neighbours = {offset: line for offset, line in neighbours.items() if not is_title(line, title)}
    is_row = item["start"] is None and _is_record(document)
    return Excerpt(place, title, {start: text}, neighbours, surroundings, is_row)


def title_to_read(item: Evidence) -> str:
    return unwrap(item.get("title") or "")[:_MAX_TITLE_CHARS]


def is_title(text: str, title: str | None) -> bool:
    return bool(title) and unwrap(text).lstrip("# ") == unwrap(title or "")


def _is_record(document: str) -> bool:
    """Whether a document that came already split starts as our rows of a record do."""
    return bool(_FIELD.match(document))


def _with_rows(text: str) -> str:
    parts, position = [], 0
    for row in table_rows(text):
        parts += [text[position : row.start], row.reading and f"{row.reading}."]
        position = row.end
    return unwrap(" ".join([*parts, text[position:]]))


def _rows_between(document: str, start: int, end: int) -> dict[int, str]:
    """The rows that a span touches, and any prose of its own before and after them."""
    rows = table_rows(document)
    first = bisect_right(rows, start, key=lambda row: row.end)
    touched = rows[first : bisect_right(rows, end - 1, key=lambda row: row.start)]
    if not touched:
        return {}
    lines = {start: document[start : touched[0].start]} | {row.start: row.reading for row in touched}
    lines[touched[-1].end] = document[touched[-1].end : end]
    return {offset: unwrap(line) for offset, line in lines.items() if has_words(line)}


def _sentences_before(document: str, start: int, is_split: bool, language: str) -> list[tuple[int, str]]:
    offset = max(0, start - _LOOK_BACK_CHARS)
    before = document[offset:start]
    spans = split_sentences(before.replace("\n", "\f") if is_split else before, language)
    sentences = [(offset + first, unwrap(before[first:last])) for first, last in spans]
    return sentences[1:] if offset else sentences  # the first may be cut


def _lead_in(earlier: list[tuple[int, str]]) -> dict[int, str]:
    above_list = [(offset, line) for offset, line in earlier if not _LIST_ITEM.match(line)]
    return {offset: line.lstrip("# ") for offset, line in above_list[-1:] if _LEAD_IN.fullmatch(line)}
