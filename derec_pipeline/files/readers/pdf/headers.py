"""Which rows of a PDF's table are its headers, and how far down they hold."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise

from ..notation import without_stops
from ..table_headers import USUAL_HEADING, holds_pairs, may_be_name
from ..table_headers import Cell as SheetCell
from .cells import NO_VALUE, Cell, Table, cell_text, has_spanning_cell, is_amount, is_bold, is_figure, is_lone

MAX_HEADER_ROWS = 6
_MAX_HEADER_CHARS = 200
_ROWS_TO_JUDGE = 12
_RANGE_OR_DATE = re.compile(r"\d[-–/]\d|\d\+|^[<>≤≥]")
_COLUMN_NUMBER = re.compile(r"\(\d\d?\)|\(\W?[\d,]*000\w?\)")
_PLAIN_NUMBER = re.compile(r"\d{1,4}(\.\d+)?")


def without_titles(rows: list[list[Cell]]) -> list[list[Cell]]:
    """From the first row that has more than a cell in the first column."""
    return rows[next((n for n, row in enumerate(rows) if not (row[0] and is_lone(row))), 0) :]


def count_headers(rows: list[list[Cell]], set_apart: int = 0) -> int:
    """How many of the first rows are headers. `set_apart`: how many stand over a rule, where few rows have one."""
    first = [cell_text(cell) for cell in rows[0]]
    if len(rows) < 2 or (all(text.endswith(":") for text in first[::2]) and not first[1].endswith(":")):
        return 0
    if _is_set_apart(rows[:set_apart], rows[set_apart:]):
        return _last_header(rows, set_apart)
    if not _may_head(rows[0]) or (not is_bold(rows[0]) and _holds_pairs(rows)):
        return 0
    count = _last_header(rows, 1)
    if count == 1 and is_lone(rows[0]) and has_spanning_cell(rows[0]):
        return 0  # a title
    if shows_header(rows, count):
        return count
    if len(first) == 2:
        return int(_heads_words(rows))
    is_repeated = any(text and text == cell_text(cell) for text, cell in zip(first, rows[-1], strict=True))
    is_worded = not any(is_figure(text) or len(text) > 100 for text in first)
    return count if len(set(first)) > 2 and is_worded and not is_repeated else 0


def _is_set_apart(head: list[list[Cell]], body: list[list[Cell]]) -> bool:
    """Whether the rows over a table's first rule are its headers. The rule may instead stand over a total."""
    if not head or len(head) > MAX_HEADER_ROWS or any(_has_amounts(row) and not is_scale(row) for row in head):
        return False
    return len(head) <= len(body) or (len(body) > 1 and all(map(_has_amounts, body)))


def _holds_pairs(rows: list[list[Cell]]) -> bool:
    first, *below = (
        {n: SheetCell(cell_text(cell), is_bold([cell])) for n, cell in enumerate(row) if cell}
        for row in rows[: _ROWS_TO_JUDGE + 1]
    )
    return holds_pairs(first, below)


def _last_header(rows: list[list[Cell]], count: int) -> int:
    while count < min(MAX_HEADER_ROWS, len(rows) - 1) and _continues_header(rows[count - 1], *rows[count:]):
        count += 1
    return count


def _has_amounts(row: list[Cell]) -> bool:
    """A column's number or unit in brackets is none."""
    texts = [cell_text(cell) for cell in row[1:]]
    return any(is_amount(text) and not _COLUMN_NUMBER.fullmatch(text) for text in texts)


def _may_head(row: list[Cell]) -> bool:
    return not _has_amounts(row) or (is_scale(row) and (is_bold(row) or not row[0]))


def is_scale(row: list[Cell]) -> bool:
    """Ranges, dates, or numbers that rise by even steps at first, as grades or sizes over their columns do."""
    texts = [cell_text(cell) for cell in row[1:]]
    if all(_RANGE_OR_DATE.search(text) for text in filter(is_amount, texts)):
        return any(map(is_figure, texts))
    if len(texts) < 3 or not all(map(_PLAIN_NUMBER.fullmatch, texts)):
        return False
    steps = [round(b - a, 6) for a, b in pairwise(map(float, texts))]
    return min(steps) > 0 and steps[0] == steps[1]


def _continues_header(above: list[Cell], row: list[Cell], *below: list[Cell]) -> bool:
    if not any(row[1:]):  # the first column's header may stand between two rows of the others
        return has_spanning_cell(above) and not above[0] and not below[0][0] and _may_head(below[0])
    if is_lone(row) and has_spanning_cell(row):
        return False
    divides = any(
        cell and cell is beside and row[n] is not row[n + 1] for n, (cell, beside) in enumerate(pairwise(above))
    )
    if divides or not any(above[1:]):
        return _may_head(row) or row[0] is above[0]
    if any(is_amount(cell_text(cell)) for cell in row):
        return False
    is_bold_too = is_bold(row) and is_bold(above) and not is_bold(below[0][1:]) and len(row) > 2
    has_one_corner = not row[0] or not above[0] or row[0] is above[0]
    return is_bold_too or (has_one_corner and shows_header([row, *below]))


