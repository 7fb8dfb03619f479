"""Running headers, footers and page numbers, which would land inside a sentence that runs over the page."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise

from ..article import ends_sentence
from .lines import CAPTION, RAISED, Box, Line, Role, level_rows, median

_PAGE_NUMBER = re.compile(r"[-– ]*(page )?\d{1,3}( ?(/|of) ?\d+)?[-– ]*", re.IGNORECASE)
_LAST_COUNT = re.compile(r"^\d+|\d+( ?(/|of) ?\d+)?$")
_WORD = re.compile(r"[^\W\d]{3}")
_NUMBER = re.compile(r"\d+")
_COUNT = re.compile(r"(?<![\d.,])\d{1,4}(?![.,]?\d)")


def without_running_lines(pages: list[list[Line]], boxes: list[Box], body_size: float) -> list[list[Line]]:
    """A line that stands apart at a page's edge but is not repeated is kept, and is marked as marginal."""
    at_edges = [line for lines, box in zip(pages, boxes, strict=True) for line in _edge_lines(lines, box, body_size)]
    # The last line of a paragraph may stand apart too, but it does so where other pages have their prose.
    outer = set(at_edges)
    prose = [line for line in chain.from_iterable(pages) if line not in outer and abs(line.size - body_size) < 0.2]
    levels = Counter(round(line.y) for line in prose)
    levels.subtract(round(line.y) for line in at_edges)
    at_edges = [line for line in at_edges if line.size < 0.95 * body_size or levels[round(line.y)] < 0]
    running = {*_repeated_in_margins(pages, boxes), *_repeated_in_place(at_edges, body_size)}
    repeated = {line.text for line in running}
    # On some pages the text comes close to them.
    places = Counter((round(line.y), _shape(line.text)) for line in running if _WORD.search(line.text))
    heights = {y for y, _ in places}
    same_height = (line for line in prose if round(line.y) in heights and not ends_sentence(line.text))
    running.update(line for line in same_height if places[round(line.y), _shape(line.text)] > 2)
    full_length = median(len(line.text) for line in prose)
    for line in at_edges:
        is_short = len(line.text) < 0.85 * full_length or is_in_margin(line.y, boxes[line.page])
        is_heading = is_short and not ends_sentence(line.text) and _stands_alone(line, pages[line.page])
        if line.size < 0.95 * body_size or is_heading or line.text in repeated:
            line.role = Role.MARGINAL
    kept = [[line for line in lines if line not in running] for lines in pages]
    return kept if any(kept) else pages


def is_in_margin(y: float, box: Box) -> bool:
    margin = (box.bottom - box.top) / 10
    return not box.top + margin < y < box.bottom - margin


def _repeated_in_margins(pages: list[list[Line]], boxes: list[Box]) -> Iterator[Line]:
    """Lines that many pages have in their outer tenths, and page numbers there."""
    in_margins = {
        line: _shape(line.text)
        for lines, box in zip(pages, boxes, strict=True)
        for line in lines
        if is_in_margin(line.y + line.height / 5, box)
    }
    counts = Counter(shape for shape, _ in {(shape, line.page) for line, shape in in_margins.items()})
    candidates = []
    for lines in pages:
        for place, line in enumerate(lines):
            if line in in_margins and not ends_sentence(line.text) and not line.text.startswith(RAISED):
                is_common = counts[in_margins[line]] >= max(2, len(pages) / 3) or _PAGE_NUMBER.fullmatch(line.text)
                if is_common and not any(_is_next_to(line, other) for other in lines[max(0, place - 1) : place + 2]):
                    candidates.append(line)
    if candidates:
        in_body = {_shape(line.text) for line in chain.from_iterable(pages) if line not in in_margins}
        yield from (line for line in candidates if in_margins[line] not in in_body)  # unlike a table's rows


def _shape(text: str) -> str:
    """The text without the numbers that change from page to page."""
    shape, numbers = _NUMBER.subn("0", text)
    return shape if numbers <= 2 else _LAST_COUNT.sub("", text)


def _is_next_to(line: Line, other: Line) -> bool:
    distance = abs(other.y - line.y)
    is_table = _share_columns(line, other)
    return 1 < distance < (3.5 * line.size if is_table else 1.8 * line.height)


def _share_columns(line: Line, other: Line) -> bool:
    """As a table's header does with its first row, and no running header with a line of prose."""
    if len(line.pieces) < 2 or len(other.pieces) < 2 or abs(line.size - other.size) > 0.2 * other.size:
        return False
    under = sum(any(a.left < b.right and b.left < a.right for b in other.pieces[:50]) for a in line.pieces[:50])
    return under > 1 and len(other.pieces) <= len(line.pieces) + 1


def _edge_lines(lines: list[Line], box: Box, body_size: float) -> Iterator[Line]:
    """Up to three rows at the top and at the foot, with a wide gap between them and the rest."""
    owners = {line.pieces[0]: line for line in lines}
    rows = [[owners[piece] for piece in row] for row in level_rows(owners)]
    reach = (box.bottom - box.top) / 5
    for edge, inwards in ((box.top, rows[:4]), (box.bottom, rows[:-5:-1])):
        count = 0
        for place, row in enumerate(inwards[:3]):
            line = row[0]
            if abs(line.y - edge) > reach or any(other.size > 1.05 * body_size for other in row):
                break
            inner = inwards[place + 1][0] if place + 1 < len(inwards) else None
            if (
                inner
                and _share_columns(_as_one(row), _as_one(inwards[place + 1]))
                and abs(inner.y - line.y) < 3.5 * line.size
            ):
                break
            if edge == box.bottom and len(line.pieces) > 2 and all(piece.bold for piece in line.pieces):
                break  # a table's header, whose rows are over the page
            if not inner or abs(inner.y - line.y) > 1.9 * max(line.size, body_size):
                count = place + 1
                if line.size > 0.95 * body_size or not inner or inner.size > 0.95 * body_size:
                    break
        yield from chain.from_iterable(inwards[:count])


def _stands_alone(line: Line, page: list[Line]) -> bool:
    return not any(1 < abs(other.y - line.y) < 1.9 * line.size for other in page)


def _as_one(row: list[Line]) -> Line:
    return Line.of([piece for line in row for piece in line.pieces], row[0].page)


def _repeated_in_place(lines: list[Line], body_size: float) -> Iterator[Line]:
    """Lines that come again at the same height within two pages, as those of a chapter or of every other page do."""
    alike: dict[tuple[object, ...], list[Line]] = defaultdict(list)
    for line in lines:
        if line.text.startswith(RAISED) or CAPTION.match(line.text):
            continue
        alike[(line.text,)].append(line)
        for number in list(_COUNT.finditer(line.text))[-4:]:  # a number may change only in step with the page
            alike[line.text[: number.start()], int(number[0]) - line.page, line.text[number.end() :]].append(line)
    for group in alike.values():
        for line, later in pairwise(group):
            if 0 < later.page - line.page <= 2 and abs(later.y - line.y) < 2:
                is_same = line.text == later.text
                if ends_sentence(line.text) or (is_same and len(group) == 2 and line.size > 0.95 * body_size):
                    yield from [later] * is_same  # it may be evidence, so it is kept once
                else:
                    yield from (line, later)
