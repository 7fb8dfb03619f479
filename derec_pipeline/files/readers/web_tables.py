"""An HTML table with merged cells, as a paragraph for each row."""

import re
from bisect import bisect_left
from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

from ...inference.documents import MAX_DOCUMENT_CHARS
from .notation import named_rows
from .web_tree import Element, text_of

MAX_ROW_CHARS = 1_000  # a longer row lays out the page
_MAX_PLACES = 500_000  # in all of a page's tables
_SPAN = re.compile(r"\s*(\d{1,9})", re.ASCII)
_FIGURE = re.compile(r"(?!(19|20)\d\d\b)\W*\d[\d\W]*")  # a number, but no year


class _Cell(NamedTuple):
    first_column: int
    end_column: int
    end_row: int
    text: str
    is_header: bool
    is_bold: bool


class MergedTables:
    """Reads one page's tables. A merged cell's text is repeated, so they share a limit, past which rows stay plain."""

    def __init__(self, read_cell: Callable[[Element], str]) -> None:
        self.read_cell = read_cell
        self.places_left = _MAX_PLACES
        self.chars_left = MAX_DOCUMENT_CHARS * 4 // 5

    def paragraphs(self, table: Element) -> list[str] | None:
        """None for a table that is read as well without its spans."""
        if next(table.iterdescendants("table", "h1"), None) is not None:
            return None
        if not any(_span(cell, "rowspan") != 1 or _span(cell, "colspan") > 1 for cell in table.iter("td", "th")):
            return None
        if _has_loose_text(table):
            return None
        rows = self._placed(table)
        grid = self._grid(rows) if rows else None
        if not rows or not grid:
            return None
        headers = _header_rows(rows)
        if not headers and all(cell.end_row == number for number, row in enumerate(rows, 1) for cell in row):
            return None
        paragraphs = [self.read_cell(caption) for caption in table.iter("caption")]
        start = 0
        for is_header, run in groupby(range(len(rows)), key=headers.__contains__):
            numbers = list(run)
            if is_header:
                start = numbers[0]
                continue
            header_rows = numbers[0] - start
            part = grid[start : numbers[-1] + 1]
            self.chars_left -= len(numbers) * sum(len(text) + 2 for row in part[:header_rows] for text in row)
            if self.chars_left < 0:
                return None
            paragraphs += named_rows(part, header_rows)
        # A header over an empty column would be lost.
        written = set(re.findall(r"\w+", " ".join(paragraphs)))
        unused = (cell.text for number in sorted(headers) for cell in rows[number])
        paragraphs += [text for text in dict.fromkeys(unused) if not written.issuperset(re.findall(r"\w+", text))]
        return list(filter(None, paragraphs))

    def _placed(self, table: Element) -> list[list[_Cell]] | None:
        """The cells that cover each row, from left to right. A span is two numbers, however wide it is."""
        rows: list[list[_Cell]] = []
        for group, in_group in groupby(table.iter("tr"), key=lambda row: row.getparent()):
            elements = list(in_group)
            group_end = len(rows) + len(elements)
            for element in elements:
                above = [cell for cell in reversed(rows[-1]) if cell.end_row > len(rows)] if rows else []
                row: list[_Cell] = []
                column = 0
                for cell in element.iterchildren("td", "th"):
                    while above and above[-1].first_column <= column:
                        row.append(above.pop())
                        column = max(column, row[-1].end_column)
                    end_column = column + max(_span(cell, "colspan"), 1)
                    end_row = min(len(rows) + (_span(cell, "rowspan") or group_end), group_end)
                    is_header = cell.tag == "th" or group.tag == "thead"
                    is_bold = not rows and next(cell.iter("b", "strong"), None) is not None
                    row.append(_Cell(column, end_column, end_row, self.read_cell(cell), is_header, is_bold))
                    column = end_column
                row += reversed(above)
                self.places_left -= len(row)
                if self.places_left < 0 or any(len(cell.text) > MAX_ROW_CHARS for cell in row):
                    return None
                rows.append(row)
        return rows

    def _grid(self, rows: list[list[_Cell]]) -> list[list[str]] | None:
        """Only a column in which some cell begins counts."""
        columns = sorted({cell.first_column for row in rows for cell in row})
        self.places_left -= len(columns) * len(rows) - sum(map(len, rows))
        if self.places_left < 0 or len(columns) < 2:
            return None
        grid = [[""] * len(columns) for _ in rows]
        for texts, row in zip(grid, rows, strict=True):
            for cell in row:
                first = bisect_left(columns, cell.first_column)
                end = bisect_left(columns, cell.end_column)
                texts[first:end] = [cell.text] * (end - first)
                self.chars_left -= (len(cell.text) + 2) * (end - first)
            if self.chars_left < 0:
                return None
        return grid


def _has_loose_text(table: Element) -> bool:
    """Such as a paragraph between two rows, or a cell that was never closed and holds the next."""
    parts = [*table.iter("caption"), *(cell for row in table.iter("tr") for cell in row.iterchildren("td", "th"))]
    if any(next(part.iterdescendants("caption", "tr"), None) is not None for part in parts if len(part)):
        return True
    return len("".join(text_of(table).split())) != len("".join("".join(map(text_of, parts)).split()))


def _span(cell: Element, name: str) -> int:
    value = cell.get(name)
    found = _SPAN.match(value) if value else None
    return int(found[1]) if found else 1


def _header_rows(rows: list[list[_Cell]]) -> set[int]:
    """The rows that name the columns under them. One cell across the table is a title instead."""
    headers: set[int] = set()
    for number, row in enumerate(rows[:-1]):
        filled = [cell for cell in row if cell.text]
        if len(row) > 1 and filled and all(cell.is_header for cell in filled):
            # Further down, a row of header cells may hold totals, or a subheading in its first column.
            is_new = len(filled) > 1 and not any(_FIGURE.fullmatch(cell.text) for cell in filled)
            if is_new or number - 1 in headers or all(len(above) < 2 for above in rows[:number]):
                headers.add(number)
    return headers or _unmarked_header_rows(rows)


def _unmarked_header_rows(rows: list[list[_Cell]]) -> set[int]:
    """Word processors and spreadsheets write their headers as ordinary cells."""
    first = next((number for number, row in enumerate(rows) if len(row) > 1), 0)
    end = max((cell.end_row for cell in rows[first]), default=0)
    has_groups = any(cell.end_column - cell.first_column > 1 for cell in rows[first])
    if has_groups and end == first + 1 and end < len(rows) - 1 and _are_names(rows[end]):
        end += len(rows[end]) > len(rows[first]) and not _are_names(rows[end + 1])
    is_wide = max(map(len, rows)) > 2 or all(cell.is_bold for cell in rows[first])
    if is_wide and end < len(rows) and (has_groups or end == first + 1) and all(map(_are_names, rows[first:end])):
        return set(range(first, end))
    return set()


def _are_names(row: list[_Cell]) -> bool:
    texts = [cell.text for cell in row if cell.text]
    return bool(texts) and not any(len(text) > 60 or _FIGURE.fullmatch(text) for text in texts)
