"""A table of a Word document as paragraphs: plain rows, or with their headers if cells are merged."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter

from lxml.etree import _Element as Element

from ....inference.sentences import unwrap
from ..notation import flatten_row
from ..table_grid import placed_paragraphs
from ..table_headers import Cell, Row
from .styles import attribute, children, is_on, whole_number

_MAX_LABEL_CHARS = 100
_MAX_COLUMNS = 100  # Word allows 63
_SPARE_PLACES, _PLACES_PER_CELL = 500, 5


@dataclass(slots=True)
class WordCell:
    story: Story = field(default_factory=list)
    span: int = 1
    continues_down: bool = False  # it is part of the cell above
    continues_across: bool = False
    is_shaded: bool = False
    is_bold: bool = True

    def text(self) -> str:
        """Without the tables within it."""
        return " ".join([block for block in self.story if isinstance(block, str)])

    def set_properties(self, element: Element) -> None:
        found = children(element)
        self.span = max(1, whole_number(found.get("gridSpan")))
        self.continues_down = "vMerge" in found and attribute(found["vMerge"]) != "restart"
        self.continues_across = "hMerge" in found and attribute(found["hMerge"]) != "restart"
        self.is_shaded = attribute(found.get("shd"), "fill").lower() not in ("", "auto", "ffffff")


@dataclass(slots=True)
class WordRow:
    cells: list[WordCell] = field(default_factory=list)
    skipped: int = 0  # columns before its first cell
    is_header: bool = False

    def set_properties(self, element: Element) -> None:
        found = children(element)
        self.skipped = whole_number(found.get("gridBefore"))
        self.is_header = is_on(found.get("tblHeader"))


Story = list[str | list[WordRow]]  # paragraphs and tables
Line = tuple[str, WordRow | None, bool]  # a paragraph of text, the row that it is from, and whether it has headers


def story_text(story: Story, named: bool) -> Iterator[str]:
    """Unless `named`, a table with merged cells is written as a plain one."""
    return map(itemgetter(0), story_lines(story, named))


def story_lines(story: Story, named: bool, labels: Sequence[str] = ()) -> Iterator[Line]:
    """The rows of a table within a cell stay apart, each after the `labels` of the rows that hold it."""
    for block in story:
        if isinstance(block, str):
            yield block, None, False
            continue
        grid = _grid(block) if named and _has_merges(block) else []
        if grid:
            filled = list(filter(_has_text, block))
            for position, paragraph in placed_paragraphs(grid):
                yield flatten_row([*labels, paragraph]), filled[position], True
        for row in block:
            texts = [cell.text() for cell in row.cells]
            if not grid and any(map(str.strip, texts)):
                yield flatten_row([*labels, *texts]), row, False
            inner: Story = [table for cell in row.cells for table in cell.story if not isinstance(table, str)]
            if inner:
                label = unwrap(texts[0])
                is_label = named and 0 < len(label) <= _MAX_LABEL_CHARS
                yield from story_lines(inner, named, [*labels, label] if is_label else labels)


def _has_text(row: WordRow) -> bool:
    return any(cell.text().strip() for cell in row.cells)


def _has_merges(rows: Sequence[WordRow]) -> bool:
    """Word also gives spans to rows that have the same cells and only differ in their widths."""
    cells = [cell for row in rows for cell in row.cells]
    if any(cell.continues_down or cell.continues_across for cell in cells):
        return True
    is_uneven = len({len(row.cells) for row in rows}) > 1
    return is_uneven and (any(row.skipped for row in rows) or any(cell.span > 1 for cell in cells))


def _grid(rows: Sequence[WordRow]) -> list[Row]:
    """Its columns are those in which some text starts. It is empty if spans would make it far too large."""
    columns = sorted({start for row in rows for start, cell in _starts(row) if cell.text().strip()})
    if len(columns) > _MAX_COLUMNS:
        return []
    grid = []
    above: dict[int, Cell] = {}
    spare = _SPARE_PLACES
    for row in rows:
        places: Row = {}
        current: dict[int, Cell] = {}
        last = None
        for start, cell in _starts(row):
            text = unwrap(cell.text())
            if text:  # Word hides what a continued cell holds, but other programs show it
                last = Cell(text, cell.is_bold or cell.is_shaded, row.is_header)
            elif cell.continues_down:
                last = above.get(start)
            elif not cell.continues_across:
                last = None
            if last:
                current[start] = last
                covered = range(bisect_left(columns, start), bisect_left(columns, start + cell.span))
                places.update(dict.fromkeys(covered, last))
        above = current
        spare += _PLACES_PER_CELL * len(row.cells) - len(places)
        if spare < 0:
            return []
        if _has_text(row):
            grid.append(places)
    return grid


def _starts(row: WordRow) -> Iterator[tuple[int, WordCell]]:
    start = row.skipped
    for cell in row.cells:
        yield start, cell
        start += cell.span
