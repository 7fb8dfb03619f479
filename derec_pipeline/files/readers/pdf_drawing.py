"""What a PDF's page draws apart from text: rules, and pictures or outlines that may stand for text."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from .pdf_lines import Box

_MAX_OBJECTS = 20_000
_MAX_PATHS = 4_000
_MAX_SEGMENTS = 2_000
_THICKEST_RULE = 4.5
_OUTLINE_SEGMENTS = 300  # about those of three words


@dataclass
class Drawing:
    rules: list[Box] = field(default_factory=list)  # each without a thickness
    has_picture: bool = False
    segments: int = 0

    @property
    def may_show_text(self) -> bool:
        return self.has_picture or self.segments > _OUTLINE_SEGMENTS


def read_drawing(page: Any, turns: int) -> Drawing:
    drawing = Drawing()
    paths, spent = 0, 0
    bounds = [ctypes.c_float() for _ in range(4)]
    for item, kind, matrix in islice(_objects(page), _MAX_OBJECTS):
        drawing.has_picture |= kind == pdfium.FPDF_PAGEOBJ_IMAGE
        if kind != pdfium.FPDF_PAGEOBJ_PATH:
            continue
        paths += 1
        if paths > _MAX_PATHS:
            break
        count = pdfium.FPDFPath_CountSegments(item)
        drawing.segments += count
        pdfium.FPDFPageObj_GetBounds(item, *bounds)
        corners = [bound.value for bound in bounds]
        box = Box.upright(matrix.on_rect(*corners) if matrix else corners, turns)
        width, height = box.right - box.left, box.bottom - box.top
        if min(width, height) <= _THICKEST_RULE:
            drawing.rules += _as_rule(box)
        elif max(width, height) > 12 and spent + count < _MAX_SEGMENTS:
            spent += count
            drawing.rules += _sides(item, count, matrix, turns)
    drawing.rules = _merged(drawing.rules)
    return drawing


def _objects(holder: Any, matrix: Any = None, depth: int = 0) -> Iterator[tuple[Any, int, Any]]:
    """Each object with its kind, and the matrix of the groups that it is in."""
    count = pdfium.FPDFFormObj_CountObjects if depth else pdfium.FPDFPage_CountObjects
    get = pdfium.FPDFFormObj_GetObject if depth else pdfium.FPDFPage_GetObject
    for index in range(count(holder)):
        item = get(holder, index)
        kind = pdfium.FPDFPageObj_GetType(item)
        yield item, kind, matrix
        if kind == pdfium.FPDF_PAGEOBJ_FORM and depth < 15:
            yield from _objects(item, _matrix(item, matrix), depth + 1)


def _matrix(item: Any, outer: Any) -> Any:
    own = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(item, own)
    matrix = pypdfium2.PdfMatrix.from_raw(own)
    return matrix.multiply(outer) if outer else matrix


def _sides(path: Any, count: int, outer: Any, turns: int) -> list[Box]:
    """The straight sides of a path that is stroked and has no others, such as a cell or a whole grid."""
    filled, stroked = ctypes.c_int(), ctypes.c_int()
    pdfium.FPDFPath_GetDrawMode(path, filled, stroked)
    if not stroked.value:
        return []
    matrix = _matrix(path, outer)
    x, y = ctypes.c_float(), ctypes.c_float()
    sides: list[Box] = []
    last = (0.0, 0.0)
    for index in range(count):
        segment = pdfium.FPDFPath_GetPathSegment(path, index)
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        point = matrix.on_point(x.value, y.value)
        if pdfium.FPDFPathSegment_GetType(segment) != pdfium.FPDF_SEGMENT_MOVETO:
            if min(abs(point[0] - last[0]), abs(point[1] - last[1])) > 1:
                return []
            sides += _as_rule(Box.upright((*last, *point), turns))
        last = point
    return sides


def _as_rule(box: Box) -> list[Box]:
    left, top, right, bottom = box
    if not _THICKEST_RULE < max(right - left, bottom - top) < 1e5 or abs(left) + abs(top) > 1e6:
        return []
    if right - left > bottom - top:
        return [Box(left, (top + bottom) / 2, right, (top + bottom) / 2)]
    return [Box((left + right) / 2, top, (left + right) / 2, bottom)]


def _merged(rules: list[Box]) -> list[Box]:
    """Many programs draw a rule a cell at a time."""
    across = _joined([(rule.top, rule.left, rule.right) for rule in rules if rule.top == rule.bottom])
    down = _joined([(rule.left, rule.top, rule.bottom) for rule in rules if rule.left == rule.right])
    return [Box(start, y, end, y) for y, start, end in across] + [Box(x, start, x, end) for x, start, end in down]


def _joined(spans: list[tuple[float, float, float]]) -> list[tuple[float, float, float]]:
    snapped: list[tuple[float, float, float]] = []
    for level, start, end in sorted(spans):
        is_near = snapped and level - snapped[-1][0] < 3.2  # a double rule counts as one
        snapped.append((snapped[-1][0] if is_near else level, start, end))
    joined: list[tuple[float, float, float]] = []
    for level, start, end in sorted(snapped):
        if joined and joined[-1][0] == level and start < joined[-1][2] + 2.5:
            joined[-1] = (level, joined[-1][1], max(end, joined[-1][2]))
        else:
            joined.append((level, start, end))
    return joined
