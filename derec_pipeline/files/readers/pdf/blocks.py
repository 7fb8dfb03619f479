"""Lines of a PDF's page that are set out in columns without rules around them, and where those columns lie."""

from bisect import bisect_left, insort
from collections.abc import Iterator
from itertools import pairwise, takewhile

from ..article import ends_sentence
from .cells import Span, is_amount, is_figure
from .lines import CAPTION, OVERLAP_STEP, RAISED, WRAP_STEP, Piece, level_rows

Row = list[Piece]
_CURRENCY_SIGNS = frozenset("$€£¥")
# In font sizes.
_SPACE, _EVEN = 0.4, 0.1  # a space, and how much those of one line differ
_STRETCHED_SPACE = 1.6  # the widest in a justified line
_ROW_STEP, _FIRST_STEP = 3.5, 4.2  # less than two blank lines part the rows, and a little more the first from the next
_HEADER_STEP = 2.2  # less than one blank line parts two headers
_STEP_GROWTH = 1.6  # how much further apart than the rows before a table's next row may be
_SIZE_CHANGE = 0.3  # type that differs by a greater share is a heading's or a note's
_FULL_LINE = 0.6  # of the fullest line's pieces. Headers over several columns each are at most half as many
_MAX_SUBHEADING_CHARS = 50


def find_blocks(pieces: list[Piece]) -> Iterator[list[Row]]:
    """Stretches of lines that have gaps in the same places, with the short lines between and beside them."""
    rows = level_rows(pieces)
    gaps = [_gaps(row, below) for row, below in pairwise(rows + rows[-1:])]
    floor = place = 0
    while place < len(rows):
        if not gaps[place]:
            place += 1
            continue
        start, end = place, _block_end(rows, gaps, place)
        while start > max(floor, place - 3) and _leads(rows[start - 1], rows[start], gaps[place]):
            start -= 1
        yield rows[start:end]
        floor = place = end


def is_justified(row: Row, below: Row) -> bool:
    """Whether its words stand evenly apart, and the next line's first word would not have fitted among them."""
    size, gaps = row[0].size, [b.left - a.right for a, b in pairwise(row)]
    room = sum(gap - _SPACE * size for gap in gaps)
    if max(gaps) - min(gaps) > _EVEN * size or room > below[0].first_word_width + size:
        return False
    has_few_figures = all(
        sum(is_figure(piece.text) for piece in line) <= max(1, len(line) / 2) for line in (row, below)
    )
    return has_few_figures and sum(piece.text.count(" ") for piece in row) < len(gaps)


def _gaps(row: Row, below: Row) -> list[Span]:
    if len(row) < 2 or CAPTION.match(row[0].text):
        return []
    if any(piece.text.islower() for piece in row) and is_justified(row, below):
        return []
    gaps = [(a.right, b.left) for a, b in pairwise(row) if b.left > a.right and a.text not in _CURRENCY_SIGNS]
    if all(end - start < _STRETCHED_SPACE * row[0].size for start, end in gaps):
        words = [word for piece in row for word in piece.text.split()]
        is_loose_prose = len(words) > 4 and sum(word.islower() for word in words) > len(words) / 2
        if is_loose_prose and sum(is_figure(piece.text) for piece in row) <= len(row) / 3:
            return []
    return gaps


def _block_end(rows: list[Row], gaps: list[list[Span]], start: int) -> int:
    last = end = start  # the last line with gaps, and the last of any kind
    fullest = start
    steps: list[float] = []
    for place in range(start + 1, len(rows)):
        row, above = rows[place], rows[place - 1]
        size, step = rows[start][0].size, row[0].y - above[0].y
        widest = gaps[fullest]
        reach = max(_ROW_STEP * size, _STEP_GROWTH * max(steps[-6:])) if len(steps) > 1 else _FIRST_STEP * size
        if step > reach or abs(row[0].size / size - 1) >= _SIZE_CHANGE or CAPTION.match(row[0].text):
            break
        if gaps[place] and row[-1].right > widest[0][1]:  # a label may have a gap of its own
            if not any(_share_gaps(row, gaps[place], rows[other], gaps[other]) for other in (last, fullest)):
                break
            last = end = place
            fullest = place if len(gaps[place]) >= len(widest) else fullest
        elif row[0].text.startswith(RAISED):
            break
        elif step < OVERLAP_STEP * size:  # half a line down, as the lines of cells that are centred in their row are
            end = place if end == place - 1 else end
        elif _covers(row, widest):
            is_brief = len(row[0].text) < _MAX_SUBHEADING_CHARS or row[0].left > widest[0][0]
            is_subheading = len(widest) > 1 and is_brief and not row[-1].text.endswith(".")
            if not (is_subheading and last == place - 1 and row[0].size < 1.05 * size):
                break
        elif end == place - 1 and step < WRAP_STEP * size and _trails(row, rows[last], widest):
            end = place
        elif row[-1].text.endswith(".") and row[0].right < widest[0][1]:
            break
        steps.append(step)
    return end + 1


