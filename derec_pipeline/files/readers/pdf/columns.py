"""The columns of a PDF's page. The order of drawing is trusted, except where it runs across columns of prose."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from math import prod
from operator import attrgetter

from ..article import ends_sentence
from .cells import is_figure
from .lines import Piece, level_rows, median

_MAX_PASSES = 5  # over a page's pieces
_STOP = re.compile(r"[.!?。](\W|$)")
_LEFT = attrgetter("left")
_LONG = 7  # in font sizes: about three words


def split_columns(pieces: list[Piece]) -> list[list[Piece]]:
    """Parts of the page that are each one column. The pieces' `order` is changed where it is not that of reading."""
    parts: list[list[Piece]] = []
    waiting = [pieces]
    room = _MAX_PASSES * min(len(pieces), 1_000)
    while waiting:
        part = waiting.pop(0)
        smaller = _split(part) if len(part) > 3 and room > 0 else []
        room -= len(part)
        waiting += smaller
        if not smaller:
            parts.append(part)
    return parts


def _split(pieces: list[Piece]) -> list[list[Piece]]:
    """What stands above, left of, right of and below the best gutter, if there is one."""
    gutters = _gutters(pieces)
    rows = level_rows(pieces) if gutters else []
    sections = [section for gutter in gutters for section in _sections(rows, gutter)]
    sections.sort(key=lambda sides: -prod(sum(len(piece.text) for piece in side) for side in sides))
    for left, right in sections:
        if _read_as_columns(left, right):
            inside = {*left, *right}
            top = min(piece.y for piece in inside)
            above = [piece for piece in pieces if piece not in inside and piece.y < top]
            below = [piece for piece in pieces if piece not in inside and piece.y >= top]
            return [side for side in (above, left, right, below) if side]
    return []


def _gutters(pieces: list[Piece]) -> list[float]:
    """Where much of the text starts or ends, well away from the margins."""
    margin = min(piece.left for piece in pieces)
    width = max(piece.right for piece in pieces) - margin
    long = [piece for piece in pieces if _LONG * piece.size < piece.right - piece.left < 0.7 * width]
    if len(long) < 3 or not any(piece.text[0].islower() or piece.text[0] >= "\u3000" for piece in long):
        return []
    starts: Counter[int] = Counter()
    for piece in pieces:
        if piece.left > margin + _LONG * piece.size:
            starts[round(piece.left) - 2] += len(piece.text)
        if piece.right < margin + 0.7 * width and len(piece.text) > 30:
            starts[round(piece.right) + 3] += len(piece.text) // 2  # the edge of justified text
    return sorted(start for start, _ in starts.most_common(6))


def _sections(page: list[list[Piece]], gutter: float) -> Iterator[tuple[list[Piece], list[Piece]]]:
    """The two sides of each stretch of the page in which nothing crosses the gutter."""
    stretches: list[list[list[Piece]]] = [[]]
    for row in page:
        place = bisect_left(row, gutter, key=_LEFT)
        if place and (row[place - 1].right > gutter or _is_table_row(row[:place], row[place:])):
            stretches.append([])
        else:
            stretches[-1].append(row)
    for rows in sorted(stretches, key=len)[-3:]:  # the others get their turn within the parts
        if len(rows) > 1 and any(row[-1].left >= gutter for row in rows):
            inside = [piece for row in _trimmed(rows, gutter) for piece in row]
            left = [piece for piece in inside if piece.left < gutter]
            right = [piece for piece in inside if piece.left >= gutter]
            if len(left) > 1 and right:
                yield left, right


def _is_table_row(left: list[Piece], right: list[Piece]) -> bool:
    """A table as wide as the page may have a gap at the gutter, but its short cells are drawn straight across it."""
    if not right or right[0].order != left[-1].order + 1 or (len(left + right) < 3 and not is_figure(right[0].text)):
        return False
    return all(any(map(_is_cell, side)) for side in (left, right))


