"""Lists, contents, code, formulas, charts and the names under a title line up as tables do. They stay as they are."""

import re
from itertools import chain, pairwise
from operator import attrgetter

from .blocks import overlapped
from .cells import TWO_FIGURES, Cell, Table, cell_text, figure_columns, is_amount, is_bold, is_figure, is_lone
from .headers import shows_header
from .lines import RAISED, median

_MARKER = re.compile(rf"\W|o|[(\[]?(\d{{1,3}}|[a-zA-Z]|[ivxIVX]{{1,5}})[.)\]:]|\[.{{1,20}}\]|{RAISED}.{{0,5}}")
_SECTION = re.compile(r"[A-Z]?\d{0,3}(\.\d{1,3})*\.?")
_LEADER = re.compile(r"(\. ?){4}")
_CODE = re.compile(r"[=;{}#\\]|//|\w\(|<-|^>")
_FORMULA = re.compile("[=∼∑∫√∂∈→\U0001d400-\U0001d7ff]")
_LABEL = re.compile(r"[^\W\d]|\d{4}|\d:\d\d")  # a word, a year or a time
_NO_PAGE_NUMBER = re.compile(r"\d[.,]\d|\d{4}|[$€£¥%]")
_FORMULA_NUMBER = re.compile(r"\([\d.]+[a-z]?\)")


def is_table(table: Table, is_contents: bool) -> bool:
    """`is_contents`: the page has a heading such as "Contents"."""
    rows = [row for row in table.rows[table.headers :] if not is_lone(row)]
    if not rows:
        return False
    if table.is_grid:
        return len(table.rows) > 1 or (len(table.columns) == 2 and len(cell_text(rows[0][0])) < 40)
    texts = [[cell_text(cell) for cell in row] for row in rows]
    has_header = bool(table.headers) and shows_header(table.rows, table.headers)
    if _is_ragged(table, rows) or _is_prose(table) or _is_contents(table, texts, is_contents, has_header):
        return False
    if table.headers and not table.rows[0][0] and len(rows) < 3 and all(_is_heading(row) for row in texts):
        return False  # a running header over a heading
    if table.headers and table.is_ruled:
        return True
    is_marked = bool(table.headers) and is_bold(table.rows[0])
    has_colons = sum(row[0].endswith(":") for row in texts) > 0.7 * len(texts)
    figures = sum(is_figure(text) for row in texts for text in row[1:]) / len(texts)  # in a row
    if _is_list(table, figures) or _is_code(table, texts, has_header or has_colons):
        return False
    if sum(any(map(_FORMULA.search, row)) for row in texts) >= len(texts) / 2 and not is_marked:
        return False
    if not has_header and all(_FORMULA_NUMBER.fullmatch(row[-1]) for row in texts):
        return False
    if not figures and not (_is_drawn_by_row(table) or _is_filled_in(table) or has_colons):
        return False  # the columns of an index, or a chart's legend
    if has_header:
        return len(rows) > 1 or is_marked or (len(texts[0]) > 2 and all(texts[0][1:]) and all(table.rows[0][1:]))
    if has_colons:
        return len(rows) > 1
    is_worded = all(_LABEL.search(row[0]) and len(row[0]) < 70 for row in texts)
    if table.headers:
        return len(rows) > 1 and _is_drawn_by_row(table) and all(table.rows[0][1:])
    if figures > 0.7:
        is_axes = len(table.columns) == 2 and all(is_amount(row[0]) for row in texts)  # at both sides of a chart
        return not is_axes and (len(rows) > 2 or (len(rows) == 2 and is_worded and not is_figure(texts[0][0])))
    is_paired = _is_drawn_by_row(table) or _is_filled_in(table)
    return len(rows) > 2 and is_paired and is_worded and (len(table.columns) == 2 or figures > 0.3)


def _is_filled_in(table: Table) -> bool:
    """A flattened form draws its values last, in a font of their own."""
    fonts = {tuple(piece.font for piece in chain(*row)) for row in table.rows}
    return len(fonts) == 1 and len(set(fonts.pop())) == len(table.columns) == 2


