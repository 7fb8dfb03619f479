"""A PDF's page in reading order, with each row of its tables written out with the headers."""

import re
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

from .cells import Span, Table, cell_text, is_bold, is_figure, written_rows
from .columns import split_columns
from .grids import find_grids
from .headers import header_texts, shows_header, unstacked
from .lines import Box, Line, Piece, Role, drawn_lines, level_rows, median
from .lookalikes import is_table
from .unruled import find_unruled

_MAX_TYPED_RULES = 100  # on a page
_CONTENTS = re.compile(r"(table of )?contents|index|list of \w+", re.IGNORECASE)
_TYPED_RULE = re.compile(r"[-=_─━═–—]{3}[-=_─━═–—+ ]*")
_CONTINUED = re.compile(r"\bcont(inued|inues|'?d|\.)", re.IGNORECASE)


@dataclass
class _Open:
    """The last table, which may go on over the page."""

    headers: list[list[str]]
    columns: list[Span]
    page: int
    figures: list[bool | None]  # whether each column holds figures, where that is known


class PageReader:
    def __init__(self) -> None:
        self._open: _Open | None = None

    def read(self, lines: list[Line], rules: list[Box]) -> list[Line]:
        page = lines[0].page
        body = [line for line in lines if line.role is not Role.ROW]
        pieces = [piece for line in body for piece in line.pieces if not piece.askew]
        marginal = {piece for line in body if line.role is Role.MARGINAL for piece in line.pieces}
        tables = list(find_grids(pieces, rules))
        taken = {piece for table in tables for piece in table.pieces}
        inner = [piece for piece in pieces if piece not in marginal]
        free = [piece for piece in inner if piece not in taken]
        if not tables and len(level_rows(free)) == len(free) and not _is_staggered(free):
            self._open = None
            return lines
        typed = _typed_rules(body)
        for part in split_columns([piece for piece in free if piece not in typed]):
            tables += find_unruled(part, [*rules, *typed.values()])
        is_contents = any(_CONTENTS.fullmatch(line.text) for line in lines)
        tables.sort(key=lambda table: min(piece.order for piece in table.pieces))
        rows = [line for line in lines if line.role is Role.ROW]
        taken = set()
        for table in tables:
            own = table.pieces
            headers = self._headers(table, page, inner, is_contents)
            if headers is not None:
                taken.update(own, (piece for piece in typed if _adjoins(piece, table)))
                place = Line.of([min(own, key=attrgetter("order"))], page)
                for stacked in unstacked(table, bool(headers)):
                    headers = headers if stacked.rows[0] is table.rows[0] else header_texts(stacked)
                    rows += map(place.as_row, written_rows(stacked, headers))
            if len(table.rows) == 1 and is_bold(table.rows[0]) and not any(is_figure(piece.text) for piece in own[:1]):
                headers = [[cell_text(cell) for cell in table.rows[0]]]  # the page ends under the header
            if headers is not None and _is_last(own, inner):
                self._open = _Open(headers, table.columns, page, _figure_columns(table) if len(table.rows) > 1 else [])
        if not taken and all(a.order < b.order for a, b in pairwise(pieces)):
            return lines
        rest = sorted((p for line in body for p in line.pieces if p not in taken), key=attrgetter("order"))
        read = drawn_lines(rest, page)
        for line in read:
            line.role = Role.MARGINAL if line.pieces[0] in marginal else Role.BODY
        return sorted([*read, *rows], key=lambda line: line.pieces[0].order)

    def _headers(self, table: Table, page: int, others: list[Piece], is_contents: bool) -> list[list[str]] | None:
        """Its own, or those of the table that it carries on. None if it is no table."""
        last = self._open
        if last and last.page == page - 1 and _is_first(table.pieces, others):
            self._open = None
            own = header_texts(table)
            if own and own == last.headers:
                return own
            is_new = own and shows_header(table.rows, table.headers)
            first = [[cell_text(cell) for cell in table.rows[0]]]
            fitted = None if is_new or first == last.headers else _fitted(table, last.columns)
            if fitted and _holds_the_like(fitted, last):
                table.rows, table.columns, table.headers = fitted.rows, fitted.columns, 0
                return last.headers
        return header_texts(table) if is_table(table, is_contents) else None


def _typed_rules(lines: list[Line]) -> dict[Piece, Box]:
    """Lines of dashes, which stand for rules in a typed table."""
    dashes = [line for line in lines if _TYPED_RULE.fullmatch(line.text)][:_MAX_TYPED_RULES]
    boxes = {line: Box(line.left, line.y, line.right, line.y) for line in dashes}
    return {piece: box for line, box in boxes.items() for piece in line.pieces}


def _adjoins(piece: Piece, table: Table) -> bool:
    is_level = table.pieces[0].y - 2 * piece.size < piece.y < table.pieces[-1].y + 2 * piece.size
    return is_level and piece.left < table.columns[-1][1] and table.columns[0][0] < piece.right


def _is_first(table: list[Piece], page: list[Piece]) -> bool:
    top = min(piece.y for piece in table)
    return all(_CONTINUED.search(piece.text) for piece in page if piece.y < top - 1)


def _is_last(table: list[Piece], page: list[Piece]) -> bool:
    """Only small print stands under it."""
    bottom = max(piece.y for piece in table)
    size = min(table[-1].size, median(piece.size for piece in page[:: len(page) // 50 + 1]))
    under = (piece for piece in page if piece.y > bottom and piece.size > 0.95 * size)
    return all(_CONTINUED.search(piece.text) for piece in under)


def _is_staggered(pieces: list[Piece]) -> bool:
    """Columns whose lines never share a baseline."""
    return sum(abs(after.left - piece.left) > 7 * piece.size for piece, after in pairwise(pieces)) > len(pieces) / 2


def _holds_the_like(table: Table, last: _Open) -> bool:
    pairs = zip(_figure_columns(table), last.figures, strict=False)
    return all(own is None or other is None or own == other for own, other in pairs)


def _figure_columns(table: Table) -> list[bool | None]:
    columns = [
        [is_figure(cell[0].text) for cell in column if cell]
        for column in zip(*table.rows[table.headers :][:12], strict=True)
    ]
    return [sum(column) > len(column) / 2 if column else None for column in columns]


def _fitted(table: Table, columns: list[Span]) -> Table | None:
    """The table with these columns, if its own are the same or most of them."""
    places = [max(range(len(columns)), key=lambda n: _overlap(own, columns[n])) for own in table.columns]
    fits = all(_overlap(own, columns[n]) > -10 for own, n in zip(table.columns, places, strict=True))
    if len(table.columns) == len(columns):
        shifts = [own[0] - column[0] for own, column in zip(table.columns, columns, strict=True)]
        is_shifted = max(shifts) - min(shifts) < 20  # facing pages may have other margins
        return Table(table.rows, table.columns) if fits or is_shifted else None
    if not fits or len(set(places)) < len(places) or len(places) < min(len(table.rows), 0.7 * len(columns)):
        return None
    return Table(
        [[row[places.index(n)] if n in places else [] for n in range(len(columns))] for row in table.rows], columns
    )


def _overlap(one: Span, other: Span) -> float:
    return min(one[1], other[1]) - max(one[0], other[0])
