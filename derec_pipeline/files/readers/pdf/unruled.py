"""Tables that are told from the way their text lines up. Rules, where there are any, help."""

from collections.abc import Iterator
from itertools import chain, pairwise, product

from .blocks import Row, find_blocks, find_columns, overlapped
from .cells import Cell, Span, Table, cell_text, is_amount
from .headers import MAX_HEADER_ROWS, count_headers, is_scale, without_titles
from .lines import Box, Piece
from .wrapping import join_wrapped

_MAX_COLUMNS = 60
_FULL_RULE = 0.9  # of the width: a rule may stop a little short of the text's edges
_GROUP_STARTS, _GROUP_WIDTHS = range(1, 4), range(2, 7)  # in columns, of the headers that are looked for in repeats


def find_unruled(pieces: list[Piece], rules: list[Box]) -> Iterator[Table]:
    """Whatever is set out like a table. Some of it will be a list, code or a formula."""
    for block in find_blocks(pieces):
        columns = find_columns(block) if max(map(len, block)) <= _MAX_COLUMNS else []
        if not 1 < len(columns) <= _MAX_COLUMNS:
            continue
        top, bottom = block[0][0].y, block[-1][0].y
        between = [rule for rule in rules if top < rule.top == rule.bottom < bottom]
        floors = _rules_across(between, columns)
        lines = [_cells(row, columns) for row in block]
        _spread_headers(block, lines, columns, between)
        row_rules = _rules_across(between, columns[1:]) if len(columns) > 2 else floors
        rows = without_titles(join_wrapped(lines, row_rules))
        table = Table(rows, columns, count_headers(rows, _rows_over_rule(rows, floors)), is_ruled=bool(floors))
        _repeat_group_labels(rows[table.headers :])
        yield table


def _rules_across(rules: list[Box], columns: list[Span]) -> list[float]:
    left, right = columns[0][0], columns[-1][1]
    return sorted(r.top for r in rules if min(r.right, right) - max(r.left, left) > _FULL_RULE * (right - left))


def _rows_over_rule(rows: list[list[Cell]], floors: list[float]) -> int:
    """How many rows the first rule sets apart. None, if most rows have a rule."""
    above = [sum(next(chain(*row)).y < floor for row in rows) for floor in floors]
    above = [count for count in above if count]
    return above[0] if above and len(above) < max(2, len(rows) / 2) else 0


def _cells(row: Row, columns: list[Span]) -> list[Cell]:
    """A piece is in each column that it reaches, or in both that it stands between. A label may just run on."""
    cells: list[Cell] = [[] for _ in columns]
    for piece in row:
        under = overlapped(piece, columns)
        if not under:
            under = range(max(1, under.start - 1), min(len(columns), under.stop + 1)) or range(1)
        _put(piece, cells, range(1) if under.start == 0 else under)
    return cells


def _put(piece: Piece, cells: list[Cell], span: range) -> None:
    """Make one cell of those in the span, and add the piece to it."""
    merged = [*dict.fromkeys(chain(*cells[span.start : span.stop], [piece]))]
    for place, cell in enumerate(cells):
        if place in span or (cell and cell[0] in merged):
            cells[place] = merged


def _spread_headers(block: list[Row], lines: list[list[Cell]], columns: list[Span], rules: list[Box]) -> None:
    """Put a header in all its columns, where its underline or the repeats in the headers under it show them."""
    places = [place for place, line in enumerate(lines[: MAX_HEADER_ROWS + 1]) if any(line[1:])]
    for place, lower in pairwise(places):
        upper, names = list(dict.fromkeys(chain(*lines[place][1:]))), list(map(cell_text, lines[lower]))
        has_figures = any(map(is_amount, names)) and not is_scale(lines[lower])
        if has_figures or any(is_amount(piece.text) for piece in upper):
            break
        under = [rule for rule in rules if block[place][0].y < rule.top < block[lower][0].y]
        spans = _repeated_groups(names)
        over = [piece for piece in upper if spans and piece.left > columns[spans[0].start - 1][1]]
        if len(over) != len(spans) or not all(_is_over(*pair, columns) for pair in zip(over, spans, strict=True)):
            over = []
        for piece in upper:
            span = spans[over.index(piece)] if piece in over else _underlined(piece, upper, columns, under)
            _put(piece, lines[place], span)


def _is_over(piece: Piece, span: range, columns: list[Span]) -> bool:
    return columns[span.start - 1][1] < piece.centre < columns[span.stop - 1][1]


def _repeated_groups(names: list[str]) -> list[range]:
    """The columns under "2023" and "2024" in "Branch, Members, Loans, Members, Loans"."""
    for start, width in product(_GROUP_STARTS, _GROUP_WIDTHS):
        groups = (len(names) - start) // width
        if groups > 1 and all(names[start:]) and names[start:] == names[start : start + width] * groups:
            return [range(first, first + width) for first in range(start, len(names), width)]
    return []


def _underlined(piece: Piece, row: Row, columns: list[Span], rules: list[Box]) -> range:
    """The columns of the rule that stands under this header alone."""
    for rule in rules:
        if [other for other in row if rule.left < other.centre < rule.right] == [piece]:
            inside = [n for n, column in enumerate(columns) if rule.left < sum(column) / 2 < rule.right]
            if inside and inside[0] > 0:
                return range(inside[0], inside[-1] + 1)
    return range(0)


def _repeat_group_labels(rows: list[list[Cell]]) -> None:
    """A first column may name a group just once. If that is beside its middle row, it is still drawn first."""
    members = [row for row in rows if row[1]]
    if len(members) < 3 or any(is_amount(row[1][0].text) or not any(row[2:]) for row in members):
        return
    drawn_before = {row[0][-1].order + 1: row[0] for row in rows if row[0]}
    labels = [drawn_before.get(row[1][0].order, []) for row in members]
    if labels[0] and sum(map(bool, labels)) == len(drawn_before):
        last = labels[0]
        for row, label in zip(members, labels, strict=True):
            row[0] = last = label or ([] if "total" in row[1][0].text.lower() else last)