def _is_heading(row: list[str]) -> bool:
    return bool(row[0] and _SECTION.fullmatch(row[0])) and not any(map(is_figure, row[1:]))


def _is_ragged(table: Table, rows: list[list[Cell]]) -> bool:
    cells = list({id(cell): cell for row in rows for cell in row if cell}.values())
    spanning = sum(len(overlapped(cell[0], table.columns)) > 1 for cell in cells)
    is_aligned = table.is_ruled or bool(figure_columns(rows, is_amount)) or _lines_up(table)
    return len(cells) < 0.5 * len(rows) * len(table.columns) or spanning > len(rows) / 2 or not is_aligned


def _is_prose(table: Table) -> bool:
    """Columns of prose that were not told apart, or prose whose lines are numbered."""
    pieces = table.pieces
    if not _is_drawn_by_row(table) and sum(len(piece.text) > 35 for piece in pieces) > len(pieces) / 5:
        return True
    starts = [row[0][0].text for row in table.rows if row[0]]
    return sum(len(text) > 40 and text[0].islower() for text in starts) > len(starts) / 4


def _is_list(table: Table, figures: float) -> bool:
    """A table whose rows are numbered has a header over the numbers, or figures beside them."""
    labels = [cell_text(row[0]) for row in table.rows]
    is_marker = [bool(_MARKER.fullmatch(label) or (figures < 0.7 and _SECTION.fullmatch(label))) for label in labels]
    has_header = bool(table.headers) and len(labels[0]) > 0 and (not is_marker[0] or labels[0] == "#")
    is_matrix = bool(table.headers) and not labels[0] and len(table.columns) > 2
    return sum(is_marker) > len(labels) / 2 and not has_header and not is_matrix


def _is_code(table: Table, texts: list[list[str]], is_labelled: bool) -> bool:
    pieces = table.pieces
    if sum(piece.monospaced for piece in pieces) < 0.7 * len(pieces):
        return False
    has_signs = sum(any(map(_CODE.search, row)) for row in texts) > len(texts) / 4
    return has_signs or not is_labelled or any(TWO_FIGURES.search(piece.text) for piece in pieces)


def _is_drawn_by_row(table: Table) -> bool:
    """Unlike blocks of text that happen to stand side by side."""
    orders = [[piece.order for piece in chain(*row[1:])] for row in table.rows if any(row[1:])]
    starts = [row[0][0].order for row in table.rows if row[0]]
    is_by_column = len(starts) > 1 and max(starts) < min(map(min, orders))
    return not is_by_column and sum(max(above) > min(row) for above, row in pairwise(orders)) <= len(orders) / 3


def _lines_up(table: Table) -> bool:
    """Most cells of each column share their left edge, their right edge or their centre, or are figures."""
    for column in zip(*(row for row in table.rows[table.headers :] if any(row[1:])), strict=True):
        pieces = [cell[0] for cell in column if cell and not is_figure(cell[0].text)]
        counts = []
        for edge in map(attrgetter, ("left", "right", "centre")):
            usual = median(map(edge, pieces))
            counts.append(sum(abs(edge(piece) - usual) < 2 for piece in pieces))
        if len(pieces) > len(column) / 2 and max(counts) <= len(pieces) / 2:
            return False
    return True


def _is_contents(table: Table, texts: list[list[str]], is_titled: bool, has_header: bool) -> bool:
    has_leaders = sum(bool(_LEADER.search(piece.text)) for piece in table.pieces) > len(texts) / 3
    has_figures = any(is_figure(text) for row in texts for text in row[1:-1])
    if has_leaders and not has_figures and not any(_NO_PAGE_NUMBER.search(row[-1]) for row in texts):
        return True
    numbers = [int(row[-1]) for row in texts if row[-1].isdecimal() and len(row[-1]) < 5]
    if len(numbers) < 0.7 * len(texts):
        return False
    if is_titled and not has_header:
        return True
    is_numbered = all(_SECTION.fullmatch(row[0]) for row in texts)
    is_plain = (len(numbers) > 3 or is_numbered) and not has_header
    return numbers == sorted(numbers) and not has_figures and is_plain
