"""What a PDF's page draws apart from text: rules, strike-outs, and pictures or outlines that may stand for text."""

import ctypes
import math
from collections.abc import Iterator, Sequence
from ctypes import c_int, c_void_p
from dataclasses import dataclass, field
from itertools import pairwise, repeat
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from .characters import by_address
from .lines import Box, upright

Point = tuple[float, float]
_MAX_OBJECTS = 20_000
_MAX_LOOKED_AT = 6_000
_MAX_TRACED = 30_000
_MAX_ANNOTATIONS = 5_000
_SHORTEST_RULE = 7
_THICKEST_RULE = 4.5
_OUTLINE_SEGMENTS = 300  # about those of three words


@dataclass
class Drawing:
    rules: list[Box] = field(default_factory=list)  # each without a thickness
    strokes: list[Box] = field(default_factory=list)  # the flat parts of its paths, with their thickness
    struck_boxes: list[Box] = field(default_factory=list)  # what its StrikeOut annotations cover
    texts: list[int] = field(default_factory=list)  # the addresses of its text objects, as drawn
    has_picture: bool = False
    segments: int = 0
    looked_at: int = 0  # paths and their segments, in the search for rules
    traced: int = 0  # segments, in the search for strokes

    @property
    def may_show_text(self) -> bool:
        return self.has_picture or self.segments > _OUTLINE_SEGMENTS


def read_drawing(page: Any, turns: int, with_rules: bool, with_texts: bool) -> Drawing:
    drawing = Drawing(struck_boxes=_struck_boxes(page, turns) if with_rules else [])
    count_segments = by_address("FPDFPath_CountSegments", c_int, c_void_p)
    for items, kinds, matrix in _groups(ctypes.cast(page, c_void_p).value):
        drawing.has_picture |= pdfium.FPDF_PAGEOBJ_IMAGE in kinds
        if with_texts:
            drawing.texts += [item for item, kind in zip(items, kinds, strict=True) if kind == pdfium.FPDF_PAGEOBJ_TEXT]
        paths = [item for item, kind in zip(items, kinds, strict=True) if kind == pdfium.FPDF_PAGEOBJ_PATH]
        drawing.segments += sum(map(count_segments, paths[:_OUTLINE_SEGMENTS]))
        for path, box in _long_paths(paths if with_rules else [], matrix, turns):
            if drawing.looked_at >= _MAX_LOOKED_AT:
                break
            _add_path(drawing, path, box, count_segments(path), matrix, turns)
    drawing.rules = _merged(drawing.rules)
    return drawing


def _add_path(drawing: Drawing, path: int, box: Box, segments: int, matrix: Any, turns: int) -> None:
    breadth, length = sorted((box.right - box.left, box.bottom - box.top))
    drawing.looked_at += length > _SHORTEST_RULE
    is_wide = breadth > _THICKEST_RULE
    if is_wide and (length <= _SHORTEST_RULE or drawing.looked_at + segments >= _MAX_LOOKED_AT):
        return
    drawing.looked_at += segments * is_wide
    if not is_wide and length > _SHORTEST_RULE:
        drawing.rules += _as_rule(box)
    if is_wide or (_is_flat(box) and drawing.traced + segments < _MAX_TRACED):
        drawing.traced += segments
        shapes, pen = _shapes(ctypes.cast(path, pdfium.FPDF_PAGEOBJECT), matrix, turns)
        if is_wide and pen is not None:  # such as a cell or a whole grid
            drawing.rules += (rule for shape in shapes for side in pairwise(shape) for rule in _as_rule(_around(side)))
        drawing.strokes += filter(_is_flat, (_around(shape, pen or 0) for shape in shapes))


def _is_flat(box: Box) -> bool:
    return 1.5 * (box.bottom - box.top) < box.right - box.left < 1e5 and abs(box.top) < 1e6


def _around(points: Sequence[Point], pen: float = 0) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box(min(xs), min(ys) - pen / 2, max(xs), max(ys) + pen / 2)