def _share_gaps(row: Row, gaps: list[Span], other: Row, other_gaps: list[Span]) -> bool:
    """Either may be a header over several of the other's columns, but they may not both run over the other's gaps."""
    lost = sum(_covers(row, [gap]) for gap in other_gaps), sum(_covers(other, [gap]) for gap in gaps)
    return lost[0] < len(other_gaps) and lost[1] < len(gaps) and min(lost) <= len(gaps) // 4


def _covers(row: Row, gaps: list[Span]) -> bool:
    for start, end in gaps:
        for piece in row:
            if piece.left >= start:
                break
            if piece.right > end:
                return True
    return False


def _trails(row: Row, above: Row, gaps: list[Span]) -> bool:
    """Whether a line under the last full row is the rest of one of its cells."""
    piece = row[0]
    is_under = any(other.left < piece.right and piece.left < other.right for other in above)
    is_drawn_earlier = piece.order < above[-1].order
    return is_drawn_earlier or (is_under and (piece.left > gaps[0][0] or piece.text[0].islower()))


def _leads(row: Row, below: Row, gaps: list[Span]) -> bool:
    """Whether a line over the first full row is part of the header."""
    piece, size = row[0], below[0].size
    step = below[0].y - piece.y
    if len(row) > 1 or abs(piece.size - size) > 0.1 * size or ends_sentence(piece.text) or CAPTION.match(piece.text):
        return False
    if piece.left > gaps[0][0]:
        return step < _HEADER_STEP * size and (len(gaps) > 1 or not _covers(row, gaps))
    return not _covers(row, gaps) and (
        step < OVERLAP_STEP * size or (step < WRAP_STEP * size and below[0].text[0].islower())
    )


def find_columns(rows: list[Row]) -> list[Span]:
    """The fullest lines and the lowest go first, so that a header over two columns does not make them one."""
    columns: list[Span] = []
    for row in sorted(rows, key=len)[::-1]:
        for piece in row:
            under = overlapped(piece, columns)
            if not under:
                insort(columns, (piece.left, piece.right))
            elif len(under) == 1:
                left, right = columns[under[0]]
                columns[under[0]] = min(left, piece.left), max(right, piece.right)
    return _without_strays(columns, rows)


def overlapped(piece: Piece, columns: list[Span]) -> range:
    end = bisect_left(columns, (piece.right,))
    start = end
    while start and columns[start - 1][1] > piece.left:
        start -= 1
    return range(start, end)


def _without_strays(columns: list[Span], rows: list[Row]) -> list[Span]:
    """A header that is aligned unlike its cells, or a currency sign set apart, is no column of its own."""
    texts: list[dict[int, str]] = [{} for _ in columns]  # by the number of their line
    for number, row in enumerate(rows):
        for piece in row:
            under = overlapped(piece, columns)
            if len(under) == 1:
                texts[under[0]][number] = piece.text
    above = list(takewhile(lambda row: not any(is_amount(piece.text) for piece in row[1:]), rows))
    fullest = max(map(len, above), default=0)
    fullest = fullest if fullest > 1 else max(map(len, rows))
    head = next(number for number, row in enumerate(rows) if len(row) > 1 and len(row) >= _FULL_LINE * fullest)
    for place in reversed(range(len(columns))):
        if place + 1 < len(columns) and _are_one(texts[place], texts[place + 1], head, place):
            columns[place : place + 2] = [(columns[place][0], columns[place + 1][1])]
            texts[place : place + 2] = [texts[place + 1] | texts[place]]
    # What is left of the headers above the fullest line stands between the columns that it spans.
    return [column for place, column in enumerate(columns) if not place or max(texts[place], default=-1) >= head]


def _are_one(left: dict[int, str], right: dict[int, str], head: int, place: int) -> bool:
    if left and _CURRENCY_SIGNS.issuperset(left.values()):
        return True
    left, right = ({number: text for number, text in side.items() if number >= head} for side in (left, right))
    if not left or not right or left.keys() & right.keys():
        return False
    headed, other = (left, right) if min(left) < min(right) else (right, left)
    if max(headed) <= head + 1:
        return True
    return place > 0 and not any(map(is_amount, headed.values())) and is_figure(other[min(other)])
