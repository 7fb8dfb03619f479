"""The lines of a PDF's scanned pages, from the words that tesseract finds on them."""

import math
import re
from collections import defaultdict
from itertools import groupby, pairwise
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from ..ocr import WORD, recognise
from .lines import Box, Line, Piece, median
from .pages import Page

_SCALE = 300 / 72  # pixels to a point
_MAX_PIXELS, _MAX_SIDE = 16_000_000, 20_000
_LEAST_CONFIDENCE = 50  # of 100, in a paragraph. Tesseract also finds letters in photographs
_WORD_HEIGHT, _CELL_GAP = 0.75, 2  # in font sizes
_SAME_TYPE = 0.12  # the share by which the letters of one font differ in width between paragraphs
_FEWEST_PROSE_WORDS = 4
_PAGE = re.compile(r"^1(?:\t\d+){7}\t(\d+)\t(\d+)", re.MULTILINE)


class _Word(NamedTuple):
    paragraph: str
    line: str
    bounds: tuple[float, ...]  # in points, with y growing up the page as in a PDF
    confidence: float
    text: str


def read_scans(path: Path, data: bytes, pages: list[Page]) -> str | None:
    """Give their lines to the pages that have no usable text of their own. Returns why some still have none."""
    scales = {number: _scale(page.box) for number, page in enumerate(pages) if page.lacks_text or page.is_garbled}
    tables, problem = recognise(path, data, scales) if scales else ({}, None)
    for number, table in tables.items():
        page, words = pages[number], _legible_words(table, scales[number])
        if len(words) > (0 if page.is_garbled else sum(len(line.text.split()) for line in page.lines)):
            turns = _turns(words)
            width, height = (int(pixels) / scales[number] for pixels in _PAGE.findall(table)[0])
            page.box = Box.upright((0, 0, width, -height), turns)
            page.lines, page.rules = _lines(words, turns, number), []
            page.is_from_ocr, page.lacks_text, page.is_garbled, page.is_crowded = True, False, False, False
    return problem


def _scale(box: Box) -> float:
    width, height = max(1, box.right - box.left), max(1, box.bottom - box.top)
    return min(_SCALE, math.sqrt(_MAX_PIXELS / (width * height)), _MAX_SIDE / max(width, height))


def _legible_words(table: str, scale: float) -> list[_Word]:
    paragraphs: dict[str, list[_Word]] = defaultdict(list)
    for paragraph, line, *place, confidence, text in WORD.findall(table):
        x, y, width, height = (int(pixels) / scale for pixels in place)
        paragraphs[paragraph].append(_Word(paragraph, line, (x, -y, x + width, -y - height), float(confidence), text))
    legible = (own for own in paragraphs.values() if fmean(word.confidence for word in own) >= _LEAST_CONFIDENCE)
    return [word for own in legible for word in own]


def _turns(words: list[_Word]) -> int:
    """Tesseract reads a page that lies on its side or its head, but places the words as they lie."""
    steps = [(word.bounds, after.bounds) for word, after in pairwise(words) if word[:2] == after[:2]]
    x, y = (sum(after[axis] - before[axis] for before, after in steps) for axis in (0, 1))
    return round(math.atan2(y, x) / (math.pi / 2)) % 4


def _letter_width(words: list[_Word], turns: int) -> float:
    boxes = (Box.upright(word.bounds, turns) for word in words)
    return max(1, sum(box.right - box.left for box in boxes)) / sum(len(word.text) for word in words)


def _lines(words: list[_Word], turns: int, page: int) -> list[Line]:
    """A line's size and baseline are too unsure to tell paragraphs by, so the lines of one are made even."""
    body_size = (
        median(box.bottom - box.top for box in (Box.upright(word.bounds, turns) for word in words)) / _WORD_HEIGHT
    )
    body_width = _letter_width(words, turns)
    lines: list[Line] = []
    for _, group in groupby(words, lambda word: word.paragraph):
        paragraph = list(group)
        ratio = _letter_width(paragraph, turns) / body_width
        size = body_size if abs(ratio - 1) < _SAME_TYPE else body_size * ratio
        rows = [list(row) for _, row in groupby(paragraph, lambda word: word.line)]
        boxes = [[Box.upright(word.bounds, turns) for word in row] for row in rows]
        first, last = (median(box.bottom for box in own) for own in (boxes[0], boxes[-1]))
        for number, (row, own) in enumerate(zip(rows, boxes, strict=True)):
            text, y = " ".join(word.text for word in row), first + (last - first) * number / max(1, len(rows) - 1)
            line = Line.of([Piece(text, own[0].left, own[-1].right, y, size, size, len(lines), len(lines))], page)
            # A table's rows and columns are kept apart, so that no label runs on into another row's figure.
            line.opens = not number and bool(lines) and len(lines[-1].text.split()) < _FEWEST_PROSE_WORDS
            is_row = any(after.left - box.right > _CELL_GAP * size for box, after in pairwise(own))
            lines.append(line.as_row(text) if is_row else line)
    return lines
