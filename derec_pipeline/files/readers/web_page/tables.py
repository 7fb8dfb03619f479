"""An HTML table with merged cells, as a paragraph for each row."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from ....inference.documents import MAX_DOCUMENT_CHARS
from ..table_grid import table_paragraphs
from ..table_headers import Cell, Row
from .tree import Element, text_of

MAX_ROW_CHARS = 1_000  # a longer row lays out the page
MAX_PLACES = 150_000  # rows times columns, in all of a page's tables
_PLACES_PER_TABLE = 20  # what finding its headers costs
_SPAN = re.compile(r"\s*(\d{1,9})", re.ASCII)


class _Placed(NamedTuple):
    cell: Cell
    first_column: int
    end_column: int
    end_row: int


class MergedTables:
    """Reads one page's tables. A merged cell's text is repeated, so they share a limit, past which rows stay plain."""

    def __init__(self, read_cell: Callable[[Element], str]) -> None:
        self.read_cell = read_cell
        self.places_left = MAX_PLACES
        self.chars_left = MAX_DOCUMENT_CHARS * 3 // 5

    def paragraphs(self, table: Element) -> list[str] | None:
        """None for a table that is to be read as it stands."""
        if self.places_left < 0 or not _has_merged_data(table):
            return None
        self.places_left -= _PLACES_PER_TABLE
        rows = self._grid(self._placed(table))
        if not rows or _has_loose_text(table):
            return None
        paragraphs = [self.read_cell(caption) for caption in table.iter("caption")]
        for paragraph in table_paragraphs(rows):
            self.chars_left -= len(paragraph)
            if self.chars_left < 0:
                return None
            paragraphs.append(paragraph)
        return paragraphs

    def _placed(self, table: Element) -> list[list[_Placed]]:
        """The cells that cover each row, from left to right. A span is two numbers, however wide it is."""
        rows: list[list[_Placed]] = []
        for group, in_group in groupby(table.iter("tr"), key=lambda row: row.getparent()):
            elements = list(in_group)
            group_end = len(rows) + len(elements)
            for element in elements:
                above = [placed for placed in reversed(rows[-1]) if placed.end_row > len(rows)] if rows else []
                row: list[_Placed] = []
                column = 0
                for own in element.iterchildren("td", "th"):
                    if own.get("hidden") == "":
                        continue
                    while above and above[-1].first_column <= column:
                        row.append(above.pop())
                        column = max(column, row[-1].end_column)
                    is_heading = own.tag == "th" or group.tag == "thead"
                    cell = Cell(self.read_cell(own), is_heading or _is_bold(own), is_heading)
                    self.places_left -= 1
                    if self.places_left < 0 or len(cell.text) > MAX_ROW_CHARS:
                        return []
                    height = _span(own, "rowspan") or group_end  # 0 means all that follow
                    end_column = column + max(_span(own, "colspan"), 1)
                    end_column = min(end_column, above[-1].first_column) if above else end_column
                    row.append(_Placed(cell, column, end_column, min(len(rows) + height, group_end)))
                    column = end_column
                rows.append(row + above[::-1])
                self.places_left -= sum(placed.end_row > len(rows) for placed in rows[-1])  # for the next row
                if self.places_left < 0:
                    return []
        return rows

    def _grid(self, rows: list[list[_Placed]]) -> list[Row]:
        """Only a column in which some cell begins counts."""
        columns = sorted({placed.first_column for row in rows for placed in row})
        self.places_left -= len(columns) * len(rows) - sum(map(len, rows))
        if self.places_left < 0 or len(columns) < 2:
            return []
        grid = []
        for row in rows:
            covered: Row = {}
            for cell, first, end, _ in row:
                if cell.text:
                    covered.update(dict.fromkeys(range(bisect_left(columns, first), bisect_left(columns, end)), cell))
            grid.append(covered)
        return list(filter(None, grid))


def _has_merged_data(table: Element) -> bool:
    """A table without headers whose cells only reach sideways reads well as it is, and often just lays out a page."""
    if next(table.iterdescendants("table", "h1"), None) is not None:
        return False
    if any(_span(cell, "rowspan") != 1 for cell in table.iter("td", "th")):
        return True
    if not any(_span(cell, "colspan") > 1 for cell in table.iter("td", "th")):
        return False
    rows = (row for row in table.iter("tr") if len(row) > 1)
    top: Sequence[Element] = next(rows, [])
    second: Sequence[Element] = next(rows, [])
    is_divided = len(second) > len(top) and not text_of(second[0]).strip()
    has_header_tags = next(table.iter("th", "thead"), None) is not None
    is_bold = len(top) > 1 and _is_bold(top[1]) and (_is_bold(top[0]) or not text_of(top[0]).strip())
    return has_header_tags or len(top) > 2 or is_bold or is_divided


def _has_loose_text(table: Element) -> bool:
    """Such as a paragraph between two rows, or a cell that was never closed and holds the next row."""
    parts = [*table.iter("caption"), *(cell for row in table.iter("tr") for cell in row.iterchildren("td", "th"))]
    if any(next(part.iterdescendants("caption", "tr"), None) is not None for part in parts if len(part)):
        return True
    return len("".join(text_of(table).split())) != len("".join("".join(map(text_of, parts)).split()))


def _is_bold(cell: Element) -> bool:
    return len(cell) > 0 and not (cell.text or "").strip() and next(cell.iter("b", "strong"), None) is not None


def _span(cell: Element, name: str) -> int:
    value = cell.get(name)
    found = _SPAN.match(value) if value else None
    return int(found[1]) if found else 1
