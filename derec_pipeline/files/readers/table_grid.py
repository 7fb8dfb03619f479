"""Write a grid of cells, from a sheet or a Word table, as titles, notes and rows with their headers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, repeat

from .notation import named_rows
from .table_headers import Cell, Row, count_header_rows, is_lone, stands_out

_ROWS_AHEAD, _MAX_SUBHEADING_CHARS = 10, 50
_MAX_REPEATED_CHARS = 300  # a longer merged cell is prose, and is given once
_CURRENCY_SIGNS = frozenset("$€£¥")


def table_paragraphs(rows: Sequence[Row]) -> Iterator[str]:
    """The rows may hold several tables, one below the other. An empty row is a gap."""
    return (paragraph for _, paragraph in placed_paragraphs(rows))


def placed_paragraphs(rows: Sequence[Row]) -> Iterator[tuple[int, str]]:
    """Each paragraph, after the position of the last row that was read for it."""
    left = min((min(row) for row in rows if not is_lone(row)), default=0)
    table = _Table([])
    position, after_gap, after_text = 0, True, False
    while position < len(rows):
        row = rows[position]
        count = 0
        after_title = after_text and not table.takes_below_band(row)
        is_new = table.is_surely_ended_by(row)
        if len(row) > 1 and (after_gap or after_title or is_new or table.is_interrupted_by(row)):
            is_open = is_new or table.may_end_at(row, after_gap, after_text)
            count = count_header_rows(_rows_ahead(rows, position), left, is_open)
            count = next((gap for gap in range(count) if not rows[position + gap]), count)
        last = position + max(0, count - 1)
        if not row:
            after_gap = True
        elif count:
            yield from zip(repeat(last), table.unused_headers())
            table = _Table(rows[position : position + count])
            after_gap = after_text = False
        elif is_lone(row) and not table.takes_alone(row, after_gap):
            yield last, table.set_subheading(row)
            after_text = True
        else:
            is_unsure = is_new or table.may_be_ended_by(row, rows[position + 1 : position + _ROWS_AHEAD])
            if is_unsure or (after_gap and not table.goes_on_with(row)):
                yield from zip(repeat(last), table.unused_headers())
                table = _Table([])
            yield from zip(repeat(last), table.named(row, after_gap and not after_text))
            after_gap = after_text = False
        position = last + 1
    yield from zip(repeat(position - 1), table.unused_headers())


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
        self._subheading = ""
        self._given: set[Cell] = set()
        self._words: set[tuple[int, str]] = set()  # with their columns
        self._kinds: dict[int, set[bool]] = {}  # for each column, whether its cells were amounts
        self._is_striped = False
        self.headings = _headings(headers)
        self._width = len(self.headings)
        self._is_marked = any(stands_out(row) or row[max(row)].is_heading for row in headers)
        self._has_bands = False  # the first is right below the headers

    def may_end_at(self, row: Row, after_gap: bool, after_text: bool) -> bool:
        if not self.headings:
            return after_gap or after_text or stands_out(row)
        if not self._last or not after_gap:
            return False
        return not self.goes_on_with(row) or (stands_out(row) and not any(map(Cell.is_amount, row.values())))

    def set_subheading(self, row: Row) -> str:
        """One that is merged or stands out goes before the rows below it. A plain one may be a row with no values."""
        cell = row[min(row)]
        is_marked = cell.stands_out or len(row) > 1
        is_name = len(cell.text) <= _MAX_SUBHEADING_CHARS and not cell.text.endswith(".")
        self._subheading = cell.text.removesuffix(":") if self.headings and is_marked and is_name else ""
        self._has_bands = self._has_bands or not self._last
        return cell.text

    def takes_below_band(self, row: Row) -> bool:
        """Whether a row below a lone cell is surely no new header, even if it has words where others have figures."""
        is_merged = len(set(row.values())) < len(row)
        fits = row.keys() <= self.headings.keys() and not stands_out(row)
        return fits and (self._has_bands or is_merged or (self._is_marked and bool(self._subheading)))

    def is_interrupted_by(self, row: Row) -> bool:
        """By a header that is repeated, or that follows other rows with no gap."""
        if not self._last:
            return False
        return (stands_out(row) and not stands_out(self._last)) or len(row) > self._width + bool(self.headings)

    def is_surely_ended_by(self, row: Row) -> bool:
        """By a row that begins as the headers do, or by words in place of amounts right under a bold total."""
        if not self._last or is_lone(row):
            return False
        is_marked = stands_out(row) and not any(map(Cell.is_amount, row.values())) and self._words_for_amounts(row, {})
        return (bool(is_marked) and stands_out(self._last)) or row[min(row)].text == self.headings.get(min(row))

    def may_be_ended_by(self, row: Row, below: Sequence[Row]) -> bool:
        """Whether a row may be the header of another table, so that these headers are not known to hold below it."""
        if not self.headings or not self._last or is_lone(row) or any(map(Cell.is_amount, row.values())):
            return False
        below = [other for other in below if not is_lone(other)]
        if not below or any((column, cell.text) in self._words for column, cell in row.items()):
            return False
        if stands_out(row) and not self._is_striped and not any(map(stands_out, below)):
            return True
        words = self._words_for_amounts(row, below[0])
        has_one_figure = sum(map(Cell.is_amount, below[0].values())) == 1 and row.keys() == below[0].keys()
        return len(words) > 1 or (has_one_figure and not self._is_marked and any(word[0].isalpha() for word in words))

    def _words_for_amounts(self, row: Row, below: Row) -> set[str]:
        """The row's headings or years in columns that held only amounts, or that hold their first ones below it."""
        first = {column for column, cell in below.items() if cell.is_amount() and self._kinds.get(column) == {False}}
        cells = (cell for column, cell in row.items() if self._kinds.get(column) == {True} or column in first)
        return {cell.text for cell in cells if not (cell.is_amount() or cell.is_missing() or cell.text[0].islower())}

    def takes_alone(self, row: Row, after_gap: bool) -> bool:
        """Whether a row's only cell is a value under its heading, and not a subheading or a note."""
        column, cell = next(iter(row.items()))
        if after_gap or column not in self.headings:
            return False
        return column != next(iter(self.headings)) or cell.is_amount()

    def goes_on_with(self, row: Row) -> bool:
        """Whether a row after a blank one still belongs under these headers."""
        if not self._last:
            return True
        if not all(column in self.headings or column in self._last for column in row):
            return False
        shared = [column for column in list(row)[1:] if column in self._last]
        alike = sum(row[column].kind() == self._last[column].kind() for column in shared)
        is_as_wide = len(row) > 2 or max(row) >= max(self._last)
        return is_as_wide and 2 * alike >= len(shared)

    def named(self, row: Row, after_gap: bool) -> Iterator[str]:
        if self._subheading and (after_gap or "total" in row[min(row)].text.casefold()):
            self._subheading = ""  # a total may be that of the whole table
        self._last = row
        self._width = max(self._width, len(row))
        self._is_striped = self._is_striped or stands_out(row)
        for column, cell in row.items():
            kinds = self._kinds.setdefault(column, set())
            if cell.is_amount():
                kinds.add(True)
            elif not cell.is_missing():
                kinds.add(False)
                self._words.add((column, cell.text))
        headings: list[str] = []
        texts: list[str] = []
        # A cell across several columns is given once, as in "Men / Women: 90", or it would count twice.
        for cell, columns in groupby(row, row.__getitem__):
            if cell not in self._given:
                above = dict.fromkeys(self.headings.get(column, "").removesuffix(":") for column in columns)
                heading = " / ".join(filter(None, above))
                if texts and texts[-1] in _CURRENCY_SIGNS and headings[-1] == heading and cell.is_figure():
                    texts[-1] += cell.text  # accounts give the sign a column of its own
                else:
                    headings.append(heading)
                    texts.append(cell.text)
            if len(cell.text) > _MAX_REPEATED_CHARS:
                self._given.add(cell)
        if not self.headings:
            headings, texts = _labelled(texts)
        # The first place, even if blank, keeps a row of equal values from passing for one merged cell.
        return named_rows([["", *headings], [self._subheading, *texts]], 1)

    def unused_headers(self) -> Iterator[str]:
        """Headings with nothing below them would otherwise be lost."""
        unused = dict.fromkeys(heading for column, heading in self.headings.items() if column not in self._kinds)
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
    """The first of two cells names the second. In a form, so does any that ends in a colon."""
    if len(texts) == 2 and not Cell(texts[0]).is_amount():
        return [texts[0]], [texts[1]]
    labels: list[str] = []
    values: list[str] = []
    for text in texts:
        if values and not labels[-1] and values[-1].endswith(":") and not text.endswith(":"):
            labels[-1], values[-1] = values[-1], text
        else:
            labels.append("")
            values.append(text)
    return labels, values
