"""A table that was found on a PDF's page, and how its rows are written."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

from ....inference.sentences import unwrap
from ..notation import named_rows, without_stops
from .lines import HYPHEN, RAISED, RAISED_END, Piece, level_rows

Cell = list[Piece]  # a merged cell is the same list in each place that it covers
Span = tuple[float, float]

_MAX_HEADER_CHARS = 200
_FIGURE = re.compile(
    rf"[(<>≤≥~≈+\-−–]? ?(?:[$€£¥]|[A-Z]{{3}} )? ?[-−]?[.,]?\d[\d.,:/ \u00a0\u202f±×x()\-−–%$€£*]*"
    rf"(?:[^\W\d]{{1,3}}|°[CF])?(?:{RAISED}.{{0,9}}{RAISED_END})?"
)
_YEAR = re.compile(rf"(?:19|20)\d\d(?:[-–/]\d{{2,4}})?(?:{RAISED}.*)?")
_NO_VALUE = re.compile(r"[-–—−.…]*|n/?a|n\.a\.", re.IGNORECASE)
_COLUMN_NAME = re.compile(  # no label has one of these as its value
    r"((job|full|first|last|common|start|end|due) )?"
    r"(name|role|title|position|description|definition|meaning|value|status|type|category|location|address"
    r"|country|city|capital|date|result|purpose|function|responsibility|comment|remark|detail|example|answer)s?",
    re.IGNORECASE,
)
_NAME = re.compile(r"[A-Z][\w.'’-]*( [A-Z][a-z][\w.'’-]*)+")
_MEASURE = re.compile(
    r"\b(amount|price|cost|total|value|rate|fee|number|result|size|time|year|budget)s?\b", re.IGNORECASE
)
_STOP = re.compile(r"[.?!](?= |$)")
_LEADER = re.compile(r"( ?[._…]){4,}")


@dataclass
class Table:
    rows: list[list[Cell]]
    columns: list[Span]
    headers: int = 0  # how many of the rows
    is_ruled: bool = False  # between some of its rows
    is_grid: bool = False

    @cached_property
    def pieces(self) -> list[Piece]:
        return list(dict.fromkeys(piece for row in self.rows for cell in row for piece in cell))


def is_figure(text: str) -> bool:
    return text.isdecimal() or (len(text) < 40 and bool(_FIGURE.fullmatch(text)))


def is_amount(text: str) -> bool:
    """A figure that is not a year, as a header's may be."""
    return is_figure(text) and not _YEAR.fullmatch(text)


def cell_text(cell: Cell) -> str:
    if len(cell) < 2:
        text = cell[0].text if cell else ""
    else:
        lines = [" ".join(piece.text for piece in row) for row in level_rows(cell)]
        text = " ".join(re.sub(r"(?<=[^\W\d])-$", HYPHEN, line) for line in lines).replace(f"{HYPHEN} ", HYPHEN)
    if len(text) > 3 and text[-1] in "._…":
        text = _LEADER.sub(" ", text).strip()
    return text[:-1] + "-" if text.endswith(HYPHEN) else text


def is_bold(row: list[Cell]) -> bool:
    pieces = list(chain.from_iterable(row))
    return bool(pieces) and all(piece.bold for piece in pieces)


def shows_header(rows: list[list[Cell]], count: int = 1) -> bool:
    """Whether the type or the figures show that the first rows are headers."""
    head, body = rows[:count], rows[count : count + 12]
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
    """As in "Customer: Dana Whitfield" over an order's figures. The labels' own font tells, or mixed units."""
    value = cell_text(row[1])
    if is_figure(value) or is_bold(row[1:]):
        return False
    fonts, fonts_below = ([cell[0].font for cell in cells if cell] for cells in (row, below[0]))
    if fonts == fonts_below and len(set(fonts)) == 2:
        return True
    texts = [cell_text(cells[1]) for cells in below]
    units = {text.strip("0123456789.,()-−–") for text in texts if is_figure(text)}
    return len(units) > 1 and bool(_NAME.fullmatch(value)) and not _MEASURE.search(value)


def _heads(header: str, column: list[str], least: float) -> bool | None:
    """Whether a cell differs from the figures under it. None unless they are that share of the column."""
    below = [text for text in column if not _NO_VALUE.fullmatch(text)]
    if not below or _NO_VALUE.fullmatch(header):
        return None
    if sum(map(is_amount if is_figure(header) else is_figure, below)) >= least * len(below):
        return not is_amount(header)
    units = {text.lstrip("0123456789.,") if text[0].isdigit() else None for text in below}
    has_one_unit = len(below) > 1 and len(units) == 1 and None not in units and "" not in units
    return not header[0].isdigit() if has_one_unit else None


