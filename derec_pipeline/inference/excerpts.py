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
    """One piece of evidence."""

    place: Place
    title: str
    text: str  # the sentence, or the table's rows with their headers
    lead_in: str  # what it needs from the text before it
    surroundings: str  # some pages of the document, in which a claim's words are looked for
    is_row: bool = False  # of a table or a record

    @property
    def in_context(self) -> str:
        return " ".join([self.title, self.lead_in, self.text])


def excerpt_of(item: Evidence, place: Place, language: str) -> Excerpt:
    """Evidence that came without its document stands alone."""
    title = title_to_read(item)
    document, start, end = place.source.text, place.start, place.end
    if place.stands_alone:
        has_rows = any(row.reading for row in table_rows(item["text"]))
        text = _with_rows(item["text"]) if has_rows else unwrap(item["text"])
        return Excerpt(place, title, text, "", text)

    # Whole blocks, so that near sentences share their surroundings, and the work on them.
    block = start // _BLOCK_CHARS * _BLOCK_CHARS
    surroundings = document[max(0, block - _BLOCK_CHARS) : max(end, block + 2 * _BLOCK_CHARS)]
    rows = _rows_between(document, start, end)
    if rows:
        return Excerpt(place, title, rows, "", surroundings, is_row=True)
    text = unwrap(item["text"])
    is_split = item["start"] is None
    lead_in = _lead_in(_sentences_before(document, start, is_split, language)) if _LIST_ITEM.match(text) else ""
    return Excerpt(place, title, text, lead_in, surroundings, is_row=is_split and _is_record(document))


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


def _rows_between(document: str, start: int, end: int) -> str:
    """The rows that a span touches, and any prose of its own before and after them."""
    rows = table_rows(document)
    first = bisect_right(rows, start, key=lambda row: row.end)
    touched = rows[first : bisect_right(rows, end - 1, key=lambda row: row.start)]
    if not touched:
        return ""
    lines = [document[start : touched[0].start], *(row.reading for row in touched), document[touched[-1].end : end]]
    return unwrap(" ".join(filter(has_words, lines)))


def _sentences_before(document: str, start: int, is_split: bool, language: str) -> list[str]:
    offset = max(0, start - _LOOK_BACK_CHARS)
    before = document[offset:start]
    spans = split_sentences(before.replace("\n", "\f") if is_split else before, language)
    sentences = [unwrap(before[first:last]) for first, last in spans]
    return sentences[1:] if offset else sentences  # the first may be cut


def _lead_in(earlier: list[str]) -> str:
    above_list = next((line for line in reversed(earlier) if not _LIST_ITEM.match(line)), "")
    return above_list.lstrip("# ") if _LEAD_IN.fullmatch(above_list) else ""
