"""The text of a Word document as it reads with its tracked changes accepted."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from ..office import open_office_file
from .article import Article, find_title, import_extra, require_length

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_LEFT_OUT = ("del", "moveFrom", "Fallback", "pPr", "txbxContent")  # a fallback repeats a text box for old programs
_RAISED = "\0"  # which XML cannot hold
_FOOTNOTE_MARK = re.compile(r"(?<=[.!?,;:”])\0[\d,]+")
_MARKS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def read_word(path: Path) -> Article:
    """The body with its tables, then its text boxes and notes."""
    docx = import_extra("docx")
    with open_office_file(path, "docx") as file:
        document = docx.Document(file)
        body = document.element.body
        boxes = [box for box in body.iter(f"{_W}txbxContent") if next(box.iterancestors("{*}Fallback"), None) is None]
        related = [r.target_part for r in document.part.rels.values() if r.reltype.endswith(("footnotes", "endnotes"))]
        notes = [etree.fromstring(part.blob, etree.XMLParser(resolve_entities=False)) for part in related]
        pieces, size = [], 0
        for piece in (piece for root in (body, *boxes, *notes) for child in root for piece in _pieces(child)):
            pieces.append(piece)
            require_length(size := size + len(piece))
        whole = _FOOTNOTE_MARK.sub("", "".join(pieces)).replace(_RAISED, "^")
        paragraphs = (paragraph.strip().rstrip("| ") for paragraph in whole.split("\n\n"))
        text = "\n\n".join(filter(None, paragraphs))
        return Article(text, find_title(text, document.core_properties.title))


def _pieces(element: Any, in_row: bool = False) -> Iterator[str]:
    name = str(element.tag).rpartition("}")[2]
    if name in _LEFT_OUT or (name == "r" and any(_is_on(element, key) for key in ("vanish", "strike", "dstrike"))):
        return
    if name == "t":
        raised = element.getparent().find(f"{_W}rPr/{_W}vertAlign[@{_W}val='superscript']") is not None
        yield _RAISED * (raised and (element.text or "")[:1].isdigit()) + (element.text or "")
    elif name in _MARKS:
        yield _MARKS[name]
    for child in element:
        yield from _pieces(child, in_row or name == "tr")
    if name in ("p", "tc", "tr"):
        yield "| " if name == "tc" else " " if in_row else "\n\n"


def _is_on(run: Any, key: str) -> bool:
    found = run.find(f"{_W}rPr/{_W}{key}")
    return found is not None and found.get(f"{_W}val") not in ("0", "false", "off")
