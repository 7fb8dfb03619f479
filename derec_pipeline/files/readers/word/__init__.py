"""The text of a Word document as it reads with its tracked changes accepted."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from lxml.etree import _Element as Element

from ....inference.documents import MAX_DOCUMENT_CHARS
from ....inference.errors import InputError
from ...office import Event, Package, open_package
from ..article import Article, find_title, require_length
from ..list_numbers import with_number
from ..notation import without_empty_last_cells
from ..own_date import own_date
from .numbering import Numbering
from .paragraph import LEFT_OUT, Paragraph
from .styles import Styles
from .tables import Story, WordCell, WordRow, story_text

MAX_PARAGRAPHS = 1_000_000
_TAGS_PER_CHAR = 200  # enough for a table that is nearly all blank
_OBJECTS_UNREAD = "its embedded objects, such as MathType's equations, are left out: convert them in Word"
_NAMESPACES = (
    "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}",
    "{http://purl.oclc.org/ooxml/wordprocessingml/main}",
)
WHOLE = [namespace + name for namespace in _NAMESPACES for name in ("p", "tcPr", "trPr")]
_CONTAINERS = ("body", "tbl", "tr", "tc", "txbxContent", "del", "moveFrom")
AROUND = ["{*}Fallback", *(namespace + name for namespace in _NAMESPACES for name in _CONTAINERS)]


def read_word(path: Path, numbered: bool = True) -> Article:
    """The body with its tables, then its text boxes and notes. Unless `numbered`, without automatic numbers."""
    with open_package(path, "docx") as package:
        top = top_parts(package)
        main = top.get("officeDocument", "")
        related = dict(package.related(main, "styles", "numbering", "footnotes", "endnotes").values())
        stated = package.elements(top.get("core-properties", ""), "{*}title", "{*}created", "{*}modified")
        details = {name: element.text for name, element in stated}
        styles, lists = Styles(package, related.pop("styles", "")), related.pop("numbering", "")
        reader = Reader(package, styles, lists if numbered else "")
        body = reader.read(main)
        if not reader.has_body:
            raise ValueError("it has no body")
        notes = [reader.read(part) for part in related.values()]
        has_objects = package.count(main, b"ProgID=")
    story = [block for blocks in (body, *reader.boxes, *notes) for block in blocks]
    # Headers and merged cells are repeated on each row, unless that alone would take the text past its limit.
    text = joined(story_text(story, named=True))
    if len(text) > MAX_DOCUMENT_CHARS:
        text = joined(story_text(story, named=False))
    require_length(len(text))
    opening = joined(islice(filter(_trimmed, story_text(story, named=False)), 2))  # a named row is never a title
    title, date = find_title(opening, details.get("title")), own_date(text, map(details.get, ("created", "modified")))
    return Article(text, title, remark=_OBJECTS_UNREAD if has_objects else None, date=date)


def top_parts(package: Package) -> dict[str, str]:
    """The names of the main part and of the properties, by their kinds."""
    return dict(reversed(package.related("", "officeDocument", "core-properties").values()))


def joined(paragraphs: Iterable[str]) -> str:
    """It stops once it is past the limit."""
    kept, size = [], -2
    for paragraph in paragraphs:
        for piece in filter(None, map(_trimmed, paragraph.split("\n\n"))):
            kept.append(piece)
            size += len(piece) + 2
        if size > MAX_DOCUMENT_CHARS:
            break
    return "\n\n".join(kept)


def _trimmed(paragraph: str) -> str:
    return without_empty_last_cells(paragraph.strip())


class Reader:
    """Keeps the text of each paragraph as it ends, so that the document's XML is never held whole."""

    def __init__(self, package: Package, styles: Styles, numbering_part: str = "") -> None:
        self.boxes: list[Story] = []
        self.has_body = False
        self._package, self._styles = package, styles
        self._numbering = Numbering(package, numbering_part, styles)
        self._open: list[WordCell] = []  # innermost last. The body and a text box are read as one cell each
        self._tables: list[list[WordRow]] = []
        self._paragraphs = self._containers = self._characters = 0
        package.allow_tags(0)

    def read(self, part: str) -> Story:
        _require_few(self._package.count(part, b"</w:p>"))  # as nearly every program writes it, for a quick refusal
        return self._story(self._package.content(part, WHOLE, AROUND))

    def _story(self, events: Iterable[Event]) -> Story:
        self._open = [WordCell()]
        left_out = 0
        for event, name, element in events:
            if name in LEFT_OUT:
                left_out += 1 if event == "start" else -1
            elif left_out:
                continue
            elif event == "start":
                self._start(name)
            else:
                self._end(name, element)
        return self._open[0].story

    def _start(self, name: str) -> None:
        self._containers += 1
        _require_few(self._containers)
        if name == "tc":
            self._open.append(WordCell())
            self._tables[-1][-1].cells.append(self._open[-1])
        elif name == "tr":
            self._tables[-1].append(WordRow())
        elif name == "tbl":
            self._tables.append([])
            self._open[-1].story.append(self._tables[-1])
        elif name == "txbxContent":
            self._open.append(WordCell())
            self.boxes.append(self._open[-1].story)
        elif name == "body":
            self.has_body = True

    def _end(self, name: str, element: Element) -> None:
        if name == "p":
            self._add_paragraph(element)
        elif name in ("tc", "txbxContent"):
            self._open.pop()
        elif name == "tcPr":
            self._open[-1].set_properties(element)  # a tracked change's old ones end first, and are replaced
        elif name == "trPr":
            self._tables[-1][-1].set_properties(element)
        elif name == "tbl":
            self._tables.pop()

    def _add_paragraph(self, element: Element) -> None:
        self._paragraphs += 1
        _require_few(self._paragraphs)
        text = ""
        if len(element):
            paragraph = Paragraph(self._styles)
            text = paragraph.read(element)
            self._open[-1].is_bold &= paragraph.is_bold
            self._package.allow_tags(_TAGS_PER_CHAR * len(text))
            label = self._numbering.count(element)
            if text.strip() or self._tables:  # a cell may hold nothing but its row's number
                text = with_number(label, text, in_cell=bool(self._tables))
        self._open[-1].story.append(text)
        self._characters += len(text) + 2
        require_length(self._characters)


def _require_few(count: int) -> None:
    if count > MAX_PARAGRAPHS:
        raise InputError(f"it has more than the limit of {MAX_PARAGRAPHS:,} paragraphs or table cells: split it")
