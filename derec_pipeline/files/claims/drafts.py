"""A text that is to be checked sentence by sentence."""

import json
from bisect import bisect_left
from collections.abc import Sequence
from pathlib import Path

from ...inference.documents import MAX_DOCUMENT_CHARS
from ...inference.errors import InputError, require_text
from ...inference.interfaces import Span
from ...inference.passages import sentences_of
from ..columns import BEFORE, QUESTION
from ..readers.formats import ARTICLE_READERS, MAX_TEXT_BYTES, SUFFIXES
from ..text import decode, read_bytes, reading, report_reading
from .rows import ClaimRow, ClaimTable, Draft

_SENTENCES_BEFORE = 2  # as many as the checker reads before a passage
_MOST_CHARS_BEFORE = 4_000  # which fit a workbook's cell even if all are escaped


def read_draft(path: Path) -> Draft:
    """A text file as it stands, with its markup and line ends, and any other's extracted text."""
    suffix = path.suffix.lower()
    try:
        if suffix not in ARTICLE_READERS and suffix in SUFFIXES:
            raise InputError("give prose as txt, Markdown, HTML, PDF or docx, or a table with --claims or --answers")
        with reading(str(path)):
            if suffix in ARTICLE_READERS and suffix not in (".txt", ".md", ".markdown"):
                return Draft(require_draft(_extracted(path, suffix)), path if suffix == ".docx" else None)
            return Draft(require_draft(decode(read_bytes(path, MAX_TEXT_BYTES), line_ends=False)))
    except InputError as error:
        raise InputError(f"Cannot check {path}: {error}.") from None


def _extracted(path: Path, suffix: str) -> str:
    """Automatic numbers are left out: they claim nothing, and no comment can be put on Word's."""
    from ..readers.web_page import read_web_page
    from ..readers.word import read_word

    read = read_word if suffix == ".docx" else read_web_page if "htm" in suffix else None
    article = read(path, numbered=False) if read else ARTICLE_READERS[suffix](path)
    if article.remark:
        report_reading(f"in part: {article.remark}")
    return "\n\n".join(part.text for part in (article, *article.earlier))


def require_draft(text: str) -> str:
    if not sentences_of(require_text(text, "the text", MAX_DOCUMENT_CHARS)):
        raise InputError("it has no text")
    return text


def sentence_table(draft: Draft, sentences: Sequence[Span], name: str) -> ClaimTable:
    """A row for each sentence, with its place and its context. It keeps the cells of an earlier row that held it."""
    table = ClaimTable(draft=draft)
    earlier = {row.span: row.cells for row in draft.earlier if row.span}
    spans = list(earlier)
    for position, (start, end) in enumerate(sentences):
        holder = bisect_left(spans, (end,)) - 1
        cells = dict(earlier[spans[holder]]) if holder >= 0 and spans[holder][1] > start else {}
        row = ClaimRow(f"{name} sentence {position + 1}", draft.text[start:end], cells, span=(start, end))
        first = sentences[position - _SENTENCES_BEFORE][0] if position > _SENTENCES_BEFORE else 0
        before = json.dumps(draft.text[max(first, start - _MOST_CHARS_BEFORE) : start], ensure_ascii=False)
        own = {"claim": row.claim, "start": start, "end": end, BEFORE: before}
        for column, cell in (own | {QUESTION: draft.question} if draft.question else own).items():
            row.put(column, cell)
        table.rows.append(row)
    return table