def _is_cell(piece: Piece) -> bool:
    return piece.right - piece.left < _LONG * piece.size and not ends_sentence(piece.text)


def _trimmed(rows: list[list[Piece]], gutter: float) -> list[list[Piece]]:
    """Without a heading over the columns and a closing line under them, which may be too short to cross the gutter."""
    size = median(row[0].size for row in rows)
    step = max(size, median(below[0].y - row[0].y for row, below in pairwise(rows)))
    apart = [place for place in range(1, len(rows)) if rows[place][0].y - rows[place - 1][0].y > 1.4 * step]
    on_right = [place for place, row in enumerate(rows) if row[-1].left >= gutter]
    start = max((place for place in apart if place <= on_right[0]), default=0)
    if rows[0][0].size > 1.15 * size and rows[0][-1].size < 0.9 * rows[0][0].size:
        start = max(start, 1)  # a title with a date or the like at its right
    end = len(rows)
    if ends_sentence(rows[-1][0].text) or rows[-1][0].size != size:
        for place in apart:
            is_open = not ends_sentence(rows[place - 1][0].text) and rows[place - 1][0].size < 1.05 * size
            if place > on_right[-1] and (is_open or place == on_right[-1] + 1):
                end = place
                break
    return rows[start:end]


def _read_as_columns(left: list[Piece], right: list[Piece]) -> bool:
    is_prose = _is_prose(left), _is_prose(right) or _ends_prose(left, right)
    on_left = set(left)
    drawn = sorted([*left, *right], key=attrgetter("order"))
    crossings = sum((piece in on_left) != (after in on_left) for piece, after in pairwise(drawn))
    rows = min(len(level_rows(left)), len(level_rows(right)))
    # A table's cells are drawn whole, so it crosses less often than once for each line.
    is_row_by_row = crossings >= 1.5 * rows and all(is_prose) and _is_as_wide(left, right)
    is_backwards = crossings == 1 and drawn[0] not in on_left and all(is_prose) and _is_as_wide(left, right)
    if is_row_by_row or is_backwards:
        orders = [piece.order for piece in drawn]
        for piece, order in zip(sorted(drawn, key=lambda piece: piece not in on_left), orders, strict=True):
            piece.order = order
        for piece in right:
            piece.line += 1_000_000 + len(right)
    if is_row_by_row or crossings >= min(rows - 1, 3 + rows // 8):
        return is_row_by_row
    # A table may be drawn a column at a time, but then its rows are level.
    unpaired = len(level_rows(drawn)) - max(len(level_rows(left)), len(level_rows(right)))
    return any(is_prose) or unpaired > max(3, rows / 3)


def _is_prose(side: list[Piece]) -> bool:
    """Most of it is in long lines, and sentences run from one of them to the next."""
    long = [piece for piece in side if piece.right - piece.left > _LONG * piece.size]
    if sum(len(piece.text) for piece in long) < 0.6 * sum(len(piece.text) for piece in side):
        return False
    carried_on = sum(piece.text[0].islower() or piece.text[0] >= "\u3000" for piece in long)
    broken_off = sum(piece.text[-1].islower() for piece in long)
    has_stop = any(_STOP.search(piece.text) for piece in side)
    return has_stop and (carried_on >= max(1, len(long) / 5) or broken_off >= max(2, len(long) / 2))


def _ends_prose(left: list[Piece], right: list[Piece]) -> bool:
    """A last column may hold just a line or two."""
    return len(right) <= 2 and len(left) > 3 and ends_sentence(right[-1].text) and abs(right[0].y - left[0].y) < 1


def _is_as_wide(left: list[Piece], right: list[Piece]) -> bool:
    """Unlike a term and its definition."""
    narrow, wide = sorted(max(piece.right - piece.left for piece in side) for side in (left, right))
    return narrow > 0.4 * wide or len(right) <= 2