def count_headers(rows: list[list[Cell]], is_set_apart: bool = False) -> int:
    """`is_set_apart`: a rule stands under the first row and under no other."""
    count = 1
    while count < min(4, len(rows) - 1) and _continues_header(rows[count - 1], rows[count], rows[count + 1 :]):
        count += 1
    first = [cell_text(cell) for cell in rows[0]]
    is_pairs = all(text.endswith(":") for text in first[::2]) and not first[1].endswith(":")
    if is_pairs or len(rows) < 2:
        return 0
    if shows_header(rows, count) or is_set_apart:
        return count
    if len(first) == 2:
        return int(_heads_words(rows))
    is_repeated = any(text and text == cell_text(cell) for text, cell in zip(first, rows[-1], strict=True))
    is_worded = not any(is_figure(text) or len(text) > 100 for text in first)
    return count if len(set(first)) > 2 and is_worded and not is_repeated else 0


def _heads_words(rows: list[list[Cell]]) -> bool:
    """Two columns of words are labels and values, unless the first row has a type of its own or names a column."""
    head = {(piece.font, round(piece.size)) for piece in chain(*rows[0])}
    body = {(piece.font, round(piece.size)) for row in rows[1:13] for piece in chain(*row)}
    has_own_type = len(head) == len(body) == 1 and head != body
    values = [cell_text(row[1]) for row in rows[:13]]
    is_named = bool(_COLUMN_NAME.fullmatch(values[0])) and not any(map(_COLUMN_NAME.fullmatch, values[1:]))
    return len(rows) > 2 and all(rows[0]) and rows[0][0] is not rows[0][1] and (has_own_type or is_named)


def _continues_header(above: list[Cell], row: list[Cell], below: list[list[Cell]]) -> bool:
    texts = [cell_text(cell) for cell in row]
    if not any(row[1:]) or len({id(cell) for cell in row}) == 1:
        return False
    if any(cell and cell is beside and under is not row[n + 1] for n, (cell, beside, under) in _trios(above, row)):
        return True
    if any(map(is_amount, texts)):
        return False
    is_bold_too = is_bold(row) and is_bold(above) and not is_bold(below[0][1:]) and len(row) > 2
    return is_bold_too or ((not row[0] or not above[0] or row[0] is above[0]) and shows_header([row, *below[:40]]))


def _trios(above: list[Cell], row: list[Cell]) -> list[tuple[int, tuple[Cell, Cell, Cell]]]:
    return [(n, (cell, beside, row[n])) for n, (cell, beside) in enumerate(pairwise(above))]


def header_texts(table: Table) -> list[list[str]]:
    """Every row repeats them, so a row with a very long cell is taken for no header after all."""
    texts = [[cell_text(cell) for cell in row] for row in table.rows[: table.headers]]
    if any(len(text) > _MAX_HEADER_CHARS for text in chain(*texts)):
        table.headers = 0
        return []
    return [list(map(without_stops, row)) for row in texts]


def written_rows(rows: list[list[Cell]], headers: list[list[str]]) -> list[str]:
    texts = [[cell_text(cell) for cell in row] for row in rows]
    if not headers:
        return [text for row in texts for text in _as_pairs(row)]
    for row in texts:
        if _STOP.search(" ".join(row[:-1])) and len(set(row)) > 1:
            row[:-1] = [_unstopped(text) if _STOP.search(text) else text for text in row[:-1]]
        if row[0] and not any(row[1:]) and len(row) > 2:
            row[:] = [row[0]] * len(row)  # a subheading
    written = list(named_rows([*headers, *texts], len(headers)))
    names = dict.fromkeys(chain(*headers))
    unused = [name for name in names if name and not any(unwrap(name) in row for row in written)]  # over no values
    return [*unused, *written]


def _unstopped(cell: str) -> str:
    return without_stops(cell) if len(cell) < 30 else cell.rstrip(".")


def _as_pairs(row: list[str]) -> list[str]:
    cells = [
        text for place, text in enumerate(row) if text and (not place or text != row[place - 1] or is_figure(text))
    ]
    if len(cells) == 2 or (len(cells) % 2 == 0 and all(text.endswith(":") for text in cells[::2])):
        return [f"{without_stops(label)}: {value}" for label, value in zip(cells[::2], cells[1::2], strict=True)]
    return ["; ".join(cells).replace(":; ", ": ")] if cells else []
