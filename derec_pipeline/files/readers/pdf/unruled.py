"""Tables that are told from the way their text lines up. Rules, where there are any, help."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, chain, pairwise, product

from .blocks import Row, find_blocks, find_columns, is_within, overlapped
from .cells import Cell, Span, Table, cell_text, count_headers, is_amount, is_bold, is_figure
from .lines import Box, Piece, median

_MAX_COLUMNS = 60
_UNIT = re.compile(r"[(\[].*[)\]]")


def find_unruled(pieces: list[Piece], rules: list[Box]) -> Iterator[Table]:
    """Whatever is set out like a table. Some of it will be a list, code or a formula."""
    for block in find_blocks(pieces):
        columns = find_columns(block) if max(map(len, block)) <= _MAX_COLUMNS else []
        if not 1 < len(columns) <= _MAX_COLUMNS:
            continue
        top, bottom = block[0][0].y, block[-1][0].y
        left, right = columns[0][0], columns[-1][1]
        between = [r for r in rules if top < r.top == r.bottom < bottom and r.left < right and left < r.right]
        floors = sorted(rule.top for rule in between if rule.right - rule.left > 0.9 * (right - left))
        lines = [_cells(row, columns) for row in block]
        _spread_headers(block, lines, columns, between)
        rows = _rows(block, lines, floors)
        table = Table(rows, columns, _rows_over_rule(rows, floors) or count_headers(rows), is_ruled=bool(floors))
        _repeat_group_labels(rows[table.headers :])
        yield table


def _rows_over_rule(rows: list[list[Cell]], floors: list[float]) -> int:
    """Where few rows have a rule under them, the first rule sets off the headers, unless it sets off a total."""
    if not floors or len(floors) >= max(2, len(rows) / 2) or cell_text(rows[0][0]).endswith(":"):
        return 0
    count = sum(max(piece.y for piece in chain(*row)) < floors[0] for row in rows)
    has_amounts = any(is_amount(piece.text) and piece.text[0] != "(" for row in rows[1:count] for piece in chain(*row))
    if count > min(4, len(rows) / 2) or has_amounts:
        return 0
    return max(count, count_headers(rows))


def _cells(row: Row, columns: list[Span]) -> list[Cell]:
    if is_within(row, columns):
        return [[piece] for piece in row]
    cells: list[Cell] = [[] for _ in columns]
    for piece in row:
        under = overlapped(piece, columns)
        place = under[0] if under else min(range(len(columns)), key=lambda n: abs(sum(columns[n]) / 2 - piece.centre))
        cells[place].append(piece)
    return cells


def _spread_headers(block: list[Row], lines: list[list[Cell]], columns: list[Span], rules: list[Box]) -> None:
    """Put a header that stands over several columns in each of them."""
    places = [place for place, row in enumerate(block[:5]) if row[-1].left > columns[0][1]]
    for place, lower in pairwise(places):
        row, names = block[place], [cell_text(cell) for cell in lines[lower]]
        if any(is_amount(piece.text) for piece in row) or any(map(is_amount, names)) or len(row) >= len(columns):
            break
        upper = [piece for piece in row if piece.left > columns[0][1]]
        under = [rule for rule in rules if row[0].y < rule.top < block[lower][0].y and rule.left > columns[0][1]]
        spans = _repeated_groups(names)
        over = [piece for piece in upper if spans and piece.left > columns[spans[0].start - 1][1]]
        if spans and len(over) == len(spans):
            upper = over
        else:
            spans = [_span(piece, upper, columns, under) for piece in upper]
        if any(len(span) > 1 for span in spans) and all(a.stop <= b.start for a, b in pairwise(spans)):
            kept = [[piece for piece in cell if piece not in upper] for cell in lines[place]]
            for piece, span in zip(upper, spans, strict=True):
                kept[span.start : span.stop] = [[*chain(*kept[span.start : span.stop]), piece]] * len(span)
            lines[place] = kept


def _repeated_groups(names: list[str]) -> list[range]:
    """The columns under "2023" and "2024" in "Branch, Members, Loans, Members, Loans"."""
    for start, width in product(range(1, 4), range(2, 7)):
        groups = (len(names) - start) // width
        if groups > 1 and all(names[start:]) and names[start:] == names[start : start + width] * groups:
            return [range(first, first + width) for first in range(start, len(names), width)]
    return []


def _span(piece: Piece, row: Row, columns: list[Span], rules: list[Box]) -> range:
    """The columns over which a header is underlined, or else centred."""
    for rule in rules:
        if rule.left < piece.centre < rule.right and sum(rule.left < other.centre < rule.right for other in row) == 1:
            inside = [n for n, column in enumerate(columns) if rule.left < sum(column) / 2 < rule.right]
            if inside:
                return range(inside[0], inside[-1] + 1)
    under = overlapped(piece, columns)
    if len(under) == 1:
        left, right = columns[under[0]]
        if min(abs(left - piece.left), abs(right - piece.right), abs((left + right) / 2 - piece.centre)) < 1:
            return under
    low = max((other.right for other in row if other.right < piece.left), default=columns[0][1])
    high = min((other.left for other in row if other.left > piece.right), default=columns[-1][1] + 1)
    start, stop = (under.start, under.stop) if under else (max(0, under.start - 1), min(len(columns), under.stop + 1))
    while len(row) == 1 and start > 1 and stop < len(columns) and low < columns[start - 1][0] < columns[stop][1] < high:
        start, stop = start - 1, stop + 1
    return range(start, stop)


def _rows(block: list[Row], lines: list[list[Cell]], floors: list[float]) -> list[list[Cell]]:
    """Join the lines of cells that are wrapped."""
    ys = [row[0].y for row in block]
    steps = [0.0, *(below - y for y, below in pairwise(ys)), 0.0]
    fullest = max(map(len, block))
    row_step = median(max(steps[n : n + 2]) for n, row in enumerate(block) if len(row) == fullest)
    labelled = sum(bool(line[0]) and any(line[1:]) for line in lines)
    if labelled > 2:  # the steps between rows are the widest ones
        row_step = max(row_step, sorted(steps, reverse=True)[labelled - 2])
    bands = [bisect_left(floors, y) for y in ys]
    is_banded = len(set(bands)) > max(3, sum(len(row) == fullest for row in block) * 0.8)
    by_order = _wrapped_by_order(block)
    rows = lines[:1]
    for place, line in enumerate(lines[1:], 1):
        step, size, above = steps[place], block[place][0].size, rows[-1]
        if bands[place] != bands[place - 1] or _has_spanning_cell(above):
            is_wrapped = False
        elif len(rows) == 2 and _has_spanning_cell(rows[0]) and not any(above[1:]):
            is_wrapped = True  # the first header stands between the two rows of the others
        elif _has_own_figures(above, line):
            is_wrapped = False
        elif place in by_order:
            is_wrapped = by_order[place] or (step < 0.8 * size and not any(above[1:]))
        else:
            is_tight = step < 0.8 * size or step < min(1.55 * size, 0.88 * row_step)
            is_wrapped = is_banded or is_tight or (step < 1.55 * size and _carries_on(above, line, len(rows) == 1))
        if is_wrapped:
            rows[-1] = [cell + more for cell, more in zip(above, line, strict=True)]
        else:
            rows.append(line)
    return rows


def _wrapped_by_order(block: list[Row]) -> dict[int, bool]:
    """Where cells are drawn whole and in order, that tells of some lines whether they carry on the row above."""
    orders = [[piece.order for piece in row] for row in block]
    firsts, lasts = list(map(min, orders)), list(map(max, orders))
    if len(block) > 2 and firsts[-1] < lasts[0] and sum(len(row) > 1 for row in block) > len(block) / 2:
        return {}  # it is drawn a column at a time
    last_above = [-1, *accumulate(lasts, max)]
    first_below = list(accumulate(reversed(firsts), min))[::-1]
    known = (n for n in range(len(block)) if first_below[n] < max(last_above[n], firsts[n]))
    return {n: first_below[n] < last_above[n] for n in known}


def _has_own_figures(above: list[Cell], line: list[Cell]) -> bool:
    """A figure is not wrapped, though a cell's words may end in one."""
    amounts = 0
    for upper, lower in zip(above, line, strict=True):
        if upper and lower and is_figure(lower[0].text):
            amounts += 2 if is_figure(upper[-1].text) else is_amount(lower[0].text)
        if amounts > 1:
            return True
    return False


