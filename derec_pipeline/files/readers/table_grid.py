"""Write a grid of cells, from a sheet or a Word table, as titles, notes and rows with their headers."""

from collections import Counter
from collections.abc import Iterator, Sequence

from .notation import named_rows
from .table_headers import Cell, Row, count_header_rows, is_lone, kind_of, stands_out

_ROWS_AHEAD = 10
_MAX_REPEATED_CHARS = 300  # a longer merged cell is prose, and is given once


def table_paragraphs(rows: Sequence[Row]) -> Iterator[str]:
    """The rows may hold several tables, one below the other, with titles, subheadings and notes."""
    left = min((next(iter(row)) for row in rows if not is_lone(row)), default=0)
    table = _Table([])
    position, after_gap, after_text = 0, True, False
    while position < len(rows):
        row = rows[position]
        count = 0
        if row and (after_gap or after_text or table.is_interrupted_by(row)):
            ahead = _rows_ahead(rows, position)
            is_open = not table.headings or (after_gap and (after_text or not table.goes_on_with(row)))
            count = count_header_rows(ahead, left, is_open and not table.is_bare())
            count = next((gap for gap in range(count) if not rows[position + gap]), count)
        if not row:
            after_gap = True
        elif count:
            yield from table.unused_headers()
            table = _Table(rows[position : position + count])
            after_gap = after_text = False
        elif is_lone(row) and (after_gap or not table.headings or next(iter(row)) <= left):
            yield next(iter(row.values())).text
            after_text = True
        else:
            if after_gap and not table.goes_on_with(row):
                yield from table.unused_headers()
                table = _Table([])
            yield from table.named(row)
            after_gap = after_text = False
        position += count or 1
    yield from table.unused_headers()


def _rows_ahead(rows: Sequence[Row], position: int) -> list[Row]:
    """Up to the next blank row, unless that comes so soon that it may only set the headers apart."""
    ahead: list[Row] = []
    for row in rows[position : position + _ROWS_AHEAD]:
        if row:
            ahead.append(row)
        elif len(ahead) > 2 or (len(ahead) == 2 and any(map(Cell.is_figure, ahead[1].values()))):
            break
    return ahead


class _Table:
    def __init__(self, headers: Sequence[Row]) -> None:
        self._last: Row = {}
        self._used: set[int] = set()
        self._given: set[Cell] = set()
        self.headings = _headings(headers)

    def is_bare(self) -> bool:
        return bool(self.headings) and not self._last

    def is_interrupted_by(self, row: Row) -> bool:
        """A header that is repeated, or that follows another table with no gap."""
        return bool(self._last) and stands_out(row) and not stands_out(self._last)

    def goes_on_with(self, row: Row) -> bool:
        """Whether a row after a blank one still belongs under these headers."""
        if not self._last:
            return True
        if not all(column in self.headings or column in self._last for column in row):
            return False
        shared = [column for column in list(row)[1:] if column in self._last]
        alike = sum(kind_of(row[column]) == kind_of(self._last[column]) for column in shared)
        is_as_wide = len(row) > 2 or max(row) >= max(self._last)
        return is_as_wide and 2 * alike >= len(shared)

    def named(self, row: Row) -> Iterator[str]:
        self._last = row
        self._used.update(row)
        # A cell across several columns is given once for each heading that it has.
        pairs = dict.fromkeys((self.headings.get(column, ""), cell) for column, cell in row.items())
        headings, texts = [], []
        for heading, cell in pairs:
            if cell not in self._given:
                headings.append(heading)
                texts.append(cell.text)
            if len(cell.text) > _MAX_REPEATED_CHARS:
                self._given.add(cell)
        if len(texts) == 2 and not self.headings and not any(cell.is_figure() for _, cell in list(pairs)[:1]):
            headings, texts = texts[:1], texts[1:]  # a label and its value
        elif not self.headings:
            headings, texts = _labelled(texts)
        return named_rows([headings, [*texts, ""]], 1)  # the blank cell keeps equal values from passing for one

    def unused_headers(self) -> Iterator[str]:
        """Headings with nothing below them would otherwise be lost."""
        unused = dict.fromkeys(heading for column, heading in self.headings.items() if column not in self._used)
        return named_rows([list(unused)], 0)


def _headings(headers: Sequence[Row]) -> dict[int, str]:
    """A heading that is not merged, in an upper row, still reaches to the next one if those below it repeat."""
    columns = sorted({column for row in headers for column in row})
    parts: dict[int, list[str]] = {column: [] for column in columns}
    lowest = [cell.text for cell in headers[-1].values()] if headers else []
    repeated = {text for text, count in Counter(lowest).items() if count > 1}
    for row in headers:
        text = ""
        for column in columns:
            if column in row:
                text = row[column].text
            elif row is headers[-1] or column not in headers[-1] or headers[-1][column].text not in repeated:
                text = ""
            parts[column].append(text)
    return {column: " ".join(filter(None, dict.fromkeys(texts))) for column, texts in parts.items()}


def _labelled(texts: Sequence[str]) -> tuple[list[str], list[str]]:
    """In a form, a cell that ends in a colon names the one after it."""
    labels: list[str] = []
    values: list[str] = []
    for text in texts:
        if values and not labels[-1] and values[-1].endswith(":") and not text.endswith(":"):
            labels[-1], values[-1] = values[-1], text
        else:
            labels.append("")
            values.append(text)
    return labels, values
