"""Tables whose cells are enclosed by rules."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np

from .cells import Cell, Table, is_amount, is_figure
from .headers import count_headers
from .lines import WRAP_STEP, Box, Piece, level_rows
from .wrapping import join_wrapped

_MAX_RULES = 500  # each way, on a page
_MAX_CELLS = 10_000
_REACH = 3.5  # how far a rule may stop short of another


def find_grids(pieces: list[Piece], rules: list[Box]) -> Iterator[Table]:
    free = pieces
    for across, down in _networks(rules):
        xs = _levels([rule.left for rule in down], min(r.left for r in across), max(r.right for r in across))
        ys = _levels([rule.top for rule in across], min(r.top for r in down), max(r.bottom for r in down))
        if len(xs) < 3 or len(ys) < 2 or len(xs) * len(ys) > _MAX_CELLS:
            continue
        inside = [piece for piece in free if xs[0] < piece.centre < xs[-1] and ys[0] < _middle(piece) < ys[-1]]
        table = _table(inside, xs, ys, across, down) if len(inside) > 1 else None
        if table:
            taken = set(inside)
            free = [piece for piece in free if piece not in taken]
            yield table


def _middle(piece: Piece) -> float:
    return piece.y - 0.3 * piece.size


def _networks(rules: list[Box]) -> Iterator[tuple[list[Box], list[Box]]]:
    """The level and the upright rules of each set that hangs together."""
    across = [rule for rule in rules if rule.top == rule.bottom][:_MAX_RULES]
    down = [rule for rule in rules if rule.left == rule.right][:_MAX_RULES]
    if not across or not down:
        return
    left, y, right, _ = np.array(across).T[:, :, None]
    x, top, _, bottom = np.array(down).T
    meet = (left - _REACH < x) & (x < right + _REACH) & (top - _REACH < y) & (y < bottom + _REACH)
    while meet.any():
        rows = np.arange(len(across)) == meet.any(axis=1).argmax()
        count = 0
        while rows.sum() > count:
            count = rows.sum()
            columns = meet[rows].any(axis=0)
            rows = meet[:, columns].any(axis=1)
        meet[rows] = False
        yield [across[n] for n in np.flatnonzero(rows)], [down[n] for n in np.flatnonzero(columns)]


def _levels(levels: list[float], start: float, end: float) -> list[float]:
    """A table may be open at its sides, where the ends of the other rules bound it."""
    before = [start] if start < min(levels) - 6 else []
    after = [end] if end > max(levels) + 6 else []
    return [*before, *sorted(set(levels)), *after]


def _table(pieces: list[Piece], xs: list[float], ys: list[float], across: list[Box], down: list[Box]) -> Table | None:
    rows = _empty_cells(xs, ys, across, down)
    if not _is_regular(rows):
        return None
    for piece in pieces:
        rows[bisect_right(ys, _middle(piece)) - 1][bisect_right(xs, piece.centre) - 1].append(piece)
    _cut_unruled_columns(rows, ys)
    cells = list({id(cell): cell for row in rows for cell in row}.values())
    lines = [line for cell in cells if len(cell) > 1 for line in level_rows(cell)]
    unruled = sum(len(line) for line in lines if _holds_columns(line))
    filled = sum(map(bool, cells))
    is_page_frame = any(len(cell) > 25 for cell in cells) and len(rows) < 4
    if unruled > len(pieces) / 4 or filled < max(2, len(cells) / 8) or is_page_frame:
        return None
    used = [n for n in range(len(xs) - 1) if any(row[n] and (not n or row[n] is not row[n - 1]) for row in rows)]
    if len(used) < 2:
        return None
    rows = [[row[n] for n in used] for row in rows if any(row)]
    rows = [row for above, row in pairwise([[], *rows]) if row != above]
    if len(rows) == 1 and sum(len(cell) > 1 for cell in rows[0]) > 1:
        return None  # only its columns are ruled
    has_one_rule = len(rows) == 2
    rows = [part for row in rows for part in _unruled_rows(row)]
    titles = 0
    while titles < len(rows) - 1 and all(cell is rows[titles][0] for cell in rows[titles]):
        titles += 1
    rows = rows[titles:]
    columns = [(xs[n], xs[n + 1]) for n in used]
    return Table(rows, columns, count_headers(rows, int(has_one_rule and len(rows) > 2 and not titles)), is_grid=True)


def _places(rows: list[list[Cell]]) -> list[tuple[Cell, list[tuple[int, int]]]]:
    """Each cell, with the column and row of each place that it covers."""
    places: dict[int, tuple[Cell, list[tuple[int, int]]]] = {}
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            places.setdefault(id(cell), (cell, []))[1].append((x, y))
    return list(places.values())


def _is_regular(rows: list[list[Cell]]) -> bool:
    """A table's cells are rectangles, and few are merged. The space between a diagram's boxes is neither."""
    places = _places(rows)
    for _, covered in places:
        if len(covered) > 2 and len(covered) != len({x for x, _ in covered}) * len({y for _, y in covered}):
            return False
    return len(rows) * len(rows[0]) < 4 * len(places)


def _holds_columns(line: list[Piece]) -> bool:
    """Unlike a currency sign or a bullet that stands apart, or the words of a justified line."""
    parts = [piece for piece in line if len(piece.text) > 1 or piece.text.isdigit()]
    return any(b.left - a.right > 3 * a.size or (is_figure(a.text) and is_figure(b.text)) for a, b in pairwise(parts))


def _cut_unruled_columns(rows: list[list[Cell]], ys: list[float]) -> None:
    """A column may lack the rules that part the rows beside it. A cell that truly spans rows holds one paragraph."""
    for cell, covered in _places(rows):
        if len(cell) < 2 or len(covered) < 2 or len({x for x, _ in covered}) > 1:
            continue
        parts = {(x, y): [piece for piece in cell if ys[y] <= _middle(piece) < ys[y + 1]] for x, y in covered}
        filled = sum(map(bool, parts.values()))
        level = sum(_is_level(part, rows[y][:x] + rows[y][x + 1 :]) for (x, y), part in parts.items())
        beside = [piece for x, y in covered for piece in chain(*rows[y][x + 1 : x + 2])]
        is_one_label = len(cell) <= len(covered) and any(piece.text[0].islower() for piece in cell)
        is_group_label = is_one_label and not any(is_figure(piece.text) for piece in beside)
        if ((level > 1 or filled > 2) and not is_group_label) or (filled > 1 and _has_paragraphs(cell)):
            for (x, y), part in parts.items():
                rows[y][x] = part


def _is_level(cell: Cell, others: list[Cell]) -> bool:
    return not {round(piece.y) for piece in cell}.isdisjoint(round(piece.y) for piece in chain(*others))


def _has_paragraphs(cell: Cell) -> bool:
    return any(below[0].y - line[0].y > WRAP_STEP * line[0].size for line, below in pairwise(level_rows(cell)))


def _empty_cells(xs: list[float], ys: list[float], across: list[Box], down: list[Box]) -> list[list[Cell]]:
    """Places with no rule between them share a cell."""
    floors, walls = defaultdict(list), defaultdict(list)
    for rule in across:
        floors[rule.top].append((rule.left, rule.right))
    for rule in down:
        walls[rule.left].append((rule.top, rule.bottom))
    rows: list[list[Cell]] = []
    for top, bottom in pairwise(ys):
        row: list[Cell] = []
        for column, (left, right) in enumerate(pairwise(xs)):
            if row and not any(start < (top + bottom) / 2 < end for start, end in walls[left]):
                row.append(row[-1])
            elif rows and not any(start < (left + right) / 2 < end for start, end in floors[top]):
                row.append(rows[-1][column])
            else:
                row.append([])
        rows.append(row)
    return rows


def _unruled_rows(row: list[Cell]) -> list[list[Cell]]:
    """The rows of a band between two rules. A label of one line is that of them all."""
    if not _holds_rows(row):
        return [row]
    cells = {id(cell): set(cell) for cell in row}
    lines = level_rows(dict.fromkeys(chain(*row)))
    parts = [{key: [piece for piece in line if piece in cell] for key, cell in cells.items()} for line in lines]
    rows = join_wrapped([[part[id(cell)] for cell in row] for part in parts], [])
    return [[row[0], *part[1:]] for part in rows] if len(row[0]) == 1 else rows


def _holds_rows(row: list[Cell]) -> bool:
    """It has several lines of figures beside several of labels, or two cells that are lists."""
    tall = list({id(cell): cell for cell in row if cell and cell[-1].y > cell[0].y}.values())
    texts = [[line[0].text for line in level_rows(cell)] for cell in tall]
    amounts = [piece for cell in row if cell is not row[0] for piece in cell if is_amount(piece.text)]
    # Where a subheading breaks the upright rules, the figures are in the first cell too.
    labelled = sum(_is_level(line, [amounts]) or _holds_columns(line) for line in level_rows(row[0]))
    if labelled > 1 or any(sum(map(is_amount, lines)) > 1 for lines in texts[1:]):
        return True
    lists = [len(lines) for lines in texts if len(lines) > 2 and not any(line[0].islower() for line in lines)]
    return len(set(lists)) < len(lists) or (len(tall) > 1 and _has_paragraphs(tall[0]))