def _has_spanning_cell(row: list[Cell]) -> bool:
    return len(set(map(id, row))) < len(row)


def _carries_on(above: list[Cell], line: list[Cell], is_first: bool) -> bool:
    """Where all lines are evenly spaced, only the words and the empty cells tell."""
    texts = [cell[0].text for cell in line if cell]
    has_figures = any(map(is_amount, texts))
    is_like_header = (is_bold(above) and is_bold(line) and any(line[1:])) or all(map(_UNIT.fullmatch, texts))
    if is_first and is_like_header and not any(is_amount(piece.text) for piece in chain(*above, *line)):
        return True
    if not line[0]:
        return not has_figures and (len(texts) < max(2, len(line) - 1) or any(text[0].islower() for text in texts))
    is_lower = texts[0][0].islower() and bool(above[0]) and not above[0][0].text[0].islower()
    return is_lower and (not any(above[1:]) or not all(line))


def _repeat_group_labels(rows: list[list[Cell]]) -> None:
    """A first column may name a group just once. If that is beside its middle row, it is still drawn first."""
    if len(rows) < 3 or len(rows[0]) < 3 or sum(not row[0] for row in rows) < max(2, len(rows) / 3):
        return
    for row, above in pairwise(reversed(rows)):
        if row[0] and not above[0] and above[1] and 0 < above[1][0].order - row[0][0].order < 5 * len(row):
            above[0] = row[0]
    for above, row in pairwise(rows):
        if rows[0][0] and not row[0] and row[1] and not is_amount(row[1][0].text):
            row[0] = [] if "total" in row[1][0].text.lower() else above[0]