def shows_header(rows: list[list[Cell]], count: int = 1) -> bool:
    """Whether the type or the figures show that the first rows are headers."""
    head, body = rows[:count], rows[count : count + _ROWS_TO_JUDGE]
    if not body or any(cell_text(cell).endswith(":") for cell in (head[0][0], body[0][0]) if len(head[0]) == 2):
        return False
    if is_bold(head[-1][1:]) and not all(is_bold(row[1:]) for row in body if any(row[1:])):
        return True
    above = [cell_text(cell) for cell in head[-1]]
    if len(above) == 2 and _is_named_value(head[-1], body):
        return False
    least = 1 if len(above) == 2 else 0.6  # a label's value may be a word above figures
    verdicts = [_heads(text, [cell_text(row[n]) for row in body], least) for n, text in enumerate(above)]
    is_matrix = not above[0] and all(above[1:]) and all(row[0] for row in body)
    return verdicts.count(True) > verdicts.count(False) or (is_matrix and len(above) > 2)


def _is_named_value(row: list[Cell], below: list[list[Cell]]) -> bool:
    """As in "Customer: Dana Whitfield" over an order's figures. The labels' own font tells, or the name's capitals."""
    value = cell_text(row[1])
    if is_figure(value) or is_bold(row[1:]):
        return False
    fonts, fonts_below = ([cell[0].font for cell in cells if cell] for cells in (row, below[0]))
    return (fonts == fonts_below and len(set(fonts)) == 2) or bool(row[0] and may_be_name(value))


def _heads(header: str, column: list[str], least: float) -> bool | None:
    """Whether a cell differs from the figures under it. None unless they are that share of the column."""
    below = [text for text in column if not NO_VALUE.fullmatch(text)]
    if not below or NO_VALUE.fullmatch(header):
        return None
    if sum(map(is_amount if is_figure(header) else is_figure, below)) >= least * len(below):
        return not is_amount(header)
    units = {text.lstrip("0123456789.,") if text[0].isdigit() else None for text in below}
    has_one_unit = len(below) > 1 and len(units) == 1 and None not in units and "" not in units
    return not header[0].isdigit() if has_one_unit else None


def _heads_words(rows: list[list[Cell]]) -> bool:
    """Two columns of words are labels and values, unless the first row has a type of its own or names a column."""
    head = {(piece.font, round(piece.size)) for piece in chain(*rows[0])}
    body = {(piece.font, round(piece.size)) for row in rows[1 : _ROWS_TO_JUDGE + 1] for piece in chain(*row)}
    has_own_type = len(head) == len(body) == 1 and head != body
    values = [cell_text(row[1]) for row in rows[: _ROWS_TO_JUDGE + 1]]
    is_named = bool(USUAL_HEADING.fullmatch(values[0])) and not any(map(USUAL_HEADING.fullmatch, values[1:]))
    return len(rows) > 2 and all(rows[0]) and rows[0][0] is not rows[0][1] and (has_own_type or is_named)


def header_texts(table: Table) -> list[list[str]]:
    """Every row repeats them, so a row with a very long cell is taken for no header after all."""
    texts = [[cell_text(cell) for cell in row] for row in table.rows[: table.headers]]
    if any(len(text) > _MAX_HEADER_CHARS for text in chain(*texts)):
        table.headers = 0
        return []
    return [list(map(without_stops, row)) for row in texts]


def unstacked(table: Table, is_headed: bool) -> Iterator[Table]:
    """The tables that stand one under the other in these rows. `is_headed`: the first has headers, if a page before.

    Headers end at a row that looks like another header. Unless it surely is one, the rows from there on have none.
    """
    rows, start, headers = table.rows, 0, table.headers
    has_amounts: dict[int, bool] = {}  # whether each column has held nothing else so far
    for place, row in enumerate(rows[:-1]):
        if place < start + headers or (is_lone(row) and (row[0] or len(row) > 2)):
            continue
        columns = [n for n, is_true in has_amounts.items() if is_true]
        is_sure = _heads_anew(rows[start : start + headers], row, rows[place + 1], columns) if has_amounts else None
        if is_sure is None and has_amounts == {1: False} and _has_amounts(row):
            is_sure = False  # two columns of words turn to figures
        if is_sure is None or not (is_sure or is_headed):
            for n, text in enumerate(map(cell_text, row[1:]), 1):
                if not NO_VALUE.fullmatch(text) and not text[0].islower():
                    has_amounts[n] = has_amounts.get(n, True) and is_amount(text)
            continue
        above = rows[place - 1]
        end = place - (is_sure and has_spanning_cell(above) and not above[0] and not _has_amounts(above))
        yield replace(table, rows=rows[start:end], headers=headers)
        start, headers = end, _last_header(rows[end:], place + 1 - end) if is_sure else 0
        is_headed, has_amounts = is_sure, {}
    yield replace(table, rows=rows[start:], headers=headers)


def _heads_anew(headers: list[list[Cell]], row: list[Cell], below: list[Cell], columns: list[int]) -> bool | None:
    """True if a row among the others is a header, False if it may be one, and None if it is not."""
    corner = cell_text(row[0])
    if corner and any(corner == cell_text(header[0]) for header in headers):
        return True if is_scale(row) or not _has_amounts(row) else None
    if not _may_head(row):
        return None
    texts = (cell_text(row[n]) for n in columns)
    words = {text for text in texts if not NO_VALUE.fullmatch(text) and not text[0].islower() and text[0] != "("}
    stands_out = is_bold(row) and not (any(below[1:]) and is_bold(below) and _has_amounts(below))
    if not words:
        return False if stands_out and not columns and not is_bold(below) else None
    if stands_out or (len(words) > 1 and (not corner or _are_successive(words))):
        return True
    return None if len(words) == 1 and any(map(is_bold, headers)) else False


def _are_successive(texts: set[str]) -> bool:
    years = sorted(int(text) for text in texts if text.isdecimal())
    return len(years) == len(texts) and years[-1] - years[0] < len(years)
