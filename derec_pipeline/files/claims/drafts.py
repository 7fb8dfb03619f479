"""A text that is to be checked sentence by sentence."""

from pathlib import Path

from ...inference.claims import sentences_to_check
from ...inference.errors import InputError
from ..readers.formats import ARTICLE_READERS, MAX_TEXT_BYTES, SUFFIXES
from ..text import decode, read_bytes
from .rows import ClaimTable, plain_claim


def read_draft(path: Path) -> ClaimTable:
    """Offsets count in a text file as it stands, with its markup and line ends, and in any other's extracted text."""
    suffix = path.suffix.lower()
    try:
        if suffix in ARTICLE_READERS and suffix not in (".txt", ".md", ".markdown"):
            return parse_draft(ARTICLE_READERS[suffix](path).text, path.name)
        if suffix not in ARTICLE_READERS and suffix in (*SUFFIXES, ".xlsx"):
            raise InputError("give prose as txt, Markdown, HTML, PDF or docx, or a table with --claims")
        return parse_draft(decode(read_bytes(path, MAX_TEXT_BYTES), line_ends=False), path.name)
    except InputError as error:
        raise InputError(f"Cannot check {path}: {error}.") from None


def parse_draft(text: str, name: str) -> ClaimTable:
    table = ClaimTable()
    for number, (start, end) in enumerate(sentences_to_check(text), 1):
        row = plain_claim(text[start:end], f"{name} sentence {number}")
        row.cells |= {"start": start, "end": end}
        table.rows.append(row)
    if not table.rows:
        raise InputError("it has no text")
    return table
