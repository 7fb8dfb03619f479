"""The paragraphs that a tree of HTML shows."""

from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree

from ....inference.sentences import has_words, unwrap
from ..article import ends_sentence
from ..notation import flatten_row, without_empty_last_cells
from .tables import MAX_ROW_CHARS, MergedTables
from .tree import Element

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
BLOCKS = frozenset(
    {
        *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl", "dt"),
        *("fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "li", "main", "nav", "ol", "p", "pre"),
        *("section", "summary", "table", "tr", "ul", *HEADINGS),
    }
)
_LINE_BREAK = " \n"


class Paragraph(NamedTuple):
    text: str
    block: Element  # the innermost one that holds it
    only_links: bool

    def is_sentence(self) -> bool:
        return not self.only_links and len(self.text) > 20 and ends_sentence(self.text)


class Lengths(NamedTuple):
    """For each element, the characters in it."""

    prose: dict[Element, int]  # those that are not a link's
    text: dict[Element, int]


def lengths_in(root: Element) -> Lengths:
    elements = list(root.iter())
    prose = dict.fromkeys(elements, 0)
    text = prose.copy()
    for element in reversed(elements):
        own = len((element.text or "").strip())
        text[element] += own
        prose[element] = 0 if element.tag == "a" else prose[element] + own
        if element is not root:
            parent = element.getparent()
            tail = len((element.tail or "").strip())
            prose[parent] += prose[element] + tail
            text[parent] += text[element] + tail
    return Lengths(prose, text)


def paragraphs_of(root: Element, prose: dict[Element, int]) -> Iterator[Paragraph]:
    """A table's row is one paragraph."""
    tables = MergedTables(_cell_text)
    parts: list[str] = []  # since the last block's edge or the last cell's
    cells: list[str] = []  # the first holds what comes before any cell
    has_own_words = False  # as opposed to a link's
    open_blocks = [root]
    open_links = 0
    open_row = None
    walk = etree.iterwalk(root, ("start", "end"))
    for event, element in walk:
        tag = element.tag
        starting = event == "start"
        is_block = tag in BLOCKS or element is root
        if is_block or (starting and tag == "br" and _ends_with_line_break(parts)):
            if open_row is not None and open_row is not element:
                parts.append(" ")
            else:
                text = _joined(cells, parts) if cells or any(parts) else ""
                if text:
                    yield Paragraph(text, open_blocks[-1], not has_own_words)
                parts, cells, has_own_words = [], [], False
                open_row = element if starting and tag == "tr" and _is_data_row(element, prose) else None
                if starting and is_block:
                    open_blocks.append(element)
                elif is_block:
                    open_blocks.pop()

        if tag == "a" and element.get("href") is not None:
            open_links += 1 if starting else -1
        elif starting and tag == "br":
            parts.append(_LINE_BREAK)
            continue
        elif starting and tag in ("td", "th"):
            cells.append("".join(parts))
            parts = []
        elif starting and tag == "table":
            rows = tables.paragraphs(element)
            if rows:
                walk.skip_subtree()
                # A table with merged cells may stand in a short row that only lays out the page.
                before = _joined(cells, parts)
                yield from (Paragraph(text, element, False) for text in [before, *rows] if text)
                parts, cells = [], []
                continue
        text = (element.text if starting else element.tail) or ""
        parts.append(text)
        if text and not has_own_words and not open_links:
            has_own_words = has_words(text)


def _is_data_row(row: Element, prose: dict[Element, int]) -> bool:
    return prose[row] < MAX_ROW_CHARS and next(row.iter("h1"), None) is None


def _ends_with_line_break(parts: list[str]) -> bool:
    return parts[-2:-1] == [_LINE_BREAK] and not parts[-1].strip()


def _joined(cells: list[str], parts: list[str]) -> str:
    row = unwrap(flatten_row([*cells, "".join(parts)]))
    return without_empty_last_cells(row.removeprefix("|").lstrip())


def _cell_text(cell: Element) -> str:
    if not len(cell):
        return unwrap(cell.text or "")
    parts = [cell.text or ""]
    for event, element in etree.iterwalk(cell, ("start", "end")):
        if element is not cell:
            parts.append(" " if element.tag in BLOCKS or element.tag == "br" else "")
            parts.append((element.text if event == "start" else element.tail) or "")
    return unwrap("".join(parts))


def sentences_outside(page: Element, boxes: set[Element], prose: dict[Element, int]) -> list[Element]:
    """The innermost blocks with a sentence."""
    found = []
    pending = [page]
    while pending:
        element = pending.pop()
        inner = [child for child in element if prose[child] > 20]
        blocks = [child for child in inner if child.tag in BLOCKS or len(child)]
        pending += [child for child in reversed(blocks) if child not in boxes]
        loose = prose[element] - sum(prose[child] for child in blocks)
        if loose > 20 and element.tag not in HEADINGS:
            ends = (ends_sentence(text.rstrip()) for text in [element.text or "", *(c.tail or "" for c in element)])
            found += [element] if any(ends) else []
    return found
