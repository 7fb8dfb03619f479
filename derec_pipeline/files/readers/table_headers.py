"""Tell a table's headers from its other rows, by what the cells hold and how they look."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_MAX_HEADER_ROWS, _MAX_HEADING_CHARS = 4, 200
_FIGURE = re.compile(r"[^\w]{0,4}(?:[A-Z]{3} ?)?\d[\d\s.,:/^%–+-]*(?:E[+-]\d+|[^\W\d]{1,3})?[^\w]{0,3}")
_PERIOD = re.compile(r"(?:FY ?)?(?:1[89]|20)\d\d(?:[/–-]\d\d(?:\d\d|-\d\d)?| ?[QH]\d)?\W{0,2}|\d\d?[–-]\d\d|\d\d\+")
_UNIT_SIGN = re.compile(r"[%$€£¥]")


@dataclass(eq=False, slots=True)
class Cell:
    """A merged cell is the same object in each place that it covers."""

    text: str
    stands_out: bool = False  # bold or shaded
    is_heading: bool = False  # the file itself says so

    def is_figure(self) -> bool:
        return len(self.text) < 40 and bool(_FIGURE.fullmatch(self.text))


Row = dict[int, Cell]  # those with text, in the order of their columns. An empty row parts two tables


def is_lone(row: Row) -> bool:
    """Whether it has at most one cell, as a title or a note has."""
    return len(set(row.values())) < 2


def count_header_rows(rows: Sequence[Row], left: int, is_open: bool = True) -> int:
    """How many of the first rows are headers. Unless `is_open`, a table is under way, and it takes more to end it."""
    first = rows[0]
    if len(rows) < 2:
        return 0
    if is_lone(first):  # one heading over several columns, beside an empty corner
        over_headers = next(iter(first)) > left and len(first) > 1 and not is_lone(rows[1])
        return _count_levels(rows) if over_headers and count_header_rows(rows[1:], left, is_open) else 0
    return _count_levels(rows) if _is_header(first, rows[1:], is_open) else 0


def _is_header(row: Row, below: Sequence[Row], is_open: bool) -> bool:
    cells = list(dict.fromkeys(row.values()))
    below = [other for other in below if not is_lone(other)]
    if any(len(cell.text) > _MAX_HEADING_CHARS for cell in cells) or not below:
        return False
    if all(cell.is_heading for cell in cells):
        return True
    is_marked = stands_out(row) and not all(map(stands_out, below))
    has_corner = next(iter(row)) > next(iter(below[-1]))
    if not _are_labels(row, below):
        return is_marked and is_open and "total" not in cells[0].text.casefold()
    if is_marked:
        return is_open or _has_figures_below(row, below[:2])
    if any(cell.text.endswith(":") for cell in cells) and any(next(iter(r.values())).text[-1] == ":" for r in below):
        return False  # a form
    if not has_corner and all(len(set(other.values())) == 2 for other in (row, *below)):
        return _heads_two_columns(cells, [next(reversed(other.values())) for other in below], is_open)
    is_brief = all(len(cell.text) < 60 for cell in cells)
    if is_open:
        return is_brief or _has_figures_below(row, below)
    return len(row) >= len(below[0]) - 1 and _has_figures_below(row, below[:1])


def _heads_two_columns(cells: Sequence[Cell], values: Sequence[Cell], is_open: bool) -> bool:
    """Two columns may instead hold labels and their values, which are of different kinds from row to row."""
    label, heading = cells
    if heading.is_figure() or (label.stands_out and not heading.stands_out):
        return False
    kinds = {kind_of(value) for value in values if any(map(str.isalnum, value.text)) and value.text.lower() != "n/a"}
    if len(kinds) != 1:
        return False
    return any(value.is_figure() for value in values) or (is_open and len(heading.text) < 30)


def _count_levels(rows: Sequence[Row]) -> int:
    most = min(_MAX_HEADER_ROWS, len(rows) - 1)
    return next((count for count in range(1, most) if not _is_subheader(*rows[count - 1 :])), most)


def _is_subheader(above: Row, row: Row, *below: Row) -> bool:
    """A further row is a header if it divides a heading above it, or names units beside an empty corner."""
    own = {column: cell for column, cell in row.items() if above.get(column) is not cell}
    if not own or any(len(cell.text) > _MAX_HEADING_CHARS for cell in own.values()):
        return False
    wide = [column for column, cell in above.items() if above.get(column + 1) is cell]
    divides = any(column in own and own.get(column + 1, own[column]) is not own[column] for column in wide)
    has_corner = next(iter(own)) > next(iter(below[0]))
    if all(cell.is_heading for cell in own.values()) or (divides and has_corner):
        return True
    if (is_lone(own) and not has_corner) or not _are_labels(own, below):
        return False
    is_marked = stands_out(row) and not stands_out(below[-1])
    repeats = len({cell.text for cell in own.values()}) < len(set(own.values()))
    if divides and (is_marked or repeats):
        return True
    return (divides or has_corner or is_marked or len(above) < len(row)) and _has_figures_below(own, below[:2])


def _are_labels(row: Row, below: Sequence[Row]) -> bool:
    """Words, or years and dates that stand over something else."""
    figures = {column: cell for column, cell in row.items() if cell.is_figure()}
    if not all(_PERIOD.fullmatch(cell.text) for cell in figures.values()):
        return False
    for column in figures:
        under = [other[column].text for other in below if column in other]
        if not under or all(map(_PERIOD.fullmatch, under)):
            return False
    return True


def _has_figures_below(row: Row, below: Sequence[Row]) -> bool:
    return any(cell.is_figure() for other in below for column, cell in other.items() if column in row)


def stands_out(row: Row) -> bool:
    """The corner of a header is often left plain."""
    return all(cell.stands_out for cell in list(row.values())[len(row) > 1 :])


def is_amount(cell: Cell) -> bool:
    """A figure that is no year or date, and so cannot be a label."""
    return cell.is_figure() and not _PERIOD.fullmatch(cell.text)


def kind_of(cell: Cell) -> str:
    if not cell.is_figure():
        return "words"
    return "".join(_UNIT_SIGN.findall(cell.text)) or "number"
