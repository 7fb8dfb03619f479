"""The text of a Word document as it reads with its tracked changes accepted."""

import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree
from lxml.etree import _Element as Element

from ..office import open_office_file
from .article import Article, find_title, import_extra, require_length
from .notation import SUPERSCRIPT_MARK, flatten_row, superscript_mark, without_empty_last_cells

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_LEFT_OUT = ("del", "moveFrom", "Fallback", "pPr", "txbxContent")  # a fallback repeats a text box for old programs
# Placeholders, which no document can hold because XML forbids these characters.
_RAISED, _CELL_END = "\0", "\x01"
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
            size += len(piece)
            require_length(size)
        whole = _FOOTNOTE_MARK.sub("", "".join(pieces)).replace(_RAISED, SUPERSCRIPT_MARK)
        paragraphs = map(_flattened, whole.split("\n\n"))
        text = "\n\n".join(filter(None, paragraphs))
        return Article(text, find_title(text, document.core_properties.title))


def _flattened(paragraph: str) -> str:
    """A cell's last paragraph ends in a space, which the separator of the cells takes the place of."""
    cells = [cell.removesuffix(" ") for cell in paragraph.split(_CELL_END)]
    return without_empty_last_cells(flatten_row(cells).strip())


def _pieces(element: Element, in_row: bool = False) -> Iterator[str]:
    name = str(element.tag).rpartition("}")[2]
    if name in _LEFT_OUT or (name == "r" and any(_is_on(element, key) for key in ("vanish", "strike", "dstrike"))):
        return
    if name == "t":
        text = element.text or ""
        raised = element.getparent().find(f"{_W}rPr/{_W}vertAlign[@{_W}val='superscript']") is not None
        yield _RAISED + text if raised and superscript_mark(text) else text
    elif name in _MARKS:
        yield _MARKS[name]
    for child in element:
        yield from _pieces(child, in_row or name == "tr")
    if name == "tc":
        yield _CELL_END
    elif name in ("p", "tr"):
        yield " " if in_row else "\n\n"


def _is_on(run: Element, key: str) -> bool:
    found = run.find(f"{_W}rPr/{_W}{key}")
    return found is not None and found.get(f"{_W}val") not in ("0", "false", "off")