def _struck_boxes(page: Any, turns: int) -> list[Box]:
    """What the page's StrikeOut annotations cover, line by line."""
    boxes: list[Box] = []
    quad, rectangle = pdfium.FS_QUADPOINTSF(), pdfium.FS_RECTF()
    for index in range(min(pdfium.FPDFPage_GetAnnotCount(page), _MAX_ANNOTATIONS)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        is_strike = pdfium.FPDFAnnot_GetSubtype(annotation) == pdfium.FPDF_ANNOT_STRIKEOUT
        if is_strike and not pdfium.FPDFAnnot_GetFlags(annotation) & pdfium.FPDF_ANNOT_FLAG_HIDDEN:
            count = pdfium.FPDFAnnot_CountAttachmentPoints(annotation)
            for number in range(min(count, _MAX_ANNOTATIONS - len(boxes))):
                pdfium.FPDFAnnot_GetAttachmentPoints(annotation, number, quad)
                xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
                boxes.append(Box.upright((min(xs), min(ys), max(xs), max(ys)), turns))
            if not count and pdfium.FPDFAnnot_GetRect(annotation, rectangle):
                boxes.append(Box.upright((rectangle.left, rectangle.bottom, rectangle.right, rectangle.top), turns))
        pdfium.FPDFPage_CloseAnnot(annotation)
    return boxes


def _groups(page: int | None) -> Iterator[tuple[list[int], list[int], Any]]:
    """For the page and each group of objects in it: their addresses, their kinds, and the matrix that places them."""
    waiting: list[tuple[str, int | None, Any]] = [("FPDFPage", page, None)]
    room = _MAX_OBJECTS
    while waiting and room > 0:
        holder, address, matrix = waiting.pop()
        count = min(room, by_address(f"{holder}_CountObjects", c_int, c_void_p)(address))
        items = list(map(by_address(f"{holder}_GetObject", c_void_p, c_void_p, c_int), repeat(address), range(count)))
        kinds = list(map(by_address("FPDFPageObj_GetType", c_int, c_void_p), items))
        room -= count + 50  # a group costs as much as that many objects
        yield items, kinds, matrix
        groups = [item for item, kind in zip(items, kinds, strict=True) if kind == pdfium.FPDF_PAGEOBJ_FORM]
        for group in groups[: max(0, room) // 50]:
            waiting.append(("FPDFFormObj", group, _matrix(ctypes.cast(group, pdfium.FPDF_PAGEOBJECT), matrix)))


def _long_paths(paths: list[int], matrix: Any, turns: int) -> Iterator[tuple[int, Box]]:
    """Those that are flat, or longer than a line is high, with their bounds. A chart has thousands of others."""
    bounds = (ctypes.c_float * 4)()
    pointers = [ctypes.addressof(bounds) + 4 * n for n in range(4)]
    get_bounds = by_address("FPDFPageObj_GetBounds", c_int, *[c_void_p] * 5)
    scale = max(map(abs, matrix.get()[:4])) if matrix else 1
    for path in paths:
        get_bounds(path, *pointers)
        left, bottom, right, top = corners = bounds[:]
        width, height = right - left, top - bottom
        if width * scale > _SHORTEST_RULE or height * scale > _SHORTEST_RULE or abs(width - height) * scale > 1:
            yield path, Box.upright(matrix.on_rect(*corners) if matrix else corners, turns)


def _matrix(item: Any, outer: Any) -> Any:
    own = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(item, own)
    matrix = pypdfium2.PdfMatrix.from_raw(own)
    return matrix.multiply(outer) if outer else matrix


def _shapes(path: Any, outer: Any, turns: int) -> tuple[list[list[Point]], float | None]:
    """The corners of each part of a path that has only straight sides, and the pen's width if it is stroked."""
    matrix = _matrix(path, outer)
    x, y = ctypes.c_float(), ctypes.c_float()
    shapes: list[list[Point]] = []
    for index in range(pdfium.FPDFPath_CountSegments(path)):
        segment = pdfium.FPDFPath_GetPathSegment(path, index)
        pdfium.FPDFPathSegment_GetPoint(segment, x, y)
        across, up = matrix.on_point(x.value, y.value)
        point = upright(across, up, turns)
        if not shapes or pdfium.FPDFPathSegment_GetType(segment) == pdfium.FPDF_SEGMENT_MOVETO:
            shapes.append([])
        elif min(abs(point[0] - shapes[-1][-1][0]), abs(point[1] - shapes[-1][-1][1])) > 1:
            return [], None
        shapes[-1].append(point)
    filled, stroked, pen = ctypes.c_int(), ctypes.c_int(), ctypes.c_float()
    pdfium.FPDFPath_GetDrawMode(path, filled, stroked)
    pdfium.FPDFPageObj_GetStrokeWidth(path, pen)
    return shapes, pen.value * math.hypot(matrix.c, matrix.d) if stroked.value else None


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
