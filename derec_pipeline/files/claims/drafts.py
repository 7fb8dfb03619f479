"""A text that is to be checked sentence by sentence."""

from collections.abc import Iterable
from pathlib import Path

from ...inference.documents import MAX_DOCUMENT_CHARS
from ...inference.errors import InputError, require_text
from ...inference.interfaces import Span
from ...inference.passages import sentences_of
from ..readers.formats import ARTICLE_READERS, MAX_TEXT_BYTES, SUFFIXES
from ..text import decode, read_bytes, reading
from .rows import ClaimRow, ClaimTable, Draft


def read_draft(path: Path) -> Draft:
    """A text file as it stands, with its markup and line ends, and any other's extracted text."""
    suffix = path.suffix.lower()
    try:
        if suffix not in ARTICLE_READERS and suffix in SUFFIXES:
            raise InputError("give prose as txt, Markdown, HTML, PDF or docx, or a table with --claims or --answers")
        with reading(str(path)):
            if suffix in ARTICLE_READERS and suffix not in (".txt", ".md", ".markdown"):
                return Draft(require_draft(ARTICLE_READERS[suffix](path).text), path if suffix == ".docx" else None)
            return Draft(require_draft(decode(read_bytes(path, MAX_TEXT_BYTES), line_ends=False)))
    except InputError as error:
        raise InputError(f"Cannot check {path}: {error}.") from None


def require_draft(text: str) -> str:
    if not sentences_of(require_text(text, "the text", MAX_DOCUMENT_CHARS)):
        raise InputError("it has no text")
    return text


def sentence_table(draft: Draft, sentences: Iterable[Span], name: str) -> ClaimTable:
    """A row for each sentence, with its place in the text."""
    table = ClaimTable(draft=draft)
    for number, (start, end) in enumerate(sentences, 1):
        cells = {"claim": draft.text[start:end], "start": start, "end": end}
        table.rows.append(ClaimRow(f"{name} sentence {number}", draft.text[start:end], cells, span=(start, end)))
    return table
