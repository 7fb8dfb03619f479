"""A new Word document for a draft that was not one."""

import re
from datetime import UTC, datetime
from io import BytesIO

from lxml.etree import _Element as Element

from ....inference.errors import InputError
from ...readers.word.origins import Stretch
from .markup import append, set_text, xml_text

MAX_LINES = 200_000
_LINE_END = r"(?>\r\n?|[\n\v\f])"
_PIECE = re.compile(
    rf"(?P<p>{_LINE_END}(?:[ \t]*+{_LINE_END})++)|(?P<br>{_LINE_END})|(?P<tab>\t)|(?P<t>[^\r\n\v\f\t]+)"
)


def blank_document() -> bytes:
    import docx

    document = docx.Document()
    properties = document.core_properties
    properties.author = properties.comments = ""  # the template names python-docx in both
    properties.created = properties.modified = datetime.now(UTC)
    file = BytesIO()
    document.save(file)
    return file.getvalue()


def write_draft(document: Element, draft: str) -> list[Stretch]:
    """A blank line starts a paragraph. Returns where each line went."""
    if max(draft.count("\n"), draft.count("\r")) + sum(map(draft.count, "\t\v\f")) > MAX_LINES:
        raise InputError(f"the draft has more than the limit of {MAX_LINES:,} lines and tabs for a docx: split it")
    body = document.find("{*}body")
    page_setup = body.find("{*}sectPr")
    paragraph = append(body, "p")
    stretches = []
    for piece in _PIECE.finditer(draft):
        if piece.lastgroup == "p":
            paragraph = append(body, "p")
            continue
        element = append(append(paragraph, "r"), str(piece.lastgroup))
        if piece.lastgroup == "t":
            set_text(element, xml_text(piece[0]))
            stretches.append(Stretch(*piece.span(), element, 0, len(piece[0]), can_split=True))
    body.append(page_setup)
    return stretches
